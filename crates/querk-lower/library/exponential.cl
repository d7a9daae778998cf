// Exponentials and hyperbolic functions. Each takes whole powers of two out of its argument, and
// leaves a polynomial what remains.

//: exp exp2 exp10 scaled_exp exp_times expm1_series
// For |x| up to 0.35.
inline T lib_expm1_series(T x) {
#if BITS == 64
    T sum = mad(2.5053823737043076e-8, x, 2.762738289154597e-7);
    sum = mad(sum, x, 2.755741095958735e-6);
    sum = mad(sum, x, 2.4801502035258148e-5);
    sum = mad(sum, x, 0.00019841269711795003);
    sum = mad(sum, x, 0.0013888888934113432);
    sum = mad(sum, x, 0.008333333333394028);
    sum = mad(sum, x, 0.04166666666656954);
    sum = mad(sum, x, 0.16666666666666582);
    sum = mad(sum, x, 0.5000000000000006);
#else
    T sum = mad(0.00138824139, x, 0.00836717171);
    sum = mad(sum, x, 0.0416672207);
    sum = mad(sum, x, 0.166665388);
    sum = mad(sum, x, 0.49999998);
#endif
    return mad(x * x, sum, x);
}

T lib_times_power(T x, int n);

// exp(x) 2^n for a small x. Both factors are normal, and only the second product can round.
inline T lib_scaled_exp(T x, int n) {
    T partly = (1 + lib_expm1_series(x)) * POWER_OF_TWO(n >> 1);
#if FLUSHES
    return lib_times_power(partly, n - (n >> 1));
#else
    return partly * POWER_OF_TWO(n - (n >> 1));
#endif
}

// exp(x) 2^n for a small n, even where exp(x) itself overflows.
inline T lib_exp_times(T x, int n) {
    T bounded = clamp(x, -LOG_LIMIT, LOG_LIMIT);
    T doublings = NEAREST_WHOLE(bounded * M_LOG2E);
    T rest = bounded - doublings * LN2_HIGH - doublings * LN2_LOW;
    T result = lib_scaled_exp(rest, (int)doublings + n);
    return isnan(x) ? x : result;
}

T lib_exp(T x) {
    return lib_exp_times(x, 0);
}

T lib_exp2(T x) {
    T bounded = clamp(x, -1.5 * BIAS, 1.5 * BIAS);
    T doublings = NEAREST_WHOLE(bounded);
    T result = lib_scaled_exp((bounded - doublings) * M_LN2, (int)doublings);
    return isnan(x) ? x : result;
}

T lib_exp10(T x) {
    T bounded = clamp(x, -LOG_LIMIT / 2, LOG_LIMIT / 2);
    T doublings = NEAREST_WHOLE(bounded * 3.3219280948873623);
    T rest = bounded - doublings * LOG10_2_HIGH - doublings * LOG10_2_LOW;
    T result = lib_scaled_exp(rest * M_LN10, (int)doublings);
    return isnan(x) ? x : result;
}

//: relaxed_exp2
// Within 2 ULP, for a finite x. A subnormal result is zero.
inline float lib_relaxed_exp2(float x) {
    float bounded = clamp(x, -127.0f, 128.0f), doublings = floor(bounded), rest = bounded - doublings;
    float sum = mad(0.00020817915, rest, 0.00126921661);
    sum = mad(sum, rest, 0.00965219506);
    sum = mad(sum, rest, 0.0554960236);
    sum = mad(sum, rest, 0.240227204);
    sum = mad(sum, rest, 0.693147171);
    return mad(sum, rest, 1.0f) * POWER_OF_TWO((int)doublings);
}

//: expm1
T lib_expm1_series(T x);

T lib_expm1(T x) {
    T bounded = clamp(x, -40.0, (BIAS + 1.4) * M_LN2);
    T doublings = NEAREST_WHOLE(bounded * M_LOG2E);
    T series = lib_expm1_series(bounded - doublings * LN2_HIGH - doublings * LN2_LOW);
    // The whole of this power of two may overflow where the result does not.
    T half_scale = POWER_OF_TWO((int)doublings - 1);
    T result = 2 * (half_scale * series + (half_scale - 0.5));
    return isnan(x) | (fabs(x) < 0x1p-60) ? x : result;
}

//: sinh cosh
T lib_exp_times(T x, int n);

T lib_sinh(T x) {
    T z = x * x;
#if BITS == 64
    T sum = mad(7.759312898415627e-13, z, 1.60572403111938e-10);
    sum = mad(sum, z, 2.5052123399047294e-8);
    sum = mad(sum, z, 2.7557319155333e-6);
    sum = mad(sum, z, 0.00019841269841437697);
    sum = mad(sum, z, 0.008333333333333139);
    sum = mad(sum, z, 0.16666666666666669);
#else
    T sum = mad(0.000203773968, z, 0.00833021154);
    sum = mad(sum, z, 0.166667182);
#endif
    T rising = lib_exp_times(fabs(x), -1);
    T series = NEAR_ZERO(x, x, mad(x * z, sum, x));
    return copysign(z < 1 ? series : rising - 0.25 / fmin(rising, 0x1p60), x);
}

T lib_cosh(T x) {
    T rising = lib_exp_times(fabs(x), -1);
    return rising + 0.25 / fmin(rising, 0x1p60);
}

//: tanh
T lib_tanh(T x) {
    T z = x * x;
#if BITS == 64
    T sum = mad(5.1091437491160374e-5, z, -0.00021040756488633822);
    sum = mad(sum, z, 0.0005792041033370552);
    sum = mad(sum, z, -0.0014532404007962902);
    sum = mad(sum, z, 0.0035917247176118342);
    sum = mad(sum, z, -0.00886319516060474);
    sum = mad(sum, z, 0.021869486026649555);
    sum = mad(sum, z, -0.053968253878395496);
    sum = mad(sum, z, 0.13333333333173783);
    sum = mad(sum, z, -0.33333333333332354);
#else
    T sum = mad(0.0164588413, z, -0.0526841877);
    sum = mad(sum, z, 0.133209426);
    sum = mad(sum, z, -0.333329575);
#endif
    T far = 1 - 2 / (exp(2 * fmin(fabs(x), 20.0)) + 1);
    return copysign(fabs(x) > 0.55 ? far : NEAR_ZERO(x, x, mad(x * z, sum, x)), x);
}
