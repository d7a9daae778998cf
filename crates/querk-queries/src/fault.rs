//! A panic in a query, as a diagnostic that names the stage and the function.
//!
//! querk may be a guest in another program, so it sets no panic hook. Instead each query on a
//! function runs [`during`] a stage, which adds what it knows to a panic that passes through it.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use querk_base::{Code, Db, Diagnostic, Location, Unit};
use querk_lower::{FunctionKey, lowered};
use salsa::Cancelled;

type Payload = Box<dyn Any + Send>;

/// What is known of a panic.
pub(crate) struct QueryFault {
    cause: String,
    /// What was being done, such as "optimising `blur`", and where that function is.
    activity: Option<(String, Location)>,
}

/// Runs `work`, and turns its panic into a fault. An edit's cancellation still unwinds.
pub(crate) fn catch<T>(work: impl Fn() -> T) -> Result<T, QueryFault> {
    loop {
        let payload = match panic::catch_unwind(AssertUnwindSafe(&work)) {
            Ok(result) => return Ok(result),
            Err(payload) => payload,
        };
        match payload.downcast_ref::<Cancelled>() {
            // Only the thread that panicked knows why, so this one runs the query too.
            Some(Cancelled::PropagatedPanic) => {}
            Some(_) => panic::resume_unwind(payload),
            None => return Err(QueryFault::of(payload)),
        }
    }
}

/// Runs `work`. If that panics, the fault says that querk was `doing` this to the function, unless
/// a query further in has already said something more exact.
pub(crate) fn during<'db, T>(
    doing: &str,
    db: &'db dyn Db,
    function: FunctionKey<'db>,
    work: impl FnOnce() -> T,
) -> T {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        // Users cannot see the library's functions, so the caller is a better one to name.
        if payload.is::<Cancelled>() || function.is_library(db) {
            panic::resume_unwind(payload);
        }
        let mut fault = QueryFault::of(payload);
        fault.activity.get_or_insert_with(|| activity(doing, db, function));
        panic::resume_unwind(Box::new(fault))
    })
}

fn activity<'db>(doing: &str, db: &'db dyn Db, function: FunctionKey<'db>) -> (String, Location) {
    let name = match function.source(db) {
        Some(definition) => querk_sema::signature(db, definition).name.text(db).to_owned(),
        None => lowered(db, function).function.name().to_string(),
    };
    (format!("{doing} `{name}`"), function.location(db))
}

impl QueryFault {
    fn of(payload: Payload) -> QueryFault {
        let payload = match payload.downcast::<QueryFault>() {
            Ok(fault) => return *fault,
            Err(payload) => payload,
        };
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        QueryFault { cause: text.to_owned(), activity: None }
    }

    pub(crate) fn diagnostic(self, db: &dyn Db, unit: Unit) -> Diagnostic {
        let in_file = || ("compiling this file".to_owned(), Location::start_of(unit.root(db)));
        let activity = self.activity.or_else(|| faulty_body(db, unit));
        let (activity, location) = activity.unwrap_or_else(in_file);
        let message = format!("querk has a fault in {activity}: {}", self.cause);
        Diagnostic::new(Code::InternalError, message, location)
    }
}

/// The front end checks all of a unit's functions within one query. Asking for each again finds the
/// one that it fails on, if any.
fn faulty_body(db: &dyn Db, unit: Unit) -> Option<(String, Location)> {
    let check_each = || {
        for function in querk_sema::functions(db, unit) {
            let key = FunctionKey::of_source(db, function);
            during("reading", db, key, || querk_sema::body(db, function));
        }
    };
    catch(check_each).err()?.activity
}
