//! What a host must know to launch a module's kernels: `NonSemantic.ClspvReflection` as plain data.

mod display;
mod read;

use querk_ir::Symbol;
/// The instruction numbers of the extended instruction set.
pub use spirv::NonsemanticClspvreflectionOp as ReflectionOp;

pub(crate) use self::read::ReflectionReader;

/// The name under which querk imports the instruction set.
pub const IMPORT_NAME: &str = "NonSemantic.ClspvReflection.5";

/// The start of that name, which every revision shares.
pub const IMPORT_PREFIX: &str = "NonSemantic.ClspvReflection.";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reflection {
    pub kernels: Vec<KernelReflection>,
    pub push_constants: Vec<PushConstant>,
    pub spec_constants: SpecConstants,
    pub literal_samplers: Vec<LiteralSampler>,
    /// The contents of program-scope constants that the host uploads.
    pub constant_data: Vec<ModuleData>,
    /// The initial contents of writable program-scope variables.
    pub variable_data: Vec<ModuleData>,
    pub printf_infos: Vec<PrintfInfo>,
    pub printf_buffer: Option<PrintfBuffer>,
    /// The size in bytes of each `local` variable that a kernel declares.
    pub workgroup_variable_sizes: Vec<u32>,
}

impl Reflection {
    pub fn kernel(&self, name: &str) -> Option<&KernelReflection> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KernelReflection {
    pub name: String,
    /// The number of parameters in the source. Unused ones may be missing from `arguments`.
    pub argument_count: u32,
    pub flags: u32,
    /// The kernel's attributes as source text.
    pub attributes: String,
    pub required_workgroup_size: Option<[u32; 3]>,
    /// The number of lanes that each of its sub-groups must have.
    pub required_subgroup_size: Option<u32>,
    /// In the order of their ordinals.
    pub arguments: Vec<Argument>,
    pub argument_properties: Vec<ArgumentProperty>,
}

impl KernelReflection {
    /// The bit of `flags` that says the kernel may call `printf`.
    pub const MAY_USE_PRINTF: u32 = 1;

    pub fn may_use_printf(&self) -> bool {
        self.flags & Self::MAY_USE_PRINTF != 0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    /// The parameter's position in the source, from 0.
    pub ordinal: u32,
    pub kind: ArgumentKind,
    pub info: Option<ArgumentInfo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArgumentKind {
    /// A buffer, image or sampler with a descriptor of its own.
    Descriptor(DescriptorKind, Binding),
    /// A scalar, vector or struct, by value.
    Pod(Slot),
    /// A buffer, as a 64-bit device address.
    Pointer(Slot),
    /// A `local` pointer. The specialization constant holds the number of elements.
    Workgroup { spec_id: u32, element_size: u32 },
}

impl ArgumentKind {
    /// `None` for a pointer in a storage buffer, which the instruction set cannot describe.
    pub fn op(self) -> Option<ReflectionOp> {
        Some(match self {
            Self::Descriptor(kind, _) => kind.op(),
            Self::Pod(slot) => match slot.block {
                Block::PushConstants => ReflectionOp::ArgumentPodPushConstant,
                Block::Uniform(_) => ReflectionOp::ArgumentPodUniform,
                Block::Storage(_) => ReflectionOp::ArgumentPodStorageBuffer,
            },
            Self::Pointer(slot) => match slot.block {
                Block::PushConstants => ReflectionOp::ArgumentPointerPushConstant,
                Block::Uniform(_) => ReflectionOp::ArgumentPointerUniform,
                Block::Storage(_) => return None,
            },
            Self::Workgroup { .. } => ReflectionOp::ArgumentWorkgroup,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DescriptorKind {
    StorageBuffer,
    UniformBuffer,
    SampledImage,
    StorageImage,
    Sampler,
    StorageTexelBuffer,
    UniformTexelBuffer,
}

impl DescriptorKind {
    pub fn op(self) -> ReflectionOp {
        match self {
            Self::StorageBuffer => ReflectionOp::ArgumentStorageBuffer,
            Self::UniformBuffer => ReflectionOp::ArgumentUniform,
            Self::SampledImage => ReflectionOp::ArgumentSampledImage,
            Self::StorageImage => ReflectionOp::ArgumentStorageImage,
            Self::Sampler => ReflectionOp::ArgumentSampler,
            Self::StorageTexelBuffer => ReflectionOp::ArgumentStorageTexelBuffer,
            Self::UniformTexelBuffer => ReflectionOp::ArgumentUniformTexelBuffer,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
}

/// A piece of memory that holds values side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Block {
    PushConstants,
    Uniform(Binding),
    Storage(Binding),
}

/// The bytes of one value in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub block: Block,
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ArgumentInfo {
    pub name: Symbol,
    /// Present with `-cl-kernel-arg-info`.
    pub declaration: Option<ArgumentDeclaration>,
}

/// The answers to `clGetKernelArgInfo`, with OpenCL's values for the qualifiers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ArgumentDeclaration {
    pub type_name: String,
    pub address_qualifier: u32,
    pub access_qualifier: u32,
    pub type_qualifier: u32,
}

/// A word that the host derives from an image or sampler argument and passes beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArgumentProperty {
    pub ordinal: u32,
    pub kind: ArgumentPropertyKind,
    pub slot: Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArgumentPropertyKind {
    ImageChannelOrder,
    ImageChannelDataType,
    SamplerMask,
}

/// Three words about the launch, which all of a module's kernels find at the same offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PushConstant {
    pub kind: PushConstantKind,
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PushConstantKind {
    GlobalOffset,
    EnqueuedLocalSize,
    GlobalSize,
    /// Where this dispatch starts in the whole range, with the global offset already added.
    RegionOffset,
    NumWorkgroups,
    RegionGroupOffset,
}

impl PushConstantKind {
    pub fn op(self) -> ReflectionOp {
        match self {
            Self::GlobalOffset => ReflectionOp::PushConstantGlobalOffset,
            Self::EnqueuedLocalSize => ReflectionOp::PushConstantEnqueuedLocalSize,
            Self::GlobalSize => ReflectionOp::PushConstantGlobalSize,
            Self::RegionOffset => ReflectionOp::PushConstantRegionOffset,
            Self::NumWorkgroups => ReflectionOp::PushConstantNumWorkgroups,
            Self::RegionGroupOffset => ReflectionOp::PushConstantRegionGroupOffset,
        }
    }
}

/// The ids of the specialization constants that describe a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SpecConstants {
    pub workgroup_size: Option<[u32; 3]>,
    pub global_offset: Option<[u32; 3]>,
    pub work_dim: Option<u32>,
    pub subgroup_max_size: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LiteralSampler {
    pub binding: Binding,
    /// The `sampler_t` value: OpenCL C's `CLK_*` constants, ORed.
    pub mask: u32,
}

/// How a kernel reaches a buffer that belongs to the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BufferLocation {
    Storage(Binding),
    Uniform(Binding),
    /// A device address in the push constants.
    Pointer {
        offset: u32,
        size: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModuleData {
    pub location: BufferLocation,
    pub bytes: Vec<u8>,
}

/// A `printf` format, or a string that is passed to `%s`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PrintfInfo {
    pub id: u32,
    pub text: String,
    /// The bytes that each argument takes in the buffer.
    pub argument_sizes: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PrintfBuffer {
    pub location: BufferLocation,
    /// In bytes.
    pub size: u32,
}
