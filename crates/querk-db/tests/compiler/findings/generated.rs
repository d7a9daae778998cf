//! The search and the proof, against a count of every access of seeded kernels.

use std::collections::HashMap;

use fastrand::Rng;
use querk_db::Options;

use super::codes;

const GROUP: u32 = 8;
const GROUPS: u32 = 2;
const SEEDS: u64 = 300;

/// An index or a guard over the local id, the global id and the counter: its text and its value.
type Formula = (&'static str, fn(u32, u32, u32) -> u32);

const INDICES: [Formula; 9] = [
    ("id", |id, _, _| id),
    ("id + s", |id, _, s| id + s),
    ("id ^ s", |id, _, s| id ^ s),
    ("2 * id + 1", |id, _, _| 2 * id + 1),
    ("7 - id", |id, _, _| 7 - id),
    ("id % 4 + 8 * s", |id, _, s| id % 4 + 8 * s),
    ("x", |_, x, _| x),
    ("x + 16 * s", |_, x, s| x + 16 * s),
    ("x >> 1", |_, x, _| x >> 1),
];

const GUARDS: [Formula; 5] = [
    ("1", |_, _, _| 1),
    ("id < s", |id, _, s| (id < s).into()),
    ("x == 3", |_, x, _| (x == 3).into()),
    ("(id & s) == 0", |id, _, s| (id & s == 0).into()),
    ("id == 0", |id, _, _| (id == 0).into()),
];

const LOOPS: [(&str, &[u32]); 3] = [
    ("uint s = 4; s > 0; s >>= 1", &[4, 2, 1]),
    ("uint s = 1; s < 3; s++", &[1, 2]),
    ("uint s = 2; s < 3; s++", &[2]),
];

enum Step {
    Barrier { is_local: bool },
    Access { is_local: bool, is_write: bool, index: Formula, guard: Formula },
}

impl Step {
    fn random(random: &mut Rng) -> Step {
        let is_local = random.u8(..3) > 0;
        if random.u8(..5) < 2 {
            return Step::Barrier { is_local };
        }
        let (index, guard) = (random.choice(INDICES).unwrap(), random.choice(GUARDS).unwrap());
        Step::Access { is_local, is_write: random.bool(), index, guard }
    }

    /// `number` makes each store's values its own.
    fn text(&self, number: usize) -> String {
        match *self {
            Step::Barrier { is_local: true } => "barrier(CLK_LOCAL_MEM_FENCE);".into(),
            Step::Barrier { is_local: false } => "barrier(CLK_GLOBAL_MEM_FENCE);".into(),
            Step::Access { is_local, is_write, index: (index, _), guard: (guard, _) } => {
                let place = format!("{}[{index}]", if is_local { "tile" } else { "data" });
                match is_write {
                    true => format!("if ({guard}) {place} = 100 * x + {number};"),
                    false => format!("if ({guard}) sum += {place};"),
                }
            }
        }
    }
}

fn has_race(steps: &[Step], counters: &[u32]) -> bool {
    // For each cell: the global id, the barriers passed, and whether it is written.
    let mut cells: HashMap<_, Vec<(u32, u32, bool)>> = HashMap::new();
    for x in 0..GROUP * GROUPS {
        let (id, mut epochs) = (x % GROUP, [0, 0]);
        for (&s, step) in counters.iter().flat_map(|s| steps.iter().map(move |step| (s, step))) {
            match *step {
                Step::Barrier { is_local } => epochs[usize::from(is_local)] += 1,
                Step::Access { is_local, is_write, index, guard } if guard.1(id, x, s) != 0 => {
                    let cell = (is_local.then_some(x / GROUP), index.1(id, x, s));
                    cells.entry(cell).or_default().push((
                        x,
                        epochs[usize::from(is_local)],
                        is_write,
                    ));
                }
                Step::Access { .. } => {}
            }
        }
    }
    let races = |a: &(u32, u32, bool), b: &(u32, u32, bool)| {
        a.0 != b.0 && a.2 && (a.0 / GROUP != b.0 / GROUP || a.1 == b.1)
    };
    cells.values().any(|cell| cell.iter().any(|a| cell.iter().any(|b| races(a, b))))
}

#[test]
fn races_are_found_exactly_and_no_racy_kernel_is_proven() {
    let options =
        Options::default().with_global_size([GROUP * GROUPS, 1, 1]).with_local_size([GROUP, 1, 1]);
    let (mut racy, mut proven) = (0, 0);
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let (head, counters) = random.choice(LOOPS).unwrap();
        let steps: Vec<Step> = (0..random.usize(2..6)).map(|_| Step::random(&mut random)).collect();
        let body: Vec<String> = steps.iter().enumerate().map(|(at, step)| step.text(at)).collect();
        let source = format!(
            "kernel void k(global uint *data, global uint *sums, local uint *tile) {{
                uint id = get_local_id(0), x = get_global_id(0), sum = id;
                for ({head}) {{\n{}\n}}
                sums[x] = sum;
            }}",
            body.join("\n")
        );
        // A debug build also asserts that the proof fails wherever a race is found.
        let found = codes(&source, &options.clone().with_proofs());
        assert_eq!(found.contains(&"data-race"), has_race(&steps, counters), "{source}");
        assert!(!found.contains(&"internal-error"), "{source}");
        racy += u64::from(found.contains(&"data-race"));
        proven += u64::from(found.contains(&"race-free"));
    }
    assert!(racy > SEEDS / 5 && proven > SEEDS / 3, "{racy} racy, {proven} proven");
}
