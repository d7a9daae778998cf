//! Tests that run the binary.

#[cfg(target_os = "linux")]
mod cc;
mod check;
mod clspv;
mod cmake;
mod compile;
mod depfile;
#[cfg(target_os = "linux")]
mod exec;
mod explain;
mod founding;
#[cfg(target_os = "linux")]
mod hosts;
#[cfg(unix)]
mod interrupted;
#[cfg(target_os = "linux")]
mod limited;
#[cfg(unix)]
mod lost_files;
#[cfg(target_os = "linux")]
mod manual;
mod opencl;
mod opt;
mod opt_damaged;
mod opt_equivalence;
mod opt_extensions;
mod opt_flags;
mod opt_hlsl;
mod opt_lines;
mod projects;
mod rebuild;
mod reflection_json;
mod reproducible;
mod run_arguments;
mod run_comparison;
mod run_names;
mod run_pointers;
mod run_random;
mod run_timing;
mod run_warps;
mod shader_values;
mod shaders;
mod stored;
mod support;
mod watch;
