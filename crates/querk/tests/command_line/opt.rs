//! `querk opt`: its options, and modules that no GLSL compiler makes.

use querk_interface::reflection::Binding;
use querk_spirv::binary::{bytes_from_words, words_from_bytes};
use querk_testkit::{Descriptor, ShaderInputs, run_shader};
use querk_testkit::{assemble, run_test_kernel, validate, validate_for};

use crate::support::Folder;

/// A folder in which the module is `in.spv`.
pub(crate) fn with_module(words: &[u32]) -> Folder {
    let folder = Folder::with(&[]);
    std::fs::write(folder.path("in.spv"), bytes_from_words(words)).unwrap();
    folder
}

/// Optimises `words` with these options, and gives the result with its text.
pub(crate) fn optimized(words: &[u32], options: &str) -> (Vec<u32>, String) {
    let folder = with_module(words);
    folder.succeeds(&format!("opt in.spv -o out.spv {options}"));
    let words = words_from_bytes(&folder.read("out.spv")).unwrap();
    let text = querk_spirv::disassemble(&words).unwrap_or_default();
    (words, text)
}

pub(crate) fn sample(name: &str) -> Vec<u32> {
    let path = querk_testkit::test_data().join(format!("modules/{name}.spvasm"));
    assemble(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// Runs a compute shader whose only binding is a buffer of these words, and gives what it leaves.
pub(crate) fn run_on(module: &[u32], data: &[u32]) -> Vec<u32> {
    let binding = Binding { set: 0, binding: 0 };
    let buffer = Descriptor::StorageBuffer(bytes_from_words(data));
    let inputs =
        ShaderInputs { descriptors: [(binding, (buffer, 1))].into(), ..ShaderInputs::default() };
    let left = &run_shader(module, &inputs, 1).unwrap()[&binding];
    left.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

pub(crate) fn count(text: &str, wanted: &str) -> usize {
    text.lines().filter(|line| line.contains(wanted)).count()
}

#[test]
fn the_modules_of_execution_cases_run_the_same_afterwards() {
    let folder = Folder::with(&[]);
    for case in querk_testkit::execution_cases().unwrap() {
        folder.write("case.cl", &case.source);
        folder.succeeds(&format!("compile case.cl -O0 -g {}", case.flags.join(" ")));
        let before = words_from_bytes(&folder.read("case.spv")).unwrap();
        let (after, text) = optimized(&before, "-O");
        case.check(&after).unwrap_or_else(|error| panic!("{error:#}"));
        assert!(count(&text, "OpLine") > 0);
        let reflection =
            |words: &[u32]| querk_interface::Interface::read(words).unwrap().reflection;
        assert_eq!(reflection(&after), reflection(&before));
    }
}

#[test]
fn a_kernel_module_with_an_irreducible_loop_stays_valid() {
    let before = sample("kernel");
    validate_for(&before, "spv1.3").unwrap();
    let (after, text) = optimized(&before, "-O");
    validate_for(&after, "spv1.3").unwrap();
    assert_eq!(count(&text, "OpVariable"), 1, "only the built-in is left:\n{text}");
    assert_eq!(count(&text, "= OpFunction "), 3, "the kernel, the export and the import:\n{text}");
    assert_eq!(count(&text, " vloadn "), 1, "{text}");
}

#[test]
fn decorations_stay_on_their_instructions_and_the_interface_is_whole() {
    let (after, text) = optimized(&sample("fragment"), "-O");
    validate(&after).unwrap();
    for (wanted, expected) in [
        ("NoContraction", 1),
        ("RelaxedPrecision", 1),
        ("OpSampledImage", 2),
        ("OpImageSampleImplicitLod", 2),
        ("OpDPdx", 2),
        ("OpKill", 1),
        ("SpecId 3", 1),
        ("OpIEqual", 1),
        ("\"unused_input\"", 1),
        ("Private", 0),
    ] {
        assert_eq!(count(&text, wanted), expected, "{wanted}\n{text}");
    }
}

#[test]
fn strip_debug_drops_names() {
    let (after, text) =
        optimized(&sample("fragment"), "--strip-debug --target-env=vulkan1.1 --preserve-bindings");
    validate(&after).unwrap();
    assert_eq!(count(&text, "OpName") + count(&text, "OpSource"), 0);
}

#[test]
fn a_function_with_an_unknown_opcode_is_copied() {
    let mut words = sample("fragment");
    let derivative = 4 << 16 | 207;
    let position = words.iter().position(|&word| word == derivative).unwrap();
    words[position] = 4 << 16 | 0xfff0;
    let (after, _) = optimized(&words, "-O");
    let around = &words[position - 10..position + 20];
    assert!(after.windows(around.len()).any(|window| window == around));
}

#[test]
fn passes_can_be_chosen_and_watched() {
    let source = "kernel void test(global uint *out, global uint *in) { *out = in[0] * 8; }";
    let folder = Folder::with(&[("k.cl", source)]);
    let timed = folder.querk("compile k.cl -O0 --time");
    assert!(
        timed.stderr.contains("legalise") && timed.stderr.contains("total"),
        "{}",
        timed.stderr
    );
    let watched = folder.querk("opt k.spv -o o.spv --passes simplify,strength-reduction --print-after strength-reduction --time");
    assert!(watched.stderr.contains("; after strength-reduction\nfn "), "{}", watched.stderr);
    assert!(
        watched.stderr.contains(" = shl ") && watched.stderr.contains("\nwrite "),
        "{}",
        watched.stderr
    );
    let words = words_from_bytes(&folder.read("o.spv")).unwrap();
    assert_eq!(run_test_kernel(&words, 1, 1, 1).unwrap(), [8 * 12_345]);
    assert!(folder.succeeds("compile k.spv --emit spvasm").contains("OpShiftLeftLogical"));

    assert_eq!(folder.querk("opt k.spv -o o.spv --passes polish").code, 2);
    assert_eq!(folder.querk("opt k.spv -o o.spv -O --passes inline").code, 2);
    let too_new = folder.querk("opt k.spv -o o.spv --target-env vulkan1.0");
    assert!(too_new.code == 1 && too_new.stderr.contains("SPIR-V 1.3"), "{}", too_new.stderr);
}
