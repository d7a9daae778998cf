//! What a unit is compiled with, as plain data.

use std::path::PathBuf;

use querk_target::{Api, KnownLaunch, Maths, Target};

use crate::{CheckOptions, Diagnostic, Severity};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub language: LanguageOptions,
    pub codegen: CodegenOptions,
    pub warnings: Warnings,
    pub checks: CheckOptions,
}

/// Everything that decides what the source means.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LanguageOptions {
    /// From `-x`. Without it the file's extension decides.
    pub dialect: Option<Dialect>,
    pub standard: Standard,
    /// C++ for OpenCL, on top of that standard. Only clang reads it.
    pub is_cpp_for_opencl: bool,
    /// `-D` and `-U`, in order.
    pub macros: Vec<MacroOption>,
    pub include_dirs: Vec<PathBuf>,
    /// Where a header in quotes is sought if it is nowhere else. No flag gives these.
    pub last_quote_dirs: Vec<PathBuf>,
    /// The `-include` files, in order.
    pub forced_includes: Vec<ForcedInclude>,
    /// The width of pointers and `size_t`: 32 or 64.
    pub pointer_bits: u8,
    /// `-arch` has set `pointer_bits`, so `--target` does not.
    pub has_arch_flag: bool,
    pub fp64: bool,
    pub fp16: bool,
    pub images: bool,
    /// The optional features of OpenCL C 3.0 that are on, by their macros' names. `None` is all.
    pub features: Option<Vec<String>>,
    /// For a driver, the macros of all the extensions and features that its device reports. Without
    /// it there is no device to ask, and the other options decide.
    pub device_offers: Option<Vec<String>>,
    /// Defines the macros of the sub-group extensions. `-spv-version` below 1.3 turns it off.
    pub sub_groups: bool,
    /// The `arm_dot*` functions.
    pub arm_dot_product: bool,
    /// Defines `VULKAN`.
    pub vulkan_macro: bool,
    /// Also defines the macros by which sources recognise clspv's front end.
    pub clspv_macros: bool,
    /// The source has been preprocessed already, so no macro is predefined. For clang's front end,
    /// it is clang's IR.
    pub is_preprocessed: bool,
    pub single_precision_constants: bool,
    /// Defines `__FAST_RELAXED_MATH__`. [`MathOptions`] holds the effect on code.
    pub fast_relaxed_math: bool,
    /// What reads HIP.
    pub frontend: Frontend,
    /// From `--clang`. Without it, PATH is searched.
    pub clang: Option<PathBuf>,
    /// Each `-W...`, for clang.
    pub clang_warnings: Vec<String>,
    /// HIP's `warpSize`.
    pub warp_size: u32,
    pub textures: Textures,
    /// The instances of template kernels that are wanted, such as `name<float>`.
    pub instantiations: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Frontend {
    Native,
    Clang,
}

/// What a HIP texture handle stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Textures {
    /// The address of a descriptor.
    Software,
    /// An image and a sampler.
    Images,
}

