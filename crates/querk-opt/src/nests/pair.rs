//! Two loops, one directly within the other.

use querk_ir::{Op, Value};

use super::NestContext;
use super::counted::{Counted, is_arithmetic};

/// An outer loop and the only loop in it, whose range does not depend on the outer one.
#[derive(Clone, Copy)]
pub(super) struct Nest<'a> {
    pub(super) outer: Counted<'a>,
    pub(super) inner: Counted<'a>,
    /// The straight code around the inner loop.
    pub(super) before: &'a [Value],
    pub(super) after: &'a [Value],
}

impl<'a> Nest<'a> {
    /// Each whose outer loop carries nothing but its counter.
    pub(super) fn all(cx: &NestContext<'a>, most: usize) -> impl Iterator<Item = Nest<'a>> {
        let function = cx.function;
        let innermost = cx.facts.loops.iter().filter(|info| info.is_innermost);
        innermost.filter_map(move |info| {
            let parent = cx.facts.loops.get(info.parent?)?;
            if function.label_params(parent.parts.head).len() != 1 {
                return None;
            }
            let outer = Counted::of(cx, parent.construct, most)?;
            let inner = Counted::of(cx, info.construct, most)?;
            let work = outer.work(function);
            let (before, rest) = work.split_at(work.iter().position(|&it| it == info.construct)?);
            let is_straight = |&it: &Value| {
                is_arithmetic(cx, it) || matches!(function.op(it), Op::Load(_) | Op::Store(_))
            };
            let (_, stepping) = function.list(parent.parts.continuing).split_last()?;
            let is_nest = before.iter().chain(&rest[1..]).all(is_straight)
                && stepping.iter().all(|&it| is_arithmetic(cx, it))
                && inner.is_rectangular(function, parent);
            is_nest.then_some(Nest { outer, inner, before, after: &rest[1..] })
        })
    }
}
