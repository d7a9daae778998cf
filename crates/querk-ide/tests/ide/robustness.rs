//! No feature panics, or points outside a file, on any source or at any offset.

use querk_ide::{Position, SourceFile, SourceSymbol, Span, TextRange, TextSize};

use crate::fixture::Fixture;

const HEADER: &str = "#ifndef GUARD
#define GUARD
#define AT(p, i, ...) (p)[i ## u + \\\r\n  OFFSET]
typedef struct Cell { float4 v; union { int id; }; } Cell;
enum Side { LEFT, RIGHT };
#endif";

const ROOT: &str = "\u{feff}#include \"a.h\"
#define OFFSET 1
#if OFFSET > 1 /* größer */
int skipped;
#endif
constant Cell zero = { .id = LEFT };
float größe(Cell c) { return c.v.x * 0.1; }
kernel void k(global Cell *cells, int n) {
    for (int i = 0; i < n; i++) { AT(cells, 0).v.xy = min(größe(zero), 1.0f); goto out; }
out: printf(\"é%d\", cells->id); // end
}
#undef OFFSET";

const PIECES: [&str; 24] = [
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    ";",
    ",",
    ".",
    "->",
    "\"",
    "/*",
    "//",
    "\n#",
    "\n#define ",
    "\n#if ",
    "\n#else\n",
    "##",
    "\\\n",
    "é",
    " struct ",
    " AT(",
    " for (",
    "\n#include \"a.h\"\n",
];

fn mutate(random: &mut fastrand::Rng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(0..4) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..12));
        match random.u8(..5) {
            0 => text.truncate(start),
            1 => text.replace_range(start..end, ""),
            _ => text.insert_str(start, PIECES[random.usize(..PIECES.len())]),
        }
    }
    text
}

#[track_caller]
fn assert_inside(fixture: &Fixture, file: SourceFile, range: TextRange) {
    let text = file.text(fixture.base());
    assert!(text.get(std::ops::Range::<usize>::from(range)).is_some(), "{range:?} in {text:?}");
}

fn check_symbol(fixture: &Fixture, file: SourceFile, symbol: &SourceSymbol) {
    assert_inside(fixture, file, symbol.range);
    assert!(symbol.range.contains_range(symbol.name_range));
    for child in &symbol.children {
        assert!(symbol.range.contains_range(child.range));
        check_symbol(fixture, file, child);
    }
}

fn check_file(fixture: &Fixture, file: SourceFile) {
    let (db, unit) = (&fixture.db, fixture.units[0]);
    for symbol in querk_ide::document_symbols(db, unit, file) {
        check_symbol(fixture, file, &symbol);
    }
    let tokens = querk_ide::semantic_tokens(db, unit, file);
    tokens.iter().for_each(|token| assert_inside(fixture, file, token.range));
    assert!(tokens.windows(2).all(|pair| pair[0].range.end() <= pair[1].range.start()));
}

fn check_position(fixture: &Fixture, at: Position, with_slow_features: bool) {
    let (db, units, unit) = (&fixture.db, &fixture.units, fixture.units[0]);
    let mut spans = querk_ide::definition(db, unit, at);
    spans.extend(querk_ide::references(db, units, at, true));
    let hover = querk_ide::hover(db, unit, at).map(|hover| hover.range);
    let ranges = [hover, querk_ide::prepare_rename(db, unit, at).ok()].into_iter().flatten();
    spans.extend(ranges.map(|range| Span { file: at.file, range }));
    if with_slow_features {
        spans.extend(querk_ide::rename(db, units, at, "fresh").unwrap_or_default());
        assert!(querk_ide::completions(db, unit, at).iter().all(|it| !it.label.is_empty()));
    }
    spans.iter().for_each(|span| assert_inside(fixture, span.file, span.range));

    assert!(querk_ide::kernel_at(db, unit, at).is_none_or(|name| !name.is_empty()));
    if let Some(help) = querk_ide::signature_help(db, unit, at) {
        let active = &help.signatures[help.active_signature];
        assert!(active.parameters.iter().all(|range| active.label.get(range.clone()).is_some()));
    }
}

#[test]
fn every_feature_takes_broken_source() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut fixture = Fixture::new("//- main.cl\n//- a.h\n");
    for _ in 0..50 {
        fixture.db.set_text("main.cl", mutate(&mut random, ROOT));
        fixture.db.set_text("a.h", mutate(&mut random, HEADER));
        let (db, unit) = (&fixture.db, fixture.units[0]);
        for diagnostic in db.check(unit) {
            assert_ne!(diagnostic.code.name(), "internal-error", "{}", diagnostic.message);
            for fix in querk_ide::fixes(db, unit, &diagnostic) {
                assert_inside(&fixture, fix.span.file, fix.span.range);
            }
        }
        for (file, symbol) in querk_ide::workspace_symbols(db, &fixture.units, "") {
            check_symbol(&fixture, file, &symbol);
        }
        for &file in &fixture.files {
            check_file(&fixture, file);
            let len = file.text(fixture.base()).len() as u32;
            let offsets: Vec<u32> = (0..20).map(|_| random.u32(..=len)).collect();
            for (nth, offset) in [len, len + 1, u32::MAX, 0].into_iter().chain(offsets).enumerate()
            {
                check_position(
                    &fixture,
                    Position { file, offset: TextSize::new(offset) },
                    nth % 8 == 0,
                );
            }
        }
    }
}

/// These have names and declarations that no token spells.
#[test]
fn every_feature_takes_lambdas_packs_and_bindings() {
    let fixture = Fixture::new(
        "//- main.cl -xhip
struct P { int x, y; };
template <class... Ts> __device__ int sum(Ts... xs) { return (xs + ...) + sizeof...(xs); }
__global__ void k(int *out, P p) {
    auto [x, y] = p;
    const int two = 2;
    if (int z = sum(x, y)) *out = [&, w = z](auto v) { return v + w + *out + two; }(z);
}
template <class T> void host(T *out) { k<<<1, 1>>>(out, P()); }",
    );
    assert_eq!(fixture.db.check(fixture.units[0]), []);
    let file = fixture.files[0];
    check_file(&fixture, file);
    for offset in 0..file.text(fixture.base()).len() as u32 {
        check_position(
            &fixture,
            Position { file, offset: TextSize::new(offset) },
            offset % 64 == 0,
        );
    }
}

#[test]
fn every_feature_takes_cpp_that_is_cut_short_or_lacks_a_word() {
    let source = "namespace n { enum class E { A, B }; template <class T, int N = (1 > 2)> struct S : T {
        union { int u; }; __device__ S(int u) : T{u}, u(u) {} __device__ T operator()(int i) const; }; }
        typedef struct { int a[2]; } P; using namespace n;
        __global__ void k(P *p) { p->a[0] = (int)::n::E::A; auto &[x, y] = p[0].a; }
        int main() { std::map<int, P> m, *o; for (P q : m) k<<<1, dim3(2)>>>(&q); }";
    let words: Vec<&str> = source.split_inclusive(|it: char| !it.is_alphanumeric()).collect();
    let mut db = querk_queries::Compiler::new();
    for at in (0..words.len()).step_by(7) {
        let (start, rest) = (words[..at].concat(), words[at + 1..].concat());
        for text in [format!("{start}$0"), format!("{start}$0{rest}")] {
            let fixture = Fixture::in_database(db, &format!("//- main.cu\n{text}"));
            check_file(&fixture, fixture.files[0]);
            check_position(&fixture, fixture.cursors[0], false);
            db = fixture.db;
        }
    }
}
