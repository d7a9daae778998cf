//! Types. They are interned for the whole process and carry their layout, so a [`Type`] is one
//! word that answers every question without the database.
//!
//! Typedefs are resolved, an enum of C is its integer type, and `size_t` is `uint` or `ulong`.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use querk_syntax::ast::{Access, AddressSpace, Reference};
use querk_syntax::{ItemKey, Name, NodeId};
use rustc_hash::FxHashMap;

use crate::qualified::Qualified;

/// In order of conversion rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    /// One byte in memory, holding 0 or 1.
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

impl Scalar {
    pub const ALL: [Scalar; 12] = {
        use Scalar::*;
        [Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double]
    };

    pub const fn size(self) -> u32 {
        match self {
            Scalar::Bool | Scalar::Char | Scalar::UChar => 1,
            Scalar::Short | Scalar::UShort | Scalar::Half => 2,
            Scalar::Int | Scalar::UInt | Scalar::Float => 4,
            Scalar::Long | Scalar::ULong | Scalar::Double => 8,
        }
    }

    pub fn bits(self) -> u32 {
        8 * self.size()
    }

    pub fn is_float(self) -> bool {
        self >= Scalar::Half
    }

    /// Includes `bool`.
    pub fn is_integer(self) -> bool {
        !self.is_float()
    }

