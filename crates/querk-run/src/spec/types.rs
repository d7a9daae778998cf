//! Holds the numbers of an argument against those of its parameter. A device sees only bytes, so
//! `int:2` for a `float` would otherwise be a denormal.

use querk_interface::signature::NumberShape;

use super::{SpecElement, SpecScalar, record, split};
use crate::{Module, Result, RunError};

/// A scalar within a value. Its sign is of no interest: in range, the bits are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub offset: usize,
    pub bytes: usize,
    pub is_float: bool,
}

/// What is known of a kernel's parameter.
#[derive(Clone, Debug, Default)]
pub struct Parameter {
    pub name: String,
    /// Empty if it is no value, or of an unknown type.
    pub numbers: Vec<Number>,
    pub is_struct: bool,
}

impl Number {
    fn description(self) -> String {
        let scalar = if self.is_float { SpecScalar::Float } else { SpecScalar::Signed };
        scalar(self.bytes).to_string()
    }
}

fn numbers(scalar: SpecScalar, count: usize, start: usize) -> impl Iterator<Item = Number> {
    let (bytes, is_float) = (scalar.size(), matches!(scalar, SpecScalar::Float(_)));
    (0..count).map(move |lane| Number { offset: start + lane * bytes, bytes, is_float })
}

/// What a module says of a kernel's parameters. One for Vulkan has their types only with
/// `-cl-kernel-arg-info`. A fault in the module is left for the launch to report.
pub fn parameters_in(words: &[u32], kernel: &str) -> Vec<Parameter> {
    let Ok(module) = Module::new(words) else { return Vec::new() };
    let Ok(kernel) = module.kernel(kernel) else { return Vec::new() };
    let mut signatures = module.interface.signatures.iter().flat_map(|it| &it.kernels);
    let signature = signatures.find(|it| it.name == kernel.name);
    let last =
        kernel.arguments.iter().map(|it| it.ordinal).filter(|&it| it < u16::MAX.into()).max();
    let parameter = |ordinal: u32| {
        let info = kernel.arguments.iter().find(|it| it.ordinal == ordinal)?.info.as_ref();
        let element = match signature {
            Some(signature) => {
                let NumberShape { count, bytes, is_float } =
                    signature.parameters[ordinal as usize].lanes?;
                let scalar = if is_float { SpecScalar::Float } else { SpecScalar::Signed };
                SpecElement { scalar: scalar(bytes as usize), lanes: count.min(16) as usize }
            }
            None => SpecElement::from_name(&info?.declaration.as_ref()?.type_name)?,
        };
        Some(Parameter {
            name: info.map_or("_", |it| &it.name).to_owned(),
            numbers: numbers(element.scalar, element.lanes, 0).collect(),
            is_struct: false,
        })
    };
    (0..last.map_or(0, |last| last + 1)).map(|at| parameter(at).unwrap_or_default()).collect()
}

/// Sizes, and mistakes in the text, are left for the launch to report.
pub fn check_types(arguments: &[String], parameters: &[Parameter]) -> Result<()> {
    for (text, parameter) in arguments.iter().zip(parameters) {
        let (head, rest) = split(text);
        let given = match SpecElement::from_name(head) {
            Some(element) => numbers(element.scalar, element.lanes, 0).collect(),
            None if head == "struct" => member_numbers(rest),
            None => continue,
        };
        // Padding, and bytes that stand for wider members, are common in a struct.
        let is_loose = parameter.is_struct || head == "struct";
        for expected in &parameter.numbers {
            let Ok(at) = given.binary_search_by_key(&expected.offset, |it| it.offset) else {
                continue;
            };
            let is_byte = head == "struct" && given[at].bytes == 1;
            let is_split = is_loose && !expected.is_float && !given[at].is_float;
            if given[at] != *expected && !is_byte && !is_split {
                let (name, wanted, found) =
                    (&parameter.name, expected.description(), given[at].description());
                let place = match parameter.numbers.len() {
                    _ if is_loose => format!("has `{wanted}` at byte {}", expected.offset),
                    1 => format!("takes `{wanted}`"),
                    lanes => format!("takes `{wanted}{lanes}`"),
                };
                return Err(RunError::Usage(format!(
                    "--arg {text}: `{name}` {place}, not `{found}`"
                )));
            }
        }
    }
    Ok(())
}

/// In the order of their offsets, as far as the members are well formed.
fn member_numbers(text: &str) -> Vec<Number> {
    let (mut all, mut end) = (Vec::new(), 0usize);
    for member in record::members(text) {
        let (name, values) = split(&member);
        let Some(element) = SpecElement::from_name(name) else {
            end = end.next_multiple_of(record::POINTER_BYTES) + record::POINTER_BYTES;
            continue;
        };
        let Ok(bytes) = element.parse_many(values) else { break };
        let start = end.next_multiple_of(element.size());
        end = start + bytes.len();
        for offset in (start..end).step_by(element.size()) {
            all.extend(numbers(element.scalar, element.lanes, offset));
        }
    }
    all
}
