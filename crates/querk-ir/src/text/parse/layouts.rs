//! The text does not say what an imported type holds, so its uses must agree with each other.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{Op, Type};

#[derive(Default)]
pub(super) struct SeenTypes(FxHashMap<Type, SeenMembers>);

#[derive(Default)]
struct SeenMembers {
    members: BTreeMap<u32, Type>,
    /// Whether a whole aggregate has been seen, so that there are no other members.
    is_complete: bool,
}

impl SeenTypes {
    /// Whether this instruction agrees with those before it.
    pub(super) fn admit(&mut self, op: Op, ty: Type, args: &[Type]) -> bool {
        match (op, args) {
            (Op::Member(index), &[whole]) => self.0.entry(whole).or_default().admit(index, ty),
            (Op::Replace(index), &[whole, member]) => {
                whole == ty && self.0.entry(whole).or_default().admit(index, member)
            }
            (Op::Aggregate { .. }, members) => {
                let layout = self.0.entry(ty).or_default();
                let agrees = (0..).zip(members).all(|(index, &it)| layout.admit(index, it));
                layout.is_complete = true;
                agrees && layout.members.len() == members.len()
            }
            _ => true,
        }
    }
}

impl SeenMembers {
    fn admit(&mut self, index: u32, ty: Type) -> bool {
        let may_exist = !self.is_complete || self.members.contains_key(&index);
        may_exist && *self.members.entry(index).or_insert(ty) == ty
    }
}
