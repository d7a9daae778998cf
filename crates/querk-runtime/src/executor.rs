//! Runs commands in the order in which it is given them: records them into batches, submits those, and
//! finishes their events.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use crate::adapt::LoopWatch;
use crate::batch::{ANY_WORK, Batch, OWN_WORK, most_work_items};
use crate::command::Work;
use crate::failure::Failure;
use crate::gpu::Gpu;
use crate::scheduler::{Executor, Task};
use crate::{Buffer, Command, Error, Event, Launch, Place, Progress, Result, now, validation};

/// Such buffers last as long as their batch, so the executor waits for the device at this many bytes.
const MOST_TEMPORARY_BYTES: u64 = 64 << 20;

pub(crate) struct VulkanExecutor {
    pub(crate) gpu: Arc<Gpu>,
    queue: vk::Queue,
    open: Submission,
    /// Oldest first.
    submitted: VecDeque<Submission>,
    spare_batches: Vec<Batch>,
    /// When the last timed command ended.
    last_end: u64,
    /// In the buffers that copies and fills have made since the device was last idle.
    pub(crate) temporary_bytes: u64,
    /// The first long copy between the host and the device makes them.
    pub(crate) staging: Option<[Buffer; 2]>,
}

#[derive(Default)]
struct Submission {
    /// None until a command needs the device.
    batch: Option<Batch>,
    tasks: Vec<RunningTask>,
    submitted_at: u64,
}

struct RunningTask {
    task: Task,
    /// The position of its start among the batch's timestamps. Its end is the next.
    timestamp: Option<usize>,
    watch: Option<LoopWatch>,
}

impl VulkanExecutor {
    pub(crate) fn new(gpu: &Arc<Gpu>) -> VulkanExecutor {
        VulkanExecutor {
            gpu: gpu.clone(),
            // SAFETY: the device was created with one queue of this family.
            queue: unsafe { gpu.raw.get_device_queue(gpu.adapter.queue_family, 0) },
            open: Submission::default(),
            submitted: VecDeque::new(),
            spare_batches: Vec::new(),
            last_end: 0,
            temporary_bytes: 0,
            staging: None,
        }
    }

    fn attempt(&mut self, command: Command, running: &mut RunningTask) -> Result<()> {
        self.gpu.check_alive()?;
        let Some(times) = &mut running.task.times else {
            running.watch = self.execute(command)?;
            return Ok(());
        };
        times.submitted = now();
        if needs_only_the_device(&command)
            && self.gpu.adapter.queue_properties.timestamp_valid_bits > 0
        {
            running.timestamp = Some(self.batch()?.write_timestamp()?);
            running.watch = self.execute(command)?;
            self.batch()?.write_timestamp()?;
        } else {
            self.finish()?;
            times.started = now();
            let watch = self.execute(command)?;
            self.finish()?;
            times.ended = now();
            self.last_end = times.ended;
            watch.map_or(Ok(()), |watch| watch.verdict())?;
        }
        Ok(())
    }

    fn execute(&mut self, command: Command) -> Result<Option<LoopWatch>> {
        match command {
            Command::Marker => {}
            Command::Launch(Launch { work: Work::Vulkan(launch), printer, .. }) => {
                return self.launch(launch, printer);
            }
            Command::Launch(_) => {
                return Err(Error::Usage("the launch is for another device".into()));
            }
            Command::Copy { from, to, extent } => self.copy(from, to, extent)?,
            Command::Fill { to, pattern, extent } => self.fill(to, &pattern, extent)?,
            Command::Call(call) => self.finish().map(|()| call())?,
            Command::Record(record) => {
                let (gpu, batch) = (self.gpu.clone(), self.batch()?);
                batch.begin_command()?;
                batch.barrier(OWN_WORK, ANY_WORK);
                record(&gpu.raw, batch.commands);
                batch.barrier(ANY_WORK, OWN_WORK);
                batch.bound = vk::Pipeline::null();
            }
        }
        Ok(None)
    }

    pub(crate) fn batch(&mut self) -> Result<&mut Batch> {
        let batch = match self.open.batch.take().or_else(|| self.spare_batches.pop()) {
            Some(batch) => batch,
            None => Batch::new(&self.gpu)?,
        };
        Ok(self.open.batch.insert(batch))
    }

    /// Where to record one step, which then follows all earlier work. What the step has `named` is held
    /// until the device has finished with it.
    pub(crate) fn commands(
        &mut self,
        named: impl Any + Send,
    ) -> Result<(&ash::Device, vk::CommandBuffer)> {
        let batch = self.batch()?;
        batch.begin_command()?;
        batch.kept.push(Box::new(named));
        let commands = batch.commands;
        Ok((&self.gpu.raw, commands))
    }

