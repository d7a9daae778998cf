//! Finds where the number that stands for a buffer's address may be seen outside the launch.

use querk_ir::{ConvertOp, Op};
use rustc_hash::FxHashSet;

use super::flows::{Flows, ValueSite};
use super::graph::OriginGraph;
use crate::objects::{ObjectId, ObjectKind, Objects};
use crate::provenance::Provenance;
use crate::{KernelAbi, Refusal, RefusalReason};

fn has_escaped_buffer(objects: &Objects) -> bool {
    objects.iter().any(|(id, object)| object.escapes && objects.is_buffer_argument(id))
}

/// Whether a pointer into a buffer is in memory or in an integer at any time, or a pointer that was
/// in memory, and so may be the host's, becomes an integer.
pub(crate) fn has_buffer_address(provenance: &Provenance<'_>) -> bool {
    has_escaped_buffer(&provenance.objects)
        || provenance.reached.iter().map(|&it| &provenance.instances[it]).any(|instance| {
            let function = provenance.function(instance);
            function.values().any(|(value, inst)| {
                inst.op == Op::Convert(ConvertOp::PtrToInt)
                    && instance.pointee(function.args(value)[0]).is_address()
            })
        })
}

/// Refuses a kernel that may leave a buffer's address in a buffer or a program-scope variable.
pub(crate) fn check_lasting(provenance: &Provenance<'_>, abi: &KernelAbi) -> Result<(), Refusal> {
    let objects = &provenance.objects;
    if !has_escaped_buffer(objects) {
        return Ok(());
    }
    let flows = Flows::new(provenance);
    let op = |site: ValueSite| flows.function(site).op(site.value);
    let operand = |site: ValueSite, position: usize| site.at(flows.args(site)[position]);
    // An array of numbers beside a pointer seems to overlap it, so numbers count only in a kernel
    // that makes some from pointers.
    let counts_numbers = flows.sites().any(|it| op(it) == Op::Convert(ConvertOp::PtrToInt));
    let is_suspect = |&site: &ValueSite| match (op(site), flows.args(site)) {
        (Op::Store(_) | Op::Atomic(..), &[_, .., new]) => {
            let ty = flows.function(site).ty(new);
            ty.is_handle() || counts_numbers && ty.is_int()
        }
        _ => false,
    };
    let stored = |site: ValueSite| operand(site, flows.args(site).len() - 1);
    let mut writes: Vec<ValueSite> = flows.sites().filter(is_suspect).collect();
    let graph = OriginGraph::behind(writes.iter().map(|&it| stored(it)), &flows, abi);
    writes.retain(|&it| graph.objects(stored(it)).iter().any(|&id| objects.is_buffer_argument(id)));

    let lasts = |&id: &ObjectId| {
        objects.is_buffer_argument(id) || matches!(objects.kind(id), ObjectKind::Data(_))
    };
    let mut copies: Vec<_> =
        flows.sites().filter(|&it| matches!(op(it), Op::Copy { .. })).collect();
    let mut holders = FxHashSet::default();
    while !writes.is_empty() {
        for site in writes {
            let written = graph.candidates(operand(site, 0));
            if written.iter().any(lasts) {
                return Err(RefusalReason::LastingPointer.at(flows.function(site), site.value));
            }
            holders.extend(written);
        }
        (writes, copies) = copies.into_iter().partition(|&copy| {
            graph.candidates(operand(copy, 1)).iter().any(|source| holders.contains(source))
        });
    }
    Ok(())
}
