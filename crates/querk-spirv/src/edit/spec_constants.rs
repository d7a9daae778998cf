//! Sets the defaults of specialization constants, or makes plain constants of them.

use querk_ir::{Scalar, Type};
use spirv::{Decoration, Op};

use super::Editor;
use crate::module::{DecodedInstruction, Id, InputModule};

/// As with spirv-opt, a `SpecId` that the module lacks is no error, since a build script often
/// gives one list to all its shaders.
pub(super) fn set_defaults(
    editor: &mut Editor<'_>,
    values: &[(u32, String)],
) -> Result<(), String> {
    let module = editor.module;
    for (position, inst) in module.declarations().iter().enumerate() {
        let is_given = |(spec_id, _): &&(u32, String)| {
            module.decorations_of(inst.result).any(|it| it == [Decoration::SpecId as u32, *spec_id])
        };
        let Some((spec_id, text)) = values.iter().rfind(is_given) else { continue };
        let unsuitable = |wanted: &str| {
            format!("specialization constant {spec_id} takes {wanted}, not `{text}`")
        };
        match (inst.op, text.as_str()) {
            (Op::SpecConstantTrue | Op::SpecConstantFalse, text) => {
                let op = match text {
                    "true" | "1" => Op::SpecConstantTrue,
                    "false" | "0" => Op::SpecConstantFalse,
                    _ => return Err(unsuitable("`true` or `false`")),
                };
                editor.change(position, op, &[]);
            }
            (Op::SpecConstant, text) => {
                let number = NumberType::of(module, inst.result_type);
                let number = number.ok_or_else(|| unsuitable("a type that querk cannot write"))?;
                let bits = number.parse(text).ok_or_else(|| unsuitable(&number.describe()))?;
                editor.change(position, Op::SpecConstant, &number.words(bits));
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn freeze(editor: &mut Editor<'_>) {
    let module = editor.module;
    let plain = |inst: &DecodedInstruction<'_>| match inst.op {
        Op::SpecConstant => Some(Op::Constant),
        Op::SpecConstantTrue => Some(Op::ConstantTrue),
        Op::SpecConstantFalse => Some(Op::ConstantFalse),
        _ => None,
    };
    for (position, inst) in module.declarations().iter().enumerate() {
        if let Some(op) = plain(inst) {
            editor.change(position, op, inst.operands);
        }
    }
    editor.remove_where(|it| it.op == Op::Decorate && it.operands[1] == Decoration::SpecId as u32);
}

/// A scalar type. Unlike the IR's types, it needs no capability for arithmetic.
#[derive(Clone, Copy)]
pub(super) struct NumberType {
    pub(super) scalar: Scalar,
    is_signed: bool,
}

impl NumberType {
    pub(super) fn of(module: &InputModule<'_>, ty: Id) -> Option<NumberType> {
        let ty = module.definition(ty)?;
        let (scalar, is_signed) = match (ty.op, ty.operands) {
            (Op::TypeBool, _) => (Scalar::Bool, false),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), sign]) => (Scalar::int(bits / 8), sign != 0),
            (Op::TypeFloat, [16]) => (Scalar::F16, false),
            (Op::TypeFloat, [32]) => (Scalar::F32, false),
            (Op::TypeFloat, [64]) => (Scalar::F64, false),
            _ => return None,
        };
        Some(NumberType { scalar, is_signed })
    }

    pub(super) fn ir(self) -> Type {
        Type::Num(self.scalar, 1)
    }

    /// The literal, in which a narrow signed number has its sign extended.
    pub(super) fn words(self, bits: u64) -> Vec<u32> {
        let bits = if self.is_signed { self.scalar.sign_extend(bits) as u64 } else { bits };
        [bits as u32, (bits >> 32) as u32][..self.scalar.bytes().div_ceil(4) as usize].to_vec()
    }

    fn describe(self) -> String {
        let kind = match (self.scalar.is_float(), self.is_signed) {
            (true, _) => "a float",
            (_, true) => "a signed integer",
            _ => "an unsigned integer",
        };
        format!("{kind} of {} bits", self.scalar.bits())
    }

    fn parse(self, text: &str) -> Option<u64> {
        let Self { scalar, is_signed } = self;
        if scalar.is_float() {
            // Going by way of a double would round a float twice.
            let value: f64 = match scalar {
                Scalar::F32 => text.parse::<f32>().ok()?.into(),
                _ => text.parse().ok()?,
            };
            let bits = scalar.float_bits(value);
            return scalar.float_value(bits).is_finite().then_some(bits);
        }
        // Hexadecimal digits give the bits, so they may set the sign's.
        if let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            return u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= scalar.mask());
        }
        let value: i128 = text.parse().ok()?;
        let bits = value as u64 & scalar.mask();
        let meant = if is_signed { scalar.sign_extend(bits).into() } else { i128::from(bits) };
        (meant == value).then_some(bits)
    }
}
