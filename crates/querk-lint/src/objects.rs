//! The memory that a kernel names, and the instructions that touch it.
//!
//! Objects that one pointer may be into share a *class*. Arguments are taken not to alias.

use std::ops::Range;

use querk_analysis::Tree;
use querk_ir::{
    AtomicOp, AtomicScope, ConvertOp, Function, Op, ParamKind, Space, SymbolKind, Type, Value,
    index_of,
};
use smallvec::SmallVec;

use crate::reach::is_shared;
use crate::{Checked, Owner, TouchKind};

pub(crate) struct Object {
    pub(crate) base: Value,
    pub(crate) space: Space,
    /// Only the host knows that of an argument.
    pub(crate) size: Option<u32>,
    /// The host fills it.
    pub(crate) is_input: bool,
    /// A built-in function's own memory.
    pub(crate) is_internal: bool,
}

#[derive(Default)]
pub(crate) struct Class {
    /// Positions in [`Objects::objects`].
    pub(crate) objects: SmallVec<[usize; 1]>,
    /// Positions in [`Objects::sites`].
    pub(crate) sites: Vec<usize>,
    pub(crate) is_written: bool,
    /// A pointer to it is kept where it cannot be followed, so it may be written unseen.
    pub(crate) has_escaped: bool,
    /// It is given to a callee that was not inlined.
    pub(crate) is_passed: bool,
    /// One of its pointers comes from memory, an integer or a call.
    pub(crate) is_unknown: bool,
    /// A number of bytes that divides the size and the address of every access.
    pub(crate) unit: u32,
}

/// One access of an instruction. A copy has two.
pub(crate) struct Site {
    pub(crate) value: Value,
    pub(crate) pointer: Value,
    pub(crate) kind: TouchKind,
    /// For an atomic, the work-items among which it is one.
    pub(crate) scope: Option<AtomicScope>,
    pub(crate) size: u32,
    pub(crate) class: usize,
}

impl Site {
    /// Whether two work-items surely race if they meet at these sites.
    pub(crate) fn conflicts_with(&self, other: &Site, is_same_group: bool) -> bool {
        let is_exposed = |site: &Site| match site.scope {
            None => true,
            Some(scope) => scope == AtomicScope::WorkGroup && !is_same_group,
        };
        (self.kind.writes() || other.kind.writes()) && (is_exposed(self) || is_exposed(other))
    }
}

pub(crate) struct Objects {
    pub(crate) objects: Vec<Object>,
    pub(crate) classes: Vec<Class>,
    /// In program order.
    pub(crate) sites: Vec<Site>,
    /// For each pointer.
    class_of: Vec<Option<u32>>,
}

impl Objects {
    pub(crate) fn of(checked: &Checked, tree: &Tree) -> Objects {
        let function = &checked.function;
        let (class_of, count) = classify(function, tree);
        let classes = (0..count).map(|_| Class::default()).collect();
        let mut objects = Objects { objects: Vec::new(), classes, sites: Vec::new(), class_of };
        for (value, _) in function.values() {
            objects.add_origin(checked, value);
            objects.add_uses(function, value);
        }
        objects
    }

    pub(crate) fn class_of(&self, pointer: Value) -> Option<usize> {
        self.class_of[index_of(pointer)].map(|class| class as usize)
    }

    /// The object whose address `value` is.
    pub(crate) fn based_at(&self, value: Value) -> Option<usize> {
        self.objects.binary_search_by_key(&value, |object| object.base).ok()
    }

    pub(crate) fn sites_of(&self, value: Value) -> Range<usize> {
        let start = self.sites.partition_point(|site| site.value < value);
        start..start + self.sites[start..].iter().take_while(|site| site.value == value).count()
    }

    pub(crate) fn members(&self, class: usize) -> impl Iterator<Item = &Object> {
        self.classes[class].objects.iter().map(|&object| &self.objects[object])
    }

    /// Whether the class has an object of the user's in this space.
    pub(crate) fn lives_in(&self, class: usize, space: Space) -> bool {
        self.members(class).any(|object| object.space == space && !object.is_internal)
    }

    pub(crate) fn owner(&self, function: &Function, object: usize) -> Owner {
        let base = self.objects[object].base;
        match (function.op(base), function.params().iter().position(|&it| it == base)) {
            (_, Some(position)) => Owner::Parameter(position),
            (Op::Global(name), _) => Owner::Global(function.symbol(name).clone()),
            _ => Owner::Private(function.trace(base)),
        }
    }

    fn add_origin(&mut self, checked: &Checked, value: Value) {
        let function = &checked.function;
        let (Some(class), Type::Ptr(space)) = (self.class_of(value), function.ty(value)) else {
            return;
        };
        let plain = Object { base: value, space, size: None, is_input: false, is_internal: false };
        let object = match function.op(value) {
            Op::Alloca { size, .. } => Object { size: Some(size), ..plain },
            Op::PrintfBuffer => Object { is_internal: true, ..plain },
            Op::Global(name) => {
                let name = function.symbol(name);
                let size = checked.globals.get(name).map(|it| it.size).filter(|&size| size > 0);
                // An earlier launch may have changed a variable in global memory.
                let is_input = space == Space::Global;
                let is_internal =
                    matches!(name.kind(), SymbolKind::Scratch { .. } | SymbolKind::Format { .. });
                Object { size, is_input, is_internal, ..plain }
            }
            Op::Param => {
                let Some(at) = function.params().iter().position(|&it| it == value) else { return };
                let size = match checked.kernel.params[at].kind {
                    ParamKind::Record { size, .. } => Some(size),
                    _ => None,
                };
                Object { size, is_input: space != Space::Local, ..plain }
            }
            Op::PtrAdd { .. } | Op::Select | Op::Convert(ConvertOp::SpaceCast) => return,
            _ => return self.classes[class].is_unknown = true,
        };
        self.classes[class].objects.push(self.objects.len());
        self.objects.push(object);
    }

