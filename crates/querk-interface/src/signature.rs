//! The kernels of a module for OpenCL. It has no reflection: a host reads the entry points' types.

mod restate;

use std::fmt;

use querk_ir::{ImageDim, Space};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Decoration, ExecutionMode, Op, StorageClass};

use crate::binary::{Error, Instruction};
use crate::images::image_dim;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signatures {
    pub pointer_bytes: u32,
    pub kernels: Vec<EntrySignature>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntrySignature {
    pub name: String,
    pub parameters: Vec<EntryParameter>,
    pub required_size: Option<[u32; 3]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryParameter {
    pub name: Option<String>,
    pub kind: ParameterKind,
    /// If it is a scalar or a vector.
    pub lanes: Option<NumberShape>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberShape {
    pub count: u32,
    /// Of each.
    pub bytes: u32,
    pub is_float: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// A scalar, a vector or a struct, of this many bytes.
    Value(u32),
    Pointer(Space),
    Image(ImageDim),
    Sampler,
}

/// How a type is laid out in memory, and how it is passed.
#[derive(Clone, Copy)]
struct ParameterLayout {
    size: u32,
    align: u32,
    kind: ParameterKind,
    lanes: Option<NumberShape>,
}

impl ParameterLayout {
    fn value(size: u32, align: u32) -> ParameterLayout {
        ParameterLayout { size, align: align.max(1), kind: ParameterKind::Value(size), lanes: None }
    }
}

#[derive(Default)]
pub(crate) struct SignatureReader {
    pointer_bytes: u32,
    entry_points: Vec<(u32, String)>,
    required_sizes: FxHashMap<u32, [u32; 3]>,
    names: FxHashMap<u32, String>,
    packed: Vec<u32>,
    constants: FxHashMap<u32, u32>,
    shapes: FxHashMap<u32, ParameterLayout>,
    /// By function, for the entry points.
    parameters: FxHashMap<u32, Vec<EntryParameter>>,
    function: Option<u32>,
}

impl SignatureReader {
    pub(crate) fn finish(self) -> Signatures {
        let signature = |(function, name): &(u32, String)| EntrySignature {
            name: name.clone(),
            parameters: self.parameters.get(function).cloned().unwrap_or_default(),
            required_size: self.required_sizes.get(function).copied(),
        };
        let kernels = self.entry_points.iter().map(signature).collect();
        Signatures { pointer_bytes: self.pointer_bytes, kernels }
    }

    pub(crate) fn record(&mut self, instruction: &Instruction<'_>) -> Result<(), Error> {
        let Some(op) = instruction.op() else { return Ok(()) };
        let mut operands = instruction.reader();
        match (op, instruction.operands) {
            (Op::MemoryModel, &[model, _]) => {
                self.pointer_bytes =
                    if model == AddressingModel::Physical32 as u32 { 4 } else { 8 };
            }
            (Op::EntryPoint, _) => {
                let (_model, function) = (operands.word()?, operands.word()?);
                self.entry_points.push((function, operands.string()?));
            }
            (Op::ExecutionMode, &[function, mode, x, y, z])
                if mode == ExecutionMode::LocalSize as u32 =>
            {
                self.required_sizes.insert(function, [x, y, z]);
            }
            (Op::Name, _) => _ = self.names.insert(operands.word()?, operands.string()?),
            (Op::Decorate, &[id, decoration]) if decoration == Decoration::CPacked as u32 => {
                self.packed.push(id);
            }
            (Op::Constant, &[_, id, low, ..]) => _ = self.constants.insert(id, low),
            (Op::Function, &[_, id, ..]) => {
                self.function = self.entry_points.iter().any(|(it, _)| *it == id).then_some(id);
            }
            (Op::FunctionParameter, &[ty, id]) if let Some(function) = self.function => {
                let unknown = || instruction.error("a kernel's parameter has no type of OpenCL C");
                let ParameterLayout { kind, lanes, .. } =
                    *self.shapes.get(&ty).ok_or_else(unknown)?;
                let name = self.names.get(&id).filter(|name| !name.is_empty()).cloned();
                self.parameters.entry(function).or_default().push(EntryParameter {
                    name,
                    kind,
                    lanes,
                });
            }
            (_, &[id, ref rest @ ..]) if let Some(shape) = self.shape(op, id, rest) => {
                self.shapes.insert(id, shape);
            }
            _ => {}
        }
        Ok(())
    }

    /// None if the instruction declares no type that an argument can have.
    fn shape(&self, op: Op, id: u32, operands: &[u32]) -> Option<ParameterLayout> {
        let handle = |kind| ParameterLayout {
            kind,
            ..ParameterLayout::value(self.pointer_bytes, self.pointer_bytes)
        };
        Some(match (op, operands) {
            (Op::TypeBool, _) => ParameterLayout::value(1, 1),
            (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => {
                let lanes =
                    NumberShape { count: 1, bytes: bits / 8, is_float: op == Op::TypeFloat };
                ParameterLayout { lanes: Some(lanes), ..ParameterLayout::value(bits / 8, bits / 8) }
            }
            (Op::TypeVector, &[lane, count]) => {
                let lane = self.shapes.get(&lane)?;
                let size = lane.size.checked_mul(count.checked_next_power_of_two()?)?;
                ParameterLayout {
                    lanes: lane.lanes.map(|it| NumberShape { count, ..it }),
                    ..ParameterLayout::value(size, size)
                }
            }
            (Op::TypeArray, &[element, length]) => {
                let element = self.shapes.get(&element)?;
                ParameterLayout::value(
                    element.size.checked_mul(*self.constants.get(&length)?)?,
                    element.align,
                )
            }
            (Op::TypeStruct, members) => self.struct_shape(members, self.packed.contains(&id))?,
            (Op::TypePointer | Op::TypeForwardPointer, &[class, ref pointee @ ..]) => {
                handle(match StorageClass::from_u32(class)? {
                    // A struct by value. Such a pointer within a struct needs only its size.
                    StorageClass::Function => {
                        let pointee = pointee.first().and_then(|it| self.shapes.get(it));
                        ParameterKind::Value(pointee.map_or(0, |it| it.size))
                    }
                    StorageClass::Workgroup => ParameterKind::Pointer(Space::Local),
                    StorageClass::UniformConstant => ParameterKind::Pointer(Space::Constant),
                    _ => ParameterKind::Pointer(Space::Global),
                })
            }
            (Op::TypeImage, &[_, dim, _, arrayed, ..]) => {
                handle(ParameterKind::Image(image_dim(dim, arrayed)?))
            }
            (Op::TypeSampler, _) => handle(ParameterKind::Sampler),
            _ => return None,
        })
    }

    fn struct_shape(&self, members: &[u32], is_packed: bool) -> Option<ParameterLayout> {
        let (mut end, mut align) = (0u32, 1);
        for member in members {
            let member = self.shapes.get(member)?;
            let member_align = if is_packed { 1 } else { member.align };
            end = end.checked_next_multiple_of(member_align)?.checked_add(member.size)?;
            align = member_align.max(align);
        }
        Some(ParameterLayout::value(end.checked_next_multiple_of(align)?, align))
    }
}

impl fmt::Display for Signatures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for kernel in &self.kernels {
            writeln!(f, "kernel {}", kernel.name)?;
            if let Some([x, y, z]) = kernel.required_size {
                writeln!(f, "  work-group size {x}, {y}, {z}")?;
            }
            for (position, parameter) in kernel.parameters.iter().enumerate() {
                write!(f, "  {position} {}: ", parameter.name.as_deref().unwrap_or("_"))?;
                match parameter.kind {
                    ParameterKind::Value(size) => writeln!(f, "value, {size} bytes"),
                    ParameterKind::Pointer(space) => writeln!(f, "{} pointer", space.name()),
                    ParameterKind::Image(dim) => writeln!(f, "image, {}", dim.name()),
                    ParameterKind::Sampler => writeln!(f, "sampler"),
                }?;
            }
        }
        Ok(())
    }
}
