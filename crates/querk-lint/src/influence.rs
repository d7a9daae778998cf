//! What each value depends on: which ids, which inputs, and whether a run can compute it at all.

use querk_analysis::{Flow, Lattice, LoopInfo, Loops, Tree, fixed_place};
use querk_ir::{
    AtomicOp, ConvertOp, Function, ImageOp, MathOp, Op, Space, Symbol, SymbolKind, Type, Value,
    WorkItem, index_of,
};
use rustc_hash::FxHashMap;

use crate::objects::KernelMemory;
use crate::{Argument, Checked};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        /// One bit for each dimension, as `GROUP` has. A global id has both.
        const LOCAL = 0b111;
        const GROUP = 0b111 << 3;
        /// It is computed from the contents of a buffer or an image, or from a float argument.
        const INDIRECT = 1 << 6;
        /// It is `INDIRECT`, or it uses the counter of a loop whose length depends on such data.
        const DATA = 0b11 << 6;
        /// A run cannot compute it.
        const UNKNOWN = 1 << 8;
        /// It depends on the order in which work-items make their atomic accesses.
        const ATOMIC = 1 << 9;
    }
}

impl Traits {
    pub(crate) fn local(dimension: usize) -> Traits {
        Traits::from_bits_retain(1 << dimension)
    }

    pub(crate) fn group(dimension: usize) -> Traits {
        Traits::from_bits_retain(8 << dimension)
    }
}

/// A set of positions in [`Influences::inputs`]. Inputs 64 apart share a bit, which only makes a
/// value seem to depend on more.
pub(crate) type InputSet = u64;

