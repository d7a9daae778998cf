//! Each feature on CUDA, in device code, templates and the host's code.

use expect_test::{Expect, expect};
use querk_ide::{completions, definition, hover, references, rename, signature_help};

use crate::fixture::Fixture;

const LIBRARY: &str = "//- geo.cuh
namespace geo {
/// A point in the plane.
struct Vec {
    float x, y;
    float weight; // In <b>grams</b>.
    __device__ Vec(float x, float y) : x(x), y(y) {}
    /**
     * The distance from the origin.
     */
    __device__ float norm() const;
    /// Adds each part.
    __device__ Vec operator+(Vec o) const { return {x + o.x, y + o.y}; }
};
__device__ float Vec::norm() const { return sqrtf(x * x + y * y); }
enum class Mode {
    /// Rounds twice.
    Fast,
    Exact
};
/// Doubles its argument.
__device__ float twice(float v) { return 2 * v; }
__device__ int twice(int v, int more = 0) { return 2 * v + more; }
}
template <class T, int N> struct Tile {
    T data[N];
    /// One element.
    __device__ T &at(int i) { return data[i]; }
};
typedef struct { int rows; } Shape;
constexpr int kBlock = 128;
template <class T> __global__ void fill(T *out, T value) { out[threadIdx.x] = value; }
//- main.cu
#include \"geo.cuh\"
";

fn fixture(source: &str) -> Fixture {
    Fixture::new(&format!("{LIBRARY}{source}"))
}

#[track_caller]
fn check_hover(source: &str, expected: Expect) {
    let fixture = fixture(source);
    expected.assert_eq(&fixture.answers(|cursor| {
        let markdown = hover(&fixture.db, fixture.units[0], cursor).map(|it| it.markdown);
        markdown
            .unwrap_or_default()
            .replace("```c\n", "")
            .replace("\n```", "")
            .replace("\n\n", " | ")
    }));
}

