//! Random loop nests, which must compute the same with the polyhedral passes and without.

use std::ops::Range;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use fastrand::Rng;
use querk_run::{Arg, Module, NdRange};

use crate::lavapipe::{compare, words_of};
use crate::{PHYSICAL_FLAGS, lavapipe, validate};

/// Each work-item has this many words of each buffer to itself, so that none races.
const SLICE: u32 = 512;
const WORK_ITEMS: u32 = 4;
const ARRAYS: [&str; 3] = ["a", "b", "c"];
const COUNTERS: [&str; 2] = ["i", "j"];

/// A kernel `k(a, b, c, int n, int m)`. With `n` and `m` up to 9 it stays in bounds.
pub fn generate_nest(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let restrict = if is_restricted(seed) { "restrict " } else { "" };
    let element = ["uint", "uint", "float"][random.usize(..3)];
    let counter = ["int", "int", "int", "uint", "size_t"][random.usize(..5)];
    let params = ARRAYS.map(|name| format!("global {element} *{restrict}{name}")).join(", ");
    let rows = ["n", "9"][random.usize(..2)];
    let mut generator =
        Generator { random, counter, rows, is_float: element == "float", written: 0 };
    let body: String = (0..generator.random.usize(1..=3)).map(|_| generator.nest()).collect();
    format!(
        "kernel void k({params}, int n, int m) {{
int own = get_global_id(0) * {SLICE} + 16;
a += own; b += own; c += own;
{element} s = 1;
{body}c[400] = s;
}}\n"
    )
}

fn is_restricted(seed: u64) -> bool {
    seed.is_multiple_of(2)
}

struct Generator {
    random: Rng,
    counter: &'static str,
    /// The bound of the outer loops.
    rows: &'static str,
    is_float: bool,
    /// The array that the current nest mostly writes. It mostly reads the others.
    written: usize,
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn head(&mut self, depth: usize) -> String {
        let (ty, name) = (self.counter, COUNTERS[depth]);
        let bound = if depth == 0 { self.rows } else { self.pick(&["m", "m", "m", "n", "i"]) };
        match self.random.u8(..16) {
            0 => format!("for (int {name} = {bound} - 1; {name} >= 0; {name}--)"),
            2 => format!("for ({ty} {name} = {bound}; {name} > 0; {name}--)"),
            1 => format!("for ({ty} {name} = 1; {name} <= {bound}; {name} += 2)"),
            _ => format!("for ({ty} {name} = 0; {name} < {bound}; {name}++)"),
        }
    }

    fn nest(&mut self) -> String {
        self.written = self.random.usize(..ARRAYS.len());
        let outer = self.head(0);
        let body = match self.random.u8(..8) {
            0..=2 => self.statements(1),
            3 => format!("{} {{\n{}}}\n", self.head(1), self.statements(2)),
            4 | 5 => format!("{} {}", self.head(1), self.statement(2)),
            _ => {
                let (first, inner) = (self.place(1), self.head(1));
                let (left, right, last) = (self.place(2), self.place(2), self.target(1));
                let ty = if self.is_float { "float" } else { "uint" };
                format!("{ty} t = {first};\n{inner} t += {left} - {right};\n{last} = t;\n")
            }
        };
        format!("{outer} {{\n{body}}}\n")
    }

