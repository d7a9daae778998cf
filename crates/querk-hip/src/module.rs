//! The device code of one file, or of several that are linked, and the buffer of its variables.

use std::ffi::c_int;
use std::sync::Arc;
use std::{ptr, slice};

use parking_lot::Mutex;
use querk_program::{DeviceCode, Executable, Program, ProgramOutline, find_variable};
use querk_runtime::{Buffer, Command, Place, Window};

use crate::allocations::Kind;
use crate::context::Context;
use crate::registry::{self, Shadow};
use crate::status::{Result, Status, output, status};
use crate::streams::Stream;

pub(crate) struct Module {
    pub(crate) executable: Executable,
    program: Arc<Program>,
    mirrors: Vec<Mirror>,
    /// Made when they are first needed, and again after a reset.
    variables: Mutex<Option<Variables>>,
}

/// A [`Shadow`] with the place of the device's copy.
struct Mirror {
    host_address: usize,
    offset: u64,
    size: usize,
}

struct Variables {
    buffer: Buffer,
    /// What the device has of each mirror.
    mirrored: Vec<Vec<u8>>,
}

impl Module {
    /// There is a list of shadows for each member.
    pub(crate) fn load(
        context: &Context,
        members: Vec<DeviceCode>,
        shadows: Vec<Vec<Shadow>>,
    ) -> Result<Module> {
        let built = context.builder.link_device_code(members);
        let program = built.program.map_err(|_| Status::INVALID_IMAGE.because(built.log))?;
        let outline = program.outline().expect("the program has been built");
        let mut mirrors = Vec::new();
        for (member, shadows) in shadows.iter().enumerate() {
            for Shadow { name, host_address, is_managed } in shadows {
                if *is_managed && !context.shares_addresses {
                    let lack = format!("managed memory, in which the variable `{name}` must be");
                    return Err(
                        Status::NOT_SUPPORTED.because(context.device.adapter().unsupported(lack))
                    );
                }
                mirrors.extend(find_variable(&outline.variables, member, name).map(|it| Mirror {
                    host_address: *host_address,
                    offset: it.offset,
                    size: it.size as usize,
                }));
            }
        }
        let executable = Executable::new(program.clone());
        Ok(Module { executable, program, mirrors, variables: Mutex::default() })
    }

    fn outline(&self) -> &ProgramOutline {
        self.program.outline().expect("the program has been built")
    }

    /// The buffer, as commands that are submitted from now on will find it.
    pub(crate) fn variables(&self, context: &Context) -> Result<Buffer> {
        let mut variables = self.variables.lock();
        let Variables { buffer, mirrored } = match &mut *variables {
            Some(variables) => variables,
            None => variables.insert(self.new_variables(context)?),
        };
        for (mirror, on_device) in self.mirrors.iter().zip(mirrored) {
            let start = ptr::with_exposed_provenance(mirror.host_address);
            // SAFETY: the host's object has the type of the device's, and lasts as long as its file.
            let on_host: &[u8] = unsafe { slice::from_raw_parts(start, mirror.size) };
            if on_host != on_device {
                write(context, buffer, mirror.offset, on_host)?;
                *on_device = on_host.to_vec();
            }
        }
        Ok(buffer.clone())
    }

    fn new_variables(&self, context: &Context) -> Result<Variables> {
        let layout = &self.outline().hosted;
        let (start, buffer) = context.allocate(layout.size(), Kind::Variables)?;
        for (offset, bytes) in layout.initial_bytes(start) {
            write(context, &buffer, offset, &bytes)?;
        }
        Ok(Variables { buffer, mirrored: vec![Vec::new(); self.mirrors.len()] })
    }

    pub(crate) fn forget_variables(&self) {
        *self.variables.lock() = None;
    }
}

/// Writes the bytes after the commands so far, and does not wait.
fn write(context: &Context, buffer: &Buffer, offset: u64, bytes: &[u8]) -> Result {
    let extent = [bytes.len() as u64, 1, 1];
    let from = Place::start_of(&context.device.buffer_with(bytes)?, extent);
    let to = Place::Buffer(buffer.clone(), Window::packed(offset, extent));
    context.submit(Stream::default(), Command::Copy { from, to, extent }, ()).map(drop)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_find_symbol(address: *mut u64, size: *mut u64, symbol: usize) -> c_int {
    status(|| {
        // SAFETY: see the crate's comment.
        let (address, size, context) =
            unsafe { (output(address)?, output(size)?, Context::get()?) };
        // The host's name for a `__managed__` variable is the variable itself.
        if let Some(found) = context.allocations.on_device(symbol as u64)
            && found.kind == Kind::ManagedVariable
        {
            (*address, *size) = (found.device_address(), found.buffer.size() - found.offset);
            return Ok(());
        }
        let entry = registry::variable(symbol)?;
        let (module, member) = entry.module(context)?;
        let variable = find_variable(&module.outline().variables, member, &entry.name);
        let variable = variable.ok_or(Status::INVALID_SYMBOL)?;
        *address = crate::allocations::address_of(&module.variables(context)?) + variable.offset;
        *size = variable.size;
        Ok(())
    })
}
