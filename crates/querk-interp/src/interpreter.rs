//! Starts a launch: gives its variables and arguments their memory, and runs each group.

mod access;
mod arguments;
mod compute;
mod control;
mod faults;
mod frame;
mod images;
mod sub_groups;

use std::sync::Arc;

use querk_ir::{Function, Global, Kernel, PrintfFormat, Program, Space, Symbol, Type};
use rustc_hash::FxHashMap;

use self::arguments::BoundArgument;
pub(crate) use self::faults::{Place, Step};
use self::faults::{Reported, UndefinedRead};
use self::frame::CallFrame;
use crate::dispatch::Group;
use crate::{AllocationId, DeviceMemory, Dispatch, Hooks, ItemIndex, KernelArg, MemoryContents};
use crate::{LaunchError, Object, Trap};

/// The least that OpenCL lets a device's `printf` buffer be.
const PRINTF_BYTES: usize = 1 << 20;

/// What a launch printed, in the layout that a host decodes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PrintfOutput {
    /// A format's id is its position here.
    pub formats: Vec<PrintfFormat>,
    /// Empty if the kernel has no `printf`.
    pub buffer: MemoryContents,
}

/// Runs the program's last function as `kernel`. After a trap, memory is as the launch left it.
pub fn launch(
    kernel: &Kernel,
    program: &Program,
    dispatch: Dispatch,
    args: &[KernelArg],
    memory: &mut DeviceMemory,
    hooks: &mut dyn Hooks,
) -> Result<PrintfOutput, LaunchError> {
    dispatch.check()?;
    arguments::check(kernel, args, memory)?;
    add_variables(program, memory);
    memory.scoped(|memory| {
        let mut instructions = program.functions.values().flat_map(|function| function.values());
        let prints = instructions.any(|(_, inst)| inst.op == querk_ir::Op::PrintfBuffer);
        // Room that no kernel has written must hold no valid id, or it could be taken for a record.
        let mut room = vec![u8::MAX; if prints { PRINTF_BYTES } else { 0 }];
        room.iter_mut().take(4).for_each(|count| *count = 0);
        let mut launch = LaunchState {
            program,
            arguments: arguments::bind(program.entry(), args, memory),
            printf_buffer: memory.add_buffer(room),
            formats: Vec::new(),
            steps_left: dispatch.max_steps,
            frames: FxHashMap::default(),
            reported: Reported::default(),
        };
        for group in dispatch.groups() {
            hooks.begin_group(group.id);
            memory.scoped(|memory| {
                let mut interpreter = Interpreter {
                    local_variables: add_local_variables(program, &dispatch, memory),
                    launch: &mut launch,
                    group,
                    memory,
                    hooks,
                    iterations: Vec::new(),
                    calls: Vec::new(),
                    undefined_reads: Vec::new(),
                    last_barrier: None,
                };
                interpreter.run_group().map_err(|Stop { trap, item, step }| {
                    let trace = step.trace(&interpreter.calls);
                    LaunchError::Trapped { trap, global_id: group.global_id(item), trace }
                })
            })?;
        }
        let buffer = memory.contents(launch.printf_buffer).clone();
        Ok(PrintfOutput { formats: launch.formats, buffer })
    })
}

/// Gives memory to each program-scope variable that no earlier launch has used.
fn add_variables(program: &Program, memory: &mut DeviceMemory) {
    let is_new = |(name, global): &(&Symbol, &Arc<Global>)| {
        global.space != Space::Local && !memory.variables.0.contains_key(*name)
    };
    let new: Vec<_> = program.globals.iter().filter(is_new).collect();
    for &(name, global) in &new {
        let id = memory.allocate(
            global.space,
            MemoryContents::undefined(global.size as usize),
            variable(name),
        );
        memory.variables.0.insert(name.clone(), id);
    }
    // Only now does every variable that an initialiser may point to have an address.
    let pointer_bytes = program.entry().signature.pointer_bytes;
    for (name, global) in new.into_iter().filter(|(_, global)| global.bytes.is_some()) {
        let address_of = |target: &Symbol| memory.address(memory.variables.0[target]);
        let mut bytes = global.initial_bytes(pointer_bytes, address_of);
        bytes.resize(global.size as usize, 0);
        memory.get_mut(memory.variables.0[name]).contents = MemoryContents::known(bytes);
    }
}

fn variable(name: &Symbol) -> Option<Arc<Object>> {
    Some(Arc::new(Object::Variable(name.clone())))
}

