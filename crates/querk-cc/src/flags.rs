//! Reads the flags of nvcc and of hipcc. The latter are clang's, so clang gets any that is unknown here.

use std::collections::VecDeque;
use std::fs;

use querk_base::Frontend;

use crate::invocation::{Action, Invocation, Language, LinkItem, Maths, Persona, Query};
use crate::{Error, Result, absent, cannot};

pub const HELP: &str = "\
Builds CUDA and HIP programs that run on any Vulkan device

Usage: querk cc [FLAG...] FILE... [-o OUT]

It takes the flags of nvcc and of hipcc, and passes any other on to clang. Files are CUDA (.cu),
HIP (.hip), C++, C, objects and libraries. These flags are its own:

  --frontend clang|native  What reads the device's side [default: clang]
  --clang PATH             The clang to run [default: $QUERK_CLANG, or clang-19 or clang on PATH]
  --print-toolkit          Print a folder with bin/nvcc, bin/hipcc, include and lib64";

/// How deep one file of flags may name another.
const MAX_FLAG_FILES: usize = 64;

/// Each is its short name, and then its others. The value may be joined to the first.
const PREPROCESSOR_FLAGS: &[&[&str]] = &[
    &["-D", "--define-macro"],
    &["-U", "--undefine-macro"],
    &["-I", "--include-path"],
    &["-isystem", "--system-include"],
    &["-iquote"],
    &["-idirafter"],
    &["-include", "--pre-include"],
];

const HOST_FLAGS_WITH_VALUE: &[&str] =
    &["-Xclang", "-mllvm", "-imacros", "-isysroot", "--sysroot", "-target", "-B", "--param"];

/// They tune a vendor's back end, or ask for what querk always does.
const IGNORED: &[&str] = &[
    "-G",
    "--device-debug",
    "-lineinfo",
    "--generate-line-info",
    "-m64",
    "-keep",
    "--keep",
    "--save-temps",
    "-save-temps",
    "-extended-lambda",
    "--extended-lambda",
    "-expt-extended-lambda",
    "--expt-extended-lambda",
    "-expt-relaxed-constexpr",
    "--expt-relaxed-constexpr",
    "-restrict",
    "--restrict",
    "-forward-unknown-to-host-compiler",
    "--forward-unknown-to-host-compiler",
    "-forward-unknown-to-host-linker",
    "--forward-unknown-to-host-linker",
    "-forward-unknown-opts",
    "-Wno-deprecated-gpu-targets",
    "--Wno-deprecated-gpu-targets",
    "-allow-unsupported-compiler",
    "--allow-unsupported-compiler",
    "-res-usage",
    "--resource-usage",
    "-dlto",
    "-src-in-ptx",
    "--source-in-ptx",
    "-extra-device-vectorization",
    "--extra-device-vectorization",
    "--use-local-env",
    "-no-compress",
    "--no-compress",
    "-err-no",
    "--display-error-number",
    "--hip-link",
    "-munsafe-fp-atomics",
    "-mno-wavefrontsize64",
    "-mcumode",
    "-fno-gpu-rdc",
];

const IGNORED_WITH_VALUE: &[&str] = &[
    "-Xptxas",
    "--ptxas-options",
    "-Xnvlink",
    "--nvlink-options",
    "-Xcudafe",
    "-Xcicc",
    "-Xfatbin",
    "-maxrregcount",
    "--maxrregcount",
    "-ccbin",
    "--compiler-bindir",
    "-cudart",
    "--cudart",
    "-cudadevrt",
    "--cudadevrt",
    "-default-stream",
    "--default-stream",
    "-keep-dir",
    "--keep-dir",
    "-t",
    "--threads",
    "-code",
    "--gpu-code",
    "-diag-suppress",
    "--diag-suppress",
    "-diag-warn",
    "--diag-warn",
    "-dopt",
    "--dopt",
    "-split-compile",
    "--split-compile",
    "--machine",
    "--Werror",
    "-static-global-template-stub",
    "--offload-arch",
    "--amdgpu-target",
    "--rocm-path",
    "--hip-path",
    "--rocm-device-lib-path",
    "--cuda-path",
    "-Xarch_device",
];

