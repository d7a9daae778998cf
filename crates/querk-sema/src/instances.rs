//! The queries for C++, where the functions of a unit are those that its kernels come to call.

use std::collections::VecDeque;

use querk_base::{Code, Db, Diagnostic, Location, Severity, Unit};
use querk_syntax::{Item, NodeId, Part, is_cpp, is_truncated, item_with_key, items_of, sym};
use rustc_hash::FxHashSet;

use crate::check::cpp::{
    self, CheckedInstance, Extent, LaunchSite, LaunchSizes, Launches, MAX_DEPTH, Missing, Roots,
};
use crate::qualified::Qualified;
use crate::queries::{Function, Problem};
use crate::tree::{CallTarget, ExprKind, PlaceKind};

/// How many functions and variables a unit's kernels may reach.
const MAX_INSTANCES: usize = 1 << 15;

/// None if it is only declared.
pub(crate) fn instance<'db>(
    db: &'db dyn Db,
    unit: Unit,
    path: Qualified,
) -> Option<&'db CheckedInstance<'db>> {
    match cpp::is_dispatcher(db, path) {
        true => dispatcher(db, unit, path),
        false => cpp::instance(db, unit, path).value.as_ref(),
    }
}

#[salsa::tracked(returns(as_ref))]
fn dispatcher<'db>(db: &'db dyn Db, unit: Unit, path: Qualified) -> Option<CheckedInstance<'db>> {
    cpp::dispatcher(db, cpp::first_item(db, unit)?, path, addressed_functions(db, unit))
}

/// The functions whose addresses the kernels can come by. No dispatcher is needed to find them.
#[salsa::tracked(returns(deref))]
fn addressed_functions(db: &dyn Db, unit: Unit) -> Vec<Qualified> {
    program(db, unit).addressed.clone()
}

pub(crate) fn of<'db>(
    db: &'db dyn Db,
    function: Function<'db>,
    path: Qualified,
) -> &'db CheckedInstance<'db> {
    instance(db, function.unit(db), path).expect("a function is made only for a definition")
}

pub(crate) fn function<'db>(db: &'db dyn Db, unit: Unit, path: Qualified) -> Option<Function<'db>> {
    let instance = instance(db, unit, path.is_function(db).then_some(path)?)?;
    instance.signature.as_ref().map(|_| Function::new(db, instance.item, Some(path)))
}

#[salsa::tracked]
pub(crate) fn roots<'db>(db: &'db dyn Db, item: Item<'db>) -> Roots {
    cpp::roots(db, item)
}

/// What an editor checks to see into an item. Of a template it is the trial that goes best.
pub(crate) fn defined_by<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<Qualified> {
    let Roots { kernels, others, trials, .. } = roots(db, item);
    let problems =
        |&path: &Qualified| instance(db, item.unit(db), path).map(|it| it.problems.len());
    let trial = trials.iter().copied().min_by_key(problems);
    kernels.iter().chain(others).copied().chain(trial).collect()
}

/// The user's items that define or ask for something, or have an error.
#[salsa::tracked(returns(deref))]
fn items_with_roots<'db>(db: &'db dyn Db, unit: Unit, part: Part) -> Vec<Item<'db>> {
    let items = items_of(db, unit, part).iter().copied();
    items.filter(|&it| !it.pragmas(db).is_embedded && *roots(db, it) != Roots::default()).collect()
}

fn unit_roots<'db>(db: &'db dyn Db, unit: Unit) -> Vec<(Item<'db>, &'db Roots)> {
    let items = Part::BOTH.into_iter().flat_map(|part| items_with_roots(db, unit, part));
    items.map(|&item| (item, roots(db, item))).collect()
}

/// Of the kernel's launches that have a constant size of block, the one with the largest.
pub fn launch_sizes<'db>(db: &'db dyn Db, kernel: Function<'db>) -> Option<LaunchSizes> {
    let path = kernel.path(db)?;
    let all =
        unit_roots(db, kernel.unit(db)).into_iter().flat_map(|(_, roots)| &roots.launches.sizes);
    let own = all.filter(|(launched, _)| *launched == path).map(|(_, sizes)| *sizes);
    let volume = |extent: Extent| extent.into_iter().fold(1, u32::saturating_mul);
    // A grid that is not known may be larger than any that is.
    own.max_by_key(|sizes| (volume(sizes.block), sizes.grid.map_or(u32::MAX, volume)))
}

/// The keys of the variables in device memory that a unit of C++ defines outside templates.
pub fn device_variables(db: &dyn Db, unit: Unit) -> impl Iterator<Item = &str> {
    let defined = unit_roots(db, unit).into_iter().flat_map(|(_, roots)| &roots.others);
    defined.filter(move |path| !path.is_function(db)).map(move |path| path.key().text(db))
}

