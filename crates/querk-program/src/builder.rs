//! OpenCL's ways to make a program: building, compiling, linking and loading.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use querk_base::{Frontend, Warnings};
use querk_queries::ProgramOutline;
use querk_target::DeviceProfile;

use crate::binary::{self, Contents};
use crate::files::{HOST_FOLDER, Snapshot};
use crate::options::{self, BuildOptions, OptionError};
use crate::pool::Pool;
use crate::recording::RecordedBuilds;
use crate::workspace::{Recipe, Root, Workspace};
use crate::{DeviceCode, InvalidBinary, Language, Program, ProgramKind};

/// Makes programs for one device. They share the work on their common headers, as do clones.
#[derive(Clone)]
pub struct Builder {
    pool: Arc<Pool>,
}

#[derive(Debug)]
pub struct Built {
    /// The diagnostics, without colours. It is empty if there are none.
    pub log: String,
    pub program: Result<Arc<Program>, BuildFailure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildFailure {
    Options,
    Source,
}

impl Built {
    fn failed(log: String) -> Built {
        Built { log, program: Err(BuildFailure::Source) }
    }
}

impl From<OptionError> for Built {
    fn from(error: OptionError) -> Built {
        Built { log: format!("error: {error}\n"), program: Err(BuildFailure::Options) }
    }
}

impl Builder {
    pub fn new(profile: DeviceProfile) -> Builder {
        Builder { pool: Arc::new(Pool::new(profile)) }
    }

    pub fn language(&self) -> &Language {
        &self.pool.language
    }

    /// `clBuildProgram`. It reports the source's errors, and optimises nothing.
    pub fn build(&self, source: &str, options: &str) -> Built {
        self.read_source(ProgramKind::Executable, source, options, &[])
    }

    /// `clCompileProgram`. Each header is the name by which it is included, and its text.
    pub fn compile(&self, source: &str, options: &str, headers: &[(String, String)]) -> Built {
        self.read_source(ProgramKind::Object, source, options, headers)
    }

    /// `clLinkProgram`, of objects and libraries.
    pub fn link(&self, inputs: &[Arc<Program>], options: &str) -> Built {
        let options = match BuildOptions::for_linking(options) {
            Ok(options) => options,
            Err(error) => return error.into(),
        };
        if inputs.is_empty() || inputs.iter().any(|it| it.kind == ProgramKind::Executable) {
            return Built::failed("error: linking takes objects and libraries\n".to_owned());
        }
        self.join(inputs, &options)
    }

    /// `clCreateProgramWithBinary`. The program has no kernels until it is [finished](Builder::finish).
    pub fn load(&self, binary: &[u8]) -> Result<Arc<Program>, InvalidBinary> {
        let contents = binary::read(binary, &self.pool.language)?;
        Ok(Arc::new(self.unchecked(contents)))
    }

    /// `clBuildProgram` of a loaded binary. An executable keeps the options that it was built with,
    /// and an object or a library is linked by itself.
    pub fn finish(&self, loaded: &Arc<Program>, options: &str) -> Built {
        match BuildOptions::for_compiling(options) {
            Ok(options) => self.join(std::slice::from_ref(loaded), &options),
            Err(error) => error.into(),
        }
    }

    /// One program of a file that `querk cc` compiled, or of several that are relocatable.
    pub fn link_device_code(&self, members: Vec<DeviceCode>) -> Built {
        let (mut roots, mut headers) = (Vec::new(), Vec::new());
        let recorded =
            members.iter().map(|it| RecordedBuilds::of_device_code(&self.pool, it)).collect();
        for member in members {
            let mut options = member.options().expect("the flags were checked when they were read");
            options.codegen.target.device = self.pool.defaults.codegen.target.device;
            options.codegen.spirv_version = self.pool.defaults.codegen.spirv_version;
            // They were shown when the source was compiled.
            options.warnings = Warnings::Ignore;
            let texts = member.headers.into_iter();
            headers.extend(texts.map(|(path, text)| (path, querk_base::Contents::Text(text))));
            roots.push(Root { file: Some(member.path), text: member.text, options });
        }
        let quotes_disk = roots.iter().all(|it| it.options.language.frontend == Frontend::Clang);
        let recipe = Arc::new(Recipe { roots, headers: headers.into(), quotes_disk });
        let program = Program {
            pool: self.pool.clone(),
            kind: ProgramKind::Executable,
            takes_link_options: false,
            recipe: recipe.clone(),
            flags: Vec::new(),
            recorded,
            outline: None,
            binary: OnceLock::new(),
        };
        self.pool.run(Some(&recipe), |it| check(it, program)).unwrap_or_else(Built::failed)
    }

