//! `querk-clspv`, called as clvk and build scripts call clspv.

use std::io::Write;
use std::process::{Command, Stdio};

use querk_spirv::binary::words_from_bytes;
use querk_testkit::{execution_cases, run_test_kernel, test_data, validate_for};

use crate::support::{BAD, Folder, Outcome, outcome};

const SIMPLE: &str = "kernel void test(global uint *out, global uint *in) { *out = STEP; }";

/// What clvk accepts from a device without doubles.
const CLVK_CAPABILITIES: [&str; 6] =
    ["Shader", "Int8", "Int16", "Int64", "Float16", "RoundingModeRTE"];

fn command(folder: &Folder, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_querk-clspv"));
    command.args(line.split_whitespace()).current_dir(folder.path(""));
    command
}

fn clspv(folder: &Folder, line: &str) -> Outcome {
    outcome(&mut command(folder, line))
}

#[track_caller]
fn succeeds(folder: &Folder, line: &str) {
    let outcome = clspv(folder, line);
    assert_eq!(outcome.code, 0, "{line}\n{}", outcome.stderr);
}

#[track_caller]
fn fails(folder: &Folder, line: &str, code: i32, message: &str) {
    let outcome = clspv(folder, line);
    assert_eq!(outcome.code, code, "{line}\n{}", outcome.stderr);
    assert!(outcome.stderr.contains(message), "{line}\n{}", outcome.stderr);
}

fn module(folder: &Folder, name: &str) -> Vec<u32> {
    words_from_bytes(&folder.read(name)).unwrap()
}

fn first_words(folder: &Folder, name: &str, count: usize) -> Vec<u32> {
    run_test_kernel(&module(folder, name), 1, 1, count).unwrap()
}

fn clvk_flags() -> String {
    std::fs::read_to_string(test_data().join("clvk-flags.txt")).unwrap()
}

#[test]
fn execution_cases_are_right_with_the_flags_of_clvk() {
    let mut cases = execution_cases().unwrap();
    cases.retain(|case| case.flags == ["-cl-std=CL1.2"] && !case.source.contains("cl_khr_fp64"));
    assert!(cases.len() >= 20);
    for case in cases {
        let folder = Folder::with(&[("source.cl", &case.source)]);
        succeeds(&folder, &format!("source.cl -cl-std=CL1.2 {} -o compiled.spv", clvk_flags()));
        let words = module(&folder, "compiled.spv");
        case.check(&words).unwrap_or_else(|error| panic!("{error:#}"));
        let assembly = querk_spirv::disassemble(&words).unwrap();
        for capability in
            assembly.lines().filter_map(|line| line.trim().strip_prefix("OpCapability "))
        {
            let is_needed = capability == "Int64Atomics" && case.name == "atomics_64bit";
            assert!(
                is_needed || CLVK_CAPABILITIES.contains(&capability),
                "{}: {capability}",
                case.name
            );
        }
    }
}

#[test]
fn options_take_every_spelling_of_clspv() {
    let folder = Folder::with(&[
        ("k.txt", &format!("#include \"step.h\"\n{SIMPLE}")),
        ("inc/step.h", "#define STEP (A + B + VULKAN)"),
        ("flags", "\u{feff}-D 'A=1 + 1'\r\n--fp64=false -long-vector=1\r\n"),
    ]);
    succeeds(
        &folder,
        "k.txt @flags -DB=3 -I inc --cl-std CL1.1 -O s -w=0 --max-ubo-size 4096 -no-dra",
    );
    let words = module(&folder, "a.spv");
    assert_eq!(words[1], 0x1_0000);
    validate_for(&words, "vulkan1.0").unwrap();
    assert_eq!(first_words(&folder, "a.spv", 1), [105]);
}

#[test]
fn either_name_of_an_architecture_sets_the_size_of_pointers() {
    let folder = Folder::with(&[("k.cl", SIMPLE)]);
    for (arch, bytes) in [("spirv32", 4), ("spirv64", 8), ("spir", 4), ("spir64", 8)] {
        succeeds(&folder, &format!("k.cl -DSTEP=sizeof(size_t) -arch={arch}"));
        assert_eq!(first_words(&folder, "a.spv", 1), [bytes]);
    }
}

