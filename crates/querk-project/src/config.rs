//! `querk.toml`, which names a project's kernel files and gives their flags and launch sizes.

use std::collections::BTreeMap;
use std::fs::FileType;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use querk_base::{CheckOptions, Options, file_kinds, has_extension};
use querk_queries::Compiler;
use serde::Deserialize;
use toml::Spanned;
use walkdir::{DirEntry, WalkDir};

use crate::checks::{ConfiguredSize, Launches, Levels};
use crate::{FlagFile, Invalid};

pub const CONFIG_NAME: &str = "querk.toml";

type Flag = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// For every file.
    flags: Vec<Flag>,
    /// Relative to the project's folder.
    pub out_dir: Option<PathBuf>,
    exclude: Vec<Glob>,
    global_size: Option<ConfiguredSize>,
    local_size: Option<ConfiguredSize>,
    levels: Levels,
    launches: Launches,
    /// If there are none, the files' names say which are units.
    kernels: Vec<KernelGroup>,
    /// None for the default, which has no flags and no globs.
    #[serde(skip)]
    file: Option<FlagFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct KernelGroup {
    files: Vec<Spanned<Glob>>,
    #[serde(default)]
    flags: Vec<Flag>,
    global_size: Option<ConfiguredSize>,
    local_size: Option<ConfiguredSize>,
    #[serde(default)]
    levels: Levels,
    #[serde(default)]
    launches: Launches,
    /// Each builds the files once more, with these flags after the others.
    #[serde(default)]
    variants: BTreeMap<VariantName, Vec<Flag>>,
}

/// It becomes a part of a module's file name.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct VariantName(String);

impl TryFrom<String> for VariantName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<VariantName, Self::Error> {
        let is_plain = |it: char| it.is_alphanumeric() || it == '-' || it == '_';
        let is_valid = !name.is_empty() && name.chars().all(is_plain);
        is_valid
            .then_some(VariantName(name))
            .ok_or("a variant's name has only letters, digits, `-` and `_`")
    }
}

impl KernelGroup {
    fn holds(&self, file: &Path) -> bool {
        self.files.iter().any(|glob| glob.get_ref().matches(file))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Glob {
    pattern: Pattern,
    /// The one path that it matches, if it has no wildcard. A project may list thousands so.
    literal: Option<PathBuf>,
}

impl TryFrom<String> for Glob {
    type Error = glob::PatternError;

    fn try_from(text: String) -> Result<Glob, Self::Error> {
        let text = text.trim_start_matches("./").trim_end_matches('/');
        let literal = (!text.contains(['*', '?', '['])).then(|| Path::new(text).iter().collect());
        Ok(Glob { pattern: Pattern::new(text)?, literal })
    }
}

impl Glob {
    fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        match &self.literal {
            Some(literal) => literal.as_os_str() == path.as_os_str(),
            None => self.pattern.matches_path_with(path, options),
        }
    }
}

impl Config {
    /// `None` if there is no such file.
    pub fn read(db: &Compiler, path: &Path) -> Result<Option<Config>, Invalid> {
        let Some(file) = FlagFile::open(db, path)? else { return Ok(None) };
        let config: Config = toml::from_str(file.text(db))
            .map_err(|error| file.invalid(db, error.span().unwrap_or_default(), error.message()))?;
        let config = Config { file: Some(file), ..config };
        config.variants_of(db, config.kernels.iter(), &Options::default())?;
        Ok(Some(config))
    }

    /// The options for each of a file's variants, with its name if it has one. They start from `base`.
    /// `file` is relative to the project's folder.
    pub fn variants(
        &self,
        db: &Compiler,
        file: &Path,
        base: &Options,
    ) -> Result<Vec<(Option<&str>, Options)>, Invalid> {
        let groups = self.kernels.iter().filter(|group| group.holds(file));
        self.variants_of(db, groups, base)
    }

