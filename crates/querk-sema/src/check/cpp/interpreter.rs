//! Evaluates constant expressions that need more than folding: calls of `constexpr` functions,
//! with their variables, loops and objects.
//!
//! Every value is bytes. A pointer has its object's number in its upper half.

use la_arena::ArenaMap;
use querk_base::Db;
use querk_syntax::{List, Name, NodeId};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Checker, MAX_DEPTH, stack};
use crate::check::constants::read_bits;
use crate::entities::Entity;
use crate::fold;
use crate::qualified::Qualified;
use crate::statics::{Static, StaticKey};
use crate::tree::{
    Body, CallTarget, Expr, ExprId, ExprKind, Init, LocalId, LogicalOp, PlaceId, PlaceKind, Stmt,
    StmtKind,
};
use crate::types::{Scalar, Type, TypeKind};

/// For all that one function evaluates. Every 64 bytes of an object count as a step too.
const MAX_STEPS: usize = 1 << 22;

type Bytes = SmallVec<[u8; 16]>;

/// Why an evaluation, or a run of statements, ends early.
enum ConstexprStop {
    NotConstant,
    Limit(String),
    Break,
    Continue,
    Return(Bytes),
}

type Outcome<T> = Result<T, ConstexprStop>;

/// A place whose operands have been evaluated.
#[derive(Clone, Copy)]
struct Location {
    address: u64,
    ty: Type,
    bits: Option<crate::types::Bits>,
}

struct Activation<'a> {
    body: &'a Body,
    statics: &'a [std::sync::Arc<Static>],
    /// The address of each local that has begun.
    locals: ArenaMap<LocalId, u64>,
}

struct ConstexprMachine<'a, 'db> {
    checker: &'a mut Checker<'db>,
    node: NodeId,
    objects: Vec<Vec<u8>>,
    /// The addresses of the statics that have been read.
    statics: FxHashMap<StaticKey, u64>,
}

fn bytes_of(db: &dyn Db, bits: u64, ty: Type) -> Bytes {
    Bytes::from_slice(&bits.to_le_bytes()[..ty.size(db).min(8) as usize])
}

/// A pointer counts as its unsigned integer.
fn scalar_of(db: &dyn Db, ty: Type) -> Outcome<Scalar> {
    ty.as_scalar().or(ty.as_pointer(db).map(|_| Scalar::ULong)).ok_or(ConstexprStop::NotConstant)
}

/// Addresses mean nothing outside the evaluation.
fn has_address(db: &dyn Db, ty: Type, bytes: &[u8]) -> bool {
    match *ty.kind(db) {
        TypeKind::Pointer(_) if ty.pointed_function(db).is_some() => false,
        TypeKind::Pointer(_) => bytes.iter().take(ty.size(db) as usize).any(|&byte| byte != 0),
        TypeKind::Array { element, .. } if element.innermost(db).as_scalar().is_none() => bytes
            [..ty.size(db) as usize]
            .chunks(element.size(db).max(1) as usize)
            .any(|it| has_address(db, element, it)),
        TypeKind::Record(ref record) => record
            .fields
            .iter()
            .any(|it| it.bits.is_none() && has_address(db, it.ty.ty, &bytes[it.offset as usize..])),
        _ => false,
    }
}

