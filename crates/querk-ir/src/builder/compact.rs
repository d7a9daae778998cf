//! Copies the live part of a draft into a fresh function, in program order.

use la_arena::Arena;
use rustc_hash::FxHashMap;

use super::liveness::{live_values, settled};
use crate::{
    Arm, Construct, Function, Inst, Label, LabelDef, Loop, Op, Origin, OriginSource, SourceId,
    SymbolId, Value, ValueList, Values, id_at, index_of,
};

struct Compactor<'a> {
    draft: &'a Function,
    invariants: &'a FxHashMap<Value, Value>,
    live: Vec<bool>,
    out: Function,
    values: Vec<Option<Value>>,
    labels: Vec<Option<Label>>,
    symbols: Vec<Option<SymbolId>>,
    sources: Vec<Option<SourceId>>,
    /// The copied instructions of the regions being copied.
    pending: Vec<Value>,
}

pub(super) fn compact(draft: &Function, invariants: &FxHashMap<Value, Value>) -> Function {
    let live = live_values(draft, invariants);
    let size = live.iter().filter(|&&live| live).count() + draft.params().len() + 1;
    let out = Function {
        // Few labels, constructs and symbols of a draft are dead, so this wastes little.
        labels: Arena::with_capacity(draft.label_count()),
        constructs: Arena::with_capacity(draft.construct_count()),
        symbols: Arena::with_capacity(draft.symbols.len()),
        ..Function::empty(draft.signature.clone(), size)
    };
    let mut compactor = Compactor {
        draft,
        invariants,
        live,
        out,
        values: vec![None; draft.size()],
        labels: vec![None; draft.label_count()],
        symbols: vec![None; draft.symbols.len()],
        sources: vec![None; draft.sources.len()],
        pending: Vec::with_capacity(size),
    };
    compactor.sources[0] = Some(id_at(0));
    let params: Values = draft.params().iter().map(|&param| compactor.inst(param)).collect();
    compactor.out.params = compactor.out.add_list(&params);
    compactor.out.body = compactor.region(draft.body());
    compactor.out
}

