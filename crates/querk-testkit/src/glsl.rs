//! Seeded GLSL compute shaders, thick with branches that an optimiser can decide.
//!
//! What is compared is one SPIR-V module with its optimised self, so the order of side effects is
//! already fixed, and calls may stand anywhere. Nothing in that module is undefined:
//!
//! - Every variable and `out` parameter is initialised.
//! - Divisors, shift counts and indices are masked, and `%` has no negative operand.
//! - Every float is a whole number of at most 64 in size, so no operation rounds, fused or not.
//!   Floats are observed as integers, which hides the sign of zero.
//! - An invocation writes only its own elements of shared memory.
//! - Each loop has a counter that its body leaves alone.

mod expr;
mod stmt;
mod types;

use fastrand::Rng;
use querk_interface::binary::bytes_from_words;
use querk_interface::reflection::Binding;

use crate::{Descriptor, ShaderInputs};

use crate::device::input;
use crate::generate::choose;
use types::{BOOL, FLOAT, GlslType, INT, UINT};

pub(crate) const GROUPS: u32 = 2;
const INVOCATIONS: usize = GROUPS as usize * 8;

/// Generous for an invocation's share of either output buffer.
const BYTES_PER_INVOCATION: usize = 64;

const DECLARATIONS: &str = "\
layout(local_size_x = 8) in;

struct Cell { uvec2 pair; int count; uint words[2]; };
struct Record { Cell cell; vec3 point; bool flag; mat2 basis; };

layout(binding = 0) buffer Results { uint results[][4]; };
layout(binding = 1) buffer Cells { Cell cells[]; };
layout(binding = 2) readonly buffer Data { uint data[64]; };
layout(push_constant) uniform Pushed { uint pushed; };
layout(constant_id = 0) const uint STEPS = 1u;
layout(constant_id = 1) const bool ENABLED = false;
layout(constant_id = 2) const int BIAS = 0;
shared uvec2 tile[8];

#define ID gl_GlobalInvocationID.x
#define WRAP(x) (mod(x, 128.0) - 64.0)

// glslang writes invalid code for some expressions of specialization constants.
uint steps = STEPS * 2u + 1u;
bool enabled = ENABLED;
int bias = BIAS;
uint trace = 1u;
";

#[derive(Clone)]
struct GlslVariable {
    /// Any expression that stands for it.
    name: String,
    ty: GlslType,
    is_writable: bool,
}

#[derive(Clone)]
struct Helper {
    name: String,
    result: Option<GlslType>,
    /// Each with its qualifier.
    parameters: Vec<(&'static str, GlslType)>,
    cost: Cost,
}

/// What a function comes to, with all that it calls.
#[derive(Clone, Copy, Default)]
struct Cost {
    /// The driver inlines everything, and its time follows the size.
    statements: u32,
    /// Older lavapipe ends loops after 65,536, and counts diverging invocations together.
    iterations: u32,
}

struct ShaderGenerator {
    rng: Rng,
    text: String,
    indent: usize,
    names: u32,
    /// Those in scope.
    variables: Vec<GlslVariable>,
    helpers: Vec<Helper>,
    /// The rest describes the function that is being written.
    result: Option<GlslType>,
    is_main: bool,
    cost: Cost,
    statement_limit: u32,
    /// How often the current statement may run in one call.
    repeats: u32,
    can_break: bool,
    can_continue: bool,
}

/// The source of a compute shader. Odd seeds have loop controls that need SPIR-V 1.4.
pub fn generate_glsl(seed: u64) -> String {
    let mut generator = ShaderGenerator {
        rng: Rng::with_seed(seed),
        text: String::new(),
        indent: 0,
        names: 0,
        variables: Vec::new(),
        helpers: Vec::new(),
        result: None,
        is_main: false,
        cost: Cost::default(),
        statement_limit: 0,
        repeats: 1,
        can_break: false,
        can_continue: false,
    };
    generator.globals();
    for _ in 0..generator.rng.u32(..=3) {
        generator.helper();
    }
    generator.main();
    let environment = environment(seed);
    let partial = if environment == "vulkan1.1" { "dont_unroll" } else { "partial_count(n)" };
    // glslang starts three times as fast for this version as for 4.50.
    format!(
        "#version 430
// Seed {seed}, for {environment}.
#extension GL_EXT_shader_integer_mix : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_control_flow_attributes2 : enable
#define PARTIAL(n) [[{partial}]]
{DECLARATIONS}{}",
        generator.text
    )
}

pub(crate) fn environment(seed: u64) -> &'static str {
    if seed.is_multiple_of(2) { "vulkan1.1" } else { "vulkan1.2" }
}

