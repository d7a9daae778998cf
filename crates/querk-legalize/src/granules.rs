//! Finds, for each pointer, a power of two that divides its offset into its object.
//!
//! Offsets are then counted in these granules, so `p[i]` needs no multiplication and no shift to
//! become an index. Across calls and through memory they are counted in bytes.

use querk_ir::{ConvertOp, Function, Op, Value, index_of};

use crate::shortcut::{PLAIN_SCANS, spread};

/// The base-two logarithm of a granule.
pub(crate) type Granule = u8;

/// The size of the largest element: four 64-bit lanes. It is also the granule of offset zero.
pub(crate) const LARGEST: Granule = 5;

pub(crate) struct Granules(Vec<Granule>);

impl Granules {
    pub(crate) fn of(function: &Function, is_entry: bool) -> Granules {
        let mut granules = Granules(vec![LARGEST; function.size()]);
        if !is_entry {
            granules.0[..function.params().len()].fill(0);
        }
        let mut scans = 0;
        while granules.scan(function) {
            scans += 1;
            if scans == PLAIN_SCANS {
                spread(function, |from, to| granules.lower(to, granules.get(from)));
            }
        }
        granules
    }

    pub(crate) fn get(&self, pointer: Value) -> Granule {
        self.0[index_of(pointer)]
    }

    /// Returns whether that has changed the pointer's granule.
    fn lower(&mut self, pointer: Value, at_most: Granule) -> bool {
        let own = &mut self.0[index_of(pointer)];
        std::mem::replace(own, at_most.min(*own)) > at_most
    }

    /// Returns whether a loop's parameter changed, so that another scan is due.
    fn scan(&mut self, function: &Function) -> bool {
        let mut is_stale = false;
        for (value, inst) in function.values() {
            let args = function.args(value);
            self.0[index_of(value)] = match inst.op {
                Op::Jump(label) => {
                    for (&param, &arg) in function.label_params(label).iter().zip(args) {
                        is_stale |= self.lower(param, self.get(arg)) && param < value;
                    }
                    continue;
                }
                _ if !inst.ty.is_handle() => continue,
                Op::PtrAdd { stride, .. } => {
                    let index_zeros = function.constant(args[1]).map_or(0, u64::trailing_zeros);
                    self.get(args[0]).min((stride.trailing_zeros() + index_zeros) as Granule)
                }
                Op::Select => self.get(args[1]).min(self.get(args[2])),
                Op::Convert(ConvertOp::SpaceCast) => self.get(args[0]),
                Op::Load(_) | Op::Call(_) | Op::Convert(_) => 0,
                _ => continue,
            };
        }
        is_stale
    }
}