fn add_local_variables<'a>(
    program: &'a Program,
    dispatch: &Dispatch,
    memory: &mut DeviceMemory,
) -> FxHashMap<&'a Symbol, AllocationId> {
    let mut allocate = |name, size: u32| {
        memory.allocate(Space::Local, MemoryContents::undefined(size as usize), variable(name))
    };
    // Every `extern __shared__` array is a view of the same bytes.
    let mut dynamic = None;
    let local = program.globals.iter().filter(|(_, global)| global.space == Space::Local);
    let place = |(name, global): (&'a Symbol, &Arc<Global>)| match global.is_dynamic_shared() {
        true => {
            (name, *dynamic.get_or_insert_with(|| allocate(name, dispatch.dynamic_shared_bytes)))
        }
        false => (name, allocate(name, global.size)),
    };
    local.map(place).collect()
}

/// A trap on its way out through the calls that led to it.
struct Stop<'a> {
    trap: Trap,
    item: ItemIndex,
    step: Step<'a>,
}

type Running<'a, T = ()> = Result<T, Stop<'a>>;

/// What the groups of a launch share.
struct LaunchState<'a> {
    program: &'a Program,
    arguments: Vec<BoundArgument>,
    printf_buffer: AllocationId,
    formats: Vec<PrintfFormat>,
    steps_left: u64,
    /// Those that no call is using. Every group has its `local` variables at the same addresses, so
    /// their constants stay good.
    frames: FxHashMap<&'a Symbol, Box<CallFrame<'a>>>,
    reported: Reported,
}

/// Runs one work-group.
struct Interpreter<'a, 'g> {
    launch: &'g mut LaunchState<'a>,
    group: Group,
    memory: &'g mut DeviceMemory,
    hooks: &'g mut dyn Hooks,
    local_variables: FxHashMap<&'a Symbol, AllocationId>,
    /// See [`crate::MemoryEvent::iterations`].
    iterations: Vec<u64>,
    /// Each call that the group has made, also those that have returned.
    calls: Vec<Step<'a>>,
    undefined_reads: Vec<UndefinedRead<'a>>,
    /// The last barrier that part of the group missed, with those who came to it, in order.
    last_barrier: Option<(Step<'a>, Vec<ItemIndex>)>,
}

impl<'a> Interpreter<'a, '_> {
    fn run_group(&mut self) -> Running<'a> {
        let function = self.launch.program.entry();
        let everyone: Vec<ItemIndex> = (0..self.group.item_count()).collect();
        let mut frame = self.take_frame(function, None);
        for (&param, argument) in function.params().iter().zip(&self.launch.arguments) {
            let mut words = argument.words(self.memory);
            for &item in &everyone {
                // Each work-item may change its own copy of a struct.
                if function.ty(param) == Type::Ptr(Space::Private) && item > 0 {
                    words = argument.words(self.memory);
                }
                frame.set(param, item, &words);
            }
        }
        let step = frame.step(function.list(function.body())[0]);
        self.check_addresses(function).map_err(|trap| Stop { trap, item: 0, step })?;
        self.region(&mut frame, function.body(), everyone)?;
        self.give_back(frame);
        Ok(())
    }

    fn take_frame(&mut self, function: &'a Function, call: Option<usize>) -> Box<CallFrame<'a>> {
        let address_of = |name: &Symbol| {
            let local = self.local_variables.get(name);
            self.memory.pointer_to(*local.unwrap_or_else(|| &self.memory.variables.0[name]))
        };
        // A frame that has been used holds the values of earlier calls, which only `leave` could see.
        let used =
            self.launch.frames.remove(function.name()).filter(|_| !self.hooks.watches_returns());
        let item_count = self.group.dispatch.local_size.iter().product();
        let mut frame =
            used.unwrap_or_else(|| Box::new(CallFrame::new(function, item_count, address_of)));
        frame.call = call;
        frame
    }

    fn give_back(&mut self, mut frame: Box<CallFrame<'a>>) {
        frame.allocations.drain().for_each(|(_, id)| self.memory.free(id));
        frame.results.clear();
        self.launch.frames.insert(frame.function.name(), frame);
    }

    fn check_addresses(&self, function: &Function) -> Result<(), Trap> {
        let fits = self.memory.end() <= frame::address_type(function).mask();
        if fits { Ok(()) } else { Err(Trap::OutOfAddresses) }
    }
}
