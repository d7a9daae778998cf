//! What callers do with a device.

use super::Device;
use super::bind::bind;
use super::dispatch::Dispatch;
use super::scope::Scope;
use crate::range::Grid;
use crate::{Arg, Module, NdRange, Printed, Result, argument, printf};

impl Device {
    /// Has the driver create the kernel's pipeline, and discards it.
    pub fn create_pipeline(&self, module: &Module, kernel: &str) -> Result<()> {
        let kernel = module.kernel(kernel)?;
        Scope::new(self).pipeline(module, kernel, &Grid::single_group(kernel), &[])?;
        Ok(())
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
        let (reflection, kernel) = (module.reflection(), module.kernel(kernel)?);
        let grid = Grid::new(range, kernel.required_workgroup_size)?;
        grid.check_reaches(module, kernel)?;
        argument::check(module, kernel, args)?;

        let mut scope = Scope::new(self);
        let regions = grid.regions();
        let pipelines = regions.iter().map(|region| {
            scope.pipeline(module, kernel, &Grid { local_size: region.local_size, ..grid }, args)
        });
        let pipelines = pipelines.collect::<Result<Vec<_>>>()?;
        let bound = bind(&mut scope, reflection, kernel, &pipelines[0].layout, args)?;
        let dispatches = pipelines.into_iter().zip(&regions).map(|(pipeline, region)| Dispatch {
            pipeline,
            push_constants: bound.push_constants(reflection, &grid, region),
            groups: region.groups,
        });
        scope.dispatch(&dispatches.collect::<Vec<_>>(), &bound)?;

        for (&position, &buffer) in &bound.contents {
            scope.read(buffer, args[position].memory_mut().unwrap_or_default());
        }
        let Some((buffer, declared)) = bound.printf_buffer.zip(reflection.printf_buffer) else {
            return Ok(Printed::default());
        };
        let mut records = vec![0; declared.size as usize];
        scope.read(buffer, &mut records);
        printf::decode(&records, &reflection.printf_infos)
    }
}
