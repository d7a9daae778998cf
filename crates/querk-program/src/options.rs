//! Which options a host may give, and which of querk's flags each stands for.

use std::path::Path;

use querk_base::{FlagError, Options};

use crate::words;

/// These may also be given when linking, and then apply to what is linked.
const LINK_FLAGS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
];

/// The others that have no value, and mean to querk what they mean to any driver.
const PLAIN_FLAGS: &[&str] = &[
    "-cl-single-precision-constant",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-opt-disable",
    "-cl-uniform-work-group-size",
    "-cl-mad-enable",
    "-w",
    "-Werror",
    "-g",
    "-O",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-Os",
    "-fno-polyhedral",
];

/// The value of each is the rest of its word, or else the next word.
const JOINED_FLAGS: &[&str] = &["-D", "-U", "-I", "-include"];

/// Liberties that querk does not take, and what it does anyway.
const IGNORED: &[&str] =
    &["-cl-strict-aliasing", "-cl-no-subgroup-ifp", "-cl-kernel-arg-info", "-O4", "-O5"];

/// Options that tune another vendor's compiler or choose its warnings. None changes a result.
const IGNORED_PREFIXES: &[&str] =
    &["-cl-nv-", "-nv-", "-cl-intel-", "-qcom-", "-fbin-", "-fno-bin-", "-save-temps", "-W"];

/// Those of them whose value may be the next word.
const IGNORED_WITH_VALUE: &[&str] = &["-cl-nv-arch", "-cl-nv-maxrregcount", "-cl-nv-opt-level"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum OptionError {
    #[error("a quote is never closed in the options, at `{0}`")]
    OpenQuote(String),
    #[error("`{0}` is not an option of OpenCL")]
    Unknown(String),
    #[error("`{0}` is an option of `clLinkProgram` only")]
    OnlyForLinking(&'static str),
    #[error("`-enable-link-options` needs `-create-library`")]
    NoLibrary,
    #[error(transparent)]
    Flag(#[from] FlagError),
}

/// The options of one call. Linking takes those of compiling too, since hosts often give both steps
/// the same string.
#[derive(Default)]
pub(crate) struct BuildOptions {
    /// As querk spells them, each with its value in the same word.
    pub(crate) flags: Vec<String>,
    pub(crate) creates_library: bool,
    pub(crate) enables_link_options: bool,
}

impl BuildOptions {
    pub(crate) fn for_compiling(text: &str) -> Result<BuildOptions, OptionError> {
        let options = BuildOptions::from_words(words::split(text)?)?;
        match (options.creates_library, options.enables_link_options) {
            (true, _) => Err(OptionError::OnlyForLinking("-create-library")),
            (_, true) => Err(OptionError::OnlyForLinking("-enable-link-options")),
            _ => Ok(options),
        }
    }

    pub(crate) fn for_linking(text: &str) -> Result<BuildOptions, OptionError> {
        let options = BuildOptions::from_words(words::split(text)?)?;
        if options.enables_link_options && !options.creates_library {
            return Err(OptionError::NoLibrary);
        }
        Ok(options)
    }

    pub(crate) fn from_words(words: Vec<String>) -> Result<BuildOptions, OptionError> {
        let (mut options, mut words) = (BuildOptions::default(), words.into_iter());
        while let Some(word) = words.next() {
            let mut value_of = |flag| words.next().ok_or(FlagError::MissingValue(flag));
            let flag = match word.as_str() {
                "-create-library" => {
                    options.creates_library = true;
                    continue;
                }
                "-enable-link-options" => {
                    options.enables_link_options = true;
                    continue;
                }
                "-cl-std" => format!("-cl-std={}", value_of("-cl-std")?),
                it if let Some(flag) = JOINED_FLAGS.iter().find(|&&flag| flag == it) => {
                    format!("{flag}{}", value_of(flag)?)
                }
                it if it.starts_with("-cl-std=") || starts_with_any(it, JOINED_FLAGS) => word,
                it if LINK_FLAGS.contains(&it) || PLAIN_FLAGS.contains(&it) => word,
                it if let Some(flag) = IGNORED_WITH_VALUE.iter().find(|&&flag| flag == it) => {
                    value_of(flag)?;
                    continue;
                }
                it if IGNORED.contains(&it) || starts_with_any(it, IGNORED_PREFIXES) => continue,
                _ => return Err(OptionError::Unknown(word)),
            };
            // An empty folder, as in `-I ""`, must not take the next flag for its name.
            let flag = if flag == "-I" { "-I.".to_owned() } else { flag };
            // The specification ends a definition at a line break.
            let flag = flag.lines().next().unwrap_or_default();
            // The driver runs no other program, and only clang reads C++ for OpenCL.
            if Options::from_flags(&[flag], "")?.language.is_cpp_for_opencl {
                return Err(OptionError::Unknown(flag.to_owned()));
            }
            options.flags.push(flag.to_owned());
        }
        Ok(options)
    }

    pub(crate) fn link_flags(&self) -> impl Iterator<Item = String> {
        self.flags.iter().filter(|flag| LINK_FLAGS.contains(&flag.as_str())).cloned()
    }
}

fn starts_with_any(word: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| word.starts_with(prefix))
}

/// `defaults`, changed by the [`BuildOptions::flags`]. Relative paths start at `folder`.
pub(crate) fn apply(defaults: &Options, flags: &[String], folder: &Path) -> Options {
    let mut options = defaults.clone();
    options.apply_flags(flags, folder).expect("each flag was checked when it was read");
    options
}
