//! Reads a run's log for accesses that nothing orders, and for reads that nothing precedes.

use std::collections::{BTreeMap, BTreeSet};

use querk_ir::Space;
use smallvec::SmallVec;

use crate::machine::{Event, Log};
use crate::survey::Survey;
use crate::{CheckedLaunch, TouchKind};

/// The most sites that are compared at one address. They are compared in pairs, and an unrolled
/// loop can bring hundreds.
const MAX_SITES: usize = 24;

#[derive(Clone, Copy)]
pub(crate) struct Meeting {
    /// In the order in which they ran.
    pub(crate) events: [Event; 2],
    /// The two sites also meet across groups, where no barrier helps.
    pub(crate) spans_groups: bool,
}

#[derive(Default)]
pub(crate) struct Suspects {
    /// By their sites, the lower first.
    pub(crate) races: BTreeMap<[usize; 2], Meeting>,
    /// By site.
    pub(crate) unwritten: BTreeMap<usize, Event>,
    /// A read came before every write that the run made, but the run left some writes out.
    pub(crate) may_read_unwritten: bool,
    /// Every site that was at an address in local memory together with a write, and with another
    /// work-item. Unlike `races`, this leaves nothing out.
    pub(crate) met_locally: BTreeSet<usize>,
}

/// With `compares_values`, two stores of one value do not race.
pub(crate) fn find(
    survey: &Survey<'_>,
    launch: &CheckedLaunch,
    log: &mut Log,
    compares_values: bool,
) -> Suspects {
    // The sort is stable, so the events at an address stay in order of group and of time.
    log.events.sort_by_key(|event| event.address);
    let mut scan = Scan {
        survey,
        compares_values,
        is_alone: launch.group_size() == 1,
        suspects: Suspects::default(),
    };
    for events in log.events.chunk_by(|a, b| a.address == b.address) {
        let object = events[0].address.object().expect("an event is within an object");
        let object = &survey.memory.objects[object];
        let space = object.space;
        for of_group in events.chunk_by(|a, b| a.group == b.group) {
            let mut epochs = of_group.chunk_by(|a, b| log.epoch(a, object) == log.epoch(b, object));
            if space == Space::Local {
                scan.first_epoch(epochs.clone().next().expect("a chunk is not empty"));
            }
            epochs.by_ref().for_each(|together| scan.one_epoch(together, space));
        }
        if space == Space::Global {
            scan.compare(events, |a, b| a.group != b.group);
        }
    }
    scan.suspects
}

struct Scan<'a> {
    survey: &'a Survey<'a>,
    compares_values: bool,
    /// A group has only one work-item.
    is_alone: bool,
    suspects: Suspects,
}

impl Scan<'_> {
    fn kind(&self, event: &Event) -> TouchKind {
        self.survey.site(event.site as usize).kind
    }

    fn first_epoch(&mut self, events: &[Event]) {
        let first = events[0];
        let sets =
            |event: &Event| matches!(self.kind(event), TouchKind::Write | TouchKind::AtomicWrite);
        // Another work-item's write at the same time is a race instead.
        let is_racing = || events.iter().any(|event| sets(event) && event.lane != first.lane);
        if sets(&first) || is_racing() {
            return;
        }
        if first.follows_all_writes {
            self.suspects.unwritten.entry(first.site as usize).or_insert(first);
        } else {
            self.suspects.may_read_unwritten = true;
        }
    }

    /// Takes a group's events at one address, with no barrier of the whole group between them.
    fn one_epoch(&mut self, events: &[Event], space: Space) {
        if space == Space::Local
            && events.iter().any(|event| event.lane != events[0].lane)
            && events.iter().any(|event| self.kind(event).writes())
        {
            self.suspects.met_locally.extend(events.iter().map(|event| event.site as usize));
        }
        let (survey, is_alone) = (self.survey, self.is_alone);
        // Any work-item may make an access of an asynchronous copy.
        let is_async = |event: &Event| !is_alone && survey.site(event.site as usize).is_async;
        let are_apart = |a: &Event, b: &Event| {
            a.lane != b.lane || a.site != b.site && (is_async(a) || is_async(b))
        };
        if !survey.has_sub_group_barriers {
            return self.compare(events, are_apart);
        }
        // A sub-group barrier orders nothing between two sub-groups.
        let sub_group = |event: &Event| u32::from(event.lane) / survey.sub_group_size();
        let is_in_step = |a: &Event, b: &Event| {
            (sub_group(a), a.sub_group_phase) == (sub_group(b), b.sub_group_phase)
        };
        for unordered in events.chunk_by(is_in_step) {
            self.compare(unordered, are_apart);
        }
        self.compare(events, |a, b| sub_group(a) != sub_group(b));
    }

    /// Finds the races among events at one address, between those that `are_apart`.
    fn compare(&mut self, events: &[Event], are_apart: impl Fn(&Event, &Event) -> bool) {
        if !events.iter().any(|event| are_apart(&events[0], event))
            || !events.iter().any(|event| self.kind(event).writes())
        {
            return;
        }
        let differ = |a: &Event, b: &Event| {
            let are_stores = self.kind(a) == TouchKind::Write && self.kind(b) == TouchKind::Write;
            are_apart(a, b) && !(self.compares_values && are_stores && a.stored == b.stored)
        };
        // Keep at most two events of each site, which differ from each other. Any event of another
        // site differs from at least one of the two, so no race between sites is lost.
        let mut chosen = SmallVec::<[usize; 8]>::new();
        for (at, event) in events.iter().enumerate() {
            let mut known = chosen.iter().map(|&it| &events[it]).filter(|it| it.site == event.site);
            let is_new =
                known.next().is_none_or(|first| differ(first, event) && known.next().is_none());
            if is_new && chosen.len() < 2 * MAX_SITES {
                chosen.push(at);
            }
        }
        let mut races = SmallVec::<[[Event; 2]; 4]>::new();
        for (position, &later) in chosen.iter().enumerate() {
            for &earlier in &chosen[..position] {
                let (a, b) = (&events[earlier], &events[later]);
                let [first, second] = [a, b].map(|event| self.survey.site(event.site as usize));
                if first.conflicts_with(second, a.group == b.group)
                    && differ(a, b)
                    && ![earlier, later].iter().any(|&at| self.reads_own_store(events, at))
                {
                    races.push([*a, *b]);
                }
            }
        }
        for events @ [a, b] in races {
            let sites = [a.site.min(b.site) as usize, a.site.max(b.site) as usize];
            let meeting =
                self.suspects.races.entry(sites).or_insert(Meeting { events, spans_groups: false });
            meeting.spans_groups |= a.group != b.group;
        }
    }

    /// Whether the event reads what its own work-item stored since the last barrier. That goes wrong
    /// only if the stores race with one another, which is reported by itself.
    fn reads_own_store(&self, events: &[Event], at: usize) -> bool {
        let read = &events[at];
        self.kind(read) == TouchKind::Read
            && events[..at].iter().any(|event| {
                (event.group, event.lane, event.phase) == (read.group, read.lane, read.phase)
                    && self.kind(event) == TouchKind::Write
                    && !self.survey.is_update[read.site as usize]
                    && [event, read].iter().all(|it| !self.survey.site(it.site as usize).is_async)
            })
    }
}
