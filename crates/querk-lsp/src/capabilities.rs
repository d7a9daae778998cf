//! What the client can do, and what the server offers.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::requests::{SHOW_IR, SHOW_SPIRV, TOKEN_MODIFIERS, TOKEN_TYPES};
use crate::text::Encoding;
use crate::uri;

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
                .filter_map(|it| Encoding::deserialize(it).ok())
                .next()
                .unwrap_or_default(),
            registers_watchers: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            pulls_diagnostics: offered["textDocument"]["diagnostic"].is_object(),
            refreshes_diagnostics: has("/workspace/diagnostics/refreshSupport"),
            shows_documents: has("/window/showDocument/support"),
            nests_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
        }
    }

    /// The result of `initialize`.
    pub(crate) fn offer(self) -> Value {
        const INCREMENTAL: u8 = 2;
        json!({
            "serverInfo": { "name": "querk", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": self.encoding,
                "textDocumentSync": { "openClose": true, "change": INCREMENTAL, "save": true },
                "diagnosticProvider": { "interFileDependencies": true, "workspaceDiagnostics": false },
                "hoverProvider": true,
                "inlayHintProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "renameProvider": { "prepareProvider": true },
                "documentSymbolProvider": true,
                "workspaceSymbolProvider": true,
                "completionProvider": { "triggerCharacters": [".", ">"] },
                "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
                "semanticTokensProvider": {
                    "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS },
                    "full": true,
                    "range": true,
                },
                "codeActionProvider": { "codeActionKinds": ["quickfix", "source"] },
                "executeCommandProvider": { "commands": [SHOW_IR, SHOW_SPIRV] },
            },
        })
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

/// The parameters of `client/registerCapability` that ask to hear of changed files.
pub(crate) fn watchers() -> Value {
    let sources = querk_project::SOURCE_EXTENSIONS.map(|extension| format!("**/*.{extension}"));
    let flag_files = querk_project::FLAG_FILES.map(|name| format!("**/{name}"));
    let watchers: Vec<Value> =
        sources.iter().chain(&flag_files).map(|glob| json!({ "globPattern": glob })).collect();
    json!({
        "registrations": [{
            "id": "querk-files",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": { "watchers": watchers },
        }],
    })
}
