//! Objects that report each construction, copy, move and destruction, in random statements.

use fastrand::Rng;

use super::Section;
use crate::generate::choose;

const FUNCTIONS: usize = 3;
const STATEMENT_DEPTH: u32 = 2;
const EXPRESSION_DEPTH: u32 = 3;

const HELPERS: &str = "\
struct Tag { int tag = 1; };
struct Derived : Tag, Object { using Object::Object; __device__ ~Derived() { note(id); } };
struct Holder { Object first, row[2]; };
struct View { const Object &seen; };
struct Maker { int id; __device__ operator Object() const { return id; } };
__device__ Object make(int id) { return Object(id); }
__device__ Object by_value(Object object) { return object; }
__device__ Object &same(Object &object) { return object; }
__device__ const Object &seen(const Object &object, const Object & = Object(99)) { return object; }
__device__ int category(Object &) { return 1; }
__device__ int category(const Object &) { return 2; }
__device__ int category(Object &&) { return 3; }
__device__ int both(Object one, const Object &other) { return one.id - other.id; }
__device__ Object operator+(Object left, const Object &right) { return (left.id + right.id) % 64; }
template <class T> __device__ Object forwarded(T &&object) { return std::forward<T>(object); }
";

/// What the statements around the current one allow.
#[derive(Clone, Default)]
struct Scope {
    /// Of the objects that are not `const`.
    variables: Vec<String>,
    may_break: bool,
    may_continue: bool,
    /// At the ends of the blocks around this one.
    labels: Vec<String>,
}

struct Writer<'a> {
    rng: &'a mut Rng,
    /// The functions so far, each of which may call the earlier ones.
    functions: usize,
    names: u32,
}

pub(super) fn section(rng: &mut Rng) -> Section {
    let mut section =
        Section { declarations: object_class(rng) + HELPERS, statements: String::new() };
    let mut writer = Writer { rng, functions: 0, names: 0 };
    for nth in 0..FUNCTIONS {
        let scope = Scope { variables: vec!["given".to_owned()], ..Scope::default() };
        let body = writer.statements(scope, STATEMENT_DEPTH, true);
        section.declarations +=
            &format!("__device__ Object f{nth}(Object given, int n) {{\n{body}}}\n");
        section.statements += &format!("    note(f{nth}({nth}, n).id);\n");
        writer.functions += 1;
    }
    section
}

/// It has a random choice of the special members. With its own copy constructor it also notices
/// if it is moved to another address behind its back.
fn object_class(rng: &mut Rng) -> String {
    let (copies, moves, assigns, dies) = (rng.u8(..4) > 0, rng.bool(), rng.bool(), rng.u8(..5) > 0);
    let check = if copies && (assigns || moves) { " + 1000 * (self != this)" } else { "" };
    let copy = "(other.id + 1) % 64";
    let members = [
        (true, "__device__ Object(int id) : id(id) { note(id); }".to_owned()),
        (copies, format!("__device__ Object(const Object &other) : id({copy}) {{ note(id); }}")),
        (moves && !copies, "Object(const Object &) = default;".to_owned()),
        (moves, format!("__device__ Object(Object &&other) : id({copy}) {{ note(id); }}")),
        (assigns || moves, "__device__ Object &operator=(const Object &other) { note(id = other.id); return *this; }".to_owned()),
        (assigns && moves, "__device__ Object &operator=(Object &&other) { note(id = other.id); return *this; }".to_owned()),
        (dies, format!("__device__ ~Object() {{ note(id{check}); }}")),
        (true, format!("__device__ explicit operator bool() const {{ return note(id{check}) % 3; }}")),
    ];
    let members: String =
        members.iter().filter(|it| it.0).map(|it| format!("    {}\n", it.1)).collect();
    format!("struct Object {{\n    int id;\n    const Object *self = this;\n{members}}};\n")
}

