//! The expressions and statements that C++ adds or changes.

pub(super) mod bindings;
pub(super) mod conditional;
pub(super) mod constants;
pub(super) mod expressions;
pub(super) mod lambdas;
pub(super) mod ranges;
pub(super) mod statements;
