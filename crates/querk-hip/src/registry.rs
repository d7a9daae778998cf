//! What each of the program's files tells the runtime as it is loaded: its device code, and which of
//! the host's addresses stand for its kernels and variables.
//!
//! clang writes these calls. They run before `main`, so they only take notes. Code is read when a
//! kernel or a variable of it is first needed.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::{Arc, LazyLock, OnceLock};
use std::{ptr, slice};

use parking_lot::{Mutex, RwLock};
use querk_program::{DeviceCode, InvalidCode};
use rustc_hash::FxHashMap;

use crate::allocations::Kind;
use crate::context::Context;
use crate::module::Module;
use crate::status::{Result, Status, status};
use crate::streams::new_handle;

static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(RwLock::default);

#[derive(Default)]
struct Registry {
    /// In the order in which they were loaded.
    files: Vec<Arc<File>>,
    /// By the host's address for each.
    kernels: FxHashMap<usize, Arc<Entry>>,
    variables: FxHashMap<usize, Arc<Entry>>,
}

/// One source file of the program.
pub(crate) struct File {
    handle: usize,
    /// Where its code starts. It is there for as long as the file is registered.
    code: usize,
    /// The module that holds its code, and its position among that one's files.
    loaded: OnceLock<Result<(Arc<Module>, usize)>>,
    shadows: Mutex<Vec<Shadow>>,
}

/// A kernel or a variable.
pub(crate) struct Entry {
    file: Arc<File>,
    /// It is mangled.
    pub(crate) name: String,
    /// A kernel's, among those of its module.
    pub(crate) position: OnceLock<Option<usize>>,
}

/// An object of the host's, of which the device has a copy that must be up to date at each launch.
#[derive(Clone)]
pub(crate) struct Shadow {
    pub(crate) name: String,
    pub(crate) host_address: usize,
    /// It is the pointer to a `__managed__` variable. Otherwise it is a texture reference.
    pub(crate) is_managed: bool,
}

pub(crate) fn kernel(host_address: usize) -> Result<Arc<Entry>> {
    REGISTRY.read().kernels.get(&host_address).cloned().ok_or(Status::INVALID_FUNCTION)
}

pub(crate) fn variable(host_address: usize) -> Result<Arc<Entry>> {
    REGISTRY.read().variables.get(&host_address).cloned().ok_or(Status::INVALID_SYMBOL)
}

/// Those that have been loaded, once for each of their files.
pub(crate) fn modules() -> Vec<Arc<Module>> {
    let files = REGISTRY.read().files.clone();
    files.iter().filter_map(|file| Some(file.loaded.get()?.as_ref().ok()?.0.clone())).collect()
}

impl Entry {
    /// The module, and the position of the entry's file in it.
    pub(crate) fn module(&self, context: &Context) -> Result<(&Arc<Module>, usize)> {
        static LOADING: Mutex<()> = Mutex::new(());
        if self.file.loaded.get().is_none() {
            let _alone = LOADING.lock();
            if self.file.loaded.get().is_none() {
                load(context, &self.file);
            }
        }
        let loaded = self.file.loaded.get().expect("it has just been loaded").as_ref();
        loaded.map(|(module, member)| (module, *member)).map_err(|status| *status)
    }
}

/// Relocatable code is linked with all other such code that has not been loaded yet.
fn load(context: &Context, file: &Arc<File>) {
    let mut members = match file.read_code() {
        Ok(code) => vec![(file.clone(), code)],
        Err(error) => {
            _ = file.loaded.set(Err(Status::INVALID_IMAGE.because(error)));
            return;
        }
    };
    if members[0].1.is_relocatable {
        let registry = REGISTRY.read();
        let waiting = registry.files.iter().filter(|it| it.loaded.get().is_none());
        let read = waiting.filter_map(|it| Some((it.clone(), it.read_code().ok()?)));
        members = read.filter(|(_, code)| code.is_relocatable).collect();
    }
    let (files, codes): (Vec<_>, Vec<_>) = members.into_iter().unzip();
    let shadows = files.iter().map(|file| file.shadows.lock().clone()).collect();
    let module = Module::load(context, codes, shadows).map(Arc::new);
    for (member, file) in files.iter().enumerate() {
        _ = file.loaded.set(module.clone().map(|module| (module, member)));
    }
}

