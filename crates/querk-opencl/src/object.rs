//! Handles and their reference counts.

use std::any::Any;
use std::ffi::c_void;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, Weak};

use dashmap::DashMap;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_int, cl_uint};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use crate::boundary::{HostPointer, Result, require, status};
use crate::context::Context;
use crate::icd;

/// Every living object, by its address. A handle that is not here is never followed.
static OBJECTS: LazyLock<DashMap<usize, Weak<dyn Any + Send + Sync>, FxBuildHasher>> =
    LazyLock::new(DashMap::default);

/// What a handle can stand for.
pub(crate) trait Kind: Send + Sync + Sized + 'static {
    /// The error for a handle that is not one of these.
    const INVALID: cl_int;

    fn find(handle: *mut c_void) -> Result<Shared<Self>> {
        let found = OBJECTS.get(&handle.addr()).and_then(|entry| entry.upgrade());
        found.and_then(|object| object.downcast().ok()).ok_or(Self::INVALID)
    }

    /// Makes the object, and gives the host its first reference.
    fn publish(self) -> Shared<Self> {
        let object = Arc::new(Object {
            dispatch: icd::table(),
            host: Mutex::new((1, None)),
            destructors: Mutex::default(),
            value: self,
        });
        object.host.lock().1 = Some(object.clone());
        OBJECTS.insert(object.handle().addr(), Arc::<Object<Self>>::downgrade(&object));
        object
    }
}

pub(crate) type Shared<T> = Arc<Object<T>>;

type Destructor = unsafe extern "C" fn(*mut c_void, *mut c_void);

/// It lives while the host or another object refers to it. A query can give the host an object that it
/// has released, such as a kernel's program, and the host can then retain it again.
#[repr(C)]
pub(crate) struct Object<T> {
    /// The loader finds the driver's entry points through a handle's first word.
    dispatch: &'static cl_icd_dispatch,
    /// The number of the host's references. While there are any, the object holds itself.
    host: Mutex<(cl_uint, Option<Shared<T>>)>,
    destructors: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
    value: T,
}

impl<T> Object<T> {
    pub(crate) fn handle(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    pub(crate) fn reference_count(&self) -> cl_uint {
        self.host.lock().0
    }

    pub(crate) fn is(&self, other: &Object<T>) -> bool {
        std::ptr::eq(self, other)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        OBJECTS.remove(&self.handle().addr());
        self.destructors.get_mut().drain(..).rev().for_each(|destructor| destructor());
    }
}

pub(crate) unsafe extern "C" fn retain<T: Kind>(handle: *mut c_void) -> cl_int {
    status(|| {
        let object = T::find(handle)?;
        let mut host = object.host.lock();
        *host = (host.0 + 1, Some(object.clone()));
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn release<T: Kind>(handle: *mut c_void) -> cl_int {
    status(|| {
        let object = T::find(handle)?;
        let mut host = object.host.lock();
        require(host.0 > 0, T::INVALID)?;
        host.0 -= 1;
        if host.0 == 0 {
            host.1 = None;
        }
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn set_destructor_callback<T: Kind + AsRef<Context>>(
    handle: *mut c_void,
    destructor: Option<Destructor>,
    data: *mut c_void,
) -> cl_int {
    status(|| {
        let object = T::find(handle)?;
        let destructor = destructor.ok_or(opencl_sys::CL_INVALID_VALUE)?;
        let callbacks = &object.value.as_ref().runtime.callbacks;
        let (handle, data) = (HostPointer::new(handle), HostPointer::new(data));
        let call = move || callbacks.run_soon(move || destructor(handle.get(), data.get()));
        object.destructors.lock().push(Box::new(call));
        Ok(())
    })
}
