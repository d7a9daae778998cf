//! Faults that a plain run would miss, each beside its look-alikes, in two groups of 64.

use expect_test::expect;
use querk_db::{Database, Options};

fn said(path: &str, source: &str, options: &Options) -> String {
    let mut db = Database::new();
    db.set_text(path, source);
    let diagnostics = db.check(db.unit(path, options));
    diagnostics.iter().map(|it| format!("{}: {}\n", it.code, it.message)).collect()
}

fn sized(options: Options) -> Options {
    options.with_global_size([128, 1, 1]).with_local_size([64, 1, 1])
}

fn opencl(body: &str) -> String {
    let source = format!(
        "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
        #define UNUSED __attribute__((unused))
        int peek(local int *p) {{ return *p; }}
        kernel void k(global int *out, global const int *in, global const int *row, global int *count,
                read_write image2d_t image, int n, int w, int h) {{
            UNUSED local int tile[64], other[64];
            UNUSED int x = get_global_id(0), id = get_local_id(0), first = x - id;
            {body}
        }}"
    );
    said("test.cl", &source, &sized(Options::from_flags(&["-cl-std=CL2.0"], "").unwrap()))
}

fn hip(body: &str, options: Options) -> String {
    let source = format!(
        "struct View {{ float *p, *q; int n; }};
        __device__ void shift(View v, int x) {{ v.p[x] = v.p[x + 1]; }}
        __global__ void k(View v, float *out) {{
            __attribute__((unused)) __shared__ float tile[64];
            __attribute__((unused)) int id = threadIdx.x, x = blockIdx.x * blockDim.x + id;
            {body}
        }}"
    );
    said("test.cu", &source, &sized(options))
}

/// Each of the `faulty` bodies must give `code`, and each `sound` one nothing at all.
#[track_caller]
fn check(found: fn(&str) -> String, code: &str, faulty: &[&str], sound: &[&str]) {
    for body in faulty {
        let said = found(body);
        assert!(said.starts_with(code), "{body}\n{said}");
    }
    for body in sound {
        assert_eq!(found(body), "", "{body}");
    }
}

fn in_hip(body: &str) -> String {
    hip(body, Options::default())
}

#[test]
fn a_loop_with_a_barrier_goes_round_whatever_its_step_and_its_bound() {
    for header in [
        "int i = 0; i < n; i += 512",
        "int i = 0; i < (n + 255) / 256; i++",
        "int i = n >> 8; i > 0; i--",
        "int i = 0; i < n / (w * h); i++",
    ] {
        let tiled = |end| {
            format!("for ({header}) {{ tile[id] = in[i]; SYNC; out[x] += tile[63 - id]; {end} }}")
        };
        check(opencl, "data-race", &[&tiled("")], &[&tiled("SYNC;")]);
    }
}

#[test]
fn a_large_tile_does_not_use_up_the_budget() {
    let product = |end| {
        format!(
            "local float big[64][64]; float sum = 0;
            for (int step = 0; step < n; step += 64) {{
                for (int i = 0; i < 64; i++) big[i][id] = in[step + i];
                SYNC;
                for (int a = 0; a < 8; a++) for (int b = 0; b < 8; b++)
                    for (int c = 0; c < 8; c++) for (int d = 0; d < 8; d++)
                        sum += big[(a * 8 + b + id) % 64][c * 8 + d];
                {end}
            }}
            out[x] = sum;"
        )
    };
    check(opencl, "data-race", &[&product("")], &[&product("SYNC;")]);
}

#[test]
fn updates_by_data_behind_a_guard_on_data() {
    let faulty = [
        "if (row[x] < row[x + 1]) out[in[row[x]]] += x;",
        "for (int j = row[x]; j < row[x + 1]; j++) out[in[j]] += x;",
    ];
    let sound = [
        "if (row[x] < row[x + 1]) out[row[x]] += x;",
        "for (int j = row[x]; j < row[x + 1]; j++) out[j] += x;",
        "if (row[x] < row[x + 1]) out[x * 4 + in[x]] += x;",
    ];
    check(opencl, "data-race", &faulty, &sound);
}

#[test]
fn stores_at_the_result_of_a_counter() {
    let faulty = ["out[atomic_add(count, id)] = x;", "out[atomic_inc(count) % 16] = x;"];
    let sound = [
        "out[atomic_inc(count)] = x;",
        "out[atomic_inc(&count[id % 2])] = x;",
        "if (id < 8) out[atomic_inc(count)] = x; else out[atomic_inc(count + 1)] = x;",
    ];
    check(opencl, "data-race", &faulty, &sound);
}

#[test]
fn arguments_that_shift_or_switch() {
    let faulty = ["out[x] = out[x + n];", "out[x] = (n ? in : out)[x + 1];"];
    let sound = [
        "if (x < n) out[x] += out[x + n];",
        "out[x] = in[x]; out[x + n] = row[x];",
        "out[x] = (n ? in : row)[x + 1];",
    ];
    check(opencl, "data-race", &faulty, &sound);
}

#[test]
fn reads_that_are_ignored_written_back_or_misaligned() {
    let faulty = [
        "peek(&tile[id ^ 1]); tile[id] = x;",
        "if (id == 0) out[first + 1] = x; else atomic_inc((global int *)((global char *)out + 1));",
    ];
    check(opencl, "data-race", &faulty, &["int old = out[0]; count[x] = old; out[0] = old;"]);
}

