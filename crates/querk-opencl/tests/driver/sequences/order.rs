//! Spreads one thread's commands over queues, and keeps them in order.

use std::ffi::c_void;
use std::sync::mpsc::{self, Receiver, Sender};

use fastrand::Rng;

use super::Common;
use crate::support::*;

const TIMED_AND_UNORDERED: cl_command_queue_properties =
    CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

/// The first argument of a `clEnqueue…` call, and its last three.
pub(super) struct Slot {
    pub(super) queue: cl_command_queue,
    pub(super) count: cl_uint,
    pub(super) after: *const cl_event,
    pub(super) event: *mut cl_event,
}

pub(super) struct Order<'a> {
    common: &'a Common,
    rng: Rng,
    /// The thread's own: one that keeps order and one that does not.
    queues: [cl_command_queue; 2],
    /// The last command, and its queue.
    last: Option<(cl_event, cl_command_queue)>,
    /// A user event that the next commands wait for. Other threads may come to wait behind those, so it
    /// is set before this thread waits for anything.
    gate: Option<cl_event>,
    callbacks: Vec<Receiver<cl_int>>,
}

impl<'a> Order<'a> {
    pub(super) fn new(common: &'a Common, rng: Rng) -> Order<'a> {
        let queues = [0, TIMED_AND_UNORDERED].map(|properties| new_queue(common, properties));
        Order { common, rng, queues, last: None, gate: None, callbacks: Vec::new() }
    }

    /// Makes a call that is to follow all earlier ones, and gives its code.
    pub(super) fn enqueue(&mut self, blocks: bool, call: impl FnOnce(Slot) -> cl_int) -> cl_int {
        if blocks {
            self.open_gate();
        }
        let queue =
            self.rng.choice([self.queues[0], self.queues[1], self.common.host.queue]).unwrap();
        let (needs_no_event, borrows) =
            (self.rng.bool() && queue != self.queues[1], self.rng.u32(..8) == 0);
        let last = self.last.filter(|&(_, its_queue)| !needs_no_event || its_queue != queue);
        let borrowed = borrows.then(|| self.retain_published()).flatten();
        let after: Vec<_> =
            last.map(|it| it.0).into_iter().chain(self.gate).chain(borrowed).collect();
        let (mut event, list) =
            (null_mut(), if after.is_empty() { null() } else { after.as_ptr() });
        let code = call(Slot { queue, count: after.len() as u32, after: list, event: &mut event });
        borrowed.into_iter().for_each(release);
        assert_eq!(event.is_null(), code != CL_SUCCESS, "only a valid call gives an event");
        if code == CL_SUCCESS {
            assert!(!blocks || status_of(event) == CL_COMPLETE);
            assert!(self.gate.is_none() || status_of(event) > CL_COMPLETE);
            self.last.replace((event, queue)).into_iter().for_each(|(earlier, _)| release(earlier));
        }
        code
    }

    /// Waits for all of the thread's commands.
    pub(super) fn wait(&mut self) {
        self.open_gate();
        let Some((last, queue)) = self.last else { return };
        match self.rng.bool() {
            true => ok!(clWaitForEvents(1, &last)),
            false => ok!(clFinish(queue)),
        }
        assert_eq!(status_of(last), CL_COMPLETE);
        if queue == self.queues[1] {
            let times = (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END)
                .map(|name| ask!(u64, clGetEventProfilingInfo(last, name))[0]);
            assert!(times.is_sorted());
        }
    }

    /// Does something that changes no buffer.
    pub(super) fn step(&mut self) {
        match self.rng.u32(..10) {
            0 => self.wait(),
            1 => self.open_gate(),
            2 => _ = self.gate.get_or_insert_with(|| new_user_event(self.common)),
            3 => self.publish(),
            4 => self.add_callback(),
            5 => self.cancel_a_command(),
            6 => self.replace_queue(),
            7 => ok!(clFlush(self.rng.choice(self.queues).unwrap())),
            choice => {
                let code = self.enqueue(false, |it| match choice {
                    8 => call!(clEnqueueMarkerWithWaitList(it.queue, it.count, it.after, it.event)),
                    _ => {
                        call!(clEnqueueBarrierWithWaitList(it.queue, it.count, it.after, it.event))
                    }
                });
                assert_eq!(code, CL_SUCCESS);
            }
        }
    }

    fn open_gate(&mut self) {
        if let Some(gate) = self.gate.take() {
            ok!(clSetUserEventStatus(gate, CL_COMPLETE));
            release(gate);
        }
    }

    fn publish(&self) {
        let Some((last, _)) = self.last else { return };
        ok!(clRetainEvent(last));
        let earlier = std::mem::replace(&mut *self.common.published.lock().unwrap(), last);
        Some(earlier).filter(|it| !it.is_null()).into_iter().for_each(release);
    }

    fn retain_published(&self) -> Option<cl_event> {
        let published = self.common.published.lock().unwrap();
        Some(*published).filter(|it| !it.is_null()).inspect(|&it| ok!(clRetainEvent(it)))
    }

    fn add_callback(&mut self) {
        unsafe extern "C" fn note(_: cl_event, status: cl_int, sender: *mut c_void) {
            // SAFETY: it was made from a box, for this one call.
            _ = unsafe { Box::from_raw(sender.cast::<Sender<cl_int>>()) }.send(status);
        }
        let Some((last, _)) = self.last else { return };
        let (sender, receiver) = mpsc::channel();
        ok!(clSetEventCallback(
            last,
            CL_COMPLETE,
            Some(note),
            Box::into_raw(Box::new(sender)).cast()
        ));
        self.callbacks.push(receiver);
    }

    /// The command has a queue of its own, since OpenCL leaves open what happens to those behind it.
    fn cancel_a_command(&mut self) {
        let (queue, gate) = (new_queue(self.common, 0), new_user_event(self.common));
        let (total, pattern, mut fill) = (self.common.total, [0xff_u8], null_mut());
        ok!(clEnqueueFillBuffer(
            queue,
            total,
            pattern.as_ptr().cast(),
            1,
            0,
            4,
            1,
            &gate,
            &mut fill
        ));
        ok!(clSetUserEventStatus(gate, -1));
        assert_eq!(call!(clWaitForEvents(1, &fill)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert!(status_of(fill) < 0);
        [gate, fill].into_iter().for_each(release);
        ok!(clReleaseCommandQueue(queue));
    }

    /// The old one may still have commands. The last of those is then followed by a marker elsewhere.
    fn replace_queue(&mut self) {
        let old = std::mem::replace(&mut self.queues[0], new_queue(self.common, 0));
        let marker =
            |it: Slot| call!(clEnqueueMarkerWithWaitList(it.queue, it.count, it.after, it.event));
        assert_eq!(self.enqueue(false, marker), CL_SUCCESS);
        ok!(clReleaseCommandQueue(old));
    }
}

impl Drop for Order<'_> {
    fn drop(&mut self) {
        // Even after a failure, so that the other threads end.
        self.open_gate();
        if !std::thread::panicking() {
            for callback in &self.callbacks {
                assert_eq!(callback.recv_timeout(PATIENCE), Ok(CL_COMPLETE));
            }
            self.last.into_iter().for_each(|(event, _)| release(event));
            self.queues.into_iter().for_each(|queue| ok!(clReleaseCommandQueue(queue)));
        }
    }
}

fn new_queue(common: &Common, properties: cl_command_queue_properties) -> cl_command_queue {
    make!(clCreateCommandQueue(common.host.context, device(), properties)).unwrap()
}

fn new_user_event(common: &Common) -> cl_event {
    make!(clCreateUserEvent(common.host.context)).unwrap()
}

fn release(event: cl_event) {
    ok!(clReleaseEvent(event));
}