impl Default for LanguageOptions {
    fn default() -> Self {
        LanguageOptions {
            dialect: None,
            standard: Standard::Cl12,
            is_cpp_for_opencl: false,
            macros: Vec::new(),
            include_dirs: Vec::new(),
            last_quote_dirs: Vec::new(),
            forced_includes: Vec::new(),
            pointer_bits: 32,
            has_arch_flag: false,
            fp64: true,
            fp16: true,
            images: true,
            features: None,
            device_offers: None,
            sub_groups: true,
            arm_dot_product: false,
            vulkan_macro: true,
            clspv_macros: false,
            is_preprocessed: false,
            single_precision_constants: false,
            fast_relaxed_math: false,
            frontend: Frontend::Native,
            clang: None,
            clang_warnings: Vec::new(),
            warp_size: 32,
            textures: Textures::Software,
            instantiations: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ForcedInclude {
    /// Where the file is looked for before the `-I` folders.
    pub base_dir: PathBuf,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    OpenCl,
    Hip,
    LlvmIr,
    Spirv,
    /// Only the checks read it, through glslang.
    Glsl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standard {
    Cl10 = 100,
    Cl11 = 110,
    Cl12 = 120,
    Cl20 = 200,
    Cl30 = 300,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MacroOption {
    /// `name` includes the parameter list of a function-like macro.
    Define {
        name: String,
        value: String,
    },
    Undefine {
        name: String,
    },
}

impl MacroOption {
    pub fn define(name: impl Into<String>, value: impl Into<String>) -> MacroOption {
        MacroOption::Define { name: name.into(), value: value.into() }
    }
}

/// Everything that decides only what code is generated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CodegenOptions {
    pub opt_level: OptLevel,
    pub spirv_version: SpirvVersion,
    /// As the flags give it; see [`CodegenOptions::target_for`].
    pub target: Target,
    pub debug_info: bool,
    /// Leaves loop nests as they are written.
    pub no_polyhedral: bool,
    pub uniform_work_group_size: bool,
    pub math: MathOptions,
    /// The built-in functions for which the driver's own version is good enough.
    pub native_builtins: Vec<String>,
    pub launch: Option<KnownLaunch>,
    /// HIP's variables are in a buffer of the runtime's, and kernels take its address.
    pub hosts_variables: bool,
}

impl CodegenOptions {
    /// The target, with what the language version and the other flags imply for it.
    pub fn target_for(&self, standard: Standard) -> Target {
        let mut target = self.target;
        target.host.non_uniform_groups |= standard >= Standard::Cl20;
        target.host.non_uniform_groups &= !self.uniform_work_group_size;
        if self.math.denorms_are_zero {
            target.device.float_modes.preserve_denormals.remove(32);
        }
        target.device.flushes_doubles = self.emulates_subnormals();
        target.device.sub_groups = self.spirv_version >= SpirvVersion { major: 1, minor: 3 };
        target.prefers_size = self.opt_level == OptLevel::Size;
        let math = self.math;
        let is_native =
            |name| math.fast_relaxed || self.native_builtins.iter().any(|native| native == name);
        target.maths = Maths {
            ignores_specials: math.finite_only && math.no_signed_zeros,
            rounds_single_division: math.correctly_rounded_divide_sqrt,
            native_division: (math.unsafe_optimizations || is_native("divide"))
                && !math.correctly_rounded_divide_sqrt,
            native_sqrt: is_native("sqrt"),
            native_rsqrt: is_native("rsqrt"),
        };
        target
    }

    /// Whether the device flushes subnormal doubles, and the flags do not allow that.
    pub fn emulates_subnormals(&self) -> bool {
        let may_flush = self.math.denorms_are_zero || self.math.unsafe_optimizations;
        self.target.api == Api::Vulkan && self.target.device.flushes_doubles && !may_flush
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OptLevel {
    None,
    #[default]
    Speed,
    Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpirvVersion {
    pub major: u8,
    pub minor: u8,
}

impl Default for SpirvVersion {
    fn default() -> Self {
        SpirvVersion { major: 1, minor: 3 }
    }
}

/// The `-cl-*` floating-point flags, with those that another implies already set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MathOptions {
    pub mad_enable: bool,
    /// HIP fuses a multiplication with an addition unless this is set.
    pub no_contraction: bool,
    pub no_signed_zeros: bool,
    pub unsafe_optimizations: bool,
    pub finite_only: bool,
    pub fast_relaxed: bool,
    /// The driver's functions will do even where they miss the relaxed bounds.
    pub native: bool,
    pub denorms_are_zero: bool,
    pub correctly_rounded_divide_sqrt: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Warnings {
    #[default]
    Report,
    /// `-w`
    Ignore,
    /// `-Werror`
    Deny,
}

impl Warnings {
    /// Drops the warnings, or turns them into errors.
    pub fn apply(self, diagnostics: &mut Vec<Diagnostic>) {
        match self {
            Warnings::Report => {}
            Warnings::Ignore => {
                diagnostics.retain(|it| matches!(it.severity, Severity::Error | Severity::Note))
            }
            Warnings::Deny => {
                for diagnostic in
                    diagnostics.iter_mut().filter(|it| it.severity == Severity::Warning)
                {
                    diagnostic.severity = Severity::Error;
                }
            }
        }
    }
}