impl<'db> Checker<'db> {
    /// Runs `work` on this function's own body. A limit is an error only if the value `is_required`.
    fn interpret(
        &mut self,
        ty: Type,
        is_required: bool,
        node: NodeId,
        work: impl FnOnce(&mut ConstexprMachine<'_, 'db>, &mut Activation<'_>) -> Outcome<Bytes>,
    ) -> Option<Bytes> {
        let empty = Body::new(self.body.item);
        let (body, statics) = (std::mem::replace(&mut self.body, empty), self.statics.clone());
        let mut frame = Activation { body: &body, statics: &statics, locals: ArenaMap::default() };
        let known: Vec<_> =
            self.context().constant_locals.iter().map(|(&id, it)| (id, it.clone())).collect();
        let mut machine = ConstexprMachine {
            checker: self,
            node,
            objects: Vec::new(),
            statics: FxHashMap::default(),
        };
        for (local, bytes) in known {
            frame.locals.insert(local, machine.add_object(bytes));
        }
        let outcome = work(&mut machine, &mut frame);
        self.body = body;
        match outcome {
            Ok(bytes) => Some(bytes).filter(|bytes| !has_address(self.db, ty, bytes)),
            Err(ConstexprStop::Limit(message)) if is_required => {
                self.give_up(message, node);
                None
            }
            Err(_) => None,
        }
    }

    pub(in crate::check) fn constant_bytes(
        &mut self,
        expr: ExprId,
        is_required: bool,
    ) -> Option<Vec<u8>> {
        let Expr { ty, node, .. } = self.is_cpp().then(|| self.body[expr])?;
        self.interpret(ty, is_required, node, |machine, frame| machine.value(frame, expr))
            .map(Bytes::into_vec)
    }

    /// Whether an argument is worth an attempt at its call.
    pub(super) fn may_be_constant(&self, argument: ExprId) -> bool {
        match self.body[argument].kind {
            ExprKind::Constant(_) => true,
            ExprKind::Convert(operand) => self.may_be_constant(operand),
            ExprKind::AddressOf(place) => match self.body[place].kind {
                PlaceKind::Temporary { init, .. } => {
                    self.body[init.values].iter().all(|it| self.may_be_constant(it.value))
                }
                PlaceKind::Static(_) => self.body[place].is_const,
                _ => false,
            },
            _ => false,
        }
    }

    pub(super) fn fold_if_constant(&mut self, expr: ExprId) {
        let Expr { ty, node, .. } = self.body[expr];
        if ty.as_scalar().is_some()
            && let Some(bytes) = self.constant_bytes(expr, false)
        {
            self.replace(expr, read_bits(&bytes), ty, node);
        }
    }

    /// Evaluates the declaration of a `const` variable, which is the statements from `start` on.
    pub(super) fn remember_constant(
        &mut self,
        name: Name,
        id: LocalId,
        start: usize,
        is_required: bool,
    ) {
        let (statements, ty, node) =
            (self.statements[start..].to_vec(), self.body[id].ty, self.body[id].node);
        let mark = self.problems.len();
        let bytes = self.interpret(ty, is_required, node, |machine, frame| {
            statements.iter().try_for_each(|statement| machine.statement(frame, statement))?;
            machine.read(*frame.locals.get(id).ok_or(ConstexprStop::NotConstant)?, ty)
        });
        match bytes {
            Some(bytes) if ty.as_scalar().is_some() => {
                self.statements.truncate(start);
                let value = self.constant(read_bits(&bytes), ty, node);
                self.emit_declaration(id, value);
                self.bind(
                    name,
                    Entity::Local { id, is_const: true, value: Some(read_bits(&bytes)) },
                    node,
                );
                self.context_mut().constant_locals.insert(id, bytes.into_vec());
            }
            Some(bytes) => drop(self.context_mut().constant_locals.insert(id, bytes.into_vec())),
            None if is_required
                && ty.as_scalar().is_some()
                && !self.has_errors_since(mark)
                && !self.body.has_errors =>
            {
                self.report(
                    querk_base::Code::NotConstant,
                    format!(
                        "`{}` is `constexpr`, but its value is not a constant",
                        name.text(self.db)
                    ),
                    node,
                );
            }
            None => {}
        }
    }
}

impl ConstexprMachine<'_, '_> {
    fn charge(&mut self, steps: usize) -> Outcome<()> {
        if self.checker.count_evaluation_steps(steps) > MAX_STEPS {
            return Err(ConstexprStop::Limit(format!(
                "evaluating this takes more than {MAX_STEPS} steps"
            )));
        }
        Ok(())
    }

