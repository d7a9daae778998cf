//! `printf` for OpenCL, whose drivers have their own.

use querk_ir::{Global, Op, Purity, Scalar, Space, Symbol, Type, Value};
use spirv::OpenclStd100Op as Cl;

use super::format::{self, Specification};
use super::{PrintfFault, PrintfLowering};
use crate::arithmetic::Arithmetic;

/// A format is a constant of its own, whose symbol holds its text.
pub(crate) fn format_constant(text: &str) -> Global {
    Global {
        space: Space::Constant,
        size: text.len() as u32 + 1,
        align: 1,
        bytes: Some(text.into()),
        relocations: Vec::new(),
    }
}

/// What `%s` prints, as a part of a format.
fn laid_out(string: &str, specification: &Specification) -> String {
    let limit = specification.precision.map_or(string.len(), |it| it as usize);
    let shown = &string[..string.floor_char_boundary(limit)];
    let padding =
        " ".repeat((specification.width.min(u16::MAX.into()) as usize).saturating_sub(shown.len()));
    let parts = if specification.is_left_aligned { [shown, &padding] } else { [&padding, shown] };
    parts.concat().replace('%', "%%")
}

impl PrintfLowering<'_> {
    /// A known string becomes part of the format, since OpenCL prints only those in `constant`.
    pub(super) fn print_on_driver(
        &mut self,
        text: &str,
        arguments: &[Option<Value>],
    ) -> Result<Value, PrintfFault> {
        let (mut format, mut values, mut start) = (String::new(), Vec::new(), 0);
        for (position, (argument, specification)) in
            arguments.iter().zip(format::specifications(text)).enumerate()
        {
            let unsuitable = PrintfFault::Argument(position, specification.letter);
            let Some(value) = *argument else { return Err(unsuitable) };
            match (self.b.ty(value), specification.letter) {
                (Type::Ptr(_), 's') if let Some(string) = self.text_at(value) => {
                    format += &text[start..specification.range.start];
                    format += &laid_out(&string, &specification);
                    start = specification.range.end;
                }
                (Type::Ptr(_), _) => values.push(value),
                (_, 's') => return Err(unsuitable),
                (Type::F32, _) if self.settings.fp64 => {
                    values.push(self.b.float_resize(value, Scalar::F64));
                }
                (Type::Num(..), _) => values.push(value),
                _ => return Err(unsuitable),
            }
        }
        let name = Symbol::format(&(format + &text[start..]));
        values.insert(0, self.b.global(&name, Type::Ptr(Space::Constant)));
        Ok(self.b.inst(Op::Opaque(Cl::printf as u32, Purity::Effect), Type::I32, &values))
    }
}
