use expect_test::{Expect, expect};
use querk_base::Style;
use querk_syntax::{dump_preprocessed, included_files, items, preprocessor_diagnostics};

use crate::{fixture, with_large_stack};

fn preprocess(flags: &[&str], text: &str) -> String {
    let (db, unit) = fixture(flags, text);
    let mut output = dump_preprocessed(&db, unit);
    for diagnostic in preprocessor_diagnostics(&db, unit) {
        output += &format!("{}\n", diagnostic.render_short(&db));
    }
    output
}

fn check(flags: &[&str], text: &str, expect: Expect) {
    expect.assert_eq(&preprocess(flags, text));
}

#[test]
fn rescanning_and_recursion() {
    check(
        &[],
        "
#define self (1 + self)
#define ping(n) pong(n) + ping
#define pong(n) ping(n)
#define apply(f, v) f(v)
#define twice(v) v v
#define alias twice
#define open twice(left
self; twice(self);
ping(1);
apply(twice, 2); alias(3); alias;
open right);
twice(twice((a, b)));
twice(
#if 1
  yes
#endif
);",
        expect![[r#"
            (1 + self); (1 + self) (1 + self);
            ping(1) + ping;
            2 2; 3 3; twice;
            left right left right;
            (a, b) (a, b) (a, b) (a, b);
            yes yes;
        "#]],
    );
}

#[test]
fn stringify_and_paste() {
    check(
        &[],
        r#"
#define str(a) #a
#define xstr(a) str(a)
#define cat(a, b) a ## b
#define cat3(a, b, c) [a ## b ## c]
#define N 4
#define N2 pasted
str(N) xstr(N) str(  a  +/**/b "q\n" '\'' ) str()
cat(N, 2) cat(<<, =) cat(1e, 3) cat(, N) cat3(,,) cat3(a,,c)
-cat(-,)1
cat(+, -)"#,
        expect![[r#"
            "N" "4" "a + b \"q\\n\" '\\''" ""
            pasted <<= 1e3 4 [] [ac]
            - -1
            + -
            a.cl:11:1: error[invalid-macro]: pasting `+` and `-` does not give a token
        "#]],
    );
}

#[test]
fn variadics() {
    check(
        &[],
        "
#define all(...) f(__VA_ARGS__) #__VA_ARGS__
#define gnu(format, ...) f(format, ## __VA_ARGS__)
#define named(first, rest...) f(rest, first)
#define opt(a, ...) f(a __VA_OPT__(, __VA_ARGS__ ## z)) #__VA_OPT__(some)
#define nothing
all() all(1, (2, 3))
gnu(a) gnu(a, b, c)
named(1, 2, 3)
opt(1) opt(1, nothing) opt(1, 2, y)",
        expect![[r#"
            f() "" f(1, (2, 3)) "1, (2, 3)"
            f(a) f(a, b, c)
            f(2, 3, 1)
            f(1) "" f(1) "" f(1 , 2, yz) "some"
        "#]],
    );
}

#[test]
fn conditionals() {
    check(
        &[],
        "
#define ON defined(ON) && !defined OFF
#if ON && -1 < 0 && !(-1 < 0u) && 'a' == 97 && (0 && 1 / 0) == 0 && (1 ? 2 : 1 % 0) == 2
arithmetic
#elif 1 / 0
#endif
#if 0
# if nonsense (
don't
# else
# error skipped
# endif
#elif unknown
#elifdef ON
third
#else
#endif
#if __has_attribute(__packed__) && __has_builtin(__builtin_expect) && !__has_extension(blocks)
features
#endif",
        expect![[r#"
            arithmetic
            third
            features
        "#]],
    );
}

#[test]
fn command_line_and_includes() {
    let flags = ["-Iinc", "-DS(x)=#x", "-DX(x)=S(x)", "-DDIR=sub", "-DA", "-UA", "-includepre.h"];
    let text = r#"
#include X(DIR/near.h)
#include <far.h>
#include "inc/../inc/far.h"
#if __has_include(<far.h>) && !__has_include("absent.h")
A FORCED
#endif
//- pre.h
#define FORCED forced
//- sub/near.h
#include "beside.h"
//- sub/beside.h
__FILE__ __LINE__
//- inc/far.h
#pragma once
far"#;
    check(
        &flags,
        text,
        expect![[r#"
        "beside.h" 1
        far
        A forced
    "#]],
    );
    let (db, unit) = fixture(&flags, text);
    let paths: Vec<_> = included_files(&db, unit).iter().map(|file| file.path(&db)).collect();
    assert_eq!(paths, ["a.cl", "pre.h", "sub/near.h", "sub/beside.h", "inc/far.h"]);
}

#[test]
fn predefined_macros_follow_the_options() {
    let text = "__OPENCL_C_VERSION__ __SPIR32__ __SPIR64__ __FAST_RELAXED_MATH__ cl_khr_fp64
CLK_FILTER_LINEAR M_PI_F __COUNTER__ __COUNTER__
#undef INT_MAX
#line 40 \"b.cl\"
INT_MAX __LINE__ __FILE__";
    check(
        &[],
        text,
        expect![[r#"
        120 1 __SPIR64__ __FAST_RELAXED_MATH__ 1
        0x20 3.141592653590f 0 1
        INT_MAX 40 "b.cl"
    "#]],
    );
    check(
        &["-cl-std=CL2.0", "-arch=spir64", "-cl-fast-relaxed-math"],
        text,
        expect![[r#"
        200 __SPIR32__ 1 1 1
        0x20 3.141592653590f 0 1
        INT_MAX 40 "b.cl"
    "#]],
    );
}

#[test]
fn pragmas() {
    check(
        &[],
        r#"
#define N 4
#define UNROLL _Pragma("unroll N")
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_other : enable
#pragma somebody else's
#pragma pack(push, 2)
UNROLL for
#pragma pack(pop)
#pragma nounroll
while
#pragma push_macro("N")
#undef N
N
#pragma pop_macro("N")
N"#,
        expect![[r#"
            #pragma OPENCL EXTENSION cl_khr_fp16 : enable
            #pragma pack(2)
            #pragma unroll 4
            for
            #pragma pack()
            #pragma unroll 1
            while
            N
            4
            a.cl:5:26: warning[ignored-pragma]: querk does not offer the extension `cl_other`
        "#]],
    );
}

#[test]
fn files_as_people_save_them() {
    let clean = "#define SUM(a, b) a + \\\n b\nint $x[2] = { SUM(1, __LINE__) }; // note\nint y;\n";
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.replace("\\\n", "\\ \t\r\n"),
        clean.replace("note", "caf\u{fffd}"),
        clean.replace("int y", "in\\\nt\u{a0}y"),
        clean.replace('#', "%:").replace('[', "<:").replace('{', "<%").replace('}', "%>"),
        clean.trim_end().to_owned(),
    ];
    check(
        &[],
        clean,
        expect![[r#"
        int $x[2] = { 1 + 3 };
        int y;
    "#]],
    );
    for variant in variants {
        assert_eq!(preprocess(&[], &variant), preprocess(&[], clean), "{variant:?}");
    }
}

#[test]
fn errors() {
    check(
        &["-DF(x=1"],
        "#define A 1
#define A 2
#define B(x) #y
#define C ## c
#define TWO(a, b)
TWO(1)
#if 1 +
#else
#else
#endif
#endif
#frobnicate
#warning take care
#error it's wrong
#include \"absent.h\"
#ifdef A
/* open",
        expect![[r#"
            a.cl:1:1: error[invalid-macro]: expected `)` to close the macro's parameters (on the command line)
            a.cl:2:9: warning[macro-redefined]: macro `A` is redefined
            a.cl:3:14: error[invalid-macro]: `#` must be followed by a macro parameter
            a.cl:4:11: error[invalid-macro]: `##` needs a token on each side
            a.cl:6:1: error[invalid-macro]: macro `TWO` takes 2 arguments, not 1
            a.cl:7:7: error[invalid-directive]: expected a value in the condition
            a.cl:9:2: error[invalid-directive]: `#else` comes after `#else`
            a.cl:11:2: error[invalid-directive]: `#endif` has no `#if`
            a.cl:12:2: error[invalid-directive]: unknown directive `#frobnicate`
            a.cl:13:2: warning[user-warning]: #warning take care
            a.cl:14:2: error[user-error]: #error it's wrong
            a.cl:15:10: error[file-not-found]: cannot find the header `absent.h`
            a.cl:17:1: error[invalid-token]: this comment is never closed
            a.cl:16:2: error[invalid-directive]: this conditional has no `#endif`
        "#]],
    );
}

#[test]
fn a_location_has_its_trail() {
    let (db, unit) = fixture(
        &[],
        "#include \"b.h\"
//- b.h
#define INNER \\
    wr\\
ong
#define OUTER(x) x INNER
OUTER(int);",
    );
    let location = items(&db, unit)[0].locate(&db, querk_syntax::NodeId(1 << 8));
    let diagnostic = querk_base::Diagnostic::new(querk_base::Code::Syntax, "here", location);
    expect![[r#"
        error[syntax]: here
         --> b.h:5:1
          |
        5 | OUTER(int);
          | ^^^^^
          |
          = note: included from a.cl:1:10
        note: in expansion of macro `OUTER`
         --> b.h:4:20
          |
        4 | #define OUTER(x) x INNER
          |                    -----
        note: in expansion of macro `INNER`
         --> b.h:2:5
          |
        2 |     wr\
          |     ---"#]]
    .assert_eq(&diagnostic.render(&db, Style::Plain));
}

#[test]
fn limits() {
    with_large_stack(|| {
        let doubling = format!(
            "#define D(x) x ## x\n#define E(x) D(x)\n{}a{}",
            "E(".repeat(30),
            ")".repeat(30)
        );
        let nested = format!("#define I(x) x\n{}{}", "I(".repeat(300), ")".repeat(300));
        let condition = format!("#if {}1\n#endif", "(".repeat(5000));
        let errors =
            ["#include \"a.cl\"\n#include \"a.cl\"", &doubling, &nested, &condition].map(|text| {
                let (db, unit) = fixture(&[], text);
                let errors = preprocessor_diagnostics(&db, unit);
                errors.iter().map(|error| error.render_short(&db) + "\n").collect::<String>()
            });
        expect![[r#"
            a.cl:1:10: error[limit-exceeded]: includes are nested more than 200 deep
            a.cl:3:19: error[limit-exceeded]: a token is longer than 1048576 bytes
            a.cl:2:515: error[limit-exceeded]: macro arguments are nested more than 256 deep
            a.cl:1:261: error[limit-exceeded]: the condition is nested more than 256 deep
        "#]]
        .assert_eq(&errors.concat());
    });
}

#[test]
fn trigraphs_are_replaced_first() {
    check(
        &[],
        "??=define A(x) x??(0??) ??/\n??!??! ??-x\nA(a) \"???-\" ?? ?",
        expect![[r#"
        a[0] || ~a "?~" ?? ?
    "#]],
    );
}

#[test]
fn feature_macros_follow_the_options() {
    let names = "__opencl_c_generic_address_space __opencl_c_subgroups __opencl_c_images \
        __opencl_c_read_write_images __opencl_c_fp64 __opencl_c_pipes cl_khr_subgroups \
        cl_khr_subgroup_ballot cl_khr_depth_images __IMAGE_SUPPORT__ __clang__";
    let tests = names.split(' ').map(|name| format!("#ifdef {name}\n\"{name}\"\n#endif\n"));
    let text: String = tests.collect();
    let options = [
        "-cl-std=CL1.2",
        "-cl-std=CL2.0 -spv-version=1.0",
        "-cl-std=CL3.0",
        "-cl-std=CL3.0 -images=0 -fp64=0 -enable-feature-macros=__opencl_c_subgroups",
    ];
    let defined = options.map(|flags| {
        let output = preprocess(&flags.split(' ').collect::<Vec<_>>(), &text).replace('"', "");
        output.split_whitespace().collect::<Vec<_>>().join(" ") + "\n"
    });
    expect![[r#"
        cl_khr_subgroup_ballot cl_khr_depth_images __IMAGE_SUPPORT__
        __opencl_c_generic_address_space __opencl_c_images __opencl_c_read_write_images cl_khr_depth_images __IMAGE_SUPPORT__
        __opencl_c_generic_address_space __opencl_c_subgroups __opencl_c_images __opencl_c_read_write_images __opencl_c_fp64 cl_khr_subgroups cl_khr_subgroup_ballot cl_khr_depth_images __IMAGE_SUPPORT__
        __opencl_c_subgroups cl_khr_subgroups cl_khr_subgroup_ballot
    "#]].assert_eq(&defined.concat());
}

#[test]
fn include_next_goes_on_along_the_search_path() {
    check(
        &["-Ione", "-Itwo", "-Ithree"],
        "#include <h.h>
//- one/h.h
first
#include_next <h.h>
//- two/h.h
second
#include_next \"other.h\"
//- one/other.h
wrong
//- three/other.h
third
",
        expect![[r#"
            first
            second
            third
        "#]],
    );
}
