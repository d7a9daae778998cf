//! From one source file to an object.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{self, Path};
use std::process::{Command, Stdio};

use querk_base::hip::RUNTIME;
use querk_base::llvm_tools::clang::{HIP_FLAGS, LENIENT_FLAGS};

use crate::clang::verdict;
use crate::invocation::{Action, Language, Persona, Source};
use crate::{Result, Session, cannot};

/// The CUDA that the headers follow. CMake reads the compiler's version from these.
const CUDA_MACROS: [&str; 6] = [
    "-D__CUDACC__=1",
    "-D__NVCC__=1",
    "-D__CUDACC_VER_MAJOR__=12",
    "-D__CUDACC_VER_MINOR__=4",
    "-D__CUDACC_VER_BUILD__=0",
    "-U__HIPCC__",
];

/// Libraries such as hipCUB pick rocPRIM by these, and the headers give what that expects.
const HIP_MACROS: [&str; 2] = ["-D__HIP_PLATFORM_AMD__=1", "-D__HIP_PLATFORM_HCC__=1"];

/// A folder with one of these has a vendor's headers, which must not hide querk's.
const VENDOR_HEADERS: [&str; 2] = ["crt/host_defines.h", "hip/amd_detail"];

/// The standards that are too old for querk's headers.
const OLD_STANDARDS: [&str; 6] = ["++98", "++03", "++0x", "++11", "++1y", "++14"];

