//! Starts a launch: gives its variables and arguments their memory, and runs each group.

mod access;
mod compute;
mod control;
mod frame;
mod images;
mod sub_groups;

use querk_ir::{Function, Global, Kernel, ParamKind, PrintfFormat, Program, Space, Symbol, Type};
use rustc_hash::FxHashMap;

use self::frame::{CallFrame, LaneWords};
use crate::dispatch::Group;
use crate::memory::lane_places;
use crate::word::Word;
use crate::{AllocationId, DeviceMemory, Dispatch, Hooks, ItemIndex, KernelArg, MemoryContents};
use crate::{LaunchError, Trap};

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
    check_arguments(kernel, args, memory)?;
    add_variables(program, memory);
    memory.scoped(|memory| {
        let mut instructions = program.functions.values().flat_map(|function| function.values());
        let prints = instructions.any(|(_, inst)| inst.op == querk_ir::Op::PrintfBuffer);
        let printf_buffer = memory.add_buffer(vec![0; if prints { PRINTF_BYTES } else { 0 }]);
        let (mut formats, mut steps_left) = (Vec::new(), dispatch.max_steps);
        for group in dispatch.groups() {
            hooks.begin_group(group.id);
            memory.scoped(|memory| {
                let mut interpreter = Interpreter {
                    local_variables: add_local_variables(program, &dispatch, memory),
                    program,
                    group,
                    memory,
                    hooks,
                    printf_buffer,
                    formats: &mut formats,
                    steps_left: &mut steps_left,
                    iterations: Vec::new(),
                    at_last_barrier: (0..group.item_count()).collect(),
                };
                interpreter.run_group(args).map_err(|stop| LaunchError::Trapped {
                    trap: stop.trap,
                    global_id: group.global_id(stop.item),
                    trace: stop.trace,
                })
            })?;
        }
        Ok(PrintfOutput { formats, buffer: memory.contents(printf_buffer).clone() })
    })
}

fn check_arguments(
    kernel: &Kernel,
    args: &[KernelArg],
    memory: &DeviceMemory,
) -> Result<(), LaunchError> {
    let (name, count) = (&kernel.name, kernel.params.len());
    if args.len() != count {
        let message = format!("`{name}` takes {count} arguments, and was given {}", args.len());
        return Err(LaunchError::Usage(message));
    }
    let is_image = |id: &AllocationId| memory.get(*id).texels.is_some();
    let suits = |kind: ParamKind, arg: &KernelArg| match (kind, arg) {
        // A vector of three has the size of four.
        (ParamKind::Number(ty), KernelArg::Value(bytes)) => {
            bytes.len() == ty.bytes(0).next_power_of_two() as usize
        }
        (ParamKind::Record { size, .. }, KernelArg::Value(bytes)) => bytes.len() == size as usize,
        (ParamKind::Pointer(Space::Local), _) => matches!(arg, KernelArg::Local(_)),
        (ParamKind::Pointer(_), KernelArg::Memory(id) | KernelArg::Within(id, _)) => !is_image(id),
        (ParamKind::Image(_), KernelArg::Memory(id)) => is_image(id),
        (ParamKind::Pointer(_), KernelArg::Null) => true,
        (ParamKind::Sampler, KernelArg::Sampler(_)) => true,
        _ => false,
    };
    match kernel.params.iter().zip(args).find(|(param, arg)| !suits(param.kind, arg)) {
        None => Ok(()),
        Some((param, _)) => Err(LaunchError::Usage(format!(
            "the argument for `{}` of `{name}` is no `{}`",
            param.name, param.type_name
        ))),
    }
}

/// Gives memory to each program-scope variable that no earlier launch has used.
fn add_variables(program: &Program, memory: &mut DeviceMemory) {
    let is_new = |(name, global): &(&Symbol, &std::sync::Arc<Global>)| {
        global.space != Space::Local && !memory.variables.contains_key(*name)
    };
    let new: Vec<_> = program.globals.iter().filter(is_new).collect();
    for &(name, global) in &new {
        let id = memory.allocate(global.space, MemoryContents::undefined(global.size));
        memory.variables.insert(name.clone(), id);
    }
    // Only now does every variable that an initialiser may point to have an address.
    let pointer_bytes = program.entry().signature.pointer_bytes;
    for (name, global) in new.into_iter().filter(|(_, global)| global.bytes.is_some()) {
        let address_of = |target: &Symbol| memory.address(memory.variables[target]);
        let mut bytes = global.initial_bytes(pointer_bytes, address_of);
        bytes.resize(global.size as usize, 0);
        memory.get_mut(memory.variables[name]).contents = MemoryContents::known(bytes);
    }
}

