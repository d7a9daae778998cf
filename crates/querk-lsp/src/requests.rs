//! Chooses the handler for a request. Handlers run on a worker, with a view of the state.

mod actions;
mod assistance;
mod navigation;
mod tokens;

use gen_lsp_types::{FullDocumentDiagnosticReport, LspRequestMethod as Method};
use lsp_server::ErrorCode;
use querk_base::Unit;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::actions::{SHOW_IR, SHOW_SPIRV};
pub(crate) use self::tokens::token_legend;
use crate::capabilities::Capabilities;
use crate::client::{Answer, Reply, error, parse, to_json};
use crate::diagnostics::{self, SecondWave, Waves};
use crate::snapshot::{AtPosition, InDocument, Snapshot, View};
use crate::workspace::Workspace;

/// Each closed file that a search reads is compiled, and stays in memory.
const MAX_FILES_SEARCHED: usize = 100;
const MAX_FILES_FOR_SYMBOLS: usize = 32;

pub(crate) type Handler = Box<dyn FnOnce(&View<'_>) -> Answer<Reply> + Send>;

fn handler<P: DeserializeOwned + Send + 'static, R: Serialize>(
    params: &Value,
    answer: impl FnOnce(&View<'_>, P) -> Answer<R> + Send + 'static,
) -> Answer<Handler> {
    let params = parse(params)?;
    Ok(Box::new(move |view| answer(view, params).map(to_json).map(Reply::Plain)))
}

pub(crate) fn prepare(
    workspace: &mut Workspace,
    capabilities: Capabilities,
    method: Method<'_>,
    params: &Value,
) -> Answer<Handler> {
    // querk has no syntax tree of a shader, so it offers only diagnostics there.
    let document = params["textDocument"]["uri"].as_str().map(querk_project::uri::to_path);
    if document.is_some_and(|path| workspace.is_shader(&path)) {
        return handler(params, |_, _: Value| Ok(Value::Null));
    }
    match method {
        Method::TextDocumentHover => handler(params, assistance::hover),
        Method::TextDocumentInlayHint => handler(params, assistance::inlay_hints),
        Method::TextDocumentCompletion => handler(params, assistance::completion),
        Method::TextDocumentSignatureHelp => handler(params, assistance::signature_help),
        Method::TextDocumentDefinition => handler(params, navigation::definition),
        Method::TextDocumentDocumentSymbol => handler(params, navigation::document_symbols),
        Method::TextDocumentPrepareRename => handler(params, navigation::prepare_rename),
        Method::TextDocumentReferences => {
            let units = units_to_search(workspace, capabilities, &parse(params)?)?;
            handler(params, move |view, params| navigation::references(view, &units, params))
        }
        Method::TextDocumentRename => {
            let units = units_to_search(workspace, capabilities, &parse(params)?)?;
            handler(params, move |view, params| navigation::rename(view, &units, params))
        }
        Method::WorkspaceSymbol => {
            let query: String = parse(&params["query"])?;
            let units = workspace.units_mentioning(&query, MAX_FILES_FOR_SYMBOLS);
            handler(params, move |view, _: Value| {
                Ok(navigation::workspace_symbols(view, &units, &query))
            })
        }
        Method::TextDocumentSemanticTokensFull | Method::TextDocumentSemanticTokensRange => {
            handler(params, tokens::tokens)
        }
        Method::TextDocumentCodeAction => handler(params, actions::code_actions),
        Method::WorkspaceExecuteCommand => {
            let command = parse(params)?;
            Ok(Box::new(move |view| actions::execute(view, command)))
        }
        _ => Err(error(ErrorCode::MethodNotFound, format!("querk has no method `{method}`"))),
    }
}

/// The units that may use the name at a position. Making a unit changes the server's state, so this
/// cannot wait for the worker.
fn units_to_search(
    workspace: &mut Workspace,
    capabilities: Capabilities,
    at: &AtPosition,
) -> Answer<Vec<Unit>> {
    let snapshot = Snapshot::of(workspace, capabilities);
    let (db, (unit, position)) = (&snapshot.db, snapshot.view().position(at)?);
    let Some(&home) = querk_ide::definition(db, unit, position).first() else {
        return Ok(vec![unit]);
    };
    let name = &home.file.text(db.base())[home.range];
    workspace.units_using(unit, name, home.file.path(db.base()), MAX_FILES_SEARCHED).ok_or_else(
        || {
            error(
                ErrorCode::RequestFailed,
                format!("`{name}` is in more than {MAX_FILES_SEARCHED} files"),
            )
        },
    )
}

/// If `earlier` is given, it serves as the second wave, so that the answer is quick.
pub(crate) fn pull_diagnostics(params: &Value, earlier: Option<SecondWave>) -> Answer<Handler> {
    handler(params, |view, InDocument { text_document }| {
        let items = match view.document(&text_document)? {
            (file, Some(unit)) => Waves::of(view, unit, file, earlier).into_all(),
            (file, None) => {
                let problem = querk_project::check_flag_file(view.db, file.path(view.db.base()));
                problem.iter().map(|problem| diagnostics::to_protocol(view, problem)).collect()
            }
        };
        Ok(FullDocumentDiagnosticReport { result_id: None, items })
    })
}
