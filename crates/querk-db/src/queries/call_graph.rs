//! Checks all that a kernel reaches, so that later queries can follow calls without a cycle.

use querk_base::{Code, Db, Unit};
use querk_ir::{Function, Symbol, Value};
use querk_lower::{FunctionKey, function_named, global_named, lowered};
use rustc_hash::{FxHashMap, FxHashSet};

use super::kernel::unit_of;
use super::problem::Problem;

/// Queries and passes recurse along calls.
const MAX_CALL_DEPTH: usize = 1_000;

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(super) struct CallGraph<'db> {
    /// The kernel, and all that it calls.
    pub(super) functions: Vec<FunctionKey<'db>>,
    /// Empty if all that the kernel reaches is defined, and no function is recursive.
    pub(super) problems: Vec<Problem>,
}

#[salsa::tracked]
pub(super) fn call_graph<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> CallGraph<'db> {
    let mut walk = Walk {
        db,
        unit: unit_of(db, kernel),
        path: Vec::new(),
        heights: FxHashMap::default(),
        globals: FxHashSet::default(),
        functions: Vec::new(),
        problems: Vec::new(),
    };
    walk.function(kernel);
    CallGraph { functions: walk.functions, problems: walk.problems }
}

struct Walk<'db> {
    db: &'db dyn Db,
    unit: Unit,
    /// The functions that are being visited, outermost first.
    path: Vec<&'db Symbol>,
    /// The longest chain of calls below each function that has been visited.
    heights: FxHashMap<&'db Symbol, usize>,
    globals: FxHashSet<&'db Symbol>,
    functions: Vec<FunctionKey<'db>>,
    problems: Vec<Problem>,
}

/// An IR name may have a suffix that tells overloads apart.
fn source_name(symbol: &Symbol) -> &str {
    symbol.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).next().unwrap_or_default()
}

impl<'db> Walk<'db> {
    fn function(&mut self, key: FunctionKey<'db>) -> usize {
        self.functions.push(key);
        let lowered = lowered(self.db, key);
        let function = &*lowered.function;
        self.problems.extend(lowered.refusals.iter().map(|refusal| Problem {
            code: refusal.code,
            message: refusal.message.clone(),
            trace: vec![(function.name().clone(), refusal.node)],
        }));
        for (mention, name) in function.globals() {
            self.global(function, mention, name);
        }
        self.path.push(function.name());
        let height = function.calls().map(|(call, callee)| self.call(function, call, callee)).max();
        self.path.pop();
        self.heights.insert(function.name(), height.unwrap_or(0));
        height.unwrap_or(0)
    }

    /// Returns the length of the longest chain of calls that starts with this one.
    fn call(&mut self, caller: &Function, call: Value, callee: &'db Symbol) -> usize {
        let known = self.heights.get(callee).copied();
        let (code, message) = if self.path.len() + known.unwrap_or(0) > MAX_CALL_DEPTH {
            (Code::LimitExceeded, format!("calls are nested more than {MAX_CALL_DEPTH} deep"))
        } else if let Some(height) = known {
            return height + 1;
        } else if let Some(start) = self.path.iter().position(|&open| open == callee) {
            let cycle = self.path[start..].iter().copied().chain([callee]).map(source_name);
            let cycle = cycle.collect::<Vec<_>>().join("` calls `");
            (Code::Recursion, format!("a kernel cannot use recursion: `{cycle}`"))
        } else if let Some(key) = function_named(self.db, self.unit, callee) {
            return self.function(key) + 1;
        } else {
            (
                Code::UndefinedFunction,
                format!("`{}` is called but never defined", source_name(callee)),
            )
        };
        self.problems.push(Problem { code, message, trace: caller.trace(call) });
        0
    }

    fn global(&mut self, function: &Function, mention: Value, name: &'db Symbol) {
        let mut wanted = vec![name];
        while let Some(name) = wanted.pop() {
            if !self.globals.insert(name) {
                continue;
            }
            match global_named(self.db, self.unit, name) {
                Some(global) => wanted.extend(global.relocations.iter().map(|it| &it.target)),
                None => self.problems.push(Problem {
                    code: Code::UndefinedVariable,
                    message: format!("`{}` is used but never defined", source_name(name)),
                    trace: function.trace(mention),
                }),
            }
        }
    }
}
