//! The judges must tell right modules from wrong ones.

use std::fs;

use querk_testkit::{
    Case, Scene, Trial, assemble, check_glsl_seeds, check_same_interface, check_seeds,
    compile_glsl, execution_cases, generated_module, image_difference, validate,
};
use querk_testkit::{ShaderInputs, run_shader};

/// `out[id] = in[id]`.
const COPY: &str = include_str!("copy.spvasm");

const FRAGMENT: &str = "#version 430
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform Scene { vec2 resolution; float gain; };
layout(constant_id = 3) const int STEPS = 2;
void main() {
  colour = vec4(gl_FragCoord.xy / resolution, texture(picture, uv).x * gain, STEPS);
}";

fn fragment_with(old: &str, new: &str) -> Vec<u32> {
    compile_glsl(&FRAGMENT.replace(old, new), "frag", &[]).unwrap()
}

#[test]
fn a_case_accepts_only_its_recorded_words() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("copy.cl");
    let check = |out: &str| {
        fs::write(&path, format!("// launch: global=2 local=1\r\n// flags:\r\n// out: {out}"))
            .unwrap();
        Case::load(&path)
            .unwrap()
            .check(&assemble(COPY).unwrap())
            .map_err(|error| format!("{error:#}"))
    };
    assert_eq!(check("12345 2654448106 0"), Ok(()));
    let complaint = "case copy: 1 of 3 words are wrong: out[2] is 0, not 7";
    assert_eq!(check("12345 2654448106 7"), Err(complaint.to_owned()));
}

#[test]
fn a_message_of_the_validation_layer_is_a_failure() {
    // The shader is valid, and lavapipe runs it, but nothing gives it these push constants.
    let source = "#version 450
        layout(push_constant) uniform Pushed { uint count; };
        shared uint total;
        void main() { atomicAdd(total, count); }";
    let words = compile_glsl(source, "comp", &[]).unwrap();
    let run = |push_constants| {
        let inputs = ShaderInputs { push_constants, ..ShaderInputs::default() };
        run_shader(&words, &inputs, 1)
    };
    let error = run(Vec::new()).unwrap_err();
    assert!(
        matches!(error.downcast_ref(), Some(querk_runtime::Error::Invalid(message)) if message.contains("VUID-")),
        "{error}"
    );
    run(vec![0; 4]).unwrap();
}

#[test]
fn an_invalid_module_is_rejected() {
    let invalid = COPY.replace("OpStore %to %value", "OpStore %to %ids");
    let error = validate(&assemble(&invalid).unwrap()).unwrap_err().to_string();
    assert!(error.contains("OpStore"), "{error}");
}

#[test]
fn wrong_code_for_a_seed_is_reported() {
    let error = check_seeds(3..4, |_, _| Ok(assemble(COPY).unwrap())).unwrap_err().to_string();
    assert!(error.starts_with("seed 3, saved as "), "{error}");
    assert!(error.contains("with -O0 -arch=spir64 -physical-storage-buffers: "), "{error}");
    assert!(error.contains("words are wrong"), "{error}");
}

#[test]
fn the_bundled_cases_load() {
    let cases = execution_cases().unwrap();
    assert!(cases.iter().any(|case| case.name == "irreducible_goto"));
    for case in cases {
        assert_eq!(case.expected.len(), 64, "{}", case.name);
    }
}

#[test]
fn a_shader_that_computes_something_else_is_reported() {
    let other = |_: &[u32], _: &str| Ok(generated_module(2).unwrap());
    let error = check_glsl_seeds(0..1, &[Trial::Level("-O")], other).unwrap_err().to_string();
    assert!(error.starts_with("seed 0, saved as "), "{error}");
    assert!(error.contains("words are wrong"), "{error}");
}

#[test]
fn an_interface_is_more_than_its_ids_and_less_than_its_code() {
    let original = fragment_with("", "");
    check_same_interface(&original, &fragment_with("  colour =", "float unused = 1.0; colour ="))
        .unwrap();
    for (old, new) in [
        ("location = 1", "location = 2"),
        ("binding = 1", "binding = 2"),
        ("gain", "loss"),
        ("STEPS = 2", "STEPS = 3"),
        ("void main", "layout(early_fragment_tests) in; void main"),
    ] {
        let error = check_same_interface(&original, &fragment_with(old, new)).unwrap_err();
        assert!(error.to_string().contains("gained "), "{new}: {error}");
    }
}

#[test]
fn a_scene_feeds_inputs_uniforms_and_textures() {
    let original = fragment_with("", "");
    let scene = Scene::new(&original, 0).unwrap().unwrap();
    let image = scene.draw(&original).unwrap();
    let pixels = image.as_chunks::<4>().0;
    let (first, last) = (pixels[0], pixels[pixels.len() - 1]);
    assert!(first[0] < 0.01 && first[1] < 0.01 && last[0] > 0.99 && last[1] > 0.99);
    assert!(pixels.iter().any(|pixel| pixel[2] != first[2]));
    assert!(pixels.iter().all(|pixel| pixel[3] == 2.0));

    assert_eq!(image_difference(&image, &scene.draw(&original).unwrap()), 0.0);
    let changed = scene.draw(&fragment_with(".x * gain", ".x + gain")).unwrap();
    assert!(image_difference(&image, &changed) > 0.01);
}
