//! Works out which kernels the host's code launches, from its [outline](querk_syntax::host).
//!
//! Each function of the host that is no template is walked, and so is each instance of a template
//! that it calls. The walk gives types to the locals that it can, so that a launch's arguments can
//! be deduced. The host's own mistakes are for its compiler to find, so nothing here is reported.

mod launches;
mod locals;
mod sizes;
mod templates;

use querk_base::Db;
use querk_syntax::host::{HostCode, HostFunction, HostStep, HostTemplate};
use querk_syntax::{Item, ItemKey, ItemKind, Name, NodeId, has_launch, host_code};
use rustc_hash::FxHashSet;

pub(crate) use self::sizes::Extent;
pub use self::sizes::LaunchSizes;
use super::{Checker, LookupSite};
use crate::qualified::{Qualified, TemplateArgument};

/// How deep the host's templates are followed, and how many of their instances.
const MAX_DEPTH: usize = 256;
const MAX_INSTANCES: usize = 4_096;

pub(crate) fn cut_short_message() -> String {
    format!(
        "querk follows the host's templates only {MAX_DEPTH} deep and for {MAX_INSTANCES} instances, so the kernels \
         that are launched from here on are not compiled; name them with `--instantiate`, or use `--frontend clang`"
    )
}

/// What an item's host code leads to.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct Launches {
    /// Instances of kernel templates.
    pub(crate) certain: Vec<Qualified>,
    /// Those that the host may not need, as in a branch that could not be decided. One that has an
    /// error is left out, with its warning.
    pub(crate) likely: Vec<(Qualified, Missing)>,
    pub(crate) missing: Vec<Missing>,
    /// The launches in the item's own templates that depend on their arguments. Each is missing unless
    /// some item has `followed` it.
    pub(crate) in_templates: Vec<Missing>,
    pub(crate) followed: Vec<LaunchSite>,
    /// Each launch that has one kernel and a constant size of block.
    pub(crate) sizes: Vec<(Qualified, LaunchSizes)>,
    /// The first use of a template that was not followed, because of a limit.
    pub(crate) cut_short: Option<LaunchSite>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LaunchSite {
    pub(crate) item: ItemKey,
    pub(crate) node: NodeId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Missing {
    pub(crate) name: Name,
    pub(crate) site: LaunchSite,
    /// The template is there, but its arguments are not known. Otherwise the unit lacks the kernel's
    /// definition.
    pub(crate) lacks_arguments: bool,
}

/// A value for each parameter of a template, where it is known.
type Arguments = Vec<Option<TemplateArgument>>;

/// How surely the host's compiler would make the code that is being walked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Certainty {
    /// It is a template as it is written, whatever its arguments.
    Generic,
    Likely,
    Certain,
}

/// A function of the host, with the arguments of its class and its own.
#[derive(Clone)]
struct HostInstance<'db> {
    item: Item<'db>,
    function: &'db HostFunction,
    class_arguments: Arguments,
    arguments: Arguments,
    certainty: Certainty,
}

#[derive(Default)]
struct Walk {
    launches: Launches,
    seen: FxHashSet<(*const HostFunction, Arguments, Arguments, Certainty)>,
    depth: usize,
    /// Where the function that is about to be walked is used, unless it is one of the item's own.
    last_use: Option<LaunchSite>,
}

pub(super) fn launches<'db>(db: &'db dyn Db, item: Item<'db>) -> Launches {
    if item.key(db).kind == ItemKind::Function && !has_launch(item.tokens(db)) {
        return Launches::default();
    }
    let mut walk = Walk::default();
    for function in &host_code(db, item).functions {
        let is_generic = |it: &Option<HostTemplate>| it.as_ref().is_some_and(|it| it.is_generic());
        let is_template = is_generic(&function.template) || is_generic(&function.class_template);
        let certainty = if is_template { Certainty::Generic } else { Certainty::Certain };
        let (class_arguments, arguments) = (Vec::new(), Vec::new());
        let instance = HostInstance { item, function, class_arguments, arguments, certainty };
        walk.last_use = None;
        Checker::for_cpp(db, item).walk_function(&instance, &mut walk);
    }
    walk.launches
}

impl<'db> Checker<'db> {
    /// Runs `work` in a checker of its own, whose tree is the outline of `item`.
    fn on_host<T>(
        &mut self,
        item: Item<'db>,
        work: impl FnOnce(&mut Self, &'db HostCode) -> Option<T>,
    ) -> Option<T> {
        let code = host_code(self.db, item);
        self.within(&LookupSite::of_item(self.db, item), NodeId::default(), |it| {
            (it.ast, it.context_mut().is_for_host) = (&code.ast, true);
            let result = it.scoped(|it| work(it, code));
            it.problems.clear();
            result
        })
    }

    fn walk_function(&mut self, instance: &HostInstance<'db>, walk: &mut Walk) {
        let HostInstance { item, function, ref class_arguments, ref arguments, certainty } =
            *instance;
        let key =
            (std::ptr::from_ref(function), class_arguments.clone(), arguments.clone(), certainty);
        if walk.seen.contains(&key) {
            return;
        } else if let Some(site) =
            walk.last_use.filter(|_| walk.depth == MAX_DEPTH || walk.seen.len() >= MAX_INSTANCES)
        {
            walk.launches.cut_short.get_or_insert(site);
            return;
        }
        walk.seen.insert(key);
        walk.depth += 1;
        self.on_host(item, |it, _| {
            it.bind_host_arguments(function.class_template.as_ref(), class_arguments);
            if let Some(class) = function.class {
                it.declare_members(class, class_arguments);
            }
            it.bind_host_arguments(function.template.as_ref(), arguments);
            it.walk_steps(&function.body, certainty, walk);
            Some(())
        });
        walk.depth -= 1;
    }

    fn walk_steps(&mut self, steps: &'db [HostStep], certainty: Certainty, walk: &mut Walk) {
        self.scoped(|it| {
            for step in steps {
                match step {
                    HostStep::Block(steps) => it.walk_steps(steps, certainty, walk),
                    HostStep::IfConstexpr { condition, then, otherwise } => {
                        match condition.and_then(|condition| it.host_constant(condition)) {
                            Some(0) => it.walk_steps(otherwise, certainty, walk),
                            Some(_) => it.walk_steps(then, certainty, walk),
                            None => [then, otherwise].into_iter().for_each(|steps| {
                                it.walk_steps(steps, certainty.min(Certainty::Likely), walk);
                            }),
                        }
                    }
                    HostStep::Use(used) => {
                        it.add_launch(used, certainty, &mut walk.launches);
                        if certainty != Certainty::Generic {
                            for instance in it.instances_for(used, certainty) {
                                let node = it.ast[used.path]
                                    .last()
                                    .map_or(NodeId::default(), |it| it.node);
                                walk.last_use = Some(LaunchSite { item: it.item.key(it.db), node });
                                it.walk_function(&instance, walk);
                            }
                        }
                    }
                    declaration => it.declare_on_host(declaration),
                }
            }
        });
    }
}
