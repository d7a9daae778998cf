//! Names, members and the other expressions that mean more in C++ than in C.

use querk_base::{Code, Db};
use querk_syntax::ast::{self, Segment};
use querk_syntax::{Name, NodeId, sym};

use crate::check::Operand;
use crate::check::cpp::Checker;
use crate::check::cpp::calls::overloads::{CallRequest, OverloadChoice};
use crate::check::cpp::calls::resolution::Given;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::names::lookup::Found;
use crate::check::records::find_field;
use crate::qualified::Qualified;
use crate::types::{Scalar, Type, TypeKind};

/// Each index variable, and the built-in function that gives its components.
const INDEX_VARIABLES: [(&str, &str); 4] = [
    ("threadIdx", "get_local_id"),
    ("blockIdx", "get_group_id"),
    ("blockDim", "get_local_size"),
    ("gridDim", "get_num_groups"),
];

pub(crate) fn index_function(db: &dyn Db, variable: Name) -> Option<&'static str> {
    INDEX_VARIABLES
        .iter()
        .find(|(name, _)| *name == variable.text(db))
        .map(|&(_, function)| function)
}

impl<'db> Checker<'db> {
    /// None for an expression that means what it does in C.
    pub(crate) fn cpp_operand(&mut self, id: ast::ExprId) -> Option<Operand> {
        use ast::ExprKind as Syntax;
        let ast = self.ast;
        let ast::Expr { kind, node } = ast[id];

        self.context_mut().node = node;
        Some(match kind {
            Syntax::Name(name) => self.path_operand(&[Segment { name, arguments: None, node }]),
            Syntax::Path(path) => self.path_operand(&ast[path]),
            Syntax::Call { callee, arguments } => self.cpp_call(callee, &ast[arguments], node),
            Syntax::Assign(op, target, value) => self.cpp_assignment(op, target, value, node),
            Syntax::Comma(operands) => self.cpp_comma(&ast[operands], node),
            Syntax::Conditional { condition, then: Some(then), otherwise } => {
                self.cpp_conditional([condition, then, otherwise], node)
            }
            Syntax::Member { .. } | Syntax::MemberPath { .. } => match self.member_of(id) {
                Ok((object, found, segment)) => self.member_operand(object, found, segment, node),
                Err(operand) => operand,
            },
            Syntax::Index { base, index } => {
                let operands = [self.operand(base), self.operand(index)];
                self.overloaded_on("[]", &operands, node)
                    .unwrap_or_else(|| self.plain_index(operands, node))
            }
            Syntax::Cast { ty, operand } => {
                let to = self.type_name(ty);
                self.cpp_cast(to, operand, node)
            }
            Syntax::ThroughMember { .. } => self.through_member(id, node),
            Syntax::Construct { ty, initializer } => {
                let ty = match self.bare_template(&ast[ty].specifiers) {
                    Some(template) => {
                        self.class_for_initializer(template, Some(initializer), node).into()
                    }
                    None => self.type_name(ty),
                };
                if let Some(kind) = ty.reference {
                    let pointer = self.whole_value(ty, initializer);
                    return Some(self.follow(pointer, kind, node));
                }
                let is_sound = ty.ty == Type::VOID || self.require_complete(ty.ty, node);
                let value =
                    if is_sound { self.whole_value(ty, initializer) } else { self.missing(node) };
                Operand::Value(self.detached(value))
            }
            Syntax::AsType { operand, ty } => {
                let (value, to) = (self.value(operand), self.type_name(ty).ty);
                Operand::Value(self.bit_cast(value, to, node))
            }
            Syntax::This => match self.this_pointer(node) {
                Some(pointer) => Operand::Value(self.detached(pointer)),
                None => Operand::Value(self.fail(
                    Code::InvalidOperands,
                    "there is no `this` here",
                    node,
                )),
            },
            Syntax::Lambda(lambda) => self.lambda(&ast[lambda], node),
            Syntax::Expansion { .. } => self.lone_expansion(id, node),
            Syntax::Fold(fold) => self.fold(&ast[fold], node),
            Syntax::PackSize(name) => self.pack_size(name, node),
            Syntax::Null => {
                Operand::Value(self.constant(0, self.generic_pointer(Type::NOTHING.into()), node))
            }
            _ => return None,
        })
    }

    fn plain_index(&mut self, [base, index]: [Operand; 2], node: NodeId) -> Operand {
        let base = match class_of(self.db, self.operand_type(base)) {
            Some(_) => {
                let object = self.load(base);
                Operand::Value(self.without_class(object))
            }
            None => base,
        };
        let index = self.load(index);
        let index = self.without_class(index);
        if !self.type_of(index).is_pointer() {
            return self.element(base, index, node);
        }
        // In `i[p]` too, the left operand comes first.
        let (mark, number) = (self.statements.len(), self.load(base));
        let number = self.spill(number);
        let (pointer, number) = (self.sequence(mark, index, node), self.load_local(number));
        self.element(Operand::Value(pointer), number, node)
    }

