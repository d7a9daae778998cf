//! Two root files and their headers, kept as choices from which the text is written. The text is
//! valid apart from its faults, which later edits undo.

use std::fmt;

use fastrand::Rng;

use super::damage::damage;

pub(super) const ROOTS: [&str; 2] = ["edited/a.cl", "edited/b.cl"];
/// Functions live in the first three. The last hides the one before it while it exists.
const FILES: [&str; 6] = [
    ROOTS[0],
    ROOTS[1],
    "edited/helpers.h",
    "edited/types.h",
    "edited/include/tuning.h",
    "edited/tuning.h",
];
const HELPERS: usize = 2;

/// Each list has the variants of one declaration. `N` stands for a number.
const TYPES: [&[&str]; 7] = [
    &[
        "typedef struct Cell { int count; float weight; } Cell;",
        "typedef struct Cell { float weight; char tag[N]; int count; } Cell;",
        "struct Cell; typedef struct Cell Cell;\nstruct Cell { short count; float4 pad; float weight; };",
        "#pragma pack(push, 1)\ntypedef struct Cell { char tag; int count; float weight; } Cell;\n#pragma pack(pop)",
    ],
    &["typedef int Index;", "typedef uchar Index;", "#define Index long"],
    &[
        "#define MIX(a, b) ((a) * N + (b))",
        "#define MIX(a, b) ((a) ^ (b) ^ TUNING)",
        "int MIX(int a, int b) { return a - b; }",
    ],
    &["enum { LOW, HIGH = N };", "#define HIGH N", "enum { LOW = N, HIGH };"],
    &[
        "constant int table[4] = {2, 3, 5, N};",
        "constant short table[] = {N, HIGH, 0, 0, 1};",
        "constant int first[4] = {N};\nconstant int *constant table = first;",
    ],
    &[
        "constant sampler_t smooth = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP;",
        "constant sampler_t smooth = CLK_FILTER_NEAREST | CLK_ADDRESS_NONE;",
    ],
    &["", "#pragma OPENCL FP_CONTRACT OFF", "#warning N", "// N\n\n"],
];

/// These have `int x` and `global Cell *cell` at hand.
const STATEMENTS: [&str; 17] = [
    "x = MIX(x, N);",
    "x += table[x & 3];",
    "x += cell[(Index)x].count;",
    "cell->weight = cell->weight * x + N;",
    "cell[N] = cell[x];",
    "for (int i = 0; i < HIGH; i++) x ^= cell[i].count;",
    "if (x > TUNING) x = sizeof(Cell) + N;",
    "switch (x) { case 0: x = N; case 1: x++; break; default: x--; }",
    "printf(\"x is %d, not N\\n\", x);",
    "printf(\"%s\\n\", \"text N\");",
    "x += get_global_id(0) + get_local_size(1);",
    "x += ((global uchar *)cell)[N];",
    "x += __LINE__;",
    "{ int idle; }",
    "cell->weight *= 0.N;",
    "cell->weight = fmod(cell->weight, N.0f);",
    "\n#if MODE > 1\nx <<= 1;\n#endif\n",
];

/// These also have `image`.
const KERNEL_STATEMENTS: [&str; 5] = [
    "x += read_imagef(image, smooth, (float2)(N, x)).x;",
    "const sampler_t own@ = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT; x += read_imagef(image, own@, (float2)(x)).y;",
    "local int tile@[N]; tile@[x] = x; barrier(CLK_LOCAL_MEM_FENCE); x = tile@[0];",
    "constant int own@[2] = {N, 1}; x = own@[x & 1];",
    "x += get_global_offset(0) + get_work_dim();",
];

/// Each list has the alternatives for one option.
const FLAGS: [&[&str]; 7] = [
    &["-O", "-O0", "-Os"],
    &["", "-DMODE=1", "-DMODE=2"],
    &["", "-arch=spir64", "-arch=spir64 -physical-storage-buffers"],
    &["", "", "-w", "-Werror"],
    &["", "-cl-fast-relaxed-math", "-cl-single-precision-constant", "-cl-kernel-arg-info"],
    &["", "-cl-std=CL2.0", "-include edited/types.h"],
    &["", "-spv-version=1.0", "-spv-version=1.2"],
];

struct Function {
    /// A function calls only those of a lower rank, which rules out recursion.
    rank: usize,
    name: String,
    file: usize,
    is_kernel: bool,
    attributes: &'static str,
    statements: Vec<String>,
    callee_ranks: [usize; 2],
}

enum Fault {
    Damage {
        file: usize,
        seed: u64,
    },
    Missing {
        file: usize,
    },
    /// Every function also calls the one of this rank, which makes that one recursive.
    Recursion {
        rank: usize,
    },
    NoBody {
        rank: usize,
    },
    Duplicate {
        rank: usize,
    },
}

