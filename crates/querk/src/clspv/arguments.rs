//! Reads clspv's command line, and respells its options as querk's flags.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use querk_base::{Flag, FlagGroup, FlagTable, Options};
use querk_queries::object::ObjectEncoding;

use super::manual;
use crate::Failure;
use crate::depfile::Depfile;

/// These come before the compiler's flags, so this `-x` hides the other.
pub(super) const OWN_FLAGS: FlagTable<ClspvArguments> = FlagTable(&[FlagGroup {
    heading: "Options",
    flags: &[
        Flag::valued(&["-o"], " FILE", "The output; - for standard output", |it, path, _| {
            it.output = Some(path.into());
            Ok(())
        }),
        Flag::valued(
            &["-output-format"],
            "=spv|c|bc|ll",
            "A module, its words in C, or an object as bytes or text",
            |it, name, _| {
                it.format = match name {
                    "spv" => OutputFormat::Spirv,
                    "c" => OutputFormat::C,
                    "bc" => OutputFormat::Object,
                    "ll" => OutputFormat::ObjectText,
                    _ => return Err("spv, c, bc or ll"),
                };
                Ok(())
            },
        ),
        Flag::valued(&["-x"], " cl|ir", "The inputs are OpenCL C, or objects", |it, name, _| {
            it.reads_objects = name == "ir";
            if matches!(name, "cl" | "ir") { Ok(()) } else { Err("cl or ir") }
        }),
        Flag::switch(&["-verify"], "Only check the sources, and write nothing", |it, is_on| {
            it.only_checks = is_on;
        }),
        Flag::valued(VALUED_WITHOUT_EFFECT, "", "", |_, _, _| Ok(())),
        Flag::switch(WITHOUT_EFFECT, "", |_, _| {}),
    ],
}]);

/// These switch on what querk always does, grant liberties that it does not take, work around
/// faults that its code does not bring out, or tune or trace LLVM's passes.
pub(super) const WITHOUT_EFFECT: &[&str] = &[
    "-decorate-nonuniform",
    "-enable-load-pre",
    "-enable-opaque-pointers",
    "-enable-pre",
    "-enable-printf",
    "-enable-scalar-pre",
    "-hack-block-order",
    "-hack-clamp-width",
    "-hack-dis",
    "-hack-initializers",
    "-hack-inserts",
    "-hack-logical-ptrtoint",
    "-hack-phis",
    "-hack-scf",
    "-hack-undef",
    "-inline-entry-points",
    "-long-vector",
    "-name-basic-blocks",
    "-no-dra",
    "-no-inline-single",
    "-no-smsv",
    "-no-vec3-to-vec4",
    "-no-zero-allocas",
    "-print-after-all",
    "-print-before-all",
    "-relaxed-ubo-layout",
    "-replace-physical-pointer-bitcasts",
    "-rewrite-packed-structs",
    "-scalar-block-layout",
    "-show-desc",
    "-show-dra",
    "-show-ids",
    "-show-producer-ir",
    "-show-rv",
    "-show-scf",
    "-show-smsv",
    "-std430-ubo-layout",
    "-untyped-pointers",
    "-vec3-to-vec4",
];

/// More of the same, which take a value.
pub(super) const VALUED_WITHOUT_EFFECT: &[&str] =
    &["-memmove-alloca-limit", "-print-after", "-print-before", "-producer-out-file"];

/// The switches that are on unless they are turned off.
const ON_BY_DEFAULT: [&str; 6] =
    ["-fp16", "-fp64", "-int8", "-images", "-work-dim", "-cluster-pod-kernel-args"];

/// How deep one `@file` may name another.
const MAX_RESPONSE_DEPTH: usize = 16;

pub(super) enum ClspvRequest {
    Print(String),
    Compile(ClspvArguments),
}

