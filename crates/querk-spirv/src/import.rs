//! Reads a module's functions into the IR.
//!
//! Phis, and values that are used outside their region, go through private variables, which
//! promotion then removes. An instruction that the IR has no operation for is carried opaquely. A
//! function that cannot be read at all is left as it is. The node of an instruction's origin is its
//! position in the module.

mod body;
mod instructions;
pub(crate) mod plan;
mod purity;
pub(crate) mod regions;

use indexmap::IndexSet;
use querk_ir::{Function, Symbol, SymbolKind};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op};

pub(crate) use self::instructions::constant;
pub(crate) use self::purity::{purity, stops};
use crate::binary::Error;
use crate::module::{DecodedInstruction, Id, InputModule, continues_another};

/// What an opaque instruction is, apart from its values.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Template {
    pub(crate) op: Op,
    /// Zero if it has no result.
    pub(crate) result_type: Id,
    pub(crate) operands: SmallVec<[ImportedOperand; 4]>,
    /// Each as an opcode, then the operands that follow the target.
    pub(crate) decorations: Vec<(Op, Vec<u32>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ImportedOperand {
    Literal(u32),
    /// A type, a function, a string or an instruction set.
    Fixed(Id),
    /// The next of the IR's operands, which must have this type.
    Value(Id),
}

/// An opaque instruction's number is its position here.
pub(crate) type Templates = IndexSet<Template, FxBuildHasher>;

/// Functions, variables and specialization constants are known by their ids.
pub(crate) fn id_named(symbol: &Symbol) -> Id {
    let SymbolKind::Imported { id } = symbol.kind() else {
        unreachable!("{symbol} is not imported")
    };
    id
}

pub(crate) struct Importer<'a> {
    module: &'a InputModule<'a>,
    pub(crate) templates: Templates,
    /// Float arithmetic rounds to nearest and may keep denormals, so the IR's folding is right.
    has_default_floats: bool,
    /// Some buffer or shared memory is `Coherent` or `Volatile`.
    has_volatile_memory: bool,
    /// It may have control flow without merge declarations.
    is_kernel: bool,
    /// What the declarations that we do not understand may mean as ids. They may say anything of
    /// those, such as that a variable changes by itself.
    mysterious: FxHashSet<Id>,
    /// Some aggregate has more members than its own instruction lists.
    has_continuations: bool,
}

impl<'a> Importer<'a> {
    pub(crate) fn new(module: &'a InputModule<'a>) -> Importer<'a> {
        let declarations = module.declarations().iter();
        let is_memory = |id| {
            module.definition(id).is_some_and(|it| {
                module.types.class(it.result_type) != Some(spirv::StorageClass::UniformConstant)
            })
        };
        Importer {
            module,
            templates: Templates::default(),
            has_default_floats: !module.insts.iter().any(may_change_floats),
            has_volatile_memory: module
                .decorated_ids()
                .any(|id| is_volatile(module, id) && is_memory(id)),
            is_kernel: !module.has_capability(Capability::Shader)
                && module.has_capability(Capability::Kernel),
            mysterious: declarations
                .filter(|inst| !inst.is_understood)
                .flat_map(|inst| inst.operands.iter().copied())
                .collect(),
            has_continuations: module.insts.iter().any(|inst| continues_another(inst.op)),
        }
    }

    /// The function of this number, unless it must be left as it is.
    pub(crate) fn function(&mut self, number: usize) -> Result<Option<Function>, Error> {
        let span = self.module.functions[number].clone();
        let insts = &self.module.insts[span.clone()];
        let has_body = insts.iter().any(|inst| inst.op == Op::Label);
        // These must stand in a certain place, which the writer does not keep.
        let is_anchored = |inst: &DecodedInstruction<'_>| {
            matches!(inst.op, Op::UntypedVariableKHR | Op::LoopControlINTEL)
        };
        if !has_body || insts.iter().any(is_anchored) {
            return Ok(None);
        }
        if self.module.is_understood() {
            return body::import(self, span);
        }
        if self.has_continuations || !insts.iter().all(|inst| self.understands(inst)) {
            return Ok(None);
        }
        // What looks like a fault may follow from a declaration that is newer than our grammar.
        Ok(body::import(self, span).unwrap_or(None))
    }

    fn understands(&self, inst: &DecodedInstruction<'_>) -> bool {
        let is_known = |id| {
            !self.mysterious.contains(&id)
                && self.module.definition(id).is_some_and(|it| it.is_understood)
        };
        inst.is_understood
            && (inst.result == 0 || is_known(inst.result))
            && self.module.references(inst).all(is_known)
    }
}

/// Whether the instruction may ask for other rounding than to nearest, or for flushed denormals.
fn may_change_floats(inst: &DecodedInstruction<'_>) -> bool {
    use Decoration::{FunctionDenormModeINTEL, FunctionFloatingPointModeINTEL};
    use ExecutionMode::*;
    match inst.op {
        Op::ExecutionMode | Op::ExecutionModeId => matches!(
            ExecutionMode::from_u32(inst.operands[1]),
            None | Some(RoundingModeRTZ | RoundingModeRTPINTEL | RoundingModeRTNINTEL)
                | Some(DenormFlushToZero | FloatingPointModeALTINTEL)
        ),
        Op::Decorate => matches!(
            Decoration::from_u32(inst.operands[1]),
            Some(Decoration::FunctionRoundingModeINTEL)
                | Some(FunctionDenormModeINTEL | FunctionFloatingPointModeINTEL)
        ),
        _ => false,
    }
}

/// Whether two loads of the object, with nothing between them, may differ.
fn is_volatile(module: &InputModule<'_>, id: Id) -> bool {
    module.decorations_of(id).any(|words| {
        [Decoration::Volatile, Decoration::Coherent].iter().any(|&it| words[0] == it as u32)
            || words == [Decoration::BuiltIn as u32, BuiltIn::HelperInvocation as u32]
    })
}
