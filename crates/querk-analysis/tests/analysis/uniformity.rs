//! Uniformity, and with it the solver that follows any property through a function.

use querk_analysis::Uniformity::{self, Launch, Varying, WorkGroup};
use querk_analysis::{Flow, Tree};
use querk_ir::Op;

use crate::{analysed, stores};

/// For each store in `body`: the uniformity of its value, and of whether it runs.
fn uniformities(body: &str) -> Vec<[Uniformity; 2]> {
    let text = format!(
        "fn @k(%out: ptr.global, %n: i32) {{
          %local_ids: i32x3 = local_id
          %id: i32 = extract[0] %local_ids
          %group_ids: i32x3 = group_id
          %group: i32 = extract[0] %group_ids
          {body}
        }}"
    );
    let (function, facts) = analysed(&text, |_| {});
    let flow = facts.uniformity(&function);
    let both = |[store, _, value]: [_; 3]| [flow.of_value(value), flow.of_control(store)];
    stores(&function).into_iter().map(both).collect()
}

#[test]
fn paths_that_meet_give_a_value_the_uniformity_of_their_choice() {
    let found = uniformities(
        "%is_first: bool = eq %group, 0:i32
        if %is_first {
          store[4] %out, %n
          jump ^met(1:i32)
        } else {
          jump ^met(2:i32)
        } ^met(%chosen: i32)
        store[4] %out, %chosen",
    );
    assert_eq!(found, [[Launch, WorkGroup], [WorkGroup, Launch]]);
}

#[test]
fn what_leaves_an_arm_decides_whether_the_next_one_runs() {
    let found = uniformities(
        "switch %n {
          case 0 {
            %is_first: bool = eq %id, 0:i32
            if %is_first { jump ^end } ^stays
            jump ^second
          }
          case 1 ^second() {
            store[4] %out, %n
            jump ^end
          }
          default {
            store[4] %out, %group
            jump ^end
          }
        } ^end",
    );
    assert_eq!(found, [[Launch, Varying], [WorkGroup, Launch]]);
}

#[test]
fn an_early_return_decides_whether_the_rest_runs() {
    let found = uniformities(
        "store[4] %out, %id
        %is_outside: bool = ule %n, %id
        if %is_outside { return } ^inside
        store[4] %out, %n",
    );
    assert_eq!(found, [[Varying, Launch], [Launch, Varying]]);
}

#[test]
fn a_counter_varies_only_after_a_loop_whose_length_does() {
    let found = uniformities(
        "loop ^head(%i: i32 = 0:i32) {
          %is_done: bool = ule %id, %i
          if %is_done { jump ^exit(%i) } ^go_on
          store[4] %out, %i
          jump ^next
        } continuing ^next {
          %after: i32 = add %i, 1:i32
          jump ^head(%after)
        } ^exit(%last: i32)
        store[4] %out, %last",
    );
    assert_eq!(found, [[Launch, Varying], [Varying, Launch]]);
}

/// Each parameter takes the next one's value, so the id needs an iteration for each to get to the
/// first. The solver must still look at each instruction only a few times.
#[test]
fn a_long_chain_around_a_loop_takes_linear_work() {
    const LENGTH: usize = 200;
    let list = |item: fn(usize) -> String| (0..LENGTH).map(item).collect::<Vec<_>>();
    let params = list(|at| format!("%v{at}: i32 = 0:i32")).join(", ");
    let sums = list(|at| format!("%s{at}: i32 = add %v{}, 1:i32", at + 1)).join("\n");
    let sent = list(|at| format!("%s{at}")).join(", ");
    let text = format!(
        "fn @k(%out: ptr.global) {{
          %id: i32 = sub_group_local_id
          loop ^head({params}, %v{LENGTH}: i32 = 0:i32) {{
            store[4] %out, %v0
            jump ^next
          }} continuing ^next {{
            {sums}
            jump ^head({sent}, %id)
          }} ^exit
        }}"
    );
    let (function, _) = analysed(&text, |_| {});
    let mut visits = 0;
    let flow = Flow::solve(&function, &Tree::of(&function), |known, value| {
        visits += 1;
        let own = if let Op::WorkItem(_) = function.op(value) { Varying } else { Launch };
        function.args(value).iter().map(|&arg| known.of_value(arg)).fold(own, Ord::max)
    });
    assert_eq!(flow.of_value(stores(&function)[0][2]), Varying);
    assert!(visits <= 3 * LENGTH, "{visits} visits");
}
