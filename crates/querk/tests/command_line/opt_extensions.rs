//! `querk opt` on modules with instructions, operands and decorations of recent extensions.
//!
//! What the validator on PATH may not know is patched into modules as words.

use querk_spirv::binary::{self, Instruction};
use querk_testkit::{assemble, compile_glsl, run_test_kernel, validate};
use spirv::{Decoration, Op};

use crate::opt::{count, optimized};

/// A function with work for the optimiser, and constants that no instruction uses.
const SHADER: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpName %copy "copy"
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %float = OpTypeFloat 32
    %uint = OpTypeInt 32 0
    %spare = OpConstant %uint 64
    %zero = OpConstant %uint 0
    %tenth = OpConstant %float 0.1
    %block = OpTypeStruct %float
    %to_block = OpTypePointer StorageBuffer %block
    %to_member = OpTypePointer StorageBuffer %float
    %to_local = OpTypePointer Function %float
    %buffer = OpVariable %to_block StorageBuffer
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %copy = OpVariable %to_local Function
    %member = OpAccessChain %to_member %buffer %zero
    %first = OpLoad %float %member
    %second = OpLoad %float %member
    %square = OpFMul %float %tenth %tenth
    %sum = OpFAdd %float %first %second
    %total = OpFAdd %float %sum %square
    OpStore %copy %total
    %result = OpLoad %float %copy
    OpStore %member %result
    OpReturn
    OpFunctionEnd
"#;

/// Beyond every number that the registry has handed out.
const NEW: u32 = 0xfff0;

fn all(words: &[u32], op: Op) -> Vec<Instruction<'_>> {
    binary::instructions(words).unwrap().flatten().filter(|it| it.op() == Some(op)).collect()
}

fn encoded(opcode: u32, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | opcode], operands].concat()
}

/// With `added` before the first instruction that has this opcode.
fn inserted(words: &[u32], before: Op, added: &[u32]) -> Vec<u32> {
    let (head, tail) = words.split_at(all(words, before)[0].offset);
    [head, added, tail].concat()
}

fn holds(words: &[u32], part: &[u32]) -> bool {
    words.windows(part.len()).any(|window| window == part)
}

fn function_of(words: &[u32]) -> &[u32] {
    &words[all(words, Op::Function)[0].offset..]
}

#[test]
fn a_demotion_and_the_questions_around_it_stay() {
    let source = "#version 460
        #extension GL_EXT_demote_to_helper_invocation : require
        layout(location = 0) in vec4 texel;
        layout(location = 0) out vec4 colour;
        void main() {
            bool before = helperInvocationEXT();
            if (texel.a < 0.5) demote;
            colour = vec4(before, helperInvocationEXT(), texel.ba);
        }";
    let before = compile_glsl(source, "frag", &["--target-env", "vulkan1.3"]).unwrap();
    for level in ["-O", "-Os", "-O0"] {
        let (after, text) = optimized(&before, level);
        validate(&after).unwrap();
        let wanted = ["OpIsHelperInvocation", "OpBranchConditional", "OpDemoteToHelperInvocation"];
        let order = text.lines().filter_map(|line| wanted.iter().position(|it| line.contains(it)));
        assert_eq!(order.collect::<Vec<_>>(), [0, 1, 2, 0], "{text}");
    }
}

