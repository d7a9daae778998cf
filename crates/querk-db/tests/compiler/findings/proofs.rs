//! `--strict` proves only what holds for all data, and says on what terms.

use std::ops::Range;

use expect_test::expect;
use fastrand::Rng;
use querk_db::{Database, Options};
use querk_interp::{Dispatch, LaunchError, Trap};
use querk_run::{Arg, ChannelOrder, ChannelType, Image, ImageKind};
use querk_testkit::interpret;

use crate::support::lower;

/// Each diagnostic's code and message, on a line.
fn verdict(path: &str, source: &str, options: Options) -> String {
    let mut db = Database::new();
    db.set_text(path, source);
    let diagnostics = db.check(db.unit(path, &options.with_proofs()));
    diagnostics.iter().map(|it| format!("{}: {}\n", it.code, it.message)).collect()
}

fn cl2() -> Options {
    Options::from_flags(&["-cl-std=CL2.0"], "").unwrap()
}

fn sized(options: Options, global: u32, local: u32) -> Options {
    options.with_global_size([global, 1, 1]).with_local_size([local, 1, 1])
}

#[test]
fn a_note_states_its_launch_and_its_assumptions() {
    let by_thread =
        "__global__ void f(float *y, const float *x) { y[threadIdx.x] += x[threadIdx.x]; }";
    let by_block = "__global__ void f(float *y) { y[blockIdx.x * blockDim.x + threadIdx.x] += 1; }";
    let in_image = "kernel void f(write_only image2d_t out) {
        write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), (float4)(get_global_id(0)));
    }";
    let in_groups = || Options::default().with_local_size([256, 1, 1]);
    let notes = [
        verdict("test.cu", by_thread, in_groups()),
        verdict("test.cu", by_block, in_groups()),
        verdict("test.cu", by_block, sized(Options::default(), 512, 256)),
        verdict("test.cl", in_image, Options::default()),
    ];
    expect![[r#"
        race-free: `f` is proven race-free in one block of 256, assuming that its arguments do not overlap and it has no overrun or other undefined behaviour
        race-free: `f` is proven race-free in any number of blocks of 256 along x, assuming that no id or argument is so large that an index wraps around and it has no overrun or other undefined behaviour
        race-free: `f` is proven race-free for 512 threads in blocks of 256, assuming that it has no overrun or other undefined behaviour
        race-free: `f` is proven race-free for any number of work-items along x and y, assuming that the global offset is zero, no id or argument is so large that an index wraps around and it has no overrun or other undefined behaviour
    "#]].assert_eq(&notes.concat());
}

#[test]
fn races_that_a_run_may_not_show_are_never_proven_away() {
    for body in [
        // Stores that are equal only for most data.
        "t[0] = in[x] == 123456;",
        "t[id & 1] = in[x] > 1e30f;",
        // An index that a run only approximates, or that another group loads differently.
        "t[(int)(native_sin((float)id) * 1e-3f + 1.0f) * id & 63] = id;",
        "t[id] = id; if (get_group_id(0) == 77) t[id] = 0; barrier(CLK_LOCAL_MEM_FENCE); u[t[id]] = id;",
        // An index that wraps, by design or for some data.
        "out[(x << 16 << 4) >> 20] = x;",
        "out[(x + (uint)in[0]) / 2u * 2u + x % 2] = x;",
        "if (x - 1u < (uint)in[0]) out[in[0] >= 0 ? x : 0] = x;",
        // A counter that steps over the value that would end its loop.
        "for (int i = 0; i != 3 + 2 * (in[0] & 1) && i < 8; i += 2) if (i > 5) out[0] = x;",
        "event_t copy = async_work_group_copy(t, in, 64, 0); out[x] = t[id]; wait_group_events(1, &copy);",
        "write_imagei(image, (int2)(0, 0), (int4)x);",
        // Order that querk happens to give, and that OpenCL does not promise.
        "t[id] = id; barrier(in[0]); out[x] = t[id ^ 1];",
        "t[id] = id; int sum = work_group_reduce_add(id); out[x] = t[id ^ 1] + sum;",
        "atomic_inc(out); atom_inc((global long *)out);",
        "write_imagei(image, (int2)(id, 0), (int4)x);",
        "paint(image, x);",
        "atomic_fetch_add_explicit((global atomic_int *)out, 1, memory_order_relaxed, memory_scope_work_group);",
        "atomic_fetch_add_explicit((local atomic_int *)t, 1, memory_order_relaxed, memory_scope_sub_group);",
    ] {
        let source = format!(
            "__attribute__((noinline)) void paint(write_only image2d_t to, int x) {{
                write_imagei(to, (int2)(x / 2, 0), (int4)x);
            }}
            kernel void f(global int *out, global const int *in, write_only image2d_t image) {{
                local int t[64], u[64];
                uint id = get_local_id(0), x = get_global_id(0);
                {body}
            }}"
        );
        let said = verdict("test.cl", &source, sized(cl2(), 8192, 64));
        assert!(said.contains("undecided:") && !said.contains("race-free: `f`"), "{body}\n{said}");
    }
}

