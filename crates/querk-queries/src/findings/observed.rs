//! The faults of a checked run as diagnostics: their words and their places.

use querk_base::{Code, Db, Diagnostic};
use querk_interp::{Actor, CheckedRun, Consequence, Dispatch, Element, Fault, LaunchError, Object};
use querk_interp::{Race, Trap, Use};
use querk_ir::Trace;
use querk_lint::{Owner, TouchKind};
use querk_lower::FunctionKey;

use super::allowed::is_allowed;
use super::names::SourceNames;
use super::phrases::{self, Terms, verb};
use crate::hosted::layout;
use crate::kernels::declared_signature;
use crate::problem::locate;

pub(crate) fn diagnostics<'db>(
    db: &'db dyn Db,
    kernel: FunctionKey<'db>,
    run: &CheckedRun,
) -> Vec<Diagnostic> {
    let (names, dispatch) = (SourceNames { db, kernel }, run.dispatch);
    let terms = Terms::new(db, kernel, dispatch.global_size);
    let wording = RunWording { db, kernel, names, terms, dispatch };
    let faults = run.faults.iter().map(|it| wording.fault(it)).filter(|it| !is_allowed(db, it));
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for new in faults.chain(run.outcome.as_ref().err().map(|it| wording.stop(it))) {
        if !diagnostics.iter().any(|it| (it.code, &it.location) == (new.code, &new.location)) {
            diagnostics.push(new);
        }
    }
    diagnostics
}

struct RunWording<'db> {
    db: &'db dyn Db,
    kernel: FunctionKey<'db>,
    names: SourceNames<'db>,
    terms: Terms,
    dispatch: Dispatch,
}

fn touch_kind(kind: Use) -> TouchKind {
    match kind {
        Use::Read => TouchKind::Read,
        Use::Write => TouchKind::Write,
        Use::AtomicRead(_) => TouchKind::AtomicRead,
        Use::AtomicUpdate(_) => TouchKind::AtomicUpdate,
    }
}

