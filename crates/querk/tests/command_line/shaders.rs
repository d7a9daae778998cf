//! `querk check` and `querk run --check` on compute shaders.

use std::fs;

use expect_test::{Expect, expect};
use querk_spirv::binary::bytes_from_words;
use querk_testkit::compile_glsl;
use serde_json::Value;

use crate::support::{Folder, outcome};

const REVERSE: &str = "#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float v[]; };
shared float tile[64];
void main() {
    uint l = gl_LocalInvocationID.x;
    tile[l] = v[gl_GlobalInvocationID.x];
    v[gl_GlobalInvocationID.x] = tile[63 - l];
}
";

/// Each diagnostic on a line.
fn findings(folder: &Folder, arguments: &str) -> String {
    let outcome = folder.querk(&format!("check {arguments} --format json"));
    assert_eq!(outcome.stderr, "");
    let brief = |line: &str| {
        let it: Value = serde_json::from_str(line).unwrap();
        let [file, severity, code, message] =
            ["file", "severity", "code", "message"].map(|key| it[key].as_str().unwrap());
        format!("{file}:{} {severity}[{code}] {message}\n", it["line"])
    };
    outcome.stdout.lines().map(brief).collect()
}

/// The shader's own text starts on line 2.
fn findings_in(shader: &str, flags: &str) -> String {
    let folder = Folder::with(&[("a.comp", &format!("#version 450\n{shader}"))]);
    findings(&folder, format!("a.comp {flags}").trim())
}

#[track_caller]
fn check(shader: &str, expected: Expect) {
    expected.assert_eq(&findings_in(shader, ""));
}

fn with_module(source: &str, stage: &str, flags: &[&str]) -> Folder {
    let folder = Folder::with(&[]);
    let words = compile_glsl(source, stage, flags).unwrap();
    fs::write(folder.path("a.spv"), bytes_from_words(&words)).unwrap();
    folder
}

