//! `querk run`: from argument texts to printed and saved results.

use std::io;
use std::path::Path;

use querk_interface::reflection::KernelReflection;
use querk_interp::{CheckedRun, LaunchError, SourceKernel};

use crate::results::{named_results, output};
use crate::spec::{self, Spec};
use crate::{
    Arg, Device, Module, NdRange, OpenClDevice, Outcome, Printed, Repeats, Result, RunError,
    Tolerance, argument, interpret,
};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub kernel: String,
    pub range: NdRange,
    /// One for each parameter, in the grammar of [`crate::SPEC_HELP`]. Arguments that have names
    /// must first be put [in order](crate::in_order).
    pub args: Vec<String>,
    /// A device's index, or part of its name.
    pub device: Option<String>,
    /// For the outputs that are compared with files.
    pub tolerance: Tolerance,
    /// If the kernel is to be timed. The interpreter never is.
    pub repeats: Option<Repeats>,
}

/// A request's arguments, with their files read.
pub struct Arguments(Vec<Spec>);

impl Arguments {
    pub fn read(request: &Request) -> Result<Arguments> {
        let specs =
            request.args.iter().zip(0..).map(|(text, position)| spec::parse(text, position));
        specs.collect::<Result<_>>().map(Arguments)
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

/// Runs a kernel and gives `write` the outputs that are bound for files.
pub fn run(
    words: &[u32],
    request: &Request,
    arguments: Arguments,
    runner: Runner<'_>,
    write: fn(&Path, &[u8]) -> io::Result<()>,
) -> Result<Outcome> {
    let module = Module::new(words)?;
    let kernel = module.kernel(&request.kernel)?;
    let specs = split_textures(kernel, arguments, &request.args)?;
    let mut results: Vec<Arg> = specs.iter().map(|spec| spec.arg.clone()).collect();
    // A wrong argument is worth reporting even where there is no driver.
    argument::check(&module, kernel, &results)?;

    let (device, name, range) = (request.device.as_deref(), &kernel.name, &request.range);
    let launch = |device: &Device, results: &mut [Arg]| {
        device.launch_timed(&module, name, range, results, request.repeats)
    };
    let (printed, timing) = match (module.is_for_opencl(), runner) {
        (_, Runner::Interpreter(source, observe)) => {
            (observed(source, range, &mut results, observe)?, None)
        }
        (true, _) => {
            let device = OpenClDevice::open(device)?;
            let timing =
                device.launch_timed(&module, name, range, &mut results, request.repeats)?;
            (Printed::default(), timing)
        }
        (false, Runner::Open(device)) => launch(device, &mut results)?,
        (false, Runner::Requested) => {
            let device = Device::open(device)?;
            let launched = launch(&device, &mut results)?;
            device.close()?;
            launched
        }
    };
    let named = named_results(|position| argument::name(kernel, position), &specs, &results);
    Ok(Outcome { timing, ..output(printed, named, request.tolerance, write)? })
}

/// As [`run`] on the interpreter, for a kernel that has no module of querk's to describe it.
pub fn run_source(
    kernel: &SourceKernel,
    request: &Request,
    Arguments(specs): Arguments,
    observe: &mut dyn FnMut(&CheckedRun),
    write: fn(&Path, &[u8]) -> io::Result<()>,
) -> Result<Outcome> {
    let mut results: Vec<Arg> = specs.iter().map(|spec| spec.arg.clone()).collect();
    for (position, arg) in results.iter().enumerate() {
        let complain = |problem| RunError::Usage(format!("argument {position} {problem}"));
        argument::check_alone(arg, &results).map_err(complain)?;
    }
    let printed = observed(kernel, &request.range, &mut results, observe)?;
    let name = |position: usize| Some(kernel.signature.params.get(position)?.name.as_str());
    output(printed, named_results(name, &specs, &results), request.tolerance, write)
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

/// Where the kernel was compiled with `--textures=images`, a texture is an image and a sampler.
fn split_textures(
    kernel: &KernelReflection,
    arguments: Arguments,
    texts: &[String],
) -> Result<Vec<Spec>> {
    let (mut specs, mut positions) = (Vec::new(), Vec::new());
    for (spec, text) in arguments.0.into_iter().zip(texts) {
        positions.push(specs.len());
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
    // `same:` counts the arguments as they were given.
    for spec in &mut specs {
        if let Arg::Same(owner) = &mut spec.arg {
            *owner = positions.get(*owner).copied().unwrap_or(*owner);
        }
    }
    Ok(specs)
}
