//! Reads a module's compute shaders as ordinary kernels with byte pointers, for the checks.
//!
//! `querk opt` keeps a shader's types and carries most instructions opaquely, since it must write
//! them again. Here nothing is written again, so each instruction becomes what it means:
//!
//! | In the shader | In the kernel |
//! |---|---|
//! | A set and binding | One pointer or image parameter, however many variables name it |
//! | Push constants | A record parameter |
//! | A `Workgroup` variable | A `local` global |
//! | A `Private` or built-in variable | An allocation of the kernel's, which it passes to each callee |
//! | A struct, array or matrix that is a value | A list of its scalars and vectors, its *leaves* |
//! | A specialization constant | Its default |
//! | Arithmetic that the IR lacks | An opaque value, which the checks take to be unknown |
//!
//! Every call is inlined, as a driver does. A barrier and the memory barrier that belongs to it may
//! be in different functions, and a variable whose address is passed could not be followed.
//!
//! An instruction's *node* is its position in the module, not counting source lines.

mod arithmetic;
mod composites;
mod declarations;
mod extended;
mod fences;
mod function;
mod group_size;
mod images;
mod interface;
mod layout;
mod lines;
mod memory;
mod push_constants;
mod sub_groups;
mod synchronization;
mod tables;

use std::sync::Arc;

use indexmap::IndexSet;
use querk_ir::{Function, Global, Kernel, Program, Symbol};
use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::{ExecutionModel, Op};

use self::declarations::Declarations;
use self::interface::Interface;
pub use self::interface::{ArrayLength, Variable, local_index};
pub use self::layout::{Layout, Member, Shape};
pub use self::lines::{SourceMap, SourcePlace, SourceText};
use crate::binary::Error;
use crate::module::{DebugInfo, DecodedInstruction, Id, InputModule};

/// Reading and inlining recurse along calls.
const MAX_CALL_DEPTH: usize = 200;
/// In instructions. Inlining can double a shader with each level of calls.
const MAX_GROWTH: usize = 500_000;

