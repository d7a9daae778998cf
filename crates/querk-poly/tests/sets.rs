//! The solver against brute force on small boxes.

use std::collections::BTreeSet;

use querk_poly::sets::{Affine, Fuel, Set, Solution};

const REACH: i64 = 4;

fn random_affine(random: &mut fastrand::Rng) -> Affine {
    let terms: Vec<_> = (0..3).map(|variable| (variable, random.i64(-7..=7))).collect();
    Affine::new(&terms, random.i64(-15..=15))
}

fn random_set(random: &mut fastrand::Rng) -> Set {
    let mut set = Set::universe(3);
    for (variable, sign) in (0..3).flat_map(|variable| [(variable, 1), (variable, -1)]) {
        set.require_non_negative(Affine::new(&[(variable, sign)], REACH));
    }
    for _ in 0..random.usize(1..=5) {
        match random.u8(..5) {
            0 => set.require_zero(random_affine(random)),
            _ => set.require_non_negative(random_affine(random)),
        }
    }
    set
}

fn members(set: &Set) -> Vec<[i64; 3]> {
    let side = || -REACH..=REACH;
    let points = side().flat_map(|x| side().flat_map(move |y| side().map(move |z| [x, y, z])));
    points.filter(|point| set.contains(point).unwrap()).collect()
}

#[test]
fn emptiness_agrees_with_enumeration() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut empty = 0;
    for _ in 0..600 {
        let set = random_set(&mut random);
        let members = members(&set);
        empty += usize::from(members.is_empty());
        match set.solve(&mut Fuel(1_000_000)) {
            Solution::Empty => assert!(members.is_empty(), "{set}"),
            Solution::Witness(point) => assert!(members.iter().any(|it| *it == *point), "{set}"),
            Solution::Unknown => panic!("undecided: {set}"),
        }
    }
    assert!((80..520).contains(&empty), "{empty} sets were empty");
}

#[test]
fn a_projection_holds_the_image_and_no_more_if_it_is_exact() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut exact = 0;
    for _ in 0..200 {
        let set = random_set(&mut random);
        let projection = set.project(|variable| variable < 2, &mut Fuel(100_000)).unwrap();
        let [image, found] = [&set, &projection.set]
            .map(|set| members(set).iter().map(|&[x, y, _]| (x, y)).collect::<BTreeSet<_>>());
        assert!(image.is_subset(&found), "{set}");
        assert!(!projection.is_exact || image == found, "{set}");
        exact += usize::from(projection.is_exact);
    }
    assert!(exact > 20);
}

#[test]
fn division_rounds_down() {
    for dividend in -9..9 {
        let mut set = Set::universe(1);
        set.require_zero(Affine::new(&[(0, 1)], -dividend));
        set.divide(Affine::new(&[(0, 1)], 0), 4);
        let expected = vec![dividend, dividend.div_euclid(4), dividend.rem_euclid(4)];
        assert_eq!(set.solve(&mut Fuel(1_000)), Solution::Witness(expected));
    }
}

#[test]
fn overflow_and_no_fuel_are_unknown() {
    let mut set = Set::universe(2);
    set.require_non_negative(Affine::new(&[(0, 1)], -i64::MAX));
    assert_eq!(set.solve(&mut Fuel(0)), Solution::Unknown);
    set.require_zero(Affine::new(&[(0, 4), (1, -1)], 0));
    assert_eq!(set.solve(&mut Fuel(1_000)), Solution::Unknown);
    assert_eq!(set.to_string(), "{ [x0, x1] : x0 - 9223372036854775807 >= 0 and 4x0 - x1 = 0 }");
}
