//! What a shader's variables at module scope become: parameters, globals and allocations.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use querk_ir::{
    BinaryOp, Builder, Global, KernelParam, ParamKind, Qualifiers, Space, Symbol, Type, Value,
    Values, WorkItem,
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::declarations::{Declarations, decoration};
use super::layout::{Layout, Shape};
use super::tables::Tables;
use super::{Failure, ShaderNames, ill_formed, unsupported};
use crate::module::{DecodedInstruction, Id, TypeShape};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Empty for a block without an instance name, whose members the source names by themselves.
    pub name: String,
    pub layout: Arc<Layout>,
}

impl Variable {
    pub(super) fn of(
        declarations: &Declarations<'_>,
        inst: &DecodedInstruction<'_>,
    ) -> Result<Variable, Failure> {
        let layout = declarations.pointee(inst.result_type, inst)?.clone();
        let pointee = declarations.module.types.pointee(inst.result_type).unwrap_or(0);
        let is_anonymous = is_block(declarations, pointee) && declarations.name(pointee).is_some();
        let name = match declarations.name(inst.result) {
            Some(name) => name.to_owned(),
            None if is_anonymous => String::new(),
            None => format!("%{}", inst.result),
        };
        Ok(Variable { name, layout })
    }

    /// A name for all of it. For a block that has none, it is that of the last member, which is
    /// the array if there is one.
    pub fn title(&self) -> &str {
        match &self.layout.shape {
            Shape::Struct(members) if self.name.is_empty() => {
                members.last().map_or("", |it| &it.name)
            }
            _ => &self.name,
        }
    }
}

/// A parameter that is the length of the array with which a buffer ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayLength {
    /// The position of the buffer's parameter.
    pub buffer: usize,
    offset: u32,
    stride: u32,
}

impl ArrayLength {
    pub fn in_buffer_of(self, bytes: usize) -> u32 {
        (bytes.saturating_sub(self.offset as usize) / self.stride.max(1) as usize) as u32
    }
}

/// Where a variable is. Every function has the kernel's *context* as its first parameters: the
/// kernel's own parameters, and then a pointer to each private variable.
#[derive(Clone)]
pub(super) enum Storage {
    Context(usize),
    Global(Symbol, Space),
    /// A handle that has no leaf.
    Nowhere,
}

#[derive(Default)]
pub(super) struct Interface {
    entry_point: String,
    pub(super) params: Vec<KernelParam>,
    /// The `Private` and built-in variables, in the order in which they follow the parameters.
    pub(super) privates: Vec<Id>,
    pub(super) storage: FxHashMap<Id, Storage>,
    pub(super) globals: FxHashMap<Symbol, Arc<Global>>,
    /// The work-group memory that starts as zeros.
    pub(super) zeroed: Vec<Symbol>,
    pub(super) lengths: Vec<ArrayLength>,
    /// For a buffer's variable, the position of the parameter that is its array's length.
    pub(super) length_params: FxHashMap<Id, usize>,
    pub(super) group_size: [u32; 3],
    pub(super) names: ShaderNames,
}

/// Parameters are in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Binding {
        set: u32,
        binding: u32,
    },
    /// A valid module for Vulkan has none, but a compiler may leave bindings to a later step.
    Unbound(Id),
    PushConstants,
}

/// The variables that name one slot.
type Views<'a> = Vec<(&'a DecodedInstruction<'a>, Variable)>;

fn is_block(declarations: &Declarations<'_>, ty: Id) -> bool {
    [Decoration::Block, Decoration::BufferBlock]
        .into_iter()
        .any(|it| decoration(declarations.module, ty, it).is_some())
}