    fn add_uses(&mut self, function: &Function, value: Value) {
        let args = function.args(value);
        let bytes = |of: Value| function.ty(of).bytes(function.signature.pointer_bytes);
        let scope = if let Op::Atomic(_, scope) = function.op(value) { Some(scope) } else { None };
        let mut add = |operand: usize, kind, size: u32, align: u32| {
            let Some(class) = self.class_of(args[operand]) else { return };
            let facts = &mut self.classes[class];
            facts.sites.push(self.sites.len());
            facts.is_written |= TouchKind::writes(kind);
            facts.unit = 1 << (facts.unit | size | align).trailing_zeros();
            self.sites.push(Site { value, pointer: args[operand], kind, scope, size, class });
        };
        match function.op(value) {
            // Only an unoptimised build has such a load, and flags must not change a finding.
            Op::Load(access) if access.is_kept => {}
            Op::Load(access) => add(0, TouchKind::Read, bytes(value), access.align.into()),
            Op::Store(access) => {
                add(0, TouchKind::Write, bytes(args[1]), access.align.into());
                self.escape(args[1]);
            }
            Op::Zero { size, access } => add(0, TouchKind::Write, size, access.align.into()),
            Op::Copy { size, access } => {
                add(1, TouchKind::Read, size, access.align.into());
                add(0, TouchKind::Write, size, access.align.into());
            }
            Op::Atomic(op, _) => {
                let kind = match op {
                    AtomicOp::Load => TouchKind::AtomicRead,
                    AtomicOp::Exchange => TouchKind::AtomicWrite,
                    _ => TouchKind::AtomicUpdate,
                };
                add(0, kind, bytes(value), bytes(value));
            }
            Op::Convert(ConvertOp::PtrToInt) => self.escape(args[0]),
            Op::Call(_) => {
                for &arg in args {
                    let Some(class) = self.class_of(arg) else { continue };
                    self.classes[class].is_passed = true;
                    // A callee that writes shared memory is inlined, or else ends the run.
                    let space = function.ty(arg).space();
                    let may_be_written = space == Some(Space::Private)
                        || is_shared(space) && function.ty(value).space().is_some()
                        || space == Some(Space::Generic);
                    self.classes[class].has_escaped |= may_be_written;
                }
            }
            _ => {}
        }
    }

    fn escape(&mut self, value: Value) {
        if let Some(class) = self.class_of(value) {
            self.classes[class].has_escaped = true;
        }
    }
}

/// Numbers the sets of pointers that are made from one another. Null is in none.
fn classify(function: &Function, tree: &Tree) -> (Vec<Option<u32>>, u32) {
    let is_pointer = |value: Value| {
        matches!(function.ty(value), Type::Ptr(_))
            && !matches!(function.op(value), Op::Const(_) | Op::Undef)
    };
    let pointers: Vec<Value> =
        function.values().map(|it| it.0).filter(|&it| is_pointer(it)).collect();
    let mut parents: Vec<usize> = (0..function.size()).collect();
    for &pointer in &pointers {
        let is_derived = matches!(
            function.op(pointer),
            Op::PtrAdd { .. } | Op::Select | Op::Convert(ConvertOp::SpaceCast)
        );
        let operands = function.args(pointer).iter().copied().filter(|_| is_derived);
        for source in operands.chain(tree.incoming(function, pointer)).filter(|&it| is_pointer(it))
        {
            let [a, b] = [pointer, source].map(|it| root(&mut parents, index_of(it)));
            parents[a.max(b)] = a.min(b);
        }
    }
    let (mut classes, mut count) = (vec![None; function.size()], 0);
    for pointer in pointers.into_iter().map(index_of) {
        // A root is the first of its set, so it is numbered before the others.
        classes[pointer] = classes[root(&mut parents, pointer)].or_else(|| {
            count += 1;
            Some(count - 1)
        });
    }
    (classes, count)
}

fn root(parents: &mut [usize], mut at: usize) -> usize {
    while parents[at] != at {
        parents[at] = parents[parents[at]];
        at = parents[at];
    }
    at
}

/// The base of a pointer that has only been moved by constants, and its offset in bytes.
pub(crate) fn fixed_place(function: &Function, mut pointer: Value) -> Option<(Value, i64)> {
    let mut offset = 0i64;
    loop {
        let args = function.args(pointer);
        match function.op(pointer) {
            Op::PtrAdd { stride, .. } => {
                let step = function.signed_constant(args[1])?.checked_mul(stride.into())?;
                offset = offset.checked_add(step)?;
            }
            Op::Convert(ConvertOp::SpaceCast) => {}
            _ => return Some((pointer, offset)),
        }
        pointer = args[0];
    }
}
