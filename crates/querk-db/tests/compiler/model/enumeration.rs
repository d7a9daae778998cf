//! The model's access sets and dependences, against what running the IR shows.

use std::collections::{BTreeSet, HashMap};

use querk_ir::{Construct, Function, Label, List, Op, Value, evaluate};
use querk_poly::sets::Fuel;
use querk_poly::{Conflicts, Scop, Statement, Trust, Var, Variable};

use crate::support::open;

/// No loop below runs this often.
const ITERATIONS: i64 = 12;

/// An access, the iterations of the loops around it, and the byte that it starts at.
type Event = (Value, Vec<i64>, i64);

/// Runs the integer part of a function. A pointer is its offset, and every load gives 1.
struct Machine<'a> {
    function: &'a Function,
    id: u64,
    values: HashMap<Value, u64>,
    iterations: Vec<i64>,
    events: Vec<Event>,
}

impl Machine<'_> {
    fn get(&self, value: Value) -> u64 {
        self.function.constant(value).or(self.values.get(&value).copied()).unwrap_or(0)
    }

    fn signed(&self, value: Value) -> i64 {
        self.function.ty(value).scalar().sign_extend(self.get(value))
    }

    fn jump(&mut self, jump: Value) -> Label {
        let sent: Vec<u64> = self.function.args(jump).iter().map(|&it| self.get(it)).collect();
        let label = self.function.target(jump);
        self.values.extend(self.function.label_params(label).iter().copied().zip(sent));
        label
    }

    /// The label by which it is left; none for a return.
    fn region(&mut self, region: List) -> Option<Label> {
        let function = self.function;
        for &value in function.list(region) {
            let args = function.args(value);
            let result = match function.op(value) {
                Op::Jump(_) => return Some(self.jump(value)),
                Op::Construct(id) => match self.construct(value, function.construct(id))? {
                    label if label == function.construct(id).exit() => continue,
                    label => return Some(label),
                },
                Op::Load(_) | Op::Store(_) => {
                    self.events.push((value, self.iterations.clone(), self.get(args[0]) as i64));
                    1
                }
                Op::PtrAdd { stride, .. } => {
                    self.get(args[0]).wrapping_add_signed(self.signed(args[1]) * i64::from(stride))
                }
                Op::Extract(lane) => self.id + u64::from(lane),
                Op::Select => self.get(args[if self.get(args[0]) != 0 { 1 } else { 2 }]),
                Op::WorkItem(_) | Op::Return => 0,
                op => {
                    let operands: Vec<u64> = args.iter().map(|&arg| self.get(arg)).collect();
                    let result = evaluate(op, function.ty(args[0]), function.ty(value), &operands);
                    result.unwrap_or_else(|| panic!("cannot run {op:?}"))
                }
            };
            self.values.insert(value, result);
        }
        None
    }

    fn construct(&mut self, value: Value, construct: &Construct) -> Option<Label> {
        let Construct::Loop(parts) = construct else {
            let is_false = self.function.args(value).iter().any(|&it| self.get(it) == 0);
            return self.region(construct.regions()[usize::from(is_false)]);
        };
        self.jump(parts.entry);
        self.iterations.push(0);
        loop {
            let label = self.region(parts.body);
            if label != Some(parts.next) {
                self.iterations.pop();
                return label;
            }
            self.region(parts.continuing);
            *self.iterations.last_mut().unwrap() += 1;
        }
    }
}

fn predicted(scop: &Scop, statement: &Statement, machine: &Machine<'_>) -> BTreeSet<Event> {
    let depth = statement.loops.len() as u32;
    let mut events = BTreeSet::new();
    for number in 0..ITERATIONS.pow(depth) {
        let point: Vec<i64> =
            (0..depth).map(|at| number / ITERATIONS.pow(at) % ITERATIONS).collect();
        let leaf = |variable: &Variable| match *variable {
            Variable::Iteration(of) => {
                Some(point[statement.loops.iter().position(|&it| it == of)?])
            }
            Variable::WorkItem(_, lane) => Some(machine.id as i64 + i64::from(lane)),
            Variable::Parameter(value, _) => Some(machine.signed(value)),
            _ => None,
        };
        let value_of = |variable: Var| scop.evaluate(variable, &leaf);
        if !statement.domain.contains(&value_of).unwrap() {
            continue;
        }
        for access in &statement.accesses {
            let array = &scop.arrays[access.array];
            let mut subscripts = access.subscripts.iter().map(|it| it.evaluate(&value_of).unwrap());
            let outermost = subscripts.next().unwrap();
            let index = subscripts.zip(&array.extents).fold(outermost, |row, (column, extent)| {
                row * extent.iter().map(|&it| value_of(it).unwrap()).product::<i64>() + column
            });
            events.insert((access.value, point.clone(), index * array.element));
        }
    }
    events
}

