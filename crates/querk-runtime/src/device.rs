//! An open device: the maker of buffers, images and queues, and the owner of their threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use ash::vk::{self, ImageLayout};

use crate::callbacks::{Callbacks, spawn};
use crate::executor::VulkanExecutor;
use crate::gpu::{Gpu, Residence};
use crate::image::{Texels, change_layout};
use crate::interpreter::Machine;
use crate::scheduler::{Executor, Scheduler, Task};
use crate::transfer::{copy_rows, on_host};
use crate::{
    Adapter, Buffer, Command, Error, HostMemory, Image, ImageKind, ImageShape, Place, Queue,
    QueueOptions, Result, Sampler, Settings, Window, validation,
};

/// How long [`Device::prepare_for_exit`] waits for a kernel that may never end.
const PATIENCE: Duration = Duration::from_secs(5);

/// Dropping it runs the commands that are ready, and makes later ones fail. No command or callback of
/// the device may be the one to drop it.
pub struct Device {
    adapter: Arc<Adapter>,
    backend: Backend,
    scheduler: Arc<Scheduler>,
    worker: Option<JoinHandle<()>>,
    pub callbacks: Callbacks,
}

enum Backend {
    Vulkan(Arc<Gpu>),
    Interpreter(Arc<Machine>),
}

impl Adapter {
    pub fn open(self: &Arc<Self>) -> Result<Device> {
        let (backend, executor): (_, Box<dyn Executor>) = match &self.physical {
            Some(physical) => {
                let gpu = Gpu::open(physical)?;
                (Backend::Vulkan(gpu.clone()), Box::new(VulkanExecutor::new(&gpu)))
            }
            None => {
                let machine = Machine::new(&self.description);
                (Backend::Interpreter(machine.clone()), Box::new(machine))
            }
        };
        let (scheduler, callbacks) = (Arc::new(Scheduler::new(executor)), Callbacks::start()?);
        let shared = scheduler.clone();
        let worker = Some(spawn("querk-device", move || shared.work())?);
        validation::checked(Ok(Device {
            adapter: self.clone(),
            backend,
            scheduler,
            worker,
            callbacks,
        }))
    }
}

impl Device {
    /// The device that the settings name, or else the best.
    pub fn open(settings: &Settings) -> Result<Device> {
        Adapter::chosen(settings)?[0].open()
    }

    /// Unlike dropping the device, this tells if the validation layer finds that something leaked.
    pub fn close(self) -> Result<()> {
        drop(self);
        validation::checked(Ok(()))
    }

    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    pub(crate) fn gpu(&self) -> Result<&Arc<Gpu>> {
        match &self.backend {
            Backend::Vulkan(gpu) => Ok(gpu),
            Backend::Interpreter(_) => Err(self.adapter.unsupported("SPIR-V modules")),
        }
    }

    pub fn queue(&self, options: QueueOptions) -> Queue {
        Queue::new(self.scheduler.clone(), options)
    }

    /// Its bytes are unspecified.
    pub fn buffer(&self, size: u64) -> Result<Buffer> {
        self.new_buffer(size, Residence::Device)
    }

    /// A buffer that the host can always reach, and kernels too, if need be over the bus.
    pub fn host_buffer(&self, size: u64) -> Result<Buffer> {
        self.new_buffer(size, Residence::Host)
    }

    fn new_buffer(&self, size: u64, residence: Residence) -> Result<Buffer> {
        self.allocating(|| match &self.backend {
            Backend::Vulkan(gpu) => Buffer::new(gpu, size, residence),
            Backend::Interpreter(machine) => machine.buffer(size, residence),
        })
    }

