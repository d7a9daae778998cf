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
            return product + c;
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
    T down = POWER_OF_TWO(exponent >> 1), up = POWER_OF_TWO(-(exponent >> 1));
    T partly = result * POWER_OF_TWO(exponent - (exponent >> 1));
    T lost = partly - partly * down * up, excess = head - result + tail;
    bool is_tie = fabs(lost) == up * POWER_OF_TWO(-FRACTION_BITS - 1) * POWER_OF_TWO(1 - BIAS);
    bool is_past_tie = is_tie & (excess != 0) & (signbit(lost) == signbit(excess));
    return (is_past_tie ? partly + lost : partly) * down;
}

//: rounded_divide
// The driver's quotient is a few units off, and the remainder in integers says how many.
float lib_rounded_divide(float x, float y) {
    int x_exponent, y_exponent;
    x = frexp(x, &x_exponent);
    y = frexp(y, &y_exponent);
    if (!isnormal(x) | !isnormal(y))
        return x / y;
    uint sign = (as_uint(x) ^ as_uint(y)) & SIGN_BIT;
    bool is_less = fabs(x) < fabs(y);
    float dividend = fabs(x) * (is_less ? 0x1p25 : 0x1p24), divisor = fabs(y) * 0x1p24;
    uint digits = (uint)(dividend / divisor * 0x1p25) - 32;
    uint rest = ((uint)dividend << 25) - digits * (uint)divisor;
    digits = (digits + rest / (uint)divisor) << 1 | (rest % (uint)divisor != 0);

    // The hidden bit, and any carry from rounding, add to the exponent field.
    int biased = min(x_exponent - y_exponent - is_less + BIAS, 2 * BIAS + 1);
    int dropped = clamp(4 - biased, 3, 30);
    uint rounded = (digits + (1 << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    uint magnitude = rounded + ((uint)max(biased - 1, 0) << FRACTION_BITS);
    return as_float(sign | min(magnitude, as_uint(INFINITY)));
}

//: rounded_sqrt
// The whole number nearest to the root of n is the r with r (r - 1) < n <= r (r + 1).
float lib_rounded_sqrt(float x) {
    int exponent;
    x = frexp(x, &exponent);
    if (!isnormal(x) | (x < 0))
        return x < 0 ? NAN : x;
    x *= exponent & 1 ? 0x1p24 : 0x1p25;
    uint square = (uint)x << 23;
    uint root = (uint)sqrt(x * 0x1p23);
    root += (int)rint((float)(int)(square - root * root) / (2 * root));
    int rest = square - root * root;
    root += (rest > (int)root) - (rest <= -(int)root);
    return root * POWER_OF_TWO(((exponent - 1) >> 1) - FRACTION_BITS);
}
