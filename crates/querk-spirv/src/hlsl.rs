//! Makes the output of HLSL compilers legal for Vulkan.
//!
//! HLSL lets a program keep textures and buffers in variables and structs, and pass any memory to
//! any function. glslang and DXC write that down as it stands, and rely on an optimiser to inline
//! the calls and promote the variables. The passes do that part, and this module does the rest.

mod arrays;
mod interlocks;
mod pointers;

use spirv::{Capability, GlslStd450Op, Op, SourceLanguage, StorageClass};

pub(crate) use self::arrays::flatten_arrays;
pub(crate) use self::interlocks::merge_interlocks;
use crate::binary::{self, Error};
use crate::edit::{Editor, remove_unused_variables};
use crate::module::{DebugInfo, DecodedInstruction, Id, InputModule, InstructionSet, TypeShape};

/// Whether the module names HLSL as the language of its source.
pub fn is_from_hlsl(words: &[u32]) -> bool {
    let mut insts = binary::instructions(words).into_iter().flatten().flatten();
    let source = insts.find(|inst| inst.op() == Some(Op::Source));
    source.is_some_and(|it| it.operands.first() == Some(&(SourceLanguage::HLSL as u32)))
}

/// The position of the first instruction that Vulkan would not take, of the kinds that HLSL gives.
pub(crate) fn first_illegal(module: &InputModule<'_>) -> Option<usize> {
    if !module.is_understood() || !module.has_capability(Capability::Shader) {
        return None;
    }
    module.insts.iter().position(|inst| is_illegal(module, inst))
}

fn is_illegal(module: &InputModule<'_>, inst: &DecodedInstruction<'_>) -> bool {
    let types = &module.types;
    let class = |value: Id| types.class(module.type_of(value));
    match (inst.op, inst.operands) {
        (Op::Variable, _) => {
            matches!(class(inst.result), Some(StorageClass::Function | StorageClass::Private))
                && types.pointee(inst.result_type).is_some_and(|ty| types.holds_resource(ty))
        }
        (Op::FunctionCall, &[callee, ref arguments @ ..]) => {
            let given = arguments.iter().map(|&argument| module.type_of(argument));
            types.holds_resource(inst.result_type)
                || !parameter_types(module, callee).iter().copied().eq(given)
                || arguments.iter().any(|&argument| cannot_be_passed(module, argument))
        }
        (Op::AccessChain | Op::InBoundsAccessChain, &[base, ..]) => {
            class(inst.result) != class(base)
        }
        (Op::Store, &[pointer, value, ..]) => {
            types.pointee(module.type_of(pointer)).is_some_and(|ty| ty != module.type_of(value))
        }
        (Op::Phi | Op::Select | Op::CompositeConstruct | Op::CompositeExtract, _) => {
            types.holds_resource(inst.result_type)
        }
        _ => value_for_pointer(module, inst).is_some(),
    }
}

fn parameter_types<'a>(module: &InputModule<'a>, function: Id) -> &'a [Id] {
    let function = module.definition(function).filter(|it| it.op == Op::Function);
    let ty = function.and_then(|it| module.definition(it.operands[1]));
    ty.and_then(|it| it.operands.get(1..)).unwrap_or_default()
}

/// Without variable pointers, a function takes only whole variables, and only of some classes.
fn cannot_be_passed(module: &InputModule<'_>, argument: Id) -> bool {
    use StorageClass::*;
    let Some(inst) = module.definition(argument) else { return false };
    let is_whole = matches!(inst.op, Op::Variable | Op::FunctionParameter);
    module.types.holds_resource(inst.result_type)
        && match module.types.class(inst.result_type) {
            None | Some(UniformConstant | AtomicCounter) => false,
            Some(Function | Private | Workgroup) => !is_whole,
            Some(_) => true,
        }
}

/// If the instruction is given a value where it needs a pointer: which operand, and that value.
fn value_for_pointer<'m, 'a>(
    module: &'m InputModule<'a>,
    inst: &DecodedInstruction<'_>,
) -> Option<(usize, &'m DecodedInstruction<'a>)> {
    use GlslStd450Op::{InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample};
    let operand = match inst.op {
        Op::ImageTexelPointer => 0,
        Op::ExtInst if module.set_of(inst) == Some(InstructionSet::Glsl) => {
            match GlslStd450Op::from_u32(inst.operands[1])? {
                InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => 2,
                _ => return None,
            }
        }
        _ => return None,
    };
    let given = module.definition(*inst.operands.get(operand)?)?;
    let ty = module.definition(given.result_type)?;
    (!matches!(ty.op, Op::TypePointer | Op::TypeUntypedPointerKHR)).then_some((operand, given))
}

