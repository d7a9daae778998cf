//! What build systems ask of a compiler to find out which it is. They match these words exactly.

use std::io::{self, Write};

use crate::invocation::{Invocation, Persona};
use crate::toolkit::Toolkit;
use crate::{Result, cannot};

pub(crate) fn answer(text: &str) -> Result {
    writeln!(io::stdout(), "{text}").map_err(cannot("write to standard output"))
}

pub(crate) fn version(persona: Persona) -> String {
    let own = concat!("querk cc ", env!("CARGO_PKG_VERSION"));
    match persona {
        Persona::Querk => own.to_owned(),
        Persona::Hipcc => format!("{own}, standing in for\nHIP version: 5.3.0"),
        Persona::Nvcc => format!(
            "{own}, standing in for\nnvcc: NVIDIA (R) Cuda compiler driver\n\
             Cuda compilation tools, release 12.4, V12.4.0"
        ),
    }
}

/// The lines of `nvcc -v` from which CMake learns where the toolkit is, and how to link without nvcc.
pub(crate) fn describe(invocation: &Invocation, toolkit: &Toolkit) {
    if invocation.persona != Persona::Nvcc {
        return;
    }
    let (root, include, folder) = (toolkit.root(), toolkit.include(), toolkit.libraries());
    let libraries = format!("\"-L{}\"", folder.display());
    let lines = [
        format!("TOP={}", root.display()),
        format!("NVVMIR_LIBRARY_DIR={}/nvvm/libdevice", root.display()),
        format!("PATH={}", std::env::var("PATH").unwrap_or_default()),
        format!("INCLUDES=\"-I{}\"", include.display()),
        format!("LIBRARIES={libraries}"),
        format!("querk -arch compute_{}", invocation.architecture() / 10),
        format!("c++ -o a.out {libraries} -lcudadevrt -lcudart_static"),
    ];
    lines.iter().for_each(|line| _ = writeln!(io::stderr(), "#$ {line}"));
}
