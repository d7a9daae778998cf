//! The golden files of `test-data/legalize`, which has a folder for each stage. An output is the
//! program after that stage, and `UPDATE_EXPECT=1` rewrites it. Each case is also written as SPIR-V,
//! validated, and run against the interpreter.

use expect_test::expect_file;
use querk_ir::Program;
use querk_legalize::{LegalizingStage, legalize, stages};
use querk_run::Module;
use querk_spirv::binary::Version;
use querk_target::Target;
use querk_testkit::{IrCase, launch_on_test_device, validate};

use crate::abi_of;

fn target_of(case: &IrCase) -> Target {
    let mut target = Target::default();
    match case.setting("target") {
        None => {}
        Some("physical") => target.host.physical = true,
        Some("no-int8") => target.device.int8 = false,
        Some("flushes-doubles") => target.device.flushes_doubles = true,
        Some(other) => panic!("there is no target `{other}`"),
    }
    target
}

fn cases_of(stage: LegalizingStage) -> Vec<IrCase> {
    IrCase::all_in(&format!("legalize/{}", stage.name())).unwrap()
}

#[test]
fn each_stage_gives_its_golden() {
    for (position, stage) in LegalizingStage::ALL.into_iter().enumerate() {
        for case in cases_of(stage) {
            let (IrCase { kernel, program, .. }, target) = (&case, &target_of(&case));
            let (_, abi) = abi_of(kernel, program, target);
            let mut texts = stages(kernel, program, &Program::default(), target, &abi).unwrap();
            texts.insert(0, program.to_string());
            let [before, after] = [&texts[position], &texts[position + 1]];
            assert!(before != after, "{} is left as it is", case.path.display());
            expect_file![case.output_path()].assert_eq(after);
        }
    }
}

fn run(case: &IrCase) -> anyhow::Result<()> {
    let (IrCase { kernel, program, .. }, target) = (case, &target_of(case));
    let (module_abi, abi) = abi_of(kernel, program, target);
    let legalized = legalize(kernel, program, &Program::default(), target, &abi, None).unwrap();
    let version = Version { major: 1, minor: 3 };
    let code =
        querk_spirv::emit(kernel, &legalized, &abi, version, target.device.fused_fma, false, None);
    let words = querk_spirv::link(&[&code], &module_abi, target, version);
    validate(&words)?;
    let mut launch = case.launch()?;
    launch_on_test_device(&Module::new(&words)?, &launch.kernel, &launch.range, &mut launch.args)?;
    case.interpret(program)?.check_against(&launch.args)
}

#[test]
fn each_golden_is_valid_and_computes_what_the_interpreter_does() {
    for case in LegalizingStage::ALL.into_iter().flat_map(cases_of) {
        run(&case).unwrap_or_else(|error| panic!("{}: {error:#}", case.path.display()));
    }
}
