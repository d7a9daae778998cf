//! The words that the static checks and a checked run have in common.

use querk_base::{Code, Db, Diagnostic};
use querk_ir::Trace;
use querk_lint::TouchKind;
use querk_lower::FunctionKey;

use crate::problem::KernelProblem;

/// How to speak of one launch, in the terms of its kernel's language.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub(super) item: &'static str,
    pub(super) group: &'static str,
    /// The longer name for a group, which some sentences need to be clear.
    pub(super) work_group: &'static str,
    /// How many axes the launch uses. Ids and sizes have a number for each.
    axes: usize,
}

impl Terms {
    pub(super) fn new(db: &dyn Db, kernel: FunctionKey<'_>, global_size: [u32; 3]) -> Terms {
        let axes = global_size.iter().rposition(|&size| size > 1).unwrap_or(0) + 1;
        match kernel.unit(db).is_hip(db) {
            true => Terms { item: "thread", group: "block", work_group: "block", axes },
            false => Terms { item: "work-item", group: "group", work_group: "work-group", axes },
        }
    }

    fn numbers(self, all: [u32; 3], separator: &str) -> String {
        all.map(|number| number.to_string())[..self.axes].join(separator)
    }

    /// "3", "(3, 1)"
    pub(super) fn id(self, id: [u32; 3]) -> String {
        let numbers = self.numbers(id, ", ");
        if self.axes > 1 { format!("({numbers})") } else { numbers }
    }

    /// "64", "8 × 8"
    pub(super) fn size(self, size: [u32; 3]) -> String {
        self.numbers(size, " × ")
    }

    /// "work-item 3", "thread 3 of block 1"
    pub(super) fn actor(self, id: [u32; 3], group_id: Option<[u32; 3]>) -> String {
        let own = format!("{} {}", self.item, self.id(id));
        match group_id {
            Some(group_id) => format!("{own} of {} {}", self.group, self.id(group_id)),
            None => own,
        }
    }
}

pub(super) fn verb(kind: TouchKind) -> &'static str {
    match kind {
        TouchKind::Read => "reads",
        TouchKind::Write => "writes",
        TouchKind::AtomicRead => "atomically reads",
        TouchKind::AtomicWrite => "atomically writes",
        TouchKind::AtomicUpdate => "atomically updates",
        TouchKind::Wait => "waits",
        TouchKind::StartCopy => "begins a copy",
    }
}

/// "a", "a and b", "a, b and c"
pub(super) fn listed(parts: &[String]) -> String {
    match parts {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}

/// Who makes one access of a race, and what that access does.
pub(super) type Racer = (String, TouchKind);

/// The message for the first access of a race on `element`, and the label for the second.
pub(super) fn race(
    element: &str,
    (actor, kind): Racer,
    (other, other_kind): Racer,
) -> (String, String) {
    let (does, other_does) = (verb(kind), verb(other_kind));
    let object = match (kind, other_kind) {
        (TouchKind::Write, TouchKind::Write) => "another value to it",
        _ => "it",
    };
    let message = format!("{actor} {does} {element} here while {other} {other_does} {object}");
    (message, format!("{other} {other_does} {element} here"))
}

/// A diagnostic at the instruction with this trace, or at the kernel if that has no place.
pub(super) fn at(
    db: &dyn Db,
    kernel: FunctionKey<'_>,
    code: Code,
    message: String,
    trace: &Trace,
) -> Diagnostic {
    let problem = KernelProblem { code, message, trace: trace.clone() };
    problem.locate(db, kernel.unit(db), || kernel.location(db))
}
