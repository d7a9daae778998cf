//! The suffixes that say what becomes of a buffer or an image after the launch.

use std::path::PathBuf;

use super::{Form, usage};
use crate::Result;

#[derive(Debug, PartialEq)]
pub(crate) enum SpecOutput {
    Print,
    Save(PathBuf),
    SaveText(PathBuf),
    Expect(PathBuf, Form),
}

/// Cuts the outputs off the end. Only their own words count, so a path may hold colons.
pub(super) fn split_outputs(mut text: &str) -> Result<(&str, Vec<SpecOutput>)> {
    const WITH_PATH: [&str; 4] = [":save=", ":save-text=", ":expect=", ":expect-text="];
    let mut outputs = Vec::new();
    loop {
        if let Some(before) = text.strip_suffix(":print") {
            outputs.push(SpecOutput::Print);
            text = before;
        } else if let Some(start) = WITH_PATH.iter().filter_map(|word| text.rfind(word)).max() {
            outputs.push(match text[start..].split_once('=').unwrap_or_default() {
                (_, "") => return Err(usage("expected a path after `=`")),
                (":save", path) => SpecOutput::Save(path.into()),
                (":save-text", path) => SpecOutput::SaveText(path.into()),
                (":expect", path) => SpecOutput::Expect(path.into(), Form::Bytes),
                (_, path) => SpecOutput::Expect(path.into(), Form::Text),
            });
            text = &text[..start];
        } else {
            outputs.reverse();
            return Ok((text, outputs));
        }
    }
}