    fn add_object(&mut self, bytes: Vec<u8>) -> u64 {
        self.objects.push(bytes);
        (self.objects.len() as u64) << 32
    }

    fn begin(&mut self, frame: &mut Activation<'_>, local: LocalId) -> Outcome<u64> {
        let size = frame.body[local].ty.size(self.checker.db) as usize;
        self.charge(size / 64)?;
        let address =
            frame.locals.get(local).copied().unwrap_or_else(|| self.add_object(vec![0; size]));
        frame.locals.insert(local, address);
        Ok(address)
    }

    fn memory(&mut self, address: u64, len: usize) -> Outcome<&mut [u8]> {
        self.charge(len / 64)?;
        let object = self.objects.get_mut(((address >> 32) as usize).wrapping_sub(1));
        object
            .and_then(|it| it.get_mut(address as u32 as usize..)?.get_mut(..len))
            .ok_or(ConstexprStop::NotConstant)
    }

    fn read(&mut self, address: u64, ty: Type) -> Outcome<Bytes> {
        Ok(Bytes::from_slice(self.memory(address, ty.size(self.checker.db) as usize)?))
    }

    fn locate(&mut self, frame: &mut Activation<'_>, id: PlaceId) -> Outcome<Location> {
        let place = frame.body[id];
        let (address, bits) = match place.kind {
            PlaceKind::BitField { base, offset, bits } if !place.is_volatile => {
                (self.address(frame, base)?.wrapping_add(offset.into()), Some(bits))
            }
            _ => (self.address(frame, id)?, None),
        };
        Ok(Location { address, ty: place.ty, bits })
    }

    fn load(&mut self, Location { address, ty, bits }: Location) -> Outcome<Bytes> {
        let Some(bits) = bits else { return self.read(address, ty) };
        let value = bits.read(self.memory(address, bits.bytes.into())?);
        Ok(bytes_of(self.checker.db, value, ty))
    }

    /// Gives the value that the object has afterwards.
    fn store(&mut self, location: Location, value: Bytes) -> Outcome<Bytes> {
        if let Some(bits) = location.bits {
            bits.write(self.memory(location.address, bits.bytes.into())?, read_bits(&value));
            return self.load(location);
        }
        let len = (location.ty.value_size(self.checker.db) as usize).min(value.len());
        self.memory(location.address, len)?.copy_from_slice(&value[..len]);
        Ok(value)
    }

    fn initialize(
        &mut self,
        frame: &mut Activation<'_>,
        local: LocalId,
        init: Init,
    ) -> Outcome<u64> {
        let (address, body) = (self.begin(frame, local)?, frame.body);
        if init.zero_fill {
            self.memory(address, body[local].ty.size(self.checker.db) as usize)?.fill(0);
        }
        for part in &body[init.values] {
            let value = self.value(frame, part.value)?;
            self.store(
                Location {
                    address: address + u64::from(part.offset),
                    ty: body[part.value].ty,
                    bits: part.bits,
                },
                value,
            )?;
        }
        Ok(address)
    }

    fn address(&mut self, frame: &mut Activation<'_>, id: PlaceId) -> Outcome<u64> {
        let place = frame.body[id];
        match place.kind {
            _ if place.is_volatile => Err(ConstexprStop::NotConstant),
            PlaceKind::Local(local) => {
                frame.locals.get(local).copied().ok_or(ConstexprStop::NotConstant)
            }
            PlaceKind::Temporary { local, init } => self.initialize(frame, local, init),
            PlaceKind::Static(key) if place.is_const => self.static_address(frame, key),
            PlaceKind::Deref(pointer) => self.bits(frame, pointer),
            PlaceKind::Index { pointer, index } => {
                self.moved(frame, pointer, index, place.ty.size(self.checker.db))
            }
            PlaceKind::Field { base, offset } => {
                Ok(self.address(frame, base)?.wrapping_add(offset.into()))
            }
            PlaceKind::Static(_)
            | PlaceKind::BitField { .. }
            | PlaceKind::Lanes { .. }
            | PlaceKind::DynamicLane { .. } => Err(ConstexprStop::NotConstant),
        }
    }

