//! Initialisers, flattened to values at byte offsets, after C99 6.7.8.

use querk_base::{Code, Db, Severity};
use querk_syntax::NodeId;
use querk_syntax::ast::{self, Designator, Reference};
use smallvec::SmallVec;

use super::cpp::Element;
use super::records::field_path;
use super::{Checker, MAX_OBJECT_SIZE, Operand};
use crate::queries::Problem;
use crate::tree::{ExprId, Init, InitValue};
use crate::types::{Bits, QualType, Scalar, Type, TypeKind};

/// For all the ranges of one initialiser together, since they can nest.
const MAX_RANGE_LEN: u64 = 1 << 20;

#[derive(Default)]
struct Flattened {
    values: SmallVec<[InitValue; 4]>,
    /// Where the furthest value ends.
    end: u64,
    overlaps: bool,
    /// How many elements its ranges have named.
    ranged: u64,
    /// The member that each union was last given, if a designator chose it.
    union_members: Vec<(Subobject, u64)>,
    /// The structs and unions that one expression has given all their members.
    copied: Vec<Subobject>,
    /// A part of one of those was to be cleared.
    splits_copy: bool,
    /// Without one, members overlap only as bit-fields, empty bases and the padding of a base do.
    has_designator: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Subobject {
    ty: Type,
    offset: u64,
    reference: Option<Reference>,
    bits: Option<Bits>,
}

impl Subobject {
    fn new(ty: Type, offset: u64) -> Subobject {
        Subobject { ty, offset, reference: None, bits: None }
    }

    /// Whether `part` is this object or lies within it.
    fn holds(self, db: &dyn Db, part: Subobject) -> bool {
        let end = |object: Subobject| object.offset + object.ty.size(db);
        self.offset <= part.offset
            && end(part) <= end(self)
            && part.ty.depth(db) <= self.ty.depth(db)
    }
}

/// An aggregate that is being filled, and the member that comes next.
#[derive(Clone, Copy)]
struct Cursor {
    object: Subobject,
    index: u64,
}

/// The aggregate whose braces are open, then those whose braces were left out.
type CursorStack = SmallVec<[Cursor; 4]>;

impl Cursor {
    fn member(self, db: &dyn Db) -> Option<Subobject> {
        let (ty, offset, bits): (QualType, u64, _) = match self.object.ty.kind(db) {
            TypeKind::Array { element, len } => {
                let len = len.unwrap_or(MAX_OBJECT_SIZE / element.size(db).max(1));
                (self.index < len)
                    .then(|| ((*element).into(), self.index * element.size(db), None))?
            }
            TypeKind::Record(record) => {
                let field = record.fields.get(usize::try_from(self.index).ok()?)?;
                // A flexible array member has no room of its own.
                let is_flexible = matches!(field.ty.ty.kind(db), TypeKind::Array { len: None, .. });
                (!is_flexible).then_some((field.ty, field.offset, field.bits))?
            }
            _ => return None,
        };
        Some(Subobject {
            ty: ty.ty,
            offset: self.object.offset + offset,
            reference: ty.reference,
            bits,
        })
    }

    fn is_union(self, db: &dyn Db) -> bool {
        matches!(self.object.ty.kind(db), TypeKind::Record(record) if record.id.is_union)
    }

    fn advance(&mut self, db: &dyn Db) {
        self.index = if self.is_union(db) { u64::MAX } else { self.index + 1 };
    }
}

impl Flattened {
    /// Forgets earlier values for an object that is initialised again.
    fn clear(&mut self, db: &dyn Db, object: Subobject) {
        if self.has_designator && object.offset < self.end && object.bits.is_none() {
            let range = object.offset..object.offset + object.ty.size(db);
            self.values.retain(|value| !range.contains(&value.offset.into()));
            self.union_members.retain(|&(union, _)| !object.holds(db, union));
            self.copied.retain(|&copy| !object.holds(db, copy));
            self.splits_copy |= self.copied.iter().any(|copy| copy.holds(db, object));
        }
    }

