//! Lays classes out as the Itanium C++ ABI does, so that the host and the device agree.

use querk_base::Db;
use querk_syntax::ast::{self, StmtKind, TagKind};
use querk_syntax::{Name, NodeId};

use super::definition::{Class, class_of};
use crate::check::attributes::LayoutAttributes;
use crate::check::cpp::bodies::lambdas;
use crate::check::cpp::{Checker, Decl};
use crate::check::records::RecordBuilder;
use crate::qualified::Qualified;
use crate::types::{Field, QualType, RecordId, Type, TypeKind};

/// A member function, in a form that refers to no syntax tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct MemberId {
    class: Qualified,
    /// Among the declarations of its name in that class.
    nth: usize,
}

#[derive(PartialEq, Eq)]
pub(crate) struct ClassLayout {
    pub(crate) ty: Type,
    /// The direct ones, which are the first fields of `ty`.
    pub(crate) bases: Vec<Qualified>,
    /// Those that are written out, and not `= default`, and then the inherited ones.
    pub(crate) constructors: Vec<MemberId>,
    /// It can be made with no arguments although none of `constructors` takes that.
    pub(crate) has_implicit_default: bool,
    /// The initialisers that members have in the class.
    pub(crate) defaults: Vec<(Name, ast::ExprId)>,
    /// An object that is given no value still needs some work.
    pub(crate) needs_construction: bool,
    /// It or one of its parts has a destructor that does something.
    pub(crate) needs_destruction: bool,
    /// The members that a `const` object lets change.
    pub(crate) mutable: Vec<Name>,
    /// It or one of its parts has such a member.
    has_mutable: bool,
    /// It is plain old data as C++03 has it, so the padding at its end is its own.
    is_plain: bool,
    is_packed: bool,
    /// It has virtual functions, and so starts with the address of a table.
    pub(crate) is_dynamic: bool,
    /// It has no data, so as a base it takes no room.
    pub(crate) is_empty: bool,
    /// Where the members of a derived class may start.
    pub(super) data_size: u64,
}

impl<'db> Checker<'db> {
    pub(crate) fn constructor(&mut self, id: MemberId, node: NodeId) -> Option<Decl<'db>> {
        self.class(id.class, node)?.decls_named(id.class.name(self.db)).nth(id.nth)
    }

    pub(crate) fn constructors_of(&mut self, layout: &ClassLayout, node: NodeId) -> Vec<Decl<'db>> {
        layout.constructors.iter().filter_map(|&id| self.constructor(id, node)).collect()
    }

    /// The definition of a class or of an array's elements, if there is one by now.
    pub(crate) fn complete_class(&mut self, ty: Type) -> Type {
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

    pub(crate) fn lay_out(&mut self, path: Qualified, class: Class<'db>) -> Option<ClassLayout> {
        let node = class.tagged.node;
        self.context_mut().node = node;
        let bases = self.bases(path, node);
        let base_layouts: Vec<_> =
            bases.iter().map(|&it| self.layout(it, node)).collect::<Option<_>>()?;
        let fields = self.place_members(path, class, &base_layouts);
        let (end, is_empty) =
            (fields.end(), fields.record.size == 0 && fields.fields.len() == bases.len());
        let (is_packed, ty) = (fields.is_packed, self.finish_record(fields, node));
        if ty.is_error() {
            return None;
        }
        let parts: Vec<_> = fields_of(self.db, ty)
            .iter()
            .filter_map(|field| self.element_layout(field.ty.ty, node))
            .collect();
        let mut layout = ClassLayout {
            is_empty,
            is_packed,
            ..describe(self.db, class, path, ty, bases.to_vec(), &parts, end)
        };
        layout.constructors.extend(self.inherited_constructors(class, node));
        self.check_assertions(path, class, &layout);
        Some(layout)
    }

    fn place_members(
        &mut self,
        path: Qualified,
        class: Class<'db>,
        bases: &[&'db ClassLayout],
    ) -> RecordBuilder {
        let (tagged, node) = (class.tagged, class.tagged.node);
        let id = RecordId {
            is_union: tagged.kind == TagKind::Union,
            ..RecordId::of_class(self.db, path)
        };
        let attributes = self.layout_attributes(&[tagged.attributes]);
        let mut fields = self.start_record(id, attributes, node);
        self.add_bases(&mut fields, bases, tagged.traits.has_virtual_function, node);
        for member in class.members().filter(|member| member.templates.is_empty()) {
            let is_data =
                |decl: Decl<'db>| !decl.is_function() && decl.specifiers.storage.is_none();
            if let Some(declaration) = member.declaration()
                && (member.decls().any(is_data)
                    || member.ast[declaration.declarators].iter().any(|it| it.width.is_some())
                    || !member.anonymous_members().is_empty())
            {
                self.member(&mut fields, declaration, true);
            }
        }
        for (name, ty) in lambdas::captured_members(self.db, path) {
            let ty = QualType { ty: self.complete(ty.ty), ..ty };
            let natural = LayoutAttributes { align: None, is_packed: false };
            self.add_field(&mut fields, Some(name), ty, natural, node);
        }
        fields
    }

    /// A class's assertions may ask for its size.
    fn check_assertions(&mut self, path: Qualified, class: Class<'db>, layout: &ClassLayout) {
        self.names.remember_completed(Type::class(self.db, path), layout.ty);
        for member in class.members() {
            if let StmtKind::StaticAssert { condition, message } = member.kind {
                self.static_assert(condition, message);
            }
        }
    }

    /// Of a class, or of the elements of an array of them.
    pub(crate) fn element_layout(&mut self, ty: Type, node: NodeId) -> Option<&'db ClassLayout> {
        self.layout(class_of(self.db, ty.innermost(self.db))?, node)
    }

    pub(crate) fn needs_construction(&mut self, ty: Type, node: NodeId) -> bool {
        let layout = self.element_layout(ty, node);
        layout.is_some_and(|it| it.needs_construction)
    }

    /// A packed class does not pack a member that is no plain data, unless that is packed itself.
    pub(crate) fn resists_packing(&mut self, ty: Type, node: NodeId) -> bool {
        let layout = class_of(self.db, ty).and_then(|class| self.layout(class, node));
        layout.is_some_and(|it| !it.is_plain && !it.is_packed)
    }

    /// Whether a `const` object of this type can change.
    pub(crate) fn has_mutable(&mut self, ty: Type, node: NodeId) -> bool {
        let layout = self.element_layout(ty, node);
        layout.is_some_and(|it| it.has_mutable)
    }
}

