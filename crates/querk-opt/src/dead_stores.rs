//! Removes a store that another overwrites before anything can read it.
//!
//! Stores to private memory that is never read at all go with their variable, in promotion.

use querk_ir::{Function, Op, Purity, Rebuild, Rewrite, Type, Value, index_of, rewrite};
use smallvec::SmallVec;

/// How many later stores each one is compared with. A store is usually overwritten soon or never,
/// and comparing all would take quadratic time.
const WINDOW: usize = 16;

pub(crate) fn remove(function: &Function) -> Option<Function> {
    remove_unless(function, |_, _| true)
}

/// `may_alias` says whether two pointers of overlapping spaces may be into one object.
pub(crate) fn remove_unless(
    function: &Function,
    may_alias: impl Fn(Value, Value) -> bool,
) -> Option<Function> {
    let mut dead = Dead(Vec::new());
    let mut overwritten = SmallVec::<[(Value, Type); WINDOW]>::new();
    // Values are in program order, and a terminator or a construct bounds every straight run.
    for (value, inst) in function.values().rev() {
        let args = function.args(value);
        match inst.op {
            Op::Store(access) if !access.volatile => {
                let place = (args[0], function.ty(args[1]));
                if overwritten.contains(&place) {
                    dead.0.push(index_of(value));
                } else if overwritten.len() < WINDOW {
                    overwritten.push(place);
                }
            }
            Op::Load(access) if !access.volatile => {
                let read = function.ty(args[0]).space().expect("a load takes a pointer");
                overwritten.retain(|&mut (pointer, _)| {
                    function.ty(pointer).space().is_some_and(|space| !space.overlaps(read))
                        || !may_alias(pointer, args[0])
                });
            }
            Op::Construct(_) | Op::Opaque(_, Purity::Varying) => overwritten.clear(),
            op if op.has_effect() || op.is_terminator() => overwritten.clear(),
            _ => {}
        }
    }
    dead.0.reverse();
    (!dead.0.is_empty()).then(|| rewrite(function, &mut dead))
}

/// The positions of the dead stores, in order.
struct Dead(Vec<usize>);

impl Rewrite for Dead {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if self.0.binary_search(&index_of(value)).is_err() {
            cx.copy(value);
        }
    }
}
