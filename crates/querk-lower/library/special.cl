// The error and gamma functions.

//: erf erfc erf_near_zero erfc_tail
T lib_gradual_product(T a, T b);

// For |x| up to 3/4: Chebyshev interpolation of erf(x) / x.
inline T lib_erf_near_zero(T x) {
    T z = x * x;
#if BITS == 64
    T sum = 1.1472499701094692e-8;
    sum = mad(sum, z, -1.5940066854661717e-7);
    sum = mad(sum, z, 1.6430684179741549e-6);
    sum = mad(sum, z, -1.4924196305569617e-5);
    sum = mad(sum, z, 0.00012055289567541707);
    sum = mad(sum, z, -0.00085483261887597527);
    sum = mad(sum, z, 0.0052239776154205387);
    sum = mad(sum, z, -0.026866170644428484);
    sum = mad(sum, z, 0.11283791670952596);
    sum = mad(sum, z, -0.37612638903183717);
    sum = mad(sum, z, 1.1283791670955126);
#else
    T sum = -0.000675647957;
    sum = mad(sum, z, 0.00511533211);
    sum = mad(sum, z, -0.0268351146);
    sum = mad(sum, z, 0.112833865);
    sum = mad(sum, z, -0.376126195);
    sum = mad(sum, z, 1.12837917);
#endif
    return TIMES(x, sum);
}

// For x from 3/4: Chebyshev interpolation of (1 + 2 x) exp(x x) erfc(x), which is nearly flat.
T lib_erfc_tail(T x) {
    if (x > (BITS == 64 ? 27.4 : 10.2))
        return 0;
    T t = (x - 3) / (x + 3);
#if BITS == 64
    T sum = -1.0630276883509331e-8;
    sum = mad(sum, t, 1.0725109957438048e-7);
    sum = mad(sum, t, -6.6996570299004769e-8);
    sum = mad(sum, t, -6.4879776801390782e-7);
    sum = mad(sum, t, 3.0788952101807582e-7);
    sum = mad(sum, t, 3.5019063958224758e-6);
    sum = mad(sum, t, -7.1373610434874032e-7);
    sum = mad(sum, t, -2.01138022048099e-5);
    sum = mad(sum, t, 4.9456970337681156e-6);
    sum = mad(sum, t, 0.00012510277318582559);
    sum = mad(sum, t, -0.00010515932716831201);
    sum = mad(sum, t, -0.00077983280183061617);
    sum = mad(sum, t, 0.0018886903264353326);
    sum = mad(sum, t, 0.0025293918642680359);
    sum = mad(sum, t, -0.023770514917523475);
    sum = mad(sum, t, 0.068308027341590995);
    sum = mad(sum, t, -0.11927366341532408);
    sum = mad(sum, t, 0.12964515870281475);
    sum = mad(sum, t, -0.047562294353450678);
    sum = mad(sum, t, -0.13562110612458154);
    sum = mad(sum, t, 1.2530080582697297);
#else
    T sum = 0.00197519156;
    sum = mad(sum, t, 0.00201868877);
    sum = mad(sum, t, -0.0238439628);
    sum = mad(sum, t, 0.0684261146);
    sum = mad(sum, t, -0.119259329);
    sum = mad(sum, t, 0.129634821);
    sum = mad(sum, t, -0.0475631251);
    sum = mad(sum, t, -0.135620858);
    sum = mad(sum, t, 1.25300807);
#endif
    // The square of `head` is exact, which matters since exp magnifies any error in it.
    T head = trunc(x * 256) * (1.0 / 256);
    return TIMES(sum / (1 + 2 * x) * exp((head - x) * (head + x)), exp(-head * head));
}

T lib_erf(T x) {
    return fabs(x) < 0.75 ? lib_erf_near_zero(x) : copysign(1 - lib_erfc_tail(fabs(x)), x);
}

T lib_erfc(T x) {
    if (fabs(x) < 0.75)
        return 1 - lib_erf_near_zero(x);
    T tail = lib_erfc_tail(fabs(x));
    return x < 0 ? 2 - tail : tail;
}

//: gamma_excess
// 1 / gamma(1 + f) - 1 for f from 0 to 1: its two zeros times a Chebyshev interpolation.
inline T lib_gamma_excess(T f) {
    T u = f - 0.5;
#if BITS == 64
    T sum = -8.4287509609909431e-10;
    sum = mad(sum, u, 1.6778633398382387e-8);
    sum = mad(sum, u, -8.9389880339678456e-8);
    sum = mad(sum, u, 6.2298636080193176e-8);
    sum = mad(sum, u, 2.1338673676801532e-6);
    sum = mad(sum, u, -1.3881273882379509e-5);
    sum = mad(sum, u, 2.5888670004269317e-5);
    sum = mad(sum, u, 0.00014888730884198789);
    sum = mad(sum, u, -0.0011042580869391366);
    sum = mad(sum, u, 0.0021579532692079705);
    sum = mad(sum, u, 0.0063368333050820104);
    sum = mad(sum, u, -0.041615681051206308);
    sum = mad(sum, u, 0.052551068573976739);
    sum = mad(sum, u, 0.16469810578113239);
    sum = mad(sum, u, -0.5135166683820503);
#else
    T sum = 0.000141958232;
    sum = mad(sum, u, -0.00109095154);
    sum = mad(sum, u, 0.00215903536);
    sum = mad(sum, u, 0.00633473677);
    sum = mad(sum, u, -0.0416157351);
    sum = mad(sum, u, 0.0525511737);
    sum = mad(sum, u, 0.164698106);
    sum = mad(sum, u, -0.513516669);
#endif
    return f * (f - 1) * sum;
}

