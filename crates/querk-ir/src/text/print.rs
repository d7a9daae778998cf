//! IR to text.

use std::fmt::{self, Display, Formatter};

use super::spelling::spell;
use crate::{
    Construct, Function, Inlining, Label, Op, Program, Scalar, Type, Unroll, Value, ValueList,
    index_of,
};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (name, global) in &self.globals {
            let (space, size, align) = (global.space.name(), global.size, global.align);
            write!(f, "global {}: {space}, size {size}, align {align}", symbol(name))?;
            if let Some(bytes) = &global.bytes {
                let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                write!(f, " = \"{hex}\"")?;
            }
            for pointer in &global.relocations {
                write!(
                    f,
                    ", at {} {} {}",
                    pointer.offset,
                    symbol(&pointer.target),
                    pointer.addend
                )?;
            }
            writeln!(f)?;
        }
        for (position, function) in self.functions.values().enumerate() {
            if position > 0 || !self.globals.is_empty() {
                writeln!(f)?;
            }
            function.fmt(f)?;
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let printer = Printer::new(self);
        let signature = &self.signature;
        write!(f, "fn {}({})", symbol(&signature.name), printer.declarations(self.params()))?;
        if signature.result != Type::Void {
            write!(f, " -> {}", signature.result)?;
        }
        if signature.inlining != Inlining::Auto {
            write!(f, " {}", signature.inlining.name())?;
        }
        if signature.pointer_bytes == 8 {
            write!(f, " ptr64")?;
        }
        write!(f, " ")?;
        printer.region(f, self.body(), 0)?;
        writeln!(f)
    }
}

/// One instruction, numbered as in its function's text.
pub(crate) fn inst(function: &Function, value: Value) -> String {
    Printer::new(function).inst(value)
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.$-".contains(c)
}

fn symbol(name: &str) -> String {
    let is_word = !name.is_empty() && name.chars().all(is_word_char);
    if is_word { format!("@{name}") } else { format!("@{}", quoted(name)) }
}

/// Anything awkward becomes `\CODE;`, with the code point in hexadecimal.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_control() || c == '"' || c == '\\' => format!("\\{:x};", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