#[derive(Default, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct ReachedInstances<'db> {
    /// The user's own, with the kernels first. There are none once a limit has been hit.
    pub(crate) functions: Vec<Function<'db>>,
    addressed: Vec<Qualified>,
    /// The kernels that the host may not need, and that are left out because they have an error.
    left_out: Vec<Qualified>,
    problems: Vec<(Item<'db>, Problem)>,
}

#[salsa::tracked]
pub(crate) fn program<'db>(db: &'db dyn Db, unit: Unit) -> ReachedInstances<'db> {
    let all = unit_roots(db, unit);
    let mut walk = InstanceWalk::new(db, unit);
    for &(item, roots) in &all {
        walk.program.problems.extend(roots.problems.iter().map(|problem| (item, problem.clone())));
        let Launches { certain, likely, .. } = &roots.launches;
        let (sound, broken): (Vec<_>, Vec<_>) =
            likely.iter().map(|it| it.0).partition(|&kernel| is_sound(db, item, kernel));
        walk.program.left_out.extend(broken);
        for &kernel in roots.kernels.iter().chain(certain).chain(&sound) {
            walk.want(kernel, (item, NodeId::default()), 0);
        }
    }
    // The host may copy a function's address out of a variable, and pass it to a kernel.
    for &(item, roots) in &all {
        let has_address = |&&path: &&Qualified| {
            !path.is_function(db)
                && instance(db, unit, path).is_some_and(|it| addresses_in(db, it).next().is_some())
        };
        roots
            .others
            .iter()
            .filter(has_address)
            .for_each(|&path| walk.want(path, (item, NodeId::default()), 0));
    }
    walk.finish();
    all.iter().flat_map(|(_, roots)| &roots.others).for_each(|&path| walk.check_unused(path));
    if walk.gave_up {
        walk.program.functions.clear();
    }
    walk.program
}

/// Whether `path`, which `item` asks for, has no error in all that it reaches.
fn is_sound<'db>(db: &'db dyn Db, item: Item<'db>, path: Qualified) -> bool {
    let mut walk = InstanceWalk::new(db, item.unit(db));
    walk.want(path, (item, NodeId::default()), 0);
    walk.finish();
    walk.program.problems.iter().all(|(_, problem)| problem.code.severity() != Severity::Error)
}

/// A place in the user's code.
type UseSite<'db> = (Item<'db>, NodeId);

/// Visits all that some kernels reach, nearest first.
struct InstanceWalk<'db> {
    db: &'db dyn Db,
    unit: Unit,
    seen: FxHashSet<Qualified>,
    /// Each with its first use, and how many instances of templates lead to it.
    queue: VecDeque<(Qualified, UseSite<'db>, usize)>,
    program: ReachedInstances<'db>,
    gave_up: bool,
}

impl<'db> InstanceWalk<'db> {
    fn new(db: &'db dyn Db, unit: Unit) -> Self {
        let (seen, queue, program) = Default::default();
        InstanceWalk { db, unit, seen, queue, program, gave_up: false }
    }

    fn want(&mut self, path: Qualified, used_at: UseSite<'db>, depth: usize) {
        if self.gave_up || !self.seen.insert(path) {
            return;
        }
        let depth = depth + usize::from(path.is_instance(self.db));
        let message = if depth > MAX_DEPTH {
            cpp::too_deep()
        } else if self.seen.len() > MAX_INSTANCES {
            format!("the kernels need more than {MAX_INSTANCES} functions and variables")
        } else {
            return self.queue.push_back((path, used_at, depth));
        };
        self.report(used_at.0, Problem::new(Code::LimitExceeded, message, used_at.1));
    }

    fn report(&mut self, item: Item<'db>, problem: Problem) {
        self.gave_up |= problem.code == Code::LimitExceeded;
        self.program.problems.push((item, problem));
    }

    fn finish(&mut self) {
        while let Some((path, used_at, depth)) = self.queue.pop_front().filter(|_| !self.gave_up) {
            let answer = cpp::instance(self.db, self.unit, path);
            let Some(instance) = &answer.value else {
                // A function that has no body for these reasons is not merely undefined.
                for problem in answer.problems.iter().filter(|it| it.item.is_none() && it.is_hard())
                {
                    self.report(used_at.0, Problem { node: used_at.1, ..problem.clone() });
                }
                continue;
            };
            self.add(path, instance, used_at);
            let is_embedded = instance.item.pragmas(self.db).is_embedded;
            let addresses: Vec<_> = addresses_in(self.db, instance).collect();
            for &(function, _) in &addresses {
                if !self.program.addressed.contains(&function) {
                    self.program.addressed.push(function);
                }
            }
            for (needed, node) in needs(self.db, instance).chain(addresses) {
                self.want(needed, if is_embedded { used_at } else { (instance.item, node) }, depth);
            }
        }
    }

