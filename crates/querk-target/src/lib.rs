//! What a device can do, and how its host passes things to kernels. The defaults are clspv's.
//!
//! Internal to querk: the API may change in any release.

mod costs;
mod profile;
mod specialization;

pub use costs::Costs;
pub use profile::{DeviceProfile, FullSubGroups, LaunchFacts, SubGroupOperations};
pub use specialization::{ArgumentSet, Specialization};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub api: Api,
    pub device: DeviceAbilities,
    pub host: Host,
    pub maths: Maths,
    /// A smaller module is wanted, even if its code is slower.
    pub prefers_size: bool,
}

/// Where the flags ask more or less of float arithmetic than OpenCL does by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Maths {
    /// No value is NaN or infinite, and the sign of zero does not matter.
    pub ignores_specials: bool,
    /// `/` of `float` is correctly rounded.
    pub rounds_single_division: bool,
    /// The driver's own instruction is accurate enough.
    pub native_division: bool,
    pub native_sqrt: bool,
    pub native_rsqrt: bool,
}

/// What loads the module. [`DeviceAbilities`] and [`Host`] describe Vulkan's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Api {
    /// Shader-flavour SPIR-V, with logical addressing.
    #[default]
    Vulkan,
    /// Kernel-flavour SPIR-V, with physical addressing.
    OpenCl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceAbilities {
    /// 8-bit integer arithmetic.
    pub int8: bool,
    /// 16-bit integer arithmetic. Without it the source must have no arithmetic on halves, and
    /// 8-bit arithmetic is not used either. For a [`DeviceProfile`], that has the say.
    pub int16: bool,
    /// 8- and 16-bit accesses to storage buffers. querk makes none to other kinds of block.
    pub storage_8bit: bool,
    pub storage_16bit: bool,
    pub max_push_constant_bytes: u32,
    pub max_uniform_bytes: u32,
    /// Of work-group memory. The default is the least that OpenCL's full profile allows.
    pub max_local_bytes: u32,
    pub float_modes: FloatModes,
    /// The host asks it to keep subnormal floats, even if the module does not.
    pub keeps_subnormal_floats: bool,
    /// Its arithmetic takes subnormal doubles for zero, so the code must keep them by other means.
    pub flushes_doubles: bool,
    /// The widths that have `OpFmaKHR`, which rounds once. `GLSL.std.450`'s `Fma` need not.
    pub fused_fma: Widths,
    /// The widths of float that `OpAtomicFAddEXT` can add in a buffer.
    pub float_atomic_add: Widths,
    /// `OpUMulExtended` and `OpSMulExtended` work.
    pub extended_multiply: bool,
    /// A module may ask for sub-groups: its version is 1.3 or later.
    pub sub_groups: bool,
    /// If these are known, a kernel that requires another size is made to work with them. Otherwise
    /// the host must give the kernel its size.
    pub sub_group_sizes: Option<SubGroupSizes>,
    /// The most work-items in a group. The default is CUDA's.
    pub max_group_items: u32,
    /// Texel buffers can have BGRA formats. Otherwise the host binds them as RGBA.
    pub bgra_buffers: bool,
    pub costs: Costs,
}

impl Default for DeviceAbilities {
    fn default() -> DeviceAbilities {
        DeviceAbilities {
            int8: true,
            int16: true,
            storage_8bit: true,
            storage_16bit: true,
            max_push_constant_bytes: 128,
            max_uniform_bytes: 65_536,
            max_local_bytes: 32_768,
            float_modes: FloatModes::default(),
            keeps_subnormal_floats: false,
            flushes_doubles: false,
            fused_fma: Widths::default(),
            float_atomic_add: Widths::default(),
            extended_multiply: true,
            sub_groups: true,
            sub_group_sizes: None,
            max_group_items: 1024,
            bgra_buffers: true,
            costs: Costs::GPU,
        }
    }
}

impl DeviceAbilities {
    /// Whether code can compute with integers of this many bytes, or else keeps them in words.
    pub fn has_integers(&self, bytes: u32) -> bool {
        match bytes {
            1 => self.int8 && self.int16,
            2 => self.int16,
            _ => true,
        }
    }

    /// Whether the kernel has been promised subnormal floats, by its module or by its host.
    pub fn promises_subnormal_floats(&self) -> bool {
        self.keeps_subnormal_floats || self.float_modes.preserve_denormals.contains(32)
    }

    /// Whether a buffer can be accessed in scalars of this many bytes.
    pub fn can_store(&self, bytes: u32) -> bool {
        match bytes {
            1 => self.has_integers(1) && self.storage_8bit,
            2 => self.has_integers(2) && self.storage_16bit,
            _ => true,
        }
    }
}

/// The sizes of sub-group that a pipeline can be given. Each is a power of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SubGroupSizes(u32);

impl SubGroupSizes {
    /// The smallest that has at least so many lanes.
    pub fn least_from(self, lanes: u32) -> Option<u32> {
        (0..u32::BITS).map(|bit| 1 << bit).find(|&size| size >= lanes && self.0 & size != 0)
    }
}

