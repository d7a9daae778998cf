//! The loops and the polyhedral model of each function that a kernel reaches.

use std::sync::Arc;

use querk_analysis::{FunctionFacts, Names, PureFunctions};
use querk_base::{Code, Db, Location};
use querk_ir::{Definitions, Function, Global, Op, Symbol, Value};
use querk_lower::{FunctionKey, LinkedUnit, kernels, lowered};
use querk_opt::{Remark, Remarks};
use querk_poly::Scops;
use rustc_hash::FxHashSet;

use crate::call_graph::call_graph;
use crate::kernels::{declared_signature, module_kernels};
use crate::optimized::optimize;
use crate::problem::locate;
use crate::settings::level;
use crate::simplified::{Simplified, simplified};

#[salsa::tracked(returns(copy))]
fn is_kernel<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> bool {
    let unlinked = function.within(db, None);
    kernels(db, *function.unit(db)).iter().any(|entry| entry.function == unlinked)
}

/// Leaves every call as it is.
struct NoDefinitions;

impl Definitions for NoDefinitions {
    fn function(&self, _: &Symbol) -> Option<&Arc<Function>> {
        None
    }

    fn global(&self, _: &Symbol) -> Option<&Arc<Global>> {
        None
    }
}

/// A function of an LLVM module, if its calls have no end and so cannot be followed.
#[salsa::tracked(returns(as_ref))]
fn recursive<'db>(db: &'db dyn Db, key: FunctionKey<'db>) -> Option<Function> {
    let mut codes = call_graph(db, key).problems.iter().map(|problem| problem.code);
    let is_endless = codes.any(|code| matches!(code, Code::Recursion | Code::LimitExceeded));
    let level = level(db, *key.unit(db));
    is_endless.then(|| querk_opt::simplify(&lowered(db, key).function, &NoDefinitions, level))
}

fn unfollowed<'db>(db: &'db dyn Db, key: FunctionKey<'db>) -> Option<&'db Function> {
    key.source(db).is_none().then(|| recursive(db, key)).flatten()
}

fn analysed<'db>(db: &'db dyn Db, key: FunctionKey<'db>) -> &'db Function {
    unfollowed(db, key).unwrap_or_else(|| simplified(db, key))
}

#[salsa::tracked(no_eq)]
fn loops<'db>(db: &'db dyn Db, key: FunctionKey<'db>) -> FunctionFacts {
    let function = analysed(db, key);
    let pure = match unfollowed(db, key) {
        Some(_) => PureFunctions::called_by(function, &NoDefinitions),
        None => PureFunctions::called_by(function, &Simplified { db, unit: key.unit(db) }),
    };
    FunctionFacts::of(function, is_kernel(db, key).then(|| declared_signature(db, key)), &pure)
}

#[salsa::tracked]
fn scops<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Scops {
    Scops::of(analysed(db, function), loops(db, function))
}

/// One of the user's functions. Each analysis runs when it is first asked for.
#[derive(Clone, Copy)]
pub struct Modelled<'db> {
    db: &'db dyn Db,
    key: FunctionKey<'db>,
}

impl<'db> Modelled<'db> {
    /// Those that the kernels reach, or all of an LLVM module's. The unit must have no errors.
    pub(crate) fn all(db: &'db dyn Db, unit: LinkedUnit<'db>) -> Vec<Modelled<'db>> {
        if let Some(functions) = querk_lower::llvm_functions(db, *unit) {
            return functions.map(|key| Modelled { db, key }).collect();
        }
        let mut seen = FxHashSet::default();
        let reached =
            module_kernels(db, unit).flat_map(|entry| &call_graph(db, entry.function).functions);
        let own = reached.filter(|key| {
            key.source(db).is_some_and(|it| !it.is_embedded(db)) && seen.insert(**key)
        });
        own.map(|&key| Modelled { db, key }).collect()
    }

    /// Its source, which must not be LLVM IR.
    pub fn definition(self) -> querk_sema::Function<'db> {
        self.key.source(self.db).expect("the unit is OpenCL C or HIP")
    }

    /// Its IR, before the passes that see a whole kernel.
    pub fn function(self) -> &'db Function {
        analysed(self.db, self.key)
    }

    /// Its loops, ranges and uniformity.
    pub fn facts(self) -> &'db FunctionFacts {
        loops(self.db, self.key)
    }

    /// Its polyhedral model.
    pub fn scops(self) -> &'db Scops {
        scops(self.db, self.key)
    }

    /// The innermost place in the user's code that an instruction came from.
    pub fn locate(self, value: Value) -> Option<Location> {
        locate(self.db, self.key.unit(self.db), &self.function().trace(value))
    }

    /// Calls `print` with the source's names.
    pub fn with_names<T>(self, print: impl FnOnce(&Names<'_>) -> T) -> T {
        let (db, function) = (self.db, self.function());
        let place = |value: Value| Some(place(db, &self.locate(value)?));
        if let Some(definition) = querk_lower::llvm_definition(db, self.key) {
            let variable = |value: Value| {
                let [(_, node)] = function.trace(value)[..] else { return None };
                let is_variable = matches!(function.op(value), Op::Alloca { .. });
                let (_, name) =
                    definition.variable_names.iter().find(|it| is_variable && it.0 == node)?;
                Some(name.to_string())
            };
            return print(&Names {
                params: &definition.param_names,
                value: &variable,
                place: &place,
            });
        }
        let declared = &querk_sema::signature(db, self.definition()).params;
        let names = declared.iter().map(|it| it.name.map_or("_", |name| name.text(db)).into());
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
        print(&Names { params: &params, value: &variable, place: &place })
    }
}

fn place(db: &dyn Db, Location { span, .. }: &Location) -> String {
    let position = span.file.line_column(db, span.range.start());
    format!("{}:{}:{}", span.file.path(db).display(), position.line, position.column)
}

fn text(
    db: &dyn Db,
    unit: LinkedUnit<'_>,
    print: impl Fn(Modelled<'_>, &Names<'_>) -> String,
) -> String {
    let functions = Modelled::all(db, unit).into_iter();
    functions.map(|it| it.with_names(|names| print(it, names))).collect::<Vec<_>>().join("\n")
}

/// Optimises each kernel again, so that an ordinary compile need not keep the remarks.
pub(crate) fn remarks_text(db: &dyn Db, unit: LinkedUnit<'_>) -> String {
    let mut lines = Vec::new();
    for entry in module_kernels(db, unit) {
        let (remarks, unit) = (Remarks::wanted(), entry.function.unit(db));
        optimize(db, entry.function, &remarks);
        let remarks = remarks.into_vec();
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

pub(crate) fn loops_text(db: &dyn Db, unit: LinkedUnit<'_>) -> String {
    text(db, unit, |it, names| querk_analysis::loops_text(it.function(), it.facts(), names))
}

pub(crate) fn scops_text(db: &dyn Db, unit: LinkedUnit<'_>) -> String {
    text(db, unit, |it, names| querk_poly::scops_text(it.function(), it.facts(), it.scops(), names))
}