#[test]
fn fma_is_one_instruction_at_the_widths_that_are_named() {
    let source = "kernel void k(global float *p) { *p = fma(p[0], p[1], p[2]); }";
    let folder = Folder::with(&[("k.cl", source)]);
    for (line, is_fused) in [
        ("k.cl -spv-khr-fma=32", true),
        ("--spv-khr-fma 64,32 k.cl", true),
        ("k.cl -spv-khr-fma=32 -spv-khr-fma=16", true),
        ("k.cl -spv-khr-fma=16,64", false),
        ("-spv-khr-fma k.cl", false),
        ("k.cl -spv-khr-fma=1", false),
    ] {
        succeeds(&folder, line);
        let assembly = querk_spirv::disassemble(&module(&folder, "a.spv")).unwrap();
        assert_eq!(assembly.contains("OpFmaKHR"), is_fused, "{line}");
    }
    fails(&folder, "k.cl -spv-khr-fma=8", 1, "16, 32 and 64");
}

#[test]
fn the_options_that_the_help_calls_idle_change_nothing() {
    let folder = Folder::with(&[("k.cl", SIMPLE)]);
    succeeds(&folder, "k.cl -DSTEP=in[1] -o plain.spv");
    let help = clspv(&folder, "--help").stdout;
    let (_, idle) = help.split_once("says why):").unwrap();
    let options: Vec<String> = idle.split(',').map(|name| format!("{}=1", name.trim())).collect();
    assert!(options.contains(&"-print-before=1".to_owned()), "{help}");
    let spellings = "--print-after inline -long-vector=True -no-8bit-storageubo";
    succeeds(&folder, &format!("k.cl -DSTEP=in[1] {} {spellings}", options.join(" ")));
    assert_eq!(folder.read("a.spv"), folder.read("plain.spv"));
}

#[test]
fn verify_checks_the_source_and_writes_nothing() {
    let folder = Folder::with(&[("k.cl", SIMPLE), ("bad.cl", BAD)]);
    let outcome = clspv(&folder, "k.cl -DSTEP=1 -verify");
    assert!(outcome.code == 0 && outcome.stderr.contains("ignores `expected-*` comments"));
    fails(&folder, "bad.cl -verify", 255, "undeclared-name");
    succeeds(&folder, "k.cl -DSTEP=1 -cl-std=CLC++ -verify");
    assert_eq!(folder.files(), ["bad.cl", "k.cl"]);
}

#[test]
fn the_macro_of_64_bit_integers_must_be_enabled_in_opencl_c_3() {
    let source =
        format!("#ifdef __opencl_c_int64\n#define STEP 1\n#else\n#define STEP 2\n#endif\n{SIMPLE}");
    let folder = Folder::with(&[("k.cl", &source)]);
    for (flags, expected) in [
        ("-cl-std=CL1.2", 1),
        ("-cl-std=CL3.0", 2),
        ("-cl-std=CL3.0 -enable-feature-macros=__opencl_c_int64", 1),
    ] {
        succeeds(&folder, &format!("k.cl {flags}"));
        assert_eq!(first_words(&folder, "a.spv", 1), [expected], "{flags}");
    }
}

#[test]
fn halves_are_read_from_words_with_the_functions_of_clspv() {
    let source = "kernel void k(global float4 *out, global const uint *in, uint at) {
        uint2 own[2] = {vload2(1, in), vload2(0, in)};
        out[0] = __clspv_vloada_half4(at, own);
        out[1].hi = __clspv_vloada_half2(at + 1, in);
    }";
    let folder = Folder::with(&[("k.cl", source)]);
    let arguments = "--arg buffer:float4:zeros=2 --arg buffer:half:1,2,3,4,5,6,7,8 --arg uint:1";
    for outcome in folder.run_everywhere(&format!("k.cl k --global-size 1 {arguments}")) {
        assert_eq!(outcome.stdout, "out: (1,2,3,4) (0,0,5,6)\n", "{}", outcome.stderr);
    }
}