struct Printer<'a> {
    function: &'a Function,
    numbers: Vec<usize>,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function) -> Self {
        let mut named = 0;
        let numbers = function.values().map(|(value, inst)| {
            let number = named;
            named += usize::from(inst.ty != Type::Void && !function.is_floating(value));
            number
        });
        Printer { function, numbers: numbers.collect() }
    }

    fn operand(&self, value: Value) -> String {
        let function = self.function;
        let ty = function.ty(value);
        match function.op(value) {
            Op::Const(bits) => format!("{}:{ty}", constant(ty, bits)),
            Op::Undef => format!("undef:{ty}"),
            Op::Global(name) => format!("{}:{ty}", symbol(function.symbol(name))),
            Op::Aggregate { is_constant: true } => format!("({}):{ty}", self.operands(value)),
            _ if function.is_floating(value) => format!("<{}>", self.operands(value)),
            _ => format!("%{}", self.numbers[index_of(value)]),
        }
    }

    fn operands(&self, value: Value) -> String {
        joined(self.function.args(value).iter().map(|&arg| self.operand(arg)))
    }

    fn declaration(&self, value: Value) -> String {
        format!("{}: {}", self.operand(value), self.function.ty(value))
    }

    fn declarations(&self, values: &[Value]) -> String {
        joined(values.iter().map(|&value| self.declaration(value)))
    }

    fn label_with(label: Label, list: &str) -> String {
        let number = index_of(label);
        if list.is_empty() { format!("^{number}") } else { format!("^{number}({list})") }
    }

    fn label(&self, label: Label) -> String {
        Self::label_with(label, &self.declarations(self.function.label_params(label)))
    }

    /// A label whose parameters start as the operands of `entry`.
    fn entered_label(&self, entry: Value) -> String {
        let label = self.function.target(entry);
        let pairs = self.function.label_params(label).iter().zip(self.function.args(entry));
        let pairs = pairs
            .map(|(&param, &arg)| format!("{} = {}", self.declaration(param), self.operand(arg)));
        Self::label_with(label, &joined(pairs))
    }

    fn inst(&self, value: Value) -> String {
        let function = self.function;
        let op = function.op(value);
        let (name, attributes) = spell(op);
        let mut text = match function.ty(value) {
            Type::Void => name.to_string(),
            _ => format!("{} = {name}", self.declaration(value)),
        };
        if !attributes.is_empty() {
            text += &format!("[{}]", attributes.join(" "));
        }
        let operands = self.operands(value);
        let rest = match op {
            Op::Jump(label) => Self::label_with(label, &operands),
            Op::Call(name) | Op::Element(name) => {
                format!("{}({operands})", symbol(function.symbol(name)))
            }
            Op::FormatId(id) => {
                let format = function.format(id);
                let sizes = format.argument_sizes.iter().map(u32::to_string);
                joined(std::iter::once(quoted(&format.text)).chain(sizes))
            }
            _ => operands,
        };
        if rest.is_empty() { text } else { format!("{text} {rest}") }
    }

    fn region(&self, f: &mut Formatter<'_>, region: ValueList, depth: usize) -> fmt::Result {
        writeln!(f, "{{")?;
        for &value in self.function.list(region) {
            indent(f, depth + 1)?;
            match self.function.op(value) {
                Op::Construct(id) => {
                    self.construct(f, value, self.function.construct(id), depth + 1)?
                }
                _ => writeln!(f, "{}", self.inst(value))?,
            }
        }
        indent(f, depth)?;
        write!(f, "}}")
    }

    fn construct(
        &self,
        f: &mut Formatter<'_>,
        value: Value,
        construct: &Construct,
        depth: usize,
    ) -> fmt::Result {
        match construct {
            Construct::Block { body, .. } => {
                write!(f, "block ")?;
                self.region(f, *body, depth)?;
            }
            Construct::If { then, otherwise, .. } => {
                write!(f, "if {} ", self.operands(value))?;
                self.region(f, *then, depth)?;
                write!(f, " else ")?;
                self.region(f, *otherwise, depth)?;
            }
            Construct::Switch { arms, .. } => {
                writeln!(f, "switch {} {{", self.operands(value))?;
                for arm in arms {
                    indent(f, depth + 1)?;
                    match arm.cases.as_slice() {
                        [] => write!(f, "default ")?,
                        cases => write!(f, "case {} ", joined(cases.iter().map(u64::to_string)))?,
                    }
                    if let Some(entry) = arm.entry {
                        write!(f, "{} ", self.entered_label(entry))?;
                    }
                    self.region(f, arm.body, depth + 1)?;
                    writeln!(f)?;
                }
                indent(f, depth)?;
                write!(f, "}}")?;
            }
            Construct::Loop(repeated) => {
                let hint = match repeated.unroll {
                    Unroll::Unspecified => String::new(),
                    Unroll::Never => "[nounroll]".to_string(),
                    Unroll::Fully => "[unroll]".to_string(),
                    Unroll::By(count) => format!("[unroll {count}]"),
                };
                write!(f, "loop{hint} {} ", self.entered_label(repeated.entry))?;
                self.region(f, repeated.body, depth)?;
                write!(f, " continuing {} ", self.label(repeated.next))?;
                self.region(f, repeated.continuing, depth)?;
            }
        }
        writeln!(f, " {}", self.label(construct.exit()))
    }
}

fn indent(f: &mut Formatter<'_>, depth: usize) -> fmt::Result {
    write!(f, "{:1$}", "", depth * 2)
}

fn constant(ty: Type, bits: u64) -> String {
    match ty {
        Type::Num(Scalar::Bool, _) => (bits != 0).to_string(),
        Type::Num(scalar, _) if scalar.is_int() => scalar.sign_extend(bits).to_string(),
        Type::Num(scalar, _) => match scalar.float_value(bits) {
            value if value.is_nan() => format!("{bits:#x}"),
            value if scalar == Scalar::F64 => format!("{value:?}"),
            value => format!("{:?}", value as f32),
        },
        Type::Ptr(_) => "null".to_string(),
        _ => format!("{bits:#x}"),
    }
}