impl File {
    fn read_code(&self) -> std::result::Result<DeviceCode, InvalidCode> {
        // SAFETY: `querk cc` embedded a first line, and as many bytes as that says.
        let bytes = |count| unsafe {
            slice::from_raw_parts(ptr::with_exposed_provenance(self.code), count)
        };
        DeviceCode::from_bytes(bytes(DeviceCode::length(bytes(DeviceCode::FIRST_LINE_BYTES))?))
    }
}

/// What clang puts around the embedded file.
#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    code: *const u8,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterFatBinary(wrapper: *const Wrapper) -> usize {
    // SAFETY: clang's code passes its wrapper.
    let (handle, code) = (new_handle(), unsafe { (*wrapper).code }.expose_provenance());
    let file = File { handle, code, loaded: OnceLock::new(), shadows: Mutex::default() };
    REGISTRY.write().files.push(Arc::new(file));
    handle
}

#[unsafe(no_mangle)]
extern "C" fn __hipUnregisterFatBinary(handle: usize) {
    let mut registry = REGISTRY.write();
    registry.files.retain(|file| file.handle != handle);
    registry.kernels.retain(|_, entry| entry.file.handle != handle);
    registry.variables.retain(|_, entry| entry.file.handle != handle);
}

/// # Safety
///
/// `name` must be a C string.
unsafe fn entry(handle: usize, name: *const c_char) -> Arc<Entry> {
    let file = REGISTRY.read().files.iter().rfind(|file| file.handle == handle).cloned();
    // SAFETY: as above.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
    Arc::new(Entry {
        file: file.expect("a file registers itself first"),
        name,
        position: OnceLock::new(),
    })
}

/// Several files may instantiate one template kernel. The host has one address for it, and any of
/// them will do. clang passes more arguments, here and below, which say nothing that the code does not.
#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterFunction(
    handle: usize,
    host_address: usize,
    name: *const c_char,
) -> c_int {
    // SAFETY: clang's code passes a string.
    let entry = unsafe { entry(handle, name) };
    REGISTRY.write().kernels.entry(host_address).or_insert(entry);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterVar(handle: usize, host_address: usize, name: *const c_char) {
    // SAFETY: clang's code passes a string.
    let entry = unsafe { entry(handle, name) };
    REGISTRY.write().variables.entry(host_address).or_insert(entry);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterTexture(handle: usize, host_address: usize, name: *const c_char) {
    // SAFETY: clang's code passes a string.
    let entry = unsafe { entry(handle, name) };
    let shadow = Shadow { name: entry.name.clone(), host_address, is_managed: false };
    entry.file.shadows.lock().push(shadow);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterSurface(handle: usize, host_address: usize, name: *const c_char) {
    // SAFETY: clang's code passes a string.
    unsafe { __hipRegisterTexture(handle, host_address, name) }
}

/// Both sides reach the variable through a pointer. If the device cannot share it, the host keeps it to
/// itself, and the file's kernels are refused.
#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterManagedVar(
    handle: usize,
    pointer: *mut *mut c_void,
    initial: *mut c_void,
    name: *const c_char,
    size: u64,
) {
    // SAFETY: clang's code passes a string, the host's pointer, and `size` bytes that last.
    unsafe {
        let entry = entry(handle, name);
        let host_address = pointer.expose_provenance();
        entry.file.shadows.lock().push(Shadow {
            name: entry.name.clone(),
            host_address,
            is_managed: true,
        });
        *pointer = initial;
        status(|| {
            let context = Context::get()?;
            if context.shares_addresses {
                let (address, _) = context.allocate(size.max(1), Kind::ManagedVariable)?;
                *pointer = ptr::with_exposed_provenance_mut(address as usize);
                (*pointer).copy_from_nonoverlapping(initial, size as usize);
            }
            Ok(())
        });
    }
}
