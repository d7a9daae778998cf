// Operations that round once, correctly, where the driver's instruction need not.

//: fma fma_of_halves odd_sum sum_error
// What rounding took from `sum`, which is a + b.
inline T lib_sum_error(T a, T b, T sum) {
    T b_kept = sum - a;
    return (a - (sum - b_kept)) + (b - b_kept);
}

// a + b, rounded to the odd neighbour. Rounding that again to fewer digits is as good as rounding
// the exact sum.
inline T lib_odd_sum(T a, T b) {
    T sum = a + b, error = lib_sum_error(a, b, sum);
    U toward_zero = as_U(sum) - ((as_U(sum) ^ as_U(error)) >> (BITS - 1));
    return fabs(error) > 0 ? as_T(toward_zero | 1) : sum;
}

// The product of two halves is exact in a float.
T lib_fma_of_halves(T a, T b, T c) {
    return lib_odd_sum(a * b, c);
}

T lib_times_power(T x, int n);
T lib_gradual_sum(T a, T b);
T lib_gradual_product(T a, T b);

// Each half of a number cut this way has at most half of the digits.
#define ROUNDED_HALF(x) UPPER_HALF(as_T(as_U(x) + ((U)1 << FRACTION_BITS / 2)))
// While every operand is zero or within 2^-SAFE to 2^SAFE, no part overflows or is subnormal.
#define SAFE (BIAS / 2 - FRACTION_BITS)

// Dekker's exact product, and Boldo and Melquiond's sum of three numbers. Operands outside the safe
// range are scaled into it first.
T lib_fma(T a, T b, T c) {
    U3 sizes = (U3)(as_U(a), as_U(b), as_U(c)) & ~SIGN_BIT, below = sizes - 1;
    bool is_scaled = (max(max(sizes.x, sizes.y), sizes.z) > as_U(POWER_OF_TWO(SAFE))) |
                     (min(min(below.x, below.y), below.z) < as_U(POWER_OF_TWO(-SAFE)));
    int exponent = 0;
    if (is_scaled) {
        int a_exponent, b_exponent, c_exponent;
        a = frexp(a, &a_exponent);
        b = frexp(b, &b_exponent);
        T c_fraction = frexp(c, &c_exponent), product = a * b;
        exponent = a_exponent + b_exponent;
        if (!isnormal(product) | !isfinite(c))
            return PLUS(product, c);
        // A much smaller product changes nothing. A much smaller c can only break a tie.
        int lead = max(c_exponent - exponent, -2 * FRACTION_BITS - 8);
        if ((lead > FRACTION_BITS + 4) & (sizes.z != 0))
            return c;
        c = c_fraction * POWER_OF_TWO(min(lead, BIAS));
    }

    T a_high = ROUNDED_HALF(a), a_low = a - a_high, b_high = ROUNDED_HALF(b), b_low = b - b_high;
    T product = a * b, head = product + c;
    T product_error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
    T tail = lib_odd_sum(lib_sum_error(product, c, head), product_error);
    T result = tail == 0 ? head : head + tail;
    if (!is_scaled)
        return result;

    // A subnormal result rounds a second time, and may meet a tie that the exact value is not on.
    exponent = clamp(exponent, 2 - 2 * BIAS, 2 * BIAS - 2);
    T up = POWER_OF_TWO(-(exponent >> 1));
    T partly = result * POWER_OF_TWO(exponent - (exponent >> 1));
    T scaled = lib_times_power(partly, exponent >> 1);
    T lost = partly - TIMES(scaled, up), excess = head - result + tail;
    bool is_tie = fabs(lost) == up * POWER_OF_TWO(-FRACTION_BITS - 1) * POWER_OF_TWO(1 - BIAS);
    bool is_past_tie = is_tie & (excess != 0) & (signbit(lost) == signbit(excess));
    return is_past_tie ? lib_times_power(partly + lost, exponent >> 1) : scaled;
}

//: rounded_divide rounded_sqrt rounded_rsqrt
// Each of these takes an estimate from the driver, which is a few units off. The remainder, worked
// out in integers, says how many. Only its low bits are needed, since it is small. Where `mad` rounds
// once, it gives the exact remainder of ordinary operands in far fewer steps.

// The digits of a number from 1 to 2. One that is just outside gives nearly the right value.
#define ESTIMATED_DIGITS(x) (as_U(x) - as_U((T)1) + ((U)1 << FRACTION_BITS))
// A whole number near a / b, where that is small and b has about as many digits as a `T`.
#define SMALL_QUOTIENT(a, b) \
    (int)rint((float)(int)((a) >> (BITS - 32)) / (float)(int)((b) >> (BITS - 32)))
// Whether the sign and the exponent of x, which are its first bits, are those of 2^-n to 2^n.
#define IS_WITHIN(n, x) ((uint)(as_U(x) >> FRACTION_BITS) - (BIAS - (n)) < 2 * (n))
// The inverse of such a number is normal as a float.
#define ORDINARY (BITS == 64 ? 120 : 40)

