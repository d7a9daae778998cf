//! Launches on the interpreter, and tells the user what they find.

use std::collections::HashSet;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use querk_base::Diagnostic;
use querk_interp::{CheckedRun, Fault, SourceKernel};
use querk_ir::Trace;
use querk_runtime::{Argument, Grid, Launch, ProgramVariables};

use crate::Program;
use crate::workspace::Workspace;

/// Names a file that gets a line for each finding. `querk exec --check` counts them.
pub const FINDINGS_VARIABLE: &str = "QUERK_FINDINGS";

/// What tells one fault from another.
type Places = (Trace, Option<Trace>);

/// A program's kernels on the interpreter.
pub(crate) struct CheckedKernels {
    program: Arc<Program>,
    /// The error is a log.
    kernels: Vec<OnceLock<Result<Arc<SourceKernel>, String>>>,
    variables: ProgramVariables,
    /// Wording a fault takes a database, and a host may repeat a faulty launch a million times.
    worded: Arc<Mutex<HashSet<Places>>>,
}

impl CheckedKernels {
    pub(crate) fn new(program: Arc<Program>) -> CheckedKernels {
        let kernels = program.kernels().iter().map(|_| OnceLock::new()).collect();
        CheckedKernels { program, kernels, variables: Default::default(), worded: Arc::default() }
    }

    pub(crate) fn launch(
        &self,
        position: usize,
        grid: &Grid,
        arguments: &[Argument],
    ) -> Result<Launch, String> {
        let function = &self.program.kernels()[position].function;
        let prepare = |workspace: &mut Workspace| {
            let derived = workspace.compiler.source_kernel(workspace.units(), function);
            derived.output.map(Arc::new).ok_or_else(|| workspace.log(&derived.diagnostics))
        };
        let prepared = || self.program.pool.run(Some(&self.program.recipe), prepare)?;
        let kernel = self.kernels[position].get_or_init(prepared).clone()?;
        let (program, worded) = (self.program.clone(), self.worded.clone());
        Ok(Launch::interpreted(kernel, grid, arguments, &self.variables, move |run| {
            let mut worded = worded.lock();
            let new = run.faults.iter().filter(|it| worded.insert(places(it))).count();
            if new > 0 || run.outcome.is_err() {
                report(&program, position, run);
            }
        }))
    }
}

fn places(fault: &Fault) -> Places {
    match fault {
        Fault::Race(race) => (race.accesses[0].0.at.clone(), Some(race.accesses[1].0.at.clone())),
        Fault::Access { actor, .. } | Fault::Divergence { actor, .. } => (actor.at.clone(), None),
        Fault::Undefined { actor, .. } => (actor.at.clone(), Some(Trace::new())),
    }
}

/// Each place is shown once, also if the host builds its source again and again.
fn report(program: &Program, position: usize, run: &CheckedRun) {
    let word = |workspace: &mut Workspace| {
        let function = &program.kernels()[position].function;
        let mut found = workspace.compiler.describe_run(workspace.units(), function, run);
        let mut shown = program.pool.shown_places.lock();
        found.retain(|it| shown.insert(identity(workspace, it)));
        (workspace.log(&found), found)
    };
    let (log, found) =
        program.pool.run(Some(&program.recipe), word).unwrap_or_else(|log| (log, Vec::new()));
    if log.is_empty() {
        return;
    }
    _ = writeln!(io::stderr(), "{log}");
    if let Some(path) = std::env::var_os(FINDINGS_VARIABLE) {
        let codes: String = found.iter().map(|it| format!("{}\n", it.code)).collect();
        let file = OpenOptions::new().append(true).open(&path);
        if let Err(error) = file.and_then(|mut it| it.write_all(codes.as_bytes())) {
            _ = writeln!(
                io::stderr(),
                "querk: cannot count the findings in {}: {error}",
                path.display()
            );
        }
    }
}

/// Every source that a host gives as a text has the same name, so the line's text is a part of this.
fn identity(workspace: &Workspace, diagnostic: &Diagnostic) -> String {
    let (db, span) = (workspace.compiler.base(), diagnostic.location.span);
    let at = span.file.line_column(db, span.range.start());
    let line = span.file.line(db, at.line).unwrap_or_default();
    format!("{} {}:{}:{} {line}", diagnostic.code, span.file.path(db).display(), at.line, at.column)
}
