//! What an editor asks about the text itself. A compile runs none of it.

mod directives;
mod source_map;
mod tokens;

pub use self::directives::{
    Directives, MacroMention, MacroOrigin, predefined_macros, predefined_text,
};
pub use self::source_map::{ItemToken, SourceMap};
pub use self::tokens::{FileToken, FileTokens, single_token};
