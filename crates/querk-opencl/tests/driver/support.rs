//! Calls through the loader, and shorthands for those that most tests make.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CStr, CString, c_char, c_void};
use std::process::{Command, Output};
pub(crate) use std::ptr::{null, null_mut};
use std::sync::{LazyLock, Mutex};
use std::{env, mem, thread};

use dlopen2::raw::Library;
use opencl_sys::cl_icd::cl_icd_dispatch;
pub(crate) use opencl_sys::*;

/// Calls the loader's function of this name. The tests pass only pointers that fit it.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let function = $crate::support::symbol(|table| table.$name, stringify!($name)).unwrap();
        #[allow(unused_unsafe, reason = "calls nest")]
        unsafe { function($($argument),*) }
    }};
}

/// The same for a call that must succeed.
macro_rules! ok {
    ($name:ident($($argument:expr),* $(,)?)) => {
        assert_eq!(call!($name($($argument),*)), CL_SUCCESS, stringify!($name))
    };
}

/// For a call whose last parameter is the place for its code, which is left out here.
macro_rules! make {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut code = 1;
        let made = call!($name($($argument,)* &mut code));
        if code == CL_SUCCESS { Ok(made) } else { Err(code) }
    }};
}

/// For a query, without its last three parameters. Gives a list of the type.
macro_rules! ask {
    ($ty:ty, $name:ident($($argument:expr),* $(,)?)) => {{
        let mut size = 0;
        ok!($name($($argument,)* 0, null_mut(), &mut size));
        assert_eq!(size % size_of::<$ty>(), 0);
        let mut answer = vec![<$ty>::default(); size / size_of::<$ty>()];
        ok!($name($($argument,)* size, answer.as_mut_ptr().cast(), null_mut()));
        answer
    }};
}

/// Only a test that is failing waits this long.
pub(crate) const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);

static LOADER: LazyLock<Library> = LazyLock::new(|| {
    let driver =
        env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}querk_opencl{DLL_SUFFIX}"));
    // SAFETY: no thread calls C before this has finished.
    unsafe {
        env::set_var("OCL_ICD_VENDORS", driver);
        env::set_var("QUERK_DEVICE", querk_testkit::vulkan_device_name());
        env::set_var("QUERK_VALIDATE", "1");
    }
    let loader =
        Library::open("libOpenCL.so.1").expect("`cargo xtask test` installs an ICD loader");
    // ocl-icd can give a second thread no platforms while the first is still looking for them.
    // SAFETY: this is the function's type, and it needs no list.
    unsafe {
        let list: cl_function_types::clGetPlatformIDs_t =
            loader.symbol("clGetPlatformIDs").unwrap();
        assert_eq!(list.unwrap()(0, null_mut(), &mut 0), CL_SUCCESS);
    }
    loader
});

/// The table's field gives the function's type.
pub(crate) fn symbol<T>(_field: fn(&cl_icd_dispatch) -> T, name: &str) -> T {
    // SAFETY: as above.
    unsafe { LOADER.symbol(name).unwrap() }
}

pub(crate) fn text(bytes: Vec<u8>) -> String {
    CStr::from_bytes_with_nul(&bytes).unwrap().to_str().unwrap().to_owned()
}

pub(crate) fn platform() -> cl_platform_id {
    let mut platform = null_mut();
    ok!(clGetPlatformIDs(1, &mut platform, null_mut()));
    platform
}

pub(crate) fn device() -> cl_device_id {
    let mut device = null_mut();
    ok!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()));
    device
}

pub(crate) fn status_of(event: cl_event) -> cl_int {
    ask!(cl_int, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS))[0]
}

/// A context with one queue. Its test fails if the driver has explained an error that it did not take.
pub(crate) struct Host {
    pub(crate) context: cl_context,
    pub(crate) queue: cl_command_queue,
    explanations: &'static Mutex<Vec<String>>,
}

// SAFETY: OpenCL's handles can be used from any thread.
unsafe impl Sync for Host {}

pub(crate) enum Arg<'a> {
    Handle(*mut c_void),
    Value(&'a [u8]),
    Local(usize),
}

impl Host {
    pub(crate) fn new() -> Host {
        Host::with_queue(0)
    }

    pub(crate) fn with_queue(properties: cl_command_queue_properties) -> Host {
        unsafe extern "C" fn listen(
            message: *const c_char,
            _: *const c_void,
            _: usize,
            list: *mut c_void,
        ) {
            // SAFETY: the list is leaked, and the message is a string.
            let (list, message) =
                unsafe { (&*list.cast::<Mutex<Vec<String>>>(), CStr::from_ptr(message)) };
            list.lock().unwrap().push(message.to_string_lossy().into_owned());
        }
        let explanations: &Mutex<_> = Box::leak(Box::default());
        let data = std::ptr::from_ref(explanations).cast_mut().cast();
        let context = make!(clCreateContext(null(), 1, &device(), Some(listen), data)).unwrap();
        let queue = make!(clCreateCommandQueue(context, device(), properties)).unwrap();
        Host { context, queue, explanations }
    }

