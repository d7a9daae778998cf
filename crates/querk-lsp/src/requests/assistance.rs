//! Hover, inlay hints, completion and signature help.

use querk_ide::SymbolKind;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::Answer;
use crate::snapshot::{AtPosition, DocumentId, View};
use crate::text::Range;

pub(super) fn hover(view: &View<'_>, at: AtPosition) -> Answer {
    let (unit, position) = view.position(&at)?;
    Ok(querk_ide::hover(view.db, unit, position).map_or(Value::Null, |hover| {
        let range = view.lines(position.file).range(hover.range);
        json!({ "contents": { "kind": "markdown", "value": hover.markdown }, "range": range })
    }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct InRange {
    text_document: DocumentId,
    range: Range,
}

pub(super) fn inlay_hints(view: &View<'_>, params: InRange) -> Answer {
    let (file, unit) = view.source(&params.text_document)?;
    let lines = view.lines(file);
    let hints = querk_ide::inlay_hints(view.db, unit, file, lines.clamped(params.range));
    let hint = |it: &querk_ide::InlayHint| json!({ "position": lines.position(it.offset), "label": it.label, "paddingLeft": true });
    Ok(hints.iter().map(hint).collect())
}

pub(super) fn completion(view: &View<'_>, at: AtPosition) -> Answer {
    let (unit, position) = view.position(&at)?;
    let item = |(rank, it): (usize, querk_ide::Completion)| json!({ "label": it.label, "kind": completion_kind(it.kind), "detail": it.detail, "sortText": format!("{rank:05}") });
    let items: Vec<Value> =
        querk_ide::completions(view.db, unit, position).into_iter().enumerate().map(item).collect();
    // The list is filtered by what has been typed, so the client must ask again as that changes.
    Ok(json!({ "isIncomplete": true, "items": items }))
}

/// The protocol's `CompletionItemKind`.
fn completion_kind(kind: SymbolKind) -> u8 {
    match kind {
        SymbolKind::Kernel | SymbolKind::Function | SymbolKind::Builtin => 3,
        SymbolKind::Field | SymbolKind::Swizzle => 5,
        SymbolKind::Variable | SymbolKind::Parameter => 6,
        SymbolKind::Typedef | SymbolKind::Type => 7,
        SymbolKind::Enum => 13,
        SymbolKind::Keyword => 14,
        SymbolKind::Label => 18,
        SymbolKind::Enumerator => 20,
        SymbolKind::Constant | SymbolKind::Macro => 21,
        SymbolKind::Struct | SymbolKind::Union => 22,
    }
}

pub(super) fn signature_help(view: &View<'_>, at: AtPosition) -> Answer {
    let (unit, position) = view.position(&at)?;
    let Some(help) = querk_ide::signature_help(view.db, unit, position) else {
        return Ok(Value::Null);
    };
    let signature = |it: &querk_ide::Signature| {
        // These offsets count UTF-16 units, whatever the positions' encoding.
        let offset = |byte: usize| it.label[..byte].encode_utf16().count();
        let parameters: Vec<Value> = it
            .parameters
            .iter()
            .map(|range| json!({ "label": [offset(range.start), offset(range.end)] }))
            .collect();
        json!({ "label": it.label, "documentation": it.documentation, "parameters": parameters })
    };
    Ok(json!({
        "signatures": help.signatures.iter().map(signature).collect::<Value>(),
        "activeSignature": help.active_signature,
        "activeParameter": help.active_parameter,
    }))
}
