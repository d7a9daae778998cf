//! Writes kernels that use their warps in branches and loops which only some lanes take.
//!
//! Each has one right answer if lanes meet again as early as they can. Every work-item folds what it
//! sees into its own word of `trace`, so a step that is missed, or taken by the wrong lanes, shows.

use fastrand::Rng;

const HELPERS: u32 = 2;
const MAX_DEPTH: u32 = 3;

const OPENCL_PRELUDE: &str = "\
#define KERNEL __attribute__((intel_reqd_sub_group_size(LANES))) kernel
#define DEVICE
#define GLOBAL global
#define LOCAL local
#define SHARED local
#define ID ((uint)get_local_linear_id())
#define ITEMS ((uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)))
#define GROUP ((uint)get_group_id(0))
#define LANE get_sub_group_local_id()
#define BALLOT(p) sub_group_ballot(p).x
#define SHUFFLE(x, lane) sub_group_shuffle(x, lane)
#define SYNC_WARP() sub_group_barrier(CLK_LOCAL_MEM_FENCE)
#define SYNC_GROUP() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD atomic_add
";

const CUDA_PRELUDE: &str = "\
#define KERNEL extern \"C\" __global__
#define DEVICE __device__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define ID (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
#define ITEMS (blockDim.x * blockDim.y * blockDim.z)
#define GROUP blockIdx.x
#define LANE __lane_id()
#define BALLOT(p) ((uint)__ballot(p))
#define SHUFFLE(x, lane) __shfl(x, lane)
#define SYNC_WARP() __syncwarp()
#define SYNC_GROUP() __syncthreads()
#define ATOMIC_ADD atomicAdd
";

/// A value from a lane that is not here is undefined, so `peer` names only lanes that are.
const COMMON_PRELUDE: &str = "\
#define NOTE(x) (trace[GROUP * ITEMS + ID] = trace[GROUP * ITEMS + ID] * 31 + (x))
DEVICE uint peer(uint wanted) {
    wanted %= LANES;
    return BALLOT(1) >> wanted & 1 ? wanted : LANE;
}
";

/// In these, `$x` and `$y` stand for variables, and `$c` for a condition.
const COMMON_EXPRESSIONS: [&str; 5] =
    ["BALLOT($c)", "BALLOT(1)", "SHUFFLE($x, peer($y))", "SHUFFLE($x, peer(LANE ^ 17))", "LANE"];

const OPENCL_EXPRESSIONS: [&str; 11] = [
    "sub_group_non_uniform_any($c)",
    "sub_group_non_uniform_all($c)",
    "sub_group_elect()",
    "sub_group_broadcast_first($x)",
    "sub_group_non_uniform_reduce_add($x)",
    "sub_group_non_uniform_scan_inclusive_max((int)$x)",
    "sub_group_non_uniform_scan_exclusive_min($x)",
    "(uint)sub_group_non_uniform_reduce_add((float)($x & 255))",
    "sub_group_ballot_exclusive_scan((uint4)($x)) + sub_group_ballot_find_msb(sub_group_ballot(1))",
    "get_sub_group_ge_mask().x + get_sub_group_lt_mask().x * 3",
    "get_sub_group_id() + 64 * get_num_sub_groups() + 4096 * get_sub_group_size()",
];

const CUDA_EXPRESSIONS: [&str; 9] = [
    "__any_sync(~0u, $c)",
    "__all_sync(LANE & 1 ? 0xaaaaaaaa : 0x55555555, $c)",
    "__match_any_sync(~0u, $x & 3)",
    "__reduce_add_sync(~0u, $x)",
    "__reduce_min_sync(LANE & 1 ? 0xaaaaaaaa : 0x55555555, (int)$x)",
    "(uint)(__shfl((ulong)$x << 20, peer($y)) >> 16)",
    "through_volatile(shared, $x, peer($y))",
    "through_volatile(shared, $x, peer(LANE + 16))",
    "__lanemask_gt()",
];

