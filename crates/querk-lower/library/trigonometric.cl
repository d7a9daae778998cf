// Trigonometric functions and their inverses. The driver has sin, cos and tan for float.

//: sine_in_quadrant
// sin(x + quadrant pi / 2) by Taylor's series, for |x| up to pi / 4.
T lib_sine_in_quadrant(T x, int quadrant) {
    T z = x * x, value;
    if (quadrant & 1) {
#if BITS == 64
        T sum = 1.0 / 20922789888000;
        sum = sum * z - 1.0 / 87178291200;
        sum = sum * z + 1.0 / 479001600;
        sum = sum * z - 1.0 / 3628800;
#else
        T sum = -1.0 / 3628800;
#endif
        sum = sum * z + 1.0 / 40320;
        sum = sum * z - 1.0 / 720;
        sum = sum * z + 1.0 / 24;
        value = 1 - (z / 2 - z * z * sum);
    } else {
#if BITS == 64
        T sum = 1.0 / 355687428096000;
        sum = sum * z - 1.0 / 1307674368000;
        sum = sum * z + 1.0 / 6227020800;
        sum = sum * z - 1.0 / 39916800;
        sum = sum * z + 1.0 / 362880;
#else
        T sum = 1.0 / 362880;
#endif
        sum = sum * z - 1.0 / 5040;
        sum = sum * z + 1.0 / 120;
        sum = sum * z - 1.0 / 6;
        value = copysign(x + x * z * sum, x);
    }
    return quadrant & 2 ? -value : value;
}

//: reduce_angle reduce_large_angle angle_bits two_over_pi
// A word of zeros, and then the bits of 2 / pi after the binary point.
constant ulong lib_two_over_pi[20] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

// The 64 bits of the table from this position on.
__attribute__((always_inline)) ulong lib_angle_bits(uint position) {
    uint word = position / 64, shift = position % 64;
    return lib_two_over_pi[word] << shift | lib_two_over_pi[word + 1] >> 1 >> (63 - shift);
}

// With x = m 2^e, the bits of 2 / pi before number e - 1 add only whole turns. The product of m and
// the next 192 bits holds the quadrant in its top two bits, and the fraction of one below them.
double2 lib_reduce_large_angle(double x) {
    ulong m = (as_ulong(x) & 0xfffffffffffff) | 0x10000000000000;
    uint position = (uint)(as_ulong(x) >> 52) - 1075 + 62;
    ulong second = lib_angle_bits(position + 64);
    ulong carried = mul_hi(m, lib_angle_bits(position + 128));
    ulong middle = m * second + carried;
    ulong top = m * lib_angle_bits(position) + mul_hi(m, second) + (middle < carried);

    double fraction = (double)(long)(top << 2 | middle >> 62) + (double)(middle << 2) * 0x1p-64;
    return (double2)(fraction * (M_PI_2 * 0x1p-64), (double)((top + (1UL << 61)) >> 62));
}

// What is left of |x| after the nearest multiple of pi / 2, and that multiple, at least modulo 4.
double2 lib_reduce_angle(double x) {
    x = fabs(x);
    if (!(x < 0x1p20))
        return isfinite(x) ? lib_reduce_large_angle(x) : (double2)(NAN, 0);
    // The first two parts of pi / 2 have 33 bits, so their products are exact.
    double n = rint(x * M_2_PI);
    return (double2)(x - n * 0x1.921fb544p0 - n * 0x1.0b4611a6p-34 - n * 0x1.3198a2e037073p-69, n);
}

//: sin cos tan
double2 lib_reduce_angle(double x);
double lib_sine_in_quadrant(double x, int quadrant);

double lib_sin(double x) {
    double2 angle = lib_reduce_angle(x);
    return lib_sine_in_quadrant(angle.x, (int)angle.y + 2 * signbit(x));
}

