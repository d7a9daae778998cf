//! The single-dash compiler flags, shared by the command line and `querk.toml`.

mod hip;
mod target;

use std::path::Path;

use querk_target::{Api, Target, ValueBlock, Widths};

use crate::{
    Dialect, ForcedInclude, MacroOption, OptLevel, Options, SpirvVersion, Standard, Warnings,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlagError {
    #[error("unknown flag `{0}`")]
    Unknown(String),
    #[error("`{0}` needs a value")]
    MissingValue(&'static str),
    #[error("`{value}` is not a value of `{flag}`; expected {expected}")]
    InvalidValue { flag: &'static str, value: String, expected: &'static str },
    #[error("`{flag}` {reason}")]
    Conflict { flag: &'static str, reason: &'static str },
}

/// Describes the values that a flag takes.
type Expected = &'static str;

/// Flags whose value is either joined to them or the next word.
const JOINED_OR_SEPARATE: [&str; 5] = ["-D", "-U", "-I", "-include", "-x"];
/// Flags whose value either follows `=` or is the next word.
const EQUALS_OR_SEPARATE: [&str; 7] = [
    "--target",
    "-cl-std",
    "-spv-version",
    "-arch",
    "-use-native-builtins",
    "--use-native-builtins",
    "-enable-feature-macros",
];

impl FlagError {
    /// Whether `word`, one of those that were read, is at fault.
    pub fn is_about(&self, word: &str) -> bool {
        match self {
            FlagError::Unknown(flag) => word == flag,
            FlagError::MissingValue(flag) => word == *flag,
            FlagError::InvalidValue { flag, value, .. } => {
                word == value || word.starts_with(flag) && word.ends_with(value)
            }
            FlagError::Conflict { flag, .. } => word.starts_with(flag),
        }
    }
}

impl Options {
    pub fn from_flags(
        flags: &[impl AsRef<str>],
        base_dir: impl AsRef<Path>,
    ) -> Result<Options, FlagError> {
        Options::default().with_flags(flags, base_dir)
    }

    /// These options, changed by further flags and then validated.
    pub fn with_flags(
        mut self,
        flags: &[impl AsRef<str>],
        base_dir: impl AsRef<Path>,
    ) -> Result<Options, FlagError> {
        self.apply_flags(flags, base_dir.as_ref())?;
        self.validate()?;
        Ok(self)
    }

    /// Whether `word` names a flag, whatever its value.
    pub fn is_flag(word: &str) -> bool {
        !matches!(Options::from_flags(&[word], ""), Err(FlagError::Unknown(_)))
    }

    /// Applies one of several lists of flags. Call [`Options::validate`] after the last.
    pub fn apply_flags(
        &mut self,
        words: &[impl AsRef<str>],
        base_dir: &Path,
    ) -> Result<(), FlagError> {
        let mut words = words.iter().map(AsRef::as_ref);
        while let Some(word) = words.next() {
            match split_value(word) {
                Some((flag, joined)) => {
                    let value = joined.or_else(|| words.next());
                    self.apply_value(flag, value.ok_or(FlagError::MissingValue(flag))?, base_dir)?;
                }
                None => self.apply_switch(word)?,
            }
        }
        Ok(())
    }

    /// Checks the rules that span several flags.
    pub fn validate(&self) -> Result<(), FlagError> {
        let Target { device, host, .. } = self.codegen.target;
        let modes = device.float_modes;
        let is_contested = |&bits: &u32| {
            modes.preserve_denormals.contains(bits) && modes.flush_denormals.contains(bits)
        };
        let (flag, reason) = if host.physical && self.language.pointer_bits != 64 {
            ("-physical-storage-buffers", "needs `-arch=spir64`")
        } else if host.physical && host.constant_arguments_are_uniform {
            ("-constant-args-ubo", "cannot go with `-physical-storage-buffers`")
        } else if host.values == ValueBlock::PushConstants && !host.clusters_values {
            ("-pod-pushconstant", "cannot go with `-cluster-pod-kernel-args=0`")
        } else if Widths::ALL.iter().any(is_contested) {
            ("-denorm-preserve", "and `-denorm-flush-to-zero` name the same width")
        } else {
            return Ok(());
        };
        Err(FlagError::Conflict { flag, reason })
    }

    /// Whether `word` is a flag that takes the next word as its value.
    pub fn flag_takes_next_word(word: &str) -> bool {
        matches!(split_value(word), Some((_, None)))
    }

    fn apply_value(
        &mut self,
        flag: &'static str,
        value: &str,
        base_dir: &Path,
    ) -> Result<(), FlagError> {
        let invalid = |expected| FlagError::InvalidValue { flag, value: value.into(), expected };
        let language = &mut self.language;
        match flag {
            "-D" | "-U" if !value.starts_with(starts_name) => return Err(invalid("a macro name")),
            "-D" => {
                let (name, body) = value.split_once('=').unwrap_or((value, "1"));
                language.macros.push(MacroOption::define(name, body));
            }
            "-U" => language.macros.push(MacroOption::Undefine { name: value.to_owned() }),
            "-I" => language.include_dirs.push(base_dir.join(value)),
            "-include" => language
                .forced_includes
                .push(ForcedInclude { base_dir: base_dir.into(), name: value.into() }),
            "-x" => {
                language.dialect = Some(match value {
                    "cl" => Dialect::OpenCl,
                    "hip" | "cuda" => Dialect::Hip,
                    "ir" => Dialect::LlvmIr,
                    "spirv" => Dialect::Spirv,
                    _ => return Err(invalid("cl, hip, cuda, ir or spirv")),
                });
            }
            "-cl-std" => {
                language.standard = match value.to_ascii_uppercase().as_str() {
                    "CL" | "CL1.0" => Standard::Cl10,
                    "CL1.1" => Standard::Cl11,
                    "CL1.2" => Standard::Cl12,
                    "CL2.0" => Standard::Cl20,
                    "CL3.0" => Standard::Cl30,
                    _ => return Err(invalid("CL1.0, CL1.1, CL1.2, CL2.0 or CL3.0")),
                };
            }
            "-spv-version" => match value.as_bytes() {
                [b'1', b'.', minor @ b'0'..=b'6'] => {
                    self.codegen.spirv_version = SpirvVersion { major: 1, minor: minor - b'0' };
                    language.sub_groups = *minor >= b'3';
                }
                _ => return Err(invalid("1.0 to 1.6")),
            },
            "--target" => {
                let (api, pointer_bits) = match value {
                    "vulkan" => (Api::Vulkan, 32),
                    "opencl" => (Api::OpenCl, 64),
                    _ => return Err(invalid("vulkan or opencl")),
                };
                self.codegen.target.api = api;
                language.vulkan_macro = api == Api::Vulkan;
                if !language.has_arch_flag {
                    language.pointer_bits = pointer_bits;
                }
            }
            "-arch" => {
                language.has_arch_flag = true;
                language.pointer_bits = match value {
                    "spir" => 32,
                    "spir64" => 64,
                    _ => return Err(invalid("spir or spir64")),
                };
            }
            "-use-native-builtins" | "--use-native-builtins" => {
                self.codegen.native_builtins.extend(list(value).map(str::to_owned))
            }
            "-enable-feature-macros" => {
                language.features.get_or_insert_default().extend(list(value).map(str::to_owned))
            }
            _ if hip::WITH_VALUE.contains(&flag) => {
                hip::apply_value(language, flag, value, base_dir).map_err(invalid)?
            }
            _ => target::apply_value(&mut self.codegen.target, flag, value).map_err(invalid)?,
        }
        Ok(())
    }

    fn apply_switch(&mut self, word: &str) -> Result<(), FlagError> {
        let codegen = &mut self.codegen;
        match word {
            "-w" => self.warnings = Warnings::Ignore,
            // As in other compilers, `-w` wins wherever it stands.
            "-Werror" if self.warnings == Warnings::Ignore => {}
            "-Werror" => self.warnings = Warnings::Deny,
            "-fpolyhedral" => codegen.no_polyhedral = false,
            "-fno-polyhedral" => codegen.no_polyhedral = true,
            "-g" => codegen.debug_info = true,
            "-O0" | "-cl-opt-disable" => codegen.opt_level = OptLevel::None,
            "-O" | "-O1" | "-O2" | "-O3" => codegen.opt_level = OptLevel::Speed,
            "-Os" => codegen.opt_level = OptLevel::Size,
            "-cl-single-precision-constant" => self.language.single_precision_constants = true,
            "-cl-arm-integer-dot-product" => self.language.arm_dot_product = true,
            "-cl-uniform-work-group-size" | "-uniform-workgroup-size" => {
                codegen.uniform_work_group_size = true
            }
            "-cl-denorms-are-zero" => codegen.math.denorms_are_zero = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => {
                codegen.math.correctly_rounded_divide_sqrt = true;
            }
            "-cl-mad-enable" => codegen.math.mad_enable = true,
            "-cl-no-signed-zeros" => codegen.math.no_signed_zeros = true,
            "-cl-finite-math-only" => codegen.math.finite_only = true,
            "-cl-unsafe-math-optimizations" => {
                codegen.math.unsafe_optimizations = true;
                codegen.math.no_signed_zeros = true;
                codegen.math.mad_enable = true;
            }
            "-cl-fast-relaxed-math" => {
                self.language.fast_relaxed_math = true;
                codegen.math.fast_relaxed = true;
                codegen.math.finite_only = true;
                self.apply_switch("-cl-unsafe-math-optimizations")?;
            }
            "-cl-native-math" => {
                codegen.math.fast_relaxed = true;
                codegen.math.native = true;
            }
            // These only grant liberties, which querk does not take.
            "-cl-strict-aliasing" | "-cl-no-subgroup-ifp" => {}
            _ if target::apply_switch(&mut codegen.target, word) => {}
            _ => match boolean(word) {
                Some(("-fp64", is_on)) => self.language.fp64 = is_on,
                Some(("-fp16", is_on)) => self.language.fp16 = is_on,
                Some(("-images", is_on)) => self.language.images = is_on,
                _ => return Err(FlagError::Unknown(word.to_owned())),
            },
        }
        Ok(())
    }
}

fn list(value: &str) -> impl Iterator<Item = &str> {
    value.split(',').filter(|item| !item.is_empty())
}

/// A switch's name, and whether it is turned on: `-fp64`, `-fp64=0` or `-fp64=true`.
pub fn boolean(word: &str) -> Option<(&str, bool)> {
    match word.split_once('=') {
        None => Some((word, true)),
        Some((name, "1" | "true")) => Some((name, true)),
        Some((name, "0" | "false")) => Some((name, false)),
        Some(_) => None,
    }
}

fn starts_name(first: char) -> bool {
    first.is_alphabetic() || first == '_' || first == '$'
}

/// Recognises a flag that has a value, and returns the value too if it is in the same word.
fn split_value(word: &str) -> Option<(&'static str, Option<&str>)> {
    let joined = JOINED_OR_SEPARATE.into_iter().find_map(|flag| {
        let rest = word.strip_prefix(flag)?;
        Some((flag, (!rest.is_empty()).then_some(rest)))
    });
    joined.or_else(|| {
        EQUALS_OR_SEPARATE.into_iter().chain(target::WITH_VALUE).chain(hip::WITH_VALUE).find_map(
            |flag| match word.strip_prefix(flag)? {
                "" => Some((flag, None)),
                rest => Some((flag, Some(rest.strip_prefix('=')?))),
            },
        )
    })
}
