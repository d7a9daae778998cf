use expect_test::expect;
use querk_ir::text::parse;
use querk_ir::{Access, BinaryOp, Builder, Inlining, Signature, Space, Type, verify};

use crate::check;

#[test]
fn every_kind_of_syntax_reads_back() {
    check(
        r#"global @"two words": constant, size 8, align 4 = "0100", at 4 @tile -4
        global @tile: local, size 64, align 16

        fn @f(%image: image.2d.read, %n: i64) -> f32x4 noinline ptr64 {
          %id: i32 = format_id "a \22;%d\22;\a;", 4
          %ids: i32x3 = local_id
          %x: i32 = extract[0] %ids
          %p: ptr.local = ptradd[4] @tile:ptr.local, %n
          %old: i32 = atomic[compare_exchange] %p, %id, %x
          %t: f32x4 = image_sample[float] %image, 0x14:sampler, <1.5:f32, -inf:f32>
          switch %old {
            case 1, 2 {
              copy[512 4] %p, @"two words":ptr.constant
              jump ^rest(1:i32)
            }
            default ^rest(%k: i32 = 2:i32) {
              loop[unroll 4] ^head {
                %c: bool = call @g(%k, null:ptr.global)
                if %c { jump ^next } ^i
                fence[global image]
                if %c { jump ^exit } ^j
                jump ^next
              } continuing ^next {
                zero[8 4 volatile] %p
                jump ^head
              } ^done
            }
          } ^exit
          return %t
        }"#,
        expect![[r#"
            global @"two words": constant, size 8, align 4 = "0100", at 4 @tile -4
            global @tile: local, size 64, align 16

            fn @f(%0: image.2d.read, %1: i64) -> f32x4 noinline ptr64 {
              %2: i32 = format_id "a \22;%d\22;\a;", 4
              %3: i32x3 = local_id
              %4: i32 = extract[0] %3
              %5: ptr.local = ptradd[4] @tile:ptr.local, %1
              %6: i32 = atomic[compare_exchange] %5, %2, %4
              %7: f32x4 = image_sample[float] %0, 0x14:sampler, <1.5:f32, -inf:f32>
              switch %6 {
                case 1, 2 {
                  copy[512 4] %5, @"two words":ptr.constant
                  jump ^1(1:i32)
                }
                default ^1(%8: i32 = 2:i32) {
                  loop[unroll 4] ^3 {
                    %9: bool = call @g(%8, null:ptr.global)
                    if %9 {
                      jump ^5
                    } else {
                      jump ^4
                    } ^4
                    fence[global image]
                    if %9 {
                      jump ^0
                    } else {
                      jump ^6
                    } ^6
                    jump ^5
                  } continuing ^5 {
                    zero[8 4 volatile] %5
                    jump ^3
                  } ^2
                  unreachable
                }
              } ^0
              return %7
            }
        "#]],
    );
}

#[test]
fn an_empty_name_reads_back() {
    check(
        r#"global @table: constant, size 4, align 4, at 0 @"" 0"#,
        expect![[r#"
            global @table: constant, size 4, align 4, at 0 @"" 0
        "#]],
    );
}

#[test]
fn errors_name_the_line() {
    let error = parse("fn @f() {\n  store[4] %nowhere, 1:i32\n}").unwrap_err();
    assert_eq!(error.to_string(), "line 2: expected a defined value, found `%nowhere`");
}

#[test]
fn what_the_builder_assumes_is_checked_first() {
    let check = |body: &str, message: &str| {
        let source = format!("fn @f(%x: i32, %c: bool, %p: ptr.global) {{\n{body}\n}}");
        assert_eq!(parse(&source).unwrap_err().to_string(), format!("line 2: {message}"), "{body}");
    };
    for body in [
        "%y: i32 = add %x",
        "%y: i32 = load[4] %x",
        "call @g(<>)",
        "call @g(<%p, %p>)",
        "return %x",
        "%y: i32 = member[2] (%x, %x):type.1",
        "%y: f32 = member[0] (%x, %x):type.1",
    ] {
        check(body, "the types do not fit");
    }
    for body in [
        "block { jump ^a } ^a(%y: i32)",
        "if %c { jump ^a(%x) } else { jump ^a(%c) } ^a(%y: i32)",
        "loop ^a(%i: i32 = %c) {} continuing ^b {} ^c",
    ] {
        check(body, "the values do not fit the label's parameters");
    }
    for body in ["block {} ^a jump ^a", "loop ^h {} continuing ^b { jump ^a } ^a"] {
        check(body, "expected a label within reach, found `^a`");
    }
    check("block {} ^a(%y: i32)", "expected a jump with values");
    check("if %c { jump ^a(%x) } ^a(%y: i32)", "expected `else`");
    check("if %x {} ^a", "the condition is not a bool");
    check("switch %p { default {} } ^a", "the selector is not an integer");
    check("switch %x { case 1 {} } ^a", "a switch has exactly one default");
    check("switch %x { case 1, 1 {} default {} } ^a", "a case is repeated");
    check("loop ^a {} continuing ^b { return } ^c", "a continuing region cannot return");
    check("block { %y: i32 = call @g() } ^a call @g(%y)", "expected a defined value, found `%y`");
    check("%x: i32 = call @g()", "`%x` is defined twice");
    check("%y: i32x0 = call @g()", "expected a type, found `i32x0`");
    check("block { {", "this `{` is never closed");
    check(&"block {".repeat(100_000), "the text is nested too deep");
}

#[test]
fn the_verifier_finds_wrong_types_and_hidden_values() {
    let signature = Signature {
        name: "f".into(),
        result: Type::I32,
        inlining: Inlining::Auto,
        pointer_bytes: 4,
    };
    let mut b = Builder::new(signature);
    let [p, x, c] = [Type::Ptr(Space::Constant), Type::I32, Type::BOOL].map(|ty| b.param(ty));
    b.begin_if(c);
    let inner = b.binary(BinaryOp::UDiv, x, x);
    b.store(p, inner, Access::aligned(4));
    b.end();
    b.ret(Some(inner));
    let violations = verify(&b.finish()).unwrap_err();
    let lines: Vec<String> = violations.iter().map(ToString::to_string).collect();
    expect![[r#"
        store[4] %0, %3  ; the types do not fit
        return %3  ; an operand is not visible"#]]
    .assert_eq(&lines.join("\n"));
}