    fn variants_of<'a>(
        &'a self,
        db: &Compiler,
        groups: impl Iterator<Item = &'a KernelGroup> + Clone,
        base: &Options,
    ) -> Result<Vec<(Option<&'a str>, Options)>, Invalid> {
        let mut names: Vec<_> =
            groups.clone().flat_map(|it| it.variants.keys()).map(Some).collect();
        names.sort();
        names.dedup();
        if names.is_empty() {
            names.push(None);
        }
        let variant = |name: Option<&'a VariantName>| {
            let shared = self.flags.iter().chain(groups.clone().flat_map(|group| &group.flags));
            let own = groups.clone().filter_map(|group| group.variants.get(name?)).flatten();
            let mut options = self.with_flags(db, base, &shared.chain(own).collect::<Vec<_>>())?;
            self.add_checks(&mut options.checks, groups.clone());
            Ok((name.map(|it| &*it.0), options))
        };
        names.into_iter().map(variant).collect()
    }

    fn with_flags(
        &self,
        db: &Compiler,
        base: &Options,
        flags: &[&Flag],
    ) -> Result<Options, Invalid> {
        let Some(file) = self.file else { return Ok(base.clone()) };
        let words: Vec<&String> = flags.iter().map(|flag| flag.get_ref()).collect();
        base.clone().with_flags(&words, file.folder(db)).map_err(|error| {
            let blamed =
                flags.iter().find(|flag| error.is_about(flag.get_ref())).unwrap_or(&flags[0]);
            file.invalid(db, blamed.span(), error)
        })
    }

    /// What the user has written down takes the place of what was recorded.
    fn add_checks<'a>(
        &'a self,
        checks: &mut CheckOptions,
        groups: impl Iterator<Item = &'a KernelGroup>,
    ) {
        let own = (self.global_size, self.local_size, &self.levels, &self.launches);
        let of_groups = groups.map(|it| (it.global_size, it.local_size, &it.levels, &it.launches));
        for (global_size, local_size, levels, launches) in std::iter::once(own).chain(of_groups) {
            checks.global_size = global_size.map(|size| size.0).or(checks.global_size);
            checks.local_size = local_size.map(|size| size.0).or(checks.local_size);
            checks.levels.extend(levels.iter().map(|(code, level)| (code.0, level.0)));
            checks.launches.retain(|it| !launches.contains_key(&it.kernel));
            checks.launches.extend(launches.iter().map(|(kernel, sizes)| sizes.of(kernel)));
        }
        let (global_size, local_size) = (checks.global_size, checks.local_size);
        checks.launches.retain(|it| !it.is_recorded || global_size.or(local_size).is_none());
        for launch in &mut checks.launches {
            launch.global_size = launch.global_size.or(global_size);
            launch.local_size = launch.local_size.or(local_size);
        }
    }

    /// The units' root files, relative to the project's `folder` and sorted. What cannot be listed
    /// goes to `warn`.
    pub fn units(
        &self,
        db: &Compiler,
        folder: &Path,
        warn: impl FnMut(walkdir::Error),
    ) -> Result<Vec<PathBuf>, Invalid> {
        self.units_where(db, folder, file_kinds::is_built_by_default, warn)
    }

    /// As [`Config::units`], with the compute shaders, which can be checked but not built.
    pub fn checked_units(
        &self,
        db: &Compiler,
        folder: &Path,
        warn: impl FnMut(walkdir::Error),
    ) -> Result<Vec<PathBuf>, Invalid> {
        self.units_where(db, folder, file_kinds::is_checked_by_default, warn)
    }

    /// `is_unit` decides if the project lists no files.
    fn units_where(
        &self,
        db: &Compiler,
        folder: &Path,
        is_unit: impl Fn(&Path) -> bool,
        warn: impl FnMut(walkdir::Error),
    ) -> Result<Vec<PathBuf>, Invalid> {
        let mut files = self.entries_under(folder, FileType::is_file, warn);
        for glob in self.kernels.iter().flat_map(|group| &group.files) {
            if let Some(config) = self.file
                && !files.iter().any(|file| glob.get_ref().matches(file))
            {
                return Err(config.invalid(
                    db,
                    glob.span(),
                    format!("`{}` matches no file", glob.get_ref().pattern),
                ));
            }
        }
        files.retain(|file| match *self.kernels {
            [] => is_unit(file),
            _ => self.kernels.iter().any(|group| group.holds(file)),
        });
        Ok(files)
    }

    /// The folders below the project's `folder` in which a unit may appear, relative to it.
    pub fn folders(&self, folder: &Path) -> Vec<PathBuf> {
        self.entries_under(folder, FileType::is_dir, drop)
    }

    /// Without what is hidden or excluded, and without modules.
    fn entries_under(
        &self,
        folder: &Path,
        is_kind: fn(&FileType) -> bool,
        mut warn: impl FnMut(walkdir::Error),
    ) -> Vec<PathBuf> {
        let relative = |entry: &DirEntry| {
            entry.path().strip_prefix(folder).expect("it is under the root").to_owned()
        };
        let is_wanted = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_module = has_extension(entry.path(), &["spv"]);
            !is_hidden
                && !is_module
                && !self.exclude.iter().any(|glob| glob.matches(&relative(entry)))
        };
        let walk = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
        let entries = walk
            .into_iter()
            .filter_entry(is_wanted)
            .filter_map(|entry| entry.map_err(&mut warn).ok());
        entries.filter(|entry| is_kind(&entry.file_type())).map(|entry| relative(&entry)).collect()
    }
}
