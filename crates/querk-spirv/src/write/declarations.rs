//! One kernel's types and constants, and the capabilities that they call for.

use std::collections::BTreeSet;

use querk_ir::shader::Shader;
use querk_ir::{ImageAccess, ImageDim, ImageType, Program, Scalar, Symbol, Texel, Type};
use querk_legalize::LaunchAbi;
use querk_target::Widths;
use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::{Capability, Dim, ImageFormat, Op, StorageClass};

use super::items::{ITSELF, ItemId, ItemWord, ItemWords, ModuleItem, Section};
use super::table::{Items, Table};
use super::variables::DeclaredVariable;
use crate::binary::Version;

const IN_ABI: &str = "the ABI has what the kernel needs";
const FOR_VULKAN: &str = "only the writer for Vulkan asks";

/// The kind of SPIR-V, with what it is written from.
#[derive(Clone, Copy)]
pub(super) enum Flavour<'a> {
    Shader(&'a Shader, &'a LaunchAbi),
    Kernel(&'a Program),
}

pub(super) struct ModuleDeclarations<'a> {
    pub(super) flavour: Flavour<'a>,
    pub(super) version: Version,
    pub(super) items: Items,
    pub(super) functions: FxHashMap<&'a Symbol, ItemId>,
    pub(super) variables: FxHashMap<Symbol, DeclaredVariable>,
    /// The widths at which `fma` is `OpFmaKHR`.
    pub(super) fused_fma: Widths,
    capabilities: BTreeSet<Capability>,
    types: FxHashMap<Type, ItemId>,
    constants: FxHashMap<(Type, u64), ItemId>,
}

impl<'a> ModuleDeclarations<'a> {
    pub(super) fn new(flavour: Flavour<'a>, version: Version) -> Self {
        ModuleDeclarations {
            flavour,
            version,
            items: Items::with_capacity(100),
            functions: FxHashMap::default(),
            variables: FxHashMap::default(),
            fused_fma: Widths::default(),
            capabilities: BTreeSet::new(),
            types: FxHashMap::with_capacity_and_hasher(14, FxBuildHasher),
            constants: FxHashMap::with_capacity_and_hasher(56, FxBuildHasher),
        }
    }

    pub(super) fn is_for_opencl(&self) -> bool {
        matches!(self.flavour, Flavour::Kernel(_))
    }

