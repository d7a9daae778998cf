//! The expressions that hand on an object where C has only a value: commas and long chains. Also the
//! order of an assignment's operands, and what `decltype` makes of it all.

use querk_syntax::Name;
use querk_syntax::ast::{self, Reference, Segment};
use querk_syntax::{NodeId, sym};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::Operand;
use crate::check::cpp::Checker;
use crate::check::cpp::names::lookup::Found;
use crate::check::records::find_field;
use crate::entities::Entity;
use crate::tree::{ExprId, ExprKind, Home, LocalId, PlaceId, PlaceKind};
use crate::types::{QualType, TypeKind};

/// What the tree does not show of a function's values and objects.
#[derive(Default)]
pub(crate) struct Categories {
    /// Objects that an rvalue reference leads to.
    pub(super) expiring: FxHashSet<PlaceId>,
    /// The `Sequence`s of commas, and the folded arms of `?:`, with the objects that they stand for.
    pub(crate) hidden_places: FxHashMap<ExprId, PlaceId>,
    /// The calls that return a `const` class.
    pub(crate) const_results: FxHashSet<ExprId>,
    /// The locals that are declared with `&&`.
    pub(crate) rvalue_references: FxHashSet<LocalId>,
    /// The references that stand for structured bindings or captures, with what `decltype` says of them.
    pub(crate) bindings: FxHashMap<LocalId, QualType>,
}

impl<'db> Checker<'db> {
    pub(crate) fn cpp_comma(&mut self, operands: &[ast::ExprId], node: NodeId) -> Operand {
        let mark = self.statements.len();
        let mut result = self.operand(operands[0]);
        for &next in &operands[1..] {
            let next = self.operand(next);
            result = self.comma_of(result, next, node);
        }
        self.after_statements(mark, result, node)
    }

    /// It may emit statements.
    pub(crate) fn comma_of(&mut self, left: Operand, right: Operand, node: NodeId) -> Operand {
        self.overloaded_on(",", &[left, right], node).unwrap_or_else(|| {
            self.discard(left);
            right
        })
    }

    /// The statements that were emitted since `mark`, and then `operand` in its own category.
    pub(crate) fn after_statements(
        &mut self,
        mark: usize,
        operand: Operand,
        node: NodeId,
    ) -> Operand {
        if self.statements.len() == mark {
            return operand;
        }
        if let Operand::Place(place) = operand
            && self.body[place].ty.as_scalar().is_none()
        {
            let address = self.address_of(operand, node);
            let address = self.sequence(mark, address, node);
            return self.follow(address, self.category_of(place), node);
        }
        // A scalar's address is taken only if it turns out to be wanted.
        let value = self.load(operand);
        let sequence = self.sequence(mark, value, node);
        if let Some(place) = self.underlying_place(value) {
            self.context_mut().categories.hidden_places.insert(sequence, place);
        }
        Operand::Value(sequence)
    }

    /// The kind of reference that leads to the place.
    pub(super) fn category_of(&self, place: PlaceId) -> Reference {
        if self.is_temporary(place) { Reference::Rvalue } else { Reference::Lvalue }
    }

    /// Emits the evaluation of a value, and gives a shallow expression that C++ sees alike.
    pub(crate) fn kept_with_category(&mut self, value: ExprId) -> ExprId {
        let node = self.body[value].node;
        let Some(place) = self.underlying_place(value) else {
            // The value would be made in one place and used in another.
            let ty = self.type_of(value);
            if self.needs_destruction(ty, node) || self.has_copy_constructor(ty, node) {
                self.beyond(
                    "chains of so many operators on a class that copies or destroys itself",
                    node,
                );
            }
            let local = self.spill(value);
            let value = self.load_local(local);
            return self.detached(value);
        };
        let address = self.address_of(Operand::Value(value), node);
        let address = self.spill(address);
        let address = self.load_local(address);
        let object = self.follow(address, self.category_of(place), node);
        self.load(object)
    }

