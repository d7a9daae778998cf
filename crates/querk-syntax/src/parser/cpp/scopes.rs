//! Looks a name up as C++ does, as far as is needed to tell types, templates and values apart.
//!
//! An unqualified name is sought in the blocks, template parameters and classes around it, and then
//! in the namespaces outwards. A qualified one is sought in the scope that its qualifier names,
//! through typedefs and aliases. Other items are known by their [shapes](crate::shape) alone.
//!
//! No template is instantiated. So a class template stands for all its definitions together, and a
//! scope that depends on a template's parameter holds only values, as C++ says. Whatever is still
//! in doubt is [`Meaning::Unknown`] or [`Meaning::Disputed`], and left to [`super::paths`].

mod namespaces;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::Arc;

use querk_base::Db;
use smallvec::{SmallVec, smallvec};

use self::namespaces::common_kind;
use crate::item::{Item, NameKind};
use crate::lookup::{Declarer, Visible};
use crate::name::{Name, sym};
use crate::shape::{Class, Declared, Form, Reference, shape};

/// How many bases and aliases one lookup may follow. Broken source can have them in a circle.
const MAX_STEPS: u32 = 256;

/// The scopes that are open where the parser stands.
pub(in crate::parser) struct Scopes<'db> {
    db: &'db dyn Db,
    item: Item<'db>,
    visible: &'db Visible<'db>,
    /// Innermost last.
    pub(in crate::parser) locals: Vec<Local<'db>>,
    steps_left: Cell<u32>,
}

pub(in crate::parser) enum Local<'db> {
    /// In a block or a list of parameters. A using-directive goes by the keyword `using`.
    Name(Arc<Declared>),
    /// A class whose members are being defined, or the namespace that such a definition names.
    Entered(Scope<'db>),
}

/// What stands before a `::`, or is the class of the object before a `.`.
#[derive(Clone)]
pub(in crate::parser) enum Scope<'db> {
    /// By its full name.
    Namespace(&'db str),
    /// A class, or a class template with its specialisations.
    Classes(Vec<Rc<ClassScope<'db>>>),
    /// An enum, or a class that depends on a template's parameter.
    OnlyValues,
    /// A class that only the checker can find, such as that of a `decltype`.
    Unknown,
    /// Most likely it is in a header that querk does not read.
    Undeclared,
}

pub(in crate::parser) struct ClassScope<'db> {
    class: Arc<Class>,
    definition: Found<'db>,
    bases: OnceCell<Vec<Scope<'db>>>,
}

pub(super) enum Meaning<'db> {
    /// With the declarations, unless the kind was plain without them.
    Known(NameKind, SmallVec<[Found<'db>; 1]>),
    /// The specialisations of a class template declare it as different kinds.
    Disputed,
    /// It is a member of a class whose members are not all known.
    Unknown,
    Undeclared,
}

#[derive(Clone)]
pub(super) struct Found<'db> {
    declared: Arc<Declared>,
    site: Site<'db>,
    /// The parser is within the templates around it, so their parameters have no arguments yet.
    is_open: bool,
}

/// A place that names are looked up from.
#[derive(Clone)]
struct Site<'db> {
    item: Item<'db>,
    visible: &'db Visible<'db>,
    /// How many of the parser's locals it sees.
    locals: usize,
    /// The class that it is in, which is within those locals.
    class: Option<Rc<ClassScope<'db>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// Before `::`, where values are passed over.
    Scope,
    /// Anything, but no more than its kind is needed.
    Kind,
    Declaration,
}

impl Wanted {
    fn admits(self, kind: NameKind) -> bool {
        self != Wanted::Scope || plain(kind) != NameKind::Value
    }
}

/// The kind, whether or not it is a template.
fn plain(kind: NameKind) -> NameKind {
    match kind {
        NameKind::TypeTemplate => NameKind::Type,
        NameKind::ValueTemplate | NameKind::Host | NameKind::HostTemplate => NameKind::Value,
        kind => kind,
    }
}