/// Leaves out what is no power of two.
impl FromIterator<u32> for SubGroupSizes {
    fn from_iter<I: IntoIterator<Item = u32>>(sizes: I) -> SubGroupSizes {
        let sizes = sizes.into_iter().filter(|size| size.is_power_of_two());
        SubGroupSizes(sizes.fold(0, |all, size| all | size))
    }
}

/// The float widths for which each of SPIR-V's float controls is asked of the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatModes {
    pub round_to_even: Widths,
    pub preserve_denormals: Widths,
    pub flush_denormals: Widths,
    /// Signed zeros, infinities and NaNs.
    pub preserve_specials: Widths,
}

/// A subset of 16, 32 and 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Widths(u32);

impl FromIterator<u32> for Widths {
    fn from_iter<I: IntoIterator<Item = u32>>(widths: I) -> Widths {
        Widths(widths.into_iter().fold(0, |all, bits| all | bits))
    }
}

impl Widths {
    pub const ALL: [u32; 3] = [16, 32, 64];

    /// `bits` is one of [`Widths::ALL`].
    pub fn insert(&mut self, bits: u32) {
        self.0 |= bits;
    }

    pub fn remove(&mut self, bits: u32) {
        self.0 &= !bits;
    }

    pub fn contains(self, bits: u32) -> bool {
        self.0 & bits != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Host {
    /// Global and constant pointers are 64-bit device addresses.
    pub physical: bool,
    /// It answers `clGetKernelArgInfo`, and binds arguments even if they are unused.
    pub describes_arguments: bool,
    pub values: ValueBlock,
    /// By-value arguments share one block. Otherwise each has a buffer of its own.
    pub clusters_values: bool,
    /// `constant` pointer arguments are uniform buffers.
    pub constant_arguments_are_uniform: bool,
    /// It uploads program-scope constants.
    pub uploads_constants: bool,
    pub has_set_per_kernel: bool,
    /// clvk numbers its three descriptor sets by position and leaves out empty ones, and it stops
    /// printing at a format that has no conversion.
    pub may_be_clvk: bool,
    /// It may cut a launch into regions whose groups have different sizes.
    pub non_uniform_groups: bool,
    pub global_offset: GlobalOffset,
    /// It passes the number of dimensions. Otherwise there are three.
    pub work_dim: bool,
    pub printf_buffer_bytes: u32,
    /// It may pass a null address, even to a kernel that never tests for one.
    pub passes_null: bool,
    /// It expects a pointer that a kernel leaves in a buffer to be good in the next launch.
    pub keeps_pointers: bool,
    /// It makes the pipeline with full sub-groups of this many lanes, which divides the width that the
    /// kernel requires of its groups.
    pub full_sub_groups: Option<u32>,
}

impl Default for Host {
    fn default() -> Host {
        Host {
            physical: false,
            describes_arguments: false,
            values: ValueBlock::FirstThatFits,
            clusters_values: true,
            constant_arguments_are_uniform: false,
            uploads_constants: false,
            has_set_per_kernel: false,
            may_be_clvk: false,
            non_uniform_groups: false,
            global_offset: GlobalOffset::Zero,
            work_dim: true,
            printf_buffer_bytes: 1 << 20,
            passes_null: false,
            keeps_pointers: false,
            full_sub_groups: None,
        }
    }
}

/// Where by-value arguments go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueBlock {
    /// Push constants, else a uniform buffer, else a storage buffer.
    FirstThatFits,
    PushConstants,
    Uniform,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GlobalOffset {
    Zero,
    /// In specialization constants, unless groups are non-uniform.
    Specialized,
    Pushed,
}

/// The one launch for which a module is compiled. It then holds only that kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KnownLaunch {
    pub kernel: String,
    pub arguments: Vec<KnownArgument>,
}

impl KnownLaunch {
    pub fn is_of(&self, kernel: &str) -> bool {
        querk_ir::is_same_kernel_name(&self.kernel, kernel)
    }

    pub fn local_argument_bytes(&self) -> u32 {
        self.arguments.iter().fold(0, |sum, argument| match *argument {
            KnownArgument::Local(bytes) => sum.saturating_add(bytes),
            _ => sum,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KnownArgument {
    Null,
    /// The buffer that is given at this position.
    Same(u32),
    /// A buffer or a value. Bit `n` of `large_words` is set if a word whose index is `n`, modulo
    /// [`KnownArgument::WORD_PERIOD`], is large enough to be an address.
    Bytes {
        count: u64,
        large_words: u64,
    },
    /// So many bytes of `local` memory.
    Local(u32),
    Other,
}

impl KnownArgument {
    /// No object's address, nor the upper word of a 64-bit one, is below this.
    pub const LEAST_ADDRESS: u32 = 4096;

    /// The sizes of most small structs divide this many words.
    pub const WORD_PERIOD: u32 = 48;

    pub fn with_contents(bytes: &[u8]) -> KnownArgument {
        let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        let large = words
            .zip((0..Self::WORD_PERIOD).cycle())
            .filter(|&(word, _)| word >= Self::LEAST_ADDRESS);
        let large_words = large.fold(0, |bits, (_, index)| bits | 1 << index);
        KnownArgument::Bytes { count: bytes.len() as u64, large_words }
    }
}
