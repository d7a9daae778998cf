//! The types of values. In kernels, structs and arrays have none: they are only ever bytes in memory.

use std::fmt;

use crate::spelled_enum;

spelled_enum! {
    /// Integers have no sign; operations say how they read them.
    Scalar {
        Bool = "bool",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        F16 = "f16",
        F32 = "f32",
        F64 = "f64",
    }
}

impl Scalar {
    /// The integer that is `bytes` wide: 1, 2, 4 or 8.
    pub fn int(bytes: u32) -> Scalar {
        match bytes {
            1 => Scalar::I8,
            2 => Scalar::I16,
            4 => Scalar::I32,
            8 => Scalar::I64,
            _ => panic!("no integer is {bytes} bytes wide"),
        }
    }

    /// The size in memory, where a bool is one byte that holds 0 or 1.
    pub fn bytes(self) -> u32 {
        match self {
            Scalar::Bool | Scalar::I8 => 1,
            Scalar::I16 | Scalar::F16 => 2,
            Scalar::I32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        if self == Scalar::Bool { 1 } else { self.bytes() * 8 }
    }

    /// Every bit set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }

    pub fn is_int(self) -> bool {
        matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F16 | Scalar::F32 | Scalar::F64)
    }

    /// The number that a float of this type encodes as `bits`.
    pub fn float_value(self, bits: u64) -> f64 {
        match self {
            Scalar::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Scalar::F32 => f64::from(f32::from_bits(bits as u32)),
            _ => f64::from_bits(bits),
        }
    }

    /// The encoding of the float of this type nearest to `value`, ties to even.
    pub fn float_bits(self, value: f64) -> u64 {
        match self {
            Scalar::F16 => half::f16::from_f32(round_to_odd(value)).to_bits().into(),
            Scalar::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}

/// Narrows so that the last bit records any loss, which makes a second rounding exact.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let rounded_away = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(rounded_away)) | 1)
}

spelled_enum! {
    Space {
        Private = "private",
        Global = "global",
        Constant = "constant",
        Local = "local",
        /// Any of private, global and local.
        Generic = "generic",
        /// The read-only bytes of a kernel's by-value arguments, read at constant offsets only.
        Argument = "argument",
    }
}

impl Space {
    pub fn is_read_only(self) -> bool {
        matches!(self, Space::Constant | Space::Argument)
    }

    /// Whether pointers of the two spaces can point at the same memory.
    pub fn overlaps(self, other: Space) -> bool {
        self.reaches(other) || other.reaches(self)
    }

    /// Whether a pointer of this space can point at an object that lives in `home`.
    pub fn reaches(self, home: Space) -> bool {
        self == home || self == Space::Generic && !home.is_read_only()
    }
}

spelled_enum! {
    ImageDim {
        D1 = "1d",
        D1Array = "1d_array",
        Buffer = "buffer",
        D2 = "2d",
        D2Array = "2d_array",
        D3 = "3d",
    }
}

impl ImageDim {
    /// The lanes of a coordinate and of a size, of which an array's layer is the last.
    pub fn coordinates(self) -> u8 {
        match self {
            ImageDim::D1 | ImageDim::Buffer => 1,
            ImageDim::D1Array | ImageDim::D2 => 2,
            ImageDim::D2Array | ImageDim::D3 => 3,
        }
    }

    pub fn is_array(self) -> bool {
        matches!(self, ImageDim::D1Array | ImageDim::D2Array)
    }
}

spelled_enum! {
    ImageAccess {
        Read = "read",
        Write = "write",
        ReadWrite = "read_write",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub dim: ImageDim,
    pub access: ImageAccess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// A scalar (one lane) or a vector of 2, 3, 4, 8 or 16 lanes.
    Num(Scalar, u8),
    /// A byte pointer, which has no pointee.
    Ptr(Space),
    /// A typed pointer to one element of a variable. Legalisation makes these.
    Ref(Space, Scalar, u8),
    Image(ImageType),
    Sampler,
    /// Any other type of an imported module, by its id there.
    Imported(u32),
    /// A pointer type of an imported module, which has a pointee.
    Typed(Space, u32),
}

impl Type {
    pub const BOOL: Type = Type::Num(Scalar::Bool, 1);
    pub const I8: Type = Type::Num(Scalar::I8, 1);
    pub const I16: Type = Type::Num(Scalar::I16, 1);
    pub const I32: Type = Type::Num(Scalar::I32, 1);
    pub const I64: Type = Type::Num(Scalar::I64, 1);
    pub const F16: Type = Type::Num(Scalar::F16, 1);
    pub const F32: Type = Type::Num(Scalar::F32, 1);
    pub const F64: Type = Type::Num(Scalar::F64, 1);

    pub fn int(bytes: u32) -> Type {
        Type::Num(Scalar::int(bytes), 1)
    }

    /// The type of each lane. Panics unless this is a number.
    pub fn scalar(self) -> Scalar {
        match self {
            Type::Num(scalar, _) => scalar,
            _ => panic!("`{self}` is not a number"),
        }
    }

    /// One for anything but a vector.
    pub fn lanes(self) -> u8 {
        match self {
            Type::Num(_, lanes) => lanes,
            _ => 1,
        }
    }

    /// A vector's lane type; any other type is its own.
    pub fn lane(self) -> Type {
        match self {
            Type::Num(scalar, _) => Type::Num(scalar, 1),
            other => other,
        }
    }

    pub fn with_lanes(self, lanes: u8) -> Type {
        Type::Num(self.scalar(), lanes)
    }

    pub fn with_scalar(self, scalar: Scalar) -> Type {
        Type::Num(scalar, self.lanes())
    }

    pub fn is_int(self) -> bool {
        matches!(self, Type::Num(scalar, _) if scalar.is_int())
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Num(scalar, _) if scalar.is_float())
    }

    pub fn is_bool(self) -> bool {
        matches!(self, Type::Num(Scalar::Bool, _))
    }

    /// Whether a value of this type designates an object: a byte pointer, an image or a sampler.
    pub fn is_handle(self) -> bool {
        matches!(self, Type::Ptr(_) | Type::Image(_) | Type::Sampler)
    }

    /// SPIR-V restricts `OpSelect` of pointers and aggregates, and legalisation removes only ours.
    pub fn can_be_selected(self) -> bool {
        !matches!(self, Type::Imported(_) | Type::Typed(..))
    }

    /// The address space of any kind of pointer.
    pub fn space(self) -> Option<Space> {
        match self {
            Type::Ptr(space) | Type::Ref(space, ..) | Type::Typed(space, _) => Some(space),
            _ => None,
        }
    }

    /// The bytes that a load or store touches: a three-lane vector has no padding here.
    pub fn bytes(self, pointer_bytes: u32) -> u32 {
        match self {
            Type::Void => 0,
            Type::Num(scalar, lanes) => scalar.bytes() * u32::from(lanes),
            _ => pointer_bytes,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Type::Void => f.write_str("void"),
            Type::Num(scalar, 1) => f.write_str(scalar.name()),
            Type::Num(scalar, lanes) => write!(f, "{}x{lanes}", scalar.name()),
            Type::Ptr(space) => write!(f, "ptr.{}", space.name()),
            Type::Ref(space, scalar, lanes) => {
                write!(f, "ref.{}.{}", space.name(), Type::Num(scalar, lanes))
            }
            Type::Image(image) => write!(f, "image.{}.{}", image.dim.name(), image.access.name()),
            Type::Sampler => f.write_str("sampler"),
            Type::Imported(id) => write!(f, "type.{id}"),
            Type::Typed(space, id) => write!(f, "ptr.{}.{id}", space.name()),
        }
    }
}
