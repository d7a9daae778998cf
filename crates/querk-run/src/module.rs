//! What the runner needs to know about a module, read once.

pub(crate) mod demands;

use std::collections::{BTreeMap, BTreeSet};

use querk_ir::Texel;
use querk_spirv::Reflection;
use querk_spirv::binary::{self, Header, Instruction, Version};
use querk_spirv::reflection::{Argument, ArgumentKind, Binding, DescriptorKind, Kernel};
use querk_spirv::signature::{Signatures, is_for_opencl};
use spirv::{Decoration, Dim, Op};

use self::demands::Demands;
use crate::{Error, ImageKind, Result, signature};

pub struct Module<'a> {
    pub(crate) words: &'a [u32],
    pub(crate) version: Version,
    pub(crate) capabilities: Vec<u32>,
    pub(crate) extensions: Vec<String>,
    /// Only a module for OpenCL has these.
    pub(crate) signatures: Option<Signatures>,
    pub(crate) demands: Demands,
    reflection: Reflection,
    entry_points: BTreeMap<String, u32>,
    images: ImageUses,
}

impl<'a> Module<'a> {
    pub fn new(words: &'a [u32]) -> Result<Self> {
        let signatures = is_for_opencl(words).then(|| Signatures::from_words(words)).transpose()?;
        let reflection = match &signatures {
            Some(Signatures { kernels, .. }) => Reflection {
                kernels: kernels.iter().map(signature::as_reflection).collect(),
                ..Reflection::default()
            },
            None => Reflection::from_words(words)?,
        };
        let mut module = Self {
            words,
            version: Header::parse(words)?.version,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            signatures,
            demands: Demands::default(),
            reflection,
            entry_points: BTreeMap::new(),
            images: ImageUses::default(),
        };
        for instruction in binary::instructions(words)? {
            let instruction = instruction?;
            let mut operands = instruction.reader();
            match instruction.op() {
                Some(Op::Capability) => module.capabilities.push(operands.word()?),
                Some(Op::Extension) => module.extensions.push(operands.string()?),
                Some(Op::EntryPoint) => {
                    let (_model, function) = (operands.word()?, operands.word()?);
                    module.entry_points.insert(operands.string()?, function);
                }
                _ => {
                    module.images.record(&instruction);
                    module.demands.record(&instruction);
                }
            }
        }
        Ok(module)
    }

    pub fn is_for_opencl(&self) -> bool {
        self.signatures.is_some()
    }

    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }

    /// The error lists the kernels that there are.
    pub fn kernel(&self, name: &str) -> Result<&Kernel> {
        // The spaces in a template's arguments are a matter of taste.
        let is_meant = |it: &&Kernel| it.name.replace(' ', "") == name.replace(' ', "");
        let Some(kernel) = self.reflection.kernels.iter().find(is_meant) else {
            let names: Vec<_> = self.reflection.kernels.iter().map(|k| k.name.as_str()).collect();
            return Err(Error::Usage(match names[..] {
                [] => format!("no kernel named `{name}`: the module's reflection lists none"),
                _ => format!("no kernel named `{name}`; the module has {}", names.join(", ")),
            }));
        };
        if !self.entry_points.contains_key(&kernel.name) {
            return Err(Error::Malformed(format!("kernel `{name}` has no entry point")));
        }
        Ok(kernel)
    }

    /// Gives a kernel a last argument that its reflection does not have.
    pub(crate) fn add_buffer(&mut self, kernel: &str, binding: Binding) {
        for kernel in self.reflection.kernels.iter_mut().filter(|it| it.name == kernel) {
            let kind = ArgumentKind::Descriptor(DescriptorKind::StorageBuffer, binding);
            kernel.arguments.push(Argument { ordinal: kernel.argument_count, kind, info: None });
            kernel.argument_count += 1;
        }
    }

    /// The id of a kernel's function. The kernel must come from [`Module::kernel`].
    pub(crate) fn entry_point(&self, kernel: &Kernel) -> u32 {
        self.entry_points[&kernel.name]
    }

    /// The types of the images that a kernel touches, which reflection does not give.
    pub(crate) fn image_types(&self, kernel: &Kernel) -> BTreeMap<Binding, ImageType> {
        let mut signatures = self.signatures.iter().flat_map(|it| &it.kernels);
        if let Some(own) = signatures.find(|it| it.name == kernel.name) {
            return signature::image_types(own);
        }
        let ImageUses { types, bindings, mentions, loaded_from, read_back, .. } = &self.images;
        let mut pending: Vec<u32> =
            self.entry_points.get(&kernel.name).copied().into_iter().collect();
        let mut reached = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(mentions.get(&id).into_iter().flatten());
            }
        }
        let accessed: BTreeSet<&u32> =
            reached.iter().filter_map(|id| loaded_from.get(id)).collect();
        let read_back: BTreeSet<&u32> =
            reached.intersection(read_back).filter_map(|id| loaded_from.get(id)).collect();
        let image = |id: &u32| {
            let ty = ImageType {
                is_accessed: accessed.contains(id),
                is_read_back: read_back.contains(id),
                ..*types.get(id)?
            };
            Some((*bindings.get(id)?, ty))
        };
        // Of a binding's variables, one that is accessed comes last, and so counts.
        reached.iter().chain(accessed.iter().copied()).filter_map(image).collect()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ImageType {
    pub(crate) kind: ImageKind,
    /// None for OpenCL, whose types do not say.
    pub(crate) channels: Option<Texel>,
    /// The id of its `OpTypeImage`, in a module for Vulkan.
    pub(crate) id: u32,
    /// The kernel reads it as a storage image.
    pub(crate) is_read_back: bool,
    /// Otherwise the kernel only asks about the image, so that any channels will do.
    pub(crate) is_accessed: bool,
}

