// The angles that have a given sine, cosine or tangent.

//: atan atan2 octant_angle
// What rounding took from pi / 2.
#define RIGHT_ANGLE_EXCESS (BITS == 64 ? 0x1.1a62633145c07p-54 : -0x1.777a5cp-25)

// atan(t) for t from 0 to 1, or its complement.
inline T lib_octant_angle(T t, bool is_steep) {
    T z = t * t;
#if BITS == 64
    T sum = mad(-2.0252789953593423e-5, z, 0.00022296848596256458);
    sum = mad(sum, z, -0.0011638401912039743);
    sum = mad(sum, z, 0.0038553697564230466);
    sum = mad(sum, z, -0.009183484344419122);
    sum = mad(sum, z, 0.01697666290281782);
    sum = mad(sum, z, -0.02582549545963019);
    sum = mad(sum, z, 0.034066879985248405);
    sum = mad(sum, z, -0.04092587590635844);
    sum = mad(sum, z, 0.046739286835917916);
    sum = mad(sum, z, -0.052392264840538286);
    sum = mad(sum, z, 0.05877306267193402);
    sum = mad(sum, z, -0.06665860113431546);
    sum = mad(sum, z, 0.07692212902182519);
    sum = mad(sum, z, -0.09090901233397099);
    sum = mad(sum, z, 0.11111110678683243);
    sum = mad(sum, z, -0.1428571427133558);
    sum = mad(sum, z, 0.19999999999755136);
    sum = mad(sum, z, -0.3333333333333186);
#else
    T sum = mad(0.00292080638, z, -0.0163683662);
    sum = mad(sum, z, 0.0432125424);
    sum = mad(sum, z, -0.0755226919);
    sum = mad(sum, z, 0.106660289);
    sum = mad(sum, z, -0.14211061);
    sum = mad(sum, z, 0.199937735);
    sum = mad(sum, z, -0.333331528);
#endif
    T tail = t * z * sum;
    return is_steep ? M_PI_2 - (t + (tail - RIGHT_ANGLE_EXCESS)) : NEAR_ZERO(t, t, t + tail);
}

T lib_atan(T x) {
    T a = fabs(x);
    return copysign(lib_octant_angle(a > 1 ? 1 / fmin(a, 0x1p60) : a, a > 1), x);
}

T lib_rounded_divide(T x, T y);

T lib_atan2(T y, T x) {
    T rise = fabs(y), run = fabs(x);
#if FLUSHES
    bool is_steep = as_U(rise) > as_U(run);
    T ratio = lib_rounded_divide(is_steep ? run : rise, is_steep ? rise : run);
    T angle = lib_octant_angle(ratio, is_steep);
    angle = as_U(rise) != as_U(run) ? angle : as_U(rise) == 0 ? 0 : M_PI_4;
#else
    bool is_steep = rise > run;
    T lesser = is_steep ? run : rise, greater = is_steep ? rise : run;
    // Vulkan promises nothing of a quotient whose divisor is near either end of the range.
    T scale = greater > 0x1p100 ? 0x1p-8 : greater < 0x1p-60 ? 0x1p60 : 1;
    T angle = lib_octant_angle(lesser * scale / (greater * scale), is_steep);
    angle = rise != run ? angle : rise == 0 ? 0 : M_PI_4;
#endif
    return isunordered(x, y) ? NAN : copysign(signbit(x) ? M_PI - angle : angle, y);
}

//: asin acos folded_asin
T lib_close_sqrt(T x);

// asin(a) up to a = 1/2, and acos(a) / 2 from there.
inline T lib_folded_asin(T a) {
    T z = a > 0.5 ? (1 - a) * 0.5 : a * a;
    T s = a > 0.5 ? lib_close_sqrt(z) : a;
#if BITS == 64
    T sum = mad(0.031959374390413436, z, -0.016294735591449304);
    sum = mad(sum, z, 0.01957437479007705);
    sum = mad(sum, z, 0.006510663034901362);
    sum = mad(sum, z, 0.012173328208293395);
    sum = mad(sum, z, 0.01388459020241711);
    sum = mad(sum, z, 0.017359772032705077);
    sum = mad(sum, z, 0.022371753456197487);
    sum = mad(sum, z, 0.030381959334230317);
    sum = mad(sum, z, 0.04464285682340993);
    sum = mad(sum, z, 0.07500000000343122);
    sum = mad(sum, z, 0.16666666666665383);
#else
    T sum = mad(0.0422185088, z, 0.0241476415);
    sum = mad(sum, z, 0.0454770863);
    sum = mad(sum, z, 0.0749524195);
    sum = mad(sum, z, 0.166667539);
#endif
    return a > 1 ? NAN : NEAR_ZERO(a, a, mad(s * z, sum, s));
}

T lib_asin(T x) {
    T angle = lib_folded_asin(fabs(x));
    return copysign(fabs(x) > 0.5 ? M_PI_2 - 2 * angle : angle, x);
}

T lib_acos(T x) {
    T angle = lib_folded_asin(fabs(x));
    return x > 0.5 ? 2 * angle : x < -0.5 ? M_PI - 2 * angle : M_PI_2 - copysign(angle, x);
}
