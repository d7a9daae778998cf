//! The C++ of querk's own front end. clang is the judge of what the files mean.

use expect_test::expect;

use super::{FRONT_ENDS, VULKAN, check_file, diagnostics, modules, run};

#[test]
fn references_overloads_namespaces_and_casts() {
    check_file("cpp/functions.hip", FRONT_ENDS);
}

#[test]
fn members_constructors_and_operators() {
    check_file("cpp/classes.hip", FRONT_ENDS);
}

#[test]
fn templates_and_constant_expressions() {
    check_file("cpp/templates.hip", FRONT_ENDS);
}

#[test]
fn value_categories_and_the_order_of_evaluation() {
    check_file("cpp/values.hip", FRONT_ENDS);
}

#[test]
fn copies_moves_and_layouts() {
    check_file("cpp/objects.hip", FRONT_ENDS);
}

#[test]
fn lookup_and_the_choice_of_overloads() {
    check_file("cpp/lookup.hip", FRONT_ENDS);
}

#[test]
fn a_name_means_what_is_declared_before_it() {
    check_file("cpp/order.hip", FRONT_ENDS);
}

#[test]
fn packs_and_templates_or_functions_as_arguments() {
    check_file("cpp/packs.hip", FRONT_ENDS);
}

#[test]
fn local_types_see_the_function_around_them() {
    check_file("cpp/local_types.hip", FRONT_ENDS);
}

#[test]
fn lambdas() {
    check_file("cpp/lambdas.hip", FRONT_ENDS);
}

#[test]
fn structured_bindings_and_declarations_in_conditions() {
    check_file("cpp/statements.hip", FRONT_ENDS);
}

#[test]
fn destructors_run_on_every_way_out() {
    check_file("cpp/lifetimes.hip", FRONT_ENDS);
}

#[test]
fn bit_fields_and_several_bases_are_laid_out_as_on_the_host() {
    check_file("cpp/layouts.hip", FRONT_ENDS);
}

