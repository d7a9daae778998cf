//! A language server with one open document, and what Linux says of its process.

use std::fs;
use std::io::BufReader;
use std::ops::Range;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

/// Lets work that a server does after publishing count too.
const SETTLING: Duration = Duration::from_millis(700);

pub(super) struct Session {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    uri: String,
    version: u32,
}

impl Session {
    pub(super) fn open(mut server: Command, file: &Path) -> Result<Session> {
        let spawned =
            server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut process =
            spawned.with_context(|| format!("cannot run {}", server.get_program().display()))?;
        let input = process.stdin.take().expect("it is piped");
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        let mut session = Session {
            process,
            input,
            output,
            uri: format!("file://{}", file.display()),
            version: 0,
        };

        let capabilities =
            json!({ "textDocument": { "publishDiagnostics": { "versionSupport": true } } });
        let initialize =
            Request::new(1.into(), "initialize".into(), json!({ "capabilities": capabilities }));
        Message::from(initialize).write(&mut session.input)?;
        Message::read(&mut session.output)?;
        session.notify("initialized", json!({}))?;
        let document = json!({ "uri": session.uri, "languageId": "opencl", "version": 0, "text": fs::read_to_string(file)? });
        session.notify("textDocument/didOpen", json!({ "textDocument": document }))?;
        session.await_diagnostics()?;
        Ok(session)
    }

    pub(super) fn edits(&self) -> u32 {
        self.version
    }

    /// Replaces some columns of a line, and waits for the diagnostics.
    pub(super) fn edit(&mut self, line: u32, columns: Range<u32>, text: &str) -> Result<()> {
        self.version += 1;
        let [start, end] =
            [columns.start, columns.end].map(|column| json!({ "line": line, "character": column }));
        let params = json!({
            "textDocument": { "uri": self.uri, "version": self.version },
            "contentChanges": [{ "range": { "start": start, "end": end }, "text": text }],
            // Without this clangd waits to see whether more edits follow.
            "wantDiagnostics": true,
        });
        self.notify("textDocument/didChange", params)?;
        self.await_diagnostics()
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        Ok(Message::from(Notification::new(method.into(), params)).write(&mut self.input)?)
    }

    fn await_diagnostics(&mut self) -> Result<()> {
        loop {
            if let Message::Notification(it) =
                Message::read(&mut self.output)?.context("the server has exited")?
                && it.method == "textDocument/publishDiagnostics"
                && it.params["version"] == self.version
            {
                // A file with errors may be checked less thoroughly.
                let mut diagnostics = it.params["diagnostics"].as_array().into_iter().flatten();
                let error = diagnostics.find(|diagnostic| diagnostic["severity"] == 1);
                ensure!(error.is_none(), "the server finds an error: {error:?}");
                return Ok(());
            }
        }
    }

    pub(super) fn cpu_millis(&self) -> Result<f64> {
        std::thread::sleep(SETTLING);
        cpu_millis(&self.process)
    }

    pub(super) fn resident_megabytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let line =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
        Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// The time that a process's living threads have run.
pub(crate) fn cpu_millis(process: &Child) -> Result<f64> {
    let mut nanoseconds = 0.0;
    for thread in fs::read_dir(format!("/proc/{}/task", process.id()))? {
        let statistics = fs::read_to_string(thread?.path().join("schedstat"))?;
        nanoseconds += statistics.split(' ').next().unwrap_or_default().parse::<f64>()?;
    }
    Ok(nanoseconds / 1e6)
}
