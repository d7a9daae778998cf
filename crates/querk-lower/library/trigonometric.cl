// Trigonometric functions. A reduced angle is what remains of |x| after the nearest multiple of
// pi / 2, then what rounding took from that remainder, and then the multiple, at least modulo 4.

//: sin_and_cos reduce_angle sin_and_cos_of_reduced
T3 lib_reduce_large_angle(T x);

// Every part of pi / 2 but the last is short enough for its product to be exact.
inline T3 lib_reduce_angle(T x) {
    x = fabs(x);
    if (as_U(x) >= as_U(BITS == 64 ? 0x1p20 : 0x1p12))
        return lib_reduce_large_angle(x);
    T n = NEAREST_WHOLE(x * M_2_PI);
#if BITS == 64
    T head = x - n * 0x1.921fb544p0;
    T middle = n * 0x1.0b4611a6p-34, last = n * 0x1.3198a2e037073p-69;
#else
    T head = x - n * 0x1.922p0 + n * 0x1.2cp-18;
    T middle = n * 0x1.11p-26, last = n * 0x1.68c234p-39;
#endif
    T rough = head - middle, lost = head - rough - middle - last;
    T rest = rough + lost;
    return (T3)(rest, rough - rest + lost, n);
}

// The sine takes its sign from x as well.
inline T2 lib_sin_and_cos_of_reduced(T3 angle, T x) {
    T z = angle.x * angle.x;
#if BITS == 64
    T odd = mad(1.589652968905374e-10, z, -2.505075367974325e-8);
    odd = mad(odd, z, 2.755731366462438e-6);
    odd = mad(odd, z, -0.0001984126982973231);
    odd = mad(odd, z, 0.008333333333322323);
    odd = mad(odd, z, -0.16666666666666632);
    T even = mad(-1.1359466066736105e-11, z, 2.08757198856085e-9);
    even = mad(even, z, -2.7557314328366423e-7);
    even = mad(even, z, 2.4801587289402756e-5);
    even = mad(even, z, -0.0013888888888874003);
    even = mad(even, z, 0.0416666666666666);
#else
    T odd = mad(mad(-0.000195167026, z, 0.00833217388), z, -0.166666549);
    T even = mad(mad(2.44377835e-5, z, -0.00138873619), z, 0.0416666468);
#endif
    U sine = as_U(angle.x + mad(angle.x * z, odd, angle.y));
    U cosine = as_U(mad(mad(even, z, -0.5), z, 1.0));
    U quadrant = (uint)angle.z;
    bool is_swapped = quadrant & 1;
    U sine_sign = (quadrant << (BITS - 2) ^ as_U(x)) & SIGN_BIT;
    U cosine_sign = (quadrant + 1) << (BITS - 2) & SIGN_BIT;
    return (T2)(as_T((is_swapped ? cosine : sine) ^ sine_sign),
                as_T((is_swapped ? sine : cosine) ^ cosine_sign));
}

T2 lib_sin_and_cos(T x) {
    T2 both = lib_sin_and_cos_of_reduced(lib_reduce_angle(x), x);
    return (T2)(NEAR_ZERO(x, x, both.x), both.y);
}

//: reduce_large_angle two_over_pi
// The table has a word of zeros, and then the bits of 2 / pi after the binary point.
#if BITS == 64
constant ulong lib_two_over_pi[20] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};
#endif

// With x = m 2^e, the bits of 2 / pi before number e - 1 add only whole turns. The product of m and
// the next three words holds the quadrant in its top two bits, and the fraction of one below them.
T3 lib_reduce_large_angle(T x) {
    U m = as_U(x) & FRACTION_MASK | FRACTION_MASK + 1;
    uint position = (uint)(as_U(x) >> FRACTION_BITS) - (BIAS + FRACTION_BITS + 2 - BITS);
    uint first = position / BITS, offset = position % BITS;
#if BITS == 64
    ulong4 words = vload4(0, lib_two_over_pi + first);
#else
    // Constant data could cost a kernel a buffer, and its host a descriptor set.
    uint4 words = first == 0   ? (uint4)(0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1)
                  : first == 1 ? (uint4)(0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0)
                  : first == 2 ? (uint4)(0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599)
                  : first == 3 ? (uint4)(0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041)
                               : (uint4)(0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab);
#endif
    U3 window = words.xyz << offset | words.yzw >> 1 >> ~offset;
    U carried = mul_hi(m, window.z), middle = m * window.y + carried;
    U top = m * window.x + mul_hi(m, window.y) + (middle < carried);

    // No number comes so near a multiple of pi / 2 that the upper word is empty.
    U upper = top << 2 | middle >> (BITS - 2), sign = (I)upper >> (BITS - 1);
    int shift = (int)clz(upper ^ sign);
    U fraction = (upper ^ sign) << shift | (middle << 2 ^ sign) >> (BITS - shift);
    U radians = mul_hi(fraction, (U)(0xc90fdaa22168c234 >> (64 - BITS)));

    T unit = as_T(as_U(POWER_OF_TWO(1 - BITS - shift)) | sign & SIGN_BIT);
    T rest = (T)(radians & ~(U)0xfff), lost = (T)(radians & 0xfff), sum = rest + lost;
    T quadrant = (uint)(top >> (BITS - 2)) - (uint)sign;
    return (T3)(isfinite(x) ? sum * unit : NAN, (rest - sum + lost) * unit, quadrant);
}

