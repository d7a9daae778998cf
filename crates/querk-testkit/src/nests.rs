//! Seeded kernels that are thick with loop nests, and the launches to try them on.
//!
//! They have integers, floats and vectors, arguments that alias, local memory, barriers and
//! atomics. Their loops test with `!=`, have several exits, wrap around, and run over negative and
//! empty ranges. So some launches are undefined or never end. Those are not avoided here: the
//! interpreter tells which they are, and they are left out.

mod c_oracle;
mod exchanges;
mod loops;

use fastrand::Rng;
use querk_run::Arg;

pub(crate) use self::c_oracle::CompiledAsC;
use crate::generate::choose;

const ARRAYS: [&str; 3] = ["a", "b", "c"];
/// The words of the buffer that all work-items update atomically.
const TOTALS: usize = 4;
/// The elements of each array that one work-item has to itself.
const SLICE: u32 = 256;
const LONG_SLICE: u32 = 5000;
/// Each work-item's part of an array starts this many elements into its slice, so that a small
/// negative index is valid.
const MARGIN: u32 = 32;

/// The type of the arrays' elements.
#[derive(Clone, Copy)]
struct NestElement {
    scalar: &'static str,
    scalar_bytes: usize,
    lanes: usize,
}

const ELEMENTS: [NestElement; 8] = {
    let uint = NestElement { scalar: "uint", scalar_bytes: 4, lanes: 1 };
    let float = NestElement { scalar: "float", ..uint };
    let uchar = NestElement { scalar: "uchar", scalar_bytes: 1, lanes: 1 };
    [
        uint,
        uint,
        uint,
        float,
        float,
        uchar,
        NestElement { lanes: 2, ..uint },
        NestElement { lanes: 4, ..float },
    ]
};

impl NestElement {
    fn is_float(self) -> bool {
        self.scalar == "float"
    }

    /// The type `T`, and macros for what C and OpenCL C spell differently.
    fn definitions(self, is_opencl: bool) -> String {
        let NestElement { scalar, scalar_bytes, lanes } = self;
        let (ty, splat, first, reversed) = match (lanes, is_opencl) {
            (1, _) => (format!("{scalar} T"), "(T)(x)".into(), "(v)", "(v)"),
            (_, true) => (
                format!("{scalar}{lanes} T"),
                format!("(T)(({scalar})(x))"),
                "(v).x",
                if lanes == 2 { "(v).yx" } else { "(v).wzyx" },
            ),
            (_, false) => (
                format!("{scalar} T __attribute__((vector_size({})))", scalar_bytes * lanes),
                format!("({scalar})(x) - (T){{0}}"),
                "(v)[0]",
                if lanes == 2 {
                    "(T){(v)[1], (v)[0]}"
                } else {
                    "(T){(v)[3], (v)[2], (v)[1], (v)[0]}"
                },
            ),
        };
        format!(
            "typedef {ty};\n#define splat(x) ({splat})\n#define first(v) ({first})\n\
             #define reversed(v) ({reversed})\n"
        )
    }
}

/// A kernel `k(global T *a, global T *b, global T *c, global uint *totals, int n, int m, uint w)`.
pub struct NestKernel {
    seed: u64,
    element: NestElement,
    is_restricted: bool,
    slice: u32,
    pub(crate) global_size: u32,
    pub(crate) local_size: u32,
    functions: String,
}

