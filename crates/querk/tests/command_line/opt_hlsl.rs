//! `querk opt` makes the output of HLSL compilers legal.

use querk_testkit::{Scene, compile_glsl, image_difference, peer_optimize, validate_for};

use crate::opt::{count, optimized, run_on, sample, with_module};

const MATERIAL: &str = "
struct Material { Texture2D map; SamplerState how; float gain; };
[[vk::binding(0)]] Texture2D albedo;
[[vk::binding(1)]] SamplerState smooth_;
[[vk::binding(2)]] Texture2D other;
";

fn fragment(body: &str) -> Vec<u32> {
    let flags = ["-D", "-Od", "-g", "-e", "main"];
    compile_glsl(&format!("{MATERIAL}{body}"), "frag", &flags).unwrap()
}

/// Both `-O` and `--legalize-hlsl` must give a valid module, which draws what spirv-opt's draws.
fn assert_legalized(before: &[u32]) {
    let expected = peer_optimize(before, "spv1.0").unwrap();
    let scene = Scene::new(&expected, 0).unwrap().unwrap();
    let expected = scene.draw(&expected).unwrap();
    for flags in ["-O", "-Os", "--legalize-hlsl", "--inline-entry-points-exhaustive --ssa-rewrite"]
    {
        let (after, text) = optimized(before, flags);
        validate_for(&after, "vulkan1.0").unwrap_or_else(|error| panic!("{error:#}\n{text}"));
        assert!(image_difference(&expected, &scene.draw(&after).unwrap()) < 1e-5, "{flags}");
    }
}

#[test]
fn a_texture_in_a_struct_is_read_from_its_binding() {
    let before = fragment(
        "Material make(Texture2D map, float gain) {
            Material m; m.map = map; m.how = smooth_; m.gain = gain; return m;
        }
        float4 shade(Material m, float2 uv) {
            if (m.gain > 2.5) return 0;
            return m.gain * m.map.SampleLevel(m.how, uv, 0);
        }
        static Material kept;
        float4 main(float2 uv : TEXCOORD0) : SV_Target {
            kept = make(other, uv.x);
            return shade(make(albedo, 2), uv) + shade(kept, uv.yx);
        }",
    );
    assert!(validate_for(&before, "vulkan1.0").is_err());
    assert_legalized(&before);
}

#[test]
fn an_array_of_textures_that_is_passed_by_value_is_indexed_in_its_binding() {
    let before = fragment(
        "[[vk::binding(3)]] Texture2D layers[3];
        [[vk::binding(4)]] cbuffer Choice { uint chosen; };
        float4 pick(Texture2D all[3], float2 uv) { return all[chosen].Sample(smooth_, uv); }
        float4 main(float2 uv : TEXCOORD0) : SV_Target { return pick(layers, uv); }",
    );
    let (after, text) = optimized(&before, "--legalize-hlsl");
    validate_for(&after, "vulkan1.0").unwrap();
    assert_eq!(count(&text, "OpVariable"), 5, "three bindings, an input and an output:\n{text}");
    assert_eq!(count(&text, "OpAccessChain"), 2, "{text}");
}

#[test]
fn an_atomic_and_an_interpolation_get_pointers_to_the_originals() {
    let before = fragment(
        "[[vk::binding(3)]] RWTexture2D<uint> counts;
        void count(RWTexture2D<uint> image, float2 at) { InterlockedAdd(image[uint2(at)], 1); }
        float4 main(float2 uv : TEXCOORD0) : SV_Target {
            count(counts, uv);
            return EvaluateAttributeAtSample(uv, 1).xyxy;
        }",
    );
    let (after, text) = optimized(&before, "-O");
    validate_for(&after, "vulkan1.0").unwrap_or_else(|error| panic!("{error:#}\n{text}"));
    assert_eq!(count(&text, "%counts %"), 1, "{text}");
    assert_eq!(count(&text, "InterpolateAtSample %uv"), 1, "{text}");
}

#[test]
fn an_array_of_arrays_of_textures_gets_one_dimension() {
    let source = "#version 450
        layout(binding = 0) uniform sampler2D grid[2][3];
        layout(location = 0) out vec4 color;
        void main() { color = texture(grid[1][2], gl_FragCoord.xy); }";
    let before = compile_glsl(source, "frag", &[]).unwrap();
    let (after, _) = optimized(&before, "--legalize-hlsl");
    let (_, text) = optimized(&after, "-O");
    validate_for(&after, "vulkan1.0").unwrap();
    assert_eq!(count(&text, "OpTypeArray"), 1, "{text}");
    assert!(text.contains("%uint_6") && text.contains("%grid %uint_5"), "{text}");
}

#[test]
fn pointers_take_the_class_and_layout_of_what_they_point_to() {
    let before = sample("before_legalization");
    assert!(validate_for(&before, "vulkan1.1").is_err());
    for flags in ["-O", "--legalize-hlsl"] {
        let (after, text) = optimized(&before, flags);
        validate_for(&after, "vulkan1.1").unwrap_or_else(|error| panic!("{error:#}\n{text}"));
        assert_eq!(run_on(&after, &[7, 5, 0, 0]), [7, 16, 7, 49]);
    }
}

#[test]
fn unused_bindings_go_only_where_spirv_opt_is_asked_for() {
    let before =
        fragment("float4 main(float2 uv : TEXCOORD0) : SV_Target { other; return uv.xyxy; }");
    for (flags, bindings) in [
        ("-O", 1),
        ("-O --as-spirv-opt", 0),
        ("--legalize-hlsl", 0),
        ("--legalize-hlsl --preserve-bindings", 1),
    ] {
        let (after, text) = optimized(&before, flags);
        validate_for(&after, "vulkan1.0").unwrap();
        assert_eq!(count(&text, "Binding 2"), bindings, "{flags}\n{text}");
    }
}

#[test]
fn a_texture_that_a_condition_chooses_gets_a_located_warning() {
    let before = fragment(
        "float4 main(float2 uv : TEXCOORD0) : SV_Target {
            Texture2D map = albedo;
            if (uv.x > 0.5) map = other;
            return map.Sample(smooth_, uv);
        }",
    );
    let outcome = with_module(&before).querk("opt in.spv -o out.spv --legalize-hlsl");
    assert_eq!(outcome.code, 0);
    expect_test::expect![[r#"
        warning: in.spv: a condition chooses between textures, samplers or buffers at stdin:8, which Vulkan does not allow
    "#]].assert_eq(&outcome.stderr);
    validate_for(&optimized(&before, "-O").0, "spv1.0").unwrap();
}

#[test]
fn interlocks_around_each_access_become_one() {
    let source = "#version 450
        #extension GL_ARB_fragment_shader_interlock : require
        layout(pixel_interlock_ordered) in;
        layout(binding = 0) buffer Data { uint data[]; };
        void main() { beginInvocationInterlockARB(); data[0]++; endInvocationInterlockARB(); }";
    let text = querk_spirv::disassemble(&compile_glsl(source, "frag", &[]).unwrap()).unwrap();
    let (begin, end) = ("OpBeginInvocationInterlockEXT", "OpEndInvocationInterlockEXT");
    let twice = text.replace("OpStore", &format!("{end}\n{begin}\nOpStore"));
    let (after, text) = optimized(&querk_testkit::assemble(&twice).unwrap(), "--legalize-hlsl");
    validate_for(&after, "spv1.6").unwrap();
    assert_eq!([begin, end].map(|op| count(&text, op)), [1, 1]);
    let order = [begin, "OpLoad", "OpStore", end].map(|op| text.find(op).unwrap());
    assert!(order.is_sorted(), "{text}");
}
