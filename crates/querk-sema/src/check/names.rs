//! Block scopes, and the lookup of names that earlier items declare.

use querk_syntax::ast::AccessQualifier;
use querk_syntax::{ItemKey, Name, NameKind, NodeId, sym};
use rustc_hash::FxHashMap;

use super::Checker;
use crate::entities::{Entity, Tag, declarations, tag_definition};
use crate::types::{ImageDim, QualType, Scalar, Type, TypeKind};

#[derive(Clone, Copy)]
pub(super) struct Declared {
    pub(super) entity: Entity,
    /// 0 at file scope, and 1 for a function's parameters and outermost block.
    pub(super) depth: u32,
    /// None for a built-in.
    pub(super) site: Option<(ItemKey, NodeId)>,
}

#[derive(Default)]
pub(super) struct BlockScopes {
    pub(super) depth: u32,
    /// The innermost meaning of each name. Lookups at file scope are cached here too.
    ordinary: FxHashMap<Name, Declared>,
    /// What each declaration in an open block replaced.
    hidden: Vec<(Name, Option<Declared>)>,
    /// With the depth of each.
    tags: Vec<(Name, Tag, u32)>,
    /// From an incomplete type to its definition.
    completed: FxHashMap<Type, Type>,
}

impl BlockScopes {
    pub(super) fn remember_completed(&mut self, by_name: Type, complete: Type) {
        self.completed.insert(by_name, complete);
    }
}

