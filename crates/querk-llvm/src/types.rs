//! LLVM's types, their layout in memory, and the IR's values that stand for one of theirs.
//!
//! A value of a type that the IR lacks is several *leaves*: one for each member of an aggregate,
//! each lane of an unusual vector, or each half of an integer of over 64 bits. An integer of an
//! unusual width is kept in a wider one whose upper bits are zero.

use std::cell::RefCell;
use std::rc::Rc;

use querk_ir::{ImageAccess, ImageDim, ImageType, Scalar, Space, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Result;
use crate::tokens::TokenCursor;

/// The most leaves in one value.
pub(crate) const MAX_LEAVES: usize = 256;
/// With the aggregates around them. Empty ones have no leaves, so they could double without end.
const MAX_PARTS: usize = 16 * MAX_LEAVES;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ty {
    Void,
    Int(u32),
    Float(Scalar),
    Pointer(Space),
    /// An image, a sampler or an event.
    Handle(Type),
    Vector(u32, Rc<Ty>),
    Array(u64, Rc<Ty>),
    Struct(Rc<LlvmStruct>),
    /// It can be pointed at, but has no values here.
    Other(Rc<str>),
}

#[derive(Debug, PartialEq)]
pub(crate) struct LlvmStruct {
    pub(crate) fields: Vec<(u64, Ty)>,
    size: u64,
    align: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub(crate) offset: u32,
    pub(crate) ty: Type,
    /// For an integer, how many bits of each lane count.
    pub(crate) bits: u32,
}

impl Leaf {
    pub(crate) fn is_padded(self) -> bool {
        self.ty.is_int() && self.bits < self.ty.scalar().bits()
    }
}

pub(crate) type Leaves = SmallVec<[Leaf; 2]>;

pub(crate) struct LlvmTypes<'a> {
    pub(crate) pointer_bytes: u32,
    /// Where each named type is spelled out. They may come in any order.
    pub(crate) spellings: FxHashMap<&'a str, TokenCursor<'a>>,
    /// `None` while the type is being read.
    known: RefCell<FxHashMap<&'a str, Option<Ty>>>,
}

pub(crate) fn starts_type(text: &str) -> bool {
    matches!(text, "void" | "half" | "float" | "double" | "ptr" | "target" | "<" | "[" | "{")
        || matches!(
            text,
            "bfloat" | "fp128" | "x86_fp80" | "ppc_fp128" | "metadata" | "label" | "token"
        )
        || text.starts_with('%')
        || text.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok())
}

