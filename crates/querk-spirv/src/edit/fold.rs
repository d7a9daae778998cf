//! Computes the specialization constants that no longer depend on the host.

use querk_ir::{BinaryOp, CompareOp, ConvertOp, Op as IrOp, evaluate};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::Editor;
use super::spec_constants::NumberType;
use crate::module::{DecodedInstruction, Id};
use crate::opcodes;

#[derive(Clone)]
enum Known {
    Number(u64),
    /// Each member is known too.
    Composite(Vec<Id>),
    /// A composite that is all zeros.
    Null,
}

struct Folder<'e, 'a> {
    editor: &'e mut Editor<'a>,
    /// The type and value of each plain constant so far.
    known: FxHashMap<Id, (Id, Known)>,
    position: usize,
}

pub(super) fn spec_constants(editor: &mut Editor<'_>) {
    let module = editor.module;
    let mut folder = Folder { editor, known: FxHashMap::default(), position: 0 };
    for (position, inst) in module.declarations().iter().enumerate() {
        folder.position = position;
        let Some(value) = folder.value(inst) else { continue };
        if matches!(inst.op, Op::SpecConstantComposite | Op::SpecConstantOp) {
            let Some((op, operands)) = folder.spelled(inst.result_type, &value) else { continue };
            folder.editor.change(position, op, &operands);
        }
        folder.known.insert(inst.result, (inst.result_type, value));
    }
}

