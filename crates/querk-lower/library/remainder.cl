// Exact remainders.

//: long_division
// The remainder of |x| / |y|, or NaN if there is none, and the low eight bits of the quotient.
T2 lib_long_division(T x, T y) {
    x = fabs(x);
    y = fabs(y);
    if (!isfinite(x) || !(y > 0))
        return (T2)(NAN, 0);
    if (x < y)
        return (T2)(x, 0);

    int x_exponent, y_exponent;
    T whole = (U)2 << FRACTION_BITS;
    U rest = (U)(frexp(x, &x_exponent) * whole);
    U divisor = (U)(frexp(y, &y_exponent) * whole);
    uint quotient = 0;
    int pending = x_exponent - y_exponent;
    do {
        int shift = min(pending, BITS - 1 - FRACTION_BITS);
        rest <<= shift;
        U digits = rest / divisor;
        rest -= digits * divisor;
        quotient = (quotient << shift) + (uint)digits;
        pending -= shift;
    } while (pending > 0);
    return (T2)(ldexp((T)rest, y_exponent - FRACTION_BITS - 1), (T)(quotient & 255));
}

//: fmod
T2 lib_long_division(T x, T y);

__attribute__((always_inline)) T lib_fmod(T x, T y) {
    return copysign(lib_long_division(x, y).x, x);
}

//: remainder remainder_quotient nearest_division
T2 lib_long_division(T x, T y);

// As `lib_long_division`, with the quotient rounded to nearest even.
T2 lib_nearest_division(T x, T y) {
    T2 below = lib_long_division(x, y);
    T gap = fabs(y) - below.x;
    bool rounds_up = gap < below.x || (gap == below.x && ((int)below.y & 1));
    return rounds_up ? (T2)(-gap, below.y + 1) : below;
}

__attribute__((always_inline)) T lib_remainder(T x, T y) {
    T rest = lib_nearest_division(x, y).x;
    return signbit(x) ? -rest : rest;
}

__attribute__((always_inline)) int lib_remainder_quotient(T x, T y) {
    int quotient = (int)lib_nearest_division(x, y).y & 127;
    return signbit(x) != signbit(y) ? -quotient : quotient;
}
