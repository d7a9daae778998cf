//! The order of commands: events, several queues and several threads.

use std::ffi::c_void;
use std::sync::mpsc::{self, Sender};
use std::thread;

use crate::support::*;

const APPEND: &str = "kernel void k(global int *p, int digit) { *p = *p * 10 + digit; }";

fn append(queue: cl_command_queue, kernel: cl_kernel, digit: i32, after: &[cl_event]) -> cl_event {
    let (mut event, list) = (null_mut(), if after.is_empty() { null() } else { after.as_ptr() });
    ok!(clSetKernelArg(kernel, 1, 4, (&raw const digit).cast()));
    ok!(clEnqueueTask(queue, kernel, after.len() as u32, list, &mut event));
    event
}

fn appender(host: &Host) -> (cl_kernel, cl_mem) {
    let (kernel, number) = (host.kernel(APPEND, c""), host.buffer(&[0_i32]));
    set_args(kernel, &[Arg::Handle(number)]);
    (kernel, number)
}

#[test]
fn a_user_event_holds_back_its_own_queue_and_no_other() {
    let host = Host::new();
    let ((kernel, number), gate) =
        (appender(&host), make!(clCreateUserEvent(host.context)).unwrap());
    let other = make!(clCreateCommandQueue(host.context, device(), 0)).unwrap();
    append(host.queue, kernel, 2, &[gate]);
    let behind = append(host.queue, kernel, 3, &[]);
    ok!(clWaitForEvents(1, &append(other, kernel, 1, &[])));
    let last = append(other, kernel, 4, &[behind]);
    assert_eq!(
        [status_of(gate), status_of(behind), status_of(last)],
        [CL_SUBMITTED, CL_QUEUED, CL_QUEUED]
    );
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(call!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
    ok!(clFinish(other));
    assert_eq!(host.read::<i32>(number), [1234]);
}

#[test]
fn an_unordered_queue_passes_a_waiting_command_but_not_a_barrier() {
    let host = Host::with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let ((kernel, number), gate) =
        (appender(&host), make!(clCreateUserEvent(host.context)).unwrap());
    append(host.queue, kernel, 2, &[gate]);
    ok!(clWaitForEvents(1, &append(host.queue, kernel, 1, &[])));
    ok!(clEnqueueBarrierWithWaitList(host.queue, 0, null(), null_mut()));
    let last = append(host.queue, kernel, 3, &[]);
    ok!(clFlush(host.queue));
    assert_eq!(status_of(last), CL_QUEUED);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clFinish(host.queue));
    assert_eq!(host.read::<i32>(number), [123]);
}

#[test]
fn a_cancellation_takes_the_commands_that_were_queued_and_no_later_one() {
    let host = Host::new();
    let ((kernel, number), gate) =
        (appender(&host), make!(clCreateUserEvent(host.context)).unwrap());
    let cancelled = [append(host.queue, kernel, 7, &[gate]), append(host.queue, kernel, 8, &[])];
    ok!(clSetUserEventStatus(gate, -42));
    append(host.queue, kernel, 1, &[]);
    assert_eq!(host.read::<i32>(number), [1]);
    assert_eq!(status_of(gate), -42);
    assert_eq!(cancelled.map(status_of), [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST; 2]);
    let dependant = append(host.queue, kernel, 9, &cancelled);
    assert_eq!(call!(clWaitForEvents(1, &dependant)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

#[test]
fn callbacks_come_in_order_without_a_flush_and_may_call_the_driver() {
    unsafe extern "C" fn note(event: cl_event, reached: cl_int, sender: *mut c_void) {
        // SAFETY: the test leaks the sender.
        let sender = unsafe { &*sender.cast::<Sender<(cl_int, cl_int)>>() };
        _ = sender.send((reached, call!(clWaitForEvents(1, &event))));
    }
    let host = Host::new();
    let ((kernel, _), gate) = (appender(&host), make!(clCreateUserEvent(host.context)).unwrap());
    let (sender, receiver) = mpsc::channel::<(cl_int, cl_int)>();
    let (event, sender) = (append(host.queue, kernel, 1, &[gate]), Box::into_raw(Box::new(sender)));
    for awaited in [CL_COMPLETE, CL_SUBMITTED, CL_RUNNING] {
        ok!(clSetEventCallback(event, awaited, Some(note), sender.cast()));
    }
    ok!(clReleaseEvent(event));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    let calls = [(); 3].map(|()| receiver.recv_timeout(PATIENCE).unwrap());
    assert_eq!(calls, [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].map(|reached| (reached, CL_SUCCESS)));
}

#[test]
fn times_follow_the_order_of_the_queue() {
    let host = Host::with_queue(CL_QUEUE_PROFILING_ENABLE);
    let ((kernel, number), mut events, mut seen) = (appender(&host), Vec::new(), 0_i32);
    for digit in 1..4 {
        events.extend([
            append(host.queue, kernel, digit, &[]),
            append(host.queue, kernel, 0, &[]),
            null_mut(),
        ]);
        ok!(clEnqueueReadBuffer(
            host.queue,
            number,
            CL_FALSE,
            0,
            4,
            (&raw mut seen).cast(),
            0,
            null(),
            events.last_mut().unwrap()
        ));
    }
    ok!(clFinish(host.queue));
    let time = |event, stage| ask!(u64, clGetEventProfilingInfo(event, stage))[0];
    let stages = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
    assert!(events.iter().all(|&event| stages.clone().map(|stage| time(event, stage)).is_sorted()));
    let mut now = 0;
    ok!(clGetHostTimer(device(), &mut now));
    let spans = events
        .iter()
        .flat_map(|&it| [time(it, CL_PROFILING_COMMAND_START), time(it, CL_PROFILING_COMMAND_END)]);
    assert!(spans.chain([now]).is_sorted());
    assert_eq!(seen, 102_030);
}

#[test]
fn threads_share_a_program_a_queue_and_a_buffer() {
    let host = Host::new();
    let program = host
        .program("kernel void k(global int *p, int at) { p[at]++; atomic_inc(p + 4); }", c"")
        .expose_provenance();
    let counts = host.buffer(&[0_i32; 5]).expose_provenance();
    let work = |at: i32| {
        let [program, counts] = [program, counts].map(std::ptr::with_exposed_provenance_mut);
        let kernel = kernel_of(program, "k");
        for round in 1..=300 {
            host.launch(kernel, 1, &[Arg::Handle(counts), Arg::Value(&at.to_ne_bytes())]);
            if round % (50 + at) == 0 {
                assert_eq!(host.read::<i32>(counts)[at as usize], round);
            }
        }
    };
    thread::scope(|scope| {
        for at in 0..4 {
            // The compiler and the driver must not need the caller's stack.
            thread::Builder::new()
                .stack_size(256 << 10)
                .spawn_scoped(scope, move || work(at))
                .unwrap();
        }
    });
    assert_eq!(
        host.read::<i32>(std::ptr::with_exposed_provenance_mut(counts)),
        [300, 300, 300, 300, 1200]
    );
}
