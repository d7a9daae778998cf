// Sums and products that keep subnormal numbers, on a device whose own arithmetic takes them for zero.
// Where an operand is tiny, these raise it by a power of two, compute, and lower the result again. Both
// steps go by the bits.

//: gradual_sum gradual_product raised lowered
// Ordered as the magnitudes are.
#define SIZE(x) (as_U(x) << 1)
// What the least normal number becomes when it is raised.
#define RAISED_LEAST 0x1p-422

// x 2^600, exactly.
inline T lib_raised(T x) {
    T size = as_T(as_U(x) & FRACTION_MASK | as_U(RAISED_LEAST)) - RAISED_LEAST;
    return fabs(x) < DBL_MIN ? as_T(as_U(size) | as_U(x) & SIGN_BIT) : x * 0x1p600;
}

// x 2^-600, rounded once. Adding the raised least number rounds x to the digits of a subnormal one.
inline T lib_lowered(T x) {
    U digits = as_U(fabs(x) + RAISED_LEAST) - as_U(RAISED_LEAST);
    return fabs(x) < RAISED_LEAST ? as_T(digits | as_U(x) & SIGN_BIT) : x * 0x1p-600;
}

// The device is right if both operands are zero. It also is if either has one of the first three bits
// of its exponent set, since a subnormal number is then far below the last place.
T lib_gradual_sum(T a, T b) {
    T sum = a + b;
    if ((SIZE(a) | SIZE(b)) - 1 < (~(U)0 >> 3))
        sum = lib_lowered(lib_raised(a) + lib_raised(b));
    return sum;
}

// Flushing an operand or the result gives zero, or NaN if the other operand is infinite.
T lib_gradual_product(T a, T b) {
    T product = a * b;
    if (!(fabs(product) > 0) & (SIZE(a) != 0) & (SIZE(b) != 0)) {
        // If both are subnormal, the device's zero is the right product.
        bool is_first = SIZE(a) < SIZE(b);
        T lesser = lib_raised(is_first ? a : b), greater = is_first ? b : a;
        T raised = lesser * greater, size = fabs(raised);
        // Lowering rounds a second time, and may meet a tie that the exact product is not on. The low
        // bits of the product of the digits tell on which side of the tie it is.
        T lost = size + RAISED_LEAST - RAISED_LEAST - size;
        bool is_tie = (size < RAISED_LEAST) & (fabs(lost) == RAISED_LEAST * 0x1p-53);
        bool has_carried = DIGITS(raised) < DIGITS(greater);
        I excess = DIGITS(lesser) * DIGITS(greater) - (DIGITS(raised) << FRACTION_BITS + has_carried);
        product = lib_lowered(as_T(as_U(raised) + (is_tie ? clamp(excess, -1L, 1L) : 0)));
    }
    return product;
}