    fn read_source(
        &self,
        kind: ProgramKind,
        source: &str,
        options: &str,
        headers: &[(String, String)],
    ) -> Built {
        let flags = match BuildOptions::for_compiling(options) {
            Ok(options) => options.flags,
            Err(error) => return error.into(),
        };
        // If the current folder has been deleted, it has no headers to find.
        let folder = std::env::current_dir().unwrap_or_else(|_| HOST_FOLDER.into());
        let mut options = options::apply(&self.pool.defaults, &flags, &folder);
        options.language.include_dirs.insert(0, HOST_FOLDER.into());
        options.language.include_dirs.push(folder.clone());
        let root = Root { file: None, text: source.to_owned(), options };
        let built = self.pool.run(None, |workspace| {
            let recipe = workspace.read(root, headers);
            let program = Program {
                pool: self.pool.clone(),
                kind,
                takes_link_options: kind == ProgramKind::Object,
                recorded: RecordedBuilds::of_source(
                    &self.pool,
                    &recipe,
                    (&flags, &folder),
                    headers,
                ),
                recipe,
                flags: vec![flags],
                outline: None,
                binary: OnceLock::new(),
            };
            check(workspace, program)
        });
        built.unwrap_or_else(Built::failed)
    }

    fn join(&self, inputs: &[Arc<Program>], options: &BuildOptions) -> Built {
        let mut members = Vec::new();
        for input in inputs {
            if input.pool.language != self.pool.language {
                return Built::failed("error: an input was made for another device\n".to_owned());
            }
            let own = match input.members() {
                Ok(own) => own,
                Err(log) => return Built::failed(log),
            };
            members.extend(own.into_iter().map(|mut member| {
                member.flags.extend(options.link_flags().filter(|_| input.takes_link_options));
                member
            }));
        }
        let program = self.unchecked(Contents {
            kind: if options.creates_library {
                ProgramKind::Library
            } else {
                ProgramKind::Executable
            },
            takes_link_options: options.enables_link_options
                && inputs.iter().all(|input| input.takes_link_options),
            members,
        });
        let program =
            Program { recorded: inputs.iter().map(|it| it.recorded.clone()).collect(), ..program };
        let recipe = program.recipe.clone();
        self.pool.run(Some(&recipe), |it| check(it, program)).unwrap_or_else(Built::failed)
    }

    fn unchecked(&self, contents: Contents) -> Program {
        let Contents { kind, takes_link_options, members } = contents;
        let (mut roots, mut flags) = (Vec::new(), Vec::new());
        for member in members {
            let mut options = options::apply(&self.pool.defaults, &member.flags, Path::new(""));
            options.language.is_preprocessed = true;
            // They were shown when the source was compiled.
            options.warnings = Warnings::Ignore;
            roots.push(Root { file: None, text: member.source, options });
            flags.push(member.flags);
        }
        Program {
            pool: self.pool.clone(),
            kind,
            takes_link_options,
            recipe: Arc::new(Recipe { roots, headers: Snapshot::default(), quotes_disk: false }),
            flags,
            recorded: RecordedBuilds::default(),
            outline: None,
            binary: OnceLock::new(),
        }
    }
}

/// The workspace must hold the program's recipe.
fn check(workspace: &Workspace, program: Program) -> Built {
    let (compiler, units) = (&workspace.compiler, workspace.units());
    let (outline, diagnostics): (Option<Option<ProgramOutline>>, _) = match program.kind {
        ProgramKind::Executable => {
            let derived = compiler.outline(units);
            (derived.output.map(Some), derived.diagnostics)
        }
        ProgramKind::Object | ProgramKind::Library => {
            let derived = compiler.check_objects(units);
            (derived.output.map(|()| None), derived.diagnostics)
        }
    };
    let program = outline.map(|outline| Arc::new(Program { outline, ..program }));
    Built { log: workspace.log(&diagnostics), program: program.ok_or(BuildFailure::Source) }
}