    /// Whether this is a signed integer type.
    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long)
    }

    /// The signed integer type of the same size.
    pub fn signed(self) -> Scalar {
        [Scalar::Char, Scalar::Short, Scalar::Int, Scalar::Long][self.size().ilog2() as usize]
    }

    /// The unsigned integer type of the same size.
    pub fn unsigned(self) -> Scalar {
        [Scalar::UChar, Scalar::UShort, Scalar::UInt, Scalar::ULong][self.size().ilog2() as usize]
    }

    pub fn name(self) -> &'static str {
        match self {
            Scalar::Bool => "bool",
            Scalar::Char => "char",
            Scalar::UChar => "uchar",
            Scalar::Short => "short",
            Scalar::UShort => "ushort",
            Scalar::Int => "int",
            Scalar::UInt => "uint",
            Scalar::Long => "long",
            Scalar::ULong => "ulong",
            Scalar::Half => "half",
            Scalar::Float => "float",
            Scalar::Double => "double",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageDim {
    D1,
    D1Array,
    D1Buffer,
    D2,
    D2Array,
    D2Depth,
    D2ArrayDepth,
    D3,
}

impl ImageDim {
    pub const ALL: [ImageDim; 8] = {
        use ImageDim::*;
        [D1, D1Array, D1Buffer, D2, D2Array, D2Depth, D2ArrayDepth, D3]
    };

    pub fn type_name(self) -> &'static str {
        match self {
            ImageDim::D1 => "image1d_t",
            ImageDim::D1Array => "image1d_array_t",
            ImageDim::D1Buffer => "image1d_buffer_t",
            ImageDim::D2 => "image2d_t",
            ImageDim::D2Array => "image2d_array_t",
            ImageDim::D2Depth => "image2d_depth_t",
            ImageDim::D2ArrayDepth => "image2d_array_depth_t",
            ImageDim::D3 => "image3d_t",
        }
    }

    /// The image of colours that has the same shape.
    pub fn without_depth(self) -> ImageDim {
        match self {
            ImageDim::D2Depth => ImageDim::D2,
            ImageDim::D2ArrayDepth => ImageDim::D2Array,
            other => other,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// The type of what is broken. It occurs only beside a diagnostic.
    Error,
    Void,
    Scalar(Scalar),
    /// 2, 3, 4, 8 or 16 lanes. Three lanes take the room of four.
    Vector(Scalar, u8),
    /// Laid out as its scalar. Only the atomic functions and an initialiser write one.
    Atomic(Scalar),
    Pointer(Pointer),
    Array {
        element: Type,
        len: Option<u64>,
    },
    Record(Record),
    /// A struct or union by name only. A pointer to a tagged struct always points to this, which
    /// keeps types free of cycles; the place that it is dereferenced to has the `Record`.
    Incomplete(RecordId),
    Image(ImageDim, Access),
    Sampler,
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    /// Its `space` is always set.
    pub pointee: QualType,
    pub bits: u8,
}

impl Pointer {
    pub fn space(&self) -> AddressSpace {
        self.pointee.space.unwrap_or(AddressSpace::Private)
    }
}

/// A struct's identity. A tag is enough, unless there is none or it hides another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId {
    pub is_union: bool,
    pub tag: Option<Name>,
    pub site: Option<(ItemKey, NodeId)>,
    /// In C++, which then has no `site`.
    pub path: Option<Qualified>,
}

impl RecordId {
    pub(crate) fn of_class(path: Qualified) -> RecordId {
        RecordId { is_union: false, tag: Some(path.name()), site: None, path: Some(path) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub id: RecordId,
    pub fields: Box<[Field]>,
    pub size: u64,
    pub align: u32,
    /// How many records and arrays nest in it, itself included. The checker bounds this.
    pub depth: u32,
    /// Its members, with theirs and so on. An array counts as one element. This is bounded too.
    pub breadth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// None for an anonymous struct or union.
    pub name: Option<Name>,
    pub ty: QualType,
    pub offset: u64,
    /// What the layout used, after `packed` and `aligned`.
    pub align: u32,
}

/// A type with its qualifiers. Those of an array are those of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QualType {
    pub ty: Type,
    pub space: Option<AddressSpace>,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// Spelled `size_t` or the like, which a kernel's parameter may not be.
    pub is_pointer_sized: bool,
    /// Made by `vector_size`. A cast to such a vector keeps a scalar's bits, and fills no lanes.
    pub is_gnu_vector: bool,
    /// The base-2 logarithm of an alignment that a typedef gave it.
    pub align_log2: Option<u8>,
    /// It is declared as a reference, and `ty` is the pointer that stands for that.
    pub reference: Option<Reference>,
}

impl QualType {
    pub fn align(self) -> u32 {
        self.align_log2.map_or(self.ty.align(), |log2| 1 << log2)
    }

    pub fn in_space(self, space: AddressSpace) -> QualType {
        QualType { space: Some(space), ..self }
    }

    /// What a reference refers to.
    pub(crate) fn referent(self) -> Option<QualType> {
        let pointer = self.reference.and(self.ty.as_pointer())?;
        Some(QualType { space: None, ..pointer.pointee })
    }

    /// With only what C++ tells types apart by.
    pub(crate) fn nominal(self) -> QualType {
        let QualType { is_const, is_volatile, reference, .. } = self;
        QualType { is_const, is_volatile, reference, ..self.ty.nominal().into() }
    }
}

impl From<Type> for QualType {
    fn from(ty: Type) -> QualType {
        QualType {
            ty,
            space: None,
            is_const: false,
            is_volatile: false,
            is_restrict: false,
            is_pointer_sized: false,
            is_gnu_vector: false,
            align_log2: None,
            reference: None,
        }
    }
}

/// An unqualified type. Equal types are the same pointer.
#[derive(Clone, Copy)]
pub struct Type(&'static TypeKind);

pub(crate) const LANE_COUNTS: [u8; 6] = [1, 2, 3, 4, 8, 16];

/// The second `void` is what `nullptr` points to, which makes its type one of its own.
static SPECIAL: [TypeKind; 5] =
    [TypeKind::Error, TypeKind::Void, TypeKind::Sampler, TypeKind::Event, TypeKind::Void];

/// By scalar, then by position in `LANE_COUNTS`.
static NUMERIC: [[TypeKind; 6]; 12] = {
    macro_rules! rows {
        ($($scalar:ident)*) => {
            [$([
                TypeKind::Scalar(Scalar::$scalar),
                TypeKind::Vector(Scalar::$scalar, 2),
                TypeKind::Vector(Scalar::$scalar, 3),
                TypeKind::Vector(Scalar::$scalar, 4),
                TypeKind::Vector(Scalar::$scalar, 8),
                TypeKind::Vector(Scalar::$scalar, 16),
            ]),*]
        };
    }
    rows!(Bool Char UChar Short UShort Int UInt Long ULong Half Float Double)
};

/// `signed char`, `long long` and `unsigned long long`. Like enums, they are known by their address.
static TWINS: [TypeKind; 3] = [
    TypeKind::Scalar(Scalar::Char),
    TypeKind::Scalar(Scalar::Long),
    TypeKind::Scalar(Scalar::ULong),
];

static INTERNED: LazyLock<Mutex<FxHashMap<&TypeKind, Type>>> = LazyLock::new(Mutex::default);

impl Type {
    pub const ERROR: Type = Type(&SPECIAL[0]);
    pub const VOID: Type = Type(&SPECIAL[1]);
    pub const SAMPLER: Type = Type(&SPECIAL[2]);
    pub const EVENT: Type = Type(&SPECIAL[3]);
    pub(crate) const NOTHING: Type = Type(&SPECIAL[4]);
    pub const BOOL: Type = Type::scalar(Scalar::Bool);
    pub const INT: Type = Type::scalar(Scalar::Int);
    pub(crate) const SIGNED_CHAR: Type = Type(&TWINS[0]);
    pub(crate) const LONG_LONG: Type = Type(&TWINS[1]);
    pub(crate) const ULONG_LONG: Type = Type(&TWINS[2]);

    pub const fn scalar(scalar: Scalar) -> Type {
        Type(&NUMERIC[scalar as usize][0])
    }

    /// A vector, or the scalar itself for one lane. Panics on a count that OpenCL does not have.
    pub fn vector(element: Scalar, lanes: u8) -> Type {
        let column = LANE_COUNTS.iter().position(|&count| count == lanes);
        Type(&NUMERIC[element as usize][column.expect("a valid number of lanes")])
    }

    /// A pointer to `pointee`, which is private if it has no address space.
    pub fn pointer(pointee: QualType, bits: u8) -> Type {
        let pointee = QualType {
            ty: pointee.ty.by_tag(),
            space: pointee.space.or(Some(AddressSpace::Private)),
            is_pointer_sized: false,
            is_gnu_vector: false,
            ..pointee
        };
        Type::intern(TypeKind::Pointer(Pointer { pointee, bits }))
    }

    pub fn array(element: Type, len: Option<u64>) -> Type {
        Type::intern(TypeKind::Array { element, len })
    }

    pub fn atomic(scalar: Scalar) -> Type {
        Type::intern(TypeKind::Atomic(scalar))
    }

    pub fn image(dim: ImageDim, access: Access) -> Type {
        Type::intern(TypeKind::Image(dim, access))
    }

    pub(crate) fn record(record: Record) -> Type {
        Type::intern(TypeKind::Record(record))
    }

    pub(crate) fn incomplete(id: RecordId) -> Type {
        Type::intern(TypeKind::Incomplete(id))
    }

    /// A class of C++, by its name only.
    pub(crate) fn class(path: Qualified) -> Type {
        Type::incomplete(RecordId::of_class(path))
    }

    /// A new type that is `scalar` in all but identity.
    pub(crate) fn distinct(scalar: Scalar) -> Type {
        Type(Box::leak(Box::new(TypeKind::Scalar(scalar))))
    }

    /// Whether it is an enum of C++.
    pub(crate) fn is_enum(self) -> bool {
        self.as_scalar().is_some_and(|scalar| self != Type::scalar(scalar))
            && self.twin_name().is_none()
    }

    /// If it is a type of C++ that holds the same values as one of OpenCL C's.
    pub(crate) fn twin_name(self) -> Option<&'static str> {
        let names = ["signed char", "long long", "unsigned long long"];
        TWINS.iter().zip(names).find(|&(twin, _)| Type(twin) == self).map(|(_, name)| name)
    }

    /// The type as OpenCL C has it.
    pub(crate) fn without_twin(self) -> Type {
        self.twin_name().and(self.as_scalar()).map_or(self, Type::scalar)
    }

    /// Whether it is `nullptr_t`.
    pub(crate) fn is_nullptr(self) -> bool {
        self.as_pointer().is_some_and(|pointer| pointer.pointee.ty == Type::NOTHING)
    }

    pub(crate) fn is_long_long(self) -> bool {
        self == Type::LONG_LONG || self == Type::ULONG_LONG
    }

    /// `scalar`, but `long long` in place of `long`.
    pub(crate) fn long_long_for(scalar: Scalar) -> Type {
        match scalar {
            Scalar::Long => Type::LONG_LONG,
            Scalar::ULong => Type::ULONG_LONG,
            other => Type::scalar(other),
        }
    }

    /// With classes known by name, and pointers generic.
    pub(crate) fn nominal(self) -> Type {
        match *self.kind() {
            TypeKind::Array { element, len } => Type::array(element.nominal(), len),
            TypeKind::Pointer(Pointer { pointee, bits }) => {
                Type::pointer(pointee.nominal().in_space(AddressSpace::Generic), bits)
            }
            _ => self.by_tag(),
        }
    }

    /// The same type whether or not its definition has been seen.
    pub(crate) fn by_tag(self) -> Type {
        match self.kind() {
            TypeKind::Record(record) if let Some(path) = record.id.path => Type::class(path),
            TypeKind::Record(record) if record.id.tag.is_some() => Type::incomplete(record.id),
            _ => self,
        }
    }

    fn intern(kind: TypeKind) -> Type {
        let mut types = INTERNED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&ty) = types.get(&kind) {
            return ty;
        }
        let ty = Type(Box::leak(Box::new(kind)));
        types.insert(ty.0, ty);
        ty
    }

    /// A scalar or vector type by its one-word name, such as `uchar16`.
    pub fn from_name(name: &str) -> Option<Type> {
        let element = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let scalar = Scalar::ALL.into_iter().find(|scalar| scalar.name() == element)?;
        match &name[element.len()..] {
            "" => Some(Type::scalar(scalar)),
            lanes @ ("2" | "3" | "4" | "8" | "16") if scalar != Scalar::Bool => {
                Some(Type::vector(scalar, lanes.parse().ok()?))
            }
            _ => None,
        }
    }

    #[inline]
    pub fn kind(self) -> &'static TypeKind {
        self.0
    }

    /// In bytes, and zero for an incomplete type.
    pub fn size(self) -> u64 {
        match self.kind() {
            TypeKind::Error | TypeKind::Void | TypeKind::Incomplete(_) => 0,
            TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) => scalar.size().into(),
            TypeKind::Vector(scalar, lanes) => {
                u64::from(scalar.size()) * u64::from(lanes.next_power_of_two())
            }
            TypeKind::Pointer(pointer) => u64::from(pointer.bits / 8),
            TypeKind::Array { element, len } => element.size() * len.unwrap_or(0),
            TypeKind::Record(record) => record.size,
            TypeKind::Image(..) | TypeKind::Sampler | TypeKind::Event => 4,
        }
    }

    pub fn align(self) -> u32 {
        match self.kind() {
            TypeKind::Array { element, .. } => element.align(),
            TypeKind::Record(record) => record.align,
            _ => self.size().max(1) as u32,
        }
    }

    #[inline]
    pub fn as_scalar(self) -> Option<Scalar> {
        match self.kind() {
            TypeKind::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// The element and lane count of a vector, or a scalar and 1.
    #[inline]
    pub fn numeric(self) -> Option<(Scalar, u8)> {
        match self.kind() {
            TypeKind::Scalar(scalar) => Some((*scalar, 1)),
            TypeKind::Vector(scalar, lanes) => Some((*scalar, *lanes)),
            _ => None,
        }
    }

    #[inline]
    pub fn as_pointer(self) -> Option<&'static Pointer> {
        match self.kind() {
            TypeKind::Pointer(pointer) => Some(pointer),
            _ => None,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind(), TypeKind::Vector(..))
    }

    /// A scalar integer type, `bool` included.
    pub fn is_integer(self) -> bool {
        self.as_scalar().is_some_and(Scalar::is_integer)
    }

    /// An array, struct or union.
    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Array { .. } | TypeKind::Record(_))
    }

    pub fn is_error(self) -> bool {
        self == Type::ERROR
    }

    /// The type without any arrays around it.
    pub fn innermost(self) -> Type {
        match self.kind() {
            TypeKind::Array { element, .. } => element.innermost(),
            _ => self,
        }
    }

    /// How many members a walk over the type can meet.
    pub(crate) fn breadth(self) -> u32 {
        if let TypeKind::Record(record) = self.innermost().kind() { record.breadth } else { 0 }
    }

    /// How deep a walk over the type can go.
    pub(crate) fn depth(self) -> u32 {
        match self.kind() {
            TypeKind::Array { element, .. } => element.depth() + 1,
            TypeKind::Pointer(pointer) => pointer.pointee.ty.depth() + 1,
            TypeKind::Record(record) => record.depth,
            _ => 0,
        }
    }
}

