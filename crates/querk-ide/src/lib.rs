//! Internal to querk, with no stable API: the editor features, in offsets and plain types.
//!
//! A [`Position`] may be in a unit's root or in any header that it includes. Every function takes
//! any offset and any source, however broken.

mod analysis;
mod builtins;
mod completion;
mod display;
mod fixes;
mod hover;
mod loops;
mod macros;
mod navigation;
mod rename;
mod resolve;
mod scopes;
mod search;
mod semantic_tokens;
mod signature_help;
mod symbols;
mod written;

pub use querk_base::{SourceFile, Span, TextRange, TextSize};

pub use crate::completion::{Completion, completions};
pub use crate::fixes::{Fix, fixes};
pub use crate::hover::{Hover, hover};
pub use crate::loops::{InlayHint, inlay_hints};
pub use crate::navigation::{definition, kernel_at, references};
pub use crate::rename::{prepare_rename, rename};
pub use crate::semantic_tokens::{SemanticToken, TokenKind, semantic_tokens};
pub use crate::signature_help::{SignatureHelp, SignatureLabel, signature_help};
pub use crate::symbols::{SourceSymbol, SourceSymbolKind, document_symbols, workspace_symbols};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: SourceFile,
    pub offset: TextSize,
}