/// What nvcc's `-Werror` takes as the next word. gcc's takes none.
const NVCC_WARNING_KINDS: &[&str] = &[
    "all-warnings",
    "cross-execution-space-call",
    "reorder",
    "deprecated-declarations",
    "ext-lambda",
];

const VENDOR_OUTPUTS: &[&str] = &[
    "-ptx",
    "--ptx",
    "-cubin",
    "--cubin",
    "-fatbin",
    "--fatbin",
    "--genco",
    "-optix-ir",
    "-cuda",
    "--cuda",
];

pub(crate) fn parse(persona: Persona, arguments: &[String]) -> Result<Invocation> {
    let mut parser = Parser {
        words: arguments.iter().cloned().collect(),
        invocation: Invocation::new(persona),
        language: None,
        inputs: Vec::new(),
        flag_files: 0,
    };
    while let Some(word) = parser.words.pop_front() {
        parser.word(&word)?;
    }
    parser.finish()
}

struct Parser {
    words: VecDeque<String>,
    invocation: Invocation,
    /// From the last `-x`.
    language: Option<Language>,
    /// Each word for the linker. A file comes with the language that was in force.
    inputs: Vec<(String, Option<Option<Language>>)>,
    flag_files: usize,
}

fn usage<T>(message: String) -> Result<T> {
    Err(Error::Usage(message))
}

impl Parser {
    /// The value of a flag that has one of these names, after `=` or as the next word.
    fn value(&mut self, word: &str, names: &[&str]) -> Result<Option<String>> {
        if names.contains(&word) {
            let missing = || Error::Usage(format!("`{word}` needs a value"));
            return self.words.pop_front().map(Some).ok_or_else(missing);
        }
        Ok(word.split_once('=').filter(|(name, _)| names.contains(name)).map(|it| it.1.to_owned()))
    }

    /// The same, but the value may also be joined to the first name.
    fn joined_value(&mut self, word: &str, names: &[&str]) -> Result<Option<String>> {
        Ok(self.value(word, names)?.or_else(|| word.strip_prefix(names[0]).map(str::to_owned)))
    }

    fn switch(&mut self, word: &str, names: &[&str]) -> Result<Option<bool>> {
        match self.value(word, names)?.as_deref() {
            None => Ok(None),
            Some("true" | "1") => Ok(Some(true)),
            Some("false" | "0") => Ok(Some(false)),
            Some(other) => usage(format!("`{}` takes true or false, not `{other}`", names[0])),
        }
    }

    fn word(&mut self, word: &str) -> Result {
        if let Some(path) = word.strip_prefix('@') {
            return self.read_flags(path);
        }
        if !word.starts_with('-') {
            self.inputs.push((word.to_owned(), Some(self.language)));
            return Ok(());
        }
        let is_known = self.plain_flag(word)?
            || self.maths_flag(word)?
            || self.flag_with_value(word)?
            || self.flag_with_joined_value(word)?;
        if !is_known {
            self.invocation.host_flags.push(word.to_owned());
        }
        Ok(())
    }

    fn read_flags(&mut self, path: &str) -> Result {
        self.flag_files += 1;
        if self.flag_files > MAX_FLAG_FILES {
            return usage(format!("{path}: there are more than {MAX_FLAG_FILES} files of flags"));
        }
        let text = fs::read_to_string(path).map_err(cannot(format_args!("read {path}")))?;
        self.insert(&querk_base::without_byte_order_mark(&text).replace('\r', ""))
    }

    /// Reads these words next.
    fn insert(&mut self, text: &str) -> Result {
        let Some(words) = shlex::split(text) else {
            return usage(format!("a quote is not closed in `{}`", text.trim()));
        };
        words.into_iter().rev().for_each(|word| self.words.push_front(word));
        Ok(())
    }

