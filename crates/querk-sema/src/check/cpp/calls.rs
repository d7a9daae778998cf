//! Choosing a function for a call or an operator, and converting its arguments.

pub(super) mod conversions;
pub(super) mod function_pointers;
pub(super) mod heads;
pub(super) mod operators;
pub(super) mod overloads;
pub(super) mod ranks;
pub(super) mod resolution;
