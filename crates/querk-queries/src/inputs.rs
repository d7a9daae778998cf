//! The files on which a unit depends.

use std::path::PathBuf;

use querk_base::llvm_tools::clang;
use querk_base::{Contents, Db, Dialect, SourceFile, Unit, glslang};

/// The files that decide a unit's output. Headers that are part of querk are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inputs {
    /// The root file, and then each header once.
    pub read: Vec<PathBuf>,
    /// Where a file was looked for in vain. Creating one of these may change the output. clang does
    /// not tell where it looks, so with `--frontend clang` no header is among them.
    pub missing: Vec<PathBuf>,
}

impl Inputs {
    pub(crate) fn of(db: &dyn Db, files: &[SourceFile]) -> Inputs {
        let mut inputs = Inputs::default();
        for file in files {
            let is_missing = matches!(file.contents(db), Contents::Missing);
            let list = if is_missing { &mut inputs.missing } else { &mut inputs.read };
            list.push(file.path(db).to_owned());
        }
        inputs
    }
}

pub(crate) fn files(db: &dyn Db, unit: Unit) -> Vec<SourceFile> {
    let root = unit.root(db);
    let mut files = match unit.dialect(db) {
        Dialect::OpenCl | Dialect::Hip => querk_syntax::consulted_files(db, unit),
        Dialect::LlvmIr if unit.goes_through_clang(db) => {
            let headers = clang::headers(db, unit).iter().filter(|&&it| it != root);
            [root].iter().chain(headers).copied().collect()
        }
        Dialect::Glsl => glslang::consulted_files(db, unit).to_vec(),
        Dialect::LlvmIr | Dialect::Spirv => vec![root],
    };
    files.retain(|file| !file.is_embedded(db));
    files
}
