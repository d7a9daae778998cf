//! Fits an optimised kernel's warps to the sub-groups of a device.

use std::ops::RangeInclusive;

use querk_base::{Db, Unit};
use querk_ir::{Kernel, Program};
use querk_legalize::Refusal;
use querk_legalize::warps::{FittedKernel, WarpRequest, fit};
use querk_target::DeviceAbilities;

use crate::settings::{cuda_lanes, may_be_hip};

/// What is legalised. Most kernels need no fitting, and are not copied.
pub(crate) struct DeviceKernel<'a> {
    pub(crate) fitted: Option<FittedKernel>,
    signature: &'a Kernel,
    program: &'a Program,
}

impl<'a> DeviceKernel<'a> {
    pub(crate) fn new(
        db: &dyn Db,
        unit: Unit,
        (signature, program): (&'a Kernel, &'a Program),
        device: &DeviceAbilities,
        local_argument_bytes: RangeInclusive<u32>,
    ) -> Result<DeviceKernel<'a>, Refusal> {
        let cuda_lanes = may_be_hip(db, unit).then(|| cuda_lanes(db, unit)).flatten();
        let request = WarpRequest { device, cuda_lanes, local_argument_bytes };
        Ok(DeviceKernel { fitted: fit(signature, program, &request)?, signature, program })
    }

    pub(crate) fn signature(&self) -> &Kernel {
        self.fitted.as_ref().map_or(self.signature, |it| &it.signature)
    }

    pub(crate) fn program(&self) -> &Program {
        self.fitted.as_ref().map_or(self.program, |it| &it.program)
    }
}
