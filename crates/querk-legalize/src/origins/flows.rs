//! Follows values backward through jumps and calls, but not through memory.

use std::cell::OnceCell;
use std::sync::Arc;

use num_integer::gcd;
use querk_analysis::Tree;
use querk_ir::{ConvertOp, Function, Global, Op, Space, Value, ValueList, index_of};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::KernelAbi;
use crate::provenance::{Pointee, Provenance};

/// A value in one instance of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ValueSite {
    instance: usize,
    pub(super) value: Value,
}

impl ValueSite {
    pub(super) fn at(self, value: Value) -> ValueSite {
        ValueSite { value, ..self }
    }
}

/// The offsets that a pointer may have in its object: `offset`, plus any multiple of `stride`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct OffsetSet {
    pub(super) offset: i64,
    pub(super) stride: u64,
}

impl OffsetSet {
    pub(super) const ANY: OffsetSet = OffsetSet { offset: 0, stride: 1 };

    /// Whether `bytes` here may overlap `other_bytes` at `other`.
    pub(super) fn overlaps(self, bytes: u32, other: OffsetSet, other_bytes: u32) -> bool {
        let distance = i128::from(other.offset) - i128::from(self.offset);
        let (ahead, behind) = match i128::from(gcd(self.stride, other.stride)) {
            0 => return -i128::from(other_bytes) < distance && distance < bytes.into(),
            stride => (distance.rem_euclid(stride), (-distance).rem_euclid(stride)),
        };
        ahead < bytes.into() || behind < other_bytes.into()
    }

    /// Whether accesses of this size here may cover the whole object.
    pub(super) fn is_dense(self, bytes: u32) -> bool {
        (1..=bytes.into()).contains(&self.stride)
    }
}

/// What is worked out for a function when it is first needed.
struct Index {
    tree: Tree,
    /// The loads of a place that the same work-item has surely stored to.
    reloads: FxHashSet<Value>,
}

impl Index {
    fn of(function: &Function) -> Index {
        let mut index = Index { tree: Tree::of(function), reloads: FxHashSet::default() };
        index.find_reloads(function, function.body(), &mut FxHashSet::default());
        index
    }

    /// `stored` has the pointer and the size of each store that always comes before the region.
    fn find_reloads(
        &mut self,
        function: &Function,
        region: ValueList,
        stored: &mut FxHashSet<(Value, u32)>,
    ) {
        let bytes = |value| function.ty(value).bytes(function.signature.pointer_bytes);
        let mut added = Vec::new();
        for &value in function.list(region) {
            match (function.op(value), function.args(value)) {
                (Op::Store(_), &[pointer, new]) if stored.insert((pointer, bytes(new))) => {
                    added.push((pointer, bytes(new)));
                }
                (Op::Load(_), &[pointer]) if stored.contains(&(pointer, bytes(value))) => {
                    self.reloads.insert(value);
                }
                (Op::Construct(id), _) => {
                    for inner in function.construct(id).regions() {
                        self.find_reloads(function, inner, stored);
                    }
                }
                _ => {}
            }
        }
        for store in added {
            stored.remove(&store);
        }
    }
}

pub(super) struct Flows<'a> {
    pub(super) provenance: &'a Provenance<'a>,
    /// The calls of each instance.
    callers: Vec<Vec<ValueSite>>,
    indices: Vec<OnceCell<Index>>,
    stored_pointers: OnceCell<Option<Vec<ValueSite>>>,
}

impl<'a> Flows<'a> {
    pub(super) fn new(provenance: &'a Provenance<'a>) -> Self {
        let mut callers = vec![Vec::new(); provenance.instances.len()];
        for &instance in &provenance.reached {
            for (&value, &callee) in &provenance.instances[instance].callees {
                callers[callee].push(ValueSite { instance, value });
            }
        }
        let indices = provenance.program.functions.iter().map(|_| OnceCell::new()).collect();
        Flows { provenance, callers, indices, stored_pointers: OnceCell::new() }
    }

    /// Every value of every instance that the kernel reaches.
    pub(super) fn sites(&self) -> impl Iterator<Item = ValueSite> {
        self.provenance.reached.iter().flat_map(|&instance| {
            let function = self.provenance.function(&self.provenance.instances[instance]);
            function.values().map(move |(value, _)| ValueSite { instance, value })
        })
    }

