//! Finds a project's units, with the options and the output of each.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use querk_db::Options;
use walkdir::{DirEntry, WalkDir};

use super::config::{self, Config, Group, invalid};
use crate::Failure;
use crate::cli::BuildArgs;
use crate::output::report;

const DEFAULT_OUT_DIR: &str = "querk-out";

pub(super) struct Job {
    pub(super) source: PathBuf,
    pub(super) output: PathBuf,
    pub(super) options: Options,
}

pub(super) struct Project {
    /// In the order of their paths, and never empty.
    pub(super) jobs: Vec<Job>,
    pub(super) out_dir: PathBuf,
}

impl Project {
    /// `flags` come from the command line, and follow those of `querk.toml`.
    pub(super) fn load(args: &BuildArgs, flags: &[String]) -> Result<Project, Failure> {
        let dir = &args.dir;
        if !dir.is_dir() {
            return Err(Failure::Usage(format!("`{}` is not a folder", dir.display())));
        }
        let config_path = dir.join(config::FILE_NAME);
        let config = Config::read(&config_path)?;
        let configured_out_dir =
            || dir.join(config.out_dir.as_deref().unwrap_or(DEFAULT_OUT_DIR.as_ref()));
        let out_dir = args.out_dir.clone().unwrap_or_else(configured_out_dir);

        let files = files_under(dir, &config);
        let mut globs = config.kernels.iter().flat_map(|group| &group.files);
        if let Some(unmatched) = globs.find(|glob| !files.iter().any(|it| glob.matches(it))) {
            return Err(invalid(&config_path, format!("`{}` matches no file", unmatched.text())));
        }
        let mut jobs = Vec::new();
        for file in &files {
            let holds_file = |group: &&Group| group.files.iter().any(|glob| glob.matches(file));
            let groups: Vec<&Group> = config.kernels.iter().filter(holds_file).collect();
            let is_kernel_file = file.extension().is_some_and(|extension| extension == "cl");
            if groups.is_empty() && !(config.kernels.is_empty() && is_kernel_file) {
                continue;
            }
            let configured: Vec<&String> =
                config.flags.iter().chain(groups.iter().flat_map(|it| &it.flags)).collect();
            let options = Options::from_flags(&configured, dir)
                .map_err(|error| invalid(&config_path, error))?
                .with_flags(flags, "")
                .map_err(|error| Failure::Usage(error.to_string()))?;
            jobs.push(Job {
                source: dir.join(file),
                output: out_dir.join(file.with_extension("spv")),
                options,
            });
        }
        if jobs.is_empty() {
            return Err(Failure::Input(format!(
                "there is no `.cl` file under `{}`",
                dir.display()
            )));
        }
        check_outputs_differ(&jobs)?;
        Ok(Project { jobs, out_dir })
    }
}

/// Relative to `dir` and sorted, without what is hidden or excluded, and without modules.
fn files_under(dir: &Path, config: &Config) -> Vec<PathBuf> {
    let relative =
        |entry: &DirEntry| entry.path().strip_prefix(dir).expect("it is under the root").to_owned();
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_module = entry.path().extension().is_some_and(|extension| extension == "spv");
        !is_hidden
            && !is_module
            && !config.exclude.iter().any(|glob| glob.matches(&relative(entry)))
    };
    let walk = WalkDir::new(dir).min_depth(1).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(relative(&entry)),
            Ok(_) => {}
            Err(error) => report(&format!("warning: {error}")),
        }
    }
    files
}

fn check_outputs_differ(jobs: &[Job]) -> Result<(), Failure> {
    let mut sources = HashMap::new();
    for job in jobs {
        if let Some(other) = sources.insert(&job.output, &job.source) {
            let [first, second, output] =
                [other, &job.source, &job.output].map(|path| path.display());
            return Err(Failure::Input(format!(
                "`{first}` and `{second}` would both become `{output}`"
            )));
        }
    }
    Ok(())
}
