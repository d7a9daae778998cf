//! The predefined macros. Nothing is defined at start-up: a name is looked up here the first time
//! that a unit mentions it.

use std::borrow::Cow;

use querk_base::{Dialect, LanguageOptions, Standard, Textures};

use crate::ClangBuiltin;

/// A macro or operator whose value is computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Special {
    Defined,
    File,
    Line,
    Counter,
    Pragma,
    HasInclude,
    Has(FeatureTest),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FeatureTest {
    Attribute,
    Builtin,
    Language,
    /// A kind of which querk has none.
    Absent,
}

pub(super) const KERNEL_EXEC: &str = "__kernel __attribute__((work_group_size_hint(X, 1, 1))) \
                                      __attribute__((vec_type_hint(typen)))";

pub(super) fn special(name: &str) -> Option<Special> {
    Some(match name {
        "defined" => Special::Defined,
        "__FILE__" | "__FILE_NAME__" => Special::File,
        "__LINE__" => Special::Line,
        "__COUNTER__" => Special::Counter,
        "_Pragma" => Special::Pragma,
        "__has_include" => Special::HasInclude,
        "__has_attribute" => Special::Has(FeatureTest::Attribute),
        "__has_builtin" => Special::Has(FeatureTest::Builtin),
        "__has_extension" | "__has_feature" => Special::Has(FeatureTest::Language),
        "__has_c_attribute" | "__has_warning" => Special::Has(FeatureTest::Absent),
        _ => return None,
    })
}

pub(super) fn has(feature: FeatureTest, name: &str) -> bool {
    let known = match feature {
        FeatureTest::Attribute => {
            "aligned always_inline const ext_vector_type intel_reqd_sub_group_size noinline \
             opencl_unroll_hint overloadable packed pure reqd_work_group_size unused vec_type_hint \
             vector_size work_group_size_hint"
        }
        FeatureTest::Absent => return false,
        FeatureTest::Builtin if ClangBuiltin::from_name(name).is_some() => return true,
        FeatureTest::Builtin => "builtin_astype builtin_convertvector builtin_offsetof",
        FeatureTest::Language => {
            "attribute_ext_vector_type attribute_overloadable c_alignas c_alignof \
             c_generic_selections c_static_assert"
        }
    };
    known.split(' ').any(|known| known == name.trim_matches('_'))
}

pub(super) fn has_extension(name: &str, options: &LanguageOptions) -> bool {
    match name {
        _ if options.device_offers.is_some() => name.starts_with("cl_") && options.may_offer(name),
        "cl_khr_fp64" => options.fp64,
        "cl_khr_fp16" => options.fp16,
        "cl_khr_global_int32_base_atomics"
        | "cl_khr_global_int32_extended_atomics"
        | "cl_khr_local_int32_base_atomics"
        | "cl_khr_local_int32_extended_atomics"
        | "cl_khr_int64_base_atomics"
        | "cl_khr_int64_extended_atomics"
        | "cl_khr_byte_addressable_store"
        | "cl_khr_integer_dot_product" => true,
        "cl_khr_3d_image_writes" | "cl_khr_depth_images" => options.images,
        "cl_khr_subgroups" => options.sub_groups && options.is_cl2(),
        "cl_khr_subgroup_extended_types"
        | "cl_khr_subgroup_non_uniform_vote"
        | "cl_khr_subgroup_non_uniform_arithmetic"
        | "cl_khr_subgroup_ballot"
        | "cl_khr_subgroup_shuffle"
        | "cl_khr_subgroup_shuffle_relative"
        | "cl_khr_subgroup_rotate" => options.sub_groups,
        "cl_arm_integer_dot_product_int8"
        | "cl_arm_integer_dot_product_accumulate_int8"
        | "cl_arm_integer_dot_product_accumulate_int16"
        | "cl_arm_integer_dot_product_accumulate_saturate_int8" => options.arm_dot_product,
        _ => false,
    }
}

/// Whether `name` is the macro of a feature that is on.
fn has_feature(name: &str, options: &LanguageOptions) -> bool {
    let Some(feature) = name.strip_prefix("__opencl_c_") else { return false };
    let is_cl3 = options.standard == Standard::Cl30;
    match feature {
        _ if !options.may_offer(name) => false,
        "int64"
        | "integer_dot_product_input_4x8bit"
        | "integer_dot_product_input_4x8bit_packed" => true,
        "images" => options.is_cl2() && options.images,
        "fp64" => is_cl3 && options.fp64,
        "3d_image_writes" => is_cl3 && options.images && options.enables(name),
        "subgroups" => is_cl3 && options.sub_groups && options.enables(name),
        _ => querk_base::Feature::ALL
            .into_iter()
            .any(|it| it.macro_name() == name && options.has(it)),
    }
}

