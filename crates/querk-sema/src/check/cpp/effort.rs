//! Bounds the work that templates can cause, across all the queries that one function needs.
//!
//! A template can ask for instances without end, and each is a query that runs inside the one
//! before. salsa passes a query nothing but its key, so the count of levels is kept beside the
//! thread's stack, which is what it protects. It decides only whether a checker gives up, and
//! [what comes of that](super::queries) is not kept past the next edit.

use std::cell::Cell;

use super::MAX_DEPTH;

/// How many declarations one function may need worked out, repeats included.
const MAX_VISITS: usize = 1 << 18;

/// Each level may be needed from the bottom of an expression or a type that is itself deeply nested,
/// and no stack holds both extremes at once. The checker's frames differ a hundredfold in size, so
/// counting them would either refuse ordinary code or miss a path. It measures the stack instead.
///
/// Of the 64 MiB that a compiling thread has, this leaves room for the queries below the checker
/// and for parsing and checking one more declaration at the parser's limit, which take up to
/// 12 MiB unoptimised.
const MAX_STACK_BYTES: usize = 44 << 20;

pub(super) const EXHAUSTED: &str =
    "templates or `constexpr` calls nest too deeply in code that is itself deeply nested";

pub(crate) fn too_deep() -> String {
    format!("templates and the declarations that they need nest more than {MAX_DEPTH} deep")
}

/// What a thread has spent since its outermost checker started.
#[derive(Clone, Copy)]
struct Spent {
    stack_start: usize,
    depth: usize,
    visits: usize,
}

thread_local! {
    /// None while no checker is running.
    static SPENT: Cell<Option<Spent>> = const { Cell::new(None) };
}

/// One query's view of what has been spent.
pub(super) struct Effort {
    /// None if this is the outermost query.
    outer_depth: Option<usize>,
    /// How many levels this query has needed below itself, counting those that were known already.
    height: Cell<usize>,
}

impl Effort {
    pub(super) fn start() -> Effort {
        let outer = SPENT.get();
        SPENT.set(outer.or(Some(Spent { stack_start: stack_position(), depth: 0, visits: 0 })));
        Effort { outer_depth: outer.map(|it| it.depth), height: Cell::new(0) }
    }

    fn update(&self, change: impl FnOnce(&mut Spent)) -> Spent {
        let mut spent = SPENT.get().expect("an effort is under way");
        change(&mut spent);
        SPENT.set(Some(spent));
        spent
    }

    pub(super) fn height(&self) -> usize {
        self.height.get()
    }

    pub(super) fn count_visits(&self, visits: usize) {
        self.update(|it| it.visits += visits);
    }

    /// Notes that this many levels are needed below the current one. The error is the limit's message.
    pub(super) fn need_levels(&self, levels: usize) -> Result<(), String> {
        let Spent { depth, visits, .. } = self.update(|_| ());
        self.height.set(self.height().max(depth + levels - self.outer_depth.unwrap_or(0)));
        if visits > MAX_VISITS {
            Err(format!("templates take more than {MAX_VISITS} steps here"))
        } else if depth + levels > MAX_DEPTH {
            Err(too_deep())
        } else if self.is_stack_exhausted() {
            Err(EXHAUSTED.to_owned())
        } else {
            Ok(())
        }
    }

    pub(super) fn one_level_down<T>(&self, work: impl FnOnce() -> T) -> T {
        self.update(|it| (it.depth, it.visits) = (it.depth + 1, it.visits + 1));
        let result = work();
        self.update(|it| it.depth -= 1);
        result
    }

    /// What was used before the outermost checker does not count, so the verdict does not depend on
    /// which query asked for that.
    pub(super) fn is_stack_exhausted(&self) -> bool {
        self.update(|_| ()).stack_start.abs_diff(stack_position()) > MAX_STACK_BYTES
    }
}

impl Drop for Effort {
    fn drop(&mut self) {
        if self.outer_depth.is_none() {
            SPENT.set(None);
        }
    }
}

fn stack_position() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}
