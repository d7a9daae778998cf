//! Keeps nested instances within the thread's stack.
//!
//! Instances nest up to [`MAX_DEPTH`](super::MAX_DEPTH) deep, and each may be needed from the bottom
//! of an expression or a type that is itself deeply nested. No stack holds both extremes at once.
//! The checker recurses along many paths whose frames differ a hundredfold in size, so counting
//! them would either refuse ordinary code or miss a path. It measures the stack instead.

/// Of the 64 MiB that a compiling thread has, this leaves room for the queries below the checker
/// and for parsing and checking one more declaration at the parser's limit, which take up to
/// 12 MiB unoptimised.
const MAX_STACK_BYTES: usize = 44 << 20;

/// Where the stack stood when the outermost checker started. What the caller has used does not
/// count, so the verdict does not depend on which query asked.
#[derive(Clone, Copy)]
pub(super) struct StackGauge {
    start: usize,
}

impl Default for StackGauge {
    fn default() -> StackGauge {
        StackGauge { start: stack_position() }
    }
}

impl StackGauge {
    pub(super) fn is_exhausted(self) -> bool {
        self.start.abs_diff(stack_position()) > MAX_STACK_BYTES
    }
}

fn stack_position() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

pub(super) const EXHAUSTED: &str =
    "templates or `constexpr` calls nest too deeply in code that is itself deeply nested";
