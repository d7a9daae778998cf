//! Objects, libraries and the options of a link.

use std::sync::Arc;

use querk_program::{BuildFailure, Builder, Program, ProgramKind};

use crate::{PLAIN, TEST, assert_mentions, cleanly, full, module, run};

fn object(builder: &Builder, source: &str, options: &str) -> Arc<Program> {
    cleanly(builder.compile(source, options, &[]))
}

#[test]
fn objects_and_libraries_link_with_their_own_macros_and_statics() {
    let builder = Builder::new(full());
    let own = "static uint own(void) { return N; }";
    let one = format!("{own} global uint total = 1000; uint one(void) {{ return own(); }}");
    let two = format!("{own} uint two(void) {{ return own(); }} kernel void spare() {{}}");
    let main = format!(
        "{own} extern global uint total; uint one(void), two(void);
        {TEST} {{ *out = total + own() + one() + two(); }}"
    );
    let parts = [object(&builder, &one, "-DN=100 -cl-std=CL2.0"), object(&builder, &two, "-DN=20")];
    let library = cleanly(builder.link(&parts, "-create-library"));
    assert_eq!([parts[0].kind(), library.kind()], [ProgramKind::Object, ProgramKind::Library]);
    let library = builder.load(library.binary()).unwrap();
    let program =
        cleanly(builder.link(&[library, object(&builder, &main, "-DN=3 -cl-std=CL3.0")], ""));
    let kernels = program
        .kernels()
        .iter()
        .map(|it| (it.signature.name.as_str(), it.allows_non_uniform_groups));
    assert_eq!(kernels.collect::<Vec<_>>(), [("spare", false), ("test", true)]);
    cleanly(builder.build("", ""));
    assert_eq!(run(&program, 1), [1123]);
}

#[test]
fn a_link_reports_what_is_missing_or_doubled() {
    let builder = Builder::new(full());
    let caller = object(&builder, "void f(void); kernel void k() { f(); }", "");
    let callee = object(&builder, "void f(void) {}", "");
    let executable = cleanly(builder.build("", ""));
    let cases = [
        (vec![caller.clone()], "never defined"),
        (vec![caller, callee.clone(), callee.clone()], "two objects"),
        (vec![executable], "objects and libraries"),
        (vec![], "objects and libraries"),
    ];
    for (inputs, message) in cases {
        let built = builder.link(&inputs, "");
        assert_eq!(built.program.unwrap_err(), BuildFailure::Source);
        assert_mentions(&built.log, &[message]);
    }
    for options in ["-enable-link-options", "-pod-ubo"] {
        let built = builder.link(std::slice::from_ref(&callee), options);
        assert_eq!(built.program.unwrap_err(), BuildFailure::Options);
        assert_mentions(&built.log, &[options]);
    }
}

#[test]
fn link_options_reach_a_library_only_if_it_allows_them() {
    let builder = Builder::new(full());
    let part = object(&builder, "kernel void k(global float *p) { *p = sin(*p) / p[1]; }", "");
    let linked =
        |input: &Arc<Program>, options| cleanly(builder.link(std::slice::from_ref(input), options));
    let code = |input: &Arc<Program>, options| module(&linked(input, options), "k", PLAIN);
    let (exact, fast) = (code(&part, ""), code(&part, "-cl-fast-relaxed-math"));
    assert!(fast.len() < exact.len());
    let sealed = linked(&part, "-create-library");
    let open =
        builder.load(linked(&part, "-create-library -enable-link-options").binary()).unwrap();
    assert_eq!(code(&sealed, "-cl-fast-relaxed-math"), exact);
    assert_eq!(code(&open, "-cl-fast-relaxed-math"), fast);
}

#[test]
fn compiling_warns_as_building_does() {
    let builder = Builder::new(full());
    let source = "kernel void k(global int *p) { int unused, unset; *p = unset; }";
    let compiled = builder.compile(source, "", &[]);
    assert_mentions(&compiled.log, &["warning", "`unset`"]);
    assert_eq!(compiled.log, builder.build(source, "").log);
    cleanly(builder.link(&[compiled.program.unwrap()], "-Werror"));
    assert!(builder.compile(source, "-Werror", &[]).program.is_err());
}
