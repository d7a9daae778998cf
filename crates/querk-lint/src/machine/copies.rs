//! Asynchronous copies. In the IR, each is a loop in which every work-item moves its share at once.
//! The language promises less: any work-item may move any element, at any time before the wait.

use querk_ir::{Fences, Op, Value};

use super::{Event, Lane, Machine, RunStopped};

impl Machine<'_> {
    /// If the loop is a copy, the whole group must begin it, and with the same arguments.
    pub(super) fn begin_loop(
        &mut self,
        construct: Value,
        active: &[Lane],
    ) -> Result<(), RunStopped> {
        let (survey, function) = (self.survey, self.survey.function);
        let info = survey.loops.get(construct).expect("it is a loop");
        let body = function.list(info.parts.body);
        let is_copy = |&it: &Value| matches!(function.op(it), Op::Store(access) if access.is_async);
        let Some(store) = body.iter().copied().find(is_copy) else { return Ok(()) };
        if active.len() < self.width {
            return Err(self.miss(store, active));
        }
        // The loop's start is not among these, and is all that may differ between work-items.
        let operands = body.iter().flat_map(|&it| function.args(it)).copied();
        for operand in operands.filter(|&it| it < construct && self.setup.slice.has_value(it)) {
            let register = self.registers.get(operand);
            if let Some(&other) = active.iter().find(|&&it| register.at(it, 0) != register.at(0, 0))
            {
                return Err(self.diverge(store, [0, other], Some(operand)));
            }
        }
        Ok(())
    }

    /// Call this once a barrier has begun a phase. Unless it is the wait, the copies go on into it.
    pub(super) fn carry_copies(&mut self, fences: Fences) -> Result<(), RunStopped> {
        if fences.ends_copies {
            self.group.copying.clear();
        }
        let phase = self.log.phases.len() as u32 - 1;
        self.log.events.extend(self.group.copying.iter().map(|&event| Event { phase, ..event }));
        self.spend(self.group.copying.len() * super::access::EVENT_COST)
    }
}
