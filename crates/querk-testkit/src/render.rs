//! Draws with a fragment shader on lavapipe, feeding it whatever it declares.

mod declarations;
mod values;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use querk_interface::binary;
use querk_interface::reflection::Binding;
use spirv::{Decoration, Op, StorageClass};

use self::declarations::{DeclaredType, ShaderDeclarations};
use crate::compile_glsl;
use crate::shader::{Drawing, ShaderInputs, draw};

/// In pixels.
const SIZE: [u32; 2] = [96, 64];

/// All that a drawing needs but its fragment shader.
pub struct Scene {
    vertex_shader: Vec<u32>,
    inputs: ShaderInputs,
    attachments: u32,
}

impl Scene {
    /// A scene for this module and its optimised forms, or `None` if it has no fragment shader.
    pub fn new(module: &[u32], seed: u64) -> Result<Option<Scene>> {
        let declared = ShaderDeclarations::read(module)?;
        if !declared.is_fragment_shader {
            return Ok(None);
        }
        let mut rng = Rng::with_seed(seed);
        let (mut inputs, mut attachments) = (ShaderInputs::default(), 1);
        let (mut outputs, mut assignments) = (String::new(), String::new());
        for &(id, class, ty) in &declared.variables {
            let decoration = |decoration| declared.decoration(id, None, decoration);
            match (class, decoration(Decoration::Location), decoration(Decoration::Binding)) {
                (StorageClass::Input, Some(location), _) => {
                    let (name, value) = varying(&declared, ty, &mut rng)?;
                    outputs += &format!("layout(location = {location}) out {name} v{id};\n");
                    assignments += &format!("v{id} = {value};\n");
                }
                (StorageClass::Output, Some(location), _) => {
                    attachments = attachments.max(location + 1);
                }
                (StorageClass::PushConstant, ..) => {
                    inputs.push_constants = values::block(&declared, ty, &mut rng)?;
                }
                (_, _, Some(_)) => {
                    let descriptor = values::descriptor(&declared, class, ty, &mut rng);
                    let descriptor = descriptor.with_context(|| format!("in variable %{id}"))?;
                    inputs.descriptors.insert(Binding { set: 0, binding: id }, descriptor);
                }
                _ => {}
            }
        }
        // The triangle covers the image, over which `p` runs from 0 to 1.
        let source = format!(
            "#version 450
            {outputs}
            void main() {{
                vec2 p = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0;
                gl_Position = vec4(p * 2.0 - 1.0, 0.5, 1.0);
                {assignments}
            }}"
        );
        Ok(Some(Scene { vertex_shader: compile_glsl(&source, "vert", &[])?, inputs, attachments }))
    }

    /// The channels of every pixel of every attachment. The module must be valid.
    pub fn draw(&self, module: &[u32]) -> Result<Vec<f32>> {
        let fragment_shader = &self.rebound(module)?;
        let (vertex_shader, attachments) = (self.vertex_shader.as_slice(), self.attachments);
        let drawing = Drawing { vertex_shader, fragment_shader, size: SIZE, attachments };
        draw(&drawing, &self.inputs)
    }

    /// Makes each variable's id its binding: glslang's `--amb` can give them all the same one.
    fn rebound(&self, module: &[u32]) -> Result<Vec<u32>> {
        let mut words = module.to_vec();
        for instruction in binary::instructions(module)? {
            let instruction = instruction?;
            let (Some(Op::Decorate), &[id, decoration, _]) =
                (instruction.op(), instruction.operands)
            else {
                continue;
            };
            words[instruction.offset + 3] = match Decoration::from_u32(decoration) {
                Some(Decoration::DescriptorSet) => 0,
                Some(Decoration::Binding) => id,
                _ => continue,
            };
            let is_known = self.inputs.descriptors.contains_key(&Binding { set: 0, binding: id });
            ensure!(is_known, "the scene's module has no variable %{id}");
        }
        Ok(words)
    }
}

/// A GLSL type, and a value of it whose floats vary over the image.
fn varying(declared: &ShaderDeclarations, ty: u32, rng: &mut Rng) -> Result<(String, String)> {
    let (part, count) = match *declared.ty(ty)? {
        DeclaredType::Float => {
            let (axis, offset) = (if rng.bool() { 'x' } else { 'y' }, rng.f32() / 4.0);
            return Ok(("float".to_owned(), format!("p.{axis} * 0.75 + {offset:?}")));
        }
        DeclaredType::Int { is_signed } => {
            let name = if is_signed { "int" } else { "uint" };
            return Ok((name.to_owned(), rng.u32(..2).to_string()));
        }
        DeclaredType::Vector(part, count) | DeclaredType::Matrix(part, count) => (part, count),
        _ => bail!("an input is no scalar, vector or matrix"),
    };
    let parts = (0..count).map(|_| varying(declared, part, rng));
    let (names, values): (Vec<String>, Vec<String>) = parts.collect::<Result<_>>()?;
    let name = match *declared.ty(part)? {
        DeclaredType::Float => format!("vec{count}"),
        DeclaredType::Vector(_, rows) => format!("mat{count}x{rows}"),
        _ => format!("{}vec{count}", &names[0][..1]),
    };
    Ok((name.clone(), format!("{name}({})", values.join(", "))))
}

/// The most that a channel differs between two images, relative to its value if that is above 1.
pub fn image_difference(before: &[f32], after: &[f32]) -> f32 {
    let of_channel = |(&a, &b): (&f32, &f32)| match (a - b).abs() / a.abs().max(1.0) {
        _ if a == b || a.is_nan() && b.is_nan() => 0.0,
        difference if difference.is_nan() => f32::INFINITY,
        difference => difference,
    };
    before.iter().zip(after).map(of_channel).fold(0.0, f32::max)
}
