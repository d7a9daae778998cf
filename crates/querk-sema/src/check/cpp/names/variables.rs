//! Variables of namespaces and classes, and the `static` ones of functions.

use std::sync::Arc;

use querk_base::hip::REFERENCE_TEMPLATES;
use querk_base::{Code, Db};
use querk_syntax::ast::{AddressSpace, BaseType, Declarator, Segment, Storage};
use querk_syntax::{Name, NodeId};

use crate::check::Operand;
use crate::check::constants::read_bits;
use crate::check::cpp::templates::deduction::Specialization;
use crate::check::cpp::{Checker, Decl};
use crate::entities::Entity;
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::statics::{Static, StaticKey};
use crate::tree::{InitValue, PlaceKind};
use crate::types::{QualType, TypeKind};

#[derive(PartialEq, Eq)]
pub(crate) struct ScopedVariable {
    pub(crate) ty: QualType,
    /// Of a constant scalar.
    pub(crate) bits: Option<u64>,
    is_in_device_memory: bool,
}

impl Decl<'_> {
    pub(crate) fn is_in_device_memory(&self, db: &dyn Db) -> bool {
        let is_reference = |it: &Segment| {
            it.arguments.is_some() && REFERENCE_TEMPLATES.contains(&it.name.text(db))
        };
        ["device", "constant", "shared"].iter().any(|name| self.has_attribute(db, name))
            || matches!(self.specifiers.base, BaseType::Path(path) if self.ast[path].iter().all(is_reference))
    }
}

impl<'db> Checker<'db> {
    pub(crate) fn variable_operand(
        &mut self,
        decl: &Decl<'db>,
        written: Option<&[TemplateArgument]>,
        node: NodeId,
    ) -> Operand {
        let name = decl.declarator.name.expect("it was found by its name");
        let mark = self.problems.len();
        let arguments = decl
            .template
            .map(|it| self.bind_written(&decl.site, it, written.unwrap_or_default(), node));
        let path = match arguments {
            Some(None) => return Operand::Value(self.missing(node)),
            Some(Some((_, arguments))) => {
                decl.site.scope.child(self.db, name, Kind::Variable, Some(&arguments))
            }
            None => decl.site.scope.child(self.db, name, Kind::Variable, None),
        };
        let Some(variable) = self.bounded(path, node).and_then(|path| self.variable(path, node))
        else {
            if !self.has_errors_since(mark) {
                self.report(
                    Code::NotConstant,
                    format!("`{}` depends on itself", name.text(self.db)),
                    node,
                );
            }
            return Operand::Value(self.missing(node));
        };
        let is_reachable = self.context().is_for_host || variable.is_in_device_memory;
        if !variable.ty.is_const && !is_reachable {
            let message = format!(
                "`{}` is a variable of the host; mark it `__device__` or `__constant__`",
                name.text(self.db)
            );
            return Operand::Value(self.fail(Code::AddressSpace, message, node));
        }
        self.note_variable(path, node, variable);
        self.whole_object(PlaceKind::Static(StaticKey(path.key())), variable.ty, node)
    }

    /// The value of a constant scalar that is not a function's own.
    pub(crate) fn known_variable(&mut self, key: StaticKey) -> Option<u64> {
        let path = Qualified::from_key(self.db, key.0)?;
        let is_variable = path.parts(self.db).kind == Kind::Variable;
        // Its errors were reported where it was named.
        self.if_readable(|it| is_variable.then(|| it.variable(path, it.context().node))??.bits)
    }

    /// Its initialiser is looked at only if its type or its value as a scalar needs that.
    pub(crate) fn find_variable(
        &mut self,
        path: Qualified,
        node: NodeId,
    ) -> Option<ScopedVariable> {
        let decl = self.variable_definition(path, node)?;
        self.within(&decl.site, node, |it| {
            let mut ty = it.static_type(&decl);
            let is_known = ty.is_const
                && !ty.is_volatile
                && (ty.ty.as_scalar().is_some() || ty.ty.callee(it.db).is_some());
            let is_open = matches!(ty.ty.kind(it.db), TypeKind::Array { len: None, .. });
            let needs_data = decl.declarator.initializer.is_some() && (is_known || is_open);
            let data = needs_data.then(|| it.define_variable(path, &decl, ty)).flatten();
            ty.ty = data.as_ref().map_or(ty.ty, |data| data.ty);
            Some(ScopedVariable {
                ty,
                bits: data.filter(|_| is_known).map(|data| read_bits(&data.bytes)),
                is_in_device_memory: decl.is_in_device_memory(it.db),
            })
        })
    }

