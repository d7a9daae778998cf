//! The state at one moment, for a worker to read.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use gen_lsp_types::{Location, Position, Range, TextEdit, Uri, WorkspaceEdit};
use querk_base::{SourceFile, Span, Unit};
use querk_project::uri;
use querk_queries::Compiler;
use serde::{Deserialize, Serialize};

use crate::capabilities::Capabilities;
use crate::client::{Answer, invalid};
use crate::text::Lines;
use crate::workspace::{Documents, Workspace};

/// An edit waits until every snapshot is gone, so the thread that edits must not keep one.
pub(crate) struct Snapshot {
    pub(crate) db: Compiler,
    pub(crate) documents: Arc<Documents>,
    pub(crate) capabilities: Capabilities,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct DocumentId {
    pub(crate) uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InDocument {
    pub(crate) text_document: DocumentId,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AtPosition {
    pub(crate) text_document: DocumentId,
    pub(crate) position: Position,
}

/// A snapshot, with the lines of each file that has been asked about.
pub(crate) struct View<'a> {
    pub(crate) db: &'a Compiler,
    pub(crate) capabilities: Capabilities,
    documents: &'a Documents,
    lines: RefCell<HashMap<SourceFile, Rc<Lines<'a>>>>,
}

impl Snapshot {
    pub(crate) fn of(workspace: &Workspace, capabilities: Capabilities) -> Snapshot {
        Snapshot { db: workspace.db.clone(), documents: workspace.documents.clone(), capabilities }
    }

    pub(crate) fn view(&self) -> View<'_> {
        let Snapshot { db, documents, capabilities } = self;
        View { db, capabilities: *capabilities, documents, lines: RefCell::default() }
    }
}

impl<'a> View<'a> {
    pub(crate) fn lines(&self, file: SourceFile) -> Rc<Lines<'a>> {
        let count = || {
            let lines = Lines::new(file.text(self.db.base()), self.capabilities.encoding);
            let is_open = self.documents.contains_key(file.path(self.db.base()));
            Rc::new(if is_open { lines } else { lines.without_mark() })
        };
        self.lines.borrow_mut().entry(file).or_insert_with(count).clone()
    }

    /// An open document's file, and its unit unless it is a file of flags.
    pub(crate) fn document(&self, id: &DocumentId) -> Answer<(SourceFile, Option<Unit>)> {
        let path = uri::to_path(&id.uri);
        let document = self
            .documents
            .get(&path)
            .ok_or_else(|| invalid(format!("`{}` is not open", id.uri)))?;
        Ok((SourceFile::open(self.db.base(), &path), document.unit))
    }

    pub(crate) fn source(&self, id: &DocumentId) -> Answer<(SourceFile, Unit)> {
        let (file, unit) = self.document(id)?;
        Ok((file, unit.ok_or_else(|| invalid(format!("`{}` is not a kernel source", id.uri)))?))
    }

    pub(crate) fn position(&self, at: &AtPosition) -> Answer<(Unit, querk_ide::Position)> {
        let (file, unit) = self.source(&at.text_document)?;
        let past_end = || invalid(format!("the document has no line {}", at.position.line));
        let offset = self.lines(file).offset(at.position).ok_or_else(past_end)?;
        Ok((unit, querk_ide::Position { file, offset }))
    }

    /// An open document keeps the client's own spelling.
    pub(crate) fn uri(&self, file: SourceFile) -> Uri {
        let path = file.path(self.db.base());
        match self.documents.get(path) {
            Some(document) => document.uri.as_str().into(),
            // querk's own headers have relative names, and the protocol has only absolute URIs.
            None => uri::from_path(&Path::new("/").join(path)).into(),
        }
    }

    pub(crate) fn range(&self, span: Span) -> Range {
        self.lines(span.file).range(span.range)
    }

    pub(crate) fn location(&self, span: Span) -> Location {
        Location { uri: self.uri(span.file), range: self.range(span) }
    }

    /// Puts `text` in place of each span.
    pub(crate) fn replacing(&self, spans: &[Span], text: &str) -> WorkspaceEdit {
        let mut changes = HashMap::<Uri, Vec<TextEdit>>::new();
        for &span in spans {
            let edit = TextEdit { range: self.range(span), new_text: text.to_owned() };
            changes.entry(self.uri(span.file)).or_default().push(edit);
        }
        WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() }
    }
}
