//! `--emit reflection-json`. `docs/abi.md` has the schema.
//!
//! Hosts rely on these names, so they are spelled here and not derived from the compiler's own types.

use querk_interface::Interface;
use querk_interface::binary::Error;
use querk_interface::reflection::{
    self, ArgumentKind, ArgumentPropertyKind, Block, BufferLocation, DescriptorKind,
    KernelReflection, ModuleData, PushConstantKind, Reflection,
};
use querk_interface::signature::{EntryParameter, EntrySignature, ParameterKind, Signatures};
use serde::Serialize;

/// It rises only if a field goes or changes its meaning.
const VERSION: u32 = 1;

/// What a host needs to know to launch a module's kernels.
pub(super) fn describe(words: &[u32]) -> Result<String, Error> {
    let interface = Interface::read(words)?;
    let module = match &interface.signatures {
        Some(signatures) => Module::OpenCl(OpenClModule::new(signatures)),
        None => Module::Vulkan(Box::new(VulkanModule::new(&interface.reflection))),
    };
    let text = serde_json::to_string_pretty(&Document { version: VERSION, module });
    Ok(text.expect("every key is a string") + "\n")
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(flatten)]
    module: Module<'a>,
}

#[derive(Serialize)]
#[serde(tag = "target", rename_all = "lowercase")]
enum Module<'a> {
    Vulkan(Box<VulkanModule<'a>>),
    OpenCl(OpenClModule<'a>),
}

#[derive(Serialize)]
struct VulkanModule<'a> {
    kernels: Vec<VulkanKernel<'a>>,
    push_constants: Vec<PushConstant>,
    spec_constants: SpecConstants,
    literal_samplers: Vec<LiteralSampler>,
    constant_data: Vec<Data>,
    variable_data: Vec<Data>,
    local_variable_sizes: &'a [u32],
    printf_buffer: Option<PrintfBuffer>,
    printf_strings: Vec<PrintfString<'a>>,
}

#[derive(Serialize)]
struct VulkanKernel<'a> {
    name: &'a str,
    argument_count: u32,
    attributes: &'a str,
    required_work_group_size: Option<[u32; 3]>,
    required_sub_group_size: Option<u32>,
    may_use_printf: bool,
    arguments: Vec<VulkanArgument<'a>>,
    argument_properties: Vec<ArgumentProperty>,
}

#[derive(Serialize)]
struct VulkanArgument<'a> {
    ordinal: u32,
    name: Option<&'a str>,
    #[serde(flatten)]
    place: Place,
    declaration: Option<Declaration<'a>>,
}

/// How the host hands something to a kernel.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Place {
    StorageBuffer(Binding),
    UniformBuffer(Binding),
    SampledImage(Binding),
    StorageImage(Binding),
    Sampler(Binding),
    StorageTexelBuffer(Binding),
    UniformTexelBuffer(Binding),
    Value(Slot),
    Address(Slot),
    LocalMemory { spec_id: u32, element_size: u32 },
}

#[derive(Serialize)]
struct Binding {
    set: u32,
    binding: u32,
}

#[derive(Serialize)]
struct Slot {
    block: &'static str,
    #[serde(flatten)]
    binding: Option<Binding>,
    offset: u32,
    size: u32,
}

#[derive(Serialize)]
struct Declaration<'a> {
    type_name: &'a str,
    address_qualifier: u32,
    access_qualifier: u32,
    type_qualifier: u32,
}

#[derive(Serialize)]
struct ArgumentProperty {
    ordinal: u32,
    property: &'static str,
    #[serde(flatten)]
    slot: Slot,
}

#[derive(Serialize)]
struct PushConstant {
    name: &'static str,
    offset: u32,
    size: u32,
}

#[derive(Serialize)]
struct SpecConstants {
    work_group_size: Option<[u32; 3]>,
    global_offset: Option<[u32; 3]>,
    work_dim: Option<u32>,
    max_sub_group_size: Option<u32>,
}

#[derive(Serialize)]
struct LiteralSampler {
    #[serde(flatten)]
    binding: Binding,
    mask: u32,
}

