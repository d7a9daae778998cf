//! Bit-fields: their layout under the System V ABI for x86-64, and their promotion.

use querk_base::Code;
use querk_syntax::ast::{self, Declarator};

use crate::check::Checker;
use crate::check::attributes::LayoutAttributes;
use crate::check::records::RecordBuilder;
use crate::qualified::Qualified;
use crate::tree::{ExprId, ExprKind, PlaceId, PlaceKind};
use crate::types::{Bits, Field, QualType, Scalar, Type};

/// Adjacent bit-fields, which to C++ are one location in memory.
#[derive(Clone, Copy)]
pub(crate) struct BitFieldRun {
    first_field: usize,
    first_byte: u64,
    /// From the start of the record.
    next_bit: u64,
}

impl RecordBuilder {
    /// Lets each bit-field use whole words as far as they are within its run, since a device may have
    /// no narrower stores.
    pub(crate) fn close_run(&mut self) {
        let Some(run) = self.run.take() else { return };
        for field in &mut self.fields[run.first_field..] {
            let Some(bits) = &mut field.bits else { continue };
            let first = (field.offset / 4 * 4).max(run.first_byte);
            let end = (field.offset + u64::from(bits.bytes))
                .next_multiple_of(4)
                .min(run.next_bit.div_ceil(8));
            bits.start += 8 * (field.offset - first) as u8;
            (field.offset, bits.bytes) = (first, (end - first) as u8);
        }
    }
}

impl Checker<'_> {
    pub(crate) fn add_bit_field(
        &mut self,
        layout: &mut RecordBuilder,
        declarator: &Declarator,
        ty: QualType,
        attributes: LayoutAttributes,
        width: ast::ExprId,
    ) {
        let Some(width) = self.bit_field_width(declarator, ty, width) else { return };
        let (natural, is_union) = (ty.align(self.db), layout.record.id.is_union);
        if width == 0 || is_union {
            layout.close_run();
        }
        if width == 0 {
            // No packing applies to it.
            let align = if is_union { 1 } else { natural.max(attributes.align.unwrap_or(1)) };
            layout.record.size = layout.record.size.next_multiple_of(align.into());
            return;
        }
        let (is_packed, pack) =
            (layout.is_packed || attributes.is_packed, self.pragmas.pack.map(u32::from));
        let first_byte = if is_union { 0 } else { layout.record.size };
        let run = layout.run.get_or_insert(BitFieldRun {
            first_field: layout.fields.len(),
            first_byte,
            next_bit: 8 * first_byte,
        });

        // It may not straddle the end of an aligned integer of its type, unless it is packed.
        let unit = 8 * u64::from(natural.max(attributes.align.unwrap_or(1)));
        let straddles = run.next_bit % unit + width > 8 * ty.ty.size(self.db);
        let start = match attributes.align {
            _ if straddles && !is_packed && pack.is_none() => run.next_bit.next_multiple_of(unit),
            Some(align) if pack.is_none_or(|pack| align <= pack) => {
                run.next_bit.next_multiple_of(8 * u64::from(align))
            }
            _ => run.next_bit,
        };
        run.next_bit = start + width;
        layout.record.size = layout.record.size.max(run.next_bit.div_ceil(8));

        // One without a name is only padding, and does not align its class.
        let Some(name) = declarator.name else { return };
        let align = if is_packed && pack.is_none() { 1 } else { natural };
        let align = self.within_pack(align.max(attributes.align.unwrap_or(1)));
        let bits = Bits {
            start: (start % 8) as u8,
            width: width as u8,
            bytes: (start % 8 + width).div_ceil(8) as u8,
            is_signed: self.has_negative_values(ty.ty),
        };
        let field = Field { name: Some(name), ty, offset: start / 8, align, bits: Some(bits) };
        self.push_field(layout, field, declarator.node);
    }

    fn bit_field_width(
        &mut self,
        declarator: &Declarator,
        ty: QualType,
        written: ast::ExprId,
    ) -> Option<u64> {
        let width = self.integer_constant(written, "the width of a bit-field")?;
        let message = match width {
            _ if ty.ty.is_error() => return None,
            _ if !ty.ty.is_integer() => "a bit-field must be an integer or an enum",
            ..0 => "a bit-field cannot have a negative width",
            0 if declarator.name.is_some() => "a bit-field without any bits cannot have a name",
            _ if width > 8 * i128::from(ty.ty.size(self.db)) => {
                self.beyond("bit-fields that are wider than their type", declarator.node);
                return None;
            }
            _ => return Some(width as u64),
        };
        self.report(Code::InvalidType, message, declarator.node);
        None
    }

    fn has_negative_values(&mut self, ty: Type) -> bool {
        let enumeration = Qualified::of_type(self.db, ty)
            .and_then(|it| self.enumeration_of(it, self.context().node));
        enumeration.map_or(ty, |it| it.underlying).as_scalar().is_some_and(Scalar::is_signed)
    }

    pub(crate) fn bits_of(&self, place: PlaceId) -> Option<Bits> {
        if let PlaceKind::BitField { bits, .. } = self.body[place].kind { Some(bits) } else { None }
    }

    /// An operand of arithmetic. A bit-field becomes an `int` if that holds its values, whatever its type.
    #[inline]
    pub(crate) fn promote_bit_field(&mut self, value: ExprId) -> ExprId {
        let bits = self.is_cpp().then(|| self.bit_field_of(value)).flatten();
        match bits.filter(|_| !self.type_of(value).is_enum()) {
            Some(Bits { width: ..32, .. } | Bits { width: 32, is_signed: true, .. }) => {
                self.convert(value, Type::INT)
            }
            Some(Bits { width: 32, .. }) => self.convert(value, Type::scalar(Scalar::UInt)),
            _ => value,
        }
    }

    /// The type in which `place` takes part in a compound assignment.
    pub(crate) fn promoted_type(&mut self, place: PlaceId) -> Type {
        let crate::tree::Place { ty, node, .. } = self.body[place];
        if self.bits_of(place).is_none() {
            return ty;
        }
        let value = self.add(ExprKind::Load(place), ty, node);
        let value = self.promote_bit_field(value);
        self.type_of(value)
    }

    /// The value of a cast or of an operator, which is no bit-field even if its operand is one.
    pub(crate) fn bit_field_of(&self, value: ExprId) -> Option<Bits> {
        match self.body[value].kind {
            ExprKind::Load(place)
            | ExprKind::Assign { place, .. }
            | ExprKind::Update { place, yields_old: false, .. } => self.bits_of(place),
            ExprKind::Sequence { value, .. } => self.bit_field_of(value),
            _ => None,
        }
    }
}