#[derive(Debug, PartialEq, Eq)]
pub struct ShaderModule {
    pub shaders: Vec<ComputeShader>,
    /// The entry points that are not among the shaders, and why.
    pub passed_over: Vec<PassedOver>,
    pub source_map: SourceMap,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ComputeShader {
    pub kernel: Kernel,
    /// It calls nothing.
    pub function: Arc<Function>,
    /// The node of its `OpFunction`.
    pub node: u32,
    pub globals: FxHashMap<Symbol, Arc<Global>>,
    /// The host chooses the group's size, and the kernel's is a guess.
    pub is_size_assumed: bool,
    /// The last of the kernel's parameters. A host gives these by the sizes of its buffers.
    pub lengths: Vec<ArrayLength>,
    pub names: ShaderNames,
}

/// What the source calls the things that a finding mentions.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ShaderNames {
    /// For each parameter, the variables that are views of it.
    pub parameters: Vec<Vec<Variable>>,
    pub globals: FxHashMap<Symbol, Variable>,
    /// By the node that allocates each.
    pub privates: FxHashMap<u32, Variable>,
    /// For a node that computes a variable's next value from its last, that variable's name.
    pub stepped: FxHashMap<u32, String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct PassedOver {
    pub entry_point: String,
    pub reason: String,
    pub node: u32,
}

/// Why a shader cannot be read.
enum Failure {
    Damaged(Error),
    /// It may well be valid.
    Unsupported(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Damaged(error)
    }
}

fn unsupported(inst: &DecodedInstruction<'_>, what: impl std::fmt::Display) -> Failure {
    Failure::Unsupported(inst.error(format!("querk cannot follow {what}")))
}

fn ill_formed(inst: &DecodedInstruction<'_>) -> Failure {
    Failure::Damaged(inst.error(format!("Op{:?} has unsuitable operands", inst.op)))
}

/// `local_size` sets the specialization constants that give a group's size, if there are any.
pub fn read(words: &[u32], local_size: Option<[u32; 3]>) -> Result<ShaderModule, Error> {
    let module = InputModule::read(words, DebugInfo::OnlyPlaces)?;
    let (mut shaders, mut passed_over) = (Vec::<ComputeShader>::new(), Vec::new());
    for entry in module.insts.iter().filter(|inst| inst.op == Op::EntryPoint) {
        let mut reader = entry.raw.reader();
        let (model, function, name) = (reader.word()?, reader.word()?, reader.string()?);
        let start = definition_of_function(&module, function, entry)?;
        let shader = match ExecutionModel::from_u32(model) {
            Some(ExecutionModel::GLCompute) => read_shader(&module, start, &name, local_size),
            other => {
                let model = other.map_or(model.to_string(), |model| format!("{model:?}"));
                let reason = format!("its execution model is {model}, and not GLCompute");
                Err(Failure::Unsupported(start.error(reason)))
            }
        };
        match shader {
            Ok(shader) if shaders.iter().any(|it| it.kernel.name == shader.kernel.name) => {
                return Err(entry.error(format!("two compute shaders are named `{name}`")));
            }
            Ok(shader) => shaders.push(shader),
            Err(Failure::Damaged(error)) => return Err(error),
            Err(Failure::Unsupported(Error { offset, message })) => {
                let node = module.insts.partition_point(|inst| inst.raw.offset < offset) as u32;
                passed_over.push(PassedOver { entry_point: name, reason: message, node });
            }
        }
    }
    Ok(ShaderModule { shaders, passed_over, source_map: SourceMap::of(&module, words)? })
}

fn definition_of_function<'m, 'a>(
    module: &'m InputModule<'a>,
    id: Id,
    user: &DecodedInstruction<'_>,
) -> Result<&'m DecodedInstruction<'a>, Error> {
    let function = module.definition(id).filter(|it| it.op == Op::Function);
    function.ok_or_else(|| user.error(format!("id {id} is not a function")))
}

fn node_of(module: &InputModule<'_>, id: Id) -> u32 {
    module.position(id).expect("the id is defined") as u32
}

/// The positions from a function's `OpFunction` to its `OpFunctionEnd`.
fn span_of(module: &InputModule<'_>, function: Id) -> std::ops::Range<usize> {
    let number = module.function_at(node_of(module, function) as usize);
    module.functions[number.expect("the id is a function's")].clone()
}

fn read_shader(
    module: &InputModule<'_>,
    start: &DecodedInstruction<'_>,
    name: &str,
    local_size: Option<[u32; 3]>,
) -> Result<ComputeShader, Failure> {
    let mut functions = IndexSet::default();
    add_with_callees(module, start, &mut Vec::new(), &mut functions)?;
    let code = || functions.iter().flat_map(|&function| &module.insts[span_of(module, function)]);

    let chosen = group_size::choose(module, start.result, local_size);
    let declarations = Declarations::of(module, &chosen.specializations);
    let size = group_size::evaluate(&declarations, start)?;
    let tables = tables::find(&declarations, code());
    let mut interface = Interface::of(&declarations, code(), &tables, name, size)?;

    let mut names = std::mem::take(&mut interface.names);
    let globals = interface.globals.iter().map(|(name, it)| (name.clone(), it.clone()));
    let mut program = Program { globals: globals.collect(), ..Program::default() };
    for &id in &functions {
        let kernel_name = (id == start.result).then_some(name);
        let function = function::read(&declarations, &interface, id, kernel_name, &mut names)?;
        let promoted = querk_opt::promote_variables(&Arc::new(function), &program);
        program.functions.insert(promoted.name().clone(), promoted);
    }
    let inlined = querk_opt::flatten(program.entry(), &program, |_, growth| growth < MAX_GROWTH);
    if inlined.calls().next().is_some() {
        return Err(unsupported(start, "a shader that is so large once its calls are inlined"));
    }
    let kernel = Kernel {
        name: Symbol::new(name),
        params: interface.params,
        required_size: Some(size),
        sub_group_size: None,
        attributes: String::new(),
    };
    Ok(ComputeShader {
        function: fences::join_barriers(push_constants::read_once(inlined, &kernel)),
        kernel,
        node: node_of(module, start.result),
        globals: interface.globals,
        is_size_assumed: chosen.is_assumed,
        lengths: interface.lengths,
        names,
    })
}

/// Callees come before their callers. `path` holds the functions that are being visited.
fn add_with_callees(
    module: &InputModule<'_>,
    function: &DecodedInstruction<'_>,
    path: &mut Vec<Id>,
    found: &mut IndexSet<Id, FxBuildHasher>,
) -> Result<(), Failure> {
    path.push(function.result);
    for inst in &module.insts[span_of(module, function.result)] {
        if !inst.is_understood {
            return Err(unsupported(inst, "an instruction that is newer than its grammar"));
        }
        let (Op::FunctionCall, &[callee, ..]) = (inst.op, inst.operands) else { continue };
        if path.contains(&callee) {
            return Err(inst.error("the call is recursive, which no shader may be").into());
        } else if path.len() > MAX_CALL_DEPTH {
            return Err(unsupported(inst, "calls that are nested so deeply"));
        } else if !found.contains(&callee) {
            add_with_callees(module, definition_of_function(module, callee, inst)?, path, found)?;
        }
    }
    path.pop();
    found.insert(function.result);
    Ok(())
}
