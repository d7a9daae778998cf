//! Writing to the client. If it has gone, the reader notices and ends the session.

use std::io::{BufWriter, Write};

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response, ResponseError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) type Answer<T = Value> = Result<T, ResponseError>;

pub(crate) enum Reply {
    Plain(Value),
    /// Text that is also to be opened in the editor, as a file of this name.
    Document {
        name: String,
        text: String,
    },
}

pub(crate) fn error(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}

pub(crate) fn invalid(message: impl Into<String>) -> ResponseError {
    error(ErrorCode::InvalidParams, message)
}

pub(crate) fn parse<T: DeserializeOwned>(params: &Value) -> Answer<T> {
    T::deserialize(params).map_err(|cause| invalid(cause.to_string()))
}

pub(crate) fn to_json(message: impl Serialize) -> Value {
    serde_json::to_value(message).expect("the protocol's maps have strings as keys")
}

pub(crate) struct Client {
    output: BufWriter<Box<dyn Write>>,
    last_request: i32,
}

impl Client {
    pub(crate) fn new(output: impl Write + 'static) -> Client {
        Client { output: BufWriter::new(Box::new(output)), last_request: 0 }
    }

    fn send(&mut self, message: impl Into<Message>) {
        _ = message.into().write(&mut self.output);
    }

    pub(crate) fn respond(&mut self, id: RequestId, answer: Answer) {
        self.send(Response { id, response_result: answer });
    }

    pub(crate) fn notify<N: lsp::Notification>(&mut self, params: N::Params) {
        self.send(Notification::new(N::METHOD.into(), params));
    }

    /// The server never needs the answer.
    pub(crate) fn request<R: lsp::Request>(&mut self, params: R::Params) {
        self.last_request += 1;
        self.send(Request::new(self.last_request.into(), R::METHOD.into(), params));
    }

    /// The reply to what is no message has a null id, which `lsp_server` cannot express.
    pub(crate) fn reject(&mut self, cause: String) {
        let body =
            json!({ "jsonrpc": "2.0", "id": null, "error": error(ErrorCode::ParseError, cause) });
        let body = body.to_string();
        _ = write!(self.output, "Content-Length: {}\r\n\r\n{body}", body.len());
        _ = self.output.flush();
    }
}
