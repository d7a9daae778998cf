//! Finds the private variables that only ever hold one constant.
//!
//! To index a constant array, glslang first stores all of it to a variable, at each use. Such a
//! variable becomes constant data, or a run would spend its time on thousands of stores.

use indexmap::IndexMap;
use querk_ir::{Global, Space};
use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::{Op, StorageClass};

use super::declarations::Declarations;
use super::layout::{POINTER_BYTES, Shape};
use crate::module::{DecodedInstruction, Id};

/// An array's stride can make it far larger than its values.
const MAX_BYTES: u32 = 1 << 20;

/// By the ids of their variables.
pub(super) type Tables = IndexMap<Id, Global, FxBuildHasher>;

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Nothing,
    Only(Id),
    Anything,
}

pub(super) fn find<'m, 'a: 'm>(
    declarations: &Declarations<'_>,
    code: impl Iterator<Item = &'m DecodedInstruction<'a>>,
) -> Tables {
    let module = declarations.module;
    let mut contents = IndexMap::<Id, Holds, FxBuildHasher>::default();
    // For each pointer into a private variable, that variable.
    let mut roots = FxHashMap::<Id, Id>::default();
    for inst in module.insts.iter().filter(|inst| inst.op == Op::Variable) {
        if let Some(StorageClass::Function | StorageClass::Private) =
            module.types.class(inst.result_type)
        {
            contents.insert(
                inst.result,
                inst.operands.get(1).map_or(Holds::Nothing, |&it| Holds::Only(it)),
            );
            roots.insert(inst.result, inst.result);
        }
    }
    for inst in code {
        match (inst.op, inst.operands) {
            (Op::Load, _) => {}
            (Op::AccessChain | Op::InBoundsAccessChain, [base, ..]) => {
                roots.extend(roots.get(base).map(|&root| (inst.result, root)));
            }
            (Op::Store, &[variable, value, ..])
                if let Some(holds) = contents.get_mut(&variable)
                    && !roots.contains_key(&value)
                    && [Holds::Nothing, Holds::Only(value)].contains(holds) =>
            {
                *holds = Holds::Only(value);
            }
            _ => {
                let used = module.references(inst).filter_map(|id| roots.get(&id));
                used.for_each(|root| contents[root] = Holds::Anything);
            }
        }
    }
    let table = |(variable, holds)| match holds {
        Holds::Only(value) => Some((variable, as_global(declarations, variable, value)?)),
        Holds::Nothing | Holds::Anything => None,
    };
    contents.into_iter().filter_map(table).collect()
}

fn as_global(declarations: &Declarations<'_>, variable: Id, value: Id) -> Option<Global> {
    let (module, bits) = (declarations.module, declarations.bits(value)?);
    let variable = module.definition(variable)?;
    let layout = declarations.pointee(variable.result_type, variable).ok()?;
    let is_table = matches!(layout.shape, Shape::Array { .. })
        && layout.size <= MAX_BYTES
        && module.types.pointee(variable.result_type) == Some(module.type_of(value));
    let mut bytes = is_table.then(|| vec![0; layout.size as usize])?;
    for (leaf, lanes) in layout.leaves().into_iter().zip(bits) {
        let size = leaf.ty.lane().bytes(POINTER_BYTES) as usize;
        for (lane, bits) in (0..).zip(lanes) {
            let start = (leaf.offset + lane * leaf.lane_stride) as usize;
            bytes[start..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
    }
    let (size, align) = (layout.size, layout.align);
    Some(Global {
        space: Space::Constant,
        size,
        align,
        bytes: Some(bytes),
        relocations: Vec::new(),
    })
}