const THROUGH_VOLATILE: &str = "\
DEVICE uint through_volatile(volatile uint *words, uint x, uint lane) {
    words[ID] = x;
    words[ID] += words[ID - LANE + lane] * 3;
    return words[ID - LANE + lane];
}
";

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) is_cuda: bool,
    /// LLVM IR does not say whether the code before a `break` is within the loop or after it, so
    /// there must be no warp operation there.
    pub(super) is_for_clang: bool,
    pub(super) lanes: u32,
    pub(super) is_emulated: bool,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Context {
    depth: u32,
    /// Every work-item that has not ended is here, so there may be a barrier.
    is_whole: bool,
    /// Within a loop, whether that may hold barriers.
    loop_is_whole: Option<bool>,
    /// How many of the helpers may be called.
    helpers: u32,
    is_kernel: bool,
}

pub(super) fn kernel(random: &mut Rng, dialect: Dialect) -> String {
    let (prelude, extra) =
        if dialect.is_cuda { (CUDA_PRELUDE, THROUGH_VOLATILE) } else { (OPENCL_PRELUDE, "") };
    let mut text = format!("#define LANES {}\n{prelude}{COMMON_PRELUDE}{extra}", dialect.lanes);
    let mut writer = Writer { random, dialect, statements_left: 0 };
    let top =
        Context { depth: 0, is_whole: true, loop_is_whole: None, helpers: 0, is_kernel: true };
    for helper in 0..HELPERS {
        let context = Context { is_whole: false, helpers: helper, is_kernel: false, ..top };
        text += &format!(
            "__attribute__((noinline)) DEVICE uint helper{helper}(GLOBAL uint *trace, GLOBAL uint *total, \
             LOCAL uint *shared, uint n, uint a) {{\n    uint b = a * 5, c = ID, own[4] = {{1, 2, 3, a}};\n\
             {}    return a + b + c;\n}}\n",
            writer.body(context, 4)
        );
    }
    text + &format!(
        "KERNEL void k(GLOBAL uint *trace, GLOBAL uint *total, uint n) {{\n    SHARED uint shared[1024];\n    \
         uint a = trace[GROUP * ITEMS + ID] >> 7, b = BALLOT(a & 1), c = ID, own[4] = {{1, 2, 3, a}};\n    \
         shared[ID] = a;\n    SYNC_GROUP();\n{}    NOTE(a + 3 * b + 5 * c + shared[ID]);\n}}\n",
        writer.body(Context { helpers: HELPERS, ..top }, 16)
    )
}

struct Writer<'a> {
    random: &'a mut Rng,
    dialect: Dialect,
    statements_left: u32,
}

