//! Launches on a Vulkan device whose arguments and results are bytes on the host.

use std::sync::mpsc;
use std::time::Duration;

use querk_runtime::{
    self as runtime, Adapter, Argument, Buffer, Command, Grid, ImageFormat, ImageShape, Kernel,
    KernelOptions, Place, Queue, QueueOptions, Settings,
};

use crate::indirect::Indirect;
use crate::timing::Clock;
use crate::{Arg, Image, Module, NdRange, Printed, Repeats, Result, Timing, argument};

/// An open Vulkan device. Several threads may launch on it at once.
pub struct Device(runtime::Device);

impl Device {
    /// Opens the device with this index, or with this text in its name. Without a choice, the
    /// environment's [`Settings`] decide, or else a real GPU is preferred.
    pub fn open(choice: Option<&str>) -> Result<Self> {
        Self::open_with(choice, Settings::from_environment()?)
    }

    /// The same, under the validation layer. Any message of the layer makes the call that caused it
    /// fail with [`RunError::Invalid`](crate::RunError::Invalid).
    pub fn open_validated(choice: Option<&str>) -> Result<Self> {
        Self::open_with(choice, Settings { is_validated: true, ..Settings::from_environment()? })
    }

    fn open_with(choice: Option<&str>, settings: Settings) -> Result<Self> {
        let device = choice.map(str::to_owned).or(settings.device);
        Ok(Self(runtime::Device::open(&Settings { device, ..settings })?))
    }

    /// Unlike dropping the device, this tells if the validation layer finds that something leaked.
    pub fn close(self) -> Result<()> {
        Ok(self.0.close()?)
    }

    pub fn runtime(&self) -> &runtime::Device {
        &self.0
    }

    pub fn adapter(&self) -> &Adapter {
        self.0.adapter()
    }

    pub fn name(&self) -> &str {
        &self.adapter().description.name
    }

    /// The driver's name and version, where the device gives them.
    pub fn driver(&self) -> Option<&str> {
        self.adapter().description.driver.as_deref()
    }

    /// Has the driver create the kernel's pipeline, and discards it.
    pub fn create_pipeline(&self, module: &Module, kernel: &str) -> Result<()> {
        Ok(self.0.kernel(module, kernel, KernelOptions::default())?.compile()?)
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
        self.prepare(module, kernel, range, args)?.run_once(args)
    }

    /// The same, with the module [adapted](KernelOptions::is_adapted) to the device.
    pub fn launch_adapted(
        &self,
        module: &Module,
        kernel: &str,
        range: &NdRange,
        args: &mut [Arg],
    ) -> Result<Printed> {
        Ok(self.launch_timed(module, kernel, range, args, None)?.0)
    }

    /// As [`Device::launch_adapted`]. With `repeats` the kernel is also timed, and the results are
    /// still those of its first launch.
    pub(crate) fn launch_timed(
        &self,
        module: &Module,
        kernel: &str,
        range: &NdRange,
        args: &mut [Arg],
        repeats: Option<Repeats>,
    ) -> Result<(Printed, Option<Timing>)> {
        let options = KernelOptions { is_adapted: true, ..KernelOptions::default() };
        let first = self.prepare_with(module, kernel, range, args, options)?;
        let Some(repeats) = repeats else { return Ok((first.run_once(args)?, None)) };
        let (kernel, grid, inputs) = (first.kernel.clone(), first.grid, args.to_vec());
        let printed = first.run_once(args)?;
        let timing =
            repeats.measure(self.name(), || self.bind(kernel.clone(), grid, &inputs)?.time())?;
        Ok((printed, Some(timing)))
    }

