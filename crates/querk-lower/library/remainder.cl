// Exact remainders.

//: fmod remainder_and_quotient long_division
// The remainder of x / y, or NaN if there is none, and the sign and low seven bits of the quotient.
T2 lib_long_division(T x, T y, bool to_nearest) {
    int x_exponent, y_exponent;
    T x_fraction = frexp(fabs(x), &x_exponent), y_fraction = frexp(fabs(y), &y_exponent);
    if (!isfinite(x) | !(y_fraction > 0))
        return (T2)(NAN, 0);
    if ((x_exponent < y_exponent - 1) | isinf(y) | (x_fraction == 0))
        return (T2)(x, 0);

    // Both count halves of the last place of y.
    T whole = (U)2 << FRACTION_BITS;
    U rest = (U)(x_fraction * whole), divisor = (U)(y_fraction * whole) << 1;
    int pending = x_exponent - y_exponent + 1;
    uint quotient = 0;
    while (pending > 0) {
        int shift = min(pending, BITS - 2 - FRACTION_BITS);
        rest <<= shift;
        U digits = rest / divisor;
        rest -= digits * divisor;
        quotient = (quotient << shift) + (uint)digits;
        pending -= shift;
    }

    bool rounds_up = to_nearest & (2 * rest + (quotient & 1) > divisor);
    T magnitude = ldexp((T)(rounds_up ? divisor - rest : rest), y_exponent - FRACTION_BITS - 2);
    U sign = (U)(signbit(x) != rounds_up) << (BITS - 1);
    int low_bits = (quotient + rounds_up) & 127;
    return (T2)(as_T(as_U(magnitude) | sign), signbit(x) != signbit(y) ? -low_bits : low_bits);
}

inline T lib_fmod(T x, T y) {
    return lib_long_division(x, y, false).x;
}

inline T2 lib_remainder_and_quotient(T x, T y) {
    return lib_long_division(x, y, true);
}
