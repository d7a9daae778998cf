//! Objects and their parts: variables, `*`, `[]`, `.`, `->` and `&`, and reading from them.

use querk_base::Code;
use querk_syntax::ast::{self, AddressSpace};
use querk_syntax::{Name, NodeId, sym};

use super::records::find_field;
use super::{Checker, Operand};
use crate::entities::Entity;
use crate::tree::{
    ExprId, ExprKind, Init, InitValue, LocalId, Place, PlaceId, PlaceKind, StmtKind,
};
use crate::types::{Field, Pointer, QualType, Type, TypeKind};

/// The alignment of an address that is `offset` past a multiple of `align`.
fn align_at(align: u32, offset: u64) -> u8 {
    1 << (u64::from(align) | offset | 128).trailing_zeros()
}

impl Checker<'_> {
    /// A place with the alignment of its type.
    pub(super) fn whole_object(&mut self, kind: PlaceKind, ty: QualType, node: NodeId) -> Operand {
        self.add_place(Place {
            kind,
            ty: ty.ty,
            space: ty.space.unwrap_or(AddressSpace::Private),
            align: align_at(ty.align(self.db), 0),
            is_const: ty.is_const,
            is_volatile: ty.is_volatile,
            node,
        })
    }

    #[inline]
    pub(super) fn add_place(&mut self, place: Place) -> Operand {
        if place.ty.is_error() {
            return Operand::Value(self.missing(place.node));
        }
        Operand::Place(self.body.places.alloc(place))
    }

    pub(super) fn local_place(&mut self, id: LocalId, is_const: bool, node: NodeId) -> Operand {
        let local = &self.body[id];
        self.add_place(Place {
            kind: PlaceKind::Local(id),
            ty: local.ty,
            space: local.space,
            align: align_at(local.align, 0),
            is_const,
            is_volatile: local.is_volatile,
            node,
        })
    }

    /// The private space is left out, so that `typeof` can declare a variable anywhere.
    pub(super) fn place_type(&self, id: PlaceId) -> QualType {
        let Place { ty, space, is_const, is_volatile, .. } = self.body[id];
        let space = Some(space).filter(|&space| space != AddressSpace::Private);
        QualType { space, is_const, is_volatile, ..ty.into() }
    }

    pub(super) fn single_value(&mut self, value: ExprId) -> Init {
        Init {
            zero_fill: false,
            values: self.body.init_values.alloc(&[InitValue { offset: 0, value, bits: None }]),
        }
    }

    /// Gives a value an object, so that it can have parts.
    pub(super) fn materialize(&mut self, operand: Operand) -> Operand {
        let Operand::Value(value) = operand else { return operand };
        let (ty, node) = (self.type_of(value), self.body[value].node);
        let (local, init) = (self.add_local(None, ty.into(), node), self.single_value(value));
        self.whole_object(
            PlaceKind::Temporary { local, init },
            QualType { is_const: true, ..ty.into() },
            node,
        )
    }

    /// Emits a statement that keeps `value` in a new local.
    pub(super) fn spill(&mut self, value: ExprId) -> LocalId {
        let node = self.body[value].node;
        let (local, init) =
            (self.add_local(None, self.type_of(value).into(), node), self.single_value(value));
        self.emit(StmtKind::Declare { local, init: Some(init) }, node);
        local
    }

    pub(super) fn load_local(&mut self, local: LocalId) -> ExprId {
        let place = self.local_place(local, false, self.body[local].node);
        self.load(place)
    }

    /// The value of an operand. An array gives the address of its first element.
    #[inline]
    pub(super) fn load(&mut self, operand: Operand) -> ExprId {
        match operand {
            Operand::Value(value) => value,
            Operand::Place(place) => self.load_place(place),
        }
    }

    fn load_place(&mut self, id: PlaceId) -> ExprId {
        let Place { ty, node, .. } = self.body[id];
        match ty.kind(self.db) {
            TypeKind::Array { element, .. } => return self.address(id, *element, node),
            TypeKind::Function(_) => return self.address(id, ty, node),
            TypeKind::Incomplete(_) => {
                self.require_complete(ty, node);
                return self.missing(node);
            }
            TypeKind::Void => {
                let pointer = self.address(id, ty, node);
                return self.convert(pointer, Type::VOID);
            }
            _ => {}
        }
        if let Some(bits) = self.known_value(id) {
            return self.constant(bits, ty, node);
        }
        self.check_half(ty, node);
        self.read_no_padding(id);
        self.add(ExprKind::Load(id), ty, node)
    }

    /// The value of a constant variable, which C would not let stand in a constant expression but
    /// OpenCL code relies on.
    fn known_value(&mut self, id: PlaceId) -> Option<u64> {
        let place = self.body[id];
        match place.kind {
            PlaceKind::Local(local) if place.is_const => {
                match self.lookup(self.body[local].name?)? {
                    Entity::Local { id, value, .. } if id == local => value,
                    _ => None,
                }
            }
            PlaceKind::Static(key)
                if self.is_cpp()
                    && let Some(bits) = self.known_variable(key) =>
            {
                Some(bits)
            }
            PlaceKind::Static(wanted) => {
                let name = *self.item.tokens(self.db).get(*place.node.tokens().start())?;
                match self.lookup(name)? {
                    Entity::Static { key, value, .. } if key == wanted => value,
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn address(&mut self, id: PlaceId, pointee: Type, node: NodeId) -> ExprId {
        // A function is only ever reached through its address.
        if let (PlaceKind::Deref(pointer), Some(_)) =
            (self.body[id].kind, pointee.as_function(self.db))
        {
            return self.detached(pointer);
        }
        let mut root = id;
        while let PlaceKind::Field { base, .. } = self.body[root].kind {
            root = base;
        }
        if let PlaceKind::Local(local) | PlaceKind::Temporary { local, .. } = self.body[root].kind {
            self.body.locals[local].is_address_taken = true;
        }
        let pointee = QualType { ty: pointee, ..self.place_type(id) };
        let ty = self.pointer_to(pointee);
        self.add(ExprKind::AddressOf(id), ty, node)
    }

    pub(super) fn address_of(&mut self, operand: Operand, node: NodeId) -> ExprId {
        let operand = self.lvalue(operand);
        let ty = self.operand_type(operand);
        let message = match operand {
            Operand::Value(value) if ty.is_error() => return value,
            Operand::Value(_) => "this is a value, and has no address".to_owned(),
            _ if matches!(ty.kind(self.db), TypeKind::Image(..) | TypeKind::Sampler) => {
                format!("there are no pointers to `{}`", self.show(ty))
            }
            Operand::Place(place) => match self.body[place].kind {
                PlaceKind::Lanes { .. } | PlaceKind::DynamicLane { .. } => {
                    "a vector's component has no address".to_owned()
                }
                PlaceKind::BitField { .. } => "a bit-field has no address".to_owned(),
                _ => return self.address(place, ty, node),
            },
        };
        self.fail(Code::InvalidOperands, message, node)
    }

    fn pointee(&mut self, pointer: &Pointer) -> QualType {
        QualType { ty: self.complete(pointer.pointee.ty), ..pointer.pointee }
    }

    pub(super) fn deref(&mut self, pointer: ExprId, node: NodeId) -> Operand {
        let ty = self.type_of(pointer);
        match ty.as_pointer(self.db) {
            Some(target) => {
                let pointee = self.pointee(target);
                let place = self.whole_object(PlaceKind::Deref(pointer), pointee, node);
                self.limit_alignment(place, pointer, 0)
            }
            None if ty.is_error() => Operand::Value(pointer),
            None => Operand::Value(self.fail(
                Code::InvalidOperands,
                format!("`{}` is not a pointer", self.show(ty)),
                node,
            )),
        }
    }

    /// An element of an array in a packed struct is less aligned than its type says.
    fn limit_alignment(&mut self, element: Operand, pointer: ExprId, stride: u64) -> Operand {
        if let Operand::Place(element) = element {
            let mut align = align_at(self.body[element].align.into(), stride);
            if let ExprKind::AddressOf(array) = self.body[pointer].kind {
                align = align.min(self.body[array].align);
            }
            self.body.places[element].align = align;
        }
        element
    }

    /// The size of what a pointer points to, or none after an error. That of `void` is 1.
    pub(super) fn stride(&mut self, pointer: &Pointer, node: NodeId) -> Option<u32> {
        match self.pointee(pointer).ty {
            ty if ty == Type::VOID => Some(1),
            ty => self.require_complete(ty, node).then(|| ty.size(self.db) as u32),
        }
    }

    pub(super) fn index(&mut self, base: ast::ExprId, index: ast::ExprId, node: NodeId) -> Operand {
        let base = self.operand(base);
        let index = self.value(index);
        self.element(base, index, node)
    }

    pub(super) fn element(&mut self, base: Operand, index: ExprId, node: NodeId) -> Operand {
        if self.operand_type(base).is_vector() && self.type_of(index).is_integer() {
            return self.vector_index(base, index, node);
        }
        let base = self.load(base);
        let (first, second) = (self.type_of(base), self.type_of(index));
        let (pointer, target, index) = match (first.as_pointer(self.db), second.as_pointer(self.db))
        {
            (Some(target), None) if second.is_integer() => (base, target, index),
            (None, Some(target)) if first.is_integer() => (index, target, base),
            _ if first.is_error() || second.is_error() => {
                return Operand::Value(self.missing(node));
            }
            _ => {
                let message =
                    format!("cannot index `{}` with `{}`", self.show(first), self.show(second));
                return Operand::Value(self.fail(Code::InvalidOperands, message, node));
            }
        };
        let pointee = self.pointee(target);
        if !self.require_complete(pointee.ty, node) {
            return Operand::Value(self.missing(node));
        }
        let index = self.convert(index, Type::scalar(self.index_scalar()));
        let place = self.whole_object(PlaceKind::Index { pointer, index }, pointee, node);
        self.limit_alignment(place, pointer, pointee.ty.size(self.db))
    }

    pub(super) fn member_access(
        &mut self,
        base: ast::ExprId,
        name: Name,
        is_arrow: bool,
        node: NodeId,
    ) -> Operand {
        let mut base = self.operand(base);
        if is_arrow {
            let pointer = self.load(base);
            base = self.deref(pointer, self.body[pointer].node);
        }
        self.named_part(base, name, is_arrow, node)
    }

    /// A field or a swizzle of `base`, which is already past any `->`.
    pub(super) fn named_part(
        &mut self,
        base: Operand,
        name: Name,
        is_arrow: bool,
        node: NodeId,
    ) -> Operand {
        let ty = self.operand_type(base);
        self.note_member(ty, name, node.last_token());
        let field = match ty.kind(self.db) {
            TypeKind::Error => return base,
            _ if name == sym::EMPTY => return Operand::Value(self.missing(node)),
            TypeKind::Vector(..) => return self.swizzle(base, name, node),
            TypeKind::Record(record) => find_field(self.db, record, name),
            _ => None,
        };
        let Some(field) = field else {
            let message = match ty.kind(self.db) {
                TypeKind::Pointer(_) if !is_arrow => {
                    format!("`{}` is a pointer; use `->`", self.show(ty))
                }
                TypeKind::Incomplete(_) => format!("`{}` is not defined yet", self.show(ty)),
                _ => format!("`{}` has no member `{}`", self.show(ty), name.text(self.db)),
            };
            return Operand::Value(self.fail(Code::UnknownMember, message, node.last_token()));
        };
        let Operand::Place(base) = self.materialize(base) else { return base };
        self.field_place(base, field, node)
    }

    pub(super) fn field_place(&mut self, base: PlaceId, field: Field, node: NodeId) -> Operand {
        let outer = self.body[base];
        self.add_place(Place {
            kind: match field.bits {
                Some(bits) => PlaceKind::BitField { base, offset: field.offset as u32, bits },
                None => PlaceKind::Field { base, offset: field.offset as u32 },
            },
            ty: field.ty.ty,
            space: outer.space,
            align: align_at(outer.align.into(), field.offset),
            is_const: outer.is_const || field.ty.is_const,
            is_volatile: outer.is_volatile || field.ty.is_volatile,
            node,
        })
    }
}
