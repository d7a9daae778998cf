//! The main loop: the session's phases, and the scheduling of work.

mod checks;
mod notifications;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Instant;

use gen_lsp_types::{self as lsp, LspNotificationMethod, LspRequestMethod as Method};
use lsp_server::{ErrorCode, Message, Request, RequestId};
use querk_project::uri;
use serde_json::Value;

use self::checks::{Check, CheckReport};
use crate::capabilities::{Capabilities, workspace_folders};
use crate::client::{Answer, Client, Reply, error, to_json};
use crate::offer;
use crate::requests::{self, Handler};
use crate::snapshot::Snapshot;
use crate::worker::{Worker, guarded};
use crate::workspace::Workspace;

pub(crate) enum ServerEvent {
    Message(Message),
    Malformed(String),
    Disconnected,
    Answered(RequestId, Answer<Reply>),
    /// A document's check, with the number that it was started under.
    Checked(PathBuf, u64, Answer<CheckReport>),
}

#[derive(Clone, Copy, PartialEq)]
enum SessionPhase {
    Starting,
    Running,
    ShutDown,
}

pub(crate) struct Server {
    client: Client,
    workspace: Workspace,
    capabilities: Capabilities,
    checks: BTreeMap<PathBuf, Check>,
    /// The requests that have no answer yet.
    pending: HashMap<RequestId, salsa::CancellationToken>,
    /// The document that was edited last, which is checked first.
    focus: PathBuf,
    phase: SessionPhase,
    /// The client asks for diagnostics, so pushing them too would show each twice.
    is_pulled: bool,
    /// The files of flags for which a problem has been published.
    faulty_flag_files: Vec<PathBuf>,
    checks_started: u64,
    checker: Worker<ServerEvent>,
    responder: Worker<ServerEvent>,
    scratch: Option<tempfile::TempDir>,
}

impl Server {
    pub(crate) fn new(client: Client, events: &Sender<ServerEvent>) -> io::Result<Server> {
        Ok(Server {
            client,
            workspace: Workspace::default(),
            capabilities: Capabilities::default(),
            checks: BTreeMap::new(),
            pending: HashMap::new(),
            focus: PathBuf::new(),
            phase: SessionPhase::Starting,
            is_pulled: false,
            faulty_flag_files: Vec::new(),
            checks_started: 0,
            checker: Worker::spawn("checker", events.clone())?,
            responder: Worker::spawn("responder", events.clone())?,
            scratch: None,
        })
    }

    /// Returns whether the client shut the server down before it left.
    pub(crate) fn run(mut self, events: &Receiver<ServerEvent>) -> bool {
        let mut is_leaving = false;
        while !(is_leaving && self.pending.is_empty()) {
            // Checks start only once the queue is empty, so a burst of edits costs one.
            let event = events.try_recv().ok().or_else(|| self.check_and_wait(events));
            let Some(event) = event else { continue };
            match event {
                ServerEvent::Disconnected => is_leaving = true,
                ServerEvent::Message(Message::Notification(it))
                    if LspNotificationMethod::from(&*it.method) == LspNotificationMethod::Exit =>
                {
                    is_leaving = true
                }
                ServerEvent::Message(Message::Notification(it))
                    if self.phase == SessionPhase::Running =>
                {
                    tracing::debug!(method = it.method, "notification");
                    if let Err(fault) =
                        guarded(|| self.notification(it.method.as_str().into(), &it.params))
                    {
                        tracing::warn!(method = it.method, "ignored: {}", fault.message);
                    }
                }
                ServerEvent::Message(Message::Request(request)) => self.request(request),
                ServerEvent::Message(_) => {}
                ServerEvent::Malformed(cause) => self.client.reject(cause),
                ServerEvent::Answered(id, reply) => self.answered(id, reply),
                ServerEvent::Checked(path, number, report) => self.checked(&path, number, report),
            }
        }
        self.phase == SessionPhase::ShutDown
    }

    /// `None` if a second wave is due before the next event.
    fn check_and_wait(&mut self, events: &Receiver<ServerEvent>) -> Option<ServerEvent> {
        match self.start_checks() {
            Some(due) => events.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
            None => Some(events.recv().expect("the workers hold senders")),
        }
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.workspace, self.capabilities)
    }

    fn request(&mut self, Request { id, method, params }: Request) {
        tracing::debug!(%id, method, "request");
        let answer = match (self.phase, Method::from(method.as_str())) {
            (SessionPhase::Starting, Method::Initialize) => {
                self.phase = SessionPhase::Running;
                self.capabilities = Capabilities::of(&params);
                self.workspace.folders = workspace_folders(&params);
                Ok(to_json(offer::initialize_result(self.capabilities)))
            }
            (SessionPhase::Starting, _) => {
                Err(error(ErrorCode::ServerNotInitialized, "`initialize` comes first"))
            }
            (SessionPhase::ShutDown, _) => {
                Err(error(ErrorCode::InvalidRequest, "the server has shut down"))
            }
            (SessionPhase::Running, Method::Initialize) => {
                Err(error(ErrorCode::InvalidRequest, "`initialize` comes once"))
            }
            (SessionPhase::Running, Method::Shutdown) => {
                self.phase = SessionPhase::ShutDown;
                Ok(Value::Null)
            }
            (SessionPhase::Running, method) => match guarded(|| self.handler(method, &params)) {
                Ok(handler) => {
                    let snapshot = self.snapshot();
                    self.pending.insert(id.clone(), snapshot.db.base().cancellation_token());
                    return self
                        .responder
                        .start(snapshot, handler, move |reply| ServerEvent::Answered(id, reply));
                }
                Err(fault) => Err(fault),
            },
        };
        self.client.respond(id, answer);
    }

    fn handler(&mut self, method: Method<'_>, params: &Value) -> Answer<Handler> {
        match method {
            Method::TextDocumentDiagnostic => self.pull(params),
            _ => requests::prepare(&mut self.workspace, self.capabilities, method, params),
        }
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
        self.client.request::<lsp::ShowDocumentRequest>(lsp::ShowDocumentParams {
            uri: uri::from_path(&path).into(),
            take_focus: Some(true),
            external: None,
            selection: None,
        });
        Ok(())
    }
}
