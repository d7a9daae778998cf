//! The built-in functions beyond OpenCL C 1.2, in the notation of [`super::table`].

use super::table::{ANY, ATOMIC, Family, INTEGERS, NUMBERS, family, fixed};
use crate::types::Scalar::{self, *};

const ATOMIC_VALUES: &[Scalar] = &[Int, UInt, Long, ULong, Float, Double];
const GROUP_VALUES: &[Scalar] = &[Int, UInt, Long, ULong, Half, Float, Double];

/// What HIP's headers make the `_rn` intrinsics of. Each rounds once, and is never fused with another.
pub(super) static ROUNDED: &[Family] = &[
    family(
        "__rounded_add __rounded_subtract __rounded_multiply __rounded_divide",
        "T(T,T)",
        &[Float, Double],
        &[1],
    ),
    family("__rounded_fma", "T(T,T,T)", &[Float, Double], &[1]),
    family("__rounded_sqrt", "T(T)", &[Float, Double], &[1]),
    family("__rounded_rsqrt", "T(T)", &[Float], &[1]),
];

/// What OpenCL C 2.0 adds, and 3.0 always has.
pub(super) static CL2: &[Family] = &[
    fixed("get_global_linear_id get_local_linear_id", "size()"),
    fixed("get_enqueued_local_size", "size(uint)"),
    fixed("work_group_barrier", "void(uint) void(uint,scope)"),
    family("ctz", "T(T)", INTEGERS, ANY),
    fixed("atomic_work_item_fence", "void(uint,order,scope)"),
    family("atomic_init", "void(Vgln*A,T)", ATOMIC_VALUES, &[1]),
    family("atomic_load", "T(Vgln*A)", ATOMIC_VALUES, &[1]),
    family("atomic_load_explicit", "T(Vgln*A,order) T(Vgln*A,order,scope)", ATOMIC_VALUES, &[1]),
    family("atomic_store", "void(Vgln*A,T)", ATOMIC_VALUES, &[1]),
    family(
        "atomic_store_explicit",
        "void(Vgln*A,T,order) void(Vgln*A,T,order,scope)",
        ATOMIC_VALUES,
        &[1],
    ),
    family(
        "atomic_exchange atomic_fetch_add atomic_fetch_sub atomic_fetch_min atomic_fetch_max",
        "T(Vgln*A,T)",
        ATOMIC_VALUES,
        &[1],
    ),
    family(
        "atomic_exchange_explicit atomic_fetch_add_explicit atomic_fetch_sub_explicit \
         atomic_fetch_min_explicit atomic_fetch_max_explicit",
        "T(Vgln*A,T,order) T(Vgln*A,T,order,scope)",
        ATOMIC_VALUES,
        &[1],
    ),
    family("atomic_fetch_and atomic_fetch_or atomic_fetch_xor", "T(Vgln*A,T)", ATOMIC, &[1]),
    family(
        "atomic_fetch_and_explicit atomic_fetch_or_explicit atomic_fetch_xor_explicit",
        "T(Vgln*A,T,order) T(Vgln*A,T,order,scope)",
        ATOMIC,
        &[1],
    ),
    family(
        "atomic_compare_exchange_strong atomic_compare_exchange_weak",
        "bool(Vgln*A,glp*T,T)",
        ATOMIC_VALUES,
        &[1],
    ),
    family(
        "atomic_compare_exchange_strong_explicit atomic_compare_exchange_weak_explicit",
        "bool(Vgln*A,glp*T,T,order,order) bool(Vgln*A,glp*T,T,order,order,scope)",
        ATOMIC_VALUES,
        &[1],
    ),
    family("atomic_flag_test_and_set", "bool(Vgln*A)", &[Int], &[1]),
    family(
        "atomic_flag_test_and_set_explicit",
        "bool(Vgln*A,order) bool(Vgln*A,order,scope)",
        &[Int],
        &[1],
    ),
    family("atomic_flag_clear", "void(Vgln*A)", &[Int], &[1]),
    family(
        "atomic_flag_clear_explicit",
        "void(Vgln*A,order) void(Vgln*A,order,scope)",
        &[Int],
        &[1],
    ),
];

pub(super) static GENERIC_SPACE: &[Family] = &[fixed("get_fence", "uint(Kn*void)")];

pub(super) static WORK_GROUP: &[Family] = &[
    fixed("work_group_all work_group_any", "int(int)"),
    family(
        "work_group_broadcast",
        "T(T,size) T(T,size,size) T(T,size,size,size)",
        GROUP_VALUES,
        &[1],
    ),
    family(
        "work_group_reduce_add work_group_reduce_min work_group_reduce_max \
         work_group_scan_inclusive_add work_group_scan_inclusive_min \
         work_group_scan_inclusive_max work_group_scan_exclusive_add \
         work_group_scan_exclusive_min work_group_scan_exclusive_max",
        "T(T)",
        GROUP_VALUES,
        &[1],
    ),
];

