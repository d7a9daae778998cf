//! `querk compile`, `build` and `run`

use expect_test::expect;
use querk_spirv::binary::words_from_bytes;
use querk_testkit::{test_data, validate, vulkan_device_name};

use crate::support::{BAD, Folder, GOOD, outcome};

#[test]
fn compile_writes_a_valid_module_named_after_its_input() {
    let folder = Folder::with(&[("src/a.cl", GOOD), ("src/b.cl", GOOD)]);
    folder.succeeds("compile -D STEP=2 src/a.cl");
    folder.succeeds("compile src/a.cl src/b.cl -DSTEP=2 -o out/");
    validate(&words_from_bytes(&folder.read("a.spv")).unwrap()).unwrap();
    assert_eq!(folder.read("a.spv"), folder.read("out/b.spv"));
    assert_eq!(folder.files(), ["a.spv", "out/a.spv", "out/b.spv", "src/a.cl", "src/b.cl"]);
}

#[test]
fn an_extension_may_be_in_capitals() {
    let hip = "__global__ void k(int *p) { *p = 1; }";
    let folder = Folder::with(&[("A.CL", GOOD), ("B.HIP", hip), ("b.hip.txt", hip)]);
    folder.succeeds("build -DSTEP=1");
    folder.succeeds("compile B.HIP -o B.SPV");
    folder.succeeds("compile -x hip b.hip.txt -o plain.spv");
    assert!(folder.path("querk-out/A.spv").exists());
    assert_eq!(folder.read("B.SPV"), folder.read("plain.spv"));
    assert!(folder.succeeds("compile B.SPV --emit reflection").starts_with("kernel k"));
}

#[test]
fn loops_are_shown_and_remarked_on() {
    let source = "kernel void k(global int *p, int n) { for (int i = 1; i < n; i++) *p += p[i]; }";
    let folder = Folder::with(&[("a.cl", source)]);
    assert!(folder.succeeds("compile a.cl --emit loops").contains("trips: n - 1"));
    assert!(folder.succeeds("compile a.cl --emit scops").contains("-> MemRef_p[i0 + 1]"));
    let remarks = folder.querk("compile a.cl --remarks").stderr;
    assert!(remarks.contains("a.cl:1:67: remark[registers]: kept in a register"), "{remarks}");
    validate(&words_from_bytes(&folder.read("a.spv")).unwrap()).unwrap();
    assert_eq!(folder.querk("compile a.cl --remarks -fno-polyhedral").stderr, "");
}

