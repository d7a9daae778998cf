//! The ways in which a file is checked: with the flags of its project, or as its host built it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use querk_base::{Diagnostic, Options};
use querk_queries::Compiler;

use crate::clang::{self, CompileCommands};
use crate::recorded::{self, HOST_FOLDER, Records};
use crate::{CONFIG_NAME, Config, Invalid, absolute};

/// Where a project usually keeps its headers.
const INCLUDE_FOLDERS: [&str; 2] = ["include", "inc"];

pub struct Settings {
    /// There is at least one, and the first is the likeliest. It has the defaults if there is a problem.
    pub variants: Vec<Variant>,
    /// The folder of the file that gave its flags, if one did.
    pub project: Option<PathBuf>,
    pub problem: Option<Invalid>,
}

/// One way to build a file.
pub struct Variant {
    pub options: Options,
    /// The one of `host_texts` that includes the file. Without it, the file is the unit's root.
    pub host_root: Option<PathBuf>,
    /// What a recorded host put around the file, and the headers that it gave. The database must be
    /// given these.
    pub host_texts: Vec<(PathBuf, String)>,
}

impl Variant {
    pub(crate) fn of(options: Options) -> Variant {
        Variant { options, host_root: None, host_texts: Vec::new() }
    }

    /// The root of the unit in which `file` is built this way.
    pub fn root<'a>(&'a self, file: &'a Path) -> &'a Path {
        self.host_root.as_deref().unwrap_or(file)
    }

    pub fn give_texts(&self, db: &mut Compiler) {
        self.host_texts.iter().for_each(|(path, text)| db.set_text(path, text));
    }
}

/// Whether it is about the text that a host put around a file, and so of no concern to that file.
pub fn is_about_host_text(db: &Compiler, diagnostic: &Diagnostic) -> bool {
    !diagnostic.is_error() && diagnostic.location.span.file.path(db.base()).starts_with(HOST_FOLDER)
}

/// Finds the flags of any number of files, and parses each file of flags once. It does not see later
/// edits to those.
#[derive(Default)]
pub struct SettingsFinder {
    /// The folders that the user works in. Records are also sought there, and headers within them.
    pub workspaces: Vec<PathBuf>,
    pub records: Records,
    /// By the folder that may hold one.
    configs: HashMap<PathBuf, Result<Option<Config>, Invalid>>,
    /// By their own path.
    commands: HashMap<PathBuf, Result<Option<CompileCommands>, Invalid>>,
}

impl SettingsFinder {
    pub fn new(workspaces: Vec<PathBuf>, records: Records) -> SettingsFinder {
        SettingsFinder { workspaces, records, ..SettingsFinder::default() }
    }

    /// A record gives the flags that the nearest `querk.toml` then adds to. With neither, they come
    /// from the nearest `compile_commands.json` that lists the file, or `compile_flags.txt`.
    pub fn settings(&mut self, db: &Compiler, file: &Path) -> Settings {
        let (file, mut project) = (absolute(file), None);
        let found = self.variants(db, &file, &mut project);
        let problem = found.as_ref().err().cloned();
        let mut variants = found.unwrap_or_else(|_| vec![Variant::of(Options::default())]);
        let folders = self.header_folders(&file, project.as_deref());
        variants.iter_mut().for_each(|it| it.options.language.last_quote_dirs.clone_from(&folders));
        Settings { variants, project, problem }
    }

