//! The names of clang's `__builtin_*` functions that querk has, for `__has_builtin` and the checker.
//! Those that take types are keywords instead.

/// The functions of C's library that OpenCL C has under the same name, with their arities.
const MATHS: [(usize, &str); 3] = [
    (
        1,
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs floor \
         lgamma log log2 log10 log1p logb rint round sin sinh sqrt tan tanh tgamma trunc",
    ),
    (2, "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"),
    (3, "fma"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClangBuiltin<'a> {
    Assume,
    AssumeAligned,
    ChooseExpr,
    ConstantP,
    Expect,
    Memcpy,
    Memset,
    Prefetch,
    ShuffleVector,
    Unreachable,
    Infinity {
        is_float: bool,
    },
    Nan {
        is_float: bool,
    },
    /// A function of `float`s or of `double`s, by its name in OpenCL C.
    Maths {
        name: &'a str,
        arity: usize,
        is_float: bool,
    },
    /// `isnan` and the like, which take any floating-point type.
    Classify(&'a str),
    /// A function from an `int` or a `long` to an `int`.
    Count {
        name: &'a str,
        is_long: bool,
    },
    /// A function of unsigned integers of one size.
    Permute {
        name: &'a str,
        arity: usize,
        bytes: u32,
    },
}

impl<'a> ClangBuiltin<'a> {
    pub fn from_name(name: &'a str) -> Option<Self> {
        let name = name.strip_prefix("__builtin_")?;
        Some(match name {
            "assume" => Self::Assume,
            "assume_aligned" => Self::AssumeAligned,
            "choose_expr" => Self::ChooseExpr,
            "constant_p" => Self::ConstantP,
            "expect" => Self::Expect,
            "memcpy" => Self::Memcpy,
            "memset" => Self::Memset,
            "prefetch" => Self::Prefetch,
            "shufflevector" => Self::ShuffleVector,
            "unreachable" => Self::Unreachable,
            "inf" | "huge_val" => Self::Infinity { is_float: false },
            "inff" | "huge_valf" => Self::Infinity { is_float: true },
            "nan" | "nanf" => Self::Nan { is_float: name == "nanf" },
            "isfinite" | "isinf" | "isnan" | "isnormal" | "signbit" => Self::Classify(name),
            _ => return Self::count(name).or(Self::permutation(name)).or(Self::maths(name)),
        })
    }

    fn count(name: &'a str) -> Option<Self> {
        let long = name.strip_suffix("ll").or(name.strip_suffix('l'));
        let name = long.unwrap_or(name);
        matches!(name, "clz" | "ctz" | "popcount" | "parity" | "ffs")
            .then_some(Self::Count { name, is_long: long.is_some() })
    }

    fn permutation(name: &'a str) -> Option<Self> {
        let (name, bits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let bytes = 1 << ["8", "16", "32", "64"].iter().position(|&width| width == bits)?;
        let arity = match name {
            "bswap" if bytes > 1 => 1,
            "bitreverse" => 1,
            "rotateleft" | "rotateright" => 2,
            _ => return None,
        };
        Some(Self::Permute { name, arity, bytes })
    }

    fn maths(name: &'a str) -> Option<Self> {
        let find = |name: &'a str, is_float| {
            let lists = |names: &str| names.split(' ').any(|known| known == name);
            let &(arity, _) = MATHS.iter().find(|(_, names)| lists(names))?;
            Some(Self::Maths { name, arity, is_float })
        };
        find(name, false).or_else(|| find(name.strip_suffix('f')?, true))
    }
}
