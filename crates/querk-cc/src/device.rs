//! The device's side of a file: reading it with either front end, and checking it.

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use querk_base::llvm_tools::clang::{EMBEDDED, device_flags};
use querk_base::{Code, Diagnostic, Frontend, SourceFile, Style, Unit};
use querk_program::{DeviceCode, find_kernel};
use querk_queries::{Compiler, ProgramOutline};

use crate::clang::verdict;
use crate::invocation::{Language, Maths, Source};
use crate::{Error, Result, Session, cannot, ptx_operands};

/// The host's flags that change what a source means, so that the device's side needs them too.
const SHARED_FLAGS: &[&str] = &[
    "-Wno-",
    "-fopenmp",
    "-pthread",
    "-fno-exceptions",
    "-fno-rtti",
    "-fms-",
    "-fsigned-char",
    "-funsigned-char",
    "-fshort-",
    "-ftemplate-depth",
    "-fconstexpr-",
    "-fbracket-depth",
    "-fwrapv",
    "-ffile-prefix-map",
    "-fdebug-prefix-map",
    "-fdebug-compilation-dir",
    "-stdlib",
    "-nostdinc",
    "--sysroot=",
    "--gcc-",
];

/// The functions that `--use_fast_math` makes CUDA's intrinsics.
const FAST_FUNCTIONS: &str = "--use-native-builtins=sin,cos,tan,exp,log,log2,pow";

