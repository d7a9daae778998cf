//! Hover, inlay hints, completion and signature help.

use gen_lsp_types::{self as lsp, CompletionItemKind, MarkupKind, Range};
use querk_ide::SourceSymbolKind;
use serde::Deserialize;

use crate::client::Answer;
use crate::snapshot::{AtPosition, DocumentId, View};

pub(super) fn hover(view: &View<'_>, at: AtPosition) -> Answer<Option<lsp::Hover>> {
    let (unit, position) = view.position(&at)?;
    Ok(querk_ide::hover(view.db, unit, position).map(|hover| lsp::Hover {
        range: Some(view.lines(position.file).range(hover.range)),
        contents: lsp::MarkupContent { kind: MarkupKind::Markdown, value: hover.markdown }.into(),
    }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct InRange {
    text_document: DocumentId,
    range: Range,
}

pub(super) fn inlay_hints(view: &View<'_>, params: InRange) -> Answer<Vec<lsp::InlayHint>> {
    let (file, unit) = view.source(&params.text_document)?;
    let lines = view.lines(file);
    let hints = querk_ide::inlay_hints(view.db, unit, file, lines.clamped(params.range));
    let hint = |it: querk_ide::InlayHint| lsp::InlayHint {
        position: lines.position(it.offset),
        label: it.label.into(),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        tooltip: None,
        data: None,
    };
    Ok(hints.into_iter().map(hint).collect())
}

pub(super) fn completion(view: &View<'_>, at: AtPosition) -> Answer<lsp::CompletionList> {
    let (unit, position) = view.position(&at)?;
    let item = |(rank, it): (usize, querk_ide::Completion)| lsp::CompletionItem {
        label: it.label,
        kind: Some(completion_kind(it.kind)),
        detail: Some(it.detail),
        sort_text: Some(format!("{rank:05}")),
        ..Default::default()
    };
    let items = querk_ide::completions(view.db, unit, position).into_iter().enumerate().map(item);
    // The list is filtered by what has been typed, so the client must ask again as that changes.
    Ok(lsp::CompletionList { is_incomplete: true, items: items.collect(), ..Default::default() })
}

fn completion_kind(kind: SourceSymbolKind) -> CompletionItemKind {
    match kind {
        SourceSymbolKind::Kernel | SourceSymbolKind::Function | SourceSymbolKind::Builtin => {
            CompletionItemKind::Function
        }
        SourceSymbolKind::Field | SourceSymbolKind::Swizzle => CompletionItemKind::Field,
        SourceSymbolKind::Variable | SourceSymbolKind::Parameter => CompletionItemKind::Variable,
        SourceSymbolKind::Typedef | SourceSymbolKind::Type => CompletionItemKind::Class,
        SourceSymbolKind::Namespace => CompletionItemKind::Module,
        SourceSymbolKind::Enum => CompletionItemKind::Enum,
        SourceSymbolKind::Keyword => CompletionItemKind::Keyword,
        SourceSymbolKind::Label => CompletionItemKind::Reference,
        SourceSymbolKind::Enumerator => CompletionItemKind::EnumMember,
        SourceSymbolKind::Constant | SourceSymbolKind::Macro => CompletionItemKind::Constant,
        SourceSymbolKind::Struct | SourceSymbolKind::Union => CompletionItemKind::Struct,
    }
}

pub(super) fn signature_help(
    view: &View<'_>,
    at: AtPosition,
) -> Answer<Option<lsp::SignatureHelp>> {
    let (unit, position) = view.position(&at)?;
    Ok(querk_ide::signature_help(view.db, unit, position).map(|help| lsp::SignatureHelp {
        signatures: help.signatures.into_iter().map(signature).collect(),
        active_signature: Some(help.active_signature as u32),
        active_parameter: Some((help.active_parameter as u32).into()),
    }))
}

fn signature(it: querk_ide::SignatureLabel) -> lsp::SignatureInformation {
    // These offsets count UTF-16 units, whatever the positions' encoding.
    let offset = |byte: usize| it.label[..byte].encode_utf16().count() as u32;
    let parameters = it.parameters.iter().map(|range| lsp::ParameterInformation {
        label: (offset(range.start), offset(range.end)).into(),
        documentation: None,
    });
    lsp::SignatureInformation {
        parameters: Some(parameters.collect()),
        documentation: Some(it.documentation.into()),
        label: it.label,
        active_parameter: None,
    }
}
