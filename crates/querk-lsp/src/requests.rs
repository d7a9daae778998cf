//! Chooses the handler for a request. Handlers run on a worker, with a view of the state.

mod actions;
mod assistance;
mod navigation;
mod tokens;

use lsp_server::ErrorCode;
use querk_base::Unit;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) use self::actions::{SHOW_IR, SHOW_SPIRV};
pub(crate) use self::tokens::{TOKEN_MODIFIERS, TOKEN_TYPES};
use crate::client::{Answer, error, parse};
use crate::diagnostics::{self, SecondWave, Waves};
use crate::server::{Check, Reply, Server};
use crate::snapshot::{AtPosition, InDocument, View};

/// Each closed file that a search reads is compiled, and stays in memory.
const MAX_FILES_SEARCHED: usize = 100;
const MAX_FILES_FOR_SYMBOLS: usize = 32;

pub(crate) type Handler = Box<dyn FnOnce(&View<'_>) -> Answer<Reply> + Send>;

fn handler<P: DeserializeOwned + Send + 'static>(
    params: &Value,
    answer: impl FnOnce(&View<'_>, P) -> Answer + Send + 'static,
) -> Answer<Handler> {
    let params = parse(params)?;
    Ok(Box::new(move |view| answer(view, params).map(Reply::Plain)))
}

pub(crate) fn prepare(server: &mut Server, method: &str, params: &Value) -> Answer<Handler> {
    match method {
        "textDocument/hover" => handler(params, assistance::hover),
        "textDocument/inlayHint" => handler(params, assistance::inlay_hints),
        "textDocument/completion" => handler(params, assistance::completion),
        "textDocument/signatureHelp" => handler(params, assistance::signature_help),
        "textDocument/definition" => handler(params, navigation::definition),
        "textDocument/documentSymbol" => handler(params, navigation::document_symbols),
        "textDocument/prepareRename" => handler(params, navigation::prepare_rename),
        "textDocument/references" => {
            let units = units_to_search(server, &parse(params)?)?;
            handler(params, move |view, params| navigation::references(view, &units, params))
        }
        "textDocument/rename" => {
            let units = units_to_search(server, &parse(params)?)?;
            handler(params, move |view, params| navigation::rename(view, &units, params))
        }
        "workspace/symbol" => {
            let query: String = parse(&params["query"])?;
            let units = server.workspace.units_mentioning(&query, MAX_FILES_FOR_SYMBOLS);
            Ok(Box::new(move |view| {
                Ok(Reply::Plain(navigation::workspace_symbols(view, &units, &query)))
            }))
        }
        "textDocument/semanticTokens/full" | "textDocument/semanticTokens/range" => {
            handler(params, tokens::tokens)
        }
        "textDocument/codeAction" => handler(params, actions::code_actions),
        "workspace/executeCommand" => {
            let command = parse(params)?;
            Ok(Box::new(move |view| actions::execute(view, command)))
        }
        "textDocument/diagnostic" => {
            server.note_pull();
            let params: InDocument = parse(params)?;
            // Only a client that can be told to ask again would ever get the second wave.
            let check = server.checks.get(&crate::uri::to_path(&params.text_document.uri));
            let earlier = check
                .filter(|_| server.capabilities.refreshes_diagnostics)
                .and_then(Check::second_wave);
            Ok(Box::new(move |view| pull_diagnostics(view, &params, earlier).map(Reply::Plain)))
        }
        _ => Err(error(ErrorCode::MethodNotFound, format!("querk has no method `{method}`"))),
    }
}

/// The units that may use the name at a position. Making a unit changes the server's state, so this
/// cannot wait for the worker.
fn units_to_search(server: &mut Server, at: &AtPosition) -> Answer<Vec<Unit>> {
    let snapshot = server.snapshot();
    let (db, (unit, position)) = (&snapshot.db, snapshot.view().position(at)?);
    let Some(&home) = querk_ide::definition(db, unit, position).first() else {
        return Ok(vec![unit]);
    };
    let name = &home.file.text(db.base())[home.range];
    server
        .workspace
        .units_using(unit, name, home.file.path(db.base()), MAX_FILES_SEARCHED)
        .ok_or_else(|| {
            error(
                ErrorCode::RequestFailed,
                format!("`{name}` is in more than {MAX_FILES_SEARCHED} files"),
            )
        })
}

fn pull_diagnostics(view: &View<'_>, params: &InDocument, earlier: Option<SecondWave>) -> Answer {
    let items = match view.document(&params.text_document)? {
        (file, Some(unit)) => Waves::of(view, unit, file, earlier).into_all(),
        (file, None) => {
            let problem = querk_project::check_flag_file(view.db, file.path(view.db.base()));
            problem.iter().map(|problem| diagnostics::to_protocol(view, problem)).collect()
        }
    };
    Ok(json!({ "kind": "full", "items": items }))
}
