//! Starts a command without Rust's runtime, on Linux with glibc.
//!
//! The runtime reads `/proc/self/maps` to guard a stack that querk does not run on. With its signal
//! handlers, that takes a fifteenth of a small compile.

/// Defines the program's entry. The crate must be `no_main` under the same condition.
#[macro_export]
macro_rules! entry_point {
    ($main:path) => {
        #[global_allocator]
        static HEAP: querk_heap::Heap = querk_heap::Heap;

        #[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
        #[allow(unsafe_code, reason = "the C library calls it by this name")]
        #[unsafe(no_mangle)]
        extern "C" fn main() -> std::ffi::c_int {
            $crate::start::prepare();
            std::process::exit($main(std::env::args_os()).into())
        }

        #[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
        fn main() -> std::process::ExitCode {
            $main(std::env::args_os()).into()
        }
    };
}

/// Does the part of the runtime's work that matters.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the standard library offers neither call")]
pub fn prepare() {
    // SAFETY: no other thread runs yet, and the path ends in a zero.
    unsafe {
        // A closed pipe is then an error like any other.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // Otherwise a file could take the number of a closed stream, and get its messages.
        for stream in [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO] {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
}
