//! The built-in functions of OpenCL C 1.2, except conversions and those on images.
//!
//! A family has each of its signatures for each of its elements and lane counts. In a signature:
//!
//! | | |
//! |---|---|
//! | `T`, `S` | the vector or scalar type, and its element |
//! | `U`, `G` | as many unsigned, or signed, integers of the same width |
//! | `I`, `W` | as many `int`s, or integers of twice the width |
//! | `R` | the result of a comparison |
//! | `A` | the atomic type of the element |
//! | `T4` | four of the element |
//! | `Kglcp*T` | a pointer to `const` (`V`: `volatile`) in global, local, constant or private |
//! | `n*T` | a generic pointer, if the language has them; `p` implies `n` |
//!
//! In a name, `#` is the lane count unless that is 1, and `~` an optional rounding suffix.

use crate::types::LANE_COUNTS;
use crate::types::Scalar::{self, *};

pub(super) struct Family {
    pub(super) names: &'static str,
    pub(super) signatures: &'static str,
    pub(super) elements: &'static [Scalar],
    pub(super) lanes: &'static [u8],
    /// The [`start_bit`] of each name.
    starts: u128,
}

/// No name has a `#` so early.
const START_LEN: usize = "vload".len();

/// A hash of the first letters of the first word.
const fn start_bit(words: &[u8]) -> u128 {
    let (mut hash, mut at) = (0u32, 0);
    while at < START_LEN && at < words.len() && words[at] != b' ' {
        hash = hash * 37 + words[at] as u32;
        at += 1;
    }
    1 << (hash % 127)
}

impl Family {
    /// A quick test, which rules most families out.
    pub(super) fn may_have(&self, name: &str) -> bool {
        self.starts & start_bit(name.as_bytes()) != 0
            && self.names.contains(&name[..name.floor_char_boundary(START_LEN)])
    }
}

/// One of a family's signatures, cut into words.
pub(super) struct SignaturePattern {
    pub(super) result: &'static str,
    /// What comes before each one's `*`, which is empty unless it is a pointer, and the rest.
    pub(super) params: Vec<(&'static str, &'static str)>,
}

impl SignaturePattern {
    pub(super) fn parse(text: &'static str) -> SignaturePattern {
        let (result, params) = text.split_once('(').expect("a signature has parentheses");
        let params = params.trim_end_matches(')').split_terminator(',');
        SignaturePattern {
            result,
            params: params.map(|it| it.split_once('*').unwrap_or(("", it))).collect(),
        }
    }
}

pub(super) const NUMBERS: &[Scalar] =
    &[Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];
pub(super) const INTEGERS: &[Scalar] = &[Char, UChar, Short, UShort, Int, UInt, Long, ULong];
const FLOATS: &[Scalar] = &[Half, Float, Double];
pub(super) const ATOMIC: &[Scalar] = &[Int, UInt, Long, ULong];

pub(super) const ANY: &[u8] = &LANE_COUNTS;
const VECTOR: &[u8] = &[2, 3, 4, 8, 16];
const GEOMETRIC: &[u8] = &[1, 2, 3, 4];
const SHUFFLED: &[u8] = &[2, 4, 8, 16];

pub(super) const fn family(
    names: &'static str,
    signatures: &'static str,
    elements: &'static [Scalar],
    lanes: &'static [u8],
) -> Family {
    let mut rest = names.as_bytes();
    let mut starts = start_bit(rest);
    while let [first, later @ ..] = rest {
        if *first == b' ' {
            starts |= start_bit(later);
        }
        rest = later;
    }
    Family { names, signatures, elements, lanes, starts }
}

/// Functions whose signature has no variable in it.
pub(super) const fn fixed(names: &'static str, signatures: &'static str) -> Family {
    family(names, signatures, &[Int], &[1])
}

