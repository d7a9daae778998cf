//! `querk run`: from argument texts to printed and saved results.

use std::fs;
use std::path::Path;

use crate::spec::{self, MemorySpec, Output};
use crate::{Arg, Device, Error, Module, NdRange, OpenClDevice, Printed, Result, argument};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub kernel: String,
    pub range: NdRange,
    /// One for each parameter, in the grammar of [`crate::SPEC_HELP`].
    pub args: Vec<String>,
    /// A device's index, or part of its name.
    pub device: Option<String>,
}

/// Runs a kernel and saves the outputs that are bound for files. The text that is returned is for
/// standard output: what the kernel printed, then the outputs that are to be printed.
pub fn run(words: &[u32], request: &Request) -> Result<Printed> {
    let module = Module::new(words)?;
    let kernel = module.kernel(&request.kernel)?;
    let specs = request.args.iter().map(|text| spec::parse(text)).collect::<Result<Vec<_>>>()?;
    let mut results: Vec<Arg> = specs.iter().map(|spec| spec.arg.clone()).collect();
    // A wrong argument is worth reporting even where there is no driver.
    argument::check(&module, kernel, &results)?;

    let (device, name, range) = (request.device.as_deref(), &kernel.name, &request.range);
    let mut printed = match module.is_for_opencl() {
        true => OpenClDevice::open(device)?.launch(&module, name, range, &mut results)?,
        false => Device::open(device)?.launch(&module, name, range, &mut results)?,
    };

    let mut memories = specs.iter().filter_map(|spec| spec.memory.as_ref());
    let outputs_chosen = memories.any(|memory| !memory.outputs.is_empty());
    for (position, (spec, result)) in specs.iter().zip(&results).enumerate() {
        let Some(memory) = &spec.memory else { continue };
        let by_default = !outputs_chosen && (memory.blank || spec.arg != *result);
        let outputs = if by_default { &[Output::Print][..] } else { &memory.outputs };
        for output in outputs {
            match output {
                Output::Print => {
                    let name = argument::name(kernel, position);
                    let name = name.map_or_else(|| format!("argument {position}"), str::to_owned);
                    append(&mut printed.text, &name, &lines(memory, result, usize::MAX));
                }
                Output::Save(path) => save(path, result.memory().unwrap_or_default())?,
                Output::SaveText(path) => {
                    save(path, (lines(memory, result, 1).join("\n") + "\n").as_bytes())?;
                }
            }
        }
    }
    Ok(printed)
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

fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes).map_err(|error| Error::File {
        action: "write",
        path: path.into(),
        error,
    })
}
