//! Regions, constructs, calls and barriers, for a set of work-items that are at one place.

use querk_ir::{Construct, Loop, Op, Symbol, Type, Value, ValueList};

use super::frame::CallFrame;
use super::{Interpreter, Running, Stop};
use crate::{ItemIndex, Trap};

impl<'a> Interpreter<'a> {
    pub(super) fn run_function(
        &mut self,
        frame: &mut CallFrame<'a>,
        items: Vec<ItemIndex>,
    ) -> Running {
        self.region(frame, frame.function.body(), items)?;
        frame.allocations.iter().for_each(|&id| self.memory.free(id));
        Ok(())
    }

    /// Afterwards each of the work-items has returned, or waits at a label.
    fn region(
        &mut self,
        frame: &mut CallFrame<'a>,
        region: ValueList,
        mut items: Vec<ItemIndex>,
    ) -> Running {
        let function = frame.function;
        for &value in function.list(region) {
            let Some(&first) = items.first() else { break };
            let stop = |item: ItemIndex, trap: Trap| Stop::at(function, value, item, trap);
            let left = self.steps_left.checked_sub(items.len() as u64);
            *self.steps_left = left.ok_or_else(|| stop(first, Trap::OutOfSteps))?;
            match function.op(value) {
                Op::Construct(id) => {
                    self.construct(frame, value, function.construct(id), items)?;
                    items = frame.gather(function.construct(id).exit());
                }
                Op::Jump(_) => frame.jump(value, &items),
                Op::Return => self.leave(frame, value, &items),
                Op::Unreachable => return Err(stop(first, Trap::Unreachable)),
                Op::Call(callee) => self.call(frame, value, function.symbol(callee), &items)?,
                Op::Barrier(fences) => {
                    self.meet(&items).map_err(|trap| stop(first, trap))?;
                    self.hooks.barrier(fences);
                }
                Op::SubGroupBarrier(fences) => {
                    for together in self.sub_groups(&items) {
                        self.hooks.sub_group_barrier(fences, together);
                    }
                }
                Op::SubGroup(op) => {
                    for together in self.sub_groups(&items) {
                        let outcome = self.sub_group_operation(frame, value, op, together);
                        outcome.map_err(|trap| stop(together[0], trap))?;
                    }
                }
                _ => {
                    for &item in &items {
                        let words =
                            self.compute(frame, value, item).map_err(|it| stop(item, it))?;
                        frame.set(value, item, &words);
                    }
                }
            }
        }
        Ok(())
    }

    /// A work-item that missed a barrier is found out when it comes to another.
    fn meet(&mut self, items: &[ItemIndex]) -> Result<(), Trap> {
        if items == self.at_last_barrier {
            return Ok(());
        }
        let was_there = |item| self.at_last_barrier.binary_search(item).is_ok();
        if !self.group.dispatch.excuses_finished_items || !items.iter().all(was_there) {
            return Err(Trap::Divergence);
        }
        self.at_last_barrier = items.to_vec();
        Ok(())
    }

    fn construct(
        &mut self,
        frame: &mut CallFrame<'a>,
        value: Value,
        construct: &Construct,
        items: Vec<ItemIndex>,
    ) -> Running {
        match construct {
            Construct::Block { body, .. } => self.region(frame, *body, items),
            Construct::If { then, otherwise, .. } => {
                let ways = part(frame, value, &items, 2, |bits| usize::from(bits == 0))?;
                let mut arms = [*then, *otherwise].into_iter().zip(ways);
                arms.try_for_each(|(arm, items)| self.region(frame, arm, items))
            }
            Construct::Switch { arms, .. } => {
                let default = arms.iter().position(|arm| arm.cases.is_empty());
                let arm_of = |bits| {
                    let chosen = arms.iter().position(|arm| arm.cases.contains(&bits));
                    chosen.or(default).expect("a switch has a default arm")
                };
                let ways = part(frame, value, &items, arms.len(), arm_of)?;
                for (arm, mut items) in arms.iter().zip(ways) {
                    // Those that fell out of the arm before wait at the same label.
                    if let Some(entry) = arm.entry {
                        frame.jump(entry, &items);
                        items = frame.gather(frame.function.target(entry));
                    }
                    self.region(frame, arm.body, items)?;
                }
                Ok(())
            }
            Construct::Loop(parts) => self.repeat(frame, parts, &items),
        }
    }

    fn repeat(&mut self, frame: &mut CallFrame<'a>, parts: &Loop, items: &[ItemIndex]) -> Running {
        frame.jump(parts.entry, items);
        for iteration in 0.. {
            let items = frame.gather(parts.head);
            if items.is_empty() {
                break;
            }
            self.iterations.push(iteration);
            self.region(frame, parts.body, items)?;
            let items = frame.gather(parts.next);
            self.region(frame, parts.continuing, items)?;
            self.iterations.pop();
        }
        Ok(())
    }

    fn call(
        &mut self,
        caller: &mut CallFrame<'a>,
        call: Value,
        name: &Symbol,
        items: &[ItemIndex],
    ) -> Running {
        let callee = &self.program.functions[name];
        let mut frame = self.new_frame(callee, items);
        for (&param, &arg) in callee.params().iter().zip(caller.function.args(call)) {
            items.iter().for_each(|&item| frame.set(param, item, caller.get(arg, item)));
        }
        self.run_function(&mut frame, items.to_vec()).map_err(|mut stop| {
            stop.trace.extend(caller.function.trace(call));
            stop
        })?;
        if caller.function.ty(call) != Type::Void {
            frame.results.iter().for_each(|(item, words)| caller.set(call, *item, words));
        }
        Ok(())
    }

    fn leave(&mut self, frame: &mut CallFrame<'a>, exit: Value, items: &[ItemIndex]) {
        for &item in items {
            let latest = |value: Value| frame.get(value, item).first()?.get();
            self.hooks.leave(frame.function, item, &latest);
            if let &[result] = frame.function.args(exit) {
                frame.results.push((item, frame.get(result, item).into()));
            }
        }
    }

    /// The work-items of each sub-group in turn.
    fn sub_groups<'i>(
        &self,
        items: &'i [ItemIndex],
    ) -> impl Iterator<Item = &'i [ItemIndex]> + use<'i> {
        let size = self.group.dispatch.sub_group_size;
        items.chunk_by(move |a, b| a / size == b / size)
    }
}

/// The work-items that take each of a construct's `count` ways.
fn part(
    frame: &CallFrame<'_>,
    construct: Value,
    items: &[ItemIndex],
    count: usize,
    way_of: impl Fn(u64) -> usize,
) -> Running<Vec<Vec<ItemIndex>>> {
    let (function, mut ways) = (frame.function, vec![Vec::new(); count]);
    for &item in items {
        let selector = frame.word(function.args(construct)[0], item).get();
        let stop = || Stop::at(function, construct, item, Trap::UnknownCondition);
        ways[way_of(selector.ok_or_else(stop)?)].push(item);
    }
    Ok(ways)
}
