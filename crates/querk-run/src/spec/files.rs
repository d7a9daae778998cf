//! The files that an argument names, found without touching them.

use std::path::PathBuf;

use super::{SpecOutput, record, split_outputs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `file=`, `save=` and `expect=`
    Bytes,
    /// `text=`, `save-text=` and `expect-text=`
    Text,
}

/// Those of one buffer, image, texture or struct.
#[derive(Debug, PartialEq)]
pub struct ArgumentFiles {
    pub read: Option<(PathBuf, Form)>,
    pub saved: Vec<(PathBuf, Form)>,
    pub expected: Vec<PathBuf>,
}

impl ArgumentFiles {
    /// A struct has one for each member. What is malformed is left for the parser to report.
    pub fn of(argument: &str) -> Vec<ArgumentFiles> {
        match argument.strip_prefix("struct:").filter(|rest| source(rest).is_none()) {
            Some(members) => record::members(members).iter().filter_map(|it| of_one(it)).collect(),
            None => Vec::from_iter(of_one(argument)),
        }
    }
}

fn of_one(text: &str) -> Option<ArgumentFiles> {
    let (text, outputs) = split_outputs(text).ok()?;
    let read = text.match_indices(':').find_map(|(at, _)| source(&text[at + 1..]));
    let (mut saved, mut expected) = (Vec::new(), Vec::new());
    for output in outputs {
        match output {
            SpecOutput::Print => {}
            SpecOutput::Save(path) => saved.push((path, Form::Bytes)),
            SpecOutput::SaveText(path) => saved.push((path, Form::Text)),
            SpecOutput::Expect(path, _) => expected.push(path),
        }
    }
    Some(ArgumentFiles { read: read.map(|(path, form)| (path.into(), form)), saved, expected })
}

/// The file that contents come from, unless they are written out.
pub(super) fn source(contents: &str) -> Option<(&str, Form)> {
    match contents.split_once('=')? {
        ("file", path) => Some((path, Form::Bytes)),
        ("text", path) => Some((path, Form::Text)),
        _ => None,
    }
}
