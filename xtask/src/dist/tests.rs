//! Installs the archive and the wheel of the debug build, in a folder whose name has a space.

use std::collections::BTreeSet;

use walkdir::WalkDir;

use super::*;
use crate::python;

/// Prints the number of querk's platforms, and what a kernel gives on the first.
const OPENCL_HOST: &str = r#"
import numpy, pyopencl as cl
platforms = [it for it in cl.get_platforms() if it.name == "querk"]
context = cl.Context(platforms[0].get_devices())
queue, squares = cl.CommandQueue(context), numpy.zeros(4, "int32")
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, squares.nbytes)
source = "kernel void square(global int *out) { int i = get_global_id(0); out[i] = i * i; }"
cl.Program(context, source).build().square(queue, (4,), None, buffer)
cl.enqueue_copy(queue, squares, buffer)
print(len(platforms), squares)
"#;

/// pip checks no hashes when it installs.
const CHECK_RECORD: &str = r#"
import base64, csv, hashlib, sys, zipfile
wheel = zipfile.ZipFile(sys.argv[1])
names = wheel.namelist()
rows = list(csv.reader(wheel.read(names[-1]).decode().splitlines()))
assert [row[0] for row in rows] == names and rows.pop() == [names[-1], "", ""]
for name, digest, size in rows:
    contents = wheel.read(name)
    expected = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
    assert (digest, int(size)) == ("sha256=" + expected.decode(), len(contents)), name
"#;

fn files_under(folder: &Path) -> BTreeSet<PathBuf> {
    WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path()).collect()
}

/// Most of a debug build is symbols, which would take long to compress.
fn stripped_build(shell: &Shell) -> Result<PathBuf> {
    let this_test = std::env::current_exe()?;
    let built = this_test.ancestors().nth(2).expect("a test is in `deps`");
    let folder = shell.create_dir("build")?;
    for name in ["querk", "querk-clspv", &::querk::driver_name(), &::querk::runtime_name()] {
        let (binary, copy) = (built.join(name), folder.join(name));
        cmd!(shell, "strip {binary} -o {copy}").run()?;
    }
    Ok(folder.join("querk"))
}

fn compiles_a_kernel_and_a_cuda_program(shell: &Shell, programs: &Path) -> Result<()> {
    let (querk, clspv) = (programs.join("querk"), programs.join("querk-clspv"));
    let kernel = querk_testkit::test_data().join("examples/saxpy.cl");
    for compile in [cmd!(shell, "{querk} compile"), cmd!(shell, "{clspv}")] {
        compile.arg(&kernel).args(["-o", "saxpy.spv"]).run()?;
        let module = shell.current_dir().join("saxpy.spv");
        querk_testkit::validate(&crate::querk::read_module(&module)?)?;
        shell.remove_path(module)?;
    }
    let sources = ["norm.cu", "square.cu", "main.cpp"];
    let sources = sources.map(|name| repository().join("examples/cuda").join(name));
    cmd!(shell, "{querk} cc -rdc=true {sources...} -o norm").run()?;
    assert_eq!(cmd!(shell, "./norm").read()?, "300");
    Ok(())
}

/// It is one test, because packing takes most of its time.
#[test]
fn the_archive_and_the_wheel_work_far_from_the_build() -> Result<()> {
    let (shell, folder) = (Shell::new()?, tempfile::TempDir::with_prefix("my folder")?);
    let (here, pyopencl) = (folder.path(), python::pyopencl_wheels()?);
    shell.change_dir(here);
    // Cargo has set this to the folder of the build.
    shell.set_var("LD_LIBRARY_PATH", "");
    shell.set_var("XDG_CACHE_HOME", here.join("cache"));
    shell.set_var("QUERK_DEVICE", querk_testkit::vulkan_device_name());
    // This stands for the system's folder, so that no driver of the machine takes part.
    let vendors = shell.create_dir("vendors")?;
    shell.set_var("OCL_ICD_VENDORS", &vendors);
    let [archive, wheel] = &pack(&shell, &stripped_build(&shell)?, here)?[..] else {
        panic!("there is an archive and a wheel");
    };
    shell.remove_path("build")?;
    cmd!(shell, "python3 -c {CHECK_RECORD} {wheel}").run()?;
    assert!(wheel.to_string_lossy().contains("-py3-none-manylinux_2_"), "{wheel:?}");

    cmd!(shell, "python3 -m venv --without-pip env").run()?;
    let (python, pip) = (here.join("env/bin/python"), python::pip()?);
    let pip = || cmd!(shell, "{pip} --quiet --disable-pip-version-check --python {python}");
    let install = || pip().args(["install", "--no-compile", "--no-index"]);
    let host = [python.as_os_str(), "-Bc".as_ref(), OPENCL_HOST.as_ref()];
    let host_alone = || cmd!(shell, "env {host...}").read();

    let before = files_under(&here.join("env"));
    install().arg(wheel).run()?;
    pip().args(["uninstall", "--yes", "querk"]).run()?;
    let mut left = &files_under(&here.join("env")) - &before;
    // pip leaves folders such as `share`, which have only had other folders in them.
    left.retain(|it| !it.is_dir() || it.ends_with("pyopencl"));
    assert_eq!(left, BTreeSet::new());

    install().arg("--find-links").arg(pyopencl).arg("pyopencl").run()?;
    let unpacked = shell.create_dir("unpacked")?;
    cmd!(shell, "tar -xzf {archive} --strip-components=1 -C {unpacked}").run()?;
    compiles_a_kernel_and_a_cuda_program(&shell, &unpacked.join("bin"))?;
    assert_eq!(cmd!(shell, "unpacked/bin/querk exec -- {host...}").read()?, "1 [0 1 4 9]");

    install().arg(wheel).run()?;
    compiles_a_kernel_and_a_cuda_program(&shell, &here.join("env/bin"))?;
    assert_eq!(host_alone()?, "1 [0 1 4 9]");
    // The loader now has the driver that `exec` names, and the wheel's copy too.
    assert_eq!(cmd!(shell, "env/bin/querk exec -- {host...}").read()?, "1 [0 1 4 9]");
    // A driver that is registered for the system is still listed.
    let registered = unpacked.join("lib").join(::querk::driver_name());
    shell.write_file(vendors.join("other.icd"), registered.as_os_str().as_encoded_bytes())?;
    assert_eq!(host_alone()?, "2 [0 1 4 9]");
    Ok(())
}
