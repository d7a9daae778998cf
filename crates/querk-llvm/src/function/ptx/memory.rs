//! PTX's loads, stores and fences, on global and generic addresses.

use querk_ir::{Access, Op, Space, Type};

use super::PtxReader;
use super::syntax::{PtxOperand, Statement};
use crate::function::memory::ALL_MEMORY;

/// These only say how to cache.
const HINTS: &str = "global v2 v4 nc ca cs lu wb weak L1::no_allocate L1::evict_first L1::evict_last \
    L1::evict_normal L2::64B L2::128B L2::256B cta gpu sys";
/// With these, another block may be at the other end.
const SHARING: &str = "volatile cg cv wt relaxed acquire release";

impl<'p> PtxReader<'p, '_, '_, '_> {
    pub(super) fn memory(&mut self, statement: &Statement<'p>) -> Option<()> {
        let (values, &PtxOperand::Address(base, offset)) =
            (match (statement.name, &statement.operands[..]) {
                ("prefetch" | "prefetchu", _) => return Some(()),
                ("membar" | "fence", []) => {
                    self.fence();
                    return Some(());
                }
                ("ld", [values, address]) | ("st", [address, values]) => (values, address),
                _ => return None,
            })
        else {
            return None;
        };
        let own = statement.ty().filter(|it| !it.ty.is_bool())?;
        if !statement.has_only(&format!("{HINTS} {SHARING}")) || self.guard.is_some() {
            return None;
        }
        let mut pointer = *self.registers.get(base)?;
        if self.b().ty(pointer) == Type::I64 {
            let space = if statement.has("global") { Space::Global } else { Space::Generic };
            pointer = self.b().rehandle(pointer, Type::Ptr(space));
        }
        self.b().ty(pointer).space().filter(|it| statement.name == "ld" || !it.is_read_only())?;
        let size = own.ty.bytes(0);
        let volatile = SHARING.split(' ').any(|it| statement.has(it));
        let access = Access { volatile, ..Access::aligned(size) };
        let values =
            if let PtxOperand::List(list) = values { list } else { std::slice::from_ref(values) };

        if statement.has("release") {
            self.fence();
        }
        for (at, operand) in (0..).zip(values) {
            let place = self.b().ptr_offset(pointer, offset.wrapping_add(at * i64::from(size)));
            if statement.name == "ld" {
                let value = self.b().load(own.ty, place, access);
                self.write(operand, value, own.is_signed)?;
            } else {
                let value = self.read(operand, own.ty)?;
                self.b().store(place, value, access);
            }
        }
        if statement.has("acquire") {
            self.fence();
        }
        Some(())
    }

    fn fence(&mut self) {
        self.b().inst(Op::Fence(ALL_MEMORY), Type::Void, &[]);
    }
}