#[test]
fn what_has_no_one_address_is_an_error() {
    let bits = "struct B { int low : 4; };";
    let cases = [
        (bits, "B b; out = &b.low;"),
        (bits, "B b; int &r = b.low;"),
        ("struct B { float f : 4; };", "B b;"),
        ("struct B { char c : 9; };", "B b;"),
        (
            "struct E { int e; }; struct A : E {}; struct B : E {}; struct C : A, B {};",
            "*out = C().e;",
        ),
    ];
    expect![[r#"
        2:42 error[invalid-operands]: a bit-field has no address
        2:45 error[invalid-operands]: a bit-field has no address
        1:18 error[invalid-type]: a bit-field must be an integer or an enum
        1:17 error[unsupported]: querk's own front end lacks bit-fields that are wider than their type; use `--frontend clang`
        2:38 error[type-mismatch]: `C` has more than one base `E`
    "#]].assert_eq(&headlines_of_each(&cases));
}

#[test]
fn pointers_to_functions_and_members() {
    check_file("cpp/pointers.hip", FRONT_ENDS);
}

#[test]
fn deduced_classes_inherited_constructors_and_captured_packs() {
    check_file("cpp/deduction.hip", FRONT_ENDS);
}

/// clang's IR does not say which function a virtual call is of, so there `twice` seems to call itself.
/// The values are those of the host.
#[test]
fn virtual_functions() {
    check_file("cpp/virtuals.hip", &["--frontend=native"]);
}

#[test]
fn arrays_tuples_and_traits() {
    check_file("cpp/library.hip", FRONT_ENDS);
}

/// clang cannot judge this, since in C++17 these assignments are for the host. The values are g++'s.
#[test]
fn tuples_and_pairs_assign_through_references() {
    let source = "#include <array>
        #include <tuple>
        __global__ void k(int *out) {
            std::tie(out[0], std::ignore, out[1]) = std::make_tuple(1, 2, 3.5);
            std::tie(out[2], out[3]) = std::make_pair(4, 5);
            std::pair<int &, int &>(out[4], out[5]) = std::pair<int &, int &>(out[0], out[3]);
            std::array<int, 2> a;
            std::array b{7, 8};
            a.fill(6), a.swap(b);
            out[6] = std::exchange(a[1], 9), out[7] = a[1] + b[0] + (a > b);
        }";
    for (_, words) in modules(source, &[], &[VULKAN]) {
        assert_eq!(run(&words, "k 1 1 buffer:int:zeros=8").unwrap(), "out: 1 3 4 5 1 5 8 16\n");
    }
}

#[test]
fn a_pointer_that_cannot_work_is_an_error() {
    let overloads = "__device__ int f(int) { return 1; } __device__ int f(float) { return 2; }";
    let cases = [
        (overloads, "auto p = f;"),
        (overloads, "int (*p)(long) = f;"),
        ("int host(int);", "int (*p)(int) = host;"),
        ("__global__ void other() {}", "void (*p)() = other;"),
        ("struct S { int x; }; __global__ void other(int S::*member) {}", ""),
        (
            "__device__ int f(int (*g)(int), int n) { return g(n); } __device__ int g(int n) { return f(g, n); }",
            "*out = g(1);",
        ),
        ("template <class T> struct B { __device__ B(int) {} };", "B b(1);"),
    ];
    expect![[r#"
        2:40 error[invalid-operands]: `f` could mean several functions here
        2:48 error[type-mismatch]: no function of this name suits `int(long)*`
        2:47 error[invalid-call]: `host` is a function of the host; mark it `__device__`
        2:45 error[invalid-operands]: `other` is a kernel, which only the host can launch
        1:52 error[unsupported]: querk's own front end lacks pointers to members in memory that the host shares; use `--frontend clang`
        2:17 error[recursion]: a kernel cannot use recursion: `g` calls `f` calls `(call through a pointer)<int(int)*>` calls `g`
        2:33 error[invalid-type]: nothing says what the arguments of `B` are here
    "#]].assert_eq(&headlines_of_each(&cases));
}

#[test]
fn the_hosts_templates_are_followed_up_to_a_limit() {
    let source = "template <int N> __global__ void k() {}
        template <int N> void launch() { if constexpr (N < 300) launch<N + 1>(); else k<N><<<1, 1>>>(); }
        int main() { k<0><<<1, 1>>>(); launch<0>(); }";
    expect![[r#"
        2:65 warning[no-instance]: querk follows the host's templates only 256 deep and for 4096 instances, so the kernels that are launched from here on are not compiled; name them with `--instantiate`, or use `--frontend clang`
        2:87 warning[no-instance]: this instance of `k` is not compiled, since querk cannot work out its arguments from the host's code; name it with `--instantiate 'k<…>'`, or use `--frontend clang`
    "#]].assert_eq(&headlines(source, &[]));
}

#[test]
fn an_object_that_cannot_die_properly_is_an_error() {
    let class = "struct D { __device__ D(); __device__ ~D(); };";
    let cases = [
        ("struct H { int *p; ~H() { release(p); } };", "H h{out};"),
        ("struct N { ~N() = delete; };", "N n;"),
        (class, "goto end; D d; end:;"),
        (class, "switch (*out) { case 0: D d; case 1:; }"),
        (class, "D(), ({ if (*out) return; });"),
    ];
    expect![[r#"
        2:33 error[invalid-call]: `H::~H` is a function of the host; mark it `__device__`
        2:33 error[invalid-call]: `N::~N` is deleted
        2:31 error[invalid-statement]: this jumps past the declaration of a variable that has a destructor
        2:60 error[invalid-statement]: this jumps past the declaration of a variable that has a destructor
        2:49 error[unsupported]: querk's own front end lacks jumps in an expression whose temporaries have destructors; use `--frontend clang`
    "#]].assert_eq(&headlines_of_each(&cases));
}

#[test]
fn the_host_destroys_a_kernels_parameter() {
    let source = "struct H { int *p; ~H() { release(p); } }; __global__ void k(H h) { *h.p = 1; }";
    assert_eq!(diagnostics(source, &[]), "");
}

#[test]
fn a_constructor_that_takes_its_own_class_by_value_is_no_copy_constructor() {
    let source = "struct C { __device__ C() {} __device__ C(C other) {} };
        __global__ void k() { C a; C b = a; }";
    assert!(diagnostics(source, &[]).contains("there is no `C(C)`"));
}

#[test]
fn maths_with_mixed_arguments() {
    check_file("cpp/mixed_maths.hip", FRONT_ENDS);
}

/// clang cannot judge this, since its `std::swap` is for the host.
#[test]
fn swap_moves() {
    let source = "#include <utility>
        struct C {
            int v;
            __device__ C(int v) : v(v) {}
            __device__ C(C &&c) : v(c.v + 10) {}
            __device__ void operator=(C &&c) { v = c.v + 100; }
        };
        __global__ void k(int *out) { C a(1), b(2); std::swap(a, b); out[0] = a.v, out[1] = b.v; }";
    for (_, words) in modules(source, &[], &[VULKAN]) {
        assert_eq!(run(&words, "k 1 1 buffer:int:zeros=2").unwrap(), "out: 102 111\n");
    }
}

#[test]
fn overloaded_kernels_are_named_with_their_parameters() {
    let source = "__global__ void set(int *out) { *out = 1; }
        __global__ void set(float *out) { *out = 2; }";
    for (_, words) in modules(source, &[], &[VULKAN]) {
        assert_eq!(run(&words, "set(float*) 1 1 buffer:float:0").unwrap(), "out: 2\n");
    }
}

/// The place and the message of each diagnostic.
fn headlines(source: &str, flags: &[&str]) -> String {
    let text = diagnostics(source, flags);
    let lines: Vec<&str> = text.lines().collect();
    let heads =
        lines.windows(2).filter(|it| it[0].starts_with("error") || it[0].starts_with("warning"));
    heads
        .map(|it| format!("{} {}\n", it[1].trim().trim_start_matches("--> test.hip:"), it[0]))
        .collect()
}

/// Each source's second line is the body of a kernel.
fn headlines_of_each(cases: &[(&str, &str)]) -> String {
    let source = |(before, body)| format!("{before}\n__global__ void k(int *out) {{ {body} }}");
    cases.iter().map(|&case| headlines(&source(case), &[])).collect()
}

#[test]
fn a_pointer_in_a_message_has_no_address_space() {
    let cases = [
        ("struct S {}; __device__ void f(S);", "float **p; f(p);"),
        ("struct S {};", "__shared__ S s; S &&r = s;"),
    ];
    expect![[r#"
        2:42 error[invalid-call]: there is no `f(float**)`
        2:55 error[type-mismatch]: a reference to `S` cannot be bound to an object of type `local S`
    "#]]
    .assert_eq(&headlines_of_each(&cases));
}

#[test]
fn runaway_templates_and_constants_stop_at_a_limit() {
    let cases = [
        ("template <int N> struct A { static constexpr int v = A<N + 1>::v; };", "*out = A<0>::v;"),
        ("template <int N> struct A : A<N + 1> {};", "A<0> a;"),
        ("template <class T> struct A { A<A<T>> inner; };", "*out = sizeof(A<int>);"),
        ("template <int N> __device__ int f() { return f<N + 1>(); }", "*out = f<0>();"),
        (
            "template <class, class> struct P {}; template <class T> __device__ void f(T) { f(P<T, T>()); }",
            "f(1);",
        ),
        ("constexpr int f(int n) { return f(n + 1); }", "static_assert(f(0));"),
        ("constexpr int f(int n) { while (true) n ^= 1; }", "constexpr int x = f(1);"),
    ];
    expect![[r#"
        1:56 error[limit-exceeded]: templates and the declarations that they need nest more than 1024 deep
        1:29 error[limit-exceeded]: templates and the declarations that they need nest more than 1024 deep
        1:27 error[limit-exceeded]: templates and the declarations that they need nest more than 1024 deep
        1:46 error[limit-exceeded]: templates and the declarations that they need nest more than 1024 deep
        1:80 error[limit-exceeded]: an instance of `f` has a name of over 16384 bytes
        2:45 error[limit-exceeded]: evaluating this nests calls more than 1024 deep
        2:45 error[limit-exceeded]: evaluating this takes more than 4194304 steps
    "#]].assert_eq(&headlines_of_each(&cases));
}

#[test]
fn definitions_that_need_themselves_are_refused() {
    let cases = [
        ("struct A { A inner; };", "A a;"),
        ("struct A : A {};", "A a;"),
        ("template <class T> struct B { T t; }; struct A { B<A> b; };", "A a;"),
        ("template <class T> struct B : T {}; struct A : B<A> {};", "A a;"),
        ("constexpr int a = a + 1;", "*out = a;"),
        ("template <int N> struct A { static const int v = A<1 - N>::v; };", "*out = A<0>::v;"),
        ("template <int N> __device__ auto f() { return f<1 - N>(); }", "*out = f<0>();"),
        (
            "constexpr int g(int); constexpr int f(int n) { return n ? g(0) : 1; } \
             constexpr int g(int n) { return n ? f(0) : 2; }",
            "*out = f(*out);",
        ),
    ];
    expect![[r#"
        1:14 error[invalid-type]: the size of `A` is not known
        1:12 error[invalid-type]: `A` is not a class that is defined
        2:33 error[unsupported]: querk's own front end lacks definitions that need one another, as that of `A` does; use `--frontend clang`
        1:44 error[unsupported]: querk's own front end lacks definitions that need one another, as that of `A` does; use `--frontend clang`
        1:19 error[not-constant]: `a` depends on itself
        2:44 error[unsupported]: querk's own front end lacks definitions that need one another, as that of `A<0>::v` does; use `--frontend clang`
        2:38 error[unsupported]: querk's own front end lacks definitions that need one another, as that of `f<0>` does; use `--frontend clang`
        2:38 error[unsupported]: querk's own front end lacks definitions that need one another, as that of `f` does; use `--frontend clang`
    "#]].assert_eq(&headlines_of_each(&cases));
}

#[test]
fn what_only_clang_has_gets_one_error() {
    let cases = [
        ("struct A {}; struct B : public virtual A {};", "B b;"),
        (
            "#include <hipcub/hipcub.hpp>",
            "__shared__ hipcub::BlockScan<int, 64>::TempStorage room;",
        ),
        ("", "out = new int; delete out;"),
    ];
    expect![[r#"
        1:32 error[unsupported]: querk's own front end lacks virtual bases; use `--frontend clang`
        2:42 error[unsupported]: querk's own front end lacks `hipcub`; use `--frontend clang`
        2:37 error[unsupported]: querk's own front end lacks `new` and `delete`; use `--frontend clang`
    "#]].assert_eq(&headlines_of_each(&cases));
}

#[test]
fn declarations_that_lookup_would_miss_are_refused() {
    let cases = [
        ("__device__ int f(int); __device__ int f(long);", "__device__ int f(long); *out = f(1);"),
        (
            "template <class T> struct Q { enum { v = T::A }; }; struct S { enum { A = 1, B = Q<S>::v }; };",
            "*out = S::B;",
        ),
        ("struct __attribute__((packed)) S; struct S { char c; int i; };", "*out = sizeof(S);"),
        ("enum __attribute__((aligned(16))) E { e };", "*out = alignof(E);"),
        (
            "struct S { char c; };",
            "struct S; S *later; struct S { int i; }; *out = sizeof(*later);",
        ),
    ];
    expect![[r#"
        2:46 error[unsupported]: querk's own front end lacks declarations in a block that hide other functions; use `--frontend clang`
        2:41 error[unsupported]: querk's own front end lacks definitions that need one another, as that of `S::(S)` does; use `--frontend clang`
        1:23 error[unsupported]: the attribute `packed` must also be on the definition of the type
        1:21 error[unsupported]: the attribute `aligned` is not supported on an enum; put it on the variable or the member
        2:38 error[unsupported]: querk's own front end lacks declarations in a block that hide a class before defining it; use `--frontend clang`
    "#]].assert_eq(&headlines_of_each(&cases));
}

#[test]
fn an_overload_that_comes_after_a_templates_use_is_refused() {
    let start = "struct X {}; constexpr int pick(const X &&) { return 1; } \
        template <class T> struct A { static constexpr int v = pick(T()); }; \
        template <class T> struct B { enum { v = A<T>::v }; };";
    let late = "constexpr int pick(X &&) { return 2; }";
    let programs = [
        format!("{start} constexpr int early = A<X>::v; {late}"),
        format!("{start} using Y = X; constexpr int early = B<Y>::v; {late}"),
        // Nothing is used before the overload, or the overload does not suit the call.
        format!("{start} {late} constexpr int early = B<X>::v; static_assert(early == 2);"),
        format!(
            "{start} constexpr int early = A<X>::v; struct Z {{}}; \
             constexpr int pick(Z) {{ return 3; }} static_assert(early == 1);"
        ),
    ];
    let cases = programs.each_ref().map(|program| (program.as_str(), "*out = early;"));
    expect![[r#"
        1:114 error[unsupported]: querk's own front end lacks overloads that are declared after a use of a template that needs them; use `--frontend clang`
        1:114 error[unsupported]: querk's own front end lacks overloads that are declared after a use of a template that needs them; use `--frontend clang`
    "#]].assert_eq(&headlines_of_each(&cases));
}

#[test]
fn what_would_get_another_meaning_is_refused() {
    let cases = [
        ("struct E {}; struct A { [[no_unique_address]] E e; int x; };", "*out = sizeof(A);"),
        ("struct [[gnu::packed]] A { char c; int x; };", "*out = sizeof(A);"),
        (
            "template <auto V> struct A {}; template <> struct A<1> { int x; };",
            "*out = sizeof(A<1L>);",
        ),
        ("", "static int n; struct A { __device__ int f() { return n; } }; *out = A().f();"),
        ("namespace a { constexpr int n = 1; }", "int n = 2; { using a::n; *out = n; }"),
        ("__device__ int x;", "static int &r = x; *out = !r;"),
    ];
    expect![[r#"
        1:25 error[unsupported]: querk's own front end lacks attributes in `[[…]]` that change a layout; use `--frontend clang`
        1:8 error[unsupported]: querk's own front end lacks attributes in `[[…]]` that change a layout; use `--frontend clang`
        2:47 error[unsupported]: querk's own front end lacks specialisations of templates with `auto` parameters; use `--frontend clang`
        2:84 error[unsupported]: querk's own front end lacks uses of a function's variables in its local classes; use `--frontend clang`
        2:44 error[unsupported]: querk's own front end lacks `using` and `extern` declarations that hide a local name; use `--frontend clang`
        2:43 error[unsupported]: querk's own front end lacks `static` references; use `--frontend clang`
    "#]].assert_eq(&headlines_of_each(&cases));
}

#[test]
fn mistakes_are_located() {
    let cases = [
        ("int host() { return 1; }", "*out = host();"),
        ("int counter;", "*out = counter;"),
        ("enum class E { A };", "*out = E::A;"),
        ("__device__ void f(int &);", "f(1);"),
        ("__device__ int f(long); __device__ int f(float);", "f(1);"),
        ("template <class T> __device__ int f(T x) { return x.size; }", "f(1), f(2.0);"),
        ("template <int N> struct A { static_assert(N > 0, \"empty\"); };", "A<0> a;"),
        ("struct A { __device__ void f(); };", "const A a{}; a.f();"),
        (
            "template <class T> __device__ int f(int &&, T &); template <class T> __device__ int f(T &&, T &);",
            "f(1, *out);",
        ),
        ("", "*out = __match_any_sync(1, float4{});"),
    ];
    expect![[r#"
        2:38 error[invalid-call]: `host` is a function of the host; mark it `__device__`
        2:38 error[address-space]: `counter` is a variable of the host; mark it `__device__` or `__constant__`
        2:41 error[type-mismatch]: converting `E` to `int` needs a cast
        2:31 error[invalid-call]: there is no `f(int)`
        2:31 error[ambiguous-call]: `f(int)` could mean `f(long)` or `f(float)`
        1:53 error[unknown-member]: `int` has no member `size`
        1:43 error[static-assertion]: static assertion failed: "empty"
        2:44 error[invalid-call]: there is no `f()`
        2:31 error[ambiguous-call]: `f(int, int)` could mean `f<int>(int&&, int&)` or `f<int>(int&&, int&)`
        2:38 error[static-assertion]: in `__hip::is_like_lane<HIP_vector_type<float, 4>>`: static assertion failed: "a match compares at most 8 bytes"
        2:38 error[type-mismatch]: in `__hip::is_like_lane<HIP_vector_type<float, 4>>`: `HIP_vector_type<float, 4>` and `uchar` differ in size
    "#]].assert_eq(&headlines_of_each(&cases));
}

#[test]
fn an_instance_that_cannot_be_made_is_named() {
    let source = "template <class T> __global__ void k(T *out) { out[threadIdx.x] = 1; }";
    let requests = ["k", "k<3>", "j<int>", "k<unknown>", "k<int"];
    let text = requests.map(|it| headlines(source, &[&format!("--instantiate={it}")])).concat();
    expect![[r#"
        1:1 error[invalid-kernel]: cannot instantiate `k`: no kernel `k` takes these template arguments
        1:1 error[invalid-kernel]: cannot instantiate `k<3>`: no kernel `k` takes these template arguments
        1:1 error[undeclared-name]: cannot instantiate `j<int>`: `j` is not declared
        1:1 error[undeclared-name]: cannot instantiate `k<unknown>`: `unknown` is not declared
        1:1 error[syntax]: cannot instantiate `k<int`: expected `>` after this
        1:36 warning[no-instance]: no instance of the kernel `k` is compiled; name one with `--instantiate 'k<…>'`
    "#]].assert_eq(&(text + &headlines(source, &[])));
}