/// No specialization constant keeps its default, so folding one changes the results.
pub(crate) fn inputs() -> ShaderInputs {
    let blank = vec![0; INVOCATIONS * BYTES_PER_INVOCATION];
    let buffers = [blank.clone(), blank, bytes_from_words(&input())];
    let bind =
        |(binding, bytes)| (Binding { set: 0, binding }, (Descriptor::StorageBuffer(bytes), 1));
    ShaderInputs {
        descriptors: (0..).zip(buffers).map(bind).collect(),
        push_constants: bytes_from_words(&[0x9e37_79b6]),
        constants: [(0, 3), (1, 1), (2, (-5_i32).cast_unsigned())].into(),
    }
}

impl ShaderGenerator {
    fn globals(&mut self) {
        self.add("results[ID]", GlslType::Array(&UINT, 4), true);
        self.add("cells[ID]", GlslType::Cell, true);
        self.add("tile[gl_LocalInvocationIndex]", UINT.with_lanes(2), true);
        for (name, ty) in [("steps", UINT), ("enabled", BOOL), ("bias", INT), ("pushed", UINT)] {
            self.add(name, ty, false);
        }
        for _ in 0..self.rng.u32(1..=3) {
            let (name, ty) = (self.name("global"), GlslType::random(&mut self.rng));
            let is_writable = self.chance(70);
            let qualifier = if is_writable || self.rng.bool() { "" } else { "const " };
            let value = self.literal(ty);
            self.line(format!("{qualifier}{ty} {name} = {value};"));
            self.add(&name, ty, is_writable);
        }
    }

    fn helper(&mut self) {
        let name = self.name("helper");
        let outer = self.variables.len();
        let result = self.chance(80).then(|| GlslType::random(&mut self.rng));
        let (mut parameters, mut declared, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..self.rng.u32(..=3) {
            let qualifier = self.pick(&["in", "in", "const in", "inout", "inout", "out"]);
            let (name, ty) = (self.name("p"), GlslType::random(&mut self.rng));
            parameters.push((qualifier, ty));
            declared.push(format!("{qualifier} {ty} {name}"));
            if qualifier == "out" {
                outputs.push(format!("{name} = {};", self.literal(ty)));
            }
            self.add(&name, ty, qualifier != "const in");
        }
        let result_name = result.map_or("void".to_owned(), |ty| ty.to_string());
        self.open(format!("\n{result_name} {name}({})", declared.join(", ")));
        for output in outputs {
            self.line(output);
        }
        (self.result, self.cost, self.statement_limit) = (result, Cost::default(), 8);
        let count = self.rng.u32(..=4);
        self.statements(count);
        self.leave_function();
        self.close("");
        self.variables.truncate(outer);
        self.helpers.push(Helper { name, result, parameters, cost: self.cost });
    }

    fn main(&mut self) {
        (self.result, self.cost, self.statement_limit) = (None, Cost::default(), 32);
        self.is_main = true;
        self.open("\nvoid main()");
        self.line("tile[gl_LocalInvocationIndex] = uvec2(ID, data[ID]);");
        self.line("uint x = data[ID];");
        self.line("bool never = false;");
        self.add("x", UINT, true);
        self.add("never", BOOL, false);
        for ty in [INT, FLOAT, GlslType::random(&mut self.rng)] {
            self.declare(ty);
        }
        while self.cost.statements < self.statement_limit {
            self.statement();
        }
        for variable in self.variables.clone().into_iter().filter(|it| it.is_writable) {
            self.observe(&variable.name, variable.ty);
        }
        self.leave_function();
        self.close("");
    }

    fn add(&mut self, name: &str, ty: GlslType, is_writable: bool) {
        self.variables.push(GlslVariable { name: name.to_owned(), ty, is_writable });
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        choose(&mut self.rng, options)
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "  ".repeat(self.indent), text.as_ref());
    }

    fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()));
        self.indent += 1;
    }

    fn close(&mut self, tail: &str) {
        self.indent -= 1;
        self.line(format!("}}{tail}"));
    }
}