    /// What no kernel uses may be in C++ that querk lacks.
    fn check_unused(&mut self, path: Qualified) {
        let is_readable =
            |it: &&CheckedInstance<'db>| it.problems.iter().all(|it| it.code != Code::Unsupported);
        if !self.gave_up
            && self.seen.insert(path)
            && let Some(instance) = instance(self.db, self.unit, path).filter(is_readable)
        {
            self.add(path, instance, (instance.item, NodeId::default()));
        }
    }

    /// An error in querk's own headers is shown where the user's code leads into them.
    fn add(
        &mut self,
        path: Qualified,
        instance: &CheckedInstance<'db>,
        (user, node): UseSite<'db>,
    ) {
        let is_embedded = instance.item.pragmas(self.db).is_embedded;
        if !is_embedded {
            self.program.functions.extend(function(self.db, self.unit, path));
        }
        for problem in &instance.problems {
            if is_embedded && problem.item.is_none() {
                let message = format!("in `{}`: {}", path.display(self.db), problem.message);
                if problem.code.severity() == Severity::Error {
                    let is_beyond_native = problem.is_beyond_native;
                    self.report(
                        user,
                        Problem { is_beyond_native, ..Problem::new(problem.code, message, node) },
                    );
                }
                continue;
            }
            let is_used_elsewhere = path.is_instance(self.db) && node != NodeId::default();
            let used_at = (user.key(self.db), node, "the template is used here");
            let related = problem.related.filter(|_| !is_embedded);
            let related = related.or(is_used_elsewhere.then_some(used_at));
            self.report(instance.item, Problem { related, ..problem.clone() });
        }
    }
}

/// The functions that it calls and the variables that it mentions, with where it does.
fn needs<'a>(
    db: &'a dyn Db,
    instance: &'a CheckedInstance<'_>,
) -> impl Iterator<Item = (Qualified, NodeId)> + 'a {
    let body = &instance.body;
    let calls = body.exprs.values().filter_map(move |expr| match expr.kind {
        ExprKind::Call { callee, .. } if let CallTarget::User(key) = body[callee].target => {
            Some((key.qualified(db).filter(|&it| !cpp::is_dispatcher(db, it))?, expr.node))
        }
        _ => None,
    });
    let variables = body.places.values().filter_map(move |place| match place.kind {
        PlaceKind::Static(key) => Some((key.holder(db)?, place.node)),
        _ => None,
    });
    calls.chain(variables)
}

/// The functions whose addresses are among its constants and its data, with where they are.
fn addresses_in<'a>(
    db: &'a dyn Db,
    instance: &'a CheckedInstance<'_>,
) -> impl Iterator<Item = (Qualified, NodeId)> + 'a {
    let is_address = move |ty: crate::Type| ty.callee(db).is_some();
    let constants = instance.body.exprs.values().filter_map(move |expr| match expr.kind {
        ExprKind::Constant(bits) if is_address(expr.ty) => Some((bits, expr.node)),
        _ => None,
    });
    let tables = instance.statics.iter().filter(move |data| data.ty.holds(db, &is_address));
    let words = tables
        .flat_map(|data| data.bytes.array_windows().map(|&it| (u64::from_le_bytes(it), data.node)));
    constants
        .chain(words)
        .filter_map(move |(address, node)| Some((Qualified::at_address(db, address)?, node)))
}

/// In source order. C++ that querk lacks is reported once, since the remedy is the same for all.
pub(crate) fn diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let ReachedInstances { functions, problems, .. } = program(db, unit);
    let is_beyond = |(_, problem): &&(Item<'_>, Problem)| problem.is_beyond_native;
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    // After either of these, the others are likely to be echoes.
    let past_limit = problems.iter().find(|(_, problem)| problem.code == Code::LimitExceeded);
    let cause = past_limit.or_else(|| problems.iter().find(is_beyond));
    let shown = cause.map_or(&problems[..], std::slice::from_ref);
    let mut seen = FxHashSet::default();
    for (item, problem) in shown {
        let new = problem.locate(db, *item);
        // Every instance of a template has its mistakes.
        if seen.insert((new.code, new.location.clone())) {
            diagnostics.push(new);
        }
    }
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(missing_kernels(db, unit));
    }
    let offset =
        |Location { span, includes, .. }: &Location| includes.last().unwrap_or(span).range.start();
    diagnostics.sort_by_key(|diagnostic| offset(&diagnostic.location));

    let has_kernels = functions.iter().any(|&it| crate::signature(db, it).attributes.is_kernel);
    if diagnostics.is_empty() && !has_kernels {
        diagnostics.extend(unused_templates(db, unit).first().map(|&(item, roots)| {
            let name = item.key(db).name.text(db);
            let message = format!(
                "no instance of the kernel `{name}` is compiled; name one with \
                 `--instantiate '{name}<…>'`"
            );
            Diagnostic::new(
                Code::NoInstance,
                message,
                item.locate(db, roots.kernel_template.unwrap_or_default()),
            )
        }));
    }
    diagnostics
}

