//! Runs the integer part of a kernel for one work-item, and records its accesses.

use std::collections::HashMap;

use querk_ir::{Construct, Function, Label, List, Op, Type, Value, WorkItem, evaluate};

/// The bits of every float, and of everything that is loaded.
const DATA: u64 = 1;

/// Buffers lie this far apart, so an address also tells which one it is in.
const BUFFER_SPACING: u64 = 1 << 20;

/// One run of a load or a store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Event {
    pub(super) access: Value,
    /// Of the loops around it, outermost first.
    pub(super) iterations: Vec<i64>,
    pub(super) address: i64,
}

pub(super) struct Machine<'a> {
    function: &'a Function,
    pub(super) id: [u64; 2],
    values: HashMap<Value, u64>,
    iterations: Vec<i64>,
    /// In the order of time.
    pub(super) events: Vec<Event>,
}

impl<'a> Machine<'a> {
    /// Runs the work-item with this global id. `sizes` go to the integer arguments in turn.
    pub(super) fn run(function: &'a Function, sizes: &[u64], id: [u64; 2]) -> Machine<'a> {
        let mut sizes = sizes.iter().copied();
        let arguments = function.params().iter().zip(1..).map(|(&param, position)| {
            let argument = match function.ty(param) {
                Type::Num(scalar, _) if scalar.is_float() => DATA,
                Type::Num(..) => sizes.next().expect("there is a size for each integer argument"),
                _ => position * BUFFER_SPACING,
            };
            (param, argument)
        });
        let values = arguments.collect();
        let mut machine = Machine { function, id, values, iterations: vec![], events: vec![] };
        machine.region(function.body());
        machine
    }

    fn get(&self, value: Value) -> u64 {
        self.function.constant(value).or(self.values.get(&value).copied()).unwrap_or(0)
    }

    pub(super) fn signed(&self, value: Value) -> i64 {
        self.function.ty(value).scalar().sign_extend(self.get(value))
    }

    pub(super) fn address(&self, pointer: Value) -> i64 {
        self.get(pointer) as i64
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
                    let (iterations, address) = (self.iterations.clone(), self.address(args[0]));
                    self.events.push(Event { access: value, iterations, address });
                    DATA
                }
                Op::PtrAdd { stride, .. } => {
                    self.get(args[0]).wrapping_add_signed(self.signed(args[1]) * i64::from(stride))
                }
                Op::Extract(lane) => self.id[usize::from(lane)],
                Op::Select => self.get(args[if self.get(args[0]) != 0 { 1 } else { 2 }]),
                Op::WorkItem(WorkItem::GlobalId) => 0,
                Op::Return => return None,
                _ if function.ty(value).scalar().is_float() => DATA,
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
