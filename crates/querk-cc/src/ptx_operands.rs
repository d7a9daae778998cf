//! Inline PTX whose outputs are floats, or integers of 16 or 64 bits.
//!
//! For SPIR-V, clang takes only the constraint `r` for an output, but takes that for a number of any
//! type. So a file that it refuses is preprocessed, given `r` for PTX's other letters, and read again.

use std::path::Path;
use std::process::Command;

/// What clang says of such an output.
pub(crate) const COMPLAINT: &str = "invalid output constraint";

pub(crate) fn with_plain_constraints(text: &str) -> String {
    let constraints = ["=", "=&", "+", "+&"]
        .into_iter()
        .flat_map(|mode| "hlfd".chars().map(move |it| (mode, it)));
    constraints.fold(text.to_owned(), |text, (mode, letter)| {
        let constraint = format!("\"{mode}{letter}\"");
        let mut parts = text.split(&constraint);
        let first = parts.next().unwrap_or_default().to_owned();
        // No other string has a parenthesis after it.
        parts.fold(first, |text, rest| match rest.trim_start().starts_with('(') {
            true => text + "\"" + mode + "r\"" + rest,
            false => text + &constraint + rest,
        })
    })
}

/// The same command, for the preprocessed form of its source. That has had the headers and the macros.
pub(crate) fn for_preprocessed(command: &Command, source: &Path, preprocessed: &Path) -> Command {
    let mut again = Command::new(command.get_program());
    let mut arguments = command.get_args();
    while let Some(argument) = arguments.next() {
        if argument == "-include" || argument == "-D" {
            arguments.next();
        } else {
            again.arg(if argument == source { preprocessed.as_os_str() } else { argument });
        }
    }
    again
}
