//! Times commands by the device's own clock. On a GPU, submitting and waiting often takes longer
//! than the kernel, so the host's clock would hide it.

use std::time::Duration;

use ash::vk::{self, PipelineStageFlags as Stage};

use super::DriverResult;
use super::scope::ObjectScope;
use crate::Result;

/// A pool of two timestamps. Valid while the scope that made it lasts.
#[derive(Clone, Copy)]
pub(super) struct Stopwatch(vk::QueryPool);

impl Stopwatch {
    /// # Safety
    ///
    /// `commands` must be in the recording state.
    pub(super) unsafe fn start(self, device: &ash::Device, commands: vk::CommandBuffer) {
        // SAFETY: the pool has two queries, and they are reset before they are written.
        unsafe {
            device.cmd_reset_query_pool(commands, self.0, 0, 2);
            device.cmd_write_timestamp(commands, Stage::BOTTOM_OF_PIPE, self.0, 0);
        }
    }

    /// # Safety
    ///
    /// `commands` must be in the recording state, and have started this stopwatch.
    pub(super) unsafe fn stop(self, device: &ash::Device, commands: vk::CommandBuffer) {
        // SAFETY: `start` has reset the query.
        unsafe { device.cmd_write_timestamp(commands, Stage::BOTTOM_OF_PIPE, self.0, 1) }
    }
}

impl ObjectScope<'_> {
    pub(super) fn stopwatch(&mut self) -> Result<Stopwatch> {
        if self.device.limits.timestamp_compute_and_graphics == vk::FALSE {
            return Err(self.device.unsupported("timestamps"));
        }
        let info =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: every compute queue of this device has timestamps.
        unsafe {
            let pool = self.device.raw.create_query_pool(&info, None);
            self.own(pool, ash::Device::destroy_query_pool, "create timestamps").map(Stopwatch)
        }
    }

    /// The commands that started and stopped the stopwatch must have been submitted.
    pub(super) fn elapsed(&self, Stopwatch(pool): Stopwatch) -> Result<Duration> {
        let mut ticks = [0_u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: both queries have been written, and `ticks` has room for them.
        let read = unsafe { self.device.raw.get_query_pool_results(pool, 0, &mut ticks, flags) };
        read.to("read timestamps")?;
        // Vulkan promises only 36 valid bits, after which the clock may wrap.
        let ticks = ticks[1].wrapping_sub(ticks[0]) % (1 << 36);
        let nanoseconds = ticks as f64 * f64::from(self.device.limits.timestamp_period);
        Ok(Duration::from_secs_f64(nanoseconds * 1e-9))
    }
}