    pub(crate) fn take_explanations(&self) -> String {
        mem::take(&mut *self.explanations.lock().unwrap()).join("\n")
    }

    pub(crate) fn buffer<T: Copy>(&self, contents: &[T]) -> cl_mem {
        let pointer = contents.as_ptr().cast_mut().cast();
        make!(clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size_of_val(contents), pointer))
            .unwrap()
    }

    pub(crate) fn read<T: Copy + Default>(&self, buffer: cl_mem) -> Vec<T> {
        let size = ask!(usize, clGetMemObjectInfo(buffer, CL_MEM_SIZE))[0];
        let mut contents = vec![T::default(); size / size_of::<T>()];
        ok!(clEnqueueReadBuffer(
            self.queue,
            buffer,
            CL_TRUE,
            0,
            size,
            contents.as_mut_ptr().cast(),
            0,
            null(),
            null_mut()
        ));
        contents
    }

    pub(crate) fn source(&self, source: &str) -> cl_program {
        make!(clCreateProgramWithSource(
            self.context,
            1,
            &mut source.as_ptr().cast(),
            &source.len()
        ))
        .unwrap()
    }

    pub(crate) fn program(&self, source: &str, options: &CStr) -> cl_program {
        let program = self.source(source);
        let code = call!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()));
        assert_eq!(code, CL_SUCCESS, "{}", build_log(program));
        program
    }

    /// The kernel `k`.
    pub(crate) fn kernel(&self, source: &str, options: &CStr) -> cl_kernel {
        let program = self.program(source, options);
        let kernel = kernel_of(program, "k");
        ok!(clReleaseProgram(program));
        kernel
    }

    /// Each list of sizes may be empty.
    pub(crate) fn try_launch(
        &self,
        kernel: cl_kernel,
        [offset, global, local]: [&[usize]; 3],
        args: &[Arg],
    ) -> cl_int {
        set_args(kernel, args);
        let [offset, local] =
            [offset, local].map(|it| if it.is_empty() { null() } else { it.as_ptr() });
        call!(clEnqueueNDRangeKernel(
            self.queue,
            kernel,
            global.len() as u32,
            offset,
            global.as_ptr(),
            local,
            0,
            null(),
            null_mut()
        ))
    }

    #[track_caller]
    pub(crate) fn launch(&self, kernel: cl_kernel, items: usize, args: &[Arg]) {
        assert_eq!(self.try_launch(kernel, [&[], &[items], &[]], args), CL_SUCCESS);
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if !thread::panicking() {
            // The marker also follows what sets up images that the test never used.
            ok!(clEnqueueMarkerWithWaitList(self.queue, 0, null(), null_mut()));
            ok!(clFinish(self.queue));
            ok!(clReleaseCommandQueue(self.queue));
            ok!(clReleaseContext(self.context));
            assert_eq!(self.take_explanations(), "");
        }
    }
}

pub(crate) fn set_args(kernel: cl_kernel, args: &[Arg]) {
    for (position, arg) in (0..).zip(args) {
        let (size, value): (usize, *const c_void) = match arg {
            Arg::Handle(handle) => (size_of::<cl_mem>(), std::ptr::from_ref(handle).cast()),
            Arg::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Arg::Local(bytes) => (*bytes, null()),
        };
        ok!(clSetKernelArg(kernel, position, size, value));
    }
}

pub(crate) fn kernel_of(program: cl_program, name: &str) -> cl_kernel {
    let name = CString::new(name).unwrap();
    make!(clCreateKernel(program, name.as_ptr())).unwrap()
}

pub(crate) fn build_log(program: cl_program) -> String {
    text(ask!(u8, clGetProgramBuildInfo(program, device(), CL_PROGRAM_BUILD_LOG)))
}

/// Runs the tests whose names start so in a new process, with these variables. They must pass.
pub(crate) fn run_again(tests: &str, variables: &[(&str, &str)]) -> Output {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([tests, "--nocapture"]).env(CHILD, "1").envs(variables.iter().copied());
    let output = command.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(
        output.status.success() && !stdout.contains("running 0 tests"),
        "{}\n{stdout}{stderr}",
        output.status
    );
    output
}

const CHILD: &str = "QUERK_TEST_CHILD";

/// Runs `body` in a process of its own, and gives that process's output to the test that started it.
pub(crate) fn in_own_process(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Output> {
    if env::var_os(CHILD).is_some() {
        body();
        return None;
    }
    Some(run_again(thread::current().name().expect("a test's thread has its name"), variables))
}