impl Compactor<'_> {
    fn region(&mut self, region: ValueList) -> ValueList {
        let start = self.pending.len();
        for &value in self.draft.list(region) {
            if self.live[index_of(value)] || self.draft.op(value).is_terminator() {
                let copy = self.inst(value);
                self.pending.push(copy);
            }
        }
        let copied = self.out.add_list(&self.pending[start..]);
        self.pending.truncate(start);
        copied
    }

    fn inst(&mut self, value: Value) -> Value {
        let inst = &self.draft.insts[value];
        let args = self.operands(value);
        let origin = self.origin(inst.origin);
        let copy = self.out.insts.alloc(Inst { args, origin, ..*inst });
        self.values[index_of(value)] = Some(copy);
        if let Op::Jump(_)
        | Op::Global(_)
        | Op::Element(_)
        | Op::Call(_)
        | Op::FormatId(_)
        | Op::Construct(_) = inst.op
        {
            self.out.insts[copy].op = self.renumbered(&inst.op);
        }
        copy
    }

    fn renumbered(&mut self, op: &Op) -> Op {
        let draft = self.draft;
        match *op {
            Op::Jump(label) => Op::Jump(self.label(label)),
            Op::Global(name) => Op::Global(self.symbol(name)),
            Op::Element(name) => Op::Element(self.symbol(name)),
            Op::Call(name) => Op::Call(self.symbol(name)),
            Op::FormatId(id) => Op::FormatId(self.out.formats.alloc(draft.format(id).clone())),
            Op::Construct(id) => {
                let construct = self.construct(draft.construct(id));
                Op::Construct(self.out.constructs.alloc(construct))
            }
            other => other,
        }
    }

    #[inline]
    fn operands(&mut self, value: Value) -> ValueList {
        let draft = self.draft;
        match (&draft.insts[value].op, draft.args(value)) {
            (&Op::Jump(label), args) => {
                let mut copies = Values::new();
                for (&arg, &param) in args.iter().zip(draft.label_params(label)) {
                    if self.live[index_of(param)] {
                        copies.push(self.operand(arg));
                    }
                }
                self.out.add_list(&copies)
            }
            // Most instructions are spared a list of their own.
            (_, []) => self.out.add_list(&[]),
            (_, &[only]) => {
                let copies = [self.operand(only)];
                self.out.add_list(&copies)
            }
            (_, &[first, second]) => {
                let copies = [self.operand(first), self.operand(second)];
                self.out.add_list(&copies)
            }
            (_, args) => {
                let copies: Values = args.iter().map(|&arg| self.operand(arg)).collect();
                self.out.add_list(&copies)
            }
        }
    }

    #[inline]
    fn operand(&mut self, value: Value) -> Value {
        self.values[index_of(value)].unwrap_or_else(|| self.uncopied_operand(value))
    }

    /// A floating value at its first use, or a parameter that never changes.
    fn uncopied_operand(&mut self, param: Value) -> Value {
        let value = settled(self.draft, self.invariants, param);
        self.out.has_stale_users |= value != param && self.draft.is_constant(value);
        self.values[index_of(value)].unwrap_or_else(|| {
            assert!(self.draft.is_floating(value), "a value is used before it is defined");
            self.inst(value)
        })
    }

    fn construct(&mut self, construct: &Construct) -> Construct {
        let exit = self.label(construct.exit());
        let copy = match construct {
            Construct::Block { body, .. } => Construct::Block { exit, body: self.region(*body) },
            Construct::If { then, otherwise, .. } => {
                Construct::If { exit, then: self.region(*then), otherwise: self.region(*otherwise) }
            }
            Construct::Switch { arms, .. } => {
                let entries: Vec<_> = arms.iter().map(|arm| Some(self.inst(arm.entry?))).collect();
                let arms = arms.iter().zip(entries).map(|(arm, entry)| {
                    if let Some(entry) = arm.entry {
                        self.params(self.draft.target(entry));
                    }
                    Arm { cases: arm.cases.clone(), entry, body: self.region(arm.body) }
                });
                Construct::Switch { exit, arms: arms.collect() }
            }
            Construct::Loop(repeated) => {
                let entry = self.inst(repeated.entry);
                let head = self.params(repeated.head);
                let body = self.region(repeated.body);
                let next = self.params(repeated.next);
                let continuing = self.region(repeated.continuing);
                Construct::Loop(Loop { exit, entry, head, body, next, continuing, ..*repeated })
            }
        };
        self.params(construct.exit());
        copy
    }

    /// Copies the live parameters of a label.
    fn params(&mut self, label: Label) -> Label {
        let mut params = Values::new();
        for &param in self.draft.label_params(label) {
            if self.live[index_of(param)] {
                params.push(self.inst(param));
            }
        }
        let copy = self.label(label);
        self.out.labels[copy].params = self.out.add_list(&params);
        copy
    }

    fn label(&mut self, label: Label) -> Label {
        *self.labels[index_of(label)]
            .get_or_insert_with(|| self.out.labels.alloc(LabelDef::default()))
    }

    fn symbol(&mut self, id: SymbolId) -> SymbolId {
        *self.symbols[index_of(id)]
            .get_or_insert_with(|| self.out.symbols.alloc(self.draft.symbol(id).clone()))
    }

    #[inline]
    fn origin(&mut self, origin: Origin) -> Origin {
        let source = self.sources[index_of(origin.source)];
        Origin { source: source.unwrap_or_else(|| self.source(origin.source)), ..origin }
    }

    fn source(&mut self, id: SourceId) -> SourceId {
        let OriginSource { function, inlined_at } = self.draft.sources[id].clone();
        let inlined_at = inlined_at.map(|call| self.origin(call));
        let copy = self.out.sources.alloc(OriginSource { function, inlined_at });
        self.sources[index_of(id)] = Some(copy);
        copy
    }
}
