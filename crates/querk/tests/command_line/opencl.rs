//! `--target opencl`.

use crate::support::{Folder, GOOD};

#[test]
fn a_module_for_opencl_is_recognised_and_prints_through_its_driver() {
    let source = r#"kernel void k(global int *p) {
        printf("%-5s|%d %.1f %v2hld %s\n", "5%", *p, 1.5f, (int2)(3, 4), *p ? "yes" : "no");
        *p += 1;
    }"#;
    let folder = Folder::with(&[("k.cl", source)]);
    folder.succeeds("compile k.cl --target opencl");
    let ran = folder.on_pocl("run k.spv k --global-size 1 --arg buffer:int:7");
    assert_eq!(ran.stdout, "5%   |7 1.5 3,4 yes\np: 8\n", "{}", ran.stderr);

    let wrong = folder.on_pocl("run k.cl k --target opencl --global-size 1 --arg int:7");
    assert_eq!(wrong.code, 2);
    assert!(wrong.stderr.contains("argument 0 (`p`) of `k` must be a buffer"), "{}", wrong.stderr);
}

#[test]
fn a_module_is_optimised_but_keeps_its_flavour() {
    let folder = Folder::with(&[("k.cl", GOOD)]);
    for (own, other) in [("opencl", "vulkan"), ("vulkan", "opencl")] {
        folder.succeeds(&format!("compile k.cl -DSTEP=1 --target {own}"));
        folder.succeeds("compile k.spv -o out.spv");
        folder.succeeds(&format!("compile k.spv -o out.spv --target {own}"));
        let refused = folder.querk(&format!("compile k.spv -o out.spv --target={other}"));
        assert_eq!(refused.code, 1);
        assert!(refused.stderr.contains("cannot turn it into"), "{}", refused.stderr);
    }
    assert_eq!(folder.querk("compile k.cl --target metal").code, 2);
}

#[test]
fn build_takes_the_target_from_the_project() {
    let config = "flags = [\"--target\", \"opencl\", \"-DSTEP=1\"]";
    let folder = Folder::with(&[("k.cl", GOOD), ("querk.toml", config)]);
    folder.succeeds("build");
    let described = folder.succeeds("compile querk-out/k.spv --emit reflection");
    assert_eq!(described, "kernel k\n  0 p: global pointer\n");
}
