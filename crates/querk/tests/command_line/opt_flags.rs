//! `querk opt` in place of spirv-opt, in a build script.

use std::process::Command;

use querk_spirv::binary::{Header, bytes_from_words, words_from_bytes};
use querk_testkit::{assemble, compile_glsl, validate, validate_for};

use crate::opt::{count, optimized, run_on, with_module};
use crate::support::outcome;

const SPECIALIZED: &str = "#version 450
    layout(constant_id = 1) const int count = 2;
    layout(constant_id = 2) const bool negates = false;
    layout(constant_id = 3) const float gain = 1.0;
    const ivec2 pair = ivec2(count, -7) * 3;
    const int remainder = pair.y % count;
    layout(binding = 0) buffer Data { int data[]; };
    int signed(int x) { if (negates) return -x; return x; }
    void main() {
        int own[count + 1];
        data[0] = signed(own.length()); data[1] = pair.x; data[2] = int(gain * 4.0);
        data[3] = remainder;
    }";

fn specialized() -> Vec<u32> {
    compile_glsl(SPECIALIZED, "comp", &[]).unwrap()
}

#[test]
fn every_flag_in_spirv_opts_help_works_or_is_refused_by_name() {
    let help = outcome(Command::new("spirv-opt").arg("--help")).stdout;
    let flags = help.lines().filter_map(|line| line.strip_prefix("  --"));
    let flags = flags.map(|rest| rest.split([' ', '=', '[']).next().unwrap());
    let flags: Vec<&str> = flags.filter(|&flag| flag != "version").collect();
    assert!(flags.len() > 60, "{help}");
    let (folder, expected) = (with_module(&specialized()), run_on(&specialized(), &[0; 4]));
    for flag in flags {
        let value = match flag {
            "set-spec-const-default-value" | "convert-to-sampled-image" => "=1:2",
            "switch-descriptorset" => "=5:6",
            "modify-maximal-reconvergence" => "=remove",
            "struct-packing" => "=Data:std430",
            "target-env" => "=vulkan1.1",
            "max-id-bound" => "=4194303",
            "loop-fission" | "loop-fusion" | "loop-unroll-partial" | "loop-peeling-threshold" => {
                " 2"
            }
            _ => "",
        };
        let ran = folder.querk(&format!("opt --as-spirv-opt --{flag}{value} in.spv -o out.spv"));
        if ran.code != 0 {
            let refusal = format!("error: `--{flag}` is not supported: querk ");
            assert!(ran.stderr.starts_with(&refusal), "{flag}: {}", ran.stderr);
            continue;
        }
        let after = words_from_bytes(&folder.read("out.spv")).unwrap();
        validate(&after).unwrap_or_else(|error| panic!("{flag}: {error:#}"));
        assert_eq!(run_on(&after, &[0; 4]), expected, "{flag}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_named_spirv_opt_does_only_what_it_is_asked() {
    let folder = with_module(&specialized());
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_querk"), folder.path("spirv-opt")).unwrap();
    let run = |args: &[&str]| {
        let input = std::fs::File::open(folder.path("in.spv")).unwrap();
        let mut command = Command::new(folder.path("spirv-opt"));
        let output = command.args(args).stdin(input).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    assert_eq!(run(&["-o", "-"]), folder.read("in.spv"));
    assert_eq!(run(&["-O", "-o", "-"]), bytes_from_words(&optimized(&specialized(), "-O").0));
    assert!(String::from_utf8(run(&["--version"])).unwrap().contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn constants_are_set_frozen_and_folded() {
    let folder = with_module(&specialized());
    let run = |flags: &[&str]| {
        let ran = outcome(folder.command(&["opt", "in.spv", "-o", "out.spv"]).args(flags));
        assert_eq!(ran.code, 0, "{}", ran.stderr);
        let after = words_from_bytes(&folder.read("out.spv")).unwrap();
        validate(&after).unwrap();
        (run_on(&after, &[0; 4]), querk_spirv::disassemble(&after).unwrap())
    };
    let set = ["--set-spec-const-default-value", "1:0x4 2:true 3:2.5 99:1"];
    let expected = [-5_i32 as u32, 12, 10, 3];
    let (result, text) = run(&set);
    assert_eq!((result, count(&text, "SpecId")), (expected.into(), 3));
    let (result, text) = run(&[set[0], set[1], "--freeze-spec-const"]);
    assert_eq!(result, expected);
    assert_eq!(count(&text, "Spec") + count(&text, "OpBranch"), 0, "{text}");
    assert_eq!(run(&["--freeze-spec-const", set[0], set[1]]).0, [3, 6, 4, 1]);

    for (value, message) in [
        ("1:2.5", "constant 1 takes a signed integer of 32 bits, not `2.5`"),
        ("1:2147483648", "constant 1 takes a signed integer of 32 bits"),
        ("2:yes", "constant 2 takes `true` or `false`"),
        ("3:1e39", "constant 3 takes a float of 32 bits"),
        ("1", "expected pairs"),
    ] {
        let refused = folder.querk(&format!("opt in.spv -o bad.spv {} {value}", set[0]));
        assert!(refused.code != 0 && refused.stderr.contains(message), "{}", refused.stderr);
        assert!(!folder.path("bad.spv").exists());
    }
}

#[test]
fn a_file_of_flags_is_read_as_people_save_it() {
    let folder = with_module(&specialized());
    folder.write(
        "flags.cfg",
        "\u{feff}# For release\r\n--freeze-spec-const -O  \r\n\r\n--compact-ids",
    );
    folder.succeeds("opt -Oconfig=flags.cfg in.spv -o out.spv");
    let (expected, text) = optimized(&specialized(), "--freeze-spec-const -O --compact-ids");
    assert_eq!(folder.read("out.spv"), bytes_from_words(&expected));
    assert_eq!(Header::parse(&expected).unwrap().bound as usize, count(&text, " = Op") + 1);

    folder.write("nested.cfg", "-Oconfig=flags.cfg");
    for file in ["nested.cfg", "missing.cfg"] {
        let refused = folder.querk(&format!("opt -Oconfig={file} in.spv -o out.spv"));
        assert!(refused.code == 1 && refused.stderr.contains(file), "{}", refused.stderr);
    }
}

#[test]
fn capabilities_and_inputs_that_only_dead_code_used_are_trimmed() {
    let source = "#version 450
        #extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_ballot : require
        #extension GL_ARB_shader_clock : require
        layout(binding = 0) buffer Data { uint data[]; };
        layout(binding = 1, std430) buffer Spare { uint spare[]; };
        void main() {
            data[0] = subgroupAdd(data[1]);
            if (false) spare[gl_LocalInvocationIndex] =
                uint(double(clock2x32ARB().x)) + subgroupBallot(true).x;
        }";
    let before = compile_glsl(source, "comp", &["--target-env", "vulkan1.1", "-Od"]).unwrap();
    let declared = |flags: &str| {
        let (after, text) = optimized(&before, flags);
        validate(&after).unwrap();
        let wanted = ["OpCapability", "OpExtension", "OpEntryPoint", "Binding"];
        let lines = text.lines().filter(|line| wanted.iter().any(|it| line.contains(it)));
        lines.map(|line| format!("{}\n", line.trim())).collect::<String>()
    };
    assert_eq!(declared("--trim-capabilities --as-spirv-opt").matches("OpCapability").count(), 6);
    expect_test::expect![[r#"
        OpCapability Shader
        OpCapability GroupNonUniform
        OpCapability GroupNonUniformArithmetic
        OpEntryPoint GLCompute %main "main"
        OpDecorate %10 Binding 0
        OpDecorate %27 Binding 1
    "#]]
    .assert_eq(&declared("--trim-capabilities --remove-unused-interface-variables"));
    assert_eq!(declared("--eliminate-dead-variables").matches("Binding").count(), 1);
}

#[test]
fn an_output_that_only_its_initializer_writes_is_not_unused() {
    let before = assemble(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %set %unset
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %set Location 0
        OpDecorate %unset Location 1
        %void = OpTypeVoid
        %float = OpTypeFloat 32
        %one = OpConstant %float 1
        %to_float = OpTypePointer Output %float
        %set = OpVariable %to_float Output %one
        %unset = OpVariable %to_float Output
        %no_args = OpTypeFunction %void
        %main = OpFunction %void None %no_args
        %start = OpLabel
        OpReturn
        OpFunctionEnd"#,
    );
    let (after, text) = optimized(&before.unwrap(), "--legalize-hlsl");
    validate(&after).unwrap();
    assert_eq!((count(&text, "Location 0"), count(&text, "Location 1")), (1, 0), "{text}");
    assert_eq!(count(&text, "\"main\" %"), 1, "{text}");
}

#[test]
fn declarations_are_stripped_merged_flattened_and_moved() {
    let before = assemble(
        r#"OpCapability Shader
        OpCapability Shader
        OpExtension "SPV_GOOGLE_hlsl_functionality1"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %group DescriptorSet 4
        OpDecorate %group Binding 0
        %group = OpDecorationGroup
        OpGroupDecorate %group %data
        OpDecorate %block BufferBlock
        OpMemberDecorate %block 0 Offset 0
        OpMemberDecorateString %block 0 UserSemantic "COUNT"
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %seven = OpConstant %uint 7
        %again = OpConstant %uint 7
        %block = OpTypeStruct %uint
        %to_block = OpTypePointer Uniform %block
        %to_uint = OpTypePointer Uniform %uint
        %data = OpVariable %to_block Uniform
        %no_args = OpTypeFunction %void
        %main = OpFunction %void DontInline %no_args
        %start = OpLabel
        %place = OpAccessChain %to_uint %data %zero
        %sum = OpIAdd %uint %seven %again
        OpStore %place %sum
        OpReturn
        OpFunctionEnd"#,
    )
    .unwrap();
    let flags = "--as-spirv-opt --strip-reflect --remove-duplicates --flatten-decorations \
        --switch-descriptorset=4:0 --remove-dont-inline --validate-after-all";
    let (after, text) = optimized(&before, flags);
    validate_for(&after, "vulkan1.1").unwrap();
    assert_eq!(run_on(&after, &[0]), [14]);
    assert_eq!((count(&text, "OpCapability"), count(&text, "OpConstant")), (1, 2), "{text}");
    for gone in ["GOOGLE", "COUNT", "Group", "DontInline"] {
        assert_eq!(count(&text, gone), 0, "{text}");
    }

    let (added, text) = optimized(&after, "--as-spirv-opt --modify-maximal-reconvergence=add");
    assert_eq!(count(&text, "maximal_reconvergence") + count(&text, "MaximallyReconverges"), 2);
    assert_eq!(optimized(&added, "--as-spirv-opt --modify-maximal-reconvergence=remove").0, after);
}

#[test]
fn single_passes_promise_what_spirv_opts_do() {
    let (merged, text) = optimized(&specialized(), "--merge-return");
    validate(&merged).unwrap();
    assert_eq!((count(&text, "OpReturnValue"), count(&text, "OpFunctionCall")), (1, 1), "{text}");
    let (_, text) = optimized(&specialized(), "--inline-entry-points-exhaustive");
    assert_eq!(count(&text, "OpFunctionCall"), 0, "{text}");
}

#[test]
fn a_discard_in_a_loops_step_stays_valid() {
    let source = "#version 450
        layout(location = 0) in float limit;
        layout(location = 0) out float color;
        float next(float x) { if (x > 9.0) discard; return x + 1.0; }
        float never(float x) { discard; return x; }
        void main() {
            color = 0.0;
            for (float x = 0.0; x < limit; x = next(x)) color += x;
            for (float x = 5.0; x < limit; x = never(x)) color += x;
        }";
    let before = compile_glsl(source, "frag", &[]).unwrap();
    for flags in ["-O", "--wrap-opkill --inline-entry-points-exhaustive", "--legalize-hlsl"] {
        let (after, text) = optimized(&before, flags);
        validate(&after).unwrap_or_else(|error| panic!("{flags}: {error:#}\n{text}"));
        assert_eq!(count(&text, "OpKill"), 2, "{flags}\n{text}");
    }
}