impl<'a> LlvmTypes<'a> {
    pub(crate) fn new() -> LlvmTypes<'a> {
        LlvmTypes { pointer_bytes: 8, spellings: FxHashMap::default(), known: RefCell::default() }
    }

    pub(crate) fn read(&self, cursor: &mut TokenCursor<'a>) -> Result<Ty> {
        let mut ty = cursor.nested(|cursor| self.base(cursor))?;
        loop {
            // A function type's parameters follow its result, but so do a constant expression's.
            let mut after = *cursor;
            if after.peek() == "(" {
                after.skip();
            }
            let space = address_space(&mut after)?;
            if !after.eat("*") {
                return Ok(ty);
            }
            *cursor = after;
            ty = match &ty {
                Ty::Other(name)
                    if let Some(handle) = name.strip_prefix("opencl.").and_then(handle_named) =>
                {
                    Ty::Handle(handle)
                }
                _ => Ty::Pointer(space),
            };
        }
    }

    fn base(&self, cursor: &mut TokenCursor<'a>) -> Result<Ty> {
        let start = *cursor;
        let token = cursor.read("a type", |token| {
            (starts_type(token.text) || token.text == "opaque").then_some(token)
        })?;
        Ok(match token.text {
            "void" => Ty::Void,
            "half" => Ty::Float(Scalar::F16),
            "float" => Ty::Float(Scalar::F32),
            "double" => Ty::Float(Scalar::F64),
            "ptr" => Ty::Pointer(address_space(cursor)?),
            "target" => target_type(cursor)?,
            "{" => self.record(cursor, false)?,
            "<" if cursor.eat("{") => {
                let packed = self.record(cursor, true)?;
                cursor.expect(">")?;
                packed
            }
            "<" | "[" => {
                let count: u32 = cursor.number()?;
                cursor.expect("x")?;
                let element = Rc::new(self.read(cursor)?);
                cursor.expect(if token.text == "<" { ">" } else { "]" })?;
                if token.text == "<" {
                    Ty::Vector(count, element)
                } else {
                    Ty::Array(count.into(), element)
                }
            }
            _ if let Some(name) = token.name('%') => self.named(name, start, cursor.peek())?,
            text if let Some(Ok(bits @ 1..)) = text.strip_prefix('i').map(str::parse) => {
                Ty::Int(bits)
            }
            other => Ty::Other(other.into()),
        })
    }

    fn named(&self, name: &'a str, mention: TokenCursor<'a>, next: &str) -> Result<Ty> {
        // A pointee need not be read, which is what lets a struct point to itself.
        if matches!(next, "*" | "addrspace") {
            return Ok(Ty::Other(name.into()));
        }
        if let Some(known) = self.known.borrow().get(name) {
            return known.clone().ok_or_else(|| mention.error("the type contains itself"));
        }
        let spelling =
            self.spellings.get(name).ok_or_else(|| mention.error("the type is not defined"))?;
        self.known.borrow_mut().insert(name, None);
        let ty = self.read(&mut mention.moved_to(spelling))?;
        self.known.borrow_mut().insert(name, Some(ty.clone()));
        Ok(ty)
    }

    fn record(&self, cursor: &mut TokenCursor<'a>, is_packed: bool) -> Result<Ty> {
        let mut record = LlvmStruct { fields: Vec::new(), size: 0, align: 1 };
        for ty in cursor.list("}", |cursor| self.read(cursor))? {
            let align = if is_packed { 1 } else { self.align(&ty) };
            let offset = record.size.next_multiple_of(align.into());
            (record.size, record.align) = (offset + self.size(&ty), record.align.max(align));
            record.fields.push((offset, ty));
        }
        record.size = record.size.next_multiple_of(record.align.into());
        Ok(Ty::Struct(Rc::new(record)))
    }

    /// The distance between two of them in an array. It saturates far above any object's size.
    pub(crate) fn size(&self, ty: &Ty) -> u64 {
        let size = match ty {
            Ty::Void | Ty::Other(_) => 0,
            Ty::Int(bits) => u64::from(bits.div_ceil(8)).next_power_of_two(),
            Ty::Float(scalar) => scalar.bytes().into(),
            Ty::Pointer(_) | Ty::Handle(_) => self.pointer_bytes.into(),
            Ty::Vector(count, element) => {
                self.size(element).saturating_mul((*count).into()).min(1 << 40).next_power_of_two()
            }
            Ty::Array(count, element) => self.size(element).saturating_mul(*count),
            Ty::Struct(record) => record.size,
        };
        size.min(1 << 40)
    }

    pub(crate) fn align(&self, ty: &Ty) -> u32 {
        match ty {
            Ty::Array(_, element) => self.align(element),
            Ty::Struct(record) => record.align,
            _ => self.size(ty).clamp(1, 128) as u32,
        }
    }

    /// `at` is blamed if the type has no values here.
    pub(crate) fn leaves(&self, ty: &Ty, at: &TokenCursor<'_>) -> Result<Leaves> {
        let mut leaves = Leaves::new();
        self.add_leaves(ty, 0, &mut leaves, &mut 0).map_err(|what| at.unsupported(what))?;
        Ok(leaves)
    }

    fn add_leaves(
        &self,
        ty: &Ty,
        offset: u64,
        leaves: &mut Leaves,
        parts: &mut usize,
    ) -> std::result::Result<(), String> {
        *parts += 1;
        if *parts > MAX_PARTS {
            return Err(format!("a value with more than {MAX_PARTS} nested parts"));
        }
        let mut add =
            |offset: u64, ty: Type, bits| leaves.push(Leaf { offset: offset as u32, ty, bits });
        match *ty {
            Ty::Void => {}
            Ty::Int(bits @ 65..=128) => {
                add(offset, Type::I64, 64);
                add(offset + 8, Type::I64, bits - 64);
            }
            Ty::Int(bits @ ..=64) => add(offset, integer(bits), bits),
            Ty::Int(bits) => return Err(format!("an integer of {bits} bits")),
            Ty::Float(scalar) => add(offset, Type::Num(scalar, 1), scalar.bits()),
            Ty::Pointer(space) => add(offset, Type::Ptr(space), 0),
            Ty::Handle(handle) => add(offset, handle, 32),
            Ty::Vector(count @ (2 | 3 | 4 | 8 | 16), ref lane)
                if let Some(scalar) = lane.usual_scalar() =>
            {
                add(offset, Type::Num(scalar, count as u8), scalar.bits());
            }
            Ty::Vector(_, ref lane)
                if !matches!(**lane, Ty::Int(..=64) | Ty::Float(_) | Ty::Pointer(_)) =>
            {
                return Err("a vector of this type".to_owned());
            }
            Ty::Vector(..) | Ty::Array(..) | Ty::Struct(_) => {
                for (inner, member) in (0..=MAX_LEAVES as u64).map_while(|at| self.member(ty, at)) {
                    self.add_leaves(member, offset + inner, leaves, parts)?;
                }
            }
            Ty::Other(ref name) => return Err(format!("a value of type `{name}`")),
        }
        match leaves.len() {
            ..=MAX_LEAVES => Ok(()),
            _ => Err(format!("a value with more than {MAX_LEAVES} members")),
        }
    }

    /// The offset and type of a member, an element or a lane.
    pub(crate) fn member<'t>(&self, ty: &'t Ty, index: u64) -> Option<(u64, &'t Ty)> {
        match ty {
            Ty::Struct(record) => {
                record.fields.get(index as usize).map(|(offset, field)| (*offset, field))
            }
            Ty::Array(count, element) if index < *count => {
                Some((index.saturating_mul(self.size(element)), element))
            }
            Ty::Vector(count, lane) if index < u64::from(*count) => {
                Some((index.saturating_mul(self.size(lane)), lane))
            }
            _ => None,
        }
    }
}