    /// Checks an expression, unless it has a meaning only once its type is known.
    pub(crate) fn operand_with_own_type(&mut self, id: ast::ExprId) -> Option<Operand> {
        let is_designated = matches!(self.ast[id].kind, ast::ExprKind::Designated { .. });
        match (!is_designated).then(|| self.given(id))? {
            Given::Operand(operand) => Some(operand),
            Given::List(_) => None,
        }
    }

    /// The one expression of an initialiser, without the brackets that may be around it.
    pub(super) fn unwrapped(&self, initializer: ast::ExprId) -> ast::ExprId {
        match self.ast[initializer].kind {
            ast::ExprKind::Arguments(list) | ast::ExprKind::InitializerList(list) => {
                self.only_element(list).unwrap_or(initializer)
            }
            _ => initializer,
        }
    }

    pub(crate) fn single_given(&mut self, initializer: ast::ExprId) -> Given {
        self.given(self.unwrapped(initializer))
    }

    pub(crate) fn last_name(&self, id: ast::ExprId) -> Name {
        match self.ast[id].kind {
            ast::ExprKind::Name(name) => name,
            ast::ExprKind::Path(path) => self.ast[path].last().map_or(sym::EMPTY, |it| it.name),
            _ => sym::EMPTY,
        }
    }

    fn path_operand(&mut self, path: &[Segment]) -> Operand {
        let resolved = self.try_resolve(path);
        self.resolved_operand(path, resolved)
    }

    pub(crate) fn resolved_operand(
        &mut self,
        path: &[Segment],
        resolved: Result<Found<'db>, usize>,
    ) -> Operand {
        let Segment { name, node, .. } = path[path.len() - 1];
        match resolved {
            Ok(Found::Field(owner)) if let Some(this) = self.this_as_named(path) => {
                self.field_of(this, owner, name, node)
            }
            Ok(found) => self.found_operand(found, name, node),
            Err(_) if index_function(self.db, name).is_some() => self.index_variable(name, node),
            Err(_)
                if matches!(
                    name.text(self.db),
                    "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__"
                ) =>
            {
                self.string(
                    format!("{}\0", self.context().site.scope.name(self.db).text(self.db))
                        .into_bytes(),
                    node,
                )
            }
            Err(index) => {
                self.report_undeclared(&path[..=index], index + 1 < path.len());
                if path.len() == 1 {
                    self.mark_broken(name);
                }
                Operand::Value(self.missing(node))
            }
        }
    }

    /// An index variable as a whole, which a function of the headers gives.
    fn index_variable(&mut self, name: Name, node: NodeId) -> Operand {
        let decls = self.functions_anywhere(
            Qualified::GLOBAL,
            Name::new(self.db, &format!("__hip_{}", name.text(self.db))),
            node,
        );
        match self.choose_among(&decls, CallRequest::new(&[], node)) {
            OverloadChoice::Best(best) => self.call_head(&best.head, None, &[], node),
            _ => Operand::Value(self.fail(
                Code::UndeclaredName,
                format!("`{}` is not declared", name.text(self.db)),
                node,
            )),
        }
    }

    /// `threadIdx.x` and its like, which are too common to go through a struct.
    fn index_component(
        &mut self,
        base: ast::ExprId,
        member: Name,
        node: NodeId,
    ) -> Option<Operand> {
        let ast::ExprKind::Name(variable) = self.ast[base].kind else { return None };
        let function = Name::new(self.db, index_function(self.db, variable)?);
        let axis = ["x", "y", "z"].iter().position(|&axis| axis == member.text(self.db))?;
        if self.find(variable, node).is_some() {
            return None;
        }
        let unsigned = Type::scalar(Scalar::UInt);
        let axis = self.constant(axis as u64, unsigned, node);
        let index = self.call_builtin(function, &mut [axis], node)?;
        Some(Operand::Value(self.convert(index, unsigned)))
    }

    pub(crate) fn found_operand(&mut self, found: Found<'db>, name: Name, node: NodeId) -> Operand {
        let (code, message) = match found {
            Found::Local => return self.name(name, node),
            Found::OuterVariable(ty) => return self.outer_variable(name, ty, node),
            Found::Constant(ty, bits) => return Operand::Value(self.constant(bits, ty, node)),
            Found::Variable(decl, arguments) => {
                return self.variable_operand(&decl, arguments.as_deref(), node);
            }
            Found::Broken => return Operand::Value(self.missing(node)),
            Found::Field(owner)
                if super::lambdas::is_closure(self.db, owner)
                    && let Some(this) = self.context().this =>
            {
                let closure = self.load_local(this);
                let closure = self.deref(closure, node);
                return self.field_of(closure, owner, name, node);
            }
            Found::Field(owner) => match self.this_object(node) {
                Some(this)
                    if self
                        .distance(self.operand_type(this), Type::class(self.db, owner), node)
                        .is_some() =>
                {
                    return self.field_of(this, owner, name, node);
                }
                _ if self.context().site.scope == owner => {
                    return self.operand_beyond(
                        "lists in braces that leave out a member whose default uses another",
                        node,
                    );
                }
                _ => (
                    Code::InvalidOperands,
                    format!("the member `{}` needs an object", name.text(self.db)),
                ),
            },
            Found::HostFunction => (
                Code::InvalidCall,
                format!("`{}` is a function of the host; mark it `__device__`", name.text(self.db)),
            ),
            found @ Found::Functions(..) => return self.function_operand(found, name, node),
            Found::Namespace(_) => {
                (Code::Syntax, format!("`{}` is a namespace, not a value", name.text(self.db)))
            }
            Found::Type(_) => {
                (Code::Syntax, format!("`{}` is a type, not a value", name.text(self.db)))
            }
            Found::ClassTemplate(_) | Found::AliasTemplate(_) => {
                (Code::Syntax, format!("`{}` is a template, not a value", name.text(self.db)))
            }
        };
        Operand::Value(self.fail(code, message, node))
    }

