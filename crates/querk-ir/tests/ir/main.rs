mod builder;
mod structurize;
mod text;

use expect_test::Expect;
use querk_ir::{Program, text::parse, verify};

/// Reads `source`, which takes it through the builder, and checks that the result is valid and
/// reads back as itself.
fn build(source: &str) -> Program {
    let program = parse(source).unwrap();
    for function in program.functions.values() {
        if let Err(violations) = verify(function) {
            panic!("{}\n{function}", violations[0]);
        }
    }
    program
}

fn check(source: &str, expect: Expect) {
    let printed = build(source).to_string();
    expect.assert_eq(&printed);
    assert_eq!(build(&printed).to_string(), printed);
}
