// Powers and roots. An exponential magnifies any error in its argument, so these keep the logarithm
// as the sum of two numbers. The first has only the upper half of the digits, which makes its
// product with another such number exact.

//: power_of_magnitude log_as_sum exp_of_sum
T2 lib_log_split(T x, T least);
T lib_scaled_exp(T x, int n);

// With x = m 2^e, log(m) is log(c) + 2 atanh(s), where s = (m - c) / (m + c). The centre c is 1, or
// a short number near sqrt(2). Only the first lane counts if it is not finite.
inline T2 lib_log_as_sum(T x) {
    T2 split = lib_log_split(x, 0.8409);
    bool is_upper = split.y > 1.1892;
    T centre = is_upper ? 181.0 / 128 : 1, e = split.x + (is_upper ? 0.5 : 0);
    T centre_excess = is_upper ? -0.00010682293376407379 : 0;

    T f = split.y - centre, f_high = UPPER_HALF(f), inverse = 1 / (split.y + centre);
    T s_high = UPPER_HALF(f * inverse);
    T s_low = (f - 2 * centre * s_high - s_high * f_high - s_high * (f - f_high)) * inverse;
    T s = s_high + s_low, z = s * s;
#if BITS == 64
    T sum = mad(0.15750874735449488, z, 0.18177922829687393);
    sum = mad(sum, z, 0.22222242552152038);
    sum = mad(sum, z, 0.2857142851783769);
    sum = mad(sum, z, 0.40000000000064917);
    sum = mad(sum, z, 0.6666666666666664);
#else
    T sum = mad(0.289087773, z, 0.399984635);
    sum = mad(sum, z, 0.666666687);
#endif
    T tail = mad(s * z, sum, 2 * s_low + mad(e, LN2_LOW, centre_excess));
    T high = UPPER_HALF(e * LN2_HIGH + 2 * s_high + tail);
    return (T2)(high, e * LN2_HIGH - high + 2 * s_high + tail);
}

// For a sum within `LOG_LIMIT`, of which `low` is below 1.
inline T lib_exp_of_sum(T high, T low) {
    T doublings = NEAREST_WHOLE((high + low) * M_LOG2E);
    T rest = (high - doublings * LN2_HIGH) + (low - doublings * LN2_LOW);
    return lib_scaled_exp(rest, (int)doublings);
}

// exp((y + y_excess) log |x|), which is NaN where the product is zero times infinity.
T lib_power_of_magnitude(T x, T y, T y_excess) {
    T2 natural = lib_log_as_sum(fabs(x));
    T y_high = UPPER_HALF(y), y_low = y - y_high + y_excess;
    T power = lib_exp_of_sum(y_high * natural.x, mad(y_low, natural.x, (y + y_excess) * natural.y));
    T estimate = y * natural.x;
    return isnan(estimate) ? NAN : fabs(estimate) < LOG_LIMIT ? power : estimate < 0 ? 0 : INFINITY;
}

//: pow powr pown rootn
T lib_power_of_magnitude(T x, T y, T y_excess);

T lib_pow(T x, T y) {
    y = UNFLUSHED(y);
    T power = lib_power_of_magnitude(x, y, 0);
    if (!signbit(x) & !isnan(power))
        return power;
    if ((y == 0) | (x == 1) | ((x == -1) & isinf(y)))
        return 1;
    if (trunc(y) != y)
        return (UNFLUSHED(x) < 0) & !isinf(x) ? NAN : power;
    return trunc(y * 0.5) != y * 0.5 ? copysign(power, x) : power;
}

T lib_powr(T x, T y) {
    return UNFLUSHED(x) < 0 ? NAN : lib_power_of_magnitude(x, UNFLUSHED(y), 0);
}

// What is lost when n becomes a `T`.
#define EXCESS(n) ((T)(n & ~255) - (T)n + (T)(n & 255))

T lib_pown(T x, int n) {
    T power = lib_power_of_magnitude(x, n, EXCESS(n));
    return n == 0 ? 1 : n & 1 ? copysign(power, x) : power;
}

T lib_rootn(T x, int n) {
    T y = UPPER_HALF(1 / (T)n), n_high = UPPER_HALF((T)n);
    T y_excess = (1 - y * n_high - y * ((T)n - n_high + EXCESS(n))) / n;
    T root = lib_power_of_magnitude(x, y, y_excess);
    return n & 1 ? copysign(root, x) : (n == 0) | (UNFLUSHED(x) < 0) ? NAN : root;
}

//: native_pow native_pown native_rootn
// The driver's power takes no negative base, and leaves zero to the power of zero undefined.
inline T lib_native_pow(T x, T y) {
    T power = y == 0 ? 1 : native_powr(fabs(x), y);
    return trunc(y * 0.5) != y * 0.5 ? copysign(power, x) : power;
}

inline T lib_native_pown(T x, int n) {
    T power = n == 0 ? 1 : native_powr(fabs(x), (T)n);
    return as_T(as_U(power) | as_U(x) & (U)n << (BITS - 1));
}

inline T lib_native_rootn(T x, int n) {
    return copysign(native_powr(fabs(x), 1 / (T)n), x);
}

//: cbrt
T lib_cbrt(T x) {
    int exponent;
    // `fabs` comes second, since a device may flush its operand.
    T fraction = fabs(frexp(x, &exponent));
    int whole = exponent / 3;
    // Between 1/8 and 4.
    T rest = fraction * POWER_OF_TWO(exponent - 3 * whole);
    T root = native_powr((float)rest, 1.0f / 3);
    // Each of Newton's steps doubles the correct digits.
#if BITS == 64
    root += (rest / (root * root) - root) / 3;
#endif
    root += (rest - root * root * root) / (3 * root * root);
    return as_U(x) << 1 != 0 && isfinite(x) ? copysign(root * POWER_OF_TWO(whole), x) : x;
}

//: hypot plain_hypot
T lib_close_sqrt(T x);
T lib_raised(T x);
T lib_lowered(T x);

inline T lib_plain_hypot(T x, T y) {
    T greater = fmax(fabs(x), fabs(y));
    // This brings the squares into range.
    int exponent = clamp((int)(as_U(greater) >> FRACTION_BITS) - BIAS, 1 - BIAS, BIAS - 1);
    T2 scaled = (T2)(x, y) * POWER_OF_TWO(-exponent);
    T root = lib_close_sqrt(mad(scaled.x, scaled.x, scaled.y * scaled.y)) * POWER_OF_TWO(exponent);
    return isinf(greater) ? INFINITY : (x == 0) | (y == 0) ? fabs(x) + fabs(y) : root;
}

T lib_hypot(T x, T y) {
#if FLUSHES
    bool is_tiny = (fabs(x) < 0x1p-480) & (fabs(y) < 0x1p-480);
    T root = lib_plain_hypot(is_tiny ? lib_raised(x) : x, is_tiny ? lib_raised(y) : y);
    return is_tiny ? lib_lowered(root) : root;
#else
    return lib_plain_hypot(x, y);
#endif
}

//: close_sqrt
// Within 1 ULP, which Vulkan does not promise of `sqrt`. For zero or a normal x.
inline T lib_close_sqrt(T x) {
    T inverse = rsqrt(fmax(x, POWER_OF_TWO(1 - BIAS))), root = x * inverse;
    return mad(x - root * root, inverse * 0.5, root);
}
