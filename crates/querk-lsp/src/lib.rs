//! The language server: its protocol, open documents and scheduling. The answers themselves come
//! from `querk-ide`.
//!
//! One thread owns the state and applies edits. Two workers read snapshots of it, one for
//! diagnostics and one for requests, and an edit cancels whatever they are doing.
//!
//! Messages to the client have the protocol's own types. Parameters from the client are read into
//! structs with only the fields that querk needs, so a client that omits another is still served.
//!
//! Internal to querk: the API may change in any release.

// Each module imports only from earlier groups and from its own.
mod client;
mod text;

mod capabilities;
mod workspace;

mod snapshot;

mod diagnostics;
mod worker;

mod requests;

mod missing_defines;
mod offer;

mod server;

use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, Sender};

use lsp_server::Message;

use crate::server::{Server, ServerEvent};

/// Serves one client until it says `exit` or goes away. Returns whether it shut the server down
/// first. The calling thread needs [`querk_queries::threads::STACK_BYTES`] of stack.
pub fn serve(
    input: impl BufRead + Send + 'static,
    output: impl Write + 'static,
) -> io::Result<bool> {
    let (sender, events) = mpsc::channel();
    let server = Server::new(client::Client::new(output), &sender)?;
    std::thread::Builder::new().name("reader".into()).spawn(move || read(input, &sender))?;
    Ok(server.run(&events))
}

/// `lsp_server`'s own reader stops at the first malformed message, where this one goes on.
fn read(mut input: impl BufRead, events: &Sender<ServerEvent>) {
    loop {
        let event = match Message::read(&mut input) {
            Ok(Some(message)) => ServerEvent::Message(message),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                ServerEvent::Malformed(error.to_string())
            }
            Ok(None) | Err(_) => break,
        };
        if events.send(event).is_err() {
            return;
        }
    }
    _ = events.send(ServerEvent::Disconnected);
}
