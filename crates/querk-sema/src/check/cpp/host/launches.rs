//! The instances of kernels that one place in host code names.

use querk_syntax::Name;
use querk_syntax::ast::{Ast, Path, TemplateParameter, TypeNameId};
use querk_syntax::host::{HostRole, HostUse};

use super::{Certainty, LaunchSite, Launches, Missing};
use crate::check::Checker;
use crate::check::cpp::Decl;
use crate::check::cpp::calls::overloads::{CallRequest, OverloadChoice};
use crate::check::cpp::calls::ranks::ConversionSource;
use crate::check::cpp::names::lookup::Found;
use crate::qualified::{Qualified, TemplateArgument};

/// The instances that a launch may mean.
#[derive(Default)]
struct Candidates {
    instances: Vec<Qualified>,
    /// It may also mean one whose arguments are not known.
    is_open: bool,
}

impl<'db> Checker<'db> {
    pub(super) fn add_launch(&mut self, used: &HostUse, certainty: Certainty, all: &mut Launches) {
        let may_be_kernel = matches!(used.role, HostRole::Launched | HostRole::Named);
        let Some(&last) = self.ast[used.path].last().filter(|_| may_be_kernel) else { return };
        // A local variable or a parameter holds a kernel that was named elsewhere.
        if used.path.len() == 1 && self.lookup(last.name).is_some() {
            return;
        }
        let site = LaunchSite { item: self.item.key(self.db), node: last.node };
        let missing = |lacks_arguments| Missing { name: last.name, site, lacks_arguments };
        let mut kernels = self.kernels_named(used.path);
        let is_kernel = used.role == HostRole::Launched || !kernels.is_empty();
        kernels.retain(|decl| {
            self.all_decls(decl.site.scope, last.name, last.node).iter().any(|it| it.body.is_some())
        });
        if kernels.is_empty() {
            return all.missing.extend(is_kernel.then(|| missing(false)));
        }
        let sizes = self.launch_sizes(used.sizes).filter(|_| certainty == Certainty::Certain);
        if last.arguments.is_none() && kernels.iter().all(|it| it.template.is_none()) {
            // A prototype and its definition have one path, and overloads do not.
            let path =
                |decl| self.if_readable(|it| it.head(decl, &[], last.node)).map(|it| it.path);
            let mut paths: Vec<_> = kernels.iter().filter(|_| sizes.is_some()).map(path).collect();
            paths.dedup();
            if let [Some(only)] = paths[..] {
                all.sizes.extend(sizes.map(|sizes| (only, sizes)));
            }
            return;
        }

        let Candidates { instances, is_open } = self
            .candidates(&kernels, used)
            .unwrap_or(Candidates { is_open: true, ..Candidates::default() });
        match (certainty, &instances[..]) {
            (Certainty::Certain, &[only]) if !is_open => {
                all.certain.push(only);
                all.sizes.extend(sizes.map(|sizes| (only, sizes)));
            }
            _ => all.likely.extend(instances.into_iter().map(|it| (it, missing(true)))),
        }
        if certainty == Certainty::Generic {
            all.in_templates.extend(is_open.then(|| missing(true)));
        } else {
            all.missing.extend(is_open.then(|| missing(true)));
            all.followed.push(site);
        }
    }

    fn kernels_named(&mut self, path: Path) -> Vec<Decl<'db>> {
        let path = &self.ast[path];
        let mut decls = match self.if_readable(|it| it.find_last(path).ok()) {
            Some(Found::Functions(decls, _)) => decls,
            // The kernel may be found through its arguments, or by a `using` that was not read.
            _ => {
                let name = path[path.len() - 1].name;
                let entries =
                    self.visible.bindings(name).iter().filter_map(|it| self.entry_of(it.item));
                entries.flat_map(|entry| entry.decls_named(name).collect::<Vec<_>>()).collect()
            }
        };
        decls.retain(|decl| decl.is_function() && decl.is_kernel(self.db) && decl.is_primary());
        decls
    }

    /// None if no kernel is known to suit.
    fn candidates(&mut self, kernels: &[Decl<'db>], used: &HostUse) -> Option<Candidates> {
        let last = *self.ast[used.path].last().filter(|_| !used.is_opaque)?;
        let written = match last.arguments {
            Some(list) => Some(self.if_readable(|it| it.template_arguments(&it.ast[list]))?),
            None => None,
        };
        let sources = self.host_sources(used);
        if let Some(sources) = sources.as_ref().filter(|it| it.iter().all(Option::is_some)) {
            let request =
                CallRequest { written: written.as_deref(), ..CallRequest::new(sources, last.node) };
            if let Some(OverloadChoice::Best(best)) =
                self.if_readable(|it| Some(it.choose_among(kernels, request)))
            {
                let instances = best.head.decl.template.map(|_| best.head.path).into_iter();
                return Some(Candidates { instances: instances.collect(), is_open: false });
            }
        }

        // Without every argument's type the overloads cannot be ranked, so all that may be meant count.
        let (mut candidates, written) = (Candidates::default(), written.unwrap_or_default());
        let takes = |decl: &&Decl<'db>| sources.as_ref().is_none_or(|it| decl.takes(it.len()));
        for decl in kernels.iter().filter(|it| it.template.is_some()).filter(takes) {
            let sources = &sources.clone().unwrap_or_else(|| vec![None; decl.parameters().len()]);
            let deduced =
                self.if_readable(|it| it.deduced_arguments(decl, &written, sources, last.node));
            let Some(deduced) = deduced else { continue };
            let parameters = decl.parameters().iter().copied().map(Some).collect::<Vec<_>>();
            let unknown =
                unknown_words(decl.site.item.tokens(self.db), decl.ast, &parameters, sources);
            let template = decl.template.unwrap_or_default();
            if template.iter().zip(&deduced).any(|(it, &value)| is_undecided(it, value, &unknown)) {
                candidates.is_open = true;
            } else if let Some(head) = self.if_readable(|it| it.head(decl, &deduced, last.node)) {
                candidates.instances.push(head.path);
            }
        }
        Some(candidates).filter(|it| !it.instances.is_empty())
    }
}

/// The tokens in the types of the parameters whose arguments' types are not known.
pub(super) fn unknown_words(
    tokens: &[Name],
    ast: &Ast,
    parameters: &[Option<TypeNameId>],
    sources: &[Option<ConversionSource>],
) -> Vec<Name> {
    // The last parameter may be a pack, which takes all the rest.
    let end_of = |at: usize| if at + 1 == parameters.len() { sources.len() } else { at + 1 };
    let is_unknown =
        |at: usize| sources.get(at..end_of(at)).is_some_and(|it| it.iter().any(Option::is_none));
    let unknown =
        parameters.iter().enumerate().filter_map(|(at, &it)| it.filter(|_| is_unknown(at)));
    unknown.flat_map(|it| &tokens[ast[it].specifiers.node.tokens()]).copied().collect()
}

/// Whether the call would deduce the parameter from an argument whose type is not known. Its default
/// would then not be used.
pub(super) fn is_undecided(
    parameter: &TemplateParameter,
    value: Option<TemplateArgument>,
    unknown_words: &[Name],
) -> bool {
    value.is_none() && unknown_words.contains(&parameter.name)
}