/// The replacement text of an object-like macro.
pub(crate) fn body(name: &str, options: &LanguageOptions) -> Option<Cow<'static, str>> {
    if name == "__QUERK_WARP_SIZE__" && options.dialect == Some(Dialect::Hip) {
        return Some(options.warp_size.to_string().into());
    }
    fixed_body(name, options).map(Cow::Borrowed)
}

fn fixed_body(name: &str, options: &LanguageOptions) -> Option<&'static str> {
    // This rules out most of a source's names at once.
    if name.starts_with(|first: char| first.is_ascii_lowercase()) && !name.starts_with("cl_") {
        return None;
    }
    let compiler_name = name.strip_prefix("__").and_then(|name| name.strip_suffix("__"));
    if options.dialect == Some(Dialect::Hip) {
        return hip_environment(name, options).or_else(|| data_model(compiler_name?, options));
    }
    if let Some(constant) = name.strip_prefix("CLK_") {
        return clk_constant(constant);
    }
    environment(name, options)
        .or_else(|| data_model(compiler_name?, options))
        .or_else(|| integer_limit(name))
        .or_else(|| float_constant(name))
        .or_else(|| double_constant(name).filter(|_| options.fp64))
        .or_else(|| half_constant(name).filter(|_| options.fp16))
}

fn environment(name: &str, options: &LanguageOptions) -> Option<&'static str> {
    Some(match name {
        // This is the version of the device, and only a driver has one.
        "__OPENCL_VERSION__" if options.device_offers.is_some() => "300",
        "__EMBEDDED_PROFILE__" if !options.may_offer("__opencl_c_int64") => "1",
        "__OPENCL_C_VERSION__" | "__OPENCL_VERSION__" => match options.standard {
            Standard::Cl10 => "100",
            Standard::Cl11 => "110",
            Standard::Cl12 => "120",
            Standard::Cl20 => "200",
            Standard::Cl30 => "300",
        },
        "CL_VERSION_1_0" => "100",
        "VULKAN" if options.vulkan_macro => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "__STDC_VERSION__" => "199901L",
        "__STDC__" | "__querk__" | "__ENDIAN_LITTLE__" => "1",
        "__IMAGE_SUPPORT__" if options.images => "1",
        "__clang__" if options.clspv_macros => "1",
        "__clang_major__" if options.clspv_macros => "22",
        "__clang_minor__" | "__clang_patchlevel__" if options.clspv_macros => "0",
        "__SPIR32__" if options.pointer_bits == 32 => "1",
        "__SPIR64__" if options.pointer_bits == 64 => "1",
        "__FAST_RELAXED_MATH__" if options.fast_relaxed_math => "1",
        // The parentheses of its use are all that its value needs.
        "ATOMIC_VAR_INIT" if options.is_cl2() => "",
        "ATOMIC_FLAG_INIT" if options.is_cl2() => "0",
        "NULL" => "((void*)0)",
        _ if has_extension(name, options) || has_feature(name, options) => "1",
        _ => return None,
    })
}

fn hip_environment(name: &str, options: &LanguageOptions) -> Option<&'static str> {
    Some(match name {
        "__HIP__"
        | "__HIPCC__"
        | "__HIP_DEVICE_COMPILE__"
        | "__QUERK_NATIVE__"
        | "__querk__"
        | "__STDC__" => "1",
        "__QUERK_TEXTURE_IMAGES__" if options.textures == Textures::Images => "1",
        "__cplusplus" => "201703L",
        _ => return None,
    })
}

/// What GCC and clang tell portable headers about the target, by the name between `__` and `__`.
fn data_model(name: &str, options: &LanguageOptions) -> Option<&'static str> {
    let by_width = |narrow, wide| if options.pointer_bits == 64 { wide } else { narrow };
    Some(match name {
        // Output must not depend on the clock.
        "DATE" => "\"Jan  1 1970\"",
        "TIME" => "\"00:00:00\"",
        "BYTE_ORDER" | "ORDER_LITTLE_ENDIAN" => "1234",
        "ORDER_BIG_ENDIAN" => "4321",
        "LITTLE_ENDIAN" => "1",
        "SIZEOF_SHORT" => "2",
        "SIZEOF_INT" | "SIZEOF_FLOAT" => "4",
        "SIZEOF_LONG" | "SIZEOF_DOUBLE" => "8",
        "SIZEOF_POINTER" | "SIZEOF_SIZE_T" | "SIZEOF_PTRDIFF_T" => by_width("4", "8"),
        "INT8_TYPE" => "signed char",
        "UINT8_TYPE" => "unsigned char",
        "INT16_TYPE" => "short",
        "UINT16_TYPE" => "unsigned short",
        "INT32_TYPE" => "int",
        "UINT32_TYPE" => "unsigned int",
        "INT64_TYPE" => "long",
        "UINT64_TYPE" => "unsigned long",
        "SIZE_TYPE" | "UINTPTR_TYPE" => by_width("unsigned int", "unsigned long"),
        "PTRDIFF_TYPE" | "INTPTR_TYPE" => by_width("int", "long"),
        "CHAR_BIT" | "SCHAR_MAX" | "SHRT_MAX" | "INT_MAX" | "LONG_MAX" => {
            return integer_limit(name);
        }
        _ if name.starts_with("FLT_") => return float_constant(name),
        _ if name.starts_with("DBL_") && options.fp64 => return double_constant(name),
        _ => return None,
    })
}

