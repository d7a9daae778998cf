//! Constant expressions of C++ that involve addresses.

use super::{CLANG, FRONT_ENDS, NATIVE, VULKAN, check_file, check_runs, diagnostics};

#[test]
fn constants_hold_the_addresses_of_statics() {
    check_file("cpp/constants.hip", FRONT_ENDS);
}

/// This is valid C++, but clang keeps such variables on the host, and SPIR-V for OpenCL has no
/// way to write them.
#[test]
fn a_static_can_point_into_itself() {
    let source = "
struct Cursor {
    int values[3];
    const int *current;
    constexpr Cursor(int start, int at) : values{start, start + 1, start + 2}, current(values + at) {}
};
constexpr Cursor made(int start) { return start > 0 ? Cursor(start, 2) : Cursor(0, 0); }
constexpr Cursor direct(4, 1), copied = direct, several[] = {{1, 0}, made(20)};
__device__ Cursor changing = made(7);

// run: inward 1 1 buffer:int:zeros=4 int:1
// gives: out: 6 4 22 1
__global__ void inward(int *out, int n) {
    static_assert(copied.current == &direct.values[1] && *several[1].current == 22);
    changing.values[2] = n;
    *out++ = direct.current[n], *out++ = copied.current[-n];
    *out++ = *several[n].current, *out++ = *changing.current;
}";
    check_runs(source, &[NATIVE], VULKAN);
}

const DECLARATIONS: &str = "
    constexpr int table[] = {1, 2, 3}, other[] = {4, 5};
    __device__ int variable = 1;
    __constant__ int hosts_to_set = 2;
    union Either { const int *pointer; long number; int halves[2]; };
    constexpr Either either = {table};
    struct Cache { mutable int value; };
    constexpr Cache cache = {1};
    struct Inward { const Inward *self; constexpr Inward() : self(this) {} };
    constexpr Inward copy() { Inward first; Inward second = first; return second; }
    constexpr const int *dangling() { int local = 1; return &local; }
    constexpr int read(const int *pointer) { int local = 5; return *pointer + local; }
    constexpr int read_volatile(const volatile int *pointer) { return *pointer; }
    constexpr int write(const int *pointer) { return *const_cast<int *>(pointer) = 1; }
    constexpr int overrun(int at) { int first[2] = {1, 2}, second[2] = {3, 4}; return first[at]; }
    constexpr const int *address(const int &object) { return &object; }";

#[test]
fn what_has_no_certain_value_is_no_constant() {
    let errors = |expression: &str, front_end| {
        let kernel = format!("__global__ void k() {{ constexpr bool value = {expression}; }}");
        diagnostics(&format!("{DECLARATIONS}\n{kernel}"), &[front_end, VULKAN, "-w"])
    };
    for front_end in [NATIVE, CLANG] {
        assert_eq!(errors("read(table + 2) && overrun(1) && table + 2 != other", front_end), "");
    }
    for expression in [
        "*dangling()",
        "read(dangling())",
        "copy().self->self",
        "read(table + 3)",
        "read(table - 1)",
        "read(table + (1L << 30))",
        "read(nullptr)",
        "overrun(2)",
        "table + 3 == other",
        "table < other",
        "table - other",
        "(long)table + 1",
        "read((const int *)(1L << 32))",
        "either.number",
        "either.halves[1]",
        "read(&variable)",
        "read(&hosts_to_set)",
        "read(&cache.value)",
        "read_volatile(table)",
        "write(&variable)",
        "write(table)",
    ] {
        assert!(errors(expression, NATIVE).contains("error[not-constant]"), "{expression}");
        assert!(errors(expression, CLANG).contains("constant expression"), "{expression}");
    }
}

#[test]
fn no_static_keeps_the_address_of_a_local() {
    for definition in [
        "const int *kept = dangling()",
        "const int *kept[] = {table, address(1)}",
        "Inward kept = copy()",
    ] {
        let errors = diagnostics(&format!("{DECLARATIONS}\n__device__ {definition};"), &[NATIVE]);
        assert!(errors.contains("this initialiser must be a constant"), "{definition}: {errors}");
    }
}
