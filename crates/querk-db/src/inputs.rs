//! The files on which a unit depends.

use std::path::PathBuf;

use querk_base::{Contents, Db, Dialect, SourceFile};

use crate::{Database, Unit};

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

impl Database {
    /// The files that a build system should watch for the unit, whether or not it has errors.
    pub fn inputs(&self, unit: Unit) -> Inputs {
        let db = self.base();
        let mut inputs = Inputs::default();
        for file in self.input_files(unit).unwrap_or_default() {
            let is_missing = matches!(file.contents(db), Contents::Missing);
            let list = if is_missing { &mut inputs.missing } else { &mut inputs.read };
            list.push(file.path(db).to_owned());
        }
        inputs
    }

    /// [`Database::inputs`] as querk's own crates see them. `None` after an internal error.
    #[doc(hidden)]
    pub fn input_files(&self, unit: Unit) -> Option<Vec<SourceFile>> {
        self.derive(unit, |_, _| Vec::new(), files).output
    }
}

fn files(db: &dyn Db, unit: querk_base::Unit) -> Vec<SourceFile> {
    let root = unit.root(db);
    let mut files = match unit.dialect(db) {
        Dialect::OpenCl | Dialect::Hip => querk_syntax::consulted_files(db, unit),
        Dialect::LlvmIr if unit.is_hip(db) => {
            let headers = querk_lower::clang_headers(db, unit).iter().filter(|&&it| it != root);
            [root].iter().chain(headers).copied().collect()
        }
        Dialect::LlvmIr | Dialect::Spirv => vec![root],
    };
    files.retain(|file| !file.is_embedded(db));
    files
}
