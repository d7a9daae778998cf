//! Lays classes out as the Itanium C++ ABI does, so that the host and the device agree.

use std::rc::Rc;

use querk_base::Db;
use querk_syntax::ast::{self, StmtKind, TagKind};
use querk_syntax::{Name, NodeId, sym};

use super::classes::{Class, class_of};
use super::{Checker, Decl};
use crate::check::attributes::LayoutAttributes;
use crate::qualified::Qualified;
use crate::types::{Field, QualType, RecordId, Type, TypeKind};

const REPEATS: &str = "the layout of classes whose bases start with the same class";

pub(super) struct ClassLayout<'db> {
    pub(super) ty: Type,
    pub(super) bases: Vec<Qualified>,
    /// Those that are written out, and not `= default`.
    pub(super) constructors: Vec<Decl<'db>>,
    /// It can be made with no arguments although none of `constructors` takes that.
    pub(super) has_implicit_default: bool,
    /// The initialisers that members have in the class.
    pub(super) defaults: Vec<(Name, ast::ExprId)>,
    /// An object that is given no value still needs some work.
    pub(super) needs_construction: bool,
    /// It or one of its parts has a destructor that does something.
    pub(super) needs_destruction: bool,
    /// The members that a `const` object lets change.
    pub(super) mutable: Vec<Name>,
    /// It or one of its parts has such a member.
    has_mutable: bool,
    /// It is plain old data as C++03 has it, so the padding at its end is its own.
    is_plain: bool,
    /// Where the members of a derived class may start.
    data_size: u64,
    /// Two of its bases start with one class. The ABI moves them apart, which querk does not.
    has_repeats: bool,
}

