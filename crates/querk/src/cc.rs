//! `querk cc`, also when querk is called through a link named `nvcc` or `hipcc`.

use std::ffi::OsString;
use std::path::Path;

use querk_cc::{Error, Installation, Persona};

use crate::{Failure, cli, installation, output};

/// The name in use and the arguments, if the command line is one for `querk cc`.
pub(crate) fn recognize(args: &[OsString]) -> Option<(Persona, &[OsString])> {
    let (program, rest) = args.split_first()?;
    match Path::new(program).file_stem()?.to_str() {
        Some("nvcc") => Some((Persona::Nvcc, rest)),
        Some("hipcc") => Some((Persona::Hipcc, rest)),
        _ => rest.split_first().filter(|it| it.0 == "cc").map(|it| (Persona::Querk, it.1)),
    }
}

pub(crate) fn cc(persona: Persona, args: &[OsString]) -> Result<(), Failure> {
    let words = args.iter().cloned().map(cli::as_text).collect::<Result<Vec<_>, _>>()?;
    let library = installation::library("the runtime's library", &installation::runtime_name());
    let installation = Installation {
        program: installation::program()?,
        library: library.map_err(|failure| failure.to_string()),
        cache: installation::cache()?,
        is_colored: output::is_colored(),
    };
    querk_cc::run(persona, &words, &installation).map_err(|error| match error {
        Error::Reported => Failure::Reported,
        Error::Usage(message) => Failure::Usage(message),
        Error::Failed(message) => Failure::Input(message),
    })
}
