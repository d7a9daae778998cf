//! querk's whole-process CPU time, from source to SPIR-V, beside `clang -O2`'s from source to bitcode.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use querk_testkit::CLANG;
use xshell::Shell;

use super::{Compiler, TARGETS, Variant};
use crate::bench::{geometric_mean, measure, median};
use crate::repository;

const CLANG_FLAGS: &str = "-x hip -std=c++17 --offload=spirv64 --cuda-device-only -nogpulib \
    -nogpuinc -O2 -c -emit-llvm -w -D__QUERK_WARP_SIZE__=32 -include hip/hip_runtime.h";

/// Stand-ins for the headers that bring in the host's C++ library and the host API. With them clang
/// reads only the device API.
const DEVICE_ONLY: [(&str, &str); 3] = [
    ("querk/clang_library.h", "#include <std/math.h>\n"),
    ("querk/host_maths.h", ""),
    ("querk/host/runtime.h", ""),
];

pub(super) fn compare(compiler: &Compiler<'_>, variants: &[Variant], runs: u32) -> Result<()> {
    let (shell, stand_ins) = (Shell::new()?, tempfile::tempdir()?);
    for (header, text) in DEVICE_ONLY {
        shell.write_file(stand_ins.path().join(header), text)?;
    }
    let headers = repository().join("crates/querk-base/hip");

    println!("\n{:28}    querk µs    clang µs   ratio   device µs   ratio", "file");
    let mut ratios = Vec::new();
    for variant in variants {
        let commands = [
            compiler.command(variant, TARGETS[0]),
            clang(variant, &[&headers], compiler.output),
            clang(variant, &[stand_ins.path(), &headers], compiler.output),
        ];
        let [own, whole, device] = commands.map(|it| cpu_micros(it, compiler.sources, runs));
        let (own, whole, device) = (own?, whole?, device?);
        let ratio = [whole / own, device / own];
        println!(
            "{:28}{own:12.0}{whole:12.0}{:8.1}{device:12.0}{:8.1}",
            variant.file, ratio[0], ratio[1]
        );
        ratios.push(ratio);
    }
    println!();
    for (column, peer) in ["all of the HIP headers", "only the device API"].iter().enumerate() {
        let ratios = || ratios.iter().map(|row| row[column]);
        if let Some((mean, count)) = geometric_mean(ratios()) {
            let worst = ratios().fold(f64::INFINITY, f64::min);
            println!(
                "clang's time over querk's, with {peer}: {mean:.1} (geometric mean of {count}), \
                 at worst {worst:.1}"
            );
        }
    }
    Ok(())
}

fn clang(variant: &Variant, include_dirs: &[&Path], output: &Path) -> Command {
    let mut command = Command::new(CLANG);
    command.args(CLANG_FLAGS.split_whitespace()).args(&variant.defines);
    for folder in include_dirs {
        command.arg("-I").arg(folder);
    }
    command.arg(variant.file).arg("-o").arg(output);
    command
}

fn cpu_micros(mut command: Command, folder: &Path, runs: u32) -> Result<f64> {
    let sample = median((0..runs).map(|_| measure(&mut command, folder)).collect::<Result<_>>()?);
    ensure!(sample.succeeded, "this failed in {}: {command:?}", folder.display());
    Ok(sample.cpu_micros)
}