#[test]
fn a_race_is_shown_in_the_source_however_that_is_saved() {
    let folder = Folder::with(&[("a.comp", REVERSE)]);
    expect![[r#"
        warning[data-race]: work-item 63 reads `tile[0]` here while work-item 0 writes it there (assuming 128 work-items)
         --> a.comp:8:5
          |
        8 |     v[gl_GlobalInvocationID.x] = tile[63 - l];
          |     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
          |
        note: work-item 0 writes `tile[0]` here
         --> a.comp:7:5
          |
        7 |     tile[l] = v[gl_GlobalInvocationID.x];
          |     -------------------------------------

        checked 1 file: 0 errors, 1 warning
    "#]].assert_eq(&folder.querk("check a.comp").stderr);
    let plain = findings(&folder, "a.comp");
    folder.write("a.comp", &format!("\u{feff}{}", REVERSE.replace('\n', "\r\n")));
    assert_eq!(findings(&folder, "a.comp"), plain);
    folder.write("a.comp", &REVERSE.replace("l];\n}", "l]; // querk: allow(data-race)\n}"));
    assert_eq!(findings(&folder, "a.comp"), "");
    folder.write("a.comp", &REVERSE.replace("x];\n    v", "x]; barrier();\n    v"));
    expect![[r#"
        a.comp:5 note[race-free] `main` is proven race-free in any number of groups of 64 along x, assuming that the global offset is zero, no id or argument is so large that an index wraps around and it has no overrun or other undefined behaviour
    "#]].assert_eq(&findings(&folder, "a.comp --strict"));
}

#[test]
fn a_module_shows_its_source_or_else_its_assembly() {
    for flags in [&["-g"][..], &["-g", "--target-env", "vulkan1.3"], &["-gVS"]] {
        let shown = with_module(REVERSE, "comp", flags).querk("check a.spv").stderr;
        assert!(
            shown.contains("8 |     v[gl_GlobalInvocationID.x] = tile[63 - l];"),
            "{flags:?}: {shown}"
        );
        assert!(shown.contains("reads `tile[0]`"), "{flags:?}: {shown}");
    }
    let shown = with_module(REVERSE, "comp", &["-g0"]).querk("check a.spv").stderr;
    for part in
        ["warning[data-race]", "--> a.spv:", "= OpLoad ", "OpStore ", "in the function `%4`"]
    {
        assert!(shown.contains(part), "{part}: {shown}");
    }
}

#[test]
fn a_buffer_is_ordered_only_by_a_barrier_with_its_memory_barrier() {
    let verdict = |between: &str| {
        let shader = format!(
            "layout(local_size_x = 64) in;
            layout(binding = 0) coherent buffer Data {{ uint v[]; }};
            layout(binding = 1) buffer Out {{ uint w[]; }};
            void publish() {{ memoryBarrierBuffer(); }}
            void main() {{
                uint i = gl_GlobalInvocationID.x;
                v[i] = i;
                {between}
                w[i] = v[i ^ 1];
            }}"
        );
        let found = findings_in(&shader, "--strict");
        let codes = ["data-race", "race-free", "undecided"];
        format!("{between} {}\n", codes.iter().find(|it| found.contains(*it)).unwrap())
    };
    let cases = [
        "barrier();",
        "memoryBarrierBuffer();",
        "memoryBarrierShared(); barrier();",
        "memoryBarrierBuffer(); barrier();",
        "groupMemoryBarrier(); barrier();",
        "memoryBarrier(); barrier();",
        "publish(); barrier();",
        "barrier(); memoryBarrierBuffer();",
        "if (i < w.length()) memoryBarrierBuffer(); barrier();",
    ];
    expect![[r#"
        barrier(); data-race
        memoryBarrierBuffer(); data-race
        memoryBarrierShared(); barrier(); data-race
        memoryBarrierBuffer(); barrier(); race-free
        groupMemoryBarrier(); barrier(); race-free
        memoryBarrier(); barrier(); race-free
        publish(); barrier(); race-free
        barrier(); memoryBarrierBuffer(); race-free
        if (i < w.length()) memoryBarrierBuffer(); barrier(); race-free
    "#]]
    .assert_eq(&cases.map(verdict).concat());
}

#[test]
fn views_of_one_binding_are_one_object() {
    let shader = |binding: u32| {
        format!(
            "layout(local_size_x = 64) in;
            layout(binding = 0) buffer Scalars {{ float scalars[]; }};
            layout(binding = {binding}) buffer Vectors {{ vec4 header; vec4 vectors[]; }} wide;
            void main() {{
                uint i = gl_GlobalInvocationID.x;
                wide.vectors[i] = vec4(scalars[4 * i]);
            }}"
        )
    };
    check(
        &shader(0),
        expect![[r#"
        a.comp:7 warning[data-race] work-item 1 reads `scalars[4]` here while work-item 0 writes it (assuming 128 work-items)
    "#]],
    );
    check(&shader(1), expect![""]);
}

#[test]
fn findings_use_the_names_of_members_counters_and_push_constants() {
    check(
        "layout(local_size_x = 8, local_size_y = 8) in;
        struct Cell { float weight; vec2 at; };
        layout(push_constant) uniform Settings { uint width; } settings;
        layout(binding = 0) buffer Data { float v[]; };
        shared Cell cells[8][8];
        void main() {
            uvec2 l = gl_LocalInvocationID.xy;
            float own[4];
            for (uint k = 0; k <= 4; k++) own[k] = l.x;
            cells[l.y][l.x].at.y = own[l.x & 3];
            if (l.x < 4) barrier();
            v[gl_GlobalInvocationID.y * settings.width + gl_GlobalInvocationID.x] = cells[l.y][l.x].weight;
        }",
        expect![[r#"
            a.comp:10 warning[out-of-bounds] work-item (0, 0) writes `own[4]`, but `own` has 4 elements, when `k` = 4 (assuming 16 × 16 work-items)
            a.comp:12 warning[barrier-divergence] work-item (0, 0) waits here for its group, but work-item (4, 0) never arrives (assuming 16 × 16 work-items)
        "#]],
    );
}

#[test]
fn atomics_do_not_race_and_plain_updates_do() {
    let shader = |update: &str| {
        format!(
            "layout(local_size_x = 64) in;
            layout(binding = 0) buffer Data {{ uint total; uint v[]; }};
            void main() {{ uint i = gl_GlobalInvocationID.x; if (i < v.length()) {update}; }}"
        )
    };
    check(&shader("atomicAdd(total, v[i])"), expect![""]);
    check(
        &shader("total += v[i]"),
        expect![[r#"
        a.comp:4 warning[data-race] work-item 1 reads `total` here while work-item 0 writes it, when `v.length()` = 512 (assuming 128 work-items)
    "#]],
    );
}

#[test]
fn a_size_that_the_host_chooses_is_given_declared_or_assumed() {
    let shader = |declaration: &str| {
        format!(
            "layout(local_size_x_id = 0) in; {declaration}
            layout(binding = 0) buffer Data {{ float v[]; }};
            shared float tile[gl_WorkGroupSize.x];
            void main() {{ tile[gl_LocalInvocationID.x + 1] = v[0]; }}"
        )
    };
    let declared = shader("layout(constant_id = 0) const uint SIZE = 128;");
    let found = [
        findings_in(&shader(""), ""),
        findings_in(&declared, ""),
        findings_in(&declared, "--local-size 32"),
    ];
    expect![[r#"
        a.comp:5 warning[out-of-bounds] work-item 63 writes `tile[64]`, but `tile` has 64 elements (assuming 64 work-items in groups of 64)
        a.comp:5 warning[out-of-bounds] work-item 127 writes `tile[128]`, but `tile` has 128 elements (assuming 128 work-items)
        a.comp:5 warning[out-of-bounds] work-item 31 writes `tile[32]`, but `tile` has 32 elements (assuming 32 work-items)
    "#]].assert_eq(&found.concat());
}

#[test]
fn images_are_proven_and_unknown_values_decide_nothing() {
    let shader = |at: &str| {
        format!(
            "layout(local_size_x = 8, local_size_y = 8) in;
            layout(binding = 0, rgba8) uniform image2D picture;
            layout(binding = 1) uniform sampler2D textures[2];
            shared float tile[64];
            void main() {{
                ivec2 id = ivec2(gl_GlobalInvocationID.xy);
                vec4 colour = textureLod(textures[1], vec2(id), 0);
                {at};
            }}"
        )
    };
    let cases = [
        "imageStore(picture, id, colour)",
        "imageStore(picture, id / 2, colour)",
        "tile[packUnorm4x8(colour)] = id.x",
    ];
    expect![[r#"
        a.comp:6 note[race-free] `main` is proven race-free for any number of work-items along x and y, assuming that the global offset is zero, no id or argument is so large that an index wraps around and it has no overrun or other undefined behaviour
        a.comp:6 note[undecided] `main` is not proven race-free: it has a race or a divergent barrier
        a.comp:9 warning[data-race] work-item (1, 0) writes texel (0, 0) of `picture` here while work-item (0, 0) writes another value to it (assuming 16 × 16 work-items)
        a.comp:6 note[undecided] `main` is not proven race-free: no race was found either
        a.comp:9 note[undecided] two work-items may meet in `tile` here
    "#]].assert_eq(&cases.map(|it| findings_in(&shader(it), "--strict")).concat());
}

#[test]
fn a_buffer_reference_is_followed_no_further_than_a_pointer_in_memory() {
    check(
        "#extension GL_EXT_buffer_reference : require
        layout(local_size_x = 64) in;
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; float v[]; };
        layout(push_constant) uniform Pushed { Node first; };
        shared float tile[64];
        void main() {
            uint l = gl_LocalInvocationID.x;
            tile[l] = first.next.v[l];
            first.v[gl_GlobalInvocationID.x] = tile[l ^ 1];
        }",
        expect![[r#"
            a.comp:11 warning[data-race] work-item 1 reads `tile[0]` here while work-item 0 writes it there (assuming 128 work-items)
        "#]],
    );
}

#[test]
fn a_folder_has_its_compute_shaders_checked_with_their_flags_and_headers() {
    let main = "#version 450 /* A comment\n*/\n#include \"near.glsl\"\n#include \"far.glsl\"\nvoid main() { fill(); WRONG }\n";
    let far = "void fill() {\n    tile[gl_LocalInvocationID.x] = 1;\n}\n";
    let folder = Folder::with(&[
        ("querk.toml", "flags = ['-I', 'the headers', '-DLENGTH=8', '-DWRONG=']"),
        ("src/a.comp.glsl", main),
        ("src/near.glsl", "layout(local_size_x = 16) in;\nshared float tile[LENGTH];\n"),
        ("src/other.frag", "not even GLSL"),
        ("the headers/far.glsl", far),
    ]);
    expect![[r#"
        the headers/far.glsl:2 warning[out-of-bounds] work-item 8 writes `tile[8]`, but `tile` has 8 elements (assuming 16 work-items)
    "#]].assert_eq(&findings(&folder, "."));
    folder.write("src/a.comp.glsl", &main.replace("WRONG", "missing = 1;"));
    expect![[r#"
        src/a.comp.glsl:5 error[glslang-error] 'missing' : undeclared identifier
    "#]]
    .assert_eq(&findings(&folder, "."));
    expect![[r#"
        src/other.frag:1 note[unsupported] this file is not checked: querk checks compute shaders, whose names end in `.comp` or `.comp.glsl`, or that are given with `-x glsl`
    "#]].assert_eq(&findings(&folder, "src/other.frag"));
}

#[test]
fn what_cannot_be_checked_is_said() {
    check(
        "layout(binding = 0) buffer Data { uint v[]; } buffers[2];
        void main() {
            buffers[1].v[0] = 1;
        }",
        expect![[r#"
            a.comp:4 warning[unsupported] `main` is not checked: querk cannot follow an array of buffers
        "#]],
    );
    let folder = with_module("#version 450\nvoid main() {}", "frag", &[]);
    assert!(
        findings(&folder, "a.spv").contains(
            "warning[unsupported] `main` is not checked: its execution model is Fragment"
        )
    );
    fs::write(folder.path("cut.spv"), &folder.read("a.spv")[..42]).unwrap();
    folder.write("text.spv", REVERSE);
    expect![[r#"
        cut.spv:1 error[syntax] invalid SPIR-V at word 10: the file ends in the middle of a word
        text.spv:1 error[syntax] invalid SPIR-V at word 0: the SPIR-V magic number is missing
        absent.spv:1 error[file-not-found] `absent.spv` does not exist
    "#]]
    .assert_eq(
        &findings(&folder, "cut.spv text.spv absent.spv")
            .replace(&*folder.path("").to_string_lossy(), ""),
    );

    folder.write("a.comp", REVERSE);
    let without_glslang = outcome(folder.command(&["check", "a.comp"]).env("PATH", ""));
    assert_eq!(without_glslang.code, 1);
    assert!(
        without_glslang.stderr.contains("the package `glslang-tools`"),
        "{}",
        without_glslang.stderr
    );
    assert!(
        folder
            .querk("compile a.comp")
            .stderr
            .contains("querk checks GLSL, but does not compile it")
    );
}

#[test]
fn a_checked_run_reports_the_race_and_refuses_wrong_arguments() {
    let folder = Folder::with(&[("a.comp", REVERSE)]);
    let run = |rest: &str| folder.querk(&format!("run a.comp {rest}"));
    let raced = run("main --check --global-size 64 --arg buffer:float:zeros=64");
    assert_eq!(raced.code, 1);
    assert!(
        raced.stderr.starts_with("warning[data-race]: work-item 0 reads `tile[63]`"),
        "{}",
        raced.stderr
    );
    let wrong = [
        "main --global-size 64",
        "other --check --global-size 64",
        "main --check --global-size 64",
        "main --check --global-size 64 --arg int:1",
        "main --check --global-size 64 --local-size 32 --arg buffer:float:zeros=64",
    ];
    expect![[r#"
        error: querk runs GLSL only on its interpreter, so add `--check`
        error: there is no compute shader `other` to run; the file has `main`
        error: wrong number of arguments for `main(v)`: it takes 1 and was given 0
        error: the argument for `v` of `main` is no `buffer`
        error: the kernel requires local size [64, 1, 1], not [32, 1, 1]
    "#]]
    .assert_eq(&wrong.map(|rest| run(rest).stderr).concat());
}

#[test]
fn a_fault_by_sub_group_ids_is_found_with_one_size_and_nothing_is_proven_with_it() {
    let shader = |barrier: &str| {
        format!(
            "#extension GL_KHR_shader_subgroup_arithmetic : require
            layout(local_size_x = 128) in;
            layout(binding = 0) buffer Data {{ float v[]; }};
            shared float sums[128];
            void main() {{
                float sum = subgroupAdd(v[gl_GlobalInvocationID.x]);
                if (gl_SubgroupInvocationID == 0) sums[gl_SubgroupID] = sum;
                {barrier}
                v[gl_GlobalInvocationID.x] = sums[gl_NumSubgroups - 1];
            }}"
        )
    };
    check(
        &shader("subgroupBarrier();"),
        expect![[r#"
        a.comp:10 warning[data-race] work-item 0 reads `sums[3]` here while work-item 96 writes it there, with sub-groups of 32 (assuming 256 work-items)
    "#]],
    );
    check(&shader("barrier();"), expect![""]);
    assert!(findings_in(&shader("barrier();"), "--strict").contains("note[undecided]"));
}

#[test]
fn sizes_are_tried_that_reach_a_loop_over_blocks_and_take_it_round_twice() {
    let heads = [
        "for (uint block = 0; block < size / 256; block++)",
        "for (uint block = 0; block < size / parts; block++)",
        "for (uint start = 0; start < size; start += 512)",
        "if (parts % 4 == 0) for (uint block = 0; block < 2; block++)",
    ];
    for head in heads {
        let shader = format!(
            "layout(local_size_x = 32) in;
            layout(push_constant) uniform Sizes {{ uint size; uint parts; }};
            layout(binding = 0) buffer Data {{ float v[]; }};
            shared float tile[32];
            void main() {{
                float sum = v[gl_GlobalInvocationID.x];
                {head} {{
                    tile[gl_LocalInvocationIndex] = sum;
                    barrier();
                    sum += tile[0];
                }}
                v[gl_GlobalInvocationID.x] = sum;
            }}"
        );
        assert!(findings_in(&shader, "").contains("data-race"), "{head}");
        assert_eq!(
            findings_in(&shader.replace("tile[0];", "tile[0]; barrier();"), ""),
            "",
            "{head}"
        );
    }
}

#[test]
fn shared_memory_is_unwritten_unless_it_starts_as_zeros() {
    let shader = |initializer: &str| {
        format!(
            "#extension GL_EXT_null_initializer : require
            layout(local_size_x = 64) in;
            layout(binding = 0) buffer Data {{ uint v[]; }};
            shared uint total{initializer};
            void main() {{ atomicAdd(total, 1); barrier(); v[gl_GlobalInvocationID.x] = total; }}"
        )
    };
    assert!(findings_in(&shader(""), "").contains("uninitialized-read"));
    check(&shader(" = {}"), expect![""]);
}

#[test]
fn a_module_from_hlsl_has_its_buffers_named_as_the_source_indexes_them() {
    let source = "RWStructuredBuffer<float> data;
        [numthreads(64, 1, 1)]
        void main(uint3 id : SV_DispatchThreadID) {
            data[id.x] = data[id.x + 1];
        }";
    let folder = with_module(source, "comp", &["-D", "-e", "main", "-g"]);
    assert!(
        findings(&folder, "a.spv").contains("reads `data[1]`"),
        "{}",
        findings(&folder, "a.spv")
    );
}

#[test]
fn a_row_that_is_one_group_long_is_taken_to_have_one_group() {
    let shader = |row: u32| {
        format!(
            "layout(local_size_x = 64) in;
            layout(binding = 0) buffer Data {{ float v[]; }};
            void main() {{ v[gl_GlobalInvocationID.y * {row} + gl_GlobalInvocationID.x] += 1; }}"
        )
    };
    check(&shader(64), expect![""]);
    assert!(findings_in(&shader(32), "").contains("data-race"));
    assert!(findings_in(&shader(64), "--global-size 128,2").contains("data-race"));
}
