//! Turns a fault in a run into a finding that stands without the run.

use querk_analysis::Lattice;
use querk_ir::{Op, Value};

use crate::influence::{Influence, Input, Traits, only};
use crate::inputs::Choice;
use crate::machine::{Address, Event, Lane, Log};
use crate::survey::Survey;
use crate::suspects::Meeting;
use crate::verdict::Fault;
use crate::{Circumstances, Element, Extent, Finding, Gap, Hint, Touch, TouchKind};

/// A finding shows the counters of this many inner loops. More would add length and little insight.
const MAX_COUNTERS: usize = 2;
/// Likewise, it shows the values of this many arguments and fields.
const MAX_SETTINGS: usize = 4;
/// A two-way conflict is often accepted for the sake of a simpler layout, so only worse ones get a
/// hint.
const MIN_BANK_WAYS: u32 = 4;

pub(crate) struct Witness<'a> {
    pub(crate) survey: &'a Survey<'a>,
    pub(crate) choice: Choice<'a>,
    pub(crate) log: &'a Log,
}

impl Witness<'_> {
    pub(crate) fn finding(&self, fault: &Fault) -> Finding {
        let (survey, function) = (self.survey, self.survey.function);
        let influences = fault.sites().into_iter().map(|site| survey.influence(site));
        let influence = influences.fold(Influence::NONE, Influence::join);
        match *fault {
            Fault::Divergence(it) => Finding::Divergence {
                waiting: self.touch_at(
                    it.barrier,
                    match function.op(it.barrier) {
                        Op::Barrier(_) => TouchKind::Wait,
                        _ => TouchKind::StartCopy,
                    },
                    it.group,
                    it.waiting,
                    it.iteration,
                ),
                absent: self.choice.launch.local_id(it.absent),
                disagrees: it.disputed.is_some(),
                branch: it.branch.map(|branch| function.trace(branch)),
                circumstances: self.circumstances(match (it.disputed, it.branch) {
                    (Some(operand), _) => survey.influences.of_value(operand),
                    (_, Some(branch)) => survey.choice(branch),
                    _ => survey.control(it.barrier),
                }),
            },
            Fault::Overrun(event) => {
                let Some(object) = event.address.object() else {
                    let circumstances = self.circumstances(influence);
                    return Finding::NullAccess { touch: self.touch(&event), circumstances };
                };
                let object = &survey.memory.objects[object];
                let extent = match (object.size, &object.given_range) {
                    (Some(size), _) => Extent::Declared(size),
                    (_, Some(range)) if event.address.offset() >= 0 => {
                        Extent::Given(range.end as u64)
                    }
                    _ => Extent::Start,
                };
                Finding::OutOfBounds {
                    element: self.element(&event),
                    touch: self.touch(&event),
                    extent,
                    circumstances: self.circumstances(influence),
                }
            }
            Fault::Unwritten(event) => {
                // The guards of the writes say why none was made.
                let class = &survey.memory.classes[survey.site(event.site as usize).class];
                let writes = class.sites.iter().filter(|&&site| survey.site(site).kind.writes());
                let influence =
                    writes.map(|&site| survey.influence(site)).fold(influence, Influence::join);
                Finding::Uninitialized {
                    element: self.element(&event),
                    touch: self.touch(&event),
                    circumstances: self.circumstances(influence),
                }
            }
            Fault::Race(meeting) => self.race(meeting, influence),
        }
    }

    fn race(&self, meeting: Meeting, influence: Influence) -> Finding {
        let (survey, [earlier, later]) = (self.survey, meeting.events);
        let writes = |event: &Event| survey.site(event.site as usize).kind.writes();
        let [first, second] =
            if writes(&later) && !writes(&earlier) { [earlier, later] } else { [later, earlier] };
        let is_in_group = earlier.group == later.group;
        let [earlier_site, later_site] = meeting.events.map(|it| survey.site(it.site as usize));
        // No barrier completes a copy, and which fence orders an image depends on the version.
        let is_for_barriers =
            !earlier_site.is_async && !survey.memory.classes[later_site.class].is_image;
        let passed = self.log.phases[later.phase as usize].barrier;
        let weak_barrier =
            passed.filter(|_| is_for_barriers && is_in_group && earlier.phase != later.phase);
        let is_through_data =
            meeting.events.iter().all(|it| survey.address(it.site as usize).has(Traits::INDIRECT))
                && !survey.is_at_ticket(first.site as usize);
        let can_be_ordered = is_for_barriers && !meeting.spans_groups && !is_through_data;
        Finding::Race {
            element: self.element(&first),
            first: self.touch(&first),
            second: self.touch(&second),
            is_through_data,
            weak_barrier: weak_barrier.map(|barrier| survey.function.trace(barrier)),
            gap: can_be_ordered.then(|| self.gap(&earlier, &later)).flatten(),
            circumstances: self.circumstances(influence),
        }
    }

    /// The last place before the later access that the whole group passes, outside the loops
    /// that the earlier access is not in.
    fn gap(&self, earlier: &Event, later: &Event) -> Option<Gap> {
        let Survey { function, tree, loops, .. } = self.survey;
        let [from, to] = [earlier, later].map(|event| self.survey.site(event.site as usize).value);
        // The outermost loop that has gone round between the two.
        let carrier = self.log.nest(later.iteration).filter(|&(number, iteration)| {
            let mut earlier_nest = self.log.nest(earlier.iteration);
            earlier_nest.any(|(other, it)| it.construct == iteration.construct && other != number)
        });
        let carrier = carrier.last().map(|(_, iteration)| iteration.construct);
        let is_for_all =
            |value: Value| !self.survey.control(value).has(Traits::LOCAL | Traits::UNKNOWN);
        let is_at_depth = |value: Value| match loops.around(value) {
            Some(info) => carrier.map_or(info.contains(from), |carrier| info.construct <= carrier),
            None => true,
        };
        let mut places = std::iter::once(to).chain(tree.ancestors(to));
        let before = places.find(|&place| is_for_all(place) && is_at_depth(place))?;
        let after = carrier.unwrap_or(from);
        (after < before)
            .then(|| Gap { after: function.trace(after), before: function.trace(before) })
    }

    fn element(&self, event: &Event) -> Element {
        let site = self.survey.site(event.site as usize);
        self.element_at(event.address, site.size)
    }

    fn element_at(&self, address: Address, size: u32) -> Element {
        let (memory, object) = (&self.survey.memory, address.object().expect("it is not null"));
        let owner = memory.owner(self.survey.function, object);
        Element { owner, space: memory.objects[object].space, offset: address.offset(), size }
    }

    fn touch(&self, event: &Event) -> Touch {
        let site = self.survey.site(event.site as usize);
        let touch = self.touch_at(site.value, site.kind, event.group, event.lane, event.iteration);
        Touch { is_async: site.is_async, ..touch }
    }

    fn touch_at(
        &self,
        value: Value,
        kind: TouchKind,
        group: u16,
        lane: Lane,
        iteration: Option<u32>,
    ) -> Touch {
        let function = self.survey.function;
        let counters = self.log.nest(iteration).filter_map(|(_, iteration)| {
            let counter = self.survey.loops.get(iteration.construct)?.test?.counter;
            let ty = Some(function.ty(counter.param)).filter(|ty| ty.is_int())?;
            Some((function.trace(counter.next), ty.scalar().sign_extend(iteration.counter?)))
        });
        let mut counters: Vec<_> = counters.take(MAX_COUNTERS).collect();
        counters.reverse();
        Touch {
            at: function.trace(value),
            kind,
            local_id: self.choice.launch.local_id(lane),
            group_id: self.log.groups[usize::from(group)],
            is_async: false,
            counters,
        }
    }

    fn circumstances(&self, influence: Influence) -> Circumstances {
        let (survey, function) = (self.survey, self.survey.function);
        let mut circumstances = Circumstances {
            depends_on_data: influence.has(Traits::DATA),
            ..Circumstances::default()
        };
        let inputs = survey.influences.inputs.iter().enumerate();
        let inputs = inputs.filter(|&(at, it)| {
            (influence.all_inputs() | influence.given) & only(at) != 0
                && !matches!(it, Input::Contents(_))
        });
        for (at, input) in inputs.take(MAX_SETTINGS) {
            let givers = survey.influences.given_by.iter().filter(|&(_, &input)| input == at);
            let ty = function.ty(*givers.map(|(value, _)| value).min().expect("an input is given"));
            let value = ty.scalar().sign_extend(self.choice.setting(at, 0) & ty.scalar().mask());
            match *input {
                Input::Argument(position) if ty.lanes() == 1 => {
                    circumstances.arguments.push((position, value))
                }
                Input::Field(object, offset) if ty.lanes() == 1 => {
                    let element = self.element_at(Address::of(object).moved(offset), ty.bytes(0));
                    circumstances.fields.push((element, value));
                }
                _ => circumstances.depends_on_data = true,
            }
        }
        circumstances
    }

    pub(crate) fn bank_conflicts(&self) -> Vec<Hint> {
        let conflicts =
            self.log.bank_conflicts.iter().enumerate().filter_map(|(site, conflict)| {
                let (ways, events) = (*conflict)?;
                let address = self.survey.address(site);
                let is_telling =
                    ways >= MIN_BANK_WAYS && address.inputs == 0 && !address.has(Traits::DATA);
                let pair =
                    || Box::new(events.map(|event| (self.element(&event), self.touch(&event))));
                is_telling.then(|| Hint::BankConflict { pair: pair(), ways })
            });
        conflicts.collect()
    }
}
