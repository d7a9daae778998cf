//! Null, equal and stored pointers under logical addressing, in modules for any launch.

use querk_db::Stage;

use crate::support::{MODES, check_run, check_run_with, compile, dump, launch, open, try_compile};

const SLOT: &str = "typedef struct { global uint *p; uint n; } Slot;
    #define APART __attribute__((noinline))\n";

/// Both `compile` and `check` refuse it with these words, and it compiles with device addresses.
#[track_caller]
fn check_refused(source: &str, words: &str) {
    let source = format!("{SLOT}{source}");
    for level in ["-O", "-O0"] {
        let flags = ["-cl-std=CL2.0", level];
        let errors =
            try_compile(&source, &flags).err().unwrap_or_else(|| panic!("{level} {source}"));
        let parts = ["error[host-pointer]", words, "-physical-storage-buffers", "--> test.cl:"];
        assert!(parts.iter().all(|it| errors.contains(it)), "{errors}");
        let (db, unit) = open(&source, &flags);
        assert!(db.check(unit).iter().any(|it| it.render(&db, false).contains(words)), "{source}");
    }
    compile(&source, &[MODES[2], &["-cl-std=CL2.0"]].concat());
}

#[test]
fn a_null_descriptor_is_a_null_pointer() {
    let source = format!(
        "{SLOT} APART uint or_seven(global const uint *p) {{ return p ? 1 + *p : 7; }}
        kernel void k(global uint *out, global const uint *bias, constant float4 *scale, int i) {{
            global const uint *table[] = {{out, bias}};
            out[0] = bias ? 1 + bias[0] : 7;
            out[1] = or_seven(bias);
            out[2] = or_seven(i ? bias : 0);
            out[3] = or_seven(table[i]);
            out[4] = (size_t)bias != 0;
            out[5] = scale == 0 ? 9 : scale->y;
        }}"
    );
    let (out, index) = ("buffer:uint:zeros=6", "int:1");
    check_run(&source, &[1], &[out, "null", "null", index], "out: 7 7 7 7 0 9");
    check_run(
        &source,
        &[1],
        &[out, "buffer:uint:2", "buffer:float:3,4,5,6", index],
        "out: 3 3 3 3 1 4",
    );
}

#[test]
fn a_null_test_needs_no_type_that_the_kernel_does_not_use() {
    let source =
        "kernel void k(global float *out, global const float *bias) { *out = bias ? *bias : 7; }";
    assert!(!dump(source, &[], Stage::Assembly).contains("Int8"));
}

#[test]
fn comparing_two_arguments_is_refused() {
    let tests = [
        "a == b",
        "a + 1 != b",
        "a < b",
        "a - b > 1",
        "(size_t)a == (size_t)b",
        "(size_t)a - (size_t)b < 16",
        "(size_t)a + 4 * i > (size_t)b",
        "(i ? a : b) == a",
        "(i ? a : b) < (i ? b : a)",
        "same(a, b)",
        "table[i] == b",
        "table[i] == table[1 - i]",
        "(uint *)a == (uint *)b",
    ];
    for test in tests {
        let source = format!(
            "APART bool same(global uint *p, global uint *q) {{ return p == q; }}
            kernel void k(global uint *a, global uint *b, int i) {{
                global uint *table[] = {{a, b}};
                *a = {test};
            }}"
        );
        check_refused(&source, "may be one buffer");
    }
}

#[test]
fn pointers_into_one_argument_compare_whichever_that_is() {
    let source = format!(
        "{SLOT} typedef struct {{ global uint *at, *end; }} Run;
        APART uint sum(global uint *at, global uint *end) {{
            uint total = 0;
            while (at != end) total += *at++;
            return total;
        }}
        kernel void k(global uint *out, global uint *a, global uint *b, int n) {{
            global uint *from = a, *to = b, *chosen = n > 1 ? a : b;
            for (int pass = 0; pass < n; pass++) {{
                for (global uint *p = from; p < from + n; p++) to[p - from] = *p + 1;
                global uint *spare = from;
                from = to;
                to = spare;
            }}
            out[0] = sum(chosen, chosen + n);
            out[1] = sum(from, from + n);
            Run runs[] = {{{{a, a + n}}, {{b, b + 1}}}};
            out[2] = runs[n & 1].end - runs[n & 1].at;
            out[3] = ((size_t)a | (size_t)b) % 4 == 0 && (size_t)a % 4 == (size_t)b % 4;
            out[4] = (size_t)(a + n) - (size_t)a > (size_t)(b + 1) - (size_t)b;
        }}"
    );
    let args = ["buffer:uint:zeros=5:print", "buffer:uint:1,2", "buffer:uint:0,0", "int:2"];
    check_run(&source, &[1], &args, "out: 7 7 2 1 1");
}

