//! What the parser must know of a C++ declaration to look names up in it or through it: the members
//! and bases of a class, and the name that a typedef or a `using` leads to.
//!
//! A shape is read from a [sketch](DeclarationSketch), so it needs no tree and can cause no cycle.
//! It holds nothing of bodies and initialisers, so an edit there parses no other item again.

use std::sync::Arc;

use querk_base::Db;

use crate::cut::sketch::{
    DeclarationSketch, MAX_CLASS_DEPTH, NamePlace, TagSketch, arguments_end, group_end,
};
use crate::item::{Item, NameKind};
use crate::lookup::{Visible, visible};
use crate::name::{Name, sym};

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Shape<'db> {
    pub(crate) declared: Vec<Arc<Declared>>,
    /// Only for the names that `declared` refers to.
    pub(crate) visible: Visible<'db>,
}

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Declared {
    pub(crate) name: Name,
    /// A type, a value, a template of either, a namespace or a `using`.
    pub(crate) kind: NameKind,
    /// The `Outer` of `struct Outer::Inner {`. Only a class's definition has one.
    pub(crate) qualifier: Vec<Name>,
    pub(crate) form: Form,
}

#[derive(Clone, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) enum Form {
    /// Nothing more is known, as of a function or of a class that is only declared.
    Opaque,
    TemplateParameter,
    /// The type of a variable, or what a typedef, an alias or a `using` names.
    Refers(Reference),
    Class(Arc<Class>),
    Enum,
    /// An inline namespace has the same full name as the one around it.
    Namespace {
        outer: Name,
        full_name: Name,
    },
}

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Class {
    pub(crate) bases: Vec<Reference>,
    pub(crate) members: Vec<Arc<Declared>>,
}

/// A path without its template arguments.
#[derive(Clone, Default, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Reference {
    /// An empty name first stands for a leading `::`. There are none if a template's parameter or
    /// `decltype` decides what is meant.
    pub(crate) names: Vec<Name>,
    /// It mentions a parameter of a template around it.
    pub(crate) is_dependent: bool,
}

impl Declared {
    pub(crate) fn new(name: Name, kind: NameKind, form: Form) -> Arc<Declared> {
        Arc::new(Declared { name, kind, qualifier: Vec::new(), form })
    }

    /// Whether it is a template's parameter, or a type that mentions one.
    pub(crate) fn is_dependent(&self) -> bool {
        match &self.form {
            Form::Refers(target) => target.is_dependent && self.kind == NameKind::Type,
            form => *form == Form::TemplateParameter,
        }
    }

    fn add_mentioned(&self, names: &mut Vec<Name>) {
        names.extend(&self.qualifier);
        match &self.form {
            Form::Refers(target) => names.extend(&target.names),
            Form::Class(class) => {
                names.extend(class.bases.iter().flat_map(|base| &base.names));
                class.members.iter().for_each(|member| member.add_mentioned(names));
            }
            _ => {}
        }
    }
}

#[salsa::tracked]
pub(crate) fn shape<'db>(db: &'db dyn Db, item: Item<'db>) -> Shape<'db> {
    let declared = match item.tokens(db) {
        [sym::NAMESPACE, .., sym::L_BRACE] => namespaces(db, item, false),
        [sym::INLINE, sym::NAMESPACE, ..] => namespaces(db, item, true),
        tokens => ShapeReader::new(db, &|_| false).declaration(tokens),
    };
    let mut names = vec![sym::USING];
    declared.iter().for_each(|it| it.add_mentioned(&mut names));
    names.sort_unstable_by_key(|name| name.index());
    // Only a class can refer to itself. In `typedef struct S S;` the first `S` is another item's.
    let is_class = declared.iter().any(|it| matches!(it.form, Form::Class(_)));
    let visible = visible(db, item).filtered(|binding| {
        names.binary_search_by_key(&binding.name.index(), |name| name.index()).is_ok()
            && (binding.item != item || is_class && binding.name != sym::USING)
    });
    Shape { declared, visible }
}

/// There are several in `namespace a::b {`.
fn namespaces<'db>(db: &'db dyn Db, item: Item<'db>, is_inline: bool) -> Vec<Arc<Declared>> {
    let mut full_name = item.namespace(db);
    let open = |&(name, kind): &(Name, NameKind)| {
        let outer = full_name;
        if !is_inline {
            full_name = crate::cut::cpp::inner_namespace(db, outer, name);
        }
        Declared::new(name, kind, Form::Namespace { outer, full_name })
    };
    item.names(db).iter().map(open).collect()
}

