//! The memory that a kernel names, and the instructions that touch it.
//!
//! Objects that one pointer may be into share a *class*: see [`PointerClasses`]. Two arguments are
//! taken to be different memory. An image that can be written is an object in global memory too.

use std::ops::Range;

use querk_analysis::{PointerClasses, PointerSource, Tree, choices_of, fixed_place};
use querk_ir::{
    AtomicOp, AtomicScope, Construct, ConvertOp, Function, ImageAccess, ImageOp, Op, ParamKind,
    Space, SymbolKind, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::pointer_fields::{self, PointerField};
use crate::reach::is_shared;
use crate::{Argument, Checked, Owner, TouchKind};

pub(crate) struct MemoryObject {
    pub(crate) base: Value,
    pub(crate) space: Space,
    /// In bytes. It is unknown for a buffer or a `local` argument, whose size the host chooses.
    pub(crate) size: Option<u32>,
    /// The offsets that the host has made valid, if its launch is known.
    pub(crate) given_range: Option<Range<i64>>,
    /// What it holds when the kernel starts comes from the host.
    pub(crate) is_input: bool,
    /// It belongs to a built-in function such as `printf`, so the user is not told about it.
    pub(crate) is_internal: bool,
    pub(crate) is_image: bool,
}

impl MemoryObject {
    fn plain(base: Value, space: Space) -> MemoryObject {
        let (is_input, is_internal, is_image) = (false, false, false);
        MemoryObject { base, space, size: None, given_range: None, is_input, is_internal, is_image }
    }
}

/// A class may have thousands of objects, so what each access asks about them is summed up here.
#[derive(Default)]
pub(crate) struct ObjectClass {
    /// Positions in [`KernelMemory::objects`].
    pub(crate) objects: SmallVec<[usize; 1]>,
    /// Positions in [`KernelMemory::sites`].
    pub(crate) sites: Vec<usize>,
    /// Those of its objects, each once.
    pub(crate) spaces: SmallVec<[Space; 4]>,
    /// The same, without the internal objects.
    users_spaces: SmallVec<[Space; 4]>,
    /// The least of its objects' sizes that are known.
    pub(crate) least_size: Option<u32>,
    /// An object of the user's has a known size, so that an access could be seen to leave it.
    pub(crate) has_bounds: bool,
    /// One of its objects has a [`MemoryObject::given_range`].
    pub(crate) has_given_size: bool,
    /// One of its objects is an input.
    pub(crate) has_input: bool,
    pub(crate) is_written: bool,
    /// A pointer to it is kept where it cannot be followed, so it may be written unseen.
    pub(crate) has_escaped: bool,
    /// It is given to a callee that was not inlined.
    pub(crate) is_passed: bool,
    /// One of its pointers comes from memory, an integer or a call.
    pub(crate) is_unknown: bool,
    /// One of its pointers may be null.
    pub(crate) has_null: bool,
    /// Its one object is an image.
    pub(crate) is_image: bool,
    /// A number of bytes that divides the size and the address of every access.
    pub(crate) unit: u32,
}

impl ObjectClass {
    fn add(&mut self, position: usize, object: &MemoryObject) {
        let note_space = |spaces: &mut SmallVec<_>| {
            if !spaces.contains(&object.space) {
                spaces.push(object.space);
            }
        };
        self.objects.push(position);
        note_space(&mut self.spaces);
        self.least_size = self.least_size.into_iter().chain(object.size).min();
        self.has_given_size |= object.given_range.is_some();
        self.is_image |= object.is_image;
        self.has_input |= object.is_input;
        if !object.is_internal {
            note_space(&mut self.users_spaces);
            self.has_bounds |= object.size.is_some();
        }
    }
}

/// One access of an instruction. A copy has two.
pub(crate) struct Site {
    pub(crate) value: Value,
    /// For an image, the coordinates.
    pub(crate) pointer: Value,
    pub(crate) kind: TouchKind,
    /// For an atomic, the work-items among which it is one.
    pub(crate) scope: Option<AtomicScope>,
    pub(crate) size: u32,
    pub(crate) class: usize,
    /// It is part of an asynchronous copy.
    pub(crate) is_async: bool,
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

pub(crate) struct KernelMemory {
    pub(crate) objects: Vec<MemoryObject>,
    pub(crate) classes: Vec<ObjectClass>,
    /// In program order.
    pub(crate) sites: Vec<Site>,
    pointers: PointerClasses,
    fields: FxHashMap<Value, PointerField>,
    /// The class of each image argument that can be written.
    images: FxHashMap<Value, usize>,
}

impl KernelMemory {
    pub(crate) fn of(checked: &Checked, tree: &Tree, arguments: &[Argument]) -> KernelMemory {
        let function = &checked.function;
        let fields = pointer_fields::of(checked);
        let first_load = |load| Some(fields.get(&load)?.first_load);
        let pointers = PointerClasses::with_equals(function, tree, first_load);
        let classes = (0..pointers.count()).map(|_| ObjectClass::default()).collect();
        let (objects, sites, images) = Default::default();
        let mut objects = KernelMemory { objects, classes, sites, pointers, fields, images };
        for (value, _) in function.values() {
            objects.add_image(function, value);
            objects.add_origin(checked, value, arguments);
            objects.note_null(function, tree, value);
            objects.add_uses(function, value);
        }
        objects
    }

    pub(crate) fn class_of(&self, pointer: Value) -> Option<usize> {
        self.pointers.class_of(pointer)
    }

    /// The object whose address `value` is.
    pub(crate) fn based_at(&self, value: Value) -> Option<usize> {
        let base = self.fields.get(&value).map_or(value, |field| field.first_load);
        self.objects.binary_search_by_key(&base, |object| object.base).ok()
    }

    /// Whether it loads a pointer that the host has put in a struct argument.
    pub(crate) fn is_pointer_field(&self, value: Value) -> bool {
        self.fields.contains_key(&value)
    }

    pub(crate) fn has_pointer_fields(&self) -> bool {
        !self.fields.is_empty()
    }

    pub(crate) fn sites_of(&self, value: Value) -> Range<usize> {
        let start = self.sites.partition_point(|site| site.value < value);
        start..start + self.sites[start..].iter().take_while(|site| site.value == value).count()
    }

    /// Whether the class has an object of the user's in this space.
    pub(crate) fn lives_in(&self, class: usize, space: Space) -> bool {
        self.classes[class].users_spaces.contains(&space)
    }

    pub(crate) fn owner(&self, function: &Function, object: usize) -> Owner {
        let base = self.objects[object].base;
        match PointerSource::of(function, base) {
            _ if let Some(&PointerField { parameter, offset, .. }) = self.fields.get(&base) => {
                Owner::Pointee { parameter, offset }
            }
            PointerSource::Argument(position) => Owner::Parameter(position),
            PointerSource::Global(name) => Owner::Global(name.clone()),
            _ => Owner::Private(function.trace(base)),
        }
    }

    fn add_object(&mut self, class: usize, object: MemoryObject) {
        self.classes[class].add(self.objects.len(), &object);
        self.objects.push(object);
    }

    fn add_image(&mut self, function: &Function, value: Value) {
        if matches!(function.ty(value), Type::Image(image) if image.access != ImageAccess::Read)
            && function.params().contains(&value)
        {
            let class = self.classes.len();
            self.classes.push(ObjectClass { unit: 1, ..ObjectClass::default() });
            self.images.insert(value, class);
            self.add_object(
                class,
                MemoryObject { is_image: true, ..MemoryObject::plain(value, Space::Global) },
            );
        }
    }

    fn note_null(&mut self, function: &Function, tree: &Tree, value: Value) {
        let Some(class) = self.class_of(value) else { return };
        let is_null = |pointer: Value| function.op(pointer) == Op::Const(0);
        self.classes[class].has_null |= match PointerSource::of(function, value) {
            PointerSource::Derived(from) => is_null(from),
            PointerSource::Choice => choices_of(function, tree, value).any(is_null),
            _ => false,
        };
    }

    fn add_origin(&mut self, checked: &Checked, value: Value, arguments: &[Argument]) {
        let function = &checked.function;
        let (Some(class), Type::Ptr(space)) = (self.class_of(value), function.ty(value)) else {
            return;
        };
        let plain = MemoryObject::plain(value, space);
        let object = match PointerSource::of(function, value) {
            PointerSource::Private { size } => MemoryObject { size: Some(size), ..plain },
            PointerSource::PrintfBuffer => MemoryObject { is_internal: true, ..plain },
            PointerSource::Global(name) => {
                let size = checked.globals.get(name).map(|it| it.size).filter(|&size| size > 0);
                // An earlier launch may have changed a variable in global memory.
                let is_input = space == Space::Global;
                let is_internal =
                    matches!(name.kind(), SymbolKind::Scratch { .. } | SymbolKind::Format { .. });
                MemoryObject { size, is_input, is_internal, ..plain }
            }
            PointerSource::Argument(at) => {
                let size = match checked.kernel.params[at].kind {
                    ParamKind::Record { size, .. } => Some(size),
                    _ => None,
                };
                let end = |bytes: u64| i64::try_from(bytes).unwrap_or(i64::MAX);
                let given_range = match arguments.get(at).filter(|_| size.is_none()) {
                    Some(&Argument::Whole(bytes)) => Some(0..end(bytes)),
                    Some(&Argument::Tail(bytes)) => Some(i64::MIN..end(bytes)),
                    _ => None,
                };
                MemoryObject { size, given_range, is_input: space != Space::Local, ..plain }
            }
            PointerSource::Derived(_) | PointerSource::Choice | PointerSource::Nowhere => return,
            PointerSource::Unknown => match self.fields.get(&value) {
                Some(field) if field.first_load != value => return,
                Some(_) => MemoryObject { space: Space::Global, is_input: true, ..plain },
                None => return self.classes[class].is_unknown = true,
            },
        };
        self.add_object(class, object);
    }

    fn add_uses(&mut self, function: &Function, value: Value) {
        let args = function.args(value);
        let bytes = |of: Value| function.ty(of).bytes(function.signature.pointer_bytes);
        let scope = if let Op::Atomic(_, scope) = function.op(value) { Some(scope) } else { None };
        let is_async = matches!(function.op(value), Op::Load(it) | Op::Store(it) if it.is_async);
        let mut add = |operand: usize, kind, size: u32, align: u32| {
            let pointer = args[operand];
            let image = || self.images.get(&args[0]).copied();
            let Some(class) = self.class_of(pointer).or_else(image) else { return };
            // A cast may claim an alignment that a constant offset plainly breaks.
            let offset = fixed_place(function, pointer).map_or(0, |(_, offset)| offset as u32);
            let facts = &mut self.classes[class];
            facts.sites.push(self.sites.len());
            facts.is_written |= TouchKind::writes(kind);
            facts.unit = 1 << (facts.unit | size | align | offset).trailing_zeros();
            self.sites.push(Site { value, pointer, kind, scope, size, class, is_async });
        };
        match function.op(value) {
            Op::Image(ImageOp::Read(_)) => add(1, TouchKind::Read, 1, 1),
            Op::Image(ImageOp::Write(_)) => add(1, TouchKind::Write, 1, 1),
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
                    AtomicOp::Load if starts_retries(function, value) => TouchKind::AtomicUpdate,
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

/// Whether an atomic load gives its value straight to a loop that first tries to exchange it. That
/// is how an update is made that the device lacks, such as an addition of floats. A run steps over
/// the loop, so the load stands for the update.
fn starts_retries(function: &Function, load: Value) -> bool {
    let Op::Atomic(_, scope) = function.op(load) else { return false };
    let retries = |construct: Value| {
        let Op::Construct(id) = function.op(construct) else { return false };
        let Construct::Loop(parts) = function.construct(id) else { return false };
        let body = function.list(parts.body).iter().copied();
        function.args(parts.entry).contains(&load)
            && body.take_while(|&it| !matches!(function.op(it), Op::Construct(_))).any(|it| {
                function.op(it) == Op::Atomic(AtomicOp::CompareExchange, scope)
                    && function.args(it)[0] == function.args(load)[0]
            })
    };
    let later = function.values_between(load, function.terminator(function.body()));
    later.into_iter().find(|&it| matches!(function.op(it), Op::Construct(_))).is_some_and(retries)
}
