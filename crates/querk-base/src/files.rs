//! Source files as salsa inputs, created on first use.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteVec;
use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use salsa::{Durability, Setter};

use crate::file_system::normalize_in;
use crate::llvm_tools::bitcode;
use crate::{Code, CodegenOptions, Db, Disk, FileSystem, LanguageOptions, Unit};

/// The tables that find an input again. Clones share them, as clones of a database must.
#[derive(Clone)]
pub struct Files {
    source: Arc<dyn FileSystem>,
    by_path: Arc<DashMap<PathBuf, SourceFile, FxBuildHasher>>,
    pub(crate) embedded_units:
        Arc<DashMap<(SourceFile, LanguageOptions, CodegenOptions), Unit, FxBuildHasher>>,
}

impl Default for Files {
    fn default() -> Files {
        Files::new(Disk)
    }
}

impl Files {
    pub(crate) fn new(source: impl FileSystem + 'static) -> Files {
        // By default dashmap counts the cores, which costs dozens of system calls.
        const SHARDS: usize = 16;
        Files {
            source: Arc::new(source),
            by_path: Arc::new(DashMap::with_hasher_and_shard_amount(FxBuildHasher, SHARDS)),
            embedded_units: Arc::new(DashMap::with_hasher_and_shard_amount(FxBuildHasher, SHARDS)),
        }
    }

    /// Drops `.` and `dir/..`, so that a header reached by two routes is one input.
    pub fn normalize(&self, path: &Path) -> PathBuf {
        normalize_in(&*self.source, path)
    }

    /// What the file holds now, whatever the database has for it.
    pub fn read(&self, path: &Path) -> Contents {
        Contents::read(&*self.source, path)
    }

    /// Every file that was asked for, missing ones included, in no particular order.
    pub fn all(&self) -> Vec<SourceFile> {
        self.by_path.iter().map(|entry| *entry.value()).collect()
    }

