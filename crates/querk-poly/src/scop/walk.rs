//! Cuts a static control part into statements, and finds the domain and the accesses of each.

use querk_analysis::{Effect, FunctionFacts, LoopInfo, Tree};
use querk_ir::{AtomicOp, Construct, Function, ImageOp, Label, Op, Purity, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::conditions::Iterations;
use super::expressions::Translator;
use super::scalars::canonical;
use super::wrapping::Purpose;
use crate::sets::Fuel;
use crate::{Array, ArrayAccess, Domain, Obstacle, Scop, Statement, SubscriptBounds, TexelAccess};

type LocatedObstacle = (Obstacle, Value);

pub(super) fn walk<'a>(
    translator: Translator<'a>,
    fuel: &'a mut Fuel,
) -> Result<Scop, LocatedObstacle> {
    let items = translator.scop.items.clone();
    let mut walk = ScopWalk {
        function: translator.function,
        facts: translator.facts,
        translator,
        fuel,
        loops: Vec::new(),
        ranks: vec![0],
        is_open: false,
        arrivals: FxHashMap::default(),
        past_tests: FxHashMap::default(),
        computed: FxHashSet::default(),
    };
    let context = if walk.translator.is_kernel() {
        walk.translator.launch()
    } else {
        walk.translator.context()
    };
    walk.region(&items, context)?;
    Ok(walk.translator.scop)
}

/// Whether the instruction may touch memory in ways that no access describes.
pub(super) fn is_opaque(function: &Function, facts: &FunctionFacts, value: Value) -> bool {
    matches!(function.op(value), Op::Call(_) | Op::Opaque(_, Purity::Effect))
        && facts.memory.effect(function, value) == Effect::Other
}

struct ScopWalk<'a> {
    function: &'a Function,
    facts: &'a FunctionFacts,
    translator: Translator<'a>,
    fuel: &'a mut Fuel,
    loops: Vec<Value>,
    /// Those of the next statement or loop.
    ranks: Vec<usize>,
    /// The latest statement can take more instructions.
    is_open: bool,
    /// The union of the domains of the jumps to each label; `None` if it cannot be written down.
    arrivals: FxHashMap<Label, Option<Domain>>,
    /// For a loop's only test: the outcome that goes on, and its domain.
    past_tests: FxHashMap<Value, (bool, Domain)>,
    /// The values that do not follow from counters and from what came before the part.
    computed: FxHashSet<Value>,
}

