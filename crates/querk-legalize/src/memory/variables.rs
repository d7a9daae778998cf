//! Declares the variables that stand for objects, as the code first asks for them.
//!
//! Names say what a variable is, not who uses it, so that linking can merge those of two kernels.

use indexmap::IndexMap;
use querk_ir::shader::{ArgumentBlock, Binding, Shader, Sharing, Variable, VariableStorage};
use querk_ir::{Function, Global, Space, Symbol, Texel, Type, index_of};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::MemoryPlan;
use crate::Placement;
use crate::objects::{ObjectId, ObjectKind};
use crate::storage::ElementType;

pub(super) struct Variables<'p> {
    plan: &'p MemoryPlan<'p>,
    declared: FxHashMap<Symbol, Variable>,
    arrays: FxHashMap<(ObjectId, Type), Symbol>,
}

impl<'p> Variables<'p> {
    pub(super) fn new(plan: &'p MemoryPlan<'p>) -> Self {
        Variables { plan, declared: FxHashMap::default(), arrays: FxHashMap::default() }
    }

    /// The shader's variables are those that its final functions mention.
    pub(super) fn into_shader(mut self, functions: Vec<Function>) -> Shader {
        let mut variables = IndexMap::<_, _, FxBuildHasher>::default();
        for function in &functions {
            variables
                .extend(function.symbols().filter_map(|name| self.declared.remove_entry(name)));
        }
        Shader { functions, variables }
    }

    fn declare(&mut self, name: Symbol, variable: Variable) -> Symbol {
        self.declared.insert(name.clone(), variable);
        name
    }

    pub(super) fn array(&mut self, object: ObjectId, element: Type) -> &Symbol {
        if !self.arrays.contains_key(&(object, element)) {
            let name = self.declare_array(object, element);
            self.arrays.insert((object, element), name);
        }
        &self.arrays[&(object, element)]
    }

    /// All device memory, as seen by the accesses that are coherent, or by the others.
    pub(super) fn physical(&mut self, element: Type, coherent: bool) -> Symbol {
        let name = format!(".{}.{element}", if coherent { "coherent" } else { "physical" });
        let storage = VariableStorage::Physical { coherent };
        self.declare(name.into(), Variable::Array { element, storage })
    }

    pub(super) fn block(&mut self, block: ArgumentBlock) -> Symbol {
        let name = match block {
            ArgumentBlock::PushConstants => Symbol::new_static(".push_constants"),
            ArgumentBlock::Uniform(at) | ArgumentBlock::Storage(at) => {
                format!(".arguments{}", at.binding).into()
            }
        };
        let storage =
            VariableStorage::Arguments { block, length: self.plan.layout.bytes_of(block) / 4 };
        self.declare(name, Variable::Array { element: Type::I32, storage })
    }

    pub(super) fn image(&mut self, object: ObjectId, texel: Texel) -> Symbol {
        let Type::Image(ty) = self.plan.provenance.objects[object].handle else {
            unreachable!("the object is an image");
        };
        let binding = self.binding(object);
        let name = format!(".image{}.{}", binding.binding, texel.name());
        self.declare(name.into(), Variable::Image { binding, ty, texel })
    }

    pub(super) fn sampler(&mut self, object: ObjectId) -> Symbol {
        self.sampler_at(self.binding(object))
    }

    pub(super) fn literal_sampler(&mut self, mask: u32) -> Symbol {
        let known = self.plan.abi.literal_samplers.iter().find(|(known, _)| *known == mask);
        self.sampler_at(known.expect("the ABI has the kernel's samplers").1)
    }

    fn sampler_at(&mut self, binding: Binding) -> Symbol {
        let name = format!(".sampler{}.{}", binding.set, binding.binding);
        self.declare(name.into(), Variable::Sampler { binding })
    }

    fn placement(&self, object: ObjectId) -> Placement {
        match *self.plan.provenance.objects.kind(object) {
            ObjectKind::Param(ordinal) => self.plan.layout.arguments[ordinal as usize],
            _ => unreachable!("the object is an argument"),
        }
    }

    fn binding(&self, object: ObjectId) -> Binding {
        match self.placement(object) {
            Placement::Descriptor(binding) => binding,
            _ => unreachable!("the argument has a descriptor"),
        }
    }

