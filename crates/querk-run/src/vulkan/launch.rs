//! What callers do with a device.

use std::time::Duration;

use super::Device;
use super::bind::{Bound, bind};
use super::buffer::MappedBuffer;
use super::dispatch::RegionDispatch;
use super::scope::ObjectScope;
use super::validation::checked;
use crate::indirect::Indirect;
use crate::range::Grid;
use crate::{Arg, Module, NdRange, Printed, Result, argument, printf};

impl Device {
    /// Has the driver create the kernel's pipeline, and discards it.
    pub fn create_pipeline(&self, module: &Module, kernel: &str) -> Result<()> {
        let kernel = module.kernel(kernel)?;
        ObjectScope::new(self).pipeline(module, kernel, &Grid::single_group(kernel), &[])?;
        checked(Ok(()))
    }

    /// Runs a kernel to its end, updates the buffers and images in `args`, and returns what it
    /// printed. There is one argument for each parameter in the source, used or not.
    pub fn launch(
        &self,
        module: &Module,
        kernel: &str,
        range: &NdRange,
        args: &mut [Arg],
    ) -> Result<Printed> {
        let mut launch = self.prepare(module, kernel, range, args)?;
        launch.run()?;
        launch.read(args);
        let reflection = module.reflection();
        let Some((buffer, declared)) = launch.bound.printf_buffer.zip(reflection.printf_buffer)
        else {
            return Ok(Printed::default());
        };
        let mut records = vec![0; declared.size as usize];
        launch.scope.read(buffer, &mut records);
        printf::decode(&records, &reflection.printf_infos)
    }

    /// Creates the pipelines and buffers of a launch, which can then run many times.
    pub fn prepare(
        &self,
        module: &Module,
        kernel: &str,
        range: &NdRange,
        args: &[Arg],
    ) -> Result<Launch<'_>> {
        let (reflection, kernel) = (module.reflection(), module.kernel(kernel)?);
        let grid = Grid::new(range, kernel.required_workgroup_size)?;
        grid.check_reaches(module, kernel)?;
        argument::check(module, kernel, args)?;

        let mut scope = ObjectScope::new(self);
        let (indirect, args) = Indirect::upload(args, &mut |bytes| {
            let buffer = scope.buffer(bytes)?;
            Ok((buffer, scope.address(buffer)?))
        })?;
        let (args, regions) = (&*args, grid.regions());
        let pipelines = regions.iter().map(|region| {
            scope.pipeline(module, kernel, &Grid { local_size: region.local_size, ..grid }, args)
        });
        let pipelines = pipelines.collect::<Result<Vec<_>>>()?;
        let bound = bind(&mut scope, module, kernel, &pipelines[0].layout, args)?;
        let dispatches =
            pipelines.into_iter().zip(&regions).map(|(pipeline, region)| RegionDispatch {
                pipeline,
                push_constants: bound.push_constants(reflection, &grid, region),
                groups: region.groups,
            });
        let dispatches = dispatches.collect();
        Ok(Launch { scope, bound, indirect, dispatches })
    }
}

/// A kernel with its arguments on the device.
pub struct Launch<'d> {
    scope: ObjectScope<'d>,
    bound: Bound,
    indirect: Indirect<MappedBuffer>,
    dispatches: Vec<RegionDispatch>,
}

impl Launch<'_> {
    /// Runs the kernel on what the last run left.
    pub fn run(&mut self) -> Result<()> {
        let commands = self.scope.record(&self.dispatches, &self.bound, None)?;
        self.scope.submit_and_wait(commands)
    }

    /// As [`Launch::run`], and gives the time that the kernel took on the device.
    pub fn run_timed(&mut self) -> Result<Duration> {
        let stopwatch = self.scope.stopwatch()?;
        let commands = self.scope.record(&self.dispatches, &self.bound, Some(stopwatch))?;
        self.scope.submit_and_wait(commands)?;
        self.scope.elapsed(stopwatch)
    }

    /// Updates the buffers and images in `args`, which must be those that it was prepared with.
    pub fn read(&self, args: &mut [Arg]) {
        for (&position, &buffer) in &self.bound.contents {
            self.scope.read(buffer, args[position].memory_mut().unwrap_or_default());
        }
        for (&buffer, bytes) in self.indirect.members(args) {
            self.scope.read(buffer, bytes);
        }
    }
}