    fn variants(
        &mut self,
        db: &Compiler,
        file: &Path,
        project: &mut Option<PathBuf>,
    ) -> Result<Vec<Variant>, Invalid> {
        let mut recorded = self.recorded(db, file)?;
        let folders = || file.ancestors().skip(1);
        let config = folders().find(|it| !matches!(self.config(db, it), Ok(None)));
        if let Some(folder) = config {
            *project = Some(folder.to_owned());
            let config = self.config(db, folder)?.expect("it has been found");
            if recorded.is_empty() {
                recorded.push(Variant::of(Options::default()));
            }
            let mut variants = Vec::new();
            for Variant { options, host_root, host_texts } in recorded {
                let named =
                    config.variants(db, file.strip_prefix(folder).unwrap_or(file), &options)?;
                let variant = |(_, options)| Variant {
                    options,
                    host_root: host_root.clone(),
                    host_texts: host_texts.clone(),
                };
                variants.extend(named.into_iter().map(variant));
            }
            return Ok(variants);
        }
        // A record of clang's IR has the launches, but not the flags that clang was given.
        let is_whole = |it: &Variant| it.options.language.device_offers.is_some();
        let by_clang =
            folders().find_map(|it| Some((it, self.by_clang(db, it, file).transpose()?)));
        match by_clang.filter(|_| !recorded.iter().any(is_whole)) {
            Some((folder, options)) => {
                *project = Some(folder.to_owned());
                let mut options = options?;
                options
                    .checks
                    .launches
                    .extend(recorded.into_iter().take(1).flat_map(|it| it.options.checks.launches));
                Ok(vec![Variant::of(options)])
            }
            None if recorded.is_empty() => Ok(vec![Variant::of(Options::default())]),
            None => Ok(recorded),
        }
    }

    /// From the nearest record that has the file.
    fn recorded(&mut self, db: &Compiler, file: &Path) -> Result<Vec<Variant>, Invalid> {
        for root in self.record_roots(file.parent().unwrap_or(file)) {
            let Some(record) = self.records.at(db, &root)? else { continue };
            let variants = recorded::variants(db, &record, file);
            if !variants.is_empty() {
                return Ok(variants);
            }
        }
        Ok(Vec::new())
    }

    fn record_roots(&self, folder: &Path) -> Vec<PathBuf> {
        let mut roots: Vec<PathBuf> = Vec::new();
        for root in folder.ancestors().chain(self.workspaces.iter().flat_map(|it| it.ancestors())) {
            if roots.iter().all(|it| it != root) {
                roots.push(root.to_owned());
            }
        }
        roots
    }

    /// The files under `folder` that a recorded host built, whatever they are called.
    pub fn recorded_files(
        &mut self,
        db: &Compiler,
        folder: &Path,
    ) -> Result<Vec<PathBuf>, Invalid> {
        let mut files = Vec::new();
        for root in self.record_roots(folder) {
            let record = self.records.at(db, &root)?;
            files.extend(record.iter().flat_map(|it| it.placed_files()));
        }
        files.retain(|file| file.starts_with(folder) && file.is_file());
        Ok(files)
    }

    /// Each folder from the file's own up to its workspace, and the include folders in those.
    fn header_folders(&self, file: &Path, project: Option<&Path>) -> Vec<PathBuf> {
        let repository = file.ancestors().find(|it| it.join(".git").exists());
        let opened = self.workspaces.iter().map(AsRef::as_ref).filter(|it| file.starts_with(it));
        let tops = repository.into_iter().chain(project).chain(opened);
        let Some(top) = tops.min_by_key(|it| it.components().count()) else { return Vec::new() };
        let within = file.ancestors().skip(1).take_while(|it| it.starts_with(top));
        let with_includes = |it: &Path| {
            INCLUDE_FOLDERS.map(|name| it.join(name)).into_iter().chain([it.to_owned()])
        };
        within.flat_map(with_includes).collect()
    }

    fn config(&mut self, db: &Compiler, folder: &Path) -> Result<Option<&Config>, Invalid> {
        let read = || Config::read(db, &folder.join(CONFIG_NAME));
        let config = self.configs.entry(folder.to_owned()).or_insert_with(read);
        config.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    fn by_clang(
        &mut self,
        db: &Compiler,
        folder: &Path,
        file: &Path,
    ) -> Result<Option<Options>, Invalid> {
        for path in
            [folder.to_owned(), folder.join("build")].map(|it| it.join(clang::COMMANDS_NAME))
        {
            let commands =
                self.commands.entry(path).or_insert_with_key(|it| CompileCommands::read(db, it));
            if let Some(commands) = commands.as_ref().map_err(Clone::clone)?
                && let Some(options) = commands.options(db, file)?
            {
                return Ok(Some(options));
            }
        }
        clang::from_flag_list(db, &folder.join(clang::FLAGS_NAME))
    }
}