impl<'db> Checker<'db> {
    pub(super) fn layout(&mut self, path: Qualified, node: NodeId) -> Option<Rc<ClassLayout<'db>>> {
        self.memoized(
            |it| &mut it.layouts,
            path,
            |checker| {
                let class = checker.class(path, node)?;
                checker.within(&class.site, node, |it| it.lay_out(path, &class))
            },
        )
    }

    /// The definition of a class or of an array's elements, if there is one by now.
    pub(in crate::check) fn complete_class(&mut self, ty: Type) -> Type {
        match *ty.kind(self.db) {
            TypeKind::Incomplete(RecordId { path: Some(path), .. }) => {
                let (mark, node) = (self.problems.len(), self.context().node);
                match self.layout(path, node) {
                    _ if self.has_errors_since(mark) => Type::ERROR,
                    Some(layout) => {
                        self.names.remember_completed(ty, layout.ty);
                        layout.ty
                    }
                    None => ty,
                }
            }
            TypeKind::Array { element, len } if element.size(self.db) == 0 => {
                match self.complete_class(element) {
                    element if element.is_error() => element,
                    element => Type::array(self.db, element, len),
                }
            }
            _ => ty,
        }
    }

    pub(super) fn lay_out(
        &mut self,
        path: Qualified,
        class: &Class<'db>,
    ) -> Option<ClassLayout<'db>> {
        let node = class.tagged.node;
        self.context_mut().node = node;
        let bases = self.bases(path, node);
        let mut parts: Vec<_> =
            bases.iter().map(|&it| self.layout(it, node)).collect::<Option<_>>()?;
        if parts.iter().filter(|base| !fields_of(self.db, base.ty).is_empty()).count() > 1 {
            self.beyond("classes with several bases that have data", node);
            return None;
        }
        // Two objects of one class must have different addresses, even if the class is empty.
        let mut at_start: Vec<Qualified> = Vec::new();
        let mut has_repeats = parts.iter().any(|base| base.has_repeats);
        for base in &parts {
            let more = self.classes_at_start(base.ty, node);
            has_repeats |= more.iter().any(|it| at_start.contains(it));
            at_start.extend(more);
        }
        let (mut ty, mut end) = self.place_members(path, class, &parts, 0);
        if let Some(first) = fields_of(self.db, ty)
            .first()
            .filter(|it| bases.iter().all(|base| Some(base.key()) != it.name))
            && !bases.is_empty()
            && self.classes_at_start(first.ty.ty, node).iter().any(|it| at_start.contains(it))
        {
            (ty, end) = self.place_members(path, class, &parts, 1);
        }
        if ty.is_error() {
            return None;
        }
        let members = fields_of(self.db, ty)
            .iter()
            .filter_map(|field| class_of(self.db, field.ty.ty.innermost(self.db)));
        parts.extend(members.filter_map(|class| self.layout(class, node)));
        // An empty class's layout does not matter until its size does.
        if !fields_of(self.db, ty).is_empty()
            && (has_repeats || parts.iter().any(|it| it.has_repeats))
        {
            self.beyond(REPEATS, node);
        }
        let layout =
            ClassLayout { has_repeats, ..describe(self.db, class, path, ty, bases, &parts, end) };
        self.check_assertions(path, class, &layout);
        Some(layout)
    }

    /// The record whose members begin at `start` or after its bases, and where the last one ends.
    fn place_members(
        &mut self,
        path: Qualified,
        class: &Class<'db>,
        bases: &[Rc<ClassLayout<'db>>],
        start: u64,
    ) -> (Type, u64) {
        let (tagged, node) = (class.tagged, class.tagged.node);
        let id = RecordId {
            is_union: tagged.kind == TagKind::Union,
            ..RecordId::of_class(self.db, path)
        };
        let mut attributes = self.layout_attributes(&[tagged.attributes]);
        let (empty, with_data): (Vec<_>, Vec<_>) =
            bases.iter().partition(|it| fields_of(self.db, it.ty).is_empty());
        attributes.align =
            empty.iter().map(|it| it.ty.align(self.db)).chain(attributes.align).max();
        let mut fields = self.start_record(id, attributes, node);
        fields.continue_at(start);
        for base in with_data {
            let name = class_of(self.db, base.ty).map(Qualified::key);
            // The attribute `packed` does not apply to a base.
            let unpacked =
                LayoutAttributes { align: Some(base.ty.align(self.db)), is_packed: false };
            self.add_field(&mut fields, name, base.ty.into(), unpacked, node);
            fields.continue_at(base.data_size);
        }
        for member in class.members.iter().filter(|member| member.templates.is_empty()) {
            let is_data =
                |decl: Decl<'db>| !decl.is_function() && decl.specifiers.storage.is_none();
            if let Some(declaration) = member.declaration()
                && (member.decls().any(is_data) || !member.anonymous_members().is_empty())
            {
                self.member(&mut fields, declaration, true);
            }
        }
        for (name, ty) in super::lambdas::captured_members(self.db, path) {
            let ty = QualType { ty: self.complete(ty.ty), ..ty };
            let natural = LayoutAttributes { align: None, is_packed: false };
            self.add_field(&mut fields, Some(name), ty, natural, node);
        }
        let end = fields.end();
        (self.finish_record(fields, node), end)
    }

    /// The classes of all the objects that start where one of type `ty` does.
    fn classes_at_start(&mut self, ty: Type, node: NodeId) -> Vec<Qualified> {
        let (mut classes, mut pending) = (Vec::new(), vec![ty]);
        while let Some(ty) = pending.pop().map(|ty| ty.innermost(self.db)) {
            if let Some(class) = class_of(self.db, ty).filter(|it| !classes.contains(it)) {
                let first = fields_of(self.db, ty).iter().filter(|field| field.offset == 0);
                pending.extend(first.map(|field| field.ty.ty));
                classes.push(class);
                let bases = self.bases(class, node);
                pending.extend(
                    bases.into_iter().map(|base| self.complete(Type::class(self.db, base))),
                );
            }
        }
        classes
    }

    /// A class's assertions may ask for its size.
    fn check_assertions(&mut self, path: Qualified, class: &Class<'db>, layout: &ClassLayout<'db>) {
        self.names.remember_completed(Type::class(self.db, path), layout.ty);
        for member in &class.members {
            if let StmtKind::StaticAssert { condition, message } = member.kind {
                self.static_assert(condition, message);
            }
        }
    }

    /// Of a class, or of the elements of an array of them.
    pub(super) fn element_layout(
        &mut self,
        ty: Type,
        node: NodeId,
    ) -> Option<Rc<ClassLayout<'db>>> {
        self.layout(class_of(self.db, ty.innermost(self.db))?, node)
    }

    pub(in crate::check) fn needs_construction(&mut self, ty: Type, node: NodeId) -> bool {
        let layout = self.element_layout(ty, node);
        layout.is_some_and(|it| it.needs_construction)
    }

    pub(in crate::check) fn require_true_size(&mut self, ty: Type, node: NodeId) {
        let layout = self.element_layout(ty, node);
        if layout.is_some_and(|it| it.has_repeats) {
            self.beyond(REPEATS, node);
        }
    }

    /// Whether a `const` object of this type can change.
    pub(super) fn has_mutable(&mut self, ty: Type, node: NodeId) -> bool {
        let layout = self.element_layout(ty, node);
        layout.is_some_and(|it| it.has_mutable)
    }
}

