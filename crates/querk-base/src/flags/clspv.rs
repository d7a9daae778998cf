//! Where clspv's defaults differ from querk's.

use crate::{FlagError, MacroOption, Options, SpirvVersion, Standard};

impl Options {
    /// clspv's defaults, changed by `flags`. The flags in an object are read in this way.
    pub fn from_clspv_flags(flags: &[String]) -> Result<Options, FlagError> {
        let mut options = Options::default();
        options.language.clspv_macros = true;
        options.codegen.spirv_version = SpirvVersion { major: 1, minor: 0 };
        options.language.sub_groups = false;
        options.codegen.target.host.may_be_clvk = true;
        let mut options = options.with_flags(flags, "")?;
        if options.language.standard == Standard::Cl30 {
            const INT64: &str = "__opencl_c_int64";
            let features = options.language.features.get_or_insert_default();
            // As in clspv, `long` works even so, and the user's `-D` can bring the macro back.
            if !features.iter().any(|it| it == INT64) && !options.language.is_cpp_for_opencl {
                options.language.macros.insert(0, MacroOption::Undefine { name: INT64.to_owned() });
            }
        }
        Ok(options)
    }
}
