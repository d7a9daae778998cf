//! A function's parameters, variables, and the digest of its final state.

use fastrand::Rng;

use super::types::{Int, RecordType};
use super::{WORDS_PER_ITEM, choose};

#[derive(Clone, Copy)]
pub(super) enum GeneratedParameter {
    Int(Int),
    PrivateWindow,
    GlobalWindow,
    Record,
    RecordPointer,
    Cursor,
}

#[derive(Clone, Copy)]
pub(super) enum GeneratedResult {
    Nothing,
    Int(Int),
    Record,
}

#[derive(Clone)]
pub(super) struct GeneratedSignature {
    pub(super) name: String,
    pub(super) parameters: Vec<GeneratedParameter>,
    pub(super) returns: GeneratedResult,
    /// The most loop iterations in one call.
    pub(super) iterations: u32,
}

/// What expressions may name. Every entry is initialised.
#[derive(Default)]
pub(super) struct GeneratedVariables {
    pub(super) integers: Vec<(String, Int)>,
    /// Loop counters, which only their loops write.
    pub(super) counters: Vec<String>,
    /// Arrays of eight words, each holding three overlapping windows.
    pub(super) private_arrays: Vec<String>,
    pub(super) global_arrays: Vec<String>,
    /// Assignable pointers to windows.
    pub(super) private_pointers: Vec<String>,
    pub(super) global_pointers: Vec<String>,
    pub(super) records: Vec<String>,
    pub(super) record_arrays: Vec<String>,
    pub(super) record_pointers: Vec<String>,
    pub(super) cursors: Vec<String>,
    pub(super) unions: Vec<String>,
}

/// Where the next statement stands.
#[derive(Clone, Default)]
pub(super) struct StatementPosition {
    pub(super) depth: usize,
    /// The most times that it can run in one call.
    pub(super) repeats: u32,
    pub(super) can_break: bool,
    pub(super) can_continue: bool,
    /// Inside the scope of a variable, where a jump from outside would skip its initialiser.
    pub(super) sealed: bool,
}

pub(super) struct FunctionGenerator<'a> {
    pub(super) rng: Rng,
    pub(super) record: &'a RecordType,
    pub(super) helpers: &'a [GeneratedSignature],
    pub(super) is_kernel: bool,
    pub(super) returns: GeneratedResult,
    pub(super) variables: GeneratedVariables,
    pub(super) position: StatementPosition,
    pub(super) statements_left: u32,
    pub(super) iterations_left: u32,
    pub(super) labels: u32,
    pub(super) labels_placed: u32,
    /// Whether `case` labels may stand inside the statements of a switch's arms.
    pub(super) nests_cases: bool,
    /// The labels that the innermost switch has yet to place.
    pub(super) pending_cases: Vec<String>,
    pub(super) next_counter: u32,
    pub(super) declarations: Vec<String>,
    pub(super) body: String,
}

impl<'a> FunctionGenerator<'a> {
    pub(super) fn new(
        mut rng: Rng,
        record: &'a RecordType,
        helpers: &'a [GeneratedSignature],
        iterations: u32,
    ) -> Self {
        Self {
            record,
            helpers,
            is_kernel: false,
            returns: GeneratedResult::Nothing,
            variables: GeneratedVariables::default(),
            position: StatementPosition { depth: 1, repeats: 1, ..StatementPosition::default() },
            statements_left: 0,
            iterations_left: iterations,
            // Functions without jumps take another path through a compiler.
            labels: choose(&mut rng, &[0, 0, 0, 1, 2, 3, 4]),
            labels_placed: 0,
            nests_cases: rng.u32(..3) == 0,
            pending_cases: Vec::new(),
            next_counter: 0,
            declarations: Vec::new(),
            body: String::new(),
            rng,
        }
    }

    pub(super) fn kernel(mut self) -> String {
        self.is_kernel = true;
        self.declare("uint id = (uint)get_global_id(0)");
        self.declare(format!("global uint *mine = out + id * {WORDS_PER_ITEM}"));
        self.declare("global const uint *source = in + id * 2");
        self.declare("uint hash = in[id + 32]");
        self.variables.counters.push("id".to_owned());
        self.variables.global_arrays.push("mine".to_owned());
        let statements = self.rng.u32(20..50);
        self.fill(statements);
        for (slot, digest) in self.digests().chunks(3).enumerate() {
            self.line(format!("mine[{}] += {};", 9 + slot % 7, digest.join(" ^ ")));
        }
        self.leave();
        self.text("kernel void test(global uint *out, global const uint *in)")
    }

