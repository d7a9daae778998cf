//! Building, compiling, linking and binaries.

use std::ffi::CStr;

use crate::support::*;

fn build(program: cl_program, options: &CStr) -> cl_int {
    call!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
}

fn binary(program: cl_program) -> Vec<u8> {
    let mut bytes = vec![0; ask!(usize, clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES))[0]];
    let mut places = [bytes.as_mut_ptr()];
    ok!(clGetProgramInfo(
        program,
        CL_PROGRAM_BINARIES,
        size_of_val(&places),
        places.as_mut_ptr().cast(),
        null_mut()
    ));
    bytes
}

fn load(host: &Host, bytes: &[u8]) -> Result<cl_program, cl_int> {
    let mut status = 1;
    let loaded = make!(clCreateProgramWithBinary(
        host.context,
        1,
        &device(),
        &bytes.len(),
        &mut bytes.as_ptr(),
        &mut status
    ));
    assert_eq!(status, loaded.err().unwrap_or(CL_SUCCESS));
    loaded
}

fn link(host: &Host, inputs: &[cl_program], options: &CStr) -> (cl_program, cl_int) {
    let mut code = 1;
    let linked = call!(clLinkProgram(
        host.context,
        0,
        null(),
        options.as_ptr(),
        inputs.len() as u32,
        inputs.as_ptr(),
        None,
        null_mut(),
        &mut code
    ));
    (linked, code)
}

fn result_of(host: &Host, program: cl_program) -> i32 {
    let (out, kernel) = (host.buffer(&[0_i32]), kernel_of(program, "k"));
    host.launch(kernel, 1, &[Arg::Handle(out)]);
    ok!(clReleaseKernel(kernel));
    host.read(out)[0]
}

#[test]
fn a_failed_build_has_a_located_log_and_can_be_repeated() {
    let host = Host::new();
    let program = host.source("kernel void k(global int *out) {\n    *out = ANSWER;\n}\0");
    assert_eq!(build(program, c"-bogus"), CL_INVALID_BUILD_OPTIONS);
    assert_eq!(build(program, c""), CL_BUILD_PROGRAM_FAILURE);
    let log = build_log(program);
    assert!(log.contains("error[") && log.contains(":2:12") && log.contains("ANSWER"), "{log}");
    assert_eq!(make!(clCreateKernel(program, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    for (options, answer) in [(c"-D ANSWER=1", 1), (c"-DANSWER=\"40 + 2\"", 42)] {
        assert_eq!((build(program, options), build_log(program).as_str()), (CL_SUCCESS, ""));
        assert_eq!(result_of(&host, program), answer);
    }
    kernel_of(program, "k");
    assert_eq!(build(program, c""), CL_INVALID_OPERATION);
}

#[test]
fn a_binary_gives_the_same_program_and_a_damaged_one_is_refused() {
    let host = Host::new();
    let mut bytes =
        binary(host.program(
            "kernel void k(global int *out) { *out = N; } kernel void other() {}",
            c"-DN=5",
        ));
    let loaded = load(&host, &bytes).unwrap();
    assert_eq!(binary(loaded), bytes);
    assert_eq!(build(loaded, c""), CL_SUCCESS);
    assert_eq!(text(ask!(u8, clGetProgramInfo(loaded, CL_PROGRAM_KERNEL_NAMES))), "k;other");
    assert_eq!(result_of(&host, loaded), 5);

    let truncated = load(&host, &bytes[..bytes.len() / 2]);
    let digit = bytes.iter().rposition(|&it| it == b'5').unwrap();
    bytes[digit] = b'6';
    assert_eq!(
        [truncated, load(&host, &bytes), load(&host, b"\x7fELF")],
        [Err(CL_INVALID_BINARY); 3]
    );
    assert!(host.take_explanations().contains("damaged"));
}

#[test]
fn objects_link_with_a_library_that_was_stored() {
    let host = Host::new();
    let compile = |source| {
        let (program, header) = (host.source(source), host.source("int twice(int);"));
        ok!(clCompileProgram(
            program,
            0,
            null(),
            null(),
            1,
            &header,
            &mut c"lib/twice.h".as_ptr(),
            None,
            null_mut()
        ));
        program
    };
    let main =
        compile("#include \"lib/twice.h\"\nkernel void k(global int *out) { *out = twice(21); }");
    let (alone, code) = link(&host, &[main], c"");
    assert_eq!(code, CL_LINK_PROGRAM_FAILURE);
    assert!(build_log(alone).contains("twice"));

    let (library, _) =
        link(&host, &[compile("int twice(int n) { return 2 * n; }")], c"-create-library");
    let library = load(&host, &binary(library)).unwrap();
    let kind = ask!(u32, clGetProgramBuildInfo(library, device(), CL_PROGRAM_BINARY_TYPE));
    assert_eq!(kind, [CL_PROGRAM_BINARY_TYPE_LIBRARY]);
    let (linked, code) = link(&host, &[main, library], c"");
    assert_eq!((code, result_of(&host, linked)), (CL_SUCCESS, 42));
}

#[test]
fn a_released_program_can_be_had_back_from_its_kernel() {
    let host = Host::new();
    let kernel = host.kernel("kernel void k(global int *out) { *out = 3; }", c"");
    let program = std::ptr::with_exposed_provenance_mut(
        ask!(usize, clGetKernelInfo(kernel, CL_KERNEL_PROGRAM))[0],
    );
    assert_eq!(call!(clReleaseProgram(program)), CL_INVALID_PROGRAM);
    ok!(clRetainProgram(program));
    ok!(clReleaseKernel(kernel));
    assert_eq!(result_of(&host, program), 3);
}