impl Writer<'_> {
    fn pick<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        crate::generate::choose(self.random, choices)
    }

    /// Replaces each placeholder. `$k` is a small number.
    fn fill(&mut self, template: &str) -> String {
        let [x, y] = [(); 2].map(|()| self.pick(&["a", "b", "c"]));
        let mut text = template.replace("$x", x).replace("$y", y);
        if text.contains("$c") {
            text = text.replace("$c", &self.varying_condition());
        }
        text.replace("$k", &self.random.u32(1..20).to_string())
    }

    fn varying_condition(&mut self) -> String {
        let template = self.pick(&[
            "($x >> $k & 1) != 0",
            "$x % 7 == 0",
            "$x % 5 != 0",
            "LANE < $k",
            "ID < 32",
            "ID >= 4 * $k",
            "(ID / 32 + $k) % 2 == 0",
            "BALLOT($x % 29 == 0) != 0",
        ]);
        self.fill(template)
    }

    /// Sometimes it is one on which the whole group agrees. The context is that of what it guards.
    fn condition(&mut self, context: Context) -> (String, Context) {
        if self.random.u32(..4) == 0 {
            (self.fill("((n >> $k) + GROUP) % 3 != 0"), context)
        } else {
            (self.varying_condition(), Context { is_whole: false, ..context })
        }
    }

    fn body(&mut self, context: Context, statements: u32) -> String {
        self.statements_left = statements;
        let mut text = String::new();
        while self.statements_left > 0 {
            text += &self.block(context);
        }
        text
    }

    fn block(&mut self, context: Context) -> String {
        let inner = Context { depth: context.depth + 1, ..context };
        let statements: Vec<_> =
            (0..self.random.u32(1..4)).map(|_| self.statement(inner)).collect();
        statements.iter().flat_map(|it| it.lines()).map(|line| format!("    {line}\n")).collect()
    }

    fn statement(&mut self, context: Context) -> String {
        self.statements_left = self.statements_left.saturating_sub(1);
        let may_nest = self.statements_left > 0 && context.depth <= MAX_DEPTH;
        match self.random.u32(..20) {
            0..4 if may_nest => self.branch(context),
            4..7 if may_nest => self.repeat(context),
            7 if may_nest => self.switch(context),
            8..11 => self.departure(context),
            11 | 12 if context.is_whole => self.fill(
                "SYNC_GROUP(); shared[ID] = $x; SYNC_GROUP(); $y ^= shared[(ID + 5 * $k) % ITEMS]; SYNC_GROUP();",
            ),
            13 | 16 if context.helpers > 0 => {
                let helper = self.random.u32(..context.helpers);
                self.fill(&format!("$x += helper{helper}(trace, total, shared, n, $y + $k);"))
            }
            14 | 15 => {
                let template = self.pick(&[
                    "NOTE($x);",
                    "ATOMIC_ADD(total, $x);",
                    "own[$x & 3] += $k; $y += own[$y >> 4 & 3];",
                    "if ($x & 7) $y /= $x & 7;",
                    "shared[ID] = $x; SYNC_WARP(); $y += shared[ID - LANE + peer($x)]; SYNC_WARP();",
                ]);
                self.fill(template)
            }
            _ => self.warp_operation(),
        }
    }

    fn warp_operation(&mut self) -> String {
        let expression = match (self.random.bool(), self.dialect.is_cuda) {
            (true, _) => self.pick(&COMMON_EXPRESSIONS),
            (false, true) => self.pick(&CUDA_EXPRESSIONS),
            (false, false) => self.pick(&OPENCL_EXPRESSIONS),
        };
        let expression = self.fill(expression);
        self.fill(&format!("$x = $x * 33 + (uint)({expression}) + $k;"))
    }

    fn branch(&mut self, context: Context) -> String {
        let (condition, inner) = self.condition(context);
        let mut text = format!("if ({condition}) {{\n{}}}", self.block(inner));
        if self.random.bool() {
            text += &format!(" else {{\n{}}}", self.block(inner));
        }
        text
    }

    fn repeat(&mut self, context: Context) -> String {
        let (bound, is_agreed) = match self.random.u32(..4) {
            0 => ("$x % 4", false),
            1 => ("(ID / 32 + $k) % 3", false),
            _ => ("(n >> $k) % 3 + 1", true),
        };
        let is_whole = context.is_whole && is_agreed && self.random.bool();
        let body = self.block(Context { is_whole, loop_is_whole: Some(is_whole), ..context });
        let (bound, i) = (self.fill(bound), format!("i{}", context.depth));
        match self.random.u32(..4) {
            0 => format!("{{ uint {i} = {bound}; do {{\n{body}}} while ({i}-- > 1); }}"),
            1 => {
                format!("for (uint {i} = {bound}; {i} > 0; {i}--, c += BALLOT(a & 2)) {{\n{body}}}")
            }
            _ => format!("for (uint {i} = {bound}; {i} > 0; {i}--) {{\n{body}}}"),
        }
    }

    fn switch(&mut self, context: Context) -> String {
        let selector = self.pick(&["$x % 5", "(LANE + $k) % 4", "((n >> $k) + GROUP) % 4"]);
        let mut text = format!("switch ({}) {{\n", self.fill(selector));
        for label in ["case 0:", "default:", "case 1: case 3:"] {
            text += &format!("{label}\n{}", self.block(Context { is_whole: false, ..context }));
            let ending = self.pick(&["    break;\n", "    if ($c) break;\n", ""]);
            text += &self.fill(ending);
        }
        text + "}"
    }

    fn departure(&mut self, context: Context) -> String {
        let (condition, inner) = self.condition(context);
        let may_leave_loop = context.loop_is_whole.is_some_and(|it| !it || inner.is_whole);
        let departure = match self.random.u32(..5) {
            0 | 1 if may_leave_loop => "break;",
            2 | 3 if may_leave_loop => "continue;",
            _ if !context.is_kernel => "return a ^ c;",
            // OpenCL does not let a work-item end before a barrier, but emulation does.
            4 if self.dialect.is_cuda || self.dialect.is_emulated => "NOTE(a + b + c); return;",
            _ => "NOTE(b);",
        };
        let has_last_words = self.random.u32(..3) == 0 && !self.dialect.is_for_clang;
        let last_words = if has_last_words { self.warp_operation() } else { String::new() };
        format!("if ({condition}) {{ {last_words} {departure} }}")
    }
}