    pub(crate) fn variable_definition(
        &mut self,
        path: Qualified,
        node: NodeId,
    ) -> Option<Decl<'db>> {
        let mut decls = self.all_decls(path.parent(self.db), path.name(self.db), node);
        decls.retain(|decl| {
            !decl.is_function() && decl.specifiers.storage != Some(Storage::Typedef)
        });
        let specializations = decls.iter().filter_map(|decl| {
            let (parameters, written) = (decl.template?, decl.written_arguments()?);
            Some((Specialization { site: decl.site.clone(), parameters, written }, decl.clone()))
        });
        if let Some((site, decl)) = self.best_specialization(specializations.collect(), path, node)
        {
            return Some(Decl { site, ..decl });
        }
        let primaries = decls.into_iter().filter(|decl| decl.written_arguments().is_none());
        let decl = primaries.max_by_key(|it| {
            (it.declarator.initializer.is_some(), it.specifiers.storage != Some(Storage::Extern))
        })?;
        let given: Vec<_> = path.arguments(self.db).iter().copied().map(Some).collect();
        let (site, _) =
            self.bind_arguments(&decl.site, decl.template.unwrap_or_default(), &given, node)?;
        Some(Decl { site, ..decl })
    }

    pub(crate) fn static_type(&mut self, decl: &Decl<'db>) -> QualType {
        let base = self.shared_base(decl.specifiers);
        let (ty, _) = self.variable_type(decl.specifiers, base, decl.declarator);
        if ty.reference.is_some() {
            self.beyond("references outside functions", decl.declarator.node);
        }
        if !ty.is_const && ty.space.is_none() && !self.context().is_for_host {
            self.refuse_member_pointers(ty.ty, decl.declarator.node);
        }
        ty.in_space(ty.space.unwrap_or(AddressSpace::Global))
    }

    /// Adds the variable, and the strings that it mentions, to this checker's statics.
    pub(crate) fn define_variable(
        &mut self,
        path: Qualified,
        decl: &Decl<'db>,
        ty: QualType,
    ) -> Option<Arc<Static>> {
        let is_extern = decl.specifiers.storage == Some(Storage::Extern)
            && decl.declarator.initializer.is_none();
        if is_extern && ty.space != Some(AddressSpace::Local) {
            return None;
        }
        self.context_mut().owner = path.key();
        self.define_data(StaticKey(path.key()), ty, decl.declarator)
    }

    fn define_data(
        &mut self,
        key: StaticKey,
        ty: QualType,
        declarator: &Declarator,
    ) -> Option<Arc<Static>> {
        let is_array = ty.ty.is_array();
        if !is_array && !self.require_complete(ty.ty, declarator.node) {
            return None;
        }
        self.define_static(key, ty, declarator.initializer, declarator.node);
        let mut data = self.statics.pop_if(|data| data.key == key)?;
        let is_given = declarator.initializer.is_some() || ty.space == Some(AddressSpace::Local);
        if !is_given && self.needs_construction(ty.ty, declarator.node) {
            self.construct_static(Arc::make_mut(&mut data));
        }
        if data.is_constant && self.has_mutable(ty.ty, declarator.node) {
            Arc::make_mut(&mut data).is_constant = false;
        }
        self.statics.push(Arc::clone(&data));
        Some(data)
    }

    /// Runs the default constructor for each element. If it makes mere bytes, once is enough.
    fn construct_static(&mut self, data: &mut Static) {
        let (mark, class) = (self.problems.len(), data.ty.innermost(self.db));
        let value = self.construct(class, &[], false, data.node);
        if let Some(element) = self.constant_bytes(value, false) {
            return data
                .bytes
                .iter_mut()
                .zip(element.iter().cycle())
                .for_each(|(to, from)| *to = *from);
        }
        for offset in (0..data.bytes.len() as u32).step_by(class.size(self.db).max(1) as usize) {
            let part = self.body.init_values.alloc(&[InitValue { offset, value, bits: None }]);
            self.initialize_static(data, part);
            if self.has_errors_since(mark) || self.type_of(value).is_error() {
                break;
            }
        }
    }

    pub(crate) fn static_local(&mut self, name: Name, ty: QualType, declarator: &Declarator) {
        if ty.reference.is_some() {
            self.beyond("`static` references", declarator.node);
        }
        let (key, mut ty) =
            (self.nested_static_key(name.text(self.db)), ty.in_space(AddressSpace::Global));
        let data = self.define_data(key, ty, declarator);
        ty.ty = data.as_ref().map_or(ty.ty, |data| data.ty);
        let is_known = ty.is_const && !ty.is_volatile && ty.ty.as_scalar().is_some();
        let value = data.filter(|_| is_known).map(|data| read_bits(&data.bytes));
        self.declare(name, Entity::Static { key, ty, value, is_defined: true }, declarator.node);
    }
}
