//! What `querk.toml` and the folders around a file tell of it.

use querk_spirv::binary::words_from_bytes;
use querk_testkit::run_test_kernel;

use crate::support::Folder;

const VARIANTS: &str = r#"
flags = ["-DBASE=100"]

[[kernels]]
files = ["*.cl"]
variants = { narrow = ["-DSTEP=1"], wide = ["-DSTEP=2"] }
"#;

#[test]
fn each_variant_is_built_and_checked() {
    let kernel = "kernel void test(global int *p, global int *in) { int a[2] = {BASE}; *p = a[STEP - 1] + a[0] + STEP; }";
    let folder = Folder::with(&[("querk.toml", VARIANTS), ("a.cl", kernel)]);
    folder.succeeds("build");
    let result = |name: &str| {
        let module = words_from_bytes(&folder.read(&format!("querk-out/a.{name}.spv"))).unwrap();
        run_test_kernel(&module, 1, 1, 1).unwrap()[0]
    };
    assert_eq!([result("narrow"), result("wide")], [201, 102]);
    assert!(folder.querk("build").stderr.contains("2 up to date"));

    assert_eq!(folder.succeeds("check a.cl --format json"), "");
    folder.write("a.cl", &kernel.replace("STEP - 1", "STEP"));
    assert_eq!(folder.querk("check a.cl --format json").stdout.matches("bounds").count(), 1);
}

#[test]
fn a_variant_cannot_name_a_folder() {
    let folder =
        Folder::with(&[("querk.toml", &VARIANTS.replace("wide", "'../up'")), ("a.cl", "")]);
    let outcome = folder.querk("build");
    assert!(outcome.code == 1 && outcome.stderr.contains("querk.toml:6:"), "{}", outcome.stderr);
}

#[test]
fn each_kernel_has_its_own_sizes() {
    let kernel = |name: &str, size: u32| {
        format!(
            "kernel void {name}(global int *p) {{
                local int t[{size}];
                t[get_local_id(0)] = 1;
                p[get_global_id(0)] = t[get_local_id(0)];
            }}\n"
        )
    };
    let config = "local-size = [64]\n[launches.small]\nlocal-size = [8]";
    let source = kernel("small", 8) + &kernel("large", 64);
    let folder = Folder::with(&[("querk.toml", config), ("a.cl", &source)]);
    assert_eq!(folder.succeeds("check --format json a.cl"), "");
    folder.write("querk.toml", &config.replace("[8]", "[16]"));
    let found = folder.succeeds("check --format json a.cl");
    assert!(found.contains("out-of-bounds") && !found.contains("large"), "{found}");
}

#[test]
fn a_header_in_quotes_is_found_in_the_projects_include_folder() {
    let source =
        "#include \"step.h\"\nkernel void k(global int *p) { p[get_global_id(0)] = STEP; }";
    let folder = Folder::with(&[("querk.toml", ""), ("src/gpu/a.cl", source)]);
    assert_eq!(folder.querk("check src/gpu/a.cl").code, 1);
    folder.write("include/step.h", "#define STEP 1");
    assert_eq!(folder.succeeds("check src/gpu/a.cl --format json"), "");
}