#[test]
fn a_short_last_group_is_not_proven_as_a_full_one() {
    let source =
        "kernel void f(global int *o) { if (get_local_size(0) < 64) *o = get_global_id(0); }";
    assert!(verdict("test.cl", source, sized(cl2(), 128, 64)).starts_with("race-free:"));
    assert!(verdict("test.cl", source, sized(cl2(), 100, 64)).starts_with("undecided:"));
}

#[test]
fn an_atomic_of_one_block_races_only_across_blocks() {
    let found = |ty: &str, index: &str| {
        let source = format!("__global__ void f({ty} *n) {{ atomicAdd_block(&n[{index}], 1); }}");
        verdict("test.cu", &source, sized(Options::default(), 128, 64))
    };
    assert!(found("int", "0").contains("data-race:"));
    assert!(found("float", "0").contains("data-race:"));
    assert!(found("int", "blockIdx.x").starts_with("race-free:"));
}

#[test]
fn a_warp_barrier_orders_only_its_warp() {
    let races = |before: &str, between: &str, other: &str| {
        let source = format!(
            "__global__ void f(float *out) {{
                __shared__ float t[64];
                {before}; t[threadIdx.x] = threadIdx.x; {between};
                out[blockIdx.x * 64 + threadIdx.x] = t[{other}];
            }}"
        );
        verdict("test.cu", &source, sized(Options::default(), 128, 64)).contains("data-race:")
    };
    assert!(races("__syncwarp()", "", "63 - threadIdx.x"));
    assert!(races("__syncwarp()", "", "threadIdx.x ^ 1"));
    assert!(races("", "__syncwarp()", "63 - threadIdx.x"));
    assert!(races("", "__syncwarp()", "0"));
    assert!(!races("", "__syncwarp()", "threadIdx.x ^ 31"));
}

#[test]
fn a_smaller_guess_of_the_group_does_not_excuse_a_race() {
    let source = |first: &str| {
        format!(
            "kernel void f(global int *o) {{
                local int t[64]; int l = get_local_id(0); {first}
                for (int i = 0; i < 100000; i++) t[l] += i;
                o[get_global_id(0)] = t[63 - l];
            }}"
        )
    };
    assert!(verdict("test.cl", &source("t[l] = 0;"), Options::default()).contains("data-race:"));
    let halved = "kernel void f(global int *o) {
        local int t[64]; int l = get_local_id(0);
        t[l] = l; t[l ^ 32] = 1;
        o[get_global_id(0)] = t[l];
    }";
    let said = verdict("test.cl", halved, Options::default());
    assert!(said.contains("undecided:") && !said.contains("race-free: `f`"), "{said}");
}

