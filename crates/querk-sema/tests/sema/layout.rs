use expect_test::{Expect, expect};
use querk_sema::{StaticKey, body, kernels, signature, static_data};

use crate::clean_fixture;

#[track_caller]
fn check_statics(text: &str, keys: &[&str], expect: Expect) {
    let (db, unit) = clean_fixture(&[], text);
    let mut output = String::new();
    for key in keys {
        let Some(data) = static_data(&db, unit, StaticKey::new(&db, key)) else {
            output += &format!("{key}: undefined\n");
            continue;
        };
        let bytes: String = data.bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        output += &format!("{key}: {} = {bytes}\n", data.ty.display(&db));
        for it in &data.relocations {
            output += &format!("  at {}: {} + {}\n", it.offset, it.target.text(&db), it.addend);
        }
    }
    expect.assert_eq(&output);
}

#[test]
fn sizes_and_offsets() {
    clean_fixture(
        &["-arch=spir64"],
        r#"
#define IS(type, size, align) _Static_assert(sizeof(type) == size && __alignof__(type) == align, #type);
struct A { char c; float3 v; short s; }; IS(struct A, 48, 16)
struct __attribute__((packed)) B { char c; long l; }; IS(struct B, 9, 1)
struct C { char c; int i __attribute__((packed)); short s; }; IS(struct C, 8, 2)
struct D { char c; char d __attribute__((aligned(8))); } __attribute__((aligned(32))); IS(struct D, 32, 32)
typedef int loose __attribute__((aligned(1)));
struct E { char c; loose i; }; IS(struct E, 5, 1)
union F { char c[5]; int i; }; IS(union F, 8, 4)
struct G { bool b; global int *p; int rest[]; }; IS(struct G, 16, 8)
#pragma pack(push, 2)
struct H { char c; double d; }; IS(struct H, 10, 2)
#pragma pack(pop)
enum __attribute__((packed)) I { SMALL = 200 }; IS(enum I, 1, 1)
enum J { HUGE = 1L << 40 }; IS(enum J, 8, 8)
typedef short triple __attribute__((ext_vector_type(3))); IS(triple, 8, 8)
struct K { char c; struct { struct A a[2]; }; };
_Static_assert(__builtin_offsetof(struct K, a[1].s) == 96, "");
_Static_assert((size_t)&((struct A *)0)->s == 32, "");
void f(void) { struct A { char c; }; IS(struct A, 1, 1) }
"#,
    );
}

#[test]
fn statics_are_bytes_and_relocations() {
    check_statics(
        r#"
extern constant short later[], never;
constant struct { char c; short3 v; } padded = { -1, (short3)(1, 2, 3) * (short)2 };
constant short *constant pointers[] = { &later[1], 0, (constant short *)&padded.v + 1 };
constant short later[] = { 1, 2 };
constant char2 copied = (char2)(later[1], padded.v.z).yx;
constant struct Ring { constant struct Ring *next; constant char *name; } ring = { &ring, "r" };
kernel void k(void) { constant float one = 1; { static constant char one[] = "1"; } }
"#,
        &[
            "padded",
            "pointers",
            "later",
            "never",
            "copied",
            "ring",
            "decl:ring/.str",
            "k/one",
            "k/one#1",
        ],
        expect![[r#"
            padded: struct padded = ff000000000000000200040006000000
            pointers: constant short*[3] = 000000000000000000000000
              at 0: later + 2
              at 8: padded + 10
            later: short[2] = 01000200
            never: undefined
            copied: char2 = 0602
            ring: struct Ring = 0000000000000000
              at 0: ring + 0
              at 4: decl:ring/.str + 0
            decl:ring/.str: char[2] = 7200
            k/one: float = 0000803f
            k/one#1: char[2] = 3100
        "#]],
    );
}

#[test]
fn kernel_facts() {
    let (db, unit) = clean_fixture(
        &[],
        "typedef struct S { int a, b; } S;
        __attribute__((reqd_work_group_size(8, 4, 1))) kernel void second(void);
        void helper(void) {}
        kernel_exec(64, float4) void first(global const S *restrict in, local volatile unsigned int t[],
            constant void *c, write_only image3d_t out, sampler_t sampler, const S value) {}
        kernel void second(void) {}",
    );
    let mut output = String::new();
    for kernel in kernels(&db, unit) {
        let it = signature(&db, kernel).attributes;
        let hint = it.vec_type_hint.map(|ty| ty.display(&db).to_string());
        let sizes = (it.reqd_work_group_size, it.work_group_size_hint, hint);
        output += &format!("{} {sizes:?}\n", kernel.key(&db).text(&db));
        for it in &body(&db, kernel).kernel_params {
            let qualifiers = [it.is_const, it.is_volatile, it.is_restrict];
            let size = it.pointee.map(|ty| ty.size(&db));
            output += &format!(
                "  {} {} {:?} {size:?} {qualifiers:?} {:?}\n",
                it.name.text(&db),
                it.type_name,
                it.space,
                it.access
            );
        }
    }
    expect![[r#"
        first (None, Some([64, 1, 1]), Some("float4"))
          in S* Global Some(8) [true, false, true] None
          t uint* Local Some(4) [false, true, false] None
          c void* Constant None [true, false, false] None
          out image3d_t Global None [false, false, false] Some(WriteOnly)
          sampler sampler_t Private None [false, false, false] None
          value S Private None [false, false, false] None
        second (Some([8, 4, 1]), None, None)
    "#]]
    .assert_eq(&output);
}
