//! Fits an optimised kernel's warps to the sub-groups of a device.

use std::ops::RangeInclusive;

use querk_base::Db;
use querk_ir::{Kernel, Program};
use querk_legalize::Refusal;
use querk_legalize::warps::{FittedKernel, WarpRequest, fit};
use querk_lower::FunctionKey;
use querk_target::DeviceAbilities;

use crate::optimized::{kernel_signature, optimized};
use crate::settings::{cuda_lanes, may_be_hip};

/// What is legalised. Most kernels need no fitting, and are not copied.
pub(crate) struct DeviceKernel<'db> {
    pub(crate) fitted: Option<FittedKernel>,
    signature: &'db Kernel,
    program: &'db Program,
}

impl<'db> DeviceKernel<'db> {
    pub(crate) fn new(
        db: &'db dyn Db,
        kernel: FunctionKey<'db>,
        device: &DeviceAbilities,
        local_argument_bytes: RangeInclusive<u32>,
    ) -> Result<DeviceKernel<'db>, Refusal> {
        let (signature, program) = (kernel_signature(db, kernel), optimized(db, kernel));
        let unit = *kernel.unit(db);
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