    fn declare_array(&mut self, object: ObjectId, element: Type) -> Symbol {
        let MemoryPlan { provenance, usage, target, abi, .. } = *self.plan;
        let length = provenance.objects[object].size.unwrap_or(0).div_ceil(element.bytes(0)).max(1);
        let (name, storage) = match provenance.objects.kind(object) {
            ObjectKind::Param(_) => match self.placement(object) {
                Placement::Workgroup { spec_id, .. } => {
                    (format!(".local{spec_id}"), VariableStorage::WorkgroupArgument { spec_id })
                }
                Placement::Descriptor(binding) => {
                    let name = format!(".buffer{}.{element}", binding.binding);
                    (name, VariableStorage::Buffer { binding, sharing: self.sharing(object) })
                }
                Placement::UniformBuffer(binding) => {
                    let length = target.device.max_uniform_bytes / 4;
                    (
                        format!(".uniform{}", binding.binding),
                        VariableStorage::Uniform { binding, length },
                    )
                }
                Placement::InBlock { block, .. } => return self.block(block),
                Placement::Unused => unreachable!("the argument is used"),
            },
            &ObjectKind::Data(contents) => {
                let binding = abi.data.buffer(contents).expect("the ABI has the buffer").binding;
                let name = format!(".data{}.{element}", binding.binding);
                (name, VariableStorage::Buffer { binding, sharing: self.sharing(object) })
            }
            ObjectKind::PrintfBuffer => {
                let binding =
                    abi.printf_buffer.expect("the ABI has a buffer for the kernel's formats");
                (
                    format!(".printf.{element}"),
                    VariableStorage::Buffer { binding, sharing: Sharing::default() },
                )
            }
            ObjectKind::Physical => {
                return self.physical(element, self.is_coherent(object, &[object]));
            }
            ObjectKind::Global(name) => {
                let shared = &self.plan.layout.workgroup_variables;
                match shared.binary_search_by_key(&object, |it| it.object) {
                    Ok(at) => (shared[at].name.to_string(), VariableStorage::Workgroup { length }),
                    Err(_) => {
                        let initial =
                            self.initial_lanes(&provenance.program.globals[name], element);
                        (name.to_string(), VariableStorage::Private { length, initial })
                    }
                }
            }
            &ObjectKind::Alloca(function, value) => {
                let name = format!(
                    "{}.var{}",
                    provenance.program.functions[function].name(),
                    index_of(value)
                );
                match usage[object].crosses_calls {
                    true => (name, VariableStorage::Private { length, initial: None }),
                    false => (name, VariableStorage::Function { length }),
                }
            }
            ObjectKind::Null | ObjectKind::LiteralSampler(_) => {
                unreachable!("the object is memory")
            }
        };
        self.declare(name.into(), Variable::Array { element, storage })
    }

    fn initial_lanes(&self, global: &Global, element: Type) -> Option<Vec<u64>> {
        let provenance = self.plan.provenance;
        let pointer_bytes = provenance.program.entry().signature.pointer_bytes;
        let address_of = |name: &Symbol| {
            self.plan.abi.data.address_of(name, pointer_bytes).unwrap_or_else(|| {
                let target = provenance.objects.find(&ObjectKind::Global(name.clone()));
                self.plan.addresses.of(target.expect("targets are objects")).base
            })
        };
        let bytes =
            global.bytes.is_some().then(|| global.initial_bytes(pointer_bytes, address_of))?;
        let lane = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(bytes.chunks(element.scalar().bytes() as usize).map(lane).collect())
    }

    fn sharing(&self, buffer: ObjectId) -> Sharing {
        let MemoryPlan { provenance, usage, kernel, units, .. } = *self.plan;
        let may_alias = |object: ObjectId| match *provenance.objects.kind(object) {
            ObjectKind::Param(ordinal) => {
                provenance.objects[object].space() == Some(Space::Global)
                    && !kernel.params[ordinal as usize].qualifiers.restrict
                    && !usage[object].shapes.is_empty()
            }
            _ => false,
        };
        let all = provenance.objects.iter().map(|(object, _)| object);
        let group: Vec<ObjectId> =
            all.filter(|&it| it == buffer || may_alias(it) && may_alias(buffer)).collect();
        let is_written = group.iter().any(|&object| usage[object].is_written());
        let has_views = matches!(units[buffer.index()], ElementType::Views(_));
        Sharing {
            read_only: !is_written && !usage[buffer].is_volatile,
            aliased: is_written && (group.len() > 1 || has_views),
            coherent: self.is_coherent(buffer, &group),
        }
    }

    /// `group` is the objects that may be the same memory as `object`.
    fn is_coherent(&self, object: ObjectId, group: &[ObjectId]) -> bool {
        let usage = self.plan.usage;
        let is_exchanged = group.iter().any(|&it| usage[it].is_written())
            && group.iter().any(|&it| usage[it].is_read());
        usage[object].is_volatile || usage.orders_global_memory && is_exchanged
    }
}
