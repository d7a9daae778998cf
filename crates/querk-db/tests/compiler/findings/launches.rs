//! Kernels whose launches are known.

use expect_test::expect;
use querk_base::LaunchArgument::{Bytes, Integer, Unknown};
use querk_base::{KernelLaunch, LaunchArgument, LaunchSize, Options};
use querk_queries::Compiler;

fn recorded(global: u32, local: u32, arguments: &[LaunchArgument]) -> KernelLaunch {
    KernelLaunch {
        kernel: "k".to_owned(),
        global_size: Some(LaunchSize([global, 1, 1])),
        local_size: Some(LaunchSize([local, 1, 1])),
        arguments: arguments.to_vec(),
        is_recorded: true,
    }
}

fn messages(path: &str, source: &str, options: &Options) -> String {
    let mut db = Compiler::new();
    db.set_text(path, source);
    let unit = db.unit(path, options);
    db.check(unit).iter().map(|it| format!("{}\n", it.message)).collect()
}

fn launching(launches: &[KernelLaunch]) -> Options {
    let mut options = Options::default();
    options.checks.launches = launches.to_vec();
    options
}

fn found(body: &str, launches: &[KernelLaunch]) -> String {
    let source = format!(
        "kernel void k(global int *out, global const int *in, local int *tile, int n) {{
            int x = get_global_id(0);
            {body}
        }}"
    );
    messages("test.cl", &source, &launching(launches))
}

/// Each buffer has an element for each of `n` work-items, and `tile` has 64.
fn with_length(n: u64, global: u32, local: u32) -> KernelLaunch {
    recorded(global, local, &[Bytes(4 * n), Bytes(4 * n), Bytes(256), Integer(n)])
}

#[test]
fn an_access_beyond_what_the_host_passes_is_out_of_bounds() {
    let launches = [with_length(4000, 4096, 256)];
    let bodies =
        ["if (x <= n) out[x] = 1;", "if (x < n) out[x] = in[x - 1];", "tile[get_local_id(0)] = x;"];
    expect![[r#"
        work-item 160 of group 15 writes `out[4000]`, but `out` has 16000 bytes, when `n` = 4000 (as recorded: 4096 work-items in groups of 256)
        work-item 0 reads `in[-1]`, before the start of `in`, when `n` = 4000 (as recorded: 4096 work-items in groups of 256)
        work-item 64 writes `tile[64]`, but `tile` has 256 bytes (as recorded: 4096 work-items in groups of 256)
    "#]].assert_eq(&bodies.map(|body| found(body, &launches)).concat());
    assert_eq!(found("if (x < n) out[x] = in[n - 1 - x];", &launches), "");
}

#[test]
fn nothing_that_a_run_makes_up_is_held_against_a_buffer() {
    let exact = with_length(4000, 4096, 256);
    for body in
        ["out[in[x % n] + n] = 1;", "if (x < in[0]) out[x] = 1;", "if (in[x % n]) out[x] = 1;"]
    {
        assert_eq!(found(body, std::slice::from_ref(&exact)), "", "{body}");
    }
    let no_length = recorded(4096, 256, &[Bytes(16), Unknown, Unknown, Unknown]);
    assert_eq!(found("if (x < n) out[x] = 1;", &[no_length]), "");
    assert_eq!(found("out[x] = 1;", &[with_length(4000, 4000, 256)]), "", "a short last group");
    let any_groups = KernelLaunch { local_size: None, ..with_length(1, 256, 256) };
    assert_eq!(found("out[get_group_id(0)] = x * 0;", &[any_groups]), "");
}

#[test]
fn arguments_that_no_longer_fit_the_kernel_are_ignored() {
    assert_eq!(found("out[x] = 1;", &[recorded(64, 64, &[Bytes(4)])]), "");
    let swapped = recorded(64, 64, &[Integer(1), Integer(1), Integer(1), Bytes(4)]);
    assert_eq!(found("out[x] = n;", &[swapped]), "");
}

#[test]
fn every_launch_is_checked_and_each_place_is_reported_once() {
    let body = "out[x % n] = x;";
    let [wide, narrow, narrower] = [128, 100, 50].map(|n| with_length(n, 128, 64));
    assert_eq!(found(body, std::slice::from_ref(&wide)), "");
    expect![[r#"
        work-item 36 of group 1 writes `out[0]` here while work-item 0 of group 0 writes another value to it, when `n` = 100 (as recorded: 128 work-items in groups of 64)
    "#]].assert_eq(&found(body, &[wide, narrow, narrower]));
}

#[test]
fn a_kernels_own_sizes_win_and_names_match_without_spaces() {
    let source = "template <class T, int N> __global__ void k(T *out) {
            __shared__ T tile[N];
            tile[threadIdx.x] = 1;
        }
        template __global__ void k<int, 64>(int *);";
    let mut options = launching(&[KernelLaunch {
        kernel: "k<int,64>".to_owned(),
        global_size: None,
        is_recorded: false,
        ..recorded(1, 128, &[])
    }]);
    expect![[r#"
        thread 64 writes `tile[64]`, but `tile` has 64 elements (as configured: blocks of 128, assuming 128 threads)
    "#]].assert_eq(&messages("test.cu", source, &options));
    options.checks.local_size = Some(LaunchSize([64, 1, 1]));
    assert_ne!(messages("test.cu", source, &options), "");
    options.checks.launches.clear();
    assert_eq!(messages("test.cu", source, &options), "");
}

#[test]
fn a_pointer_of_hips_may_have_memory_behind_it() {
    let source = "__global__ void k(int *out, const int *in) { out[threadIdx.x] = in[-1]; }";
    let options = launching(&[recorded(64, 64, &[Bytes(256), Bytes(4)])]);
    assert_eq!(messages("test.cu", source, &options), "");
}

#[test]
fn launch_bounds_limit_the_guess() {
    let said = |bounds: &str| {
        let source = format!(
            "template <int N> __global__ void {bounds} k(int *out) {{ *out = threadIdx.x; }}
            template __global__ void k<8>(int *);"
        );
        messages("test.cu", &source, &Options::default())
    };
    assert!(said("").contains("in blocks of 64"));
    assert!(said("__launch_bounds__(2 * N, 4)").contains("in blocks of 16"));
}
