//! The headers of the HIP device API. Both front ends read the same ones.

/// The header that every HIP unit includes before its first line.
pub const RUNTIME: &str = "hip/hip_runtime.h";

/// The header that includes all the others of [`STANDARD_HEADERS`].
pub const STANDARD_LIBRARY: &str = "querk/standard_library.h";

/// The rest of the device API. To read it takes longer than to compile a small kernel, so the native
/// front end does so only for a unit that calls a function [of it](is_rare_function).
pub const RARE_API: &str = "querk/rare_api.h";

const RARE_PREFIXES: &str = "__v __dp __nv_ __ldc __ldlu __stc __stw __nanosleep __tanhf \
    __isnan __isinf __finite __signbit __match_ __reduce_ __fns clock wall_clock64 cyl_bessel_ erfcx \
    erfinv erfcinv normcdf norm3d norm4d rnorm llmin llmax ullmin ullmax surf1D surf2D surf3D";
const RARE_NAMES: &str = "j0 j0f j1 j1f jn jnf y0 y0f y1 y1f yn ynf norm normf fdivide \
    __funnelshift_lc __funnelshift_rc tex1DLayered tex2DLayered";

/// Whether [`RARE_API`] may define this. A mistake towards yes costs only time.
pub fn is_rare_function(name: &str) -> bool {
    let has_mode = ["_rn", "_rz", "_ru", "_rd"].iter().any(|mode| name.ends_with(mode));
    has_mode && !name.contains("half") && !name.contains("bfloat")
        || name.starts_with("atomic") && name.ends_with("_block")
        || RARE_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
        || RARE_NAMES.split(' ').any(|rare| name == rare)
}

/// The class templates of [`RARE_API`] whose variables are in device memory without saying so.
pub const REFERENCE_TEMPLATES: [&str; 2] = ["texture", "surface"];

/// The text of a header that adds nothing to [`RUNTIME`].
const NOTHING_MORE: &str = "";

const VECTORS: &str = "#include <querk/vectors.h>\n";
const GROUP_ALGORITHMS: &str = "#include <querk/group_algorithms.h>\n";

/// The native front end skips host code.
const HOST_API: &str = "#ifndef __QUERK_NATIVE__\n#include <querk/host/runtime.h>\n#endif\n";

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
    header!("complex"),
    header!("cuComplex.h"),
    header!("cuda_fp8.h"),
    header!("cuda_pipeline.h"),
    header!("hip/hip_bf16.h"),
    header!("hip/hip_bfloat16.h"),
    header!("hip/hip_complex.h"),
    header!("hip/hip_cooperative_groups.h"),
    header!("hip/hip_fp16.h"),
    header!("hip/hip_math_constants.h"),
    header!("hip/hip_runtime.h"),
    header!("querk/atomics.h"),
    header!("querk/attributes.h"),
    header!("querk/bessel.h"),
    header!("querk/clang_builtins.h"),
    header!("querk/clang_library.h"),
    header!("querk/clock.h"),
    header!("querk/complex.h"),
    header!("querk/cuda_vectors.h"),
    header!("querk/directed_rounding.h"),
    header!("querk/group_algorithms.h"),
    header!("querk/hip_vectors.h"),
    header!("querk/host_maths.h"),
    header!("querk/intrinsics.h"),
    header!("querk/maths.h"),
    header!("querk/narrowing.h"),
    header!("querk/rare_api.h"),
    header!("querk/rounding.h"),
    header!("querk/scoped_memory.h"),
    header!("querk/simd.h"),
    header!("querk/small_float.h"),
    header!("querk/special_maths.h"),
    header!("querk/texture_images.h"),
    header!("querk/texture_sampling.h"),
    header!("querk/textures.h"),
    header!("querk/threads.h"),
    header!("querk/traits.h"),
    header!("querk/vectors.h"),
    header!("querk/warp_collectives.h"),
    header!("querk/warps.h"),
    header!("querk/failure.h"),
    header!("querk/surfaces.h"),
    header!("querk/texel_format.h"),
    header!("querk/texture_references.h"),
    header!("querk/texture_types.h"),
    header!("querk/host/absent.h"),
    header!("querk/host/api.h"),
    header!("querk/host/arrays.h"),
    header!("querk/host/copies.h"),
    header!("querk/host/devices.h"),
    header!("querk/host/errors.h"),
    header!("querk/host/launches.h"),
    header!("querk/host/library.h"),
    header!("querk/host/memory.h"),
    header!("querk/host/own_names.h"),
    header!("querk/host/runtime.h"),
    header!("querk/host/streams.h"),
    header!("querk/host/textures.h"),
    ("cooperative_groups.h", "#include <hip/hip_cooperative_groups.h>\n"),
    ("cooperative_groups/memcpy_async.h", GROUP_ALGORITHMS),
    ("cooperative_groups/reduce.h", GROUP_ALGORITHMS),
    ("cooperative_groups/scan.h", GROUP_ALGORITHMS),
    ("cuda_pipeline_primitives.h", "#include <cuda_pipeline.h>\n"),
    ("cuda_bf16.h", "#include <hip/hip_bf16.h>\n"),
    ("cuda_fp16.h", "#include <hip/hip_fp16.h>\n"),
    ("math_constants.h", "#include <hip/hip_math_constants.h>\n"),
    ("hip/device_functions.h", NOTHING_MORE),
    ("hip/hip_runtime_api.h", HOST_API),
    ("hip/hip_vector_types.h", VECTORS),
    ("hip/math_functions.h", NOTHING_MORE),
    ("cuda.h", HOST_API),
    ("cuda_runtime.h", HOST_API),
    ("cuda_runtime_api.h", HOST_API),
    ("builtin_types.h", HOST_API),
    ("channel_descriptor.h", HOST_API),
    ("cuda_profiler_api.h", HOST_API),
    ("driver_types.h", HOST_API),
    ("host_defines.h", HOST_API),
    ("texture_types.h", HOST_API),
    ("device_functions.h", NOTHING_MORE),
    ("device_launch_parameters.h", NOTHING_MORE),
    ("vector_functions.h", VECTORS),
    ("vector_types.h", VECTORS),
];

/// The parts of the C and C++ libraries that the native front end has. clang uses the host's.
pub const STANDARD_HEADERS: &[(&str, &str)] = &[
    header!("algorithm", "std/algorithm"),
    header!("array", "std/array"),
    header!("cmath", "std/cmath"),
    header!("float.h", "std/float.h"),
    header!("limits", "std/limits"),
    header!("limits.h", "std/limits.h"),
    header!("math.h", "std/math.h"),
    header!("stddef.h", "std/stddef.h"),
    header!("stdint.h", "std/stdint.h"),
    header!("string.h", "std/string.h"),
    header!("tuple", "std/tuple"),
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