    /// Puts a kernel and its arguments on the device, where it can then run many times.
    pub fn prepare(
        &self,
        module: &Module,
        kernel: &str,
        range: &NdRange,
        args: &[Arg],
    ) -> Result<Launch<'_>> {
        self.prepare_with(module, kernel, range, args, KernelOptions::default())
    }

    fn prepare_with(
        &self,
        module: &Module,
        name: &str,
        range: &NdRange,
        args: &[Arg],
        options: KernelOptions,
    ) -> Result<Launch<'_>> {
        let described = module.kernel(name)?;
        let grid = Grid::new(range, described.required_workgroup_size)?;
        argument::check(module, described, args)?;
        self.bind(self.0.kernel(module, name, options)?, grid, args)
    }

    /// Puts fresh copies of the arguments and of the program's variables on the device.
    fn bind(&self, kernel: Kernel, grid: Grid, args: &[Arg]) -> Result<Launch<'_>> {
        let device = &self.0;
        let (indirect, args) = Indirect::upload(args, &mut |bytes| {
            let buffer = device.buffer_with(bytes)?;
            let address =
                buffer.address().ok_or_else(|| self.adapter().unsupported("buffer addresses"))?;
            Ok((buffer, address))
        })?;
        let own = args.iter().map(|arg| self.upload(arg)).collect::<Result<Vec<_>>>()?;
        let arguments = (0..args.len()).map(|at| own[argument::owner(&args, at)].clone()).collect();
        Ok(Launch {
            device,
            variables: device.variables(&kernel)?,
            kernel,
            grid,
            arguments,
            indirect,
        })
    }

    fn upload(&self, arg: &Arg) -> Result<Argument> {
        Ok(match arg {
            Arg::Value(bytes) => Argument::Value(bytes.clone()),
            Arg::Buffer(bytes) => Argument::Buffer(self.0.buffer_with(bytes)?),
            Arg::Image(image) => Argument::Image(self.image(image)?),
            Arg::Local(bytes) => Argument::Local(*bytes),
            Arg::Sampler(sampler) => Argument::Sampler(*sampler),
            // `Same` is replaced by its owner, and `Indirect` has made the others plain.
            Arg::Null | Arg::Same(_) | Arg::Texture(_) | Arg::Record { .. } => Argument::Null,
        })
    }

    /// A copy of the image on the device.
    pub fn image(&self, image: &Image) -> Result<runtime::Image> {
        let format = ImageFormat { order: image.order, channel_type: image.channel_type };
        Ok(self
            .0
            .image_with(ImageShape { kind: image.kind, size: image.size, format }, &image.bytes)?)
    }
}

/// A kernel with its arguments on the device.
pub struct Launch<'d> {
    device: &'d runtime::Device,
    kernel: Kernel,
    grid: Grid,
    arguments: Vec<Argument>,
    variables: Vec<Buffer>,
    indirect: Indirect<Buffer>,
}

impl Launch<'_> {
    /// Runs the kernel on what the last run left.
    pub fn run(&self) -> Result<Printed> {
        Ok(self.run_on(&self.device.queue(QueueOptions::default()), self.command()?)?.0)
    }

    /// As [`Launch::run`], and gives the time that the kernel took on the device.
    pub fn run_timed(&self) -> Result<Duration> {
        Ok(self.time()?.0)
    }

    fn time(&self) -> Result<(Duration, Clock)> {
        let launch = self.command()?;
        // The runtime has the host time a launch whose printing it must wait for.
        let is_by_device = self.device.adapter().has_timestamps() && !launch.prints();
        let queue = self.device.queue(QueueOptions { is_timed: true, ..QueueOptions::default() });
        let (_, times) = self.run_on(&queue, launch)?;
        let clock = if is_by_device { Clock::Device } else { Clock::Host };
        Ok((Duration::from_nanos(times.ended - times.started), clock))
    }

    fn command(&self) -> Result<runtime::Launch> {
        Ok(self.device.launch(&self.kernel, &self.grid, &self.arguments, &self.variables)?)
    }

    fn run_on(
        &self,
        queue: &Queue,
        mut launch: runtime::Launch,
    ) -> Result<(Printed, runtime::Times)> {
        let (printer, printed) = mpsc::channel();
        launch.print_with(move |text| _ = printer.send(text));
        let event = queue.enqueue(Command::Launch(launch), Vec::new(), ());
        event.wait()?;
        Ok((printed.try_recv().unwrap_or_default(), event.times()))
    }

    fn run_once(self, args: &mut [Arg]) -> Result<Printed> {
        let printed = self.run()?;
        self.read(args).map(|()| printed)
    }

    /// Updates the buffers and images in `args`, which must be those that it was prepared with.
    pub fn read(&self, args: &mut [Arg]) -> Result<()> {
        let queue = self.device.queue(QueueOptions::default());
        let contents = |buffer: &Buffer| {
            let extent = [buffer.size(), 1, 1];
            queue.read(Place::start_of(buffer, extent), extent)
        };
        for (arg, argument) in args.iter_mut().zip(&self.arguments) {
            match (arg, argument) {
                (Arg::Buffer(bytes), Argument::Buffer(buffer)) => *bytes = contents(buffer)?,
                (Arg::Image(Image { bytes, .. }), Argument::Image(image)) => {
                    *bytes =
                        queue.read(Place::Image(image.clone(), [0; 3]), image.shape().extent())?;
                }
                _ => {}
            }
        }
        for (buffer, bytes) in self.indirect.members(args) {
            bytes.copy_from_slice(&contents(buffer)?);
        }
        Ok(())
    }
}
