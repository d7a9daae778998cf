use expect_test::{Expect, expect};
use querk_sema::{SourceFunctionKey, body, function, functions};

use crate::clean_fixture;
use crate::printer::print;

/// Prints the last function.
#[track_caller]
fn check(flags: &[&str], text: &str, expect: Expect) {
    let (db, unit) = clean_fixture(flags, text);
    expect.assert_eq(&print(&db, body(&db, *functions(&db, unit).last().unwrap())));
}

#[test]
fn scalar_conversions() {
    check(
        &[],
        "void f(char c, uint u, long l, float x, bool b) {
            c + c; u + l; x * 2; x * 2.0; c << l; -c; c < u;
            c += 1; c *= x; x++; --b;
            b = x; u = !x && l; x = c ? u : x; l ?: 3;
        }",
        expect![[r#"
            f
              Add(int(c), int(c))
              Add(long(u), l)
              Mul(x, 2.0f)
              Mul(double(x), 2.0)
              Shl(int(c), int(l))
              Neg(int(c))
              int(Lt<bool>(uint(c), u))
              c Add= 1
              c Mul= x
              old x Add= 1.0f
              b Sub= 1
              b = bool(x)
              u = uint(LogicalAnd(Not(bool(x)), bool(l)))
              x = if(bool(c), float(u), x)
              { private long t5 = {0: l}; if(bool(t5), t5, 3:long) }
        "#]],
    );
}

#[test]
fn constants_fold() {
    check(
        &[],
        "enum { A = 3, B }; constant int N = B * 2;
        void f(void) {
            const int n = N + 1; float a[n];
            2147483648; 0x80000000; 1UL << 65; -1 >> 1; -7 / 2; -1 < 1u; (uchar)-1; '\\xff';
            0x1.8p1f; 0x1p-1074; 16777217.000000001f; (int)-2.9; as_int(-0.0f); NAN != NAN;
            sizeof a; sizeof(float3); vec_step(char3); __alignof__(long16); sizeof \"abc\";
            _Generic(1.0f, int: 1, float: 2); 1 / 0;
        }",
        expect![[r#"
            f
              private int n = {0: 9}
              private float[9] a
              2147483648:long
              2147483648:uint
              2:ulong
              -1
              -3
              0
              255:uchar
              -1
              3.0f
              5e-324
              16777218.0f
              -2
              -2147483648
              1
              36:uint
              16:uint
              4
              128:uint
              4:uint
              2
              Div(1, 0)
        "#]],
    );
    check(
        &["-cl-single-precision-constant"],
        "void f(float4 v) { v * 0.5; }",
        expect![[r#"
        f
          Mul(v, splat<float4>(0.5f))
    "#]],
    );
}

#[test]
fn vectors() {
    check(
        &[],
        "float4 g(void);
        void f(float4 v, int4 m, float3 t, uchar16 w, int i) {
            v * 2; w << 1; w++; v < 0; !m; m && i; m ? v : 1; i ? v : 1;
            (float4)(1); (float4)(v.xy, 0, i).w; (int4)true; as_int4(t);
            v.wzyx.lo.y = 1; w.hi.even.s30 = w.sFa; v.rg += 1; v[i] = v[2]; g().zw; g()[i];
            t.hi; t.hi = v.xy; __builtin_convertvector(v, int4);
        }",
        expect![[r#"
            f
              Mul(v, splat<float4>(2.0f))
              Shl(w, splat<uchar16>(1:uchar))
              old w Add= splat<uchar16>(1:uchar)
              Lt<int4>(v, splat<float4>(0.0f))
              Eq<int4>(m, splat<int4>(0))
              And(Ne<int4>(m, splat<int4>(0)), Ne<int4>(splat<int4>(i), splat<int4>(0)))
              select(m, v, splat<float4>(1.0f))
              if(bool(i), v, splat<float4>(1.0f))
              splat<float4>(1.0f)
              swizzle<3>(vector<float4>(v.s01, 0.0f, float(i)))
              splat<int4>(-1)
              bitcast<int4>(t)
              v.s2 = 1.0f
              w.se8 = w.sfa
              v.s01 Add= splat<float2>(1.0f)
              v.s[i] = v.s2
              swizzle<23>(`g`())
              t5{0: `g`()}.s[i]
              t.s20
              splat<float2>(t.s2 = swizzle<0>(v.s01))
              int4(v)
        "#]],
    );
}

#[test]
fn pointers_and_members() {
    check(
        &[],
        "typedef struct Node Node;
        struct Node { char tag; union { int i; float f; }; global Node *next; };
        struct __attribute__((packed)) Packed { char c; int words[2]; };
        Node make(void);
        void f(global Node *n, global struct Packed *p, local int rows[][4], uchar k) {
            n->next->f; make().i; p->words[k]; rows[1][k]; k[n].tag;
            n - k; n - n; n++; n == NULL; (ulong)n; (global char *)n; k ? n : 0;
            int x; int *q = &x;
        }",
        expect![[r#"
            f
              **n.+8.+4
              t4{0: `make`()}.+4
              (&*p.+1/align1)[int(k)]/align1
              (&(rows)[1])[int(k)]
              (n)[int(k)].+0
              offset<12>(n, Neg(int(k)))
              distance<12>(n, n)
              old n offset<12>= 1
              int(Eq<bool>(n, 0:global struct Node*))
              ulong(uint(n))
              global char*(n)
              if(bool(k), n, 0:global struct Node*)
              private addressed int x
              private private int* q = {0: &x}
        "#]],
    );
    check(
        &["-cl-std=CL2.0"],
        "int counter; void f(local int *l, int *any) { any = l; any = &counter; any == l; }",
        expect![[r#"
            f
              any = generic int*(l)
              any = generic int*(&@counter)
              int(Eq<bool>(any, generic int*(l)))
        "#]],
    );
}

#[test]
fn initializers() {
    check(
        &[],
        "struct P { int x, y; }; union U { char c; struct P p; };
        void f(struct P p) {
            int full[] = { 1, 2 }, part[3] = { 1 }, scalar = { 4 };
            struct P elided[] = { 1, 2, p, 3 };
            struct P jump[3] = { [1].y = 1, 2, [0] = { 3 } };
            struct P again[1] = { [0].y = 1, [0] = { 2 } };
            union U u = { .p.y = 1, .c = 2 };
            int range[] = { [1 ... 2] = 7, 8 };
            char text[] = \"a\" \"b\", exact[1] = \"c\";
            float2 v[2] = { { 1, 2 }, 3 };
            p = (struct P){ .y = 1 };
        }",
        expect![[r#"
            f
              private int[2] full = {0: 1, 4: 2}
              private int[3] part = {zero, 0: 1}
              private int scalar = {0: 4}
              private struct P[3] elided = {zero, 0: 1, 4: 2, 8: p, 16: 3}
              private struct P[3] jump = {zero, 12: 1, 16: 2, 0: 3}
              private struct P[1] again = {zero, 0: 2}
              private union U u = {zero, 0: 2:char}
              private int[4] range = {zero, 4: 7, 8: 7, 12: 8}
              private char[3] text = {0: 97:char, 1: 98:char, 2: 0:char}
              private char[1] exact = {0: 99:char}
              private float2[2] v = {0: vector<float2>(1.0f, 2.0f), 8: splat<float2>(3.0f)}
              p = t12{zero, 4: 1}
        "#]],
    );
}

#[test]
fn a_warning_does_not_cut_a_range_short() {
    check(
        &["-w"],
        "void f(void) { int a[][1] = { [0 ... 1] = { 1, 2 }, { 3 } }; }",
        expect![[r#"
        f
          private int[3][1] a = {0: 1, 4: 1, 8: 3}
    "#]],
    );
}

#[test]
fn control_flow() {
    check(
        &[],
        "kernel void f(int n) {
            local float tile[8]; constant int table[] = { 1 };
            #pragma unroll 2
            for (int i = 0; i < n; i++) if (i) continue; else if (n) break; else { int n; }
            switch ((char)n) { case 1 ... 2: { case 3: n = table[n]; } default: return; }
            n = ({ int t = n; t; }), n;
        }",
        expect![[r#"
            f
              local float[8] tile
              private int i = {0: 0}
              loop Lt<bool>(i, n); old i Add= 1; Some(By(2))
                arm bool(i)
                  Continue
                arm bool(n)
                  Break
                otherwise
                  private int n
              switch int(char(n)) [(1, 0), (2, 0), (3, 1)] Some(LabelId(2))
                Case(LabelId(0))
                Case(LabelId(1))
                n = (&@f/table)[n]
                Case(LabelId(2))
                return -
              { n = { private int t = {0: n}; t }; n }
        "#]],
    );
    check(
        &[],
        "void f(int n) { switch (n) do { case 0:; } while (n); }",
        expect![[r#"
        f (unstructured)
          switch n [(0, 0)] None
            do bool(n); -; None
              Case(LabelId(0))
    "#]],
    );
    check(
        &[],
        "void f(void) { goto end; end: ; }",
        expect![[r#"
        f (unstructured)
          Goto(LabelId(0))
          Label(LabelId(0))
    "#]],
    );
}

#[test]
fn builtin_overloads() {
    check(
        &[],
        "constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        void f(float x, float4 v, char c, global uint *p, global half *h, image2d_t image) {
            pow(x, 2); fmax(v, x); clamp(v, 0, 1); max(c, c); abs(c); isnan(v); ldexp(v, 2);
            atomic_add(p, 1); vload4(c, p); vstore_half4_rtz(v, 0, h); sincos(x, &x);
            convert_uchar4_sat_rte(v); get_global_id(0); shuffle(v, (uint2)(0));
            read_imagef(image, nearest, v.xy); printf(\"%d %f\", c, x);
        }",
        expect![[r#"
            f
              pow<float>(x, 2.0f)
              fmax<float4>(v, x)
              clamp<float4>(v, 0.0f, 1.0f)
              max<char>(c, c)
              abs<uchar>(c)
              isnan<int4>(v)
              ldexp<float4>(v, 2)
              atomic_add<uint>(volatile global uint*(p), 1:uint)
              vload4<uint4>(uint(c), const global uint*(p))
              vstore_half4_rtz<void>(v, 0:uint, h)
              sincos<float>(x, &x)
              convert_uchar4_sat_rte<uchar4>(v)
              get_global_id<uint>(0:uint)
              shuffle<float2>(v, splat<uint2>(0:uint))
              read_imagef<float4>(image, 20:sampler_t, v.s01)
              printf<int>(const constant char*(&@f/.str), int(c), x)
        "#]],
    );
}

#[test]
fn user_overloads_join_builtins_and_plain_functions_hide_them() {
    let text = "#define OVERLOAD __attribute__((overloadable))
        OVERLOAD int length(int x) { return x; }
        OVERLOAD int length(global int *p);
        float step(float x) { return x; }
        void f(global int *p, float2 v) { length(1); length(p); length(v); step(1); }";
    check(
        &[],
        text,
        expect![[r#"
        f
          `length(int)`(1)
          `length(global int*)`(p)
          length<float>(v)
          `step`(1.0f)
    "#]],
    );
    let (db, unit) = clean_fixture(&[], text);
    let find = |key| function(&db, unit, SourceFunctionKey::new(&db, key));
    assert_eq!(find("length(int)"), Some(functions(&db, unit)[0]));
    assert_eq!(find("length(global int*)"), None);
}
