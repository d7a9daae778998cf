//! Spreads one unit over several threads.
//!
//! The threads only ask for results that a compile will want. The compile itself then finds them
//! ready, so its output and its diagnostics cannot depend on the threads.

use std::num::NonZeroUsize;

use querk_base::{BaseDatabase, Db, Diagnostic, Dialect, Unit};
use querk_lower::LinkedUnit;
use querk_target::Api;

use crate::diagnostics::{input_diagnostics, kernel_problems};
use crate::kernels::module_kernels;
use crate::module::refusal;
use crate::settings::api;
use crate::threads::{self, TaskQueue};
use crate::{fault, opencl, vulkan};

/// About 5 ms of work, beside which starting a thread costs little.
const TOKENS_PER_THREAD: usize = 15_000;
const BYTES_PER_IR_TOKEN: usize = 4;

/// With no limit, it may use every core.
pub(crate) fn work_ahead(db: &BaseDatabase, units: &[Unit], limit: Option<NonZeroUsize>) {
    if limit == Some(NonZeroUsize::MIN) {
        return;
    }
    let useful = fault::catch(|| useful_threads(db, LinkedUnit::first_of(db, units))).unwrap_or(1);
    if useful < 2 {
        return;
    }
    let queues = Queues::default();
    // The compile meets any fault again, and reports it.
    let work = |db: BaseDatabase| {
        drop(fault::catch(|| queues.work(&db, LinkedUnit::first_of(&db, units))))
    };
    threads::share(useful.min(threads::affordable(limit)), db.clone(), work);
}

fn useful_threads(db: &dyn Db, unit: LinkedUnit<'_>) -> usize {
    let tokens = match unit.dialect(db) {
        Dialect::LlvmIr => unit.root(db).text(db).len() / BYTES_PER_IR_TOKEN,
        Dialect::Spirv | Dialect::Glsl => 0,
        // Nothing will be compiled, and a runaway macro leaves millions of tokens to parse.
        _ if querk_syntax::is_truncated(db, *unit) => 0,
        Dialect::OpenCl | Dialect::Hip => {
            let items = querk_syntax::items(db, *unit).iter();
            items.filter(|it| !it.pragmas(db).is_embedded).map(|it| it.tokens(db).len()).sum()
        }
    };
    let useful = tokens / TOKENS_PER_THREAD;
    if useful < 2 { 1 } else { useful.min(module_kernels(db, unit).count()) }
}

/// One for each stage.
#[derive(Default)]
struct Queues {
    bodies: TaskQueue,
    needs: TaskQueue,
    codes: TaskQueue,
}

impl Queues {
    fn work(&self, db: &dyn Db, unit: LinkedUnit<'_>) {
        if unit.dialect(db) == Dialect::OpenCl {
            for function in self.bodies.take(&querk_sema::functions(db, *unit)) {
                querk_sema::body(db, *function);
            }
        }
        if input_diagnostics(db, unit).iter().any(Diagnostic::is_error) {
            return;
        }
        let kernels: Vec<_> = module_kernels(db, unit).collect();
        let is_sound = |entry| kernel_problems(db, entry).is_empty();
        let take_sound = |queue| {
            TaskQueue::take(queue, &kernels).filter(|&&it| is_sound(it)).map(|it| it.function)
        };
        let is_opencl = api(db, *unit) == Api::OpenCl;
        if !is_opencl {
            // A kernel's code waits for the ABI, which waits for every kernel's needs.
            for kernel in take_sound(&self.needs) {
                vulkan::needs(db, kernel);
            }
            if !kernels.iter().copied().all(is_sound) {
                return;
            }
        }
        for kernel in take_sound(&self.codes).filter(|&it| refusal(db, it).is_none()) {
            if is_opencl {
                opencl::code(db, kernel);
            } else {
                vulkan::code(db, kernel);
            }
        }
    }
}
