//! Contexts, through which the runtime's errors become OpenCL's.

use std::ffi::{CString, c_char, c_void};
use std::ptr;

use opencl_sys::*;
use querk_program::Builder;
use querk_runtime::{self as runtime, Error};

use crate::boundary::{HostPointer, Properties, Result, created, list, log, require};
use crate::device::{self, Device};
use crate::info::answer;
use crate::memory::SvmAllocations;
use crate::object::{Kind, Shared};
use crate::platform::Platform;

type Listener = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);

pub(crate) struct Context {
    pub(crate) device: Shared<Device>,
    pub(crate) runtime: &'static runtime::Device,
    pub(crate) builder: Builder,
    pub(crate) svm: SvmAllocations,
    properties: Properties<cl_context_properties>,
    listener: Option<(Listener, HostPointer)>,
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl AsRef<Context> for Context {
    fn as_ref(&self) -> &Context {
        self
    }
}

impl Context {
    /// Tells the host's callback why something failed.
    pub(crate) fn explain(&self, message: &str) {
        log(message);
        if let (Some((listener, data)), Ok(message)) = (self.listener, CString::new(message)) {
            // SAFETY: the host gave this function and its argument.
            unsafe { listener(message.as_ptr(), ptr::null(), 0, data.get()) }
        }
    }

    /// Explains the error, and gives its code.
    pub(crate) fn report(&self, error: Error) -> cl_int {
        if !matches!(error, Error::Cancelled(_)) {
            self.explain(&error.to_string());
        }
        error_code(&error)
    }
}

pub(crate) fn error_code(error: &Error) -> cl_int {
    match error {
        Error::OutOfDeviceMemory => CL_MEM_OBJECT_ALLOCATION_FAILURE,
        Error::OutOfHostMemory => CL_OUT_OF_HOST_MEMORY,
        Error::Cancelled(_) => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        _ => CL_OUT_OF_RESOURCES,
    }
}

/// `choose` is given the platform that the properties name, if they name one.
unsafe fn create(
    properties: *const cl_context_properties,
    listener: Option<Listener>,
    data: *mut c_void,
    choose: impl FnOnce(Option<Shared<Platform>>) -> Result<Shared<Device>>,
) -> Result<cl_context> {
    let properties = Properties::read(properties, CL_INVALID_PROPERTY)?;
    let mut platform = None;
    for (name, value) in properties.pairs() {
        match name {
            CL_CONTEXT_PLATFORM => {
                platform = Some(Platform::find(ptr::without_provenance_mut(value as usize))?)
            }
            CL_CONTEXT_INTEROP_USER_SYNC => require(matches!(value, 0 | 1), CL_INVALID_PROPERTY)?,
            _ => return Err(CL_INVALID_PROPERTY),
        }
    }
    require(listener.is_some() || data.is_null(), CL_INVALID_VALUE)?;
    let device = choose(platform)?;
    let runtime = device.open().map_err(|error| {
        log(&error.to_string());
        if error == Error::OutOfHostMemory {
            CL_OUT_OF_HOST_MEMORY
        } else {
            CL_DEVICE_NOT_AVAILABLE
        }
    })?;
    let builder = Builder::new(device.description().profile);
    let listener = listener.map(|listener| (listener, HostPointer::new(data)));
    Ok(Context { device, runtime, builder, svm: SvmAllocations::default(), properties, listener }
        .publish()
        .handle())
}

pub(crate) unsafe extern "C" fn create_context(
    properties: *const cl_context_properties,
    count: cl_uint,
    devices: *const cl_device_id,
    listener: Option<Listener>,
    data: *mut c_void,
    code: *mut cl_int,
) -> cl_context {
    let choose = |platform: Option<Shared<Platform>>| {
        let devices = list(devices, count, CL_INVALID_VALUE)?;
        let first = Device::find(*devices.first().ok_or(CL_INVALID_VALUE)?)?;
        device::check_is(platform.as_ref().map_or(&first, |it| &it.device), devices)?;
        Ok(first)
    };
    created(code, || create(properties, listener, data, choose))
}

pub(crate) unsafe extern "C" fn create_context_from_type(
    properties: *const cl_context_properties,
    wanted: cl_device_type,
    listener: Option<Listener>,
    data: *mut c_void,
    code: *mut cl_int,
) -> cl_context {
    let choose = |platform: Option<Shared<Platform>>| {
        let candidates = platform.as_ref().map_or(Platform::all(), std::slice::from_ref);
        let found = candidates.iter().map(|platform| platform.device_of_type(wanted).cloned());
        found.reduce(Result::or).unwrap_or(Err(CL_INVALID_PLATFORM))
    };
    created(code, || create(properties, listener, data, choose))
}

pub(crate) unsafe extern "C" fn get_context_info(
    context: cl_context,
    name: cl_context_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let context = Context::find(context)?;
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => context.reference_count().into(),
            CL_CONTEXT_NUM_DEVICES => 1_u32.into(),
            CL_CONTEXT_DEVICES => context.device.handle().into(),
            CL_CONTEXT_PROPERTIES => context.properties.0[..].into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
