//! A valid shader's variables, with their types, names and decorations.

use std::collections::HashMap;

use anyhow::{Context, Result};
use querk_interface::binary;
use querk_run::ImageKind;
use spirv::{Decoration, Dim, ExecutionModel, Op, StorageClass};

/// A runtime array gets this many elements.
const RUNTIME_LENGTH: u32 = 16;

/// Numbers have 32 bits. Other types are known by their ids.
pub(super) enum DeclaredType {
    Float,
    Int { is_signed: bool },
    Vector(u32, u32),
    Matrix(u32, u32),
    Array(u32, u32),
    Struct(Vec<u32>),
    Texture(ImageKind),
    Sampler,
    TextureWithSampler(ImageKind),
}

#[derive(Default)]
pub(super) struct ShaderDeclarations {
    pub(super) is_fragment_shader: bool,
    /// Each with its id and the type that it holds.
    pub(super) variables: Vec<(u32, StorageClass, u32)>,
    /// By struct and position.
    pub(super) member_names: HashMap<(u32, u32), String>,
    types: HashMap<u32, DeclaredType>,
    /// The first operand, or zero, by target, member and decoration.
    decorations: HashMap<(u32, Option<u32>, u32), u32>,
}

impl ShaderDeclarations {
    pub(super) fn read(words: &[u32]) -> Result<Self> {
        let mut declared = Self::default();
        let (mut constants, mut pointees) = (HashMap::new(), HashMap::new());
        for instruction in binary::instructions(words)? {
            let instruction = instruction?;
            let Some(op) = instruction.op() else { continue };
            let first = |rest: &[u32]| rest.first().copied().unwrap_or(0);
            match (op, instruction.operands) {
                (Op::Function, _) => break,
                (Op::EntryPoint, &[model, ..]) => {
                    declared.is_fragment_shader |= model == ExecutionModel::Fragment as u32;
                }
                (Op::MemberName, _) => {
                    let mut operands = instruction.reader();
                    let member = (operands.word()?, operands.word()?);
                    declared.member_names.insert(member, operands.string()?);
                }
                (Op::Decorate, &[id, decoration, ref rest @ ..]) => {
                    declared.decorations.insert((id, None, decoration), first(rest));
                }
                (Op::MemberDecorate, &[id, member, decoration, ref rest @ ..]) => {
                    declared.decorations.insert((id, Some(member), decoration), first(rest));
                }
                (Op::Constant | Op::SpecConstant, &[_, id, value]) => {
                    constants.insert(id, value);
                }
                (Op::TypePointer, &[id, _, pointee]) => {
                    pointees.insert(id, pointee);
                }
                (Op::Variable, &[pointer, id, class, ..]) => {
                    let class = StorageClass::from_u32(class).context("unknown storage class")?;
                    declared.variables.push((id, class, pointees[&pointer]));
                }
                (op, &[id, ref operands @ ..]) => {
                    let ty = declared.describe(op, operands, &constants);
                    declared.types.extend(ty.map(|ty| (id, ty)));
                }
                _ => {}
            }
        }
        Ok(declared)
    }

    fn describe(
        &self,
        op: Op,
        operands: &[u32],
        constants: &HashMap<u32, u32>,
    ) -> Option<DeclaredType> {
        Some(match (op, operands) {
            (Op::TypeFloat, [32]) => DeclaredType::Float,
            (Op::TypeInt, &[32, sign]) => DeclaredType::Int { is_signed: sign != 0 },
            (Op::TypeVector, &[lane, count]) => DeclaredType::Vector(lane, count),
            (Op::TypeMatrix, &[column, count]) => DeclaredType::Matrix(column, count),
            (Op::TypeArray, &[element, length]) => {
                DeclaredType::Array(element, *constants.get(&length)?)
            }
            (Op::TypeRuntimeArray, &[element]) => DeclaredType::Array(element, RUNTIME_LENGTH),
            (Op::TypeStruct, members) => DeclaredType::Struct(members.to_vec()),
            (Op::TypeSampler, _) => DeclaredType::Sampler,
            // Only images of floats that have one sample a texel and are read through a sampler.
            (Op::TypeImage, &[texel, dim, _, arrayed, 0, 1, ..]) => DeclaredType::Texture(
                match (self.types.get(&texel)?, Dim::from_u32(dim)?, arrayed) {
                    (DeclaredType::Float, Dim::Dim2D, 0) => ImageKind::D2,
                    (DeclaredType::Float, Dim::Dim2D, _) => ImageKind::D2Array,
                    (DeclaredType::Float, Dim::Dim3D, _) => ImageKind::D3,
                    _ => return None,
                },
            ),
            (Op::TypeSampledImage, [image]) => match self.types.get(image)? {
                &DeclaredType::Texture(kind) => DeclaredType::TextureWithSampler(kind),
                _ => return None,
            },
            _ => return None,
        })
    }

    pub(super) fn ty(&self, id: u32) -> Result<&DeclaredType> {
        self.types.get(&id).with_context(|| format!("cannot make up a value of type %{id}"))
    }

    pub(super) fn decoration(
        &self,
        id: u32,
        member: Option<u32>,
        which: Decoration,
    ) -> Option<u32> {
        self.decorations.get(&(id, member, which as u32)).copied()
    }
}
