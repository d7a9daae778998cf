//! Shaders of any size, each made of one kind of code.

use anyhow::Result;
use querk_testkit::compile_glsl;

use crate::modules::code_size;

pub(super) struct Shape {
    pub(super) name: &'static str,
    /// The functions and the body of `main` for this many steps. It works on `x` and `data`.
    source: fn(usize) -> (String, String),
}

pub(super) const SHAPES: [Shape; 5] = [
    Shape {
        name: "straight code",
        source: |steps| {
            in_main(steps, |k| format!("x = x * 3u + data[{k}]; data[x & 1023u] ^= x;"))
        },
    },
    Shape {
        name: "many ifs",
        source: |steps| {
            in_main(steps, |k| format!("if (x > data[{k}]) data[{k}] = x >> 1; else x += {k}u;"))
        },
    },
    Shape {
        name: "many loops",
        source: |steps| {
            in_main(steps, |k| {
                format!(
                    "for (uint i = 0u; i < data[{k}]; i++) {{ if (x == i) break; x += data[i]; }}"
                )
            })
        },
    },
    Shape {
        name: "many variables",
        source: |steps| {
            // All are alive across all the branches.
            let declared = repeat(steps, |k| format!("uint v{k} = data[{k}];"));
            let changed = repeat(steps, |k| format!("if (x > {k}u) v{k} += data[x];"));
            let used = repeat(steps, |k| format!("x = x * 3u + v{k};"));
            (String::new(), declared + &changed + &used)
        },
    },
    Shape {
        name: "chain of calls",
        source: |steps| {
            let link = |k| {
                format!(
                    "uint f{}(uint x) {{
                        if (x > data[{k}]) data[{k}] = x;
                        return f{k}(x * 3u + data[x & 1023u]) ^ (x >> 3);
                    }}",
                    k + 1
                )
            };
            let functions = "uint f0(uint x) { return x; }\n".to_owned() + &repeat(steps, link);
            (functions, format!("x = f{steps}(x);"))
        },
    },
];

pub(super) fn repeat(steps: usize, step: impl Fn(usize) -> String) -> String {
    (0..steps).map(|k| step(k) + "\n").collect()
}

fn in_main(steps: usize, step: impl Fn(usize) -> String) -> (String, String) {
    (String::new(), repeat(steps, step))
}

impl Shape {
    /// A module with about this many instructions in its functions.
    pub(super) fn module(&self, instructions: usize) -> Result<Vec<u32>> {
        const SAMPLE_STEPS: usize = 200;
        let sample = code_size(&self.compile(SAMPLE_STEPS)?)?;
        self.compile(instructions * SAMPLE_STEPS / sample)
    }

    fn compile(&self, steps: usize) -> Result<Vec<u32>> {
        let (functions, body) = (self.source)(steps);
        let source = format!(
            "#version 450
            layout(binding = 0) buffer Data {{ uint data[]; }};
            {functions}
            void main() {{
                uint x = data[gl_GlobalInvocationID.x];
                {body}
                data[0] = x;
            }}"
        );
        compile_glsl(&source, "comp", &["--target-env", "vulkan1.1"])
    }
}
