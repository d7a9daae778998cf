//! Reads the Itanium names that clang gives OpenCL's overloaded built-ins.

use querk_ir::{Scalar, Space, Type};

use crate::types::handle_named;

/// A parameter's type, as far as it tells overloads apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MangledParameter {
    /// Its own type, or that of its pointee. An enumeration is an unsigned `int`.
    pub ty: Type,
    pub is_signed: bool,
    /// An image is of depths.
    pub is_depth: bool,
    /// For a pointer, where it points.
    pub space: Option<Space>,
}

impl MangledParameter {
    pub fn value(ty: Type, is_signed: bool) -> MangledParameter {
        MangledParameter { ty, is_signed, is_depth: false, space: None }
    }
}

/// `None` if the name is not that of a function with OpenCL's types.
pub(crate) fn demangle(symbol: &str) -> Option<(&str, Vec<MangledParameter>)> {
    let mut reader = ManglingReader { rest: symbol.strip_prefix("_Z")?, seen: Vec::new() };
    let (name, mut params) = (reader.name()?, Vec::new());
    // Each pointer or qualifier is one step of recursion.
    while !matches!(reader.rest, "" | "v") && symbol.len() < 500 {
        params.push(reader.ty()?.0);
    }
    Some((name, params))
}

/// A type, and the address space that it is qualified with.
type Qualified = (MangledParameter, Space);

struct ManglingReader<'a> {
    rest: &'a str,
    /// What `S_`, `S0_` and so on stand for.
    seen: Vec<Qualified>,
}

impl<'a> ManglingReader<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        digits.parse().ok()
    }

    fn name(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        let name;
        (name, self.rest) = self.rest.split_at_checked(length)?;
        Some(name)
    }

    fn ty(&mut self) -> Option<Qualified> {
        let plain = |parameter| (parameter, Space::Private);
        let ty = if let Some(scalar) = self.scalar() {
            return Some(plain(scalar));
        } else if self.eat("S") {
            let position = self.number().map_or(0, |number| number.saturating_add(1));
            return self.seen.get(position).copied().filter(|_| self.eat("_"));
        } else if self.eat("Dv") {
            let lanes = self.number()?.try_into().ok()?;
            let lane = self.eat("_").then(|| self.scalar())??;
            plain(MangledParameter { ty: lane.ty.with_lanes(lanes), ..lane })
        } else if self.eat("P") {
            let (pointee, space) = self.ty()?;
            plain(MangledParameter { space: Some(space), ..pointee })
        } else if self.eat("U7_Atomic") {
            self.ty()?
        } else if let Some(space) = self.qualifiers() {
            (self.ty()?.0, space)
        } else {
            let name = self.name()?;
            let ty = name.strip_prefix("ocl_").map_or(Some(Type::I32), handle_named)?;
            plain(MangledParameter {
                is_depth: name.contains("_depth"),
                ..MangledParameter::value(ty, false)
            })
        };
        self.seen.push(ty);
        Some(ty)
    }

    fn qualifiers(&mut self) -> Option<Space> {
        let before = self.rest.len();
        let spaces = [
            ("U3AS1", Space::Global),
            ("U3AS2", Space::Constant),
            ("U3AS3", Space::Local),
            ("U3AS4", Space::Generic),
            ("U3AS0", Space::Private),
        ];
        let space = spaces.into_iter().find(|(prefix, _)| self.eat(prefix));
        self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
        (self.rest.len() < before).then(|| space.map_or(Space::Private, |(_, space)| space))
    }

    fn scalar(&mut self) -> Option<MangledParameter> {
        let codes = [
            ("b", Scalar::Bool, false),
            ("c", Scalar::I8, true),
            ("a", Scalar::I8, true),
            ("h", Scalar::I8, false),
            ("s", Scalar::I16, true),
            ("t", Scalar::I16, false),
            ("i", Scalar::I32, true),
            ("j", Scalar::I32, false),
            ("l", Scalar::I64, true),
            ("m", Scalar::I64, false),
            ("Dh", Scalar::F16, false),
            ("DF16_", Scalar::F16, false),
            ("f", Scalar::F32, false),
            ("d", Scalar::F64, false),
        ];
        if self.eat("v") {
            return Some(MangledParameter::value(Type::Void, false));
        }
        let (_, scalar, is_signed) = codes.into_iter().find(|(code, ..)| self.eat(code))?;
        Some(MangledParameter::value(Type::Num(scalar, 1), is_signed))
    }
}
