//! `--textures=images`: each texture handle among a kernel's parameters becomes an image and a sampler.
//!
//! The headers read one channel at a time through a marker function. With all else inlined, each
//! marker's handle must be a parameter that nothing else uses.

use std::sync::Arc;

use querk_ir::{
    Builder, ConvertOp, Definitions, Function, ImageAccess, ImageDim, ImageOp, ImageType, Kernel,
    KernelParam, Op, ParamKind, Program, Qualifiers, Rebuild, Rewrite, Scalar, Symbol, Texel, Type,
    Value, Values, index_of,
};
use querk_opt::{flatten, promote_variables, verified};

use crate::{Refusal, RefusalReason};

const MARKER: &str = "__hip_read_image";

/// Inlining stops once the kernel has grown by this many instructions.
const MAX_GROWTH: usize = 500_000;

/// A call of the marker, whose operands `querk/texture_images.h` describes.
struct TextureRead {
    handle: Value,
    /// Zero for a fetch by index.
    axes: usize,
    texel: Texel,
    channel: u8,
    coordinates: Values,
}

impl TextureRead {
    fn at(function: &Function, value: Value) -> Option<TextureRead> {
        let Op::Call(callee) = function.op(value) else { return None };
        let &[handle, axes, kind, channel, x, y, z] = function.args(value) else { return None };
        let below = |limit, value| function.constant(value).filter(|&it| it < limit);
        let axes = below(4, axes).filter(|_| is_marker(function.symbol(callee)))? as usize;
        Some(TextureRead {
            handle: without_casts(function, handle),
            axes,
            texel: [Texel::Signed, Texel::Unsigned, Texel::Float][below(3, kind)? as usize],
            channel: below(4, channel)? as u8,
            coordinates: [x, y, z][..axes.max(1)].into(),
        })
    }

    fn image(&self) -> ImageType {
        let dim = [ImageDim::D1, ImageDim::D1, ImageDim::D2, ImageDim::D3][self.axes];
        ImageType { dim, access: ImageAccess::Read }
    }
}

fn is_marker(name: &Symbol) -> bool {
    name.contains(MARKER)
}

fn is_cast(op: Op) -> bool {
    matches!(op, Op::Convert(ConvertOp::SpaceCast | ConvertOp::PtrToInt | ConvertOp::IntToPtr))
}

fn without_casts(function: &Function, mut value: Value) -> Value {
    while is_cast(function.op(value)) {
        value = function.args(value)[0];
    }
    value
}

/// The kernel with its new parameters, or `None` if it reads no texture.
pub fn with_images(
    kernel: &Kernel,
    program: &Program,
) -> Result<Option<(Kernel, Program)>, Refusal> {
    if !program.functions.keys().any(is_marker) {
        return Ok(None);
    }
    let function = flattened(program);
    let images = trace(kernel, &function)?;
    let params = kernel.params.iter().zip(&images).flat_map(|(param, image)| match *image {
        Some(image) => image_and_sampler(&param.name, image).into(),
        None => vec![param.clone()],
    });
    let kernel = Kernel { params: params.collect(), ..kernel.clone() };
    let program = Program::reached_from(Arc::new(rebuild(&function, &images)), program);
    match program.functions.keys().any(is_marker) {
        true => {
            Err(RefusalReason::Limit("instructions or nested calls around a texture", MAX_GROWTH)
                .for_kernel())
        }
        false => Ok(Some((kernel, program))),
    }
}

fn flattened(program: &Program) -> Arc<Function> {
    let reads = |callee: &Function| {
        let reached = Program::reached_from(Arc::new(callee.clone()), program);
        reached.functions.keys().any(is_marker)
    };
    let may_see_handle = |callee: &Function| {
        let types = callee.params().iter().map(|&param| callee.ty(param));
        types.into_iter().any(|ty| matches!(ty, Type::Ptr(_) | Type::I64)) || reads(callee)
    };
    let mut function = flatten(program.entry(), program as &dyn Definitions, |callee, growth| {
        !is_marker(callee.name()) && growth < MAX_GROWTH && may_see_handle(callee)
    });
    // Each round can free the variables that the last one's pointed at.
    loop {
        let promoted = promote_variables(&function, program);
        if promoted.size() >= function.size() {
            return function;
        }
        function = promoted;
    }
}