impl Ty {
    fn usual_scalar(&self) -> Option<Scalar> {
        match *self {
            Ty::Int(bits @ (1 | 8 | 16 | 32 | 64)) => Some(integer(bits).scalar()),
            Ty::Float(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// A vector's lane; any other type is its own.
    pub(crate) fn lane(&self) -> &Ty {
        if let Ty::Vector(_, lane) = self { lane } else { self }
    }

    /// This type's shape, with lanes of another type.
    pub(crate) fn with_lane(&self, lane: Ty) -> Ty {
        if let Ty::Vector(count, _) = *self { Ty::Vector(count, Rc::new(lane)) } else { lane }
    }
}

fn integer(bits: u32) -> Type {
    match bits {
        1 => Type::BOOL,
        8 => Type::I8,
        16 => Type::I16,
        ..=32 => Type::I32,
        _ => Type::I64,
    }
}

/// Reads `addrspace(N)` if it is there. The numbers are SPIR's.
pub(crate) fn address_space(cursor: &mut TokenCursor<'_>) -> Result<Space> {
    if !cursor.eat("addrspace") {
        return Ok(Space::Private);
    }
    cursor.expect("(")?;
    let (at, number) = (*cursor, cursor.number::<usize>()?);
    let spaces = [Space::Private, Space::Global, Space::Constant, Space::Local, Space::Generic];
    let space =
        spaces.get(number).ok_or_else(|| at.unsupported(format_args!("address space {number}")))?;
    cursor.expect(")").map(|()| *space)
}

/// The type that OpenCL's `image2d_ro_t`, `sampler_t` or `event_t` is, with or without its `_t`.
pub(crate) fn handle_named(name: &str) -> Option<Type> {
    let name = name.trim_end_matches("_t");
    let (dim, access) = match name {
        "sampler" => return Some(Type::Sampler),
        "event" => return Some(Type::I32),
        _ => name.strip_prefix("image")?.rsplit_once('_')?,
    };
    let access = match access {
        "ro" => ImageAccess::Read,
        "wo" => ImageAccess::Write,
        "rw" => ImageAccess::ReadWrite,
        _ => return None,
    };
    let dim = if dim == "1d_buffer" {
        ImageDim::Buffer
    } else {
        ImageDim::from_name(dim.trim_end_matches("_depth"))?
    };
    Some(Type::Image(ImageType { dim, access }))
}

/// `target("spirv.Image", void, DIM, DEPTH, ARRAYED, MULTISAMPLED, SAMPLED, FORMAT, ACCESS)`
fn target_type(cursor: &mut TokenCursor<'_>) -> Result<Ty> {
    cursor.expect("(")?;
    let words = cursor.list(")", |cursor| Ok(cursor.take().text))?;
    let handle = match *words.as_slice() {
        ["\"spirv.Sampler\""] => Some(Type::Sampler),
        ["\"spirv.Event\""] => handle_named("event"),
        ["\"spirv.Image\"", _, dim, _, arrayed, "0", _, _, access] => {
            let dim = match (dim, arrayed) {
                ("0", "0") => "1d",
                ("0", _) => "1d_array",
                ("1", "0") => "2d",
                ("1", _) => "2d_array",
                ("2", _) => "3d",
                _ => "1d_buffer",
            };
            let access = access.parse().ok().and_then(|at: usize| ["ro", "wo", "rw"].get(at));
            access.and_then(|access| handle_named(&format!("image{dim}_{access}")))
        }
        _ => None,
    };
    Ok(handle.map_or_else(|| Ty::Other(words.concat().into()), Ty::Handle))
}
