//! Semantic tokens, in the protocol's relative encoding.

use querk_ide::{SemanticToken, SymbolKind, TokenKind};
use serde::Deserialize;
use serde_json::json;

use crate::client::Answer;
use crate::snapshot::{DocumentId, View};
use crate::text::{Position, Range};

pub(crate) const TOKEN_TYPES: [&str; 12] = [
    "function",
    "variable",
    "parameter",
    "struct",
    "enum",
    "enumMember",
    "property",
    "type",
    "macro",
    "label",
    "keyword",
    "comment",
];
pub(crate) const TOKEN_MODIFIERS: [&str; 3] = ["declaration", "readonly", "defaultLibrary"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Params {
    text_document: DocumentId,
    range: Option<Range>,
}

pub(super) fn tokens(view: &View<'_>, params: Params) -> Answer {
    let (file, unit) = view.source(&params.text_document)?;
    let lines = view.lines(file);
    let wanted = params.range.map(|range| lines.clamped(range));
    let mut data = Vec::new();
    let mut previous = Position::default();
    for token in querk_ide::semantic_tokens(view.db, unit, file) {
        if wanted.is_some_and(|wanted| wanted.intersect(token.range).is_none()) {
            continue;
        }
        // Few clients take a token that spans lines.
        let whole = lines.range(token.range);
        let pieces = (whole.start.line..=whole.end.line)
            .filter_map(|line| lines.line(line)?.intersect(token.range));
        for Range { start, end } in
            pieces.filter(|piece| !piece.is_empty()).map(|piece| lines.range(piece))
        {
            let from = if start.line == previous.line { previous.character } else { 0 };
            data.extend([
                start.line - previous.line,
                start.character - from,
                end.character - start.character,
            ]);
            data.extend([type_index(token.kind), modifiers(&token)]);
            previous = start;
        }
    }
    Ok(json!({ "data": data }))
}

fn type_index(kind: TokenKind) -> u32 {
    let name = match kind {
        // Every theme dims comments, which is what an inactive region should look like.
        TokenKind::Inactive => "comment",
        TokenKind::Symbol(kind) => match kind {
            SymbolKind::Kernel | SymbolKind::Function | SymbolKind::Builtin => "function",
            SymbolKind::Variable | SymbolKind::Constant => "variable",
            SymbolKind::Parameter => "parameter",
            SymbolKind::Struct | SymbolKind::Union => "struct",
            SymbolKind::Enum => "enum",
            SymbolKind::Enumerator => "enumMember",
            SymbolKind::Field | SymbolKind::Swizzle => "property",
            SymbolKind::Typedef | SymbolKind::Type => "type",
            SymbolKind::Macro => "macro",
            SymbolKind::Label => "label",
            SymbolKind::Keyword => "keyword",
        },
    };
    TOKEN_TYPES.iter().position(|&known| known == name).expect("the legend has it") as u32
}

fn modifiers(token: &SemanticToken) -> u32 {
    let is_built_in =
        matches!(token.kind, TokenKind::Symbol(SymbolKind::Builtin | SymbolKind::Type));
    u32::from(token.is_declaration)
        | u32::from(token.is_readonly) << 1
        | u32::from(is_built_in) << 2
}
