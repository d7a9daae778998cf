//! Deduces template arguments by matching types against the syntax of a pattern, and orders
//! templates by how special they are.

use std::cmp::Ordering;

use querk_base::Db;
use querk_syntax::ast::{
    self, BaseType, Derivation, Qualifiers, Reference, Segment, Specifiers, Storage,
    TemplateParameter, TypeNameId,
};
use querk_syntax::{Name, NodeId};

use super::lookup::Found;
use super::ranks::ConversionSource;
use super::templates::class_template;
use super::{Checker, Decl, LookupSite};
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::types::{QualType, Type, TypeKind};

/// Made-up values are far from those that patterns spell out.
const FIRST_MADE_UP_VALUE: i128 = 101;

pub(super) struct Deduction<'a> {
    parameters: &'a [TemplateParameter],
    pub(super) values: Vec<Option<TemplateArgument>>,
    /// How many of the values were written out. Their parameters take no part.
    written: usize,
    /// The types must be the pattern's. A call's arguments need only convert to them.
    is_strict: bool,
}

impl<'a> Deduction<'a> {
    pub(super) fn new(
        parameters: &'a [TemplateParameter],
        written: &[TemplateArgument],
        is_strict: bool,
    ) -> Self {
        let mut values: Vec<_> = written.iter().copied().map(Some).collect();
        values.resize(parameters.len().max(written.len()), None);
        Deduction { parameters, values, written: written.len(), is_strict }
    }

    fn index_of(&self, name: Name) -> Option<usize> {
        self.parameters.iter().position(|it| it.name == name).filter(|&index| index >= self.written)
    }

    /// False if the parameter has another value already.
    fn set(&mut self, index: usize, value: TemplateArgument) -> bool {
        match (*self.values[index].get_or_insert(value), value) {
            (TemplateArgument::Value(first, _), TemplateArgument::Value(second, _)) => {
                first == second
            }
            (first, second) => first == second,
        }
    }
}

/// A type as it is written.
#[derive(Clone, Copy)]
pub(super) struct Pattern<'db> {
    pub(super) specifiers: &'db Specifiers,
    pub(super) derivations: &'db [Derivation],
}

fn without(ty: QualType, qualifiers: Qualifiers) -> QualType {
    let is_volatile = ty.is_volatile && !qualifiers.is_volatile;
    QualType { is_const: ty.is_const && !qualifiers.is_const, is_volatile, ..ty }
}

fn has_all(ty: QualType, qualifiers: Qualifiers) -> bool {
    (ty.is_const || !qualifiers.is_const) && (ty.is_volatile || !qualifiers.is_volatile)
}

