mod findings;
mod hints;
mod proofs;

use querk_ir::text::parse;
use querk_lint::{Checked, GivenLaunch, Report};
use querk_testkit::kernel_of;

const GROUP_SIZE: u32 = 8;

/// A kernel with this body. It has a buffer `%data`, a `local` array `@tile` with a word for each
/// work-item, its local id in `%id`, and pointers to its `%own` word and to its `%mirror` image's.
fn kernel(body: &str) -> Checked {
    let text = format!(
        "global @tile: local, size {}, align 4
        fn @k(%data: ptr.global) {{
          %local_ids: i32x3 = local_id
          %id: i32 = extract[0] %local_ids
          %global_ids: i32x3 = global_id
          %global_id: i32 = extract[0] %global_ids
          %result: ptr.global = ptradd[4] %data, %global_id
          %own: ptr.local = ptradd[4] @tile:ptr.local, %id
          %reversed: i32 = sub {}:i32, %id
          %mirror: ptr.local = ptradd[4] @tile:ptr.local, %reversed
          {body}
        }}",
        4 * GROUP_SIZE,
        GROUP_SIZE - 1
    );
    let program = parse(&text).unwrap();
    Checked {
        kernel: kernel_of(program.entry()),
        function: program.entry().clone(),
        globals: program.globals.into_iter().collect(),
        callees: Default::default(),
        sub_group_size: None,
    }
}

fn report(checked: &Checked) -> Report {
    querk_lint::check(
        checked,
        &GivenLaunch { local: Some([GROUP_SIZE, 1, 1]), ..GivenLaunch::default() },
    )
}

/// Each work-item passes its id to its mirror image, with `between` after the store.
fn exchange(between: &str) -> Checked {
    kernel(&format!(
        "store[4] %own, %id
        {between}
        %word: i32 = load[4] %mirror
        store[4] %result, %word"
    ))
}
