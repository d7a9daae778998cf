//! A shader's names for what a finding mentions.

use querk_lint::{Element, Owner};
use querk_spirv::compute::{ComputeShader, Layout, Shape, Variable};

/// A buffer has one variable for each view of it.
fn variables<'a>(shader: &'a ComputeShader, owner: &Owner) -> &'a [Variable] {
    let only = match owner {
        &Owner::Parameter(position) => return &shader.names.parameters[position],
        Owner::Global(symbol) => shader.names.globals.get(symbol),
        Owner::Private(trace) => shader.names.privates.get(&trace[0].1),
        Owner::Pointee { .. } => None,
    };
    only.map_or(&[], std::slice::from_ref)
}

pub(super) fn owner<'a>(shader: &'a ComputeShader, owner: &Owner) -> &'a str {
    variables(shader, owner).first().map_or("(unnamed)", Variable::title)
}

/// By the view whose elements have the size of the access, if there is one.
pub(super) fn element(shader: &ComputeShader, element: &Element) -> String {
    let paths = variables(shader, &element.owner).iter().map(|view| path(view, element));
    let best = paths.min_by_key(|(_, size)| size.abs_diff(element.size));
    format!("`{}`", best.map_or_else(|| "(unnamed)".to_owned(), |(path, _)| path))
}

/// As `tile[2][5]` or `points[3].x`, with the size of what that names.
fn path(variable: &Variable, element: &Element) -> (String, u32) {
    let (mut text, mut offset, mut layout) =
        (variable.name.clone(), element.offset, &variable.layout);
    loop {
        match &layout.shape {
            Shape::Array { element, stride, .. } => {
                let stride = i64::from((*stride).max(1));
                text += &format!("[{}]", offset.div_euclid(stride));
                (offset, layout) = (offset.rem_euclid(stride), element);
            }
            // HLSL and Slang index a buffer itself, and their compilers invent a member for its array.
            Shape::Struct(members)
                if let [only] = &members[..]
                    && only.name.starts_with(['_', '@'])
                    && !text.is_empty()
                    && only.offset == 0 =>
            {
                layout = &only.layout;
            }
            Shape::Struct(members) if !members.is_empty() => {
                let before = members.iter().filter(|it| i64::from(it.offset) <= offset);
                let member = before.max_by_key(|it| it.offset).unwrap_or(&members[0]);
                text += if text.is_empty() { "" } else { "." };
                text += &member.name;
                (offset, layout) = (offset - i64::from(member.offset), &member.layout);
            }
            &Shape::Leaf { ty, lane_stride } if ty.lanes() > 1 && element.size < layout.size => {
                let lane =
                    ["x", "y", "z", "w"].get((offset / i64::from(lane_stride.max(1))) as usize);
                text.extend(lane.map(|lane| format!(".{lane}")));
                return (text, layout.size);
            }
            _ => return (text, layout.size),
        }
    }
}

/// Of each dimension of an array, the outermost first.
pub(super) fn lengths(shader: &ComputeShader, owner: &Owner) -> Vec<String> {
    fn dimension(layout: &Layout) -> Option<(u32, &Layout)> {
        let Shape::Array { element, length, .. } = &layout.shape else { return None };
        Some(((*length)?, element))
    }
    let outermost = variables(shader, owner).first().and_then(|it| dimension(&it.layout));
    let dimensions = std::iter::successors(outermost, |&(_, element)| dimension(element));
    dimensions.map(|(length, _)| length.to_string()).collect()
}
