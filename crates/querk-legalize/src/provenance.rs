//! Finds the objects that each pointer, image and sampler may designate.
//!
//! A function is analysed once for each tuple of arguments' pointees; each such [`FunctionCopy`]
//! becomes a function of its own. A pointer that is stored or cast to an integer makes its objects
//! escape, and one that is loaded or cast back may be any escaped object of its address space.

use indexmap::IndexSet;
use querk_ir::{
    ConvertOp, Function, Kernel, Op, ParamKind, Program, Space, Symbol, Type, Value, index_of,
};
use querk_target::{KnownArgument, Target};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::data::BufferKind;
use crate::granules::Granules;
use crate::long_vectors::piece_count;
use crate::objects::{ObjectId, ObjectKind, Objects};
use crate::shortcut::{PLAIN_SCANS, spread};
use crate::{KernelAbi, Refusal, RefusalReason};

/// Bounds the work where each level of a call tree doubles the tuples of objects.
pub(crate) const MAX_SPECIALIZED_SIZE: usize = 4_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pointee {
    /// Undefined, or no handle at all.
    Nothing,
    One(ObjectId),
    /// The position of a sorted set of objects.
    Several(u32),
    /// Under physical addressing, an address that is among the kernel's arguments.
    Device,
    /// Any escaped object.
    Address,
}

impl Pointee {
    pub(crate) fn is_address(self) -> bool {
        matches!(self, Pointee::Device | Pointee::Address)
    }
}

pub(crate) type ObjectSet = SmallVec<[ObjectId; 4]>;

pub(crate) struct FunctionCopy {
    /// The function's position in the program.
    pub(crate) function: usize,
    pointees: Vec<Pointee>,
    pub(crate) result: Pointee,
    /// The instance that each call goes to.
    pub(crate) callees: FxHashMap<Value, usize>,
}

impl FunctionCopy {
    pub(crate) fn pointee(&self, value: Value) -> Pointee {
        self.pointees[index_of(value)]
    }
}

pub(crate) struct Provenance<'a> {
    pub(crate) program: &'a Program,
    pub(crate) objects: Objects,
    pub(crate) instances: Vec<FunctionCopy>,
    /// The instances that the kernel reaches, callees first. Others were guesses on the way.
    pub(crate) reached: Vec<usize>,
    /// For each function of the program.
    pub(crate) granules: Vec<Granules>,
    /// Those of the only launch, if there is only one.
    pub(crate) arguments: Option<&'a [KnownArgument]>,
    sets: IndexSet<ObjectSet, FxBuildHasher>,
    instantiated: FxHashMap<(usize, Vec<Pointee>), usize>,
    /// The ordinal of each parameter of the entry function, where long vectors have several.
    ordinals: Vec<u32>,
    /// The globals that others point at.
    targets: FxHashSet<&'a Symbol>,
    abi: &'a KernelAbi,
    physical: bool,
    specialized_size: usize,
}

impl<'a> Provenance<'a> {
    pub(crate) fn of(
        kernel: &Kernel,
        program: &'a Program,
        target: &Target,
        abi: &'a KernelAbi,
        arguments: Option<&'a [KnownArgument]>,
        used: &[bool],
    ) -> Result<Self, Refusal> {
        let entry = program.functions.len() - 1;
        let functions = program.functions.values().enumerate();
        let ordinals = (0..).zip(&kernel.params).flat_map(|(ordinal, param)| {
            let pieces = if let ParamKind::Number(ty) = param.kind { piece_count(ty) } else { 1 };
            std::iter::repeat_n(ordinal, pieces)
        });
        let mut provenance = Provenance {
            program,
            objects: Objects::new(),
            instances: Vec::new(),
            reached: Vec::new(),
            granules: functions.map(|(at, function)| Granules::of(function, at == entry)).collect(),
            arguments,
            sets: IndexSet::default(),
            instantiated: FxHashMap::default(),
            ordinals: ordinals.collect(),
            targets: FxHashSet::default(),
            abi,
            physical: target.host.physical,
            specialized_size: 0,
        };
        if target.host.physical {
            let memory =
                provenance.objects.add(ObjectKind::Physical, Type::Ptr(Space::Global), None);
            provenance.objects[memory].escapes = true;
        }
        // Another kernel may have stored a pointer to a variable, or to a constant beside them.
        if abi.data.variables.is_some() {
            for contents in [BufferKind::Variables, BufferKind::Constants] {
                if abi.data.buffer(contents).is_some() {
                    let buffer = provenance.add_buffer(contents);
                    provenance.objects[buffer].escapes = true;
                }
            }
        }
        let params =
            program.entry().params().iter().map(|&param| provenance.argument(param, kernel, used));
        let params = params.collect();
        let root = provenance.instantiate(entry, params)?;
        provenance.reach(root, &mut vec![false; provenance.instances.len()]);
        Ok(provenance)
    }

