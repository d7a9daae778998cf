//! `querk run`: NumPy's files, and the types of values.

use std::fs;

use crate::support::Folder;

const SOURCE: &str = "
    typedef float real;
    typedef struct { char tag; int count; real weights[2]; union { int i; float f; } any; } Params;
    kernel void keep(global uchar *bytes) {}
    kernel void picture(read_only image2d_t image) {}
    kernel void scale(global float *out, real factor, uint count, float2 shift) {
        *out = factor * count + shift.y;
    }
    kernel void weigh(global float *out, Params p) { *out = p.count * p.weights[1]; }
";

/// A file as `numpy.save` lays it out.
fn npy(dtype: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

fn keep(folder: &Folder, file: &[u8], argument: &str) -> Result<String, String> {
    fs::write(folder.path("in.npy"), file).unwrap();
    let kernel = if argument.starts_with("image") { "picture" } else { "keep" };
    let outcome = folder.querk(&format!("run k.cl {kernel} --global-size 1 --arg {argument}"));
    if outcome.code == 0 { Ok(outcome.stdout) } else { Err(outcome.stderr) }
}

#[test]
fn an_array_is_read_in_c_order_whatever_its_layout() {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    for file in [
        npy("<i2", false, "(2, 3)", &[1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 1]),
        npy(">i2", false, "(6,)", &[0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 1, 6]),
        npy(">i2", true, "(2, 1, 3)", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 6]),
    ] {
        let scalars = keep(&folder, &file, "buffer:short:file=in.npy:print");
        assert_eq!(scalars.unwrap(), "argument 0: 1 2 3 4 5 262\n");
        let vectors = keep(&folder, &file, "buffer:short3:file=in.npy:print");
        assert_eq!(vectors.unwrap(), "argument 0: (1,2,3) (4,5,262)\n");
    }
}

#[test]
fn a_saved_array_has_its_type_and_shape() {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    let file = npy("|u1", true, "(2, 3)", &[1, 4, 2, 5, 3, 6]);
    for (argument, dtype, shape, data) in [
        ("buffer:uchar:file=in.npy", "|u1", "(2,3", &[1u8, 2, 3, 4, 5, 6][..]),
        ("buffer:char3:1,2,3,4,5,6", "|i1", "(2,3", &[1, 2, 3, 4, 5, 6]),
        ("buffer:half:1,2", "<f2", "(2", &[0, 0x3c, 0, 0x40]),
        ("image2d:2x1:rgba:uchar:1,2,3,4,5,6,7,8", "|u1", "(1,2,4", &[1, 2, 3, 4, 5, 6, 7, 8]),
    ] {
        keep(&folder, &file, &format!("{argument}:save=out.npy")).unwrap();
        let saved = folder.read("out.npy");
        let (header, rest) = saved.split_at(10 + usize::from(saved[8]));
        let text = String::from_utf8_lossy(&header[10..]).replace(' ', "").replace(",)", ")");
        assert!(header.starts_with(b"\x93NUMPY\x01\x00") && rest == data, "{argument}: {saved:?}");
        for entry in [&format!("'{dtype}'"), "'fortran_order':False", &format!("'shape':{shape})")]
        {
            assert!(text.contains(entry), "{argument}: {text}");
        }
    }
}

#[test]
fn an_array_that_does_not_suit_is_refused() {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    for (file, argument, expected) in [
        (npy("<f8", false, "(1,)", &[0; 8]), "buffer:float", "holds double, not float"),
        (npy("<c8", false, "(1,)", &[0; 8]), "buffer:float2", "has the dtype '<c8'"),
        (npy("<f4", false, "(3,)", &[0; 8]), "buffer:float", "do not suit its shape [3]"),
        (npy("|u1", false, "(3, 4)", &[0; 12]), "buffer:uchar3", "whole vectors of 3"),
        (npy("|u1", false, "(3, 2)", &[0; 6]), "image2d:3x2:r:uchar", "the image's is [2, 3]"),
        (vec![0; 16], "buffer:int", "this is no `.npy` file"),
    ] {
        let error = keep(&folder, &file, &format!("{argument}:file=in.npy")).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_number_of_another_type_is_refused_wherever_the_type_is_known() {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    folder.write(
        "k.hip",
        "__global__ void scale(float *, float factor, unsigned count, float2 shift) {}",
    );
    folder.succeeds("compile k.cl -cl-kernel-arg-info -o vulkan.spv");
    folder.succeeds("compile k.cl --target opencl -o opencl.spv");
    let run = |file: &str, kernel: &str, values: &str| {
        let values = values.replace(' ', " --arg ");
        folder.querk(&format!(
            "run {file} {kernel} --global-size 1 --arg buffer:float:0 --arg {values}"
        ))
    };
    for (file, kernel, values, expected) in [
        ("k.cl", "scale", "int:2 uint:3 float2:1", "`factor` takes `float`, not `int`"),
        ("k.cl", "scale", "float:2 short2:3 float2:1", "`count` takes `int`, not `short`"),
        ("k.cl", "scale", "float:2 uint:3 double:1", "`shift` takes `float2`, not `double`"),
        ("k.cl", "weigh", "struct:char:1/int:2/float:1/int:3/int:0", "`p` has `float` at byte 12"),
        ("k.hip", "scale", "float:2 uint:3 int2:1", "`shift` has `float` at byte 0, not `int`"),
        ("vulkan.spv", "scale", "float:2 float:3 float2:1", "`count` takes `int`, not `float`"),
        ("opencl.spv", "scale", "int:2 uint:3 float2:1", "`factor` takes `float`, not `int`"),
    ] {
        let outcome = run(file, kernel, values);
        assert!(outcome.code == 2 && outcome.stderr.contains(expected), "{}", outcome.stderr);
    }
    assert_eq!(run("k.cl", "scale", "float:2 int:3 float2:1").stdout, "out: 7\n");
    assert_eq!(run("k.cl", "scale", "struct:uchar:0,0,0,64 int:3 float2:1").stdout, "out: 7\n");
    assert_eq!(run("k.cl", "weigh", "struct:int:1/int:2/float:1,3/float:0").stdout, "out: 6\n");
}
