//! Changes to a module that need no IR, such as stripping it or freezing its constants.
//!
//! Like a pass, each reads one module and writes another. What it does not mention is copied.

mod capabilities;
mod decorations;
mod duplicates;
mod editor;
mod fold;
mod ids;
mod interface;
mod spec_constants;
mod strip;

pub(crate) use self::editor::Editor;
pub use self::interface::Preserved;
pub(crate) use self::interface::remove_unused_variables;
use crate::binary::Error;
use crate::module::{DebugInfo, InputModule};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Drops names, source text, lines and the instruction sets for debugging.
    StripDebug,
    /// Drops the `NonSemantic` instruction sets, and the decorations that HLSL's reflection reads.
    StripNonSemantic,
    /// Gives specialization constants, each by its `SpecId`, another default.
    SetSpecConstants(Vec<(u32, String)>),
    FreezeSpecConstants,
    /// Computes each specialization constant that depends only on plain constants.
    FoldSpecConstants,
    SwitchDescriptorSet {
        from: u32,
        to: u32,
    },
    FlattenDecorations,
    RemoveDontInline,
    /// Adds or removes the execution mode.
    MaximalReconvergence(bool),
    FlattenResourceArrays,
    /// Has each invocation enter its interlock's critical section once.
    MergeInterlocks,
    /// Lists with each entry point exactly the variables that it uses.
    TrimInterface,
    RemoveUnusedVariables(Preserved),
    RemoveDuplicates,
    TrimCapabilities,
    CompactIds,
}

impl Edit {
    /// Whether it has to know of every word whether it is an id, and what it needs.
    fn needs_whole_grammar(&self) -> bool {
        use Edit::*;
        matches!(self, TrimInterface | RemoveUnusedVariables(_) | FlattenResourceArrays)
            || matches!(self, RemoveDuplicates | TrimCapabilities | CompactIds)
    }
}

pub enum Edited {
    Done(Vec<u32>),
    /// An instruction is newer than our grammar, so the edit would not be safe.
    Unknown {
        opcode: u16,
    },
    /// What was asked for does not suit the module.
    Refused(String),
}

pub fn edit(words: &[u32], edit: &Edit) -> Result<Edited, Error> {
    let module = InputModule::read(words, DebugInfo::Verbatim)?;
    if edit.needs_whole_grammar()
        && let Some(unknown) = module.insts.iter().find(|inst| !inst.is_understood)
    {
        return Ok(Edited::Unknown { opcode: unknown.raw.opcode });
    }
    let mut editor = Editor::new(&module);
    match *edit {
        Edit::StripDebug => strip::debug(&mut editor),
        Edit::StripNonSemantic => strip::non_semantic(&mut editor),
        Edit::SetSpecConstants(ref values) => {
            if let Err(reason) = spec_constants::set_defaults(&mut editor, values) {
                return Ok(Edited::Refused(reason));
            }
        }
        Edit::FreezeSpecConstants => spec_constants::freeze(&mut editor),
        Edit::FoldSpecConstants => fold::spec_constants(&mut editor),
        Edit::SwitchDescriptorSet { from, to } => decorations::switch_set(&mut editor, from, to),
        Edit::FlattenDecorations => decorations::flatten_groups(&mut editor),
        Edit::RemoveDontInline => decorations::remove_dont_inline(&mut editor),
        Edit::MaximalReconvergence(adds) => decorations::maximal_reconvergence(&mut editor, adds),
        Edit::FlattenResourceArrays => crate::hlsl::flatten_arrays(&mut editor),
        Edit::MergeInterlocks => crate::hlsl::merge_interlocks(&mut editor),
        Edit::TrimInterface => interface::trim(&mut editor),
        Edit::RemoveUnusedVariables(preserved) => {
            remove_unused_variables(&mut editor, |variable| !preserved.has(&module, variable))
        }
        Edit::RemoveDuplicates => duplicates::remove(&mut editor),
        Edit::TrimCapabilities => capabilities::trim(&mut editor),
        Edit::CompactIds => return Ok(Edited::Done(ids::compact(&module))),
    }
    Ok(Edited::Done(editor.finish()))
}
