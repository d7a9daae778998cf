//! Each block calls a function that is named after it, and branches on the result.

use expect_test::expect;
use querk_ir::{
    Blocks, Branch, Builder, Construct, Function, Inlining, Label, Op, Signature, Type, Value,
    ValueList, index_of, structurize, verify,
};

struct Calls<'a> {
    builder: Builder,
    graph: &'a [Branch],
}

impl Blocks for Calls<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn emit(&mut self, block: usize) -> Option<Value> {
        let ty = match self.graph[block] {
            Branch::If { .. } => Type::BOOL,
            Branch::Switch { .. } => Type::I32,
            Branch::Stop | Branch::Goto(_) => Type::Void,
        };
        let result = self.builder.call(&block.to_string().into(), ty, &[]);
        if self.graph[block] == Branch::Stop {
            self.builder.ret(None);
        }
        (ty != Type::Void).then_some(result)
    }
}

fn structured(graph: &[Branch]) -> Function {
    let signature = Signature {
        name: "f".into(),
        result: Type::Void,
        inlining: Inlining::Auto,
        pointer_bytes: 4,
    };
    let mut calls = Calls { builder: Builder::new(signature), graph };
    structurize(graph, &mut calls);
    let function = calls.builder.finish();
    assert_eq!(verify(&function), Ok(()), "{graph:?}");
    function
}

#[test]
fn code_after_a_loop_stays_after_it() {
    let graph = [Branch::If { then: 1, otherwise: 2 }, Branch::Goto(0), Branch::Stop];
    expect![[r#"
        fn @f() {
          loop ^1 {
            %0: bool = call @0()
            %1: bool = xor %0, true:bool
            if %1 {
              jump ^0
            } else {
              jump ^2
            } ^2
            call @1()
            jump ^3
          } continuing ^3 {
            jump ^1
          } ^0
          call @2()
          return
        }
    "#]]
    .assert_eq(&structured(&graph).to_string());
}

#[test]
fn a_cycle_with_two_entries_gets_a_dispatch_variable() {
    let graph = [
        Branch::If { then: 1, otherwise: 2 },
        Branch::Goto(2),
        Branch::If { then: 1, otherwise: 3 },
        Branch::Stop,
    ];
    expect![[r#"
        fn @f() {
          %0: ptr.private = alloca[4 4]
          %1: bool = call @0()
          if %1 {
            store[4] %0, 0:i32
            jump ^0
          } else {
            store[4] %0, 1:i32
            jump ^0
          } ^0
          loop ^2 {
            %2: i32 = load[4] %0
            switch %2 {
              case 0 {
                call @1()
                store[4] %0, 1:i32
                jump ^4
              }
              default {
                %3: bool = call @2()
                if %3 {
                  store[4] %0, 0:i32
                  jump ^4
                } else {
                  jump ^5
                } ^5
                jump ^1
              }
            } ^3
            unreachable
          } continuing ^4 {
            jump ^2
          } ^1
          call @3()
          return
        }
    "#]]
    .assert_eq(&structured(&graph).to_string());
}

const STEPS: usize = 60;

/// The outcome of the branch at the given step of a walk.
fn choice(graph: &[Branch], block: usize, seed: u64, step: usize) -> u64 {
    let choices = if matches!(graph[block], Branch::If { .. }) { 2 } else { 4 };
    fastrand::Rng::with_seed(seed * 1000 + step as u64).u64(0..choices)
}

fn walk_graph(graph: &[Branch], seed: u64) -> Vec<usize> {
    let mut path = vec![0];
    while path.len() < STEPS {
        let block = path[path.len() - 1];
        let choice = choice(graph, block, seed, path.len());
        path.push(match graph[block] {
            Branch::Stop => break,
            Branch::Goto(target) => target,
            Branch::If { then, otherwise } => [otherwise, then][choice as usize],
            Branch::Switch { ref cases, default } => {
                cases.get(choice as usize).map_or(default, |case| case.1)
            }
        });
    }
    path
}

/// Runs the few kinds of instruction that these functions have.
struct Walker<'a> {
    function: &'a Function,
    graph: &'a [Branch],
    seed: u64,
    path: Vec<usize>,
    values: Vec<u64>,
    dispatch: u64,
}

impl Walker<'_> {
    fn operand(&self, inst: Value, at: usize) -> u64 {
        let arg = self.function.args(inst)[at];
        self.function.constant(arg).unwrap_or(self.values[index_of(arg)])
    }

    /// The label that the region leaves by; none once the walk is over.
    fn region(&mut self, region: ValueList) -> Option<Label> {
        for &inst in self.function.list(region) {
            match self.function.op(inst) {
                Op::Call(_) if self.path.len() == STEPS => return None,
                Op::Call(name) => {
                    let block = self.function.symbol(name).parse().unwrap();
                    self.path.push(block);
                    self.values[index_of(inst)] =
                        choice(self.graph, block, self.seed, self.path.len());
                }
                Op::Alloca { .. } => {}
                Op::Store(_) => self.dispatch = self.operand(inst, 1),
                Op::Load(_) => self.values[index_of(inst)] = self.dispatch,
                Op::Binary(..) => self.values[index_of(inst)] = self.operand(inst, 0) ^ 1,
                Op::Construct(id) => {
                    let construct = self.function.construct(id);
                    let label = self.construct(inst, construct)?;
                    if label != construct.exit() {
                        return Some(label);
                    }
                }
                Op::Jump(label) => return Some(label),
                Op::Return => return None,
                other => panic!("reached {other:?}"),
            }
        }
        unreachable!("a region has a terminator")
    }

    fn construct(&mut self, inst: Value, construct: &Construct) -> Option<Label> {
        match construct {
            Construct::Block { body, .. } => self.region(*body),
            Construct::If { then, otherwise, .. } => {
                self.region([*otherwise, *then][self.operand(inst, 0) as usize])
            }
            Construct::Switch { arms, .. } => {
                let chosen = arms.iter().find(|arm| arm.cases.contains(&self.operand(inst, 0)));
                self.region(chosen.or(arms.iter().find(|arm| arm.cases.is_empty()))?.body)
            }
            Construct::Loop(repeated) => loop {
                let label = self.region(repeated.body)?;
                if label != repeated.next {
                    return Some(label);
                }
                self.region(repeated.continuing)?;
            },
        }
    }
}

#[test]
fn random_graphs_take_the_same_paths() {
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = random.usize(1..14);
        let mut branch = |_| {
            let [a, b, c, d] = [(); 4].map(|()| random.usize(0..size));
            match random.u8(0..12) {
                0 => Branch::Stop,
                1..4 => Branch::Goto(a),
                4..6 => Branch::Switch { cases: vec![(0, a), (1, b), (2, c)], default: d },
                _ => Branch::If { then: a, otherwise: b },
            }
        };
        let graph: Vec<Branch> = (0..size).map(&mut branch).collect();
        let function = &structured(&graph);
        let values = vec![0; function.size()];
        let mut walker =
            Walker { function, graph: &graph, seed, path: vec![], values, dispatch: 0 };
        walker.region(function.body());
        assert_eq!(walker.path, walk_graph(&graph, seed), "{graph:?}\n{function}");
    }
}
