//! The golden files of `test-data/passes`, which has a folder for each pass. `UPDATE_EXPECT=1`
//! rewrites the outputs. The interpreter checks that each computes what its input does.

use std::sync::Arc;

use expect_test::expect_file;
use querk_ir::{Function, Program};
use querk_opt::{NestPass, OptimizationLevel, Pass, Pipeline};
use querk_testkit::IrCase;

use crate::single::Shapes;

/// Gives each case with its program after the pass.
fn check(pass: &str, run: impl Fn(&IrCase) -> Option<Function>) -> Vec<(IrCase, Program)> {
    let cases = IrCase::all_in(&format!("passes/{}", pass.replace(' ', "-"))).unwrap();
    let check_one = |case: IrCase| {
        let result = run(&case).filter(|result| result != &**case.program.entry());
        let result = result.unwrap_or_else(|| panic!("{} is left as it is", case.path.display()));
        let output = Program::reached_from(Arc::new(result), &case.program);
        expect_file![case.output_path()].assert_eq(&output.to_string());
        (case, output)
    };
    cases.into_iter().map(check_one).collect()
}

fn assert_same_results(results: Vec<(IrCase, Program)>) {
    for (case, output) in results {
        let [before, after] = [&case.program, &output].map(|program| {
            let result = case.interpret(program);
            result.unwrap_or_else(|error| panic!("{}: {error:#}", case.path.display())).memory
        });
        assert!(before == after, "{} computes something else", case.output_path().display());
    }
}

#[test]
fn each_pass_on_functions_gives_its_golden() {
    for pass in Pass::ALL {
        let results = check(pass.name(), |case| {
            let pipeline =
                Pipeline::new(&case.program, OptimizationLevel::Speed).for_imported(&Shapes, &[]);
            pipeline.run(pass, case.program.entry())
        });
        // Those passes are for typed variables, which the interpreter does not have.
        if ![Pass::ScalarReplacement, Pass::ForwardCopies].contains(&pass) {
            assert_same_results(results);
        }
    }
}

#[test]
fn each_pass_on_kernels_gives_its_golden() {
    for pass in NestPass::ALL {
        assert_same_results(check(pass.name(), |case| pass.run(&case.kernel, &case.program)));
    }
}