impl Checker<'_> {
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let (hidden, tags) = (self.names.hidden.len(), self.names.tags.len());
        self.names.depth += 1;
        let block = self.is_cpp().then(|| self.enter_block());
        let result = check(self);
        if let Some(block) = block {
            self.leave_block(block);
        }
        let names = &mut self.names;
        names.depth -= 1;
        for (name, outer) in names.hidden.drain(hidden..).rev() {
            match outer {
                Some(outer) => names.ordinary.insert(name, outer),
                None => names.ordinary.remove(&name),
            };
        }
        for (_, tag, _) in names.tags.drain(tags..) {
            names.completed.remove(&tag.ty.by_tag(self.db));
        }
        result
    }

    #[inline]
    pub(super) fn lookup(&mut self, name: Name) -> Option<Entity> {
        match self.names.ordinary.get(&name) {
            Some(declared) => Some(declared.entity),
            None => self.lookup_at_file_scope(name).map(|declared| declared.entity),
        }
    }

    /// What [`Checker::lookup`] finds, and where it is declared.
    pub(super) fn lookup_declared(&mut self, name: Name) -> Option<Declared> {
        self.names.ordinary.get(&name).copied().or_else(|| self.lookup_at_file_scope(name))
    }

    fn lookup_at_file_scope(&mut self, name: Name) -> Option<Declared> {
        let declared = if self.is_cpp() {
            return None;
        } else if name.is_builtin_type() {
            Declared { entity: Entity::Typedef(self.builtin_type(name)), depth: 0, site: None }
        } else if name.is_cl2_type() && self.options.is_cl2() {
            Declared { entity: Entity::Typedef(self.cl2_type(name).into()), depth: 0, site: None }
        } else {
            self.visible.bindings(name).iter().rev().find_map(|binding| {
                let &(entity, node) = declarations(self.db, binding.item).entities.get(&name)?;
                Some(Declared { entity, depth: 0, site: Some((binding.item.key(self.db), node)) })
            })?
        };
        self.names.ordinary.insert(name, declared);
        Some(declared)
    }

    /// The declaration of `name` that a new one would collide with.
    pub(super) fn declared_in_this_scope(&mut self, name: Name) -> Option<Declared> {
        match self.names.ordinary.get(&name) {
            Some(&declared) => (declared.depth == self.names.depth).then_some(declared),
            None if self.names.depth == 0 => self.lookup_at_file_scope(name),
            None => None,
        }
    }

    /// Declares a name that may not be declared twice.
    pub(super) fn declare(&mut self, name: Name, entity: Entity, node: NodeId) {
        match self.declared_in_this_scope(name) {
            Some(earlier) if earlier.entity != Entity::Broken => {
                self.report_conflict(
                    format!("`{}` is already declared", name.text(self.db)),
                    node,
                    earlier.site,
                );
            }
            _ => {}
        }
        self.bind(name, entity, node);
    }

    pub(super) fn bind(&mut self, name: Name, entity: Entity, node: NodeId) {
        let depth = self.names.depth;
        let declared = Declared { entity, depth, site: Some((self.body.item, node)) };
        let outer = self.names.ordinary.insert(name, declared);
        if depth == 0 {
            self.exported.entities.insert(name, (entity, node));
        } else {
            self.names.hidden.push((name, outer));
        }
        self.note_name(name, node);
    }

    /// Keeps later uses of an undeclared name quiet.
    pub(super) fn mark_broken(&mut self, name: Name) {
        let broken = Declared { entity: Entity::Broken, depth: 0, site: None };
        self.names.ordinary.entry(name).or_insert(broken);
    }

    /// The visible definition of a tag, its item, and whether it is in the current scope.
    pub(super) fn lookup_tag(&self, name: Name) -> Option<(Tag, ItemKey, bool)> {
        if let Some(&(_, tag, depth)) = self.names.tags.iter().rfind(|(it, ..)| *it == name) {
            return Some((tag, self.body.item, depth == self.names.depth));
        }
        let binding = self.visible.bindings(name).iter().find(|it| it.kind == NameKind::Tag)?;
        let tag = declarations(self.db, binding.item).tag(name)?;
        Some((tag, binding.item.key(self.db), self.names.depth == 0))
    }

    pub(super) fn bind_tag(&mut self, name: Name, tag: Tag) {
        self.names.tags.push((name, tag, self.names.depth));
        self.names.completed.insert(tag.ty.by_tag(self.db), tag.ty);
        if self.names.depth == 0 {
            self.exported.tags.push((name, tag));
        }
    }

    /// The definition of a struct that is known by its tag, if there is one by now.
    #[inline]
    pub(super) fn complete(&mut self, ty: Type) -> Type {
        if self.is_cpp() && ty.size(self.db) == 0 {
            return self
                .names
                .completed
                .get(&ty)
                .copied()
                .unwrap_or_else(|| self.complete_class(ty));
        }
        let TypeKind::Incomplete(id) = ty.kind(self.db) else { return ty };
        *self.names.completed.entry(ty).or_insert_with(|| {
            let definition = id.tag.and_then(|tag| tag_definition(self.db, self.item, tag));
            definition.filter(|definition| definition.by_tag(self.db) == ty).unwrap_or(ty)
        })
    }

    pub(super) fn builtin_type(&self, name: Name) -> QualType {
        let pointer_sized = |ty: Type| QualType { is_pointer_sized: true, ..ty.into() };
        let ty = match name {
            sym::INT => Type::INT,
            sym::FLOAT => Type::scalar(Scalar::Float),
            sym::VOID => Type::VOID,
            sym::SIGNED_CHAR => Type::SIGNED_CHAR,
            sym::LONG_LONG => Type::LONG_LONG,
            sym::ULONG_LONG => Type::ULONG_LONG,
            sym::SIZE_T | sym::UINTPTR_T => return pointer_sized(self.size_type()),
            sym::PTRDIFF_T | sym::INTPTR_T => {
                return pointer_sized(Type::scalar(self.index_scalar()));
            }
            sym::UINT | sym::CL_MEM_FENCE_FLAGS => Type::scalar(Scalar::UInt),
            sym::SAMPLER_T => Type::SAMPLER,
            sym::EVENT_T => Type::EVENT,
            _ => {
                let text = name.text(self.db);
                match ImageDim::ALL.into_iter().find(|dim| dim.type_name() == text) {
                    Some(dim) => Type::image(self.db, dim, AccessQualifier::ReadOnly),
                    None => Type::from_name(text).expect("the name of a built-in type"),
                }
            }
        };
        ty.into()
    }
}