    fn push(&mut self, db: &dyn Db, object: Subobject, value: ExprId) {
        if object.ty.is_aggregate() {
            self.copied.push(object);
        }
        self.overlaps |= object.offset < self.end || object.bits.is_some();
        self.end = self.end.max(object.offset + object.ty.size(db));
        self.values.push(InitValue { offset: object.offset as u32, value, bits: object.bits });
    }

    fn choose(&mut self, db: &dyn Db, cursor: &mut Cursor, index: u64) {
        cursor.index = index;
        // Nothing has been written to an object beyond the end, so it has no earlier member.
        let is_untouched_first = index == 0 && cursor.object.offset >= self.end;
        if cursor.is_union(db) && !is_untouched_first {
            let chosen = self.union_members.iter().rfind(|(object, _)| *object == cursor.object);
            if chosen.map_or(0, |&(_, member)| member) != index {
                self.clear(db, cursor.object);
                self.union_members.push((cursor.object, index));
            }
        }
    }
}

fn is_char_array(db: &dyn Db, ty: Type) -> bool {
    let TypeKind::Array { element, .. } = ty.kind(db) else { return false };
    matches!(element.as_scalar(), Some(Scalar::Char | Scalar::UChar))
}

impl Checker<'_> {
    /// Also returns the type, with the length that the initialiser gives an array without one.
    pub(super) fn initializer(&mut self, ty: Type, initializer: ast::ExprId) -> (Type, Init) {
        let mut flat = Flattened::default();
        let count = self.initialize(&mut flat, Subobject::new(ty, 0), initializer);
        if flat.splits_copy && flat.has_designator {
            let message = "a list cannot replace part of a struct that this initialiser has copied";
            self.report(Code::Unsupported, message, self.ast[initializer].node);
        }
        let ty = match ty.kind(self.db) {
            // After an error the count may fall short of values that were already placed.
            TypeKind::Array { element, len: None } => Type::array(
                self.db,
                *element,
                Some(count.max(flat.end.div_ceil(element.size(self.db).max(1)))),
            ),
            _ => ty,
        };
        let covered: u64 = flat.values.iter().map(|it| self.type_of(it.value).size(self.db)).sum();
        let zero_fill = ty.is_aggregate() && (flat.overlaps || covered != ty.size(self.db));
        (ty, Init { zero_fill, values: self.body.init_values.alloc(&flat.values) })
    }

    /// Initialises all of `object`, and returns how many elements that gave an array.
    fn initialize(&mut self, flat: &mut Flattened, object: Subobject, id: ast::ExprId) -> u64 {
        let ast::Expr { kind, node } = self.ast[id];
        match kind {
            _ if let reference @ Some(_) = object.reference => {
                let pointer = self.whole_value(QualType { reference, ..object.ty.into() }, id);
                flat.push(self.db, object, pointer);
                1
            }
            _ if self.is_cpp()
                && let Some(value) = self.constructed_value(object.ty, id) =>
            {
                flat.push(self.db, object, value);
                1
            }
            ast::ExprKind::String(pieces) if is_char_array(self.db, object.ty) => {
                let bytes = self.string_bytes(pieces, node);
                self.initialize_string(flat, object, &bytes, node)
            }
            ast::ExprKind::InitializerList(elements) => {
                flat.clear(self.db, object);
                let elements = self.elements(elements);
                self.initialize_from_list(flat, object, &elements, node)
            }
            _ => {
                let value = self.value(id);
                if object.ty.is_array() && !self.type_of(value).is_error() {
                    self.report(
                        Code::InvalidInitializer,
                        "an array's initialiser needs braces",
                        node,
                    );
                } else {
                    let value = self
                        .anchored(|it| it.initialized_name(id), |it| it.first_value(value, object));
                    flat.push(self.db, object, value);
                }
                1
            }
        }
    }