#[test]
fn it_reads_and_writes_standard_streams() {
    let folder = Folder::with(&[]);
    let mut piped = command(&folder, "-DSTEP=7 --output-format=c -o -");
    let mut child = piped.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(SIMPLE.as_bytes()).unwrap();
    let text = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let numbers = text.strip_prefix('{').unwrap().strip_suffix("}\n").unwrap().split(",\n");
    let words: Vec<u32> = numbers.map(|number| number.parse().unwrap()).collect();
    assert_eq!(run_test_kernel(&words, 1, 1, 1).unwrap(), [7]);
}

#[test]
fn exit_codes_are_those_of_clspv() {
    let folder =
        Folder::with(&[("k.cl", SIMPLE), ("bad.cl", BAD), ("empty.cl", ""), ("loop", "@loop")]);
    succeeds(&folder, "empty.cl");
    fails(&folder, "bad.cl", 255, "undeclared-name");
    fails(&folder, "missing.cl", 255, "missing.cl");
    fails(&folder, "@loop", 255, "names itself");
    fails(&folder, "k.cl -DSTEP=1 -o k.cl/out.spv", 255, "cannot write");
    fails(&folder, "k.cl -pod-ubo -pod-pushconstant", 255, "cannot go with");
    fails(&folder, "k.cl -physical-storage-buffers", 255, "-arch=spir64");
    succeeds(&folder, "k.cl -DSTEP=1 -cl-std=CLC++");
    fails(&folder, "k.cl -DSTEP=1 -cl-std=CLC++ --output-format=bc", 255, "C++ for OpenCL");
    fails(&folder, "k.cl -frobnicate", 1, "unknown option `-frobnicate`");
    fails(&folder, "k.cl -fp64=maybe", 1, "-fp64=maybe");
    fails(&folder, "k.cl -rounding-mode-rte=8", 1, "16, 32 and 64");
    fails(&folder, "k.cl -o", 1, "needs a value");
}

const MAIN: &str = "#include \"shared.h\"
    #undef M_PI
    static uint own() { return 1; }
    constant uint M_PI = 3;
    kernel void test(global uint *out, global uint *in) {
        out[0] = own();
        out[1] = twice(other(in));
        out[2] = table[in[0] & 1] + M_PI;
    }";
const SHARED: &str = "uint other(global uint *in);
    extern constant uint table[];
    inline uint twice(uint x) { return 2 * x; }";
const OTHER: &str = "#include \"shared.h\"
    static uint own() { return STEP; }
    constant uint table[] = {10, 20};
    uint other(global uint *in) { return twice(own()) + *in; }";

fn objects() -> Folder {
    let folder = Folder::with(&[("main.cl", MAIN), ("other.cl", OTHER), ("shared.h", SHARED)]);
    succeeds(&folder, &format!("main.cl {} --output-format=bc -o main.bc", clvk_flags()));
    succeeds(
        &folder,
        &format!("other.cl -DSTEP=100 {} --output-format=bc -o other.bc", clvk_flags()),
    );
    std::fs::remove_file(folder.path("shared.h")).unwrap();
    folder
}

const LINKED: [u32; 3] = [1, 2 * (200 + 12_345), 23];

#[test]
fn objects_link_directly_and_through_a_library() {
    let folder = objects();
    assert!(folder.read("main.bc").starts_with(&[0x42, 0x43, 0xC0, 0xDE]));
    succeeds(&folder, &format!("main.bc other.bc {} -x ir -o direct.spv", clvk_flags()));
    assert_eq!(first_words(&folder, "direct.spv", 3), LINKED);
    succeeds(&folder, "other.bc main.bc -x ir --output-format=ll -o library.ll");
    succeeds(&folder, "library.ll -x ir");
    assert_eq!(first_words(&folder, "a.spv", 3), LINKED);
}