#[test]
fn text_stages_go_to_standard_output() {
    let folder = Folder::with(&[("a.cl", GOOD)]);
    let stages = ["pp", "ast", "ir", "reflection"];
    let texts =
        stages.map(|stage| folder.succeeds(&format!("compile a.cl -DSTEP=2 --emit {stage}")));
    expect![[r#"
        kernel void k(global int *p) { p[get_global_id(0)] += 2; }

        item k
          define kernel void (global int * p) k
            (p[get_global_id(0)] += 2)

        ; kernel k
        fn @k(%0: ptr.global) {
          %1: i32x3 = global_id
          %2: i32 = extract[0] %1
          %3: ptr.global = ptradd[4] %0, %2
          %4: i32 = load[4] %3
          %5: i32 = add[nsw] %4, 2:i32
          store[4] %3, %5
          return
        }

        kernel k, 1 argument
          0 p: storage buffer, set 0, binding 0
        spec constants work-group size: ids 0, 1, 2
    "#]]
    .assert_eq(&texts.join("\n"));
    let assembly = folder.succeeds("compile a.cl -DSTEP=2 --emit spvasm");
    validate(&querk_testkit::assemble(&assembly).unwrap()).unwrap();
    assert_eq!(folder.files(), ["a.cl"]);
}

#[test]
fn an_error_is_located_and_leaves_the_old_output() {
    let folder =
        Folder::with(&[("a.cl", "#include \"bad.h\"\n"), ("bad.h", BAD), ("a.spv", "old")]);
    let outcome = folder.querk("compile a.cl -o a.spv");
    assert_eq!(outcome.code, 1);
    expect![[r#"
        error[undeclared-name]: `nothing` is not declared
         --> bad.h:1:37
          |
        1 | kernel void k(global int *p) { *p = nothing; }
          |                                     ^^^^^^^
          |
          = note: included from a.cl:1:10

    "#]]
    .assert_eq(&outcome.stderr);
    assert_eq!(folder.read("a.spv"), b"old");
    assert_eq!(folder.files(), ["a.cl", "a.spv", "bad.h"]);
}

#[test]
fn wrong_command_lines_exit_with_2_and_wrong_inputs_with_1() {
    let folder = Folder::with(&[("a.cl", GOOD), ("b/a.cl", GOOD)]);
    for (line, code, cause) in [
        ("compile a.cl -Xnonsense", 2, "unknown flag `-Xnonsense`"),
        ("compile a.cl -Wnonsense", 2, "needs `--frontend clang`"),
        ("compile a.cl -physical-storage-buffers", 2, "needs `-arch=spir64`"),
        ("compile a.cl --emit nonsense", 2, "possible values"),
        ("compile a.cl -o a.cl", 2, "also an input"),
        ("compile a.cl b/a.cl", 2, "both be written"),
        ("compile a.cl b/a.cl -o one.spv", 2, "names a folder"),
        ("build nowhere", 2, "not a folder"),
        ("run a.cl k -DSTEP=1 --global-size 1", 2, "argument"),
        ("compile missing.cl", 1, "file-not-found"),
        ("compile a.cl -DSTEP=1 -o a.cl/out.spv", 1, "cannot write"),
    ] {
        let outcome = folder.querk(line);
        assert_eq!(outcome.code, code, "{line}");
        assert!(outcome.stderr.contains(cause), "{line}: {}", outcome.stderr);
    }
    assert_eq!(folder.read("a.cl"), GOOD.as_bytes());
}

#[test]
fn one_bad_file_does_not_stop_a_build() {
    let folder =
        Folder::with(&[("a/bad.cl", BAD), ("a/good.cl", GOOD), (".hidden/skipped.cl", BAD)]);
    let outcome = folder.querk("build --out-dir out -DSTEP=1");
    assert_eq!(outcome.code, 1);
    assert!(
        outcome.stderr.contains("a/bad.cl:1:37") && outcome.stderr.contains("1 failed"),
        "{}",
        outcome.stderr
    );
    assert_eq!(
        folder.files(),
        [".hidden/skipped.cl", "a/bad.cl", "a/good.cl", "out/.querk-record.json", "out/a/good.spv"]
    );
}

#[test]
fn querk_toml_gives_each_glob_its_flags() {
    let config = "\u{feff}flags = ['-Iinclude']\r\nout-dir = 'modules'\r\nexclude = ['**/old']\r\n
        [[kernels]]\nfiles = ['**/*.cl']\nflags = ['-DSTEP=1']
        [[kernels]]\nfiles = ['big/*.cl']\nflags = ['-USTEP', '-include', 'step.h']";
    let folder = Folder::with(&[
        ("p/querk.toml", config),
        ("p/include/step.h", "#define STEP 50"),
        ("p/small.cl", GOOD),
        ("p/big/large.cl", GOOD),
        ("p/big/old/bad.cl", BAD),
    ]);
    folder.succeeds("build p");
    folder.succeeds("compile p/small.cl -DSTEP=1");
    folder.succeeds("compile p/big/large.cl -DSTEP=50");
    assert_eq!(folder.read("p/modules/small.spv"), folder.read("small.spv"));
    assert_eq!(folder.read("p/modules/big/large.spv"), folder.read("large.spv"));
}

#[test]
fn a_wrong_querk_toml_names_the_cause() {
    for (config, cause) in [
        ("flag = []", "unknown field `flag`"),
        ("flags = '-w'", "querk.toml:1:9"),
        ("flags = ['-nonsense']", "unknown flag `-nonsense`"),
        ("[[kernels]]\nfiles = ['*.c1']", "`*.c1` matches no file"),
    ] {
        let outcome = Folder::with(&[("querk.toml", config), ("a.cl", GOOD)]).querk("build");
        assert_eq!(outcome.code, 1);
        assert!(
            outcome.stderr.contains("querk.toml") && outcome.stderr.contains(cause),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn a_batch_gives_the_bytes_of_single_compiles_at_any_thread_count() {
    let cases = querk_testkit::execution_cases().unwrap();
    let cases: Vec<_> = cases.iter().filter(|case| case.flags == ["-cl-std=CL1.2"]).collect();
    let names: Vec<String> = cases.iter().map(|case| format!("{}.cl", case.name)).collect();
    let files: Vec<(&str, &str)> =
        names.iter().zip(&cases).map(|(name, case)| (&**name, &*case.source)).collect();
    let folder = Folder::with(&files);
    for jobs in [1, 2, 7] {
        folder.succeeds(&format!("build -j {jobs} --out-dir j{jobs}"));
    }
    assert!(!cases.is_empty());
    for case in cases {
        folder.succeeds(&format!("compile {}.cl -o single.spv", case.name));
        for jobs in [1, 2, 7] {
            assert!(
                folder.read(&format!("j{jobs}/{}.spv", case.name)) == folder.read("single.spv"),
                "{}",
                case.name
            );
        }
    }
}

#[test]
fn the_examples_build_into_valid_modules() {
    let (folder, examples) = (Folder::with(&[]), test_data().join("examples"));
    let outcome =
        outcome(&mut folder.command(&["build", examples.to_str().unwrap(), "--out-dir", "."]));
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    let mut modules = folder.files();
    modules.retain(|name| name.ends_with(".spv"));
    assert_eq!(modules, ["blur.spv", "histogram.spv", "reduce.spv", "saxpy.spv"]);
    for module in modules {
        validate(&words_from_bytes(&folder.read(&module)).unwrap()).unwrap();
    }
}

#[test]
fn run_takes_a_source_or_a_module() {
    let folder = Folder::with(&[("a.cl", GOOD), ("in.txt", "1 2\n3\n")]);
    let device = vulkan_device_name();
    let launch = format!("k --device {device} --global-size 3 --arg buffer:int:text=in.txt");
    assert_eq!(folder.succeeds(&format!("run a.cl {launch} -DSTEP=10")), "p: 11 12 13\n");
    folder.succeeds("compile a.cl -DSTEP=-1");
    assert_eq!(folder.succeeds(&format!("run a.spv {launch}:save-text=out.txt")), "");
    assert_eq!(folder.read("out.txt"), b"0\n1\n2\n");
}

#[test]
fn without_a_driver_a_source_is_interpreted_and_a_module_says_what_to_install() {
    let folder = Folder::with(&[("a.cl", GOOD)]);
    folder.succeeds("compile a.cl -DSTEP=1");
    let [source, module] = ["a.cl -DSTEP=1", "a.spv"].map(|file| {
        let line = format!("run {file} k --global-size 1 --arg buffer:int:1");
        let mut command = folder.command(&line.split(' ').collect::<Vec<_>>());
        outcome(command.env("VK_ICD_FILENAMES", "none.json").env("VK_DRIVER_FILES", "none.json"))
    });
    assert_eq!((source.code, source.stdout.as_str()), (0, "p: 2\n"), "{}", source.stderr);
    assert!(source.stderr.contains("runs on querk's interpreter"), "{}", source.stderr);
    assert_eq!(module.code, 1);
    assert!(module.stderr.contains("mesa-vulkan-drivers"), "{}", module.stderr);
}

#[test]
fn a_build_leaves_equal_outputs_untouched() {
    let folder = Folder::with(&[("a.cl", GOOD), ("b.cl", GOOD)]);
    folder.succeeds("build --out-dir out -DSTEP=1");
    folder.age("out/a.spv");
    folder.age("out/b.spv");
    folder.write("b.cl", &GOOD.replace("+=", "-="));
    folder.succeeds("build --out-dir out -DSTEP=1");
    assert!(!folder.was_written("out/a.spv") && folder.was_written("out/b.spv"));
}
