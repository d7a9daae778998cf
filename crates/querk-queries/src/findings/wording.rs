//! Findings as diagnostics: their words and their places.

use querk_base::{Code, Db, Diagnostic, Location, MissingBarrier};
use querk_ir::{ParamKind, Space, Trace};
use querk_lint::{CheckedLaunch, Circumstances, Element, Extent, Finding, Gap, Hint, Owner, Touch};
use querk_lower::FunctionKey;

use super::launches::Origin;
use super::names::SourceNames;
use super::phrases::{self, Terms, listed, verb};
use super::shaders;
use crate::kernels::declared_signature;
use crate::problem::locate;
use crate::settings::target;

pub(super) struct Wording<'db> {
    pub(super) db: &'db dyn Db,
    pub(super) kernel: FunctionKey<'db>,
    pub(super) names: SourceNames<'db>,
    pub(super) launch: &'db CheckedLaunch,
    pub(super) terms: Terms,
    origin: Origin,
}

fn fence(space: Space) -> &'static str {
    if space == Space::Local { "CLK_LOCAL_MEM_FENCE" } else { "CLK_GLOBAL_MEM_FENCE" }
}

impl<'db> Wording<'db> {
    pub(super) fn new(
        db: &'db dyn Db,
        kernel: FunctionKey<'db>,
        launch: &'db CheckedLaunch,
        origin: Origin,
    ) -> Self {
        let terms = Terms::new(db, kernel, launch.global());
        Wording { db, kernel, names: SourceNames { db, kernel }, launch, terms, origin }
    }

    fn place(&self, trace: &Trace) -> Option<Location> {
        locate(self.db, self.kernel.unit(self.db), trace)
    }

    pub(super) fn at(&self, code: Code, message: String, trace: &Trace) -> Diagnostic {
        phrases::at(self.db, self.kernel, code, message, trace)
    }

    pub(super) fn note(
        &self,
        mut diagnostic: Diagnostic,
        trace: Option<&Trace>,
        label: String,
    ) -> Diagnostic {
        if let Some(place) = trace.and_then(|trace| self.place(trace)) {
            diagnostic = diagnostic.with_related(place.span, label);
        }
        diagnostic
    }

    /// By the id that the kernel itself goes by.
    fn item(&self, group_id: [u32; 3], local_id: [u32; 3], names_group: bool) -> String {
        match self.launch.knows_groups {
            false => self.terms.actor(self.launch.global_id(group_id, local_id), None),
            true => self.terms.actor(local_id, names_group.then_some(group_id)),
        }
    }

    fn actor(&self, touch: &Touch) -> String {
        self.item(touch.group_id, touch.local_id, touch.group_id != [0; 3])
    }

    fn counters(&self, touch: &Touch) -> Vec<String> {
        let named = |(step, value): &(Trace, i64)| {
            Some(format!("`{}` = {value}", self.names.counter(step)?))
        };
        let mut counters: Vec<String> = touch.counters.iter().filter_map(named).collect();
        counters.dedup();
        counters
    }

    /// The end of a message: the values with which it happened, and the sizes unless they are the
    /// whole file's.
    fn when(&self, touch: &Touch, circumstances: &Circumstances) -> String {
        let params = &declared_signature(self.db, self.kernel).params;
        let mut values = self.counters(touch);
        values.extend(
            circumstances
                .arguments
                .iter()
                .map(|&(at, value)| format!("`{}` = {value}", params[at].name)),
        );
        values.extend(
            circumstances
                .fields
                .iter()
                .map(|(it, value)| format!("{} = {value}", self.names.element(it))),
        );
        let mut text =
            if values.is_empty() { String::new() } else { format!(", when {}", listed(&values)) };
        if circumstances.depends_on_data {
            text += ", for some data";
        }
        let shader = querk_lower::shader_definition(self.db, self.kernel);
        if shader.is_some_and(|it| shaders::has_sub_group_ids(&it.function)) {
            text += &format!(", with sub-groups of {}", shaders::SUB_GROUP_SIZE);
        }
        text + &self.sizes()
    }

