//! The kernels that host code launches. Each is compiled, or else reported as missing.

use querk_syntax::ast::HostLaunch;
use querk_syntax::{Name, NodeId};

use super::lookup::Found;
use super::{Checker, Decl, Roots};
use crate::qualified::TemplateArgument;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Missing {
    pub(crate) name: Name,
    pub(crate) node: NodeId,
    /// The template is there, but only the host's compiler knows its arguments. Otherwise the unit
    /// lacks the kernel's definition.
    pub(crate) lacks_arguments: bool,
}

impl<'db> Checker<'db> {
    pub(super) fn add_launched(&mut self, launch: &HostLaunch, roots: &mut Roots) {
        let Some(&last) = self.ast[launch.path].last() else { return };
        let missing =
            |lacks_arguments| Missing { name: last.name, node: last.node, lacks_arguments };
        let mut kernels = self.kernels_named(launch);
        let is_kernel = launch.is_certain || !kernels.is_empty();
        kernels.retain(|decl| {
            self.all_decls(decl.site.scope, last.name, last.node).iter().any(|it| it.body.is_some())
        });
        if kernels.is_empty() {
            return roots.missing.extend(is_kernel.then(|| missing(false)));
        } else if last.arguments.is_none() && kernels.iter().all(|it| it.template.is_none()) {
            return;
        }
        let written = last.arguments.map_or(&[][..], |list| &self.ast[list]);
        let given = (!launch.is_opaque).then(|| self.quietly(|it| it.template_arguments(written)));
        let Some(given) = given.flatten() else { return roots.missing.push(missing(true)) };

        // The call's own arguments choose among overloads, so all that may be meant are compiled.
        let (mut is_found, mut is_open) = (false, false);
        for decl in kernels.iter().filter(|it| it.template.is_some()) {
            if deduces_more(self.db, decl, &given) {
                is_open = true;
                continue;
            }
            let given: Vec<_> = given.iter().copied().map(Some).collect();
            let head = self.quietly(|it| it.head(decl, &given, last.node));
            is_found |= head.is_some();
            roots.kernels.extend(head.map(|head| head.path));
        }
        roots.missing.extend((is_open || !is_found).then(|| missing(true)));
    }

    fn kernels_named(&mut self, launch: &HostLaunch) -> Vec<Decl<'db>> {
        let path = &self.ast[launch.path];
        let mut decls = match self.quietly(|it| it.find_last(path).ok()) {
            Some(Found::Functions(decls, _)) => decls,
            // The host's function may have a `using` of its own.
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
}

/// Whether a call deduces some argument of the template beyond those `given`. A default would then
/// not be used.
fn deduces_more<'db>(
    db: &'db dyn querk_base::Db,
    decl: &Decl<'db>,
    given: &[TemplateArgument],
) -> bool {
    let rest = decl.template.unwrap_or_default().get(given.len()..).unwrap_or_default();
    let tokens = decl.site.item.tokens(db);
    decl.parameters().iter().any(|&parameter| {
        let written = &tokens[decl.ast[parameter].specifiers.node.tokens()];
        rest.iter().any(|it| written.contains(&it.name))
    })
}
