//! A global variable's initial bytes.

use querk_ir::{Global, Relocation, Space};

use crate::Result;
use crate::operand::{LlvmOperand, OperandKind, alignment};
use crate::outline::{LlvmVariable, Outline};
use crate::types::{LlvmTypes, Ty};

/// `None` if it is defined elsewhere.
pub(crate) fn define<'a>(
    outline: &Outline<'a>,
    variable: &LlvmVariable<'a>,
) -> Result<Option<Global>> {
    if variable.is_external {
        let relocations = Vec::new();
        let dynamic = Global { space: Space::Local, size: 0, align: 16, bytes: None, relocations };
        return Ok((variable.space == Space::Local).then_some(dynamic));
    }
    let (types, mut cursor) = (&outline.types, variable.rest);
    let initial = types.typed(&mut cursor)?;
    let size = u32::try_from(types.size(&initial.ty));
    let size = size.map_err(|_| variable.rest.unsupported("a variable of 4 GiB or more"))?;
    let align = cursor.after_on_line("align").map(|mut at| alignment(&mut at)).transpose()?;
    let mut image = GlobalImage { outline, types, bytes: Vec::new(), relocations: Vec::new() };
    image.write(&initial, 0)?;
    let is_initialized = variable.space != Space::Local;
    Ok(Some(Global {
        space: variable.space,
        size,
        align: align.unwrap_or(types.align(&initial.ty)),
        bytes: is_initialized.then_some(image.bytes),
        relocations: image.relocations,
    }))
}

struct GlobalImage<'t, 'a> {
    outline: &'t Outline<'a>,
    types: &'t LlvmTypes<'a>,
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

impl<'a> GlobalImage<'_, 'a> {
    fn put(&mut self, offset: u64, bytes: &[u8]) {
        let start = offset as usize;
        self.bytes.resize(self.bytes.len().max(start + bytes.len()), 0);
        self.bytes[start..][..bytes.len()].copy_from_slice(bytes);
    }

    fn write(&mut self, constant: &LlvmOperand<'a>, offset: u64) -> Result<()> {
        let (types, size) = (self.types, self.types.size(&constant.ty));
        let place = |at: u64, member: &LlvmOperand<'a>| match types.member(&constant.ty, at) {
            Some((inner, ty)) if *ty == member.ty => Ok(offset + inner),
            _ => Err(member.at.error("the type has no such member")),
        };
        match &constant.kind {
            OperandKind::Zero | OperandKind::Undefined => {}
            OperandKind::Bits(bits) => {
                self.put(offset, &bits.to_le_bytes()[..size.min(16) as usize])
            }
            OperandKind::Text(text) if text.len() as u64 == size => self.put(offset, text),
            OperandKind::Members(members) => {
                for (at, member) in (0..).zip(members) {
                    self.write(member, place(at, member)?)?;
                }
            }
            OperandKind::Splat(lane) if let Ty::Vector(count, _) = constant.ty => {
                for at in 0..count {
                    self.write(lane, place(at.into(), lane)?)?;
                }
            }
            _ => {
                let unsupported = || constant.at.unsupported("this initial value");
                let address = self.address(constant).filter(|_| size == types.pointer_bytes.into());
                match address.ok_or_else(unsupported)? {
                    (Some(target), addend) => self.relocations.push(Relocation {
                        offset: offset as u32,
                        target: target.into(),
                        addend,
                    }),
                    (None, number) => self.put(offset, &number.to_le_bytes()[..size as usize]),
                }
            }
        }
        Ok(())
    }

    /// A global, if there is one, plus a number of bytes.
    fn address(&self, constant: &LlvmOperand<'a>) -> Option<(Option<&'a str>, i64)> {
        match &constant.kind {
            OperandKind::Global(name) if self.outline.is_function(name) => {
                Some((None, self.outline.function_address(name).into()))
            }
            OperandKind::Global(name) => Some((Some(name), 0)),
            OperandKind::Zero => Some((None, 0)),
            OperandKind::Bits(bits) => Some((None, *bits as i64)),
            OperandKind::Cast("bitcast" | "addrspacecast" | "ptrtoint" | "inttoptr", inner) => {
                self.address(inner)
            }
            OperandKind::Element(element) => {
                let (base, mut offset) = self.address(&element.base)?;
                for (stride, index) in self.types.steps(element).ok()? {
                    let (None, count) =
                        index.map_or(Some((None, 1)), |index| self.address(index))?
                    else {
                        return None;
                    };
                    offset = offset.wrapping_add(count.wrapping_mul(stride as i64));
                }
                Some((base, offset))
            }
            _ => None,
        }
    }
}
