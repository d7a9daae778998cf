use expect_test::{Expect, expect};
use querk_ide::signature_help;

use crate::fixture::Fixture;

/// The active signature at each cursor, with its active parameter in brackets.
#[track_caller]
fn check(text: &str, expect: Expect) {
    let fixture = Fixture::new(text);
    expect.assert_eq(&fixture.answers(|at| {
        let Some(help) = signature_help(&fixture.db, fixture.units[0], at) else {
            return "none".to_owned();
        };
        let active = &help.signatures[help.active_signature];
        let mut label = active.label.clone();
        if let Some(range) = active.parameters.get(help.active_parameter) {
            label.replace_range(range.clone(), &format!("[{}]", &active.label[range.clone()]));
        }
        format!("{} of {}: {label}", help.active_signature + 1, help.signatures.len())
    }));
}

#[test]
fn functions() {
    check(
        "
float blend(float, float2);
float blend(float a, float2 b) { return a; }
int __attribute__((overloadable)) pick(int a);
int __attribute__((overloadable)) pick(float a);
int __attribute__((overloadable)) pick(int a, int b);
void f(void) {
    blend($01, (float2)(1, $0pick(1$0.0f)), $0)$0;
    if ($0) pick(1, $0
}",
        expect![[r#"
            1 of 1: float blend([float a], float2 b)
            1 of 1: float blend(float a, [float2 b])
            2 of 3: int pick([float a])
            1 of 1: float blend(float a, float2 b)
            none
            none
            3 of 3: int pick(int a, [int b])
        "#]],
    );
}

#[test]
fn builtins() {
    check(
        "
void f(read_only image2d_t image, sampler_t s) {
    read_imagef(image, s, $0(float2)(0));
    printf(\"%d, %d\", 1, 2$0);
    mix(1, $0",
        expect![[r#"
            10 of 22: float4 read_imagef(read_only image2d_t image, sampler_t sampler, [float2 coordinate])
            1 of 1: int printf(constant char* format, [...])
            1 of 2: T mix(T x, [T y], T weight)
        "#]],
    );
}

#[test]
fn macros() {
    check(
        "
//- main.cl -DSQUARE(x)=x*x
#define LERP(a, b, t) mix(a, b, t)
#define LOG(format, ...) printf(format, __VA_ARGS__)
#define ROOT native_sqrt
void f(void) { LOG(\"\", 1, $02); SQUARE($01); ROOT($0); LERP(1, $0",
        expect![[r#"
            1 of 1: LOG(format, [...])
            1 of 1: SQUARE([x])
            1 of 1: T native_sqrt([T x])
            1 of 1: LERP(a, [b], t)
        "#]],
    );
}

#[test]
fn every_builtin_is_described_and_names_its_parameters() {
    let db = &querk_base::BaseDatabase::default();
    let names = querk_sema::builtin_names(db);
    let calls: String = names.iter().map(|name| format!("{}($0);\n", name.text(db))).collect();
    let fixture = Fixture::new(&format!(
        "//- main.cl -cl-std=CL3.0 -cl-arm-integer-dot-product\nvoid f(void) {{\n{calls}}}"
    ));
    for (name, &at) in names.iter().zip(&fixture.cursors) {
        let help = signature_help(&fixture.db, fixture.units[0], at).unwrap();
        for signature in help.signatures {
            let description = signature.documentation.lines().next().unwrap_or_default();
            assert!(
                description.ends_with('.') && !description.starts_with("`T`"),
                "{}",
                name.text(db)
            );
            for parameter in signature.parameters {
                let (ty, last) = signature.label[parameter].rsplit_once(' ').unwrap();
                let is_name = last.chars().all(|letter| letter.is_ascii_lowercase());
                assert!(is_name && !ty.is_empty(), "{}", signature.label);
            }
        }
    }
}
