//! Orders templates by how special they are. One is as special as another if the other's arguments can
//! be deduced from an instance of it whose own are made up.

use std::cmp::Ordering;

use querk_base::Db;
use querk_syntax::ast::{self, Ast, BaseType, Derivation, Reference, TemplateParameter};
use querk_syntax::{Name, NodeId, parse, sym};

use super::deduction::{Deduction, Specialization};
use crate::check::cpp::calls::ranks::ConversionSource;
use crate::check::cpp::{Checker, Decl, Frame, LookupSite};
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::types::{QualType, Type};

/// A set of made-up arguments. A made-up type is like no other, but a value must be a number, since it
/// may be an array's length or an operand. A pattern might spell out that very number, so a template
/// that has values is tried with two sets, in which each value differs.
#[derive(Clone, Copy)]
enum MadeUp {
    First,
    Second,
}

impl MadeUp {
    /// Whether `holds` for each set that the parameters need.
    fn all(parameters: &[TemplateParameter], mut holds: impl FnMut(MadeUp) -> bool) -> bool {
        holds(MadeUp::First)
            && (parameters.iter().all(|it| it.ty().is_none()) || holds(MadeUp::Second))
    }

    /// For a pack it is the only element.
    fn argument(
        self,
        db: &dyn Db,
        ast: &Ast,
        nth: usize,
        parameter: &TemplateParameter,
    ) -> TemplateArgument {
        let Some(ty) = parameter.ty() else { return made_up_type(db, nth) };
        let is_bool = ast[ty].specifiers.base == BaseType::Primitive(sym::BOOL);
        // The numbers fit a `char`, and those of one set differ from one another.
        let value = match self {
            MadeUp::First => 101 + nth,
            MadeUp::Second if is_bool && !parameter.is_pack => 0,
            MadeUp::Second => 53 + nth,
        };
        TemplateArgument::Value(value as i128, Type::INT)
    }

    fn packs(
        self,
        db: &dyn Db,
        ast: &Ast,
        parameters: &[TemplateParameter],
    ) -> Vec<TemplateArgument> {
        let packs = parameters.iter().enumerate().filter(|(_, it)| it.is_pack);
        packs.map(|(nth, pack)| self.argument(db, ast, nth, pack)).collect()
    }

    fn bound_at<'db>(
        self,
        db: &'db dyn Db,
        site: &LookupSite<'db>,
        parameters: &[TemplateParameter],
    ) -> LookupSite<'db> {
        let mut site = site.clone();
        for (nth, parameter) in parameters.iter().enumerate() {
            let argument = self.argument(db, parse(db, site.item), nth, parameter);
            let argument =
                if parameter.is_pack { TemplateArgument::pack(db, &[argument]) } else { argument };
            site.push(Frame::Argument(parameter.name, argument));
        }
        site
    }
}

impl<'db> Checker<'db> {
    /// Whether every instance that matches the first specialisation matches the second.
    pub(crate) fn is_as_special(&mut self, both: [&Specialization<'db>; 2], node: NodeId) -> bool {
        MadeUp::all(both[0].parameters, |made_up| self.matches_made_up(both, made_up, node))
    }

    fn matches_made_up(
        &mut self,
        [first, second]: [&Specialization<'db>; 2],
        made_up: MadeUp,
        node: NodeId,
    ) -> bool {
        let site = made_up.bound_at(self.db, &first.site, first.parameters);
        let evaluate = |it: &mut Self| {
            let arguments = first.written.iter().enumerate().map(|(index, &written)| {
                it.quietly(|it| it.template_arguments(&[written])?.pop())
                    .unwrap_or(made_up_type(self.db, first.parameters.len() + index))
            });
            Some(arguments.collect::<Vec<_>>())
        };
        let actual = self.within(&site, node, evaluate).unwrap_or_default();
        let ast = parse(self.db, first.site.item);
        let is_expanded =
            |&last: &ast::ExprId| matches!(ast[last].kind, ast::ExprKind::Expansion { .. });
        let mut deduction = Deduction::new(second.parameters, &[], true);
        deduction.made_up_packs = made_up.packs(self.db, ast, first.parameters);
        let actual = match first.written.last().is_some_and(is_expanded) {
            true => {
                deduction.made_up_packs.extend(actual.last());
                vec![TemplateArgument::pack(self.db, &actual)]
            }
            false => actual,
        };
        self.deduce_arguments(&second.site, deduction, second.written, &actual, node).is_some()
    }

    /// The same for two function templates, by their first `count` parameters.
    pub(crate) fn is_as_special_function(
        &mut self,
        both: [&Decl<'db>; 2],
        count: usize,
        node: NodeId,
    ) -> bool {
        let parameters = both[0].template.unwrap_or_default();
        MadeUp::all(parameters, |made_up| self.takes_made_up(both, count, made_up, node))
    }

    fn takes_made_up(
        &mut self,
        [first, second]: [&Decl<'db>; 2],
        count: usize,
        made_up: MadeUp,
        node: NodeId,
    ) -> bool {
        let parameters = first.template.unwrap_or_default();
        let site = made_up.bound_at(self.db, &first.site, parameters);
        let evaluate = |it: &mut Self| {
            let types = first.parameters().iter().take(count).map(|&written| {
                it.quietly(|it| match it.ast.declarator_of(written).packs {
                    Some(packs) => it.expand(packs, node, |it| it.parameter(written).ty)?.pop(),
                    None => Some(it.parameter(written).ty),
                })
            });
            Some(types.collect::<Vec<_>>())
        };
        let types = self.within(&site, node, evaluate).unwrap_or_default();
        let mut deduction = Deduction::new(second.template.unwrap_or_default(), &[], true);
        deduction.made_up_packs = made_up.packs(self.db, first.ast, parameters);
        // A pack is less special than a parameter of its own.
        if first.has_pack() && first.fixed_count() < second.fixed_count().min(count) {
            return false;
        }
        let source = |ty: QualType| ConversionSource {
            ty: ty.referent(self.db).unwrap_or(ty),
            is_lvalue: false,
            is_null: false,
        };
        let sources: Vec<_> = types.into_iter().map(|ty| ty.map(source)).collect();
        let matches = |it: &mut Self| {
            it.deduce_from_call(&mut deduction, second.parameters(), &sources).then_some(())
        };
        self.within(&second.site, node, matches).is_some()
    }

    /// Between templates that are otherwise equally special, `T &` beats `T &&`, and `const T &`
    /// beats `T &`.
    pub(crate) fn has_stricter_references(&self, decls: [&Decl<'db>; 2]) -> bool {
        let [first, second] = decls.map(|decl| {
            decl.parameters().iter().map(|&id| {
                let ast = decl.ast;
                let (last, inner) = ast[ast.declarator_of(id).derivations].split_last()?;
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

const MADE_UP_PREFIX: &str = "$argument";

/// Such a type has no definition, but a pattern may still make an array of it.
pub(crate) fn is_made_up(db: &dyn Db, ty: Type) -> bool {
    Qualified::of_type(db, ty).is_some_and(|it| it.name(db).text(db).starts_with(MADE_UP_PREFIX))
}

fn made_up_type(db: &dyn Db, nth: usize) -> TemplateArgument {
    let path = Qualified::GLOBAL.child(
        db,
        Name::new(db, &format!("{MADE_UP_PREFIX}{nth}")),
        Kind::Type(None),
        None,
    );
    TemplateArgument::Type(Type::class(db, path).into())
}