    /// Rewrites the call of an assignment operator, whose right operand C++17 evaluates first.
    pub(crate) fn evaluate_right_first(&mut self, result: Operand) {
        let call = match result {
            Operand::Value(call) => call,
            Operand::Place(place) if let PlaceKind::Deref(call) = self.body[place].kind => call,
            Operand::Place(_) => return,
        };
        let whole = self.body[call];
        if let ExprKind::Call { callee, arguments } = whole.kind
            && let [left, right] = self.body[arguments]
            && (self.may_have_effects(left) || self.may_have_effects(right))
        {
            let mark = self.statements.len();
            let right = self.evaluated_now(right, Home::Argument);
            let arguments = self.body.expr_lists.alloc(&[left, right]);
            let reordered = self.add(ExprKind::Call { callee, arguments }, whole.ty, whole.node);
            let sequence = self.sequence(mark, reordered, whole.node);
            self.body.exprs[call] = self.body[sequence];
        }
    }

    /// Emits the evaluation of an operand, and gives what its user reads later. A class is kept in a
    /// temporary with that home.
    pub(crate) fn evaluated_now(&mut self, value: ExprId, home: Home) -> ExprId {
        if self.type_of(value).is_aggregate()
            && self.is_new_value(value)
            && let parameter = self.in_temporary(value, home)
            && let ExprKind::Load(place) = self.body[parameter].kind
            && let PlaceKind::Temporary { local, .. } = self.body[place].kind
        {
            self.discard(Operand::Place(place));
            return self.load_local(local);
        }
        let local = self.spill(value);
        self.load_local(local)
    }

    /// Emits the right operand of one of the language's own assignments, ahead of its place.
    pub(super) fn evaluate_operand_now(&mut self, assignment: ExprId) {
        let mut kind = self.body[assignment].kind;
        if let ExprKind::Assign { place, value: operand }
        | ExprKind::Update { place, operand, .. }
        | ExprKind::UpdatePointer { place, index: operand, .. } = &mut kind
            && (self.may_have_effects(*operand) || self.finding_may_have_effects(*place))
        {
            *operand = self.evaluated_now(*operand, Home::Own);
            self.body.exprs[assignment].kind = kind;
        }
    }

    fn may_have_effects(&self, value: ExprId) -> bool {
        match self.body[value].kind {
            ExprKind::Constant(_) => false,
            ExprKind::Load(place) | ExprKind::AddressOf(place) => {
                self.finding_may_have_effects(place)
            }
            ExprKind::Convert(operand) | ExprKind::Unary(_, operand) => {
                self.may_have_effects(operand)
            }
            ExprKind::Binary(_, left, right)
            | ExprKind::PointerAdd { pointer: left, index: right, .. } => {
                self.may_have_effects(left) || self.may_have_effects(right)
            }
            _ => true,
        }
    }

    fn finding_may_have_effects(&self, place: PlaceId) -> bool {
        match self.body[place].kind {
            PlaceKind::Local(_) | PlaceKind::Static(_) => false,
            PlaceKind::Field { base, .. } | PlaceKind::BitField { base, .. } => {
                self.finding_may_have_effects(base)
            }
            PlaceKind::Deref(pointer) => self.may_have_effects(pointer),
            PlaceKind::Index { pointer, index } => {
                self.may_have_effects(pointer) || self.may_have_effects(index)
            }
            PlaceKind::Temporary { init, .. } => {
                self.body[init.values].iter().any(|it| self.may_have_effects(it.value))
            }
            PlaceKind::Lanes { .. } | PlaceKind::DynamicLane { .. } => true,
        }
    }

    /// A static member or an enumerator, whose object is evaluated all the same.
    pub(crate) fn member_without_object(
        &mut self,
        object: Operand,
        found: Found<'db>,
        segment: Segment,
        node: NodeId,
    ) -> Operand {
        let mark = self.statements.len();
        let has_effects = match object {
            Operand::Value(value) => self.may_have_effects(value),
            Operand::Place(place) => self.finding_may_have_effects(place),
        };
        if has_effects {
            self.discard(object);
        }
        let member = self.found_operand(found, segment.name, segment.node);
        self.after_statements(mark, member, node)
    }

