//! Link options that shorten each start on Linux, where starting is much of a small compile.

use std::collections::HashSet;
use std::path::PathBuf;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key: &str, value: &str| env::var(key).is_ok_and(|it| it == value);
    if !is("CARGO_CFG_TARGET_OS", "linux") || !is("CARGO_CFG_TARGET_ENV", "gnu") {
        return;
    }
    // A position-independent binary has some 13,000 relocations to apply.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // With GCC's unwinder inside, libgcc_s need not be loaded.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    if is("PROFILE", "release") && has_default_linker() {
        let script = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("hot.ld");
        fs::write(&script, ordering_script()).expect("the folder is this script's own");
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
}

/// Others, such as mold and gold, cannot read the script.
fn has_default_linker() -> bool {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    env::var_os("RUSTC_LINKER").is_none() && !flags.contains("link")
}

/// Puts the functions that most compiles run side by side, so that they take fewer page faults.
/// A name that no longer exists is harmless.
fn ordering_script() -> String {
    let names = include_str!("hot-functions.txt").lines().filter(|line| !line.starts_with('#'));
    // A hash tells a generic function's instances apart, but another toolchain gives other hashes.
    let mut seen = HashSet::new();
    let stems = names.clone().filter_map(|name| Some(format!("{}17h", name.rsplit_once("17h")?.0)));
    let patterns = names.map(str::to_owned).chain(stems.filter(|stem| seen.insert(stem.clone())));
    let sections: String =
        patterns.map(|it| format!("*(.text.{it}* .text.unlikely.{it}*)\n")).collect();
    // What runs first: `.init` and `.fini`, the C library's start, and salsa's constructors.
    let start = "*crt*.o(.text) *(.text.startup* .text.main)";
    format!("SECTIONS {{ .text.hot : {{\n{start}\n{sections}}} }} INSERT AFTER .fini;\n")
}