const GROUP: u32 = 8;
const WORDS: usize = 256;

/// Makes kernels that race and kernels that do not, without knowing which.
struct Generator {
    random: Rng,
    /// Most accesses use it, since a kernel whose indices all differ nearly always races.
    favourite: &'static str,
}

const INDICES: [&str; 25] = [
    "s",
    "id",
    "id",
    "x",
    "x",
    "x",
    "x + n",
    "x + 32 * s",
    "2 * x + (s & 1)",
    "id ^ s",
    "7 - id",
    "x >> 1",
    "id + s",
    "(id + 1) % 8",
    "x * n + s",
    "s * n + x",
    "x + d % 4",
    "(x + d) % 64",
    "(x + d) / 2 % 64",
    "own % 64",
    "(x << 28) >> 28",
    "(x - 1) / 2 % 128",
    "(uchar)(x * 32)",
    "x * 1000000 * 256 / 256000000",
    "tile[32 + id]",
];

const GUARDS: [&str; 16] = [
    "1",
    "1",
    "1",
    "1",
    "id < s",
    "x == 3",
    "id == 0",
    "x < n",
    "x < d",
    "x - 1 < d",
    "(int)x < (int)d",
    "x + d < 4",
    "own == 1",
    "(id & s) == 0",
    "group == d",
    "x + d >= d",
];

const LOOPS: [&str; 11] = [
    "uint s = 4; s > 0; s >>= 1",
    "uint s = 1; s < 3; s++",
    "uint s = 2; s < 3; s++",
    "int s = 0; s < n; s++",
    "int s = 0; s != n && s < 4; s += 2",
    "uint s = 0; s < d % 4; s++",
    "uint at = d, s = 0; at != d + 3; at++, s++",
    "uint s = n - 1; s < 3; s--",
    "uint s = id; s < 3; s++",
    "uint s = x; s < 8 * n; s += get_global_size(0)",
    "uint s = x; s < 8 * n; s += 4 * get_num_groups(0)",
];

const BARRIERS: [&str; 6] = [
    "barrier(CLK_LOCAL_MEM_FENCE);",
    "barrier(CLK_LOCAL_MEM_FENCE);",
    "barrier(CLK_GLOBAL_MEM_FENCE);",
    "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
    "if (s == 1) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
    "sub_group_barrier(CLK_LOCAL_MEM_FENCE);",
];

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn statement(&mut self) -> String {
        let index = if self.random.u8(..4) > 0 { self.favourite } else { self.pick(&INDICES) };
        let (array, guard) = (self.pick(&["tile", "data"]), self.pick(&GUARDS));
        let value = self.pick(&["x", "x", "sum", "7", "d", "group", "own == 123456", "s"]);
        let scope = self.pick(&["device", "work_group", "sub_group"]);
        let place = format!("{array}[{index}]");
        let action = match self.random.u8(..24) {
            0..=6 => return self.pick(&BARRIERS).to_owned(),
            7..=11 => format!("{place} = {value};"),
            12..=15 => format!("sum += {place};"),
            16 => format!("{place} += 1;"),
            17 => format!("put(&{place}, {value});"),
            18 => format!("((uchar *){array})[{index}] = {value};"),
            19 => format!("(d == 1 ? (uint *)data : sums)[{index}] = {value};"),
            20 => format!("write_imageui(image, (int2)({index}, s & 1), (uint4)({value}));"),
            // A load whose value is never used is no access, so `sum` is always stored.
            21 => self.pick(&["continue;", "break;", "{ sums[x] = sum; return; }"]).to_owned(),
            _ => format!(
                "atomic_fetch_add_explicit((atomic_uint *)&{place}, 1u, memory_order_relaxed, memory_scope_{scope});"
            ),
        };
        format!("if ({guard}) {action}")
    }

    fn kernel(seed: u64) -> String {
        let mut generator = Generator { random: Rng::with_seed(seed), favourite: "" };
        generator.favourite = generator.pick(&INDICES);
        let mut body = String::new();
        for _ in 0..generator.random.usize(1..=2) {
            let statements =
                (0..generator.random.usize(1..5)).map(|_| generator.statement() + "\n");
            let statements: String = statements.collect();
            body += &format!("for ({}) {{\n{statements}}}\n", generator.pick(&LOOPS));
        }
        format!(
            "void put(uint *place, uint value) {{ *place = value; }}
kernel void k(global uint *data, global uint *sums, global const uint *in, write_only image2d_t image, uint n) {{
local uint tile[{WORDS}];
uint id = get_local_id(0), x = get_global_id(0), group = get_group_id(0);
uint d = in[0], own = in[1 + x], sum = id;
tile[32 + id] = group == 2 ? own % 8 : id;
barrier(CLK_LOCAL_MEM_FENCE);
{body}sums[x] = sum;
}}"
        )
    }
}

