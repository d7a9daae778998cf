//! `querk run --check` of a compute shader, which only the interpreter can run.

use querk_base::{LaunchSize, Options};
use querk_ir::KernelParam;
use querk_run::{Arg, Arguments, Outcome};
use querk_spirv::compute::ComputeShader;

use super::{failure, read_module, request};
use crate::Failure;
use crate::cli::RunArgs;
use crate::compile::reported;
use crate::output::{replace, report_diagnostics};

pub(super) fn run(
    args: &RunArgs,
    mut options: Options,
    has_faults: &mut bool,
) -> Result<Outcome, Failure> {
    if !args.check {
        return Err(Failure::Usage(
            "querk runs GLSL only on its interpreter, so add `--check`".into(),
        ));
    }
    // Such a module's arguments are its kernel's, which its bindings do not show.
    if querk_base::has_extension(&args.file, &["spv"])
        && querk_run::Module::new(&read_module(&args.file)?)
            .is_ok_and(|it| !it.reflection().kernels.is_empty())
    {
        return Err(Failure::Usage("`--check` needs the kernel's source, and not a module".into()));
    }
    options.checks.local_size = LaunchSize::try_from(&args.local_size[..]).ok();
    let db = crate::database();
    let unit = db.unit(&args.file, &options);
    let shaders = reported(&db, db.shaders(unit))?;
    let Some(shader) = shaders.iter().find(|it| it.kernel.name.as_str() == args.kernel) else {
        let names: Vec<String> = shaders.iter().map(|it| format!("`{}`", it.kernel.name)).collect();
        let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(Failure::Usage(format!(
            "there is no compute shader `{}` to run; the file has {names}",
            args.kernel
        )));
    };
    let names = || Ok(given_params(shader).iter().map(|it| it.name.to_string()).collect());
    let (request, mut arguments) = request(args, names)?;
    crate::run_checks::check(&args.file, &request, &[], Some((&db, unit)))?;
    add_lengths(shader, &mut arguments)?;

    let function = &shader.kernel.name;
    let kernel = reported(&db, db.source_kernel(&[unit], function))?;
    let mut observe = |run: &_| {
        let found = db.describe_run(&[unit], function, run);
        *has_faults = !found.is_empty();
        report_diagnostics(&db, &found);
    };
    querk_run::run_source(&kernel, &request, arguments, &mut observe, replace).map_err(failure)
}

/// The user gives the bindings and the push constants.
fn given_params(shader: &ComputeShader) -> &[KernelParam] {
    &shader.kernel.params[..shader.kernel.params.len() - shader.lengths.len()]
}

/// The buffers' sizes give the rest of the parameters.
fn add_lengths(shader: &ComputeShader, arguments: &mut Arguments) -> Result<(), Failure> {
    let params = given_params(shader);
    let given: Vec<&Arg> = arguments.iter().collect();
    if given.len() != params.len() {
        let names: Vec<&str> = params.iter().map(|it| it.name.as_str()).collect();
        return Err(Failure::Usage(format!(
            "wrong number of arguments for `{}({})`: it takes {} and was given {}",
            shader.kernel.name,
            names.join(", "),
            params.len(),
            given.len()
        )));
    }
    let bytes = |position: usize| match *given[position] {
        Arg::Same(owner) => given.get(owner).and_then(|it| it.memory()),
        _ => given[position].memory(),
    };
    let lengths =
        shader.lengths.iter().map(|it| it.in_buffer_of(bytes(it.buffer).map_or(0, <[u8]>::len)));
    for length in lengths.collect::<Vec<_>>() {
        arguments.push(Arg::Value(length.to_le_bytes().into()));
    }
    Ok(())
}
