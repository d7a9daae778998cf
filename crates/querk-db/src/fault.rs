//! A panic in a query, as a diagnostic that names the query and the kernel.
//!
//! Unwinding empties salsa's stack of queries, so only a panic hook can read it. The hook passes
//! any panic outside [`catch`] on to the one that the program had.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Once;

use querk_base::{Code, Db, Diagnostic, Location, Unit};
use querk_lower::FunctionKey;
use salsa::Cancelled;
use salsa::plumbing::AsId;

use crate::queries::unit::module_kernels;

/// What is known of a panic.
pub(crate) struct Fault {
    cause: String,
    /// The name and key of each query that was running, innermost first.
    queries: Vec<(String, String)>,
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static LATEST: RefCell<Option<Fault>> = const { RefCell::new(None) };
}

/// Runs `work`, without Rust's text about a panic unless `RUST_BACKTRACE` asks for it. An edit's
/// cancellation still unwinds.
pub(crate) fn catch<T>(work: impl Fn() -> T) -> Result<T, Fault> {
    install_hook();
    loop {
        let was_catching = IS_CATCHING.replace(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(&work));
        IS_CATCHING.set(was_catching);
        let payload = match outcome {
            Ok(result) => return Ok(result),
            Err(payload) => payload,
        };
        match payload.downcast_ref::<Cancelled>() {
            // Only the thread that panicked knows why, so this one runs the query too.
            Some(Cancelled::PropagatedPanic) => {}
            Some(_) => panic::resume_unwind(payload),
            // Nothing is recorded if the program has since replaced the hook.
            None => return Err(LATEST.take().unwrap_or_else(|| Fault::of_payload(&*payload))),
        }
    }
}

fn install_hook() {
    static INSTALLED: Once = Once::new();
    if std::thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let is_catching = IS_CATCHING.get();
            if is_catching {
                LATEST.set(Some(Fault::of_panic(info)));
            }
            if !is_catching || std::env::var_os("RUST_BACKTRACE").is_some_and(|it| it != "0") {
                previous(info);
            }
        }));
    });
}

impl Fault {
    fn of_payload(payload: &(dyn std::any::Any + Send)) -> Fault {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Fault { cause: text.to_owned(), queries: Vec::new() }
    }

    fn of_panic(info: &PanicHookInfo<'_>) -> Fault {
        let mut cause = Fault::of_payload(info.payload()).cause;
        if let Some(place) = info.location() {
            cause += &format!(" ({}:{})", place.file(), place.line());
        }
        // salsa gives its frames only as text, in lines such as `0: optimized(Id(400))`.
        let frames = salsa::Backtrace::capture().map(|it| it.to_string()).unwrap_or_default();
        let query = |line: &str| {
            let (name, key) = line.split_once(": ")?.1.strip_suffix(')')?.split_once('(')?;
            Some((name.to_owned(), key.to_owned()))
        };
        Fault { cause, queries: frames.lines().filter_map(query).collect() }
    }

    pub(crate) fn diagnostic(&self, db: &dyn Db, unit: Unit) -> Diagnostic {
        // Listing the kernels or the functions may be what panics.
        let subject = catch(|| self.kernel(db, unit)).ok().flatten();
        let subject = subject.or_else(|| catch(|| self.function(db, unit)).ok().flatten());
        let (subject, location) =
            subject.unwrap_or_else(|| ("this file".to_owned(), Location::start_of(unit.root(db))));
        let query = self.queries.first().map(|(name, _)| format!(" in its query `{name}`"));
        let message =
            format!("querk has a fault{} for {subject}: {}", query.unwrap_or_default(), self.cause);
        Diagnostic::new(Code::InternalError, message, location)
    }

    fn kernel(&self, db: &dyn Db, unit: Unit) -> Option<(String, Location)> {
        let entry = module_kernels(db, unit).find(|it| self.is_about(db, it.function))?;
        Some((format!("the kernel `{}`", entry.kernel.name), entry.function.location(db)))
    }

    /// Every function is checked before any kernel is compiled.
    fn function(&self, db: &dyn Db, unit: Unit) -> Option<(String, Location)> {
        let mut functions = unit.members(db).flat_map(|member| querk_sema::functions(db, member));
        let function = functions.find(|&it| self.is_about(db, FunctionKey::of_source(db, it)))?;
        let subject = format!("the function `{}`", querk_sema::signature(db, function).name);
        Some((subject, FunctionKey::of_source(db, function).location(db)))
    }

    fn is_about(&self, db: &dyn Db, function: FunctionKey<'_>) -> bool {
        let in_source = function.source(db).map(|it| [it.as_id(), it.item(db).as_id()]);
        let mut ids = in_source.into_iter().flatten().chain([function.as_id()]);
        ids.any(|id| self.queries.iter().any(|(_, key)| *key == format!("{id:?}")))
    }
}