pub(super) static TABLE: &[Family] = &[
    // Work-items and synchronisation.
    fixed("get_work_dim", "uint()"),
    fixed(
        "get_global_id get_global_size get_global_offset get_local_id get_local_size \
         get_group_id get_num_groups",
        "size(uint)",
    ),
    fixed("barrier mem_fence read_mem_fence write_mem_fence", "void(uint)"),
    // Maths.
    family(
        "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc \
         exp exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin \
         sinh sinpi sqrt tan tanh tanpi tgamma trunc degrees radians sign",
        "T(T)",
        FLOATS,
        ANY,
    ),
    family(
        "atan2 atan2pi copysign fdim fmod hypot maxmag minmag nextafter pow powr remainder",
        "T(T,T)",
        FLOATS,
        ANY,
    ),
    family("fmax fmin", "T(T,T) T(T,S)", FLOATS, ANY),
    family("fma mad", "T(T,T,T)", FLOATS, ANY),
    family("fract modf sincos", "T(T,glp*T)", FLOATS, ANY),
    family("frexp lgamma_r", "T(T,glp*I)", FLOATS, ANY),
    family("remquo", "T(T,T,glp*I)", FLOATS, ANY),
    family("ilogb", "I(T)", FLOATS, ANY),
    family("ldexp", "T(T,I) T(T,int)", FLOATS, ANY),
    family("pown rootn", "T(T,I)", FLOATS, ANY),
    family("nan", "T(U)", FLOATS, ANY),
    family(
        "half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip \
         half_rsqrt half_sin half_sqrt half_tan native_cos native_exp native_exp2 native_exp10 \
         native_log native_log2 native_log10 native_recip native_rsqrt native_sin native_sqrt \
         native_tan",
        "T(T)",
        &[Float],
        ANY,
    ),
    family("half_divide half_powr native_divide native_powr", "T(T,T)", &[Float], ANY),
    // Integers.
    family("abs", "U(T)", INTEGERS, ANY),
    family("abs_diff", "U(T,T)", INTEGERS, ANY),
    family("clz popcount", "T(T)", INTEGERS, ANY),
    family("add_sat sub_sat hadd rhadd mul_hi rotate", "T(T,T)", INTEGERS, ANY),
    family("mad_hi mad_sat", "T(T,T,T)", INTEGERS, ANY),
    family("upsample", "W(T,U)", &[Char, UChar, Short, UShort, Int, UInt], ANY),
    family("mul24", "T(T,T)", &[Int, UInt], ANY),
    family("mad24", "T(T,T,T)", &[Int, UInt], ANY),
    // Common.
    family("max min", "T(T,T) T(T,S)", NUMBERS, ANY),
    family("clamp", "T(T,T,T) T(T,S,S)", NUMBERS, ANY),
    family("mix", "T(T,T,T) T(T,T,S)", FLOATS, ANY),
    family("step", "T(T,T) T(S,T)", FLOATS, ANY),
    family("smoothstep", "T(T,T,T) T(S,S,T)", FLOATS, ANY),
    // Geometry.
    family("cross", "T(T,T)", FLOATS, &[3, 4]),
    family("dot distance", "S(T,T)", FLOATS, GEOMETRIC),
    family("length", "S(T)", FLOATS, GEOMETRIC),
    family("normalize", "T(T)", FLOATS, GEOMETRIC),
    family("fast_distance", "S(T,T)", &[Float], GEOMETRIC),
    family("fast_length", "S(T)", &[Float], GEOMETRIC),
    family("fast_normalize", "T(T)", &[Float], GEOMETRIC),
    // Relations.
    family(
        "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered \
         isunordered",
        "R(T,T)",
        FLOATS,
        ANY,
    ),
    family("isfinite isinf isnan isnormal signbit", "R(T)", FLOATS, ANY),
    family("any all", "int(T)", &[Char, Short, Int, Long], ANY),
    family("bitselect", "T(T,T,T)", NUMBERS, ANY),
    family("select", "T(T,T,G) T(T,T,U)", NUMBERS, ANY),
    // Loads and stores.
    family("vload#", "T(size,Kglcp*S)", NUMBERS, VECTOR),
    family("vstore#", "void(T,size,glp*S)", NUMBERS, VECTOR),
    family("vload_half# vloada_half#", "T(size,Kglcp*half)", &[Float], ANY),
    // clspv's own, for halves that are declared as words.
    family("__clspv_vloada_half2", "T(size,Kglp*uint)", &[Float], &[2]),
    family("__clspv_vloada_half4", "T(size,Kglp*uint2)", &[Float], &[4]),
    family("vstore_half#~ vstorea_half#~", "void(T,size,glp*half)", &[Float, Double], ANY),
    // Asynchronous copies.
    family(
        "async_work_group_copy",
        "event(l*T,Kg*T,size,event) event(g*T,Kl*T,size,event)",
        NUMBERS,
        ANY,
    ),
    family(
        "async_work_group_strided_copy",
        "event(l*T,Kg*T,size,size,event) event(g*T,Kl*T,size,size,event)",
        NUMBERS,
        ANY,
    ),
    fixed("wait_group_events", "void(int,p*event)"),
    family("prefetch", "void(Kg*T,size)", NUMBERS, ANY),
    // Atomics.
    family(
        "atomic_add atomic_sub atomic_xchg atomic_min atomic_max atomic_and atomic_or atomic_xor \
         atom_add atom_sub atom_xchg atom_min atom_max atom_and atom_or atom_xor",
        "T(Vgl*T,T)",
        ATOMIC,
        &[1],
    ),
    family("atomic_xchg", "T(Vgl*T,T)", &[Float], &[1]),
    family("atomic_inc atomic_dec atom_inc atom_dec", "T(Vgl*T)", ATOMIC, &[1]),
    family("atomic_cmpxchg atom_cmpxchg", "T(Vgl*T,T,T)", ATOMIC, &[1]),
    // Shuffles.
    family("shuffle", "T(T2,U) T(T4,U) T(T8,U) T(T16,U)", NUMBERS, SHUFFLED),
    family("shuffle2", "T(T2,T2,U) T(T4,T4,U) T(T8,T8,U) T(T16,T16,U)", NUMBERS, SHUFFLED),
];
