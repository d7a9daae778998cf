//! When temporaries die: at the end of their full expression, unless a reference keeps one.
//!
//! As in C++17, a value of a class is no object until something needs one. A `Temporary` is such an
//! object. So is a parameter, which the caller destroys as it does under the Itanium ABI. Whether a
//! value is discarded or initialises something shows only in its parent, so each full expression
//! is searched once it is complete.

use querk_syntax::NodeId;
use querk_syntax::ast;

use super::lifetimes::Alive;
use crate::check::cpp::classes::definition::class_of;
use crate::check::{Checker, Operand};
use crate::tree::{
    CallTarget, Expr, ExprId, ExprKind, Home, Init, LocalId, Piece, PlaceId, PlaceKind, StmtKind,
};
use crate::types::Type;

/// Those of one full expression that have a destructor.
#[derive(Default)]
pub(crate) struct Temporaries {
    /// In the order of their construction.
    objects: Vec<Alive>,
    guards: Vec<LocalId>,
    /// Where a statement expression has a jump.
    jump: Option<NodeId>,
}

impl Temporaries {
    pub(crate) fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }
}

impl Checker<'_> {
    /// Ends the full expression that the statements from `mark` on evaluate.
    pub(crate) fn end_full_expression(&mut self, mark: usize) {
        self.end_initializer(mark, None);
    }

    /// The same for the declaration of a variable, whose references keep their temporaries alive.
    pub(crate) fn end_initializer(&mut self, mark: usize, init: Option<Init>) {
        let mut found = Temporaries::default();
        for at in mark..self.statements.len() {
            self.find_temporaries(Piece::Stmt(self.statements[at]), &mut found);
        }
        if found.is_empty() {
            return;
        }
        let mut kept = Vec::new();
        init.into_iter().for_each(|init| self.add_bound_by(init, &mut kept));
        let is_kept = |it: &mut Alive| matches!(it, Alive::Local(local) | Alive::Guarded { local, .. } if kept.contains(local));
        let lasting: Vec<Alive> = found.objects.extract_if(.., is_kept).collect();
        let statements: Vec<_> = self.statements.drain(mark..).collect();
        self.with_temporaries(&found, |it| it.statements.extend(statements));
        lasting.into_iter().for_each(|object| self.begin_life(object, self.context().node));
    }

    /// A condition or a selector as a full expression.
    pub(crate) fn full_value(&mut self, value: ExprId) -> ExprId {
        let found = self.temporaries_of(value);
        if found.is_empty() {
            return value;
        }
        let mark = self.statements.len();
        let result = self.with_temporaries(&found, |it| it.spill(value));
        let result = self.load_local(result);
        self.sequence(mark, result, self.body[value].node)
    }

    /// A full expression whose value is discarded.
    pub(crate) fn full_effect(&mut self, value: ExprId) -> ExprId {
        if !self.is_cpp() {
            return value;
        }
        self.materialize_discarded(value);
        let (found, node) = (self.temporaries_of(value), self.body[value].node);
        if found.is_empty() {
            return value;
        }
        self.as_effect(node, |it| {
            it.with_temporaries(&found, |it| it.emit(StmtKind::Expr(value), node))
        })
    }

    /// The value of a statement expression, which is worked out before the block's variables die.
    pub(crate) fn last_value(&mut self, written: ast::ExprId) -> ExprId {
        let (operand, node) = (self.operand(written), self.ast[written].node);
        let ty = self.operand_type(operand);
        let value = match class_of(self.db, ty) {
            Some(_) => self.copy(operand, ty, false, node),
            None => self.load(operand),
        };
        let found = self.temporaries_of(value);
        if ty.is_error() || found.is_empty() && !self.has_living_objects() {
            return value;
        } else if ty == Type::VOID {
            self.with_temporaries(&found, |it| it.emit(StmtKind::Expr(value), node));
            return self.add(ExprKind::Void, ty, node);
        }
        let result = self.with_temporaries(&found, |it| it.spill(value));
        self.body.locals[result].home = Home::Elided;
        self.load_local(result)
    }

    pub(super) fn temporaries_of(&mut self, value: ExprId) -> Temporaries {
        let mut found = Temporaries::default();
        if self.is_cpp() {
            self.find_temporaries(Piece::Expr(value), &mut found);
        }
        found
    }

    /// Runs `evaluate`, which emits the expression that makes the temporaries, and destroys them.
    pub(super) fn with_temporaries<T>(
        &mut self,
        temporaries: &Temporaries,
        evaluate: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if let Some(jump) = temporaries.jump.filter(|_| !temporaries.is_empty()) {
            self.beyond("jumps in an expression whose temporaries have destructors", jump);
        }
        for &guard in &temporaries.guards {
            let no = self.constant(0, Type::BOOL, self.body[guard].node);
            self.emit_declaration(guard, no);
        }
        let result = evaluate(self);
        self.destroy_in_reverse(&temporaries.objects);
        result
    }

    fn find_temporaries(&mut self, piece: Piece, found: &mut Temporaries) {
        self.materialize_operands(piece);
        let inner = self.body.pieces_of(piece);
        match piece {
            Piece::Expr(id)
                if matches!(
                    self.body[id].kind,
                    ExprKind::Logical(..) | ExprKind::Conditional { .. }
                ) =>
            {
                self.find_temporaries(inner[0], found);
                for &arm in &inner[1..] {
                    let Piece::Expr(arm) = arm else { continue };
                    self.find_in_arm(arm, found);
                }
            }
            _ => inner.into_iter().for_each(|inner| self.find_temporaries(inner, found)),
        }
        match piece {
            Piece::Place(place)
                if let PlaceKind::Temporary { local, .. } = self.body[place].kind
                    && self.body[local].home != Home::Elided
                    && let crate::tree::Local { ty, node, .. } = self.body[local]
                    && self.needs_destruction(ty, node)
                    && self.context_mut().lifetimes.settled.insert(local) =>
            {
                found.objects.push(Alive::Local(local));
            }
            Piece::Stmt(stmt)
                if matches!(
                    stmt.kind,
                    StmtKind::Return(_) | StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue
                ) =>
            {
                found.jump = Some(stmt.node);
            }
            _ => {}
        }
    }

    /// An operand that may not be evaluated. If it makes temporaries, it records that it has run.
    fn find_in_arm(&mut self, arm: ExprId, found: &mut Temporaries) {
        let earlier = found.objects.len();
        self.find_temporaries(Piece::Expr(arm), found);
        if !found.objects[earlier..].iter().any(|it| matches!(it, Alive::Local(_))) {
            return;
        }
        let node = self.body[arm].node;
        let guard = self.add_local(None, Type::BOOL.into(), node);
        found.guards.push(guard);
        for object in &mut found.objects[earlier..] {
            if let Alive::Local(local) = *object {
                *object = Alive::Guarded { local, guard };
            }
        }
        self.wrap(arm, |it, arm| {
            let (mark, yes) = (it.statements.len(), it.constant(1, Type::BOOL, node));
            let flag = it.local_place(guard, false, node);
            let raised = it.assign(None, (flag, node), yes, node);
            it.emit(StmtKind::Expr(raised), node);
            it.sequence(mark, arm, node)
        });
    }

    /// Puts what `outer` makes of an expression in its place.
    fn wrap(&mut self, id: ExprId, outer: impl FnOnce(&mut Self, ExprId) -> ExprId) {
        let inner = self.body.exprs.alloc(self.body[id]);
        let outer = outer(self, inner);
        self.body.exprs[id] = self.body[outer];
    }

    /// Gives an object to each operand that has a destructor and initialises nothing that lasts.
    fn materialize_operands(&mut self, piece: Piece) {
        match piece {
            Piece::Stmt(stmt) if let StmtKind::Expr(value) = stmt.kind => {
                self.materialize_discarded(value)
            }
            Piece::Expr(id) => match self.body[id].kind {
                ExprKind::Convert(value) if self.type_of(id) == Type::VOID => {
                    self.materialize_discarded(value)
                }
                ExprKind::Assign { value, .. } if !self.body.constructions.contains(&id) => {
                    self.materialize_discarded(value)
                }
                ExprKind::Call { callee, arguments }
                    if matches!(self.body[callee].target, CallTarget::User(_)) =>
                {
                    for at in 0..arguments.len() {
                        let argument = self.body[arguments][at];
                        if self.needs_object(argument) {
                            self.wrap(argument, |it, value| it.in_temporary(value, Home::Argument));
                        }
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn materialize_discarded(&mut self, value: ExprId) {
        if self.needs_object(value) {
            self.wrap(value, |it, value| it.in_temporary(value, Home::Own));
        }
    }

    /// The load of a new temporary that has this value.
    pub(super) fn in_temporary(&mut self, value: ExprId, home: Home) -> ExprId {
        let Expr { ty, node, .. } = self.body[value];
        let Operand::Place(place) = self.materialize(Operand::Value(value)) else { return value };
        if let PlaceKind::Temporary { local, .. } = self.body[place].kind {
            self.body.locals[local].home = home;
        }
        self.add(ExprKind::Load(place), ty, node)
    }

    fn needs_object(&mut self, value: ExprId) -> bool {
        let Expr { ty, node, .. } = self.body[value];
        ty.is_aggregate() && self.is_new_value(value) && self.needs_destruction(ty, node)
    }

    /// Whether a value of a class is made here, and not read from an object.
    pub(super) fn is_new_value(&self, value: ExprId) -> bool {
        match self.body[value].kind {
            ExprKind::Load(place) => matches!(
                self.body[place].kind,
                PlaceKind::Local(local) | PlaceKind::Temporary { local, .. } if self.body[local].home == Home::Elided
            ),
            ExprKind::Assign { .. } => false,
            ExprKind::Sequence { value, .. } | ExprKind::Conditional { then: value, .. } => {
                self.is_new_value(value)
            }
            _ => true,
        }
    }

    /// Adds the temporaries that the references in an initialiser are bound to.
    fn add_bound_by(&self, init: Init, kept: &mut Vec<LocalId>) {
        self.body[init.values].iter().for_each(|part| self.add_bound(part.value, kept));
    }

    fn add_bound(&self, value: ExprId, kept: &mut Vec<LocalId>) {
        match self.body[value].kind {
            ExprKind::Convert(value) | ExprKind::Sequence { value, .. } => {
                self.add_bound(value, kept)
            }
            ExprKind::Conditional { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| self.add_bound(arm, kept));
            }
            // A cast between a class and its base.
            ExprKind::PointerAdd { pointer, stride: 1, .. } if self.points_to_class(pointer) => {
                self.add_bound(pointer, kept);
            }
            // An array that decays is bound to nothing.
            ExprKind::AddressOf(place)
                if !self.body[place].ty.is_array()
                    || self
                        .type_of(value)
                        .as_pointer(self.db)
                        .is_some_and(|it| it.pointee.ty == self.body[place].ty) =>
            {
                self.add_holder(place, kept);
            }
            ExprKind::Load(place)
                if let PlaceKind::Temporary { local, init } = self.body[place].kind
                    && self.body[local].home == Home::Elided =>
            {
                self.add_bound_by(init, kept);
            }
            _ => {}
        }
    }

    fn points_to_class(&self, pointer: ExprId) -> bool {
        let pointer = self.type_of(pointer).as_pointer(self.db);
        pointer.is_some_and(|it| class_of(self.db, it.pointee.ty).is_some())
    }

    /// Adds the temporary that `place` is, or is a part of.
    fn add_holder(&self, place: PlaceId, kept: &mut Vec<LocalId>) {
        match self.body[place].kind {
            PlaceKind::Temporary { local, init } => {
                kept.push(local);
                self.add_bound_by(init, kept);
            }
            PlaceKind::Field { base, .. } => self.add_holder(base, kept),
            PlaceKind::Index { pointer, .. }
                if let ExprKind::AddressOf(array) = self.body[pointer].kind =>
            {
                self.add_holder(array, kept);
            }
            PlaceKind::Deref(pointer) => self.add_bound(pointer, kept),
            _ => {}
        }
    }
}
