//! The built-ins that are written in OpenCL C.
//!
//! A line `//: a b` starts a section that defines `lib_a` and `lib_b`. Each section is compiled as a
//! unit of its own, once for each precision that is asked for, so a kernel pays only for what it
//! calls. A section reaches another through a prototype, or by calling the built-in itself. In the
//! IR, `lib_a` for `float` is `querk.a.float`, which no name in the source can spell.

use std::sync::LazyLock;

use memchr::memmem;
use querk_base::{CodegenOptions, Db, LanguageOptions, MacroOption, SourceFile, Unit};
use querk_ir::{Scalar, Symbol, SymbolKind};
use querk_target::Api;
use rustc_hash::FxHashMap;

use crate::settings::settings;

const FILES: [&str; 10] = [
    include_str!("../library/representation.cl"),
    include_str!("../library/rounding.cl"),
    include_str!("../library/subnormal.cl"),
    include_str!("../library/remainder.cl"),
    include_str!("../library/exponential.cl"),
    include_str!("../library/logarithm.cl"),
    include_str!("../library/power.cl"),
    include_str!("../library/trigonometric.cl"),
    include_str!("../library/inverse_trigonometric.cl"),
    include_str!("../library/special.cl"),
];

const SECTION_MARK: &str = "\n//: ";
const SOURCE_PREFIX: &str = "lib_";

/// The type that `T` stands for in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub(crate) fn of(scalar: Scalar) -> Precision {
        if scalar == Scalar::F64 { Precision::Double } else { Precision::Single }
    }

    fn scalar(self) -> Scalar {
        match self {
            Precision::Single => Scalar::F32,
            Precision::Double => Scalar::F64,
        }
    }

    fn macros(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let own = MACROS_BY_PRECISION.into_iter().map(move |(name, single, double)| match self {
            Precision::Single => (name, single),
            Precision::Double => (name, double),
        });
        own.chain(SHARED_MACROS)
    }
}

/// Sections are written in terms of these, which `docs/built-ins.md` explains.
const MACROS_BY_PRECISION: [(&str, &str, &str); 18] = [
    ("T", "float", "double"),
    ("T2", "float2", "double2"),
    ("T3", "float3", "double3"),
    ("U", "uint", "ulong"),
    ("U3", "uint3", "ulong3"),
    ("I", "int", "long"),
    ("as_T", "as_float", "as_double"),
    ("as_U", "as_uint", "as_ulong"),
    ("BITS", "32", "64"),
    ("FRACTION_BITS", "23", "52"),
    ("BIAS", "127", "1023"),
    ("SIGN_BIT", "0x80000000", "0x8000000000000000"),
    ("LOG_LIMIT", "110.0", "760.0"),
    ("LN2_HIGH", "0x1.62e4p-1", "0x1.62e42fefa2p-1"),
    ("LN2_LOW", "0x1.7f7d1cp-20", "0x1.9ef35793c7673p-41"),
    ("LOG10_2_HIGH", "0x1.344p-2", "0x1.34413509f6p-2"),
    ("LOG10_2_LOW", "0x1.3509f8p-18", "0x1.9fef311f12b36p-42"),
    ("NEAREST_WHOLE(x)", "rint(x)", "((x) + 0x1.8p52 - 0x1.8p52)"),
];

const SHARED_MACROS: [(&str, &str); 4] = [
    ("FRACTION_MASK", "(((U)1 << FRACTION_BITS) - 1)"),
    ("DIGITS(x)", "(as_U(x) & FRACTION_MASK | (U)1 << FRACTION_BITS)"),
    ("POWER_OF_TWO(n)", "as_T((U)((n) + BIAS) << FRACTION_BITS)"),
    ("UPPER_HALF(x)", "as_T(as_U(x) & ~(U)0 << (FRACTION_BITS / 2 + 1))"),
];

