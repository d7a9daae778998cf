//! Where the bits of some pointers and integers come from, through memory too.
//!
//! The order of accesses is ignored: a load may give whatever any store puts in its place.

use indexmap::IndexSet;
use querk_ir::{BinaryOp, ConvertOp, Op, Space, Type};
use querk_target::KnownArgument;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::flows::{Flows, OffsetSet, ValueSite};
use crate::KernelAbi;
use crate::addresses::PAGE;
use crate::data::BufferKind;
use crate::objects::{ObjectId, ObjectKind};
use crate::provenance::ObjectSet;

/// Bytes of an object, as a load sees them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LoadedBytes {
    object: ObjectId,
    slot: OffsetSet,
    bytes: u32,
    is_read_as_pointer: bool,
    /// They may still be as they were before the launch.
    may_be_initial: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum OriginNode {
    Value(ValueSite),
    Cell(LoadedBytes),
}

/// A store, an atomic or a copy.
#[derive(Clone, Copy)]
struct Write {
    site: ValueSite,
    slot: OffsetSet,
    bytes: u32,
}

#[derive(Default)]
struct NodeFacts {
    sources: Vec<usize>,
    users: Vec<usize>,
    /// The objects, sorted, whose addresses of this launch it may hold. See [`OriginGraph::stand_in`].
    objects: ObjectSet,
    /// It may hold what the host gave.
    is_from_host: bool,
    /// It may hold what the host gave, and that may be an address.
    is_foreign: bool,
}

pub(super) struct OriginGraph<'a> {
    flows: &'a Flows<'a>,
    abi: &'a KernelAbi,
    nodes: IndexSet<OriginNode, FxBuildHasher>,
    facts: Vec<NodeFacts>,
    /// By the object that they may write. It is filled on first use.
    writes: Option<FxHashMap<ObjectId, Vec<Write>>>,
    first_variable: Option<ObjectId>,
}

fn is_variable(kind: &ObjectKind) -> bool {
    matches!(kind, ObjectKind::Alloca(..) | ObjectKind::Global(_))
}

/// Whether the host may have put an address in these bytes of an argument.
fn may_hold_address(argument: Option<KnownArgument>, slot: OffsetSet, bytes: u32) -> bool {
    let Some(KnownArgument::Bytes { large_words, .. }) = argument else { return true };
    let period = KnownArgument::WORD_PERIOD;
    let mut large = (0..period).filter(|index| large_words >> index & 1 != 0);
    large.any(|index| {
        slot.overlaps(
            bytes,
            OffsetSet { offset: (4 * index).into(), stride: (4 * period).into() },
            4,
        )
    })
}

impl<'a> OriginGraph<'a> {
    pub(super) fn behind(
        roots: impl Iterator<Item = ValueSite>,
        flows: &'a Flows<'a>,
        abi: &'a KernelAbi,
    ) -> Self {
        let nodes = roots.map(OriginNode::Value).collect();
        let objects = &flows.provenance.objects;
        let first_variable =
            objects.iter().map(|it| it.0).find(|&it| is_variable(objects.kind(it)));
        let mut graph =
            OriginGraph { flows, abi, nodes, facts: Vec::new(), writes: None, first_variable };
        while let Some(&node) = graph.nodes.get_index(graph.facts.len()) {
            let mut facts = NodeFacts::default();
            let sources = match node {
                OriginNode::Value(site) => graph.sources_of_value(site, &mut facts),
                OriginNode::Cell(cell) => graph.sources_of_cell(cell, &mut facts),
            };
            facts.sources = sources.into_iter().map(|it| graph.nodes.insert_full(it).0).collect();
            graph.facts.push(facts);
        }
        for user in 0..graph.facts.len() {
            for source in graph.facts[user].sources.clone() {
                graph.facts[source].users.push(user);
            }
        }
        graph.spread_objects();
        graph.spread_foreign_bits();
        graph
    }

    fn of(&self, root: ValueSite) -> &NodeFacts {
        &self.facts[self.nodes.get_index_of(&OriginNode::Value(root)).expect("it is a root")]
    }

    pub(super) fn objects(&self, root: ValueSite) -> &[ObjectId] {
        &self.of(root).objects
    }