    fn sizes(&self) -> String {
        let CheckedLaunch { local, is_local_assumed, is_global_assumed, knows_groups, .. } =
            *self.launch;
        let Terms { item, group, work_group, .. } = self.terms;
        let (each, all) = (self.terms.size(local), self.terms.size(self.launch.global()));
        let items = if all == "1" { format!("one {item}") } else { format!("{all} {item}s") };
        let groups = format!("{group}s of {each}");
        let lead = match self.origin {
            Origin::File => None,
            Origin::Written => Some("as configured"),
            Origin::Recorded => Some("as recorded"),
        };
        match (lead, is_local_assumed && knows_groups, is_global_assumed) {
            (_, true, true) => format!(" (assuming {all} {item}s in {groups})"),
            (None, true, false) => format!(" (assuming {work_group}s of {each})"),
            (None, false, false) => String::new(),
            (Some(lead), true, false) => format!(" ({lead}: {items}, assuming {groups})"),
            (Some(lead), false, true) if !is_local_assumed => {
                format!(" ({lead}: {groups}, assuming {items})")
            }
            (_, false, true) => format!(" (assuming {items})"),
            (Some(lead), false, false) if is_local_assumed => format!(" ({lead}: {items})"),
            (Some(lead), false, false) => format!(" ({lead}: {items} in {groups})"),
        }
    }

    pub(super) fn finding(&self, finding: &Finding) -> Diagnostic {
        match finding {
            Finding::Race {
                element,
                first,
                second,
                is_through_data,
                weak_barrier,
                gap,
                circumstances,
            } => {
                let race = match is_through_data {
                    true => self.lost_update(element, first),
                    false => self.race(element, first, second, circumstances),
                };
                let is_shader = self.kernel.unit(self.db).is_shader(self.db);
                let label = match (is_shader, element.space) {
                    (false, space) => format!("this barrier lacks `{}`", fence(space)),
                    (true, Space::Local) => "this barrier does not order shared variables".to_owned(),
                    (true, _) => "this barrier does not order buffers, unless `memoryBarrierBuffer()` comes before it".to_owned(),
                };
                // The editor's fix is written in OpenCL C or HIP.
                let missing_barrier = gap
                    .as_ref()
                    .filter(|_| !is_shader)
                    .and_then(|gap| self.missing_barrier(gap, element.space));
                Diagnostic { missing_barrier, ..self.note(race, weak_barrier.as_ref(), label) }
            }
            Finding::Divergence { waiting, absent, disagrees, branch, circumstances } => {
                let (actor, absent) =
                    (self.actor(waiting), self.item(waiting.group_id, *absent, false));
                let when = self.when(waiting, circumstances);
                let (does, group) = (verb(waiting.kind), self.terms.group);
                let other_does =
                    if *disagrees { "gives it other arguments" } else { "never arrives" };
                let message =
                    format!("{actor} {does} here for its {group}, but {absent} {other_does}{when}");
                let diagnostic = self.at(Code::BarrierDivergence, message, &waiting.at);
                self.note(diagnostic, branch.as_ref(), format!("{absent} goes the other way here"))
            }
            Finding::OutOfBounds { element, touch, extent, circumstances } => {
                let (owner, when) =
                    (self.names.owner(&element.owner), self.when(touch, circumstances));
                let access = self.access(touch, element);
                let message = match *extent {
                    Extent::Start => format!("{access}, before the start of `{owner}`{when}"),
                    Extent::Given(bytes) => {
                        format!("{access}, but `{owner}` has {bytes} bytes{when}")
                    }
                    Extent::Declared(bytes) => format!(
                        "{access}, but `{owner}` has {}{when}",
                        self.names.extent(&element.owner, bytes)
                    ),
                };
                self.at(Code::OutOfBounds, message, &touch.at)
            }
            Finding::NullAccess { touch, circumstances } => {
                let (actor, when) = (self.actor(touch), self.when(touch, circumstances));
                let message = format!("{actor} {} through a null pointer{when}", verb(touch.kind));
                self.at(Code::OutOfBounds, message, &touch.at)
            }
            Finding::Uninitialized { element, touch, circumstances } => {
                let (access, when) = (self.access(touch, element), self.when(touch, circumstances));
                self.at(
                    Code::UninitializedRead,
                    format!("{access}, which nothing has written{when}"),
                    &touch.at,
                )
            }
        }
    }

