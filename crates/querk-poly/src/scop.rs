//! Static control parts: runs of code whose loops are counted by affine tests.
//!
//! All is derived from the instructions that a function has, so what has no effect is in no
//! statement, and an array that no statement touches is not listed.
//!
//! A model for a pass rests on no assumption. The others take the ids and sizes of a launch to be
//! below 2^31, and may assume that some arithmetic does not wrap.

mod arrays;
mod conditions;
mod expressions;
mod find;
mod scalars;
mod walk;
mod wrapping;

use std::fmt;

use querk_analysis::{FunctionFacts, Range, Ranges};
use querk_ir::{Function, Value, WorkItem};

use self::expressions::Translator;
use self::wrapping::Purpose;
pub(crate) use self::wrapping::fewer;
use crate::sets::Fuel;
use crate::{Domain, Monomial, Polynomial, Var};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModelVariable {
    /// How many iterations of this loop came before the current one.
    Iteration(Value),
    /// A lane of an id or a size.
    WorkItem(WorkItem, u8),
    /// A value that no loop of the part changes. It may differ between work-items.
    Parameter(Value, Range),
    /// Any value that a loop changes, in the model of a whole kernel.
    Changing(Value, Range),
    /// A value about which nothing is known.
    Data(Value),
    /// A quotient, rounded down.
    Floor(Polynomial, i64),
    Min(Polynomial, Polynomial),
    Max(Polynomial, Polynomial),
    /// A factor such as `n + 1`, kept whole so that it can be an array's extent.
    Sum(Polynomial),
}

impl ModelVariable {
    pub fn is_id(&self) -> bool {
        use WorkItem::*;
        matches!(self, ModelVariable::WorkItem(GlobalId | LocalId | GroupId, _))
    }

    /// Whether it can change while one work-item runs the part.
    pub fn changes(&self) -> bool {
        matches!(
            self,
            ModelVariable::Iteration(_) | ModelVariable::Changing(..) | ModelVariable::Data(_)
        )
    }

    pub fn is_data(&self) -> bool {
        matches!(self, ModelVariable::Data(_))
    }

    /// Whether it tells instances of a statement apart.
    pub fn varies(&self) -> bool {
        self.changes() || self.is_id()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scop {
    /// Its outermost instructions, which follow each other in one region.
    pub items: Vec<Value>,
    pub variables: Vec<ModelVariable>,
    pub arrays: Vec<Array>,
    /// In program order.
    pub statements: Vec<Statement>,
    /// The model is right only if some arithmetic that may wrap does not, and unsigned values are
    /// below the sign bit.
    pub assumes_no_wrap: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// The pointer that offsets count from.
    pub base: Value,
    /// The size in bytes of the unit that subscripts count.
    pub element: i64,
    /// The extent of each dimension but the first.
    pub extents: Vec<Monomial>,
}

/// Straight code with at most one effect, at its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// Its instructions, less those that only compute addresses, counters and conditions.
    pub values: Vec<Value>,
    /// The loops of the part that hold it, outermost first.
    pub loops: Vec<Value>,
    /// Its rank within the part, then within each of those loops.
    pub ranks: Vec<usize>,
    pub domain: Domain,
    pub accesses: Vec<ArrayAccess>,
    pub scalars: Vec<ScalarAccess>,
    /// Only the model of a whole kernel has these.
    pub texels: Vec<TexelAccess>,
}

/// A write to an image, or a read without a sampler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TexelAccess {
    pub value: Value,
    pub image: Value,
    pub is_write: bool,
    /// Each one that is known.
    pub coordinates: Vec<Option<Polynomial>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayAccess {
    pub value: Value,
    /// A position in [`Scop::arrays`].
    pub array: usize,
    pub is_write: bool,
    /// In bytes, as `size` is.
    pub offset: Polynomial,
    /// If the index may wrap, `offset` gives only this many low bits of the true offset, and the
    /// subscripts mean nothing.
    pub exact_bits: Option<u32>,
    pub size: i64,
    pub subscripts: Vec<Polynomial>,
    pub layout: SubscriptBounds,
    /// The operator with which a loop accumulates in this place.
    pub reduction: Option<&'static str>,
}

/// Whether an access's inner subscripts stay within their extents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SubscriptBounds {
    Proven,
    Assumed,
}

/// A value that passes between statements, or between iterations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScalarAccess {
    pub scalar: Value,
    pub is_write: bool,
    pub reduction: Option<&'static str>,
}

