//! Source that is far larger or deeper than real code, in both languages. It compiles, or gets one
//! located error. `docs/limits.md` has the limits.

use querk_db::{Database, Options};
use querk_testkit::validate;

use crate::support::{launch, rendered, with_stack};

const DEEP: usize = 100_000;

#[derive(Clone, Copy, Debug)]
enum Language {
    OpenCl,
    Hip,
}

const BOTH: &[Language] = &[Language::OpenCl, Language::Hip];

/// The kernel `k(int *p)` with this body, after `before`. `DEVICE`, `LOCAL` and `CONSTANT` stand
/// for each language's qualifiers.
fn outcome(language: Language, before: &str, body: &str) -> Result<Vec<u32>, String> {
    let (path, head, flags): (_, _, &[&str]) = match language {
        Language::OpenCl => (
            "test.cl",
            "kernel void k(global int *p)",
            &["-cl-std=CL2.0", "-DDEVICE=", "-DLOCAL=local", "-DCONSTANT=constant"],
        ),
        Language::Hip => (
            "test.hip",
            "__global__ void k(int *p)",
            &["-DDEVICE=__device__", "-DLOCAL=__shared__", "-DCONSTANT=__constant__"],
        ),
    };
    with_stack(|| {
        let mut db = Database::new();
        db.set_text(path, format!("{before}\n{head} {{\n{body}\n}}"));
        let unit = db.unit(path, &Options::from_flags(&[flags, &["-w"]].concat(), "").unwrap());
        let compiled = db.compile(unit);
        assert_eq!(db.check(unit), compiled.diagnostics);
        assert!(compiled.diagnostics.len() <= 1, "{:.2000}", rendered(&db, &compiled));
        compiled.output.ok_or_else(|| compiled.diagnostics[0].to_string())
    })
}

/// `expected` is the error's line, and a part of its message.
#[track_caller]
fn check_refused(languages: &[Language], before: &str, body: &str, expected: (u32, &str)) {
    for &language in languages {
        let Err(error) = outcome(language, before, body) else { panic!("{language:?} compiles") };
        assert_eq!(error.split(':').nth(1), Some(&*expected.0.to_string()), "{error}");
        assert!(error.contains("[limit-exceeded]") && error.contains(expected.1), "{error}");
    }
}

