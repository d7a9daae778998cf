//! A call on vectors gives in each lane what the call on scalars gives, which other tests check.

use querk_run::{Arg, Module, NdRange};
use querk_testkit::lavapipe;

use super::{DOUBLE, FLOAT, HALF, INTEGERS, Scalar};
use crate::support::compile;

const WIDTHS: [u32; 5] = [2, 3, 4, 8, 16];
const WORK_ITEMS: u32 = 64;

// In a call, `#` is the lane count, `s` is a scalar, and `?` negates a vector but not a scalar.
const OF_INTEGERS: &str = "abs(x); abs_diff(x, y); add_sat(x, y); sub_sat(x, y); mad_sat(x, y, z); \
    hadd(x, y); rhadd(x, y); mul_hi(x, y); mad_hi(x, y, z); max(x, s); clamp(x, min(y, z), z); \
    clz(x); ctz(x); popcount(x); rotate(x, y); bitselect(x, y, z); select(x, y, y < z); \
    convert_char#_sat(x); convert_uint#_sat(x); as_int#(convert_float#_rtp(x))";
const OF_FLOATS: &str = "ldexp(x, 3); ilogb(x); frexp(x, &i); (frexp(x, &i), i); fract(x, &t); \
    (modf(x, &t), t); round(x); sign(x); fmin(x, s); nextafter(x, y); step(s, x); ?isless(x, y); \
    ?signbit(x); select(x, y, y < z); convert_short#_sat_rte(x); convert_half#_rtn(x)";

/// One test of every call at every width would be slow, so each type has its own mix of them.
fn check_lanes(ty: Scalar, nth_type: usize, calls: &str, common: &str, samples: &[u64]) {
    let (name, calls) = (ty.name, calls.split("; ").collect::<Vec<_>>());
    let mut body = String::new();
    for (nth, call) in calls.iter().enumerate() {
        let width = WIDTHS[(nth + nth_type) % WIDTHS.len()];
        let on_vectors = call.replace('#', &width.to_string()).replace('?', "-");
        let on_scalars = call.replace(['#', '?'], "").replace("y < z", "(MASK)(y < z)");
        body += &format!(
            "{{
                {name}{width} x = vload{width}(0, in), y = vload{width}(1, in), z = vload{width}(2, in), t;
                int{width} i;
                vstore{width}(convert_{common}{width}({on_vectors}), 0, lanes);
            }}
            for (int lane = 0; lane < {width}; lane++) {{
                {name} x = in[lane], y = in[{width} + lane], z = in[2 * {width} + lane], t;
                int i;
                {common} one = {on_scalars};
                if (one != lanes[lane] && (one == one || lanes[lane] == lanes[lane]))
                    wrong[{nth}] = {width};
            }}"
        );
    }
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define MASK {mask}
        kernel void k(global uint *wrong, global const {name} *in) {{
            in += get_global_id(0);
            {name} s = in[50];
            {common} lanes[16];
            {body}
        }}",
        mask = ty.unsigned_name(),
    );
    let mut random = fastrand::Rng::with_seed(5);
    let input = (0..2 * WORK_ITEMS).flat_map(|_| {
        let sample = samples[random.usize(..samples.len())];
        sample.to_le_bytes().into_iter().take(ty.bits as usize / 8)
    });
    let mut args = [Arg::buffer_of_words(&vec![0; calls.len()]), Arg::Buffer(input.collect())];
    let range =
        NdRange { global_size: vec![WORK_ITEMS], local_size: vec![8], ..NdRange::default() };
    let code = compile(&source, &["-cl-std=CL2.0"]);
    lavapipe().unwrap().launch(&Module::new(&code).unwrap(), "k", &range, &mut args).unwrap();
    let widths = args[0].memory().unwrap().iter().step_by(4);
    let wrong: Vec<_> = calls.iter().zip(widths).filter(|&(_, &width)| width != 0).collect();
    assert!(wrong.is_empty(), "{name}: {wrong:?}");
}

#[test]
fn integer_vectors_agree_with_scalars() {
    let [char, _, _, ushort, int, _, _, ulong] = INTEGERS;
    for (nth, ty) in [char, ushort, int, ulong].into_iter().enumerate() {
        check_lanes(ty, nth, OF_INTEGERS, "long", &ty.integer_samples());
    }
}

#[test]
fn float_vectors_agree_with_scalars() {
    let sizes = [0.0, 0.001, 0.3, 0.5, 1.0, 2.5, 3.0, 7.7, 1000.0, 6e4, f64::INFINITY];
    for (nth, ty) in [HALF, FLOAT, DOUBLE].into_iter().enumerate() {
        let samples = sizes.into_iter().flat_map(|it| [it, -it]).map(|it| ty.float_bits(it));
        check_lanes(ty, nth, OF_FLOATS, "double", &samples.collect::<Vec<_>>());
    }
}