#[derive(Default)]
pub(super) struct ClspvArguments {
    /// `-` is standard input.
    pub(super) inputs: Vec<PathBuf>,
    output: Option<PathBuf>,
    pub(super) format: OutputFormat,
    pub(super) reads_objects: bool,
    pub(super) only_checks: bool,
    pub(super) depfile: Option<Depfile>,
    /// One word each, for [`Options::apply_flags`].
    pub(super) flags: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum OutputFormat {
    #[default]
    Spirv,
    C,
    Object,
    ObjectText,
}

impl OutputFormat {
    /// `None` for a module.
    pub(super) fn object_encoding(self) -> Option<ObjectEncoding> {
        match self {
            OutputFormat::Spirv | OutputFormat::C => None,
            OutputFormat::Object => Some(ObjectEncoding::Bytes),
            OutputFormat::ObjectText => Some(ObjectEncoding::Text),
        }
    }
}

pub(super) fn parse(args: Vec<OsString>) -> Result<ClspvRequest, Failure> {
    let mut arguments = ClspvArguments::default();
    let mut depfile = Depfile::default();
    let mut words = expanded(args, 0)?.into_iter().peekable();
    while let Some(word) = words.next() {
        if word == "-" || !word.starts_with('-') {
            arguments.inputs.push(word.into());
            continue;
        }
        let word = if word.starts_with("--") { &word[1..] } else { &word };
        let (name, joined) = split(word);
        match name {
            "-help" | "-h" | "-help-hidden" | "-help-list" | "-help-list-hidden" => {
                return Ok(ClspvRequest::Print(manual::help()));
            }
            "-version" => {
                return Ok(ClspvRequest::Print(format!(
                    "querk-clspv {}\n",
                    env!("CARGO_PKG_VERSION")
                )));
            }
            // As a switch it names no width, so it allows nothing.
            "-spv-khr-fma" if is_switch(word, words.peek()) => {}
            _ if OWN_FLAGS.has(word) => {
                OWN_FLAGS.apply(&mut arguments, word, &mut words, Path::new(""))?;
            }
            _ if Depfile::FLAGS.has(word) => {
                Depfile::FLAGS.apply(&mut depfile, word, &mut words, Path::new(""))?;
            }
            _ if name == "-O" || Options::FLAGS.takes_next_word(name) => {
                let value = joined.map(str::to_owned).or_else(|| words.next());
                let missing = || Failure::Usage(format!("`{name}` needs a value"));
                arguments.add_value(name, &value.ok_or_else(missing)?)?;
            }
            _ => arguments.add_switch(word)?,
        }
    }
    arguments.depfile = depfile.if_wanted()?;
    if arguments.has("-pod-ubo") && arguments.has("-pod-pushconstant") {
        return Err(Failure::Input("`-pod-ubo` cannot go with `-pod-pushconstant`".to_owned()));
    }
    // A host that offers sub-groups takes the version that they need. A later flag overrides this.
    let offers_sub_groups = |flag: &String| {
        let features = flag.strip_prefix("-enable-feature-macros=").unwrap_or_default();
        features.split(',').any(|name| name == "__opencl_c_subgroups")
    };
    if arguments.flags.iter().any(offers_sub_groups) {
        arguments.flags.insert(0, "-spv-version=1.3".to_owned());
    }
    if arguments.inputs.is_empty() {
        arguments.inputs.push("-".into());
    }
    Ok(ClspvRequest::Compile(arguments))
}

/// Whether an option that can take a list of widths is given none, in its own word or the next.
fn is_switch(word: &str, next: Option<&String>) -> bool {
    let is_list = |text: &String| text.split(',').all(|it| it.parse::<u32>().is_ok());
    querk_base::boolean(word).is_some() && (word.contains('=') || !next.is_some_and(is_list))
}

/// An option's name, and its value if that is in the same word.
fn split(word: &str) -> (&str, Option<&str>) {
    /// Their values need no `=`.
    const PREFIXES: [&str; 6] = ["-D", "-I", "-O", "-U", "-no-8bit-storage", "-no-16bit-storage"];
    match PREFIXES.into_iter().find_map(|name| Some((name, word.strip_prefix(name)?))) {
        Some((name, value)) if !value.is_empty() => {
            (name, Some(value.strip_prefix('=').unwrap_or(value)))
        }
        _ => word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value))),
    }
}

/// Replaces each `@file` by the words in it.
fn expanded(args: Vec<OsString>, depth: usize) -> Result<Vec<String>, Failure> {
    let mut words = Vec::new();
    for word in args {
        let word = crate::cli::as_text(word)?;
        let Some(path) = word.strip_prefix('@') else {
            words.push(word);
            continue;
        };
        let unusable = |reason: &str| Failure::Input(format!("cannot use `{word}`: {reason}"));
        if depth == MAX_RESPONSE_DEPTH {
            return Err(unusable("it names itself"));
        }
        let text = std::fs::read_to_string(path).map_err(|error| unusable(&error.to_string()))?;
        let text = querk_base::without_byte_order_mark(&text).replace('\r', "");
        let inner = shlex::split(&text).ok_or_else(|| unusable("a quote is not closed"))?;
        words.extend(expanded(inner.into_iter().map(OsString::from).collect(), depth + 1)?);
    }
    Ok(words)
}

impl ClspvArguments {
    pub(super) fn output(&self) -> &Path {
        self.output.as_deref().unwrap_or(Path::new(match self.format {
            OutputFormat::Spirv => "a.spv",
            OutputFormat::C => "a.spvinc",
            OutputFormat::Object => "a.bc",
            OutputFormat::ObjectText => "a.ll",
        }))
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|it| it == flag)
    }

    fn add_value(&mut self, name: &str, value: &str) -> Result<(), Failure> {
        match (name, value) {
            ("-O", "0" | "1" | "2" | "3" | "s") => self.flags.push(format!("-O{value}")),
            ("-O", "z") => self.flags.push("-Os".to_owned()),
            ("-O", _) => return Err(Failure::Input(format!("there is no level `-O{value}`"))),
            ("-D" | "-I" | "-U" | "-include", _) if !value.is_empty() => {
                self.flags.push(format!("{name}{value}"))
            }
            _ => self.flags.push(format!("{name}={value}")),
        }
        Ok(())
    }

    fn add_switch(&mut self, word: &str) -> Result<(), Failure> {
        let unknown = || Failure::Usage(format!("unknown option `{word}`"));
        let (name, is_on) = querk_base::boolean(word).ok_or_else(unknown)?;
        Options::default().apply_flags(&[name], Path::new("")).map_err(|_| unknown())?;
        if ON_BY_DEFAULT.contains(&name) {
            self.flags.push(word.to_owned());
        } else if is_on {
            self.flags.push(name.to_owned());
        } else {
            self.flags.retain(|earlier| earlier != name);
        }
        Ok(())
    }
}
