//! `querk run` with `:expect=` and its tolerances.

use expect_test::expect;

use crate::support::Folder;

const SOURCE: &str = "
    kernel void keep(global uchar *a) {}
    kernel void picture(read_only image2d_t image) {}
    kernel void twice(global float *y) { y[get_global_id(0)] *= 2; }
";

#[test]
fn an_output_is_compared_with_each_kind_of_file() {
    let folder = Folder::with(&[("k.cl", SOURCE), ("y.txt", "\u{feff}2, 4\r\n6\r\n")]);
    folder.succeeds("run k.cl keep --global-size 1 --arg buffer:float:2,4,6:save=y.npy:save=y.bin");
    let files = "expect=y.npy:expect=y.bin:expect-text=y.txt";
    let run = |values| {
        folder.run_everywhere(&format!(
            "k.cl twice --global-size 3 --arg buffer:float:{values}:{files}"
        ))
    };
    for outcome in run("1,2,3") {
        let expected = "y: matches y.npy\ny: matches y.bin\ny: matches y.txt\n";
        assert_eq!((outcome.code, &*outcome.stdout), (0, expected), "{}", outcome.stderr);
    }
    for outcome in run("1,2.5,3") {
        assert_eq!((outcome.code, &*outcome.stdout), (1, ""));
        assert_eq!(outcome.stderr.matches("in 1 of 3 values\n  [1] is 5, expected 4").count(), 3);
    }
}

#[test]
fn tolerances_apply_to_finite_floats_alone() {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    for (found, expected, options, is_close) in [
        ("float:1.0000001", "1", "", false),
        ("float:1.0000001", "1", " --ulp 1", true),
        ("float:1.0000002", "1", " --ulp 1", false),
        ("float:-1e-45", "1e-45", " --ulp 2", true),
        ("float:-1e-45", "1e-45", " --ulp 1", false),
        ("half:1.001", "1", " --ulp 1", true),
        ("double:1.0000000000000004", "1", " --ulp 1", false),
        ("double:-1.7e308", "1.7e308", " --ulp 9 --atol 1e308", false),
        ("float:1.5", "1", " --atol 0.5", true),
        ("float:1.5", "1", " --atol 0.4", false),
        ("float:-150", "-100", " --rtol 0.5", true),
        ("float:-150", "-100", " --rtol 0.4", false),
        ("float:150", "100", " --rtol 0.4 --atol 10", true),
        ("float:-0,nan,inf,-inf", "0 -nan inf -inf", "", true),
        ("float:nan", "1", " --atol 1e300 --ulp 99999999999", false),
        ("float:1", "nan", " --atol 1e300", false),
        ("float:inf", "-inf", " --rtol 9", false),
        ("float:3.4028235e38", "inf", " --rtol 9 --ulp 9", false),
        ("int:2", "1", " --atol 9 --rtol 9 --ulp 9", false),
        ("ulong:18446744073709551615", "18446744073709551614", "", false),
    ] {
        folder.write("e", expected);
        let line = format!(
            "run k.cl keep --check --global-size 1 --arg buffer:{found}:expect-text=e{options}"
        );
        let outcome = folder.querk(&line);
        assert_eq!(outcome.code, i32::from(!is_close), "{line}\n{}", outcome.stderr);
        assert_eq!(outcome.stderr.contains("differs"), !is_close, "{line}\n{}", outcome.stderr);
    }
}

#[test]
fn a_mismatch_shows_the_first_and_the_worst_and_is_still_saved() {
    let folder = Folder::with(&[("k.cl", SOURCE), ("ones", "1 1 1 1 1 1 1 1")]);
    let errors = [
        "keep --arg buffer:float:1,2,1.5,2,2,2,-9,2:save-text=out",
        "keep --arg buffer:char2:1,1,1,-128,1,1,100,1",
        "picture --arg image2d:2x2:rg:half:1,1,1,1,1,nan,1,1",
    ]
    .map(|it| folder.querk(&format!("run k.cl --global-size 1 {it}:expect-text=ones")).stderr);
    expect![[r#"
        error: `argument 0` differs from `ones` in 7 of 8 values
          [1] is 2, expected 1 (off by 1.00e0, 8388608 ULP)
          [2] is 1.5, expected 1 (off by 5.00e-1, 4194304 ULP)
          [3] is 2, expected 1 (off by 1.00e0, 8388608 ULP)
          [4] is 2, expected 1 (off by 1.00e0, 8388608 ULP)
          [5] is 2, expected 1 (off by 1.00e0, 8388608 ULP)
          worst: [6] is -9, expected 1 (off by 1.00e1, 2156920832 ULP)
        error: `argument 0` differs from `ones` in 2 of 8 values
          [1].s1 is -128, expected 1
          [3].s0 is 100, expected 1
          worst: [1].s1 is -128, expected 1
        error: `argument 0` differs from `ones` in 1 of 8 values
          (0, 1).s1 is NaN, expected 1
    "#]]
    .assert_eq(&errors.concat());
    assert_eq!(folder.read("out"), b"1\n2\n1.5\n2\n2\n2\n-9\n2\n");
}

#[test]
fn the_padding_of_a_vector_is_not_compared() {
    let folder = Folder::with(&[("k.cl", SOURCE), ("raw", "abc?")]);
    folder.succeeds("run k.cl keep --global-size 1 --arg buffer:uchar3:97,98,99:expect=raw");
}

#[test]
fn a_comparison_that_cannot_be_made_is_an_error() {
    let folder = Folder::with(&[("k.cl", SOURCE), ("e", "1 2 3")]);
    folder.succeeds("run k.cl picture --global-size 1 --arg image2d:3x2:r:float:save=wide.npy");
    for (rest, code, expected) in [
        (
            "keep --arg buffer:int:1,2:expect-text=e",
            2,
            "`e`: it has 3 elements, but the output has 2",
        ),
        (
            "keep --arg buffer:int:1,2:expect=e",
            2,
            "`e`: the file's 5 bytes are not a multiple of 4",
        ),
        ("keep --arg buffer:int:zeros=6:expect=wide.npy", 2, "holds float, not int"),
        ("picture --arg image2d:2x3:r:float:expect=wide.npy", 2, "the image's is [3, 2]"),
        ("keep --arg buffer:int:1:expect=missing", 1, "cannot read missing"),
        ("keep --arg buffer:int:1 --atol 1", 2, "nothing to compare"),
        ("keep --arg buffer:int:1,2,3:expect-text=e --rtol=-1", 2, "not negative"),
        ("keep --arg buffer:int:1,2,3:expect-text=e --atol nan", 2, "a finite number"),
    ] {
        folder.refuses(&format!("run k.cl --global-size 1 {rest}"), code, expected);
    }
    for contents in ["4,5,6", "text=e"] {
        let argument = format!("buffer:float:{contents}:save-text=e:expect-text=e");
        folder.refuses(&format!("run k.cl twice --global-size 3 --arg {argument}"), 2, "`e`");
        assert_eq!(folder.read("e"), b"1 2 3");
    }
}
