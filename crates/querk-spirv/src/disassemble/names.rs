//! Readable names for ids, from debug names, types and constant values.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::number::NumberType;
use crate::binary::{Error, Instruction};

/// The names of nested types grow with their depth; past this length a number reads better.
const MAX_LENGTH: usize = 120;

#[derive(Default)]
pub(super) struct IdNames {
    by_id: FxHashMap<u32, String>,
    taken: FxHashSet<String>,
    number_types: FxHashMap<u32, NumberType>,
}

impl IdNames {
    pub(super) fn new(instructions: &[Instruction]) -> Result<Self, Error> {
        let mut names = Self::default();
        for instruction in instructions {
            if let Some((id, name)) = names.suggest(instruction)? {
                names.assign(id, &name);
            }
        }
        Ok(names)
    }

    /// The id as an operand, with its `%`.
    pub(super) fn get(&self, id: u32) -> String {
        format!("%{}", self.bare(id))
    }

    fn bare(&self, id: u32) -> String {
        self.by_id.get(&id).cloned().unwrap_or_else(|| id.to_string())
    }

    fn suggest(&mut self, instruction: &Instruction) -> Result<Option<(u32, String)>, Error> {
        let Some(op) = instruction.op() else { return Ok(None) };
        let mut operands = instruction.reader();
        if let Some(number_type) = NumberType::declared_by(instruction) {
            let id = operands.word()?;
            self.number_types.insert(id, number_type);
            return Ok(Some((id, number_type.name())));
        }
        Ok(match (op, instruction.operands) {
            (Op::Name, _) => Some((operands.word()?, operands.string()?)),
            (Op::Decorate, &[id, decoration, value])
                if decoration == Decoration::BuiltIn as u32 =>
            {
                BuiltIn::from_u32(value).map(|built_in| (id, format!("gl_{built_in:?}")))
            }
            (Op::TypeVoid, &[id]) => Some((id, "void".to_owned())),
            (Op::TypeBool, &[id]) => Some((id, "bool".to_owned())),
            (Op::TypeVector, &[id, lane, count]) => {
                Some((id, format!("v{count}{}", self.bare(lane))))
            }
            (Op::TypeArray, &[id, element, length]) => {
                Some((id, format!("_arr_{}_{}", self.bare(element), self.bare(length))))
            }
            (Op::TypeRuntimeArray, &[id, element]) => {
                Some((id, format!("_runtimearr_{}", self.bare(element))))
            }
            (Op::TypeStruct, &[id, ..]) => Some((id, format!("_struct_{id}"))),
            (Op::TypePointer, &[id, class, pointee]) => StorageClass::from_u32(class)
                .map(|class| (id, format!("_ptr_{class:?}_{}", self.bare(pointee)))),
            (Op::ConstantTrue, &[_, id]) => Some((id, "true".to_owned())),
            (Op::ConstantFalse, &[_, id]) => Some((id, "false".to_owned())),
            (Op::Constant, _) => {
                let (ty, id) = (operands.word()?, operands.word()?);
                let Some(number_type) = self.number_types.get(&ty) else { return Ok(None) };
                let value = number_type.read(&mut operands)?.replace('-', "n");
                Some((id, format!("{}_{value}", self.bare(ty))))
            }
            _ => None,
        })
    }

    /// The first name for an id wins, and no two ids get the same one.
    fn assign(&mut self, id: u32, suggestion: &str) {
        if suggestion.is_empty() || suggestion.len() > MAX_LENGTH || self.by_id.contains_key(&id) {
            return;
        }
        let mut name = suggestion.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        // A name of digits alone could be another id's number.
        if name.starts_with(|c: char| c.is_ascii_digit()) {
            name.insert(0, '_');
        }
        while !self.taken.insert(name.clone()) {
            name = format!("{name}_{id}");
        }
        self.by_id.insert(id, name);
    }
}
