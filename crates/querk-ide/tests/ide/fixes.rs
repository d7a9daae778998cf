use expect_test::{Expect, expect};
use querk_ide::fixes;

use crate::fixture::Fixture;

/// Each diagnostic, with the title of its fix and the line that this leaves.
#[track_caller]
fn check(text: &str, expect: Expect) {
    let fixture = Fixture::new(text);
    let mut shown = String::new();
    let diagnostics = fixture.db.check(fixture.units[0]);
    for diagnostic in diagnostics.iter().filter(|it| it.code.name() != "unused-variable") {
        shown += &format!("{}\n", diagnostic.message);
        for fix in fixes(&fixture.db, fixture.units[0], diagnostic) {
            let mut text = fix.span.file.text(fixture.base()).to_owned();
            text.replace_range(std::ops::Range::<usize>::from(fix.span.range), &fix.replacement);
            let span = diagnostic.location.span;
            let number = span.file.line_column(fixture.base(), span.range.start()).line;
            let line = text.lines().nth(number as usize - 1).unwrap();
            shown += &format!("    {}: {}\n", fix.title, line.trim());
        }
    }
    expect.assert_eq(&shown);
}

#[test]
fn misspelt_names() {
    check(
        "
#define TILE_SIZE 8
#define INSIDE lenght
typedef struct { int width, height; } Extent;
void f(Extent extent, int length, int item1, int item2, int ab) {
    get_globl_id(0);
    extnet.width;
    extent.heigth;
    Extent other = { .widht = 1 };
    flaot4 v;
    tile_size;
    item3;
    ac;
    INSIDE;
    goto finsh;
finish: ;
}",
        expect![[r#"
            the function `get_globl_id` is not declared
                Change to `get_global_id`: get_global_id(0);
            `extnet` is not declared
                Change to `extent`: extent.width;
            `struct Extent` has no member `heigth`
                Change to `height`: extent.height;
            `struct Extent` has no member `widht`
                Change to `width`: Extent other = { .width = 1 };
            unknown type `flaot4`
                Change to `float4`: float4 v;
            `tile_size` is not declared
                Change to `TILE_SIZE`: TILE_SIZE;
            `item3` is not declared
            `ac` is not declared
            `lenght` is not declared
            there is no label `finsh`
                Change to `finish`: goto finish;
        "#]],
    );
}

#[test]
fn missing_semicolons() {
    check(
        "
#define CALL(x) f(x)
void f(int a) {
    a = 1 // set
    return;
    CALL(a)
    if (a) { a = 2 }
    a = a a;
}",
        expect![[r#"
            expected `;` after `1`
                Insert `;`: a = 1; // set
            expected `;` after `)`
                Insert `;`: CALL(a);
            expected `;` after `2`
                Insert `;`: if (a) { a = 2; }
            expected `;` after `a`
        "#]],
    );
}

#[test]
fn missing_suffixes() {
    check(
        "
#define TENTH 0.1
float f(float x) { return x * 0.1; }
float g(float x) { return x * TENTH; }",
        expect![[r#"
            `0.1` is a `double`, so this `float` arithmetic is done in `double`
                Change to `0.1f`: float f(float x) { return x * 0.1f; }
            `0.1` is a `double`, so this `float` arithmetic is done in `double`
        "#]],
    );
}

/// The body with the first race's barrier inserted, which must leave the kernel clean.
#[track_caller]
fn with_barrier(body: &str) -> Option<String> {
    let head =
        "kernel void k(global int *out, int n) { local int t[64]; int id = get_local_id(0);\n";
    let mut text = format!("{head}{body}\n}}");
    let fixture = Fixture::new(&text);
    let race = &fixture.db.check(fixture.units[0])[0];
    assert_eq!(race.code.name(), "data-race");
    let fix = fixes(&fixture.db, fixture.units[0], race).pop()?;
    text.replace_range(std::ops::Range::<usize>::from(fix.span.range), &fix.replacement);
    let fixed = Fixture::new(&text);
    assert_eq!(fixed.db.check(fixed.units[0]), [], "{text}");
    Some(text[head.len()..text.len() - 2].replace("barrier(CLK_LOCAL_MEM_FENCE)", "BARRIER"))
}

#[test]
fn a_missing_barrier_goes_where_the_whole_group_passes() {
    for fixed in [
        "  t[id] = id;\n  BARRIER;\n  out[id] = t[63 - id];",
        "t[id] = id;\r\n\tBARRIER;\r\n\tif (id == 0) {\r\n *out = t[1]; }",
        "t[id] = id; BARRIER; for (int i = 0; i < 64; i++) out[id] += t[i];",
        "t[id] = id; barrier(3); for (int s = 32; s; s /= 2) { BARRIER; if (id < s) t[id] += t[id + s]; }",
        "for (int i = 0; i < n; i++) { BARRIER; t[id] = i; barrier(3); out[id] += t[63 - id]; }",
    ] {
        let (before, after) = fixed.split_once("BARRIER;").unwrap();
        assert_eq!(
            with_barrier(&format!("{before}{}", after.trim_start())).as_deref(),
            Some(fixed)
        );
    }
}

#[test]
fn a_missing_barrier_of_cuda_is_syncthreads() {
    for memory in ["__shared__ int t[64];", "int *t = out + 64;"] {
        let kernel = |barrier: &str| {
            format!(
                "__global__ void k(int *out) {{ {memory} int id = threadIdx.x;
                t[id] = id; {barrier}out[id] = t[63 - id]; }}
                void host(int *out) {{ k<<<1, 64>>>(out); }}"
            )
        };
        let open = |text: &str| Fixture::new(&format!("//- main.cu\n{text}"));
        let mut text = kernel("");
        let racy = open(&text);
        let race = &racy.db.check(racy.units[0])[0];
        let fix = fixes(&racy.db, racy.units[0], race).pop().unwrap();
        assert_eq!(fix.title, "Insert `__syncthreads()`");

        text.replace_range(std::ops::Range::<usize>::from(fix.span.range), &fix.replacement);
        assert_eq!(text, kernel("__syncthreads(); "));
        let fixed = open(&text);
        assert_eq!(fixed.db.check(fixed.units[0]), []);
    }
}

#[test]
fn no_barrier_is_offered_where_none_would_help() {
    for body in [
        "t[id] = id; barrier(3); t[id] = t[63 - id] + 1;",
        "t[id] = 0; barrier(3); if (id < 8) { t[id] = id; out[id] = t[7 - id]; }",
        "(void)t; out[id] += get_global_id(0);",
    ] {
        assert_eq!(with_barrier(body), None);
    }
}