    fn first_value(&mut self, value: ExprId, Subobject { ty, .. }: Subobject) -> ExprId {
        match self.is_cpp() {
            true => self.convert_implicitly(Operand::Value(value), ty, self.body[value].node),
            false => self.coerce(value, ty),
        }
    }

    /// The end of the declarator before `= initializer`, or else the initialiser itself.
    pub(super) fn initialized_name(&self, initializer: ast::ExprId) -> NodeId {
        let before = *self.token_before(initializer).tokens().start();
        match self.item.tokens(self.db)[before] {
            querk_syntax::sym::EQ => NodeId::token(before.saturating_sub(1)),
            _ => self.ast[initializer].node,
        }
    }

    /// `bytes` ends in the terminator, which is dropped if it alone does not fit.
    fn initialize_string(
        &mut self,
        flat: &mut Flattened,
        array: Subobject,
        bytes: &[u8],
        node: NodeId,
    ) -> u64 {
        let TypeKind::Array { element, len } = *array.ty.kind(self.db) else { return 0 };
        let len = len.unwrap_or(bytes.len() as u64);
        if bytes.len() as u64 > len + 1 {
            self.report(Code::ExcessInitializer, "the string is longer than the array", node);
        }
        flat.clear(self.db, array);
        for (index, &byte) in (0..len).zip(bytes) {
            let value = self.constant(byte.into(), element, node);
            flat.push(self.db, Subobject::new(element, array.offset + index), value);
        }
        len
    }

    fn initialize_from_list(
        &mut self,
        flat: &mut Flattened,
        object: Subobject,
        elements: &[Element],
        node: NodeId,
    ) -> u64 {
        let is_string = |id: ast::ExprId| matches!(self.ast[id].kind, ast::ExprKind::String(_));
        let value = match *elements {
            [only] if is_char_array(self.db, object.ty) && is_string(only.id) => {
                return self.initialize(flat, object, only.id);
            }
            [only] if self.is_cpp() && object.ty.is_record() && !is_string(only.id) => {
                let operand = self.with_element(only, Self::operand_with_own_type);
                match operand.and_then(|it| self.copy_from_list(object.ty, it, node)) {
                    Some(copy) => copy,
                    None => {
                        return self.initialize_members(flat, object, (elements, operand), node);
                    }
                }
            }
            _ if object.ty.is_aggregate() => {
                return self.initialize_members(flat, object, (elements, None), node);
            }
            _ if object.ty.is_error() => self.missing(node),
            [] => self.zero(object.ty, node),
            _ if object.ty.is_vector() => {
                let written: Vec<_> = elements.iter().map(|it| it.id).collect();
                self.vector_from(object.ty, &written, false, node)
            }
            [first, ref rest @ ..] => {
                if let Some(&excess) = rest.first() {
                    self.report_excess(object.ty, excess.id);
                }
                return self.with_element(first, |it, id| it.initialize(flat, object, id));
            }
        };
        flat.push(self.db, object, value);
        1
    }

    fn report_excess(&mut self, ty: Type, element: ast::ExprId) {
        let message = format!("there are more values than `{}` has room for", self.show(ty));
        self.report(Code::ExcessInitializer, message, self.ast[element].node);
    }

    /// `first` is the first element, if that has been checked.
    fn initialize_members(
        &mut self,
        flat: &mut Flattened,
        object: Subobject,
        (elements, mut first): (&[Element], Option<Operand>),
        node: NodeId,
    ) -> u64 {
        let mut path = CursorStack::from_slice(&[Cursor { object, index: 0 }]);
        let mut count = 0;
        let mut has_excess = false;
        for &element in elements {
            let outermost = match self.ast[element.id].kind {
                ast::ExprKind::Designated { path: designators, value } => {
                    path.truncate(1);
                    flat.has_designator = true;
                    let Some(index) =
                        self.designate(flat, &mut path, &self.ast[designators], value)
                    else {
                        return count.max(1);
                    };
                    Some(index)
                }
                _ => self.with_element(element, |it, id| {
                    it.initialize_next(flat, &mut path, id, first.take())
                }),
            };
            match outermost {
                Some(index) => count = count.max(index + 1),
                None if !std::mem::replace(&mut has_excess, true) => {
                    self.report_excess(object.ty, element.id)
                }
                None => {}
            }
        }
        if self.is_cpp() {
            for (depth, mut cursor) in path.into_iter().rev().enumerate() {
                if depth > 0 {
                    cursor.advance(self.db);
                }
                self.construct_omitted(flat, cursor, node);
            }
        }
        count
    }

