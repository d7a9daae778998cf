//! OpenCL's build options, and clspv's additions to them.

use super::list;
use crate::{Flag, FlagGroup, Options};

pub(super) const FLAGS: FlagGroup<Options> = FlagGroup {
    heading: "OpenCL's build options",
    flags: &[
        Flag::plain(&["-cl-single-precision-constant"], "Make 1.0 a float", |it| {
            it.language.single_precision_constants = true;
        }),
        Flag::plain(&["-cl-denorms-are-zero"], "Denormals may be flushed", |it| {
            it.codegen.math.denorms_are_zero = true;
        }),
        Flag::plain(
            &["-cl-fp32-correctly-rounded-divide-sqrt"],
            "Round float division and sqrt correctly",
            |it| {
                it.codegen.math.correctly_rounded_divide_sqrt = true;
            },
        ),
        Flag::plain(
            &["-cl-mad-enable"],
            "Let the driver fuse and reorder float arithmetic",
            |it| {
                it.codegen.math.mad_enable = true;
            },
        ),
        Flag::plain(&["-cl-no-signed-zeros"], "The sign of a zero does not matter", |it| {
            it.codegen.math.no_signed_zeros = true;
        }),
        Flag::plain(&["-cl-finite-math-only"], "No value is infinite or NaN", |it| {
            it.codegen.math.finite_only = true;
        }),
        Flag::plain(
            &["-cl-unsafe-math-optimizations"],
            "Implies -cl-mad-enable and -cl-no-signed-zeros",
            allow_unsafe_maths,
        ),
        Flag::plain(
            &["-cl-fast-relaxed-math"],
            "Implies the last two, and loosens the maths functions",
            |it| {
                it.language.fast_relaxed_math = true;
                it.codegen.math.fast_relaxed = true;
                it.codegen.math.finite_only = true;
                allow_unsafe_maths(it);
            },
        ),
        Flag::plain(&["-cl-native-math"], "Use the driver's own maths functions", |it| {
            it.codegen.math.fast_relaxed = true;
            it.codegen.math.native = true;
        }),
        Flag::valued(
            &["--use-native-builtins", "-use-native-builtins"],
            "=A,B",
            "The same for these functions only",
            |it, value, _| {
                it.codegen.native_builtins.extend(list(value).map(str::to_owned));
                Ok(())
            },
        ),
        Flag::valued(
            &["-enable-feature-macros"],
            "=A,B",
            "The features of OpenCL C 3.0 that are on",
            |it, value, _| {
                it.language.features.get_or_insert_default().extend(list(value).map(str::to_owned));
                Ok(())
            },
        ),
        Flag::plain(&["-cl-arm-integer-dot-product"], "Add the arm_dot functions", |it| {
            it.language.arm_dot_product = true;
        }),
        Flag::plain(
            &["-cl-uniform-work-group-size", "-uniform-workgroup-size"],
            "The work-groups of a launch have one size",
            |it| {
                it.codegen.uniform_work_group_size = true;
            },
        ),
        Flag::switch(
            &["-cl-kernel-arg-info"],
            "Reflect each argument's type and qualifiers",
            |it, is_on| {
                it.codegen.target.host.describes_arguments = is_on;
            },
        ),
        // These only grant liberties, which querk does not take.
        Flag::plain(&["-cl-strict-aliasing", "-cl-no-subgroup-ifp"], "", |_| {}),
    ],
};

fn allow_unsafe_maths(options: &mut Options) {
    let math = &mut options.codegen.math;
    (math.unsafe_optimizations, math.no_signed_zeros, math.mad_enable) = (true, true, true);
}
