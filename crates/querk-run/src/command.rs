//! `querk run`: from argument texts to printed and saved results.

use std::io;
use std::path::Path;

use querk_interface::reflection::KernelReflection;
use querk_interp::{CheckedRun, SourceKernel};

use crate::spec::{self, MemorySpec, Spec, SpecOutput};
use crate::{
    Arg, Device, Module, NdRange, OpenClDevice, Printed, Result, RunError, argument, interpret,
};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub kernel: String,
    pub range: NdRange,
    /// One for each parameter, in the grammar of [`crate::SPEC_HELP`].
    pub args: Vec<String>,
    /// A device's index, or part of its name.
    pub device: Option<String>,
}

/// A request's arguments, with their files read.
pub struct Arguments(Vec<Spec>);

impl Arguments {
    pub fn read(request: &Request) -> Result<Arguments> {
        request.args.iter().map(|text| spec::parse(text)).collect::<Result<_>>().map(Arguments)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arg> {
        self.0.iter().map(|spec| &spec.arg)
    }
}

/// What runs the kernel.
pub enum Runner<'a> {
    /// The device that the request names, of Vulkan or of OpenCL as the module needs.
    Requested,
    /// For a module for Vulkan.
    Open(&'a Device),
    /// The module only describes the arguments. The function is told how the run went.
    Interpreter(&'a SourceKernel, &'a mut dyn FnMut(&CheckedRun)),
}

/// Runs a kernel and gives `write` the outputs that are bound for files. The text that is returned
/// is for standard output: what the kernel printed, then the outputs that are to be printed.
pub fn run(
    words: &[u32],
    request: &Request,
    arguments: Arguments,
    runner: Runner<'_>,
    write: fn(&Path, &[u8]) -> io::Result<()>,
) -> Result<Printed> {
    let module = Module::new(words)?;
    let kernel = module.kernel(&request.kernel)?;
    let specs = split_textures(kernel, arguments, &request.args)?;
    let mut results: Vec<Arg> = specs.iter().map(|spec| spec.arg.clone()).collect();
    // A wrong argument is worth reporting even where there is no driver.
    argument::check(&module, kernel, &results)?;

    let (device, name, range) = (request.device.as_deref(), &kernel.name, &request.range);
    let launch =
        |device: &Device, results: &mut [Arg]| device.launch_adapted(&module, name, range, results);
    let mut printed = match (module.is_for_opencl(), runner) {
        (_, Runner::Interpreter(source, observe)) => {
            let run = interpret(source, range, &mut results)?;
            observe(&run);
            let stopped = |_| RunError::Unsupported(format!("`{name}` could not run to its end"));
            Printed::of_interpreter(&run.outcome.map_err(stopped)?)?
        }
        (true, _) => OpenClDevice::open(device)?.launch(&module, name, range, &mut results)?,
        (false, Runner::Open(device)) => launch(device, &mut results)?,
        (false, Runner::Requested) => {
            let device = Device::open(device)?;
            let printed = launch(&device, &mut results)?;
            device.close()?;
            printed
        }
    };

    let save = |path: &Path, bytes: &[u8]| {
        write(path, bytes).map_err(|error| RunError::File {
            action: "write",
            path: path.into(),
            error,
        })
    };
    let named = named_results(kernel, &specs, &results);
    let mut memories = named.iter().filter_map(|(_, spec, _)| spec.memory.as_ref());
    let outputs_chosen = memories.any(|memory| !memory.outputs.is_empty());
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
            }
        }
    }
    Ok(printed)
}

/// Where the kernel was compiled with `--textures=images`, a texture is an image and a sampler.
fn split_textures(
    kernel: &KernelReflection,
    arguments: Arguments,
    texts: &[String],
) -> Result<Vec<Spec>> {
    let mut specs = Vec::new();
    for (spec, text) in arguments.0.into_iter().zip(texts) {
        match spec {
            Spec { arg: Arg::Texture(texture), .. }
                if argument::takes_image(kernel, specs.len()) =>
            {
                let sampler = texture.sampler().ok_or_else(|| {
                    RunError::Usage(format!(
                        "--arg {text}: an image has one address mode for all axes"
                    ))
                })?;
                specs.extend([Arg::Image(texture.image), Arg::Sampler(sampler)].map(Spec::from));
            }
            spec => specs.push(spec),
        }
    }
    Ok(specs)
}

/// What a struct points at is named after the offset of its pointer.
fn named_results<'a>(
    kernel: &KernelReflection,
    specs: &'a [Spec],
    results: &'a [Arg],
) -> Vec<(String, &'a Spec, &'a Arg)> {
    let mut named = Vec::new();
    for (position, (spec, result)) in specs.iter().zip(results).enumerate() {
        let name = argument::name(kernel, position);
        let name = name.map_or_else(|| format!("argument {position}"), str::to_owned);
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
