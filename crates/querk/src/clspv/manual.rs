//! What `querk-clspv --help` and its man page say.

use querk_base::Options;

use super::ClspvExit;
use super::arguments::{OWN_FLAGS, VALUED_WITHOUT_EFFECT, WITHOUT_EFFECT};
use crate::depfile::Depfile;

pub const SUMMARY: &str = "Compiles OpenCL C to Vulkan SPIR-V, with clspv's command line";

/// What follows the program's name.
pub const USAGE: &str = "[INPUT...] [OPTIONS] [@FILE]";

pub const DESCRIPTION: &str = "\
With no input, or -, it reads standard input. @FILE holds more options. Long options take one dash
or two, and a value follows = or a space. -O0 optimises hardly at all, -O1 to -O3 for speed, and
-Os and -Oz for size. The defaults are a.spv, OpenCL C 1.2, SPIR-V 1.0 and 32-bit pointers.";

pub const EXIT_STATUSES: [(u8, &str); 3] = [
    (0, "Success, with or without warnings"),
    (ClspvExit::UNKNOWN, "An unknown option or value, or a failed link"),
    (
        ClspvExit::FAILED,
        "Errors in the source, an unusable input or output, or options that conflict",
    ),
];

/// A table for each group of options, whose lines must be kept as they are.
pub fn options() -> String {
    // The target is always Vulkan, and `-x` is among the command's own flags.
    let shared = Options::CLSPV_FLAGS.help_without(&["--target", "-x"]);
    [OWN_FLAGS.help(), Depfile::FLAGS.help(), shared].join("\n\n")
}

/// The names of the options that are accepted and change nothing.
pub fn options_without_effect() -> Vec<&'static str> {
    let mut names = [WITHOUT_EFFECT, VALUED_WITHOUT_EFFECT].concat();
    names.sort_unstable();
    names
}

pub(super) fn help() -> String {
    let ignored = options_without_effect();
    let ignored: Vec<String> = ignored.chunks(4).map(|line| line.join(", ")).collect();
    format!(
        "{SUMMARY}\n\nUsage: querk-clspv {USAGE}\n\n{DESCRIPTION}\n\n{}\n\n\
         Accepted, with no effect (docs/clspv.md says why):\n  {}\n",
        options(),
        ignored.join(",\n  ")
    )
}
