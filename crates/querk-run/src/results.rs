//! What becomes of the buffers and images after a launch: they are printed, saved or compared.

use std::io;
use std::path::Path;

use crate::compare::Comparison;
use crate::spec::{MemorySpec, Spec, SpecOutput};
use crate::{Arg, Printed, Result, RunError, Timing, Tolerance};

#[derive(Debug)]
pub struct Outcome {
    /// For standard output: what the kernel printed, then the outputs that are to be printed.
    pub printed: Printed,
    /// A message for each output that is not as expected.
    pub mismatches: Vec<String>,
    pub timing: Option<Timing>,
}

/// Saves the results that are bound for files, compares those that are expected, and adds the
/// others to what the kernel printed.
pub(crate) fn output(
    mut printed: Printed,
    named: Vec<(String, &Spec, &Arg)>,
    tolerance: Tolerance,
    write: fn(&Path, &[u8]) -> io::Result<()>,
) -> Result<Outcome> {
    let save = |path: &Path, bytes: &[u8]| {
        write(path, bytes).map_err(|error| RunError::File {
            action: "write",
            path: path.into(),
            error,
        })
    };
    let mut memories = named.iter().filter_map(|(_, spec, _)| spec.memory.as_ref());
    let outputs_chosen = memories.any(|memory| !memory.outputs.is_empty());
    let mut mismatches = Vec::new();
    for (name, spec, result) in named {
        let Some(memory) = &spec.memory else { continue };
        let by_default = !outputs_chosen && (memory.blank || spec.arg != *result);
        let outputs = if by_default { &[SpecOutput::Print][..] } else { &memory.outputs };
        for output in outputs {
            match output {
                SpecOutput::Print => {
                    append(&mut printed.text, &name, &lines(memory, result, usize::MAX));
                }
                SpecOutput::Save(path) => {
                    save(path, &memory.saved(path, result.memory().unwrap_or_default()))?
                }
                SpecOutput::SaveText(path) => {
                    save(path, (lines(memory, result, 1).join("\n") + "\n").as_bytes())?;
                }
                // Its file has been read into `memory.expected`.
                SpecOutput::Expect(..) => {}
            }
        }
        for (path, expected) in &memory.expected {
            let axes = match result {
                Arg::Image(image) => &image.size[..image.kind.coordinates()],
                _ => &[],
            };
            let found = result.memory().unwrap_or_default();
            let comparison = Comparison { element: memory.element, axes, found, expected };
            let (path, total) = (path.display(), comparison.value_count());
            match comparison.differences(tolerance) {
                None => append(&mut printed.text, &name, &[format!("matches {path}")]),
                Some((count, listed)) => mismatches.push(format!(
                    "`{name}` differs from `{path}` in {count} of {total} values{listed}"
                )),
            }
        }
    }
    Ok(Outcome { printed, mismatches, timing: None })
}

/// What a struct points at is named after the offset of its pointer.
pub(crate) fn named_results<'a, 'n>(
    name_at: impl Fn(usize) -> Option<&'n str>,
    specs: &'a [Spec],
    results: &'a [Arg],
) -> Vec<(String, &'a Spec, &'a Arg)> {
    let mut named = Vec::new();
    for (position, (spec, result)) in specs.iter().zip(results).enumerate() {
        let name = name_at(position).map_or_else(|| format!("argument {position}"), str::to_owned);
        if let Arg::Record { pointers, .. } = result {
            let members = spec.pointees.iter().zip(pointers);
            named.extend(
                members.map(|(spec, (offset, arg))| (format!("{name}+{offset}"), spec, arg)),
            );
        } else {
            named.push((name, spec, result));
        }
    }
    named
}

/// An image has a line for each row.
fn lines(memory: &MemorySpec, result: &Arg, buffer_elements_per_line: usize) -> Vec<String> {
    let per_line = match result {
        Arg::Image(image) => image.size[0] as usize,
        _ => buffer_elements_per_line,
    };
    memory.element.format(result.memory().unwrap_or_default(), per_line)
}

fn append(text: &mut String, name: &str, lines: &[String]) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    *text += &match lines {
        [line] => format!("{name}: {line}\n"),
        _ => format!("{name}:\n  {}\n", lines.join("\n  ")),
    };
}