    /// The declared type of a bare name, and otherwise the type that a function would return.
    pub(crate) fn decltype(&mut self, id: ast::ExprId) -> QualType {
        // The tree has no parentheses.
        let before = &self.item.tokens(self.db)[..*self.ast[id].node.tokens().start()];
        self.declared_or_returned(id, before.ends_with(&[sym::DECLTYPE, sym::L_PAREN]))
    }

    /// What `decltype(auto)` stands for. The expression is checked once for this, and again for its value.
    pub(crate) fn decltype_of_initializer(&mut self, id: ast::ExprId) -> QualType {
        let before = &self.item.tokens(self.db)[..*self.ast[id].node.tokens().start()];
        let is_bare = match *before {
            [.., name, sym::L_PAREN] => name.is_identifier(),
            _ => true,
        };
        self.declared_or_returned(id, is_bare)
    }

    fn declared_or_returned(&mut self, id: ast::ExprId, is_bare: bool) -> QualType {
        if let ast::ExprKind::Name(name) = self.ast[id].kind
            && self.is_inherited(name)
        {
            match self.declared_type_of_capture(name).filter(|_| is_bare) {
                Some(declared) => return declared,
                None => self
                    .beyond("this `decltype` of a name from outside a lambda", self.ast[id].node),
            }
        }

        if is_bare && let Some(declared) = self.declared_type_of(id) {
            return declared.nominal(self.db);
        }
        let operand = self.operand(id);
        let (ty, place) = match operand {
            Operand::Place(place) => (self.place_type(place).nominal(self.db), Some(place)),
            Operand::Value(value) => {
                (self.source(operand).ty.nominal(self.db), self.underlying_place(value))
            }
        };
        match (self.ast[id].kind, place) {
            (ast::ExprKind::Name(_) | ast::ExprKind::Path(_), _) if is_bare => ty,
            (ast::ExprKind::Member { .. } | ast::ExprKind::MemberPath { .. }, _) if is_bare => ty,
            (_, Some(place)) => self.reference_to(ty, self.category_of(place)),
            (_, None) => ty,
        }
    }

    pub(crate) fn declared_type_of_local(&mut self, name: Name) -> Option<QualType> {
        match self.lookup(name) {
            Some(Entity::Reference(local)) => {
                let kind = if self.context().categories.rvalue_references.contains(&local) {
                    Reference::Rvalue
                } else {
                    Reference::Lvalue
                };
                let reference = QualType { reference: Some(kind), ..self.body[local].ty.into() };
                Some(self.context().categories.bindings.get(&local).copied().unwrap_or(reference))
            }
            Some(Entity::Local { id, is_const, .. }) => Some(QualType {
                is_const,
                is_volatile: self.body[id].is_volatile,
                ..self.body[id].ty.into()
            }),
            Some(_) => None,
            None => self.declared_type_of_capture(name),
        }
    }

    /// Of a reference or a data member, which the type of its object does not show.
    fn declared_type_of(&mut self, id: ast::ExprId) -> Option<QualType> {
        let ast::Expr { kind, node } = self.ast[id];
        let (found, name) = match kind {
            ast::ExprKind::Name(name) if let Some(Entity::Reference(_)) = self.lookup(name) => {
                // This counts as a use of the name.
                self.operand(id);
                return self.declared_type_of_local(name);
            }
            ast::ExprKind::Name(name) => (self.find(name, node)?, name),
            ast::ExprKind::Path(path) => {
                (self.quietly(|it| it.try_resolve(&it.ast[path]).ok())?, self.last_name(id))
            }
            ast::ExprKind::Member { .. } | ast::ExprKind::MemberPath { .. } => {
                let (_, found, segment) = self.quietly(|it| it.member_of(id).ok())?;
                (found, segment.name)
            }
            _ => return None,
        };
        let owner = match found {
            Found::Field(owner) => owner,
            Found::OuterVariable(declared) => return Some(declared),
            _ => return None,
        };
        let TypeKind::Record(record) = self.layout(owner, node)?.ty.kind(self.db) else {
            return None;
        };
        find_field(self.db, record, name).map(|field| field.ty)
    }
}
