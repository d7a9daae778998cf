//! One look at each feature's form on the wire. `querk-ide` tests what is answered.

use expect_test::expect;
use serde_json::{Value, json};

use crate::client::Client;

const FILES: [(&str, &str); 3] = [
    ("scale.h", "\u{feff}float scale(float x) { return x * 2; }\n"),
    (
        "a.cl",
        "#include \"scale.h\"\nkernel void k(global float *total) {\n    *total = scale(*total);\n}\n#if 0\nold\n#endif\n",
    ),
    ("closed.cl", "#include \"scale.h\"\nkernel void other(global float *p) { *p = scale(1); }\n"),
];

fn opened(capabilities: Value) -> Client {
    let (mut client, _) = Client::with_capabilities(&FILES, capabilities);
    client.open("a.cl");
    client
}

fn answer(client: &mut Client, method: &str, params: Value) -> String {
    let result = client.result(method, params);
    client.shown(&result)
}

#[test]
fn navigation_reaches_files_that_are_not_open() {
    let mut client = opened(json!({}));
    let mut at = client.at("a.cl", 2, 15);
    expect![[r#"[{"range":{"end":{"character":11,"line":0},"start":{"character":6,"line":0}},"uri":"scale.h"}]"#]].assert_eq(&answer(&mut client, "textDocument/definition", at.clone()));
    at["context"] = json!({ "includeDeclaration": false });
    expect![[r#"[{"range":{"end":{"character":18,"line":2},"start":{"character":13,"line":2}},"uri":"a.cl"},{"range":{"end":{"character":47,"line":1},"start":{"character":42,"line":1}},"uri":"closed.cl"}]"#]].assert_eq(&answer(&mut client, "textDocument/references", at.clone()));
    at["newName"] = json!("grow");
    expect![[r#"{"changes":{"a.cl":[{"newText":"grow","range":{"end":{"character":18,"line":2},"start":{"character":13,"line":2}}}],"closed.cl":[{"newText":"grow","range":{"end":{"character":47,"line":1},"start":{"character":42,"line":1}}}],"scale.h":[{"newText":"grow","range":{"end":{"character":11,"line":0},"start":{"character":6,"line":0}}}]}}"#]].assert_eq(&answer(&mut client, "textDocument/rename", at.clone()));
    at["newName"] = json!("not a name");
    assert_eq!(client.error_code("textDocument/rename", at), -32803);
    expect![[r#"[{"kind":12,"location":{"range":{"end":{"character":17,"line":1},"start":{"character":12,"line":1}},"uri":"closed.cl"},"name":"other"}]"#]].assert_eq(&answer(&mut client, "workspace/symbol", json!({ "query": "othe" })));
}

#[test]
fn symbols_nest_if_the_client_can_take_that() {
    let nesting = json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } });
    for (capabilities, key) in [(json!({}), "location"), (nesting, "selectionRange")] {
        let mut client = opened(capabilities);
        let symbols = client.result("textDocument/documentSymbol", client.at("a.cl", 0, 0));
        assert!(symbols[0]["name"] == "k" && symbols[0][key].is_object(), "{symbols}");
    }
}

#[test]
fn inlay_hints_give_trip_counts() {
    let source = "kernel void k(global int *a) {\n    for (int i = 0; i < 8; i++) a[i] = i;\n}\n";
    let (mut client, _) = Client::with_capabilities(&[("a.cl", source)], json!({}));
    client.open("a.cl");
    let mut params = client.at("a.cl", 0, 0);
    params["range"] = json!({ "start": params["position"], "end": { "line": 9, "character": 0 } });
    expect![[r#"[{"label":"8 trips","paddingLeft":true,"position":{"character":31,"line":1}}]"#]]
        .assert_eq(&answer(&mut client, "textDocument/inlayHint", params));
}

#[test]
fn hover_completion_and_signatures() {
    let mut client = opened(json!({}));
    let [parameter, prefix, argument] =
        [(1, 30), (2, 8), (2, 19)].map(|(line, column)| client.at("a.cl", line, column));
    expect![[r#"{"contents":{"kind":"markdown","value":"```c\nglobal float* total\n```\n\nParameter that points to `global` memory, in steps of 4. Size 4, alignment 4.\n\nKernel argument 0: a storage buffer at set 0, binding 0."},"range":{"end":{"character":33,"line":1},"start":{"character":28,"line":1}}}"#]].assert_eq(&answer(&mut client, "textDocument/hover", parameter));
    expect![[r#"{"isIncomplete":true,"items":[{"detail":"global float*","kind":6,"label":"total","sortText":"00000"}]}"#]].assert_eq(&answer(&mut client, "textDocument/completion", prefix));
    expect![[r#"{"activeParameter":0,"activeSignature":0,"signatures":[{"documentation":"","label":"float scale(float x)","parameters":[{"label":[12,19]}]}]}"#]].assert_eq(&answer(&mut client, "textDocument/signatureHelp", argument));
}

#[test]
fn semantic_tokens_are_relative_and_cut_at_line_ends() {
    let (mut client, offer) = Client::with_capabilities(&FILES, json!({}));
    client.open("a.cl");
    let legend = &offer["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"];
    let result = client.result("textDocument/semanticTokens/full", client.at("a.cl", 0, 0));
    let data: Vec<usize> = serde_json::from_value(result["data"].clone()).unwrap();
    let (mut line, mut column, mut shown) = (0, 0, String::new());
    for token in data.chunks(5) {
        column = if token[0] == 0 { column + token[1] } else { token[1] };
        line += token[0];
        let text = &FILES[1].1.lines().nth(line).unwrap()[column..][..token[2]];
        shown += &format!("{text} {} {}\n", legend[token[3]], token[4]);
    }
    expect![[r#"
        k "function" 1
        total "parameter" 1
        total "parameter" 0
        scale "function" 0
        total "parameter" 0
        old "comment" 0
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_quick_fix_is_an_edit() {
    let mut client = opened(json!({}));
    client.edit("a.cl", 2, 2, [5, 10], "totl");
    let range = client.pushed("a.cl", Some(2))[0]["range"].clone();
    let params = json!({ "textDocument": { "uri": client.uri("a.cl") }, "range": range, "context": { "diagnostics": [] } });
    let actions = client.result("textDocument/codeAction", params);
    expect![[r#"{"changes":{"a.cl":[{"newText":"total","range":{"end":{"character":9,"line":2},"start":{"character":5,"line":2}}}]}}"#]].assert_eq(&client.shown(&actions[0]["edit"]));
}

#[test]
fn commands_show_the_kernel_under_the_cursor() {
    let mut client = opened(json!({ "window": { "showDocument": { "support": true } } }));
    let command = |client: &Client, name: &str, line| json!({ "command": name, "arguments": [client.at("a.cl", line, 0)] });
    let ir = client.result("workspace/executeCommand", command(&client, "querk.showIr", 2));
    expect![[r#"
        ; kernel k
        fn @k(%0: ptr.global) {
          %1: f32 = load[4] %0
          %2: f32 = fmul %1, 2.0:f32
          store[4] %0, %2
          return
        }
    "#]]
    .assert_eq(ir.as_str().unwrap());
    assert_eq!(
        client.error_code("workspace/executeCommand", command(&client, "querk.showIr", 0)),
        -32803
    );

    let position = json!({ "line": 2, "character": 0 });
    let params = json!({ "textDocument": { "uri": client.uri("a.cl") }, "range": { "start": position, "end": position } });
    let actions = client.result("textDocument/codeAction", params);
    let assembly = client.result("workspace/executeCommand", actions[1]["command"].clone());
    assert!(assembly.as_str().unwrap().contains("OpEntryPoint GLCompute"));
    let shown = client.wait_for(|it| it["method"] == "window/showDocument");
    let path = shown["params"]["uri"].as_str().unwrap().strip_prefix("file://").unwrap();
    assert_eq!(assembly, std::fs::read_to_string(path).unwrap());
}
