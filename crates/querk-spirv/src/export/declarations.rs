//! The module scope of the output: what is kept of the input, and the types, constants and
//! decorations that new code needs.

use querk_ir::{Function, Scalar, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::Op;

use crate::binary::push;
use crate::module::{Id, InputModule};

pub(super) struct ExportedDeclarations<'a> {
    pub(super) module: &'a InputModule<'a>,
    /// New types and constants, which follow the old ones.
    pub(super) words: Vec<u32>,
    pub(super) annotations: Vec<u32>,
    /// For each instruction, whether its id stays its own. Those in rewritten code are free.
    owns_id: Vec<bool>,
    /// What instructions that we do not know may mean as ids.
    maybe_taken: FxHashSet<Id>,
    is_kept: Vec<bool>,
    unvisited: Vec<usize>,
    last_fresh: Id,
    number_types: FxHashMap<(Type, bool), Id>,
    /// The pointer types that the module lacked, by the ids that stand for them in the IR.
    pointer_types: FxHashMap<Id, Id>,
    /// By opcode, type and operands.
    constants: FxHashMap<(Op, Id, SmallVec<[u32; 4]>), Id>,
}

impl<'a> ExportedDeclarations<'a> {
    pub(super) fn new(module: &'a InputModule<'a>, bodies: &[Option<Function>]) -> Self {
        let mut owns_id = vec![true; module.insts.len()];
        for (span, _) in module.functions.iter().zip(bodies).filter(|(_, body)| body.is_some()) {
            for position in span.clone() {
                owns_id[position] =
                    matches!(module.insts[position].op, Op::Function | Op::FunctionParameter);
            }
        }
        let unknown = module.insts.iter().filter(|inst| !inst.is_understood);
        let mut out = ExportedDeclarations {
            module,
            words: Vec::new(),
            annotations: Vec::new(),
            owns_id,
            maybe_taken: unknown.flat_map(|inst| inst.operands).copied().collect(),
            is_kept: vec![false; module.insts.len()],
            unvisited: Vec::new(),
            last_fresh: 0,
            number_types: FxHashMap::default(),
            pointer_types: FxHashMap::default(),
            constants: FxHashMap::default(),
        };
        for inst in module.declarations() {
            let is_plain = inst.op.is_constant() || inst.op == Op::Undef;
            if let Some(ty @ Type::Num(..)) = module.types.ir(inst.result) {
                out.number_types
                    .entry((ty, module.types.is_signed(inst.result)))
                    .or_insert(inst.result);
            } else if is_plain && module.decorations.positions(inst.result).is_empty() {
                out.constants
                    .entry((inst.op, inst.result_type, inst.operands.into()))
                    .or_insert(inst.result);
            }
        }
        out
    }

    fn owner(&self, id: Id) -> Option<usize> {
        self.module.position(id).filter(|&position| self.owns_id[position])
    }

    /// The lowest id that is free, so that the bound does not grow from one run to the next.
    pub(super) fn fresh(&mut self) -> Id {
        self.last_fresh += 1;
        while self.owner(self.last_fresh).is_some() || self.maybe_taken.contains(&self.last_fresh) {
            self.last_fresh += 1;
        }
        self.last_fresh
    }

    pub(super) fn bound(&self) -> u32 {
        let insts = self.module.insts.iter().zip(&self.is_kept);
        let old = insts.filter(|&(_, &is_kept)| is_kept).map(|(inst, _)| inst.result);
        let possible = self.maybe_taken.iter().copied().filter(|&id| id < self.module.header.bound);
        old.chain(possible).fold(self.last_fresh, u32::max) + 1
    }

    pub(super) fn keep(&mut self, id: Id) {
        if let Some(position) = self.owner(id) {
            self.keep_at(position);
        }
    }

    pub(super) fn keep_at(&mut self, position: usize) {
        if !std::mem::replace(&mut self.is_kept[position], true) {
            self.unvisited.push(position);
        }
    }

