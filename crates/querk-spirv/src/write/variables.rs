//! Declares a shader's variables, with their layouts and decorations.

use querk_ir::shader::{ArgumentBlock, Binding, Sharing, Variable, VariableStorage};
use querk_ir::{ImageAccess, Symbol, Type};
use spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};

use super::declarations::ModuleDeclarations;
use super::items::{ITSELF, ItemId, ItemWord, ItemWords, ModuleItem, Section};

/// An instruction has at most 65,535 words, so a longer constant is an array of rows this long.
pub(super) const ROW_LENGTH: u32 = 1 << 15;

/// How an index reaches an element.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ElementRoute {
    Direct,
    /// Through the only member of a block.
    InBlock,
    InRows,
    /// Through a block whose only member is an array of four-word vectors.
    InQuads,
    /// The index is an address, and the "variable" is the type of a pointer to a block.
    Physical,
    /// The "variable" is the pointer type of one that the function must declare.
    InFunction,
}

#[derive(Clone, Copy)]
pub(super) struct DeclaredVariable {
    pub(super) variable: ItemId,
    /// The type of a pointer to an element, or of an image or sampler itself.
    pub(super) ty: ItemId,
    pub(super) path: ElementRoute,
}

fn bound(variable: ModuleItem, at: Binding) -> ModuleItem {
    variable
        .decorated(Decoration::DescriptorSet, Some(at.set))
        .decorated(Decoration::Binding, Some(at.binding))
}

fn flagged(item: ModuleItem, is_set: bool, decoration: Decoration) -> ModuleItem {
    if is_set { item.decorated(decoration, None) } else { item }
}