impl<'db> Meaning<'db> {
    fn of_kind(kind: NameKind) -> Self {
        Meaning::Known(kind, SmallVec::new())
    }

    pub(super) fn kind(&self) -> Option<NameKind> {
        if let Meaning::Known(kind, _) = *self { Some(kind) } else { None }
    }

    fn is_settled(&self) -> bool {
        matches!(self, Meaning::Known(..) | Meaning::Disputed)
    }

    /// Two declarations in one scope. One template among overloads makes the name a template's.
    /// Of different things the later wins, as it does in the checker.
    fn and(self, later: Self) -> Self {
        match (self, later) {
            (Meaning::Known(first, mut all), Meaning::Known(second, more))
                if plain(first) == plain(second) =>
            {
                all.extend(more);
                Meaning::Known(if first == plain(first) { second } else { first }, all)
            }
            (earlier, Meaning::Undeclared) => earlier,
            (earlier, Meaning::Unknown) if earlier.is_settled() => earlier,
            (_, later) => later,
        }
    }

    /// Two declarations of which only one will apply.
    fn or(self, other: Self) -> Self {
        let differ = self.is_settled() && other.is_settled() && self.kind() != other.kind();
        if differ { Meaning::Disputed } else { self.and(other) }
    }
}

impl<'db> ClassScope<'db> {
    fn new(class: &Arc<Class>, definition: Found<'db>) -> Rc<Self> {
        Rc::new(ClassScope { class: Arc::clone(class), definition, bases: OnceCell::new() })
    }

    /// This class and then those around it.
    fn outwards(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |class| class.definition.site.class.as_ref())
    }

    fn declares(&self, name: Name) -> bool {
        self.class.members.iter().any(|member| member.name == name)
    }

    /// Its definition is being read, so the bases that mention a template's parameter are unknown.
    fn hides(&self, base: &Reference) -> bool {
        self.definition.is_open && base.is_dependent
    }
}

impl Scope<'_> {
    fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Scope::Namespace(first), Scope::Namespace(second)) => first == second,
            (Scope::Classes(first), Scope::Classes(second)) => first[0].class == second[0].class,
            _ => false,
        }
    }
}

/// What the parser asks and tells.
impl<'db> Scopes<'db> {
    pub(in crate::parser) fn new(
        db: &'db dyn Db,
        item: Item<'db>,
        visible: &'db Visible<'db>,
    ) -> Self {
        Scopes { db, item, visible, locals: Vec::new(), steps_left: Cell::new(MAX_STEPS) }
    }