impl<'db> Checker<'db> {
    pub(super) fn pattern(&self, id: TypeNameId) -> Pattern<'db> {
        let ast = self.ast;
        Pattern {
            specifiers: &ast[id].specifiers,
            derivations: &ast[ast[ast[id].declarators][0].derivations],
        }
    }

    fn mentions(&self, deduction: &Deduction<'_>, node: NodeId) -> bool {
        let tokens = self.item.tokens(self.db).get(node.tokens()).unwrap_or_default();
        tokens.iter().any(|&name| deduction.parameters.iter().any(|it| it.name == name))
    }

    /// Deduces from what is passed for a parameter, or initialises a variable, of this type.
    pub(super) fn deduce_from(
        &mut self,
        deduction: &mut Deduction<'_>,
        pattern: Pattern<'db>,
        source: ConversionSource,
    ) -> bool {
        let actual = source.ty.nominal(self.db);
        let Some((&Derivation::Reference(kind), derivations)) = pattern.derivations.split_last()
        else {
            let qualifiers = match pattern.derivations.last() {
                None => pattern.specifiers.qualifiers,
                Some(&Derivation::Pointer(qualifiers)) => qualifiers,
                Some(_) => Qualifiers::default(),
            };
            let decayed = self.decayed(source.ty).nominal(self.db);
            return self.deduce(
                deduction,
                pattern,
                QualType { is_const: qualifiers.is_const, ..decayed },
            );
        };
        let qualifiers = pattern.specifiers.qualifiers;
        let is_forwarded = kind == Reference::Rvalue && source.is_lvalue && derivations.is_empty();
        let actual = match pattern.specifiers.base {
            BaseType::Auto if is_forwarded && !qualifiers.is_const => {
                self.reference_to(actual, Reference::Lvalue)
            }
            BaseType::Path(path)
                if is_forwarded
                    && !qualifiers.is_const
                    && path.len() == 1
                    && self.ast[path][0].arguments.is_none() =>
            {
                self.reference_to(actual, Reference::Lvalue)
            }
            _ if derivations.is_empty() => {
                QualType { is_const: actual.is_const || qualifiers.is_const, ..actual }
            }
            _ => actual,
        };
        self.deduce(deduction, Pattern { derivations, ..pattern }, actual)
    }

    /// What `auto` stands for where `source` initialises a variable of this type.
    pub(super) fn deduce_auto(
        &mut self,
        pattern: Pattern<'db>,
        source: ConversionSource,
    ) -> Option<QualType> {
        let mut deduction = Deduction { values: vec![None], ..Deduction::new(&[], &[], false) };
        self.deduce_from(&mut deduction, pattern, source);
        match deduction.values[0]? {
            TemplateArgument::Type(ty) => Some(ty),
            TemplateArgument::Value(..) => None,
        }
    }

    fn deduce(
        &mut self,
        deduction: &mut Deduction<'_>,
        pattern: Pattern<'db>,
        actual: QualType,
    ) -> bool {
        let Some((&last, derivations)) = pattern.derivations.split_last() else {
            return self.deduce_base(deduction, pattern.specifiers, actual);
        };
        let inner = match (last, actual.ty.kind(self.db)) {
            (Derivation::Reference(kind), TypeKind::Pointer(it))
                if actual.reference == Some(kind) =>
            {
                it.pointee
            }
            (Derivation::Pointer(_) | Derivation::Array(..), TypeKind::Pointer(it))
                if actual.reference.is_none() && !actual.ty.is_nullptr(self.db) =>
            {
                it.pointee
            }
            (Derivation::Array(written, _), &TypeKind::Array { element, len }) => {
                if let Some((written, len)) = written.zip(len)
                    && !self.deduce_argument(
                        deduction,
                        written,
                        TemplateArgument::Value(len.into(), self.size_type()),
                    )
                {
                    return false;
                }
                QualType { ty: element, ..actual }
            }
            _ => return self.tolerates_mismatch(deduction, pattern.specifiers),
        };
        self.deduce(deduction, Pattern { derivations, ..pattern }, inner.nominal(self.db))
    }

    /// A type of another shape may still convert, unless a parameter was to be deduced from it.
    fn tolerates_mismatch(&self, deduction: &Deduction<'_>, specifiers: &Specifiers) -> bool {
        let tokens = self.item.tokens(self.db).get(specifiers.node.tokens()).unwrap_or_default();
        let is_open = tokens.iter().any(|&name| deduction.index_of(name).is_some());
        let is_member = matches!(specifiers.base, BaseType::Path(path) if self.is_member_type(deduction, &self.ast[path]));
        !deduction.is_strict && (!is_open || is_member)
    }

    /// Nothing is deduced from `Traits<T>::type`.
    fn is_member_type(&self, deduction: &Deduction<'_>, path: &[Segment]) -> bool {
        path[..path.len() - 1]
            .iter()
            .any(|it| it.arguments.is_some() || self.mentions(deduction, it.node))
    }

    fn deduce_base(
        &mut self,
        deduction: &mut Deduction<'_>,
        specifiers: &'db Specifiers,
        actual: QualType,
    ) -> bool {
        if deduction.is_strict && !has_all(actual, specifiers.qualifiers) {
            return false;
        }
        let bare = without(actual, specifiers.qualifiers);
        match specifiers.base {
            BaseType::Auto if !deduction.values.is_empty() => {
                deduction.set(0, TemplateArgument::Type(bare))
            }
            BaseType::Path(path) if self.mentions(deduction, specifiers.node) => {
                self.deduce_path(deduction, &self.ast[path], bare)
            }
            BaseType::TypeofType(inner) => self.deduce(deduction, self.pattern(inner), bare),
            _ if !deduction.is_strict || self.mentions(deduction, specifiers.node) => true,
            _ => self.quietly(|it| Some(it.base_type(specifiers).nominal(self.db))) == Some(actual),
        }
    }

    fn deduce_path(
        &mut self,
        deduction: &mut Deduction<'_>,
        path: &'db [Segment],
        actual: QualType,
    ) -> bool {
        let written = match *path {
            [Segment { name, arguments: None, .. }] => {
                return deduction
                    .index_of(name)
                    .is_none_or(|index| deduction.set(index, TemplateArgument::Type(actual)));
            }
            [.., Segment { arguments: Some(written), .. }]
                if !self.is_member_type(deduction, path) =>
            {
                &self.ast[written]
            }
            _ => return true,
        };
        let node = path[path.len() - 1].node;
        let arguments = match self.find_last(path) {
            Ok(Found::AliasTemplate(alias)) => {
                self.deduce_through(&alias, actual, deduction.is_strict, node)
            }
            Ok(found) => class_template(self.db, &found).and_then(|template| {
                let class = Qualified::of_type(self.db, actual.ty)
                    .filter(|_| actual.reference.is_none())?;
                let lineage =
                    if deduction.is_strict { vec![class] } else { self.lineage(class, node) };
                let instance =
                    lineage.into_iter().find(|it| it.with_arguments(self.db, None) == template)?;
                Some(instance.arguments(self.db).iter().copied().map(Some).collect())
            }),
            Err(_) => None,
        };
        let Some(arguments) = arguments else {
            return !deduction.is_strict && deduction.written == deduction.parameters.len();
        };
        let mut pairs = written.iter().zip(arguments);
        pairs.all(|(&written, actual)| {
            actual.is_none_or(|actual| self.deduce_argument(deduction, written, actual))
        })
    }

    /// The alias's own arguments, as far as the type that it stands for shows them.
    fn deduce_through(
        &mut self,
        alias: &Decl<'db>,
        actual: QualType,
        is_strict: bool,
        node: NodeId,
    ) -> Option<Vec<Option<TemplateArgument>>> {
        debug_assert_eq!(alias.specifiers.storage, Some(Storage::Typedef));
        let mut deduction = Deduction::new(alias.template?, &[], is_strict);
        let pattern = Pattern { specifiers: alias.specifiers, derivations: &[] };
        self.within(&alias.site, node, |it| {
            it.deduce(&mut deduction, pattern, actual).then_some(())
        })?;
        Some(deduction.values)
    }

    pub(super) fn deduce_argument(
        &mut self,
        deduction: &mut Deduction<'_>,
        written: ast::ExprId,
        actual: TemplateArgument,
    ) -> bool {
        let ast = self.ast;
        match (ast[written].kind, actual) {
            (ast::ExprKind::Name(name), _) if let Some(index) = deduction.index_of(name) => {
                deduction.set(index, actual)
            }
            (ast::ExprKind::Type(ty), TemplateArgument::Type(actual)) => {
                self.deduce(deduction, self.pattern(ty), actual)
            }
            (ast::ExprKind::Path(path), TemplateArgument::Type(actual))
                if self.mentions(deduction, ast[written].node) =>
            {
                self.deduce_path(deduction, &ast[path], actual)
            }
            _ if !deduction.is_strict || self.mentions(deduction, ast[written].node) => true,
            _ => self
                .quietly(|it| it.template_argument(written))
                .is_some_and(|it| is_same(it, actual)),
        }
    }

    /// Matches a specialisation's written arguments against those of an instance. Returns as
    /// [`Checker::bind_arguments`] does.
    pub(super) fn match_pattern(
        &mut self,
        site: &LookupSite<'db>,
        parameters: &'db [TemplateParameter],
        written: &'db [ast::ExprId],
        actual: &[TemplateArgument],
        node: NodeId,
    ) -> Option<(LookupSite<'db>, Vec<TemplateArgument>)> {
        self.quietly(|checker| {
            let deduction = checker.deduce_arguments(site, parameters, written, actual, node)?;
            let bound = checker.bind_arguments(site, parameters, &deduction.values, node)?;
            let substituted =
                checker.within(&bound.0, node, |it| it.template_arguments(written))?;
            let is_match = substituted.iter().zip(actual).all(|(&one, &other)| is_same(one, other));
            (is_match && substituted.len() <= actual.len()).then_some(bound)
        })
    }

    fn deduce_arguments(
        &mut self,
        site: &LookupSite<'db>,
        parameters: &'db [TemplateParameter],
        written: &'db [ast::ExprId],
        actual: &[TemplateArgument],
        node: NodeId,
    ) -> Option<Deduction<'db>> {
        let mut deduction = Deduction::new(parameters, &[], true);
        self.within(site, node, |it| {
            let mut pairs = written.iter().zip(actual);
            pairs
                .all(|(&written, &actual)| it.deduce_argument(&mut deduction, written, actual))
                .then_some(())
        })?;
        Some(deduction)
    }

    /// Whether every instance that matches the first specialisation matches the second.
    pub(super) fn is_as_special(
        &mut self,
        [first, second]: [&Specialization<'db>; 2],
        node: NodeId,
    ) -> bool {
        let site = with_made_up_arguments(self.db, &first.site, first.parameters);
        let evaluate = |it: &mut Self| {
            let arguments = first.written.iter().enumerate().map(|(index, &written)| {
                it.quietly(|it| it.template_argument(written))
                    .unwrap_or(made_up_type(self.db, first.parameters.len() + index))
            });
            Some(arguments.collect::<Vec<_>>())
        };
        let actual = self.within(&site, node, evaluate).unwrap_or_default();
        self.deduce_arguments(&second.site, second.parameters, second.written, &actual, node)
            .is_some()
    }

    /// The same for two function templates, by their first `count` parameters.
    pub(super) fn is_as_special_function(
        &mut self,
        [first, second]: [&Decl<'db>; 2],
        count: usize,
        node: NodeId,
    ) -> bool {
        let site = with_made_up_arguments(self.db, &first.site, first.template.unwrap_or_default());
        let evaluate = |it: &mut Self| {
            let types = first
                .parameters()
                .iter()
                .take(count)
                .map(|&written| it.quietly(|it| Some(it.parameter(written).ty)));
            Some(types.collect::<Vec<_>>())
        };
        let types = self.within(&site, node, evaluate).unwrap_or_default();
        let mut deduction = Deduction::new(second.template.unwrap_or_default(), &[], true);
        let matches = |it: &mut Self| {
            for (&written, ty) in second.parameters().iter().zip(types) {
                let Some(ty) = ty else { continue };
                let source = ConversionSource {
                    ty: ty.referent(self.db).unwrap_or(ty),
                    is_lvalue: false,
                    is_null: false,
                };
                it.deduce_from(&mut deduction, it.pattern(written), source).then_some(())?;
            }
            Some(())
        };
        self.within(&second.site, node, matches).is_some()
    }

    /// Between templates that are otherwise equally special, `T &` beats `T &&`, and `const T &`
    /// beats `T &`.
    pub(super) fn has_stricter_references(&self, decls: [&Decl<'db>; 2]) -> bool {
        let [first, second] = decls.map(|decl| {
            decl.parameters().iter().map(|&id| {
                let ast = decl.ast;
                let (last, inner) = ast[ast[ast[id].declarators][0].derivations].split_last()?;
                let Derivation::Reference(kind) = *last else { return None };
                let qualifiers = match inner.last() {
                    Some(&Derivation::Pointer(qualifiers)) => qualifiers,
                    _ => ast[id].specifiers.qualifiers,
                };
                Some((kind == Reference::Lvalue, qualifiers.is_const, qualifiers.is_volatile))
            })
        });
        let orders = first.zip(second).filter_map(|(own, other)| Some(own?.cmp(&other?)));
        orders.clone().any(Ordering::is_gt) && !orders.clone().any(Ordering::is_lt)
    }
}

/// A specialisation of a class or variable template, as it is written.
pub(super) struct Specialization<'db> {
    pub(super) site: LookupSite<'db>,
    pub(super) parameters: &'db [TemplateParameter],
    pub(super) written: &'db [ast::ExprId],
}

pub(super) fn is_same(one: TemplateArgument, other: TemplateArgument) -> bool {
    matches!((one, other), (TemplateArgument::Value(a, _), TemplateArgument::Value(b, _)) if a == b)
        || one == other
}

fn made_up_type(db: &dyn Db, nth: usize) -> TemplateArgument {
    let path = Qualified::GLOBAL.child(
        db,
        Name::new(db, &format!("$argument{nth}")),
        Kind::Type(None),
        None,
    );
    TemplateArgument::Type(Type::class(db, path).into())
}

fn with_made_up_arguments<'db>(
    db: &'db dyn Db,
    site: &LookupSite<'db>,
    parameters: &[TemplateParameter],
) -> LookupSite<'db> {
    let mut site = site.clone();
    for (nth, parameter) in parameters.iter().enumerate() {
        let value = TemplateArgument::Value(FIRST_MADE_UP_VALUE + nth as i128, Type::INT);
        let argument = if parameter.ty.is_some() { value } else { made_up_type(db, nth) };
        site.push(super::ContextKind::Argument(parameter.name, argument));
    }
    site
}
