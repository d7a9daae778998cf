//! Finds a project's units, with the options and the output of each.

use std::collections::HashMap;
use std::path::PathBuf;

use querk_base::Options;
use querk_project::{CONFIG_NAME, Config, Invalid};
use querk_queries::Compiler;

use crate::Failure;
use crate::cli::BuildArgs;
use crate::output::{is_colored, style};

const DEFAULT_OUT_DIR: &str = "querk-out";

#[derive(PartialEq)]
pub(super) struct Job {
    pub(super) source: PathBuf,
    pub(super) output: PathBuf,
    pub(super) options: Options,
}

#[derive(PartialEq)]
pub(super) struct Project {
    /// In the order of their paths, and never empty.
    pub(super) jobs: Vec<Job>,
    pub(super) out_dir: PathBuf,
    /// What could not be listed.
    pub(super) warnings: Vec<String>,
}

impl Project {
    /// `flags` come from the command line, and follow those of `querk.toml`.
    pub(super) fn load(
        db: &Compiler,
        args: &BuildArgs,
        flags: &[String],
    ) -> Result<Project, Failure> {
        let dir = &args.dir;
        if !dir.is_dir() {
            return Err(Failure::Usage(format!("`{}` is not a folder", dir.display())));
        }
        let invalid =
            |problem: Invalid| Failure::Config(problem.render(db.base(), style(is_colored())));
        let config = Config::read(db, &dir.join(CONFIG_NAME)).map_err(invalid)?.unwrap_or_default();
        let configured_out_dir =
            || dir.join(config.out_dir.as_deref().unwrap_or(DEFAULT_OUT_DIR.as_ref()));
        let out_dir = args.out_dir.clone().unwrap_or_else(configured_out_dir);

        let mut jobs = Vec::new();
        let mut warnings = Vec::new();
        for file in
            config.units(db, dir, |error| warnings.push(error.to_string())).map_err(invalid)?
        {
            // A project lists its shaders for `querk check`, and glslang builds them.
            if querk_base::file_kinds::is_compute_shader(&file) {
                continue;
            }
            for (name, options) in
                config.variants(db, &file, &Options::default()).map_err(invalid)?
            {
                let options = options
                    .with_flags(flags, "")
                    .map_err(|error| Failure::Usage(error.to_string()))?;
                let extension = name.map_or("spv".to_owned(), |name| format!("{name}.spv"));
                let output = out_dir.join(file.with_extension(extension));
                jobs.push(Job { source: dir.join(&file), output, options });
            }
        }
        if jobs.is_empty() {
            return Err(Failure::Input(format!(
                "there is no `.cl` file under `{}`",
                dir.display()
            )));
        }
        check_outputs_differ(&jobs)?;
        Ok(Project { jobs, out_dir, warnings })
    }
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
