//! The compiler's flags, in one table for every command, `querk.toml` and the API.

mod clspv;
mod device;
mod general;
mod hip;
mod opencl;

use std::path::Path;

use querk_target::{Target, ValueBlock, Widths};

use crate::{FlagError, FlagTable, Frontend, Options};

impl Options {
    pub const FLAGS: FlagTable<Options> = FlagTable(&[
        general::FLAGS,
        general::LEVEL_FLAGS,
        hip::FLAGS,
        opencl::FLAGS,
        device::FLAGS,
        device::ABI_FLAGS,
    ]);

    /// The part of [`Options::FLAGS`] that a short help shows.
    pub const MAIN_FLAGS: FlagTable<Options> =
        FlagTable(&[general::FLAGS, general::LEVEL_FLAGS, hip::FLAGS]);

    /// The part that `querk opt` takes.
    pub const LEVEL_FLAGS: FlagTable<Options> = FlagTable(&[general::LEVEL_FLAGS]);

    /// The groups that the help of `querk-clspv` shows.
    pub const CLSPV_FLAGS: FlagTable<Options> =
        FlagTable(&[general::FLAGS, opencl::FLAGS, device::FLAGS, device::ABI_FLAGS]);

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

    /// Applies one of several lists of flags. Call [`Options::validate`] after the last.
    pub fn apply_flags(
        &mut self,
        words: &[impl AsRef<str>],
        base_dir: &Path,
    ) -> Result<(), FlagError> {
        let mut words = words.iter();
        while let Some(word) = words.next() {
            Options::FLAGS.apply(self, word.as_ref(), &mut words, base_dir)?;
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
        } else if !self.language.clang_warnings.is_empty()
            && self.language.frontend != Frontend::Clang
        {
            ("-WNAME", "is for clang, and needs `--frontend clang`")
        } else if Widths::ALL.iter().any(is_contested) {
            ("-denorm-preserve", "and `-denorm-flush-to-zero` name the same width")
        } else {
            return Ok(());
        };
        Err(FlagError::Conflict { flag, reason })
    }
}

/// The items of a value such as `16,32`.
fn list(value: &str) -> impl Iterator<Item = &str> {
    value.split(',').filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_every_flag_of_the_help() {
        let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
        let pages = ["command-line.md", "clspv.md", "built-ins.md", "hip.md"];
        let manual = pages.map(|page| std::fs::read_to_string(docs.join(page)).unwrap()).concat();
        let help = Options::FLAGS.help();
        let usages = help.lines().filter_map(|line| line.strip_prefix("  -"));
        let names = usages.filter_map(|usage| usage.split([' ', ',', '=', '[']).next());
        let missing: Vec<&str> = names.filter(|name| !manual.contains(name)).collect();
        assert_eq!(missing, [""; 0]);
    }
}