impl Session<'_> {
    /// What the host's object embeds.
    pub(crate) fn device_code(&self, source: &Source, language: Language) -> Result<Vec<u8>> {
        let code = match self.invocation.frontend {
            Frontend::Clang => self.through_clang(source, language)?,
            Frontend::Native => self.natively(source, language)?,
        };
        code.to_bytes().map_err(cannot(format_args!("embed {}", source.path.display())))
    }

    fn through_clang(&self, source: &Source, language: Language) -> Result<DeviceCode> {
        let mut command = self.command_for(source, language);
        // The host's pass reads device functions too, and gives the warnings about them.
        command.args(device_flags()).arg("-w").args(self.architecture_macro(language));
        command.arg(format!("-ffile-prefix-map={}={EMBEDDED}", self.toolkit.include().display()));
        let is_shared = |flag: &&String| SHARED_FLAGS.iter().any(|it| flag.starts_with(it));
        command.args(self.invocation.host_flags.iter().filter(is_shared));
        command.args((!self.invocation.maths.contracts).then_some("-ffp-contract=off"));
        let code = DeviceCode {
            path: PathBuf::from(format!("<the device code of {}>", source.path.display())),
            flags: own_flags(self.invocation.maths, "--frontend=clang"),
            is_relocatable: self.invocation.is_relocatable,
            text: self.device_ir(command, source)?,
            headers: Vec::new(),
        };
        self.check(std::slice::from_ref(&code), code.is_relocatable).map(|_| code)
    }

    fn device_ir(&self, mut command: Command, source: &Source) -> Result<String> {
        let child = self.clang.start(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let output = child.wait_with_output().map_err(cannot("read clang's output"))?;
        if !String::from_utf8_lossy(&output.stderr).contains(ptx_operands::COMPLAINT) {
            _ = io::stderr().write_all(&output.stderr);
            verdict(Ok(output.status))?;
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let mut file = tempfile::NamedTempFile::new().map_err(cannot("make a temporary file"))?;
        let mut again = ptx_operands::for_preprocessed(&command, &source.path, file.path());
        let text = self
            .clang
            .read(command.args(["-E", "--no-gpu-bundle-output"]).stderr(Stdio::inherit()))?;
        file.write_all(ptx_operands::with_plain_constraints(&text).as_bytes())
            .map_err(cannot("write a temporary file"))?;
        self.clang.read(&mut again)
    }

    /// The native front end cannot follow all host code, so clang says which kernels that launches.
    fn natively(&self, source: &Source, language: Language) -> Result<DeviceCode> {
        let mut command = self.host_command(source, language);
        command.args(["-w", "-S", "-emit-llvm", "-o", "-", "-Xclang", "-disable-llvm-passes"]);
        let host = self.clang.read(&mut command)?;
        let kernels: Vec<&str> = host.lines().filter_map(kernel_of_handle).collect();

        let absolute =
            |path: &Path| path::absolute(path).map_err(cannot("find the current folder"));
        let mut flags = own_flags(self.invocation.maths, "--frontend=native");
        flags.extend(self.language_macros(language).into_iter().map(str::to_owned));
        flags.push(self.architecture_macro(language).unwrap_or("-U__CUDA_ARCH__".to_owned()));
        for (flag, value) in self.preprocessor_flags() {
            let whole = || absolute(Path::new(value)).map(|it| it.display().to_string());
            flags.extend(match flag {
                "-D" | "-U" => [flag.to_owned(), value.to_owned()],
                "-include" if !Path::new(value).exists() => [flag.to_owned(), value.to_owned()],
                "-include" => [flag.to_owned(), whole()?],
                _ => ["-I".to_owned(), whole()?],
            });
        }
        let instances = kernels.iter().filter_map(|it| querk_llvm::source_name(it));
        flags.extend(
            instances.filter(|it| it.ends_with('>')).map(|it| format!("--instantiate={it}")),
        );

        let (path, is_relocatable) = (absolute(&source.path)?, self.invocation.is_relocatable);
        let mut code =
            DeviceCode { path, flags, is_relocatable, text: String::new(), headers: Vec::new() };
        read_sources(&mut code)?;
        let Some(outline) = self.check(std::slice::from_ref(&code), is_relocatable)? else {
            return Ok(code);
        };
        match kernels.iter().find(|name| find_kernel(&outline.kernels, 0, name).is_none()) {
            None => Ok(code),
            Some(name) => Err(Error::Failed(format!(
                "{}: the native front end does not find the kernel `{}`; use `--frontend clang`",
                source.path.display(),
                querk_llvm::source_name(name).as_deref().unwrap_or(name),
            ))),
        }
    }

    fn architecture_macro(&self, language: Language) -> Option<String> {
        (language == Language::Cuda)
            .then(|| format!("-D__CUDA_ARCH__={}", self.invocation.architecture()))
    }

    /// Reports what would stop these members from running on any device. If they `will_be_linked`,
    /// they may use what they do not define, and then have no outline.
    pub(crate) fn check(
        &self,
        members: &[DeviceCode],
        will_be_linked: bool,
    ) -> Result<Option<ProgramOutline>> {
        let mut compiler = Compiler::new();
        let mut units = Vec::new();
        for member in members {
            for (path, text) in
                member.headers.iter().map(|it| (&it.0, &it.1)).chain([(&member.path, &member.text)])
            {
                compiler.set_text(path, text.as_str());
            }
            units.push(unit_of(&compiler, member)?);
        }
        let derived = compiler.outline(&units);
        let is_undefined =
            |it: &Diagnostic| matches!(it.code, Code::UndefinedFunction | Code::UndefinedVariable);
        // clang has given the warnings.
        let errors = derived
            .diagnostics
            .iter()
            .filter(|it| it.is_error() && !(will_be_linked && is_undefined(it)));
        let errors: Vec<&Diagnostic> = errors.collect();
        let style = if self.installation.is_colored { Style::Colored } else { Style::Plain };
        let folder = std::env::current_dir().unwrap_or_default();
        for error in &errors {
            _ = writeln!(
                io::stderr(),
                "{}\n",
                error.render_within(compiler.base(), style, &folder)
            );
        }
        if !members[0].is_relocatable && errors.iter().any(|it| is_undefined(it)) {
            _ = writeln!(
                io::stderr(),
                "note: device code can use another file's only with `-rdc=true`"
            );
        }
        if errors.is_empty() { Ok(derived.output) } else { Err(Error::Reported) }
    }
}

fn unit_of(compiler: &Compiler, code: &DeviceCode) -> Result<Unit> {
    let options = code.options().map_err(|error| Error::Usage(error.to_string()))?;
    Ok(compiler.unit(&code.path, &options))
}

/// Fills in the text and the headers from the disk.
fn read_sources(code: &mut DeviceCode) -> Result {
    let compiler = Compiler::new();
    let unit = unit_of(&compiler, code)?;
    let text =
        |path: &Path| SourceFile::open(compiler.base(), path).text(compiler.base()).to_owned();
    let mut files = compiler.inputs(unit).read.into_iter().map(|path| (text(&path), path));
    (code.text, code.path) = files.next().unwrap_or((String::new(), code.path.clone()));
    code.headers = files.map(|(text, path)| (path, text)).collect();
    Ok(())
}

fn own_flags(maths: Maths, frontend: &str) -> Vec<String> {
    let flags = [
        (true, frontend),
        (maths.rounds_division || maths.rounds_sqrt, "-cl-fp32-correctly-rounded-divide-sqrt"),
        (maths.has_fast_functions, FAST_FUNCTIONS),
    ];
    flags.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned()).collect()
}

/// In the host's IR, each kernel is a constant that has the kernel's name and points at its stub.
fn kernel_of_handle(line: &str) -> Option<&str> {
    let (name, definition) = line.strip_prefix('@')?.split_once(" = ")?;
    let (_, target) = definition.split_once("constant ptr @")?;
    target.contains("__device_stub__").then(|| name.trim_matches('"'))
}
