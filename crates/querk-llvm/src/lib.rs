//! Reads LLVM IR text, as clang 15 to 23 write it, with typed or opaque pointers.
//!
//! An instruction's origin is its offset from the start of its function, so an edit elsewhere in
//! the file leaves a function as it was.
//!
//! Internal to querk: the API may change in any release.

mod function;
mod global;
mod kernel;
mod lines;
mod linkage;
mod mangling;
mod names;
mod operand;
mod outline;
mod tokens;
mod types;

use std::sync::Arc;

use indexmap::IndexMap;
use querk_ir::{Builder, Function, Global, Kernel, Space, Symbol, Type, Value};
use rustc_hash::FxBuildHasher;

pub use self::lines::{DebugLines, SourcePlace};
pub use self::linkage::Linkage;
pub use self::mangling::MangledParameter;
pub use self::names::source_name;
use self::outline::Outline;

/// What is wrong or unsupported, at an offset into the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct LlvmError {
    pub offset: u32,
    pub message: String,
    /// It is valid LLVM IR, as far as querk can tell.
    pub is_unsupported: bool,
}

type Result<T> = std::result::Result<T, LlvmError>;

pub type Globals = IndexMap<Symbol, Arc<Global>, FxBuildHasher>;

#[derive(Debug, PartialEq, Eq)]
pub struct LlvmModule {
    pub pointer_bytes: u32,
    /// Those that have a body, in order.
    pub functions: IndexMap<Symbol, Definition, FxBuildHasher>,
    /// Those that are defined here.
    pub globals: Globals,
    /// Of each function and variable that is defined here.
    pub linkages: IndexMap<Symbol, Linkage, FxBuildHasher>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Definition {
    /// Where it starts in the text.
    pub offset: u32,
    /// It has the right signature, but no code, if there is an error.
    pub function: Arc<Function>,
    pub error: Option<LlvmError>,
    pub kernel: Option<Kernel>,
    /// One for each of the IR's parameters.
    pub param_names: Vec<Symbol>,
    /// The name of each `alloca`, by its origin's node.
    pub variable_names: Vec<(u32, Symbol)>,
}

/// OpenCL's built-in functions, which the reader only finds the names of.
pub trait Library {
    /// Adds the code for a call. `None` if there is no such function.
    fn call(&self, builder: &mut Builder, call: &BuiltinCall<'_>) -> Option<Value>;

    /// The same for a function of C's maths library, such as `tanhf`.
    fn c_call(&self, builder: &mut Builder, call: &BuiltinCall<'_>) -> Option<Value> {
        let _ = (builder, call);
        None
    }

    /// Converts a number to the nearest `half`, which a driver's instruction need not give.
    fn nearest_half(&self, builder: &mut Builder, value: Value, is_signed: bool) -> Value;

    /// Adds the code for a call of `printf`, or says what is wrong with it.
    fn printf(
        &self,
        builder: &mut Builder,
        args: &[Value],
        globals: &Globals,
    ) -> std::result::Result<Value, String>;
}

pub struct BuiltinCall<'a> {
    pub name: &'a str,
    pub params: &'a [MangledParameter],
    pub args: &'a [Value],
    pub result: Type,
}

/// Which loads a function keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loads {
    /// Those whose values have an effect.
    Needed,
    /// Also those that any instruction uses in a block that has an effect.
    OfLiveBlocks,
}

/// When a multiplication and an addition become one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contraction {
    Never,
    /// Where both have LLVM's flag `contract`. clang writes `llvm.fmuladd` for all OpenCL C, which
    /// querk does not fuse unasked.
    WhereMarked,
    /// Wherever the source allows.
    Always,
    /// The driver decides, and may also reassociate them.
    Relaxed,
}

#[derive(Clone, Copy, Debug)]
pub struct ReadOptions {
    pub loads: Loads,
    pub contraction: Contraction,
}

/// A fault within a function only spoils that function.
pub fn read(text: &str, library: &dyn Library, options: ReadOptions) -> Result<LlvmModule> {
    let tokens = tokens::split(text)?;
    let outline = Outline::read(&tokens)?;
    let mut globals = Globals::default();
    let mut linkages = IndexMap::default();
    for (&name, variable) in &outline.variables {
        let Some(global) = global::define(&outline, variable)? else { continue };
        if variable.is_constant && global.space == Space::Global {
            let twin = Global { space: Space::Constant, ..global.clone() };
            globals.insert(Symbol::twin(name), Arc::new(twin));
        }
        globals.insert(name.into(), Arc::new(global));
        // Each module has its own name for the dynamic shared memory.
        linkages.insert(
            name.into(),
            if variable.is_external { Linkage::Internal } else { variable.linkage },
        );
    }
    let mut functions = IndexMap::default();
    for (&name, head) in &outline.functions {
        linkages.insert(name.into(), head.linkage);
        functions.insert(name.into(), function::read(&outline, head, library, &globals, options));
    }
    kernel::rename_all(&mut functions);
    Ok(LlvmModule { pointer_bytes: outline.types.pointer_bytes, functions, globals, linkages })
}