pub(crate) fn fields_of(db: &dyn Db, ty: Type) -> &[Field] {
    if let TypeKind::Record(record) = ty.kind(db) { &record.fields } else { &[] }
}

fn describe<'db>(
    db: &'db dyn Db,
    class: Class<'db>,
    path: Qualified,
    ty: Type,
    bases: Vec<Qualified>,
    parts: &[&'db ClassLayout],
    end: u64,
) -> ClassLayout {
    let members = class.members().flat_map(|it| it.anonymous_members().into_iter().chain([it]));
    let decls: Vec<Decl<'db>> =
        members.flat_map(|member| member.decls().collect::<Vec<_>>()).collect();
    let named_like_it = class.decls_named(path.name(db)).enumerate();
    let (defaulted, written): (Vec<_>, Vec<_>) =
        named_like_it.filter(|(_, it)| it.is_function()).partition(|(_, it)| it.is_defaulted());
    let has_implicit_default =
        written.is_empty() || defaulted.iter().any(|(_, it)| it.parameters().is_empty());
    let constructors = written.iter().map(|&(nth, _)| MemberId { class: path, nth }).collect();

    let data = decls.iter().filter(|it| !it.is_function() && it.specifiers.storage.is_none());
    let defaults: Vec<_> =
        data.clone().filter_map(|it| it.declarator.name.zip(it.declarator.initializer)).collect();
    let mutable: Vec<_> =
        data.filter(|it| it.specifiers.is_mutable).filter_map(|it| it.declarator.name).collect();
    let is_dynamic = class.tagged.traits.has_virtual_function
        || parts[..bases.len()].iter().any(|it| it.is_dynamic);
    let needs_construction = parts.iter().any(|it| it.needs_construction)
        || is_dynamic
        || !has_implicit_default
        || !defaults.is_empty();
    let has_mutable = !mutable.is_empty() || parts.iter().any(|it| it.has_mutable);
    let traits = class.tagged.traits;
    // Nothing knows which member of a union is alive.
    let needs_destruction = traits.provides_destructor
        || class.tagged.kind != TagKind::Union && parts.iter().any(|it| it.needs_destruction);
    let is_plain = !(traits.hides_data || is_dynamic || traits.provides_special_member)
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
        is_dynamic,
        is_empty: false,
        is_packed: false,
    }
}