pub(crate) struct ShapeReader<'a> {
    db: &'a dyn Db,
    /// Judges the names that are declared outside the tokens.
    is_dependent_outside: &'a dyn Fn(Name) -> bool,
    /// Those of the templates that the tokens have opened so far.
    parameters: Vec<Name>,
    /// The members so far that are typedefs of dependent types.
    dependent_members: Vec<Name>,
    class_depth: usize,
}

impl<'a> ShapeReader<'a> {
    pub(crate) fn new(db: &'a dyn Db, is_dependent_outside: &'a dyn Fn(Name) -> bool) -> Self {
        ShapeReader {
            db,
            is_dependent_outside,
            parameters: Vec::new(),
            dependent_members: Vec::new(),
            class_depth: 0,
        }
    }

    /// What the declaration that starts `tokens` adds to its scope.
    pub(crate) fn declaration(&mut self, tokens: &[Name]) -> Vec<Arc<Declared>> {
        self.sketched(tokens, &DeclarationSketch::without_members(self.db, tokens))
    }

    fn sketched(&mut self, tokens: &[Name], sketch: &DeclarationSketch) -> Vec<Arc<Declared>> {
        let outer = self.parameters.len();
        self.add_template_parameters(tokens);
        let mut declared = Vec::new();
        let tag = sketch.tag.as_ref().and_then(|tag| self.sketched_tag(tokens, tag));
        let defined = tag.as_ref().map(|tag| tag.form.clone());
        match (tag, &defined) {
            (Some(tag), _) if tag.name != sym::EMPTY => declared.push(tag),
            // The members of an anonymous union are those of the scope around it.
            (_, Some(Form::Class(class))) if sketch.places.is_empty() => {
                declared.extend(class.members.iter().cloned());
            }
            _ => {}
        }
        let others = sketch.names[sketch.places.len()..].iter();
        let enumerators = others.filter(|&&(_, kind)| kind == NameKind::Value);
        declared.extend(enumerators.map(|&(name, kind)| Declared::new(name, kind, Form::Opaque)));
        for (&(name, kind), &place) in sketch.names.iter().zip(&sketch.places) {
            if kind != NameKind::Using && !is_new_name(tokens, place) {
                continue;
            }
            let refers = |start: usize| Form::Refers(self.reference(&tokens[start..]));
            let (kind, form) = match (kind, tokens.get(place.name + 1)) {
                (NameKind::Using, _) if name == sym::USING => (kind, refers(place.name + 1)),
                (NameKind::Using, _) if tokens[..place.path].contains(&sym::TYPENAME) => {
                    (NameKind::Type, refers(place.path))
                }
                (NameKind::Using, _) => (kind, refers(place.path)),
                (NameKind::Type | NameKind::TypeTemplate | NameKind::Namespace, Some(&sym::EQ)) => {
                    (kind, refers(place.name + 2))
                }
                _ if sketch.has_parameters => (kind, Form::Opaque),
                _ => (
                    kind,
                    defined.clone().or(sketch.type_start.map(refers)).unwrap_or(Form::Opaque),
                ),
            };
            declared.push(Declared::new(name, kind, form));
        }
        self.parameters.truncate(outer);
        declared
    }

    /// The class or enum whose keyword starts `tokens`, unless it is only mentioned there.
    pub(crate) fn tag(&mut self, tokens: &[Name], is_template: bool) -> Option<Arc<Declared>> {
        let tag = DeclarationSketch::without_members(self.db, tokens).tag?;
        let kind = if is_template { NameKind::TypeTemplate } else { NameKind::Type };
        self.sketched_tag(tokens, &TagSketch { kind, ..tag })
    }

    /// Its name is empty if it has none.
    fn sketched_tag(&mut self, tokens: &[Name], tag: &TagSketch) -> Option<Arc<Declared>> {
        if !tag.is_declaration(tokens) {
            return None;
        }
        let mut qualifier = self.path(&tokens[tag.path.clone()], 0).0;
        let name = qualifier.pop().unwrap_or(sym::EMPTY);
        let form = match tag.body.clone() {
            _ if tag.is_enum => Form::Enum,
            Some(body) if self.class_depth < MAX_CLASS_DEPTH => {
                let bases = tag.bases.iter().map(|&at| self.reference(&tokens[at..])).collect();
                Form::Class(Arc::new(Class { bases, members: self.members(name, &tokens[body]) }))
            }
            _ => Form::Opaque,
        };
        Some(Arc::new(Declared { name, kind: tag.kind, qualifier, form }))
    }