    /// The parser's own place, with a new allowance of steps.
    fn start(&self) -> Site<'db> {
        self.steps_left.set(MAX_STEPS);
        Site { item: self.item, visible: self.visible, locals: self.locals.len(), class: None }
    }

    /// Without a `scope` the name is unqualified.
    pub(super) fn meaning(
        &self,
        scope: Option<&Scope<'db>>,
        name: Name,
        wanted: Wanted,
    ) -> Meaning<'db> {
        self.find(&self.start(), scope, name, wanted)
    }

    /// Whether a new variable must be recorded, since its name may otherwise mean something else.
    pub(super) fn is_taken(&self, name: Name) -> bool {
        self.visible.bindings(name).iter().any(|it| it.kind != NameKind::Value)
            || !matches!(self.in_locals(&self.start(), name, Wanted::Kind), Meaning::Undeclared)
    }

    pub(super) fn is_dependent(&self, name: Name) -> bool {
        matches!(self.in_locals(&self.start(), name, Wanted::Declaration),
            Meaning::Known(_, all) if all.iter().any(|it| it.is_open && it.declared.is_dependent()))
    }

    /// The classes around the parser, innermost first.
    pub(super) fn enclosing_classes(&self) -> impl Iterator<Item = &Scope<'db>> {
        self.locals.iter().rev().filter_map(|local| match local {
            Local::Entered(scope @ Scope::Classes(_)) => Some(scope),
            _ => None,
        })
    }

    /// What is left of `scope` if its template arguments are dependent. Only a template that is
    /// being defined can still be looked into.
    pub(super) fn made_dependent(&self, scope: Scope<'db>) -> Scope<'db> {
        let Scope::Classes(classes) = &scope else { return Scope::OnlyValues };
        let name = classes[0].definition.declared.name;
        let is_enclosing = self.enclosing_classes().any(
            |it| matches!(it, Scope::Classes(open) if open[0].definition.declared.name == name),
        );
        if is_enclosing { scope } else { Scope::OnlyValues }
    }

    pub(in crate::parser) fn enter_class(&mut self, declared: Arc<Declared>) {
        self.enter_qualifier(&declared.qualifier, declared.name);
        let Form::Class(class) = declared.form.clone() else { return };
        let definition = Found { declared, site: self.start(), is_open: true };
        self.locals.push(Local::Entered(Scope::Classes(vec![ClassScope::new(&class, definition)])));
    }

    /// For the rest of a definition of `qualifier::name`.
    pub(super) fn enter_qualifier(&mut self, qualifier: &[Name], name: Name) {
        if qualifier.is_empty() {
            return;
        }
        let mut scope = self.scope_named(&self.start(), qualifier);
        // Of a template's specialisations, only one that declares the member can be meant.
        if let Scope::Classes(classes) = &mut scope
            && classes.iter().any(|class| class.declares(name))
        {
            classes.retain(|class| class.declares(name));
        }
        self.enter(scope);
    }

    /// Enters the scopes around `scope` too.
    fn enter(&mut self, mut scope: Scope<'db>) {
        if let Scope::Classes(classes) = &mut scope {
            let site = &classes[0].definition.site;
            self.enter(match &site.class {
                Some(outer) => Scope::Classes(vec![Rc::clone(outer)]),
                None => Scope::Namespace(site.item.namespace(self.db).text(self.db)),
            });
            for it in classes {
                *it = ClassScope::new(&it.class, Found { is_open: true, ..it.definition.clone() });
            }
        }
        self.locals.push(Local::Entered(scope));
    }

    /// The scope that a type or a namespace is, or that a variable's class is.
    pub(super) fn scope_of(&self, meaning: Meaning<'db>) -> Scope<'db> {
        let declarations = match meaning {
            Meaning::Known(_, declarations) => declarations,
            Meaning::Undeclared => return Scope::Undeclared,
            Meaning::Disputed | Meaning::Unknown => return Scope::Unknown,
        };
        let (mut classes, mut other) = (Vec::new(), Scope::Unknown);
        for found in declarations {
            let declared = Arc::clone(&found.declared);
            // The arguments of a template are given where it is named.
            let is_open = found.is_open && declared.kind != NameKind::TypeTemplate;
            match &declared.form {
                Form::Opaque => {}
                Form::TemplateParameter | Form::Enum => return Scope::OnlyValues,
                Form::Namespace { full_name, .. } => {
                    return Scope::Namespace(full_name.text(self.db));
                }
                Form::Class(class) => {
                    classes.push(ClassScope::new(class, Found { is_open, ..found }));
                }
                Form::Refers(target) => {
                    let scope = self.scope_named(&found.site, &target.names);
                    match scope {
                        _ if is_open && target.is_dependent => other = self.made_dependent(scope),
                        Scope::Classes(more) => classes.extend(more),
                        _ => other = scope,
                    }
                }
            }
        }
        if classes.is_empty() { other } else { Scope::Classes(classes) }
    }
}

/// Lookup from any site.
impl<'db> Scopes<'db> {
    fn take_step(&self) -> bool {
        self.steps_left.replace(self.steps_left.get().saturating_sub(1)) > 0
    }

    fn scope_named(&self, site: &Site<'db>, path: &[Name]) -> Scope<'db> {
        match path {
            [sym::EMPTY] => Scope::Namespace(""),
            _ => self.scope_of(self.resolve(site, path, Wanted::Scope)),
        }
    }

    fn resolve(&self, site: &Site<'db>, path: &[Name], wanted: Wanted) -> Meaning<'db> {
        let Some((&name, qualifier)) = path.split_last().filter(|_| self.take_step()) else {
            return Meaning::Unknown;
        };
        let scope = (!qualifier.is_empty()).then(|| self.scope_named(site, qualifier));
        self.find(site, scope.as_ref(), name, wanted)
    }

    fn find(
        &self,
        site: &Site<'db>,
        scope: Option<&Scope<'db>>,
        name: Name,
        wanted: Wanted,
    ) -> Meaning<'db> {
        let Some(scope) = scope else { return self.find_unqualified(site, name, wanted) };
        let found = match scope {
            Scope::Namespace(namespace) => common_kind(site, name, wanted)
                .unwrap_or_else(|| self.in_namespace_or_nominated(site, namespace, name, wanted)),
            Scope::Classes(classes) => match self.in_scope(scope, name, wanted, &mut Vec::new()) {
                Meaning::Undeclared
                    if classes
                        .iter()
                        .any(|it| it.class.bases.iter().any(|base| it.hides(base))) =>
                {
                    Meaning::of_kind(NameKind::Value)
                }
                Meaning::Undeclared => Meaning::Unknown,
                found => found,
            },
            Scope::OnlyValues => return Meaning::of_kind(NameKind::Value),
            Scope::Unknown => return Meaning::Unknown,
            Scope::Undeclared => return Meaning::Undeclared,
        };
        match wanted {
            Wanted::Scope => found.and(self.defined_outside(site, scope, name)),
            _ => found,
        }
    }

    fn find_unqualified(&self, site: &Site<'db>, name: Name, wanted: Wanted) -> Meaning<'db> {
        let near = self.in_locals(site, name, wanted);
        if near.is_settled() {
            return near;
        }
        near.and(
            common_kind(site, name, wanted).unwrap_or_else(|| self.outwards(site, name, wanted)),
        )
    }

    /// The locals that `site` sees, innermost first, each with the number before it.
    fn locals_at(&self, site: &Site<'db>) -> impl Iterator<Item = (usize, &Local<'db>)> {
        self.locals[..site.locals.min(self.locals.len())].iter().enumerate().rev()
    }

    /// In everything nearer than a namespace.
    fn in_locals(&self, site: &Site<'db>, name: Name, wanted: Wanted) -> Meaning<'db> {
        let mut found = Meaning::Undeclared;
        for class in site.class.iter().flat_map(ClassScope::outwards) {
            found = found.and(self.in_class(class, name, wanted, &mut Vec::new()));
            if found.is_settled() {
                return found;
            }
        }
        for (locals, local) in self.locals_at(site) {
            let more = match local {
                Local::Name(declared) if declared.name == name => {
                    let site = Site { item: self.item, visible: self.visible, locals, class: None };
                    let more = self.declared_by(declared, &site, true, wanted);
                    // A block's using-declarations of functions add up.
                    if declared.kind == NameKind::Using && more.kind() == Some(NameKind::Value) {
                        return self.in_locals(&site, name, wanted).and(more);
                    }
                    more
                }
                Local::Name(_) => continue,
                Local::Entered(scope) => self.in_scope(scope, name, wanted, &mut Vec::new()),
            };
            found = found.and(more);
            if found.is_settled() {
                break;
            }
        }
        found
    }

    /// A using-declaration means whatever it names.
    fn declared_by(
        &self,
        declared: &Arc<Declared>,
        site: &Site<'db>,
        is_open: bool,
        wanted: Wanted,
    ) -> Meaning<'db> {
        match (declared.kind, &declared.form) {
            (NameKind::Using, Form::Refers(target)) if is_open && target.is_dependent => {
                match wanted {
                    Wanted::Scope => Meaning::Undeclared,
                    _ => Meaning::of_kind(NameKind::Value),
                }
            }
            (NameKind::Using, Form::Refers(target)) => self.resolve(site, &target.names, wanted),
            (kind, _) if wanted.admits(kind) => {
                let found = Found { declared: Arc::clone(declared), site: site.clone(), is_open };
                Meaning::Known(kind, smallvec![found])
            }
            _ => Meaning::Undeclared,
        }
    }

    /// Among the members of a class. A base that several others share is `searched` once.
    fn in_scope(
        &self,
        scope: &Scope<'db>,
        name: Name,
        wanted: Wanted,
        searched: &mut Vec<Arc<Class>>,
    ) -> Meaning<'db> {
        match scope {
            Scope::Classes(classes) => classes
                .iter()
                .map(|class| self.in_class(class, name, wanted, searched))
                .fold(Meaning::Undeclared, Meaning::or),
            Scope::Unknown | Scope::Undeclared => Meaning::Unknown,
            Scope::Namespace(_) | Scope::OnlyValues => Meaning::Undeclared,
        }
    }

    fn in_class(
        &self,
        scope: &Rc<ClassScope<'db>>,
        name: Name,
        wanted: Wanted,
        searched: &mut Vec<Arc<Class>>,
    ) -> Meaning<'db> {
        let ClassScope { class, definition, bases } = &**scope;
        if name == definition.declared.name {
            return Meaning::Known(definition.declared.kind, smallvec![definition.clone()]);
        }
        let mut found = Meaning::Undeclared;
        for member in class.members.iter().filter(|member| member.name == name) {
            let site = Site { class: Some(Rc::clone(scope)), ..definition.site.clone() };
            found = found.and(self.declared_by(member, &site, definition.is_open, wanted));
        }
        let is_repeat = || searched.iter().any(|it| Arc::ptr_eq(it, class));
        if found.is_settled() || class.bases.is_empty() || is_repeat() {
            return found;
        }
        if !self.take_step() {
            return Meaning::Unknown;
        }
        searched.push(Arc::clone(class));
        let bases = bases.get_or_init(|| {
            let known = class.bases.iter().filter(|base| !scope.hides(base));
            known.map(|base| self.scope_named(&definition.site, &base.names)).collect()
        });
        let inherited = bases.iter().map(|base| self.in_scope(base, name, wanted, searched));
        inherited.fold(found, Meaning::or)
    }

    /// The classes that are defined as `scope::name`.
    fn defined_outside(&self, site: &Site<'db>, scope: &Scope<'db>, name: Name) -> Meaning<'db> {
        let types =
            site.visible.bindings(name).iter().filter(|it| plain(it.kind) == NameKind::Type);
        let mut found = Meaning::Undeclared;
        for (declared, mut site) in types.flat_map(|binding| self.declarations(binding)) {
            if !declared.qualifier.is_empty()
                && self.scope_named(&site, &declared.qualifier).is_same_as(scope)
            {
                if let Scope::Classes(outer) = scope {
                    site.class = outer.first().cloned();
                }
                found = found.and(self.declared_by(declared, &site, false, Wanted::Scope));
            }
        }
        found
    }

    fn declarations(
        &self,
        &Declarer { name, kind, item }: &Declarer<'db>,
    ) -> impl Iterator<Item = (&'db Arc<Declared>, Site<'db>)> {
        let shape = shape(self.db, item);
        // To the cutter, a host function and what `using typename` names are kinds of their own.
        let is_meant = move |it: &&Arc<Declared>| {
            it.name == name && (plain(it.kind) == plain(kind) || kind == NameKind::Using)
        };
        let site = Site { item, visible: &shape.visible, locals: 0, class: None };
        shape.declared.iter().filter(is_meant).map(move |declared| (declared, site.clone()))
    }
}