    fn plain_flag(&mut self, word: &str) -> Result<bool> {
        let it = &mut self.invocation;
        let compiles = if it.action == Action::Link { Action::Compile("o") } else { it.action };
        match word {
            "-c" | "--compile" | "-dw" | "--device-w" => it.action = compiles,
            "-dc" | "--device-c" => (it.action, it.is_relocatable) = (compiles, true),
            "-fgpu-rdc" => it.is_relocatable = true,
            "-S" => it.action = Action::Compile("s"),
            "-E" | "--preprocess" => it.action = Action::Preprocess,
            "-dlink" | "--device-link" => it.action = Action::DeviceLink,
            "-lib" | "--lib" => it.action = Action::Archive,
            "-M" | "-MM" => {
                it.action = Action::Preprocess;
                it.dependency_flags.push(word.to_owned());
            }
            "-MD" | "-MMD" | "-MP" | "-MG" => it.dependency_flags.push(word.to_owned()),
            "--generate-dependencies-with-compile" => it.dependency_flags.push("-MD".to_owned()),
            "--shared" | "--debug" | "--disable-warnings" => {
                let short =
                    [("--shared", "-shared"), ("--debug", "-g"), ("--disable-warnings", "-w")];
                it.host_flags
                    .extend(short.iter().filter(|it| it.0 == word).map(|it| it.1.to_owned()));
            }
            "-h" | "--help" => it.query = Some(Query::Help),
            "-V" | "--version" => it.query = Some(Query::Version),
            "--print-toolkit" => it.query = Some(Query::Toolkit),
            "-v" | "--verbose" => it.is_verbose = true,
            "-Werror" if self.words.front().is_some_and(|next| is_warning_kind(next)) => {
                self.words.pop_front();
            }
            _ if word.strip_prefix("-Werror=").is_some_and(is_warning_kind) => {}
            _ if word.starts_with("-Wl,") => self.inputs.push((word.to_owned(), None)),
            _ if VENDOR_OUTPUTS.contains(&word) => {
                return usage(format!(
                    "`{word}` asks for a vendor's code; `querk compile` writes a file's kernels as SPIR-V"
                ));
            }
            _ => return Ok(IGNORED.contains(&word)),
        }
        Ok(true)
    }

    fn maths_flag(&mut self, word: &str) -> Result<bool> {
        let mut maths = self.invocation.maths;
        if matches!(word, "-use_fast_math" | "--use_fast_math") {
            maths = Maths::FAST;
        } else if let Some(is_on) = self.switch(word, &["-fmad", "--fmad"])? {
            maths.contracts = is_on;
        } else if self.switch(word, &["-ftz", "--ftz"])?.is_some() {
            // It is about floats alone, and the device decides what happens to those.
        } else if let Some(is_on) = self.switch(word, &["-prec-div", "--prec-div"])? {
            maths.rounds_division = is_on;
        } else if let Some(is_on) = self.switch(word, &["-prec-sqrt", "--prec-sqrt"])? {
            maths.rounds_sqrt = is_on;
        } else {
            // hipcc's apply to both sides.
            match word {
                "-ffast-math" => self.invocation.maths = Maths::FAST,
                "-ffp-contract=off" => self.invocation.maths.contracts = false,
                _ => {}
            }
            return Ok(false);
        }
        self.invocation.maths = maths;
        Ok(true)
    }

    fn flag_with_value(&mut self, word: &str) -> Result<bool> {
        if let Some(standard) = self.value(word, &["-std", "--std"])? {
            self.invocation.standard = Some(standard);
        } else if let Some(is_on) = self.switch(word, &["-rdc", "--relocatable-device-code"])? {
            self.invocation.is_relocatable = is_on;
        } else if let Some(names) = self.value(word, ARCHITECTURE_FLAGS)? {
            let named = architectures(&names).chain(self.invocation.architecture);
            self.invocation.architecture = named.min();
        } else if let Some(list) =
            self.value(word, &["-Xcompiler", "--compiler-options", "-Xarch_host"])?
        {
            self.host_flags(&list)?;
        } else if let Some(list) = self.value(word, &["-Xlinker", "--linker-options"])? {
            // nvcc splits the value at commas, as `-Wl,` does, and a shell then splits it at spaces.
            let parts = shlex::split(&list).unwrap_or_default();
            self.inputs.extend(parts.iter().map(|part| (format!("-Wl,{part}"), None)));
        } else if let Some(path) = self.value(word, &["-optf", "--options-file"])? {
            self.read_flags(&path)?;
        } else if let Some(level) = self.value(word, &["--optimize"])? {
            self.invocation.host_flags.push(format!("-O{level}"));
        } else if let Some(name) = self.value(word, &["--frontend"])? {
            self.invocation.frontend = match name.as_str() {
                "clang" => Frontend::Clang,
                "native" => Frontend::Native,
                _ => return usage(format!("`--frontend` takes clang or native, not `{name}`")),
            };
        } else if let Some(path) = self.value(word, &["--clang"])? {
            self.invocation.clang = Some(path.into());
        } else if HOST_FLAGS_WITH_VALUE.contains(&word) {
            let value = self.value(word, &[word])?;
            self.invocation.host_flags.extend([word.to_owned()].into_iter().chain(value));
        } else {
            return Ok(self.value(word, IGNORED_WITH_VALUE)?.is_some());
        }
        Ok(true)
    }