#[test]
fn a_failed_link_says_why() {
    let folder = objects();
    fails(&folder, "main.bc -x ir", 1, "`other` is called but never defined");
    fails(&folder, "main.bc other.bc other.bc -x ir", 1, "`other` is defined in two objects");
    folder.write("wrong.cl", "constant uint table[2] = {0}; float other(float x) { return x; }");
    succeeds(&folder, "wrong.cl --output-format=bc");
    fails(&folder, "main.bc a.bc -x ir", 1, "`other` is defined with other types");
    folder.write("hidden.cl", "static uint other(global uint *in) { return 0; }");
    succeeds(&folder, "hidden.cl --output-format=bc");
    fails(&folder, "main.bc a.bc -x ir", 1, "`other` is called but never defined");
    succeeds(&folder, "hidden.cl -arch=spir64 --output-format=bc");
    fails(&folder, "main.bc a.bc -x ir", 1, "another `-arch`");
}

#[test]
fn a_damaged_or_foreign_object_is_named_as_such() {
    let folder = objects();
    let good = folder.read("main.bc");
    let replaced = |old: &str, new: &str| {
        let text = String::from_utf8(good[4..].to_vec()).unwrap();
        [&good[..4], text.replacen(old, new, 1).as_bytes()].concat()
    };
    for (bytes, message) in [
        (replaced("object 1", "object 2"), "of format 2"),
        (replaced("return 1", "return 2"), "damaged"),
        (good[..good.len() / 2].to_vec(), "damaged"),
        (good[..8].to_vec(), "damaged"),
        (b"BC\xC0\xDE\x35\x14\0\0".to_vec(), "LLVM bitcode"),
        (MAIN.into(), "not an object"),
    ] {
        std::fs::write(folder.path("bad.bc"), bytes).unwrap();
        fails(&folder, "bad.bc other.bc -x ir", 255, message);
    }
}

#[test]
fn debug_information_gives_source_lines() {
    let folder = Folder::with(&[("k.cl", &SIMPLE.replace('{', "{\n\n"))]);
    succeeds(&folder, "k.cl -g -DSTEP=in[0]");
    assert_eq!(first_words(&folder, "a.spv", 1), [12_345]);
    let assembly = querk_spirv::disassemble(&module(&folder, "a.spv")).unwrap();
    let lines = assembly.lines().filter(|line| line.contains("OpLine"));
    let numbers: Vec<&str> = lines.filter_map(|line| line.split_whitespace().nth(2)).collect();
    assert!(assembly.contains("OpString \"k.cl\"") && numbers.contains(&"3"), "{assembly}");
}

/// clvk counts every variable that reflection has against each kernel.
#[test]
fn local_memory_is_reflected_for_the_kernel_that_needs_most() {
    let source = "#define K(name, T, n) kernel void name(global T *o) { \\
            local T t[n], u[8]; t[o[0]] = u[o[1]] = 1; barrier(CLK_LOCAL_MEM_FENCE); o[1] = t[o[2]] + u[o[3]]; }
        K(a, int, 100) K(b, int, 5120) K(c, short, 9000)";
    let folder = Folder::with(&[("a.cl", source)]);
    succeeds(&folder, "a.cl");
    let reflection =
        querk_interface::Interface::read(&module(&folder, "a.spv")).unwrap().reflection;
    assert_eq!(reflection.workgroup_variable_sizes.iter().sum::<u32>(), 20_480 + 32);
}

#[test]
fn the_feature_of_sub_groups_brings_the_version_that_they_need() {
    let source = "kernel void test(global uint *out, global uint *in) {
        #ifdef __opencl_c_subgroups
            *out = get_sub_group_size();
        #endif
    }";
    let folder = Folder::with(&[("a.cl", source)]);
    let line = "a.cl -cl-std=CL3.0 -enable-feature-macros=__opencl_c_images,__opencl_c_subgroups";
    for (version, minor, expected) in
        [("", 3, 1), ("-spv-version=1.5", 5, 1), ("-spv-version=1.0", 0, 0)]
    {
        succeeds(&folder, &format!("{version} {line} -cl-kernel-arg-info"));
        assert_eq!(module(&folder, "a.spv")[1], 0x1_0000 | minor << 8);
        assert_eq!(first_words(&folder, "a.spv", 1), [expected]);
    }
}