/// A warning for each kernel that host code launches and the module lacks, at its first launch.
fn missing_kernels(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let all = unit_roots(db, unit);
    // Whoever names instances has taken on the task of naming them all.
    let requests =
        all.iter().filter(|(item, _)| item.tokens(db).first() == Some(&sym::INSTANTIATE));
    let mut seen: FxHashSet<_> =
        requests.flat_map(|(_, roots)| &roots.kernels).map(|it| it.name(db)).collect();
    let followed: FxHashSet<LaunchSite> =
        all.iter().flat_map(|(_, roots)| roots.launches.followed.iter().copied()).collect();
    let left_out = &program(db, unit).left_out;
    let launches = all.iter().flat_map(|(_, Roots { launches, .. })| {
        let broken = launches.likely.iter().filter(|it| left_out.contains(&it.0)).map(|it| &it.1);
        let unfollowed = launches.in_templates.iter().filter(|it| !followed.contains(&it.site));
        launches.missing.iter().chain(broken).chain(unfollowed)
    });
    let warning = |&Missing { name, site, lacks_arguments }: &Missing| {
        let name = name.text(db);
        let (code, message) = match lacks_arguments {
            true => (
                Code::NoInstance,
                format!(
                    "this instance of `{name}` is not compiled, since querk cannot work out its \
                     arguments from the host's code; name it with \
                     `--instantiate '{name}<…>'`, or use `--frontend clang`"
                ),
            ),
            false => (
                Code::MissingKernel,
                format!(
                    "the kernel `{name}` is not compiled, since neither this file nor a header \
                     that was found defines it"
                ),
            ),
        };
        Some(Diagnostic::new(
            code,
            message,
            item_with_key(db, unit, site.item)?.locate(db, site.node),
        ))
    };
    let cut_short =
        all.iter().filter(|_| seen.is_empty()).find_map(|(_, roots)| roots.launches.cut_short);
    let cut_short = cut_short.and_then(|site| {
        let location = item_with_key(db, unit, site.item)?.locate(db, site.node);
        Some(Diagnostic::new(Code::NoInstance, cpp::cut_short_message(), location))
    });
    launches
        .filter(|missing| seen.insert(missing.name))
        .filter_map(warning)
        .chain(cut_short)
        .collect()
}

/// The kernel templates of which the unit has no instance.
fn unused_templates<'db>(db: &'db dyn Db, unit: Unit) -> Vec<(Item<'db>, &'db Roots)> {
    let used: FxHashSet<Item<'db>> =
        program(db, unit).functions.iter().map(|it| it.item(db)).collect();
    let mut templates = unit_roots(db, unit);
    templates.retain(|(item, roots)| roots.kernel_template.is_some() && !used.contains(item));
    templates
}

/// For each kernel template that has no instance, one with likely arguments, to find its races in.
#[salsa::tracked(returns(deref))]
pub fn trial_kernels<'db>(db: &'db dyn Db, unit: Unit) -> Vec<Function<'db>> {
    if !is_cpp(db, unit) {
        return Vec::new();
    }
    let trial = |(item, roots): (Item<'db>, &Roots)| {
        function(db, unit, roots.trials.iter().copied().find(|&path| is_sound(db, item, path))?)
    };
    unused_templates(db, unit).into_iter().filter_map(trial).collect()
}

/// The names that such a template lacks whatever its arguments are.
pub fn trial_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    if !is_cpp(db, unit) || is_truncated(db, unit) {
        return Vec::new();
    }
    let mut diagnostics = Vec::new();
    for (item, roots) in unused_templates(db, unit) {
        let trials: Vec<_> =
            roots.trials.iter().filter_map(|&path| instance(db, unit, path)).collect();
        let is_certain = |problem: &&Problem| {
            problem.code == Code::UndeclaredName
                && problem.item.is_none()
                && trials.iter().all(|trial| trial.problems.contains(problem))
        };
        let problems = trials.first().into_iter().flat_map(|trial| &trial.problems);
        diagnostics.extend(problems.filter(is_certain).map(|problem| problem.locate(db, item)));
    }
    diagnostics
}