    /// Runs everything so far to its end.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.submit();
        self.retire_all_but(0);
        self.temporary_bytes = 0;
        self.gpu.check_alive()
    }

    fn conclude_all(&mut self, submission: Submission, timestamps: Result<Vec<u64>>) {
        if let Some(mut batch) = submission.batch
            && batch.reset().is_ok()
        {
            self.spare_batches.push(batch);
        }
        // The device's clock gives the intervals. They are counted from the earliest moment at which
        // the batch can have started, so that no time is in the future.
        let (start, end) = (submission.submitted_at.max(self.last_end), now());
        let timestamps = timestamps.map_err(Failure::from);
        for RunningTask { mut task, timestamp, watch } in submission.tasks {
            if let (Some(times), Some(at), Ok(offsets)) = (&mut task.times, timestamp, &timestamps)
            {
                [times.started, times.ended] = [at, at + 1].map(|at| end.min(start + offsets[at]));
                self.last_end = times.ended;
            }
            let result = timestamps.as_ref().map_err(Failure::clone);
            self.conclude(task, result.and_then(|_| watch.map_or(Ok(()), |it| Ok(it.verdict()?))));
        }
    }

    fn conclude(&self, task: Task, result: Result<(), Failure>) {
        let result = task.check_predecessors().and(result);
        let Task { event, times, kept, is_setup, .. } = task;
        if is_setup && let Err(failure) = &result {
            self.gpu.lose(&failure.report());
        }
        drop(kept);
        event.finish(result, times.unwrap_or_default());
    }
}

impl Executor for VulkanExecutor {
    fn run(&mut self, command: Command, task: Task) {
        if self.temporary_bytes > MOST_TEMPORARY_BYTES {
            // If this fails, so will the command.
            _ = self.finish();
        }
        let is_next = self.open.tasks.is_empty() && self.submitted.is_empty();
        task.event.advance(if is_next { Progress::Running } else { Progress::Submitted });
        if let Err(failure) = task.check_predecessors() {
            _ = self.finish();
            return self.conclude(task, Err(failure));
        }
        let mut running = RunningTask { task, timestamp: None, watch: None };
        let attempt = AssertUnwindSafe(|| self.attempt(command, &mut running));
        let result = panic::catch_unwind(attempt)
            .unwrap_or_else(|_| Err(Error::Internal("a command panicked".to_owned())));
        match validation::checked(result) {
            Ok(()) if self.open.batch.is_some() || !self.submitted.is_empty() => {
                self.open.tasks.push(running);
            }
            // A failure must be known before the next command starts, and events finish in order.
            result => {
                let finished =
                    self.finish().and_then(|()| running.watch.map_or(Ok(()), LoopWatch::verdict));
                self.conclude(running.task, result.and(finished).map_err(Failure::from));
            }
        }
    }

    fn has(&self, event: &Event) -> bool {
        self.submitted.iter().flat_map(|it| &it.tasks).any(|it| it.task.event.is(event))
    }

    fn submit(&mut self) {
        let mut submission = std::mem::take(&mut self.open);
        submission.submitted_at = now();
        let submitted = match &mut submission.batch {
            // SAFETY: the executor alone has the queue, and it waits for each batch that it submits.
            Some(batch) if batch.is_recording => {
                self.gpu.check_alive().and_then(|()| unsafe { batch.submit(self.queue) })
            }
            _ => {
                self.spare_batches.extend(submission.batch.take());
                Ok(())
            }
        };
        match submitted {
            Ok(()) if submission.batch.is_none() && submission.tasks.is_empty() => {}
            Ok(()) => self.submitted.push_back(submission),
            Err(error) => {
                self.retire_all_but(0);
                // The batch may hold the first half of a command that has no event in it yet.
                self.gpu.lose(&error);
                self.conclude_all(submission, Err(error));
            }
        }
    }

    fn retire_all_but(&mut self, newest: usize) {
        while self.submitted.len() > newest {
            self.retire_oldest();
        }
    }

    fn retire_oldest(&mut self) -> bool {
        let Some(submission) = self.submitted.pop_front() else { return false };
        let timestamps = submission.batch.as_ref().map_or(Ok(Vec::new()), |batch| {
            let timestamps = batch.wait_to_the_end().and_then(|()| batch.timestamps());
            // A lost device may still say that a batch has finished.
            self.gpu.check_alive().and(timestamps.inspect_err(|error| self.gpu.lose(error)))
        });
        self.conclude_all(submission, validation::checked(timestamps));
        // Within a batch, only the first command is known to have started.
        if let Some(next) = self.submitted.front().and_then(|it| it.tasks.first()) {
            next.task.event.advance(Progress::Running);
        }
        true
    }

    fn wait_for_submitted(&self, patience: Duration) {
        for batch in self.submitted.iter().filter_map(|it| it.batch.as_ref()) {
            _ = batch.wait(patience.as_nanos() as u64);
        }
    }

    fn most_work_items(&self) -> u64 {
        most_work_items(&self.gpu.adapter.description)
    }
}

/// Whether the command stays within one batch, whose timestamps can then time it.
fn needs_only_the_device(command: &Command) -> bool {
    let is_on_device = |place: &Place| !matches!(place, Place::Host(..));
    match command {
        Command::Marker | Command::Record(_) => true,
        Command::Launch(launch) => !launch.prints(),
        Command::Copy { from, to, .. } => is_on_device(from) && is_on_device(to),
        Command::Fill { to, .. } => is_on_device(to),
        Command::Call(_) => false,
    }
}