impl Interface {
    /// It has the variables that `code` mentions, and see [`Interface::add_unused`].
    pub(super) fn of<'m, 'a: 'm>(
        declarations: &Declarations<'_>,
        code: impl Iterator<Item = &'m DecodedInstruction<'a>>,
        tables: &Tables,
        entry_point: &str,
        group_size: [u32; 3],
    ) -> Result<Interface, Failure> {
        let module = declarations.module;
        let mut interface =
            Interface { entry_point: entry_point.to_owned(), group_size, ..Interface::default() };
        let is_outer_variable = |&id: &Id| {
            module.position(id).is_some_and(|at| {
                module.insts[at].op == Op::Variable && module.function_at(at).is_none()
            })
        };
        // A variable has no line of its own, so what is wrong with it is shown at its first use.
        let mut first_uses = IndexMap::<Id, _, FxBuildHasher>::default();
        let mut measured = IndexSet::<Id, FxBuildHasher>::default();
        for inst in code {
            for id in module.references(inst).filter(is_outer_variable) {
                first_uses.entry(id).or_insert(inst);
                measured.extend((inst.op == Op::ArrayLength).then_some(id));
            }
        }
        let variable = |id| module.definition(id).expect("it is a variable");
        for (&id, table) in tables {
            interface.add_global(
                id,
                interface.symbol(id),
                table.clone(),
                Variable::of(declarations, variable(id))?,
            );
        }
        first_uses.sort_keys();
        let mut slots = BTreeMap::<Slot, Vec<_>>::new();
        for (&id, &user) in first_uses.iter().filter(|(id, _)| !tables.contains_key(*id)) {
            let inst = variable(id);
            declarations.layout(inst.result_type, user)?;
            declarations.pointee(inst.result_type, user)?;
            let found = Variable::of(declarations, inst)?;
            if let Some(slot) = interface.place(declarations, inst, &found, user)? {
                slots.entry(slot).or_default().push((inst, found));
            }
        }
        interface.add_unused(declarations, &mut slots);
        for (slot, views) in slots {
            interface.add_param(declarations, &slot, views)?;
        }
        measured.iter().for_each(|&id| interface.add_length(declarations, variable(id)));
        for (at, &id) in interface.privates.iter().enumerate() {
            interface.storage.insert(id, Storage::Context(interface.params.len() + at));
        }
        Ok(interface)
    }

    /// With one entry point, a binding that it never uses is a parameter too. Then the arguments of
    /// a run are those that the source declares.
    fn add_unused<'d>(
        &mut self,
        declarations: &Declarations<'d>,
        slots: &mut BTreeMap<Slot, Views<'d>>,
    ) {
        use StorageClass::*;
        let module = declarations.module;
        if module.insts.iter().filter(|inst| inst.op == Op::EntryPoint).count() > 1 {
            return;
        }
        for inst in module.insts.iter().filter(|inst| inst.op == Op::Variable) {
            if let Some(Uniform | StorageBuffer | PushConstant | UniformConstant) =
                module.types.class(inst.result_type)
                && let Ok(variable) = Variable::of(declarations, inst)
                && let Ok(Some(slot)) = self.place(declarations, inst, &variable, inst)
            {
                slots.entry(slot).or_insert_with(|| vec![(inst, variable)]);
            }
        }
    }

    /// Gives the variable its place, unless the host gives it, and then says in which slot.
    fn place(
        &mut self,
        declarations: &Declarations<'_>,
        inst: &DecodedInstruction<'_>,
        variable: &Variable,
        user: &DecodedInstruction<'_>,
    ) -> Result<Option<Slot>, Failure> {
        use StorageClass::*;
        let (module, id) = (declarations.module, inst.result);
        let pointee = module.types.pointee(inst.result_type).unwrap_or(0);
        let slot = match decoration(module, id, Decoration::Binding) {
            Some(binding) => Slot::Binding {
                set: decoration(module, id, Decoration::DescriptorSet).unwrap_or(0),
                binding,
            },
            None => Slot::Unbound(id),
        };
        match (module.types.class(inst.result_type), &variable.layout.shape) {
            (Some(Private | Input), _) => self.privates.push(id),
            (Some(Workgroup), _) => {
                // Blocks in work-group memory are all views of the same bytes.
                let symbol = self.symbol(if is_block(declarations, pointee) { 0 } else { id });
                let (size, align) =
                    self.globals.get(&symbol).map_or((1, 1), |it| (it.size, it.align));
                let (size, align) =
                    (size.max(variable.layout.size), align.max(variable.layout.align));
                // Vulkan allows no initializer here but the null constant.
                self.zeroed.extend(inst.operands.get(1).map(|_| symbol.clone()));
                let global = Global {
                    space: Space::Local,
                    size,
                    align,
                    bytes: None,
                    relocations: Vec::new(),
                };
                self.add_global(id, symbol, global, variable.clone());
            }
            (Some(PushConstant), _) => return Ok(Some(Slot::PushConstants)),
            (Some(UniformConstant), Shape::Nothing) => {
                _ = self.storage.insert(id, Storage::Nowhere)
            }
            (Some(UniformConstant), Shape::Leaf { ty: Type::Image(_), .. }) => {
                return Ok(Some(slot));
            }
            (Some(Uniform | StorageBuffer), _) => {
                return match module.types.shape(pointee) {
                    TypeShape::Struct(_) => Ok(Some(slot)),
                    _ => Err(unsupported(user, "an array of buffers")),
                };
            }
            _ => {
                return Err(unsupported(
                    user,
                    format!("a variable such as `{}`", variable.title()),
                ));
            }
        }
        Ok(None)
    }

    /// Each shader has its own, since a variable's size may depend on that of the shader's groups.
    fn symbol(&self, id: Id) -> Symbol {
        Symbol::local(&self.entry_point, &id.to_string(), 0)
    }

    fn add_global(&mut self, id: Id, symbol: Symbol, global: Global, variable: Variable) {
        self.storage.insert(id, Storage::Global(symbol.clone(), global.space));
        self.names.globals.entry(symbol.clone()).or_insert(variable);
        self.globals.insert(symbol, Arc::new(global));
    }

    fn add_param(
        &mut self,
        declarations: &Declarations<'_>,
        slot: &Slot,
        views: Views<'_>,
    ) -> Result<(), Failure> {
        let kind_of = |variable: &Variable| match variable.layout.ty() {
            Some(Type::Image(image)) => ParamKind::Image(image),
            _ => ParamKind::Pointer(Space::Global),
        };
        let first = &views[0].1;
        let (name, kind, type_name) = match (slot, kind_of(first)) {
            (Slot::PushConstants, _) => {
                let size = views.iter().map(|it| it.1.layout.size).fold(1, u32::max);
                let align = views.iter().map(|it| it.1.layout.align).fold(1, u32::max);
                let name = if first.name.is_empty() { "push constants" } else { &first.name };
                (name, ParamKind::Record { size, align }, format!("struct of {size} bytes"))
            }
            (_, kind @ ParamKind::Image(_)) => (first.title(), kind, "image".to_owned()),
            (_, kind) => (first.title(), kind, "buffer".to_owned()),
        };
        for (inst, view) in &views {
            if kind_of(view) != kind_of(first) {
                return Err(unsupported(inst, "a binding that has two kinds of descriptor"));
            }
            declarations.layout(inst.result_type, inst)?.ty().ok_or_else(|| ill_formed(inst))?;
            self.storage.insert(inst.result, Storage::Context(self.params.len()));
        }
        let qualifiers = Qualifiers::default();
        self.params.push(KernelParam { name: Symbol::new(name), type_name, kind, qualifiers });
        self.names.parameters.push(views.into_iter().map(|it| it.1).collect());
        Ok(())
    }

    fn add_length(&mut self, declarations: &Declarations<'_>, inst: &DecodedInstruction<'_>) {
        if let Some(&Storage::Context(buffer)) = self.storage.get(&inst.result)
            && let Ok(Shape::Struct(members)) =
                declarations.pointee(inst.result_type, inst).map(|it| &it.shape)
            && let Some(last) = members.last()
            && let Shape::Array { stride, length: None, .. } = last.layout.shape
        {
            self.length_params.insert(inst.result, self.params.len());
            self.lengths.push(ArrayLength { buffer, offset: last.offset, stride });
            self.names.parameters.push(Vec::new());
            self.params.push(KernelParam {
                name: Symbol::new(format!("{}.length()", last.name)),
                type_name: "uint".to_owned(),
                kind: ParamKind::Number(Type::I32),
                qualifiers: Qualifiers::default(),
            });
        }
    }

    pub(super) fn param_types(&self) -> impl Iterator<Item = Type> {
        self.params.iter().map(|param| match param.kind {
            ParamKind::Number(ty) => ty,
            ParamKind::Record { .. } => Type::Ptr(Space::Private),
            ParamKind::Pointer(space) => Type::Ptr(space),
            ParamKind::Image(image) => Type::Image(image),
            ParamKind::Sampler => Type::Sampler,
        })
    }

    pub(super) fn built_in(&self, b: &mut Builder, built_in: BuiltIn) -> Option<Value> {
        let fact = match built_in {
            BuiltIn::LocalInvocationIndex => return Some(local_index(b, self.group_size)),
            BuiltIn::WorkgroupSize => {
                let size = self.group_size.map(|size| b.i32(size));
                return Some(b.vector(&size));
            }
            BuiltIn::GlobalInvocationId => WorkItem::GlobalId,
            BuiltIn::LocalInvocationId => WorkItem::LocalId,
            BuiltIn::WorkgroupId => WorkItem::GroupId,
            BuiltIn::NumWorkgroups => WorkItem::GroupCount,
            BuiltIn::SubgroupId => WorkItem::SubGroupId,
            BuiltIn::SubgroupLocalInvocationId => WorkItem::SubGroupLocalId,
            BuiltIn::NumSubgroups => WorkItem::SubGroupCount,
            BuiltIn::SubgroupSize => WorkItem::MaxSubGroupSize,
            BuiltIn::SubgroupEqMask => WorkItem::EqualMask,
            BuiltIn::SubgroupGeMask => WorkItem::GreaterEqualMask,
            BuiltIn::SubgroupGtMask => WorkItem::GreaterMask,
            BuiltIn::SubgroupLeMask => WorkItem::LessEqualMask,
            BuiltIn::SubgroupLtMask => WorkItem::LessMask,
            _ => return None,
        };
        Some(b.work_item(fact))
    }
}

/// A work-item's number within a group of this size.
pub fn local_index(b: &mut Builder, group_size: [u32; 3]) -> Value {
    let id = b.work_item(WorkItem::LocalId);
    let (lanes, zero): (Values, _) = (b.lanes(id), b.i32(0));
    let axes = lanes.into_iter().zip(group_size).filter(|&(_, size)| size > 1);
    axes.rev().fold(zero, |outer, (lane, size)| {
        let scaled = b.binary_const(BinaryOp::Mul, outer, size.into());
        b.binary(BinaryOp::Add, scaled, lane)
    })
}