    fn statements(&mut self, depth: usize) -> String {
        (0..self.random.usize(1..=2)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        let counter = COUNTERS[self.random.usize(..depth)];
        let guard = match self.random.u8(..24) {
            0 => format!("if ({counter} >= 2 && {counter} + 1 < m) "),
            1 => format!("if ({} > 2) ", self.place(depth)),
            2 => format!("if ({counter} < 1) continue;\n"),
            3 => format!("if ({} == 3) break;\n", self.place(depth)),
            _ => String::new(),
        };
        let guard = if guard.ends_with('\n') { guard.replace('\n', " else ") } else { guard };
        let target = match self.random.u8(..8) {
            0 => "s".to_owned(),
            1..=3 => self.target(depth - 1),
            _ => self.target(depth),
        };
        let operator = self.pick(&["+=", "+=", "="]);
        // Products of floats would soon be infinite, and all alike.
        let combiner = if self.is_float { "-" } else { self.pick(&["* 3 +", "^", "*"]) };
        let (left, right) = (self.place(depth), self.place(depth));
        format!("{guard}{target} {operator} {left} {combiner} {right};\n")
    }

    fn target(&mut self, depth: usize) -> String {
        let array = self.written + usize::from(self.random.u8(..8) == 0);
        self.element(array, depth)
    }

    fn place(&mut self, depth: usize) -> String {
        let array = self.written + [0, 1, 1, 1, 2, 2, 2][self.random.usize(..7)];
        self.element(array, depth)
    }

    fn element(&mut self, array: usize, depth: usize) -> String {
        let index = match depth {
            0 => self.pick(&["0", "1", "n"]),
            1 => self.pick(&[
                "i",
                "i",
                "i",
                "i + 1",
                "(int)i - 1",
                "0",
                "2 * i",
                "clamp((int)i - 2, 0, m)",
            ]),
            _ => self.pick(&[
                "i * m + j",
                "j * n + i",
                "j * n + i",
                "j * 12 + i",
                "j * 12 + i",
                "j * 12 + i + 1",
                "(j + 1) * 12 + i - 1",
                "j",
                "j",
                "i",
                "i + j",
            ]),
        };
        format!("{}[{index}]", ARRAYS[array % ARRAYS.len()])
    }
}

/// Runs each seed's kernel with and without `-fno-polyhedral`, on several sizes. Unless its
/// arguments are `restrict`, some launches give one buffer for several of them.
pub fn check_nest_seeds(
    seeds: Range<u64>,
    compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
) -> Result<()> {
    let mut failures = Vec::new();
    for seed in seeds {
        let program = generate_nest(seed);
        if let Err(error) = check_nest(seed, &program, &compile) {
            let path = env::temp_dir().join(format!("querk-nest-{seed}.cl"));
            fs::write(&path, program)
                .with_context(|| format!("cannot write {}", path.display()))?;
            failures.push(format!("seed {seed}, saved as {}, {error:#}", path.display()));
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn check_nest(
    seed: u64,
    program: &str,
    compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
) -> Result<()> {
    let addressing: &[&str] = if seed.is_multiple_of(5) { &PHYSICAL_FLAGS } else { &[] };
    let [transformed, plain] = ["-O", "-fno-polyhedral"]
        .map(|flag| compile(program, &[&[flag], addressing].concat()).map_err(|it| anyhow!(it)));
    let (transformed, plain) = (transformed?, plain?);
    if transformed == plain {
        return Ok(());
    }
    validate(&transformed)?;
    let mut random = Rng::with_seed(seed);
    let sizes = [(9, 8), (5, 9), (random.u32(..3), random.u32(..3))];
    for (launch, (n, m)) in sizes.into_iter().enumerate() {
        let mut args: Vec<Arg> = Vec::new();
        for position in 0..ARRAYS.len() {
            // Few distinct values, so that equal ones often stand in different places.
            let number = |_| match (random.u8(..5), program.contains("float")) {
                (small, true) => f32::from(small).to_bits(),
                (small, false) => small.into(),
            };
            let words: Vec<u32> = (0..SLICE * WORK_ITEMS).map(number).collect();
            let shares = !is_restricted(seed) && position > 0 && (launch == 0 || random.bool());
            args.push(if shares { Arg::Same(0) } else { Arg::buffer_of_words(&words) });
        }
        args.extend([n, m].map(|size: u32| Arg::Value(size.to_le_bytes().into())));
        compare(&run(&transformed, args.clone())?, &run(&plain, args)?)
            .with_context(|| format!("with n = {n} and m = {m}"))?;
    }
    Ok(())
}

fn run(words: &[u32], mut args: Vec<Arg>) -> Result<Vec<u32>> {
    let size = vec![WORK_ITEMS];
    let range = NdRange { global_size: size.clone(), local_size: size, ..NdRange::default() };
    lavapipe()?.launch(&Module::new(words)?, "k", &range, &mut args)?;
    Ok(args.iter().filter_map(Arg::memory).flat_map(words_of).collect())
}
