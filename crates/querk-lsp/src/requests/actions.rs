//! Quick fixes, and the commands that show a kernel's code.

use lsp_server::ErrorCode;
use querk_base::Severity;
use serde::Deserialize;
use serde_json::json;

use crate::client::{Answer, error, invalid};
use crate::diagnostics;
use crate::server::Reply;
use crate::snapshot::{AtPosition, DocumentId, View};
use crate::text::Range;

pub(crate) const SHOW_IR: &str = "querk.showIr";
pub(crate) const SHOW_SPIRV: &str = "querk.showSpirv";

/// The `triggerKind` of a request that the editor makes whenever the cursor moves.
const AUTOMATIC: u8 = 2;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CodeActions {
    text_document: DocumentId,
    range: Range,
    #[serde(default)]
    context: Context,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    only: Option<Vec<String>>,
    trigger_kind: Option<u8>,
}

impl Context {
    fn wants(&self, kind: &str) -> bool {
        self.only.as_ref().is_none_or(|kinds| kinds.iter().any(|it| it == kind))
    }
}

pub(super) fn code_actions(
    view: &View<'_>,
    CodeActions { text_document, range, context }: CodeActions,
) -> Answer {
    let at = AtPosition { text_document, position: range.start };
    let (unit, position) = view.position(&at)?;
    let mut actions = Vec::new();
    for diagnostic in view.db.check(unit).iter().filter(|_| context.wants("quickfix")) {
        let span = diagnostic.location.span;
        // A missing `;` has no width, so anywhere on its line will do.
        let is_near =
            |own: Range| own.start.line <= range.end.line && range.start.line <= own.end.line;
        if span.file != position.file || !is_near(view.range(span)) {
            continue;
        }
        actions.extend(querk_ide::fixes(view.db, unit, diagnostic).into_iter().map(|fix| {
            json!({
                "title": fix.title,
                "kind": "quickfix",
                "isPreferred": true,
                "diagnostics": [diagnostics::to_protocol(view, diagnostic)],
                "edit": view.replacing(&[fix.span], &fix.replacement),
            })
        }));
    }
    // This is how an editor without a plug-in reaches the commands.
    if context.wants("source")
        && context.trigger_kind != Some(AUTOMATIC)
        && view.capabilities.shows_documents
        && let Some(kernel) = querk_ide::kernel_at(view.db, unit, position)
    {
        let argument = json!({ "textDocument": { "uri": at.text_document.uri }, "position": at.position, "open": true });
        for (command, form) in [(SHOW_IR, "IR"), (SHOW_SPIRV, "SPIR-V")] {
            let title = format!("Show the {form} of `{kernel}`");
            let command = json!({ "title": title, "command": command, "arguments": [argument] });
            actions.push(json!({ "title": title, "kind": "source", "command": command }));
        }
    }
    Ok(actions.into())
}

#[derive(Deserialize)]
pub(super) struct Command {
    command: String,
    arguments: [Shown; 1],
}

#[derive(Deserialize)]
struct Shown {
    #[serde(flatten)]
    at: AtPosition,
    /// The server is to have the editor open the text, besides returning it.
    #[serde(default)]
    open: bool,
}

pub(super) fn execute(
    view: &View<'_>,
    Command { command, arguments: [shown] }: Command,
) -> Answer<Reply> {
    let (as_assembly, extension) = match command.as_str() {
        SHOW_IR => (false, "qir"),
        SHOW_SPIRV => (true, "spvasm"),
        _ => return Err(invalid(format!("querk has no command `{command}`"))),
    };
    let failed = |message: String| error(ErrorCode::RequestFailed, message);
    let (unit, position) = view.position(&shown.at)?;
    let kernel = querk_ide::kernel_at(view.db, unit, position);
    let kernel = kernel.ok_or_else(|| failed("the cursor is not in a kernel".to_owned()))?;
    let compiled = view.db.dump_kernel(unit, &kernel, as_assembly);
    let text = compiled.output.ok_or_else(|| {
        let first = compiled.diagnostics.iter().find(|it| it.severity == Severity::Error);
        failed(first.expect("an error is why there is no output").render_short(view.db.base()))
    })?;
    Ok(if shown.open {
        Reply::Document { name: format!("{kernel}.{extension}"), text }
    } else {
        Reply::Plain(text.into())
    })
}
