//! Types, interned in the database with their layout. Scalars and vectors need no table, and the
//! commonest questions about any [`Type`] are answered without one.
//!
//! Typedefs are resolved, an enum of C is its integer type, and `size_t` is `uint` or `ulong`.

mod bits;
mod callable;
mod scalar;
mod spelling;

use querk_base::Db;
use querk_syntax::ast::{AccessQualifier, AddressSpace, Reference};
use querk_syntax::{ItemKey, Name, NodeId};

pub use self::bits::Bits;
pub use self::callable::FunctionType;
pub(crate) use self::callable::MemberPointer;
pub use self::scalar::Scalar;
use crate::qualified::Qualified;
use crate::table::SemanticTables;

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
    /// Only in C++. A pointer to it is a number.
    Function(FunctionType),
    Image(ImageDim, AccessQualifier),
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
    pub(crate) fn of_class(db: &dyn Db, path: Qualified) -> RecordId {
        RecordId { is_union: false, tag: Some(path.name(db)), site: None, path: Some(path) }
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
    /// None for an anonymous struct or union. The bases of a class come first, named by their keys.
    pub name: Option<Name>,
    pub ty: QualType,
    pub offset: u64,
    /// What the layout used, after `packed` and `aligned`.
    pub align: u32,
    /// For a bit-field, whose bytes start at `offset`.
    pub bits: Option<Bits>,
}

impl Field {
    /// The object itself, as if it were its own only part.
    pub(crate) fn whole(name: Option<Name>, ty: Type) -> Field {
        Field { name, ty: ty.into(), offset: 0, align: 1, bits: None }
    }

    fn value_size(&self, db: &dyn Db) -> u64 {
        self.bits.map_or_else(|| self.ty.ty.value_size(db), |bits| bits.bytes.into())
    }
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
    pub fn align(self, db: &dyn Db) -> u32 {
        self.align_log2.map_or(self.ty.align(db), |log2| 1 << log2)
    }

    pub fn in_space(self, space: AddressSpace) -> QualType {
        QualType { space: Some(space), ..self }
    }

    /// What a reference refers to.
    pub(crate) fn referent(self, db: &dyn Db) -> Option<QualType> {
        let pointer = self.reference.and(self.ty.as_pointer(db))?;
        Some(QualType { space: None, ..pointer.pointee })
    }

    /// With only what C++ tells types apart by.
    pub(crate) fn nominal(self, db: &dyn Db) -> QualType {
        let QualType { is_const, is_volatile, reference, .. } = self;
        QualType { is_const, is_volatile, reference, ..self.ty.nominal(db).into() }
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

/// An unqualified type. Equal types have the same index in their database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// Into `BUILT_IN`, and past its end into the database's table.
    index: u32,
    category: Category,
    /// One for a scalar, and zero for what is neither that nor a vector.
    lanes: u8,
}

/// As much of a [`TypeKind`] as is known without the database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Category {
    Numeric(Scalar),
    Pointer,
    Array,
    Record,
    Other,
}

/// A type in the database's table.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct InternedType {
    kind: TypeKind,
    /// For an enum of C++, whose `kind` is its underlying scalar.
    enum_path: Option<Qualified>,
}

pub(crate) const LANE_COUNTS: [u8; 6] = [1, 2, 3, 4, 8, 16];

/// The index of the first scalar. Each is followed by its vectors, in the order of `LANE_COUNTS`.
const FIRST_NUMERIC: usize = 8;

/// The types that have the same index in every database.
static BUILT_IN: [TypeKind; FIRST_NUMERIC + Scalar::ALL.len() * LANE_COUNTS.len()] = {
    macro_rules! with_numeric {
        ($($special:expr,)* ; $($scalar:ident)*) => {
            [$($special,)* $(
                TypeKind::Scalar(Scalar::$scalar),
                TypeKind::Vector(Scalar::$scalar, 2),
                TypeKind::Vector(Scalar::$scalar, 3),
                TypeKind::Vector(Scalar::$scalar, 4),
                TypeKind::Vector(Scalar::$scalar, 8),
                TypeKind::Vector(Scalar::$scalar, 16),
            )*]
        };
    }
    with_numeric!(
        TypeKind::Error,
        TypeKind::Void,
        TypeKind::Sampler,
        TypeKind::Event,
        TypeKind::Void,
        TypeKind::Scalar(Scalar::Char),
        TypeKind::Scalar(Scalar::Long),
        TypeKind::Scalar(Scalar::ULong),
        ; Bool Char UChar Short UShort Int UInt Long ULong Half Float Double
    )
};

impl Type {
    pub const ERROR: Type = Type::built_in(0);
    pub const VOID: Type = Type::built_in(1);
    pub const SAMPLER: Type = Type::built_in(2);
    pub const EVENT: Type = Type::built_in(3);
    /// A second `void`, for `nullptr` to point to. That gives `nullptr` a type of its own.
    pub(crate) const NOTHING: Type = Type::built_in(4);
    // C++ tells these three apart from their twins `char`, `long` and `ulong`.
    pub(crate) const SIGNED_CHAR: Type = Type::built_in(5);
    pub(crate) const LONG_LONG: Type = Type::built_in(6);
    pub(crate) const ULONG_LONG: Type = Type::built_in(7);
    pub const BOOL: Type = Type::scalar(Scalar::Bool);
    pub const INT: Type = Type::scalar(Scalar::Int);

