//! Runs one work-item of a kernel on the interpreter, and records its accesses.

use std::collections::HashMap;
use std::sync::Arc;

use querk_interp::{DeviceMemory, Dispatch, Hooks, ItemIndex, KernelArg, MemoryEvent, launch};
use querk_ir::{Function, ParamKind, Value};
use querk_testkit::Lowered;

/// Each buffer holds this many ones.
const BUFFER_WORDS: usize = 1024;

/// One run of a load or a store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Event {
    pub(super) access: Value,
    /// Of the loops around it, outermost first.
    pub(super) iterations: Vec<i64>,
    pub(super) address: i64,
}

pub(super) struct Recording<'a> {
    function: &'a Function,
    pub(super) id: [u32; 2],
    /// What each value was last. One that never ran is missing.
    values: HashMap<Value, u64>,
    /// In the order of time.
    pub(super) events: Vec<Event>,
}

impl<'a> Recording<'a> {
    /// Runs `function` in place of the kernel's own, for the work-item with this global id. `sizes`
    /// go to the integer arguments in turn.
    pub(super) fn of(
        (kernel, program): &Lowered,
        function: &'a Function,
        sizes: &[u64],
        id: [u32; 2],
    ) -> Recording<'a> {
        let (mut memory, mut sizes) = (DeviceMemory::default(), sizes.iter());
        let argument = |kind: ParamKind| match kind {
            ParamKind::Number(ty) => {
                let bits = if ty.is_float() { &1 } else { sizes.next().expect("a size for each") };
                KernelArg::Value(bits.to_le_bytes()[..ty.bytes(0) as usize].into())
            }
            _ => KernelArg::Memory(memory.add_buffer(1u32.to_le_bytes().repeat(BUFFER_WORDS))),
        };
        let args: Vec<_> = kernel.params.iter().map(|param| param.kind).map(argument).collect();
        let mut program = program.clone();
        program.functions[function.name()] = Arc::new(function.clone());
        let dispatch = Dispatch { offset: [id[0], id[1], 0], ..Dispatch::linear(1, 1) };
        let mut recording = Recording { function, id, values: HashMap::new(), events: Vec::new() };
        launch(kernel, &program, dispatch, &args, &mut memory, &mut recording).unwrap();
        recording
    }

    pub(super) fn signed(&self, value: Value) -> i64 {
        self.function.ty(value).scalar().sign_extend(self.address(value) as u64)
    }

    pub(super) fn address(&self, pointer: Value) -> i64 {
        self.values.get(&pointer).map_or(0, |&bits| bits as i64)
    }
}

impl Hooks for Recording<'_> {
    fn access(&mut self, event: &MemoryEvent<'_>) {
        if event.function.name() == self.function.name() {
            let iterations = event.iterations.iter().map(|&count| count as i64).collect();
            let (access, address) = (event.instruction, event.address as i64);
            self.events.push(Event { access, iterations, address });
        }
    }

    fn watches_returns(&self) -> bool {
        true
    }

    fn leave(&mut self, function: &Function, _: ItemIndex, latest: &dyn Fn(Value) -> Option<u64>) {
        let values = function.values().filter_map(|(value, _)| Some((value, latest(value)?)));
        self.values = values.collect();
    }
}
