//! When each open document is checked, and how the client learns of its diagnostics.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use gen_lsp_types::{
    self as lsp, Diagnostic, PublishDiagnosticsNotification, PublishDiagnosticsParams,
};
use lsp_server::ErrorCode;
use querk_base::SourceFile;
use querk_project::uri;
use serde_json::Value;

use super::{Server, ServerEvent};
use crate::client::{Answer, parse};
use crate::diagnostics::{self, SecondWave, Waves};
use crate::requests::{self, Handler};
use crate::snapshot::InDocument;
use crate::worker::guarded;
use crate::workspace::files_of;

/// The second wave of diagnostics starts once nothing has been typed for this long.
const PAUSE: Duration = Duration::from_millis(200);

pub(crate) struct CheckReport {
    waves: Waves,
    /// All that the document's unit read.
    files: Vec<SourceFile>,
}

/// How an open source file's diagnostics stand.
#[derive(Default)]
pub(super) struct Check {
    progress: CheckProgress,
    files: Vec<SourceFile>,
    /// What the client was last told, and for which version.
    published: Option<(i32, Rc<[Diagnostic]>)>,
    /// The latest second wave, once there has been one.
    second_wave: Option<SecondWave>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum CheckProgress {
    #[default]
    Stale,
    Started(u64),
    /// The first wave is out, and the second is to start at this time.
    Paused(Instant),
    Done,
}

impl Server {
    /// Answers a client that asks for a document's diagnostics, and stops pushing them if it said
    /// that it would ask.
    pub(super) fn pull(&mut self, params: &Value) -> Answer<Handler> {
        if self.capabilities.pulls_diagnostics && !self.is_pulled {
            for (path, document) in self.workspace.documents.clone().iter() {
                self.publish(path, Some(document.version), &[]);
            }
            self.is_pulled = true;
        }
        let path = uri::to_path(&parse::<InDocument>(params)?.text_document.uri);
        // Only a client that can be told to ask again would ever get the second wave.
        let check = self.checks.get(&path).filter(|_| self.capabilities.refreshes_diagnostics);
        requests::pull_diagnostics(params, check.and_then(|check| check.second_wave.clone()))
    }

    /// Call after each change to the database, which cancels every running check. `file` is what
    /// changed; none if it may be anything.
    pub(super) fn invalidate(&mut self, file: Option<SourceFile>) {
        for check in self.checks.values_mut() {
            if check.progress != CheckProgress::Done
                || file.is_none_or(|file| check.files.contains(&file))
            {
                check.progress = CheckProgress::Stale;
            }
        }
    }

    /// Finds every document's flags and unit again, and reports on the files of flags.
    pub(super) fn reconfigure(&mut self) {
        let problems = self.workspace.configure();
        self.invalidate(None);
        let snapshot = self.snapshot();
        let path_of = |it: &querk_base::Diagnostic| it.location.span.file.path(snapshot.db.base());
        let faulty = problems.iter().map(|problem| path_of(problem).to_owned()).collect();
        let mut paths = std::mem::replace(&mut self.faulty_flag_files, faulty);
        paths.extend(self.faulty_flag_files.iter().cloned());
        paths.extend(
            snapshot
                .documents
                .iter()
                .filter(|(_, it)| it.unit.is_none())
                .map(|(path, _)| path.clone()),
        );
        paths.sort();
        paths.dedup();
        for path in paths {
            let own = problems.iter().filter(|problem| path_of(problem) == path);
            let shown: Vec<Diagnostic> =
                own.map(|it| diagnostics::to_protocol(&snapshot.view(), it)).collect();
            self.publish(&path, snapshot.documents.get(&path).map(|it| it.version), &shown);
        }
    }

    fn publish(&mut self, path: &Path, version: Option<i32>, diagnostics: &[Diagnostic]) {
        let document = self.workspace.documents.get(path);
        if self.is_pulled && version.is_some() {
            return;
        }
        let uri = document.map_or_else(|| uri::from_path(path), |it| it.uri.clone());
        let (uri, diagnostics) = (uri.into(), diagnostics.to_vec());
        let params = PublishDiagnosticsParams { uri, version, diagnostics };
        self.client.notify::<PublishDiagnosticsNotification>(params);
    }

    /// Returns when the next second wave is due.
    pub(super) fn start_checks(&mut self) -> Option<Instant> {
        let stale = self.checks.iter().filter(|(_, check)| match check.progress {
            CheckProgress::Paused(due) => due <= Instant::now(),
            progress => progress == CheckProgress::Stale,
        });
        let mut stale: Vec<PathBuf> = stale.map(|(path, _)| path.clone()).collect();
        stale.sort_by_key(|path| *path != self.focus);
        for path in stale {
            let Some(unit) = self.workspace.documents[&path].unit else { continue };
            let (file, number) = (self.workspace.file(&path), self.checks_started);
            self.checks_started += 1;
            let check = self.checks.get_mut(&path).expect("it was listed");
            let earlier =
                check.second_wave.clone().filter(|_| check.progress == CheckProgress::Stale);
            check.progress = CheckProgress::Started(number);
            self.checker.start(
                self.snapshot(),
                move |view| {
                    Ok(CheckReport {
                        waves: Waves::of(view, unit, file, earlier),
                        files: files_of(view.db, unit),
                    })
                },
                move |report| ServerEvent::Checked(path, number, report),
            );
        }
        let due = |check: &Check| {
            if let CheckProgress::Paused(due) = check.progress { Some(due) } else { None }
        };
        self.checks.values().filter_map(due).min()
    }

    pub(super) fn checked(&mut self, path: &Path, number: u64, report: Answer<CheckReport>) {
        let Some(check) =
            self.checks.get_mut(path).filter(|it| it.progress == CheckProgress::Started(number))
        else {
            return;
        };
        let CheckReport { waves, files } = match report {
            Ok(report) => report,
            Err(fault) => {
                // Another request's cancellation can take a shared query down with it.
                let was_cancelled = fault.code == ErrorCode::ContentModified as i32;
                check.progress =
                    if was_cancelled { CheckProgress::Stale } else { CheckProgress::Done };
                return;
            }
        };
        let has_other_files = !check.files.is_empty() && check.files != files;
        let paused = CheckProgress::Paused(Instant::now() + PAUSE);
        check.progress = if waves.is_provisional { paused } else { CheckProgress::Done };
        (check.files, check.second_wave) = (files, Some(waves.second.clone()));
        let current = (self.workspace.documents[path].version, Rc::from(waves.into_all()));
        let before = check.published.replace(current.clone());
        if before.as_ref() != Some(&current) {
            self.publish(path, Some(current.0), &current.1);
            // A client that pulls asks after its own edits, but cannot know of those elsewhere.
            let changed_from_outside = before.is_some_and(|(version, _)| version == current.0);
            if changed_from_outside && self.is_pulled && self.capabilities.refreshes_diagnostics {
                self.client.request::<lsp::DiagnosticRefreshRequest>(());
            }
        }
        // An `#include` came or went, so an open header may belong elsewhere now.
        if has_other_files && self.checks.len() > 1 {
            _ = guarded(|| {
                self.reconfigure();
                Ok(())
            });
        }
    }
}
