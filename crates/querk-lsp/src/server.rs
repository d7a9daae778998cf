//! The main loop: the session's phases, and the scheduling of work.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Request, RequestId};
use querk_base::SourceFile;
use serde_json::{Value, json};

use crate::capabilities::{Capabilities, workspace_folders};
use crate::client::{Answer, Client, error};
use crate::diagnostics::{SecondWave, Waves};
use crate::snapshot::Snapshot;
use crate::worker::{Worker, guarded};
use crate::workspace::{Workspace, files_of};
use crate::{diagnostics, requests, uri};

/// The second wave of diagnostics starts once nothing has been typed for this long.
const PAUSE: Duration = Duration::from_millis(200);

pub(crate) enum Event {
    Message(Message),
    Malformed(String),
    Disconnected,
    Answered(RequestId, Answer<Reply>),
    /// A document's check, with the number that it was started under.
    Checked(PathBuf, u64, Answer<Report>),
}

pub(crate) enum Reply {
    Plain(Value),
    /// Text that is also to be opened in the editor, as a file of this name.
    Document {
        name: String,
        text: String,
    },
}

pub(crate) struct Report {
    waves: Waves,
    /// All that the document's unit read.
    files: Vec<SourceFile>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

/// How an open source file's diagnostics stand.
#[derive(Default)]
pub(crate) struct Check {
    progress: Progress,
    files: Vec<SourceFile>,
    /// What the client was last told, and for which version.
    published: Option<(i32, Rc<[Value]>)>,
    /// The latest second wave, once there has been one.
    second_wave: Option<SecondWave>,
}

impl Check {
    pub(crate) fn second_wave(&self) -> Option<SecondWave> {
        self.second_wave.clone()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Stale,
    Started(u64),
    /// The first wave is out, and the second is to start at this time.
    Paused(Instant),
    Done,
}

pub(crate) struct Server {
    pub(crate) client: Client,
    pub(crate) workspace: Workspace,
    pub(crate) capabilities: Capabilities,
    pub(crate) checks: BTreeMap<PathBuf, Check>,
    /// The requests that have no answer yet.
    pub(crate) pending: HashMap<RequestId, salsa::CancellationToken>,
    /// The document that was edited last, which is checked first.
    pub(crate) focus: PathBuf,
    phase: Phase,
    /// The client asks for diagnostics, so pushing them too would show each twice.
    is_pulled: bool,
    /// The files of flags for which a problem has been published.
    faulty_flag_files: Vec<PathBuf>,
    checks_started: u64,
    checker: Worker,
    responder: Worker,
    scratch: Option<tempfile::TempDir>,
}

impl Server {
    pub(crate) fn new(client: Client, events: &Sender<Event>) -> io::Result<Server> {
        Ok(Server {
            client,
            workspace: Workspace::default(),
            capabilities: Capabilities::default(),
            checks: BTreeMap::new(),
            pending: HashMap::new(),
            focus: PathBuf::new(),
            phase: Phase::Starting,
            is_pulled: false,
            faulty_flag_files: Vec::new(),
            checks_started: 0,
            checker: Worker::spawn("checker", events.clone())?,
            responder: Worker::spawn("responder", events.clone())?,
            scratch: None,
        })
    }

    /// Returns whether the client shut the server down before it left.
    pub(crate) fn run(mut self, events: &Receiver<Event>) -> bool {
        let mut is_leaving = false;
        while !(is_leaving && self.pending.is_empty()) {
            // Checks start only once the queue is empty, so a burst of edits costs one.
            let event = events.try_recv().ok().or_else(|| self.check_and_wait(events));
            let Some(event) = event else { continue };
            match event {
                Event::Disconnected => is_leaving = true,
                Event::Message(Message::Notification(it)) if it.method == "exit" => {
                    is_leaving = true
                }
                Event::Message(Message::Notification(it)) if self.phase == Phase::Running => {
                    tracing::debug!(method = it.method, "notification");
                    if let Err(fault) = guarded(|| self.notification(&it.method, &it.params)) {
                        tracing::warn!(method = it.method, "ignored: {}", fault.message);
                    }
                }
                Event::Message(Message::Request(request)) => self.request(request),
                Event::Message(_) => {}
                Event::Malformed(cause) => self.client.reject(cause),
                Event::Answered(id, reply) => self.answered(id, reply),
                Event::Checked(path, number, report) => self.checked(&path, number, report),
            }
        }
        self.phase == Phase::ShutDown
    }

    /// `None` if a second wave is due before the next event.
    fn check_and_wait(&mut self, events: &Receiver<Event>) -> Option<Event> {
        match self.start_checks() {
            Some(due) => events.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
            None => Some(events.recv().expect("the workers hold senders")),
        }
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        let Workspace { db, documents, .. } = &self.workspace;
        Snapshot { db: db.clone(), documents: documents.clone(), capabilities: self.capabilities }
    }

    fn request(&mut self, Request { id, method, params }: Request) {
        tracing::debug!(%id, method, "request");
        let answer = match (self.phase, method.as_str()) {
            (Phase::Starting, "initialize") => {
                self.phase = Phase::Running;
                self.capabilities = Capabilities::of(&params);
                self.workspace.folders = workspace_folders(&params);
                Ok(self.capabilities.offer())
            }
            (Phase::Starting, _) => {
                Err(error(ErrorCode::ServerNotInitialized, "`initialize` comes first"))
            }
            (Phase::ShutDown, _) => {
                Err(error(ErrorCode::InvalidRequest, "the server has shut down"))
            }
            (Phase::Running, "initialize") => {
                Err(error(ErrorCode::InvalidRequest, "`initialize` comes once"))
            }
            (Phase::Running, "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (Phase::Running, _) => match guarded(|| requests::prepare(self, &method, &params)) {
                Ok(handler) => {
                    let snapshot = self.snapshot();
                    self.pending.insert(id.clone(), snapshot.db.base().cancellation_token());
                    return self
                        .responder
                        .start(snapshot, handler, move |reply| Event::Answered(id, reply));
                }
                Err(fault) => Err(fault),
            },
        };
        self.client.respond(id, answer);
    }

