//! Checks all that a kernel reaches, so that later queries can follow calls without a cycle.

use querk_base::{Code, Db};
use querk_ir::{Symbol, Type};
use querk_lower::{
    FunctionKey, LinkedUnit, LoweringRefusal, function_named, global_named, lowered, source_name,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fault;
use crate::problem::KernelProblem;

/// Queries and passes recurse along calls.
const MAX_CALL_DEPTH: usize = 1_000;
/// In instructions of the user's own functions, each counted once.
const LARGE_KERNEL: usize = 3_000;

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct CallGraph<'db> {
    /// The kernel, and all that it calls.
    pub(crate) functions: Vec<FunctionKey<'db>>,
    /// Empty if all that the kernel reaches is defined as it is called, and nothing is recursive.
    pub(crate) problems: Vec<KernelProblem>,
    size: usize,
}

/// What the call graph needs of one function. It names no syntax node, so few edits change it.
#[derive(PartialEq, Eq)]
struct Uses {
    prototype: Prototype,
    /// One for each call.
    callees: Vec<(Symbol, Prototype)>,
    globals: Vec<Symbol>,
    has_refusals: bool,
    /// In instructions, rounded up to a power of two so that small edits leave it equal. It is zero
    /// for a function of querk's library.
    size: usize,
}

/// The types of a call or of a function. The two can disagree across objects, or after an error in
/// a redeclaration.
#[derive(PartialEq, Eq)]
struct Prototype {
    params: Vec<Type>,
    result: Type,
}

#[salsa::tracked]
fn uses<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Uses {
    let lowered = fault::during("lowering", db, function, || lowered(db, function));
    let body = &lowered.function;
    let prototype = |values: &[_], result| Prototype {
        params: values.iter().map(|&value| body.ty(value)).collect(),
        result,
    };
    let callee =
        |(call, name): (_, &Symbol)| (name.clone(), prototype(body.args(call), body.ty(call)));
    Uses {
        prototype: prototype(body.params(), body.signature.result),
        callees: body.calls().map(callee).collect(),
        globals: body.globals().map(|(_, name)| name.clone()).collect(),
        size: if function.is_library(db) { 0 } else { body.size().next_power_of_two() },
        has_refusals: !lowered.refusals.is_empty(),
    }
}

#[salsa::tracked]
pub(crate) fn call_graph<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> CallGraph<'db> {
    let mut walk = Walk {
        db,
        unit: kernel.unit(db),
        path: Vec::new(),
        visited: FxHashMap::default(),
        globals: FxHashSet::default(),
        functions: Vec::new(),
        problems: Vec::new(),
        size: 0,
    };
    walk.function(kernel);
    CallGraph { functions: walk.functions, problems: walk.problems, size: walk.size }
}

/// Whether a look at the whole kernel costs too much for every keystroke.
#[salsa::tracked(returns(copy))]
pub(crate) fn is_large<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> bool {
    call_graph(db, kernel).size > LARGE_KERNEL
}

pub(crate) fn refusals<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Vec<KernelProblem> {
    let lowered = lowered(db, function);
    let problem = |refusal: &LoweringRefusal| KernelProblem {
        code: refusal.code,
        message: refusal.message.clone(),
        trace: vec![(lowered.function.name().clone(), refusal.node)],
    };
    lowered.refusals.iter().map(problem).collect()
}

/// The number of functions in the longest chain of calls that starts at some function.
type Height = usize;

struct Walk<'db> {
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    /// The functions that are being visited, outermost first.
    path: Vec<FunctionKey<'db>>,
    visited: FxHashMap<&'db Symbol, (&'db Uses, Height)>,
    globals: FxHashSet<&'db Symbol>,
    functions: Vec<FunctionKey<'db>>,
    problems: Vec<KernelProblem>,
    size: usize,
}

impl<'db> Walk<'db> {
    fn function(&mut self, key: FunctionKey<'db>) -> Height {
        self.functions.push(key);
        let uses = uses(self.db, key);
        self.size += uses.size;
        if uses.has_refusals {
            self.problems.extend(refusals(self.db, key));
        }
        for (nth, name) in uses.globals.iter().enumerate() {
            self.global(key, nth, name);
        }
        self.path.push(key);
        let callees = uses.callees.iter().enumerate().map(|(nth, (name, prototype))| {
            self.call(name, prototype).unwrap_or_else(|(code, message)| {
                let caller = &lowered(self.db, key).function;
                let (call, _) = caller.calls().nth(nth).expect("the call is the caller's");
                self.problems.push(KernelProblem { code, message, trace: caller.trace(call) });
                0
            })
        });
        let tallest = callees.max().unwrap_or(0);
        self.path.pop();
        1 + tallest
    }

    fn call(&mut self, name: &'db Symbol, called: &Prototype) -> Result<Height, (Code, String)> {
        let known = self.visited.get(name).copied();
        if self.path.len() + known.map_or(1, |(_, height)| height) > MAX_CALL_DEPTH {
            let message = format!("calls are nested more than {MAX_CALL_DEPTH} deep");
            return Err((Code::LimitExceeded, message));
        }
        let (callee, height) = known.map_or_else(|| self.visit(name), Ok)?;
        if callee.prototype != *called && !callee.has_refusals {
            let name = source_name(self.db, name);
            let message =
                format!("`{name}` is defined with other types than it is declared with here");
            return Err((Code::TypeMismatch, message));
        }
        Ok(height)
    }

    fn visit(&mut self, name: &'db Symbol) -> Result<(&'db Uses, Height), (Code, String)> {
        let Some(callee) = function_named(self.db, self.unit, name) else {
            let message = format!("`{}` is called but never defined", source_name(self.db, name));
            return Err((Code::UndefinedFunction, message));
        };
        if let Some(start) = self.path.iter().position(|&open| open == callee) {
            let cycle = self.path[start..].iter().chain([&callee]);
            let names: Vec<String> = cycle
                .map(|&it| source_name(self.db, lowered(self.db, it).function.name()))
                .collect();
            let message = format!("a kernel cannot use recursion: `{}`", names.join("` calls `"));
            return Err((Code::Recursion, message));
        }
        let visited = (uses(self.db, callee), self.function(callee));
        self.visited.insert(name, visited);
        Ok(visited)
    }

    /// Checks that the named global is defined, and so is all that it points to.
    fn global(&mut self, user: FunctionKey<'db>, nth: usize, name: &'db Symbol) {
        let mut wanted = vec![name];
        while let Some(name) = wanted.pop() {
            if !self.globals.insert(name) {
                continue;
            }
            if let Some(global) = global_named(self.db, self.unit, name) {
                wanted.extend(global.relocations.iter().map(|it| &it.target));
                continue;
            }
            let user = &lowered(self.db, user).function;
            let (mention, _) = user.globals().nth(nth).expect("the global is the user's");
            let message = format!("`{}` is used but never defined", source_name(self.db, name));
            self.problems.push(KernelProblem {
                code: Code::UndefinedVariable,
                message,
                trace: user.trace(mention),
            });
        }
    }
}
