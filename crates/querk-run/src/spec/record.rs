//! `struct:MEMBER/MEMBER/...`

use std::path::Path;

use super::{Spec, SpecElement, element, npy, parse_any, read, split, usage};
use crate::{Arg, Result};

pub(super) const POINTER_BYTES: usize = 8;
const POINTERS: [&str; 3] = ["buffer", "texture", "null"];

/// Members are aligned to their size, as OpenCL C does without attributes.
pub(super) fn parse(text: &str, seed: u64) -> Result<Spec> {
    if let Some(path) = text.strip_prefix("file=").map(Path::new) {
        let bytes = read(path)?;
        if npy::is_array(path, &bytes) {
            return Err(usage("a struct takes bare bytes, as NumPy's `tofile` writes them"));
        }
        return Ok(Arg::Value(bytes).into());
    }
    let (mut bytes, mut alignment) = (Vec::new(), 1);
    let (mut pointers, mut pointees, mut has_pointers) = (Vec::new(), Vec::new(), false);
    for (member, index) in members(text).into_iter().zip(0..) {
        let (name, values) = split(&member);
        let is_pointer = POINTERS.contains(&name);
        let size = if is_pointer { POINTER_BYTES } else { element(name)?.size() };
        alignment = size.max(alignment);
        bytes.resize(bytes.len().next_multiple_of(size), 0);
        if !is_pointer {
            bytes.extend(element(name)?.parse_many(values).map_err(usage)?);
            continue;
        }
        has_pointers = true;
        // Random members must differ from each other, and from every other argument.
        let pointee = parse_any(&member, seed + (index << 32))?;
        if pointee.arg != Arg::Null {
            pointers.push((bytes.len(), pointee.arg.clone()));
            pointees.push(pointee);
        }
        bytes.extend([0; POINTER_BYTES]);
    }
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
    let arg = if has_pointers { Arg::Record { bytes, pointers } } else { Arg::Value(bytes) };
    Ok(Spec { arg, memory: None, pointees })
}

/// A slash within a path ends no member.
pub(super) fn members(text: &str) -> Vec<String> {
    let mut members: Vec<String> = Vec::new();
    for piece in text.split('/') {
        let (name, rest) = split(piece);
        let is_kind = POINTERS.contains(&name) || SpecElement::from_name(name).is_some();
        let starts_member = piece == "null" || is_kind && !rest.is_empty();
        match members.last_mut() {
            Some(last) if last.contains('=') && !starts_member => *last += &format!("/{piece}"),
            _ => members.push(piece.to_owned()),
        }
    }
    members
}
