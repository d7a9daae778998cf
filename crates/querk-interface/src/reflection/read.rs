//! Reads reflection from a module's words.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::{
    Argument, ArgumentDeclaration, ArgumentInfo, ArgumentKind, ArgumentProperty,
    ArgumentPropertyKind, Binding, Block, BufferLocation, DescriptorKind, IMPORT_PREFIX,
    KernelReflection, LiteralSampler, ModuleData, PrintfBuffer, PrintfInfo, PushConstant,
    PushConstantKind, Reflection, ReflectionOp, Slot,
};
use crate::binary::{Error, Instruction, Operands};

#[derive(Default)]
pub(crate) struct ReflectionReader {
    reflection: Reflection,
    definitions: ReflectionValues,
    /// The ids under which the instruction set is imported.
    imports: Vec<u32>,
}

impl ReflectionReader {
    pub(crate) fn record(&mut self, instruction: &Instruction<'_>) -> Result<(), Error> {
        let Self { reflection, definitions, imports } = self;
        let mut operands = instruction.reader();
        match instruction.op() {
            Some(Op::ExtInstImport) => {
                let id = operands.word()?;
                if operands.string()?.starts_with(IMPORT_PREFIX) {
                    imports.push(id);
                }
            }
            Some(Op::String) => {
                definitions.insert(operands.word()?, ReflectionValue::Text(operands.string()?));
            }
            Some(Op::Constant) => {
                if let [_, id, value] = *instruction.operands {
                    definitions.insert(id, ReflectionValue::Number(value));
                }
            }
            Some(Op::ExtInst) => {
                let _result_type = operands.word()?;
                let id = operands.word()?;
                if !imports.contains(&operands.word()?) {
                    return Ok(());
                }
                let number = operands.word()?;
                let op = ReflectionOp::from_u32(number).ok_or_else(|| {
                    operands.error(format!("unknown reflection instruction {number}"))
                })?;
                let mut fields = Fields { operands, definitions };
                if let Some(definition) = reflection.add(op, &mut fields)? {
                    definitions.insert(id, definition);
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Reflection {
        let mut reflection = self.reflection;
        for kernel in &mut reflection.kernels {
            kernel.required_subgroup_size = subgroup_size_in(&kernel.attributes);
            kernel.arguments.sort_by_key(|argument| argument.ordinal);
            // Early revisions of the instruction set do not give the count.
            if let Some(last) = kernel.arguments.last() {
                kernel.argument_count = kernel.argument_count.max(last.ordinal.saturating_add(1));
            }
        }
        reflection
    }
}

impl Reflection {
    /// Records one instruction, and returns what later ones may refer to by its id.
    fn add(
        &mut self,
        op: ReflectionOp,
        fields: &mut Fields,
    ) -> Result<Option<ReflectionValue>, Error> {
        use ReflectionOp as R;
        match op {
            R::Kernel => {
                let _function = fields.operands.word()?;
                self.kernels.push(KernelReflection {
                    name: fields.text()?,
                    argument_count: fields.optional(Fields::number)?.unwrap_or_default(),
                    flags: fields.optional(Fields::number)?.unwrap_or_default(),
                    attributes: fields.optional(Fields::text)?.unwrap_or_default(),
                    ..KernelReflection::default()
                });
                return Ok(Some(ReflectionValue::Kernel(self.kernels.len() - 1)));
            }
            R::ArgumentInfo => {
                let name = fields.text()?;
                let declaration = fields.optional(Fields::declaration)?;
                return Ok(Some(ReflectionValue::Info(ArgumentInfo {
                    name: name.into(),
                    declaration,
                })));
            }
            R::PropertyRequiredWorkgroupSize => {
                let kernel = fields.kernel()?;
                self.kernels[kernel].required_workgroup_size = Some(fields.triple()?);
            }

            R::ArgumentStorageBuffer => self.descriptor(DescriptorKind::StorageBuffer, fields)?,
            R::ArgumentUniform => self.descriptor(DescriptorKind::UniformBuffer, fields)?,
            R::ArgumentSampledImage => self.descriptor(DescriptorKind::SampledImage, fields)?,
            R::ArgumentStorageImage => self.descriptor(DescriptorKind::StorageImage, fields)?,
            R::ArgumentSampler => self.descriptor(DescriptorKind::Sampler, fields)?,
            R::ArgumentStorageTexelBuffer => {
                self.descriptor(DescriptorKind::StorageTexelBuffer, fields)?;
            }
            R::ArgumentUniformTexelBuffer => {
                self.descriptor(DescriptorKind::UniformTexelBuffer, fields)?;
            }
            R::ArgumentPodStorageBuffer | R::ArgumentPodUniform | R::ArgumentPodPushConstant => {
                self.argument(fields, |fields| fields.slot(op).map(ArgumentKind::Pod))?;
            }
            R::ArgumentPointerPushConstant | R::ArgumentPointerUniform => {
                self.argument(fields, |fields| fields.slot(op).map(ArgumentKind::Pointer))?;
            }
            R::ArgumentWorkgroup => self.argument(fields, |fields| {
                let (spec_id, element_size) = (fields.number()?, fields.number()?);
                Ok(ArgumentKind::Workgroup { spec_id, element_size })
            })?,

            R::ImageArgumentInfoChannelOrderPushConstant
            | R::ImageArgumentInfoChannelOrderUniform => {
                self.property(ArgumentPropertyKind::ImageChannelOrder, op, fields)?;
            }
            R::ImageArgumentInfoChannelDataTypePushConstant
            | R::ImageArgumentInfoChannelDataTypeUniform => {
                self.property(ArgumentPropertyKind::ImageChannelDataType, op, fields)?;
            }
            R::NormalizedSamplerMaskPushConstant => {
                self.property(ArgumentPropertyKind::SamplerMask, op, fields)?;
            }

            R::SpecConstantWorkgroupSize => {
                self.spec_constants.workgroup_size = Some(fields.triple()?);
            }
            R::SpecConstantGlobalOffset => {
                self.spec_constants.global_offset = Some(fields.triple()?);
            }
            R::SpecConstantWorkDim => self.spec_constants.work_dim = Some(fields.number()?),
            R::SpecConstantSubgroupMaxSize => {
                self.spec_constants.subgroup_max_size = Some(fields.number()?);
            }

            R::PushConstantGlobalOffset => self.push(PushConstantKind::GlobalOffset, fields)?,
            R::PushConstantEnqueuedLocalSize => {
                self.push(PushConstantKind::EnqueuedLocalSize, fields)?;
            }
            R::PushConstantGlobalSize => self.push(PushConstantKind::GlobalSize, fields)?,
            R::PushConstantRegionOffset => self.push(PushConstantKind::RegionOffset, fields)?,
            R::PushConstantNumWorkgroups => self.push(PushConstantKind::NumWorkgroups, fields)?,
            R::PushConstantRegionGroupOffset => {
                self.push(PushConstantKind::RegionGroupOffset, fields)?;
            }

            R::ConstantDataStorageBuffer
            | R::ConstantDataUniform
            | R::ConstantDataPointerPushConstant => self.constant_data.push(fields.data(op)?),
            R::ProgramScopeVariablesStorageBuffer | R::ProgramScopeVariablePointerPushConstant => {
                // Data that is too long for one string comes in pieces with the same location.
                let data = fields.data(op)?;
                match self.variable_data.last_mut().filter(|it| it.location == data.location) {
                    Some(start) => start.bytes.extend(data.bytes),
                    None => self.variable_data.push(data),
                }
            }
            R::ProgramScopeVariablePointerRelocation => {
                let message = "relocations in program-scope variables are not supported";
                return Err(fields.operands.error(message));
            }
            R::LiteralSampler => {
                let (binding, mask) = (fields.binding()?, fields.number()?);
                self.literal_samplers.push(LiteralSampler { binding, mask });
            }
            R::PrintfInfo => {
                let (id, text) = (fields.number()?, fields.text()?);
                let mut argument_sizes = Vec::new();
                while let Some(size) = fields.optional(Fields::number)? {
                    argument_sizes.push(size);
                }
                self.printf_infos.push(PrintfInfo { id, text, argument_sizes });
            }
            R::PrintfBufferStorageBuffer | R::PrintfBufferPointerPushConstant => {
                let (location, size) = (fields.location(op)?, fields.number()?);
                self.printf_buffer = Some(PrintfBuffer { location, size });
            }
            R::WorkgroupVariableSize => {
                let _variable = fields.operands.word()?;
                self.workgroup_variable_sizes.push(fields.number()?);
            }
        }
        Ok(None)
    }

    fn argument(
        &mut self,
        fields: &mut Fields,
        read_kind: impl FnOnce(&mut Fields) -> Result<ArgumentKind, Error>,
    ) -> Result<(), Error> {
        let kernel = fields.kernel()?;
        let ordinal = fields.number()?;
        let kind = read_kind(fields)?;
        let info = fields.optional(Fields::info)?;
        self.kernels[kernel].arguments.push(Argument { ordinal, kind, info });
        Ok(())
    }

    fn descriptor(&mut self, kind: DescriptorKind, fields: &mut Fields) -> Result<(), Error> {
        self.argument(fields, |fields| Ok(ArgumentKind::Descriptor(kind, fields.binding()?)))
    }

    fn property(
        &mut self,
        kind: ArgumentPropertyKind,
        op: ReflectionOp,
        fields: &mut Fields,
    ) -> Result<(), Error> {
        let kernel = fields.kernel()?;
        let (ordinal, slot) = (fields.number()?, fields.slot(op)?);
        self.kernels[kernel].argument_properties.push(ArgumentProperty { ordinal, kind, slot });
        Ok(())
    }

    fn push(&mut self, kind: PushConstantKind, fields: &mut Fields) -> Result<(), Error> {
        let (offset, size) = (fields.number()?, fields.number()?);
        self.push_constants.push(PushConstant { kind, offset, size });
        Ok(())
    }
}

/// Vulkan's SPIR-V cannot ask for a sub-group size, and the instruction set has no field for one.
/// So a module tells its host in the text of the kernel's attributes.
fn subgroup_size_in(attributes: &str) -> Option<u32> {
    let (_, rest) = attributes.split_once(querk_ir::Kernel::SUB_GROUP_SIZE_ATTRIBUTE)?;
    rest.strip_prefix('(')?.split_once(')')?.0.parse().ok()
}

/// What an operand of a reflection instruction may name.
enum ReflectionValue {
    Number(u32),
    Text(String),
    /// An index into `Reflection::kernels`.
    Kernel(usize),
    Info(ArgumentInfo),
}

type ReflectionValues = FxHashMap<u32, ReflectionValue>;

/// The operands of one reflection instruction, which are all ids.
struct Fields<'a> {
    operands: Operands<'a>,
    definitions: &'a ReflectionValues,
}

impl Fields<'_> {
    fn next<T>(
        &mut self,
        expected: &str,
        select: impl FnOnce(&ReflectionValue) -> Option<T>,
    ) -> Result<T, Error> {
        let id = self.operands.word()?;
        let value = self.definitions.get(&id).and_then(select);
        value.ok_or_else(|| self.operands.error(format!("%{id} is not {expected}")))
    }

    fn optional<T>(&mut self, read: fn(&mut Self) -> Result<T, Error>) -> Result<Option<T>, Error> {
        (!self.operands.is_empty()).then(|| read(self)).transpose()
    }

    fn number(&mut self) -> Result<u32, Error> {
        self.next("a 32-bit constant", |definition| match definition {
            ReflectionValue::Number(value) => Some(*value),
            _ => None,
        })
    }

    fn text(&mut self) -> Result<String, Error> {
        self.next("a string", |definition| match definition {
            ReflectionValue::Text(text) => Some(text.clone()),
            _ => None,
        })
    }

    fn kernel(&mut self) -> Result<usize, Error> {
        self.next("a Kernel instruction", |definition| match definition {
            ReflectionValue::Kernel(index) => Some(*index),
            _ => None,
        })
    }

    fn info(&mut self) -> Result<ArgumentInfo, Error> {
        self.next("an ArgumentInfo instruction", |definition| match definition {
            ReflectionValue::Info(info) => Some(info.clone()),
            _ => None,
        })
    }

    fn declaration(&mut self) -> Result<ArgumentDeclaration, Error> {
        Ok(ArgumentDeclaration {
            type_name: self.text()?,
            address_qualifier: self.optional(Self::number)?.unwrap_or_default(),
            access_qualifier: self.optional(Self::number)?.unwrap_or_default(),
            type_qualifier: self.optional(Self::number)?.unwrap_or_default(),
        })
    }

    fn triple(&mut self) -> Result<[u32; 3], Error> {
        Ok([self.number()?, self.number()?, self.number()?])
    }

    fn binding(&mut self) -> Result<Binding, Error> {
        Ok(Binding { set: self.number()?, binding: self.number()? })
    }

    fn slot(&mut self, op: ReflectionOp) -> Result<Slot, Error> {
        let block = match op {
            ReflectionOp::ArgumentPodStorageBuffer => Block::Storage(self.binding()?),
            ReflectionOp::ArgumentPodUniform
            | ReflectionOp::ArgumentPointerUniform
            | ReflectionOp::ImageArgumentInfoChannelOrderUniform
            | ReflectionOp::ImageArgumentInfoChannelDataTypeUniform => {
                Block::Uniform(self.binding()?)
            }
            _ => Block::PushConstants,
        };
        Ok(Slot { block, offset: self.number()?, size: self.number()? })
    }

    fn location(&mut self, op: ReflectionOp) -> Result<BufferLocation, Error> {
        Ok(match op {
            ReflectionOp::ConstantDataUniform => BufferLocation::Uniform(self.binding()?),
            ReflectionOp::ConstantDataPointerPushConstant
            | ReflectionOp::ProgramScopeVariablePointerPushConstant
            | ReflectionOp::PrintfBufferPointerPushConstant => {
                BufferLocation::Pointer { offset: self.number()?, size: self.number()? }
            }
            _ => BufferLocation::Storage(self.binding()?),
        })
    }

    fn data(&mut self, op: ReflectionOp) -> Result<ModuleData, Error> {
        let location = self.location(op)?;
        let bytes = hex::decode(self.text()?)
            .map_err(|error| self.operands.error(format!("data is not hexadecimal: {error}")))?;
        Ok(ModuleData { location, bytes })
    }
}
