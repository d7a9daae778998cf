//! Gives each integer a sign again. The IR has none, but SPIR-V's types do.
//!
//! Memory, calls and opaque instructions fix the signs of their results and operands. Arithmetic
//! takes and gives either. Values that must agree, such as those of one phi, form a class, which
//! takes the sign that needs the fewest casts.

use querk_ir::{BinaryOp, ConvertOp, Function, Op, Type, Value, index_of};
use smallvec::{SmallVec, smallvec};

use crate::import::{ImportedOperand, Templates, id_named};
use crate::module::{Id, InputModule};

/// The SPIR-V types around one function.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub(super) module: &'a InputModule<'a>,
    pub(super) templates: &'a Templates,
    pub(super) function: &'a Function,
}

impl Context<'_> {
    /// The result type of a function of the module, then the types of its parameters.
    pub(super) fn signature_of(&self, function: Id) -> &[Id] {
        let declared =
            self.module.definition(function).and_then(|it| self.module.definition(it.operands[1]));
        declared.expect("reading checked the function").operands
    }

    fn id_of_type(&self, value: Value) -> Id {
        match self.function.ty(value) {
            Type::Imported(id) | Type::Typed(_, id) => id,
            other => unreachable!("`{other}` has no id of its own"),
        }
    }

    /// The type that a value has whatever its users want.
    fn given_type(&self, value: Value) -> Option<Id> {
        let (function, types) = (self.function, &self.module.types);
        match function.op(value) {
            Op::Param => {
                self.signature_of(id_named(function.name())).get(1 + index_of(value)).copied()
            }
            Op::Global(name) => {
                Some(self.module.definition(id_named(function.symbol(name)))?.result_type)
            }
            Op::Call(name) => Some(self.signature_of(id_named(function.symbol(name)))[0]),
            Op::Opaque(number, _) => Some(self.templates[number as usize].result_type),
            Op::Load(_) => types.pointee(self.id_of_type(function.args(value)[0])),
            Op::Member(index) => types.member(self.id_of_type(function.args(value)[0]), index),
            _ => None,
        }
    }

    /// For each operand, whether it must be signed, if it must be either.
    pub(super) fn demands(&self, value: Value) -> SmallVec<[Option<bool>; 4]> {
        let (function, types) = (self.function, &self.module.types);
        let (args, sign) =
            (function.args(value), |ty: Option<Id>| ty.map(|ty| types.is_signed(ty)));
        match function.op(value) {
            Op::Binary(BinaryOp::UDiv | BinaryOp::URem, _) => smallvec![Some(false); 2],
            Op::Store(_) => smallvec![None, sign(types.pointee(self.id_of_type(args[0])))],
            Op::Variable => smallvec![sign(types.pointee(self.id_of_type(value))); args.len()],
            Op::Replace(index) => {
                smallvec![None, sign(types.member(self.id_of_type(value), index))]
            }
            Op::Aggregate { .. } => (0..args.len() as u32)
                .map(|at| sign(types.member(self.id_of_type(value), at)))
                .collect(),
            Op::Return => {
                smallvec![sign(Some(self.signature_of(id_named(function.name()))[0])); args.len()]
            }
            Op::Call(name) => self.signature_of(id_named(function.symbol(name)))[1..]
                .iter()
                .map(|&ty| sign(Some(ty)))
                .collect(),
            Op::Opaque(number, _) => {
                let operands = self.templates[number as usize].operands.iter();
                operands
                    .filter_map(|operand| {
                        if let ImportedOperand::Value(ty) = *operand {
                            Some(sign(Some(ty)))
                        } else {
                            None
                        }
                    })
                    .collect()
            }
            _ => smallvec![None; args.len()],
        }
    }
}

/// Whether each value is of a signed type.
pub(super) fn choose(cx: Context<'_>) -> Vec<bool> {
    let function = cx.function;
    let mut classes = Classes {
        function,
        fixed: vec![None; function.size()],
        parents: (0..function.size() as u32).collect(),
        votes: vec![0; function.size()],
    };
    for (value, inst) in function.values().filter(|(_, inst)| inst.ty.is_int()) {
        classes.fixed[index_of(value)] = match inst.op {
            Op::Binary(BinaryOp::UDiv | BinaryOp::URem, _)
            | Op::Convert(ConvertOp::ZExt | ConvertOp::FloatToUnsigned) => Some(false),
            Op::Extract(_) => classes.fixed[index_of(function.args(value)[0])],
            _ => cx.given_type(value).map(|ty| cx.module.types.is_signed(ty)),
        };
    }
    for (value, inst) in function.values() {
        let args = function.args(value);
        match inst.op {
            Op::Jump(label) => args
                .iter()
                .zip(function.label_params(label))
                .for_each(|(&arg, &param)| classes.join(param, arg)),
            Op::Select => args[1..].iter().for_each(|&arg| classes.join(value, arg)),
            Op::Vector | Op::Extract(_) => args.iter().for_each(|&arg| classes.join(value, arg)),
            _ if !args.iter().any(|&arg| function.ty(arg).is_int()) => {}
            _ => {
                for (&arg, demand) in args.iter().zip(cx.demands(value)) {
                    demand.into_iter().for_each(|is_signed| classes.vote(arg, is_signed));
                }
            }
        }
    }
    (0..function.size()).map(|at| classes.is_signed(at)).collect()
}

struct Classes<'a> {
    function: &'a Function,
    fixed: Vec<Option<bool>>,
    parents: Vec<u32>,
    /// For each class, how many more want it signed than unsigned.
    votes: Vec<i32>,
}

impl Classes<'_> {
    fn root(&mut self, mut at: usize) -> usize {
        while self.parents[at] as usize != at {
            self.parents[at] = self.parents[self.parents[at] as usize];
            at = self.parents[at] as usize;
        }
        at
    }

    fn vote(&mut self, value: Value, is_signed: bool) {
        if self.function.ty(value).is_int() {
            let root = self.root(index_of(value));
            self.votes[root] += if is_signed { 1 } else { -1 };
        }
    }

    /// `source` flows into `merged` unchanged. A constant can be written with either sign.
    fn join(&mut self, merged: Value, source: Value) {
        match self.fixed[index_of(source)] {
            Some(is_signed) => self.vote(merged, is_signed),
            None if !self.function.ty(source).is_int() || self.function.is_floating(source) => {}
            None => {
                let (kept, absorbed) = (self.root(index_of(merged)), self.root(index_of(source)));
                if kept != absorbed {
                    self.parents[absorbed] = kept as u32;
                    self.votes[kept] += self.votes[absorbed];
                }
            }
        }
    }

    fn is_signed(&mut self, at: usize) -> bool {
        let root = self.root(at);
        self.fixed[at].unwrap_or(self.votes[root] > 0)
    }
}
