//! What a command line asks for.

use std::path::{Path, PathBuf};

use querk_base::{Frontend, has_extension};

/// The name under which querk was called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persona {
    Querk,
    Nvcc,
    Hipcc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Cuda,
    Hip,
    Cpp,
    C,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// `-E`, or `-M` and its kin.
    Preprocess,
    /// To a file with this extension.
    Compile(&'static str),
    DeviceLink,
    Archive,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Query {
    Help,
    Version,
    Toolkit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    /// None for a C++ file that is HIP if it includes HIP's header.
    pub(crate) language: Option<Language>,
}

/// The linker minds their order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum LinkItem {
    Source(Source),
    /// An object, a library or a flag.
    Word(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Invocation {
    pub(crate) persona: Persona,
    pub(crate) action: Action,
    pub(crate) query: Option<Query>,
    pub(crate) items: Vec<LinkItem>,
    pub(crate) output: Option<PathBuf>,
    /// `-D`, `-I` and their kin, each with its value.
    pub(crate) preprocessor: Vec<(&'static str, String)>,
    /// As in `c++17`.
    pub(crate) standard: Option<String>,
    /// For clang, when it compiles the host's side and when it links.
    pub(crate) host_flags: Vec<String>,
    pub(crate) dependency_flags: Vec<String>,
    /// The lowest that was named, as `__CUDA_ARCH__` has it.
    pub(crate) architecture: Option<u32>,
    pub(crate) maths: Maths,
    pub(crate) is_relocatable: bool,
    pub(crate) frontend: Frontend,
    pub(crate) clang: Option<PathBuf>,
    pub(crate) is_verbose: bool,
}

/// The device's arithmetic on floats. The defaults are nvcc's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Maths {
    pub(crate) contracts: bool,
    pub(crate) rounds_division: bool,
    pub(crate) rounds_sqrt: bool,
    pub(crate) has_fast_functions: bool,
}

impl Maths {
    const EXACT: Maths = Maths {
        contracts: true,
        rounds_division: true,
        rounds_sqrt: true,
        has_fast_functions: false,
    };

    pub(crate) const FAST: Maths = Maths {
        contracts: true,
        rounds_division: false,
        rounds_sqrt: false,
        has_fast_functions: true,
    };
}

/// Compute capability 6.0 has the shuffles, halves and atomics that querk has, and no tensor cores.
const OLDEST_ARCHITECTURE: u32 = 600;

impl Invocation {
    pub(crate) fn new(persona: Persona) -> Invocation {
        Invocation {
            persona,
            action: Action::Link,
            query: None,
            items: Vec::new(),
            output: None,
            preprocessor: Vec::new(),
            standard: None,
            // hipcc optimises unless it is told not to, and nvcc leaves the host's code as it is.
            host_flags: (persona == Persona::Hipcc).then(|| "-O3".to_owned()).into_iter().collect(),
            dependency_flags: Vec::new(),
            architecture: None,
            maths: Maths::EXACT,
            is_relocatable: false,
            frontend: Frontend::Clang,
            clang: None,
            is_verbose: false,
        }
    }

    pub(crate) fn architecture(&self) -> u32 {
        self.architecture.unwrap_or(0).max(OLDEST_ARCHITECTURE)
    }

    /// A file on the command line, in the language of the last `-x` or else by its extension.
    pub(crate) fn item(&self, word: &str, language: Option<Language>) -> LinkItem {
        let path = Path::new(word);
        let is_binary = has_extension(path, &["o", "obj", "a", "so"]) || word.contains(".so.");
        let is_cpp = has_extension(path, &["cpp", "cc", "cxx", "c++"]) || word.ends_with(".C");
        let language = match self.persona {
            _ if is_binary => return LinkItem::Word(word.to_owned()),
            _ if language.is_some() => language,
            Persona::Hipcc if is_cpp || has_extension(path, &["cu"]) => Some(Language::Hip),
            Persona::Nvcc if is_cpp => Some(Language::Cpp),
            _ if is_cpp => None,
            _ if has_extension(path, &["cu"]) => Some(Language::Cuda),
            _ if has_extension(path, &["hip"]) => Some(Language::Hip),
            _ if has_extension(path, &["c"]) => Some(Language::C),
            _ => return LinkItem::Word(word.to_owned()),
        };
        LinkItem::Source(Source { path: path.to_owned(), language })
    }
}

impl LinkItem {
    pub(crate) fn source(&self) -> Option<&Source> {
        if let LinkItem::Source(source) = self { Some(source) } else { None }
    }
}
