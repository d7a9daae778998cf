//! Judges a module from outside: `spirv-val` says whether it is valid, lavapipe or PoCL runs
//! it, and recorded answers or the host's C compiler say what it should compute. The interpreter
//! judges each pass, and is itself checked against those.
//!
//! This crate is internal to querk's tests and tasks. Callers give it the compiler as a function.

mod benchmark;
mod case;
mod clang;
mod cpp;
mod device;
mod differential;
mod equivalence;
mod generate;
mod glsl;
mod hunt;
mod interface;
mod interpret;
mod ir_case;
mod launch;
mod lines;
mod nests;
mod oracle;
mod pocl;
mod render;
#[expect(unsafe_code, reason = "shaders need Vulkan calls that the runtime does not make")]
mod shader;
mod sweep;
mod tool;
mod validate;
mod variants;
mod warps;

use std::path::{Path, PathBuf};

pub use benchmark::{Benchmark, benchmarks};
pub use case::{Case, execution_cases};
pub use clang::{CLANG, generated_llvm_ir, llvm_ir};
pub use cpp::{check_cpp_seeds, generate_cpp};
pub use device::{
    launch_on_test_device, run_as_command, run_test_kernel, vulkan_device, vulkan_device_name,
};
pub use differential::{check_opencl_seeds, check_seeds};
pub use equivalence::{Trial, check_glsl_seeds, generated_module};
pub use generate::generate;
pub use glsl::generate_glsl;
pub use hunt::{
    Lower, Tally, check_interpreted_programs, check_nest_seeds, check_pass_seeds, check_passes,
    pass_subject, test_arguments,
};
pub use interface::check_same_interface;
pub use interpret::{Interpreted, Lowered, interpret};
pub use ir_case::{IrCase, kernel_of};
pub use launch::KernelLaunch;
pub use lines::{SourceLine, located_instructions, source_lines};
pub use nests::NestKernel;
pub use pocl::{
    OPENCL_FLAG, POCL_NAME, VULKAN_FLAG, in_pocl_process, on_each_target, pocl, pocl_loader,
    pocl_prefix,
};
pub use render::{Scene, image_difference};
pub use shader::{Descriptor, ShaderInputs, run_shader};
pub use sweep::{Format, Measurement, Sweep};
pub use validate::{
    assemble, compile_glsl, peer_optimize, validate, validate_for, validator_version,
};
pub use variants::{check_variant_seeds, variant_subject};
pub use warps::{WarpKernel, check_warp_seeds};

/// The flags that make `global` and `constant` pointers device addresses.
pub const PHYSICAL_FLAGS: [&str; 2] = ["-arch=spir64", "-physical-storage-buffers"];

/// The repository's `test-data` folder.
pub fn test_data() -> PathBuf {
    let crate_folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    crate_folder.ancestors().nth(2).expect("the crate is in crates/").join("test-data")
}