impl PartialEq for Type {
    #[inline]
    fn eq(&self, other: &Type) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Valid OpenCL C for scalars, vectors, opaque types and pointers to them.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            _ if let Some(path) = Qualified::of_type(*self) => write!(f, "{path}"),
            _ if let Some(name) = self.twin_name() => f.write_str(name),
            _ if self.is_nullptr() => f.write_str("nullptr_t"),
            TypeKind::Error => f.write_str("<error>"),
            TypeKind::Void => f.write_str("void"),
            TypeKind::Scalar(scalar) => f.write_str(scalar.name()),
            TypeKind::Vector(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            TypeKind::Atomic(scalar) => write!(f, "atomic_{}", scalar.name()),
            TypeKind::Pointer(pointer) => write!(f, "{}*", pointer.pointee),
            TypeKind::Array { .. } => {
                write!(f, "{}", self.innermost())?;
                let mut rest = *self;
                while let TypeKind::Array { element, len } = rest.kind() {
                    write!(f, "[{}]", len.map(|len| len.to_string()).unwrap_or_default())?;
                    rest = *element;
                }
                Ok(())
            }
            TypeKind::Record(Record { id, .. }) | TypeKind::Incomplete(id) => {
                let keyword = if id.is_union { "union" } else { "struct" };
                // An untagged struct goes by its item's name, which is usually its typedef.
                let name = id.tag.or(id.site.map(|(item, _)| item.name));
                write!(f, "{keyword} {}", name.map_or("", Name::as_str))
            }
            TypeKind::Image(dim, access) => write!(f, "{} {}", access.spelling(), dim.type_name()),
            TypeKind::Sampler => f.write_str("sampler_t"),
            TypeKind::Event => f.write_str("event_t"),
        }
    }
}

impl fmt::Display for QualType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(referent) = self.referent() {
            let is_lvalue = self.reference == Some(Reference::Lvalue);
            return write!(f, "{referent}{}", if is_lvalue { "&" } else { "&&" });
        }
        let qualifiers = [
            self.is_const.then_some("const"),
            self.is_volatile.then_some("volatile"),
            self.space.map(AddressSpace::spelling),
        ];
        let mut qualifiers = qualifiers.into_iter().flatten();
        if self.ty.as_pointer().is_some() {
            write!(f, "{}", self.ty)?;
            qualifiers.try_for_each(|word| write!(f, " {word}"))
        } else {
            qualifiers.try_for_each(|word| write!(f, "{word} "))?;
            write!(f, "{}", self.ty)
        }
    }
}
