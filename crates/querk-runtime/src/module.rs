//! A module with its interface, which is read once.

use querk_interface::reflection::KernelReflection;
use querk_interface::{Interface, Reflection};

use crate::{Error, Result};

pub struct Module<'a> {
    pub words: &'a [u32],
    pub interface: Interface,
}

impl<'a> Module<'a> {
    pub fn new(words: &'a [u32]) -> Result<Self> {
        Ok(Self { words, interface: Interface::read(words)? })
    }

    pub fn is_for_opencl(&self) -> bool {
        self.interface.signatures.is_some()
    }

    pub fn reflection(&self) -> &Reflection {
        &self.interface.reflection
    }

    /// The error lists the kernels that there are.
    pub fn kernel(&self, name: &str) -> Result<&KernelReflection> {
        let is_meant = |it: &&KernelReflection| querk_ir::is_same_kernel_name(&it.name, name);
        let Some(kernel) = self.interface.reflection.kernels.iter().find(is_meant) else {
            let names: Vec<_> =
                self.interface.reflection.kernels.iter().map(|k| k.name.as_str()).collect();
            return Err(Error::Usage(match names[..] {
                [] => format!("no kernel named `{name}`: the module's reflection lists none"),
                _ => format!("no kernel named `{name}`; the module has {}", names.join(", ")),
            }));
        };
        if !self.interface.entry_points.contains_key(&kernel.name) {
            return Err(Error::Malformed(format!("kernel `{name}` has no entry point")));
        }
        Ok(kernel)
    }

    /// The id of a kernel's function. The kernel must come from [`Module::kernel`].
    pub(crate) fn entry_point(&self, kernel: &KernelReflection) -> u32 {
        self.interface.entry_points[&kernel.name]
    }
}
