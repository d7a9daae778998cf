use expect_test::expect;
use querk_ir::text::parse;
use querk_ir::verify;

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
fn errors_name_the_line() {
    let error = parse("fn @f() {\n  store[4] %nowhere, 1:i32\n}").unwrap_err();
    assert_eq!(error.to_string(), "line 2: expected a defined value, found `%nowhere`");
}

#[test]
fn the_verifier_finds_wrong_types_and_hidden_values() {
    let program = parse(
        "fn @f(%p: ptr.constant, %x: i32, %c: bool) -> i32 {
          if %c {
            %inner: i32 = udiv %x, %x
            store[4] %p, %inner
          } ^if
          return %inner
        }",
    );
    let violations = verify(program.unwrap().entry()).unwrap_err();
    let lines: Vec<String> = violations.iter().map(ToString::to_string).collect();
    expect![[r#"
        store[4] %0, %3  ; the types do not fit
        return %3  ; an operand is not visible"#]]
    .assert_eq(&lines.join("\n"));
}