    pub(crate) fn this_object(&mut self, node: NodeId) -> Option<Operand> {
        let this = self.this_pointer(node)?;
        Some(self.deref(this, node))
    }

    /// `*this` as the base that qualifies a member's name, if there is such a base.
    pub(crate) fn this_as_named(&mut self, path: &[Segment]) -> Option<Operand> {
        let (last, qualifier) = path.split_last().filter(|it| !it.1.is_empty())?;
        let (this, class) = (self.this_object(last.node)?, self.resolve_scope(qualifier)?);
        self.distance(self.operand_type(this), Type::class(self.db, class), last.node)?;
        Some(self.as_named_class(this, class))
    }

    /// The object of a `.` or `->`, and the member that is named. The error is the finished
    /// operand, where no class is involved.
    pub(crate) fn member_of(
        &mut self,
        id: ast::ExprId,
    ) -> Result<(Operand, Found<'db>, Segment), Operand> {
        let ast::Expr { kind, node } = self.ast[id];
        let (base, path, is_arrow) = match kind {
            ast::ExprKind::Member { base, name, is_arrow } => {
                (base, vec![Segment { name, arguments: None, node: node.last_token() }], is_arrow)
            }
            ast::ExprKind::MemberPath { base, path, is_arrow } => {
                (base, self.ast[path].to_vec(), is_arrow)
            }
            _ => return Err(self.operand(id)),
        };
        let (&segment, qualifier) = path.split_last().expect("a path has a name");
        if let Some(component) = self.index_component(base, segment.name, node) {
            return Err(component);
        }
        let object = self.object_before_member(base, is_arrow, node);
        let ty = self.operand_type(object);
        let class = if qualifier.is_empty() {
            class_of(self.db, ty)
        } else {
            self.resolve_scope(qualifier)
        };
        let class =
            class.filter(|&class| self.distance(ty, Type::class(self.db, class), node).is_some());
        match class.and_then(|class| self.find_in_class(class, segment.name, segment.node)) {
            Some(found) => {
                self.note_member(ty, segment.name, segment.node);
                class
                    .into_iter()
                    .for_each(|class| self.insist_on_access(class, segment.name, node));
                let object = class.map_or(object, |class| self.as_named_class(object, class));
                Ok((object, self.with_arguments(found, segment), segment))
            }
            None => Err(self.named_part(object, segment.name, is_arrow, node)),
        }
    }

    pub(crate) fn object_before_member(
        &mut self,
        base: ast::ExprId,
        is_arrow: bool,
        node: NodeId,
    ) -> Operand {
        let object = self.operand(base);
        if !is_arrow {
            return object;
        }
        let pointer = self.arrow_pointer(object, node);
        self.deref(pointer, self.body[pointer].node)
    }

    pub(crate) fn member_operand(
        &mut self,
        object: Operand,
        found: Found<'db>,
        segment: Segment,
        node: NodeId,
    ) -> Operand {
        match found {
            Found::Field(owner) => self.field_of(object, owner, segment.name, node),
            found => self.member_without_object(object, found, segment, node),
        }
    }

    pub(super) fn field_of(
        &mut self,
        object: Operand,
        owner: Qualified,
        name: Name,
        node: NodeId,
    ) -> Operand {
        let layout = self.layout(owner, node);
        let field = layout.as_ref().and_then(|layout| match layout.ty.kind(self.db) {
            TypeKind::Record(record) => find_field(self.db, record, name),
            _ => None,
        });
        let (Some(layout), Some(field), Some(object)) = (layout, field, self.object(object)) else {
            return Operand::Value(self.fail(
                Code::UnknownMember,
                format!("`{}` is not defined yet", owner.display(self.db)),
                node,
            ));
        };
        self.note_field_use(layout.ty, name, node);
        let object = self.as_base(object, layout.ty);
        let member = self.field_place(object, field, node);
        match (member, field.ty.reference) {
            (_, Some(_)) => {
                let pointer = self.load(member);
                self.deref(pointer, node)
            }
            (Operand::Place(place), None) => {
                self.body.places[place].is_const &= !layout.mutable.contains(&name);
                member
            }
            _ => member,
        }
    }
}
