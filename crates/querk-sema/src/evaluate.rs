//! The evaluator of constant expressions, for OpenCL C and C++ alike. It walks a typed [`Body`].
//!
//! - A [`Value`] is bytes, with the addresses among them listed apart. An address is an object and
//!   an offset, so no integer can pass for one, and each access is checked against its own object.
//! - Only the address of a static outlives an evaluation. It becomes a relocation.
//! - It reports nothing itself. An attempt that fails says [why](Stop), and changes nothing outside.
//! - Arithmetic on scalars is left to [`crate::fold`].

mod expressions;
mod memory;
mod numbers;
mod objects;
mod places;
mod statements;
mod value;

use std::sync::Arc;

use querk_base::Db;
use querk_syntax::NodeId;
use rustc_hash::FxHashMap;

use self::memory::Memory;
use self::value::Address;
pub(crate) use self::value::{Value, read_bits};
use crate::heads::SourceFunctionKey;
use crate::statics::{Static, StaticKey};
use crate::tree::{Body, ExprId, InitValue, LocalId, Stmt};
use crate::types::Type;

/// Why an evaluation, or a run of statements, ends early.
pub(crate) enum Stop {
    NotConstant,
    /// With the message for the limit that was hit.
    Limit(String),
    Break,
    Continue,
    /// The function's result is in its object by now.
    Return,
}

pub(crate) type Outcome<T> = Result<T, Stop>;

/// What the evaluator needs from outside the body. `node` is where the constant is wanted.
pub(crate) trait Environment {
    /// Only C++ has variables, assignments, calls and comparisons of pointers in its constants.
    fn is_cpp(&self) -> bool;

    fn pointer_size(&self) -> usize;

    /// Fails once there have been too many steps.
    fn count_steps(&mut self, steps: usize) -> Outcome<()>;

    /// None unless the static is defined and nothing can change it.
    fn constant_static(&mut self, key: StaticKey, node: NodeId) -> Option<Arc<Static>>;

    /// A variable of the outermost body whose value has been worked out earlier.
    fn constant_local(&self, local: LocalId) -> Option<Value>;

    /// Lets `run` evaluate the function that a call leads to, if that is `constexpr` and within the
    /// limits on nesting. A call through a pointer changes the arguments on the way.
    fn enter(
        &mut self,
        function: SourceFunctionKey,
        arguments: Vec<Value>,
        node: NodeId,
        run: impl FnOnce(&mut Self, Function<'_>, Vec<Value>) -> Outcome<()>,
    ) -> Outcome<()>;
}

/// A `constexpr` function without errors.
pub(crate) struct Function<'a> {
    pub(crate) body: &'a Body,
    /// Its strings and `static` variables.
    pub(crate) statics: &'a [Arc<Static>],
}

/// One run of one body. A call makes another, which shares the memory.
pub(crate) struct Evaluator<'a, E> {
    db: &'a dyn Db,
    environment: &'a mut E,
    memory: &'a mut Memory,
    node: NodeId,
    body: &'a Body,
    /// Where each local is, once it has begun.
    locals: FxHashMap<LocalId, Address>,
    /// The objects that elided temporaries will be, once they begin.
    destinations: FxHashMap<LocalId, Address>,
    /// Where the caller wants the result. The outermost body has no caller.
    result: Option<Address>,
}

/// Lets `work` evaluate parts of `body`, for the sake of what stands at `node`.
pub(crate) fn within<E: Environment, T>(
    db: &dyn Db,
    environment: &mut E,
    body: &Body,
    node: NodeId,
    work: impl FnOnce(&mut Evaluator<'_, E>) -> T,
) -> T {
    work(&mut Evaluator::new(db, environment, &mut Memory::default(), body, node))
}

impl<'a, E: Environment> Evaluator<'a, E> {
    fn new(
        db: &'a dyn Db,
        environment: &'a mut E,
        memory: &'a mut Memory,
        body: &'a Body,
        node: NodeId,
    ) -> Self {
        let (locals, destinations) = Default::default();
        Evaluator { db, environment, memory, node, body, locals, destinations, result: None }
    }

    pub(crate) fn constant(&mut self, expr: ExprId) -> Outcome<Value> {
        self.value(expr)?.lasting()
    }

    /// The value of `local` after its `declaration` has run.
    pub(crate) fn variable(&mut self, local: LocalId, declaration: &[Stmt]) -> Outcome<Value> {
        self.statements(declaration)?;
        let address = self.local(local)?;
        self.read(address, self.size(self.body[local].ty))?.lasting()
    }

    /// Makes `parts` in the static itself, so that it can point into itself. A failure comes with
    /// the part that is to blame.
    pub(crate) fn define(
        &mut self,
        data: &mut Static,
        parts: &[InitValue],
    ) -> Result<(), (Stop, ExprId)> {
        let start = self.memory.begin_static(data.key, std::mem::take(&mut data.bytes).into());
        let outcome = parts.iter().try_for_each(|part| {
            self.node = self.body[part.value].node;
            self.initialize_part(start, part).map_err(|stop| (stop, part.value))
        });
        let contents = self.memory.finish_static();
        let dangling = contents.first_dangling();
        contents.move_into(data);
        outcome?;
        let Some(offset) = dangling else { return Ok(()) };
        let earlier = parts.iter().filter(|part| part.offset as usize <= offset);
        Err((Stop::NotConstant, earlier.max_by_key(|it| it.offset).unwrap_or(&parts[0]).value))
    }

    fn size(&self, ty: Type) -> usize {
        ty.size(self.db) as usize
    }
}

fn require(condition: bool) -> Outcome<()> {
    if condition { Ok(()) } else { Err(Stop::NotConstant) }
}
