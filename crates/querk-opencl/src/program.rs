//! Programs: making, building, compiling and linking them.

pub(crate) mod info;

use std::ffi::{CStr, c_char, c_uchar, c_void};
use std::slice;
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;
use querk_program::{BuildFailure, Built, Executable, ProgramKind};

use crate::boundary::{Result, created, list, log, require, status, store, text};
use crate::context::Context;
use crate::device;
use crate::object::{Kind, Object, Shared};

type Finished = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

pub(crate) struct Program {
    pub(crate) context: Shared<Context>,
    origin: Origin,
    build: Mutex<Build>,
}

enum Origin {
    /// As the host gave it, which need not be UTF-8.
    Source(Vec<u8>),
    Binary(Arc<querk_program::Program>),
    Link,
}

/// The outcome of the last build, compile or link.
struct Build {
    status: cl_build_status,
    options: String,
    log: String,
    output: Option<Arc<querk_program::Program>>,
    /// Each kernel object holds this too.
    executable: Option<Arc<Executable>>,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Program {
    fn create(context: Shared<Context>, origin: Origin) -> Shared<Program> {
        let output = match &origin {
            Origin::Binary(loaded) => Some(loaded.clone()),
            Origin::Source(_) | Origin::Link => None,
        };
        let build = Build {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            output,
            executable: None,
        };
        Program { context, origin, build: Mutex::new(build) }.publish()
    }

    fn source(&self) -> Result<std::borrow::Cow<'_, str>> {
        match &self.origin {
            Origin::Source(bytes) => Ok(String::from_utf8_lossy(bytes)),
            Origin::Binary(_) | Origin::Link => Err(CL_INVALID_OPERATION),
        }
    }

    pub(crate) fn executable(&self) -> Result<Arc<Executable>> {
        self.build.lock().executable.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    /// A kernel is compiled when it is first launched, and only then can the device turn out to be
    /// unable to run it.
    pub(crate) fn add_to_log(&self, diagnostics: &str) {
        let log = &mut self.build.lock().log;
        if !log.contains(diagnostics) {
            log.push_str(diagnostics);
        }
    }

    /// Runs `work` on the options, and keeps what comes of it. The codes are for bad options and for bad
    /// source.
    fn run(
        &self,
        options: &str,
        [bad_options, bad_source]: [cl_int; 2],
        work: impl FnOnce() -> Built,
    ) -> Result {
        let mut build = self.build.lock();
        let has_kernels = build.executable.as_ref().is_some_and(|it| Arc::strong_count(it) > 1);
        require(build.status != CL_BUILD_IN_PROGRESS && !has_kernels, CL_INVALID_OPERATION)?;
        (build.status, build.executable) = (CL_BUILD_IN_PROGRESS, None);
        drop(build);

        let Built { log: build_log, program } = work();
        let output = program.as_ref().ok().cloned();
        if output.is_none() {
            log(&build_log);
        }
        let executable = output.clone().filter(|it| it.kind() == ProgramKind::Executable);
        *self.build.lock() = Build {
            status: if output.is_some() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR },
            options: options.to_owned(),
            log: build_log,
            executable: executable.map(|program| Arc::new(Executable::new(program))),
            output,
        };
        program.map(drop).map_err(|failure| match failure {
            BuildFailure::Options => bad_options,
            BuildFailure::Source => bad_source,
        })
    }
}

unsafe fn check_request(
    context: &Context,
    count: cl_uint,
    devices: *const cl_device_id,
    finished: Finished,
    data: *mut c_void,
) -> Result {
    require(finished.is_some() || data.is_null(), CL_INVALID_VALUE)?;
    device::check_is(&context.device, list(devices, count, CL_INVALID_VALUE)?)
}

/// A build takes milliseconds, so it is done by the time that its call returns, callback or not.
unsafe fn announce(
    program: &Object<Program>,
    finished: Finished,
    data: *mut c_void,
    result: Result,
) -> Result {
    if let Some(finished) = finished.filter(|_| result != Err(CL_INVALID_OPERATION)) {
        finished(program.handle(), data);
    }
    result
}

pub(crate) unsafe extern "C" fn create_program_with_source(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
    code: *mut cl_int,
) -> cl_program {
    created(code, || {
        let context = Context::find(context)?;
        require(count > 0, CL_INVALID_VALUE)?;
        let mut source = Vec::new();
        for (position, &string) in list(strings, count, CL_INVALID_VALUE)?.iter().enumerate() {
            require(!string.is_null(), CL_INVALID_VALUE)?;
            source.extend(match if lengths.is_null() { 0 } else { *lengths.add(position) } {
                0 => CStr::from_ptr(string).to_bytes(),
                length => slice::from_raw_parts(string.cast(), length),
            });
            // Many hosts count the zero at the end of a string.
            while source.pop_if(|last| *last == 0).is_some() {}
        }
        Ok(Program::create(context, Origin::Source(source)).handle())
    })
}

