use expect_test::{Expect, expect};
use querk_ide::fixes;

use crate::fixture::Fixture;

/// Each diagnostic, with the title of its fix and the line that this leaves.
#[track_caller]
fn check(text: &str, expect: Expect) {
    let fixture = Fixture::new(text);
    let mut shown = String::new();
    let diagnostics = fixture.db.check(fixture.units[0]);
    for diagnostic in diagnostics.iter().filter(|it| it.code != "unused-variable") {
        shown += &format!("{}\n", diagnostic.message);
        for fix in fixes(&fixture.db, fixture.units[0], diagnostic) {
            let mut text = fix.span.file.text(fixture.base()).to_owned();
            text.replace_range(std::ops::Range::<usize>::from(fix.span.range), &fix.replacement);
            let line = text.lines().nth(diagnostic.line as usize - 1).unwrap();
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
