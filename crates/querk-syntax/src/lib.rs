//! Internal to querk, with no stable API: from source text to one syntax tree per item.
//!
//! ```text
//! tokens(file) ─ preamble(unit) ─ preprocess(unit) ─ items(unit) ─ scope(unit)
//!                                                    visible(item) ─ parse(item)
//! ```
//!
//! Trees hold no positions. A [`NodeId`] counts tokens from the start of its item, and
//! [`Item::locate`] turns it into a place in a file.

pub mod ast;
mod clang_builtins;
mod cut;
mod dump;
pub mod editor;
pub mod host;
mod item;
mod lexer;
mod list;
pub mod literal;
mod location;
mod lookup;
mod name;
mod parser;
mod preprocessor;
mod shape;
mod token;

pub use crate::clang_builtins::ClangBuiltin;
pub use crate::dump::{dump_ast, dump_preprocessed};
pub use crate::item::{
    Item, ItemKey, ItemKind, NameKind, NodeId, Part, Pragmas, consulted_files, included_files,
    is_cpp, is_truncated, items, items_of, language, language_after_preprocessing, locate,
    preprocessor_diagnostics,
};
pub use crate::lexer::find_head;
pub use crate::list::{List, Pool};
pub use crate::lookup::{
    Declarer, Scope, Visible, declarers, is_visible_to, item_with_key, preamble_scope, scope,
    visible,
};
pub use crate::name::{Name, TokenClass, sym};
pub use crate::parser::{has_launch, host_code, parse};