pub(super) struct Project {
    functions: Vec<Function>,
    next_rank: usize,
    types: [String; TYPES.len()],
    tuning: u32,
    is_tuning_hidden: bool,
    /// What comes before each file's text.
    margins: [&'static str; FILES.len()],
    flags: [[&'static str; FLAGS.len()]; ROOTS.len()],
    faults: Vec<Fault>,
}

/// One of `variants`, with a number for each `N` that is no part of a name.
fn variant(rng: &mut Rng, variants: &[&str]) -> String {
    let (text, number) = (rng.choice(variants).unwrap(), rng.u32(1..10).to_string());
    let is_capital = |c: char| c.is_ascii_uppercase() || c == '_';
    let runs = text.as_bytes().chunk_by(|&a, &b| is_capital(a.into()) == is_capital(b.into()));
    runs.map(|run| if run == b"N" { &number } else { str::from_utf8(run).unwrap() }).collect()
}

fn statement(rng: &mut Rng, is_kernel: bool) -> String {
    let variants: &[&str] =
        if is_kernel && rng.usize(..3) == 0 { &KERNEL_STATEMENTS } else { &STATEMENTS };
    variant(rng, variants)
}

impl Project {
    pub(super) fn new(rng: &mut Rng) -> Project {
        let mut project = Project {
            functions: Vec::new(),
            next_rank: 0,
            types: TYPES.map(|variants| variant(rng, variants)),
            tuning: 1,
            is_tuning_hidden: false,
            margins: Default::default(),
            flags: Default::default(),
            faults: Vec::new(),
        };
        for file in [HELPERS, HELPERS, 0, 1] {
            project.add_function(rng, file, false);
        }
        for file in [0, 0, 1, 1] {
            project.add_function(rng, file, true);
        }
        project
    }

    fn add_function(&mut self, rng: &mut Rng, file: usize, is_kernel: bool) {
        let rank = self.next_rank;
        self.next_rank += 1;
        let function = Function {
            rank,
            name: format!("f{rank}"),
            file,
            is_kernel,
            attributes: "",
            statements: vec![statement(rng, is_kernel), statement(rng, is_kernel)],
            callee_ranks: [rng.usize(..=rank), rng.usize(..=rank)],
        };
        self.functions.insert(rng.usize(..=self.functions.len()), function);
    }

    pub(super) fn edit(&mut self, rng: &mut Rng) {
        if !self.faults.is_empty() && rng.bool() {
            self.faults.remove(rng.usize(..self.faults.len()));
            return;
        }
        match rng.usize(..20) {
            0..4 => self.add_fault(rng),
            4..9 => self.edit_function(rng),
            9..14 => self.edit_functions(rng),
            14..16 => {
                let index = rng.usize(..TYPES.len());
                self.types[index] = variant(rng, TYPES[index]);
            }
            16..18 => {
                let index = rng.usize(..FLAGS.len());
                self.flags[rng.usize(..ROOTS.len())][index] = rng.choice(FLAGS[index]).unwrap();
            }
            18 => (self.tuning, self.is_tuning_hidden) = (rng.u32(..4), rng.bool()),
            _ => {
                let margins =
                    ["", "\n\n", "/* A comment. */ ", "struct Cell;\n", "#define SPARE 1\n"];
                self.margins[rng.usize(..FILES.len())] = rng.choice(margins).unwrap();
            }
        }
    }

    fn add_fault(&mut self, rng: &mut Rng) {
        let file = rng.usize(..FILES.len() - 1);
        let rank = self.functions[rng.usize(..self.functions.len())].rank;
        self.faults.push(match rng.usize(..10) {
            0 => Fault::Missing { file },
            1 | 2 => Fault::Recursion { rank },
            3 => Fault::NoBody { rank },
            4 => Fault::Duplicate { rank },
            _ => Fault::Damage { file, seed: rng.u64(..) },
        });
    }

    fn edit_function(&mut self, rng: &mut Rng) {
        let function = rng.choice(&mut self.functions).unwrap();
        match rng.usize(..6) {
            0 => function.callee_ranks[rng.usize(..2)] = rng.usize(..=function.rank),
            1 if function.is_kernel => {
                let attributes = ["", "__attribute__((reqd_work_group_size(4, 1, 1))) "];
                function.attributes = rng.choice(attributes).unwrap();
            }
            1 => {
                let attributes = [
                    "",
                    "static inline ",
                    "__attribute__((noinline)) ",
                    "__attribute__((overloadable)) ",
                ];
                function.attributes = rng.choice(attributes).unwrap();
            }
            _ => {
                let position = rng.usize(..=function.statements.len());
                function.statements.insert(position, statement(rng, function.is_kernel));
                function.statements.truncate(rng.usize(1..5));
            }
        }
    }

    /// Adds, removes, renames or moves one.
    fn edit_functions(&mut self, rng: &mut Rng) {
        let count = self.functions.len();
        let [one, other] = [rng.usize(..count), rng.usize(..count)];
        let (file, is_kernel) = (rng.usize(..=HELPERS), rng.bool());
        match rng.usize(..6) {
            0 if count < 12 => self.add_function(rng, file, is_kernel),
            1 if count > 5 => drop(self.functions.remove(one)),
            2 => self.functions[one].name = format!("g{}", rng.u32(..)),
            3 => {
                let name = self.functions[one].name.clone();
                self.functions[one].name = std::mem::replace(&mut self.functions[other].name, name);
            }
            4 => self.functions[one].file = file,
            _ => self.functions.swap(one, other),
        }
    }

    pub(super) fn flags(&self, root: usize) -> Vec<&'static str> {
        let chosen = self.flags[root].iter().flat_map(|flags| flags.split_whitespace());
        chosen.chain(["-Iedited/include"]).collect()
    }

    pub(super) fn may_fail(&self, root: usize) -> bool {
        !self.faults.is_empty() || self.flags(root).contains(&"-Werror")
    }

    /// Each path, with its text if the file exists.
    pub(super) fn files(&self) -> impl Iterator<Item = (&'static str, Option<String>)> {
        FILES.into_iter().enumerate().map(|(file, path)| (path, self.text(file)))
    }

    fn text(&self, file: usize) -> Option<String> {
        let text = match file {
            0 | 1 => {
                format!("#include \"helpers.h\"\n#include \"types.h\"\n{}", self.functions_in(file))
            }
            HELPERS => format!("#pragma once\n#include \"types.h\"\n{}", self.functions_in(file)),
            3 => {
                let types = self.types.join("\n");
                format!("#ifndef TYPES\n#define TYPES\n#include \"tuning.h\"\n{types}\n#endif\n")
            }
            4 => format!("#define TUNING {}\n", self.tuning),
            _ => self.is_tuning_hidden.then(|| "enum { TUNING = 77 };\n".to_owned())?,
        };
        let mut text = format!("{}{text}", self.margins[file]);
        for fault in &self.faults {
            match *fault {
                Fault::Missing { file: at } if at == file => return None,
                Fault::Damage { file: at, seed } if at == file => damage(&mut text, seed),
                _ => {}
            }
        }
        Some(text)
    }

    /// The helpers' prototypes come first, so that any order is valid.
    fn functions_in(&self, file: usize) -> String {
        let functions = || self.functions.iter().filter(|function| function.file == file);
        let helpers = functions().filter(|function| !function.is_kernel);
        let prototypes = helpers.map(|function| function.head() + ";\n");
        prototypes.chain(functions().map(|function| self.definition(function))).collect()
    }

    fn definition(&self, function: &Function) -> String {
        let mut callee_ranks = function.callee_ranks.to_vec();
        callee_ranks.retain(|&rank| rank < function.rank);
        let mut copies = 1;
        for fault in &self.faults {
            match *fault {
                Fault::Recursion { rank } => callee_ranks.push(rank),
                Fault::NoBody { rank } if rank == function.rank => copies = 0,
                Fault::Duplicate { rank } if rank == function.rank => copies = 2,
                _ => {}
            }
        }
        let mut lines = vec![function.head() + " {"];
        let statements = function.statements.iter().enumerate();
        lines.extend(statements.map(|(index, text)| text.replace('@', &index.to_string())));
        for callee in self.functions.iter().filter(|it| callee_ranks.contains(&it.rank)) {
            if !callee.is_kernel && [function.file, HELPERS].contains(&callee.file) {
                lines.push(format!("x = {}(cell, x);", callee.name));
            }
        }
        lines.push(if function.is_kernel { "cell->count = x;" } else { "return x;" }.to_owned());
        (lines.join("\n    ") + "\n}\n").repeat(copies)
    }
}

impl Function {
    fn head(&self) -> String {
        let Function { name, attributes, .. } = self;
        if self.is_kernel {
            format!(
                "{attributes}kernel void {name}(global Cell *cell, int x, read_only image2d_t image)"
            )
        } else {
            format!("{attributes}int {name}(global Cell *cell, int x)")
        }
    }
}

impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (root, path) in ROOTS.iter().enumerate() {
            writeln!(f, "{path} has {}", self.flags(root).join(" "))?;
        }
        for (path, text) in self.files() {
            writeln!(f, "--- {path}\n{}", text.as_deref().unwrap_or("(missing)"))?;
        }
        Ok(())
    }
}
