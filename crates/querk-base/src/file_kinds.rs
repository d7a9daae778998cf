//! What a file's name says about its contents.

use std::path::Path;

use crate::Dialect;

const OPENCL_KERNELS: &[&str] = &["cl", "ocl", "opencl"];
const OPENCL_HEADERS: &[&str] = &["clh"];
const HIP_KERNELS: &[&str] = &["hip", "cu"];
const OTHER_HEADERS: &[&str] = &["h", "cuh", "hpp", "inc", "inl"];
/// Compute shaders, and the headers that they may include.
const GLSL_SOURCES: &[&str] = &["comp", "glsl"];
/// These are not checked, but must not be taken for OpenCL C.
const OTHER_GLSL_STAGES: &[&str] = &[
    "vert", "tesc", "tese", "geom", "frag", "mesh", "task", "rgen", "rint", "rahit", "rchit",
    "rmiss", "rcall",
];

/// Whether the path ends in one of these extensions, in either case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// What kernel files and their headers are usually called.
pub fn source_extensions() -> Vec<&'static str> {
    [OPENCL_KERNELS, HIP_KERNELS, GLSL_SOURCES, OPENCL_HEADERS, OTHER_HEADERS].concat()
}

/// Whether the editor takes it for the root of a unit, and not for a header.
pub fn is_kernel_file(path: &Path) -> bool {
    has_extension(path, OPENCL_KERNELS) || is_hip_file(path) || is_compute_shader(path)
}

/// Whether `querk build` compiles it in a project that lists no files.
pub fn is_built_by_default(path: &Path) -> bool {
    has_extension(path, &["cl"])
}

/// Whether `querk check` takes it from a folder whose project lists no files. A CUDA file is left
/// out, since it often needs the flags and the other files of a build that querk knows nothing of.
pub fn is_checked_by_default(path: &Path) -> bool {
    is_built_by_default(path) || is_compute_shader(path)
}

/// Whether it is a kernel file or a header that can only be OpenCL C.
pub fn is_opencl_source(path: &Path) -> bool {
    has_extension(path, OPENCL_KERNELS) || has_extension(path, OPENCL_HEADERS)
}

/// Whether it is a kernel file of HIP or of CUDA, which querk reads as HIP.
pub fn is_hip_file(path: &Path) -> bool {
    has_extension(path, HIP_KERNELS)
}

/// Whether it is a kernel file or a header of CUDA.
pub(crate) fn is_cuda_source(path: &Path) -> bool {
    has_extension(path, &["cu", "cuh"])
}

/// Whether it is a compute shader, and not a header or a shader of another stage.
pub fn is_compute_shader(path: &Path) -> bool {
    let is_compute = |path: &Path| has_extension(path, &["comp"]);
    is_compute(path) || has_extension(path, &["glsl"]) && is_compute(&path.with_extension(""))
}

/// The language of a file for which no `-x` is given.
pub(crate) fn dialect(path: &Path) -> Dialect {
    if is_hip_file(path) {
        Dialect::Hip
    } else if has_extension(path, &["ll", "bc"]) {
        Dialect::LlvmIr
    } else if has_extension(path, &["spv"]) {
        Dialect::Spirv
    } else if has_extension(path, GLSL_SOURCES) || has_extension(path, OTHER_GLSL_STAGES) {
        Dialect::Glsl
    } else {
        Dialect::OpenCl
    }
}
