use crate::support::check_run;

/// Stores each expression in turn, with `v` as (3, -4, 0, 12).
#[track_caller]
fn check(element: &str, expressions: &[&str], expected: &str) {
    let stores: String = expressions.iter().map(|it| format!("*out++ = {it};\n")).collect();
    let source = format!("kernel void k(global {element}4 *out, float4 v) {{ {stores} }}");
    let out = format!("buffer:{element}:zeros={}", 4 * expressions.len());
    check_run(&source, &[1], &[&out, "float4:3,-4,0,12"], &format!("out: {expected}"));
}

#[test]
fn lengths_neither_overflow_nor_underflow() {
    let lengths = "(float4)(length(v), length(v * 0x1p100f) * 0x1p-100f, \
                   length(v * 0x1p-100f) * 0x1p100f, distance(v.xy, -v.xy))";
    check("float", &[lengths], "13 13 13 10");
}

#[test]
fn every_vector_can_be_normalized() {
    let directions = [
        "rint(13 * normalize(v * 0x1p-100f))",
        "normalize(v.zzzz)",
        "rint(normalize((float4)(v.x, v.y * INFINITY, v.zw)))",
    ];
    check("float", &directions, "3 -4 0 12 0 0 0 0 0 -1 0 0");
}

#[test]
fn scalar_arguments_apply_to_every_lane() {
    let calls = [
        "clamp(v, -1.0f, 5.0f)",
        "step(3.0f, v)",
        "smoothstep(2.0f, 4.0f, v)",
        "mix(v, -v, 0.25f)",
    ];
    check("float", &calls, "3 -1 0 5 1 0 0 1 0.5 0 0 1 1.5 -2 0 6");
}

#[test]
fn products_and_magnitudes() {
    let calls = ["cross(v, v.wxyz)", "maxmag(v, 3 - v.yxzw)", "minmag(v, -v.yxww)"];
    check("float", &calls, "16 12 57 0 7 -4 3 12 3 -3 0 -12");
}

#[test]
fn true_is_all_ones_only_in_a_vector() {
    let calls =
        ["isgreater(v, v.zzzz)", "(int4)(isless(v.y, v.x), signbit(v.y), any(v < 0), all(v < 0))"];
    check("int", &calls, "-1 0 0 -1 1 1 1 0");
}

#[test]
fn masks_pick_lanes() {
    let calls = [
        "select((int4)1, (int4)2, convert_int4(v))",
        "shuffle2((int2)(10, 11), (int2)(12, 13), as_uint4(convert_int4(v) + (int4)(0, 1, 2, 0)))",
    ];
    check("int", &calls, "1 2 1 1 13 11 12 10");
}

#[test]
fn shuffles_change_the_width() {
    let calls = [
        "convert_int4(shuffle((long16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), \
                              as_ulong4(convert_long4(v))))",
        "convert_int4(shuffle2((char8)1, (char8)2, as_uchar16(convert_char16((float16)(v, v, v, v)))).sf930)",
    ];
    check("int", &calls, "3 12 0 12 2 2 2 1");
}