fn check_dependences(conflicts: &Conflicts<'_>, events: &[Event]) {
    let statements = &conflicts.scop.statements;
    let dependences = conflicts.dependences(&mut Fuel(1_000_000)).unwrap();
    let find = |value: Value| {
        let mut all = statements.iter().enumerate();
        all.find_map(|(at, it)| Some((at, it.accesses.iter().find(|it| it.value == value)?)))
            .unwrap()
    };
    for (position, (earlier, from, byte)) in events.iter().enumerate() {
        for (later, to, _) in events[position + 1..].iter().filter(|event| event.2 == *byte) {
            let [(source, first), (sink, second)] = [*earlier, *later].map(find);
            let common = statements[source].loops.iter().zip(&statements[sink].loops);
            let carrier =
                (0..common.take_while(|(a, b)| a == b).count()).find(|&at| from[at] != to[at]);
            if first.array != second.array
                || !(first.is_write || second.is_write)
                || (source == sink && carrier.is_none())
            {
                continue;
            }
            let distance = carrier.map(|at| to[at] - from[at]);
            assert!(dependences.iter().any(|it| {
                (it.source, it.sink, it.carrier) == (source, sink, carrier)
                    && (it.distance.is_none() || it.distance == distance)
            }));
        }
    }
}

#[track_caller]
fn check(is_exact: bool, body: &str) {
    let source = format!(
        "kernel void k(global int *a, global int *b, int n, int m) {{
             int x = get_global_id(0), y = get_global_id(1);
             {body}
         }}"
    );
    for flags in [&["-O0"][..], &["-O"], &["-O", "-arch=spir64"]] {
        let (db, unit) = open(&source, flags);
        let [modelled] = db.modelled(unit)[..] else { panic!("{:?}", db.check(unit)) };
        let (function, facts) = (modelled.function(), modelled.facts());
        let [scop] = &modelled.scops().scops[..] else { panic!("{body} is not one part") };
        assert_eq!(scop.statements.iter().all(|it| it.domain.is_exact), is_exact, "{body}");
        for (n, m, id) in [(0, 2, 0), (1, 1, 0), (4, 3, 1), (3, 5, 2)] {
            let values = function.params().iter().copied().zip([0, 0, n, m]).collect();
            let mut machine = Machine { function, id, values, iterations: vec![], events: vec![] };
            machine.region(function.body());
            let seen: BTreeSet<Event> = machine.events.iter().cloned().collect();
            let modelled: BTreeSet<Event> =
                scop.statements.iter().flat_map(|it| predicted(scop, it, &machine)).collect();
            assert!(seen.is_subset(&modelled), "{body} with {n}, {m}");
            assert!(!is_exact || seen == modelled, "{body} with {n}, {m}");
            let conflicts = Conflicts { function, facts, scop, trust: Trust::Proofs };
            check_dependences(&conflicts, &machine.events);
        }
    }
}

#[test]
fn affine_nests_are_modelled_exactly() {
    for body in [
        "if (y < m && x < n) for (int k = 0; k < m; k++) a[y * n + x] += b[k * n + x];",
        "for (int i = 0; i < n; i++) for (int j = i; j <= m; j += 2) a[i * (m + 1) + j] = a[j * (m + 1)];",
        "for (int i = n; i > 0; i--) for (int j = 0; j < m; j++) a[i * m + m - 1 - j] = a[(i - 1) * m + j];",
        "for (int i = 0; i < 2; i++) for (int j = 0; j < n; j++) for (int k = 0; k < m; k++)
             a[(i * n + j) * m + k] = b[4 * k + x];",
        "int i = x; do { a[i / 2] = a[i % 3]; i++; } while (i < n);",
        "for (uint i = 0; i < n; i++) { if (i == 2) continue; a[i >> 1] = b[i & 1]; }",
        "for (size_t i = x; i != 7; i++) if ((uint)(i - 2) < m) a[i] = a[i + 1]; else b[i] = 0;",
        "if (x >= n) return; for (int i = -1; i < min(n, m); i++) a[clamp(x + i, 0, n - 1)] += 1;",
        "global int *p = a + x; for (int i = 0; i < n; i++, p += 2) if (i < 1 || i > m) *p = p[2];",
    ] {
        check(true, body);
    }
}

#[test]
fn branches_on_data_are_over_approximated() {
    check(false, "for (int i = 0; i < n; i++) if (b[i] > i) a[i] = a[i + 1];");
    check(false, "for (int i = 0; i < n; i++) { a[i] = 0; if (b[i] == i) break; a[i + 2] = 1; }");
}