impl ScopWalk<'_> {
    fn region(&mut self, items: &[Value], mut domain: Domain) -> Result<(), LocatedObstacle> {
        for &value in items {
            let cost = 1 + self.translator.scop.variables.len() / 16;
            self.fuel.spend(cost).ok_or((Obstacle::TooLarge, value))?;
            match self.function.op(value) {
                Op::Construct(id) => {
                    domain = self.construct(value, self.function.construct(id), domain)?;
                }
                Op::Jump(label) => self.jump(value, label, &domain),
                _ if !self.translator.is_kernel()
                    && is_opaque(self.function, self.facts, value) =>
                {
                    return Err((Obstacle::Call, value));
                }
                _ => self.instruction(value, &domain),
            }
        }
        self.is_open = false;
        Ok(())
    }

    /// Returns the domain of what follows.
    fn construct(
        &mut self,
        value: Value,
        construct: &Construct,
        domain: Domain,
    ) -> Result<Domain, LocatedObstacle> {
        let function = self.function;
        for label in function.labels_of(construct) {
            let params = function.label_params(label).iter().copied();
            let scalars = params.filter(|&it| canonical(function, self.facts, it).is_some());
            self.computed.extend(scalars);
        }
        if function.args(value).iter().any(|selector| self.computed.contains(selector)) {
            self.add(value, &domain);
        }
        for entry in construct.entries() {
            self.send(entry, &domain);
        }
        self.is_open = false;
        match construct {
            Construct::Block { body, .. } => self.region(function.list(*body), domain.clone())?,
            Construct::If { then, otherwise, .. } => {
                for (holds, arm) in [(true, then), (false, otherwise)] {
                    let inner = match self.past_tests.get(&value) {
                        Some((goes_on, passed)) if *goes_on == holds => passed.clone(),
                        _ => domain.and(&self.branch(value, holds)),
                    };
                    self.region(function.list(*arm), inner)?;
                }
            }
            Construct::Switch { arms, .. } => {
                for arm in arms {
                    self.region(function.list(arm.body), domain.clone().approximate())?;
                }
            }
            Construct::Loop(_) => {
                self.repeated(self.facts.loops.get(value).expect("it is a loop"), &domain)?;
            }
        }
        let escapes = |inner| self.facts.tree.escapes(function, inner, value);
        let has_escapes = Tree::span(function, value).any(escapes);
        Ok(if has_escapes { self.arrived(construct.exit(), domain) } else { domain })
    }

    /// Where an `if` takes an arm. A loop's test is in its domain already, so whatever is tested
    /// with it is not worth an assumption.
    fn branch(&mut self, construct: Value, holds: bool) -> Domain {
        let assumed_before = self.translator.scop.assumes_no_wrap;
        let domain = self.translator.condition(self.function.args(construct)[0], holds);
        let test = self.facts.loops.around(construct).and_then(|info| info.test);
        if test.is_some_and(|test| test.guard == construct)
            && !self.translator.is_kernel()
            && self.translator.scop.assumes_no_wrap != assumed_before
        {
            self.translator.scop.assumes_no_wrap = false;
            return Domain::unknown();
        }
        domain
    }

    fn arrived(&mut self, label: Label, around: Domain) -> Domain {
        self.arrivals.remove(&label).flatten().unwrap_or_else(|| around.approximate())
    }

    fn repeated(&mut self, info: &LoopInfo, around: &Domain) -> Result<(), LocatedObstacle> {
        let begun = match (self.translator.iterations(info), info.test.filter(|it| it.is_only)) {
            (Ok(Iterations { begun, passed }), Some(test)) => {
                self.past_tests.insert(test.guard, (!test.leaves_if, around.and(&passed)));
                around.and(&begun)
            }
            (Ok(Iterations { begun, .. }), None) => around.and(&begun).approximate(),
            (Err(_), _) if !matches!(self.translator.purpose, Purpose::Reading) => {
                around.and(&self.translator.any_iterations(info))
            }
            (Err(reason), _) => return Err((reason, info.construct)),
        };
        self.loops.push(info.construct);
        self.ranks.push(0);
        self.region(self.function.list(info.parts.body), begun.clone())?;
        let continuing = self.arrived(info.parts.next, begun);
        self.region(self.function.list(info.parts.continuing), continuing)?;
        self.loops.pop();
        self.ranks.pop();
        self.advance();
        Ok(())
    }

    fn advance(&mut self) {
        *self.ranks.last_mut().expect("the part has a rank") += 1;
    }

    fn jump(&mut self, jump: Value, label: Label, domain: &Domain) {
        self.send(jump, domain);
        let owner = self.facts.tree.owner(label);
        let is_exit = self.facts.loops.get(owner).is_some_and(|it| it.parts.exit == label);
        // Beyond its loop, a counter means nothing.
        let leaves_loop = is_exit || self.loops.last().is_some_and(|&inner| inner > owner);
        let so_far = self.arrivals.entry(label).or_insert(Some(Domain::constant(false)));
        *so_far = so_far.as_ref().filter(|_| !leaves_loop).and_then(|it| it.or(domain));
    }

    fn send(&mut self, jump: Value, domain: &Domain) {
        if super::scalars::sent(self.function, self.facts, jump).next().is_some() {
            self.add(jump, domain);
        }
    }

    fn instruction(&mut self, value: Value, domain: &Domain) {
        let (function, args) = (self.function, self.function.args(value));
        let op = function.op(value);
        let is_arithmetic = op.is_speculatable() || matches!(op, Op::Binary(..));
        let is_bookkeeping = match op {
            Op::Alloca { .. } | Op::Unreachable => true,
            Op::Return => args.is_empty(),
            _ => is_arithmetic && !function.ty(value).is_float(),
        };
        if is_bookkeeping && !args.iter().any(|arg| self.computed.contains(arg)) {
            return;
        }
        self.computed.insert(value);
        self.add(value, domain);
        let bytes = |of: Value| function.ty(of).bytes(function.signature.pointer_bytes);
        match op {
            Op::Load(_) | Op::Atomic(AtomicOp::Load, _) => {
                self.access(value, 0, bytes(value), false)
            }
            Op::Store(_) => self.access(value, 0, bytes(args[1]), true),
            Op::Zero { size, .. } => self.access(value, 0, size, true),
            Op::Copy { size, .. } => {
                self.access(value, 1, size, false);
                self.access(value, 0, size, true);
            }
            Op::Atomic(..) => {
                self.access(value, 0, bytes(value), false);
                self.access(value, 0, bytes(value), true);
            }
            Op::Image(op @ (ImageOp::Read(_) | ImageOp::Write(_)))
                if self.translator.is_kernel() =>
            {
                let (image, is_write) = (args[0], matches!(op, ImageOp::Write(_)));
                let coordinates = self.translator.coordinates(args[1]);
                self.statement().texels.push(TexelAccess { value, image, is_write, coordinates });
            }
            _ => {}
        }
        let effect = self.facts.memory.effect(function, value);
        self.is_open &= matches!(effect, Effect::None | Effect::Read);
    }

    fn add(&mut self, value: Value, domain: &Domain) {
        if !self.is_open || self.function.op(value).is_convergent() {
            self.translator.scop.statements.push(Statement {
                values: Vec::new(),
                loops: self.loops.clone(),
                ranks: self.ranks.clone(),
                domain: domain.clone(),
                accesses: Vec::new(),
                scalars: Vec::new(),
                texels: Vec::new(),
            });
            self.advance();
            self.is_open = true;
        }
        self.statement().values.push(value);
    }

    fn statement(&mut self) -> &mut Statement {
        self.translator.scop.statements.last_mut().expect("a statement is open")
    }

    fn access(&mut self, value: Value, operand: usize, size: u32, is_write: bool) {
        let (base, (offset, exact_bits)) =
            self.translator.address(self.function.args(value)[operand]);
        let arrays = &mut self.translator.scop.arrays;
        let array = arrays.iter().position(|array| array.base == base).unwrap_or_else(|| {
            arrays.push(Array { base, element: 1, extents: Vec::new() });
            arrays.len() - 1
        });
        self.statement().accesses.push(ArrayAccess {
            value,
            array,
            is_write,
            offset,
            exact_bits,
            size: size.into(),
            subscripts: Vec::new(),
            layout: SubscriptBounds::Proven,
            reduction: None,
        });
    }
}
