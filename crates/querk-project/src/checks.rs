//! The values in `querk.toml` that are for the checks.

use std::collections::BTreeMap;

use querk_base::{Code, KernelLaunch, LaunchSize, Level, Severity};
use serde::Deserialize;

pub(crate) type Levels = BTreeMap<AdjustableCode, ParsedLevel>;
/// By the kernel's name.
pub(crate) type Launches = BTreeMap<String, ConfiguredLaunch>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ConfiguredLaunch {
    global_size: Option<ConfiguredSize>,
    local_size: Option<ConfiguredSize>,
}

impl ConfiguredLaunch {
    pub(crate) fn of(&self, kernel: &str) -> KernelLaunch {
        KernelLaunch {
            kernel: kernel.to_owned(),
            global_size: self.global_size.map(|it| it.0),
            local_size: self.local_size.map(|it| it.0),
            arguments: Vec::new(),
            is_recorded: false,
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<u32>")]
pub(crate) struct ConfiguredSize(pub(crate) LaunchSize);

impl TryFrom<Vec<u32>> for ConfiguredSize {
    type Error = &'static str;

    fn try_from(sizes: Vec<u32>) -> Result<ConfiguredSize, Self::Error> {
        LaunchSize::try_from(&sizes[..]).map(ConfiguredSize)
    }
}

/// The code of a warning or a hint. Only those can be given another level.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub(crate) struct AdjustableCode(pub(crate) Code);

impl TryFrom<String> for AdjustableCode {
    type Error = String;

    fn try_from(name: String) -> Result<AdjustableCode, String> {
        match Code::from_name(&name) {
            Some(code) if matches!(code.severity(), Severity::Warning | Severity::Hint) => {
                Ok(AdjustableCode(code))
            }
            Some(_) => Err(format!("`{name}` is not a warning or a hint, so its level is fixed")),
            None => Err(format!("`{name}` is not a code; `querk explain` lists them")),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ParsedLevel(pub(crate) Level);

impl TryFrom<String> for ParsedLevel {
    type Error = &'static str;

    fn try_from(name: String) -> Result<ParsedLevel, Self::Error> {
        name.parse().map(ParsedLevel)
    }
}
