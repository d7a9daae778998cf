use expect_test::expect;
use querk_ide::{TextRange, TextSize, hover, inlay_hints};

use crate::fixture::Fixture;

const SOURCE: &str = "
float total(global float *row, int n) {
    float sum = 0;
    $0for (int i = 1; i <= n; i++) sum += row[i];
    return sum;
}
kernel void k(global float *a, global float *b, int n) {
    int x = get_global_id(0);
    if (x >= n) return;
    fo$0r (int i = 0; i < (n - 1); i++) $0b[x] += $0a[i * n + x];
    $0for (int s = 16; s > 0; s /= 2) b[s] = total(a, s);
    int j = 0;
    do a[j] = 0; while (++j < 8);
    while (a[0] > 0) a[0]--;
}";

fn hints(fixture: &Fixture, from: u32) -> String {
    let (file, text) = (fixture.files[0], fixture.files[0].text(fixture.base()));
    let range = TextRange::new(TextSize::new(from), TextSize::of(text));
    let hints = inlay_hints(&fixture.db, fixture.units[0], file, range).into_iter();
    let shown = hints.map(|hint| {
        let line = text[..hint.offset.into()].lines().last().unwrap().trim();
        format!("{line} «{}»\n", hint.label)
    });
    shown.collect()
}

#[test]
fn trip_counts_follow_the_heads_of_loops() {
    let fixture = Fixture::new(SOURCE);
    expect![[r#"
        for (int i = 1; i <= n; i++) «n trips»
        for (int i = 0; i < (n - 1); i++) «n - 1 trips»
        for (int s = 16; s > 0; s /= 2) «5 trips»
        do «8 trips»
    "#]]
    .assert_eq(&hints(&fixture, 0));
    assert_eq!(hints(&fixture, 150).lines().count(), 3);
}

#[test]
fn broken_source_has_no_hints() {
    assert_eq!(hints(&Fixture::new(&SOURCE.replace("j = 0", "j = ")), 0), "");
}

#[test]
fn hover_on_loops_and_accesses() {
    let fixture = Fixture::new(SOURCE);
    let answer = |cursor| hover(&fixture.db, fixture.units[0], cursor).unwrap().markdown + "\n---";
    expect![[r#"
        ```text
        trips: n; varies by work-item
        i0 starts at 1 and adds 1, at least 1; the same for the launch
        ```

        Modelled. Dependences between iterations:
        - flow on a scalar, at distance 1
        ---
        ```text
        trips: n - 1; the same for the launch
        i0 starts at 0 and adds 1, within 0..=2147483646; the same for the launch
        ```

        Modelled. Dependences between iterations:
        - anti if `a` aliases `b`
        - anti on `b`
        - flow if `b` aliases `a`
        - flow on `b`
        - output on `b`
        ---
        ```c
        global float* b
        ```

        Parameter that points to `global` memory, in steps of 4. Size 4, alignment 4.

        Kernel argument 1: a storage buffer at set 0, binding 1.

        Accumulates in:

        ```c
        b[global_id0]
        where 0 <= global_id0 < n and 0 <= i0 <= n - 2
        ```

        The address: varies by work-item.
        ---
        ```c
        global float* a
        ```

        Parameter that points to `global` memory, in steps of 4. Size 4, alignment 4.

        Kernel argument 0: a storage buffer at set 0, binding 0.

        Reads:

        ```c
        a[i0, global_id0]
        where 0 <= global_id0 < n and 0 <= i0 <= n - 2
        ```

        The address: varies by work-item.
        ---
        ```text
        trips: 5; the same for the launch
        i0 starts at 16 and halves, within 0..=16; the same for the launch
        ```

        Not modelled: its counter is multiplied or divided.
        ---
    "#]]
    .assert_eq(&fixture.answers(answer));
}
