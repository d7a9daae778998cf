//! Prints a kernel's text among what its host prints through C's library.

use std::io::{self, Write};

#[cfg(unix)]
fn c_stdout() -> *mut libc::FILE {
    unsafe extern "C" {
        #[cfg_attr(any(target_vendor = "apple", target_os = "freebsd"), link_name = "__stdoutp")]
        static stdout: *mut libc::FILE;
    }
    // SAFETY: C sets it before any code runs.
    unsafe { stdout }
}

#[cfg(windows)]
fn c_stdout() -> *mut libc::FILE {
    unsafe extern "C" {
        fn __acrt_iob_func(stream: u32) -> *mut libc::FILE;
    }
    // SAFETY: stream 1 always exists.
    unsafe { __acrt_iob_func(1) }
}

pub fn write_to_stdout(text: &str) {
    // SAFETY: the stream is C's own. What the host has printed must come out first.
    unsafe { libc::fflush(c_stdout()) };
    let mut output = io::stdout().lock();
    _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
}
