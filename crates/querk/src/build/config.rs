//! `querk.toml`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

use crate::Failure;

pub(super) const FILE_NAME: &str = "querk.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Config {
    /// For every file.
    pub(super) flags: Vec<String>,
    pub(super) out_dir: Option<PathBuf>,
    pub(super) exclude: Vec<Glob>,
    /// If there are none, every kernel file is built.
    pub(super) kernels: Vec<Group>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Group {
    pub(super) files: Vec<Glob>,
    #[serde(default)]
    pub(super) flags: Vec<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Glob(Pattern);

impl TryFrom<String> for Glob {
    type Error = glob::PatternError;

    fn try_from(text: String) -> Result<Glob, Self::Error> {
        Pattern::new(text.trim_start_matches("./").trim_end_matches('/')).map(Glob)
    }
}

impl Glob {
    /// `path` is relative to the folder of `querk.toml`.
    pub(super) fn matches(&self, path: &Path) -> bool {
        self.0.matches_path_with(
            path,
            MatchOptions { require_literal_separator: true, ..MatchOptions::new() },
        )
    }

    pub(super) fn text(&self) -> &str {
        self.0.as_str()
    }
}

impl Config {
    /// The default if there is no such file.
    pub(super) fn read(path: &Path) -> Result<Config, Failure> {
        match std::fs::read_to_string(path) {
            Ok(text) => {
                toml::from_str(&text).map_err(|error| invalid(path, error.to_string().trim_end()))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Config::default()),
            Err(error) => Err(invalid(path, error)),
        }
    }
}

pub(super) fn invalid(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::Input(format!("{}: {cause}", path.display()))
}