    pub(crate) fn function(&self, instance: &FunctionCopy) -> &'a Function {
        &self.program.functions[instance.function]
    }

    /// The objects that a valid access through a handle of type `handle` may touch.
    pub(crate) fn candidates(&self, pointee: Pointee, handle: Type) -> ObjectSet {
        let mut objects = self.members(pointee);
        if pointee == Pointee::Device {
            objects.extend(self.objects.find(&ObjectKind::Physical));
        } else if pointee.is_address() {
            objects.extend(self.objects.iter().filter(|(_, it)| it.escapes).map(|(id, _)| id));
        }
        objects.retain(|&mut id| self.objects.admits(id, handle));
        objects
    }

    /// The objects that are known by name, null among them.
    pub(crate) fn members(&self, pointee: Pointee) -> ObjectSet {
        match pointee {
            Pointee::One(object) => ObjectSet::from_slice(&[object]),
            Pointee::Several(set) => self.sets[set as usize].clone(),
            _ => ObjectSet::new(),
        }
    }

    /// The position among the kernel's parameters of one of the entry function's.
    pub(crate) fn ordinal_of(&self, param: Value) -> u32 {
        self.ordinals[index_of(param)]
    }

    /// The position of the argument that brings the buffer which this one is known to be.
    fn owner(&self, ordinal: u32) -> u32 {
        match self.arguments.and_then(|all| all.get(ordinal as usize)) {
            Some(&KnownArgument::Same(owner)) => owner,
            _ => ordinal,
        }
    }

    pub(crate) fn known(&self, ordinal: u32) -> Option<KnownArgument> {
        self.arguments?.get(self.owner(ordinal) as usize).copied()
    }

    pub(crate) fn known_bytes(&self, object: ObjectId) -> Option<u64> {
        let &ObjectKind::Param(ordinal) = self.objects.kind(object) else { return None };
        let KnownArgument::Bytes { count, .. } = self.known(ordinal)? else { return None };
        Some(count)
    }

    /// Whether these are two arguments for which the host may bind overlapping memory.
    pub(crate) fn may_be_one_buffer(&self, left: ObjectId, right: ObjectId) -> bool {
        let (&ObjectKind::Param(first), &ObjectKind::Param(second)) =
            (self.objects.kind(left), self.objects.kind(right))
        else {
            return false;
        };
        left != right
            && [left, right].iter().all(|&it| self.objects.is_buffer_argument(it))
            && (self.arguments.is_none() || self.owner(first) == self.owner(second))
    }

    /// Arguments that are known to be one buffer are one object: the first of them that is `used`.
    fn argument(&mut self, param: Value, kernel: &Kernel, used: &[bool]) -> Pointee {
        let own = self.ordinal_of(param);
        let is_alike = |&other: &u32| {
            let [own_kind, other_kind] = [own, other].map(|it| kernel.params[it as usize].kind);
            used[other as usize]
                && self.owner(other) == self.owner(own)
                && own_kind == other_kind
                && matches!(own_kind, ParamKind::Pointer(_))
        };
        let earlier = self.arguments.and_then(|_| (0..own).find(is_alike));
        let kind = ObjectKind::Param(earlier.unwrap_or(own));
        match self.program.entry().ty(param) {
            Type::Ptr(Space::Global | Space::Constant) if self.physical => Pointee::Device,
            Type::Ptr(Space::Global | Space::Constant)
                if self.known(own) == Some(KnownArgument::Null) =>
            {
                Pointee::One(ObjectId::NULL)
            }
            ty @ Type::Ptr(_) => Pointee::One(self.objects.add(kind, ty, None)),
            ty if ty.is_handle() => Pointee::One(self.objects.add(kind, ty, Some(0))),
            _ => Pointee::Nothing,
        }
    }

    fn reach(&mut self, instance: usize, seen: &mut [bool]) {
        if std::mem::replace(&mut seen[instance], true) {
            return;
        }
        for (call, _) in self.function(&self.instances[instance]).calls() {
            self.reach(self.instances[instance].callees[&call], seen);
        }
        self.reached.push(instance);
    }

    fn instantiate(&mut self, position: usize, params: Vec<Pointee>) -> Result<usize, Refusal> {
        let key = (position, params);
        if let Some(&known) = self.instantiated.get(&key) {
            return Ok(known);
        }
        let function = &self.program.functions[position];
        self.specialized_size += function.size();
        if self.specialized_size > MAX_SPECIALIZED_SIZE {
            let what = "instructions, once functions are specialised for their pointer arguments";
            return Err(RefusalReason::Limit(what, MAX_SPECIALIZED_SIZE).for_kernel());
        }
        let mut pointees = key.1.clone();
        pointees.resize(function.size(), Pointee::Nothing);
        let (result, callees) = (Pointee::Nothing, FxHashMap::default());
        let mut instance = FunctionCopy { function: position, pointees, result, callees };
        let mut scans = 0;
        while self.scan(&mut instance)? {
            scans += 1;
            if scans == PLAIN_SCANS {
                spread(function, |from, to| {
                    let joined = self.join(instance.pointee(to), instance.pointee(from));
                    std::mem::replace(&mut instance.pointees[index_of(to)], joined) != joined
                });
            }
        }
        self.instances.push(instance);
        self.instantiated.insert(key, self.instances.len() - 1);
        Ok(self.instances.len() - 1)
    }

    /// Returns whether a loop's parameter changed, so that another scan is due.
    fn scan(&mut self, instance: &mut FunctionCopy) -> Result<bool, Refusal> {
        let function = self.function(instance);
        let mut is_stale = false;
        for (value, inst) in function.values() {
            let args = function.args(value);
            match inst.op {
                Op::Jump(label) => {
                    for (&param, &arg) in function.label_params(label).iter().zip(args) {
                        let joined = self.join(instance.pointee(param), instance.pointee(arg));
                        is_stale |= param < value && joined != instance.pointee(param);
                        instance.pointees[index_of(param)] = joined;
                    }
                }
                Op::Return if let &[result] = args => {
                    instance.result = self.join(instance.result, instance.pointee(result));
                }
                Op::Call(name) => {
                    let position = self.program.functions.get_index_of(function.symbol(name));
                    let params = args.iter().map(|&arg| instance.pointee(arg)).collect();
                    let callee =
                        self.instantiate(position.expect("callees are defined"), params)?;
                    instance.callees.insert(value, callee);
                    instance.pointees[index_of(value)] = self.instances[callee].result;
                }
                Op::Store(_) => self.escape(instance.pointee(args[1])),
                Op::Convert(ConvertOp::PtrToInt) => self.escape(instance.pointee(args[0])),
                // Pointers are compared as addresses if either is one.
                Op::Compare(_) | Op::PtrDiff => {
                    let [left, right] = [args[0], args[1]].map(|arg| instance.pointee(arg));
                    if left.is_address() || right.is_address() {
                        self.join(left, right);
                    }
                }
                Op::Param => {}
                _ if inst.ty.is_handle() => {
                    instance.pointees[index_of(value)] = self.pointee_of(instance, value)?;
                }
                _ => {}
            }
        }
        Ok(is_stale)
    }

    fn pointee_of(&mut self, instance: &FunctionCopy, value: Value) -> Result<Pointee, Refusal> {
        let function = self.function(instance);
        let (ty, args) = (function.ty(value), function.args(value));
        let mut add = |kind, size| Pointee::One(self.objects.add(kind, ty, size));
        Ok(match function.op(value) {
            Op::Const(mask) if ty == Type::Sampler => {
                add(ObjectKind::LiteralSampler(mask as u32), Some(0))
            }
            Op::Const(_) => Pointee::One(ObjectId::NULL),
            Op::Alloca { size, .. } => {
                add(ObjectKind::Alloca(instance.function, value), Some(size))
            }
            Op::PrintfBuffer => add(ObjectKind::PrintfBuffer, None),
            Op::Global(name) => Pointee::One(self.global(function.symbol(name))),
            Op::PtrAdd { .. } | Op::Convert(ConvertOp::SpaceCast) => instance.pointee(args[0]),
            Op::Select => self.join(instance.pointee(args[1]), instance.pointee(args[2])),
            Op::Load(_) if self.physical && function.ty(args[0]) == Type::Ptr(Space::Argument) => {
                Pointee::Device
            }
            Op::Load(_) | Op::Convert(_) => Pointee::Address,
            _ => Pointee::Nothing,
        })
    }

    fn global(&mut self, name: &Symbol) -> ObjectId {
        let id = self.add_global(name);
        let mut holders = vec![name];
        while let Some(holder) = holders.pop() {
            for pointer in &self.program.globals[holder].relocations {
                let target = self.add_global(&pointer.target);
                self.objects[target].escapes = true;
                if self.targets.insert(&pointer.target) {
                    holders.push(&pointer.target);
                }
            }
        }
        id
    }

    fn add_buffer(&mut self, contents: BufferKind) -> ObjectId {
        let space = if contents == BufferKind::Variables { Space::Global } else { Space::Constant };
        self.objects.add(ObjectKind::Data(contents), Type::Ptr(space), None)
    }

    fn add_global(&mut self, name: &Symbol) -> ObjectId {
        if let Some((contents, _)) = self.abi.data.place_of(name) {
            return self.add_buffer(contents);
        }
        let global = &self.program.globals[name];
        self.objects.add(
            ObjectKind::Global(name.clone()),
            Type::Ptr(global.space),
            Some(global.size),
        )
    }

    fn escape(&mut self, pointee: Pointee) {
        for object in self.members(pointee) {
            self.objects[object].escapes = true;
        }
    }

    #[inline]
    fn join(&mut self, left: Pointee, right: Pointee) -> Pointee {
        match (left, right) {
            (only, Pointee::Nothing) | (Pointee::Nothing, only) => only,
            _ if left == right => left,
            (Pointee::Device, Pointee::One(ObjectId::NULL))
            | (Pointee::One(ObjectId::NULL), Pointee::Device) => Pointee::Device,
            (Pointee::Device, other) | (other, Pointee::Device) => {
                self.join(Pointee::Address, other)
            }
            (Pointee::Address, other) | (other, Pointee::Address) => {
                self.escape(other);
                Pointee::Address
            }
            _ => {
                let mut union = self.members(left);
                union.extend(self.members(right));
                union.sort_unstable();
                union.dedup();
                Pointee::Several(self.sets.insert_full(union).0 as u32)
            }
        }
    }
}