    fn static_address(&mut self, frame: &Activation<'_>, key: StaticKey) -> Outcome<u64> {
        if let Some(&address) = self.statics.get(&key) {
            return Ok(address);
        }
        let instance = Qualified::from_key(self.checker.db, key.0)
            .and_then(|path| self.checker.instance_of(path, self.node));
        let mut statics = instance.iter().flat_map(|it| &it.statics).chain(frame.statics);
        let data = statics
            .find(|data| data.key == key && data.is_constant && data.relocations.is_empty())
            .ok_or(ConstexprStop::NotConstant)?;
        self.charge(data.bytes.len() / 64)?;
        let address = self.add_object(data.bytes.clone());
        self.statics.insert(key, address);
        Ok(address)
    }

    fn moved(
        &mut self,
        frame: &mut Activation<'_>,
        pointer: ExprId,
        index: ExprId,
        stride: u64,
    ) -> Outcome<u64> {
        Ok(self.bits(frame, pointer)?.wrapping_add(self.bits(frame, index)?.wrapping_mul(stride)))
    }

    fn bits(&mut self, frame: &mut Activation<'_>, id: ExprId) -> Outcome<u64> {
        scalar_of(self.checker.db, frame.body[id].ty)?;
        Ok(read_bits(&self.value(frame, id)?))
    }

    fn value(&mut self, frame: &mut Activation<'_>, id: ExprId) -> Outcome<Bytes> {
        self.charge(1)?;
        let body = frame.body;
        let Expr { kind, ty, .. } = body[id];
        let bits = match kind {
            ExprKind::Void => 0,
            ExprKind::Constant(bits) => bits,
            ExprKind::AddressOf(place) => self.address(frame, place)?,
            ExprKind::Load(place) => {
                let location = self.locate(frame, place)?;
                let (address, bytes) = (location.address, self.load(location)?);
                // C++ may have made the object in place, where this would leave it pointing at a copy.
                let is_inward = |word: &[u8]| read_bits(word) >> 32 == address >> 32;
                if ty.is_aggregate()
                    && has_address(self.checker.db, ty, &bytes)
                    && bytes.chunks_exact(8).any(is_inward)
                {
                    return Err(ConstexprStop::NotConstant);
                }
                return Ok(bytes);
            }
            ExprKind::Convert(operand) if ty == Type::VOID => {
                self.value(frame, operand).map(|_| 0)?
            }
            ExprKind::Convert(operand) if ty.is_aggregate() => return self.value(frame, operand),
            ExprKind::Convert(operand)
                if body[operand].ty.is_pointer()
                    && ty.size(self.checker.db) == 8
                    && !ty.is_pointer() =>
            {
                return Err(ConstexprStop::NotConstant);
            }
            ExprKind::Convert(operand) => fold::convert(
                self.bits(frame, operand)?,
                scalar_of(self.checker.db, body[operand].ty)?,
                scalar_of(self.checker.db, ty)?,
            ),
            ExprKind::Bitcast(operand) => return self.value(frame, operand),
            ExprKind::Unary(op, operand) => {
                fold::unary(op, scalar_of(self.checker.db, ty)?, self.bits(frame, operand)?)
            }
            ExprKind::Binary(op, left, right) => fold::binary(
                op,
                scalar_of(self.checker.db, ty)?,
                self.bits(frame, left)?,
                self.bits(frame, right)?,
            )
            .ok_or(ConstexprStop::NotConstant)?,
            ExprKind::Compare(op, left, right) => fold::compare(
                op,
                scalar_of(self.checker.db, body[left].ty)?,
                self.bits(frame, left)?,
                self.bits(frame, right)?,
            )
            .into(),
            ExprKind::Logical(op, left, right) => match self.bits(frame, left)? {
                bits if (bits != 0) == (op == LogicalOp::Or) => bits,
                _ => self.bits(frame, right)?,
            },
            ExprKind::Conditional { condition, then, otherwise } => {
                let arm = if self.bits(frame, condition)? != 0 { then } else { otherwise };
                return self.value(frame, arm);
            }
            ExprKind::PointerAdd { pointer, index, stride } => {
                self.moved(frame, pointer, index, stride.into())?
            }
            ExprKind::PointerDiff { left, right, stride } => {
                (self.bits(frame, left)?.wrapping_sub(self.bits(frame, right)?) as i64
                    / i64::from(stride)) as u64
            }
            ExprKind::Assign { place, value } => {
                let (value, location) = (self.value(frame, value)?, self.locate(frame, place)?);
                return self.store(location, value);
            }
            ExprKind::Update { place, op, operand, yields_old } => {
                let (stored, computed, operand) = (
                    scalar_of(self.checker.db, ty)?,
                    scalar_of(self.checker.db, body[operand].ty)?,
                    self.bits(frame, operand)?,
                );
                self.update(frame, place, yields_old, |old| {
                    let new =
                        fold::binary(op, computed, fold::convert(old, stored, computed), operand)?;
                    Some(fold::convert(new, computed, stored))
                })?
            }
            ExprKind::UpdatePointer { place, index, stride, yields_old } => {
                let bytes = self.bits(frame, index)?.wrapping_mul(stride.into());
                self.update(frame, place, yields_old, |old| Some(old.wrapping_add(bytes)))?
            }
            ExprKind::Call { callee, arguments } => {
                return self.call(frame, body[callee].target, arguments);
            }
            ExprKind::Sequence { statements, value } => {
                self.statements(frame, &body[statements])?;
                return self.value(frame, value);
            }
            _ => return Err(ConstexprStop::NotConstant),
        };
        Ok(bytes_of(self.checker.db, bits, ty))
    }

