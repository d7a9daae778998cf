//! Debuggers and profilers still find the source after `querk opt`.

use querk_testkit::{compile_glsl, located_instructions, validate};
use spirv::Op;

use crate::opt::{count, optimized, run_on};

const SOURCE: &str = "#version 450
layout(binding = 0) buffer Data { uint data[]; };
uint unused;
uint scaled(uint x) {
    x *= data[1];
    return x;
}
void main() {
    uint sum = 0;
    for (uint i = 0; i < data[0]; i++)
        sum ^= scaled(i);
    data[2] = sum;
}";

#[test]
fn each_instruction_keeps_its_line_through_inlining() {
    for flag in ["-g", "-gV", "-gVS"] {
        let before = compile_glsl(SOURCE, "comp", &[flag]).unwrap();
        let (once, _) = optimized(&before, "-O");
        for after in [optimized(&once, "-O --compact-ids").0, once] {
            validate(&after).unwrap();
            assert_eq!(run_on(&after, &[3, 5, 0]), [3, 5, 5 ^ 10]);
            let located = located_instructions(&after).unwrap();
            for (op, line) in
                [(Op::IMul, 5), (Op::ULessThan, 10), (Op::BitwiseXor, 11), (Op::Store, 12)]
            {
                let lines: Vec<u32> =
                    located.iter().filter(|it| it.0 == op).map(|it| it.1.1).collect();
                assert_eq!(lines, [line], "{flag} {op:?}");
            }
        }
    }
}

#[test]
fn an_inlined_scope_names_its_call_and_a_dead_variable_is_optimised_out() {
    let (after, text) = optimized(&compile_glsl(SOURCE, "comp", &["-gV"]).unwrap(), "-O");
    validate(&after).unwrap();
    assert_eq!(count(&text, "DebugInlinedAt %uint_11 "), 1, "{text}");
    assert_eq!(count(&text, " Private"), 0, "{text}");
    assert_eq!(count(&text, "DebugInfoNone"), 1, "{text}");
}

#[test]
fn stripping_leaves_no_line_and_no_source_text() {
    for (flag, strip) in
        [("-g", "--strip-debug"), ("-gVS", "--strip-debug"), ("-gVS", "--strip-nonsemantic")]
    {
        let before = compile_glsl(SOURCE, "comp", &[flag]).unwrap();
        let (after, text) = optimized(&before, &format!("{strip} --as-spirv-opt"));
        validate(&after).unwrap();
        assert_eq!(count(&text, "OpFunctionCall"), 1, "nothing else is done:\n{text}");
        assert_eq!(count(&text, "DebugLine") + count(&text, "DebugSource"), 0, "{text}");
        if strip == "--strip-debug" {
            assert_eq!(count(&text, "OpLine") + count(&text, "OpString"), 0, "{text}");
        }
    }
}