/// Why a loop is in no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rejection {
    pub construct: Value,
    pub reason: Obstacle,
    /// The instruction at fault.
    pub at: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Uncounted,
    Geometric,
    VariableStep,
    Bound,
    Call,
    InnerLoop,
    TooLarge,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Obstacle::Uncounted => "no test of a counter against a fixed bound ends it",
            Obstacle::Geometric => "its counter is multiplied or divided",
            Obstacle::VariableStep => "its counter's step is not a constant",
            Obstacle::Bound => "an inner loop's bound is not affine in its counter",
            Obstacle::Call => "it makes a call that may touch memory",
            Obstacle::InnerLoop => "it holds a loop that is left out",
            Obstacle::TooLarge => "it is too large",
        })
    }
}

/// A function's maximal parts and the loops that are in none, each in program order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scops {
    pub scops: Vec<Scop>,
    pub rejections: Vec<Rejection>,
}

impl Scop {
    /// Models instructions that follow each other in one region, with no assumption, so that a pass
    /// may rely on it. `None` if they hold a call that may touch memory, or the fuel runs out.
    pub fn proven(
        function: &Function,
        facts: &FunctionFacts,
        items: &[Value],
        fuel: &mut Fuel,
    ) -> Option<Scop> {
        Scop::of(function, facts, items, Purpose::Transforming, fuel).ok()
    }

    /// The error names the innermost loop or call at fault.
    fn of(
        function: &Function,
        facts: &FunctionFacts,
        items: &[Value],
        purpose: Purpose<'_>,
        fuel: &mut Fuel,
    ) -> Result<Scop, (Obstacle, Value)> {
        let translator = Translator::new(function, facts, facts.ranges(function), items, purpose);
        let mut scop = walk::walk(translator, fuel)?;
        scalars::add_scalars(function, facts, &mut scop);
        arrays::delinearize(&mut scop, fuel);
        Ok(scop)
    }

    /// Models all of a kernel, whatever its loops are, for questions about two work-items. Calls
    /// are left out, and it has a variable for every id. `None` if the fuel runs out.
    ///
    /// The `known` ranges must hold. Arithmetic that may wrap within them is assumed not to if it
    /// cannot within the `modest` ones, and is otherwise a value about which nothing is known.
    pub fn of_kernel(
        function: &Function,
        facts: &FunctionFacts,
        [known, modest]: [&Ranges; 2],
        fuel: &mut Fuel,
    ) -> Option<Scop> {
        let (items, purpose) = (function.list(function.body()), Purpose::Proving { modest });
        let mut scop =
            walk::walk(Translator::new(function, facts, known, items, purpose), fuel).ok()?;
        arrays::delinearize(&mut scop, fuel);
        Some(scop)
    }

    pub fn variable(&self, variable: Var) -> &ModelVariable {
        &self.variables[variable.0 as usize]
    }

    pub fn iteration(&self, construct: Value) -> Var {
        let position =
            self.variables.iter().position(|it| *it == ModelVariable::Iteration(construct));
        Var(position.expect("the loop is in the part") as u32)
    }

    /// Whether `variable` is, or is computed from, one that passes `test`.
    pub fn depends(&self, variable: Var, test: &dyn Fn(&ModelVariable) -> bool) -> bool {
        match self.variable(variable) {
            ModelVariable::Floor(inner, _) | ModelVariable::Sum(inner) => {
                self.mentions(inner, test)
            }
            ModelVariable::Min(a, b) | ModelVariable::Max(a, b) => {
                self.mentions(a, test) || self.mentions(b, test)
            }
            leaf => test(leaf),
        }
    }

    pub fn mentions(&self, expression: &Polynomial, test: &dyn Fn(&ModelVariable) -> bool) -> bool {
        expression.variables().any(|variable| self.depends(variable, test))
    }

    /// Whether it has no data in it, and no product but of parameters.
    pub fn is_affine(&self, expression: &Polynomial) -> bool {
        let varies = |&variable: &Var| self.depends(variable, &ModelVariable::varies);
        !self.mentions(expression, &ModelVariable::is_data)
            && expression.terms().iter().all(|(it, _)| it.len() < 2 || !it.iter().any(varies))
    }

    /// Each access, with its statement.
    pub fn accesses(&self) -> impl Iterator<Item = (&Statement, &ArrayAccess)> + Clone {
        self.statements.iter().flat_map(|it| it.accesses.iter().map(move |access| (it, access)))
    }

    /// A variable's value, given those of the ones that are not computed from others.
    pub fn evaluate(
        &self,
        variable: Var,
        leaf: &dyn Fn(&ModelVariable) -> Option<i64>,
    ) -> Option<i64> {
        let value = |it: &Polynomial| it.evaluate(&|inner| self.evaluate(inner, leaf));
        match self.variable(variable) {
            ModelVariable::Floor(dividend, divisor) => Some(value(dividend)?.div_euclid(*divisor)),
            ModelVariable::Min(a, b) => Some(value(a)?.min(value(b)?)),
            ModelVariable::Max(a, b) => Some(value(a)?.max(value(b)?)),
            ModelVariable::Sum(inner) => value(inner),
            other => leaf(other),
        }
    }
}