impl Writer<'_> {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn id(&mut self) -> u32 {
        self.rng.u32(..64)
    }

    fn variable(&mut self, scope: &Scope) -> String {
        scope.variables[self.rng.usize(..scope.variables.len())].clone()
    }

    fn statements(&mut self, mut scope: Scope, depth: u32, returns: bool) -> String {
        let mut text: String = (0..self.rng.u32(1..=3 + depth))
            .map(|_| self.statement(&mut scope, depth) + "\n")
            .collect();
        if returns {
            text += &(self.return_statement(&scope) + "\n");
        }
        text
    }

    fn block(&mut self, scope: &Scope, depth: u32) -> String {
        format!("{{\n{}}}", self.statements(scope.clone(), depth - 1, false))
    }

    fn return_statement(&mut self, scope: &Scope) -> String {
        let last =
            scope.variables.last().filter(|it| it.starts_with('v') && !it.contains(['.', '[']));
        match last.filter(|_| self.rng.bool()) {
            Some(variable) => format!("return {variable};"),
            None => format!("return {};", self.any(scope, 1)),
        }
    }

    fn statement(&mut self, scope: &mut Scope, depth: u32) -> String {
        match self.rng.u8(..10) {
            0..3 => self.declaration(scope),
            3..6 if depth > 0 => self.compound(scope, depth),
            6 => format!("if ({}) {}", self.condition(scope, 1), self.jump(scope)),
            7 => format!("{};", self.any(scope, EXPRESSION_DEPTH)),
            _ => format!("note({});", self.number(scope, EXPRESSION_DEPTH)),
        }
    }

    fn jump(&mut self, scope: &Scope) -> String {
        match self.rng.u8(..4) {
            0 if scope.may_break => "break;".to_owned(),
            1 if scope.may_continue => "continue;".to_owned(),
            2 if !scope.labels.is_empty() => {
                format!("goto {};", scope.labels[self.rng.usize(..scope.labels.len())])
            }
            _ => self.return_statement(scope),
        }
    }

    fn declaration(&mut self, scope: &mut Scope) -> String {
        let (name, any) = (self.name("v"), self.any(scope, 2));
        let (text, variable) = match self.rng.u8(..11) {
            0 => (format!("Object {name} = {any};"), Some(name)),
            1 => (format!("auto {name}{{{any}}};"), Some(name)),
            2 => {
                (format!("Object {name}[] = {{{any}, {}}};", self.id()), Some(format!("{name}[1]")))
            }
            3 => (
                format!("Holder {name} = {};", self.holder(scope, 1)),
                Some(format!("{name}.first")),
            ),
            4 => (format!("Derived {name}({});", self.id()), Some(format!("same({name})"))),
            5 => (
                format!("Object &&{name} = {};", self.prvalue(scope, 2)),
                Some(format!("same({name})")),
            ),
            6 => (format!("const Object &{name} = {}.row[1];", self.holder(scope, 1)), None),
            7 => (format!("View {name}{{{}}};", self.prvalue(scope, 2)), None),
            8 => (format!("const Object &{name} = Derived({});", self.id()), None),
            9 => (
                format!("auto [{name}, {name}_row] = {};", self.holder(scope, 1)),
                Some(format!("same({name})")),
            ),
            _ => (format!("auto {name} = [own = {any}] {{ return own.id; }};"), None),
        };
        scope.variables.extend(variable);
        text
    }

    fn compound(&mut self, scope: &Scope, depth: u32) -> String {
        let (name, mut inner) = (self.name("v"), scope.clone());
        let in_loop = Scope { may_break: true, may_continue: true, ..scope.clone() };
        match self.rng.u8(..7) {
            0 => format!(
                "if ({}) {} else {}",
                self.condition(scope, 2),
                self.block(scope, depth),
                self.block(scope, depth)
            ),
            1 => {
                inner.variables.push(name.clone());
                format!("if (Object {name} = {}) {}", self.any(scope, 1), self.block(&inner, depth))
            }
            2 => {
                let (test, step) = (self.any(scope, 1), self.any(scope, 1));
                format!(
                    "for (int {name} = 0; {test}, {name} < 2; {name}++, {step}) {}",
                    self.block(&in_loop, depth)
                )
            }
            3 => format!(
                "for (int {name} = 1; Object {name}_round = {name}++;) {{\nif ({name} > 4) break;\n{}\n}}",
                self.block(&in_loop, depth)
            ),
            4 => {
                let element = choose(self.rng, &["Object", "const Object &", "auto &&"]);
                format!(
                    "for ({element} {name} : {}.row) {}",
                    self.holder(scope, 1),
                    self.block(&in_loop, depth)
                )
            }
            5 => {
                inner.may_break = true;
                let (value, first) = (self.number(scope, 2), self.block(&inner, depth));
                format!(
                    "switch ({value} & 1) {{\ncase 0: {first}\ndefault: {}\n}}",
                    self.block(&inner, depth)
                )
            }
            _ => {
                inner.labels.push(format!("after_{name}"));
                format!("{}\nafter_{name}:;", self.block(&inner, depth))
            }
        }
    }

    fn condition(&mut self, scope: &Scope, depth: u32) -> String {
        let below = depth.saturating_sub(1);
        match self.rng.u8(..if depth == 0 { 1 } else { 5 }) {
            0 => format!("n > {}", self.rng.u32(2..8)),
            1 => format!("({} && {})", self.any(scope, below), self.condition(scope, below)),
            2 => format!("({} || {})", self.condition(scope, below), self.any(scope, below)),
            3 => format!("!{}", self.any(scope, below)),
            _ => format!("{} % 2", self.number(scope, below)),
        }
    }

    fn number(&mut self, scope: &Scope, depth: u32) -> String {
        let below = depth.saturating_sub(1);
        match self.rng.u8(..4) {
            0 => format!("category({})", self.any(scope, below)),
            1 => format!("both({}, {})", self.any(scope, below), self.any(scope, below)),
            2 => format!("int({})", self.condition(scope, below)),
            _ => format!("note({}.id)", self.any(scope, below)),
        }
    }

    /// Every expression binds as tightly as a call does.
    fn any(&mut self, scope: &Scope, depth: u32) -> String {
        let below = depth.saturating_sub(1);
        match self.rng.u8(..if depth == 0 { 5 } else { 9 }) {
            0..2 => self.lvalue(scope, depth),
            2 => self.xvalue(scope, depth),
            5 => format!("seen({})", self.any(scope, below)),
            // Compilers differ on an xvalue that meets a `const` lvalue.
            6 if self.rng.bool() => format!(
                "({} ? {} : {})",
                self.condition(scope, below),
                self.changeable(scope, below),
                self.changeable(scope, below)
            ),
            6 => format!(
                "({} ? {} : {})",
                self.condition(scope, below),
                self.any(scope, below),
                self.lvalue(scope, below)
            ),
            7 => format!("({}, {})", self.any(scope, below), self.any(scope, below)),
            _ => self.prvalue(scope, depth),
        }
    }

    /// One that is not `const`.
    fn changeable(&mut self, scope: &Scope, depth: u32) -> String {
        choose::<fn(&mut Self, &Scope, u32) -> String>(
            self.rng,
            &[Self::lvalue, Self::xvalue, Self::prvalue],
        )(self, scope, depth)
    }

    fn lvalue(&mut self, scope: &Scope, depth: u32) -> String {
        let below = depth.saturating_sub(1);
        match self.rng.u8(..if depth == 0 { 1 } else { 5 }) {
            0 | 1 => self.variable(scope),
            2 => format!("same({})", self.lvalue(scope, below)),
            3 => format!(
                "({} ? {} : {})",
                self.condition(scope, below),
                self.lvalue(scope, below),
                self.lvalue(scope, below)
            ),
            _ => format!("({} = {})", self.variable(scope), self.any(scope, below)),
        }
    }

    fn xvalue(&mut self, scope: &Scope, depth: u32) -> String {
        let below = depth.saturating_sub(1);
        match self.rng.u8(..if depth == 0 { 1 } else { 4 }) {
            0 => format!("std::move({})", self.lvalue(scope, below)),
            1 => format!("{}.first", self.holder(scope, below)),
            2 => format!("static_cast<Object &&>({})", self.prvalue(scope, below)),
            _ => format!(
                "({} ? {} : {})",
                self.condition(scope, below),
                self.xvalue(scope, below),
                self.xvalue(scope, below)
            ),
        }
    }

    fn prvalue(&mut self, scope: &Scope, depth: u32) -> String {
        let below = depth.saturating_sub(1);
        match self.rng.u8(..if depth == 0 { 3 } else { 12 }) {
            0 => format!("Object{{{}}}", self.id()),
            1 => format!("make({})", self.id()),
            2 => format!("forwarded(Maker{{{}}})", self.id()),
            3 => format!("static_cast<Object>({})", self.any(scope, below)),
            4 => format!("by_value({})", self.any(scope, below)),
            5 => format!("forwarded({})", self.any(scope, below)),
            6 => format!("({} + {})", self.any(scope, below), self.any(scope, below)),
            7 => format!(
                "({} ? {} : {})",
                self.condition(scope, below),
                self.prvalue(scope, below),
                self.changeable(scope, below)
            ),
            8 => format!("by_value(Derived({}))", self.id()),
            9 if self.functions > 0 && self.rng.u8(..4) == 0 => {
                format!("f0({}, n - 1)", self.any(scope, below))
            }
            10 => format!("[](Object own) {{ return own; }}({})", self.any(scope, below)),
            _ => format!("({}, {})", self.number(scope, below), self.prvalue(scope, below)),
        }
    }

    fn holder(&mut self, scope: &Scope, depth: u32) -> String {
        format!("Holder{{{}, {{{}, {}}}}}", self.any(scope, depth), self.id(), self.any(scope, 0))
    }
}
