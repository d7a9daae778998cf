//! Seeded programs that mean the same in C and in OpenCL C.
//!
//! They are free of undefined behaviour by construction, save that they read memory through
//! pointers of other types:
//!
//! - Arithmetic that can overflow is unsigned; divisors, shift counts and indices are masked.
//! - Side effects stand only where C orders them.
//! - Variables are initialised at the top of their function, where no jump can pass them.
//! - A `uint` pointer always points at a *window*: four words on an 8-byte boundary.
//! - No pointer is stored where it could outlive its object.
//! - Each loop has a counter that its body leaves alone, and each backward `goto` burns fuel.

mod expr;
mod function;
mod stmt;
mod types;

use fastrand::Rng;

use function::{FunctionGenerator, GeneratedSignature};
use types::RecordType;

pub(crate) const GLOBAL_SIZE: u32 = 16;
pub(crate) const LOCAL_SIZE: u32 = 8;

/// A work-item's share of `out`: eight words to compute in, then eight for its final state.
const WORDS_PER_ITEM: usize = 16;
pub(crate) const OUT_WORDS: usize = GLOBAL_SIZE as usize * WORDS_PER_ITEM;

const MAX_HELPERS: usize = 3;

/// The most loop iterations in one work-item. Older lavapipe ends loops after 65,536, and counts
/// the iterations of diverging work-items together.
const KERNEL_ITERATIONS: u32 = 3000;
const HELPER_ITERATIONS: u32 = 200;

/// The source of a kernel `test(global uint *out, global const uint *in)`.
pub fn generate(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let record = RecordType::new(&mut rng);
    let table: Vec<String> = (0..8).map(|_| format!("{:#x}u", rng.u32(..))).collect();
    let mut source = format!(
        "// Seed {seed}. Launch with global size {GLOBAL_SIZE}, local size {LOCAL_SIZE} and \
         {OUT_WORDS} words of `out`.
{}
typedef union {{ ulong l[4]; uint w[8]; short s[16]; uchar b[32]; }} Bits;
typedef struct {{ uchar step; uint *near; global uint *far; }} Cursor;

constant uint table[8] = {{{}}};

{}uint *pick(int first, uint *a, uint *b) {{
    if (first) return a;
    return b;
}}
",
        record.definition(),
        table.join(", "),
        linkage(&mut rng),
    );
    let mut helpers: Vec<GeneratedSignature> = Vec::new();
    for index in 0..rng.usize(..=MAX_HELPERS) {
        let function = FunctionGenerator::new(rng.fork(), &record, &helpers, HELPER_ITERATIONS);
        let (text, signature) = function.helper(helper_name(index));
        source += &format!("\n{}{text}", linkage(&mut rng));
        helpers.push(signature);
    }
    source + "\n" + &FunctionGenerator::new(rng, &record, &helpers, KERNEL_ITERATIONS).kernel()
}

/// The names that must be changed for several programs to share a file.
pub(crate) fn file_scope_names() -> impl Iterator<Item = String> {
    let fixed = ["Record", "Bits", "Cursor", "table", "pick", "test"].map(str::to_owned);
    fixed.into_iter().chain((0..MAX_HELPERS).map(helper_name))
}

fn helper_name(index: usize) -> String {
    format!("helper{index}")
}

fn linkage(rng: &mut Rng) -> &'static str {
    choose(
        rng,
        &[
            "",
            "static ",
            "static inline ",
            "__attribute__((noinline)) ",
            "__attribute__((noinline)) ",
        ],
    )
}

pub(crate) fn choose<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}
