//! Refuses what depends on addresses that logical addressing does not have.
//!
//! There a pointer's bits only name an object of this launch. So a kernel cannot follow a pointer that
//! the host or another launch made, and it cannot tell whether two arguments are one buffer.

mod flows;
mod graph;
mod lasting;

use querk_ir::{BinaryOp, CompareOp, Op};

use self::flows::{Flows, ValueSite};
use self::graph::OriginGraph;
pub(crate) use self::lasting::{check_lasting, has_buffer_address};
use crate::objects::ObjectId;
use crate::provenance::Provenance;
use crate::{KernelAbi, Refusal, RefusalReason};

pub(crate) fn check(provenance: &Provenance<'_>, abi: &KernelAbi) -> Result<(), Refusal> {
    let flows = Flows::new(provenance);
    let objects = &provenance.objects;
    let escaped =
        objects.iter().filter(|&(id, object)| object.escapes && objects.is_buffer_argument(id));
    let integers_may_be_addresses = escaped.count() > 1;

    // Each instruction to check, with the pointer that it follows or the two values that it compares.
    let (mut accesses, mut comparisons) = (Vec::new(), Vec::new());
    for site in flows.sites() {
        let (function, args) = (flows.function(site), flows.args(site));
        let is_pointer = || function.ty(args[0]).space().is_some();
        let followed = match function.op(site.value) {
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Zero { .. } => &args[..1],
            Op::Copy { .. } => args,
            Op::Compare(_) | Op::PtrDiff | Op::Binary(BinaryOp::Sub, _)
                if is_pointer() || integers_may_be_addresses && function.ty(args[0]).is_int() =>
            {
                if args.iter().all(|&arg| !function.is_constant(arg)) {
                    comparisons.push((site, [site.at(args[0]), site.at(args[1])]));
                }
                continue;
            }
            _ => continue,
        };
        let pointers = followed.iter().map(|&pointer| site.at(pointer));
        accesses.extend(pointers.filter(|&it| flows.pointee(it).is_address()).map(|it| (site, it)));
    }

    let roots = accesses.iter().map(|it| it.1).chain(comparisons.iter().flat_map(|it| it.1));
    let graph = OriginGraph::behind(roots, &flows, abi);
    let refuse =
        |reason: RefusalReason, site: ValueSite| Err(reason.at(flows.function(site), site.value));
    if let Some(&(site, _)) = accesses.iter().find(|&&(_, pointer)| graph.may_be_foreign(pointer)) {
        return refuse(RefusalReason::HostPointer, site);
    }
    for (site, [left, right]) in comparisons {
        let [of_left, of_right] = [left, right].map(|it| graph.objects(it));
        let is_pointer = flows.function(left).ty(left.value).is_handle();
        let is_real = |objects: &[ObjectId]| objects.iter().any(|&it| it != ObjectId::NULL);
        if is_pointer
            && (graph.may_be_foreign(left) && is_real(of_right)
                || graph.may_be_foreign(right) && is_real(of_left))
        {
            return refuse(RefusalReason::HostPointer, site);
        }
        let may_be_one_buffer =
            of_left.iter().any(|&a| of_right.iter().any(|&b| provenance.may_be_one_buffer(a, b)));
        // Of two pointers in memory, C lets only those into one object be ordered or subtracted.
        let is_within_one = of_left == of_right
            && [left, right].iter().all(|&it| flows.pointee(it).is_address())
            && !matches!(
                flows.function(site).op(site.value),
                Op::Compare(CompareOp::Eq | CompareOp::Ne)
            );
        if may_be_one_buffer && !is_within_one && !flows.are_into_one_object(left, right) {
            return refuse(RefusalReason::ComparedBuffers, site);
        }
    }
    Ok(())
}