impl Folder<'_, '_> {
    fn value(&mut self, inst: &DecodedInstruction<'_>) -> Option<Known> {
        let number = NumberType::of(self.editor.module, inst.result_type);
        match (inst.op, inst.operands) {
            (Op::ConstantFalse, _) => Some(Known::Number(0)),
            (Op::ConstantTrue, _) => Some(Known::Number(1)),
            (Op::ConstantNull, _) => Some(number.map_or(Known::Null, |_| Known::Number(0))),
            (Op::Constant, words) => {
                let bits = words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word));
                Some(Known::Number(bits & number?.scalar.mask()))
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, members) => {
                let is_known = members.iter().all(|member| self.known.contains_key(member));
                is_known.then(|| Known::Composite(members.to_vec()))
            }
            (Op::SpecConstantOp, &[op, ref operands @ ..]) if inst.is_understood => {
                self.computed(Op::from_u32(op)?, inst.result_type, operands)
            }
            _ => None,
        }
    }

    fn spelled(&self, ty: Id, value: &Known) -> Option<(Op, Vec<u32>)> {
        Some(match *value {
            Known::Number(bits) => match NumberType::of(self.editor.module, ty)? {
                number if !number.ir().is_bool() => (Op::Constant, number.words(bits)),
                _ if bits == 0 => (Op::ConstantFalse, Vec::new()),
                _ => (Op::ConstantTrue, Vec::new()),
            },
            Known::Composite(ref members) => (Op::ConstantComposite, members.clone()),
            Known::Null => (Op::ConstantNull, Vec::new()),
        })
    }

    fn declare(&mut self, ty: Id, value: Known) -> Option<Id> {
        let (op, operands) = self.spelled(ty, &value)?;
        let id = self.editor.insert_value(self.position, op, ty, &operands);
        self.known.insert(id, (ty, value));
        Some(id)
    }

    /// The type of a vector's lanes, and their number.
    fn vector(&self, ty: Id) -> Option<(Id, u32)> {
        let ty = self.editor.module.definition(ty).filter(|it| it.op == Op::TypeVector)?;
        Some((ty.operands[0], ty.operands[1])).filter(|&(_, lanes)| lanes <= 16)
    }

    fn members(&mut self, whole: Id) -> Option<Vec<Id>> {
        match self.known.get(&whole)?.clone() {
            (_, Known::Composite(members)) => Some(members),
            (ty, Known::Null) => {
                let (lane, lanes) = self.vector(ty)?;
                Some(vec![self.declare(lane, Known::Number(0))?; lanes as usize])
            }
            (_, Known::Number(_)) => None,
        }
    }

    fn computed(&mut self, op: Op, ty: Id, operands: &[u32]) -> Option<Known> {
        match (op, operands) {
            (Op::CompositeExtract, &[whole, ref path @ ..]) => {
                let step = |whole, &index: &u32| self.members(whole)?.get(index as usize).copied();
                let part = path.iter().try_fold(whole, step)?;
                Some(self.known.get(&part)?.1.clone())
            }
            (Op::CompositeInsert, &[part, whole, index]) if self.known.contains_key(&part) => {
                let mut members = self.members(whole)?;
                *members.get_mut(index as usize)? = part;
                Some(Known::Composite(members))
            }
            (Op::VectorShuffle, &[first, second, ref picks @ ..]) => {
                let lanes = [self.members(first)?, self.members(second)?].concat();
                let picked = picks.iter().map(|&pick| lanes.get(pick as usize).copied());
                picked.collect::<Option<_>>().map(Known::Composite)
            }
            (Op::Select, &[condition, if_true, if_false])
                if let (_, Known::Number(bits)) = self.known.get(&condition)? =>
            {
                Some(self.known.get(if *bits != 0 { &if_true } else { &if_false })?.1.clone())
            }
            _ if let Some((lane, lanes)) = self.vector(ty) => {
                let vectors = operands.iter().map(|&operand| self.members(operand));
                let vectors = vectors.collect::<Option<Vec<Vec<Id>>>>()?;
                let compute = |at: usize| {
                    let operands = vectors.iter().map(|vector| vector.get(at).copied());
                    let value = self.computed(op, lane, &operands.collect::<Option<Vec<Id>>>()?)?;
                    self.declare(lane, value)
                };
                (0..lanes as usize).map(compute).collect::<Option<_>>().map(Known::Composite)
            }
            _ => self.arithmetic(op, ty, operands).map(Known::Number),
        }
    }

    /// Float operations are left to the driver, whose rounding the module may have chosen.
    fn arithmetic(&self, op: Op, ty: Id, operands: &[Id]) -> Option<u64> {
        let number = |ty| NumberType::of(self.editor.module, ty).filter(|it| !it.scalar.is_float());
        let bits = |id| match self.known.get(id)? {
            &(_, Known::Number(bits)) => Some(bits),
            _ => None,
        };
        let (from, to) = (number(self.known.get(operands.first()?)?.0)?, number(ty)?);
        let run = |op, operands: &[u64]| evaluate(op, from.ir(), to.ir(), operands);
        let binary = |op, left, right| run(IrOp::Binary(op, Default::default()), &[left, right]);
        match (op, operands.iter().map(bits).collect::<Option<Vec<u64>>>()?.as_slice()) {
            (Op::SNegate, &[only]) => binary(BinaryOp::Sub, 0, only),
            (Op::Not | Op::LogicalNot, &[only]) => Some(only ^ to.scalar.mask()),
            (Op::UConvert, &[only]) => Some(only & to.scalar.mask()),
            (Op::SConvert, &[only]) if to.scalar.bits() > from.scalar.bits() => {
                run(IrOp::Convert(ConvertOp::SExt), &[only])
            }
            (Op::SConvert, &[only]) => Some(only & to.scalar.mask()),
            (Op::LogicalEqual, &[left, right]) => run(IrOp::Compare(CompareOp::Eq), &[left, right]),
            (_, &[left, right]) if let Some(op) = opcodes::swapped_comparison_named(op) => {
                run(IrOp::Compare(op), &[right, left])
            }
            (_, &[left, right]) if let Some(op) = opcodes::comparison_named(op) => {
                run(IrOp::Compare(op), &[left, right])
            }
            (_, &[left, right]) => {
                let op = opcodes::arithmetic_named(op).or(opcodes::logical_named(op));
                binary(op.filter(|op| !op.is_float())?, left, right)
            }
            _ => None,
        }
    }
}
