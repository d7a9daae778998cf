//! What the passes tell `--remarks`.

use std::cell::RefCell;

use querk_ir::{Function, Trace, Value};

/// What was done to a loop or a barrier, or why not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// See [`Function::trace`].
    pub trace: Trace,
    pub pass: &'static str,
    pub is_done: bool,
    pub message: &'static str,
}

/// Where remarks go, if anyone wants them.
#[derive(Default)]
pub struct Remarks(Option<RefCell<Vec<Remark>>>);

impl Remarks {
    pub fn wanted() -> Remarks {
        Remarks(Some(RefCell::default()))
    }

    pub fn into_vec(self) -> Vec<Remark> {
        self.0.unwrap_or_default().into_inner()
    }

    /// The first for a place and a pass counts: what is left over from an unrolled loop comes after
    /// it, and is less telling.
    pub(super) fn add(
        &self,
        function: &Function,
        at: Value,
        pass: &'static str,
        is_done: bool,
        message: &'static str,
    ) {
        let Some(remarks) = &self.0 else { return };
        let (mut remarks, trace) = (remarks.borrow_mut(), function.trace(at));
        if !remarks.iter().any(|known| known.pass == pass && known.trace == trace) {
            remarks.push(Remark { trace, pass, is_done, message });
        }
    }
}
