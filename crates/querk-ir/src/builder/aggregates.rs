//! Structs, arrays and matrices as values, and pointers into them. Only imported code has these.

use crate::{Builder, Op, Type, Value, Values};

/// Replacing one member copies the others, so a larger aggregate is left as a chain of changes.
const MAX_REBUILT_MEMBERS: usize = 32;

impl Builder {
    /// See [`Function::is_constant`](crate::Function::is_constant).
    pub fn is_constant(&self, value: Value) -> bool {
        self.draft.is_constant(value)
    }

    /// The vector or aggregate that has these members.
    pub fn compose(&mut self, ty: Type, members: &[Value]) -> Value {
        let op = if ty.lanes() > 1 { Op::Vector } else { Op::Aggregate { is_constant: false } };
        self.inst(op, ty, members)
    }

    /// A lane of a vector, or a member of an aggregate, which has the type `ty`.
    pub fn member(&mut self, whole: Value, index: u32, ty: Type) -> Value {
        match self.ty(whole) {
            Type::Num(..) => self.extract(whole, index as u8),
            _ => self.inst(Op::Member(index), ty, &[whole]),
        }
    }

    /// `whole`, with `part` at the end of a path. Each step is an index, and that member's type.
    pub fn with_member(&mut self, whole: Value, path: &[(u32, Type)], part: Value) -> Value {
        let Some((&(index, ty), deeper)) = path.split_first() else { return part };
        let old = self.member(whole, index, ty);
        let new = self.with_member(old, deeper, part);
        if let Type::Num(..) = self.ty(whole) {
            let mut lanes = self.lanes(whole);
            lanes[index as usize] = new;
            return self.vector(&lanes);
        }
        self.inst(Op::Replace(index), self.ty(whole), &[whole, new])
    }

    pub(super) fn simplify_aggregate(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let &first = args.first()?;
        match (op, self.op(first)) {
            (Op::Aggregate { .. }, Op::Member(0)) => {
                let whole = self.args(first)[0];
                let in_place = |(at, &member): (u32, &Value)| {
                    self.op(member) == Op::Member(at) && self.args(member)[0] == whole
                };
                (self.ty(whole) == ty && (0..).zip(args).all(in_place)).then_some(whole)
            }
            (Op::Member(index), _) => self.find_member(first, index, ty),
            (Op::Replace(index), _)
                if self.op(args[1]) == Op::Member(index) && self.args(args[1])[0] == first =>
            {
                Some(first)
            }
            (Op::Replace(index), Op::Replace(earlier)) if index == earlier => {
                Some(self.inst(op, ty, &[self.args(first)[0], args[1]]))
            }
            (Op::Replace(index), Op::Aggregate { is_constant: false })
                if self.args(first).len() <= MAX_REBUILT_MEMBERS =>
            {
                let mut members = Values::from(self.args(first));
                members[index as usize] = args[1];
                Some(self.compose(ty, &members))
            }
            (Op::Chain, _) if args.len() == 1 => (self.ty(first) == ty).then_some(first),
            (Op::Chain, Op::Chain) => {
                let joined: Values = self.args(first).iter().chain(&args[1..]).copied().collect();
                Some(self.inst(Op::Chain, ty, &joined))
            }
            _ => None,
        }
    }

    fn find_member(&mut self, start: Value, index: u32, ty: Type) -> Option<Value> {
        let mut whole = start;
        while let Op::Replace(replaced) = self.op(whole) {
            if replaced == index {
                return Some(self.args(whole)[1]);
            }
            whole = self.args(whole)[0];
        }
        match self.op(whole) {
            Op::Aggregate { .. } => Some(self.args(whole)[index as usize]),
            same @ (Op::Const(_) | Op::Undef) => Some(self.inst(same, ty, &[])),
            _ => (whole != start).then(|| self.inst(Op::Member(index), ty, &[whole])),
        }
    }
}