#[test]
fn an_id_that_only_a_decoration_names_stays() {
    let mut words = assemble(SHADER).unwrap();
    let spare = all(&words, Op::Constant)[0].operands.to_vec();
    let constant = encoded(Op::Constant as u32, &spare);
    assert!(!holds(&optimized(&words, "-O").0, &constant));

    let (block, group) = (all(&words, Op::TypeStruct)[0].operands[0], words[3]);
    words[3] += 1;
    let [offset, alignment] =
        [Decoration::OffsetIdEXT, Decoration::AlignmentId].map(|it| it as u32);
    let of_member = encoded(Op::MemberDecorateIdEXT as u32, &[block, 0, offset, spare[1]]);
    let of_id = |target| encoded(Op::DecorateId as u32, &[target, alignment, spare[1]]);
    let of_group = [of_id(group), encoded(Op::DecorationGroup as u32, &[group])].concat();
    let of_new_kind = encoded(Op::DecorateId as u32, &[block, NEW, spare[1]]);
    let of_new_opcode = encoded(NEW, &[block, spare[1]]);
    for decoration in [of_member, of_id(block), of_group, of_new_kind, of_new_opcode] {
        let (after, text) = optimized(&inserted(&words, Op::Decorate, &decoration), "-O");
        assert!(holds(&after, &decoration) && holds(&after, &constant), "{text}");
    }
}

#[test]
fn any_instruction_may_have_an_operand_that_is_newer_than_the_grammar() {
    let words = assemble(SHADER).unwrap();
    let zero = all(&words, Op::Constant)[1].operands[1];
    for op in [Op::TypeInt, Op::TypePointer, Op::Decorate, Op::FAdd, Op::Return] {
        let old = &all(&words, op)[0];
        let longer = encoded(op as u32, &[old.operands, &[zero]].concat());
        let mut newer = words.clone();
        newer.splice(old.offset..old.offset + longer.len() - 1, longer.iter().copied());
        let (after, text) = optimized(&newer, "-O");
        assert!(holds(&after, &longer), "{op:?}\n{text}");
        assert!(text.contains(&format!(" !{zero}\n")), "{op:?}\n{text}");
    }
}

#[test]
fn a_new_stage_keeps_its_entry_point() {
    let mut words = assemble(SHADER).unwrap();
    let entry = all(&words, Op::EntryPoint)[0].offset;
    words[entry + 1] = NEW;
    assert!(holds(&optimized(&words, "-O").0, &words[entry..entry + 5]));
}

#[test]
fn a_function_is_copied_if_a_new_decoration_or_mode_may_change_its_meaning() {
    let words = assemble(SHADER).unwrap();
    let (_, text) = optimized(&words, "-O");
    assert_eq!((count(&text, "OpLoad"), count(&text, "OpFMul")), (1, 0), "{text}");

    let result = |op| all(&words, op)[0].operands[1];
    let on_buffer = encoded(Op::Decorate as u32, &[result(Op::Variable), NEW]);
    let on_product = encoded(Op::Decorate as u32, &[result(Op::FMul), NEW]);
    let mode = encoded(Op::ExecutionMode as u32, &[result(Op::Function), NEW]);
    for (before, added) in [(Op::Decorate, on_buffer), (Op::Decorate, on_product), (Op::Name, mode)]
    {
        let (after, text) = optimized(&inserted(&words, before, &added), "-O");
        assert_eq!(function_of(&after), function_of(&words), "{text}");
        assert!(holds(&after, &added), "{text}");
    }
}

#[test]
fn a_new_capability_does_not_stop_the_optimiser() {
    let added = encoded(Op::Capability as u32, &[NEW]);
    let (after, text) =
        optimized(&inserted(&assemble(SHADER).unwrap(), Op::Capability, &added), "-O");
    assert!(holds(&after, &added));
    assert_eq!(count(&text, "OpLoad"), 1, "{text}");
}

#[test]
fn buffers_that_alias_see_each_others_stores() {
    let source = "kernel void test(global uint *out, global uint *in) {
        out[0] = 1; ((global uchar *)out)[in[0] & 1] = 7; out[1] = out[0]; }";
    let folder = crate::support::Folder::with(&[("k.cl", source)]);
    folder.succeeds("compile k.cl -O0");
    let (after, text) = optimized(&binary::words_from_bytes(&folder.read("k.spv")).unwrap(), "-O");
    assert!(count(&text, "Aliased") >= 2, "{text}");
    assert_eq!(run_test_kernel(&after, 1, 1, 2).unwrap(), [0x701, 0x701]);
}
