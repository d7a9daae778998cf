use expect_test::expect;
use serde_json::json;

use crate::client::Client;

const NONE: [&str; 0] = [];
const USER: &str = "typedef float real;\n#include \"include/scale.h\"\nkernel void k(global real *p) { *p = scale(*p); }\n";
const HEADER: &str = "real scale(real x) { return x * 2; }\n";

#[test]
fn every_stage_reports_with_its_related_places() {
    let source = "#define FIRST(p) (*(p))
kernel void k(global int *out, ulong address) {
    int unused;
    *out = FIRST((global int *)(size_t)address);
}";
    let mut client = Client::start(&[("a.cl", source)]);
    client.open("a.cl");
    let pushed = client.pushed("a.cl", Some(1));
    let lines: Vec<String> =
        pushed.as_array().unwrap().iter().map(|it| client.shown(it) + "\n").collect();
    expect![[r#"
        {"code":"unused-variable","message":"`unused` is never used","range":{"end":{"character":14,"line":2},"start":{"character":8,"line":2}},"relatedInformation":[],"severity":2,"source":"querk","tags":[1]}
        {"code":"host-pointer","message":"this pointer may come from outside the launch, which needs `-arch=spir64 -physical-storage-buffers`","range":{"end":{"character":16,"line":3},"start":{"character":11,"line":3}},"relatedInformation":[{"location":{"range":{"end":{"character":19,"line":0},"start":{"character":18,"line":0}},"uri":"a.cl"},"message":"in expansion of macro `FIRST`"}],"severity":1,"source":"querk","tags":[]}
    "#]].assert_eq(&lines.concat());
}

#[test]
fn an_unsaved_header_rechecks_its_includers_until_it_is_closed() {
    let mut client = Client::start(&[("a.cl", USER), ("include/scale.h", HEADER)]);
    client.open("a.cl");
    client.open("include/scale.h");
    assert_eq!(client.codes("a.cl", Some(1)), NONE);
    client.edit("include/scale.h", 2, 0, [5, 10], "shrink");
    assert_eq!(client.codes("a.cl", Some(1)), ["2:37 undeclared-name"]);
    client.edit("include/scale.h", 3, 0, [5, 11], "scale(real x) { return y; } real other");
    assert_eq!(client.codes("include/scale.h", Some(3)), ["0:28 undeclared-name"]);
    assert_eq!(client.codes("a.cl", Some(1)), ["1:9 undeclared-name"]);

    client.notify(
        "textDocument/didClose",
        json!({ "textDocument": { "uri": client.uri("include/scale.h") } }),
    );
    assert_eq!(client.codes("include/scale.h", None), NONE);
    assert_eq!(client.codes("a.cl", Some(1)), NONE);
}

#[test]
fn a_header_opened_alone_is_checked_where_it_is_included() {
    let files = [
        ("src/a.cl", "typedef float real;\n#include \"outer.cl\"\nkernel void k() {}"),
        ("lib/outer.cl", "#include \"inner/scale.h\"\nreal twice(real x) { return scale(x); }"),
        ("lib/inner/scale.h", HEADER),
        ("lib/orphan.h", HEADER),
        ("querk.toml", "flags = ['-Ilib']"),
    ];
    for name in ["lib/inner/scale.h", "lib/outer.cl"] {
        let mut client = Client::start(&files);
        client.open(name);
        assert_eq!(client.codes(name, Some(1)), NONE);
        client.open("lib/orphan.h");
        assert_ne!(client.codes("lib/orphan.h", Some(1)), NONE);
    }
}

#[test]
fn a_watched_header_may_come_later() {
    let capabilities =
        json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    let (mut client, _) = Client::with_capabilities(&[("a.cl", USER)], capabilities);
    let registration = client.wait_for(|it| it["method"] == "client/registerCapability");
    assert!(registration.to_string().contains("**/*.h"));
    client.open("a.cl");
    assert_eq!(client.codes("a.cl", Some(1)), ["1:9 file-not-found"]);
    client.write("include/scale.h", HEADER);
    let changes = json!([{ "uri": client.uri("include/scale.h"), "type": 1 }]);
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
    assert_eq!(client.codes("a.cl", Some(1)), NONE);
}

#[test]
fn a_bad_config_is_a_diagnostic_on_that_file_until_it_is_mended() {
    let mut client = Client::start(&[
        ("a.cl", "constant int n = N;"),
        ("querk.toml", "flags = ['-DN=1', '-fast']"),
    ]);
    client.open("a.cl");
    assert_eq!(client.codes("querk.toml", None), ["0:18 invalid-config"]);
    assert_eq!(client.codes("a.cl", Some(1)), ["0:17 undeclared-name"]);
    client.write("querk.toml", "flags = ['-DN=1']");
    client.notify("textDocument/didSave", json!({ "textDocument": { "uri": client.uri("a.cl") } }));
    assert_eq!(client.codes("querk.toml", None), NONE);
    assert_eq!(client.codes("a.cl", Some(1)), NONE);

    client.open("querk.toml");
    client.edit("querk.toml", 2, 0, [12, 13], "M");
    assert_eq!(client.codes("a.cl", Some(1)), ["0:17 undeclared-name"]);
}

#[test]
fn a_client_that_pulls_is_told_when_to_pull_again() {
    let capabilities = json!({
        "textDocument": { "diagnostic": {} },
        "workspace": { "diagnostics": { "refreshSupport": true } },
    });
    let (mut client, _) =
        Client::with_capabilities(&[("a.cl", USER), ("include/scale.h", HEADER)], capabilities);
    client.open("a.cl");
    client.open("include/scale.h");
    client.pushed("a.cl", Some(1));
    let document = json!({ "textDocument": { "uri": client.uri("a.cl") } });
    assert_eq!(
        client.result("textDocument/diagnostic", document.clone()),
        json!({ "kind": "full", "items": [] })
    );
    client.edit("include/scale.h", 2, 0, [5, 10], "shrink");
    client.wait_for(|it| it["method"] == "workspace/diagnostic/refresh");
    assert_eq!(
        client.result("textDocument/diagnostic", document)["items"][0]["code"],
        "undeclared-name"
    );
}

const RACY: &str = "kernel void k(global int *out) {
    out[0] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    MORE
}";

#[test]
fn races_are_warnings_and_advice_on_speed_is_a_hint() {
    let mut client = Client::start(&[("a.cl", &RACY.replace("MORE", ""))]);
    client.open("a.cl");
    let pushed = client.pushed("a.cl", Some(1));
    let kinds =
        pushed.as_array().unwrap().iter().map(|it| format!("{} {}", it["code"], it["severity"]));
    assert_eq!(kinds.collect::<Vec<_>>(), [r#""data-race" 2"#, r#""redundant-barrier" 4"#]);
    client.edit("a.cl", 2, 1, [8, 9], "get_global_id(0)");
    assert_eq!(client.codes("a.cl", Some(2)), ["2:4 redundant-barrier"]);
}

const TEMPLATED: &str = "template <typename T, int N> __global__ void reverse(T *data) {
    __shared__ T tile[N];
    tile[threadIdx.x] = data[threadIdx.x];
    data[threadIdx.x] = tile[N - 1 - threadIdx.x];
    if (threadIdx.x < N / 2) __syncthreads();
}
";

#[test]
fn a_hip_template_is_checked_with_or_without_an_instance() {
    let launch = "void run(short *data) { reverse<short, 64><<<1, 64>>>(data); }";
    for source in [TEMPLATED.to_owned(), TEMPLATED.to_owned() + launch] {
        let mut client = Client::start(&[("a.hip", &source)]);
        client.open("a.hip");
        let findings = |client: &mut Client, version| {
            let mut codes = client.codes("a.hip", Some(version));
            codes.retain(|code| !code.ends_with("no-instance"));
            codes
        };
        assert_eq!(findings(&mut client, 1), ["3:24 data-race", "4:29 barrier-divergence"]);
        client.edit("a.hip", 2, 4, [4, 45], "");
        assert_eq!(findings(&mut client, 2), ["3:24 data-race"]);
        client.edit("a.hip", 3, 3, [4, 4], "__syncthreads();");
        assert_eq!(findings(&mut client, 3), NONE);
    }
}

#[test]
fn a_large_kernel_keeps_its_findings_until_typing_pauses() {
    let more = format!("int own = 1; {} out[1] = own;", "own = own * own + out[2];".repeat(1_500));
    let source = RACY.replace("barrier(CLK_LOCAL_MEM_FENCE);", "").replace("MORE", &more);
    let mut client = Client::start(&[("a.cl", &source)]);
    client.open("a.cl");
    assert_eq!(client.codes("a.cl", Some(1)), ["1:4 data-race"]);
    client.edit("a.cl", 2, 1, [8, 9], "3 + get_global_id(0)");
    assert_eq!(client.codes("a.cl", Some(2)), ["1:4 data-race"]);
    assert_eq!(client.codes("a.cl", Some(2)), NONE);
}

#[test]
fn undefined_calls_in_a_large_kernel_come_with_the_second_wave() {
    let sums = "*p = *p * *p + p[1];".repeat(1_500);
    let source = format!("void f(void);\nkernel void k(global int *p) {{\n    ;\n{sums} }}");
    let mut client = Client::start(&[("a.cl", &source)]);
    client.open("a.cl");
    let is_undefined = |codes: Vec<String>| codes.contains(&"2:4 undefined-function".to_owned());
    assert!(!is_undefined(client.codes("a.cl", Some(1))));
    client.edit("a.cl", 2, 2, [4, 4], "f()");
    assert!(!is_undefined(client.codes("a.cl", Some(2))));
    assert!(is_undefined(client.codes("a.cl", Some(2))));
}

const HOSTED: &str = "kernel void a(global int *p) { p[get_global_id(0)] = WIDTH; }
kernel void b(global int *p) { p[get_global_id(0)] = HEIGHT; }
kernel void c(global int *p) { p[get_global_id(0)] = WIDTH * DEPTH; }
";

#[test]
fn a_file_that_lacks_its_hosts_defines_gets_one_message() {
    let mut client = Client::start(&[("a.cl", HOSTED)]);
    client.open("a.cl");
    let pushed = client.pushed("a.cl", Some(1));
    let [only] = &pushed.as_array().unwrap()[..] else { panic!("{pushed}") };
    let message = only["message"].as_str().unwrap();
    for part in ["`WIDTH`, `HEIGHT`, `DEPTH`", "querk exec --record", "querk.toml"] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_record_gives_the_flags_of_a_file_that_is_being_edited() {
    let build = json!({
        "flags": ["-DWIDTH=1", "-DHEIGHT=2", "-DDEPTH=3"],
        "folder": "/", "device": null, "headers": [], "included": [],
        "kernels": {}, "launches": [],
    });
    let entry = json!({ "format": 1, "file": null, "builds": [build] }).to_string();
    let files =
        [("a.cl", HOSTED), (".querk/record/0.cl", HOSTED), (".querk/record/0.json", &entry)];
    let mut client = Client::start(&files);
    client.open("a.cl");
    assert_eq!(client.codes("a.cl", Some(1)), NONE);
    client.edit("a.cl", 2, 1, [53, 59], "HIGHT");
    assert_eq!(client.codes("a.cl", Some(2)), ["1:53 undeclared-name"]);
}

#[test]
fn a_compute_shader_is_checked_as_it_is_typed_and_offers_nothing_else() {
    let shader = "#version 450
#include \"tile.glsl\"
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float v[]; };
void main() {
tile[gl_LocalInvocationIndex] = 1;
barrier();
v[gl_GlobalInvocationID.x] = tile[63 - gl_LocalInvocationIndex];
}";
    let mut client =
        Client::start(&[("a.comp", shader), ("tile.glsl", "shared float tile[64];\n")]);
    client.open("a.comp");
    assert_eq!(client.codes("a.comp", Some(1)), NONE);
    client.edit("a.comp", 2, 6, [0, 7], "wait");
    assert_eq!(client.codes("a.comp", Some(2)), ["6:0 glslang-error"]);
    client.edit("a.comp", 3, 6, [0, 7], "");
    assert_eq!(client.codes("a.comp", Some(3)), ["7:0 data-race"]);

    client.open("tile.glsl");
    assert_eq!(client.codes("tile.glsl", Some(1)), NONE);
    for method in ["hover", "completion", "definition", "documentSymbol", "semanticTokens/full"] {
        let at = client.at("a.comp", 5, 1);
        assert_eq!(client.result(&format!("textDocument/{method}"), at), json!(null), "{method}");
    }
    assert_eq!(client.result("workspace/symbol", json!({ "query": "main" })), json!([]));
}
