use expect_test::{Expect, expect};
use querk_ide::hover;

use crate::fixture::Fixture;

#[track_caller]
fn check(text: &str, expect: Expect) {
    let fixture = Fixture::new(text);
    expect.assert_eq(&fixture.answers(|at| match hover(&fixture.db, fixture.units[0], at) {
        Some(hover) => {
            let markdown = hover.markdown.replace("\n\n", "\n");
            format!("== {}\n{markdown}", fixture.text(at.file, hover.range))
        }
        None => "== nothing".to_owned(),
    }));
}

#[test]
fn variables_and_constants() {
    check(
        "
constant float gain = 0.1f;
constant int $0table[2][3] = { 1 };
const sampler_t $0nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
enum { LOW = -1, $0HIGH = 1 << 8 };
kernel void k(void) {
    local float4 $0tile[16];
    const int twice = 2 * HIGH;
    int $0open[] = { 1, 2 };
    tile[$0twice].$0xy = gain$0;
    $0return; // gai$0n
}",
        expect![[r#"
            == table
            ```c
            constant int table[2][3]
            ```
            Variable in `constant` memory. Size 24, alignment 4.
            == nearest
            ```c
            const sampler_t nearest
            ```
            Value: 0x14
            Variable.
            == HIGH
            ```c
            int HIGH
            ```
            Enumerator. Value: 256 (0x100)
            == tile
            ```c
            local float4 tile[16]
            ```
            Variable in `local` memory. Size 256, alignment 16.
            == open
            ```c
            int open[2]
            ```
            Variable in `private` memory. Size 8, alignment 4.
            == twice
            ```c
            const int twice
            ```
            Value: 512 (0x200)
            Variable in `private` memory. Size 4, alignment 4.
            == xy
            ```c
            float2 xy
            ```
            Swizzle of `float4`.
            == gain
            ```c
            constant float gain
            ```
            Value: 0.1
            Variable in `constant` memory. Size 4, alignment 4.
            == nothing
            == nothing
        "#]],
    );
}

#[test]
fn types_and_fields() {
    check(
        "
typedef struct Cell { char tag; union { int i; float3 v; }; struct $0Cell *next; } Cell;
float $0mass(global $0Cell *restrict $0cell, size_t n) { $0uint3 u; return cell->$0v.x; }",
        expect![[r#"
            == Cell
            ```c
            struct Cell
            //    0: char tag
            //   16: int i
            //   16: float3 v
            //   32: private struct Cell* next
            ```
            Size 48, alignment 16.
            == mass
            ```c
            float mass(global struct Cell* restrict cell, size_t n)
            ```
            == Cell
            ```c
            typedef struct Cell Cell
            //    0: char tag
            //   16: int i
            //   16: float3 v
            //   32: private struct Cell* next
            ```
            Size 48, alignment 16.
            == cell
            ```c
            global struct Cell* restrict cell
            ```
            Parameter that points to `global` memory, in steps of 48. Size 4, alignment 4.
            == uint3
            ```c
            uint3
            ```
            Size 16, alignment 16.
            == v
            ```c
            float3 v
            ```
            Member of `struct Cell`, at offset 16. Size 16, alignment 16.
        "#]],
    );
}

#[test]
fn macros() {
    check(
        "
//- main.cl -DWIDTH=4 -DTWICE(x)=2*x
#define AREA(h) ($0WIDTH * $0h)
#define NOTE \"``` *not* a fence\"
#if defined $0MISSING
#endif
int a(void) { return $0AREA(TWICE(3)) + $0TWICE(WIDTH) + $0INT_MAX + $0__LINE__ + sizeof $0NOTE; }",
        expect![[r#"
            == WIDTH
            ```c
            #define WIDTH 4
            ```
            Defined on the command line.
            == h
            ```c
            h
            ```
            A parameter of the macro `AREA`.
            == MISSING
            ```c
            MISSING
            ```
            No macro of this name is defined here.
            == AREA
            ```c
            #define AREA(h) (WIDTH * h)
            ```
            Expands to:
            ```c
            (4 * 2*3)
            ```
            == TWICE
            ```c
            #define TWICE(x) 2*x
            ```
            Defined on the command line.
            Expands to:
            ```c
            2*4
            ```
            == INT_MAX
            ```c
            #define INT_MAX 2147483647
            ```
            Predefined.
            == __LINE__
            ```c
            __LINE__
            ```
            Predefined.
            Expands to:
            ```c
            5
            ```
            == NOTE
            ````c
            #define NOTE "``` *not* a fence"
            ````
        "#]],
    );
}

#[test]
fn a_macro_in_a_header_expands_as_it_did_there() {
    check(
        "
//- main.cl
#define N 1
#include \"$0a.h\"
#undef N
#define N 2
//- a.h
#define SELF (SELF + N)
int f(void) { return $0SELF; }",
        expect![[r#"
            == "a.h"
            ```c
            "a.h"
            ```
            == SELF
            ```c
            #define SELF (SELF + N)
            ```
            Expands to:
            ```c
            (SELF + 1)
            ```
        "#]],
    );
}

#[test]
fn builtins() {
    check(
        "
float4 f(float4 v, read_only image2d_t image, global int *p) {
    $0atomic_add(p, $0get_global_id(0));
    $0vload4(0, p);
    $0read_imagef(image, (int2)(0));
    $0as_int4($0convert_uchar4_sat());
    return $0clamp(v, 0.0f, 1.0f);
}",
        expect![[r#"
            == atomic_add
            ```c
            int atomic_add(volatile global int* p, int value)
            ```
            Atomically combines `*p` with `value`, and returns the old value.
            ```c
            T atomic_add(volatile global|local T* p, T value)
            ```
            `T` is `int`, `uint`, `long` or `ulong`.
            == get_global_id
            ```c
            size_t get_global_id(uint dimension)
            ```
            This work-item's index among all work-items, the global offset included.
            == vload4
            ```c
            int4 vload4(uint offset, const global int* p)
            ```
            Reads a vector at `offset` times the lane count past `p`, aligned only like an element.
            ```c
            T vload4(size_t offset, const S* p)
            ```
            `T` is a vector of 4, of any integer or floating-point type; `S` is its element.
            == read_imagef
            ```c
            float4 read_imagef(read_only image2d_t image, int2 coordinate)
            ```
            Reads a texel, through a sampler if one is given.
            One of 22 overloads.
            == as_int4
            ```c
            int4 as_int4(T x)
            ```
            `T` is any scalar or vector with the size of `int4`.
            The same bits, as another type.
            == convert_uchar4_sat
            ```c
            uchar4 convert_uchar4_sat(T x)
            ```
            `T` is a vector of 4, of any integer or floating-point type.
            Converts each lane. `_sat` clamps; without a rounding suffix, integers round toward zero and floats to nearest even.
            == clamp
            ```c
            float4 clamp(float4 x, float low, float high)
            ```
            `min(max(x, low), high)`.
            ```c
            T clamp(T x, T low, T high)
            T clamp(T x, S low, S high)
            ```
            `T` is any integer or floating-point type, or a vector of it; `S` is its element.
        "#]],
    );
}

#[test]
fn kernel_arguments_have_bindings() {
    check(
        "
kernel void k(global float *out, local float *$0tile, int a, float2 $0b, read_only image2d_t $0in) {
    tile[a] = b.x + read_imagef(in, (int2)(a)).x;
    barrier(CLK_LOCAL_MEM_FENCE);
    *$0out = tile[0];
}",
        expect![[r#"
            == tile
            ```c
            local float* tile
            ```
            Parameter that points to `local` memory, in steps of 4. Size 4, alignment 4.
            Kernel argument 1: work-group memory. Specialization constant 3 counts its elements of 4 bytes.
            == b
            ```c
            float2 b
            ```
            Parameter in `private` memory. Size 8, alignment 8.
            Kernel argument 3: 8 bytes at offset 8 of the push constants.
            == in
            ```c
            read_only image2d_t in
            ```
            Parameter.
            Kernel argument 4: a sampled image at set 0, binding 1.
            == out
            ```c
            global float* out
            ```
            Parameter that points to `global` memory, in steps of 4. Size 4, alignment 4.
            Kernel argument 0: a storage buffer at set 0, binding 0.
        "#]],
    );
    check(
        "kernel void k(global float *$0out) { *out = ; }",
        expect![[r#"
            == out
            ```c
            global float* out
            ```
            Parameter that points to `global` memory, in steps of 4. Size 4, alignment 4.
        "#]],
    );
}
