// Logarithms and inverse hyperbolic functions.

//: log log2 log10 log1p log_split log_tail
// The e and m for which x is m 2^e, with m from `least` to twice that. If x has no finite
// logarithm, e is that logarithm, and m is some finite number.
inline T2 lib_log_split(T x, T least) {
    bool is_subnormal = fabs(x) < POWER_OF_TWO(1 - BIAS);
#if FLUSHES
    // With an exponent put into its bits, a subnormal x becomes this offset plus the raised x.
    T offset = copysign(POWER_OF_TWO(FRACTION_BITS + 1 - BIAS), x);
    U bits = as_U(is_subnormal ? as_T(as_U(x) | as_U(offset)) - offset : x);
#else
    U bits = as_U(is_subnormal ? x * POWER_OF_TWO(FRACTION_BITS) : x);
#endif
    int e = (int)((I)(bits - as_U(least)) >> FRACTION_BITS);
    T m = as_T(bits - ((U)e << FRACTION_BITS));
    T limit = bits << 1 == 0 ? -INFINITY : bits == as_U((T)INFINITY) ? INFINITY : NAN;
    bool is_ordinary = bits - 1 < as_U((T)INFINITY) - 1;
    return (T2)(is_ordinary ? (T)(is_subnormal ? e - FRACTION_BITS : e) : limit, m);
}

// log(1 + f) - f, for 1 + f from sqrt(1/2) to sqrt(2). The logarithm is 2 atanh(s), and 2 s is
// f - s f, which keeps the error of the division out of the leading term.
inline T lib_log_tail(T f) {
    T s = f / (2 + f), z = s * s;
#if BITS == 64
    T sum = mad(0.14796092887601395, z, 0.15314036828155375);
    sum = mad(sum, z, 0.18183564838276448);
    sum = mad(sum, z, 0.2222219856383853);
    sum = mad(sum, z, 0.2857142874247313);
    sum = mad(sum, z, 0.3999999999941432);
    sum = mad(sum, z, 0.6666666666666734);
#else
    T sum = mad(0.29871826, z, 0.399775384);
    sum = mad(sum, z, 0.666667764);
#endif
    return s * mad(sum, z, -f);
}

T lib_log(T x) {
    T2 split = lib_log_split(x, M_SQRT1_2);
    T f = split.y - 1;
    return split.x * LN2_HIGH + (f + mad(split.x, LN2_LOW, lib_log_tail(f)));
}

// Here and in `lib_log10`, most of the product with f is exact.
T lib_log2(T x) {
    T2 split = lib_log_split(x, M_SQRT1_2);
    T f = split.y - 1;
    return split.x + (f + mad(f, 0.44269504088896341, lib_log_tail(f) * M_LOG2E));
}

T lib_log10(T x) {
    T2 split = lib_log_split(x, M_SQRT1_2);
    T f = split.y - 1;
    T rest = mad(f, -0.065705518096748172, mad(split.x, LOG10_2_LOW, lib_log_tail(f) * M_LOG10E));
    return split.x * LOG10_2_HIGH + (f * 0.5 + rest);
}

T lib_log1p(T x) {
    T sum = 1 + x;
    T2 split = lib_log_split(sum, M_SQRT1_2);
    T e = split.x, f = e == 0 ? x : split.y - 1;
    T lost = (e != 0) & (fabs(e) < 60) ? (x - (sum - 1)) / sum : 0;
    T result = e * LN2_HIGH + (f + (mad(e, LN2_LOW, lost) + lib_log_tail(f)));
    return fabs(x) < 0x1p-60 ? x : result;
}

//: asinh acosh
T lib_close_sqrt(T x);

// From here on both functions are log(2 x), and the square of x may overflow.
#define LARGE 0x1p28

T lib_asinh(T x) {
    T a = fabs(x);
    T excess = a > LARGE ? a - 1 : a + a * a / (1 + lib_close_sqrt(1 + a * a));
    return NEAR_ZERO(x, x, copysign(log1p(excess) + (a > LARGE ? M_LN2 : 0), x));
}

T lib_acosh(T x) {
    T t = x - 1;
    T excess = x > LARGE ? t : t + lib_close_sqrt(mad(t, t, 2 * t));
    return x < 1 ? NAN : log1p(excess) + (x > LARGE ? M_LN2 : 0);
}

//: atanh
T lib_atanh(T x) {
    T a = fabs(x);
    T result = a < 1 ? log1p(2 * (a + a * a / (1 - a))) * 0.5 : a == 1 ? INFINITY : NAN;
    return NEAR_ZERO(x, x, copysign(result, x));
}
