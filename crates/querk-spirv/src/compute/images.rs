//! Storage images. Nothing can write a sampled image, so its texels are just unknown values.

use querk_ir::{ImageAccess, ImageDim, ImageOp, ImageType, Op as IrOp, Texel, Type, Value, Values};
use smallvec::smallvec;
use spirv::{Dim, Op};

use super::arithmetic::Typed;
use super::function::FunctionReader;
use super::{Failure, unsupported};
use crate::module::{DecodedInstruction, Id};

/// The IR's type for the operands of an `OpTypeImage`, if it has one.
pub(super) fn storage_type(words: &[u32]) -> Option<Type> {
    const ONE_SAMPLE: u32 = 0;
    const STORAGE: u32 = 2;
    let &[_, dim, _, arrayed, ONE_SAMPLE, STORAGE, ..] = words else { return None };
    let dim = match (Dim::from_u32(dim)?, arrayed != 0) {
        (Dim::Dim1D, false) => ImageDim::D1,
        (Dim::Dim1D, true) => ImageDim::D1Array,
        (Dim::Dim2D, false) => ImageDim::D2,
        (Dim::Dim2D, true) => ImageDim::D2Array,
        (Dim::Dim3D, false) => ImageDim::D3,
        (Dim::DimBuffer, false) => ImageDim::Buffer,
        _ => return None,
    };
    Some(Type::Image(ImageType { dim, access: ImageAccess::ReadWrite }))
}

impl FunctionReader<'_> {
    /// `None` if the instruction is of another kind, or only reads an image that the IR lacks.
    pub(super) fn image_instruction(
        &mut self,
        inst: &DecodedInstruction<'_>,
    ) -> Result<Option<Values>, Failure> {
        let (Op::ImageRead | Op::ImageWrite | Op::ImageQuerySize, &[id, ref rest @ ..]) =
            (inst.op, inst.operands)
        else {
            return Ok(None);
        };
        let [image] = self.leaves(id, inst)?[..] else { return Ok(None) };
        let value = match (inst.op, rest) {
            (Op::ImageRead, &[at, ..]) => {
                let (at, ty) = (self.value(at, inst)?, self.result_layout(inst)?.ty());
                ty.and_then(|ty| self.read_texel(id, image, at, ty))
            }
            (Op::ImageWrite, &[at, texel, ..]) => {
                let (at, texel) = (self.value(at, inst)?, self.value(texel, inst)?);
                self.write_texel(id, image, at, texel)
            }
            _ => {
                let ty = self.result_layout(inst)?.ty();
                ty.and_then(|ty| Typed(&mut self.b).op(IrOp::Image(ImageOp::Size), ty, &[image]))
            }
        };
        value.map(|it| Some(smallvec![it])).ok_or_else(|| unsupported(inst, "this use of an image"))
    }

    fn read_texel(&mut self, id: Id, image: Value, at: Value, ty: Type) -> Option<Value> {
        let (op, at) = (ImageOp::Read(self.texel_of(id, ty)?), self.coordinate(image, at)?);
        let texel = Typed(&mut self.b).op(IrOp::Image(op), ty.with_lanes(4), &[image, at])?;
        Some(self.with_lanes(texel, ty.lanes()))
    }

    fn write_texel(&mut self, id: Id, image: Value, at: Value, texel: Value) -> Option<Value> {
        let op = ImageOp::Write(self.texel_of(id, self.b.ty(texel))?);
        let args = [image, self.coordinate(image, at)?, self.with_lanes(texel, 4)];
        Typed(&mut self.b).op(IrOp::Image(op), Type::Void, &args)
    }

    fn texel_of(&self, image: Id, ty: Type) -> Option<Texel> {
        let &channel = self.module.definition(self.module.type_of(image))?.operands.first()?;
        match ty.lane() {
            Type::F32 => Some(Texel::Float),
            Type::I32 if self.module.types.is_signed(channel) => Some(Texel::Signed),
            Type::I32 => Some(Texel::Unsigned),
            _ => None,
        }
    }

    /// A coordinate may have more lanes than the image needs.
    fn coordinate(&mut self, image: Value, at: Value) -> Option<Value> {
        let Type::Image(ImageType { dim, .. }) = self.b.ty(image) else { return None };
        self.b.ty(at).is_int().then(|| self.with_lanes(at, dim.coordinates()))
    }

    fn with_lanes(&mut self, vector: Value, count: u8) -> Value {
        let (mut lanes, zero) = (self.b.lanes(vector), self.b.int(self.b.ty(vector).lane(), 0));
        lanes.resize(count.into(), zero);
        self.b.vector(&lanes)
    }
}
