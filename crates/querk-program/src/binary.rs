//! A program as bytes that a host can store. `docs/programs.md` describes the format.

use querk_queries::object::{self, ObjectEncoding, ObjectMember, Unusable};
use serde::{Deserialize, Serialize};

use crate::options::BuildOptions;
use crate::{Language, ProgramKind};

const SIGNATURE: &str = "; querk program ";
const VERSION: u32 = 1;

pub(crate) struct Contents {
    pub(crate) kind: ProgramKind,
    pub(crate) takes_link_options: bool,
    pub(crate) members: Vec<ObjectMember>,
}

/// The sources are preprocessed, so they hold what the device's macros chose. A name in neither
/// list was unknown to the release that wrote the binary, and a later one is free to offer it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    kind: ProgramKind,
    takes_link_options: bool,
    address_bits: u32,
    offered: Vec<String>,
    absent: Vec<String>,
}

/// Why some bytes are not a program for this device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidBinary {
    #[error("the binary is not a program of querk's; build the program from its source")]
    Foreign,
    #[error("the binary is damaged; build the program from its source")]
    Damaged,
    #[error("the binary is from a newer querk; build the program from its source")]
    Newer,
    #[error("the binary was made for a device with {0}-bit pointers")]
    AddressBits(u32),
    #[error("the binary was made for a device with `{0}`, which this one lacks")]
    Lacks(String),
    #[error("the binary was made for a device without `{0}`, which this one has")]
    Has(String),
}

pub(crate) fn write(contents: &Contents, language: &Language) -> Vec<u8> {
    let header = Header {
        kind: contents.kind,
        takes_link_options: contents.takes_link_options,
        address_bits: language.address_bits(),
        offered: language.offered().map(str::to_owned).collect(),
        absent: language.absent().map(str::to_owned).collect(),
    };
    let mut body = serde_json::to_vec(&header).expect("strings can be written");
    body.push(b'\n');
    body.extend(object::write(&contents.members, ObjectEncoding::Text));
    [first_line(&body).into_bytes(), body].concat()
}

fn first_line(body: &[u8]) -> String {
    format!("{SIGNATURE}{VERSION} {:08x}\n", crc32fast::hash(body))
}

pub(crate) fn read(bytes: &[u8], language: &Language) -> Result<Contents, InvalidBinary> {
    let (header, object) = split_line(checked_body(bytes)?)?;
    let header: Header = serde_json::from_slice(header).map_err(|_| InvalidBinary::Damaged)?;
    if header.address_bits != language.address_bits() {
        return Err(InvalidBinary::AddressBits(header.address_bits));
    }
    if let Some(name) = header.offered.into_iter().find(|name| !language.has(name)) {
        return Err(InvalidBinary::Lacks(name));
    }
    if let Some(name) = header.absent.into_iter().find(|name| language.has(name)) {
        return Err(InvalidBinary::Has(name));
    }
    let mut members = object::read(object).map_err(|error| match error {
        Unusable::Version(_) => InvalidBinary::Newer,
        Unusable::Bitcode | Unusable::Foreign | Unusable::Damaged => InvalidBinary::Damaged,
    })?;
    for member in &mut members {
        // The checksum holds, so an option that is unknown here is one that a later release added.
        let options = BuildOptions::from_words(std::mem::take(&mut member.flags));
        member.flags = options.map_err(|_| InvalidBinary::Newer)?.flags;
    }
    Ok(Contents { kind: header.kind, takes_link_options: header.takes_link_options, members })
}

/// What follows the first line, if that has the right version and checksum.
fn checked_body(bytes: &[u8]) -> Result<&[u8], InvalidBinary> {
    let Some(after_signature) = bytes.strip_prefix(SIGNATURE.as_bytes()) else {
        let is_cut = !bytes.is_empty() && SIGNATURE.as_bytes().starts_with(bytes);
        return Err(if is_cut { InvalidBinary::Damaged } else { InvalidBinary::Foreign });
    };
    let (numbers, body) = split_line(after_signature)?;
    if bytes.starts_with(first_line(body).as_bytes()) {
        return Ok(body);
    }
    let version = String::from_utf8_lossy(numbers).split(' ').next().and_then(|it| it.parse().ok());
    Err(if version > Some(VERSION) { InvalidBinary::Newer } else { InvalidBinary::Damaged })
}

fn split_line(bytes: &[u8]) -> Result<(&[u8], &[u8]), InvalidBinary> {
    let end = bytes.iter().position(|&byte| byte == b'\n').ok_or(InvalidBinary::Damaged)?;
    Ok((&bytes[..end], &bytes[end + 1..]))
}
