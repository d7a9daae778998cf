//! A function's regions, instructions and operands.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::layouts::SeenTypes;
use super::tokens::Tokens;
use super::{ParseError, Result};
use crate::text::spelling::op_named;
use crate::verify::is_well_typed;
use crate::{
    Builder, Cases, Function, Label, Op, PrintfFormat, Scalar, Signature, Type, Unroll, Value,
    Values,
};

pub(super) fn parse<'a>(
    tokens: &mut Tokens<'a>,
    signature: Signature,
    params: &[(&'a str, Type)],
) -> Result<Function> {
    let mut parser = BodyParser {
        tokens,
        result: signature.result,
        builder: Builder::new(signature),
        values: IndexMap::default(),
        targets: Vec::new(),
        layouts: SeenTypes::default(),
        in_continuing: false,
    };
    for &(name, ty) in params {
        let value = parser.builder.param(ty);
        parser.define(name, value)?;
    }
    parser.region(&LabelText::default(), &[], None, &LabelText::default())?;
    Ok(parser.builder.finish())
}

/// A label with its parameters, and their initial values if it takes any.
#[derive(Clone, Default)]
struct LabelText<'a> {
    name: &'a str,
    params: Vec<(&'a str, Type)>,
    initial: Values,
}

struct BodyParser<'a, 't> {
    tokens: &'t mut Tokens<'a>,
    result: Type,
    builder: Builder,
    /// Those that are visible, outermost first.
    values: IndexMap<&'a str, Value, FxBuildHasher>,
    /// The labels that a jump at any depth may go to.
    targets: Vec<(LabelText<'a>, Label)>,
    layouts: SeenTypes,
    in_continuing: bool,
}

impl<'a> BodyParser<'a, '_> {
    /// The region starts at the label `entry`, with `values`. Control that runs out of it goes to
    /// `natural`. If it ends by jumping to `onward`, returns the values that it sends there.
    fn region(
        &mut self,
        entry: &LabelText<'a>,
        values: &[Value],
        onward: Option<&LabelText<'a>>,
        natural: &LabelText<'a>,
    ) -> Result<Option<Values>> {
        let outer_values = self.values.len();
        self.bind(entry, values)?;
        self.tokens.expect("{")?;
        let mut sent = None;
        while sent.is_none() && self.tokens.peek() != "}" {
            if matches!(self.tokens.peek(), "block" | "if" | "switch" | "loop") {
                self.construct()?;
            } else if !self.tokens.eat("jump") {
                self.inst()?;
            } else if let Some(label) = onward.filter(|it| self.tokens.eat(it.name)) {
                sent = Some(self.jump_operands(label)?);
            } else {
                let target = |name| self.targets.iter().rfind(|(it, _)| it.name == name).cloned();
                let (text, label) = self.tokens.read("a label within reach", target)?;
                let values = self.jump_operands(&text)?;
                self.builder.jump(label, &values);
            }
        }
        self.tokens.expect("}")?;
        let runs_out = sent.is_none() && self.builder.is_reachable();
        self.tokens
            .require(!runs_out || natural.params.is_empty(), "expected a jump with values")?;
        self.values.truncate(outer_values);
        Ok(sent)
    }

    fn jump_operands(&mut self, label: &LabelText<'a>) -> Result<Values> {
        let values = self.enclosed_operands("(", ")")?;
        self.check_sent(&values, label)?;
        Ok(values)
    }

    fn check_sent(&self, values: &[Value], label: &LabelText<'a>) -> Result<()> {
        let fits = self.types(values).into_iter().eq(label.params.iter().map(|&(_, ty)| ty));
        self.tokens.require(fits, "the values do not fit the label's parameters")
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.builder.ty(value)).collect()
    }

    fn define(&mut self, name: &'a str, value: Value) -> Result<()> {
        let is_new = self.values.insert(name, value).is_none();
        self.tokens.require(is_new, &format!("`{name}` is defined twice"))
    }

    fn inst(&mut self) -> Result<()> {
        let (mut result, mut ty) = (None, Type::Void);
        if self.tokens.peek().starts_with('%') {
            (result, ty) = (Some(self.tokens.take()), self.tokens.ty()?);
            self.tokens.expect("=")?;
        }
        let (line, name) = (self.tokens.line, self.tokens.take());
        let attributes = self.tokens.attributes()?;
        let (op, args) = match name {
            "call" | "element" => {
                let symbol = self.builder.intern_symbol(&self.tokens.symbol()?);
                let op = if name == "call" { Op::Call(symbol) } else { Op::Element(symbol) };
                (op, self.enclosed_operands("(", ")")?)
            }
            "format_id" => (Op::FormatId(self.format()?), Values::new()),
            "return" => return self.ret(),
            "unreachable" => {
                self.builder.unreachable();
                return Ok(());
            }
            _ => {
                let unknown =
                    || ParseError { line, message: format!("unknown operation `{name}`") };
                (op_named(name, &attributes).ok_or_else(unknown)?, self.operands()?)
            }
        };
        let value = self.checked_inst(op, ty, &args)?;
        result.map_or(Ok(()), |name| self.define(name, value))
    }

    fn checked_inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Result<Value> {
        let types = self.types(args);
        let fits = is_well_typed(op, ty, &types, self.builder.pointer_bytes())
            && self.layouts.admit(op, ty, &types);
        self.tokens.require(fits, "the types do not fit")?;
        Ok(self.builder.inst(op, ty, args))
    }

    fn ret(&mut self) -> Result<()> {
        let values = self.operands()?;
        let result = (self.result != Type::Void).then_some(self.result);
        self.tokens.require(self.types(&values) == result.as_slice(), "the types do not fit")?;
        self.tokens.require(!self.in_continuing, "a continuing region cannot return")?;
        self.builder.ret(values.first().copied());
        Ok(())
    }

    fn format(&mut self) -> Result<crate::FormatId> {
        let mut format = PrintfFormat { text: self.tokens.string()?, argument_sizes: Vec::new() };
        while self.tokens.eat(",") {
            format.argument_sizes.push(self.tokens.number()?);
        }
        Ok(self.builder.intern_format(&format))
    }

    /// The operands on the rest of the line.
    fn operands(&mut self) -> Result<Values> {
        let mut operands = Values::new();
        let mut has_more = self.tokens.line == self.tokens.taken_line && self.tokens.peek() != "}";
        while has_more {
            operands.push(self.operand()?);
            has_more = self.tokens.eat(",");
        }
        Ok(operands)
    }

    fn enclosed_operands(&mut self, open: &str, close: &str) -> Result<Values> {
        let mut operands = Values::new();
        if self.tokens.eat(open) {
            while !self.tokens.eat(close) {
                operands.push(self.operand()?);
                self.tokens.eat(",");
            }
        }
        Ok(operands)
    }

    fn operand(&mut self) -> Result<Value> {
        match self.tokens.peek() {
            "<" => {
                let lanes = self.enclosed_operands("<", ">")?;
                let ty = match (self.types(&lanes).first(), lanes.len().try_into()) {
                    (Some(&Type::Num(scalar, _)), Ok(count)) => Type::Num(scalar, count),
                    _ => Type::Void,
                };
                self.checked_inst(Op::Vector, ty, &lanes)
            }
            "(" => {
                let (members, ty) = (self.enclosed_operands("(", ")")?, self.tokens.ty()?);
                self.checked_inst(Op::Aggregate { is_constant: false }, ty, &members)
            }
            "@" => {
                let (name, ty) = (self.tokens.symbol()?, self.tokens.ty()?);
                Ok(self.builder.global(&name, ty))
            }
            name if name.starts_with('%') => {
                self.tokens.read("a defined value", |name| self.values.get(name).copied())
            }
            _ => {
                let mut literal = *self.tokens;
                self.tokens.take();
                let ty = self.tokens.ty()?;
                if literal.eat("undef") {
                    return Ok(self.builder.undef(ty));
                }
                Ok(self.builder.int(ty, literal.read("a constant", |text| constant(text, ty))?))
            }
        }
    }

    /// A loop's head and an arm's label give each parameter an initial value.
    fn entered_label(&mut self) -> Result<LabelText<'a>> {
        let mut label = LabelText { name: label_name(self.tokens)?, ..LabelText::default() };
        if self.tokens.eat("(") {
            while !self.tokens.eat(")") {
                label.params.push((self.tokens.take(), self.tokens.ty()?));
                self.tokens.expect("=")?;
                label.initial.push(self.operand()?);
                self.tokens.eat(",");
            }
        }
        self.check_sent(&label.initial, &label)?;
        Ok(label)
    }

    /// `values` is empty if the label cannot be reached.
    fn bind(&mut self, label: &LabelText<'a>, values: &[Value]) -> Result<()> {
        for (at, &(name, ty)) in label.params.iter().enumerate() {
            let value = values.get(at).copied().unwrap_or_else(|| self.builder.undef(ty));
            self.define(name, value)?;
        }
        Ok(())
    }

    fn construct(&mut self) -> Result<()> {
        let exit = label(&mut self.tokens.exit_ahead()?)?;
        let outer_targets = self.targets.len();
        match self.tokens.take() {
            "block" => {
                self.targets.push((exit.clone(), self.builder.begin_block()));
                self.region(&LabelText::default(), &[], None, &exit)?;
            }
            "if" => self.branch(&exit)?,
            "switch" => self.switch(&exit)?,
            _ => self.repeated(&exit)?,
        }
        self.targets.truncate(outer_targets);
        label(self.tokens)?;
        let results = self.builder.end();
        self.bind(&exit, &results)
    }

    fn branch(&mut self, exit: &LabelText<'a>) -> Result<()> {
        let condition = self.operand()?;
        let is_bool = self.builder.ty(condition) == Type::BOOL;
        self.tokens.require(is_bool, "the condition is not a bool")?;
        let label = self.builder.begin_if(condition);
        let arm = |parser: &mut Self| {
            if let Some(values) = parser.region(&LabelText::default(), &[], Some(exit), exit)? {
                parser.builder.jump(label, &values);
            }
            Ok(())
        };
        arm(self)?;
        if !self.tokens.eat("else") {
            return self.tokens.require(exit.params.is_empty(), "expected `else`");
        }
        self.builder.begin_else();
        arm(self)
    }

    fn switch(&mut self, exit: &LabelText<'a>) -> Result<()> {
        let selector = self.operand()?;
        let ty = self.builder.ty(selector);
        self.tokens.require(ty.is_int() && ty.lanes() == 1, "the selector is not an integer")?;
        self.tokens.expect("{")?;
        let mut arms = Vec::new();
        while !self.tokens.eat("}") {
            let mut cases = Cases::new();
            while self.tokens.eat("case") || self.tokens.eat(",") {
                cases.push(self.tokens.number()?);
            }
            if cases.is_empty() {
                self.tokens.expect("default")?;
            }
            let has_label = self.tokens.peek().starts_with('^');
            let label = has_label.then(|| self.entered_label()).transpose()?.unwrap_or_default();
            arms.push((cases, label, *self.tokens));
            self.tokens.skip_braces()?;
        }
        let cases = arms.iter().map(|(cases, ..)| cases.clone());
        let defaults = cases.clone().filter(Cases::is_empty).count();
        self.tokens.require(defaults == 1, "a switch has exactly one default")?;
        let mut sorted: Vec<u64> = cases.clone().flatten().collect();
        sorted.sort_unstable();
        self.tokens.require(sorted.is_sorted_by(|a, b| a < b), "a case is repeated")?;

        let end = *self.tokens;
        self.targets.push((exit.clone(), self.builder.begin_switch(selector, cases)));
        for (at, (_, label, body)) in arms.iter().enumerate() {
            let params = self.builder.begin_arm(&label.initial);
            *self.tokens = *body;
            let onward = arms.get(at + 1).map(|(_, label, _)| label);
            if let Some(values) = self.region(label, &params, onward, exit)? {
                self.builder.fall_through(&values);
            }
        }
        *self.tokens = end;
        Ok(())
    }

    fn repeated(&mut self, exit: &LabelText<'a>) -> Result<()> {
        let unroll = match *self.tokens.attributes()? {
            ["nounroll"] => Unroll::Never,
            ["unroll", count] if let Ok(count) = count.parse() => Unroll::By(count),
            ["unroll"] => Unroll::Fully,
            _ => Unroll::Unspecified,
        };
        let head = self.entered_label()?;
        let mut ahead = *self.tokens;
        ahead.skip_braces()?;
        ahead.expect("continuing")?;
        let next = label(&mut ahead)?;

        let (labels, params) = self.builder.begin_loop(&head.initial, unroll);
        let outer_values = self.values.len();
        self.bind(&head, &params)?;
        self.targets.extend([(exit.clone(), labels.exit), (next.clone(), labels.next)]);
        self.region(&LabelText::default(), &[], None, &next)?;
        self.tokens.expect("continuing")?;
        label(self.tokens)?;

        let values = self.builder.begin_continuing();
        let targets = std::mem::take(&mut self.targets);
        let in_continuing = std::mem::replace(&mut self.in_continuing, true);
        if let Some(values) = self.region(&next, &values, Some(&head), &head)? {
            self.builder.repeat(&values);
        }
        (self.targets, self.in_continuing) = (targets, in_continuing);
        self.values.truncate(outer_values);
        Ok(())
    }
}

fn label_name<'a>(tokens: &mut Tokens<'a>) -> Result<&'a str> {
    tokens.read("a label", |name| name.starts_with('^').then_some(name))
}

fn label<'a>(tokens: &mut Tokens<'a>) -> Result<LabelText<'a>> {
    let mut label = LabelText { name: label_name(tokens)?, ..LabelText::default() };
    if tokens.eat("(") {
        while !tokens.eat(")") {
            label.params.push((tokens.take(), tokens.ty()?));
            tokens.eat(",");
        }
    }
    Ok(label)
}

fn constant(text: &str, ty: Type) -> Option<u64> {
    match (text, ty) {
        ("null" | "false", _) => Some(0),
        (_, Type::Imported(_) | Type::Typed(..)) => None,
        ("true", _) => Some(1),
        _ if let Some(hex) = text.strip_prefix("0x") => u64::from_str_radix(hex, 16).ok(),
        (_, Type::Num(Scalar::F32, _)) => Some(text.parse::<f32>().ok()?.to_bits().into()),
        (_, Type::Num(scalar, _)) if scalar.is_float() => {
            Some(scalar.float_bits(text.parse().ok()?))
        }
        _ => text.parse::<i128>().ok().map(|value| value as u64),
    }
}