/// The predefined macros that an editor offers.
pub(crate) fn names(options: &LanguageOptions) -> impl Iterator<Item = String> {
    let others = [
        "ATOMIC_VAR_INIT",
        "ATOMIC_FLAG_INIT",
        "NULL",
        "__OPENCL_C_VERSION__",
        "__OPENCL_VERSION__",
        "__FAST_RELAXED_MATH__",
    ];
    let plain = [INTEGER_LIMITS, FLOAT_CONSTANTS, DOUBLE_CONSTANTS, HALF_CONSTANTS, &others];
    let plain = plain.concat().into_iter().map(str::to_owned);
    let flags = CLK_CONSTANTS.iter().map(|name| format!("CLK_{name}"));
    plain.chain(flags).filter(|name| body(name, options).is_some())
}

/// A function from a name to its replacement, and the list of those names.
macro_rules! constants {
    ($lookup:ident, $names:ident: $($name:literal => $body:literal,)*) => {
        const $names: &[&str] = &[$($name),*];

        fn $lookup(name: &str) -> Option<&'static str> {
            match name { $($name => Some($body),)* _ => None }
        }
    };
}

constants! {
    integer_limit, INTEGER_LIMITS:
    "CHAR_BIT" => "8",
    "CHAR_MAX" => "127",
    "CHAR_MIN" => "(-128)",
    "SCHAR_MAX" => "127",
    "SCHAR_MIN" => "(-128)",
    "UCHAR_MAX" => "255",
    "SHRT_MAX" => "32767",
    "SHRT_MIN" => "(-32768)",
    "USHRT_MAX" => "65535",
    "INT_MAX" => "2147483647",
    "INT_MIN" => "(-2147483647-1)",
    "UINT_MAX" => "0xffffffff",
    "LONG_MAX" => "0x7fffffffffffffffL",
    "LONG_MIN" => "(-0x7fffffffffffffffL-1)",
    "ULONG_MAX" => "0xffffffffffffffffUL",
}

constants! {
    float_constant, FLOAT_CONSTANTS:
    "FLT_DIG" => "6",
    "FLT_MANT_DIG" => "24",
    "FLT_MAX_10_EXP" => "38",
    "FLT_MAX_EXP" => "128",
    "FLT_MIN_10_EXP" => "(-37)",
    "FLT_MIN_EXP" => "(-125)",
    "FLT_RADIX" => "2",
    "FLT_MAX" => "0x1.fffffep127f",
    "FLT_MIN" => "0x1.0p-126f",
    "FLT_EPSILON" => "0x1.0p-23f",
    "MAXFLOAT" => "0x1.fffffep127f",
    "HUGE_VALF" => "__builtin_huge_valf()",
    "INFINITY" => "__builtin_inff()",
    "NAN" => "__builtin_astype(0x7fffffff, float)",
    "FP_ILOGB0" => "(-2147483647 - 1)",
    "FP_ILOGBNAN" => "2147483647",
    "M_E_F" => "2.718281828459f",
    "M_LOG2E_F" => "1.442695040889f",
    "M_LOG10E_F" => "0.434294481903f",
    "M_LN2_F" => "0.693147180560f",
    "M_LN10_F" => "2.302585092994f",
    "M_PI_F" => "3.141592653590f",
    "M_PI_2_F" => "1.570796326795f",
    "M_PI_4_F" => "0.785398163397f",
    "M_1_PI_F" => "0.318309886184f",
    "M_2_PI_F" => "0.636619772368f",
    "M_2_SQRTPI_F" => "1.128379167096f",
    "M_SQRT2_F" => "1.414213562373f",
    "M_SQRT1_2_F" => "0.707106781187f",
}

