//! Deduces template arguments by matching types against the syntax of a pattern.

use querk_syntax::ast::{
    self, BaseType, Derivation, Qualifiers, Reference, Segment, Specifiers, Storage,
    TemplateParameter, TypeNameId,
};
use querk_syntax::{List, Name, NodeId};

use super::arguments::class_template;
use crate::check::cpp::calls::heads;
use crate::check::cpp::calls::ranks::ConversionSource;
use crate::check::cpp::names::lookup::Found;
use crate::check::cpp::{Checker, Decl, LookupSite};
use crate::qualified::{Qualified, TemplateArgument};
use crate::types::{QualType, TypeKind};

pub(crate) struct Deduction<'a> {
    parameters: &'a [TemplateParameter],
    pub(crate) values: Vec<Option<TemplateArgument>>,
    /// How many of the values were written out. Their parameters take no part.
    written: usize,
    /// The types must be the pattern's. A call's arguments need only convert to them.
    is_strict: bool,
    /// The arguments that are not deduced must match too, since they tell bases apart.
    is_choosing_base: bool,
    /// Two templates are being ordered, and this made-up element stands for a whole pack. Only another
    /// pack matches it.
    pub(super) made_up_packs: Vec<TemplateArgument>,
}

impl<'a> Deduction<'a> {
    pub(crate) fn new(
        parameters: &'a [TemplateParameter],
        written: &[Option<TemplateArgument>],
        is_strict: bool,
    ) -> Self {
        let mut values = written.to_vec();
        values.resize(parameters.len().max(written.len()), None);
        Deduction {
            parameters,
            values,
            written: written.len(),
            is_strict,
            is_choosing_base: false,
            made_up_packs: Vec::new(),
        }
    }

    fn index_of(&self, name: Name) -> Option<usize> {
        self.parameters.iter().position(|it| it.name == name).filter(|&index| index >= self.written)
    }

    fn written_value(&self, name: Name) -> Option<TemplateArgument> {
        self.values[self.parameters.iter().position(|it| it.name == name)?]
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
pub(crate) struct Pattern<'db> {
    pub(crate) specifiers: &'db Specifiers,
    pub(crate) derivations: &'db [Derivation],
}

fn without(ty: QualType, qualifiers: Qualifiers) -> QualType {
    let is_volatile = ty.is_volatile && !qualifiers.is_volatile;
    QualType { is_const: ty.is_const && !qualifiers.is_const, is_volatile, ..ty }
}

fn has_all(ty: QualType, qualifiers: Qualifiers) -> bool {
    (ty.is_const || !qualifiers.is_const) && (ty.is_volatile || !qualifiers.is_volatile)
}

impl<'db> Checker<'db> {
    pub(crate) fn pattern(&self, id: TypeNameId) -> Pattern<'db> {
        let ast = self.ast;
        Pattern {
            specifiers: &ast[id].specifiers,
            derivations: &ast[ast.declarator_of(id).derivations],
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

    /// Deduces from each argument of a call whose type is known.
    pub(crate) fn deduce_from_call(
        &mut self,
        deduction: &mut Deduction<'_>,
        parameters: &[TypeNameId],
        sources: &[Option<ConversionSource>],
    ) -> bool {
        parameters.iter().enumerate().all(|(at, &parameter)| {
            let (pattern, rest) = (self.pattern(parameter), sources.get(at..).unwrap_or_default());
            let from = |it: &mut Self, deduction: &mut Deduction<'_>, source: &Option<_>| {
                source.is_none_or(|source| it.deduce_from(deduction, pattern, source))
            };
            match self.ast.declarator_of(parameter).packs {
                Some(packs) => self.deduce_packs(deduction, packs, rest, from),
                None => rest.first().is_none_or(|source| from(self, deduction, source)),
            }
        })
    }