//: gamma_sign
// Zero at the poles.
int lib_gamma_sign(T x) {
    x = UNFLUSHED(x);
    T whole = floor(x);
    return x > 0 ? 1 : !(whole < x) ? 0 : trunc(whole * 0.5) == whole * 0.5 ? 1 : -1;
}

//: stirling_tail
// log(gamma(x)) - (x - 1/2) (log(x) - 1) for x from 12, by Stirling's series.
inline T lib_stirling_tail(T x) {
    T inverse = 1 / fmin(x, 0x1p60), z = inverse * inverse;
#if BITS == 64
    T sum = mad(1.0 / 156, z, -691.0 / 360360);
    sum = mad(sum, z, 1.0 / 1188);
    sum = mad(sum, z, -1.0 / 1680);
    sum = mad(sum, z, 1.0 / 1260);
    sum = mad(sum, z, -1.0 / 360);
#else
    T sum = -1.0 / 360;
#endif
    // The constant is log(2 pi) / 2 - 1 / 2.
    return mad(mad(sum, z, 1.0 / 12), inverse, 0.41893853320467274);
}

//: tgamma gamma_far_from_zero
T lib_gamma_excess(T f);
int lib_gamma_sign(T x);
T lib_stirling_tail(T x);
T2 lib_log_as_sum(T x);
T lib_exp_of_sum(T high, T low);
T lib_rounded_divide(T x, T y);
T lib_gradual_product(T a, T b);

// gamma(x) gamma(-x) = -pi / (x sin(pi x)). The exponential comes in two equal factors, since it
// may be out of range where the result is not.
inline T lib_gamma_far_from_zero(T x) {
    T a = fabs(x), y = a - 0.5, y_high = UPPER_HALF(y), share = copysign(0.5, x);
    T2 natural = lib_log_as_sum(a);
    T low = (y - y_high) * (natural.x - 1) + y * natural.y + lib_stirling_tail(a);
    T root = lib_exp_of_sum(y_high * (natural.x - 1) * share, low * share);
    return TIMES((x < 0 ? M_PI / (a * sinpi(x)) : 1) * root, root);
}

T lib_tgamma(T x) {
#if FLUSHES
    if (fabs(x) < 0x1p-60)
        return lib_rounded_divide(1, x);
#endif
    int side = lib_gamma_sign(x);
    if (side == 0)
        return x == 0 ? copysign((T)INFINITY, x) : NAN;
    if (fabs(x) > (BITS == 64 ? 200 : 50))
        return x > 0 ? INFINITY : copysign((T)0, (T)side);
    if (fabs(x) > (BITS == 64 ? 21 : 14))
        return lib_gamma_far_from_zero(x);

    // Steps to between 1 and 2 with gamma(x + 1) = x gamma(x), which makes factorials exact.
    T divisor = 1 + lib_gamma_excess(x - floor(x)), product = 1;
    for (; x >= 2; x -= 1)
        product *= x - 1;
    for (T steps = -floor(x); steps >= 0; steps -= 1)
        divisor *= x + steps;
    return product / divisor;
}

//: lgamma lgamma_of_positive
T lib_gamma_excess(T f);
int lib_gamma_sign(T x);
T lib_stirling_tail(T x);

inline T lib_lgamma_of_positive(T x) {
    if (!(x < 12))
        return (x - 0.5) * (log(x) - 1) + lib_stirling_tail(x);
    T near_one = log1p(lib_gamma_excess(x - floor(x)));
    T product = x < 1 ? x : 1;
    for (T rest = x; rest >= 2; rest -= 1)
        product *= rest - 1;
    T steps = log(product), result = (x < 1 ? -steps : steps) - near_one;
    return result == 0 ? fabs(result) : result;
}

T lib_lgamma(T x) {
    if (lib_gamma_sign(x) == 0 && !isnan(x))
        return INFINITY;
    // gamma(x) gamma(1 - x) = pi / sin(pi x), and the constant is log(pi).
    bool is_reflected = x < -0x1p-60;
    T positive = lib_lgamma_of_positive(is_reflected ? 1 - x : fabs(x));
    return is_reflected ? 1.1447298858494002 - log(fabs(sinpi(x))) - positive : positive;
}
