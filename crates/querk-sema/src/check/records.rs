//! Structs, unions and enums, and their layout.

use querk_base::{Code, Db};
use querk_syntax::ast::{
    BaseType, Declaration, Enumerator, StmtId, StmtKind, TagBody, TagKind, Tagged,
};
use querk_syntax::{Name, NodeId, declarers, parse};
use rustc_hash::FxHashMap;

use super::Checker;
use super::attributes::LayoutAttributes;
use crate::entities::{Entity, Tag};
use crate::fold;
use crate::types::{Field, QualType, Record, RecordId, Scalar, Type, TypeKind};

pub(super) struct RecordBuilder {
    /// Its `size` is where the data so far ends.
    pub(super) record: Record,
    pub(super) fields: Vec<Field>,
    pub(super) is_packed: bool,
    member_names: FxHashMap<Name, NodeId>,
    /// How many of the fields are bases.
    pub(super) base_count: usize,
    /// An empty base may lie beyond the data.
    pub(super) end_of_bases: u64,
    /// The bit-fields at the end of the data.
    pub(super) run: Option<super::cpp::BitFieldRun>,
}

impl RecordBuilder {
    /// Where the fields so far end.
    pub(super) fn end(&self) -> u64 {
        self.record.size.max(self.end_of_bases)
    }
}

/// The field indices that lead to `name`, through anonymous members, innermost first.
pub(super) fn field_path(
    db: &dyn Db,
    record: &Record,
    name: Name,
) -> Option<smallvec::SmallVec<[usize; 2]>> {
    record.fields.iter().enumerate().find_map(|(index, field)| {
        let mut path = match (field.name, field.ty.ty.kind(db)) {
            (None, TypeKind::Record(inner)) => field_path(db, inner, name)?,
            _ if field.name == Some(name) => smallvec::SmallVec::new(),
            _ => return None,
        };
        path.push(index);
        Some(path)
    })
}

/// The member `name`, with its offset from the start of `record`.
pub(crate) fn find_field(db: &dyn Db, record: &Record, name: Name) -> Option<Field> {
    record.fields.iter().find_map(|field| match (field.name, field.ty.ty.kind(db)) {
        (None, TypeKind::Record(inner)) => {
            let mut found = find_field(db, inner, name)?;
            found.offset += field.offset;
            found.ty.is_const |= field.ty.is_const;
            found.ty.is_volatile |= field.ty.is_volatile;
            Some(found)
        }
        _ => (field.name == Some(name)).then_some(*field),
    })
}

pub(super) fn fits(value: i128, ty: Scalar) -> bool {
    fold::integer_value(fold::integer_bits(value, ty), ty) == value
}

pub(super) fn enumeration_constant(value: i128, ty: Type) -> Entity {
    Entity::Constant(ty, fold::integer_bits(value, ty.as_scalar().unwrap_or(Scalar::Int)))
}

fn tag_kind(db: &dyn Db, ty: Type) -> Option<TagKind> {
    match ty.kind(db) {
        TypeKind::Error => None,
        TypeKind::Record(record) if record.id.is_union => Some(TagKind::Union),
        TypeKind::Record(_) => Some(TagKind::Struct),
        _ => Some(TagKind::Enum),
    }
}