    fn update(
        &mut self,
        frame: &mut Activation<'_>,
        place: PlaceId,
        yields_old: bool,
        change: impl FnOnce(u64) -> Option<u64>,
    ) -> Outcome<u64> {
        let location = self.locate(frame, place)?;
        let old = read_bits(&self.load(location)?);
        let new = change(old).ok_or(ConstexprStop::NotConstant)?;
        let new = read_bits(&self.store(location, bytes_of(self.checker.db, new, location.ty))?);
        Ok(if yields_old { old } else { new })
    }

    fn call(
        &mut self,
        frame: &mut Activation<'_>,
        target: CallTarget,
        arguments: List<ExprId>,
    ) -> Outcome<Bytes> {
        let CallTarget::User(key) = target else { return Err(ConstexprStop::NotConstant) };
        let arguments: Outcome<Vec<Bytes>> =
            frame.body[arguments].iter().map(|&it| self.value(frame, it)).collect();
        let db = self.checker.db;
        let (mut arguments, mut path) =
            (arguments?, key.qualified(db).ok_or(ConstexprStop::NotConstant)?);
        if let Some(pointer) = super::function_pointers::dispatched_type(db, path) {
            let address =
                read_bits(&arguments.remove(pointer.as_member_pointer(db).is_some().into()));
            path = Qualified::at_address(db, address).ok_or(ConstexprStop::NotConstant)?;
            if super::lambdas::is_closure(db, path.parent(db)) {
                arguments.insert(0, smallvec![0; 8]);
            }
        }
        if self.checker.depth() >= MAX_DEPTH {
            return Err(ConstexprStop::Limit(format!(
                "evaluating this nests calls more than {MAX_DEPTH} deep"
            )));
        }
        if self.checker.is_stack_exhausted() {
            return Err(ConstexprStop::Limit(stack::EXHAUSTED.to_owned()));
        }
        let callee = self.checker.instance_of(path, self.node);
        let callee = callee
            .filter(|it| it.is_constexpr && !it.body.has_errors && !it.body.is_unstructured)
            .ok_or(ConstexprStop::NotConstant)?;
        let mut inner = Activation {
            body: &callee.body,
            statics: &callee.statics,
            locals: ArenaMap::default(),
        };
        for (&param, argument) in callee.body.params.iter().zip(arguments) {
            inner.locals.insert(param, self.add_object(argument.into_vec()));
        }
        let ConstexprMachine { checker, node, objects, statics } = self;
        let outcome = checker.deeper(|checker| {
            let mut machine = ConstexprMachine {
                checker,
                node: *node,
                objects: std::mem::take(objects),
                statics: std::mem::take(statics),
            };
            let outcome = machine.statements(&mut inner, &callee.body[callee.body.statements]);
            (*objects, *statics) = (machine.objects, machine.statics);
            outcome
        });
        match outcome {
            Err(ConstexprStop::Return(value)) => Ok(value),
            Ok(()) if callee.result.is_some_and(|it| it.ty == Type::VOID) => Ok(smallvec![]),
            Err(ConstexprStop::Limit(message)) => Err(ConstexprStop::Limit(message)),
            _ => Err(ConstexprStop::NotConstant),
        }
    }

