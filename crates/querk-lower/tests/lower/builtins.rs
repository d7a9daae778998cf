use std::collections::BTreeSet;

use expect_test::expect;
use querk_base::Db;
use querk_ir::Symbol;
use querk_sema::tree::Callee;
use querk_sema::{Name, Type, builtin_names, builtin_overloads};

use crate::{Fixture, check, check_with};

#[test]
fn dimensions_past_the_third_have_one_work_item() {
    check(
        "
        size_t known(void) { return get_global_id(1) + get_local_size(3); }
        size_t unknown(uint d) { return get_num_groups(d); }
        ",
        expect![[r#"
            fn @known() -> i32 {
              %0: i32x3 = global_id
              %1: i32 = extract[1] %0
              %2: i32 = add %1, 1:i32
              return %2
            }
            fn @unknown(%0: i32) -> i32 {
              %1: i32x3 = group_count
              %2: i32 = extract[0] %1
              %3: i32 = extract[1] %1
              %4: i32 = extract[2] %1
              %5: bool = eq %0, 2:i32
              %6: i32 = select %5, %4, 1:i32
              %7: bool = eq %0, 1:i32
              %8: i32 = select %7, %3, %6
              %9: bool = eq %0, 0:i32
              %10: i32 = select %9, %2, %8
              return %10
            }
        "#]],
    );
}

#[test]
fn vector_loads_step_by_whole_vectors() {
    check(
        "
        void f(global float *p, global half *h, uint i) { vstore3(vloada_half3(i, h), i, p); }
        ",
        expect![[r#"
            fn @f(%0: ptr.global, %1: ptr.global, %2: i32) {
              %3: ptr.global = ptradd[8] %1, %2
              %4: i16x3 = load[8] %3
              %5: i16 = extract[0] %4
              %6: i32 = zext %5
              %7: f32 = unpackhalf %6
              %8: i16 = extract[1] %4
              %9: i32 = zext %8
              %10: f32 = unpackhalf %9
              %11: i16 = extract[2] %4
              %12: i32 = zext %11
              %13: f32 = unpackhalf %12
              %14: f32x3 = vector %7, %10, %13
              %15: ptr.global = ptradd[12] %0, %2
              store[4] %15, %14
              return
            }
        "#]],
    );
}

#[test]
fn the_library_is_called_lane_by_lane() {
    check(
        "
        float2 f(float2 x) { return tanh(x); }
        double g(float x) { return sin(x) + sin((double)x); }
        ",
        expect![[r#"
            fn @f(%0: f32x2) -> f32x2 {
              %1: f32 = extract[0] %0
              %2: f32 = call @querk.tanh.float(%1)
              %3: f32 = extract[1] %0
              %4: f32 = call @querk.tanh.float(%3)
              %5: f32x2 = vector %2, %4
              return %5
            }
            fn @g(%0: f32) -> f64 {
              %1: f32x2 = call @querk.sin_and_cos.float(%0)
              %2: f32 = extract[0] %1
              %3: f64 = fresize %2
              %4: f64 = fresize %0
              %5: f64x2 = call @querk.sin_and_cos.double(%4)
              %6: f64 = extract[0] %5
              %7: f64 = fadd %3, %6
              return %7
            }
        "#]],
    );
}

#[test]
fn a_constant_sampler_is_its_mask() {
    check(
        "
        constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        float4 f(read_only image3d_t image, int4 at) { return read_imagef(image, nearest, at); }
        ",
        expect![[r#"
            fn @f(%0: image.3d.read, %1: i32x4) -> f32x4 {
              %2: i32 = extract[0] %1
              %3: i32 = extract[1] %1
              %4: i32 = extract[2] %1
              %5: i32x3 = vector %2, %3, %4
              %6: f32x4 = image_sample[float] %0, 0x14:sampler, %5
              return %6
            }
        "#]],
    );
}

#[test]
fn printf_appends_a_record() {
    check(
        r#"
        int f(int c, float x, char3 v) { return printf("%s %f%% %v3hhd", c ? "yes" : "no", x, v); }
        "#,
        expect![[r#"
            fn @f(%0: i32, %1: f32, %2: i8x3) -> i32 {
              %3: bool = ne %0, 0:i32
              %4: i32 = format_id "yes"
              %5: i32 = format_id "no"
              %6: i32 = select %3, %4, %5
              %7: f64 = fresize %1
              %8: i8 = extract[0] %2
              %9: i8 = extract[1] %2
              %10: i8 = extract[2] %2
              %11: i8x4 = vector %8, %9, %10, 0:i8
              %12: i32 = printf_capacity
              %13: i32 = lshr %12, 2:i32
              %14: ptr.global = printf_buffer
              %15: i32 = add %13, -1:i32
              %16: i32 = atomic[add] %14, 5:i32
              %17: i32 = format_id "%s %f%% %v3hhd", 4, 8, 4
              %18: ptr.global = ptradd[4] %14, %16
              %19: bool = ult %16, %15
              if %19 {
                %20: ptr.global = ptradd[1] %18, 4:i32
                store[4] %20, %17
                jump ^0
              } else {
                jump ^0
              } ^0
              %21: i32 = sub %15, %16
              %22: bool = ule 5:i32, %21
              %23: bool = and %19, %22
              if %23 {
                %24: ptr.global = ptradd[1] %18, 8:i32
                store[4] %24, %6
                %25: ptr.global = ptradd[1] %18, 12:i32
                store[4] %25, %7
                %26: ptr.global = ptradd[1] %18, 20:i32
                store[4] %26, %11
                jump ^1
              } else {
                jump ^1
              } ^1
              %27: bool = xor %23, true:bool
              %28: i32 = sext %27
              return %28
            }
        "#]],
    );
}

#[test]
fn printf_needs_a_literal_format_and_printable_arguments() {
    check(
        r#"
        void f(constant char *s) {
            printf(s + 1);
            printf("%s", 5);
        }
        "#,
        expect![[r#"
            not-constant at `s + 1`: the format of `printf` must be a constant string of at most 64 KiB
            invalid-call at `5`: `%s` cannot print a value of type `int`
        "#]],
    );
}

#[test]
fn fast_maths_uses_the_driver() {
    check_with(
        "
        float f(float x) { return asin(x); }
        ",
        &["-cl-fast-relaxed-math"],
        expect![[r#"
            fn @f(%0: f32) -> f32 {
              %1: f32 = asin %0
              return %1
            }
        "#]],
    );
}

/// A function that passes its parameters on to one overload.
fn forwarder(db: &dyn Db, name: Name, nth: usize, callee: &Callee) -> String {
    let args: Vec<_> = (0..callee.params.len()).map(|index| format!("a{index}")).collect();
    let params: Vec<_> = callee
        .params
        .iter()
        .zip(&args)
        .map(|(ty, arg)| format!("{} {arg}", ty.display(db)))
        .collect();
    let verb = if callee.result == Type::VOID { "" } else { "return" };
    let (params, args) = (params.join(", "), args.join(", "));
    format!(
        "{} f_{}_{nth}({params}) {{ {verb} {}({args}); }}\n",
        callee.result.display(db),
        name.text(db),
        name.text(db)
    )
}

/// Lowers every overload of the wanted built-ins, and gives the library functions that they reach.
fn lower_all(is_wanted: fn(&str) -> bool, flags: &[&str]) -> BTreeSet<Symbol> {
    let options = querk_base::Options::from_flags(flags, "").unwrap().language;
    let mut source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".to_owned();
    let db = &querk_base::BaseDatabase::default();
    for name in builtin_names(db).into_iter().filter(|name| is_wanted(name.text(db))) {
        let overloads = builtin_overloads(db, name, &options).iter().enumerate();
        source.extend(overloads.map(|(nth, callee)| forwarder(db, name, nth, callee)));
    }
    let fixture = Fixture::new(&source, flags);
    let mut pending = fixture.names();
    assert!(pending.len() > 100);
    let mut reached = BTreeSet::new();
    while let Some(name) = pending.pop() {
        let lowered = fixture.verified(&name);
        assert_eq!(lowered.refusals, [], "{name}");
        let callees = lowered.function.calls().map(|(_, callee)| callee.clone());
        pending.extend(callees.filter(|callee| reached.insert(callee.clone())));
    }
    reached
}

fn is_conversion(name: &str) -> bool {
    name.starts_with("convert_")
}

#[test]
fn every_conversion_lowers_without_the_library() {
    assert!(lower_all(is_conversion, &[]).is_empty());
}

#[test]
fn every_other_signature_lowers() {
    let reached = lower_all(|name| !is_conversion(name), &[]);
    assert!(reached.contains(&Symbol::library("reduce_large_angle", querk_ir::Scalar::F64)));

    // Many devices have neither type.
    let fixture = Fixture::new("", &[]);
    for name in reached.iter().filter(|name| name.ends_with(".float")) {
        let text = fixture.verified(name).function.to_string();
        assert!(!text.contains("f64") && !text.contains("i64"), "{text}");
    }
}

#[test]
fn every_other_signature_lowers_with_wide_and_generic_pointers() {
    let flags =
        ["-cl-std=CL2.0", "-arch=spir64", "-physical-storage-buffers", "-cl-fast-relaxed-math"];
    assert!(!lower_all(|name| !is_conversion(name), &flags).is_empty());
}