T lib_rounded_divide(T x, T y) {
#if MAD_IS_FUSED
    // Markstein's method. It needs the nearest number to the inverse, which Newton's steps find
    // unless all of the divisor's digits are ones.
    bool is_zero = as_U(x) << 1 == 0, may_be_all_ones = (~(uint)as_U(y) & (uint)FRACTION_MASK) == 0;
    if ((is_zero | IS_WITHIN(BIAS / 2, fabs(x))) & IS_WITHIN(ORDINARY, fabs(y)) & !may_be_all_ones) {
        T inverse = 1.0f / (float)y, error = mad(-y, inverse, 1);
        inverse = mad(BITS == 64 ? mad(error, error, error) : error, inverse, inverse);
        inverse = mad(mad(-y, inverse, 1), inverse, inverse);
        T estimate = x * inverse, neighbour = mad(mad(-y, estimate, x), inverse, estimate);
        return is_zero ? estimate : mad(mad(-y, neighbour, x), inverse, neighbour);
    }
#endif
    int x_exponent, y_exponent;
    x = frexp(x, &x_exponent);
    y = frexp(y, &y_exponent);
    if (!isnormal(x) | !isnormal(y))
        return (float)x / (float)y;
    U sign = (as_U(x) ^ as_U(y)) & SIGN_BIT;
    bool is_less = fabs(x) < fabs(y);
    T inverse = 1.0f / fabs((float)y);
#if BITS == 64
    // Each of Newton's steps doubles the correct digits.
    inverse += inverse * (1 - fabs(y) * inverse);
    inverse += inverse * (1 - fabs(y) * inverse);
#endif
    // The quotient gets two more digits than it keeps, and a third says whether any others follow.
    U digits = ESTIMATED_DIGITS(fabs(x) * inverse * (is_less ? 2 : 1)) << 2, divisor = DIGITS(y);
    I rest = (DIGITS(x) << (FRACTION_BITS + 2 + is_less)) - digits * divisor;
    I step = SMALL_QUOTIENT(rest, divisor);
    rest -= step * divisor;
    digits = (digits + step - (rest < 0)) << 1 | (rest != 0);

    // The hidden bit, and any carry from rounding, add to the exponent field.
    int biased = min(x_exponent - y_exponent - is_less + BIAS, 2 * BIAS + 1);
    int dropped = clamp(4 - biased, 3, FRACTION_BITS + 7);
    U rounded = (digits + ((U)1 << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    U magnitude = rounded + ((U)max(biased - 1, 0) << FRACTION_BITS);
    return as_T(sign | min(magnitude, as_U((T)INFINITY)));
}

// The whole number nearest to the root of n is the r with r (r - 1) < n <= r (r + 1).
T lib_rounded_sqrt(T x) {
#if MAD_IS_FUSED
    if (IS_WITHIN(ORDINARY, x)) {
        T inverse = rsqrt((float)x), root = x * inverse, half_inverse = 0.5 * inverse;
#if BITS == 64
        T error = mad(-root, half_inverse, 0.5);
        root = mad(root, error, root);
        half_inverse = mad(half_inverse, error, half_inverse);
#endif
        root = mad(mad(-root, root, x), half_inverse, root);
        T below = as_T(as_U(root) - 1), above = as_T(as_U(root) + 1);
        return mad(-root, above, x) > 0 ? above : mad(-root, below, x) > 0 ? root : below;
    }
#endif
    int exponent;
    x = frexp(x, &exponent);
    if (!isnormal(x) | (x < 0))
        return x < 0 ? NAN : x;
    T scaled = x * (exponent & 1 ? 2 : 4), inverse = rsqrt((float)scaled);
#if BITS == 64
    inverse *= 1.5 - 0.5 * scaled * inverse * inverse;
    inverse *= 1.5 - 0.5 * scaled * inverse * inverse;
#endif
    U square = DIGITS(x) << (FRACTION_BITS + !(exponent & 1));
    U root = ESTIMATED_DIGITS(scaled * inverse);
    root += SMALL_QUOTIENT((I)(square - root * root), 2 * root);
    I rest = square - root * root;
    root += (rest > (I)root) - (rest <= -(I)root);
    return as_T(root + ((U)(((exponent - 1) >> 1) + BIAS - 1) << FRACTION_BITS));
}

#if BITS == 32
// With n the digits of x, the exact r has r r n = 2^71. That is zero in 64 bits, so the sign of a
// product tells on which side of it another r lies.
float lib_rounded_rsqrt(float x) {
    int exponent;
    x = frexp(x, &exponent);
    if (!isnormal(x) | (x < 0))
        return x < 0 ? NAN : 1 / x;
    float scaled = x * (exponent & 1 ? 2 : 4);
    ulong n = DIGITS(x) << !(exponent & 1), root = (uint)(rsqrt(scaled) * 0x1p24);
    root -= (int)rint((float)(int)(root * root * n >> 32) / (float)(uint)(root * n >> 31));
    ulong above = 2 * root + 1, below = 2 * root - 1;
    root += ((long)(above * above * n) < 0) - ((long)(below * below * n) > 0);
    return (uint)root * POWER_OF_TWO(-((exponent - 1) >> 1) - 24);
}
#endif
