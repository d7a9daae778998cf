//! The objects of separate compilation. `docs/clspv.md` describes the format.
//!
//! An object holds checked, preprocessed source, not IR. The language and the flags keep their
//! meaning from release to release, so an old object needs no migration and gains every fix.

use std::path::Path;

use querk_base::{Db, FlagError, Options, SourceFile, Unit, Warnings};
use serde::{Deserialize, Serialize};

/// What LLVM bitcode starts with, and clvk looks for.
const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";
const SIGNATURE: &str = "; querk object ";
const VERSION: &str = "1";

/// One compiled source file. A library has several.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ObjectMember {
    name: String,
    pub flags: Vec<String>,
    pub source: String,
}

impl ObjectMember {
    /// Leaves out the folders, so that an object is the same wherever it is made.
    pub fn new(path: &Path, flags: &[String], source: String) -> ObjectMember {
        let is_spent =
            |flag: &&String| ["-D", "-U", "-I", "-include"].iter().any(|it| flag.starts_with(it));
        ObjectMember {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            flags: flags.iter().filter(|flag| !is_spent(flag)).cloned().collect(),
            source,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObjectEncoding {
    /// Starts as LLVM bitcode does.
    Bytes,
    Text,
}

/// A new unit for each member, ready to be linked with these flags.
pub fn open(
    db: &dyn Db,
    members: &[ObjectMember],
    flags: &[String],
) -> Result<Vec<Unit>, FlagError> {
    let linking = Options::from_clspv_flags(flags)?.codegen;
    let open = |(position, member): (usize, &ObjectMember)| {
        // Linking can relax the maths and sets the target, but cannot change what a source means.
        let mut options = Options::default();
        options.apply_flags(&[&member.flags, flags].concat(), Path::new(""))?;
        options.language = Options::from_clspv_flags(&member.flags)?.language;
        options.language.is_preprocessed = true;
        options.codegen.target = linking.target;
        options.codegen.spirv_version = linking.spirv_version;
        options.codegen.uniform_work_group_size = linking.uniform_work_group_size;
        // They were shown when the object was made.
        options.warnings = Warnings::Ignore;
        options.validate()?;
        let name = format!("object {}, {} preprocessed", position + 1, member.name);
        Ok(Unit::with_options(db, SourceFile::detached(db, &name, member.source.clone()), options))
    };
    members.iter().enumerate().map(open).collect()
}

/// Each message continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("is LLVM bitcode, which querk cannot read; compile its source with querk-clspv")]
    Bitcode,
    #[error("is not an object of querk-clspv")]
    Foreign,
    #[error("is an object of format {0}, but this querk-clspv reads format {VERSION}")]
    Version(u32),
    #[error("is a damaged object; compile it again")]
    Damaged,
}

pub fn write(members: &[ObjectMember], encoding: ObjectEncoding) -> Vec<u8> {
    let body = serde_json::to_string(members).expect("strings can be written");
    let checksum = crc32fast::hash(body.as_bytes());
    let magic = if encoding == ObjectEncoding::Bytes { BITCODE_MAGIC } else { &[] };
    [magic, format!("{SIGNATURE}{VERSION} {checksum:08x}\n{body}\n").as_bytes()].concat()
}

pub fn read(bytes: &[u8]) -> Result<Vec<ObjectMember>, Unusable> {
    let after_magic = bytes.strip_prefix(BITCODE_MAGIC);
    let text = after_magic.unwrap_or(bytes);
    let Some(text) = text.strip_prefix(SIGNATURE.as_bytes()) else {
        return Err(match after_magic {
            Some(rest) if SIGNATURE.as_bytes().starts_with(rest) => Unusable::Damaged,
            Some(_) => Unusable::Bitcode,
            None => Unusable::Foreign,
        });
    };
    let text = String::from_utf8_lossy(text);
    let (header, body) = text.split_once('\n').ok_or(Unusable::Damaged)?;
    let (version, checksum) = header.trim_end().split_once(' ').ok_or(Unusable::Damaged)?;
    if version != VERSION {
        return Err(version.parse().map_or(Unusable::Damaged, Unusable::Version));
    }
    let body = body.trim_end();
    if u32::from_str_radix(checksum, 16) != Ok(crc32fast::hash(body.as_bytes())) {
        return Err(Unusable::Damaged);
    }
    let members = serde_json::from_str::<Vec<ObjectMember>>(body).ok();
    members.filter(|members| !members.is_empty()).ok_or(Unusable::Damaged)
}