    pub(super) fn function(&self, site: ValueSite) -> &'a Function {
        self.provenance.function(&self.provenance.instances[site.instance])
    }

    pub(super) fn args(&self, site: ValueSite) -> &'a [Value] {
        self.function(site).args(site.value)
    }

    pub(super) fn pointee(&self, site: ValueSite) -> Pointee {
        self.provenance.instances[site.instance].pointee(site.value)
    }

    fn index(&self, site: ValueSite) -> &Index {
        let position = self.provenance.instances[site.instance].function;
        self.indices[position].get_or_init(|| Index::of(self.function(site)))
    }

    pub(super) fn is_reload(&self, site: ValueSite) -> bool {
        self.index(site).reloads.contains(&site.value)
    }

    fn is_function_param(&self, site: ValueSite) -> bool {
        index_of(site.value) < self.function(site).params().len()
    }

    /// The values of which this is one: a selection's arms, or what jumps, calls or returns send.
    pub(super) fn choices(&self, site: ValueSite) -> Option<Vec<ValueSite>> {
        match self.function(site).op(site.value) {
            Op::Select => Some(self.args(site)[1..].iter().map(|&arm| site.at(arm)).collect()),
            Op::Param if self.is_function_param(site) => {
                let calls = &self.callers[site.instance];
                let passed = |call: &ValueSite| call.at(self.args(*call)[index_of(site.value)]);
                (!calls.is_empty()).then(|| calls.iter().map(passed).collect())
            }
            Op::Param => {
                let sent = self.index(site).tree.incoming(self.function(site), site.value);
                Some(sent.map(|arg| site.at(arg)).collect())
            }
            Op::Call(_) => {
                let instance = self.provenance.instances[site.instance].callees[&site.value];
                let callee = self.provenance.function(&self.provenance.instances[instance]);
                let returns = callee.values().filter(|(_, inst)| inst.op == Op::Return);
                let results = returns.flat_map(|(value, _)| callee.args(value));
                Some(results.map(|&value| ValueSite { instance, value }).collect())
            }
            _ => None,
        }
    }

    /// Every pointer of this launch that a load may give. None if some get into memory another way.
    fn stored_pointers(&self) -> Option<&[ValueSite]> {
        let find = || {
            let mut stored = Vec::new();
            for site in self.sites() {
                match (self.function(site).op(site.value), self.args(site)) {
                    (Op::Convert(ConvertOp::PtrToInt), _) => return None,
                    (Op::Store(_), &[_, new]) if self.function(site).ty(new).is_handle() => {
                        stored.push(site.at(new))
                    }
                    _ => {}
                }
            }
            let lasts = |global: &Arc<Global>| {
                global.space == Space::Global || !global.relocations.is_empty()
            };
            (!self.provenance.program.globals.values().any(lasts)).then_some(stored)
        };
        self.stored_pointers.get_or_init(find).as_deref()
    }

    pub(super) fn slot(&self, pointer: ValueSite, abi: &KernelAbi) -> OffsetSet {
        let (mut start, mut stride) = (None, 0);
        // Each value on the way, with how far the pointer is beyond it.
        let (mut pending, mut seen) = (vec![(pointer, 0i64)], FxHashMap::default());
        while let Some((site, offset)) = pending.pop() {
            if let Some(earlier) = seen.insert(site, offset) {
                stride = gcd(stride, offset.abs_diff(earlier));
                continue;
            }
            let (function, args) = (self.function(site), self.args(site));
            let in_object = match function.op(site.value) {
                Op::PtrAdd { stride: step, .. } => {
                    let index = function.signed_constant(args[1]);
                    stride = gcd(stride, if index.is_some() { 0 } else { step.into() });
                    let moved = index.unwrap_or(0).wrapping_mul(step.into());
                    pending.push((site.at(args[0]), offset.wrapping_add(moved)));
                    continue;
                }
                Op::Convert(ConvertOp::SpaceCast) => {
                    pending.push((site.at(args[0]), offset));
                    continue;
                }
                _ if let Some(choices) = self.choices(site) => {
                    pending.extend(choices.into_iter().map(|choice| (choice, offset)));
                    continue;
                }
                Op::Const(_) | Op::Undef => continue,
                Op::Load(_) if let Some(stored) = self.stored_pointers() => {
                    pending.extend(stored.iter().map(|&pointer| (pointer, offset)));
                    continue;
                }
                Op::Load(_) | Op::Convert(_) => return OffsetSet::ANY,
                Op::Global(name) => abi.data.place_of(function.symbol(name)).map_or(0, |it| it.1),
                _ => 0,
            };
            let offset = offset.wrapping_add(in_object.into());
            stride = gcd(stride, offset.abs_diff(*start.get_or_insert(offset)));
        }
        OffsetSet { offset: start.unwrap_or(0), stride }
    }

    /// Whether two pointers, or their integers, are into the same object whichever that is.
    pub(super) fn are_into_one_object(&self, left: ValueSite, right: ValueSite) -> bool {
        // A pair that comes up again, around a loop, holds if all the others do.
        let (mut pending, mut assumed) = (vec![(left, right)], FxHashSet::default());
        while let Some((left, right)) = pending.pop() {
            let [left, right] = [left, right].map(|it| self.base(it));
            let (earlier, later) =
                if left.value < right.value { (left, right) } else { (right, left) };
            let is_known = matches!(self.pointee(left), Pointee::One(_))
                && self.pointee(left) == self.pointee(right);
            if left == right || is_known || !assumed.insert((earlier, later)) {
                continue;
            }
            match (self.choices(earlier), self.choices(later)) {
                (Some(first), Some(second)) if self.are_chosen_together(earlier, later) => {
                    pending.extend(first.into_iter().zip(second));
                }
                (_, Some(choices)) if choices.iter().all(|it| it.instance == earlier.instance) => {
                    pending.extend(choices.into_iter().map(|choice| (earlier, choice)));
                }
                _ => return false,
            }
        }
        true
    }

    fn base(&self, mut site: ValueSite) -> ValueSite {
        while let Op::PtrAdd { .. } | Op::Convert(ConvertOp::SpaceCast | ConvertOp::PtrToInt) =
            self.function(site).op(site.value)
        {
            site = site.at(self.args(site)[0]);
        }
        site
    }

    /// Both are of one instance.
    fn are_chosen_together(&self, left: ValueSite, right: ValueSite) -> bool {
        let function = self.function(left);
        match (function.op(left.value), function.op(right.value)) {
            (Op::Select, Op::Select) => self.args(left)[0] == self.args(right)[0],
            // The function's own parameters have no label.
            (Op::Param, Op::Param) => {
                let label = |it: ValueSite| self.index(it).tree.label_of(it.value).map(|it| it.0);
                label(left) == label(right)
            }
            _ => false,
        }
    }
}