pub(crate) fn only(input: usize) -> InputSet {
    1 << (input % 64)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Influence {
    pub(crate) traits: Traits,
    /// The inputs that it is computed from.
    pub(crate) inputs: InputSet,
    /// The inputs that decide the length of the loops whose counters it uses.
    pub(crate) extents: InputSet,
    /// The inputs of either kind whose values are given. They are in neither of those sets, since to
    /// the checks they are constants, and serve only to explain a finding.
    pub(crate) given: InputSet,
}

impl Lattice for Influence {
    const NONE: Influence = Influence { traits: Traits::empty(), inputs: 0, extents: 0, given: 0 };

    fn join(self, other: Influence) -> Influence {
        Influence {
            traits: self.traits | other.traits,
            inputs: self.inputs | other.inputs,
            extents: self.extents | other.extents,
            given: self.given | other.given,
        }
    }
}

impl From<Traits> for Influence {
    fn from(traits: Traits) -> Influence {
        Influence { traits, ..Influence::NONE }
    }
}

impl Influence {
    pub(crate) fn has(self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// Whether the launch alone decides it, and nothing that a run has to make up.
    pub(crate) fn is_settled(self) -> bool {
        self.all_inputs() == 0 && !self.has(Traits::DATA)
    }

    pub(crate) fn all_inputs(self) -> InputSet {
        self.inputs | self.extents
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// An integer argument, by position.
    Argument(usize),
    /// An integer at a fixed offset in an object. It is chosen as an argument is.
    Field(usize, i64),
    /// The size of this image, along one axis.
    ImageSize(Value, u8),
    /// Whatever else the objects of this class hold when the kernel starts.
    Contents(usize),
}

pub(crate) struct Influences {
    pub(crate) flow: Flow<Influence>,
    pub(crate) inputs: Vec<Input>,
    /// For each input: its value, if the launch gives that.
    pub(crate) given_values: Vec<Option<u64>>,
    /// For each instruction that gives an input, its position.
    pub(crate) given_by: FxHashMap<Value, usize>,
    /// For each loop's parameter, the loop.
    heads: Vec<Option<Value>>,
}

impl Influences {
    pub(crate) fn of(
        checked: &Checked,
        tree: &Tree,
        loops: &Loops,
        objects: &KernelMemory,
        barriers: &[Value],
        arguments: &[Argument],
    ) -> Influences {
        let function = &checked.function;
        let (mut inputs, mut given_by) = (Vec::new(), FxHashMap::default());
        let mut positions = FxHashMap::default();
        for (value, _) in function.values() {
            let Some(input) = input_of(function, objects, value) else { continue };
            let position = *positions.entry(input).or_insert_with(|| {
                inputs.push(input);
                inputs.len() - 1
            });
            given_by.insert(value, position);
        }
        let given_value = |input: &Input| match *input {
            Input::Argument(at) if let Some(&Argument::Integer(bits)) = arguments.get(at) => {
                (function.ty(function.params()[at]).lanes() == 1).then_some(bits)
            }
            _ => None,
        };
        let given_values: Vec<Option<u64>> = inputs.iter().map(given_value).collect();
        let mut heads = vec![None; function.size()];
        for (construct, parts) in function.loops() {
            for &param in function.label_params(parts.head) {
                heads[index_of(param)] = Some(construct);
            }
        }
        let is_lost = |class: &crate::objects::ObjectClass| class.has_escaped || class.is_unknown;
        let contents = objects.classes.iter().map(|class| {
            let is_fixed = class.spaces.iter().all(|space| space.is_read_only());
            let is_unknown = is_lost(class) && (class.is_unknown || !is_fixed);
            if is_unknown { Traits::UNKNOWN.into() } else { Influence::NONE }
        });
        let mut transfer = Transfer {
            function,
            loops,
            barriers,
            knows_sub_groups: checked.sub_group_size.is_some(),
            objects,
            inputs: &inputs,
            given_values: &given_values,
            given_by: &given_by,
            heads: &heads,
            contents: contents.collect(),
            changed_class: None,
        };
        let flow = Flow::solve_with_state(function, tree, |known, value, outdated| {
            let influence = transfer.apply(known, value);
            if let Some(class) = transfer.changed_class.take() {
                outdated
                    .extend(objects.classes[class].sites.iter().map(|&it| objects.sites[it].value));
            }
            influence
        });
        Influences { flow, inputs, given_values, given_by, heads }
    }

    pub(crate) fn of_value(&self, value: Value) -> Influence {
        operand(&self.flow, &self.heads, value)
    }
}

fn operand(flow: &Flow<Influence>, heads: &[Option<Value>], value: Value) -> Influence {
    let own = flow.of_value(value);
    let Some(construct) = heads[index_of(value)] else { return own };
    let trips = flow.of_trips(construct);
    own.join(Influence {
        traits: trips.traits & (Traits::DATA - Traits::INDIRECT),
        inputs: 0,
        extents: trips.all_inputs(),
        given: trips.given,
    })
}

fn input_of(function: &Function, objects: &KernelMemory, value: Value) -> Option<Input> {
    let (ty, args) = (function.ty(value), function.args(value));
    let is_integer = ty.is_int() || ty.is_bool();
    match function.op(value) {
        Op::Param if is_integer => {
            function.params().binary_search(&value).ok().map(Input::Argument)
        }
        Op::Image(ImageOp::Size) if ty.lanes() == 1 => Some(Input::ImageSize(args[0], 0)),
        Op::Extract(axis) if function.op(args[0]) == Op::Image(ImageOp::Size) => {
            Some(Input::ImageSize(function.args(args[0])[0], axis))
        }
        Op::Load(_) => {
            let class = objects.class_of(args[0])?;
            objects.classes[class].has_input.then_some(())?;
            let field = fixed_place(function, args[0])
                .filter(|_| is_integer && !objects.classes[class].is_written)
                .and_then(|(base, offset)| Some(Input::Field(objects.based_at(base)?, offset)));
            Some(field.unwrap_or(Input::Contents(class)))
        }
        _ => None,
    }
}

/// The driver's operation that one of the library's functions computes more exactly.
pub(crate) fn library_operation(callee: &Symbol) -> Option<MathOp> {
    let SymbolKind::Library { name, .. } = callee.kind() else { return None };
    MathOp::from_name(name)
}

struct Transfer<'a> {
    function: &'a Function,
    loops: &'a Loops,
    barriers: &'a [Value],
    /// The kernel settles the size of its sub-groups.
    knows_sub_groups: bool,
    objects: &'a KernelMemory,
    inputs: &'a [Input],
    given_values: &'a [Option<u64>],
    given_by: &'a FxHashMap<Value, usize>,
    heads: &'a [Option<Value>],
    /// What has been stored in each class.
    contents: Vec<Influence>,
    /// The class whose contents the last instruction changed, so that its loads are out of date.
    changed_class: Option<usize>,
}

impl Transfer<'_> {
    fn apply(&mut self, known: &Flow<Influence>, value: Value) -> Influence {
        let (function, args) = (self.function, self.function.args(value));
        let operands = args.iter().map(|&arg| operand(known, self.heads, arg));
        let operands = operands.fold(Influence::NONE, Influence::join);
        let with = |traits: Traits| operands.join(traits.into());
        let unknown = with(Traits::UNKNOWN);
        let given = |input: usize| match self.given_values[input] {
            Some(_) => Influence { given: only(input), ..Influence::NONE },
            None => Influence { inputs: only(input), ..Influence::NONE },
        };
        match function.op(value) {
            Op::Load(_) if self.objects.is_pointer_field(value) => Influence::NONE,
            Op::Load(access) => self.load(value, operands, access.volatile),
            _ if let Some(&input) = self.given_by.get(&value) => given(input),
            Op::Param if function.ty(value).is_float() => Traits::DATA.into(),
            Op::Extract(lane) if let Op::WorkItem(fact) = function.op(args[0]) => {
                of_work_item(fact, lane.into()..usize::from(lane) + 1)
            }
            Op::WorkItem(WorkItem::SubGroupId | WorkItem::SubGroupLocalId)
                if self.knows_sub_groups =>
            {
                Traits::LOCAL.into()
            }
            Op::WorkItem(WorkItem::SubGroupCount) if self.knows_sub_groups => Influence::NONE,
            Op::WorkItem(fact) => of_work_item(fact, 0..3),
            Op::Store(_) | Op::Zero { .. } => self.store(known, value, operands),
            Op::Copy { .. } => self.store(known, value, unknown),
            Op::Atomic(op, _) => self.atomic(known, value, op, with(Traits::DATA | Traits::ATOMIC)),
            Op::Image(ImageOp::Sample(_) | ImageOp::Read(_) | ImageOp::Size) => {
                Influence::from(operands.traits | Traits::DATA)
            }
            Op::Call(callee) if library_operation(function.symbol(callee)).is_some() => operands,
            Op::Convert(ConvertOp::PtrToInt | ConvertOp::IntToPtr) => unknown,
            Op::Call(_) | Op::SubGroup(_) | Op::Opaque(..) | Op::Image(_) => unknown,
            Op::PrintfCapacity | Op::FormatId(_) => unknown,
            _ => operands,
        }
    }

    fn load(&self, value: Value, address: Influence, is_volatile: bool) -> Influence {
        let Some(class) = self.objects.class_of(self.function.args(value)[0]) else {
            return Traits::UNKNOWN.into();
        };
        let is_flag = is_volatile
            && self.objects.classes[class].is_written
            && self.objects.lives_in(class, Space::Global);
        let mut loaded = match self.given_by.get(&value).map(|&at| (self.inputs[at], only(at))) {
            Some((Input::Contents(_), inputs)) => {
                Influence { traits: address.traits | Traits::DATA, inputs, ..Influence::NONE }
            }
            Some((_, inputs)) => Influence { inputs, ..Influence::NONE },
            None => address,
        };
        if is_flag {
            loaded.traits |= Traits::UNKNOWN | Traits::ATOMIC;
        } else if !matches!(self.function.ty(value), Type::Num(..)) {
            loaded.traits |= Traits::UNKNOWN;
        }
        loaded.join(self.contents[class])
    }

    /// A run can compute an atomic that counts. It cannot compute a lock or a flag, since its
    /// work-items go in step and so cannot wait for one another.
    fn atomic(
        &mut self,
        known: &Flow<Influence>,
        value: Value,
        op: AtomicOp,
        mut result: Influence,
    ) -> Influence {
        let is_counting = !matches!(
            op,
            AtomicOp::FAdd | AtomicOp::Exchange | AtomicOp::CompareExchange | AtomicOp::Load
        );
        result.traits.set(Traits::UNKNOWN, result.has(Traits::UNKNOWN) || !is_counting);
        result = self.store(known, value, result);
        let class = self.objects.class_of(self.function.args(value)[0]);
        // A loop without a barrier may be waiting for the counter, as a lock does.
        let has_barrier = |info: &LoopInfo| info.contains_any(self.barriers);
        match class.filter(|_| self.loops.around(value).is_none_or(has_barrier)) {
            Some(class) => result.join(self.contents[class]),
            None => result.join(Traits::UNKNOWN.into()),
        }
    }

    fn store(&mut self, known: &Flow<Influence>, value: Value, mut stored: Influence) -> Influence {
        let control = known.of_control(value);
        stored.traits |= control.traits - Traits::LOCAL - Traits::GROUP;
        stored.extents |= control.all_inputs();
        if let Some(class) = self.objects.class_of(self.function.args(value)[0]) {
            let before = self.contents[class];
            self.contents[class] = before.join(stored);
            self.changed_class = (self.contents[class] != before).then_some(class);
        }
        stored
    }
}

fn of_work_item(fact: WorkItem, dimensions: std::ops::Range<usize>) -> Influence {
    use WorkItem::*;
    let traits = dimensions.map(|dimension| match fact {
        GlobalId => Traits::local(dimension) | Traits::group(dimension),
        LocalId => Traits::local(dimension),
        GroupId => Traits::group(dimension),
        GlobalSize | LocalSize | EnqueuedLocalSize | GroupCount | GlobalOffset | WorkDim => {
            Traits::empty()
        }
        // How a group falls into sub-groups is otherwise the device's choice.
        _ => Traits::UNKNOWN,
    });
    traits.collect::<Traits>().into()
}