    pub(super) fn helper(mut self, name: String) -> (String, GeneratedSignature) {
        use GeneratedParameter::{Cursor, GlobalWindow, PrivateWindow, Record, RecordPointer};
        let mut parameters = vec![GeneratedParameter::Int(Int::random(&mut self.rng))];
        for parameter in [PrivateWindow, PrivateWindow, GlobalWindow, Record, RecordPointer, Cursor]
        {
            if self.chance(45) {
                parameters.insert(self.rng.usize(..=parameters.len()), parameter);
            }
        }
        let declared: Vec<String> =
            (parameters.iter().enumerate()).map(|(at, &kind)| self.parameter(at, kind)).collect();
        let integer = GeneratedResult::Int(Int::random(&mut self.rng));
        self.returns = self.one_of(&[
            integer,
            integer,
            integer,
            GeneratedResult::Record,
            GeneratedResult::Nothing,
        ]);

        let (budget, statements) = (self.iterations_left, self.rng.u32(5..18));
        let first_value = self.leaf();
        self.declare(format!("uint hash = (uint){first_value}"));
        self.fill(statements);
        let digests = self.digests().join(" ^ ");
        self.line(format!("hash += {digests};"));
        self.leave();

        let result = match self.returns {
            GeneratedResult::Nothing => "void".to_owned(),
            GeneratedResult::Int(ty) => ty.to_string(),
            GeneratedResult::Record => "Record".to_owned(),
        };
        let text = self.text(&format!("{result} {name}({})", declared.join(", ")));
        let iterations = budget - self.iterations_left;
        (text, GeneratedSignature { name, parameters, returns: self.returns, iterations })
    }

    fn parameter(&mut self, index: usize, kind: GeneratedParameter) -> String {
        let name = format!("a{index}");
        let variables = &mut self.variables;
        let (ty, names) = match kind {
            GeneratedParameter::Int(ty) => {
                variables.integers.push((name.clone(), ty));
                return format!("{ty} {name}");
            }
            GeneratedParameter::PrivateWindow => ("uint *", &mut variables.private_pointers),
            GeneratedParameter::GlobalWindow => ("global uint *", &mut variables.global_pointers),
            GeneratedParameter::Record => ("Record ", &mut variables.records),
            GeneratedParameter::RecordPointer => ("Record *", &mut variables.record_pointers),
            GeneratedParameter::Cursor => ("Cursor ", &mut variables.cursors),
        };
        names.push(name.clone());
        format!("{ty}{name}")
    }

    fn fill(&mut self, statements: u32) {
        self.variables.integers.push(("hash".to_owned(), Int::UINT));
        self.declare_data();
        self.declare_pointers();
        if self.labels > 0 {
            // Each backward jump may run the whole body again.
            let fuel = self.rng.u32(1..=3);
            self.declare(format!("int fuel = {fuel}"));
            self.position.repeats = fuel + 1;
            self.iterations_left -= fuel;
        }
        self.statements_left = statements;
        while self.statements_left > 0 {
            self.statement();
        }
        while self.labels_placed < self.labels {
            self.place_label();
            self.mix();
        }
    }

    fn declare_data(&mut self) {
        for index in 0..self.rng.u32(2..6) {
            let (name, ty) = (format!("v{index}"), Int::random(&mut self.rng));
            let (factor, addend) = (self.rng.u64(..), self.leaf());
            self.declare(format!("{ty} {name} = hash * {factor:#x}ul + {addend}"));
            self.variables.integers.push((name, ty));
        }
        for index in 0..self.rng.u32(1..=2) {
            let (name, values) = (format!("array{index}"), self.initializers(8));
            self.declare(format!("uint {name}[8] __attribute__((aligned(8))) = {values}"));
            self.variables.private_arrays.push(name);
        }
        if self.chance(60) {
            let values = self.initializers(4);
            self.declare(format!("Bits bits = {{{values}}}"));
            self.variables.unions.push("bits".to_owned());
            self.variables.private_arrays.push("bits.w".to_owned());
        }
        let values = self.record_initializer();
        self.declare(format!("Record record = {values}"));
        self.variables.records.push("record".to_owned());
        if self.chance(40) {
            let (first, second) = (self.record_initializer(), self.record_initializer());
            self.declare(format!("Record records[2] = {{{first}, {second}}}"));
            self.variables.record_arrays.push("records".to_owned());
        }
    }

