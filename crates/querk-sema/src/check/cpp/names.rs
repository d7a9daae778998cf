//! What a name means, and the declarations that it leads to.

pub(super) mod declarations;
pub(super) mod dependence;
pub(super) mod late_overloads;
pub(super) mod local_types;
pub(super) mod lookup;
pub(super) mod site;
pub(super) mod variables;