    /// A kept instruction whose own operands have yet to be kept.
    pub(super) fn next_kept(&mut self) -> Option<usize> {
        self.unvisited.pop()
    }

    pub(super) fn is_kept(&self, id: Id) -> bool {
        match self.module.position(id) {
            Some(position) => self.owns_id[position] && self.is_kept[position],
            // Only an instruction that we do not know can have defined it.
            None => self.maybe_taken.contains(&id),
        }
    }

    pub(super) fn is_kept_at(&self, position: usize) -> bool {
        self.is_kept[position]
    }

    /// `is_signed` must be false unless the type is an integer.
    pub(super) fn ty(&mut self, ty: Type, is_signed: bool) -> Id {
        let id = match ty {
            Type::Typed(_, id) if id >= self.module.header.bound => self.missing_pointer(id),
            Type::Imported(id) | Type::Typed(_, id) => id,
            _ if let Some(&known) = self.number_types.get(&(ty, is_signed)) => known,
            _ => self.declare_number(ty, is_signed),
        };
        self.keep(id);
        id
    }

    fn missing_pointer(&mut self, stand_in: Id) -> Id {
        if let Some(&known) = self.pointer_types.get(&stand_in) {
            return known;
        }
        let types = &self.module.types;
        let (class, pointee) =
            types.class(stand_in).zip(types.pointee(stand_in)).expect("it is a pointer type");
        let id = self.fresh();
        self.keep(pointee);
        push(&mut self.words, Op::TypePointer, &[id, class as u32, pointee]);
        self.pointer_types.insert(stand_in, id);
        id
    }

    fn declare_number(&mut self, ty: Type, is_signed: bool) -> Id {
        let (op, operands) = match ty {
            Type::Num(Scalar::Bool, 1) => (Op::TypeBool, vec![]),
            Type::Num(scalar, 1) if scalar.is_int() => {
                (Op::TypeInt, vec![scalar.bits(), is_signed.into()])
            }
            Type::Num(scalar, 1) => (Op::TypeFloat, vec![scalar.bits()]),
            _ => (Op::TypeVector, vec![self.ty(ty.lane(), is_signed), ty.lanes().into()]),
        };
        let id = self.fresh();
        push(&mut self.words, op, &[&[id], &operands[..]].concat());
        self.number_types.insert((ty, is_signed), id);
        id
    }

    /// `op` is that of a constant, `OpUndef`, or an extended instruction that describes the source.
    pub(super) fn constant(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let key = (op, ty, operands.into());
        if let Some(&known) = self.constants.get(&key) {
            self.keep(known);
            return known;
        }
        let id = self.fresh();
        self.keep(ty);
        push(&mut self.words, op, &[&[ty, id], operands].concat());
        self.constants.insert(key, id);
        id
    }

    /// The number with these bits in every lane.
    pub(super) fn number(&mut self, ty: Type, is_signed: bool, bits: u64) -> Id {
        let (id, scalar) = (self.ty(ty, is_signed), ty.scalar());
        let bits = if is_signed { scalar.sign_extend(bits) as u64 } else { bits };
        match ty {
            Type::BOOL => {
                self.constant(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, id, &[])
            }
            Type::Num(_, 1) => self.constant(
                Op::Constant,
                id,
                &[bits as u32, (bits >> 32) as u32][..scalar.bytes().div_ceil(4) as usize],
            ),
            _ => {
                let lane = self.number(ty.lane(), is_signed, bits);
                self.constant(Op::ConstantComposite, id, &[lane; 16][..ty.lanes().into()])
            }
        }
    }

    /// `rest` is what follows the target.
    pub(super) fn decorate(&mut self, op: Op, target: Id, rest: &[u32]) {
        if op == Op::DecorateId {
            rest[1..].iter().for_each(|&id| self.keep(id));
        }
        push(&mut self.annotations, op, &[&[target], rest].concat());
    }
}
