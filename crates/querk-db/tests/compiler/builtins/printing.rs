use crate::support::{check_run, try_compile};

#[test]
fn printf_formats_numbers_vectors_and_literals() {
    check_run(
        r#"kernel void k(int n, float x) {
            printf("%d %ld %.2f %c %s|", n, (long)n << 40, x, 'a' + n, n > 1 ? "many" : "one");
            printf("%v3hhd %v2hlf 100%%", (char3)(n, -1, 7), (float2)(x, -x));
        }"#,
        &[1],
        &["int:2", "float:0.25"],
        "2 2199023255552 0.25 c many|2,-1,7 0.250000,-0.250000 100%",
    );
}

#[test]
fn printf_takes_strings_that_are_chosen_at_run_time() {
    check_run(
        r#"constant char *constant names[] = {"zero", "one", ""};
        void show(constant char *s, int n) { printf("<%s> %d %6s|%-6s|%.2s\n", s, n, s, s, s); }
        kernel void k(int count) {
            for (int n = 0; n < count; n++) show(names[n], n);
        }"#,
        &[1],
        &["int:3"],
        "<zero> 0   zero|zero  |ze\n<one> 1    one|one   |on\n<> 2       |      |",
    );
}

#[test]
fn the_format_may_come_through_a_constant_pointer() {
    check_run(
        r#"constant char *constant formats[] = {"%d,", "..%x"};
        kernel void k(int n) { printf(formats[0], n); printf(formats[1] + 2, n); }"#,
        &[1],
        &["int:26"],
        "26,1a",
    );
}

#[test]
fn a_format_too_long_for_a_module_is_refused() {
    let source = format!("kernel void k() {{ printf(\"{}\"); }}", "a".repeat(300_000));
    assert!(try_compile(&source, &[]).unwrap_err().contains("at most 64 KiB"));
}