/// What is still not legal after the passes.
pub(crate) enum Remains {
    /// A value is stored where another type belongs.
    IllTyped,
    /// Which resource is used is not known.
    Choice(String),
    Other(String),
}

fn remains(module: &InputModule<'_>) -> Option<Remains> {
    if module.all(Op::CopyObject).any(|(_, it)| it.result_type != module.type_of(it.operands[0])) {
        return Some(Remains::IllTyped);
    }
    let describe = |position: usize, fault: &str| {
        format!("{fault}{}, which Vulkan does not allow", module.describe_place(position))
    };
    let mut choices = module.all(Op::Phi).chain(module.all(Op::ImageTexelPointer));
    if let Some((position, _)) = choices.find(|(_, inst)| is_illegal(module, inst)) {
        let fault = "a condition chooses between textures, samplers or buffers";
        return Some(Remains::Choice(describe(position, fault)));
    }
    let position = first_illegal(module)?;
    let inst = &module.insts[position];
    // A variable has no line, so its first user gives the place.
    let user = module.insts.iter().enumerate().skip(position).find(|(_, user)| {
        inst.op == Op::Variable && module.references(user).any(|id| id == inst.result)
    });
    let fault = match inst.op {
        Op::FunctionCall => "a function that cannot be inlined is given a part of some memory",
        Op::ExtInst => "something other than an input is interpolated",
        _ => "a texture, a sampler or a buffer stays in a variable or a struct",
    };
    Some(Remains::Other(describe(user.map_or(position, |it| it.0), fault)))
}

/// The error for a module in which [`Remains::IllTyped`] was found.
pub(crate) fn first_ill_typed(module: &InputModule<'_>) -> Error {
    let store = module.all(Op::Store).find(|(_, store)| is_illegal(module, store));
    Error::new(store.map_or(0, |it| it.1.raw.offset), "the pointer is to another type")
}

/// A module in which every pointer has the type of what it really points to.
pub(crate) struct Prepared {
    pub(crate) words: Vec<u32>,
    offsets: Vec<(usize, usize)>,
}

impl Prepared {
    pub(crate) fn of(words: &[u32]) -> Result<Prepared, Error> {
        let module = InputModule::read(words, DebugInfo::Verbatim)?;
        let mut editor = Editor::new(&module);
        pointers::retype(&mut editor);
        let (words, offsets) = editor.finish_with_offsets();
        Ok(Prepared { words, offsets })
    }

    /// The same error, at its place in the module that the user gave.
    pub(crate) fn in_original(&self, error: Error) -> Error {
        let begun = self.offsets.partition_point(|&(offset, _)| offset <= error.offset);
        Error { offset: self.offsets[..begun].last().map_or(0, |&(_, before)| before), ..error }
    }
}

/// After the passes, which have turned copies of an input or an image into loads of the original.
pub(crate) fn finish(words: &[u32]) -> Result<(Vec<u32>, Option<Remains>), Error> {
    let module = InputModule::read(words, DebugInfo::Verbatim)?;
    let mut editor = Editor::new(&module);
    for (position, inst) in module.insts.iter().enumerate() {
        if let Some((at, load)) = value_for_pointer(&module, inst).filter(|it| it.1.op == Op::Load)
        {
            let mut operands = inst.operands.to_vec();
            operands[at] = load.operands[0];
            editor.change(position, inst.op, &operands);
        }
    }
    // No host can bind a struct of resources, so an unused one is no part of the interface.
    remove_unused_variables(&mut editor, |variable| {
        let element = |&ty: &Id| match *module.types.shape(ty) {
            TypeShape::Array { element, .. } => Some(element),
            _ => None,
        };
        let innermost = std::iter::successors(module.types.pointee(variable.result_type), element);
        innermost.last().is_some_and(|ty| {
            module.types.holds_resource(ty)
                && matches!(module.types.shape(ty), TypeShape::Struct(_))
        })
    });
    let words = editor.finish();
    let remains = remains(&InputModule::read(&words, DebugInfo::PlacesAndSources)?);
    Ok((words, remains))
}
