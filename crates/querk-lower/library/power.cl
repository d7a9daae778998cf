// Powers and roots.

//: power_of_magnitude
#if BITS == 64
double2 lib_log_as_wide(double x);
double2 lib_wide_product(double a, double b);
double lib_exp_of_wide(double2 x);
#endif

// |x| to the power of y, for any x and y but NaN.
__attribute__((always_inline)) T lib_power_of_magnitude(T x, T y) {
    T base = fabs(x);
#if BITS == 64
    double2 natural = lib_log_as_wide(base);
    T power = lib_exp_of_wide(lib_wide_product(natural.x, y) + (double2)(0, natural.y * y));
#else
    T power = native_powr(base, y);
#endif
    T limit = (base < 1) == (y < 0) ? INFINITY : 0;
    power = (base == 0) | isinf(base) | isinf(y) ? limit : power;
    return (y == 0) | (base == 1) ? 1 : power;
}

//: pow
T lib_power_of_magnitude(T x, T y);

T lib_pow(T x, T y) {
    T power = lib_power_of_magnitude(x, y);
    bool is_whole = trunc(y) == y;
    bool is_odd = is_whole & (trunc(y * 0.5) != y * 0.5);
    bool has_no_root = (x < 0) & isfinite(x) & !is_whole;
    bool has_nan = isunordered(x, y) & (x != 1) & (y != 0);
    return has_no_root | has_nan ? NAN : is_odd ? copysign(power, x) : power;
}

//: powr
T lib_power_of_magnitude(T x, T y);

T lib_powr(T x, T y) {
    T power = lib_power_of_magnitude(x, y);
    bool has_no_limit = ((y == 0) & ((x == 0) | isinf(x))) | ((x == 1) & isinf(y));
    return has_no_limit | (x < 0) | isunordered(x, y) ? NAN : power;
}

//: pown
T lib_power_of_magnitude(T x, T y);

T lib_pown(T x, int n) {
    T power = lib_power_of_magnitude(x, n);
    return isnan(x) && n != 0 ? x : n & 1 ? copysign(power, x) : power;
}

//: rootn
T lib_power_of_magnitude(T x, T y);

T lib_rootn(T x, int n) {
    if (n == 0 || isnan(x) || (x < 0 && !(n & 1)))
        return NAN;
    // A large logarithm would magnify the rounding of 1 / n, so whole powers of two go first.
    int exponent;
    frexp(x, &exponent);
    int whole = exponent / n;
    T root = ldexp(lib_power_of_magnitude(ldexp(x, -whole * n), (T)1 / n), whole);
    return n & 1 ? copysign(root, x) : root;
}

//: cbrt
T lib_cbrt(T x) {
    int exponent;
    T fraction = frexp(fabs(x), &exponent);
    int whole = exponent / 3;
    // Between 1/8 and 4.
    T rest = fraction * as_T((U)(exponent - 3 * whole + BIAS) << FRACTION_BITS);
    T root = native_powr((float)rest, 1.0f / 3);
    // Each of Newton's steps doubles the correct digits.
    root += (rest / (root * root) - root) / 3;
#if BITS == 64
    root += (rest / (root * root) - root) / 3;
#endif
    root *= as_T((U)(whole + BIAS) << FRACTION_BITS);
    return x != 0 && isfinite(x) ? copysign(root, x) : x;
}

//: hypot
T lib_hypot(T x, T y) {
    return isinf(x) | isinf(y) ? INFINITY : length((T2)(x, y));
}
