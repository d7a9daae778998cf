//! What an item defines for the device, whether or not anything uses it.

use std::rc::Rc;

use querk_base::{Code, Db};
use querk_syntax::ast::{self, BaseType, StmtKind, Storage, TagKind, TemplateParameter};
use querk_syntax::{Item, ItemKind, NodeId, sym};

use super::calls::heads::Head;
use super::calls::ranks::ConversionSource;
use super::names::declarations::ScopeEntry;
use super::names::lookup::Found;
use super::{Checker, Decl, Launches};
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::queries::Problem;
use crate::types::{Scalar, Type};

/// The types that a template's trial gives its type parameters, in order of preference.
const TRIAL_TYPES: [Scalar; 2] = [Scalar::Float, Scalar::Int];
/// Its integers are usually sizes of blocks and tiles.
const TRIAL_SIZE: i128 = 16;

#[derive(Default, PartialEq, Eq)]
pub(crate) struct Roots {
    pub(crate) kernels: Vec<Qualified>,
    /// The other functions, and the variables.
    pub(crate) others: Vec<Qualified>,
    /// For a function template, instances with likely arguments. They let an editor look into it.
    pub(crate) trials: Vec<Qualified>,
    /// The name of the template, if it is a kernel.
    pub(crate) kernel_template: Option<NodeId>,
    pub(crate) launches: Launches,
    pub(crate) problems: Vec<Problem>,
}

pub(crate) fn roots<'db>(db: &'db dyn Db, item: Item<'db>) -> Roots {
    let mut checker = Checker::for_cpp(db, item);
    let mut roots = Roots::default();
    let is_request = item.tokens(db).first() == Some(&sym::INSTANTIATE);
    if let Some(entry) = checker.entry_of(item) {
        checker.add_roots(&entry, &mut roots);
    }
    roots.launches = super::host::launches(db, item);
    let mut errors: Vec<Problem> = checker.ast.errors.iter().map(Problem::from).collect();
    let is_kernel = item.tokens(db).contains(&sym::GLOBAL_WORD);
    errors.retain(|error| match item.key(db).kind {
        _ if error.code == Code::LimitExceeded => true,
        ItemKind::Function => is_kernel || error.code != Code::Unsupported,
        ItemKind::Declaration => {
            is_request || is_kernel || !roots.others.is_empty() && error.code != Code::Unsupported
        }
    });
    errors.append(&mut checker.problems);
    if is_request {
        let request: Vec<&str> = item.tokens(db)[1..].iter().map(|token| token.text(db)).collect();
        for error in &mut errors {
            error.message = format!("cannot instantiate `{}`: {}", request.concat(), error.message);
        }
    }
    Roots { problems: errors, ..roots }
}

impl<'db> Checker<'db> {
    fn add_roots(&mut self, entry: &ScopeEntry<'db>, roots: &mut Roots) {
        let ast = entry.ast;
        match entry.kind {
            StmtKind::Instantiation(head) => {
                roots.kernels.extend(self.explicit_instance(entry, head))
            }
            StmtKind::NamedInstance(path) => roots.kernels.extend(self.named_instance(&ast[path])),
            StmtKind::StaticAssert { condition, message } => {
                self.static_assert(condition, message);
                self.problems.retain(|problem| {
                    matches!(problem.code, Code::StaticAssertion | Code::LimitExceeded)
                });
            }
            _ => {
                entry.decls().for_each(|decl| self.add_declared(entry, &decl, roots));
                self.add_members(entry, roots);
            }
        }
    }

    fn add_members(&mut self, entry: &ScopeEntry<'db>, roots: &mut Roots) {
        let is_plain_class =
            |(_, it): &(_, &ast::Tagged)| it.kind != TagKind::Enum && it.qualifier.is_empty();
        let Some((id, tagged)) =
            entry.tagged().filter(is_plain_class).filter(|_| entry.templates.is_empty())
        else {
            return;
        };
        let path = self.type_path(&entry.site, id, tagged);
        let Some(class) = self.quietly(|it| it.class(path, tagged.node)) else {
            return self.problems.retain(|problem| {
                problem.code != Code::Unsupported
                    && self
                        .item
                        .tokens(self.db)
                        .contains(&querk_syntax::Name::new(self.db, "device"))
            });
        };
        class.members().for_each(|member| self.add_roots(&member, roots));
    }

    fn add_declared(&mut self, entry: &ScopeEntry<'db>, decl: &Decl<'db>, roots: &mut Roots) {
        let (Some(name), node) = (decl.declarator.name, decl.declarator.node) else { return };
        if !decl.is_function() {
            let is_defined =
                !matches!(decl.specifiers.storage, Some(Storage::Extern | Storage::Typedef));
            if decl.is_in_device_memory(self.db)
                && decl.is_primary()
                && decl.template.is_none()
                && is_defined
            {
                roots.others.push(decl.site.scope.child(self.db, name, Kind::Variable, None));
            }
            return;
        }
        if decl.body.is_none()
            || !(decl.has_attribute(self.db, "device") || decl.is_kernel(self.db))
        {
            return;
        }
        let path = match decl.template {
            Some([]) if decl.is_kernel(self.db) => self.instance_declared_by(decl),
            Some([]) => None,
            Some(_) => {
                roots.kernel_template = decl.is_kernel(self.db).then_some(node);
                if decl.is_primary() && !decl.site.scope.is_type(self.db) {
                    roots.trials = TRIAL_TYPES
                        .iter()
                        .filter_map(|&ty| Some(self.trial(decl, ty)?.path))
                        .collect();
                }
                None
            }
            None => self
                .own_site(entry, decl)
                .and_then(|decl| self.head(&decl, &[], node))
                .map(|head| head.path),
        };
        if decl.is_kernel(self.db) { roots.kernels.extend(path) } else { roots.others.extend(path) }
    }

