// Each of these names is a type or a template in one scope and a value in another, and every use
// can be read both ways unless the name is looked up.

#include <hip/hip_runtime.h>

namespace types {
typedef int w;
template <int N> __device__ int n(int x) { return N * x; }
}  // namespace types

namespace values {
constexpr int w = 10, n = 2;
}

struct HasTypes {
  typedef int w;
  template <int N> __device__ static int n(int x) { return N * x; }
};

struct HasValues {
  static constexpr int w = 10, n = 2;
};

// With m = 3, the first gives -3 for a type and 7 for a value. The second gives 2 for a template
// and 1 for a value.
#define MINUS(name) ((name) - m)
#define ANGLES(name) (name < 4 && m > (2))

constexpr int m = 3;

namespace values::inner {
__device__ int from_the_outer_namespace() { return MINUS(w) * 10 + ANGLES(n); }
}

namespace by_directive {
using namespace values;
__device__ int get() { return MINUS(w) * 10 + ANGLES(n); }
}

namespace by_declaration {
using types::w;
using values::n;
__device__ int get() { return MINUS(w) * 10 + ANGLES(n); }
}

namespace versions {
inline namespace first { constexpr int w = 10; }
namespace { constexpr int n = 2; }
}

namespace renamed = values;

// The directive's names seem to be at file scope, where those of `nearer` hide them.
namespace nearer {
constexpr int w = 10, n = 2;
namespace inner {
using namespace types;
__device__ int get() { return MINUS(w) * 10 + ANGLES(n); }
}
}

namespace types { __device__ int declared_here(); }
__device__ int types::declared_here() { return MINUS(w) * 10 + ANGLES(n); }

// run: namespaces 1 1 buffer:int:zeros=12
// gives: out: 71 71 -29 71 -28 71 71 71 71 -28 71 71
__global__ void namespaces(int *out) {
  *out++ = values::inner::from_the_outer_namespace();
  *out++ = by_directive::get();
  *out++ = by_declaration::get();
  *out++ = MINUS(values::w) * 10 + ANGLES(::values::n);
  *out++ = MINUS(types::w) * 10 + ANGLES(types::n);
  *out++ = MINUS(by_directive::w) * 10 + ANGLES(by_directive::n);
  *out++ = MINUS(versions::w) * 10 + ANGLES(versions::n);
  *out++ = MINUS(renamed::w) * 10 + ANGLES(renamed::n);
  *out++ = nearer::inner::get();
  *out++ = types::declared_here();
  {
    using namespace values;
    *out++ = MINUS(w) * 10 + ANGLES(n);
  }
  namespace local = values;
  *out++ = MINUS(local::w) * 10 + ANGLES(local::n);
}

namespace types {

struct DeclaresLater {
  __device__ int get() { return MINUS(w) * 10 + ANGLES(n); }
  __device__ int outside();
  struct Inner;
  int w = 10;
  enum { n = 2 };
};

__device__ int DeclaresLater::outside() { return MINUS(w) * 10 + ANGLES(n); }

struct DeclaresLater::Inner {
  static constexpr int w = 10;
  __device__ int get() { return MINUS(w) * 10 + ANGLES(n); }
};

typedef HasValues Renamed;
struct Middle : Renamed {};
struct Inherits : Middle {
  __device__ int get() { return MINUS(w) * 10 + ANGLES(n); }
};

struct Anonymous {
  union { int w; float other; };
  int n;
  __device__ int get() { return MINUS(w) * 10 + ANGLES(n); }
};

}  // namespace types

namespace values {

struct Inherits : HasTypes {
  __device__ int get() { return MINUS(w) * 10 + ANGLES(n); }
};

template <class T> struct Generic : HasTypes {};

// A base that depends on the parameter is not searched.
template <class T> struct InheritsLater : Generic<T> {
  __device__ int get() { return MINUS(w) * 10 + ANGLES(n); }
};

struct InheritsNow : Generic<int> {
  __device__ int get() { return MINUS(w) * 10 + ANGLES(n); }
};

// Neither a member that is defined here nor the type of a conversion is a name of the namespace.
struct Converts {
  template <int N> __device__ int n();
  __device__ operator HasTypes() const { return {}; }
  __device__ int get() { return MINUS(HasTypes::w) * 10 + ANGLES(HasTypes::n); }
};
template <int N> __device__ int Converts::n() { return N; }
__device__ int after_a_member() { return MINUS(w) * 10 + ANGLES(n); }

}  // namespace values

