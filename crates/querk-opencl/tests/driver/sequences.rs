//! Random calls, valid and not, from several threads that share a context, a program and a queue.
//!
//! Each thread has buffers of its own, and a model of their bytes. It puts its commands in one order,
//! through events where a queue does not, so the model holds however the threads interleave.
//! `QUERK_CALL_SEEDS=100..200` tries other seeds.

mod commands;
mod mistakes;
mod order;

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::{env, process, thread};

use fastrand::Rng;

use self::commands::Buffers;
use self::order::Order;
use crate::support::*;

const THREADS: u64 = 4;
const STEPS: usize = 150;

const SOURCE: &str = "
    kernel void mix(global uchar *to, global const uchar *from, uchar step) {
        size_t i = get_global_id(0);
        to[i] = to[i] * 3 + (from ? from[i] : 7) + step;
    }
    kernel void count(global uint *total) { *total += 1; }";

/// What all threads use.
struct Common {
    host: Host,
    program: cl_program,
    /// Only launches on the host's queue touch it, so that queue's order keeps any from being lost.
    total: cl_mem,
    launches: AtomicU32,
    /// Some thread's recent command, for which another may wait. This holds a reference to it.
    published: Mutex<cl_event>,
    /// Another context, and a buffer and an event of it.
    foreign: (Host, cl_mem, cl_event),
}

// SAFETY: OpenCL's handles can be used from any thread.
unsafe impl Sync for Common {}

/// One thread.
struct Caller<'a> {
    common: &'a Common,
    rng: Rng,
    order: Order<'a>,
    buffers: Buffers,
    /// A kernel's arguments may not be set from two threads.
    mix: cl_kernel,
}

impl Caller<'_> {
    fn run(common: &Common, seed: u64) {
        let mut rng = Rng::with_seed(seed);
        let (order, mix) = (Order::new(common, rng.fork()), kernel_of(common.program, "mix"));
        let mut caller = Caller { common, rng, order, buffers: Buffers::default(), mix };
        for _ in 0..STEPS {
            caller.step();
        }
        caller.check_and_release_buffers();
        ok!(clReleaseKernel(caller.mix));
    }

    fn step(&mut self) {
        match self.rng.u32(..24) {
            _ if self.buffers.is_empty() => self.create_buffer(),
            0 => self.create_buffer(),
            1 => self.create_sub_buffer(),
            2 => self.release_buffer(),
            3..5 => self.write(),
            5..8 => self.read(),
            8..10 => self.copy(),
            10 => self.fill(),
            11 => self.map(),
            12..15 => self.launch(),
            15 => self.count(),
            16 => self.replace_kernel(),
            17..21 => self.order.step(),
            _ => self.make_a_mistake(),
        }
    }

    fn replace_kernel(&mut self) {
        let new = match self.rng.bool() {
            true => make!(clCloneKernel(self.mix)).unwrap(),
            false => kernel_of(self.common.program, "mix"),
        };
        ok!(clReleaseKernel(std::mem::replace(&mut self.mix, new)));
    }
}

fn seeds() -> Range<u64> {
    let Ok(seeds) = env::var("QUERK_CALL_SEEDS") else { return 0..6 };
    let (first, end) = seeds.split_once("..").expect("QUERK_CALL_SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Threads that hang in the driver cannot be stopped, so the whole process must end.
fn without_hanging(seed: u64, work: impl FnOnce()) {
    let (is_working, ended) = mpsc::channel::<()>();
    thread::spawn(move || {
        if ended.recv_timeout(5 * PATIENCE) == Err(RecvTimeoutError::Timeout) {
            // What `eprintln!` writes would be captured, and lost.
            _ = writeln!(io::stderr(), "seed {seed} hangs");
            process::abort();
        }
    });
    work();
    drop(is_working);
}

#[test]
fn random_calls_agree_with_a_model() {
    let (host, other) = (Host::new(), Host::new());
    let (buffer, event) = (other.buffer(&[0_u8]), make!(clCreateUserEvent(other.context)).unwrap());
    let mut common = Common {
        program: host.program(SOURCE, c""),
        total: host.buffer(&[0_u32]),
        launches: AtomicU32::new(0),
        published: Mutex::new(null_mut()),
        foreign: (other, buffer, event),
        host,
    };
    for seed in seeds() {
        let shared = &common;
        without_hanging(seed, || {
            thread::scope(|scope| {
                for number in 0..THREADS {
                    let named =
                        thread::Builder::new().name(format!("seed {seed}, caller {number}"));
                    named
                        .spawn_scoped(scope, move || Caller::run(shared, seed * THREADS + number))
                        .unwrap();
                }
            });
        });
        assert_eq!(
            common.host.read::<u32>(common.total),
            [*common.launches.get_mut()],
            "seed {seed}"
        );
    }
}

#[test]
fn the_same_on_a_discrete_gpu() {
    run_again("sequences::random_calls", &[("QUERK_STAGING", "1")]);
}