fn fields_of(db: &dyn Db, ty: Type) -> &[Field] {
    if let TypeKind::Record(record) = ty.kind(db) { &record.fields } else { &[] }
}

fn describe<'db>(
    db: &'db dyn Db,
    class: &Class<'db>,
    path: Qualified,
    ty: Type,
    bases: Vec<Qualified>,
    parts: &[Rc<ClassLayout<'db>>],
    end: u64,
) -> ClassLayout<'db> {
    let members =
        class.members.iter().flat_map(|it| it.anonymous_members().into_iter().chain([it.clone()]));
    let decls: Vec<Decl<'db>> =
        members.flat_map(|member| member.decls().collect::<Vec<_>>()).collect();
    let is_constructor = |it: &&Decl<'db>| {
        it.is_function() && it.declarator.name == Some(path.name(db)) && path.name(db) != sym::EMPTY
    };
    let (defaulted, constructors): (Vec<_>, Vec<_>) =
        decls.iter().filter(is_constructor).cloned().partition(Decl::is_defaulted);
    let has_implicit_default =
        constructors.is_empty() || defaulted.iter().any(|it| it.parameters().is_empty());

    let data = decls.iter().filter(|it| !it.is_function() && it.specifiers.storage.is_none());
    let defaults: Vec<_> =
        data.clone().filter_map(|it| it.declarator.name.zip(it.declarator.initializer)).collect();
    let mutable: Vec<_> =
        data.filter(|it| it.specifiers.is_mutable).filter_map(|it| it.declarator.name).collect();
    let needs_construction = parts.iter().any(|it| it.needs_construction)
        || !has_implicit_default
        || !defaults.is_empty();
    let has_mutable = !mutable.is_empty() || parts.iter().any(|it| it.has_mutable);
    let traits = class.tagged.traits;
    // Nothing knows which member of a union is alive.
    let needs_destruction = traits.provides_destructor
        || class.tagged.kind != TagKind::Union && parts.iter().any(|it| it.needs_destruction);
    let is_plain = !(traits.hides_data || traits.provides_special_member)
        && bases.is_empty()
        && defaults.is_empty()
        && fields_of(db, ty).iter().all(|field| field.ty.reference.is_none())
        && parts.iter().all(|it| it.is_plain);
    let data_size = if is_plain { ty.size(db) } else { end };
    ClassLayout {
        ty,
        bases,
        constructors,
        has_implicit_default,
        defaults,
        needs_construction,
        needs_destruction,
        mutable,
        has_mutable,
        is_plain,
        data_size,
        has_repeats: false,
    }
}