    fn statements(&mut self, frame: &mut Activation<'_>, statements: &[Stmt]) -> Outcome<()> {
        statements.iter().try_for_each(|statement| self.statement(frame, statement))
    }

    fn statement(&mut self, frame: &mut Activation<'_>, statement: &Stmt) -> Outcome<()> {
        self.charge(1)?;
        let body = frame.body;
        match statement.kind {
            StmtKind::Expr(expr) => self.value(frame, expr).map(drop),
            StmtKind::Declare { local, init: None } => self.begin(frame, local).map(drop),
            StmtKind::Declare { local, init: Some(init) } => {
                self.initialize(frame, local, init).map(drop)
            }
            StmtKind::If { arms, otherwise } => {
                for arm in &body[arms] {
                    if self.bits(frame, arm.condition)? != 0 {
                        return self.statements(frame, &body[arm.body]);
                    }
                }
                self.statements(frame, &body[otherwise])
            }
            StmtKind::Loop { condition, mut is_do_while, body: statements, step, .. } => loop {
                self.charge(1)?;
                if let Some(condition) = condition.filter(|_| !std::mem::take(&mut is_do_while))
                    && self.bits(frame, condition)? == 0
                {
                    return Ok(());
                }
                match self.statements(frame, &body[statements]) {
                    Ok(()) | Err(ConstexprStop::Continue) => {}
                    Err(ConstexprStop::Break) => return Ok(()),
                    other => return other,
                }
                if let Some(step) = step {
                    self.value(frame, step)?;
                }
            },
            StmtKind::Switch { value, cases, default, body: statements } => {
                let (value, statements) = (self.bits(frame, value)?, &body[statements]);
                let label = body[cases]
                    .iter()
                    .find(|case| case.value == value)
                    .map(|case| case.label)
                    .or(default);
                let start =
                    statements.iter().position(|it| Some(it.kind) == label.map(StmtKind::Case));
                match self.statements(frame, &statements[start.unwrap_or(statements.len())..]) {
                    Err(ConstexprStop::Break) => Ok(()),
                    other => other,
                }
            }
            StmtKind::Case(_) | StmtKind::Label(_) => Ok(()),
            StmtKind::Goto(_) => Err(ConstexprStop::NotConstant),
            StmtKind::Break => Err(ConstexprStop::Break),
            StmtKind::Continue => Err(ConstexprStop::Continue),
            StmtKind::Return(value) => Err(ConstexprStop::Return(
                value.map_or(Ok(smallvec![]), |it| self.value(frame, it))?,
            )),
        }
    }
}
