//! Semantic tokens, in the protocol's relative encoding.

use gen_lsp_types::{
    self as lsp, Position, Range, SemanticTokenModifiers as Modifier,
    SemanticTokenTypes as TokenType,
};
use querk_ide::{SemanticToken, SourceSymbolKind, TokenKind};
use serde::Deserialize;

use crate::client::Answer;
use crate::snapshot::{DocumentId, View};

static TOKEN_TYPES: [TokenType; 13] = [
    TokenType::Function,
    TokenType::Variable,
    TokenType::Parameter,
    TokenType::Struct,
    TokenType::Enum,
    TokenType::EnumMember,
    TokenType::Property,
    TokenType::Type,
    TokenType::Macro,
    TokenType::Label,
    TokenType::Keyword,
    TokenType::Comment,
    TokenType::Namespace,
];
/// In the order of the bits that [`modifiers`] sets.
const MODIFIERS: [Modifier; 3] =
    [Modifier::Declaration, Modifier::Readonly, Modifier::DefaultLibrary];

pub(crate) fn token_legend() -> lsp::SemanticTokensLegend {
    lsp::SemanticTokensLegend {
        token_types: TOKEN_TYPES.clone().map(String::from).into(),
        token_modifiers: MODIFIERS.map(String::from).into(),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TokensWanted {
    text_document: DocumentId,
    range: Option<Range>,
}

pub(super) fn tokens(view: &View<'_>, params: TokensWanted) -> Answer<lsp::SemanticTokens> {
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
            data.push(lsp::SemanticToken {
                delta_line: start.line - previous.line,
                delta_start: start.character - from,
                length: end.character - start.character,
                token_type: type_index(token.kind),
                token_modifiers_bitset: modifiers(&token),
            });
            previous = start;
        }
    }
    Ok(lsp::SemanticTokens { result_id: None, data })
}

fn type_index(kind: TokenKind) -> u32 {
    let name = match kind {
        // Every theme dims comments, which is what an inactive region should look like.
        TokenKind::Inactive => TokenType::Comment,
        TokenKind::Symbol(kind) => match kind {
            SourceSymbolKind::Kernel | SourceSymbolKind::Function | SourceSymbolKind::Builtin => {
                TokenType::Function
            }
            SourceSymbolKind::Variable | SourceSymbolKind::Constant => TokenType::Variable,
            SourceSymbolKind::Parameter => TokenType::Parameter,
            SourceSymbolKind::Struct | SourceSymbolKind::Union => TokenType::Struct,
            SourceSymbolKind::Namespace => TokenType::Namespace,
            SourceSymbolKind::Enum => TokenType::Enum,
            SourceSymbolKind::Enumerator => TokenType::EnumMember,
            SourceSymbolKind::Field | SourceSymbolKind::Swizzle => TokenType::Property,
            SourceSymbolKind::Typedef | SourceSymbolKind::Type => TokenType::Type,
            SourceSymbolKind::Macro => TokenType::Macro,
            SourceSymbolKind::Label => TokenType::Label,
            SourceSymbolKind::Keyword => TokenType::Keyword,
        },
    };
    TOKEN_TYPES.iter().position(|known| *known == name).expect("the legend has it") as u32
}

fn modifiers(token: &SemanticToken) -> u32 {
    let is_built_in =
        matches!(token.kind, TokenKind::Symbol(SourceSymbolKind::Builtin | SourceSymbolKind::Type));
    u32::from(token.is_declaration)
        | u32::from(token.is_readonly) << 1
        | u32::from(is_built_in) << 2
}
