//! Link options that shorten each start on Linux, where starting is much of a small compile.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key: &str, value: &str| std::env::var(key).is_ok_and(|it| it == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        // A position-independent binary has some 13,000 relocations to apply.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With GCC's unwinder inside, libgcc_s need not be loaded.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
