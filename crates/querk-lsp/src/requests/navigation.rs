//! Definitions, references, renaming and symbols.

use gen_lsp_types::{
    self as lsp, DocumentSymbolResponse, Location, Range, ReferenceContext, SymbolInformation,
    WorkspaceEdit,
};
use lsp_server::ErrorCode;
use querk_base::{SourceFile, Span, Unit};
use querk_ide::{SourceSymbol, SourceSymbolKind};
use serde::Deserialize;

use crate::client::{Answer, error};
use crate::snapshot::{AtPosition, InDocument, View};

pub(super) fn definition(view: &View<'_>, at: AtPosition) -> Answer<Vec<Location>> {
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
    context: ReferenceContext,
}

pub(super) fn references(
    view: &View<'_>,
    units: &[Unit],
    params: References,
) -> Answer<Vec<Location>> {
    let (_, position) = view.position(&params.at)?;
    let spans = querk_ide::references(view.db, units, position, params.context.include_declaration);
    Ok(spans.into_iter().map(|span| view.location(span)).collect())
}

pub(super) fn prepare_rename(view: &View<'_>, at: AtPosition) -> Answer<Range> {
    let (unit, position) = view.position(&at)?;
    let range = querk_ide::prepare_rename(view.db, unit, position);
    let range = range.map_err(|refusal| error(ErrorCode::RequestFailed, refusal))?;
    Ok(view.lines(position.file).range(range))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rename {
    #[serde(flatten)]
    at: AtPosition,
    new_name: String,
}

pub(super) fn rename(view: &View<'_>, units: &[Unit], params: Rename) -> Answer<WorkspaceEdit> {
    let (_, position) = view.position(&params.at)?;
    let spans = querk_ide::rename(view.db, units, position, &params.new_name);
    let spans = spans.map_err(|refusal| error(ErrorCode::RequestFailed, refusal))?;
    Ok(view.replacing(&spans, &params.new_name))
}

pub(super) fn document_symbols(
    view: &View<'_>,
    params: InDocument,
) -> Answer<DocumentSymbolResponse> {
    let (file, unit) = view.source(&params.text_document)?;
    let symbols = querk_ide::document_symbols(view.db, unit, file);
    Ok(match view.capabilities.nests_symbols {
        true => symbols.iter().map(|it| nested(view, file, it)).collect::<Vec<_>>().into(),
        false => symbols.iter().map(|it| flat(view, file, it)).collect::<Vec<_>>().into(),
    })
}

pub(super) fn workspace_symbols(
    view: &View<'_>,
    units: &[Unit],
    query: &str,
) -> Vec<SymbolInformation> {
    let symbols = querk_ide::workspace_symbols(view.db, units, query);
    symbols.iter().map(|(file, symbol)| flat(view, *file, symbol)).collect()
}

#[expect(deprecated, reason = "the struct cannot be built without its field `deprecated`")]
fn nested(view: &View<'_>, file: SourceFile, symbol: &SourceSymbol) -> lsp::DocumentSymbol {
    lsp::DocumentSymbol {
        name: symbol.name.clone(),
        kind: symbol_kind(symbol.kind),
        detail: Some(symbol.detail.clone()),
        range: view.lines(file).range(symbol.range.cover(symbol.name_range)),
        selection_range: view.lines(file).range(symbol.name_range),
        children: Some(symbol.children.iter().map(|child| nested(view, file, child)).collect()),
        tags: None,
        deprecated: None,
    }
}

#[expect(deprecated, reason = "the struct cannot be built without its field `deprecated`")]
fn flat(view: &View<'_>, file: SourceFile, symbol: &SourceSymbol) -> SymbolInformation {
    SymbolInformation {
        location: view.location(Span { file, range: symbol.name_range }),
        base_symbol_information: lsp::BaseSymbolInformation {
            name: symbol.name.clone(),
            kind: symbol_kind(symbol.kind),
            tags: None,
            container_name: None,
        },
        deprecated: None,
    }
}

fn symbol_kind(kind: SourceSymbolKind) -> lsp::SymbolKind {
    match kind {
        SourceSymbolKind::Typedef | SourceSymbolKind::Type => lsp::SymbolKind::Class,
        SourceSymbolKind::Field | SourceSymbolKind::Swizzle => lsp::SymbolKind::Field,
        SourceSymbolKind::Namespace => lsp::SymbolKind::Namespace,
        SourceSymbolKind::Enum => lsp::SymbolKind::Enum,
        SourceSymbolKind::Kernel | SourceSymbolKind::Function | SourceSymbolKind::Builtin => {
            lsp::SymbolKind::Function
        }
        SourceSymbolKind::Variable | SourceSymbolKind::Parameter => lsp::SymbolKind::Variable,
        SourceSymbolKind::Constant | SourceSymbolKind::Macro => lsp::SymbolKind::Constant,
        SourceSymbolKind::Label | SourceSymbolKind::Keyword => lsp::SymbolKind::Key,
        SourceSymbolKind::Enumerator => lsp::SymbolKind::EnumMember,
        SourceSymbolKind::Struct | SourceSymbolKind::Union => lsp::SymbolKind::Struct,
    }
}
