//! The life of an object: how it is made, copied, returned and destroyed.

pub(super) mod categories;
pub(super) mod constructors;
pub(super) mod copies;
pub(super) mod destructors;
pub(super) mod lifetimes;
pub(super) mod results;
pub(super) mod subobjects;
pub(super) mod temporaries;
