//! The types of generated shaders.

use std::fmt;

use fastrand::Rng;

use crate::generate::choose;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GlslScalar {
    Bool,
    Int,
    Uint,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GlslType {
    /// A scalar is a vector of one lane.
    Vector(GlslScalar, usize),
    /// Square.
    Matrix(usize),
    Array(&'static GlslType, usize),
    Cell,
    Record,
}

pub(super) const BOOL: GlslType = GlslType::Vector(GlslScalar::Bool, 1);
pub(super) const INT: GlslType = GlslType::Vector(GlslScalar::Int, 1);
pub(super) const UINT: GlslType = GlslType::Vector(GlslScalar::Uint, 1);
pub(super) const FLOAT: GlslType = GlslType::Vector(GlslScalar::Float, 1);

impl GlslType {
    pub(super) fn random(rng: &mut Rng) -> Self {
        match rng.u32(..10) {
            0..4 => choose(rng, &[BOOL, INT, INT, UINT, UINT, FLOAT]),
            4..7 => {
                choose(rng, &[BOOL, INT, UINT, UINT, FLOAT, FLOAT]).with_lanes(rng.usize(2..=4))
            }
            _ => choose(
                rng,
                &[
                    Self::Matrix(2),
                    Self::Matrix(3),
                    Self::Cell,
                    Self::Cell,
                    Self::Record,
                    Self::Array(&UINT, 4),
                    Self::Array(&INT, 3),
                    Self::Array(&UINT, 2),
                    Self::Array(&Self::Vector(GlslScalar::Float, 2), 2),
                    Self::Array(&Self::Cell, 2),
                ],
            ),
        }
    }

    pub(super) fn with_lanes(self, lanes: usize) -> Self {
        match self {
            Self::Vector(scalar, _) => Self::Vector(scalar, lanes),
            other => other,
        }
    }

    /// The type and number of the parts, if an index selects them.
    pub(super) fn elements(self) -> Option<(GlslType, usize)> {
        match self {
            Self::Vector(_, 1) | Self::Cell | Self::Record => None,
            Self::Vector(_, lanes) => Some((self.with_lanes(1), lanes)),
            Self::Matrix(size) => Some((FLOAT.with_lanes(size), size)),
            Self::Array(&element, length) => Some((element, length)),
        }
    }

    /// Each part's selector and type. A scalar has none.
    pub(super) fn parts(self) -> Vec<(String, GlslType)> {
        if let Some((element, count)) = self.elements() {
            return (0..count).map(|index| (format!("[{index}]"), element)).collect();
        }
        let members: &[(&str, GlslType)] = match self {
            Self::Cell => {
                &[(".pair", UINT.with_lanes(2)), (".count", INT), (".words", Self::Array(&UINT, 2))]
            }
            Self::Record => &[
                (".cell", Self::Cell),
                (".point", FLOAT.with_lanes(3)),
                (".flag", BOOL),
                (".basis", Self::Matrix(2)),
            ],
            _ => &[],
        };
        members.iter().map(|&(name, ty)| (name.to_owned(), ty)).collect()
    }

    /// Whether selectors and swizzles can lead from this type to the other.
    pub(super) fn contains(self, wanted: GlslType) -> bool {
        match (self, wanted) {
            (Self::Vector(have, lanes), Self::Vector(want, fewer)) => {
                have == want && fewer <= lanes
            }
            _ => self == wanted || self.parts().iter().any(|(_, part)| part.contains(wanted)),
        }
    }
}

impl fmt::Display for GlslType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Vector(scalar, lanes) => {
                let (name, prefix) = match scalar {
                    GlslScalar::Bool => ("bool", "b"),
                    GlslScalar::Int => ("int", "i"),
                    GlslScalar::Uint => ("uint", "u"),
                    GlslScalar::Float => ("float", ""),
                };
                if lanes == 1 { f.write_str(name) } else { write!(f, "{prefix}vec{lanes}") }
            }
            Self::Matrix(size) => write!(f, "mat{size}"),
            Self::Array(element, length) => write!(f, "{element}[{length}]"),
            Self::Cell => f.write_str("Cell"),
            Self::Record => f.write_str("Record"),
        }
    }
}
