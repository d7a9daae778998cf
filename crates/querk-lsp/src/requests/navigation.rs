//! Definitions, references, renaming and symbols.

use lsp_server::ErrorCode;
use querk_base::{SourceFile, Span, Unit};
use querk_ide::{Symbol, SymbolKind};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::{Answer, error};
use crate::snapshot::{AtPosition, InDocument, View};

pub(super) fn definition(view: &View<'_>, at: AtPosition) -> Answer {
    let (unit, position) = view.position(&at)?;
    Ok(querk_ide::definition(view.db, unit, position)
        .into_iter()
        .map(|span| view.location(span))
        .collect())
}

#[derive(Deserialize)]
pub(super) struct References {
    #[serde(flatten)]
    at: AtPosition,
    #[serde(default)]
    context: Value,
}

pub(super) fn references(view: &View<'_>, units: &[Unit], params: References) -> Answer {
    let (_, position) = view.position(&params.at)?;
    let spans = querk_ide::references(
        view.db,
        units,
        position,
        params.context["includeDeclaration"] == true,
    );
    Ok(spans.into_iter().map(|span| view.location(span)).collect())
}

pub(super) fn prepare_rename(view: &View<'_>, at: AtPosition) -> Answer {
    let (unit, position) = view.position(&at)?;
    let range = querk_ide::prepare_rename(view.db, unit, position);
    let range = range.map_err(|refusal| error(ErrorCode::RequestFailed, refusal))?;
    Ok(json!(view.lines(position.file).range(range)))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rename {
    #[serde(flatten)]
    at: AtPosition,
    new_name: String,
}

pub(super) fn rename(view: &View<'_>, units: &[Unit], params: Rename) -> Answer {
    let (_, position) = view.position(&params.at)?;
    let spans = querk_ide::rename(view.db, units, position, &params.new_name);
    let spans = spans.map_err(|refusal| error(ErrorCode::RequestFailed, refusal))?;
    Ok(view.replacing(&spans, &params.new_name))
}

pub(super) fn document_symbols(view: &View<'_>, params: InDocument) -> Answer {
    let (file, unit) = view.source(&params.text_document)?;
    let symbols = querk_ide::document_symbols(view.db, unit, file);
    let convert = if view.capabilities.nests_symbols { nested } else { flat };
    Ok(symbols.iter().map(|symbol| convert(view, file, symbol)).collect())
}

pub(super) fn workspace_symbols(view: &View<'_>, units: &[Unit], query: &str) -> Value {
    let symbols = querk_ide::workspace_symbols(view.db, units, query);
    symbols.iter().map(|(file, symbol)| flat(view, *file, symbol)).collect()
}

/// A `DocumentSymbol`.
fn nested(view: &View<'_>, file: SourceFile, symbol: &Symbol) -> Value {
    json!({
        "name": symbol.name,
        "kind": symbol_kind(symbol.kind),
        "detail": symbol.detail,
        "range": view.lines(file).range(symbol.range.cover(symbol.name_range)),
        "selectionRange": view.lines(file).range(symbol.name_range),
        "children": symbol.children.iter().map(|child| nested(view, file, child)).collect::<Value>(),
    })
}

/// A `SymbolInformation`.
fn flat(view: &View<'_>, file: SourceFile, symbol: &Symbol) -> Value {
    let location = view.location(Span { file, range: symbol.name_range });
    json!({ "name": symbol.name, "kind": symbol_kind(symbol.kind), "location": location })
}

/// The protocol's `SymbolKind`.
fn symbol_kind(kind: SymbolKind) -> u8 {
    match kind {
        SymbolKind::Typedef | SymbolKind::Type => 5,
        SymbolKind::Field | SymbolKind::Swizzle => 8,
        SymbolKind::Enum => 10,
        SymbolKind::Kernel | SymbolKind::Function | SymbolKind::Builtin => 12,
        SymbolKind::Variable | SymbolKind::Parameter => 13,
        SymbolKind::Constant | SymbolKind::Macro => 14,
        SymbolKind::Label | SymbolKind::Keyword => 20,
        SymbolKind::Enumerator => 22,
        SymbolKind::Struct | SymbolKind::Union => 23,
    }
}