    fn flag_with_joined_value(&mut self, word: &str) -> Result<bool> {
        for names in PREPROCESSOR_FLAGS {
            if let Some(value) = self.joined_value(word, names)? {
                self.invocation.preprocessor.push((names[0], value));
                return Ok(true);
            }
        }
        for flag in ["-MF", "-MT", "-MQ"] {
            if let Some(value) = self.joined_value(word, &[flag])? {
                self.invocation.dependency_flags.extend([flag.to_owned(), value]);
                return Ok(true);
            }
        }
        if let Some(path) = self.joined_value(word, &["-o", "--output-file"])? {
            self.invocation.output = Some(path.into());
        } else if let Some(folder) = self.joined_value(word, &["-L", "--library-path"])? {
            self.inputs.push((format!("-L{folder}"), None));
        } else if let Some(names) = self.joined_value(word, &["-l", "--library"])? {
            self.inputs.extend(names.split(',').map(|name| (format!("-l{name}"), None)));
        } else if let Some(name) = self.joined_value(word, &["-x", "--x"])? {
            self.language = match name.as_str() {
                "cu" | "cuda" => Some(Language::Cuda),
                "hip" => Some(Language::Hip),
                "c++" => Some(Language::Cpp),
                "c" => Some(Language::C),
                "none" => None,
                _ => return usage(format!("`-x` takes cu, hip, c++ or c, not `{name}`")),
            };
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The value of `-Xcompiler`. Macros and folders in it count for the device too, as under nvcc,
    /// which preprocesses both sides with the host's compiler.
    fn host_flags(&mut self, list: &str) -> Result {
        let parts = if list.starts_with("-Wl,") { list.to_owned() } else { list.replace(',', " ") };
        let (maths, waiting) = (self.invocation.maths, std::mem::take(&mut self.words));
        self.insert(&parts)?;
        while let Some(word) = self.words.pop_front() {
            self.word(&word)?;
        }
        (self.invocation.maths, self.words) = (maths, waiting);
        Ok(())
    }

    fn finish(self) -> Result<Invocation> {
        let Parser { mut invocation, language: last_language, inputs, .. } = self;
        for (word, language) in inputs {
            let item = match language {
                // nvcc's `-x` also applies to the files before it.
                Some(language) => invocation.item(&word, language.or(last_language)),
                None if invocation.action != Action::Link || absent::is_runtime(&word) => continue,
                None => absent::check_library(&word).map(|()| LinkItem::Word(word))?,
            };
            invocation.items.push(item);
        }
        let sources = invocation.items.iter().filter_map(LinkItem::source).count();
        match invocation.action {
            _ if invocation.query.is_some() => {}
            _ if invocation.items.is_empty() => return usage("there is no input file".to_owned()),
            Action::Compile(_) | Action::Preprocess if sources == 0 => {
                return usage("no input is a source file; `-x cu` makes any file one".to_owned());
            }
            Action::Compile(_) if sources > 1 && invocation.output.is_some() => {
                return usage("`-o` names one file, and there are several to compile".to_owned());
            }
            _ => {}
        }
        Ok(invocation)
    }
}

const ARCHITECTURE_FLAGS: &[&str] = &["-arch", "--gpu-architecture", "-gencode", "--generate-code"];

fn is_warning_kind(word: &str) -> bool {
    NVCC_WARNING_KINDS.iter().any(|kind| word.starts_with(kind))
}

/// Each `sm_86` or `compute_86` in the text, as 860.
fn architectures(text: &str) -> impl Iterator<Item = u32> {
    let names = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let numbers = names.filter_map(|it| it.strip_prefix("sm_").or(it.strip_prefix("compute_")));
    numbers.filter_map(|it| {
        it.trim_end_matches(char::is_alphabetic).parse::<u32>().ok()?.checked_mul(10)
    })
}

#[cfg(test)]
mod tests;