    /// Memory that the host has let go of is free only when the commands that use it have run.
    fn allocating<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        validation::checked(match allocate() {
            Err(Error::OutOfDeviceMemory) => {
                self.scheduler.drain();
                allocate()
            }
            result => result,
        })
    }

    pub fn zeroed_buffer(&self, size: u64) -> Result<Buffer> {
        let buffer = self.buffer(size)?;
        let extent = [buffer.padded_size(), 1, 1];
        match buffer.host_pointer() {
            // SAFETY: the buffer is new, and has room for its padding.
            Some(start) => unsafe { start.write_bytes(0, extent[0] as usize) },
            None => {
                let to = Place::start_of(&buffer.with_padding(), extent);
                self.set_up(Command::Fill { to, pattern: vec![0], extent }, ());
            }
        }
        Ok(buffer)
    }

    /// Any padding that a kernel could see after the bytes is zero.
    pub fn buffer_with(&self, bytes: &[u8]) -> Result<Buffer> {
        let buffer = self.buffer(bytes.len() as u64)?;
        let (whole, length) = (buffer.with_padding(), bytes.len() as u64);
        let zeros = vec![0; (whole.size() - length) as usize];
        for (offset, bytes) in [(0, bytes), (length, &zeros)] {
            let extent = [bytes.len() as u64, 1, 1];
            let to = Place::Buffer(whole.clone(), Window::packed(offset, extent));
            // SAFETY: the bytes are borrowed for the whole call, and the buffer is new.
            unsafe {
                self.initialize(
                    HostMemory::new(bytes.as_ptr()),
                    Window::packed(0, extent),
                    to,
                    extent,
                )?
            };
        }
        Ok(buffer)
    }

    /// Its texels are unspecified. An image of the kind `D1Buffer` gets a buffer of its own.
    pub fn image(&self, shape: ImageShape) -> Result<Image> {
        match shape.kind == ImageKind::D1Buffer || self.adapter.is_interpreter() {
            true => self.image_in(&self.buffer(shape.extent().iter().product())?, shape),
            false => self.image_for(shape, vk::ImageUsageFlags::empty()),
        }
    }

    /// `bytes` are its rows, without gaps.
    pub fn image_with(&self, shape: ImageShape, bytes: &[u8]) -> Result<Image> {
        let (image, extent) = (self.image(shape)?, shape.extent());
        if extent.iter().product::<u64>() != bytes.len() as u64 {
            return Err(Error::Usage(format!("{} bytes do not fill the image", bytes.len())));
        }
        let (window, to) = (Window::packed(0, extent), Place::Image(image.clone(), [0; 3]));
        // SAFETY: the bytes are borrowed for the whole call, and the image is new.
        unsafe { self.initialize(HostMemory::new(bytes.as_ptr()), window, to, extent)? };
        Ok(image)
    }

    /// An image of the kind `D1Buffer`, whose texels are the buffer's first bytes.
    pub fn image_in(&self, buffer: &Buffer, shape: ImageShape) -> Result<Image> {
        match &self.backend {
            Backend::Vulkan(gpu) => validation::checked(Image::in_buffer(gpu, shape, buffer)),
            Backend::Interpreter(_) => Image::hosted(shape, buffer.clone()),
        }
    }

    /// An image that Vulkan commands of the caller's own can `also` use in these ways.
    pub fn image_for(&self, shape: ImageShape, also: vk::ImageUsageFlags) -> Result<Image> {
        let image = self.allocating(|| Image::tiled(self.gpu()?, shape, also))?;
        let Texels::Tiled { image: handle, .. } = image.texels() else {
            unreachable!("it is tiled")
        };
        let raw = handle.raw;
        // SAFETY: the command keeps the image, which is new.
        let record = move |device: &ash::Device, commands| unsafe {
            change_layout(device, commands, raw, ImageLayout::UNDEFINED, ImageLayout::GENERAL);
        };
        self.set_up(Command::Record(Box::new(record)), image.clone());
        Ok(image)
    }

    /// Fills a new buffer or image from the host's memory, without waiting for the device.
    ///
    /// # Safety
    ///
    /// `from` must hold the extent until this returns, and no command may have been given `to`.
    pub unsafe fn initialize(
        &self,
        from: HostMemory,
        window: Window,
        to: Place,
        extent: [u64; 3],
    ) -> Result<()> {
        if extent.contains(&0) {
            return Ok(());
        }
        if !to.holds(extent) {
            return Err(Error::Usage("the contents do not fit the buffer or image".to_owned()));
        }
        if let Backend::Interpreter(machine) = &self.backend {
            return machine.copy(&Place::Host(from, window), &to, extent);
        } else if let Some(target) = on_host(&to) {
            // SAFETY: as above.
            unsafe { copy_rows((from.0, window), target, extent) };
            return Ok(());
        }
        let staging = self.host_buffer(extent.iter().product())?;
        // SAFETY: as above, and the staging buffer is new.
        unsafe {
            copy_rows((from.0, window), (staging.mapped(), Window::packed(0, extent)), extent)
        };
        self.set_up(Command::Copy { from: Place::start_of(&staging, extent), to, extent }, ());
        Ok(())
    }

    /// The command waits for nothing, so it has its place in the device's order before any that uses
    /// the new buffer or image.
    fn set_up(&self, command: Command, kept: impl std::any::Any + Send) {
        let task = Task { is_setup: true, ..Task::new(&self.scheduler, Box::new(kept)) };
        self.scheduler.add(command, task);
    }

    /// Whether a descriptor can describe the buffer. If not, only its address can reach a kernel.
    pub fn can_describe(&self, buffer: &Buffer) -> bool {
        let limits = &self.adapter().description.limits;
        buffer.offset.is_multiple_of(limits.min_storage_buffer_offset_alignment)
            && buffer.padded_size() <= limits.max_storage_buffer_range.into()
    }

    pub fn has_null_descriptors(&self) -> bool {
        self.gpu().is_ok_and(|gpu| gpu.adapter.support.has_null_descriptors)
    }

    /// Whether a buffer has the same address for kernels as for the host.
    pub fn shares_addresses(&self) -> bool {
        let is_shared = |it: Buffer| {
            it.host_pointer().is_some_and(|host| Some(host.addr().get() as u64) == it.address())
        };
        self.adapter().description.profile.addresses && self.buffer(1).is_ok_and(is_shared)
    }

    pub fn is_lost(&self) -> bool {
        self.gpu().is_ok_and(|gpu| gpu.check_alive().is_err())
    }

    /// Treats the device as lost: every command that has not finished fails. The interpreter cannot be lost.
    pub fn abandon(&self) {
        self.gpu().iter().for_each(|gpu| gpu.lose(&Error::DeviceLost));
    }

    /// The Vulkan driver tears itself down as the process exits, and crashes if it is in use. So this
    /// waits for its compiles, and a few seconds for running commands. After it, a command runs only
    /// if the host waits for it, and what the host drops is left to the system.
    pub fn prepare_for_exit(&self) {
        self.gpu().iter().for_each(|gpu| gpu.compilers.wait_for_all());
        self.scheduler.halt(PATIENCE);
        self.exit_flag().store(true, Ordering::Release);
    }

    fn exit_flag(&self) -> &AtomicBool {
        match &self.backend {
            Backend::Vulkan(gpu) => &gpu.is_exiting,
            Backend::Interpreter(machine) => &machine.is_exiting,
        }
    }

    /// Whether [`Device::prepare_for_exit`] has been called.
    pub fn is_exiting(&self) -> bool {
        self.exit_flag().load(Ordering::Acquire)
    }

    /// For Vulkan calls of the caller's own, with [`Command::Record`].
    pub fn raw(&self) -> &ash::Device {
        &self.gpu().expect("the device is one of Vulkan's").raw
    }

    /// For the same. It lasts as long as the device.
    pub fn raw_sampler(&self, sampler: Sampler, is_for_integers: bool) -> Result<vk::Sampler> {
        self.gpu()?.sampler(sampler, is_for_integers)
    }

    /// For the same: the validation layer's messages about this thread's calls, as an error.
    pub fn check_calls(&self) -> Result<()> {
        validation::checked(Ok(()))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.scheduler.stop();
        self.worker.take().map(JoinHandle::join);
        self.gpu().iter().for_each(|gpu| gpu.compilers.wait_for_all());
        self.abandon();
    }
}
