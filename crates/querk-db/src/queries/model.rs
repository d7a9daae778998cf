//! The loops and the polyhedral model of each function that a kernel reaches.

use querk_analysis::{Facts, Names, PureFunctions};
use querk_base::{Db, Location, Unit};
use querk_ir::{Function, Op, Symbol, Value};
use querk_lower::{FunctionKey, kernels};
use querk_opt::Remark;
use querk_poly::Scops;
use rustc_hash::FxHashSet;

use super::call_graph::call_graph;
use super::kernel::{Simplified, kernel_signature, optimize, simplified, unit_of};
use super::unit::module_kernels;

#[salsa::tracked(returns(copy))]
fn is_kernel<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> bool {
    kernels(db, unit_of(db, function)).iter().any(|entry| entry.function == function)
}

#[salsa::tracked]
fn loops<'db>(db: &'db dyn Db, key: FunctionKey<'db>) -> Facts {
    let function = simplified(db, key);
    let pure = PureFunctions::called_by(function, &Simplified { db, unit: unit_of(db, key) });
    Facts::of(function, is_kernel(db, key).then(|| kernel_signature(db, key)), &pure)
}

#[salsa::tracked]
fn scops<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Scops {
    Scops::of(simplified(db, function), loops(db, function))
}

/// One of the user's functions. Each analysis runs when it is first asked for.
#[derive(Clone, Copy)]
pub struct Modelled<'db> {
    db: &'db dyn Db,
    key: FunctionKey<'db>,
}

impl<'db> Modelled<'db> {
    /// Those that the kernels reach. The unit must have no errors.
    pub(crate) fn all(db: &'db dyn Db, unit: Unit) -> Vec<Modelled<'db>> {
        let mut seen = FxHashSet::default();
        let reached =
            module_kernels(db, unit).flat_map(|entry| &call_graph(db, entry.function).functions);
        let own = reached.filter(|key| key.precision(db).is_none() && seen.insert(**key));
        own.map(|&key| Modelled { db, key }).collect()
    }

    /// Its source.
    pub fn definition(self) -> querk_sema::Function<'db> {
        self.key.definition(self.db)
    }

    /// Its IR, before the passes that see a whole kernel.
    pub fn function(self) -> &'db Function {
        simplified(self.db, self.key)
    }

    /// Its loops, ranges and uniformity.
    pub fn facts(self) -> &'db Facts {
        loops(self.db, self.key)
    }

    /// Its polyhedral model.
    pub fn scops(self) -> &'db Scops {
        scops(self.db, self.key)
    }

    /// The innermost place in the user's code that an instruction came from.
    pub fn locate(self, value: Value) -> Option<Location> {
        locate(self.db, unit_of(self.db, self.key), &self.function().trace(value))
    }

    /// Calls `print` with the source's names.
    pub fn with_names<T>(self, print: impl FnOnce(&Names<'_>) -> T) -> T {
        let (db, function) = (self.db, self.function());
        let declared = &querk_sema::signature(db, self.definition()).params;
        let names = declared.iter().map(|it| it.name.map_or("_", |name| name.as_str()).into());
        // A function that returns a record takes its address first.
        let hidden = function.params().len().saturating_sub(declared.len());
        let params: Vec<Symbol> =
            std::iter::repeat_n("result".into(), hidden).chain(names).collect();
        let variable = |value: Value| {
            let is_variable = matches!(function.op(value), Op::Alloca { .. });
            let span = is_variable.then(|| self.locate(value))??.span;
            let text = span.file.text(db).get(std::ops::Range::<usize>::from(span.range))?;
            text.chars().all(|c| c.is_alphanumeric() || c == '_').then(|| text.to_owned())
        };
        let place = |value: Value| Some(place(db, &self.locate(value)?));
        print(&Names { params: &params, value: &variable, place: &place })
    }
}

fn locate(db: &dyn Db, unit: Unit, trace: &[(Symbol, u32)]) -> Option<Location> {
    trace.iter().find_map(|(function, node)| querk_lower::locate(db, unit, function, *node))
}

fn place(db: &dyn Db, Location { span, .. }: &Location) -> String {
    let position = span.file.line_column(db, span.range.start());
    format!("{}:{}:{}", span.file.path(db).display(), position.line, position.column)
}

fn text(db: &dyn Db, unit: Unit, print: impl Fn(Modelled<'_>, &Names<'_>) -> String) -> String {
    let functions = Modelled::all(db, unit).into_iter();
    functions.map(|it| it.with_names(|names| print(it, names))).collect::<Vec<_>>().join("\n")
}

/// Optimises each kernel again, so that an ordinary compile need not keep the remarks.
pub(crate) fn remarks_text(db: &dyn Db, unit: Unit) -> String {
    let mut lines = Vec::new();
    for entry in module_kernels(db, unit) {
        let (mut remarks, unit) = (Vec::new(), unit_of(db, entry.function));
        optimize(db, entry.function, &mut remarks);
        let located = remarks.iter().filter_map(|it| Some((locate(db, unit, &it.trace)?, it)));
        let mut located: Vec<_> = located.collect();
        located.sort_by_key(|(at, _)| (at.span.file.path(db), at.span.range.start()));
        lines.extend(located.iter().map(|(location, Remark { pass, is_done, message, .. })| {
            let verdict = if *is_done { "remark" } else { "missed" };
            format!("{}: {verdict}[{pass}]: {message}\n", place(db, location))
        }));
    }
    let mut seen = FxHashSet::default();
    lines.iter().filter(|line| seen.insert(*line)).map(String::as_str).collect()
}

pub(crate) fn loops_text(db: &dyn Db, unit: Unit) -> String {
    text(db, unit, |it, names| querk_analysis::loops_text(it.function(), it.facts(), names))
}

pub(crate) fn scops_text(db: &dyn Db, unit: Unit) -> String {
    text(db, unit, |it, names| querk_poly::scops_text(it.function(), it.facts(), it.scops(), names))
}