    /// Matches the pattern of an expansion against each of `actual`, by `deduce_one`. The packs get no
    /// value unless every element gives one.
    fn deduce_packs<T>(
        &mut self,
        deduction: &mut Deduction<'_>,
        packs: List<Name>,
        actual: &[T],
        deduce_one: impl Fn(&mut Self, &mut Deduction<'_>, &T) -> bool,
    ) -> bool {
        let mut slots: Vec<_> =
            self.ast[packs].iter().filter_map(|&it| deduction.index_of(it)).collect();
        slots.sort_unstable();
        slots.dedup();
        // The pack of an enclosing class has its elements already.
        let is_own = self.ast[packs]
            .iter()
            .any(|&name| deduction.parameters.iter().any(|it| it.name == name));
        if let Some(len) =
            self.ast[packs].iter().find_map(|&it| self.pack_len(it)).filter(|_| !is_own)
        {
            let mut pairs = actual.iter().take(len).enumerate();
            return pairs.all(|(index, element)| {
                self.at_element(packs, index, |it| deduce_one(it, deduction, element))
            });
        }
        let earlier: Vec<_> = slots.iter().map(|&slot| deduction.values[slot].take()).collect();
        let mut elements = vec![Vec::new(); slots.len()];
        for element in actual {
            if !deduce_one(self, deduction, element) {
                return false;
            }
            for (&slot, elements) in slots.iter().zip(&mut elements) {
                elements.push(deduction.values[slot].take());
            }
        }
        slots.into_iter().zip(earlier).zip(elements).all(|((slot, earlier), elements)| {
            deduction.values[slot] = earlier;
            let elements: Option<Vec<_>> = elements.into_iter().collect();
            elements.is_none_or(|it| deduction.set(slot, TemplateArgument::pack(self.db, &it)))
        })
    }

    /// Matches written template arguments against those of an instance, where they are known.
    pub(crate) fn deduce_list(
        &mut self,
        deduction: &mut Deduction<'_>,
        written: &[ast::ExprId],
        actual: &[Option<TemplateArgument>],
    ) -> bool {
        // Arguments may otherwise be left out, for their defaults.
        let is_variadic = actual.iter().any(|it| matches!(it, Some(TemplateArgument::Pack(_))));
        let flatten = |it: &Option<TemplateArgument>| match *it {
            Some(known) => {
                TemplateArgument::flattened(self.db, &[known]).into_iter().map(Some).collect()
            }
            None => vec![None],
        };
        let actual: Vec<_> = actual.iter().flat_map(flatten).collect();
        for (at, &argument) in written.iter().enumerate() {
            let from =
                |it: &mut Self, deduction: &mut Deduction<'_>, pattern, actual: Option<_>| {
                    actual.is_none_or(|actual| it.deduce_argument(deduction, pattern, actual))
                };
            if let ast::ExprKind::Expansion { pattern, packs } = self.ast[argument].kind {
                let rest = actual.get(at..).unwrap_or_default();
                return self.deduce_packs(deduction, packs, rest, |it, deduction, &actual| {
                    from(it, deduction, pattern, actual)
                });
            }
            let suits = match actual.get(at) {
                Some(Some(pack)) if deduction.made_up_packs.contains(pack) => false,
                Some(&actual) => from(self, deduction, argument, actual),
                None => !is_variadic,
            };
            if !suits {
                return false;
            }
        }
        !is_variadic || written.len() == actual.len()
    }