// run: classes 1 1 buffer:int:zeros=13
// gives: out: 71 71 71 71 71 71 71 -28 71 -28 -28 71 71
__global__ void classes(int *out) {
  *out++ = types::DeclaresLater().get();
  *out++ = types::DeclaresLater().outside();
  *out++ = types::DeclaresLater::Inner().get();
  *out++ = MINUS(types::DeclaresLater::Inner::w) * 10 + ANGLES(types::DeclaresLater::n);
  *out++ = types::Inherits().get();
  *out++ = MINUS(types::Inherits::w) * 10 + ANGLES(types::Renamed::n);
  *out++ = types::Anonymous{{10}, 2}.get();
  *out++ = values::Inherits().get();
  *out++ = values::InheritsLater<int>().get();
  *out++ = values::InheritsNow().get();
  *out++ = values::Converts().get();
  *out++ = values::after_a_member();
  enum class Scoped { w, n };
  *out++ = 70 + (Scoped::n < Scoped::w || m > (2));
}

template <class T> struct Traits : HasTypes {};
template <> struct Traits<float> : HasValues {};
template <int A, int B> struct Sum { static constexpr int value = A + B; };

template <class T> __device__ int through_parameter() { return MINUS(T::w) * 10 + ANGLES(T::n); }

template <class T> __device__ int through_traits() {
  using Own = Traits<T>;
  return MINUS(Traits<T>::w) * 10 + ANGLES(Own::n);
}

template <class T> __device__ int with_keywords() {
  return MINUS(typename T::w) * 10 + ANGLES(T::template n);
}

template <class T> struct UsesBase : T {
  using T::w;
  __device__ int get() { return MINUS(w) * 10 + ANGLES(this->n); }
};

// The template that is being defined needs no keywords, under whichever name.
template <class T> struct Current {
  typedef T w;
  template <int N> __device__ T n(T x) { return N * x; }
  __device__ int get();
};

template <class T> __device__ int Current<T>::get() {
  using Self = Current<T>;
  Self other = {};
  return MINUS(Self::w) * 10 + ANGLES(other.n);
}

namespace types {
template <int w, int n> __device__ int hidden() { return MINUS(w) * 10 + ANGLES(n); }
}

template <class A, class B> constexpr int size_of_both = sizeof(A) + sizeof(B);

// A comma among template arguments starts no declarator, neither a variable's nor a function's.
struct Commas {
  using Total = Sum<1, sizeof(char)>;
  static constexpr int size = size_of_both<char, HasTypes>;
  __device__ static int get() { return MINUS(HasTypes::w) * 10 + size * Total::value / 2; }
};

// run: templates 1 1 buffer:int:zeros=9
// gives: out: 71 71 -28 71 -28 71 -28 71 5
__global__ void templates(int *out) {
  *out++ = through_parameter<HasValues>();
  *out++ = through_traits<float>();
  *out++ = with_keywords<HasTypes>();
  *out++ = UsesBase<HasValues>().get();
  *out++ = Current<int>().get();
  *out++ = types::hidden<10, 2>();
  *out++ = Commas::get();
  *out++ = MINUS(Traits<float>::w) * 10 + 1;
  *out++ = Sum<HasValues::n < 4, 4>::value;
}

struct Counter {
  int *count;
  __device__ void operator*(int by) { *count += by; }
  __device__ void operator()(int by) { *count += 10 * by; }
};

struct Holder {
  HasValues values[2];
  HasTypes *types;
};

struct Pointer {
  HasTypes target;
  int n;
  __device__ HasTypes *operator->() { return &target; }
};

template <class T> __device__ int of_dependent(T object) { return ANGLES(object.n); }

// run: objects 1 1 buffer:int:zeros=7
// gives: out: 1 2 1 2 1 2 1
__global__ void objects(int *out) {
  HasValues values = {};
  HasTypes types;
  Holder holder = {{}, &types};
  Pointer pointer = {{}, 2};
  *out++ = ANGLES(values.n);
  *out++ = ANGLES(types.n);
  *out++ = ANGLES(holder.values[1].n);
  *out++ = ANGLES(holder.types->n);
  *out++ = ANGLES(pointer.n);
  *out++ = ANGLES(pointer->n);
  *out++ = of_dependent(values);
}

namespace types {

struct Statements {
  Counter w;
  // Both are calls of an operator.
  __device__ void run(int b) {
    w * b;
    w(b);
  }
};

__device__ int declares() {
  int b = 1, x = 2;
  {
    w * b;
    w(x);
    b = &x;
    *b = 5;
  }
  return b * 10 + x;
}

__device__ int captures() { return [w = 10, n = 2] { return MINUS(w) * 10 + ANGLES(n); }(); }

}  // namespace types

// run: blocks 1 1 buffer:int:zeros=6
// gives: out: 22 12 71 -28 71 -28
__global__ void blocks(int *out) {
  *out = 0;
  types::Statements{{out++}}.run(2);
  *out++ = types::declares();
  *out++ = types::captures();
  using types::n;
  using types::w;
  *out++ = MINUS(w) * 10 + ANGLES(n);
  {
    int w = 10, n = 2;
    *out++ = MINUS(w) * 10 + ANGLES(n);
  }
  *out++ = MINUS(w) * 10 + ANGLES(n);
}