fn add_local_variables<'a>(
    program: &'a Program,
    dispatch: &Dispatch,
    memory: &mut DeviceMemory,
) -> FxHashMap<&'a Symbol, AllocationId> {
    let mut allocate = |size| memory.allocate(Space::Local, MemoryContents::undefined(size));
    // Every `extern __shared__` array is a view of the same bytes.
    let dynamic = allocate(dispatch.dynamic_shared_bytes);
    let local = program.globals.iter().filter(|(_, global)| global.space == Space::Local);
    local
        .map(|(name, it)| (name, if it.is_dynamic_shared() { dynamic } else { allocate(it.size) }))
        .collect()
}

/// A trap on its way out through the calls that led to it.
struct Stop {
    trap: Trap,
    item: ItemIndex,
    trace: Vec<(Symbol, u32)>,
}

impl Stop {
    fn at(function: &Function, value: querk_ir::Value, item: ItemIndex, trap: Trap) -> Box<Stop> {
        Box::new(Stop { trap, item, trace: function.trace(value) })
    }
}

type Running<T = ()> = Result<T, Box<Stop>>;

/// Runs one work-group.
struct Interpreter<'a> {
    program: &'a Program,
    group: Group,
    memory: &'a mut DeviceMemory,
    hooks: &'a mut dyn Hooks,
    local_variables: FxHashMap<&'a Symbol, AllocationId>,
    printf_buffer: AllocationId,
    formats: &'a mut Vec<PrintfFormat>,
    steps_left: &'a mut u64,
    /// See [`crate::MemoryEvent::iterations`].
    iterations: Vec<u64>,
    /// In order. At first it is the whole group.
    at_last_barrier: Vec<ItemIndex>,
}

impl<'a> Interpreter<'a> {
    fn run_group(&mut self, args: &[KernelArg]) -> Running {
        let function = self.program.entry();
        let everyone: Vec<ItemIndex> = (0..self.group.item_count()).collect();
        let mut frame = self.new_frame(function, &everyone);
        for (&param, arg) in function.params().iter().zip(args) {
            let ty = function.ty(param);
            let mut words = self.argument(ty, arg);
            for &item in &everyone {
                // Each work-item may change its own copy of a struct.
                if ty == Type::Ptr(Space::Private) && item > 0 {
                    words = self.argument(ty, arg);
                }
                frame.set(param, item, &words);
            }
        }
        let first = function.list(function.body())[0];
        self.check_addresses(function).map_err(|trap| Stop::at(function, first, 0, trap))?;
        self.run_function(&mut frame, everyone)
    }

    fn argument(&mut self, ty: Type, arg: &KernelArg) -> LaneWords {
        let id = match (arg, ty) {
            (KernelArg::Value(bytes), Type::Num(scalar, lanes)) => {
                let contents = MemoryContents::from(&bytes[..]);
                let size = usize::from(lanes) * scalar.bytes() as usize;
                return lane_places(0..size, scalar).map(|place| contents.read(place)).collect();
            }
            (KernelArg::Null, _) => return LaneWords::from_elem(Word::known(0), 1),
            (KernelArg::Sampler(sampler), _) => {
                return LaneWords::from_elem(Word::known(sampler.mask().into()), 1);
            }
            (KernelArg::Value(bytes), _) => {
                let space = ty.space().expect("a struct is passed by a pointer");
                self.memory.allocate(space, MemoryContents::known(bytes.clone()))
            }
            (&KernelArg::Local(size), _) => {
                self.memory.allocate(Space::Local, MemoryContents::undefined(size))
            }
            (&KernelArg::Within(id, offset), _) => {
                let start = self.memory.pointer_to(id);
                return LaneWords::from_elem(
                    Word { bits: start.bits.wrapping_add(offset), ..start },
                    1,
                );
            }
            (&KernelArg::Memory(id), _) => id,
        };
        LaneWords::from_elem(self.memory.pointer_to(id), 1)
    }

    fn new_frame(&self, function: &'a Function, items: &[ItemIndex]) -> CallFrame<'a> {
        let address_of = |name: &Symbol| {
            let id = self.local_variables.get(name).unwrap_or_else(|| &self.memory.variables[name]);
            self.memory.pointer_to(*id)
        };
        CallFrame::new(function, items, address_of)
    }

    fn check_addresses(&self, function: &Function) -> Result<(), Trap> {
        let fits = self.memory.end() <= frame::address_type(function).mask();
        if fits { Ok(()) } else { Err(Trap::OutOfAddresses) }
    }
}
