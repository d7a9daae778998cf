//! Quick fixes, and the commands that show a kernel's code.

use gen_lsp_types::{self as lsp, CodeAction, CodeActionKind, CodeActionTriggerKind, Range};
use lsp_server::ErrorCode;
use querk_base::Severity;
use serde::{Deserialize, Serialize};

use crate::client::{Answer, Reply, error, invalid, to_json};
use crate::diagnostics;
use crate::snapshot::{AtPosition, DocumentId, View};

pub(crate) const SHOW_IR: &str = "querk.showIr";
pub(crate) const SHOW_SPIRV: &str = "querk.showSpirv";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CodeActions {
    text_document: DocumentId,
    range: Range,
    #[serde(default)]
    context: ActionContext,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ActionContext {
    only: Option<Vec<CodeActionKind>>,
    trigger_kind: Option<CodeActionTriggerKind>,
}

impl ActionContext {
    fn wants(&self, kind: CodeActionKind) -> bool {
        self.only.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }
}

pub(super) fn code_actions(
    view: &View<'_>,
    CodeActions { text_document, range, context }: CodeActions,
) -> Answer<Vec<CodeAction>> {
    let at = AtPosition { text_document, position: range.start };
    let (unit, position) = view.position(&at)?;
    let mut actions = Vec::new();
    for diagnostic in view.db.check(unit).iter().filter(|_| context.wants(CodeActionKind::QuickFix))
    {
        let span = diagnostic.location.span;
        // A missing `;` has no width, so anywhere on its line will do.
        let is_near =
            |own: Range| own.start.line <= range.end.line && range.start.line <= own.end.line;
        if span.file != position.file || !is_near(view.range(span)) {
            continue;
        }
        actions.extend(querk_ide::fixes(view.db, unit, diagnostic).into_iter().map(|fix| {
            CodeAction {
                title: fix.title,
                kind: Some(CodeActionKind::QuickFix),
                is_preferred: Some(true),
                diagnostics: Some(vec![diagnostics::to_protocol(view, diagnostic)]),
                edit: Some(view.replacing(&[fix.span], &fix.replacement)),
                ..CodeAction::default()
            }
        }));
    }
    // This is how an editor without a plug-in reaches the commands.
    if context.wants(CodeActionKind::Source)
        && context.trigger_kind != Some(CodeActionTriggerKind::Automatic)
        && view.capabilities.shows_documents
        && let Some(kernel) = querk_ide::kernel_at(view.db, unit, position)
    {
        let argument = to_json(Shown { at, open: true });
        for (command, form) in [(SHOW_IR, "IR"), (SHOW_SPIRV, "SPIR-V")] {
            let title = format!("Show the {form} of `{kernel}`");
            let command = Some(lsp::Command {
                title: title.clone(),
                command: command.to_owned(),
                arguments: Some(vec![argument.clone()]),
                tooltip: None,
            });
            let kind = Some(CodeActionKind::Source);
            actions.push(CodeAction { title, kind, command, ..CodeAction::default() });
        }
    }
    Ok(actions)
}

#[derive(Deserialize)]
pub(super) struct ShowCommand {
    command: String,
    arguments: [Shown; 1],
}

#[derive(Deserialize, Serialize)]
struct Shown {
    #[serde(flatten)]
    at: AtPosition,
    /// The server is to have the editor open the text, besides returning it.
    #[serde(default)]
    open: bool,
}

pub(super) fn execute(
    view: &View<'_>,
    ShowCommand { command, arguments: [shown] }: ShowCommand,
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
