//! What the client tells the server. These are all the places where the inputs change.

use std::path::PathBuf;

use gen_lsp_types::{self as lsp, LspNotificationMethod as Method, Range};
use lsp_server::{ErrorCode, RequestId};
use querk_project::uri;
use serde::Deserialize;
use serde_json::Value;

use super::Server;
use super::checks::Check;
use crate::client::{Answer, error, invalid, parse};
use crate::offer::watchers;
use crate::snapshot::{DocumentId, InDocument};
use crate::text::Lines;
use crate::workspace::{Document, is_flag_file};

#[derive(Deserialize)]
struct Opened {
    uri: String,
    version: i32,
    text: String,
}

#[derive(Deserialize)]
struct Versioned {
    uri: String,
    version: i32,
}

#[derive(Deserialize)]
struct Change {
    /// None if `text` is the whole document.
    range: Option<Range>,
    text: String,
}

impl Server {
    pub(super) fn notification(&mut self, method: Method<'_>, params: &Value) -> Answer<()> {
        match method {
            Method::Initialized if self.capabilities.registers_watchers => {
                self.client.request::<lsp::RegistrationRequest>(watchers());
            }
            Method::TextDocumentDidOpen => self.open(parse(&params["textDocument"])?),
            Method::TextDocumentDidChange => {
                self.change(&parse(&params["textDocument"])?, parse(&params["contentChanges"])?)?;
            }
            Method::TextDocumentDidClose => self.close(parse::<InDocument>(params)?.text_document),
            // Not every client watches files, and none watches them all.
            Method::TextDocumentDidSave if self.workspace.reload(|_| true) => self.reconfigure(),
            Method::WorkspaceDidChangeWatchedFiles => {
                let changes: Vec<DocumentId> = parse(&params["changes"])?;
                let paths: Vec<PathBuf> = changes.iter().map(|it| uri::to_path(&it.uri)).collect();
                // A folder that comes or goes is reported without its files.
                self.workspace.reload(|file| paths.iter().any(|path| file.starts_with(path)));
                self.reconfigure();
            }
            Method::CancelRequest => self.cancel(parse(&params["id"])?),
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, Opened { uri, version, text }: Opened) {
        let path = uri::to_path(&uri);
        self.workspace.documents_mut().insert(path.clone(), Document { uri, version, unit: None });
        self.workspace.db.set_text(&path, text);
        self.workspace.reload(|_| true);
        if !is_flag_file(&path) {
            self.checks.insert(path.clone(), Check::default());
        }
        self.focus = path;
        self.reconfigure();
    }

    fn change(
        &mut self,
        Versioned { uri, version }: &Versioned,
        changes: Vec<Change>,
    ) -> Answer<()> {
        let path = uri::to_path(uri);
        let document = self.workspace.documents_mut().get_mut(&path);
        document.ok_or_else(|| invalid(format!("`{uri}` is not open")))?.version = *version;
        let file = self.workspace.file(&path);
        let mut text = file.text(self.workspace.db.base()).to_owned();
        for change in changes {
            match change.range {
                Some(range) => {
                    let range = Lines::new(&text, self.capabilities.encoding).clamped(range);
                    text.replace_range(std::ops::Range::<usize>::from(range), &change.text);
                }
                None => text = change.text,
            }
        }
        self.workspace.db.set_text(&path, text);
        if is_flag_file(&path) {
            self.reconfigure();
        } else {
            self.invalidate(Some(file));
            self.focus = path;
        }
        Ok(())
    }

    fn close(&mut self, DocumentId { uri }: DocumentId) {
        let path = uri::to_path(&uri);
        let cleared = lsp::PublishDiagnosticsParams {
            uri: uri.into(),
            version: None,
            diagnostics: Vec::new(),
        };
        self.client.notify::<lsp::PublishDiagnosticsNotification>(cleared);
        self.workspace.documents_mut().remove(&path);
        self.checks.remove(&path);
        self.workspace.db.reload(&path);
        self.reconfigure();
    }

    fn cancel(&mut self, id: RequestId) {
        if let Some(token) = self.pending.remove(&id) {
            token.cancel();
            self.client
                .respond(id, Err(error(ErrorCode::RequestCanceled, "the client cancelled it")));
        }
    }
}