    /// A function that is defined outside its class or namespace, as a member of that.
    fn own_site(&mut self, entry: &ScopeEntry<'db>, decl: &Decl<'db>) -> Option<Decl<'db>> {
        let (qualifier, node) = (decl.qualifier(), decl.declarator.node);
        let scope =
            if qualifier.is_empty() { decl.site.scope } else { self.resolve_scope(qualifier)? };
        let (site, _) = self.place_in(scope, entry, qualifier, node)?;
        Some(Decl { site, ..decl.clone() })
    }

    /// The head of an instance with likely arguments, or of a function that is no template.
    pub(super) fn trial(&mut self, decl: &Decl<'db>, ty: Scalar) -> Option<Rc<Head<'db>>> {
        let given = likely_arguments(decl.ast, decl.template.unwrap_or_default(), ty);
        let mark = self.problems.len();
        let head = self.quietly(|it| it.head(decl, &given, decl.declarator.node));
        self.problems.truncate(mark);
        head
    }

    /// The kernel that `name<arguments>` is.
    fn named_instance(&mut self, path: &[ast::Segment]) -> Option<Qualified> {
        let (found, last) = (self.resolve_path(path), path.last()?);
        let (decls, written) = match found {
            Found::Broken => return None,
            Found::Functions(decls, written) => (decls, written.unwrap_or_default()),
            _ => Default::default(),
        };
        let mut kernels = decls.iter().filter(|decl| {
            decl.is_kernel(self.db) && (decl.template.is_some() || written.is_empty())
        });
        let head = kernels.find_map(|decl| {
            let given = super::templates::packs::grouped(
                self.db,
                decl.template.unwrap_or_default(),
                &written,
            );
            self.quietly(|it| it.head(decl, &given, last.node))
        });
        if head.is_none() {
            self.report(
                Code::InvalidKernel,
                format!("no kernel `{}` takes these template arguments", last.name.text(self.db)),
                last.node,
            );
        }
        head.map(|head| head.path)
    }

    fn explicit_instance(
        &mut self,
        entry: &ScopeEntry<'db>,
        head: ast::TypeNameId,
    ) -> Option<Qualified> {
        let declaration = ScopeEntry { kind: StmtKind::Declaration(head), ..entry.clone() };
        self.instance_declared_by(&declaration.decls().next()?)
    }

    /// The instance of a kernel template that has the parameters and written arguments of `decl`.
    fn instance_declared_by(&mut self, decl: &Decl<'db>) -> Option<Qualified> {
        let (name, node) = (decl.declarator.name?, decl.declarator.node);
        let lone = [ast::Segment { name, arguments: None, node }];
        let path =
            if decl.declarator.path.is_empty() { &lone } else { &decl.ast[decl.declarator.path] };
        let Ok(Found::Functions(mut templates, written)) = self.try_resolve(path) else {
            return None;
        };
        templates.retain(|it| it.is_kernel(self.db) && it.takes(decl.parameters().len()));
        templates.first()?;
        let written = written.unwrap_or_default();
        let declared = self.head(&Decl { template: None, ..decl.clone() }, &[], node)?;
        let sources: Vec<_> = declared
            .params
            .iter()
            .map(|param| Some(ConversionSource::returned(self.db, param.ty)))
            .collect();
        let db = self.db;
        let mut heads = templates.iter().filter_map(|it| {
            self.quietly(|checker| checker.deduced_head(it, &written, &sources, node))
        });
        let head = heads.find(|head| head.path.parts(db).kind == declared.path.parts(db).kind);
        if head.is_none() {
            self.report(
                Code::InvalidKernel,
                format!("no instance of `{}` has these parameters", name.text(self.db)),
                node,
            );
        }
        head.map(|head| head.path)
    }
}

/// There is none for a pack, or for a parameter that has a default.
pub(super) fn likely_arguments(
    ast: &ast::Ast,
    parameters: &[TemplateParameter],
    ty: Scalar,
) -> Vec<Option<TemplateArgument>> {
    let argument =
        |parameter: &TemplateParameter| match parameter.ty().map(|it| ast[it].specifiers.base) {
            _ if parameter.default.is_some() || parameter.is_pack => None,
            None => Some(TemplateArgument::Type(Type::scalar(ty).into())),
            Some(BaseType::Primitive(sym::BOOL)) => Some(TemplateArgument::Value(1, Type::BOOL)),
            Some(_) => Some(TemplateArgument::Value(TRIAL_SIZE, Type::INT)),
        };
    parameters.iter().map(argument).collect()
}
