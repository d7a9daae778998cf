//! A built program, and the modules of its kernels.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use querk_queries::object::ObjectMember;
use querk_queries::{ProgramOutline, Stage};
use querk_target::LaunchFacts;
use serde::{Deserialize, Serialize};

use crate::pool::Pool;
use crate::recording::RecordedBuilds;
use crate::workspace::{Recipe, Root};
use crate::{KernelInfo, binary};

/// For `CL_PROGRAM_BINARY_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProgramKind {
    Object,
    Library,
    Executable,
}

/// It holds its sources and no database, so it costs little to keep and frees all when it is dropped.
pub struct Program {
    pub(crate) pool: Arc<Pool>,
    pub(crate) kind: ProgramKind,
    /// The options of a later link apply to it.
    pub(crate) takes_link_options: bool,
    pub(crate) recipe: Arc<Recipe>,
    /// The flags of each of the recipe's roots.
    pub(crate) flags: Vec<Vec<String>>,
    /// Only an executable that has been built has one.
    pub(crate) outline: Option<ProgramOutline>,
    pub(crate) binary: OnceLock<Vec<u8>>,
    pub(crate) recorded: RecordedBuilds,
}

impl Program {
    pub fn kind(&self) -> ProgramKind {
        self.kind
    }

    /// What [`Builder::load`](crate::Builder::load) takes. It is made on first use. If no thread can
    /// be started for that, it is empty, which is how OpenCL says that there is none.
    pub fn binary(&self) -> &[u8] {
        if self.binary.get().is_none()
            && let Ok(members) = self.members()
        {
            let contents = binary::Contents {
                kind: self.kind,
                takes_link_options: self.takes_link_options,
                members,
            };
            self.binary.get_or_init(|| binary::write(&contents, &self.pool.language));
        }
        self.binary.get().map_or(&[], Vec::as_slice)
    }

    /// For `CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE`.
    pub fn variable_bytes(&self) -> u64 {
        self.outline.as_ref().map_or(0, |outline| outline.variable_bytes)
    }

    /// Only an executable that has been built has one.
    pub fn outline(&self) -> Option<&ProgramOutline> {
        self.outline.as_ref()
    }

    /// In source order. Only an executable that has been built has any.
    pub fn kernels(&self) -> &[KernelInfo] {
        self.outline.as_ref().map_or(&[], |outline| &outline.kernels)
    }

    /// Compiles the kernel at this position of [`Program::kernels`] to a module of its own, or gives
    /// a log that says why the device cannot run it. The result is not kept.
    pub fn module(&self, kernel: usize, facts: LaunchFacts) -> Result<Vec<u32>, String> {
        let outline = self.outline.as_ref().filter(|it| kernel < it.kernels.len());
        let outline =
            outline.ok_or_else(|| format!("error: the program has no kernel {kernel}\n"))?;
        self.pool.run(Some(&self.recipe), |workspace| {
            let (compiler, units) = (&workspace.compiler, workspace.units());
            let derived = compiler.kernel_module(units, outline, kernel, &self.pool.profile, facts);
            let words = derived.output.ok_or_else(|| workspace.log(&derived.diagnostics))?;
            workspace.note_module(&words);
            Ok(words)
        })?
    }

    /// The sources after preprocessing, as an object holds them. The error is a log.
    pub(crate) fn members(&self) -> Result<Vec<ObjectMember>, String> {
        let member = |(root, flags): (&Root, &Vec<String>)| {
            let source = match root.options.language.is_preprocessed {
                true => root.text.clone(),
                false => self.preprocessed()?,
            };
            Ok(ObjectMember::new(Path::new("source.cl"), flags, source))
        };
        self.recipe.roots.iter().zip(&self.flags).map(member).collect()
    }

    /// A recipe whose root is not preprocessed has no other.
    fn preprocessed(&self) -> Result<String, String> {
        self.pool.run(Some(&self.recipe), |workspace| {
            let derived = workspace.compiler.dump(workspace.units()[0], Stage::Preprocessed);
            derived.output.ok_or_else(|| workspace.log(&derived.diagnostics))
        })?
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels: Vec<_> = self.kernels().iter().map(|it| &it.signature.name).collect();
        f.debug_struct("Program").field("kind", &self.kind).field("kernels", &kernels).finish()
    }
}
