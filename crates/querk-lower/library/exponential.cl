// Exponentials, logarithms and hyperbolic functions.
//
// The driver has exp and log for float, so those sections are compiled only for double. A "wide"
// number is the sum of a double2's two lanes, of which the second is much the smaller.

//: expm1_series
// Taylor's series, for |x| up to ln(2) / 2.
T lib_expm1_series(T x) {
#if BITS == 64
    T sum = 1.0 / 6227020800;
    sum = sum * x + 1.0 / 479001600;
    sum = sum * x + 1.0 / 39916800;
    sum = sum * x + 1.0 / 3628800;
    sum = sum * x + 1.0 / 362880;
    sum = sum * x + 1.0 / 40320;
    sum = sum * x + 1.0 / 5040;
#else
    T sum = 1.0 / 5040;
#endif
    sum = sum * x + 1.0 / 720;
    sum = sum * x + 1.0 / 120;
    sum = sum * x + 1.0 / 24;
    sum = sum * x + 1.0 / 6;
    sum = sum * x + 1.0 / 2;
    return x + x * x * sum;
}

//: atanh_tail
// atanh(s) - s by Taylor's series, for |s| up to 3 - 2 sqrt(2).
T lib_atanh_tail(T s) {
    T z = s * s;
#if BITS == 64
    T sum = 1.0 / 23;
    sum = sum * z + 1.0 / 21;
    sum = sum * z + 1.0 / 19;
    sum = sum * z + 1.0 / 17;
    sum = sum * z + 1.0 / 15;
    sum = sum * z + 1.0 / 13;
    sum = sum * z + 1.0 / 11;
    sum = sum * z + 1.0 / 9;
#else
    T sum = 1.0 / 9;
#endif
    sum = sum * z + 1.0 / 7;
    sum = sum * z + 1.0 / 5;
    sum = sum * z + 1.0 / 3;
    return s * z * sum;
}

//: exp_of_wide log_as_wide
// The first part has 40 bits, so its product with any exponent is exact.
#define LN2_HIGH 0x1.62e42fefa4p-1
#define LN2_LOW -0x1.8432a1b0e2634p-43

double lib_expm1_series(double x);
double lib_atanh_tail(double s);
double2 lib_wide_product(double a, double b);

double lib_exp_of_wide(double2 x) {
    if (!(fabs(x.x) < 750))
        return x.x < 0 ? 0 : x.x + INFINITY;
    double doublings = rint(x.x * M_LOG2E);
    double rest = (x.x - doublings * LN2_HIGH) + (x.y - doublings * LN2_LOW);
    return ldexp(1 + lib_expm1_series(rest), (int)doublings);
}

// For a finite x above zero. With x = m 2^e, log(m) is 2 atanh(s) where s = (m - 1) / (m + 1).
double2 lib_log_as_wide(double x) {
    int e;
    double m = frexp(x, &e);
    if (m < M_SQRT1_2) {
        m *= 2;
        e -= 1;
    }
    double f = m - 1;
    double s = f / (2 + f);
    double2 sf = lib_wide_product(s, f);
    double s_low = (f - 2 * s - sf.x - sf.y) / (2 + f);

    double scale = e * LN2_HIGH;
    double head = scale + 2 * s;
    double tail = (scale - head) + 2 * s + e * LN2_LOW;
    tail += 2 * (lib_atanh_tail(s) + s_low * (1 + s * s));
    double sum = head + tail;
    return (double2)(sum, head - sum + tail);
}

//: exp exp2 exp10
double lib_exp_of_wide(double2 x);
double2 lib_wide_product(double a, double b);

__attribute__((always_inline)) double lib_exp(double x) {
    return lib_exp_of_wide((double2)(x, 0));
}

double lib_exp2(double x) {
    return lib_exp_of_wide(lib_wide_product(x, M_LN2) + (double2)(0, x * 0x1.abc9e3b39803fp-56));
}

double lib_exp10(double x) {
    return lib_exp_of_wide(lib_wide_product(x, M_LN10) - (double2)(0, x * 0x1.f48ad494ea3e9p-53));
}

//: log log2 log10 log_times
double2 lib_log_as_wide(double x);
double2 lib_wide_product(double a, double b);

// The natural logarithm times a wide factor.
double lib_log_times(double x, double2 factor) {
    if (!(x > 0 && x < INFINITY))
        return x == 0 ? -INFINITY : x < 0 ? NAN : x;
    double2 natural = lib_log_as_wide(x);
    double2 product = lib_wide_product(natural.x, factor.x);
    return product.x + (product.y + natural.x * factor.y + natural.y * factor.x);
}

__attribute__((always_inline)) double lib_log(double x) {
    return lib_log_times(x, (double2)(1, 0));
}

__attribute__((always_inline)) double lib_log2(double x) {
    return lib_log_times(x, (double2)(M_LOG2E, 0x1.777d0ffda0d24p-56));
}

__attribute__((always_inline)) double lib_log10(double x) {
    return lib_log_times(x, (double2)(M_LOG10E, 0x1.95355baaafad3p-57));
}

//: expm1
T lib_expm1_series(T x);

T lib_expm1(T x) {
    if (fabs(x) < M_LN2 / 2)
        return copysign(lib_expm1_series(x), x);
    // This loses less to cancellation than subtracting 1 would.
    if (fabs(x) < M_LN2) {
        T root = lib_expm1_series(x / 2);
        return root * (2 + root);
    }
    return exp(x) - 1;
}

//: log1p
T lib_atanh_tail(T s);

T lib_log1p(T x) {
    if (x > M_SQRT1_2 - 1 && x < M_SQRT2 - 1) {
        // 2 s is x - s x, which keeps the rounding of s out of the leading term.
        T s = x / (2 + x);
        return copysign(x - (s * x - 2 * lib_atanh_tail(s)), x);
    }
    T sum = 1 + x;
    T lost = x - (sum - 1);
    return log(sum) + (sum > 0 && sum < INFINITY ? lost / sum : 0);
}

//: sinh cosh half_exponential
// exp(x) / 2, where exp(x) itself may overflow.
T lib_half_exponential(T x) {
    T root = exp(x / 2);
    return root / 2 * root;
}

T lib_sinh(T x) {
    if (fabs(x) > 20)
        return copysign(lib_half_exponential(fabs(x)), x);
    T t = expm1(fabs(x));
    return copysign((t + t / (t + 1)) / 2, x);
}

T lib_cosh(T x) {
    if (fabs(x) > 20)
        return lib_half_exponential(fabs(x));
    T t = exp(fabs(x));
    return (t + 1 / t) / 2;
}

//: tanh
T lib_tanh(T x) {
    T t = expm1(2 * fabs(x));
    return copysign(fabs(x) > 20 ? 1 : t / (t + 2), x);
}

//: asinh
T lib_asinh(T x) {
    T a = fabs(x);
    return copysign(a > 0x1p28 ? log(a) + M_LN2 : log1p(a + a * a / (1 + sqrt(1 + a * a))), x);
}

//: acosh
T lib_acosh(T x) {
    if (!(x >= 1))
        return NAN;
    T t = x - 1;
    return x > 0x1p28 ? log(x) + M_LN2 : log1p(t + sqrt(t * (t + 2)));
}

//: atanh
T lib_atanh(T x) {
    T a = fabs(x);
    return a <= 1 ? copysign(log1p(2 * a / (1 - a)) / 2, x) : NAN;
}
