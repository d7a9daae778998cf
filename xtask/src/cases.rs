//! Runs the execution cases on one device.

use std::path::Path;

use anyhow::{Result, ensure};
use querk_run::{Device, RunError};
use querk_testkit::{Case, execution_cases, vulkan_device_name};

use crate::querk::{self, Querk};
use crate::swiftshader;

/// SwiftShader gets this case wrong where the lanes of a sub-group leave its two loops at different
/// times. It gives the recorded words for the same module in groups of one, so it is run that way.
const RUN_WITHOUT_DIVERGENCE: &str = "struct_of_pointers";

pub(crate) fn on_test_device(choice: &querk::Choice) -> Result<()> {
    run(&choice.prepare()?, &Device::open_validated(Some(&vulkan_device_name()))?)
}

pub(crate) fn run(querk: &Querk, device: &Device) -> Result<()> {
    println!("device: {}\n", device.name());
    let (mut passed, mut lacking, mut failed) = (0, 0, 0);
    for mut case in execution_cases()? {
        let mut passing = "pass";
        if case.name == RUN_WITHOUT_DIVERGENCE && device.name().contains(swiftshader::DEVICE_NAME) {
            (case.local_size, passing) =
                (1, "pass, in groups of one: the driver mishandles its loops");
        }
        let (count, verdict) = match check(querk, device, &case) {
            Ok(()) => (&mut passed, passing.to_owned()),
            Err(error) if matches!(error.downcast_ref(), Some(RunError::Unsupported(_))) => {
                (&mut lacking, format!("not run: {error}"))
            }
            Err(error) => (&mut failed, format!("FAIL: {error:#}")),
        };
        *count += 1;
        println!("{:26}{verdict}", case.name);
    }
    println!("\n{passed} pass, {failed} fail, and the device lacks features for {lacking}.");
    ensure!(failed == 0, "{failed} cases failed");
    Ok(())
}

fn check(querk: &Querk, device: &Device, case: &Case) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let module = folder.path().join(Path::new(&case.name).with_extension("spv"));
    let lacks_bytes = !device.adapter().description.profile.abilities.int8;
    querk::finish(
        querk.compile(&case.flags, &case.path, &module).args(lacks_bytes.then_some("-int8=0")),
    )?;
    case.check_on(device, &querk::read_module(&module)?)
}