/// Whether the interpreter shows a race, or a divergent barrier, for any of several inputs.
fn is_shown_faulty(source: &str, random: &mut Rng) -> bool {
    let (kernel, program) = lower(source, &["-cl-std=CL2.0"]).unwrap();
    let dispatch = Dispatch { sub_group_size: 4, ..Dispatch::linear(3 * GROUP, GROUP) };
    let shared = [0, 1, 2, 3, 0x7fff_fffc, 0x8000_0003, u32::MAX - 3, u32::MAX];
    shared.into_iter().any(|d| {
        let own = (0..3 * GROUP).map(|_| [0, 1, 123_456, random.u32(..)][random.usize(..4)]);
        let input: Vec<u32> = [d].into_iter().chain(own).collect();
        let (order, channel_type) = (ChannelOrder::R, ChannelType::Uint);
        let (size, bytes) = ([WORDS as u32, 2, 1], vec![0; 8 * WORDS]);
        let args = [
            Arg::buffer_of_words(&[0; WORDS]),
            Arg::buffer_of_words(&[0; WORDS]),
            Arg::buffer_of_words(&input),
            Arg::Image(Image { kind: ImageKind::D2, size, order, channel_type, bytes }),
            Arg::Value(random.u32(..6).to_le_bytes().into()),
        ];
        match interpret(&kernel, &program, dispatch, &args) {
            Ok(result) => result.race.is_some(),
            Err(error) => matches!(error, LaunchError::Trapped { trap: Trap::Divergence, .. }),
        }
    })
}

/// `QUERK_PROOF_SEEDS=400..20000` tries more.
#[test]
fn no_kernel_that_the_interpreter_shows_to_race_is_proven() {
    let seeds: Range<u64> = std::env::var("QUERK_PROOF_SEEDS").map_or(0..400, |text| {
        let (first, end) = text.split_once("..").expect("a range");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (count, mut racy, mut proven) = (seeds.end - seeds.start, 0, 0);
    for seed in seeds {
        let source = Generator::kernel(seed);
        let is_racy = is_shown_faulty(&source, &mut Rng::with_seed(seed));
        // Without a global size, the proof is for any number of groups.
        let options = cl2().with_local_size([GROUP, 1, 1]);
        let options =
            if seed % 2 == 0 { options } else { options.with_global_size([3 * GROUP, 1, 1]) };
        let said = verdict("test.cl", &source, options);
        let is_proven = said.contains("race-free: `k`");
        assert!(!(is_racy && is_proven), "seed {seed}\n{source}\n{said}");
        assert!(is_proven || said.contains("undecided:"), "seed {seed}\n{source}\n{said}");
        (racy, proven) = (racy + u64::from(is_racy), proven + u64::from(is_proven));
    }
    let tally = format!("of {count} kernels, {racy} race and {proven} others are proven");
    println!("{tally}");
    assert!(racy > count / 4 && proven > count / 8, "{tally}");
}