    /// Whether the value may be an address that this launch did not make.
    pub(super) fn may_be_foreign(&self, root: ValueSite) -> bool {
        let facts = self.of(root);
        facts.is_foreign || facts.is_from_host && facts.objects.is_empty()
    }

    fn sources_of_value(&self, site: ValueSite, facts: &mut NodeFacts) -> Vec<OriginNode> {
        let (flows, provenance) = (self.flows, self.flows.provenance);
        let (function, args) = (flows.function(site), flows.args(site));
        let ty = function.ty(site.value);
        if ty.is_handle() && !flows.pointee(site).is_address() {
            let members = provenance.members(flows.pointee(site));
            facts.objects = members.into_iter().map(|it| self.stand_in(it)).collect();
            facts.objects.sort_unstable();
            facts.objects.dedup();
            return Vec::new();
        }
        if let Some(choices) = flows.choices(site) {
            return choices.into_iter().map(OriginNode::Value).collect();
        }
        let is_address = |&arg| function.op(arg) == Op::Convert(ConvertOp::PtrToInt);
        let carried = match function.op(site.value) {
            Op::Param => {
                facts.is_from_host = true;
                facts.is_foreign = may_hold_address(
                    provenance.known(provenance.ordinal_of(site.value)),
                    OffsetSet::ANY,
                    1,
                );
                &[]
            }
            Op::Image(_) => {
                (facts.is_from_host, facts.is_foreign) = (true, true);
                &[]
            }
            Op::Load(_) | Op::Atomic(..) => {
                let bytes = ty.bytes(function.signature.pointer_bytes);
                let slot = flows.slot(site.at(args[0]), self.abi);
                let (is_read_as_pointer, may_be_initial) = (ty.is_handle(), !flows.is_reload(site));
                let cell = |object| {
                    OriginNode::Cell(LoadedBytes {
                        object,
                        slot,
                        bytes,
                        is_read_as_pointer,
                        may_be_initial,
                    })
                };
                return self.candidates(site.at(args[0])).into_iter().map(cell).collect();
            }
            // A distance or an alignment is no address.
            Op::Binary(BinaryOp::Sub, _) if args.iter().all(is_address) => &[],
            Op::Binary(BinaryOp::And | BinaryOp::URem, _)
                if function.constant(args[1]).is_some_and(|it| it < PAGE) =>
            {
                &[]
            }
            Op::Compare(_) | Op::PtrDiff | Op::IsIn(_) => &[],
            Op::PtrAdd { .. } => &args[..1],
            _ => args,
        };
        carried.iter().map(|&arg| OriginNode::Value(site.at(arg))).collect()
    }

    /// No refusal depends on which of the kernel's own variables a pointer is into, so the first of
    /// them stands for all. The sets of objects then stay small, however many variables there are.
    fn stand_in(&self, object: ObjectId) -> ObjectId {
        let is_variable = is_variable(self.flows.provenance.objects.kind(object));
        self.first_variable.filter(|_| is_variable).unwrap_or(object)
    }

    pub(super) fn candidates(&self, pointer: ValueSite) -> ObjectSet {
        let ty = self.flows.function(pointer).ty(pointer.value);
        self.flows.provenance.candidates(self.flows.pointee(pointer), ty)
    }

    fn find_writes(&self) -> FxHashMap<ObjectId, Vec<Write>> {
        let mut writes = FxHashMap::<_, Vec<_>>::default();
        for site in self.flows.sites() {
            let (function, args) = (self.flows.function(site), self.flows.args(site));
            let bytes = match (function.op(site.value), args) {
                (Op::Store(_) | Op::Atomic(..), &[_, new, ..]) => {
                    function.ty(new).bytes(function.signature.pointer_bytes)
                }
                (Op::Copy { size, .. }, _) => size,
                _ => continue,
            };
            let write = Write { site, slot: self.flows.slot(site.at(args[0]), self.abi), bytes };
            for object in self.candidates(site.at(args[0])) {
                writes.entry(object).or_default().push(write);
            }
        }
        writes
    }

