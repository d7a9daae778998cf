//! Turns private memory into SSA values, and loads of constant data into constants.
//!
//! An allocation is promoted if it is only loaded and stored at constant offsets. Its bytes are
//! cut into cells so that every access covers whole cells, which handles structs, arrays and unions
//! alike. A cell that a construct assigns becomes a parameter of that construct's labels.

mod cells;
mod uses;

use querk_ir::{
    Builder, Construct, ConstructId, Definitions, Function, Label, Op, Rebuild, Rewrite, Space,
    Type, Value, Values, index_of, rewrite,
};
use smallvec::SmallVec;

use self::uses::{AccessFate, PrivateMemory};
use crate::{OptimizationLevel, verified};

/// Promoting a pointer can reveal what it points to, and so on, one level a round.
const MAX_ROUNDS: usize = 6;

pub fn promote(
    function: &Function,
    definitions: &dyn Definitions,
    level: OptimizationLevel,
) -> Function {
    let mut promoted = run(function, PrivateMemory::of(function, level), definitions);
    for _ in 1..MAX_ROUNDS {
        let memory = PrivateMemory::of(&promoted, level);
        if !memory.has_gain() {
            break;
        }
        promoted = run(&promoted, memory, definitions);
    }
    promoted
}

/// A quick test for whether the function has any private memory or constant data.
pub(crate) fn may_help(function: &Function) -> bool {
    function.values().any(|(_, inst)| match inst.op {
        Op::Alloca { .. } => true,
        Op::Global(_) => inst.ty == Type::Ptr(Space::Constant),
        _ => false,
    })
}

fn run(function: &Function, memory: PrivateMemory, definitions: &dyn Definitions) -> Function {
    let mut promoter = Promoter {
        definitions,
        current: vec![None; memory.cells.len()],
        memory,
        carried: vec![Cells::new(); function.label_count()],
        open: Vec::new(),
    };
    verified("promotion", rewrite(function, &mut promoter))
}

type Cells = SmallVec<[u32; 4]>;

struct Promoter<'a> {
    definitions: &'a dyn Definitions,
    memory: PrivateMemory,
    /// Each cell's value at this point; none if it is undefined.
    current: Vec<Option<Value>>,
    /// The cells that follow each label's own parameters.
    carried: Vec<Cells>,
    open: Vec<OpenConstruct>,
}

struct OpenConstruct {
    /// The cells that it assigns, with their values on entry.
    assigned: SmallVec<[(u32, Option<Value>); 4]>,
    /// Those of them that nothing reads afterwards.
    dropped: Cells,
    /// The position of the innermost loop that is or holds this construct.
    loop_start: Option<usize>,
}

impl Promoter<'_> {
    fn read(&self, builder: &mut Builder, cell: u32) -> Value {
        let cell = cell as usize;
        self.current[cell].unwrap_or_else(|| builder.undef(self.memory.cells[cell].ty))
    }

    fn load_constant(&self, cx: &mut Rebuild<'_>, load: Value) -> Option<Value> {
        let pointer = cx.value(cx.from.args(load)[0]);
        let (base, offset) = match (cx.to.op(pointer), cx.to.args(pointer)) {
            (Op::PtrAdd { stride: 1, .. }, &[base, offset]) => {
                (base, cx.to.signed_constant(offset)?)
            }
            _ => (pointer, 0),
        };
        let (Op::Global(name), Type::Ptr(Space::Constant)) = (cx.to.op(base), cx.to.ty(base))
        else {
            return None;
        };
        let global = self.definitions.global(cx.to.symbol(name))?;
        let ty = cx.from.ty(load);
        let Type::Num(scalar, lanes) = ty else { return None };
        let offset = u32::try_from(offset).ok()?;
        if offset.checked_add(ty.bytes(0))? > global.size || !global.relocations.is_empty() {
            return None;
        }
        let lanes: Values = (0..u32::from(lanes))
            .map(|lane| global.read(offset + lane * scalar.bytes(), scalar.bytes()))
            .map(|bits| cx.to.int(ty.lane(), bits))
            .collect();
        Some(cx.to.vector(&lanes))
    }
}

impl Rewrite for Promoter<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let op = cx.from.op(value);
        let cells = match self.memory.use_at(value) {
            AccessFate::Cells(cells) => cells,
            AccessFate::Dropped => return,
            AccessFate::Kept => {
                let is_load = matches!(op, Op::Load(access) if !access.volatile);
                match is_load.then(|| self.load_constant(cx, value)).flatten() {
                    Some(constant) => cx.bind(value, constant),
                    None => _ = cx.copy(value),
                }
                return;
            }
        };
        if let Op::Load(_) = op {
            let pieces: Values = cells.map(|cell| self.read(cx.to, cell)).collect();
            let loaded = cx.to.assemble(&pieces, cx.from.ty(value));
            return cx.bind(value, loaded);
        }
        let stored = cx.from.args(value).get(1).map(|&stored| cx.value(stored));
        for cell in cells.clone() {
            let cells::Cell { offset, ty, .. } = self.memory.cells[cell as usize];
            let offset = offset - self.memory.cells[cells.start as usize].offset;
            self.current[cell as usize] = Some(match stored {
                Some(stored) => cx.to.slice(&[stored], offset, ty),
                None => cx.to.int(ty, 0),
            });
        }
    }

    fn send(&mut self, cx: &mut Rebuild<'_>, jump: Value) -> Values {
        let mut values = cx.args(jump);
        let carried = &self.carried[index_of(cx.from.target(jump))];
        values.extend(carried.iter().map(|&cell| self.read(cx.to, cell)));
        values
    }

    fn receive(&mut self, cx: &mut Rebuild<'_>, label: Label, values: &[Value]) {
        let params = cx.from.label_params(label);
        cx.bind_all(params, values);
        for (&cell, &value) in self.carried[index_of(label)].iter().zip(&values[params.len()..]) {
            self.current[cell as usize] = Some(value);
        }
    }

    fn before_construct(&mut self, cx: &mut Rebuild<'_>, id: ConstructId) {
        let construct = cx.from.construct(id);
        let span = self.memory.spans[index_of(id)].clone();
        let assigned = self.memory.assigned_within(&span);
        let outer_loop = self.open.last().and_then(|outer| outer.loop_start);
        let (kept, dropped) = assigned.iter().copied().partition(|&cell| {
            let cell = &self.memory.cells[cell as usize];
            cell.last_read >= span.end || outer_loop.is_some_and(|start| start > cell.declared)
        });
        self.carried[index_of(construct.exit())] = kept;
        for entry in construct.entries() {
            self.carried[index_of(cx.from.target(entry))].clone_from(&assigned);
        }
        let mut loop_start = outer_loop;
        if let Construct::Loop(repeated) = construct {
            self.carried[index_of(repeated.next)].clone_from(&assigned);
            loop_start = Some(span.start);
        }
        let assigned = assigned.iter().map(|&cell| (cell, self.current[cell as usize])).collect();
        self.open.push(OpenConstruct { assigned, dropped, loop_start });
    }

    fn before_arm(&mut self, _: &mut Rebuild<'_>, _: ConstructId) {
        for &(cell, value) in &self.open.last().expect("a construct is open").assigned {
            self.current[cell as usize] = value;
        }
    }

    fn after_construct(&mut self, _: &mut Rebuild<'_>, _: ConstructId) {
        for cell in self.open.pop().expect("a construct is open").dropped {
            self.current[cell as usize] = None;
        }
    }
}