#[test]
fn hover_gives_the_declaration_and_its_comment() {
    check_hover(
        "__global__ void k(geo::Vec *p, float *out) {
    __shared__ $0Tile<float, kBlock> tile;
    tile.$0at($0threadIdx.x) = (*p $0+ *p).$0norm() + $0geo::$0twice(p->$0weight);
    *out = geo::Mode::$0Fast == geo::Mode::Exact;
    auto scale = [=](float by) { return $0by * p->$0y * $0kBlock; };
}
void launch(geo::$0Vec *points, float *out) { $0fill<<<1, kBlock>>>($0out, points[0].$0x); }",
        expect![[r#"
            template <class T, int N> struct Tile
            __device__ T &at(int i) | One element.
            const uint3 threadIdx | The thread's position within its block.
            __device__ Vec operator+(Vec o) const | Adds each part.
            __device__ float Vec::norm() const | The distance from the origin.
            namespace geo
            __device__ float twice(float v) | Doubles its argument.
            float weight | In \<b\>grams\</b\>. | Member of `struct Vec`, at offset 8. Size 4, alignment 4.
            geo::Mode Fast | Rounds twice. | Enumerator. Value: 0
            float by
            float y | Member of `struct Vec`, at offset 4. Size 4, alignment 4.
            constexpr int kBlock | Value: 128 (0x80) | Size 4, alignment 4.
            struct Vec
            //    0: float x
            //    4: float y
            //    8: float weight | A point in the plane. | Size 12, alignment 4.
            template <class T> __global__ void fill(T *out, T value)
            float *out
            float x | Member of `struct Vec`, at offset 0. Size 4, alignment 4.
        "#]],
    );
}

#[track_caller]
fn check_completions(source: &str, expected: Expect) {
    let fixture = fixture(source);
    expected.assert_eq(&fixture.answers(|cursor| {
        let found = completions(&fixture.db, fixture.units[0], cursor);
        found.into_iter().map(|it| it.label).collect::<Vec<_>>().join(" ")
    }));
}

#[test]
fn completion_follows_members_and_scopes() {
    check_completions(
        "struct Mass : geo::Vec { int kind; __device__ int f() { return ki$0 + wei$0 + this->$0; } };
__global__ void k(geo::Vec *p, Tile<int, 4> tile, float4 quad) {
    p[0].$0; tile.$0; geo::$0; geo::Mode::$0; blockIdx.$0; quad.$0; twi$0; ge$0; threadI$0; constex$0;
    switch (1) { case 1:$0 }
}
using namespace geo;
void launch(const Vec *points, Shape shape) { int total = points->$0; shape.$0; twi$0; tot$0; poin$0; }",
        expect![[r#"
            kind
            weight
            kind f x y weight norm
            x y weight norm
            data at
            twice Mode Vec
            Fast Exact
            x y z
            x y z w

            geo
            threadIdx
            constexpr

            x y weight norm
            rows
            twice
            total
            points
        "#]],
    );
}

#[test]
fn references_reach_declarations_templates_and_launches() {
    let fixture = fixture(
        "__global__ void $0k(geo::Vec *p, Tile<int, 4> tile) { p->$0x = tile.$0data[0] + geo::$0twice(p->$0norm()); }
int $0blocks(int n);
void launch(geo::$0Vec *points, int total, Shape shape) {
    k<<<blocks(total), $0kBlock>>>(points, {});
    $0fill<int><<<1, 1>>>(&total, points[1].x + shape.$0rows);
    { int kBlock = 2, k = kBlock; }
}
int blocks(int n) { return n / kBlock; }",
    );
    expect![[r#"
        main.cu:2:17 <- main.cu:2:17 main.cu:5:5
        geo.cuh:4:11 <- geo.cuh:4:11 geo.cuh:6:40 geo.cuh:12:53 geo.cuh:12:59 geo.cuh:14:51 geo.cuh:14:55 main.cu:2:56 main.cu:6:43
        geo.cuh:25:7 <- geo.cuh:25:7 geo.cuh:27:38 main.cu:2:65
        geo.cuh:21:18 <- geo.cuh:21:18 main.cu:2:80
        geo.cuh:14:23 <- geo.cuh:10:22 geo.cuh:14:23 main.cu:2:89
        main.cu:9:5 <- main.cu:3:5 main.cu:5:9 main.cu:9:5
        geo.cuh:3:8 <- geo.cuh:3:8 geo.cuh:6:16 geo.cuh:12:16 geo.cuh:12:30 geo.cuh:14:18 main.cu:2:24 main.cu:4:18
        geo.cuh:30:15 <- geo.cuh:30:15 main.cu:5:24 main.cu:9:32
        geo.cuh:31:36 <- geo.cuh:31:36 main.cu:6:5
        geo.cuh:29:22 <- geo.cuh:29:22 main.cu:6:53
    "#]].assert_eq(&fixture.answers(|cursor| {
        let found = references(&fixture.db, &fixture.units, cursor, true);
        let places = |spans: Vec<_>| spans.into_iter().map(|span| fixture.show(span).split(' ').next().unwrap().to_owned()).collect::<Vec<_>>().join(" ");
        format!("{} <- {}", places(definition(&fixture.db, fixture.units[0], cursor)), places(found))
    }));
}

#[test]
fn signature_help_shows_overloads_methods_and_launches() {
    let fixture = fixture(
        "__global__ void k(Tile<int, 4> tile) { geo::twice(1, $02); tile.at($0); }
void launch(float *out) { fill<float><<<1, kBlock>>>(out, $0); launch($0",
    );
    expect![[r#"
        __device__ int twice(int v, int more = 0) [int more = 0] of 2
        __device__ T &at(int i) [int i] of 1 One element.
        template <class T> __global__ void fill(T *out, T value) [T value] of 1
        void launch(float *out) [float *out] of 1
    "#]]
    .assert_eq(&fixture.answers(|cursor| {
        let help = signature_help(&fixture.db, fixture.units[0], cursor).unwrap();
        let active = &help.signatures[help.active_signature];
        let parameter = &active.label[active.parameters[help.active_parameter].clone()];
        format!(
            "{} [{parameter}] of {} {}",
            active.label,
            help.signatures.len(),
            active.documentation
        )
        .trim_end()
        .to_owned()
    }));
}

/// Gives the number of edits, or why there are none.
#[track_caller]
fn check_renames(source: &str, new_name: &str, expected: Expect) {
    let fixture = fixture(source);
    expected.assert_eq(&fixture.answers(|cursor| {
        rename(&fixture.db, &fixture.units, cursor, new_name)
            .map_or_else(|why| why, |spans| spans.len().to_string())
    }));
}

#[test]
fn functions_types_and_members_are_renamed_in_host_code_too() {
    let source = "__global__ void $0k($0geo::$0Vec *p, $0Tile<int, 4> tile) { p[threadIdx.y].$0y = tile.$0at(0) + p->$0norm(); }
void launch(geo::Vec *points) { geo::Vec copy = points[0]; copy.y = 1; k<<<1, $0kBlock>>>(points, {}); }
template <int A, int $0B, int C> void sizes() { int one = 1, sum = add<A, B, C>(), two; }
__device__ int own() { struct { int $0part; } local = {1}; return local.part; }";
    check_renames(
        source,
        "fresh",
        expect![[r#"
            2
            4
            8
            2
            8
            2
            3
            2
            2
            2
        "#]],
    );
}

#[test]
fn a_rename_is_refused_where_a_name_cannot_be_followed() {
    let source = "#include <vector>
struct Shape2 { __device__ virtual int $0area() { return 0; } };
template <class T> __device__ T both(T v) { return geo::twice(v); }
__global__ void k(geo::Vec *p) { p->$0weight = geo::$0twice((*p $0+ *p).$0y) + $0sqrtf(2); }
void launch(std::vector<geo::Vec> &all) { all[0].weight = 1; }";
    check_renames(
        source,
        "x",
        expect![[r#"
        querk cannot tell whether the `area` at main.cu:3 must be renamed too
        querk cannot tell whether the `weight` at main.cu:6 must be renamed too
        querk cannot tell whether the `twice` at main.cu:4 must be renamed too
        an operator cannot be renamed
        with `y` renamed to `x`, a name would collide or change its meaning
        `sqrtf` is not defined in the source
    "#]],
    );
}

#[test]
fn a_class_is_renamed_with_its_destructor_its_heirs_and_pointers_to_its_members() {
    let source =
        "struct $0Guard { int $0bits : 3, $0count; __device__ Guard() {} __device__ ~Guard() {} };
struct $0Late { __device__ ~Late(); };
__device__ Late::~Late() {}
struct Both : Guard, Late { using Guard::Guard; };
__device__ int $0step(int x) { return x + 1; }
__global__ void k(int *out) {
    Both both; Late late; late.~Late();
    int Guard::*member = &Guard::count; int (*call)(int) = step;
    *out = call(both.*member) + both.bits;
}";
    check_renames(
        source,
        "fresh",
        expect![[r#"
        8
        2
        2
        7
        2
    "#]],
    );
}
