//! `cargo xtask test`.

use anyhow::Result;
use querk_run::Device;
use xshell::{Shell, cmd};

use crate::repository;
use crate::requirements::{
    OPENCL_LOADER, PROCPS, ROCPRIM, Requirement, has_library, install_missing, runs,
};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Passed on to `cargo test --workspace`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

/// What any test that runs a module needs.
pub(crate) const JUDGES: [Requirement; 5] = [
    Requirement {
        description: "SPIRV-Tools (spirv-val, spirv-as and spirv-opt)",
        debian_packages: &["spirv-tools"],
        is_met: |shell| ["spirv-val", "spirv-as", "spirv-opt"].iter().all(|tool| runs(shell, tool)),
    },
    Requirement {
        description: "the Vulkan loader with Mesa's lavapipe driver",
        debian_packages: &["libvulkan1", "mesa-vulkan-drivers"],
        is_met: |_| Device::open(Some(&querk_testkit::vulkan_device_name())).is_ok(),
    },
    Requirement {
        description: "the Vulkan validation layer",
        debian_packages: &["vulkan-validationlayers"],
        is_met: |_| Device::open_validated(Some(&querk_testkit::vulkan_device_name())).is_ok(),
    },
    Requirement {
        description: "a C compiler (cc)",
        debian_packages: &["gcc", "libc6-dev"],
        is_met: |shell| runs(shell, "cc"),
    },
    PROCPS,
];

const REQUIREMENTS: [Requirement; 6] = [
    Requirement {
        description: "glslang (glslangValidator)",
        debian_packages: &["glslang-tools"],
        is_met: |shell| runs(shell, "glslangValidator"),
    },
    OPENCL_LOADER,
    Requirement {
        description: "clinfo, and OpenCL's headers and library, which the manual's examples use",
        debian_packages: &["clinfo", "ocl-icd-opencl-dev"],
        is_met: |shell| runs(shell, "clinfo") && has_library("libOpenCL.so"),
    },
    Requirement {
        description: "clang 19, which writes LLVM IR and compiles HIP",
        debian_packages: &[querk_testkit::CLANG],
        is_met: |shell| runs(shell, querk_testkit::CLANG),
    },
    ROCPRIM,
    Requirement {
        description: "Make, Ninja and CMake, which read querk's depfiles",
        debian_packages: &["make", "ninja-build", "cmake"],
        is_met: |shell| ["make", "ninja", "cmake"].iter().all(|tool| runs(shell, tool)),
    },
];

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(repository());
    install_missing(&shell, &JUDGES)?;
    install_missing(&shell, &REQUIREMENTS)?;
    crate::pocl::install_if_missing(&shell)?;
    crate::python::pyopencl_wheels()?;
    let (cargo, arguments) = (env!("CARGO"), &options.arguments);
    // For an integration test, Cargo builds a package's programs but not its shared library.
    let profile = arguments.iter().filter(|it| *it == "--release");
    cmd!(shell, "{cargo} build --workspace --lib {profile...}").run()?;
    Ok(cmd!(shell, "{cargo} test --workspace {arguments...}").run()?)
}
