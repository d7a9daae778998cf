// The host's C++ library in device code, which only clang reads.
// targets: vulkan
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <new>
#include <tuple>

#define CHECK(...) if (!(__VA_ARGS__)) return __LINE__

template <class T> __device__ bool near(T got, double wanted) { return std::abs(got - (T)wanted) < (T)1e-5; }

// Gives the line of the first check that fails.
template <class T> __device__ int check(T one) {
    T x = 2.5f * one, whole;
    int exponent;
    CHECK(std::lround(x) == 3 && std::llround(-x) == -3 && std::lrint(x) == 2 && std::llrint(x) == 2);
    CHECK(std::nearbyint(x) == 2 && std::scalbn(x, 2) == 10 && std::scalbln(x, 1) == 5 && std::ilogb(x) == 1);
    CHECK(std::frexp(x, &exponent) == T(0.625) && exponent == 2 && std::modf(x, &whole) == T(0.5) && whole == 2);
    CHECK(std::fmod(x, one) == T(0.5) && std::remainder(x, 2 * one) == T(0.5) && std::fdim(x, one) == T(1.5));
    CHECK(std::fpclassify(x) == FP_NORMAL && std::isinf(std::numeric_limits<T>::infinity() * x) && !std::signbit(x));
    CHECK(std::isgreater(x, one) && !std::isunordered(x, one) && std::nextafter(one, x) == 1 + std::numeric_limits<T>::epsilon());
    CHECK(near(std::atan2(one, one), M_PI_4) && near(std::hypot(3 * one, 4 * one), 5) && near(std::pow(x, 2), 6.25));
    CHECK(near(std::cbrt(8 * one), 2) && near(std::tgamma(4 * one), 6) && near(std::log1p(std::expm1(one)), 1));
    CHECK(near(std::sqrtf(x), 1.581139) && near(std::asinh(std::sinh(x)), x) && std::fma(x, x, one) == T(7.25));
    CHECK(std::min(x, one) == 1 && std::max({one, x, -x}) == x && std::clamp(x, -one, one) == 1);
    std::array<T, 2> both = {one, x};
    CHECK(std::get<1>(std::make_tuple(both[0], both[1])) == x);
    CHECK(*new (&whole) T(x) == x);

    std::complex<T> z(3 * one, 4), unit = z * std::conj(z) / z / z * z / std::abs(z);
    CHECK(near(unit.real(), 0.6) && near(unit.imag(), -0.8) && std::norm(z) == 25 && near(std::arg(z), 0.927295));
    CHECK(near(std::sqrt(z).imag(), 1) && near(std::exp(std::log(z)).real(), 3) && near(std::polar(x, one - 1).real(), 2.5));
    CHECK(near(std::pow(z, 2).imag(), 24) && near(std::sin(z * T(0.25)).real(), 1.051824));
    return 0;
}

// A program's own overloads are not hidden by the device API's templates.
struct Base { int n; };
struct Derived : Base {};
__device__ Base exp(const Base &base) { return {base.n + 1}; }
namespace mine { template <class T> __device__ T abs(T x) { return x < 0 ? -x : x; } }
using namespace mine;

// run: own 1 1 buffer:long:-3
// gives: p: 4
__global__ void own(long *p) { *p = exp(Derived{{abs((int)*p)}}).n; }

// run: builtins 16 16 buffer:float:0 buffer:double:0
// gives: sum: 8
// gives: most: 15
__global__ void builtins(float *sum, double *most) {
    __atomic_fetch_add(sum, 0.5f, __ATOMIC_SEQ_CST);
    __hip_atomic_fetch_max(most, (double)threadIdx.x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// run: values 1 1 buffer:int:1,1 float:1
// gives: failed: 0 0
__global__ void values(int *failed, float one) { failed[0] = check<float>(one), failed[1] = check<double>(one); }
