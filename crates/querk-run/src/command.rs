//! `querk run`: from argument texts to printed and saved results.

use std::io;
use std::path::Path;

use querk_interface::reflection::KernelReflection;
use querk_interp::{CheckedRun, LaunchError, SourceKernel};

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

    pub fn push(&mut self, arg: Arg) {
        self.0.push(arg.into());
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
    let printed = match (module.is_for_opencl(), runner) {
        (_, Runner::Interpreter(source, observe)) => {
            observed(source, range, &mut results, observe)?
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
    let named = named_results(|position| argument::name(kernel, position), &specs, &results);
    output(printed, named, write)
}

/// As [`run`] on the interpreter, for a kernel that has no module of querk's to describe it.
pub fn run_source(
    kernel: &SourceKernel,
    range: &NdRange,
    Arguments(specs): Arguments,
    observe: &mut dyn FnMut(&CheckedRun),
    write: fn(&Path, &[u8]) -> io::Result<()>,
) -> Result<Printed> {
    let mut results: Vec<Arg> = specs.iter().map(|spec| spec.arg.clone()).collect();
    for (position, arg) in results.iter().enumerate() {
        let complain = |problem| RunError::Usage(format!("argument {position} {problem}"));
        argument::check_alone(arg, &results).map_err(complain)?;
    }
    let printed = observed(kernel, range, &mut results, observe)?;
    let name = |position: usize| Some(kernel.signature.params.get(position)?.name.as_str());
    output(printed, named_results(name, &specs, &results), write)
}

fn observed(
    kernel: &SourceKernel,
    range: &NdRange,
    results: &mut [Arg],
    observe: &mut dyn FnMut(&CheckedRun),
) -> Result<Printed> {
    let run = interpret(kernel, range, results)?;
    if let Err(LaunchError::Usage(problem)) = run.outcome {
        return Err(RunError::Usage(problem));
    }
    observe(&run);
    let name = &kernel.signature.name;
    let stopped = |_| RunError::Unsupported(format!("`{name}` could not run to its end"));
    Ok(Printed::of_interpreter(&run.outcome.map_err(stopped)?)?)
}

/// Saves the results that are bound for files, and adds the others to what the kernel printed.
fn output(
    mut printed: Printed,
    named: Vec<(String, &Spec, &Arg)>,
    write: fn(&Path, &[u8]) -> io::Result<()>,
) -> Result<Printed> {
    let save = |path: &Path, bytes: &[u8]| {
        write(path, bytes).map_err(|error| RunError::File {
            action: "write",
            path: path.into(),
            error,
        })
    };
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
fn named_results<'a, 'n>(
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
