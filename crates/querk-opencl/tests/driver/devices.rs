//! What the platform and the device say of themselves, and that kernels see the same.

use crate::support::*;

fn names_with_versions(query: cl_device_info) -> Vec<String> {
    let bytes = ask!(u8, clGetDeviceInfo(device(), query));
    let entries = bytes.chunks(size_of::<cl_name_version>());
    let name =
        |entry: &[u8]| String::from_utf8_lossy(&entry[4..]).trim_end_matches('\0').to_owned();
    entries.map(name).collect()
}

#[test]
fn the_platform_has_one_device_of_opencl_3() {
    assert_eq!(text(ask!(u8, clGetPlatformInfo(platform(), CL_PLATFORM_NAME))), "querk");
    assert!(
        text(ask!(u8, clGetDeviceInfo(device(), CL_DEVICE_VERSION))).starts_with("OpenCL 3.0 ")
    );
    assert_eq!(ask!(usize, clGetDeviceInfo(device(), CL_DEVICE_PLATFORM)), [platform().addr()]);
    let mut count = 7;
    let code = call!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CUSTOM, 0, null_mut(), &mut count));
    assert_eq!((code, count), (CL_DEVICE_NOT_FOUND, 0));
    let mut small = 0_u8;
    let code =
        call!(clGetDeviceInfo(device(), CL_DEVICE_NAME, 1, (&raw mut small).cast(), null_mut()));
    assert_eq!(code, CL_INVALID_VALUE);
}

#[test]
fn every_query_of_the_specification_has_an_answer() {
    for query in CL_DEVICE_TYPE..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED {
        let is_reserved = matches!(query, 0x105F | 0x106A..=0x106E);
        let code = call!(clGetDeviceInfo(device(), query, 0, null_mut(), null_mut()));
        assert_eq!(code, if is_reserved { CL_INVALID_VALUE } else { CL_SUCCESS }, "{query:#x}");
    }
}

#[test]
fn macros_agree_with_the_queries() {
    let extensions = text(ask!(u8, clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS)));
    assert_eq!(extensions, names_with_versions(CL_DEVICE_EXTENSIONS_WITH_VERSION).join(" "));
    let mut listed = names_with_versions(CL_DEVICE_OPENCL_C_FEATURES);
    listed.extend(extensions.split(' ').filter(|&it| it != "cl_khr_icd").map(str::to_owned));
    let others = [
        "cl_khr_depth_images",
        "cl_khr_subgroups",
        "__opencl_c_pipes",
        "__opencl_c_read_write_images",
    ];
    let names: Vec<&str> = listed.iter().map(String::as_str).chain(others).collect();
    let lines = names
        .iter()
        .enumerate()
        .map(|(at, name)| format!("#ifdef {name}\nout[{at}] = 1;\n#endif\n"));
    let source = format!(
        "kernel void k(global uint *out) {{\n{}out[{}] = 8 * sizeof(size_t); }}",
        lines.collect::<String>(),
        names.len()
    );

    let host = Host::new();
    let out = host.buffer(&vec![0_u32; names.len() + 1]);
    host.launch(host.kernel(&source, c"-cl-std=CL3.0"), 1, &[Arg::Handle(out)]);
    let mut expected: Vec<u32> =
        names.iter().map(|name| listed.iter().any(|it| it == name).into()).collect();
    expected.extend(ask!(u32, clGetDeviceInfo(device(), CL_DEVICE_ADDRESS_BITS)));
    assert_eq!(host.read::<u32>(out), expected);
}

#[test]
fn what_is_absent_is_refused_as_the_specification_says() {
    let host = Host::new();
    assert_eq!(make!(clCreatePipe(host.context, 0, 4, 4, null())), Err(CL_INVALID_OPERATION));
    let module = [0x0723_0203_u32];
    assert_eq!(
        make!(clCreateProgramWithIL(host.context, module.as_ptr().cast(), 4)),
        Err(CL_INVALID_OPERATION)
    );
    let on_device = [
        CL_QUEUE_PROPERTIES.into(),
        CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        0,
    ];
    let queue =
        make!(clCreateCommandQueueWithProperties(host.context, device(), on_device.as_ptr()));
    assert_eq!(queue, Err(CL_INVALID_QUEUE_PROPERTIES));
    assert_eq!(make!(clCreateFromGLBuffer(host.context, 0, 1)), Err(CL_INVALID_CONTEXT));
}

/// The buffers' and images' tests again, as they would run on a discrete GPU.
#[test]
fn transfers_work_through_staging() {
    for tests in ["buffers::", "images::"] {
        run_again(tests, &[("QUERK_STAGING", "1")]);
    }
}

#[test]
fn a_device_that_stages_has_no_shared_memory() {
    in_own_process(&[("QUERK_STAGING", "1")], || {
        assert_eq!(ask!(u32, clGetDeviceInfo(device(), CL_DEVICE_HOST_UNIFIED_MEMORY)), [CL_FALSE]);
        assert_eq!(ask!(u64, clGetDeviceInfo(device(), CL_DEVICE_SVM_CAPABILITIES)), [0]);
        assert!(call!(clSVMAlloc(Host::new().context, 0, 4, 0)).is_null());
    });
}
