//! Writes image reads, writes and queries.

use querk_ir::{ImageAccess, ImageDim, ImageOp, ImageType, Op as IrOp, Texel, Type, Value};
use spirv::{Capability, ImageOperands, Op};

use super::function::Writer;
use super::items::{ITSELF, ItemId, ItemWord};
use crate::control::Emitter;

impl Writer<'_, '_> {
    /// Loads an image or a sampler, and gives its SPIR-V type too.
    fn resource(&mut self, value: Value) -> (ItemWord, ItemId) {
        let IrOp::Global(name) = self.function.op(value) else {
            unreachable!("legalisation names every image and sampler");
        };
        let declared = self.module.variable(self.function.symbol(name));
        (self.typed(Op::Load, declared.ty, &[declared.variable.into()]), declared.ty)
    }

    fn texel_type(&mut self, texel: Texel) -> ItemId {
        let channel = self.module.channel(texel);
        self.module.vector(channel, 4)
    }

    pub(super) fn read_image(&mut self, value: Value, op: ImageOp) -> ItemWord {
        let (ty, args) = (self.function.ty(value), self.function.args(value));
        let Type::Image(ImageType { dim, access }) = self.function.ty(args[0]) else {
            unreachable!("the first operand is an image");
        };
        let has_levels = access == ImageAccess::Read && dim != ImageDim::Buffer;
        let (image, image_type) = self.resource(args[0]);
        let lod = ItemWord::Literal(ImageOperands::LOD.bits());
        let (opcode, texel, operands) = match op {
            ImageOp::Sample(texel) => {
                let (sampler, _) = self.resource(args[1]);
                let pair_type =
                    self.module.declare(Op::TypeSampledImage, &[ITSELF, image_type.into()]);
                let pair = self.typed(Op::SampledImage, pair_type, &[image, sampler]);
                let level = self.module.constant(Type::F32, 0).into();
                (Op::ImageSampleExplicitLod, texel, vec![pair, self.id(args[2]), lod, level])
            }
            ImageOp::Read(texel) if has_levels => {
                (Op::ImageFetch, texel, vec![image, self.id(args[1]), lod, self.module.word(0)])
            }
            ImageOp::Read(texel) if access == ImageAccess::Read => {
                (Op::ImageFetch, texel, vec![image, self.id(args[1])])
            }
            ImageOp::Read(texel) => {
                self.module.require(Capability::StorageImageReadWithoutFormat);
                (Op::ImageRead, texel, vec![image, self.id(args[1])])
            }
            ImageOp::Size => return self.image_size(image, has_levels, ty),
            _ => unreachable!("{op:?} is no read in a shader"),
        };
        let texel_type = self.texel_type(texel);
        let read = self.typed(opcode, texel_type, &operands);
        if texel == Texel::Signed { self.result(Op::Bitcast, ty, &[read]) } else { read }
    }

    fn image_size(&mut self, image: ItemWord, has_levels: bool, ty: Type) -> ItemWord {
        self.module.require(Capability::ImageQuery);
        if has_levels {
            let level = self.module.word(0);
            self.result(Op::ImageQuerySizeLod, ty, &[image, level])
        } else {
            self.result(Op::ImageQuerySize, ty, &[image])
        }
    }

    pub(super) fn write_image(&mut self, value: Value, texel: Texel) {
        self.module.require(Capability::StorageImageWriteWithoutFormat);
        let args = self.function.args(value);
        let (image, _) = self.resource(args[0]);
        let (at, mut written) = (self.id(args[1]), self.id(args[2]));
        if texel == Texel::Signed {
            let texel_type = self.texel_type(texel);
            written = self.typed(Op::Bitcast, texel_type, &[written]);
        }
        self.effect(Op::ImageWrite, &[image, at, written]);
    }
}
