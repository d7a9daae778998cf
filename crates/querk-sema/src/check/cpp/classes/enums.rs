//! Enums, which in C++ are types of their own.

use querk_syntax::ast::{TagBody, Tagged};
use querk_syntax::{Name, NodeId};

use crate::check::cpp::Checker;
use crate::check::cpp::names::lookup::Found;
use crate::check::records::{enumeration_constant, fits};
use crate::fold;
use crate::qualified::Qualified;
use crate::types::{Scalar, Type};

#[derive(PartialEq, Eq)]
pub(crate) struct Enumeration {
    pub(crate) ty: Type,
    pub(crate) is_scoped: bool,
    /// As the host has it. `ty` is laid out like it, but is signed wherever the values allow, since
    /// it is promoted so.
    pub(crate) underlying: Type,
    pub(crate) values: Vec<(Name, u64, NodeId)>,
}

impl<'db> Checker<'db> {
    pub(crate) fn enumerator(
        &mut self,
        path: Qualified,
        name: Name,
        node: NodeId,
    ) -> Option<Found<'db>> {
        let enumeration = self.enumeration_of(path, node)?;
        let &(_, bits, _) = enumeration.values.iter().find(|(known, ..)| *known == name)?;
        Some(Found::Constant(enumeration.ty, bits))
    }

    /// Whether `ty` is an `enum class` or a pointer to a member, which no number converts to or from by itself.
    pub(crate) fn is_scoped_enum(&mut self, ty: Type, node: NodeId) -> bool {
        let path = Qualified::of_type(self.db, ty).filter(|_| ty.is_enum());
        ty.as_member_pointer(self.db).is_some()
            || path.and_then(|path| self.enumeration_of(path, node)).is_some_and(|it| it.is_scoped)
    }

    pub(crate) fn number_enumerators(
        &mut self,
        path: Qualified,
        tagged: &Tagged,
    ) -> Option<Enumeration> {
        let Some(TagBody::Enumerators(enumerators)) = tagged.body else { return None };
        let written = self.ast[tagged.bases].first().map(|&written| self.type_name(written).ty);
        let fixed_type = written.or(tagged.is_scoped.then_some(Type::INT));
        let fixed = fixed_type.and_then(|ty| ty.as_scalar());
        self.refuse_stray_layout(tagged);
        let is_packed = self.layout_attributes(&[tagged.attributes]).is_packed;
        let smallest_for = |values: &[i128]| {
            let holds = |ty: Scalar| values.iter().all(|&it| fits(it, ty));
            let narrow = [Scalar::UChar, Scalar::Char, Scalar::UShort, Scalar::Short];
            let narrow = narrow.into_iter().filter(|_| is_packed);
            let mut types = narrow.chain([Scalar::Int, Scalar::UInt, Scalar::Long]);
            fixed
                .filter(|it| it.is_integer())
                .or_else(|| types.find(|&ty| holds(ty)))
                .unwrap_or(Scalar::ULong)
        };
        let mut numbers: Vec<i128> = Vec::new();
        self.scoped(|checker| {
            let mut last = None;
            for enumerator in &checker.ast[enumerators] {
                let (number, ty) = checker.enumerator_value(enumerator, last);
                let ty = fixed_type.unwrap_or(ty);
                checker.declare(enumerator.name, enumeration_constant(number, ty), enumerator.node);
                last = Some((number, ty));
                numbers.push(number);
            }
        });
        let underlying = smallest_for(&numbers);
        let is_unsigned = numbers.iter().all(|&it| it >= 0);
        let host_type = Type::scalar(if is_unsigned { underlying.unsigned() } else { underlying });
        let values = self.ast[enumerators].iter().zip(numbers);
        let values =
            values.map(|(it, number)| (it.name, fold::integer_bits(number, underlying), it.node));
        Some(Enumeration {
            ty: Type::enumeration(self.db, path, underlying),
            is_scoped: tagged.is_scoped,
            underlying: fixed_type.unwrap_or(host_type),
            values: values.collect(),
        })
    }
}
