//! Initialisation and calls.
//!
//! A class is made in the object that it initialises, since its constructor may keep `this`. Each
//! local therefore lives where its [`Home`] says, as it does in the lowered code.

use querk_syntax::List;

use super::places::Location;
use super::value::{Address, Value};
use super::{Environment, Evaluator, Outcome, Stop, require};
use crate::tree::{
    CallTarget, Callee, CalleeId, ExprId, ExprKind, Home, Init, InitValue, LocalId, PlaceKind,
};
use crate::types::Type;

impl<E: Environment> Evaluator<'_, E> {
    pub(super) fn declare(&mut self, local: LocalId, init: Option<Init>) -> Outcome<Address> {
        let (body, ty) = (self.body, self.body[local].ty);
        let home = match body[local].home {
            Home::Elided => self.destinations.remove(&local),
            Home::Result => self.result,
            Home::Own | Home::Argument => None,
        };
        // In a loop, a local has the same object in each round.
        let address = match home.or_else(|| self.locals.get(&local).copied()) {
            Some(address) => address,
            None => self.allocate(self.size(ty))?,
        };
        self.locals.insert(local, address);
        let Some(init) = init else { return Ok(address) };
        if init.zero_fill {
            self.store(Location { address, ty, bits: None }, &Value::zeros(self.size(ty)))?;
        }
        body[init.values].iter().try_for_each(|part| self.initialize_part(address, part))?;
        Ok(address)
    }

    pub(super) fn initialize_part(&mut self, object: Address, part: &InitValue) -> Outcome<()> {
        let address = object.plus(part.offset);
        if part.bits.is_none() {
            return self.initialize(address, part.value);
        }
        let (ty, value) = (self.body[part.value].ty, self.value(part.value)?);
        self.store(Location { address, ty, bits: part.bits }, &value)
    }

    /// Makes the expression's value at `address`.
    pub(super) fn initialize(&mut self, address: Address, id: ExprId) -> Outcome<()> {
        let expr = &self.body[id];
        match expr.kind {
            // A large table is nothing but these.
            ExprKind::Constant(bits) => {
                let value = Value::from_bits(bits, self.size(expr.ty));
                return self.write(address, &value, value.len());
            }
            _ if !expr.ty.is_aggregate() || !self.environment.is_cpp() => {}
            _ if let Some(local) = self.made_in(id) => {
                self.destinations.insert(local, address);
            }
            ExprKind::Call { callee, arguments } => {
                return self.call(callee, arguments, Some(address)).map(drop);
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let arm = if self.bits(condition)? != 0 { then } else { otherwise };
                return self.initialize(address, arm);
            }
            ExprKind::Sequence { statements, value } => {
                self.statements(&self.body[statements])?;
                return self.initialize(address, value);
            }
            ExprKind::Convert(operand) => return self.initialize(address, operand),
            _ => {}
        }
        let value = self.value(id)?;
        self.store(Location { address, ty: expr.ty, bits: None }, &value)
    }

    /// The temporary in which the expression makes its value.
    fn made_in(&self, id: ExprId) -> Option<LocalId> {
        match self.body[id].kind {
            ExprKind::Sequence { value, .. } => self.made_in(value),
            _ => self.loaded_local(id, Home::Elided),
        }
    }

    /// The local that the expression loads, if it has that home.
    fn loaded_local(&self, id: ExprId, home: Home) -> Option<LocalId> {
        let ExprKind::Load(place) = self.body[id].kind else { return None };
        let (PlaceKind::Local(local) | PlaceKind::Temporary { local, .. }) = self.body[place].kind
        else {
            return None;
        };
        (self.body[local].home == home).then_some(local)
    }

    /// A class is passed as the address of the object that becomes the parameter.
    fn argument(&mut self, id: ExprId) -> Outcome<Value> {
        let expr = &self.body[id];
        let address = match expr.kind {
            _ if !expr.ty.is_aggregate() => return self.value(id),
            ExprKind::Load(place) if self.loaded_local(id, Home::Argument).is_some() => {
                self.address(place)?
            }
            _ => {
                let address = self.allocate(self.size(expr.ty))?;
                self.initialize(address, id)?;
                address
            }
        };
        Ok(Value::from_address(address, self.environment.pointer_size()))
    }

    /// Gives the function's result, unless it is to be made at a `destination`.
    pub(super) fn call(
        &mut self,
        callee: CalleeId,
        arguments: List<ExprId>,
        destination: Option<Address>,
    ) -> Outcome<Value> {
        let Callee { target, result: ty, .. } = self.body[callee];
        let CallTarget::User(key) = target else { return Err(Stop::NotConstant) };
        let arguments =
            self.body[arguments].iter().map(|&it| self.argument(it)).collect::<Outcome<_>>()?;
        let height = self.memory.height();
        let result = destination.map_or_else(|| self.allocate(self.size(ty)), Ok)?;
        let (db, node, memory) = (self.db, self.node, &mut *self.memory);
        self.environment.enter(key, arguments, node, |environment, function, arguments| {
            memory.add_constants(function.statics);
            let mut inner = Evaluator::new(db, environment, memory, function.body, node);
            match inner.run_function(arguments, result) {
                Ok(()) => require(ty == Type::VOID),
                Err(Stop::Return) => Ok(()),
                Err(stop) => Err(stop),
            }
        })?;
        let value = self.read(result, if destination.is_some() { 0 } else { self.size(ty) });
        self.memory.unwind(height);
        value
    }

    fn run_function(&mut self, arguments: Vec<Value>, result: Address) -> Outcome<()> {
        self.result = Some(result);
        for (&param, argument) in self.body.params.iter().zip(arguments) {
            let address = match self.body[param].ty.is_aggregate() {
                true => argument.address(),
                false => self.memory.push(argument, true),
            };
            self.locals.insert(param, address);
        }
        self.statements(&self.body[self.body.statements])
    }
}