    fn declare_pointers(&mut self) {
        for index in 0..self.rng.u32(..=2) {
            let (name, window) = (format!("p{index}"), self.private_window(1));
            self.declare(format!("uint *{name} = {window}"));
            self.variables.private_pointers.push(name);
        }
        if self.chance(40) {
            let record = self.record_place(1);
            self.declare(format!("Record *chosen = &{record}"));
            self.variables.record_pointers.push("chosen".to_owned());
        }
        let Some(far) = self.global_window(1) else { return };
        self.declare(format!("global uint *g = {far}"));
        self.variables.global_pointers.push("g".to_owned());
        if self.chance(50) {
            let near = self.private_window(1);
            self.declare(format!("Cursor cursor = {{1, {near}, g}}"));
            self.variables.cursors.push("cursor".to_owned());
        }
    }

    /// A braced list of up to `most` values; C makes the remaining elements zero.
    fn initializers(&mut self, most: u32) -> String {
        let values: Vec<String> = (0..self.rng.u32(1..=most)).map(|_| self.leaf()).collect();
        format!("{{{}}}", values.join(", "))
    }

    fn record_initializer(&mut self) -> String {
        let members = &self.record.members[..self.rng.usize(1..=self.record.members.len())];
        let values: Vec<String> = (members.iter())
            .map(|member| match member.length {
                Some(length) => self.initializers(length),
                None => self.leaf(),
            })
            .collect();
        format!("{{{}}}", values.join(", "))
    }

    /// `uint` expressions that between them depend on most of the function's variables.
    fn digests(&mut self) -> Vec<String> {
        let mut values: Vec<String> = Vec::new();
        for (name, ty) in &self.variables.integers {
            values.push(format!("(uint){name}"));
            if ty.bits == 64 {
                values.push(format!("(uint)({name} >> 32)"));
            }
        }
        // A helper reads less, so that some of its stores are dead.
        let samples = if self.is_kernel { 16 } else { 3 };
        values.extend((0..samples).map(|_| format!("(uint){}", self.place(0).0)));
        let weigh = |(value, weight): (String, u32)| format!("{value} * {weight}u");
        values.into_iter().zip((3..).step_by(2)).map(weigh).collect()
    }

    /// Returns, and lets the caller see `hash`.
    pub(super) fn leave(&mut self) {
        match self.returns {
            GeneratedResult::Nothing if self.is_kernel => self.line("mine[8] = hash; return;"),
            GeneratedResult::Nothing => {
                let place = self.place(1).0;
                self.line(format!("{place} ^= hash; return;"));
            }
            GeneratedResult::Int(_) => self.line("return hash;"),
            GeneratedResult::Record => self.line("record.wide += hash; return record;"),
        }
    }

    fn text(&self, header: &str) -> String {
        let declarations: String =
            self.declarations.iter().map(|d| format!("    {d};\n")).collect();
        format!("{header} {{\n{declarations}\n{}}}\n", self.body)
    }

    pub(super) fn declare(&mut self, declaration: impl Into<String>) {
        self.declarations.push(declaration.into());
    }

    pub(super) fn line(&mut self, text: impl AsRef<str>) {
        self.body += &format!("{}{}\n", "    ".repeat(self.position.depth), text.as_ref());
    }

    pub(super) fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub(super) fn one_of<T: Clone>(&mut self, options: &[T]) -> T {
        choose(&mut self.rng, options)
    }

    /// One of the variables in a list, unless it is empty.
    pub(super) fn variable(
        &mut self,
        list: fn(&GeneratedVariables) -> &[String],
    ) -> Option<String> {
        self.rng.choice(list(&self.variables)).cloned()
    }

    /// Takes this many loop iterations at the current position from the budget, if it has them.
    pub(super) fn spend(&mut self, iterations: u32) -> bool {
        let left = self.iterations_left.checked_sub(iterations * self.position.repeats);
        self.iterations_left = left.unwrap_or(self.iterations_left);
        left.is_some()
    }
}