    /// Gives values to the members from `cursor` on, where zeros will not do.
    fn construct_omitted(&mut self, flat: &mut Flattened, mut cursor: Cursor, node: NodeId) {
        let ty = cursor.object.ty;
        if matches!(ty.kind(self.db), TypeKind::Array { len: None, .. })
            || !self.needs_construction(ty, node)
        {
            return;
        }
        let mark = self.problems.len();
        if cursor.is_union(self.db) && cursor.index == 0 {
            cursor.index = self.member_with_default(ty, node).unwrap_or(0);
        }
        while let Some(member) = cursor.member(self.db).filter(|_| !self.has_errors_since(mark)) {
            match self.omitted_value(ty, cursor.index, member.ty, node) {
                Some(value) => flat.push(self.db, member, value),
                None => self.construct_omitted(flat, Cursor { object: member, index: 0 }, node),
            }
            cursor.advance(self.db);
        }
    }

    /// Gives `element` to the next member, entering aggregates whose braces were left out. Returns
    /// the index in the outermost aggregate, or none if that is full.
    fn initialize_next(
        &mut self,
        flat: &mut Flattened,
        path: &mut CursorStack,
        element: ast::ExprId,
        operand: Option<Operand>,
    ) -> Option<u64> {
        let ast::Expr { kind, node } = self.ast[element];
        // Checked once, although its type is needed at every level.
        let mut checked = None;
        loop {
            let Some(member) = path.last()?.member(self.db) else {
                if path.len() == 1 {
                    return None;
                }
                path.pop();
                path.last_mut()?.advance(self.db);
                continue;
            };
            let takes_whole = match kind {
                ast::ExprKind::InitializerList(_) => true,
                _ if member.reference.is_some() => true,
                _ if self.is_cpp() && member.ty.callee(self.db).is_some() => true,
                _ if self.is_cpp() && self.has_constructors(member.ty, node) => true,
                _ if self.is_cpp() && member.ty.is_aggregate() && self.names_overloads(element) => {
                    false
                }
                ast::ExprKind::String(_) => {
                    is_char_array(self.db, member.ty) || !member.ty.is_aggregate()
                }
                _ => {
                    let value = *checked.get_or_insert_with(|| {
                        let operand = operand.unwrap_or_else(|| self.operand(element));
                        self.load(operand)
                    });
                    !member.ty.is_aggregate()
                        || self.type_of(value) == member.ty
                        || self.type_of(value).is_error()
                        || self.converts_to_class(value, member.ty)
                }
            };
            if !takes_whole && member.ty.size(self.db) > 0 {
                path.push(Cursor { object: member, index: 0 });
                flat.choose(self.db, path.last_mut()?, 0);
                continue;
            }
            match checked {
                _ if let Some(operand) = operand => {
                    let to = QualType { reference: member.reference, ..member.ty.into() };
                    flat.push(self.db, member, self.member_value(operand, to, node));
                }
                Some(value) => flat.push(self.db, member, self.first_value(value, member)),
                None => drop(self.initialize(flat, member, element)),
            }
            let outermost = path[0].index;
            path.last_mut()?.advance(self.db);
            return Some(outermost);
        }
    }