    pub(super) fn shader(&self) -> &'a Shader {
        let Flavour::Shader(shader, _) = self.flavour else { unreachable!("{FOR_VULKAN}") };
        shader
    }

    fn launch(&self) -> &'a LaunchAbi {
        let Flavour::Shader(_, launch) = self.flavour else { unreachable!("{FOR_VULKAN}") };
        launch
    }

    pub(super) fn finish(self) -> (Table, BTreeSet<Capability>) {
        (self.items.finish(), self.capabilities)
    }

    pub(super) fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    pub(super) fn declare(&mut self, op: Op, operands: &[ItemWord]) -> ItemId {
        self.items.add(ModuleItem::new(op, operands))
    }

    pub(super) fn instruction_set(&mut self) -> ItemId {
        self.items
            .add(ModuleItem { section: Section::Import, ..ModuleItem::new(Op::ExtInstImport, &[]) })
    }

    /// Void, a number or a sampler, and for OpenCL a byte pointer or an image. Integers are declared unsigned.
    pub(super) fn ty(&mut self, ty: Type) -> ItemId {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let id = match ty {
            Type::Void => self.declare(Op::TypeVoid, &[ITSELF]),
            Type::Sampler => self.declare(Op::TypeSampler, &[ITSELF]),
            Type::Num(scalar, 1) => self.scalar(scalar),
            Type::Num(_, lanes) => {
                self.capabilities.extend((lanes > 4).then_some(Capability::Vector16));
                let lane = self.ty(ty.lane());
                self.vector(lane, lanes)
            }
            Type::Ptr(space) if self.is_for_opencl() => self.pointer_to(space, Type::I8),
            Type::Image(image) if self.is_for_opencl() => self.opencl_image(image),
            _ => unreachable!("`{ty}` takes its SPIR-V type from its variable"),
        };
        self.types.insert(ty, id);
        id
    }

    fn scalar(&mut self, scalar: Scalar) -> ItemId {
        self.capabilities.extend(match scalar {
            Scalar::I8 => Some(Capability::Int8),
            Scalar::I16 => Some(Capability::Int16),
            Scalar::I64 => Some(Capability::Int64),
            Scalar::F16 => Some(Capability::Float16),
            Scalar::F64 => Some(Capability::Float64),
            Scalar::Bool | Scalar::I32 | Scalar::F32 => None,
        });
        let bits = ItemWord::Literal(scalar.bits());
        match scalar {
            Scalar::Bool => self.declare(Op::TypeBool, &[ITSELF]),
            _ if scalar.is_int() => {
                self.declare(Op::TypeInt, &[ITSELF, bits, ItemWord::Literal(0)])
            }
            _ => self.declare(Op::TypeFloat, &[ITSELF, bits]),
        }
    }

    pub(super) fn vector(&mut self, lane: ItemId, lanes: u8) -> ItemId {
        self.declare(Op::TypeVector, &[ITSELF, lane.into(), ItemWord::Literal(lanes.into())])
    }

    pub(super) fn pointer(&mut self, class: StorageClass, pointee: ItemId) -> ItemId {
        self.declare(Op::TypePointer, &[ITSELF, ItemWord::Literal(class as u32), pointee.into()])
    }

    /// The type of one channel. This is the only place where a sign is part of a type.
    pub(super) fn channel(&mut self, texel: Texel) -> ItemId {
        match texel {
            Texel::Float => self.ty(Type::F32),
            Texel::Unsigned => self.ty(Type::I32),
            Texel::Signed => {
                self.declare(Op::TypeInt, &[ITSELF, ItemWord::Literal(32), ItemWord::Literal(1)])
            }
        }
    }

    pub(super) fn image(&mut self, image: ImageType, texel: Texel) -> ItemId {
        let is_sampled = image.access == ImageAccess::Read;
        let (dim, capabilities) = match image.dim {
            ImageDim::D1 | ImageDim::D1Array => {
                (Dim::Dim1D, Some([Capability::Image1D, Capability::Sampled1D]))
            }
            ImageDim::Buffer => {
                (Dim::DimBuffer, Some([Capability::ImageBuffer, Capability::SampledBuffer]))
            }
            ImageDim::D2 | ImageDim::D2Array => (Dim::Dim2D, None),
            ImageDim::D3 => (Dim::Dim3D, None),
        };
        self.capabilities.extend(capabilities.map(|pair| pair[usize::from(is_sampled)]));
        let (depth, multisampled, sampled) = (0, 0, if is_sampled { 1 } else { 2 });
        let arrayed = image.dim.is_array().into();
        let literals =
            [dim as u32, depth, arrayed, multisampled, sampled, ImageFormat::Unknown as u32];
        let channel = self.channel(texel);
        let operands: ItemWords =
            [ITSELF, channel.into()].into_iter().chain(literals.map(ItemWord::Literal)).collect();
        self.declare(Op::TypeImage, &operands)
    }

    /// The constant with these bits in every lane.
    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> ItemId {
        if let Some(&known) = self.constants.get(&(ty, bits)) {
            return known;
        }
        let type_id = self.ty(ty);
        let [low, high] = [bits as u32, (bits >> 32) as u32].map(ItemWord::Literal);
        let id = match ty {
            Type::BOOL if bits == 0 => self.declare(Op::ConstantFalse, &[type_id.into(), ITSELF]),
            Type::BOOL => self.declare(Op::ConstantTrue, &[type_id.into(), ITSELF]),
            Type::I64 | Type::F64 => {
                self.declare(Op::Constant, &[type_id.into(), ITSELF, low, high])
            }
            Type::Num(_, 1) => self.declare(Op::Constant, &[type_id.into(), ITSELF, low]),
            Type::Ptr(_) => self.declare(Op::ConstantNull, &[type_id.into(), ITSELF]),
            Type::Image(_) => self.declare(Op::Undef, &[type_id.into(), ITSELF]),
            Type::Sampler => self.literal_sampler(bits as u32),
            _ => {
                let lane = self.constant(ty.lane(), bits);
                self.composite(type_id, &[lane; 16][..ty.lanes().into()])
            }
        };
        self.constants.insert((ty, bits), id);
        id
    }

    pub(super) fn word(&mut self, value: u32) -> ItemWord {
        self.constant(Type::I32, value.into()).into()
    }

    pub(super) fn composite(&mut self, ty: ItemId, parts: &[ItemId]) -> ItemId {
        let parts = parts.iter().map(|&part| part.into());
        let operands: ItemWords = [ty.into(), ITSELF].into_iter().chain(parts).collect();
        self.declare(Op::ConstantComposite, &operands)
    }

    /// Zero rather than `OpUndef`, with which Mesa 26 gets some phis wrong.
    pub(super) fn undef(&mut self, ty: Type) -> ItemId {
        self.constant(ty, 0)
    }

    pub(super) fn work_dim(&mut self) -> ItemId {
        self.items.spec_constant(self.launch().work_dim_spec_id.expect(IN_ABI), 3)
    }

    pub(super) fn global_offset(&mut self) -> ItemId {
        let triple = self.items.spec_triple(self.launch().global_offset_spec_id.expect(IN_ABI), 0);
        self.items.add(triple)
    }
}
