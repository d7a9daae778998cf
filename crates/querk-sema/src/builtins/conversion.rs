//! The `convert_*` functions, whose names say all that there is to know about them.

use crate::types::{Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    TowardZero,
    TowardPositive,
    TowardNegative,
}

impl Rounding {
    /// Takes `_rte`, `_rtz`, `_rtp` or `_rtn` off the end of a name.
    pub fn split_suffix(name: &str) -> (&str, Option<Rounding>) {
        match name.rsplit_once('_') {
            Some((stem, "rte")) => (stem, Some(Rounding::NearestEven)),
            Some((stem, "rtz")) => (stem, Some(Rounding::TowardZero)),
            Some((stem, "rtp")) => (stem, Some(Rounding::TowardPositive)),
            Some((stem, "rtn")) => (stem, Some(Rounding::TowardNegative)),
            _ => (name, None),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    pub target: Type,
    pub saturate: bool,
    /// Without one, integers round toward zero and floats to nearest even.
    pub rounding: Option<Rounding>,
}

impl Conversion {
    /// Reads a name such as `convert_uchar4_sat_rte`.
    pub fn parse(name: &str) -> Option<Conversion> {
        let (stem, rounding) = Rounding::split_suffix(name.strip_prefix("convert_")?);
        let saturating = stem.strip_suffix("_sat");
        let target = Type::from_name(saturating.unwrap_or(stem))?;
        let (element, _) = target.numeric()?;
        let saturate = saturating.is_some();
        let exists = element != Scalar::Bool && !(saturate && element.is_float());
        exists.then_some(Conversion { target, saturate, rounding })
    }
}