    /// Follows `designators` from the end of `path` and initialises what they name. Returns as
    /// [`Self::initialize_next`] does, but none means that an error was reported.
    fn designate(
        &mut self,
        flat: &mut Flattened,
        path: &mut CursorStack,
        designators: &[Designator],
        value: ast::ExprId,
    ) -> Option<u64> {
        let (&designator, rest) = designators.split_first()?;
        let ty = path.last()?.object.ty;
        let indices = match (designator, ty.kind(self.db)) {
            (_, TypeKind::Error) => return None,
            (Designator::Field(name, node), kind) => {
                self.note_member(ty, name, node);
                if name == querk_syntax::sym::EMPTY {
                    return None;
                }
                let steps = if let TypeKind::Record(record) = kind {
                    field_path(self.db, record, name)
                } else {
                    None
                };
                let Some((&last, anonymous)) = steps.as_deref().and_then(<[usize]>::split_first)
                else {
                    self.report(
                        Code::UnknownMember,
                        format!("`{}` has no member `{}`", self.show(ty), name.text(self.db)),
                        node,
                    );
                    return None;
                };
                for &index in anonymous.iter().rev() {
                    flat.choose(self.db, path.last_mut()?, index as u64);
                    path.push(Cursor { object: path.last()?.member(self.db)?, index: 0 });
                }
                last as u64..=last as u64
            }
            (Designator::Index { first, last }, _) => {
                self.designated_indices(flat, *path.last()?, first, last)?
            }
        };

        let depth = path.len();
        let mut outermost = None;
        for index in indices.clone() {
            let (values, problems) = (flat.values.len(), self.problems.len());
            path.truncate(depth);
            flat.choose(self.db, path.last_mut()?, index);
            let Some(object) = path.last()?.member(self.db) else {
                let message = "a flexible array member cannot be initialised";
                self.report(Code::InvalidInitializer, message, self.ast[value].node);
                return None;
            };
            outermost = if rest.is_empty() {
                self.initialize_next(flat, path, value, None)
            } else {
                path.push(Cursor { object, index: 0 });
                self.designate(flat, path, rest, value)
            };
            if index == *indices.end() {
                break;
            }
            let is_error = |problem: &Problem| problem.code.severity() == Severity::Error;
            if outermost.is_none() || self.problems[problems..].iter().any(is_error) {
                return None;
            }
            // The value is checked anew for each element: it must have no effects, and the last
            // round reports its warnings.
            self.problems.truncate(problems);
            let added = flat.values.get(values..).unwrap_or_default();
            if added.iter().any(|it| self.constant_value(it.value, false).is_none()) {
                let message = "a range's value must be a constant";
                self.report(Code::Unsupported, message, self.ast[value].node);
                return None;
            }
        }
        outermost
    }

    fn designated_indices(
        &mut self,
        flat: &mut Flattened,
        array: Cursor,
        first: ast::ExprId,
        last: Option<ast::ExprId>,
    ) -> Option<std::ops::RangeInclusive<u64>> {
        let low = self.integer_constant(first, "an index in an initialiser")?;
        let high = last
            .map_or(Some(low), |last| self.integer_constant(last, "an index in an initialiser"))?;
        let ty = array.object.ty;
        let (code, message) = if !ty.is_array() {
            (Code::InvalidInitializer, format!("`{}` is not an array", self.show(ty)))
        } else if low < 0
            || low > high
            || (Cursor { index: high as u64, ..array }).member(self.db).is_none()
        {
            (Code::InvalidInitializer, format!("this index is outside `{}`", self.show(ty)))
        } else if last.is_none() {
            return Some(low as u64..=low as u64);
        } else if (high - low) as u64 >= MAX_RANGE_LEN - flat.ranged {
            let message =
                format!("this initialiser's ranges have more than {MAX_RANGE_LEN} elements");
            (Code::LimitExceeded, message)
        } else {
            flat.ranged += (high - low) as u64 + 1;
            return Some(low as u64..=high as u64);
        };
        self.report(code, message, self.ast[first].node);
        None
    }
}