    fn sources_of_cell(&mut self, cell: LoadedBytes, facts: &mut NodeFacts) -> Vec<OriginNode> {
        let (flows, provenance) = (self.flows, self.flows.provenance);
        if let ObjectKind::Param(ordinal) = *provenance.objects.kind(cell.object) {
            facts.is_from_host = cell.may_be_initial
                && provenance.objects[cell.object].space() != Some(Space::Local);
            facts.is_foreign = facts.is_from_host
                && may_hold_address(provenance.known(ordinal), cell.slot, cell.bytes);
        }
        if self.writes.is_none() {
            self.writes = Some(self.find_writes());
        }
        let all = self.writes.iter().filter_map(|writes| writes.get(&cell.object)).flatten();
        let mut writes: Vec<&Write> =
            all.filter(|it| it.slot.overlaps(it.bytes, cell.slot, cell.bytes)).collect();

        // An array of numbers beside a pointer seems to overlap it, and so does any number where the
        // offset is unknown. Such numbers count only if the pointer can have come no other way.
        let written_type = |write: &Write| flows.function(write.site).ty(flows.args(write.site)[1]);
        let is_likely = |write: &Write| {
            written_type(write).is_handle()
                || !write.slot.is_dense(write.bytes) && cell.slot != OffsetSet::ANY
        };
        if cell.is_read_as_pointer
            && writes.iter().any(|it| matches!(written_type(it), Type::Ptr(_)))
        {
            writes.retain(|it| is_likely(it));
        }
        let mut sources = Vec::new();
        for &Write { site, .. } in writes {
            let written = site.at(flows.args(site)[1]);
            if let Op::Copy { .. } = flows.function(site).op(site.value) {
                let copied = |object| {
                    OriginNode::Cell(LoadedBytes {
                        object,
                        slot: OffsetSet::ANY,
                        may_be_initial: true,
                        ..cell
                    })
                };
                sources.extend(self.candidates(written).into_iter().map(copied));
            } else {
                sources.push(OriginNode::Value(written));
            }
        }
        sources
    }

    fn spread_objects(&mut self) {
        let mut pending: Vec<usize> = (0..self.facts.len()).collect();
        while let Some(source) = pending.pop() {
            let objects = self.facts[source].objects.clone();
            for at in 0..self.facts[source].users.len() {
                let user = self.facts[source].users[at];
                let own = &mut self.facts[user].objects;
                if !objects.iter().all(|object| own.contains(object)) {
                    own.extend_from_slice(&objects);
                    own.sort_unstable();
                    own.dedup();
                    pending.push(user);
                }
            }
        }
    }

    /// Program-scope variables outlast the launch, and only their own addresses do so too.
    fn holds_earlier_pointers(&self, node: usize) -> bool {
        let provenance = self.flows.provenance;
        let is_lasting = |&object: &ObjectId| {
            matches!(provenance.objects.kind(object), ObjectKind::Null | ObjectKind::Data(_))
        };
        matches!(self.nodes[node], OriginNode::Cell(LoadedBytes { object, may_be_initial: true, .. })
            if *provenance.objects.kind(object) == ObjectKind::Data(BufferKind::Variables))
            && provenance.arguments.is_none()
            && (self.abi.inherits_pointers || !self.facts[node].objects.iter().all(is_lasting))
    }

    fn spread_foreign_bits(&mut self) {
        for node in 0..self.facts.len() {
            if self.holds_earlier_pointers(node) {
                (self.facts[node].is_from_host, self.facts[node].is_foreign) = (true, true);
            }
        }
        let mut pending: Vec<usize> =
            (0..self.facts.len()).filter(|&it| self.facts[it].is_from_host).collect();
        while let Some(source) = pending.pop() {
            let NodeFacts { is_foreign, ref objects, .. } = self.facts[source];
            let is_only_number = objects.is_empty();
            for at in 0..self.facts[source].users.len() {
                let user = self.facts[source].users[at];
                // What is added to an address of this launch is an offset, wherever it comes from.
                let is_offset = is_only_number
                    && !self.facts[user].objects.is_empty()
                    && matches!(self.nodes[user], OriginNode::Value(site)
                        if matches!(self.flows.function(site).op(site.value), Op::Binary(..)));
                let facts = &mut self.facts[user];
                if !is_offset && (!facts.is_from_host || is_foreign && !facts.is_foreign) {
                    facts.is_from_host = true;
                    facts.is_foreign |= is_foreign;
                    pending.push(user);
                }
            }
        }
    }
}
