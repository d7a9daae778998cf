// The error and gamma functions.

//: erf erfc erf_near_zero erfc_tail
// For |x| up to 3/4: Chebyshev interpolation of erf(x) / x.
T lib_erf_near_zero(T x) {
    T z = x * x;
#if BITS == 64
    T sum = 1.1472499701094692e-8;
    sum = sum * z - 1.5940066854661717e-7;
    sum = sum * z + 1.6430684179741549e-6;
    sum = sum * z - 1.4924196305569617e-5;
    sum = sum * z + 0.00012055289567541707;
    sum = sum * z - 0.00085483261887597527;
    sum = sum * z + 0.0052239776154205387;
    sum = sum * z - 0.026866170644428484;
    sum = sum * z + 0.11283791670952596;
    sum = sum * z - 0.37612638903183717;
    sum = sum * z + 1.1283791670955126;
#else
    T sum = -0.000675647957;
    sum = sum * z + 0.00511533211;
    sum = sum * z - 0.0268351146;
    sum = sum * z + 0.112833865;
    sum = sum * z - 0.376126195;
    sum = sum * z + 1.12837917;
#endif
    return x * sum;
}

// For x from 3/4: Chebyshev interpolation of (1 + 2 x) exp(x x) erfc(x), which is nearly flat.
T lib_erfc_tail(T x) {
    if (x > (BITS == 64 ? 27.4 : 10.2))
        return 0;
    T t = (x - 3) / (x + 3);
#if BITS == 64
    T sum = -1.0630276883509331e-8;
    sum = sum * t + 1.0725109957438048e-7;
    sum = sum * t - 6.6996570299004769e-8;
    sum = sum * t - 6.4879776801390782e-7;
    sum = sum * t + 3.0788952101807582e-7;
    sum = sum * t + 3.5019063958224758e-6;
    sum = sum * t - 7.1373610434874032e-7;
    sum = sum * t - 2.01138022048099e-5;
    sum = sum * t + 4.9456970337681156e-6;
    sum = sum * t + 0.00012510277318582559;
    sum = sum * t - 0.00010515932716831201;
    sum = sum * t - 0.00077983280183061617;
    sum = sum * t + 0.0018886903264353326;
    sum = sum * t + 0.0025293918642680359;
    sum = sum * t - 0.023770514917523475;
    sum = sum * t + 0.068308027341590995;
    sum = sum * t - 0.11927366341532408;
    sum = sum * t + 0.12964515870281475;
    sum = sum * t - 0.047562294353450678;
    sum = sum * t - 0.13562110612458154;
    sum = sum * t + 1.2530080582697297;
#else
    T sum = 0.00197519156;
    sum = sum * t + 0.00201868877;
    sum = sum * t - 0.0238439628;
    sum = sum * t + 0.0684261146;
    sum = sum * t - 0.119259329;
    sum = sum * t + 0.129634821;
    sum = sum * t - 0.0475631251;
    sum = sum * t - 0.135620858;
    sum = sum * t + 1.25300807;
#endif
    // The square of `head` is exact, which matters since exp magnifies any error in it.
    T head = trunc(x * 256) * (1.0 / 256);
    return sum / (1 + 2 * x) * exp((head - x) * (head + x)) * exp(-head * head);
}

T lib_erf(T x) {
    return fabs(x) < 0.75 ? lib_erf_near_zero(x) : copysign(1 - lib_erfc_tail(fabs(x)), x);
}

T lib_erfc(T x) {
    if (fabs(x) < 0.75)
        return 1 - lib_erf_near_zero(x);
    T tail = lib_erfc_tail(fabs(x));
    return x < 0 ? 2 - tail : tail;
}

//: gamma_excess
// 1 / gamma(1 + f) - 1 for f from 0 to 1: its two zeros times a Chebyshev interpolation.
T lib_gamma_excess(T f) {
    T u = f - 0.5;
#if BITS == 64
    T sum = -8.4287509609909431e-10;
    sum = sum * u + 1.6778633398382387e-8;
    sum = sum * u - 8.9389880339678456e-8;
    sum = sum * u + 6.2298636080193176e-8;
    sum = sum * u + 2.1338673676801532e-6;
    sum = sum * u - 1.3881273882379509e-5;
    sum = sum * u + 2.5888670004269317e-5;
    sum = sum * u + 0.00014888730884198789;
    sum = sum * u - 0.0011042580869391366;
    sum = sum * u + 0.0021579532692079705;
    sum = sum * u + 0.0063368333050820104;
    sum = sum * u - 0.041615681051206308;
    sum = sum * u + 0.052551068573976739;
    sum = sum * u + 0.16469810578113239;
    sum = sum * u - 0.5135166683820503;
#else
    T sum = 0.000141958232;
    sum = sum * u - 0.00109095154;
    sum = sum * u + 0.00215903536;
    sum = sum * u + 0.00633473677;
    sum = sum * u - 0.0416157351;
    sum = sum * u + 0.0525511737;
    sum = sum * u + 0.164698106;
    sum = sum * u - 0.513516669;
#endif
    return f * (f - 1) * sum;
}

//: gamma_sign
// Zero at the poles.
int lib_gamma_sign(T x) {
    T whole = floor(x);
    return x > 0 ? 1 : !(whole < x) ? 0 : trunc(whole * 0.5) == whole * 0.5 ? 1 : -1;
}

//: tgamma
T lib_gamma_excess(T f);
int lib_gamma_sign(T x);

// Steps to between 1 and 2 with gamma(x + 1) = x gamma(x), which makes factorials exact.
T lib_tgamma(T x) {
    int side = lib_gamma_sign(x);
    if (side == 0)
        return x == 0 ? copysign((T)INFINITY, x) : NAN;
    if (fabs(x) > 200)
        return x > 0 ? INFINITY : copysign((T)0, (T)side);
    T value = 1 / (1 + lib_gamma_excess(x - floor(x)));
    if (x > 0) {
        for (; x >= 2; x -= 1)
            value *= x - 1;
        return x < 1 ? value / x : value;
    }
    // The smallest divisors go first, so that nothing underflows early.
    for (T steps = -floor(x); steps >= 0; steps -= 1)
        value /= x + steps;
    return value;
}

//: lgamma lgamma_of_positive
T lib_gamma_excess(T f);

T lib_lgamma_of_positive(T x) {
    if (x < 12) {
        T near_one = -log1p(lib_gamma_excess(x - floor(x)));
        if (x < 1)
            return near_one - (x < 0.5 ? log(x) : log1p(x - 1));
        T product = 1;
        for (; x >= 2; x -= 1)
            product *= x - 1;
        return near_one + log1p(product - 1);
    }
    // Stirling's series. Its constant is log(2 pi) / 2 - 1 / 2.
    T z = 1 / (x * x);
    T sum = -691.0 / 360360;
    sum = sum * z + 1.0 / 1188;
    sum = sum * z - 1.0 / 1680;
    sum = sum * z + 1.0 / 1260;
    sum = sum * z - 1.0 / 360;
    sum = sum * z + 1.0 / 12;
    return (x - 0.5) * (log(x) - 1) + (0.41893853320467274 + sum / x);
}

T lib_lgamma(T x) {
    if (x <= 0 && floor(x) == x)
        return INFINITY;
    // gamma(x) gamma(1 - x) = pi / sin(pi x), and the constant is log(pi).
    T positive = lib_lgamma_of_positive(x < 0 ? 1 - x : x);
    return x < 0 ? 1.1447298858494002 - log(fabs(sinpi(x))) - positive : positive;
}