impl Checker<'_> {
    pub(super) fn tagged_type(&mut self, tagged: &Tagged) -> Type {
        let Tagged { kind, tag, node, .. } = *tagged;
        let earlier = tag.and_then(|tag| self.lookup_tag(tag));
        let mut id = RecordId { is_union: kind == TagKind::Union, tag, site: None, path: None };
        self.refuse_stray_layout(tagged);
        let Some(body) = tagged.body else {
            let Some(tag) = tag else { return Type::ERROR };
            // Inside its own definition a tag means the new struct, not one that it hides.
            if let Some(&open) = self.open_records.iter().rfind(|open| open.tag == Some(tag)) {
                return Type::incomplete(self.db, open);
            }
            return match earlier {
                Some((Tag { ty, .. }, ..)) if tag_kind(self.db, ty).is_none_or(|it| it == kind) => {
                    ty
                }
                Some(_) => {
                    self.invalid_type(
                        format!("`{}` is not the tag of a {}", tag.text(self.db), kind.spelling()),
                        node,
                    )
                    .ty
                }
                None if kind == TagKind::Enum => Type::scalar(Scalar::UInt),
                None => Type::incomplete(self.db, id),
            };
        };

        if let (Some(tag), Some((first, item, true))) = (tag, earlier) {
            let message = format!("`{} {}` is already defined", kind.spelling(), tag.text(self.db));
            self.report_conflict(message, node, Some((item, first.node)));
        }
        if tag.is_none() || earlier.is_some() {
            id.site = Some((self.body.item, node));
        }
        let attributes = self.layout_attributes(&[tagged.attributes]);
        let ty = match body {
            TagBody::Enumerators(enumerators) => {
                self.enumeration(&self.ast[enumerators], attributes)
            }
            TagBody::Members(members) => self.record(id, &self.ast[members], attributes, node),
        };
        if let Some(tag) = tag {
            self.bind_tag(tag, Tag { ty, node });
        }
        ty
    }

    /// A layout is worked out from the definition alone, and an enum is laid out as its integer.
    pub(super) fn refuse_stray_layout(&mut self, tagged: &Tagged) {
        for attribute in &self.ast[tagged.attributes] {
            let message = match (attribute.name.text(self.db), tagged.body, tagged.tag) {
                (name @ ("packed" | "aligned"), None, Some(tag))
                    if self.is_defined_without(tag, name) =>
                {
                    "must also be on the definition of the type"
                }
                ("aligned", Some(TagBody::Enumerators(_)), _) => {
                    "is not supported on an enum; put it on the variable or the member"
                }
                _ => continue,
            };
            let message = format!("the attribute `{}` {message}", attribute.name.text(self.db));
            self.report(Code::Unsupported, message, attribute.node);
        }
    }

    /// Whether the unit defines a type of this tag, and never with the attribute.
    fn is_defined_without(&self, tag: Name, attribute: &str) -> bool {
        let items = declarers(self.db, self.item.unit(self.db), tag).iter().map(|it| it.item);
        let mut with_attribute = Vec::new();
        for ast in items.chain([self.item]).map(|item| parse(self.db, item)) {
            for declaration in ast.declarations.values() {
                if let BaseType::Tagged(id) = declaration.specifiers.base
                    && ast[id].tag == Some(tag)
                    && ast[id].body.is_some()
                {
                    let attributes = &ast[ast[id].attributes];
                    with_attribute
                        .push(attributes.iter().any(|it| it.name.text(self.db) == attribute));
                }
            }
        }
        !with_attribute.is_empty() && !with_attribute.contains(&true)
    }

    /// `struct s;` in a block starts a new type. An incomplete type is known by its tag alone, so it
    /// would be taken for any `s` from outside.
    pub(super) fn refuse_hidden_tag(&mut self, tagged: &Tagged) {
        let Some(tag) = tagged.tag.filter(|_| tagged.body.is_none()) else { return };
        if tagged.kind != TagKind::Enum && matches!(self.lookup_tag(tag), Some((.., false))) {
            let message = format!(
                "hiding an outer `{}` before defining the new one is not supported",
                tag.text(self.db)
            );
            self.report(Code::Unsupported, message, tagged.node);
        }
    }

    /// Declares the constants, and returns the enum's integer type as clang picks it.
    fn enumeration(&mut self, enumerators: &[Enumerator], attributes: LayoutAttributes) -> Type {
        let (mut last, mut low, mut high, mut wide) = (None, 0, 0, Vec::new());
        for enumerator in enumerators {
            let (value, mut ty) = self.enumerator_value(enumerator, last);
            if fits(value, Scalar::Int) {
                ty = Type::INT;
            } else {
                wide.push((enumerator, value));
            }
            self.declare(enumerator.name, enumeration_constant(value, ty), enumerator.node);
            (last, low, high) = (Some((value, ty)), low.min(value), high.max(value));
        }
        use Scalar::{Char, Int, Long, Short, UChar, UInt, ULong, UShort};
        let types = [UChar, Char, UShort, Short, UInt, Int, ULong, Long];
        let mut types = types.into_iter().skip(if attributes.is_packed { 0 } else { 4 });
        let ty = Type::scalar(types.find(|&ty| fits(low, ty) && fits(high, ty)).unwrap_or(ULong));
        // From here on, a constant that is too wide for `int` has the enum's type.
        for (enumerator, value) in wide {
            self.bind(enumerator.name, enumeration_constant(value, ty), enumerator.node);
        }
        ty
    }

    /// With the type that it has up to the closing brace: that of its initialiser, or else that of
    /// the `previous` enumerator for as long as the count fits.
    pub(super) fn enumerator_value(
        &mut self,
        enumerator: &Enumerator,
        previous: Option<(i128, Type)>,
    ) -> (i128, Type) {
        let written =
            enumerator.value.and_then(|it| self.typed_integer_constant(it, "an enumerator"));
        match (written, previous) {
            (Some(written), _) => written,
            (None, None) => (0, Type::INT),
            (None, Some((last, ty))) => {
                let (value, scalar) = (last + 1, ty.as_scalar().unwrap_or(Scalar::Int));
                let widest = if scalar.is_signed() { Scalar::Long } else { Scalar::ULong };
                let is_room = scalar != Scalar::Bool && fits(value, scalar);
                let wider = if fits(value, Scalar::Int) { Scalar::Int } else { widest };
                (value, if is_room { ty } else { Type::scalar(wider) })
            }
        }
    }

    fn record(
        &mut self,
        id: RecordId,
        members: &[StmtId],
        attributes: LayoutAttributes,
        node: NodeId,
    ) -> Type {
        let mut layout = self.start_record(id, attributes, node);
        self.open_records.push(id);
        for (index, &member) in members.iter().enumerate() {
            match self.ast[member].kind {
                StmtKind::Declaration(declaration) => {
                    self.member(&mut layout, &self.ast[declaration], index + 1 == members.len());
                }
                _ => self.statement(member),
            }
        }
        self.open_records.pop();
        self.finish_record(layout, node)
    }

    pub(super) fn start_record(
        &mut self,
        id: RecordId,
        attributes: LayoutAttributes,
        node: NodeId,
    ) -> RecordBuilder {
        if self.pragmas.pack_changes {
            let message = "`#pragma pack` is supported only between top-level declarations";
            self.report(Code::Unsupported, message, node);
        }
        let align = attributes.align.unwrap_or(1);
        RecordBuilder {
            record: Record { id, fields: Box::new([]), size: 0, align, depth: 1, breadth: 0 },
            fields: Vec::new(),
            is_packed: attributes.is_packed,
            member_names: FxHashMap::default(),
            base_count: 0,
            end_of_bases: 0,
            run: None,
        }
    }

    pub(super) fn finish_record(&mut self, mut layout: RecordBuilder, node: NodeId) -> Type {
        layout.close_run();
        let (end, RecordBuilder { record, fields, .. }) = (layout.end(), layout);
        // In C++ an empty class has an address of its own.
        let least = self.is_cpp() && fields.is_empty();
        let size = end.max(least.into()).next_multiple_of(record.align.into());
        self.within_limits(
            Type::record(self.db, Record { fields: fields.into(), size, ..record }),
            node,
        )
    }

    pub(super) fn member(
        &mut self,
        layout: &mut RecordBuilder,
        declaration: &Declaration,
        is_last: bool,
    ) {
        let specifiers = &declaration.specifiers;
        if specifiers.storage.is_some() {
            self.report(
                Code::InvalidDeclaration,
                "a member cannot have a storage class",
                specifiers.node,
            );
        }
        let mut base = self.base_type(specifiers);
        let declarators = &self.ast[declaration.declarators];
        if declarators.is_empty() {
            base.ty = self.complete(base.ty);
        }
        if declarators.is_empty()
            && matches!(specifiers.base, BaseType::Tagged(tagged) if self.ast[tagged].tag.is_none())
            && base.ty.is_aggregate()
        {
            let attributes = self.layout_attributes(&[specifiers.attributes]);
            self.add_field(layout, None, base, attributes, specifiers.node);
        }
        for (index, declarator) in declarators.iter().enumerate() {
            let node = declarator.node;
            let mut ty = self.declared_type(base, declarator);
            ty.ty = self.complete(ty.ty);
            let is_last = is_last && index + 1 == declarators.len();
            let is_flexible =
                is_last && matches!(ty.ty.kind(self.db), TypeKind::Array { len: None, .. });
            if matches!(
                ty.ty.innermost(self.db).kind(self.db),
                TypeKind::Image(..) | TypeKind::Sampler | TypeKind::Event
            ) {
                ty = self.invalid_type(
                    format!("a member cannot have type `{}`", self.show(ty.ty)),
                    node,
                );
            } else if !is_flexible && !self.require_complete(ty.ty, node) {
                ty.ty = Type::ERROR;
            } else if ty.space.take().is_some() {
                self.report(Code::AddressSpace, "a member cannot have an address space", node);
            }
            let attributes =
                self.layout_attributes(&[specifiers.attributes, declarator.attributes]);
            if let Some(width) = declarator.width {
                self.add_bit_field(layout, declarator, ty, attributes, width);
            } else if declarator.name.is_some() {
                self.add_field(layout, declarator.name, ty, attributes, node);
            }
        }
    }

    pub(super) fn add_field(
        &mut self,
        layout: &mut RecordBuilder,
        name: Option<Name>,
        ty: QualType,
        attributes: LayoutAttributes,
        node: NodeId,
    ) {
        let is_packed = layout.is_packed && !self.resists_packing(ty.ty, node);
        let natural = if is_packed || attributes.is_packed { 1 } else { ty.align(self.db) };
        let align = self.within_pack(natural.max(attributes.align.unwrap_or(1)));
        layout.close_run();
        let offset =
            if layout.record.id.is_union { 0 } else { layout.next_offset(self.db, ty.ty, align) };
        layout.record.size = layout.record.size.max(offset + ty.ty.size(self.db));
        self.push_field(layout, Field { name, ty, offset, align, bits: None }, node);
    }

    /// `align`, or less if `#pragma pack` says so.
    pub(super) fn within_pack(&self, align: u32) -> u32 {
        self.pragmas.pack.map_or(align, |pack| align.min(pack.into()))
    }

    /// Adds a field that has found its place.
    pub(super) fn push_field(&mut self, layout: &mut RecordBuilder, field: Field, node: NodeId) {
        let (record, ty) = (&mut layout.record, field.ty.ty);
        record.align = record.align.max(field.align);
        record.depth = record.depth.max(ty.depth(self.db) + 1);
        record.breadth = record.breadth.saturating_add(ty.breadth(self.db)).saturating_add(1);
        self.note_field(layout.record.id, field, node);
        self.claim_member_names(layout, &field, node);
        layout.fields.push(field);
    }

    fn claim_member_names(&mut self, layout: &mut RecordBuilder, field: &Field, node: NodeId) {
        if let Some(name) = field.name {
            if let Some(earlier) = layout.member_names.insert(name, node) {
                let message = format!("there is already a member `{}`", name.text(self.db));
                self.report_conflict(message, node, Some((self.body.item, earlier)));
            }
        } else if let TypeKind::Record(inner) = field.ty.ty.kind(self.db) {
            inner.fields.iter().for_each(|field| self.claim_member_names(layout, field, node));
        }
    }
}