double lib_cos(double x) {
    double2 angle = lib_reduce_angle(x);
    return lib_sine_in_quadrant(angle.x, (int)angle.y + 1);
}

double lib_tan(double x) {
    double2 angle = lib_reduce_angle(x);
    double sine = lib_sine_in_quadrant(angle.x, (int)angle.y + 2 * signbit(x));
    return sine / lib_sine_in_quadrant(angle.x, (int)angle.y + 1);
}

//: sinpi cospi tanpi sine_of_half_turns
T lib_sine_in_quadrant(T x, int quadrant);

// sin(pi x + quadrant pi / 2), whose zeros have the sign of `zero`. Every step is exact until the
// product with pi.
T lib_sine_of_half_turns(T x, int quadrant, T zero) {
    T turn = x - 2 * rint(x * 0.5);
    T quarters = rint(2 * turn);
    T sine = lib_sine_in_quadrant((turn - quarters * 0.5) * M_PI, (int)quarters + quadrant);
    return sine == 0 ? copysign((T)0, zero) : sine;
}

__attribute__((always_inline)) T lib_sinpi(T x) {
    return lib_sine_of_half_turns(x, 0, x);
}

__attribute__((always_inline)) T lib_cospi(T x) {
    return lib_sine_of_half_turns(x, 1, 1);
}

T lib_tanpi(T x) {
    return sinpi(x) / cospi(x);
}

//: first_quadrant_angle
// The angle of the point (x, y), where neither is negative and one is finite and not zero.
T lib_first_quadrant_angle(T y, T x) {
    bool is_steep = y > x;
    T t = is_steep ? x / y : y / x;
    bool is_near_diagonal = t > M_SQRT2 - 1;
    t = is_near_diagonal ? (t - 1) / (t + 1) : t;

    // Chebyshev interpolation of (atan(t) / t - 1) / z, for |t| up to sqrt(2) - 1.
    T z = t * t;
#if BITS == 64
    T sum = -0.019162068915902576;
    sum = sum * z + 0.039219552532551295;
    sum = sum * z - 0.050850304928109406;
    sum = sum * z + 0.058580687568615106;
    sum = sum * z - 0.066645022156714471;
    sum = sum * z + 0.076921825351166482;
    sum = sum * z - 0.09090904549884611;
    sum = sum * z + 0.11111111014561014;
    sum = sum * z - 0.14285714284657894;
    sum = sum * z + 0.19999999999995479;
    sum = sum * z - 0.3333333333333333;
#else
    T sum = -0.0644983522;
    sum = sum * z + 0.107430997;
    sum = sum * z - 0.142638971;
    sum = sum * z + 0.199995388;
    sum = sum * z - 0.333333318;
#endif
    T angle = t + t * z * sum + (is_near_diagonal ? M_PI_4 : 0);
    return is_steep ? M_PI_2 - angle : angle;
}

//: atan
T lib_first_quadrant_angle(T y, T x);

__attribute__((always_inline)) T lib_atan(T x) {
    return copysign(lib_first_quadrant_angle(fabs(x), 1), x);
}

//: atan2
T lib_first_quadrant_angle(T y, T x);

T lib_atan2(T y, T x) {
    T angle = lib_first_quadrant_angle(fabs(y), fabs(x));
    angle = fabs(y) != fabs(x) ? angle : y == 0 ? 0 : M_PI_4;
    return copysign(signbit(x) ? M_PI - angle : angle, y);
}

//: asin acos
T lib_first_quadrant_angle(T y, T x);

T lib_asin(T x) {
    T angle = lib_first_quadrant_angle(fabs(x), sqrt((1 - x) * (1 + x)));
    return fabs(x) <= 1 ? copysign(angle, x) : NAN;
}

T lib_acos(T x) {
    T angle = lib_first_quadrant_angle(sqrt((1 - x) * (1 + x)), fabs(x));
    return fabs(x) <= 1 ? (x < 0 ? M_PI - angle : angle) : NAN;
}
