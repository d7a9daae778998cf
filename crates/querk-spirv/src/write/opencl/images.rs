//! Writes images and samplers, which are plain values here.

use querk_ir::{ImageAccess, ImageDim, ImageOp, ImageType, Type, Value};
use spirv::{AccessQualifier, Capability, Dim, ImageFormat, ImageOperands, Op};

use crate::control::Emitter;
use crate::write::declarations::ModuleDeclarations;
use crate::write::function::Writer;
use crate::write::items::{ITSELF, ItemId, ItemWord, ItemWords};

/// SPIR-V counts channel orders and types from zero, and OpenCL from these.
const CLK_R: u32 = 0x10B0;
const CLK_SNORM_INT8: u32 = 0x10D0;

impl ModuleDeclarations<'_> {
    pub(in crate::write) fn opencl_image(&mut self, image: ImageType) -> ItemId {
        self.require(Capability::ImageBasic);
        let dim = match image.dim {
            ImageDim::D1 | ImageDim::D1Array => {
                self.require(Capability::Image1D);
                Dim::Dim1D
            }
            ImageDim::Buffer => {
                self.require(Capability::ImageBuffer);
                Dim::DimBuffer
            }
            ImageDim::D2 | ImageDim::D2Array => Dim::Dim2D,
            ImageDim::D3 => Dim::Dim3D,
        };
        let access = match image.access {
            ImageAccess::Read => AccessQualifier::ReadOnly,
            ImageAccess::Write => AccessQualifier::WriteOnly,
            ImageAccess::ReadWrite => {
                self.require(Capability::ImageReadWrite);
                AccessQualifier::ReadWrite
            }
        };
        let (depth, arrayed, multisampled, sampled) = (0, image.dim.is_array().into(), 0, 0);
        let format = ImageFormat::Unknown as u32;
        let literals = [dim as u32, depth, arrayed, multisampled, sampled, format, access as u32];
        let void = self.ty(Type::Void).into();
        let operands: ItemWords =
            [ITSELF, void].into_iter().chain(literals.map(ItemWord::Literal)).collect();
        self.declare(Op::TypeImage, &operands)
    }

    /// `mask` has OpenCL's `CLK_*` flags.
    pub(in crate::write) fn literal_sampler(&mut self, mask: u32) -> ItemId {
        self.require(Capability::LiteralSampler);
        let addressing = Some(mask >> 1 & 7).filter(|&mode| mode <= 4).unwrap_or(0);
        let [addressing, is_normalized, is_linear] =
            [addressing, mask & 1, mask >> 5 & 1].map(ItemWord::Literal);
        let ty = self.ty(Type::Sampler).into();
        self.declare(Op::ConstantSampler, &[ty, ITSELF, addressing, is_normalized, is_linear])
    }
}

impl Writer<'_, '_> {
    /// OpenCL takes four lanes where there are three coordinates.
    fn coordinate(&mut self, at: Value) -> ItemWord {
        let (id, ty) = (self.id(at), self.function.ty(at));
        if ty.lanes() != 3 {
            return id;
        }
        let zero = self.module.constant(ty, 0).into();
        let operands: ItemWords =
            [id, zero].into_iter().chain((0..4).map(ItemWord::Literal)).collect();
        self.result(Op::VectorShuffle, ty.with_lanes(4), &operands)
    }

    pub(super) fn ask_image(&mut self, value: Value, op: ImageOp) -> ItemWord {
        let (ty, args) = (self.function.ty(value), self.function.args(value));
        let image = self.id(args[0]);
        match op {
            ImageOp::Sample(_) => {
                let (image_type, sampler) = (self.type_of(args[0]), self.id(args[1]));
                let at = self.coordinate(args[2]);
                let pair_type = self.module.declare(Op::TypeSampledImage, &[ITSELF, image_type]);
                let pair = self.typed(Op::SampledImage, pair_type, &[image, sampler]);
                let lod = ItemWord::Literal(ImageOperands::LOD.bits());
                let level = self.module.constant(Type::F32, 0).into();
                self.result(Op::ImageSampleExplicitLod, ty, &[pair, at, lod, level])
            }
            ImageOp::Read(_) => {
                let at = self.coordinate(args[1]);
                self.result(Op::ImageRead, ty, &[image, at])
            }
            ImageOp::Size => match self.function.ty(args[0]) {
                Type::Image(ImageType { dim: ImageDim::Buffer, .. }) => {
                    self.result(Op::ImageQuerySize, ty, &[image])
                }
                _ => {
                    let level = self.module.word(0);
                    self.result(Op::ImageQuerySizeLod, ty, &[image, level])
                }
            },
            ImageOp::ChannelOrder => self.image_property(Op::ImageQueryOrder, image, CLK_R),
            ImageOp::ChannelType => {
                self.image_property(Op::ImageQueryFormat, image, CLK_SNORM_INT8)
            }
            ImageOp::Write(_) => unreachable!("a write has no value"),
        }
    }

    fn image_property(&mut self, query: Op, image: ItemWord, first: u32) -> ItemWord {
        let operands = [self.result(query, Type::I32, &[image]), self.module.word(first)];
        self.result(Op::IAdd, Type::I32, &operands)
    }

    pub(super) fn write_texel(&mut self, value: Value) {
        let args = self.function.args(value);
        let operands = [self.id(args[0]), self.coordinate(args[1]), self.id(args[2])];
        self.effect(Op::ImageWrite, &operands);
    }
}