/// Kernels reuse bindings, so a binding's image type depends on which variables a kernel reaches.
#[derive(Default)]
struct ImageUses {
    integer_types: BTreeMap<u32, Texel>,
    /// The loaded images that `OpImageRead` takes.
    read_back: BTreeSet<u32>,
    /// For image types, pointers to them, and variables.
    types: BTreeMap<u32, ImageType>,
    bindings: BTreeMap<u32, Binding>,
    /// For each function, its callees, its image variables, and the images whose texels it accesses.
    mentions: BTreeMap<u32, Vec<u32>>,
    /// The variable of each image that is loaded.
    loaded_from: BTreeMap<u32, u32>,
    current_function: u32,
}

impl ImageUses {
    fn record(&mut self, instruction: &Instruction) {
        let Some(op) = instruction.op() else { return };
        match (op, instruction.operands) {
            (Op::Decorate, &[id, decoration, value]) => match Decoration::from_u32(decoration) {
                Some(Decoration::DescriptorSet) => self.bindings.entry(id).or_default().set = value,
                Some(Decoration::Binding) => self.bindings.entry(id).or_default().binding = value,
                _ => {}
            },
            (Op::TypeInt, &[id, _, sign]) => {
                self.integer_types
                    .insert(id, if sign == 0 { Texel::Unsigned } else { Texel::Signed });
            }
            (Op::TypeImage, &[id, texel, dim, _depth, arrayed, ..]) => {
                let kind = match (Dim::from_u32(dim), arrayed != 0) {
                    (Some(Dim::Dim1D), false) => ImageKind::D1,
                    (Some(Dim::Dim1D), true) => ImageKind::D1Array,
                    (Some(Dim::DimBuffer), _) => ImageKind::D1Buffer,
                    (Some(Dim::Dim2D), false) => ImageKind::D2,
                    (Some(Dim::Dim2D), true) => ImageKind::D2Array,
                    (Some(Dim::Dim3D), _) => ImageKind::D3,
                    _ => return,
                };
                let channels =
                    Some(self.integer_types.get(&texel).copied().unwrap_or(Texel::Float));
                self.types.insert(
                    id,
                    ImageType { kind, channels, id, is_read_back: false, is_accessed: false },
                );
            }
            (Op::TypePointer, &[id, _, inner]) | (Op::Variable, &[inner, id, ..]) => {
                if let Some(&image) = self.types.get(&inner) {
                    self.types.insert(id, image);
                }
            }
            (Op::Function, &[_, id, ..]) => self.current_function = id,
            (Op::SampledImage | Op::ImageFetch | Op::ImageRead, &[_, _, image, ..])
            | (Op::ImageWrite, &[image, ..]) => {
                self.read_back.extend((op == Op::ImageRead).then_some(image));
                self.mentions.entry(self.current_function).or_default().push(image);
            }
            (Op::Load, &[_, image, pointer, ..]) if self.types.contains_key(&pointer) => {
                self.loaded_from.insert(image, pointer);
                self.mentions.entry(self.current_function).or_default().push(pointer);
            }
            (Op::FunctionCall, [_, _, callee_and_arguments @ ..]) => {
                self.mentions
                    .entry(self.current_function)
                    .or_default()
                    .extend(callee_and_arguments);
            }
            _ => {}
        }
    }
}