    const fn built_in(index: usize) -> Type {
        Type::at(index, &BUILT_IN[index])
    }

    const fn at(index: usize, kind: &TypeKind) -> Type {
        let (category, lanes) = match *kind {
            TypeKind::Scalar(scalar) => (Category::Numeric(scalar), 1),
            TypeKind::Vector(scalar, lanes) => (Category::Numeric(scalar), lanes),
            TypeKind::Pointer(_) => (Category::Pointer, 0),
            TypeKind::Array { .. } => (Category::Array, 0),
            TypeKind::Record(_) => (Category::Record, 0),
            _ => (Category::Other, 0),
        };
        Type { index: index as u32, category, lanes }
    }

    #[inline]
    pub const fn scalar(scalar: Scalar) -> Type {
        let index = FIRST_NUMERIC + scalar as usize * LANE_COUNTS.len();
        Type { index: index as u32, category: Category::Numeric(scalar), lanes: 1 }
    }

    /// A vector, or the scalar itself for one lane. Panics on a count that OpenCL does not have.
    pub fn vector(element: Scalar, lanes: u8) -> Type {
        let column = LANE_COUNTS.iter().position(|&count| count == lanes);
        let scalar = Type::scalar(element);
        Type {
            index: scalar.index + column.expect("a valid number of lanes") as u32,
            lanes,
            ..scalar
        }
    }

    /// A pointer to `pointee`, which is private if it has no address space.
    pub fn pointer(db: &dyn Db, pointee: QualType, bits: u8) -> Type {
        let pointee = QualType {
            ty: pointee.ty.by_tag(db),
            space: pointee.space.or(Some(AddressSpace::Private)),
            is_pointer_sized: false,
            is_gnu_vector: false,
            ..pointee
        };
        Type::intern(db, TypeKind::Pointer(Pointer { pointee, bits }))
    }

    pub fn array(db: &dyn Db, element: Type, len: Option<u64>) -> Type {
        Type::intern(db, TypeKind::Array { element, len })
    }

    pub fn atomic(db: &dyn Db, scalar: Scalar) -> Type {
        Type::intern(db, TypeKind::Atomic(scalar))
    }

    pub fn image(db: &dyn Db, dim: ImageDim, access: AccessQualifier) -> Type {
        Type::intern(db, TypeKind::Image(dim, access))
    }

    pub(crate) fn record(db: &dyn Db, record: Record) -> Type {
        Type::intern(db, TypeKind::Record(record))
    }

    pub(crate) fn incomplete(db: &dyn Db, id: RecordId) -> Type {
        Type::intern(db, TypeKind::Incomplete(id))
    }

    /// A class of C++, by its name only.
    pub(crate) fn class(db: &dyn Db, path: Qualified) -> Type {
        Type::incomplete(db, RecordId::of_class(db, path))
    }

    /// An enum of C++, which is its underlying scalar in all but identity.
    pub(crate) fn enumeration(db: &dyn Db, path: Qualified, underlying: Scalar) -> Type {
        Type::add(db, InternedType { kind: TypeKind::Scalar(underlying), enum_path: Some(path) })
    }

    /// Whether it is an enum or a pointer to a member. No other scalar is in the database's table.
    pub(crate) fn is_enum(self) -> bool {
        self.as_scalar().is_some() && self.index as usize >= BUILT_IN.len()
    }

    pub(crate) fn enum_path(self, db: &dyn Db) -> Option<Qualified> {
        self.is_enum().then(|| self.interned(db).enum_path).flatten()
    }