    /// What `auto` stands for where `source` initialises a variable of this type.
    pub(crate) fn deduce_auto(
        &mut self,
        pattern: Pattern<'db>,
        source: ConversionSource,
    ) -> Option<QualType> {
        let mut deduction = Deduction { values: vec![None], ..Deduction::new(&[], &[], false) };
        self.deduce_from(&mut deduction, pattern, source);
        match deduction.values[0]? {
            TemplateArgument::Type(ty) => Some(ty),
            _ => None,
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
            (Derivation::Function { parameters, is_const, .. }, TypeKind::Function(function)) => {
                let parameters = heads::without_void(self.ast, parameters);
                if is_const != function.is_const
                    || !self.deduce_parameters(deduction, parameters, &function.params)
                {
                    return false;
                }
                function.result
            }
            (Derivation::Function { .. }, TypeKind::Pointer(it))
                if !deduction.is_strict && actual.reference.is_none() =>
            {
                return self.deduce(deduction, pattern, it.pointee);
            }
            (Derivation::MemberPointer(class, _), _)
                if let Some(it) = actual.ty.as_member_pointer(self.db) =>
            {
                if !self.deduce_path(deduction, &self.ast[class], it.class.into()) {
                    return false;
                }
                it.member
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

    /// Matches the parameters of a function's type.
    fn deduce_parameters(
        &mut self,
        deduction: &mut Deduction<'_>,
        written: &[TypeNameId],
        actual: &[QualType],
    ) -> bool {
        for (at, &parameter) in written.iter().enumerate() {
            let (pattern, rest) = (self.pattern(parameter), actual.get(at..).unwrap_or_default());
            if let Some(packs) = self.ast.declarator_of(parameter).packs {
                return self.deduce_packs(deduction, packs, rest, |it, deduction, &ty| {
                    it.deduce(deduction, pattern, ty)
                });
            } else if !rest.first().is_some_and(|&ty| self.deduce(deduction, pattern, ty)) {
                return false;
            }
        }
        written.len() == actual.len()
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
            // A lambda's `auto` has become a parameter that no token spells.
            BaseType::Path(path)
                if self.mentions(deduction, specifiers.node)
                    || deduction.index_of(self.ast[path][0].name).is_some() =>
            {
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
        if let [Segment { name, .. }] = *path
            && let Some(index) = deduction.index_of(name)
        {
            let class =
                Qualified::of_type(self.db, actual.ty).filter(|_| actual.reference.is_none());
            return class.filter(|it| it.parts(self.db).arguments.is_some()).is_some_and(|class| {
                let arguments: Vec<_> =
                    class.arguments(self.db).iter().copied().map(Some).collect();
                deduction.set(index, TemplateArgument::Entity(class.with_arguments(self.db, None)))
                    && self.deduce_list(deduction, written, &arguments)
            });
        }
        let candidates = match self.find_last(path) {
            Ok(Found::AliasTemplate(alias)) => {
                Vec::from_iter(self.deduce_through(&alias, actual, deduction.is_strict, node))
            }
            Ok(found) if let Some(template) = class_template(self.db, &found) => {
                self.instances_among_bases(actual, template, deduction.is_strict, node)
            }
            _ => Vec::new(),
        };
        if candidates.is_empty() {
            return !deduction.is_strict && deduction.written == deduction.parameters.len();
        }
        // Several bases may be instances of the template, as a tuple's are.
        let before = deduction.values.clone();
        let outer = deduction.is_choosing_base;
        deduction.is_choosing_base |= candidates.len() > 1;
        let suits = candidates.iter().any(|arguments| {
            deduction.values.clone_from(&before);
            self.deduce_list(deduction, written, arguments)
        });
        deduction.is_choosing_base = outer;
        suits
    }

    /// The arguments of each instance of `template` that a class is, or else is derived from.
    fn instances_among_bases(
        &mut self,
        actual: QualType,
        template: Qualified,
        is_strict: bool,
        node: NodeId,
    ) -> Vec<Vec<Option<TemplateArgument>>> {
        let Some(class) =
            Qualified::of_type(self.db, actual.ty).filter(|_| actual.reference.is_none())
        else {
            return Vec::new();
        };
        let lineage = if is_strict { vec![class] } else { self.lineage(class, node) };
        let instances =
            lineage.into_iter().filter(|it| it.with_arguments(self.db, None) == template);
        instances.map(|it| it.arguments(self.db).iter().copied().map(Some).collect()).collect()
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

    fn deduce_argument(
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
            (ast::ExprKind::Name(name), _)
                if deduction.is_choosing_base
                    && let Some(given) = deduction.written_value(name) =>
            {
                is_same(given, actual)
            }
            (ast::ExprKind::Type(ty), TemplateArgument::Type(actual)) => {
                self.deduce(deduction, self.pattern(ty), actual)
            }
            (ast::ExprKind::Path(path), TemplateArgument::Type(actual))
                if self.mentions(deduction, ast[written].node) =>
            {
                self.deduce_path(deduction, &ast[path], actual)
            }
            _ if !(deduction.is_strict || deduction.is_choosing_base)
                || self.mentions(deduction, ast[written].node) =>
            {
                true
            }
            _ => self
                .quietly(|it| it.template_argument(written))
                .is_some_and(|it| is_same(it, actual)),
        }
    }

    /// Matches a specialisation's written arguments against those of an instance. Returns as
    /// [`Checker::bind_arguments`] does.
    pub(crate) fn match_pattern(
        &mut self,
        site: &LookupSite<'db>,
        parameters: &'db [TemplateParameter],
        written: &'db [ast::ExprId],
        actual: &[TemplateArgument],
        node: NodeId,
    ) -> Option<(LookupSite<'db>, Vec<TemplateArgument>)> {
        self.quietly(|checker| {
            let deduction = Deduction::new(parameters, &[], true);
            let deduction = checker.deduce_arguments(site, deduction, written, actual, node)?;
            let bound = checker.bind_arguments(site, parameters, &deduction.values, node)?;
            let substituted =
                checker.within(&bound.0, node, |it| it.template_arguments(written))?;
            let actual = TemplateArgument::flattened(checker.db, actual);
            let is_match =
                substituted.iter().zip(&actual).all(|(&one, &other)| is_same(one, other));
            (is_match && substituted.len() <= actual.len()).then_some(bound)
        })
    }

    pub(super) fn deduce_arguments(
        &mut self,
        site: &LookupSite<'db>,
        mut deduction: Deduction<'db>,
        written: &'db [ast::ExprId],
        actual: &[TemplateArgument],
        node: NodeId,
    ) -> Option<Deduction<'db>> {
        let actual: Vec<_> = actual.iter().copied().map(Some).collect();
        self.within(site, node, |it| {
            it.deduce_list(&mut deduction, written, &actual).then_some(())
        })?;
        Some(deduction)
    }
}

/// A specialisation of a class or variable template, as it is written.
pub(crate) struct Specialization<'db> {
    pub(crate) site: LookupSite<'db>,
    pub(crate) parameters: &'db [TemplateParameter],
    pub(crate) written: &'db [ast::ExprId],
}

pub(crate) fn is_same(one: TemplateArgument, other: TemplateArgument) -> bool {
    matches!((one, other), (TemplateArgument::Value(a, _), TemplateArgument::Value(b, _)) if a == b)
        || one == other
}
