//! Expands a call of a built-in function into instructions, or into calls of the library.
//!
//! The checker has chosen the overload, so each family goes by the name and trusts the types.

mod atomics;
mod bits;
mod combination;
mod common;
mod conversion;
mod dot_product;
mod geometric;
mod image;
mod integer;
mod math;
mod memory;
mod pointers;
mod relational;
mod sub_group;
mod synchronization;
mod work_group;
mod work_item;

use querk_base::Db;
use querk_ir::{Builder, Type, Value, Values};
use querk_sema as sema;
use querk_target::{Api, Widths};

pub(crate) use self::math::precise_quotient;
use crate::settings::LoweringSettings;
use crate::types;

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) db: &'a dyn Db,
    pub(crate) name: &'a str,
    pub(crate) args: &'a [Value],
    pub(crate) params: &'a [sema::Type],
    pub(crate) result: Type,
    /// `-cl-fast-relaxed-math`: arguments are finite, and the driver's accuracy will do.
    pub(crate) is_fast: bool,
    /// `--use-native-builtins` names the function.
    pub(crate) is_native: bool,
    /// `-cl-native-math`: the driver's function will do even if it misses the relaxed bound.
    pub(crate) prefers_driver: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub(crate) has_rounded_sqrt: bool,
    /// The widths at which the device's own `fma` rounds once.
    pub(crate) fused_fma: Widths,
    /// The widths of float that the device can add atomically.
    pub(crate) float_atomic_add: Widths,
    /// The target has operations of their own for when the whole sub-group takes part.
    pub(crate) has_collectives: bool,
}

impl<'a> Call<'a> {
    pub(crate) fn new(
        db: &'a dyn Db,
        name: &'a str,
        args: &'a [Value],
        params: &'a [sema::Type],
        result: Type,
        settings: LoweringSettings,
        native_builtins: &[String],
    ) -> Call<'a> {
        // OpenCL's drivers have each function with its full accuracy, in place of the library's.
        let is_for_vulkan = settings.api == Api::Vulkan;
        Call {
            db,
            name,
            args,
            params,
            result,
            is_fast: is_for_vulkan && settings.math.fast_relaxed,
            is_native: is_for_vulkan && native_builtins.iter().any(|native| native == name),
            prefers_driver: is_for_vulkan && settings.math.native,
            has_rounded_sqrt: settings.math.correctly_rounded_divide_sqrt,
            fused_fma: settings.fused_fma,
            float_atomic_add: if is_for_vulkan {
                settings.float_atomic_add
            } else {
                Widths::default()
            },
            has_collectives: !is_for_vulkan,
        }
    }

    /// Whether the first parameter is a signed integer.
    fn is_signed(&self) -> bool {
        self.params.first().is_some_and(|&ty| types::is_signed(ty))
    }

    /// The arguments, with each scalar repeated to as many lanes as the result has.
    fn broadcast(&self, b: &mut Builder) -> Values {
        let widen = |&arg: &Value| match b.ty(arg) {
            Type::Num(_, 1) => b.splat(arg, self.result.lanes()),
            _ => arg,
        };
        self.args.iter().map(widen).collect()
    }
}

/// Gives none, and adds nothing, if the name is not one of the family's.
type Expander = fn(&mut Builder, Call<'_>) -> Option<Value>;

/// The result of the call, or none for an unknown name. A `void` result must not be used.
pub(crate) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let whole: [Expander; 13] = [
        work_item::expand,
        synchronization::expand,
        atomics::expand,
        work_group::expand,
        sub_group::expand,
        pointers::expand,
        bits::expand,
        image::expand,
        memory::expand,
        conversion::expand,
        dot_product::expand,
        geometric::expand,
        relational::expand,
    ];
    let lane_by_lane: [Expander; 3] = [integer::expand, common::expand, math::expand];
    whole.iter().find_map(|family| family(b, call)).or_else(|| {
        let args = call.broadcast(b);
        lane_by_lane.iter().find_map(|family| family(b, Call { args: &args, ..call }))
    })
}