impl NestKernel {
    pub fn new(seed: u64) -> NestKernel {
        let mut random = Rng::with_seed(seed);
        let (element, is_restricted) = (choose(&mut random, &ELEMENTS), random.bool());
        // An index that wraps after thousands of iterations needs long loops and large arrays.
        let is_long = random.u8(..24) == 0;
        let (slice, global_size, local_size) =
            if is_long { (LONG_SLICE, 1, 1) } else { (SLICE, 6, 3) };
        let mut generator = NestGenerator::new(random, element, is_long, local_size);
        let sections = if is_long { 2 } else { generator.random.usize(1..=3) };
        let body: String = (0..sections).map(|_| generator.section()).collect();

        let restrict = if is_restricted { "restrict " } else { "" };
        let arrays = ARRAYS.map(|name| format!("global T *{restrict}{name}")).join(", ");
        let linkage = generator.pick(&["static", "__attribute__((noinline)) static"]);
        let id = generator.pick(&["int", "int", "uint", "size_t"]);
        let functions = format!(
            "{linkage} T blend(T x, T y) {{ return reversed(x) - y; }}
{linkage} void bump(global T *p, T x) {{ *p += x; }}

kernel void k({arrays}, global uint *totals, int n, int m, uint w) {{
local T tile[{local_size}];
local uint shared_count;
{id} own = get_global_id(0) * {slice} + {MARGIN};
int id = get_local_id(0);
a += own; b += own; c += own;
T s = splat(1), kept[4] = {{s, s, s, s}};
{body}c[-{MARGIN}] = s + kept[n & 3];
}}\n"
        );
        NestKernel { seed, element, is_restricted, slice, global_size, local_size, functions }
    }

    /// In OpenCL C.
    pub fn source(&self) -> String {
        self.element.definitions(true) + &self.functions
    }

    /// The arguments of a launch with full loops, of one with a few iterations, and of one with
    /// empty ranges. Unless the arrays are `restrict`, some give one buffer for several.
    pub(crate) fn launches(&self) -> Vec<Vec<Arg>> {
        let mut random = Rng::with_seed(!self.seed);
        let sizes = [
            [9, random.i32(2..9)],
            [random.i32(1..7), random.i32(0..10)],
            [choose(&mut random, &[0, 0, 0, -1, -2]), random.i32(-2..4)],
        ];
        let mut launches = Vec::new();
        for [n, m] in sizes {
            let mut args = Vec::new();
            for position in 0..ARRAYS.len() {
                let shares = !self.is_restricted && position > 0 && random.bool();
                args.push(if shares { Arg::Same(0) } else { self.array(&mut random) });
            }
            args.push(Arg::buffer_of_words(&[0; TOTALS]));
            // A counter that starts at `w` soon wraps, as unsigned or as signed.
            let w = choose(&mut random, &[0, 0x8000_0000u32]).wrapping_sub(random.u32(1..6));
            args.extend([n as u32, m as u32, w].map(|it| Arg::Value(it.to_le_bytes().into())));
            launches.push(args);
        }
        launches
    }

    /// Few distinct values, so that equal ones often stand in different places.
    fn array(&self, random: &mut Rng) -> Arg {
        let NestElement { scalar_bytes, lanes, .. } = self.element;
        let count = (self.slice * self.global_size) as usize * lanes;
        let numbers = (0..count).map(|_| match (random.u8(..5), self.element.is_float()) {
            (small, true) => f32::from(small).to_bits(),
            (small, false) => small.into(),
        });
        Arg::Buffer(
            numbers.flat_map(|it| it.to_le_bytes().into_iter().take(scalar_bytes)).collect(),
        )
    }
}

struct NestGenerator {
    random: Rng,
    element: NestElement,
    /// Its loops run thousands of times, so none is within another.
    is_long: bool,
    local_size: u32,
    /// The type of most counters.
    counter: &'static str,
    /// The head of the last outermost loop, which the next may share so that the two can be fused.
    last_head: Option<String>,
    /// The index that the current kernel likes best in a single loop.
    favourite: &'static str,
    /// The array that the current nest mostly writes. It mostly reads the others.
    written: usize,
}

impl NestGenerator {
    fn new(mut random: Rng, element: NestElement, is_long: bool, local_size: u32) -> NestGenerator {
        let counter = choose(&mut random, &["int", "int", "int", "uint", "uint", "size_t", "long"]);
        let favourite = choose(&mut random, if is_long { &loops::RING_INDICES } else { &["i"] });
        let (last_head, written) = (None, 0);
        NestGenerator {
            random,
            element,
            is_long,
            local_size,
            counter,
            last_head,
            favourite,
            written,
        }
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choose(&mut self.random, choices)
    }

    /// True once in `times`.
    fn one_in(&mut self, times: u32) -> bool {
        self.random.u32(..times) == 0
    }

    fn section(&mut self) -> String {
        if !self.is_long && self.one_in(5) { self.exchange() } else { self.nest() }
    }
}