impl ModuleDeclarations<'_> {
    pub(super) fn declared_variable(&self, name: &Symbol) -> Option<ItemId> {
        self.variables.get(name).map(|declared| declared.variable)
    }

    pub(super) fn variable(&mut self, name: &Symbol) -> DeclaredVariable {
        if let Some(&known) = self.variables.get(name) {
            return known;
        }
        let declared = match self.shader().variables[name] {
            Variable::Array { element, ref storage } => self.array(name, element, storage),
            Variable::Image { binding, ty, texel } => {
                let type_id = self.image(ty, texel);
                let variable = bound(
                    self.new_variable(name, StorageClass::UniformConstant, type_id, None),
                    binding,
                );
                let variable =
                    flagged(variable, ty.access == ImageAccess::Write, Decoration::NonReadable);
                let variable =
                    flagged(variable, ty.access == ImageAccess::ReadWrite, Decoration::Coherent);
                DeclaredVariable {
                    variable: self.items.add(variable),
                    ty: type_id,
                    path: ElementRoute::Direct,
                }
            }
            Variable::Sampler { binding } => {
                let ty = self.ty(Type::Sampler);
                let variable = bound(
                    self.new_variable(name, StorageClass::UniformConstant, ty, None),
                    binding,
                );
                DeclaredVariable {
                    variable: self.items.add(variable),
                    ty,
                    path: ElementRoute::Direct,
                }
            }
        };
        self.variables.insert(name.clone(), declared);
        declared
    }

    pub(super) fn input(&mut self, built_in: BuiltIn, ty: Type) -> ItemId {
        let ty = self.ty(ty);
        let variable = self.new_variable(&Symbol::default(), StorageClass::Input, ty, None);
        let variable = variable.decorated(Decoration::BuiltIn, Some(built_in as u32));
        self.items.add(ModuleItem { section: Section::Input, ..variable })
    }

    pub(super) fn new_variable(
        &mut self,
        name: &Symbol,
        class: StorageClass,
        ty: ItemId,
        initial: Option<ItemId>,
    ) -> ModuleItem {
        let pointer = self.pointer(class, ty);
        let mut operands =
            ItemWords::from_slice(&[pointer.into(), ITSELF, ItemWord::Literal(class as u32)]);
        operands.extend(initial.map(ItemWord::Item));
        ModuleItem {
            section: Section::Variable,
            identity: Some(name.clone()),
            ..ModuleItem::new(Op::Variable, &operands)
        }
    }

    fn array(
        &mut self,
        name: &Symbol,
        element: Type,
        storage: &VariableStorage,
    ) -> DeclaredVariable {
        let element_id = self.ty(element);
        let (class, path, variable) = match *storage {
            VariableStorage::Buffer { binding, sharing } => {
                let buffer = bound(self.buffer(name, element, sharing), binding);
                (StorageClass::StorageBuffer, ElementRoute::InBlock, self.items.add(buffer))
            }
            VariableStorage::Uniform { binding, length } => {
                let buffer = bound(self.uniform_buffer(name, length), binding);
                (StorageClass::Uniform, ElementRoute::InQuads, self.items.add(buffer))
            }
            VariableStorage::Physical { coherent } => {
                self.require(Capability::PhysicalStorageBufferAddresses);
                let block = self.block_of(element_id, Sharing { coherent, ..Sharing::default() });
                let class = StorageClass::PhysicalStorageBuffer;
                (class, ElementRoute::Physical, self.pointer(class, block))
            }
            VariableStorage::Arguments { block, length } => {
                let (class, variable) = self.arguments(name, block, length);
                (class, ElementRoute::Direct, self.items.add(variable))
            }
            VariableStorage::Workgroup { length } => {
                let length = self.word(length);
                (
                    StorageClass::Workgroup,
                    ElementRoute::Direct,
                    self.workgroup(name, element_id, length),
                )
            }
            VariableStorage::WorkgroupArgument { spec_id } => {
                let length = self.items.spec_constant(spec_id, 1).into();
                (
                    StorageClass::Workgroup,
                    ElementRoute::Direct,
                    self.workgroup(name, element_id, length),
                )
            }
            VariableStorage::Private { length, ref initial } => {
                let (path, ty, initial) = match initial {
                    Some(lanes) => self.initialized(element, length, lanes),
                    None => (ElementRoute::Direct, self.array_of(element_id, length), None),
                };
                let variable = self.new_variable(name, StorageClass::Private, ty, initial);
                (StorageClass::Private, path, self.items.add(variable))
            }
            VariableStorage::Function { length } => {
                let ty = self.array_of(element_id, length);
                (
                    StorageClass::Function,
                    ElementRoute::InFunction,
                    self.pointer(StorageClass::Function, ty),
                )
            }
        };
        DeclaredVariable { variable, ty: self.pointer(class, element_id), path }
    }

    pub(super) fn array_of(&mut self, element: ItemId, length: u32) -> ItemId {
        let length = self.word(length);
        self.declare(Op::TypeArray, &[ITSELF, element.into(), length])
    }

    fn workgroup(&mut self, name: &Symbol, element: ItemId, length: ItemWord) -> ItemId {
        let ty = self.declare(Op::TypeArray, &[ITSELF, element.into(), length]);
        let variable = self.new_variable(name, StorageClass::Workgroup, ty, None);
        self.items.add(variable)
    }

    fn buffer(&mut self, name: &Symbol, element: Type, sharing: Sharing) -> ModuleItem {
        let array = ModuleItem::new(Op::TypeRuntimeArray, &[ITSELF, self.ty(element).into()]);
        let array =
            self.items.add(array.decorated(Decoration::ArrayStride, Some(element.bytes(0))));
        let block = self.block_of(array, sharing);
        let variable = self.new_variable(name, StorageClass::StorageBuffer, block, None);
        let variable = flagged(variable, sharing.read_only, Decoration::NonWritable);
        let variable = flagged(variable, sharing.aliased, Decoration::Aliased);
        flagged(variable, sharing.coherent, Decoration::Coherent)
    }

    /// Every device lays out an array of vectors in a uniform buffer without gaps.
    fn uniform_buffer(&mut self, name: &Symbol, words: u32) -> ModuleItem {
        let (quad, length) = (self.ty(Type::I32.with_lanes(4)), self.word((words / 4).max(1)));
        let array = ModuleItem::new(Op::TypeArray, &[ITSELF, quad.into(), length]);
        let array = self.items.add(array.decorated(Decoration::ArrayStride, Some(16)));
        let block = self.block_of(array, Sharing::default());
        self.new_variable(name, StorageClass::Uniform, block, None)
    }

    /// Narrow members need no storage capability, since the module has their arithmetic one.
    ///
    /// NVIDIA's driver applies a variable's `NonWritable` to every variable of the same type, and then
    /// moves their loads past their stores. With the decorations on the member too, buffers that are
    /// shared in different ways have different types.
    fn block_of(&mut self, member: ItemId, sharing: Sharing) -> ItemId {
        let mut block = ModuleItem::new(Op::TypeStruct, &[ITSELF, member.into()])
            .decorated(Decoration::Block, None)
            .member_decorated(0, Decoration::Offset, Some(0));
        if sharing.read_only {
            block = block.member_decorated(0, Decoration::NonWritable, None);
        }
        if sharing.coherent {
            block = block.member_decorated(0, Decoration::Coherent, None);
        }
        self.items.add(block)
    }

    /// A struct of words meets every kind of block's layout rules, and needs no narrow storage.
    fn arguments(
        &mut self,
        name: &Symbol,
        block: ArgumentBlock,
        length: u32,
    ) -> (StorageClass, ModuleItem) {
        let members = std::iter::repeat_n(self.ty(Type::I32).into(), length as usize);
        let operands: ItemWords = [ITSELF].into_iter().chain(members).collect();
        let ty = (0..length).fold(ModuleItem::new(Op::TypeStruct, &operands), |ty, member| {
            ty.member_decorated(member, Decoration::Offset, Some(4 * member))
        });
        let ty = self.items.add(ty.decorated(Decoration::Block, None));
        let (class, binding) = match block {
            ArgumentBlock::PushConstants => (StorageClass::PushConstant, None),
            ArgumentBlock::Uniform(binding) => (StorageClass::Uniform, Some(binding)),
            ArgumentBlock::Storage(binding) => (StorageClass::StorageBuffer, Some(binding)),
        };
        let variable = self.new_variable(name, class, ty, None);
        (class, binding.into_iter().fold(variable, bound))
    }

    /// The path into, the type of and the value of an array with these first lanes.
    fn initialized(
        &mut self,
        element: Type,
        length: u32,
        lanes: &[u64],
    ) -> (ElementRoute, ItemId, Option<ItemId>) {
        let element_id = self.ty(element);
        if lanes.iter().all(|&bits| bits == 0) {
            let ty = self.array_of(element_id, length);
            return (
                ElementRoute::Direct,
                ty,
                Some(self.declare(Op::ConstantNull, &[ty.into(), ITSELF])),
            );
        }
        let row_length = length.min(ROW_LENGTH);
        let row_type = self.array_of(element_id, row_length);
        let mut lanes = lanes.iter().copied();
        let mut next_element = |this: &mut Self| {
            let mut lane = || this.constant(element.lane(), lanes.next().unwrap_or(0));
            match element.lanes() {
                1 => lane(),
                count => {
                    let parts: Vec<ItemId> = (0..count).map(|_| lane()).collect();
                    this.composite(element_id, &parts)
                }
            }
        };
        let mut rows = Vec::new();
        for _ in 0..length.div_ceil(row_length) {
            let elements: Vec<ItemId> = (0..row_length).map(|_| next_element(self)).collect();
            rows.push(self.composite(row_type, &elements));
        }
        if let [only] = *rows {
            return (ElementRoute::Direct, row_type, Some(only));
        }
        let ty = self.array_of(row_type, rows.len() as u32);
        (ElementRoute::InRows, ty, Some(self.composite(ty, &rows)))
    }
}