#[test]
fn a_copy_lasts_until_its_wait_and_any_work_item_may_make_it() {
    let fetch = "event_t e = async_work_group_copy(tile, in, 64, 0);";
    let (wait, read) = ("wait_group_events(1, &e);", "out[x] = tile[id];");
    let full = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
    let send = "event_t e = async_work_group_copy(out + first, tile, 64, 0);";
    let bodies = [
        format!("{fetch} {read} {wait}"),
        format!("{fetch} {full} {read} {wait}"),
        format!("tile[id] = x; {send} {wait}"),
        format!("if (id == 0) {{ {fetch} {wait} }}"),
        "async_work_group_copy(tile, in + x, 64, 0);".to_owned(),
    ];
    expect![[r#"
        data-race: work-item 0 reads `tile[0]` here while an asynchronous copy writes it there
        data-race: work-item 0 reads `tile[0]` here while an asynchronous copy writes it there
        data-race: an asynchronous copy reads `tile[0]` here while work-item 0 writes it there
        barrier-divergence: work-item 0 begins a copy here for its group, but work-item 1 never arrives
        barrier-divergence: work-item 0 begins a copy here for its group, but work-item 1 gives it other arguments
    "#]].assert_eq(&bodies.map(|it| opencl(&it)).concat());
    for sound in [
        format!("{fetch} other[id] = x; SYNC; {wait} {read}"),
        format!("tile[id] = x; SYNC; {send} {wait} tile[id] = 0;"),
    ] {
        assert_eq!(opencl(&sound), "", "{sound}");
    }
}

#[test]
fn texels_race_as_bytes_do() {
    let write = "write_imagei(image, (int2)(x, 3), (int4)x);";
    let read = "out[x] = read_imagei(image, (int2)(x ^ 1, 3)).x;";
    let bodies =
        ["write_imagei(image, (int2)(x / 2, 3), (int4)x);", &format!("{write} SYNC; {read}")];
    expect![[r#"
        data-race: work-item 1 writes texel (0, 3) of `image` here while work-item 0 writes another value to it
        data-race: work-item 1 reads texel (0, 3) of `image` here while work-item 0 writes it there
    "#]].assert_eq(&bodies.map(opencl).concat());
    assert_eq!(opencl(&format!("{write} barrier(CLK_IMAGE_MEM_FENCE); {read}")), "");
    assert_eq!(opencl("write_imagei(image, (int2)(x / 2, 3), (int4)n);"), "");
}

#[test]
fn null_pointers_that_no_input_avoids() {
    let faulty = ["global int *p = id == 5 ? 0 : out; p[x] = 1;"];
    let sound = [
        "global int *p = id == 5 ? 0 : out; if (p) p[x] = 1;",
        "global int *p = n > 3 ? 0 : out; if (w) p[x] = 1;",
    ];
    check(opencl, "out-of-bounds: work-item 5 writes through a null pointer", &faulty, &sound);
}

#[test]
fn a_pointer_in_a_struct_argument_is_a_buffer() {
    let bodies = ["shift(v, x);", "v.q[x] = v.p[x + 1]; out[x] = v.q[x];"];
    expect![[r#"
        data-race: thread 0 reads `v.p[1]` here while thread 1 writes it there
        undecided: `k` is not proven race-free: it has a race or a divergent barrier
        race-free: `k` is proven race-free for 128 threads in blocks of 64, assuming that its arguments do not overlap, each pointer within them is to memory of its own and it has no overrun or other undefined behaviour
    "#]]
        .assert_eq(&bodies.map(|it| hip(it, Options::default().with_proofs())).concat());
    // Once the struct is changed, its two pointers may be one.
    let changed = hip("(&v.p)[v.n] = v.p; v.q[x] = v.p[x + 1];", Options::default().with_proofs());
    assert!(changed.starts_with("undecided:"), "{changed}");
}

#[test]
fn an_atomic_of_one_block_that_is_made_of_retries() {
    let sound = ["atomicAdd_block(&out[blockIdx.x], 1.0f);", "atomicAdd(out, 1.0f);"];
    check(in_hip, "data-race", &["atomicAdd_block(out, 1.0f);"], &sound);
}

#[test]
fn races_within_a_warp() {
    let faulty = [
        "tile[id] = x; if (id < 32) __syncwarp(); out[x] = tile[id ^ 1];",
        "tile[id - __lane_id()] = x;",
    ];
    let sound = [
        "tile[id] = x; if (id < 32) { __syncwarp(); out[x] = tile[id ^ 1]; }",
        "if (__lane_id() == 0) tile[id / 32] = x;",
    ];
    check(in_hip, "data-race", &faulty, &sound);
}

#[test]
fn a_grid_stride_loop_is_proven_for_any_number_of_groups() {
    let is_proven = |path, source: String| {
        said(path, &source, &Options::default().with_proofs()).starts_with("race-free:")
    };
    let in_hip = |step: &str, body: &str| {
        let source = format!(
            "__global__ void k(float *y, int n) {{
                for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += {step}) {body};
            }}"
        );
        is_proven("test.cu", source)
    };
    assert!(in_hip("blockDim.x * gridDim.x", "y[i] += 1"));
    assert!(in_hip("2 * blockDim.x * gridDim.x", "y[3 * i] = y[3 * i + 2]"));
    assert!(!in_hip("gridDim.x", "y[i] += 1"));
    assert!(!in_hip("(blockDim.x - 1) * gridDim.x", "y[i] += 1"));
    assert!(!in_hip("blockDim.x * gridDim.x", "y[i] = y[i + 100000]"));
    let source = "kernel void k(global float *y, uint n) {
        for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) y[i] += 1;
    }";
    assert!(is_proven("test.cl", source.to_owned()));
}