    fn element(&self, element: &Element) -> String {
        let params = &declared_signature(self.db, self.kernel).params;
        if let Owner::Parameter(position) = element.owner
            && let ParamKind::Image(image) = params[position].kind
        {
            let coordinates = element.texel().map(|it| it.to_string());
            let coordinates = coordinates[..image.dim.coordinates().into()].join(", ");
            return format!("texel ({coordinates}) of `{}`", params[position].name);
        }
        self.names.element(element)
    }

    /// Who makes an access of a race.
    fn racer(&self, touch: &Touch, names_group: bool) -> String {
        match (touch.is_async, names_group) {
            (true, true) => format!(
                "an asynchronous copy of {} {}",
                self.terms.group,
                self.terms.id(touch.group_id)
            ),
            (true, false) => "an asynchronous copy".to_owned(),
            (false, _) => self.item(touch.group_id, touch.local_id, names_group),
        }
    }

    fn access(&self, touch: &Touch, element: &Element) -> String {
        format!("{} {} {}", self.actor(touch), verb(touch.kind), self.names.element(element))
    }

    fn race(
        &self,
        element: &Element,
        first: &Touch,
        second: &Touch,
        circumstances: &Circumstances,
    ) -> Diagnostic {
        let names_groups = first.group_id != second.group_id || first.group_id != [0; 3];
        let [racer, other] = [first, second].map(|it| (self.racer(it, names_groups), it.kind));
        let (mut message, mut label) = phrases::race(&self.element(element), racer, other);
        if self.place(&first.at) != self.place(&second.at) {
            message += " there";
        }
        message += &self.when(first, circumstances);
        let counters = self.counters(second);
        if second.counters != first.counters && !counters.is_empty() {
            label += &format!(", when {}", listed(&counters));
        }
        self.note(self.at(Code::DataRace, message, &first.at), Some(&second.at), label)
    }

    fn lost_update(&self, element: &Element, touch: &Touch) -> Diagnostic {
        let (owner, item) = (self.names.owner(&element.owner), self.terms.item);
        let message = format!(
            "this update of `{owner}` is not atomic and its index comes from data, so {item}s \
             that get the same index lose each other's updates"
        );
        self.at(Code::DataRace, message, &touch.at)
    }

    /// Both ends must be in one function, so the calls that they have in common are left off.
    fn missing_barrier(&self, Gap { after, before }: &Gap, space: Space) -> Option<MissingBarrier> {
        let common =
            after.iter().rev().zip(before.iter().rev()).take_while(|(a, b)| a == b).count();
        let span = |trace: &Trace| {
            let frame = trace.iter().rev().nth(common)?;
            Some(self.place(&vec![frame.clone()])?.span)
        };
        Some(MissingBarrier { after: span(after)?, before: span(before)?, fence: fence(space) })
    }

    pub(super) fn hint(&self, hint: &Hint) -> Option<Diagnostic> {
        Some(match hint {
            Hint::Uncoalesced { at, owner, stride } => {
                let apart =
                    stride.map_or("a row".to_owned(), |bytes| format!("{} bytes", bytes.abs()));
                let (owner, item) = (self.names.owner(owner), self.terms.item);
                let message = format!(
                    "neighbouring {item}s touch `{owner}` {apart} apart, so each needs a line of memory of its own"
                );
                self.at(Code::UncoalescedAccess, message, at)
            }
            Hint::BankConflict { pair, ways } => {
                let [first, second] =
                    pair.each_ref().map(|(element, touch)| self.access(touch, element));
                let when = self.when(&pair[0].1, &Circumstances::default());
                let message = format!(
                    "{first} and {second} in one bank, which serves {ways} accesses in turn{when}"
                );
                self.at(Code::BankConflict, message, &pair[0].1.at)
            }
            Hint::RedundantBarrier(at) => {
                let message =
                    "no access before this barrier conflicts with one after it".to_owned();
                self.at(Code::RedundantBarrier, message, at)
            }
            &Hint::LocalMemory(bytes) => {
                let limit = target(self.db, self.kernel.unit(self.db)).device.max_local_bytes;
                (bytes > limit.into()).then_some(())?;
                let message = format!(
                    "{} takes {bytes} bytes of local memory, and the target has {limit}",
                    self.name()
                );
                Diagnostic::new(Code::LocalMemorySize, message, self.kernel.location(self.db))
            }
        })
    }

    pub(super) fn name(&self) -> String {
        format!("`{}`", declared_signature(self.db, self.kernel).name)
    }
}
