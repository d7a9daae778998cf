//! The device's part of one CUDA or HIP file, as `querk cc` puts it in an object.
//!
//! It holds source or clang's IR, and nothing that was made for a device. `docs/cuda.md` describes
//! the format.

mod names;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use querk_base::{Dialect, FlagError, Frontend, Options};
use serde::{Deserialize, Serialize};

pub use self::names::{find_kernel, find_variable};

const SIGNATURE: &str = "; querk device code ";
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeviceCode {
    /// The file that `text` stands for.
    pub path: PathBuf,
    /// querk's own flags. Their paths are absolute.
    pub flags: Vec<String>,
    /// It is linked with the program's other relocatable code.
    pub is_relocatable: bool,
    /// clang's IR, or the source for the native front end.
    pub text: String,
    /// The user's headers that the source reads.
    pub headers: Vec<(PathBuf, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidCode {
    #[error("the device code is not querk's; build the program with `querk cc`")]
    Foreign,
    #[error("the device code is damaged; build the program again")]
    Damaged,
    #[error("the device code is from a newer querk; use that one's library, or build again")]
    Newer,
}

/// The numbers after the signature.
struct FirstLine {
    length: usize,
    checksum: u32,
}

impl DeviceCode {
    /// The length of the first line, which is the same in every format.
    pub const FIRST_LINE_BYTES: usize = SIGNATURE.len() + "0001 0123456789ab 01234567\n".len();

    /// It fails for a path that is not valid UTF-8.
    pub fn to_bytes(&self) -> std::io::Result<Vec<u8>> {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&serde_json::to_vec(self)?)?;
        let body = encoder.finish()?;
        let (length, checksum) = (body.len(), crc32fast::hash(&body));
        let line = format!("{SIGNATURE}{VERSION:04} {length:012x} {checksum:08x}\n");
        Ok([line.into_bytes(), body].concat())
    }

    /// The bytes in all of the code, which clang embeds without a size.
    pub fn length(first_line: &[u8]) -> Result<usize, InvalidCode> {
        Ok(DeviceCode::FIRST_LINE_BYTES + FirstLine::read(first_line)?.length)
    }

    /// Reads the code at the start of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<DeviceCode, InvalidCode> {
        let FirstLine { length, checksum } = FirstLine::read(bytes)?;
        let body = bytes[DeviceCode::FIRST_LINE_BYTES..].get(..length);
        let body = body.filter(|it| crc32fast::hash(it) == checksum).ok_or(InvalidCode::Damaged)?;
        let mut json = Vec::new();
        DeflateDecoder::new(body).read_to_end(&mut json).or(Err(InvalidCode::Damaged))?;
        let code: DeviceCode = serde_json::from_slice(&json).or(Err(InvalidCode::Damaged))?;
        // The checksum holds, so a flag that is unknown here is one that a later release added.
        code.options().or(Err(InvalidCode::Newer))?;
        Ok(code)
    }

    /// All the code in an object file or a program.
    pub fn all_in(file: &[u8]) -> impl Iterator<Item = DeviceCode> {
        let starts = memchr::memmem::find_iter(file, SIGNATURE);
        starts.filter_map(|start| DeviceCode::from_bytes(&file[start..]).ok())
    }

    /// How `text` is compiled, on any device.
    pub fn options(&self) -> Result<Options, FlagError> {
        let mut options = Options::default();
        options.language.dialect = Some(Dialect::Hip);
        options.codegen.hosts_variables = true;
        options.apply_flags(&self.flags, Path::new(""))?;
        options.language.is_preprocessed = options.language.frontend == Frontend::Clang;
        Ok(options)
    }
}

impl FirstLine {
    fn read(bytes: &[u8]) -> Result<FirstLine, InvalidCode> {
        let line = bytes.get(..DeviceCode::FIRST_LINE_BYTES).and_then(|it| str::from_utf8(it).ok());
        let numbers = line.and_then(|it| it.strip_prefix(SIGNATURE)).ok_or(InvalidCode::Foreign)?;
        let [version, length, checksum] = numbers.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(InvalidCode::Damaged);
        };
        match (
            version.parse(),
            usize::from_str_radix(length, 16),
            u32::from_str_radix(checksum, 16),
        ) {
            (Ok(VERSION), Ok(length), Ok(checksum)) => Ok(FirstLine { length, checksum }),
            (Ok(version), ..) if version > VERSION => Err(InvalidCode::Newer),
            _ => Err(InvalidCode::Damaged),
        }
    }
}
