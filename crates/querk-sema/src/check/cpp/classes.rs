//! Classes and enums: their definitions, bases, layouts and members.

pub(super) mod bases;
pub(super) mod bit_fields;
pub(super) mod definition;
pub(super) mod enums;
pub(super) mod inheritance;
pub(super) mod layouts;
pub(super) mod member_pointers;
pub(super) mod traits;
pub(super) mod virtuals;