#[track_caller]
fn modules(before: &str, body: &str) -> Vec<Vec<u32>> {
    let module = |&language| {
        let words = outcome(language, before, body).unwrap();
        validate(&words).unwrap();
        words
    };
    BOTH.iter().map(module).collect()
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

/// `first`, then `next` once for each level, with `THIS` and `PREVIOUS` replaced by numbers.
fn levels(first: &str, next: &str, count: usize) -> String {
    let level = |at: usize| {
        next.replace("THIS", &(at + 1).to_string()).replace("PREVIOUS", &at.to_string())
    };
    first.to_owned() + &(0..count).map(level).collect::<String>()
}

#[test]
fn deep_nesting_is_one_error() {
    for body in [
        format!("*p = {};", nested("(", "1", ")", DEEP)),
        nested("{", "*p = 1;", "}", DEEP),
        nested("struct {", "int x;", "} a;", 2_000),
        format!("struct S {{ struct S *n; int v; }} *s = 0; *p = s{}->v;", "->n".repeat(2_000)),
    ] {
        check_refused(BOTH, "", &body, (3, "nested more than 512 deep"));
    }
}

#[test]
fn a_long_sum_does_not_nest() {
    for words in modules("", &format!("int x = *p; *p = x{};", " + x".repeat(19_999))) {
        assert_eq!(launch(&words, &[1], &["buffer:int:3"]), "p: 60000");
    }
}

#[test]
fn a_long_else_if_chain_does_not_nest() {
    let chain = |count| {
        let arms = levels("", "if (x <= PREVIOUS) p[i] = THIS; else ", count);
        modules("", &format!("for (int i = 0, x; (x = p[i]) >= 0; i++) {arms} p[i] = 0;"))
    };
    chain(3_000);
    // Deeper than lavapipe can nest. It takes minutes over the long one.
    for words in chain(100) {
        let inputs = ["buffer:int:0,23,24,99,100,-1"];
        assert_eq!(launch(&words, &[1], &inputs), "p: 1 24 25 100 0 -1");
    }
}

#[test]
fn macros_that_double() {
    let macros = levels("#define M0 1 + 1 + 1 + 1 +\n", "#define MTHIS MPREVIOUS MPREVIOUS\n", 40);
    check_refused(&[Language::OpenCl], &macros, "*p = M40 1;", (44, "more than 8388608 tokens"));
    let uses = nested("D(", "x", ")", 40);
    let twice = "#define D(x) x x";
    check_refused(&[Language::Hip], twice, &uses, (3, "expands to more than 8388608 tokens"));
}

#[test]
fn a_file_that_includes_itself() {
    for times in [1, 2] {
        let includes = "#include __FILE__\n".repeat(times);
        check_refused(BOTH, &includes, "", (1, "includes are nested more than 200 deep"));
    }
}

#[test]
fn calls_that_double_are_not_all_inlined() {
    for attribute in ["", "__attribute__((always_inline))"] {
        let first = format!("DEVICE {attribute} void f0(int *q) {{ q[*q]++; }}");
        let next =
            format!("DEVICE {attribute} void fTHIS(int *q) {{ fPREVIOUS(q); fPREVIOUS(q + 1); }}");
        let body = "LOCAL int a[64]; a[p[0]] = 1; f40(a); f40(p); p[1] = a[p[2]];";
        for words in modules(&levels(&first, &next, 40), body) {
            assert!(words.len() < 1_000_000, "{}", words.len());
        }
    }
}

#[test]
fn calls_that_double_their_pointers_targets() {
    let next = "DEVICE void fTHIS(int *a, int *b, int *c, int *d, int *e) {\
        int x[2] = {*e}, y[2] = {1}; \
        fPREVIOUS(x, a, b, c, d); fPREVIOUS(y, b, c, d, e); fPREVIOUS(e, d, c, b, a); }";
    let first = "DEVICE void f0(int *a, int *b, int *c, int *d, int *e) { a[*b] = c[*d] + *e; }";
    let error = outcome(Language::OpenCl, &levels(first, next, 40), "f40(p, p, p, p, p);");
    assert!(error.unwrap_err().contains("more than 4000000 instructions"));
}

#[test]
fn huge_arrays() {
    for (element, message) in [("int", "larger than 2 GiB"), ("char", "larger than 256 MiB")] {
        let (array, read) = (format!("{element} a[2000000000]"), "*p = a[*p];");
        for variable in
            [format!("{array};"), format!("{array} = {{1}};"), format!("LOCAL {array};")]
        {
            check_refused(BOTH, "", &(variable + read), (3, message));
        }
        check_refused(BOTH, &format!("CONSTANT {array} = {{1}};"), read, (1, message));
    }
    let completed = "char a[] = {[1999999999] = 1}; *p = a[*p];";
    check_refused(&[Language::OpenCl], "", completed, (3, "larger than 256 MiB"));
}

#[test]
fn ranges_that_nest() {
    let body = "char a[2][1048575] = {[0 ... 1] = {[0 ... 1048574] = 1}};";
    check_refused(&[Language::OpenCl], "", body, (3, "ranges have more than 1048576 elements"));
}

#[test]
fn a_huge_argument() {
    let kernel = "struct S { int a[60000000]; }; KERNEL void big(struct S s) {}";
    for (language, keyword) in [(Language::OpenCl, "kernel"), (Language::Hip, "__global__")] {
        let kernel = kernel.replace("KERNEL", keyword);
        check_refused(&[language], &kernel, "", (1, "bytes of by-value arguments"));
    }
}

#[test]
fn types_that_double() {
    for (tag, member) in [("struct", "int x;"), ("struct", ""), ("union", "int x;")] {
        let next = format!("{tag} STHIS {{ {tag} SPREVIOUS a, b; }};");
        let types = levels(&format!("{tag} S0 {{ {member} }};"), &next, 32);
        let body = format!("{tag} S32 a, b; a = b;");
        check_refused(BOTH, &types, &body, (1, "more than 262144 members"));
    }
}

#[test]
fn deep_cpp() {
    let check = |before: &str, body: &str, expected| {
        check_refused(&[Language::Hip], before, body, expected);
    };
    let namespaces = (1, "namespaces are nested more than 128 deep");
    check(&nested("namespace a {", "", "}", DEEP), "", namespaces);
    check(&format!("namespace {}a {{}}", "a::".repeat(DEEP)), "", namespaces);

    let bases = levels("struct B0 { int x; };", "struct BTHIS : BPREVIOUS {};", 2_000);
    check(&bases, "B2000 b;", (1, "nest more than 1024 deep"));

    let wrapper = "template <class T> struct W { T x; };";
    check(wrapper, &(nested("W<", "int", ">", DEEP) + " w;"), (3, "nested more than 512 deep"));

    let pairs = "template <class, class> struct P {}; using T0 = int;";
    let pairs = levels(pairs, "using TTHIS = P<TPREVIOUS, TPREVIOUS>;", 40);
    check(&pairs, "T40 t;", (1, "a name of over 16384 bytes"));
}

/// A class template whose constant needs the one before it, from inside `before` and `after`.
fn counting_class(before: &str, after: &str, nesting: usize) -> String {
    let previous = nested(before, "C<N - 1>::v", after, nesting);
    format!(
        "template <int N> struct C {{ static constexpr int v = 1 + {previous}; }}; \
         template <> struct C<0> {{ static constexpr int v = 0; }};"
    )
}

#[test]
fn templates_and_constexpr_calls_near_the_limit() {
    let value = |before: &str, expression: &str| {
        let body = format!("constexpr int v = {expression}; *p = v;");
        launch(&outcome(Language::Hip, before, &body).unwrap(), &[1], &["buffer:int:0"])
    };
    let function = "constexpr int f(int n) { if (n > 0) { return 1 + f(n - 1); } return 0; }";
    assert_eq!(value(function, "f(1000)"), "p: 1000");
    let template = "template <int N> constexpr int f() { \
                    if constexpr (N > 0) { return 1 + f<N - 1>(); } else { return 0; } }";
    assert_eq!(value(template, "f<1000>()"), "p: 1000");
    let bases =
        levels("struct B0 { static constexpr int v = 7; };", "struct BTHIS : BPREVIOUS {};", 1_000);
    assert_eq!(value(&bases, "B1000::v"), "p: 7");
}

/// How far these get depends on the size of the build's stack frames, so either limit may stop them.
#[test]
fn runaway_templates_in_deep_code() {
    let check = |before: &str, body: &str, line| {
        check_refused(&[Language::Hip], before, body, (line, "nest"));
    };
    for (before, after, nesting) in
        [("-(", ")", 250), ("int{", "}", 250), ("sizeof(char[", "])", 160)]
    {
        check(&counting_class(before, after, nesting), "*p = C<5000>::v;", 1);
    }
    let call =
        nested("{ if (n) ", &format!("return {};", nested("-(", "f(n + 1)", ")", 120)), "}", 120);
    check(&format!("constexpr int f(int n) {{ {call} return 0; }}"), "static_assert(f(1));", 3);
}

#[test]
fn namespaces_at_the_limit() {
    let constant = nested("namespace a {", "constexpr int v = 7;", "}", 128);
    let words = outcome(Language::Hip, &constant, &format!("*p = {}v;", "a::".repeat(128)));
    assert_eq!(launch(&words.unwrap(), &[1], &["buffer:int:0"]), "p: 7");
}

#[test]
fn many_case_ranges() {
    let cases = levels("", "case THIS0000 ... THIS9999: *p = THIS; break;", 10_000);
    let body = format!("switch (*p) {{ {cases} }}");
    check_refused(BOTH, "", &body, (3, "ranges have more than 16384 cases"));
}

#[test]
fn using_directives_and_shared_bases_are_searched_once() {
    let next = "namespace nTHIS { constexpr int vTHIS = THIS; } using namespace nTHIS;";
    let words = outcome(Language::Hip, &levels("", next, 40), "*p = v3 + v40;").unwrap();
    assert_eq!(launch(&words, &[1], &["buffer:int:0"]), "p: 43");

    let next = "struct LTHIS : BPREVIOUS {}; struct RTHIS : BPREVIOUS {}; \
        struct BTHIS : LTHIS, RTHIS {};";
    let diamonds = levels("struct B0 {};", next, 40);
    let error = outcome(Language::Hip, &diamonds, "*p = B40::missing;").unwrap_err();
    assert!(error.contains("`B40::missing` is not declared"), "{error}");
    // Each of its 2^40 empty bases would need an address of its own.
    check_refused(&[Language::Hip], &diamonds, "B40 b;", (1, "members, counting theirs"));
}