#[derive(Serialize)]
struct Data {
    location: Place,
    size: usize,
    hex: String,
}

#[derive(Serialize)]
struct PrintfBuffer {
    location: Place,
    size: u32,
}

#[derive(Serialize)]
struct PrintfString<'a> {
    id: u32,
    text: &'a str,
    argument_sizes: &'a [u32],
}

#[derive(Serialize)]
struct OpenClModule<'a> {
    pointer_size: u32,
    kernels: Vec<OpenClKernel<'a>>,
}

#[derive(Serialize)]
struct OpenClKernel<'a> {
    name: &'a str,
    argument_count: usize,
    required_work_group_size: Option<[u32; 3]>,
    arguments: Vec<OpenClArgument<'a>>,
}

#[derive(Serialize)]
struct OpenClArgument<'a> {
    ordinal: usize,
    name: Option<&'a str>,
    #[serde(flatten)]
    kind: OpenClKind,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum OpenClKind {
    Value { size: u32 },
    Pointer { address_space: &'static str },
    Image { dimension: &'static str },
    Sampler,
}

impl VulkanModule<'_> {
    fn new(reflection: &Reflection) -> VulkanModule<'_> {
        let ids = reflection.spec_constants;
        let samplers = reflection.literal_samplers.iter();
        let strings = reflection.printf_infos.iter().map(|it| PrintfString {
            id: it.id,
            text: &it.text,
            argument_sizes: &it.argument_sizes,
        });
        VulkanModule {
            kernels: reflection.kernels.iter().map(VulkanKernel::new).collect(),
            push_constants: reflection.push_constants.iter().map(PushConstant::new).collect(),
            spec_constants: SpecConstants {
                work_group_size: ids.workgroup_size,
                global_offset: ids.global_offset,
                work_dim: ids.work_dim,
                max_sub_group_size: ids.subgroup_max_size,
            },
            literal_samplers: samplers
                .map(|it| LiteralSampler { binding: it.binding.into(), mask: it.mask })
                .collect(),
            constant_data: reflection.constant_data.iter().map(Data::new).collect(),
            variable_data: reflection.variable_data.iter().map(Data::new).collect(),
            local_variable_sizes: &reflection.workgroup_variable_sizes,
            printf_buffer: reflection
                .printf_buffer
                .map(|it| PrintfBuffer { location: it.location.into(), size: it.size }),
            printf_strings: strings.collect(),
        }
    }
}

impl VulkanKernel<'_> {
    fn new(kernel: &KernelReflection) -> VulkanKernel<'_> {
        let properties = kernel.argument_properties.iter().map(|it| ArgumentProperty {
            ordinal: it.ordinal,
            property: match it.kind {
                ArgumentPropertyKind::ImageChannelOrder => "channel_order",
                ArgumentPropertyKind::ImageChannelDataType => "channel_data_type",
                ArgumentPropertyKind::SamplerMask => "sampler_mask",
            },
            slot: it.slot.into(),
        });
        VulkanKernel {
            name: &kernel.name,
            argument_count: kernel.argument_count,
            attributes: &kernel.attributes,
            required_work_group_size: kernel.required_workgroup_size,
            required_sub_group_size: kernel.required_subgroup_size,
            may_use_printf: kernel.may_use_printf(),
            arguments: kernel.arguments.iter().map(VulkanArgument::new).collect(),
            argument_properties: properties.collect(),
        }
    }
}

impl VulkanArgument<'_> {
    fn new(argument: &reflection::Argument) -> VulkanArgument<'_> {
        let info = argument.info.as_ref();
        VulkanArgument {
            ordinal: argument.ordinal,
            name: info.map(|it| it.name.as_str()),
            place: argument.kind.into(),
            declaration: info.and_then(|it| it.declaration.as_ref()).map(|it| Declaration {
                type_name: &it.type_name,
                address_qualifier: it.address_qualifier,
                access_qualifier: it.access_qualifier,
                type_qualifier: it.type_qualifier,
            }),
        }
    }
}

