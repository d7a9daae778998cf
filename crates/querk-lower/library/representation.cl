// Taking floats apart and putting them together. These go by the bits, so they see subnormal
// numbers even on a device whose arithmetic flushes them.

//: ilogb
int lib_ilogb(T x) {
    U magnitude = as_U(x) << 1 >> 1;
    // NVIDIA's driver computes `magnitude` as a float's `fabs`, after which a NaN may have a sign.
    int biased = (int)(as_U(x) >> FRACTION_BITS) & 2 * BIAS + 1;
    int highest_bit = BITS - 1 - (int)clz(magnitude);
    int exponent = biased == 0 ? highest_bit - FRACTION_BITS + 1 - BIAS : biased - BIAS;
    return magnitude == 0 ? FP_ILOGB0 : biased == 2 * BIAS + 1 ? INT_MAX : exponent;
}

//: logb
T lib_logb(T x) {
    int exponent = ilogb(x);
    return exponent == FP_ILOGB0 ? -INFINITY : isfinite(x) ? (T)exponent : fabs(x);
}

//: fraction_and_exponent
T2 lib_fraction_and_exponent(T x) {
    U magnitude = as_U(x) & ~SIGN_BIT;
    int shift = max((int)clz(magnitude) - (BITS - 1 - FRACTION_BITS), 0);
    int exponent = max((int)(magnitude >> FRACTION_BITS), 1) - shift - (BIAS - 1);
    T fraction = as_T(magnitude << shift & FRACTION_MASK | as_U(0.5) | as_U(x) & SIGN_BIT);
    return magnitude - 1 < as_U((T)INFINITY) - 1 ? (T2)(fraction, exponent) : (T2)(x, 0);
}

//: ldexp times_power
// x 2^n, where neither is subnormal. A device that flushes subnormal numbers may also flush the
// one product that rounds up to the least normal number.
inline T lib_times_power(T x, int n) {
#if FLUSHES
    // Beside 1, a number has the digits that it would have as a subnormal one beside the least normal.
    T raised = fabs(x) * POWER_OF_TWO(min(n, 0) + BIAS - 1);
    return raised < 1 ? as_T(as_U(raised + 1) - as_U(1.0) | as_U(x) & SIGN_BIT) : x * POWER_OF_TWO(n);
#else
    T least = POWER_OF_TWO(1 - BIAS);
    bool rounds_to_least = (n < 0) & (as_U(fabs(x)) + 1 == as_U(POWER_OF_TWO(1 - BIAS - n)));
    return rounds_to_least ? copysign(least, x) : x * POWER_OF_TWO(n);
#endif
}

T lib_ldexp(T x, int n) {
    int exponent;
    T fraction = frexp(x, &exponent);
    exponent += clamp(n, -4 * BIAS, 4 * BIAS);
    exponent = clamp(exponent, -BIAS - FRACTION_BITS - 2, BIAS + 2);
    // Both factors are normal, and only the second product can round.
    int first = exponent >> 1;
    T partly = fraction * POWER_OF_TWO(first);
    return lib_times_power(partly, exponent - first);
}

//: pack_half
enum { NEAREST_EVEN, TOWARD_ZERO, TOWARD_POSITIVE, TOWARD_NEGATIVE };

// The bits of x as a half.
inline uint lib_pack_half(T x, int rounding) {
    uint sign = (uint)(as_U(x) >> (BITS - 16)) & 0x8000;
    U magnitude = as_U(x) << 1 >> 1;
    U hidden_bit = (U)1 << FRACTION_BITS;
    U fraction = magnitude & (hidden_bit - 1);
    int exponent = (int)(magnitude >> FRACTION_BITS) - BIAS;
    U significand = exponent > -BIAS ? fraction | hidden_bit : fraction;

    // The hidden bit, and any carry from rounding, add to the exponent field.
    int dropped = clamp(FRACTION_BITS - 24 - exponent, FRACTION_BITS - 10, FRACTION_BITS + 2);
    uint kept = (uint)(significand >> dropped) + (max(exponent + 14, 0) << 10);
    U rest = significand & (((U)1 << dropped) - 1);
    U tie = (U)1 << (dropped - 1);

    bool is_nearest = rounding == NEAREST_EVEN;
    bool is_outward = rounding == (sign ? TOWARD_NEGATIVE : TOWARD_POSITIVE);
    bool rounds_up = is_nearest ? rest + (kept & 1) > tie : is_outward && rest != 0;
    uint finite = min(kept + rounds_up, is_nearest || is_outward ? 0x7c00u : 0x7bffu);
    uint not_finite = fraction != 0 ? 0x7e00u : 0x7c00u;
    return sign | (exponent > BIAS ? not_finite : finite);
}
