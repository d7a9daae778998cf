//! The polyhedral model of a function: integer sets, static control parts and dependences.
//!
//! Internal to querk: the API may change in any release.

mod dependences;
mod domain;
mod isl;
mod polynomial;
mod scop;
pub mod sets;
mod system;

pub use dependences::{Conflicts, Dependence, DependenceKind, Instance, Order, Trust};
pub use domain::{Constraint, Domain};
pub use isl::{IslPrinter, scops_text};
pub use polynomial::{Monomial, Polynomial, Var};
pub use scop::{
    Array, ArrayAccess, ModelVariable, Obstacle, Rejection, ScalarAccess, Scop, Scops, Statement,
    SubscriptBounds, TexelAccess,
};
pub use system::{Side, System};
