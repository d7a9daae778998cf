//! What `querk run` refuses before it launches: saving over an input, and numbers of the wrong type.

use std::path::{Path, PathBuf};

use querk_base::Unit;
use querk_ir::ParamKind;
use querk_queries::Compiler;
use querk_run::{ArgumentFiles, Number, Parameter, Request};

use crate::Failure;
use crate::output::{Replaced, collide};

/// `source` is none if the file is a module.
pub(crate) fn check(
    file: &Path,
    request: &Request,
    words: &[u32],
    source: Option<(&Compiler, Unit)>,
) -> Result<(), Failure> {
    let headers = source.map(|(db, unit)| db.inputs(unit).read).unwrap_or_default();
    check_files(file, &request.args, &headers)?;
    let parameters = match source {
        Some((db, unit)) => declared_parameters(db, unit, &request.kernel).unwrap_or_default(),
        None => querk_run::parameters_in(words, &request.kernel),
    };
    querk_run::check_types(&request.args, &parameters).map_err(|it| Failure::Usage(it.to_string()))
}

fn check_files(file: &Path, arguments: &[String], headers: &[PathBuf]) -> Result<(), Failure> {
    let files: Vec<ArgumentFiles> =
        arguments.iter().flat_map(|text| ArgumentFiles::of(text)).collect();
    let mut earlier: Vec<&Path> = Vec::new();
    for own in &files {
        for (path, form) in &own.saved {
            // A buffer that is saved in the form in which it was read is an update in place.
            let is_update =
                own.read.as_ref().is_some_and(|it| it.1 == *form && collide(&it.0, path));
            let inputs =
                files.iter().filter_map(|it| Some(&it.read.as_ref()?.0)).filter(|_| !is_update);
            let expected = files.iter().flat_map(|it| &it.expected);
            let spared = inputs.chain(expected).chain(headers).map(PathBuf::as_path);
            Replaced::new([path]).spare(spared.chain([file]))?;
            if earlier.iter().any(|other| collide(other, path)) {
                let message = format!("two outputs would both be saved to `{}`", path.display());
                return Err(Failure::Usage(message));
            }
            earlier.push(path);
        }
    }
    Ok(())
}

/// None if there is no such kernel, which the runner reports.
pub(crate) fn declared_parameters(db: &Compiler, unit: Unit, name: &str) -> Option<Vec<Parameter>> {
    let db = db.base();
    let mut kernels = querk_lower::kernels(db, unit).iter();
    let entry = kernels.find(|it| querk_ir::is_same_kernel_name(&it.kernel.name, name))?;
    let numbers = querk_lower::parameter_numbers(db, entry);
    let parameter = |(param, numbers): (&querk_ir::KernelParam, Vec<(u32, querk_ir::Scalar)>)| {
        let number = |(offset, scalar): (u32, querk_ir::Scalar)| Number {
            offset: offset as usize,
            bytes: scalar.bytes() as usize,
            is_float: !scalar.is_int(),
        };
        Parameter {
            name: param.name.to_string(),
            numbers: numbers.into_iter().map(number).collect(),
            is_struct: matches!(param.kind, ParamKind::Record { .. }),
        }
    };
    Some(entry.kernel.params.iter().zip(numbers).map(parameter).collect())
}