    fn answered(&mut self, id: RequestId, reply: Answer<Reply>) {
        // A request that the client cancelled has had its answer.
        if self.pending.remove(&id).is_none() {
            return;
        }
        let answer = reply.map(|reply| match reply {
            Reply::Plain(value) => value,
            Reply::Document { name, text } => {
                if let Err(cause) = self.show(&name, &text) {
                    tracing::warn!("cannot show {name}: {cause}");
                }
                text.into()
            }
        });
        self.client.respond(id, answer);
    }

    fn show(&mut self, name: &str, text: &str) -> io::Result<()> {
        let folder = match &mut self.scratch {
            Some(folder) => folder,
            none => none.insert(tempfile::TempDir::with_prefix("querk-")?),
        };
        let path = folder.path().join(name);
        std::fs::write(&path, text)?;
        self.client.request(
            "window/showDocument",
            json!({ "uri": uri::from_path(&path), "takeFocus": true }),
        );
        Ok(())
    }

    /// Stops pushing diagnostics for open documents, if the client said that it would ask for them.
    pub(crate) fn note_pull(&mut self) {
        if self.capabilities.pulls_diagnostics && !self.is_pulled {
            for (path, document) in self.workspace.documents.clone().iter() {
                self.publish(path, Some(document.version), &[]);
            }
            self.is_pulled = true;
        }
    }

    /// Call after each change to the database, which cancels every running check. `file` is what
    /// changed; none if it may be anything.
    pub(crate) fn invalidate(&mut self, file: Option<SourceFile>) {
        for check in self.checks.values_mut() {
            if check.progress != Progress::Done
                || file.is_none_or(|file| check.files.contains(&file))
            {
                check.progress = Progress::Stale;
            }
        }
    }

    /// Finds every document's flags and unit again, and reports on the files of flags.
    pub(crate) fn reconfigure(&mut self) {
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
            let shown: Vec<Value> =
                own.map(|it| diagnostics::to_protocol(&snapshot.view(), it)).collect();
            self.publish(&path, snapshot.documents.get(&path).map(|it| it.version), &shown);
        }
    }

    pub(crate) fn publish(&mut self, path: &Path, version: Option<i32>, diagnostics: &[Value]) {
        let document = self.workspace.documents.get(path);
        if self.is_pulled && version.is_some() {
            return;
        }
        let uri = document.map_or_else(|| uri::from_path(path), |it| it.uri.clone());
        let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
        if let Some(version) = version {
            params["version"] = version.into();
        }
        self.client.notify("textDocument/publishDiagnostics", params);
    }

    /// Returns when the next second wave is due.
    fn start_checks(&mut self) -> Option<Instant> {
        let stale = self.checks.iter().filter(|(_, check)| match check.progress {
            Progress::Paused(due) => due <= Instant::now(),
            progress => progress == Progress::Stale,
        });
        let mut stale: Vec<PathBuf> = stale.map(|(path, _)| path.clone()).collect();
        stale.sort_by_key(|path| *path != self.focus);
        for path in stale {
            let Some(unit) = self.workspace.documents[&path].unit else { continue };
            let (file, number) = (self.workspace.file(&path), self.checks_started);
            self.checks_started += 1;
            let check = self.checks.get_mut(&path).expect("it was listed");
            let earlier = check.second_wave().filter(|_| check.progress == Progress::Stale);
            check.progress = Progress::Started(number);
            self.checker.start(
                self.snapshot(),
                move |view| {
                    Ok(Report {
                        waves: Waves::of(view, unit, file, earlier),
                        files: files_of(view.db, unit),
                    })
                },
                move |report| Event::Checked(path, number, report),
            );
        }
        let due = |check: &Check| {
            if let Progress::Paused(due) = check.progress { Some(due) } else { None }
        };
        self.checks.values().filter_map(due).min()
    }

    fn checked(&mut self, path: &Path, number: u64, report: Answer<Report>) {
        let Some(check) =
            self.checks.get_mut(path).filter(|it| it.progress == Progress::Started(number))
        else {
            return;
        };
        let Report { waves, files } = match report {
            Ok(report) => report,
            Err(fault) => {
                // Another request's cancellation can take a shared query down with it.
                let was_cancelled = fault.code == ErrorCode::ContentModified as i32;
                check.progress = if was_cancelled { Progress::Stale } else { Progress::Done };
                return;
            }
        };
        let has_other_files = !check.files.is_empty() && check.files != files;
        let paused = Progress::Paused(Instant::now() + PAUSE);
        check.progress = if waves.is_provisional { paused } else { Progress::Done };
        (check.files, check.second_wave) = (files, Some(waves.second.clone()));
        let current = (self.workspace.documents[path].version, Rc::from(waves.into_all()));
        let before = check.published.replace(current.clone());
        if before.as_ref() != Some(&current) {
            self.publish(path, Some(current.0), &current.1);
            // A client that pulls asks after its own edits, but cannot know of those elsewhere.
            let changed_from_outside = before.is_some_and(|(version, _)| version == current.0);
            if changed_from_outside && self.is_pulled && self.capabilities.refreshes_diagnostics {
                self.client.request("workspace/diagnostic/refresh", Value::Null);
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