    pub fn count(&self) -> usize {
        self.by_path.len()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Contents {
    Text(String),
    /// A binary module.
    Spirv(Vec<u8>),
    /// An input like any other, so that creating a header invalidates whoever looked for it.
    Missing,
    /// The file exists, and this is why it cannot be read.
    Unreadable(String),
}

impl Contents {
    pub fn read(source: &dyn FileSystem, path: &Path) -> Contents {
        use io::ErrorKind::{NotADirectory, NotFound};
        let decode = |bytes: Vec<u8>| Contents::from_text(bytes.into_string_lossy());
        match source.read(path) {
            Ok(bytes) if bytes.starts_with(bitcode::MAGIC) => {
                bitcode::disassemble(&bytes).map_or_else(Contents::Unreadable, decode)
            }
            Ok(bytes) if is_spirv(&bytes) => Contents::Spirv(bytes),
            Ok(bytes) => decode(bytes),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Contents::Missing,
            Err(error) => Contents::Unreadable(error.to_string()),
        }
    }

    fn from_text(text: String) -> Contents {
        match u32::try_from(text.len()) {
            Ok(_) => Contents::Text(text),
            Err(_) => Contents::Unreadable("the file is larger than 4 GiB".to_owned()),
        }
    }
}

/// A module may be in either byte order.
fn is_spirv(bytes: &[u8]) -> bool {
    const MAGIC: u32 = 0x0723_0203;
    [MAGIC.to_le_bytes(), MAGIC.to_be_bytes()].iter().any(|magic| bytes.starts_with(magic))
}

#[salsa::input(debug)]
pub struct SourceFile {
    #[returns(deref)]
    pub path: PathBuf,
    pub contents: Contents,
    /// For an editor's buffer, the start of its text, to just past its leading directives. This is
    /// more durable than the contents, so salsa can see at once that typing below the `#include`s
    /// leaves all that came from the headers valid.
    #[returns(as_deref)]
    pub head: Option<String>,
}

impl SourceFile {
    /// The input for `path`, read from disk the first time. May be called inside a query.
    pub fn open(db: &dyn Db, path: &Path) -> SourceFile {
        Self::find_or_create(db, path, Durability::MEDIUM, |path| db.files().read(path))
    }

    /// A file whose text is part of the binary. `path` only names it and should be one that no
    /// real file has, such as `<querk>/math.cl`. Embedded files can include one another.
    pub fn embedded(db: &dyn Db, path: &str, text: &str) -> SourceFile {
        let contents = |_: &Path| Contents::from_text(text.to_owned());
        Self::find_or_create(db, Path::new(path), Durability::NEVER_CHANGE, contents)
    }

    /// A text that no path leads to, such as the source in an object. `name` is only for messages.
    pub fn detached(db: &dyn Db, name: &str, text: String) -> SourceFile {
        let builder = SourceFile::builder(name.into(), Contents::from_text(text), None);
        builder.durability(Durability::MEDIUM).new(db)
    }

    /// Whether it is named as an embedded file is, and so has nothing on disk to reload.
    pub fn is_embedded(self, db: &dyn Db) -> bool {
        self.path(db).starts_with("<querk>")
    }

    /// Gives `path` the text of an editor buffer, whatever the disk holds.
    pub fn set_text(db: &mut dyn Db, path: &Path, text: String) -> SourceFile {
        Self::set_text_with_head(db, path, text, |_, _| None)
    }

    /// `find_head` is given the text and the previous head, and returns the new head's length.
    pub fn set_text_with_head(
        db: &mut dyn Db,
        path: &Path,
        text: String,
        find_head: fn(&str, Option<&str>) -> Option<usize>,
    ) -> SourceFile {
        let file = Self::find_or_create(db, path, Durability::MEDIUM, |_| Contents::Missing);
        let contents = Contents::from_text(text);
        let head = match &contents {
            Contents::Text(text) => {
                find_head(text, file.head(db)).map(|len| text[..len].to_owned())
            }
            Contents::Spirv(_) | Contents::Missing | Contents::Unreadable(_) => None,
        };
        file.update(db, contents, head, Durability::LOW);
        file
    }

    /// Reads the file from disk again, which also drops an editor buffer.
    pub fn reload(self, db: &mut dyn Db) {
        let contents = db.files().read(self.path(db));
        self.restore(db, contents);
    }

    /// Gives the file the contents that it had when it was read at some other time.
    pub fn restore(self, db: &mut dyn Db, contents: Contents) {
        self.update(db, contents, None, Durability::MEDIUM);
    }

    /// The text, which is empty for a file that is binary, missing or unreadable.
    pub fn text(self, db: &dyn Db) -> &str {
        match self.contents(db) {
            Contents::Text(text) => text,
            Contents::Spirv(_) | Contents::Missing | Contents::Unreadable(_) => "",
        }
    }

    /// Why the file has no text.
    pub fn problem(self, db: &dyn Db) -> Option<(Code, String)> {
        let path = self.path(db).display();
        match self.contents(db) {
            Contents::Text(_) => None,
            Contents::Spirv(_) => {
                Some((Code::UnreadableFile, format!("`{path}` is a SPIR-V module, and not text")))
            }
            Contents::Missing => Some((Code::FileNotFound, format!("`{path}` does not exist"))),
            Contents::Unreadable(cause) => {
                Some((Code::UnreadableFile, format!("cannot read `{path}`: {cause}")))
            }
        }
    }

    fn update(
        self,
        db: &mut dyn Db,
        contents: Contents,
        head: Option<String>,
        durability: Durability,
    ) {
        // A salsa setter starts a new revision even for an equal value.
        if *self.contents(db) != contents {
            self.set_contents(db).with_durability(durability).to(contents);
        }
        if self.head(db) != head.as_deref() {
            self.set_head(db).to(head);
        }
    }

    fn find_or_create(
        db: &dyn Db,
        path: &Path,
        durability: Durability,
        contents: impl FnOnce(&Path) -> Contents,
    ) -> SourceFile {
        let path = db.files().normalize(path);
        let entry = db.files().by_path.entry(path.clone());
        *entry.or_insert_with(|| {
            let contents = contents(&path);
            SourceFile::builder(path, contents, None).durability(durability).new(db)
        })
    }
}
