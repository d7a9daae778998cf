use std::collections::VecDeque;
use std::io::{BufRead, BufReader, PipeWriter, Read, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Only a server that has hung takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Client {
    folder: TempDir,
    input: PipeWriter,
    output: Receiver<Value>,
    /// Messages that came while another was awaited.
    backlog: VecDeque<Value>,
    server: JoinHandle<bool>,
    last_id: i32,
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        (output.read_line(&mut header).unwrap() > 0).then_some(())?;
    }
    let length = header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    Some(serde_json::from_reader(output.take(length)).unwrap())
}

impl Client {
    /// A server that has not been initialised, in a folder with these files.
    pub(crate) fn connect(files: &[(&str, &str)]) -> Client {
        let ((server_input, input), (output, server_output)) =
            (std::io::pipe().unwrap(), std::io::pipe().unwrap());
        let serve = move || querk_lsp::serve(BufReader::new(server_input), server_output).unwrap();
        let server = std::thread::Builder::new()
            .stack_size(querk_queries::threads::STACK_BYTES)
            .spawn(serve)
            .unwrap();
        let (sender, messages) = mpsc::channel();
        let mut output = BufReader::new(output);
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it))
        });
        let folder = TempDir::with_prefix("querk é ").unwrap();
        let client = Client {
            folder,
            input,
            output: messages,
            backlog: VecDeque::new(),
            server,
            last_id: 0,
        };
        for (name, text) in files {
            client.write(name, text);
        }
        client
    }

    pub(crate) fn with_capabilities(
        files: &[(&str, &str)],
        capabilities: Value,
    ) -> (Client, Value) {
        let mut client = Client::connect(files);
        let offer = client.result(
            "initialize",
            json!({ "rootUri": client.uri(""), "capabilities": capabilities }),
        );
        client.notify("initialized", json!({}));
        (client, offer)
    }

    pub(crate) fn start(files: &[(&str, &str)]) -> Client {
        Client::with_capabilities(files, json!({})).0
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn uri(&self, name: &str) -> String {
        format!("file://{}", self.path(name).display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    /// JSON as text, with the folder left out of its URIs.
    pub(crate) fn shown(&self, value: &Value) -> String {
        value.to_string().replace(&self.uri(""), "")
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn send(&mut self, body: &str) {
        write!(self.input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    pub(crate) fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(position) = self.backlog.iter().position(&is_wanted) {
                return self.backlog.remove(position).unwrap();
            }
            self.backlog.push_back(self.output.recv_timeout(PATIENCE).unwrap());
        }
    }

    pub(crate) fn ask(&mut self, method: &str, params: Value) -> i32 {
        self.last_id += 1;
        self.send(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params })
                .to_string(),
        );
        self.last_id
    }

    pub(crate) fn response(&mut self, id: i32) -> Value {
        self.wait_for(|it| it["id"] == id && it["method"].is_null())
    }

    #[track_caller]
    pub(crate) fn result(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        let response = self.response(id);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    pub(crate) fn error_code(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        self.response(id)["error"]["code"].clone()
    }

    pub(crate) fn at(&self, name: &str, line: u32, character: u32) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) }, "position": { "line": line, "character": character } })
    }

    /// Opens a file as it is on disk, as version 1.
    pub(crate) fn open(&mut self, name: &str) {
        let text = std::fs::read_to_string(self.path(name)).unwrap();
        let document =
            json!({ "uri": self.uri(name), "languageId": "opencl", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Replaces the given columns of one line.
    pub(crate) fn edit(
        &mut self,
        name: &str,
        version: i32,
        line: u32,
        columns: [u32; 2],
        text: &str,
    ) {
        let [start, end] = columns.map(|character| json!({ "line": line, "character": character }));
        let change = json!({ "range": { "start": start, "end": end }, "text": text });
        let document = json!({ "uri": self.uri(name), "version": version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    /// The next diagnostics that are pushed for this version of a file.
    pub(crate) fn pushed(&mut self, name: &str, version: Option<i32>) -> Value {
        let uri = self.uri(name);
        let is_wanted = |it: &Value| {
            it["method"] == "textDocument/publishDiagnostics"
                && it["params"]["uri"] == uri
                && it["params"]["version"] == json!(version)
        };
        self.wait_for(is_wanted)["params"]["diagnostics"].clone()
    }

    /// The same, as `line:column code` for each.
    pub(crate) fn codes(&mut self, name: &str, version: Option<i32>) -> Vec<String> {
        let brief = |it: &Value| {
            let start = &it["range"]["start"];
            format!("{}:{} {}", start["line"], start["character"], it["code"].as_str().unwrap())
        };
        self.pushed(name, version).as_array().unwrap().iter().map(brief).collect()
    }

    /// Returns whether the server counts the exit as clean.
    pub(crate) fn exit(mut self) -> bool {
        self.notify("exit", Value::Null);
        self.server.join().unwrap()
    }
}