/// For each parameter, the image that it is read as.
fn trace(kernel: &Kernel, function: &Function) -> Result<Vec<Option<ImageType>>, Refusal> {
    let refuse = |why, value| Err(RefusalReason::UntracedTexture(why).at(function, value));
    let mut images = vec![None; kernel.params.len()];
    for (call, _) in function.calls() {
        let Some(read) = TextureRead::at(function, call) else { continue };
        // A function's parameters are its first values.
        let Some(image) = images.get_mut(index_of(read.handle)) else {
            return match function.op(read.handle) {
                Op::Load(_) => refuse("comes from a struct or from memory", call),
                _ => refuse("is not always the same parameter of the kernel", call),
            };
        };
        if *image.get_or_insert(read.image()) != read.image() {
            return refuse("is also read with another number of coordinates", call);
        }
    }
    let is_handle = |&arg: &Value| {
        images.get(index_of(without_casts(function, arg))).is_some_and(Option::is_some)
    };
    for (value, inst) in function.values() {
        let is_allowed = is_cast(inst.op) || TextureRead::at(function, value).is_some();
        if !is_allowed && function.args(value).iter().any(is_handle) {
            return refuse("is used here for something other than reading", value);
        }
    }
    Ok(images)
}

fn image_and_sampler(name: &Symbol, image: ImageType) -> [KernelParam; 2] {
    let param = |name, type_name, kind| KernelParam {
        name,
        type_name,
        kind,
        qualifiers: Qualifiers::default(),
    };
    [
        param(name.clone(), format!("image{}_t", image.dim.name()), ParamKind::Image(image)),
        param(format!("{name}_sampler").into(), "sampler_t".to_owned(), ParamKind::Sampler),
    ]
}

fn rebuild(function: &Function, images: &[Option<ImageType>]) -> Function {
    let mut builder = Builder::with_capacity(function.signature.clone(), function.size());
    let mut cx = Rebuild::new(function, &mut builder, None);
    let mut pairs = Vec::new();
    for (&param, &image) in function.params().iter().zip(images) {
        let pair = image.map(|it| [Type::Image(it), Type::Sampler].map(|ty| cx.to.param(ty)));
        if pair.is_some() {
            // Only casts use it, and they die with the markers.
            let unused = cx.to.undef(function.ty(param));
            cx.bind(param, unused);
        } else {
            cx.copy(param);
        }
        pairs.push(pair);
    }
    cx.run(&mut Sampling { pairs });
    verified("turning textures into images", builder.finish())
}

struct Sampling {
    /// The image and the sampler for each of the old parameters.
    pairs: Vec<Option<[Value; 2]>>,
}

impl Rewrite for Sampling {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let Some(read) = TextureRead::at(cx.from, value) else {
            cx.copy(value);
            return;
        };
        let [image, sampler] = self.pairs[index_of(read.handle)].expect("the handle was traced");
        let lanes: Values = read.coordinates.iter().map(|&it| cx.value(it)).collect();
        let (b, count) = (&mut *cx.to, lanes.len() as u8);
        let at = b.vector(&lanes);
        let color =
            Type::Num(if read.texel == Texel::Float { Scalar::F32 } else { Scalar::I32 }, 4);
        let color = if read.axes == 0 {
            b.inst(Op::Image(ImageOp::Read(read.texel)), color, &[image, at])
        } else {
            let at = b.convert(ConvertOp::Bitcast, at, Type::Num(Scalar::F32, count));
            b.inst(Op::Image(ImageOp::Sample(read.texel)), color, &[image, sampler, at])
        };
        let channel = b.extract(color, read.channel);
        let bits = b.reinterpret(channel, Type::I32);
        cx.bind(value, bits);
    }
}