impl RunWording<'_> {
    fn actor(&self, actor: &Actor) -> String {
        let has_groups = self.dispatch.global_size != self.dispatch.local_size;
        let id = self.dispatch.ids_of(actor.group, actor.item)[0];
        self.terms.actor(id, has_groups.then_some(actor.group))
    }

    fn at(&self, code: Code, message: String, trace: &Trace) -> Diagnostic {
        let Terms { item, group, .. } = self.terms;
        let Dispatch { global_size, local_size, .. } = self.dispatch;
        let [all, each] = [global_size, local_size].map(|size| self.terms.size(size));
        let name = &declared_signature(self.db, self.kernel).name;
        let plural = if all == "1" { "" } else { "s" };
        let groups = if all == each { String::new() } else { format!(" in {group}s of {each}") };
        let message = format!("{message} (`{name}` with {all} {item}{plural}{groups})");
        phrases::at(self.db, self.kernel, code, message, trace)
    }

    fn note(&self, diagnostic: Diagnostic, trace: &Trace, label: String) -> Diagnostic {
        match locate(self.db, self.kernel.unit(self.db), trace) {
            Some(place) if place != diagnostic.location => {
                diagnostic.with_related(place.span, label)
            }
            _ => diagnostic,
        }
    }

    /// None for a buffer that has no name in the kernel.
    fn in_source(&self, element: &Element) -> Option<querk_lint::Element> {
        let (mut offset, params) =
            (element.offset, &declared_signature(self.db, self.kernel).params);
        let owner = match element.object.clone()? {
            // The runtime keeps the variables of a CUDA program in one buffer, which is a last argument.
            Object::Parameter(position) if position >= params.len() => {
                let variables = layout(self.db, self.kernel.unit(self.db)).variables();
                let before = variables.filter(|&(_, start, _)| start as i64 <= offset);
                let (symbol, start, _) = before.max_by_key(|&(_, start, _)| start)?;
                offset -= start as i64;
                Owner::Global(symbol.clone())
            }
            Object::Parameter(position) => Owner::Parameter(position),
            Object::Variable(symbol) => Owner::Global(symbol),
            Object::Private(trace) => Owner::Private(trace),
        };
        Some(querk_lint::Element { owner, space: element.space, offset, size: element.size })
    }

    fn object(&self, element: &Element) -> String {
        match self.in_source(element) {
            Some(named) => format!("`{}`", self.names.owner(&named.owner)),
            None => format!("a buffer of {} bytes", element.extent),
        }
    }

    fn element(&self, element: &Element) -> String {
        match (element.texels, self.in_source(element)) {
            (Some(layout), _) => {
                let (index, [width, height, _]) =
                    (element.offset / layout.texel_size() as i64, layout.size.map(i64::from));
                let all = [index % width, index / width % height, index / width / height];
                let used = layout.size.iter().rposition(|&size| size > 1).unwrap_or(0);
                let numbers: Vec<_> = all[..=used].iter().map(i64::to_string).collect();
                format!("texel ({}) of {}", numbers.join(", "), self.object(element))
            }
            (None, Some(named)) => self.names.element(&named),
            (None, None) => format!("byte {} of {}", element.offset, self.object(element)),
        }
    }

    fn fault(&self, fault: &Fault) -> Diagnostic {
        match fault {
            Fault::Race(race) => self.race(race),
            Fault::Access { trap, actor, kind, element } => {
                let (code, text) = self.access(*trap, element.as_ref());
                let does = verb(touch_kind(*kind));
                self.at(code, format!("{} {does} {text}", self.actor(actor)), &actor.at)
            }
            Fault::Undefined { consequence, actor, source } => {
                let effect = match consequence {
                    Consequence::Branch => "decides a branch",
                    Consequence::Address => "decides an address",
                    Consequence::Output => "goes into a buffer",
                };
                let Some((reader, element)) = source.as_deref() else {
                    let message =
                        format!("a value that {} never set {effect} here", self.actor(actor));
                    return self.at(Code::UninitializedRead, message, &actor.at);
                };
                let (who, what) = (self.actor(reader), self.element(element));
                let message =
                    format!("{who} reads {what}, which has no value yet, and that {effect}");
                let diagnostic = self.at(Code::UninitializedRead, message, &reader.at);
                self.note(diagnostic, &actor.at, format!("it {effect} here"))
            }
            Fault::Divergence { actor, absent } => {
                let absent = self.actor(&Actor { item: *absent, ..actor.clone() });
                let message =
                    format!("{} waits here, but {absent} never arrives", self.actor(actor));
                self.at(Code::BarrierDivergence, message, &actor.at)
            }
        }
    }

    fn race(&self, Race { element, accesses: [earlier, later] }: &Race) -> Diagnostic {
        let (first, second) = if later.1.writes() { (earlier, later) } else { (later, earlier) };
        let [racer, other] =
            [first, second].map(|(actor, kind)| (self.actor(actor), touch_kind(*kind)));
        let (message, label) = phrases::race(&self.element(element), racer, other);
        self.note(self.at(Code::DataRace, message, &first.0.at), &second.0.at, label)
    }

    /// What follows the verb.
    fn access(&self, trap: Trap, element: Option<&Element>) -> (Code, String) {
        let Some(element) = element else {
            return match trap {
                Trap::DeadObject => {
                    (Code::UseAfterFree, "the memory of a group that has ended".into())
                }
                _ => {
                    (Code::InvalidAccess, "through a pointer that is null or into no buffer".into())
                }
            };
        };
        let (name, object) = (self.element(element), self.object(element));
        match (trap, element.texels) {
            (Trap::OutsideImage, Some(layout)) => {
                let size = layout.size.iter().filter(|&&size| size > 1).map(u32::to_string);
                let size = size.reduce(|all, next| format!("{all} × {next}")).unwrap_or("1".into());
                (Code::OutOfBounds, format!("outside {object}, which has {size} texels"))
            }
            (Trap::OutOfBounds { offset: ..0, .. }, _) => {
                (Code::OutOfBounds, format!("{name}, before the start of its memory"))
            }
            (Trap::OutOfBounds { .. }, _) => {
                let size = i64::from(element.size.max(1));
                let last = Element {
                    offset: (element.extent as i64 / size - 1) * size,
                    ..element.clone()
                };
                let end = match (&element.object, last.offset) {
                    (None, _) => "past its end".to_owned(),
                    (_, ..0) => format!("but {object} has {} bytes", element.extent),
                    _ => format!("but {object} ends with {}", self.element(&last)),
                };
                (Code::OutOfBounds, format!("{name}, {end}"))
            }
            (Trap::DeadObject, _) if element.space == querk_ir::Space::Private => {
                (Code::UseAfterFree, format!("{name} after its function has returned"))
            }
            (Trap::DeadObject, _) => (Code::UseAfterFree, format!("{name}, which has been freed")),
            (Trap::Misaligned(bytes), _) => (
                Code::InvalidAccess,
                format!("{name} at an address that is no multiple of {bytes}"),
            ),
            (Trap::ReadOnly, _) => (Code::InvalidAccess, format!("{name}, which is constant")),
            (Trap::OverlappingCopy, _) => {
                (Code::InvalidAccess, format!("{name} from bytes that overlap it in part"))
            }
            _ => (
                Code::InvalidAccess,
                format!("{object} with a function for other channels than it has"),
            ),
        }
    }

    fn stop(&self, error: &LaunchError) -> Diagnostic {
        match error {
            LaunchError::Usage(message) => self.at(Code::Unsupported, message.clone(), &Vec::new()),
            LaunchError::Trapped { trap, global_id, trace } => {
                let actor = self.terms.actor(*global_id, None);
                let message = format!("the launch ends here, since {actor} {trap}");
                self.at(Code::Unsupported, message, trace)
            }
        }
    }
}
