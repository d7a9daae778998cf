//! The vendors' libraries that querk lacks, so that a program that needs one is told which.

use crate::{Error, Result};

/// Each with its files after `-l`, and its headers.
const LIBRARIES: &[(&str, &[&str], &[&str])] = &[
    ("cuBLAS", &["cublas", "cublasLt"], &["cublas.h", "cublas_v2.h", "cublasLt.h"]),
    ("cuDNN", &["cudnn"], &["cudnn.h"]),
    ("cuFFT", &["cufft"], &["cufft.h"]),
    ("cuRAND", &["curand"], &["curand.h", "curand_kernel.h"]),
    ("cuSOLVER", &["cusolver"], &["cusolverDn.h", "cusolverSp.h"]),
    ("cuSPARSE", &["cusparse"], &["cusparse.h", "cusparse_v2.h"]),
    ("NCCL", &["nccl"], &["nccl.h"]),
    ("NVML", &["nvidia-ml"], &["nvml.h"]),
    ("NVRTC", &["nvrtc"], &["nvrtc.h"]),
    ("NVTX", &["nvToolsExt"], &["nvToolsExt.h", "nvtx3/nvToolsExt.h"]),
    ("tensor cores", &[], &["mma.h"]),
    ("CUB", &[], &["cub/cub.cuh"]),
    (
        "Thrust",
        &[],
        &["thrust/device_vector.h", "thrust/device_ptr.h", "thrust/host_vector.h", "thrust/sort.h"],
    ),
    ("libcu++", &[], &["cuda/atomic", "cuda/barrier", "cuda/pipeline"]),
    ("hipBLAS", &["hipblas"], &["hipblas.h", "hipblas/hipblas.h"]),
    ("hipFFT", &["hipfft"], &["hipfft.h", "hipfft/hipfft.h"]),
    ("hipRAND", &["hiprand"], &["hiprand.h", "hiprand/hiprand.h", "hiprand/hiprand_kernel.h"]),
    ("hipRTC", &["hiprtc"], &["hip/hiprtc.h"]),
    ("hipSPARSE", &["hipsparse"], &["hipsparse.h", "hipsparse/hipsparse.h"]),
    ("rocBLAS", &["rocblas"], &["rocblas.h", "rocblas/rocblas.h"]),
];

/// querk's own library stands for these.
const RUNTIMES: &[&str] = &["cuda", "cudart", "cudart_static", "cudadevrt", "amdhip64"];

pub(crate) fn is_runtime(link_flag: &str) -> bool {
    link_flag.strip_prefix("-l").is_some_and(|name| RUNTIMES.contains(&name))
}

/// A vendor's build of one would need the vendor's driver, even if it were installed.
pub(crate) fn check_library(link_flag: &str) -> Result {
    let file = link_flag.strip_prefix("-l").unwrap_or_default().trim_end_matches("_static");
    match LIBRARIES.iter().find(|(_, files, _)| files.contains(&file)) {
        Some((name, ..)) => {
            Err(Error::Failed(format!("cannot link `{link_flag}`: querk has no {name}")))
        }
        None => Ok(()),
    }
}

/// Each header's name, and a text that only fails.
pub(crate) fn headers() -> impl Iterator<Item = (&'static str, String)> {
    LIBRARIES.iter().flat_map(|(name, _, headers)| {
        // A fatal error, unlike `#error`, spares the user one for each name that is then unknown.
        let text = format!("#error querk has no {name}\n#include <querk has no {name}>\n");
        headers.iter().map(move |&header| (header, text.clone()))
    })
}
