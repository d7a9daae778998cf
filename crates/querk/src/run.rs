//! `querk run`

use std::path::Path;

use querk_run::{NdRange, Request};

use crate::Failure;
use crate::cli::RunArgs;
use crate::compile::reported;
use crate::output::{print, replace, report};

pub(crate) fn run(args: RunArgs, flags: &[String]) -> Result<(), Failure> {
    let options = crate::options(flags)?;
    let words = if querk_base::has_extension(&args.file, &["spv"]) {
        let words = read_module(&args.file)?;
        crate::check_flavour(&args.file, &words, flags)?;
        crate::run_checks::check(&args, &words, None)?;
        words
    } else {
        let db = crate::database();
        let unit = db.unit(&args.file, &options);
        let words = reported(&db, db.compile(unit))?;
        crate::run_checks::check(&args, &words, Some((&db, unit)))?;
        words
    };
    let range = NdRange {
        global_size: args.global_size,
        local_size: args.local_size,
        ..NdRange::default()
    };
    let is_validated = std::env::var_os("QUERK_VALIDATE").is_some_and(|it| it == "1");
    let request =
        Request { kernel: args.kernel, range, args: args.args, device: args.device, is_validated };
    let printed = querk_run::run(&words, &request, replace).map_err(|error| match error {
        querk_run::Error::Usage(_) => Failure::Usage(error.to_string()),
        _ => Failure::Input(error.to_string()),
    })?;
    print(printed.text.as_bytes())?;
    if printed.overflowed {
        report("warning: the printf buffer was full, so some output is missing");
    }
    Ok(())
}

fn read_module(path: &Path) -> Result<Vec<u32>, Failure> {
    let failed =
        |cause: &dyn std::fmt::Display| Failure::Input(format!("`{}`: {cause}", path.display()));
    let bytes = std::fs::read(path).map_err(|error| failed(&error))?;
    querk_spirv::binary::words_from_bytes(&bytes).map_err(|error| failed(&error))
}
