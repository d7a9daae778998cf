//! What the client can do.
//!
//! Each capability is looked up by itself. Reading them as one typed value would lose them all if a
//! client had one malformed.

use std::path::PathBuf;

use querk_project::uri;
use serde_json::Value;

use crate::text::Encoding;

#[derive(Clone, Copy, Default)]
pub(crate) struct Capabilities {
    pub(crate) encoding: Encoding,
    pub(crate) registers_watchers: bool,
    pub(crate) pulls_diagnostics: bool,
    pub(crate) refreshes_diagnostics: bool,
    pub(crate) shows_documents: bool,
    pub(crate) nests_symbols: bool,
}

impl Capabilities {
    /// Reads the parameters of `initialize`. What is missing or malformed is not supported.
    pub(crate) fn of(params: &Value) -> Capabilities {
        let offered = &params["capabilities"];
        let has = |pointer: &str| offered.pointer(pointer) == Some(&Value::Bool(true));
        let encodings = offered["general"]["positionEncodings"].as_array().into_iter().flatten();
        Capabilities {
            encoding: encodings
                .filter_map(|it| Encoding::named(it.as_str()?))
                .next()
                .unwrap_or_default(),
            registers_watchers: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            pulls_diagnostics: offered["textDocument"]["diagnostic"].is_object(),
            refreshes_diagnostics: has("/workspace/diagnostics/refreshSupport"),
            shows_documents: has("/window/showDocument/support"),
            nests_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
        }
    }
}

/// The folders that the parameters of `initialize` name.
pub(crate) fn workspace_folders(params: &Value) -> Vec<PathBuf> {
    let folders =
        params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    let mut paths: Vec<PathBuf> =
        folders.chain([&params["rootUri"]]).filter_map(Value::as_str).map(uri::to_path).collect();
    paths.sort();
    paths.dedup();
    paths
}