    /// `tokens` end with the closing brace.
    fn members(&mut self, class: Name, mut tokens: &[Name]) -> Vec<Arc<Declared>> {
        let (outer, mut members) = (self.dependent_members.len(), Vec::new());
        self.class_depth += 1;
        while tokens.len() > 1 {
            if tokens[0].is_access_keyword() {
                tokens = &tokens[2..];
                continue;
            }
            let sketch = DeclarationSketch::without_members(self.db, tokens);
            let own = if sketch.is_friend { Vec::new() } else { self.sketched(tokens, &sketch) };
            for member in own.into_iter().filter(|member| member.name != class) {
                self.dependent_members.extend(member.is_dependent().then_some(member.name));
                members.push(member);
            }
            tokens = &tokens[sketch.len..];
        }
        self.class_depth -= 1;
        self.dependent_members.truncate(outer);
        members
    }

    /// A parameter's name is the last token before its default argument or its end.
    fn add_template_parameters(&mut self, mut tokens: &[Name]) {
        while let [sym::TEMPLATE, sym::LT, ..] = tokens
            && let Some(end) = arguments_end(self.db, tokens, 1)
        {
            let (mut index, mut is_default) = (2, false);
            while index < end {
                let (before, token) = (tokens[index - 1], tokens[index]);
                if matches!(token, sym::COMMA | sym::EQ | sym::GT) {
                    let is_name = before.is_identifier() && !is_default;
                    self.parameters.extend(is_name.then_some(before));
                    is_default = token == sym::EQ;
                }
                let inner = (token == sym::LT).then(|| arguments_end(self.db, tokens, index));
                index = inner.flatten().unwrap_or(index + 1);
            }
            tokens = &tokens[end..];
        }
    }

    fn is_dependent(&self, name: Name) -> bool {
        self.parameters.contains(&name)
            || self.dependent_members.contains(&name)
            || (self.is_dependent_outside)(name)
    }

    /// The path that starts `tokens`, after any keywords such as `const` and `typename`.
    pub(crate) fn reference(&self, tokens: &[Name]) -> Reference {
        let is_prefix = |it: &&Name| {
            it.is_access_keyword() || it.is_specifier_keyword() && !it.is_primitive_keyword()
        };
        let (names, end) = self.path(tokens, tokens.iter().take_while(is_prefix).count());
        if names.first().is_some_and(|first| self.parameters.contains(first)) {
            return Reference { names: Vec::new(), is_dependent: true };
        }
        let is_dependent = unqualified_names(&tokens[..end]).any(|name| self.is_dependent(name));
        Reference { names, is_dependent }
    }

    /// The names of the path at `index`, and where it ends.
    fn path(&self, tokens: &[Name], mut index: usize) -> (Vec<Name>, usize) {
        let token = |index: usize| tokens.get(index).copied().unwrap_or(sym::END);
        let mut names = Vec::new();
        if token(index) == sym::COLON_COLON {
            names.push(sym::EMPTY);
            index += 1;
        }
        while token(index).is_identifier() {
            names.push(token(index));
            index += 1;
            if token(index) == sym::LT {
                index = arguments_end(self.db, tokens, index).unwrap_or(index);
            }
            if token(index) != sym::COLON_COLON {
                break;
            }
            index += 1 + usize::from(token(index + 1) == sym::TEMPLATE);
        }
        (names, index)
    }
}

pub(crate) fn unqualified_names(tokens: &[Name]) -> impl Iterator<Item = Name> {
    let before = std::iter::once(&sym::END).chain(tokens);
    let is_unqualified =
        |(before, name): &(&Name, &Name)| name.is_identifier() && **before != sym::COLON_COLON;
    before.zip(tokens).filter(is_unqualified).map(|(_, &name)| name)
}

/// False for a member that is defined outside its class, for the type in `operator Type()`, and for
/// a deduction guide.
fn is_new_name(tokens: &[Name], place: NamePlace) -> bool {
    let is_guide = tokens.get(place.name + 1) == Some(&sym::L_PAREN)
        && group_end(tokens, place.name + 1)
            .is_some_and(|end| tokens[end..].starts_with(&[sym::ARROW, tokens[place.name]]));
    let mut prefix = tokens[..place.path].iter().rev().skip_while(|it| it.is_specifier_keyword());
    place.path == place.name && !is_guide && prefix.next() != Some(&sym::OPERATOR)
}
