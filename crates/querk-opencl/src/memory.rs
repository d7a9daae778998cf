//! Memory objects: what buffers and images share.
//!
//! The device has its own copy of every object. With `CL_MEM_USE_HOST_PTR`, the host's memory is brought
//! up to date by a map and read back by an unmap, as the specification allows.

pub(crate) mod buffer;
pub(crate) mod buffer_commands;
mod flags;
pub(crate) mod image;
pub(crate) mod image_commands;
pub(crate) mod map;
pub(crate) mod svm;

use std::ffi::c_void;
use std::ptr;

use opencl_sys::*;
use parking_lot::Mutex;
use querk_runtime::{self as runtime, Command, HostMemory, Place, Window};

pub(crate) use self::flags::Flags;
use self::map::Mapping;
pub(crate) use self::svm::SvmAllocations;
use crate::boundary::{HostPointer, Properties, Result, list, require};
use crate::context::Context;
use crate::enqueue::enqueue;
use crate::info::answer;
use crate::object::{Kind, Shared};

pub(crate) struct Memory {
    pub(crate) context: Shared<Context>,
    pub(crate) flags: Flags,
    storage: Storage,
    /// With `CL_MEM_USE_HOST_PTR`, where the host's copy starts.
    host_pointer: Option<HostPointer>,
    /// The buffer that a sub-buffer or an image is in, and its offset there.
    parent: Option<(Shared<Memory>, u64)>,
    properties: Properties<cl_mem_properties>,
    mappings: Mutex<Vec<Mapping>>,
}

enum Storage {
    Buffer(runtime::Buffer),
    /// With the layout of the memory that the host made it from, or else a packed one, and with the row
    /// pitch as OpenCL counts it.
    Image(runtime::Image, Window, usize),
}

impl Kind for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl AsRef<Context> for Memory {
    fn as_ref(&self) -> &Context {
        &self.context
    }
}

impl Memory {
    fn new(context: Shared<Context>, flags: Flags, storage: Storage) -> Memory {
        let (properties, mappings) = Default::default();
        Memory { context, flags, storage, host_pointer: None, parent: None, properties, mappings }
    }

    pub(crate) fn buffer(&self) -> Result<&runtime::Buffer> {
        match &self.storage {
            Storage::Buffer(buffer) => Ok(buffer),
            Storage::Image(..) => Err(CL_INVALID_MEM_OBJECT),
        }
    }

    pub(crate) fn image(&self) -> Result<&runtime::Image> {
        match &self.storage {
            Storage::Image(image, ..) => Ok(image),
            Storage::Buffer(_) => Err(CL_INVALID_MEM_OBJECT),
        }
    }

    /// Whether it is a buffer over memory from `clSVMAlloc`, which then has no second copy.
    fn is_in_svm(&self) -> bool {
        let own = self.buffer().ok().and_then(runtime::Buffer::address);
        let is_host = |(own, host): (u64, HostPointer)| own == host.get().addr() as u64;
        own.zip(self.host_pointer).is_some_and(is_host) && self.context.device.has_svm()
    }
}

/// OpenCL 3.0 defines no property of a memory object.
unsafe fn read_properties(
    properties: *const cl_mem_properties,
) -> Result<Properties<cl_mem_properties>> {
    require(properties.as_ref().is_none_or(|&first| first == 0), CL_INVALID_PROPERTY)?;
    Properties::read(properties, CL_INVALID_PROPERTY)
}

/// The pointer must stay valid until the command has finished, as OpenCL asks of the host.
unsafe fn host_place(pointer: *const c_void, window: Window) -> Result<Place> {
    require(!pointer.is_null(), CL_INVALID_VALUE)?;
    Ok(Place::Host(HostMemory::new(pointer.cast()), window))
}

pub(crate) unsafe extern "C" fn get_mem_object_info(
    memory: cl_mem,
    name: cl_mem_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let memory = Memory::find(memory)?;
        let parent = memory.parent.as_ref();
        Ok(match (name, &memory.storage) {
            (CL_MEM_TYPE, Storage::Buffer(_)) => CL_MEM_OBJECT_BUFFER.into(),
            (CL_MEM_TYPE, Storage::Image(image, ..)) => image::type_of(image.shape().kind).into(),
            (CL_MEM_SIZE, Storage::Buffer(buffer)) => (buffer.size() as usize).into(),
            (CL_MEM_SIZE, Storage::Image(image, layout, _)) => {
                ((layout.slice_pitch * image.shape().extent()[2]) as usize).into()
            }
            (CL_MEM_FLAGS, _) => memory.flags.bits().into(),
            (CL_MEM_HOST_PTR, _) => {
                memory.host_pointer.map_or(ptr::null_mut(), HostPointer::get).into()
            }
            (CL_MEM_MAP_COUNT, _) => (memory.mappings.lock().len() as cl_uint).into(),
            (CL_MEM_REFERENCE_COUNT, _) => memory.reference_count().into(),
            (CL_MEM_CONTEXT, _) => memory.context.handle().into(),
            (CL_MEM_ASSOCIATED_MEMOBJECT, _) => {
                parent.map_or(ptr::null_mut(), |it| it.0.handle()).into()
            }
            (CL_MEM_OFFSET, _) => parent.map_or(0, |it| it.1 as usize).into(),
            (CL_MEM_USES_SVM_POINTER, _) => memory.is_in_svm().into(),
            (CL_MEM_PROPERTIES, _) => memory.properties.0[..].into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

fn check_migration(flags: cl_mem_migration_flags) -> Result {
    require(
        flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0,
        CL_INVALID_VALUE,
    )
}

/// A context has one device, so nothing moves.
pub(crate) unsafe extern "C" fn enqueue_migrate_mem_objects(
    queue: cl_command_queue,
    object_count: cl_uint,
    objects: *const cl_mem,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        require(object_count > 0, CL_INVALID_VALUE)?;
        for &object in list(objects, object_count, CL_INVALID_VALUE)? {
            call.memory(object)?;
        }
        check_migration(flags)?;
        call.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::Marker, ())
    })
}