constants! {
    double_constant, DOUBLE_CONSTANTS:
    "DBL_DIG" => "15",
    "DBL_MANT_DIG" => "53",
    "DBL_MAX_10_EXP" => "308",
    "DBL_MAX_EXP" => "1024",
    "DBL_MIN_10_EXP" => "(-307)",
    "DBL_MIN_EXP" => "(-1021)",
    "DBL_RADIX" => "2",
    "DBL_MAX" => "0x1.fffffffffffffp1023",
    "DBL_MIN" => "0x1.0p-1022",
    "DBL_EPSILON" => "0x1.0p-52",
    "HUGE_VAL" => "__builtin_huge_val()",
    "M_E" => "2.718281828459045235360",
    "M_LOG2E" => "1.442695040888963407360",
    "M_LOG10E" => "0.434294481903251827651",
    "M_LN2" => "0.693147180559945309417",
    "M_LN10" => "2.302585092994045684018",
    "M_PI" => "3.141592653589793238463",
    "M_PI_2" => "1.570796326794896619231",
    "M_PI_4" => "0.785398163397448309616",
    "M_1_PI" => "0.318309886183790671538",
    "M_2_PI" => "0.636619772367581343076",
    "M_2_SQRTPI" => "1.128379167095512573896",
    "M_SQRT2" => "1.414213562373095048802",
    "M_SQRT1_2" => "0.707106781186547524401",
}

constants! {
    half_constant, HALF_CONSTANTS:
    "HALF_DIG" => "3",
    "HALF_MANT_DIG" => "11",
    "HALF_MAX_10_EXP" => "4",
    "HALF_MAX_EXP" => "16",
    "HALF_MIN_10_EXP" => "(-4)",
    "HALF_MIN_EXP" => "(-13)",
    "HALF_RADIX" => "2",
    "HALF_MAX" => "0x1.ffcp15h",
    "HALF_MIN" => "0x1.0p-14h",
    "HALF_EPSILON" => "0x1.0p-10h",
    "M_E_H" => "2.71828183h",
    "M_LOG2E_H" => "1.44269504h",
    "M_LOG10E_H" => "0.43429448h",
    "M_LN2_H" => "0.69314718h",
    "M_LN10_H" => "2.30258509h",
    "M_PI_H" => "3.14159265h",
    "M_PI_2_H" => "1.57079633h",
    "M_PI_4_H" => "0.78539816h",
    "M_1_PI_H" => "0.31830989h",
    "M_2_PI_H" => "0.63661977h",
    "M_2_SQRTPI_H" => "1.12837917h",
    "M_SQRT2_H" => "1.41421356h",
    "M_SQRT1_2_H" => "0.70710678h",
}

constants! {
    clk_constant, CLK_CONSTANTS:
    "LOCAL_MEM_FENCE" => "0x01",
    "GLOBAL_MEM_FENCE" => "0x02",
    "IMAGE_MEM_FENCE" => "0x04",
    "NORMALIZED_COORDS_FALSE" => "0",
    "NORMALIZED_COORDS_TRUE" => "1",
    "ADDRESS_NONE" => "0",
    "ADDRESS_CLAMP_TO_EDGE" => "2",
    "ADDRESS_CLAMP" => "4",
    "ADDRESS_REPEAT" => "6",
    "ADDRESS_MIRRORED_REPEAT" => "8",
    "FILTER_NEAREST" => "0x10",
    "FILTER_LINEAR" => "0x20",
    "R" => "0x10B0",
    "A" => "0x10B1",
    "RG" => "0x10B2",
    "RA" => "0x10B3",
    "RGB" => "0x10B4",
    "RGBA" => "0x10B5",
    "BGRA" => "0x10B6",
    "ARGB" => "0x10B7",
    "INTENSITY" => "0x10B8",
    "LUMINANCE" => "0x10B9",
    "Rx" => "0x10BA",
    "RGx" => "0x10BB",
    "RGBx" => "0x10BC",
    "DEPTH" => "0x10BD",
    "DEPTH_STENCIL" => "0x10BE",
    "sRGB" => "0x10BF",
    "sRGBx" => "0x10C0",
    "sRGBA" => "0x10C1",
    "sBGRA" => "0x10C2",
    "ABGR" => "0x10C3",
    "SNORM_INT8" => "0x10D0",
    "SNORM_INT16" => "0x10D1",
    "UNORM_INT8" => "0x10D2",
    "UNORM_INT16" => "0x10D3",
    "UNORM_SHORT_565" => "0x10D4",
    "UNORM_SHORT_555" => "0x10D5",
    "UNORM_INT_101010" => "0x10D6",
    "SIGNED_INT8" => "0x10D7",
    "SIGNED_INT16" => "0x10D8",
    "SIGNED_INT32" => "0x10D9",
    "UNSIGNED_INT8" => "0x10DA",
    "UNSIGNED_INT16" => "0x10DB",
    "UNSIGNED_INT32" => "0x10DC",
    "HALF_FLOAT" => "0x10DD",
    "FLOAT" => "0x10DE",
    "UNORM_INT24" => "0x10DF",
}
