//! What the server offers to the client, and what it asks of it.

use gen_lsp_types::{self as lsp, CodeActionKind, LspNotificationMethod, TextDocumentSyncKind};

use crate::capabilities::Capabilities;
use crate::client::to_json;
use crate::requests::{SHOW_IR, SHOW_SPIRV, token_legend};

pub(crate) fn initialize_result(client: Capabilities) -> lsp::InitializeResult {
    let strings = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect::<Vec<_>>();
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Incremental),
        save: Some(true.into()),
        ..Default::default()
    };
    let diagnostics =
        lsp::DiagnosticOptions { inter_file_dependencies: true, ..Default::default() };
    let rename = lsp::RenameOptions { prepare_provider: Some(true), ..Default::default() };
    let tokens = lsp::SemanticTokensOptions {
        legend: token_legend(),
        full: Some(true.into()),
        range: Some(true.into()),
        ..Default::default()
    };
    let actions = lsp::CodeActionOptions {
        code_action_kinds: Some(vec![CodeActionKind::QuickFix, CodeActionKind::Source]),
        ..Default::default()
    };
    let capabilities = lsp::ServerCapabilities {
        position_encoding: Some(client.encoding.kind()),
        text_document_sync: Some(sync.into()),
        diagnostic_provider: Some(diagnostics.into()),
        hover_provider: Some(true.into()),
        inlay_hint_provider: Some(true.into()),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        rename_provider: Some(rename.into()),
        document_symbol_provider: Some(true.into()),
        workspace_symbol_provider: Some(true.into()),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: Some(strings(&[".", ">", ":"])),
            ..Default::default()
        }),
        signature_help_provider: Some(lsp::SignatureHelpOptions {
            trigger_characters: Some(strings(&["(", ","])),
            ..Default::default()
        }),
        semantic_tokens_provider: Some(tokens.into()),
        code_action_provider: Some(actions.into()),
        execute_command_provider: Some(lsp::ExecuteCommandOptions {
            commands: strings(&[SHOW_IR, SHOW_SPIRV]),
            ..Default::default()
        }),
        ..Default::default()
    };
    let version = Some(env!("CARGO_PKG_VERSION").to_owned());
    let server_info = Some(lsp::ServerInfo { name: "querk".to_owned(), version });
    lsp::InitializeResult { capabilities, server_info }
}

/// Asks to hear of changed sources, files of flags and records.
pub(crate) fn watchers() -> lsp::RegistrationParams {
    let extensions = querk_base::file_kinds::source_extensions();
    let sources = extensions.iter().map(|extension| format!("**/*.{extension}"));
    let flag_files = querk_project::FLAG_FILES.map(|name| format!("**/{name}"));
    let watcher =
        |glob| lsp::FileSystemWatcher { glob_pattern: lsp::GlobPattern::Pattern(glob), kind: None };
    let record = format!("**/{}/{}", querk_record::FOLDER, querk_record::PLACES_NAME);
    let watchers = sources.chain(flag_files).chain([record]).map(watcher).collect();
    let registration = lsp::Registration {
        id: "querk-files".to_owned(),
        method: LspNotificationMethod::WorkspaceDidChangeWatchedFiles.into(),
        register_options: Some(to_json(lsp::DidChangeWatchedFilesRegistrationOptions { watchers })),
    };
    lsp::RegistrationParams { registrations: vec![registration] }
}