pub(crate) unsafe extern "C" fn create_program_with_binary(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const c_uchar,
    statuses: *mut cl_int,
    code: *mut cl_int,
) -> cl_program {
    created(code, || {
        let context = Context::find(context)?;
        require(count > 0, CL_INVALID_VALUE)?;
        device::check_is(&context.device, list(devices, count, CL_INVALID_VALUE)?)?;
        let load = |(&binary, &length): (&*const c_uchar, &usize)| {
            require(!binary.is_null() && length > 0, CL_INVALID_VALUE)?;
            context.builder.load(slice::from_raw_parts(binary, length)).map_err(|why| {
                context.explain(&why.to_string());
                CL_INVALID_BINARY
            })
        };
        // There is more than one only if the host names the device more than once.
        let given = list(binaries, count, CL_INVALID_VALUE)?.iter().zip(list(
            lengths,
            count,
            CL_INVALID_VALUE,
        )?);
        let loaded: Vec<Result<_>> = given.map(load).collect();
        for (position, result) in loaded.iter().enumerate().filter(|_| !statuses.is_null()) {
            store(statuses.add(position), *result.as_ref().err().unwrap_or(&CL_SUCCESS));
        }
        let first = loaded.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
        Ok(Program::create(context, Origin::Binary(first)).handle())
    })
}

pub(crate) unsafe extern "C" fn build_program(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    finished: Finished,
    data: *mut c_void,
) -> cl_int {
    status(|| {
        let (program, options) = (Program::find(program)?, text(options).unwrap_or_default());
        check_request(&program.context, count, devices, finished, data)?;
        let (builder, codes) =
            (&program.context.builder, [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE]);
        let result = match &program.origin {
            Origin::Binary(loaded) => {
                program.run(&options, codes, || builder.finish(loaded, &options))
            }
            _ => program.source().and_then(|source| {
                program.run(&options, codes, || builder.build(&source, &options))
            }),
        };
        announce(&program, finished, data, result)
    })
}

pub(crate) unsafe extern "C" fn compile_program(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const cl_program,
    header_names: *mut *const c_char,
    finished: Finished,
    data: *mut c_void,
) -> cl_int {
    status(|| {
        let (program, options) = (Program::find(program)?, text(options).unwrap_or_default());
        check_request(&program.context, count, devices, finished, data)?;
        let read = |(&name, &header): (&*const c_char, &cl_program)| {
            let name = text(name).ok_or(CL_INVALID_VALUE)?.into_owned();
            let header = Program::find(header)?;
            require(header.context.is(&program.context), CL_INVALID_CONTEXT)?;
            Ok((name, header.source()?.into_owned()))
        };
        let names = list(header_names, header_count, CL_INVALID_VALUE)?;
        let headers = names.iter().zip(list(headers, header_count, CL_INVALID_VALUE)?).map(read);
        let (headers, source) = (headers.collect::<Result<Vec<_>>>()?, program.source()?);
        let codes = [CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE];
        let result = program
            .run(&options, codes, || program.context.builder.compile(&source, &options, &headers));
        announce(&program, finished, data, result)
    })
}

pub(crate) unsafe extern "C" fn link_program(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    finished: Finished,
    data: *mut c_void,
    code: *mut cl_int,
) -> cl_program {
    // A link that fails still gives a program, which has the log.
    let mut linked = std::ptr::null_mut();
    let link = || {
        let (context, options) = (Context::find(context)?, text(options).unwrap_or_default());
        check_request(&context, count, devices, finished, data)?;
        require(input_count > 0, CL_INVALID_VALUE)?;
        let output = |&input: &cl_program| {
            let input = Program::find(input)?;
            require(input.context.is(&context), CL_INVALID_CONTEXT)?;
            let output = input.build.lock().output.clone();
            output.filter(|it| it.kind() != ProgramKind::Executable).ok_or(CL_INVALID_OPERATION)
        };
        let inputs = list(inputs, input_count, CL_INVALID_VALUE)?
            .iter()
            .map(output)
            .collect::<Result<Vec<_>>>()?;
        let built = context.builder.link(&inputs, &options);
        if matches!(built.program, Err(BuildFailure::Options)) {
            context.explain(&built.log);
            return Err(CL_INVALID_LINKER_OPTIONS);
        }
        let program = Program::create(context, Origin::Link);
        linked = program.handle();
        let result =
            program.run(&options, [CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE], || built);
        announce(&program, finished, data, result)
    };
    store(code, status(link));
    linked
}
