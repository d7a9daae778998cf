use querk_lint::{Checked, Doubt, Owner, Premise, Proof};

use crate::{exchange, kernel, report};

fn proof(checked: &Checked) -> Proof {
    querk_lint::prove(checked, &report(checked))
}

#[test]
fn an_exchange_is_proven_only_with_its_barrier() {
    let premises = vec![Premise::NoGlobalOffset, Premise::NoWrapAround];
    assert_eq!(proof(&exchange("barrier[local]")), Proof { doubts: Vec::new(), premises });
    let doubts = proof(&exchange("")).doubts;
    assert!(matches!(doubts[..], [Doubt::Pair(Owner::Global(_), ..)]), "{doubts:?}");
}

#[test]
fn an_index_from_data_gives_no_finding_and_no_proof() {
    let scatter = kernel(
        "%index: i32 = load[4] %result
        %word: ptr.local = ptradd[4] @tile:ptr.local, %index
        store[4] %word, %id",
    );
    assert_eq!(report(&scatter).findings, []);
    assert!(matches!(proof(&scatter).doubts[..], [Doubt::Pair(..)]));
}