impl Session<'_> {
    pub(crate) fn preprocess(&self, source: &Source) -> Result {
        let mut command = self.host_command(source, self.language_of(source)?);
        command.arg("-E").args(&self.invocation.dependency_flags);
        command.args(self.invocation.output.iter().flat_map(|it| [Path::new("-o"), it]));
        self.clang.run(&mut command)
    }

    pub(crate) fn compile(&self, source: &Source, object: &Path) -> Result {
        let language = self.language_of(source)?;
        let mut host = self.host_command(source, language);
        let is_assembly = self.invocation.action == Action::Compile("s");
        host.arg(if is_assembly { "-S" } else { "-c" }).arg("-o").arg(object);
        host.args(&self.invocation.dependency_flags);
        if matches!(language, Language::C | Language::Cpp) {
            return self.clang.run(&mut host);
        }
        self.add_registration(&mut host, source, object);
        let result = self.compile_both_sides(host, source, language);
        // The host's side may have been finished, and make would then take the object for a good one.
        if result.is_err() && object.is_file() {
            _ = fs::remove_file(object);
        }
        result
    }

    /// clang opens the file that it embeds only when it has generated the host's code. So that file is
    /// a pipe, and the two sides are compiled at once.
    fn compile_both_sides(&self, mut host: Command, source: &Source, language: Language) -> Result {
        let mut messages = tempfile::tempfile().map_err(cannot("make a temporary file"))?;
        let for_clang = File::try_clone(&messages).map_err(cannot("make a temporary file"))?;
        host.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/stdin"]);
        let mut child = self.clang.start(host.stdin(Stdio::piped()).stderr(for_clang))?;
        let code = self.device_code(source, language).inspect_err(|_| {
            // Its errors are likely to be the same ones.
            _ = child.kill();
            _ = child.wait();
        })?;
        // This fails if clang has found an error, or if the file has no kernel and no variable.
        _ = child.stdin.take().expect("it is a pipe").write_all(&code);
        let status = child.wait();
        _ = messages.rewind().and_then(|()| io::copy(&mut messages, &mut io::stderr()));
        verdict(status)
    }

    /// clang names a few symbols after a number that must differ from object to object.
    fn add_registration(&self, host: &mut Command, source: &Source, object: &Path) {
        let name = object.file_name().unwrap_or_default();
        let place = path::absolute(&source.path).unwrap_or_default().join(name);
        let unit = format!("{:x}", md5::compute(place.as_os_str().as_encoded_bytes()));
        host.args(["-fuse-cuid=none", "-Xclang", &format!("-cuid={unit}")]);
        if self.invocation.is_relocatable {
            // The host can then name another file's variable. The toolkit's prelude needs the name
            // that clang derives from the number.
            let digest = md5::compute(&unit).0;
            let number = u64::from_le_bytes(*digest.first_chunk().expect("a digest has 16 bytes"));
            host.args([
                "-Xclang",
                "-fgpu-rdc",
                &format!("-D__QUERK_HANDLE__=\"__hip_gpubin_handle_{number:x}\""),
            ]);
        }
    }

    /// hipcc takes any C++ file for HIP, and nvcc takes none. Under querk's own name, HIP's header
    /// decides.
    fn language_of(&self, source: &Source) -> Result<Language> {
        if let Some(language) = source.language {
            return Ok(language);
        }
        let mut command = self.host_command(source, Language::Cpp);
        command.args(HIP_MACROS).args(["-M", "-MG"]).stdout(Stdio::piped()).stderr(Stdio::null());
        // If this fails, so will the compile, which then says why.
        let listed = self.clang.start(&mut command)?.wait_with_output();
        let listed = listed.map_err(cannot("read clang's output"))?.stdout;
        let is_hip = String::from_utf8_lossy(&listed).contains(&format!("/include/{RUNTIME}"));
        Ok(if is_hip { Language::Hip } else { Language::Cpp })
    }

    pub(crate) fn host_command(&self, source: &Source, language: Language) -> Command {
        let mut command = self.command_for(source, language);
        if matches!(language, Language::Cuda | Language::Hip) {
            command.arg("--cuda-host-only");
        }
        command.args(&self.invocation.host_flags);
        command
    }

    /// With all the flags that the host's side and the device's have in common.
    pub(crate) fn command_for(&self, source: &Source, language: Language) -> Command {
        let (invocation, toolkit, mut command) =
            (self.invocation, &self.toolkit, self.clang.command());
        command.args(self.installation.is_colored.then_some("-fcolor-diagnostics"));
        command.arg("-isystem").arg(toolkit.include()).arg("-idirafter").arg(toolkit.absent());
        command.arg(format!("-D__QUERK_ARCH__={}", invocation.architecture()));
        command.args(LENIENT_FLAGS.split_whitespace());
        let standard = invocation
            .standard
            .as_deref()
            .filter(|it| it.contains("++") != (language == Language::C));
        match language {
            Language::C | Language::Cpp => {
                command.args(["-x", if language == Language::C { "c" } else { "c++" }]);
                command.args(standard.map(|it| format!("-std={it}")));
                command.args(HIP_MACROS.iter().filter(|_| invocation.persona == Persona::Hipcc));
            }
            Language::Cuda | Language::Hip => {
                let standard =
                    standard.filter(|it| !OLD_STANDARDS.iter().any(|old| it.ends_with(old)));
                command.args(HIP_FLAGS.split_whitespace()).arg("--no-offload-new-driver");
                command.arg(format!("-std={}", standard.unwrap_or("gnu++17")));
                command.arg("-D__QUERK_WARP_SIZE__=32").args(self.language_macros(language));
                command.arg("-include").arg(toolkit.prelude());
            }
        }
        command.args(self.preprocessor_flags().flat_map(|(flag, value)| [flag, value]));
        command.arg(&source.path);
        command
    }

    /// For both front ends.
    pub(crate) fn language_macros(&self, language: Language) -> Vec<&'static str> {
        let mut macros = vec!["-D__QUERK_CC__=1"];
        if language == Language::Cuda {
            macros.extend(CUDA_MACROS);
            macros.extend(self.invocation.is_relocatable.then_some("-D__CUDACC_RDC__=1"));
            macros.extend(["-D__CUDACC_EXTENDED_LAMBDA__=1", "-D__CUDACC_RELAXED_CONSTEXPR__=1"]);
        } else {
            macros.extend(HIP_MACROS.into_iter().chain(["-U__CUDACC__"]));
        }
        macros
    }

    pub(crate) fn preprocessor_flags(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_vendors =
            |folder: &str| VENDOR_HEADERS.iter().any(|it| Path::new(folder).join(it).exists());
        let flags =
            self.invocation.preprocessor.iter().map(|(flag, value)| (*flag, value.as_str()));
        flags
            .filter(move |&(flag, value)| !(matches!(flag, "-I" | "-isystem") && is_vendors(value)))
    }
}