impl From<ArgumentKind> for Place {
    fn from(kind: ArgumentKind) -> Place {
        match kind {
            ArgumentKind::Descriptor(kind, binding) => {
                let place = match kind {
                    DescriptorKind::StorageBuffer => Place::StorageBuffer,
                    DescriptorKind::UniformBuffer => Place::UniformBuffer,
                    DescriptorKind::SampledImage => Place::SampledImage,
                    DescriptorKind::StorageImage => Place::StorageImage,
                    DescriptorKind::Sampler => Place::Sampler,
                    DescriptorKind::StorageTexelBuffer => Place::StorageTexelBuffer,
                    DescriptorKind::UniformTexelBuffer => Place::UniformTexelBuffer,
                };
                place(binding.into())
            }
            ArgumentKind::Pod(slot) => Place::Value(slot.into()),
            ArgumentKind::Pointer(slot) => Place::Address(slot.into()),
            ArgumentKind::Workgroup { spec_id, element_size } => {
                Place::LocalMemory { spec_id, element_size }
            }
        }
    }
}

impl From<BufferLocation> for Place {
    fn from(location: BufferLocation) -> Place {
        match location {
            BufferLocation::Storage(binding) => Place::StorageBuffer(binding.into()),
            BufferLocation::Uniform(binding) => Place::UniformBuffer(binding.into()),
            BufferLocation::Pointer { offset, size } => Place::Address(
                reflection::Slot { block: Block::PushConstants, offset, size }.into(),
            ),
        }
    }
}

impl From<reflection::Binding> for Binding {
    fn from(reflection::Binding { set, binding }: reflection::Binding) -> Binding {
        Binding { set, binding }
    }
}

impl From<reflection::Slot> for Slot {
    fn from(reflection::Slot { block, offset, size }: reflection::Slot) -> Slot {
        let (block, binding) = match block {
            Block::PushConstants => ("push_constants", None),
            Block::Uniform(binding) => ("uniform_buffer", Some(binding.into())),
            Block::Storage(binding) => ("storage_buffer", Some(binding.into())),
        };
        Slot { block, binding, offset, size }
    }
}

impl PushConstant {
    fn new(constant: &reflection::PushConstant) -> PushConstant {
        let name = match constant.kind {
            PushConstantKind::GlobalOffset => "global_offset",
            PushConstantKind::EnqueuedLocalSize => "enqueued_local_size",
            PushConstantKind::GlobalSize => "global_size",
            PushConstantKind::RegionOffset => "region_offset",
            PushConstantKind::NumWorkgroups => "num_work_groups",
            PushConstantKind::RegionGroupOffset => "region_group_offset",
        };
        PushConstant { name, offset: constant.offset, size: constant.size }
    }
}

impl Data {
    fn new(ModuleData { location, bytes }: &ModuleData) -> Data {
        Data { location: (*location).into(), size: bytes.len(), hex: hex::encode(bytes) }
    }
}

impl OpenClModule<'_> {
    fn new(signatures: &Signatures) -> OpenClModule<'_> {
        let kernels = signatures.kernels.iter().map(OpenClKernel::new).collect();
        OpenClModule { pointer_size: signatures.pointer_bytes, kernels }
    }
}

impl OpenClKernel<'_> {
    fn new(kernel: &EntrySignature) -> OpenClKernel<'_> {
        OpenClKernel {
            name: &kernel.name,
            argument_count: kernel.parameters.len(),
            required_work_group_size: kernel.required_size,
            arguments: kernel.parameters.iter().enumerate().map(OpenClArgument::new).collect(),
        }
    }
}

impl OpenClArgument<'_> {
    fn new((ordinal, parameter): (usize, &EntryParameter)) -> OpenClArgument<'_> {
        let kind = match parameter.kind {
            ParameterKind::Value(size) => OpenClKind::Value { size },
            ParameterKind::Pointer(space) => OpenClKind::Pointer { address_space: space.name() },
            ParameterKind::Image(dim) => OpenClKind::Image { dimension: dim.name() },
            ParameterKind::Sampler => OpenClKind::Sampler,
        };
        OpenClArgument { ordinal, name: parameter.name.as_deref(), kind }
    }
}