//: tan tan_of_reduced
T3 lib_reduce_angle(T x);

// This takes its sign from x as well.
inline T lib_tan_of_reduced(T3 angle, T x) {
    T z = angle.x * angle.x;
#if BITS == 64
    T sum = mad(2.0938415663970422e-5, z, -4.5187799362089826e-5);
    sum = mad(sum, z, 9.002652883978045e-5);
    sum = mad(sum, z, -2.7008386590417718e-5);
    sum = mad(sum, z, 0.00013696520231702364);
    sum = mad(sum, z, 0.00022216720246090378);
    sum = mad(sum, z, 0.0005951365903504802);
    sum = mad(sum, z, 0.0014547409437604764);
    sum = mad(sum, z, 0.0035922918744202906);
    sum = mad(sum, z, 0.00886321885479964);
    sum = mad(sum, z, 0.021869489630966972);
    sum = mad(sum, z, 0.05396825392575012);
    sum = mad(sum, z, 0.1333333333341655);
    sum = mad(sum, z, 0.33333333333332765);
#else
    T sum = mad(0.00940442652, z, 0.00308830478);
    sum = mad(sum, z, 0.0244495038);
    sum = mad(sum, z, 0.053405955);
    sum = mad(sum, z, 0.133388624);
    sum = mad(sum, z, 0.333331545);
#endif
    T tangent = angle.x + mad(angle.x * z, sum, mad(angle.y, z, angle.y));
    return as_T(as_U((uint)angle.z & 1 ? -1 / tangent : tangent) ^ as_U(x) & SIGN_BIT);
}

T lib_tan(T x) {
    return NEAR_ZERO(x, x, lib_tan_of_reduced(lib_reduce_angle(x), x));
}

//: sinpi cospi tanpi reduce_half_turns
T2 lib_sin_and_cos_of_reduced(T3 angle, T x);
T lib_tan_of_reduced(T3 angle, T x);
T lib_gradual_product(T a, T b);

// Reduces pi x. Every step is exact until the product with pi.
inline T3 lib_reduce_half_turns(T x) {
    T turn = fabs(x) - 2 * floor(fabs(x) * 0.5);
    T quadrant = NEAREST_WHOLE(2 * turn), rest = turn - quadrant * 0.5;
    T pi_excess = BITS == 64 ? 0x1.1a62633145c07p-53 : -0x1.777a5cp-24;
    return (T3)(isfinite(x) ? rest * M_PI : NAN, rest * pi_excess, quadrant);
}

T lib_sinpi(T x) {
    T sine = lib_sin_and_cos_of_reduced(lib_reduce_half_turns(x), x).x;
    return NEAR_ZERO(x, TIMES(x, M_PI), as_U(sine) << 1 == 0 ? copysign(sine, x) : sine);
}

T lib_cospi(T x) {
    T cosine = lib_sin_and_cos_of_reduced(lib_reduce_half_turns(x), x).y;
    return as_U(cosine) << 1 == 0 ? fabs(cosine) : cosine;
}

T lib_tanpi(T x) {
    T3 angle = lib_reduce_half_turns(x);
    U quadrant = (uint)angle.z;
    U sign = (quadrant << (BITS - 2) ^ as_U(x)) & SIGN_BIT;
    U limit = sign | (quadrant & 1 ? as_U((T)INFINITY) : 0);
    return NEAR_ZERO(x, TIMES(x, M_PI), angle.x == 0 ? as_T(limit) : lib_tan_of_reduced(angle, x));
}