/// Where a subnormal number matters to the library, it uses one of these. Each has its plain form,
/// and the one for doubles on a device that flushes them.
const SUBNORMAL_MACROS: [(&str, &str, &str); 5] = [
    ("FLUSHES", "0", "1"),
    ("PLUS(a, b)", "((a) + (b))", "lib_gradual_sum(a, b)"),
    ("TIMES(a, b)", "((a) * (b))", "lib_gradual_product(a, b)"),
    ("NEAR_ZERO(x, near, far)", "(far)", "(fabs(x) < 0x1p-60 ? (near) : (far))"),
    (
        "UNFLUSHED(x)",
        "(x)",
        "((as_U(x) << 1) - 1 < FRACTION_MASK << 1 ? copysign(DBL_MIN, x) : (x))",
    ),
];

#[derive(Clone, Copy)]
struct LibrarySection {
    names: &'static str,
    text: &'static str,
}

static SECTIONS: LazyLock<FxHashMap<&str, LibrarySection>> = LazyLock::new(|| {
    let sections = FILES.into_iter().flat_map(sections_of);
    sections
        .filter_map(|section| section.split_once('\n'))
        .flat_map(|(names, text)| {
            names.split_whitespace().map(move |name| (name, LibrarySection { names, text }))
        })
        .collect()
});

/// Each runs from just after its mark to the next mark. `memmem` finds the marks several times as
/// fast as `str::split`, which matters in the compile of a small kernel.
fn sections_of(file: &str) -> impl Iterator<Item = &str> {
    let marks: Vec<usize> = memmem::find_iter(file.as_bytes(), SECTION_MARK).collect();
    (0..marks.len()).map(move |nth| {
        let end = marks.get(nth + 1).copied().unwrap_or(file.len());
        &file[marks[nth] + SECTION_MARK.len()..end]
    })
}

pub(crate) fn defines(name: &str) -> bool {
    SECTIONS.contains_key(name)
}

/// The symbol of a function or table, given its name in the library with or without `lib_`.
pub(crate) fn symbol(name: &str, precision: Precision) -> Symbol {
    let name = name.trim_start_matches(SOURCE_PREFIX);
    Symbol::library(name, precision.scalar())
}

pub(crate) struct LibraryEntry {
    pub(crate) unit: Unit,
    pub(crate) source_name: String,
    pub(crate) precision: Precision,
}

/// The section that defines `symbol`, compiled to suit the unit `user`.
pub(crate) fn find(db: &dyn Db, user: Unit, symbol: &Symbol) -> Option<LibraryEntry> {
    let SymbolKind::Library { name, precision } = symbol.kind() else { return None };
    let precision = Precision::of(precision);
    let section = SECTIONS.get(name)?;
    let root = SourceFile::embedded(db, &format!("<querk>/{}.cl", section.names), section.text);
    let settings = settings(db, user);
    let is_fused =
        settings.api == Api::Vulkan && settings.fused_fma.contains(precision.scalar().bits());
    let flushes = settings.emulates_subnormals && precision == Precision::Double;
    let subnormal =
        SUBNORMAL_MACROS.map(|(name, plain, own)| (name, if flushes { own } else { plain }));
    let fusion = ("MAD_IS_FUSED", if is_fused { "1" } else { "0" });
    let macros = precision.macros().chain(subnormal).chain([fusion]);
    let language = LanguageOptions {
        macros: macros.map(|(name, value)| MacroOption::define(name, value)).collect(),
        pointer_bits: settings.pointer_bytes as u8 * 8,
        single_precision_constants: precision == Precision::Single,
        ..LanguageOptions::default()
    };
    // The section is in turn the user of those whose functions it inlines.
    let mut codegen = CodegenOptions::default();
    codegen.target.device.flushes_doubles = flushes;
    let unit = Unit::embedded(db, root, language, codegen);
    Some(LibraryEntry { unit, source_name: format!("{SOURCE_PREFIX}{name}"), precision })
}