    /// If it is a type of C++ that holds the same values as one of OpenCL C's.
    pub(crate) fn twin_name(self) -> Option<&'static str> {
        match self {
            Type::SIGNED_CHAR => Some("signed char"),
            Type::LONG_LONG => Some("long long"),
            Type::ULONG_LONG => Some("unsigned long long"),
            _ => None,
        }
    }

    /// The type as OpenCL C has it.
    pub(crate) fn without_twin(self) -> Type {
        self.twin_name().and(self.as_scalar()).map_or(self, Type::scalar)
    }

    /// Whether it is `nullptr_t`.
    pub(crate) fn is_nullptr(self, db: &dyn Db) -> bool {
        self.as_pointer(db).is_some_and(|pointer| pointer.pointee.ty == Type::NOTHING)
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
    pub(crate) fn nominal(self, db: &dyn Db) -> Type {
        match *self.kind(db) {
            TypeKind::Array { element, len } => Type::array(db, element.nominal(db), len),
            TypeKind::Pointer(Pointer { pointee, bits }) => {
                Type::pointer(db, pointee.nominal(db).in_space(AddressSpace::Generic), bits)
            }
            _ => self.by_tag(db),
        }
    }

    /// The same type whether or not its definition has been seen.
    pub(crate) fn by_tag(self, db: &dyn Db) -> Type {
        match self.kind(db) {
            TypeKind::Record(record) if let Some(path) = record.id.path => Type::class(db, path),
            TypeKind::Record(record) if record.id.tag.is_some() => Type::incomplete(db, record.id),
            _ => self,
        }
    }

    fn intern(db: &dyn Db, kind: TypeKind) -> Type {
        Type::add(db, InternedType { kind, enum_path: None })
    }

    fn add(db: &dyn Db, ty: InternedType) -> Type {
        let types = &SemanticTables::of(db).types;
        let index = types.intern(ty);
        Type::at(BUILT_IN.len() + index as usize, &types[index].kind)
    }

    fn interned(self, db: &dyn Db) -> &InternedType {
        &SemanticTables::of(db).types[self.index - BUILT_IN.len() as u32]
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
    pub fn kind(self, db: &dyn Db) -> &TypeKind {
        BUILT_IN.get(self.index as usize).unwrap_or_else(|| &self.interned(db).kind)
    }

    /// In bytes, and zero for an incomplete type.
    pub fn size(self, db: &dyn Db) -> u64 {
        match self.kind(db) {
            TypeKind::Error | TypeKind::Void | TypeKind::Incomplete(_) | TypeKind::Function(_) => 0,
            TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) => scalar.size().into(),
            TypeKind::Vector(scalar, lanes) => {
                u64::from(scalar.size()) * u64::from(lanes.next_power_of_two())
            }
            TypeKind::Pointer(pointer) => u64::from(pointer.bits / 8),
            TypeKind::Array { element, len } => element.size(db) * len.unwrap_or(0),
            TypeKind::Record(record) => record.size,
            TypeKind::Image(..) | TypeKind::Sampler | TypeKind::Event => 4,
        }
    }

    /// Up to the end of its last member. In C++ the padding after that, and the one byte of an
    /// empty class, may hold other parts of a derived class.
    pub fn value_size(self, db: &dyn Db) -> u64 {
        match self.kind(db) {
            TypeKind::Record(record) if !record.id.is_union => {
                let sizes = record.fields.iter().map(|it| (it.offset, it.value_size(db)));
                let ends = sizes.filter(|&(_, size)| size > 0).map(|(offset, size)| offset + size);
                ends.max().unwrap_or(0)
            }
            _ => self.size(db),
        }
    }

    pub fn align(self, db: &dyn Db) -> u32 {
        match self.kind(db) {
            TypeKind::Array { element, .. } => element.align(db),
            TypeKind::Record(record) => record.align,
            _ => self.size(db).max(1) as u32,
        }
    }

    #[inline]
    pub fn as_scalar(self) -> Option<Scalar> {
        self.numeric().filter(|&(_, lanes)| lanes == 1).map(|(scalar, _)| scalar)
    }

    /// The element and lane count of a vector, or a scalar and 1.
    #[inline]
    pub fn numeric(self) -> Option<(Scalar, u8)> {
        if let Category::Numeric(scalar) = self.category {
            Some((scalar, self.lanes))
        } else {
            None
        }
    }

    #[inline]
    pub fn as_pointer(self, db: &dyn Db) -> Option<&Pointer> {
        match self.is_pointer().then(|| self.kind(db))? {
            TypeKind::Pointer(pointer) => Some(pointer),
            _ => None,
        }
    }

    pub fn is_pointer(self) -> bool {
        self.category == Category::Pointer
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn is_array(self) -> bool {
        self.category == Category::Array
    }

    /// A struct or union whose members are known.
    pub fn is_record(self) -> bool {
        self.category == Category::Record
    }

    /// A scalar integer type, `bool` included.
    pub fn is_integer(self) -> bool {
        self.as_scalar().is_some_and(Scalar::is_integer)
    }

    /// An array, struct or union.
    pub fn is_aggregate(self) -> bool {
        self.is_array() || self.is_record()
    }

    pub fn is_error(self) -> bool {
        self == Type::ERROR
    }

    /// The type without any arrays around it.
    pub fn innermost(self, db: &dyn Db) -> Type {
        match self.kind(db) {
            TypeKind::Array { element, .. } => element.innermost(db),
            _ => self,
        }
    }

    /// How many members a walk over the type can meet.
    pub(crate) fn breadth(self, db: &dyn Db) -> u32 {
        if let TypeKind::Record(record) = self.innermost(db).kind(db) { record.breadth } else { 0 }
    }

    /// How deep a walk over the type can go.
    pub(crate) fn depth(self, db: &dyn Db) -> u32 {
        match self.kind(db) {
            TypeKind::Array { element, .. } => element.depth(db) + 1,
            TypeKind::Pointer(pointer) => pointer.pointee.ty.depth(db) + 1,
            TypeKind::Record(record) => record.depth,
            TypeKind::Function(function) => {
                let parts = function.params.iter().chain([&function.result]);
                parts.map(|it| it.ty.depth(db) + 1).max().unwrap_or(0)
            }
            _ => 0,
        }
    }
}