#[test]
fn a_pointer_that_an_earlier_launch_may_have_left_is_refused() {
    let bodies = [
        "global uint *old = s->p; s->p = a; *a = *old;",
        "s[0].p = a; *s[1].p = 1;",
        "if (i) s->p = a; *s->p = 1;",
        "s[i].p = a; *s[get_global_id(0)].p = 1;",
        "global uint *own[] = {a, s->p}; *own[i] = 1;",
        "Slot own[2] = {{a}, *s}; *own[i].p = 1;",
        "local Slot kept[2]; kept[0].p = a; kept[1] = *s; *kept[i].p = 1;",
        "struct Many { Slot all[80]; } own = *(global struct Many *)s; own.all[0].p = a; *own.all[i].p = 1;",
        "size_t bits = s->n; s->n = (size_t)a; *follow(bits) = 1;",
        "s->p = a; *follow(i) = 1;",
        "*(global uint *)(size_t)atomic_xchg(&s->n, (size_t)a) = 1;",
        "*a = s->p == a;",
        "global uint *old = last; last = a; *old = 1;",
    ];
    for body in bodies {
        let source = format!(
            "global uint *global last;
            APART global uint *follow(size_t bits) {{ return (global uint *)(bits + 4); }}
            kernel void k(global Slot *s, global uint *a, int i) {{ {body} }}"
        );
        check_refused(&source, "from outside the launch");
    }
}

#[test]
fn a_pointer_that_this_launch_surely_stored_is_followed() {
    let source = format!(
        "{SLOT} typedef struct {{ uint words[4]; global uint *p; }} Context;
        APART uint take(Slot *slot) {{ return slot->p[slot->n]; }}
        kernel void k(global uint *out, global Slot *s, global uint *a, global uint *b, int i) {{
            s[i].p = b + 1;
            barrier(CLK_GLOBAL_MEM_FENCE);
            out[0] = *s[i].p;
            Slot own[] = {{{{a, a[0]}}, {{b, a[0]}}}};
            out[1] = take(&own[i]);
            Context context = {{{{0}}, a}};
            context.words[i] = b[0];
            out[2] = context.p[1] + context.words[1];
            out[3] = *(global uint *)((size_t)a + 4 * a[0]);
            out[4] = s[0].p == 0;
        }}"
    );
    let args = [
        "buffer:uint:zeros=5:print",
        "buffer:uint:zeros=8",
        "buffer:uint:1,20",
        "buffer:uint:3,40",
        "int:1",
    ];
    check_run(&source, &[1], &args, "out: 40 40 23 20 1");
}

#[test]
fn kernels_may_share_pointers_between_program_scope_variables() {
    let source = "typedef struct Node { global struct Node *next; int value; } Node;
        global Node pool[4], *global head;
        kernel void push(int i) { pool[i].next = head; head = &pool[i]; }
        kernel void k(global int *out, int n) {
            for (int i = 0; i < n; i++) { pool[i] = (Node){head, i + 1}; head = &pool[i]; }
            for (global Node *node = head; node; node = node->next) *out = *out * 10 + node->value;
        }";
    check_run_with(&["-cl-std=CL2.0"], source, &[1], &["buffer:int:0", "int:3"], "out: 321");
}

#[test]
fn a_buffer_has_as_many_addresses_as_it_has_bytes() {
    let names: Vec<String> = (0..30).map(|at| format!("b{at}")).collect();
    let source = format!(
        "kernel void k(global uint *out, global uint *{}, int i, int at) {{
            global uint *table[] = {{{}}};
            out[0] = table[i][at];
            out[1] = table[i + 1][0];
        }}",
        names.join(", global uint *"),
        names.join(", ")
    );
    let words = compile(&source, &[]);
    assert!(querk_spirv::disassemble(&words).unwrap().contains("OpArrayLength"));
    // The sizes are on either side of a multiple of the gap between two buffers' addresses.
    for (position, count) in [(0, 1), (3, 1023), (7, 1024), (20, 1025), (28, 5000)] {
        let buffer = |at: usize| {
            let count = if at == position { count } else { 2 };
            format!(
                "buffer:uint:{}",
                (0..count).map(|it| (100_000 * at + it).to_string()).collect::<Vec<_>>().join(",")
            )
        };
        let mut args = vec!["buffer:uint:zeros=2".to_owned()];
        args.extend((0..names.len()).map(buffer));
        args.extend([format!("int:{position}"), format!("int:{}", count - 1)]);
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        let expected =
            format!("out: {} {}", 100_000 * position + count - 1, 100_000 * (position + 1));
        assert_eq!(launch(&words, &[1], &args), expected);
    }
}

#[test]
fn buffers_that_are_known_to_outgrow_32_bits_are_refused() {
    use querk_base::{KnownArgument, KnownLaunch};
    let source = "kernel void k(global int *a, global int *b, int i) { global int *t[] = {a, b}; *t[i] = 1; }";
    let errors = |counts: [u64; 2], arch: &str| {
        let arguments = counts.map(|count| KnownArgument::Bytes { count, large_words: 0 });
        let launch = KnownLaunch { kernel: "k".into(), arguments: arguments.into() };
        let mut options = querk_base::Options::from_flags(&[arch], "").unwrap();
        options.codegen.launch = Some(launch);
        let (mut db, unit) = crate::support::open_internally(source, &[]);
        db.set_options(unit, &options);
        crate::support::rendered_internally(&db, &db.compile(unit))
    };
    assert_eq!(errors([3 << 30, 1 << 29], "-arch=spir"), "");
    assert!(errors([3 << 30, 1 << 30], "-arch=spir").contains("`-arch=spir64` has room"));
    assert_eq!(errors([3 << 30, 1 << 30], "-arch=spir64"), "");
}
