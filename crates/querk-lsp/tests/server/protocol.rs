use serde_json::{Value, json};

use crate::client::Client;

const SOURCE: &str = "kernel void k(global int *p) { *p = 1; }\n";

#[test]
fn a_session_has_its_phases() {
    let mut client = Client::connect(&[]);
    assert_eq!(client.error_code("shutdown", Value::Null), -32002);
    assert_eq!(client.result("initialize", json!({}))["serverInfo"]["name"], "querk");
    assert_eq!(client.error_code("initialize", json!({})), -32600);
    assert_eq!(client.result("shutdown", Value::Null), Value::Null);
    assert_eq!(client.error_code("textDocument/hover", json!({})), -32600);
    assert!(client.exit());
    assert!(!Client::start(&[]).exit());
}

#[test]
fn wrong_messages_get_errors_and_the_server_lives_on() {
    let mut client = Client::start(&[("a.cl", SOURCE)]);
    client.open("a.cl");
    for body in ["{not json", "[]", r#"{"id": 1, "method": 5}"#] {
        client.send(body);
        assert_eq!(client.wait_for(|it| it["error"].is_object())["error"]["code"], -32700);
    }
    assert_eq!(client.error_code("no/such/method", json!({})), -32601);
    let mut negative = client.at("a.cl", 0, 0);
    negative["position"]["line"] = json!(-1);
    for method in
        ["hover", "definition", "references", "completion", "signatureHelp", "prepareRename"]
    {
        let wrong =
            [Value::Null, negative.clone(), client.at("a.cl", 2, 0), client.at("closed.cl", 0, 0)];
        for params in wrong {
            assert_eq!(
                client.error_code(&format!("textDocument/{method}"), params),
                -32602,
                "{method}"
            );
        }
    }
    client.notify("textDocument/didChange", json!({ "textDocument": 5 }));
    client.edit("closed.cl", 2, 0, [0, 0], "x");
    client.edit("a.cl", 2, 99, [7, 3], "#error the end");
    assert_eq!(client.codes("a.cl", Some(2)), ["1:1 user-error"]);
    // A column past the end of its line means that end.
    assert_eq!(client.result("textDocument/hover", client.at("a.cl", 0, 9999)), Value::Null);
}

#[test]
fn positions_count_in_the_agreed_encoding() {
    let source = "/* é😀 */ int f(void) { return x; }\r\n\rint g(void) { return y; }";
    for (offered, agreed, column) in [
        (json!(["utf-8"]), "utf-8", 34),
        (json!(["ebcdic", "utf-32"]), "utf-32", 30),
        (Value::Null, "utf-16", 31),
    ] {
        let capabilities = json!({ "general": { "positionEncodings": offered } });
        let (mut client, offer) = Client::with_capabilities(&[("a.cl", source)], capabilities);
        assert_eq!(offer["capabilities"]["positionEncoding"], agreed);
        client.open("a.cl");
        let later = "2:21 undeclared-name".to_owned();
        assert_eq!(
            client.codes("a.cl", Some(1)),
            [format!("0:{column} undeclared-name"), later.clone()]
        );
        client.edit("a.cl", 2, 0, [column, column + 1], "1");
        assert_eq!(client.codes("a.cl", Some(2)), [later]);
    }
}

#[test]
fn every_request_gets_one_answer_amid_edits_and_cancellations() {
    let mut client = Client::start(&[("a.cl", SOURCE)]);
    client.open("a.cl");
    let mut ids = Vec::new();
    for version in 2..60 {
        ids.push(client.ask("textDocument/hover", client.at("a.cl", 0, 32)));
        if version % 3 == 0 {
            client.notify("$/cancelRequest", json!({ "id": ids.last() }));
        }
        client.edit("a.cl", version, 0, [36, 37], if version % 2 == 0 { "1" } else { "z" });
    }
    for id in ids {
        let response = client.response(id);
        let was_interrupted = matches!(response["error"]["code"].as_i64(), Some(-32800 | -32801));
        assert!(was_interrupted || response["result"].is_object(), "{response}");
    }
    assert_eq!(client.codes("a.cl", Some(59)), ["0:36 undeclared-name"]);
}

#[test]
fn a_buffer_need_not_be_a_file() {
    let mut client = Client::start(&[]);
    let document =
        json!({ "uri": "untitled:Untitled-1", "version": 1, "text": "int f(void) { return x; }" });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    let pushed = client.wait_for(|it| it["params"]["uri"] == "untitled:Untitled-1");
    assert_eq!(pushed["params"]["diagnostics"][0]["code"], "undeclared-name");
}