/// `cl_khr_subgroups`, and the extensions of it that `docs/built-ins.md` lists.
pub(super) static SUB_GROUP: &[Family] = &[
    fixed(
        "get_sub_group_size get_max_sub_group_size get_num_sub_groups get_enqueued_num_sub_groups \
         get_sub_group_id get_sub_group_local_id",
        "uint()",
    ),
    fixed(
        "get_sub_group_eq_mask get_sub_group_ge_mask get_sub_group_gt_mask get_sub_group_le_mask \
         get_sub_group_lt_mask",
        "uint4()",
    ),
    fixed("sub_group_barrier", "void(uint) void(uint,scope)"),
    fixed("sub_group_elect", "int()"),
    fixed(
        "sub_group_all sub_group_any sub_group_non_uniform_all sub_group_non_uniform_any",
        "int(int)",
    ),
    family("sub_group_non_uniform_all_equal", "int(T)", NUMBERS, &[1]),
    fixed("sub_group_ballot", "uint4(int)"),
    fixed("sub_group_inverse_ballot", "int(uint4)"),
    fixed("sub_group_ballot_bit_extract", "int(uint4,uint)"),
    fixed(
        "sub_group_ballot_bit_count sub_group_ballot_inclusive_scan \
         sub_group_ballot_exclusive_scan sub_group_ballot_find_lsb sub_group_ballot_find_msb",
        "uint(uint4)",
    ),
    family("sub_group_broadcast sub_group_non_uniform_broadcast", "T(T,uint)", NUMBERS, ANY),
    family("sub_group_broadcast_first", "T(T)", NUMBERS, &[1]),
    family(
        "sub_group_shuffle sub_group_shuffle_xor sub_group_shuffle_up sub_group_shuffle_down",
        "T(T,uint)",
        NUMBERS,
        &[1],
    ),
    family("sub_group_rotate", "T(T,int)", NUMBERS, &[1]),
    family("sub_group_clustered_rotate", "T(T,int,uint)", NUMBERS, &[1]),
    family(
        "sub_group_reduce_add sub_group_reduce_min sub_group_reduce_max \
         sub_group_scan_inclusive_add sub_group_scan_inclusive_min sub_group_scan_inclusive_max \
         sub_group_scan_exclusive_add sub_group_scan_exclusive_min sub_group_scan_exclusive_max \
         sub_group_non_uniform_reduce_add sub_group_non_uniform_reduce_mul \
         sub_group_non_uniform_reduce_min sub_group_non_uniform_reduce_max \
         sub_group_non_uniform_scan_inclusive_add sub_group_non_uniform_scan_inclusive_mul \
         sub_group_non_uniform_scan_inclusive_min sub_group_non_uniform_scan_inclusive_max \
         sub_group_non_uniform_scan_exclusive_add sub_group_non_uniform_scan_exclusive_mul \
         sub_group_non_uniform_scan_exclusive_min sub_group_non_uniform_scan_exclusive_max",
        "T(T)",
        NUMBERS,
        &[1],
    ),
    family(
        "sub_group_non_uniform_reduce_and sub_group_non_uniform_reduce_or \
         sub_group_non_uniform_reduce_xor sub_group_non_uniform_scan_inclusive_and \
         sub_group_non_uniform_scan_inclusive_or sub_group_non_uniform_scan_inclusive_xor \
         sub_group_non_uniform_scan_exclusive_and sub_group_non_uniform_scan_exclusive_or \
         sub_group_non_uniform_scan_exclusive_xor",
        "T(T)",
        INTEGERS,
        &[1],
    ),
    fixed(
        "sub_group_non_uniform_reduce_logical_and sub_group_non_uniform_reduce_logical_or \
         sub_group_non_uniform_reduce_logical_xor \
         sub_group_non_uniform_scan_inclusive_logical_and \
         sub_group_non_uniform_scan_inclusive_logical_or \
         sub_group_non_uniform_scan_inclusive_logical_xor \
         sub_group_non_uniform_scan_exclusive_logical_and \
         sub_group_non_uniform_scan_exclusive_logical_or \
         sub_group_non_uniform_scan_exclusive_logical_xor",
        "int(int)",
    ),
];

/// `cl_khr_integer_dot_product`
pub(super) static DOT_PRODUCT: &[Family] = &[
    fixed("dot", "uint(uchar4,uchar4) int(char4,char4) int(uchar4,char4) int(char4,uchar4)"),
    fixed(
        "dot_acc_sat",
        "uint(uchar4,uchar4,uint) int(char4,char4,int) int(uchar4,char4,int) \
         int(char4,uchar4,int)",
    ),
    fixed("dot_4x8packed_uu_uint", "uint(uint,uint)"),
    fixed("dot_4x8packed_ss_int dot_4x8packed_us_int dot_4x8packed_su_int", "int(uint,uint)"),
    fixed("dot_acc_sat_4x8packed_uu_uint", "uint(uint,uint,uint)"),
    fixed(
        "dot_acc_sat_4x8packed_ss_int dot_acc_sat_4x8packed_us_int dot_acc_sat_4x8packed_su_int",
        "int(uint,uint,int)",
    ),
];

pub(super) static ARM_DOT_PRODUCT: &[Family] = &[
    fixed("arm_dot", "uint(uchar4,uchar4) int(char4,char4)"),
    fixed("arm_dot_acc arm_dot_acc_sat", "uint(uchar4,uchar4,uint) int(char4,char4,int)"),
    fixed("arm_dot_acc", "uint(ushort2,ushort2,uint) int(short2,short2,int)"),
];
