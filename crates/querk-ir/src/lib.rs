#![doc = include_str!("reference.md")]

pub mod arithmetic;
mod builder;
mod function;
mod op;
mod program;
mod rebuild;
pub mod shader;
mod structurize;
mod sub_group;
mod symbol;
pub mod text;
mod types;
mod verify;

pub use arithmetic::evaluate;
pub use builder::{Builder, LoopLabels, Values};
pub use function::{
    Arm, Cases, Construct, ConstructId, FormatId, Function, Inlining, Inst, Label, LabelDef, Loop,
    Origin, OriginSource, PrintfFormat, Signature, SourceId, SymbolId, Trace, Unroll, Value,
    ValueList,
};
pub use op::{
    Access, AtomicOp, AtomicScope, BinaryOp, CompareOp, ConvertOp, Fences, Flags, ImageOp, MathOp,
    Op, Purity, Texel, WorkItem,
};
pub use program::{
    Definitions, Global, Kernel, KernelParam, ParamKind, Program, Qualifiers, Relocation,
    is_same_kernel_name,
};
pub use rebuild::{AsRewrite, Rebuild, Rewrite, rewrite};
pub use structurize::{Blocks, Branch, structurize};
pub use sub_group::{Collective, Combiner, Contributors, Exchange, SubGroupOp, Vote};
pub use symbol::{Symbol, SymbolKind};
pub use types::{ImageAccess, ImageDim, ImageType, Scalar, Space, Type};
pub use verify::{Violation, is_well_typed, verify};

/// Declares a field-less enum together with each variant's spelling in the text form.
#[macro_export]
macro_rules! spelled_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// Every variant, in order.
            pub const ALL: [Self; [$($text),*].len()] = [$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

/// The position of an arena entry, for side tables that are plain vectors.
pub fn index_of<T>(id: la_arena::Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}

fn id_at<T>(index: usize) -> la_arena::Idx<T> {
    la_arena::Idx::from_raw(la_arena::RawIdx::from_u32(index as u32))
}
