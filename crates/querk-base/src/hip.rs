//! The headers of the HIP device API. Both front ends read the same ones.

/// The header that every HIP unit includes before its first line.
pub const RUNTIME: &str = "hip/hip_runtime.h";

/// The header that includes all the others of [`STANDARD_HEADERS`].
pub const STANDARD_LIBRARY: &str = "querk/standard_library.h";

/// The text of a header that adds nothing to [`RUNTIME`].
const NOTHING_MORE: &str = "";

const VECTORS: &str = "#include <querk/vectors.h>\n";

macro_rules! header {
    ($name:literal) => {
        header!($name, $name)
    };
    ($name:literal, $file:literal) => {
        ($name, include_str!(concat!("../hip/", $file)))
    };
}

/// Each header's name in an `#include`, and its text.
pub const HEADERS: &[(&str, &str)] = &[
    header!("assert.h"),
    header!("hip/hip_bfloat16.h"),
    header!("hip/hip_fp16.h"),
    header!("hip/hip_math_constants.h"),
    header!("hip/hip_runtime.h"),
    header!("querk/atomics.h"),
    header!("querk/attributes.h"),
    header!("querk/clang_builtins.h"),
    header!("querk/clang_host.h"),
    header!("querk/clang_library.h"),
    header!("querk/cuda_vectors.h"),
    header!("querk/hip_vectors.h"),
    header!("querk/intrinsics.h"),
    header!("querk/maths.h"),
    header!("querk/texture_images.h"),
    header!("querk/texture_sampling.h"),
    header!("querk/textures.h"),
    header!("querk/threads.h"),
    header!("querk/traits.h"),
    header!("querk/vectors.h"),
    header!("querk/warps.h"),
    ("cuda_fp16.h", "#include <hip/hip_fp16.h>\n"),
    ("math_constants.h", "#include <hip/hip_math_constants.h>\n"),
    ("hip/device_functions.h", NOTHING_MORE),
    ("hip/hip_runtime_api.h", NOTHING_MORE),
    ("hip/hip_vector_types.h", VECTORS),
    ("hip/math_functions.h", NOTHING_MORE),
    ("cuda.h", NOTHING_MORE),
    ("cuda_runtime.h", NOTHING_MORE),
    ("cuda_runtime_api.h", NOTHING_MORE),
    ("device_functions.h", NOTHING_MORE),
    ("device_launch_parameters.h", NOTHING_MORE),
    ("vector_functions.h", VECTORS),
    ("vector_types.h", VECTORS),
];

/// The parts of the C and C++ libraries that the native front end has. clang uses the host's.
pub const STANDARD_HEADERS: &[(&str, &str)] = &[
    header!("algorithm", "std/algorithm"),
    header!("cmath", "std/cmath"),
    header!("float.h", "std/float.h"),
    header!("limits", "std/limits"),
    header!("limits.h", "std/limits.h"),
    header!("math.h", "std/math.h"),
    header!("stddef.h", "std/stddef.h"),
    header!("stdint.h", "std/stdint.h"),
    header!("string.h", "std/string.h"),
    header!("type_traits", "std/type_traits"),
    header!("cassert", "assert.h"),
    header!("utility", "std/utility"),
    header!("querk/standard_library.h"),
    ("cstdlib", "#include <cmath>\n"),
    ("cfloat", NOTHING_MORE),
    ("climits", NOTHING_MORE),
    ("cstddef", NOTHING_MORE),
    ("cstdint", NOTHING_MORE),
    ("cstdio", NOTHING_MORE),
    ("cstring", NOTHING_MORE),
    ("stdbool.h", NOTHING_MORE),
    ("stdio.h", NOTHING_MORE),
    ("stdlib.h", NOTHING_MORE),
];
