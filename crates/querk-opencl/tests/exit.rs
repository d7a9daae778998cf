//! A process exits cleanly with live objects and running kernels. This test has no harness, because
//! the main thread must be the one that uses the driver and exits.

#![expect(unsafe_code, reason = "OpenCL is a C interface")]

#[macro_use]
#[expect(dead_code, reason = "this test needs few of the shorthands")]
#[path = "driver/support.rs"]
mod support;

use std::env;
use std::process::{self, Command};
use std::time::Duration;

use crate::support::*;

const DELAY: &str = "QUERK_TEST_EXIT_AFTER_MICROSECONDS";

fn main() {
    if let Ok(delay) = env::var(DELAY) {
        exit_while_busy(Duration::from_micros(delay.parse().unwrap()));
    }
    // The device's thread is then before its first batch, within it, and well into the work.
    for delay in ["0", "1200", "30000"] {
        let output = Command::new(env::current_exe().unwrap()).env(DELAY, delay).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && stderr.is_empty(),
            "{delay}: {}\n{stderr}",
            output.status
        );
    }
}

fn exit_while_busy(delay: Duration) -> ! {
    let host = Host::new();
    let source =
        "kernel void k(global float *p) { p[get_global_id(0)] = tgamma(p[get_global_id(0)]); }";
    let (kernel, buffer) = (host.kernel(source, c""), host.buffer(&[1.5_f32; 4096]));
    (0..200).for_each(|_| host.launch(kernel, 4096, &[Arg::Handle(buffer)]));
    let gate = make!(clCreateUserEvent(host.context)).unwrap();
    ok!(clEnqueueBarrierWithWaitList(host.queue, 1, &gate, null_mut()));
    std::thread::sleep(delay);
    process::exit(0)
}
