//! Regions, constructs, calls and barriers, for a set of work-items that are at one place.

use querk_ir::{Construct, Loop, Op, Symbol, Type, Value, ValueList};

use super::frame::CallFrame;
use super::{Interpreter, Running, Step, Stop};
use crate::{Consequence, ItemIndex, Trap};

impl<'a> Interpreter<'a, '_> {
    /// Afterwards each of the work-items has returned, or waits at a label.
    pub(super) fn region(
        &mut self,
        frame: &mut CallFrame<'a>,
        region: ValueList,
        mut items: Vec<ItemIndex>,
    ) -> Running<'a> {
        let function = frame.function;
        for &value in function.list(region) {
            let (Some(&item), step) = (items.first(), frame.step(value)) else { break };
            let stop = |trap: Trap| Stop { trap, item, step };
            let left = self.launch.steps_left.checked_sub(items.len() as u64);
            self.launch.steps_left = left.ok_or_else(|| stop(Trap::OutOfSteps))?;
            let lanes = self.group.dispatch.sub_group_size;
            match function.op(value) {
                Op::Construct(id) => {
                    self.construct(frame, value, function.construct(id), items)?;
                    items = frame.gather(function.construct(id).exit());
                }
                Op::Jump(_) => frame.jump(value, &items),
                Op::Return => self.leave(frame, value, &items),
                Op::Unreachable => return Err(stop(Trap::Unreachable)),
                Op::Call(callee) => self.call(frame, value, function.symbol(callee), &items)?,
                Op::Barrier(fences) => {
                    self.meet(step, &items).map_err(stop)?;
                    self.hooks.barrier(fences);
                }
                // Every access takes effect at once, so there is nothing to wait for.
                Op::Fence(_) => self.hooks.fence(),
                Op::SubGroupBarrier(fences) => {
                    for together in items.chunk_by(|a, b| a / lanes == b / lanes) {
                        self.hooks.sub_group_barrier(fences, together, lanes);
                    }
                }
                Op::SubGroup(op) => {
                    for together in items.chunk_by(|a, b| a / lanes == b / lanes) {
                        let outcome = self.sub_group_operation(frame, value, op, together);
                        outcome.map_err(|trap| Stop { trap, item: together[0], step })?;
                    }
                }
                _ => self.compute(frame, step, &items)?,
            }
        }
        Ok(())
    }

    /// Where finished work-items are excused, one that missed a barrier is found out when it comes to
    /// another.
    fn meet(&mut self, step: Step<'a>, items: &[ItemIndex]) -> Result<(), Trap> {
        let missing = |from: &[ItemIndex], item: &ItemIndex| from.binary_search(item).is_err();
        if let Some((barrier, came)) = self.last_barrier.take()
            && let Some(&late) = items.iter().find(|it| missing(&came, it))
        {
            self.divergence((barrier, came[0]), late)?;
        }
        if items.len() == self.group.item_count() as usize {
            return Ok(());
        } else if self.group.dispatch.excuses_finished_items {
            self.last_barrier = Some((step, items.to_vec()));
            return Ok(());
        }
        let absent = (0..).find(|it| missing(items, it)).expect("the items are finite");
        self.divergence((step, items[0]), absent)
    }

    fn construct(
        &mut self,
        frame: &mut CallFrame<'a>,
        value: Value,
        construct: &Construct,
        items: Vec<ItemIndex>,
    ) -> Running<'a> {
        match construct {
            Construct::Block { body, .. } => self.region(frame, *body, items),
            Construct::If { then, otherwise, .. } => {
                let ways = self.part(frame, value, &items, 2, |bits| usize::from(bits == 0))?;
                let mut arms = [*then, *otherwise].into_iter().zip(ways);
                arms.try_for_each(|(arm, items)| self.region(frame, arm, items))
            }
            Construct::Switch { arms, .. } => {
                let default = arms.iter().position(|arm| arm.cases.is_empty());
                let arm_of = |bits| {
                    let chosen = arms.iter().position(|arm| arm.cases.contains(&bits));
                    chosen.or(default).expect("a switch has a default arm")
                };
                let ways = self.part(frame, value, &items, arms.len(), arm_of)?;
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

    fn repeat(
        &mut self,
        frame: &mut CallFrame<'a>,
        parts: &Loop,
        items: &[ItemIndex],
    ) -> Running<'a> {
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
    ) -> Running<'a> {
        let callee = &self.launch.program.functions[name];
        self.calls.push(caller.step(call));
        let mut frame = self.take_frame(callee, Some(self.calls.len() - 1));
        for (&param, &arg) in callee.params().iter().zip(caller.function.args(call)) {
            items.iter().for_each(|&item| frame.set(param, item, caller.get(arg, item)));
        }
        self.region(&mut frame, callee.body(), items.to_vec())?;
        if caller.function.ty(call) != Type::Void {
            frame.results.iter().for_each(|(item, words)| caller.set(call, *item, words));
        }
        self.give_back(frame);
        Ok(())
    }

    fn leave(&mut self, frame: &mut CallFrame<'a>, exit: Value, items: &[ItemIndex]) {
        let is_watched = self.hooks.watches_returns();
        for &item in items {
            if is_watched {
                self.hooks.leave(frame.function, item, &|it| frame.get(it, item).first()?.get());
            }
            if let &[result] = frame.function.args(exit) {
                frame.results.push((item, frame.get(result, item).into()));
            }
        }
    }

    /// The work-items that take each of a construct's `count` ways.
    fn part(
        &mut self,
        frame: &CallFrame<'a>,
        construct: Value,
        items: &[ItemIndex],
        count: usize,
        way_of: impl Fn(u64) -> usize,
    ) -> Running<'a, Vec<Vec<ItemIndex>>> {
        let (step, mut ways) = (frame.step(construct), vec![Vec::new(); count]);
        let selector = frame.slot(frame.function.args(construct)[0]);
        for &item in items {
            let word =
                self.decisive((step, item), frame.words[selector.of(item)], Consequence::Branch);
            ways[way_of(word.map_err(|trap| Stop { trap, item, step })?.bits)].push(item);
        }
        Ok(ways)
    }
}
