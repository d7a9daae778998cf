//! The source's names for what a finding mentions.

use querk_base::Db;
use querk_ir::{Symbol, SymbolKind, Trace};
use querk_lint::{Element, Owner};
use querk_lower::{FunctionKey, LinkedUnit, function_named, shader_definition};
use querk_sema::tree::{ExprKind, Local, PlaceKind};
use querk_sema::{self as sema, Body, StaticKey, TypeKind};

use super::shader_names;
use crate::kernels::declared_signature;

pub(super) struct SourceNames<'db> {
    pub(super) db: &'db dyn Db,
    pub(super) kernel: FunctionKey<'db>,
}

impl<'db> SourceNames<'db> {
    fn unit(&self) -> LinkedUnit<'db> {
        self.kernel.unit(self.db)
    }

    fn body(&self, function: &Symbol) -> Option<&'db Body> {
        Some(sema::body(self.db, function_named(self.db, self.unit(), function)?.source(self.db)?))
    }

    fn variable(&self, function: &Symbol, test: impl Fn(&Local) -> bool) -> Option<&'db Local> {
        self.body(function)?.locals.values().find(|local| test(local))
    }

    /// Its name, and its type unless the source is LLVM IR. A parameter that points to a complete
    /// type counts as an array.
    fn declaration(&self, owner: &Owner) -> (String, Option<sema::Type>) {
        let db = self.db;
        match owner {
            &Owner::Parameter(position) => {
                let param =
                    self.kernel.source(db).map(|it| &sema::body(db, it).kernel_params[position]);
                let declared =
                    param.map(|it| it.pointee.map_or(it.ty, |it| sema::Type::array(db, it, None)));
                (declared_signature(db, self.kernel).params[position].name.to_string(), declared)
            }
            &Owner::Pointee { parameter, offset } => {
                let (owner, space) = (Owner::Parameter(parameter), querk_ir::Space::Private);
                let field = self.element(&Element { owner, space, offset, size: 1 });
                (field.trim_matches('`').to_owned(), None)
            }
            Owner::Global(symbol) => {
                let qualified = querk_lower::source_name(db, symbol);
                let name = qualified.rsplit_once("::").map_or(&*qualified, |(_, own)| own);
                let is_named = |local: &Local| {
                    local.space == sema::AddressSpace::Local
                        && local.name.is_some_and(|it| it.text(db) == name)
                };
                let declared = self.kernel.source(db).and_then(|_| match symbol.kind() {
                    SymbolKind::Local { function } => {
                        Some(self.variable(&function.into(), is_named)?.ty)
                    }
                    SymbolKind::Source(key) | SymbolKind::Twin { original: key } => {
                        Some(sema::static_data(db, *self.unit(), StaticKey::new(db, key))?.ty)
                    }
                    _ => None,
                });
                (name.to_owned(), declared)
            }
            Owner::Private(trace) => {
                let (function, node) = &trace[0];
                let local = self.variable(function, |local| local.node.0 == *node);
                let name = local.and_then(|it| it.name).map_or("(unnamed)", |name| name.text(db));
                (name.to_owned(), local.map(|local| local.ty))
            }
        }
    }

    pub(super) fn owner(&self, owner: &Owner) -> String {
        match shader_definition(self.db, self.kernel) {
            Some(shader) => shader_names::owner(shader, owner).to_owned(),
            None => self.declaration(owner).0,
        }
    }

    /// As the source would spell it, in backquotes: `tile[2][5]`, `points[3].x`.
    pub(super) fn element(&self, element: &Element) -> String {
        if let Some(shader) = shader_definition(self.db, self.kernel) {
            return shader_names::element(shader, element);
        }
        let (mut text, declared) = self.declaration(&element.owner);
        let mut ty = match declared {
            Some(ty) if ty.is_pointer() => {
                return format!("byte {} of `{text}`", element.offset);
            }
            Some(ty) => ty,
            None => {
                return format!(
                    "`{text}[{}]`",
                    element.offset.div_euclid(element.size.max(1).into())
                );
            }
        };
        let mut offset = element.offset;
        loop {
            match ty.kind(self.db) {
                &TypeKind::Array { element, .. } => {
                    let size = element.size(self.db).max(1) as i64;
                    text += &format!("[{}]", offset.div_euclid(size));
                    (offset, ty) = (offset.rem_euclid(size), element);
                }
                TypeKind::Record(record)
                    if ty.size(self.db) > element.size.into()
                        && let Some(field) = record.fields.iter().rfind(|it| {
                            it.offset as i64 <= offset && it.ty.ty.value_size(self.db) > 0
                        }) =>
                {
                    text.extend(field.name.map(|name| format!(".{}", name.text(self.db))));
                    (offset, ty) = (offset - field.offset as i64, field.ty.ty);
                }
                _ => return format!("`{text}`"),
            }
        }
    }

    /// What an object of this many bytes holds: "64 elements", "8 × 8 elements".
    pub(super) fn extent(&self, owner: &Owner, bytes: u32) -> String {
        let lengths = match shader_definition(self.db, self.kernel) {
            Some(shader) => shader_names::lengths(shader, owner),
            None => self.lengths(owner),
        };
        match lengths.join(" × ").as_str() {
            "" => format!("{bytes} bytes"),
            "1" => "1 element".to_owned(),
            lengths => format!("{lengths} elements"),
        }
    }

    fn lengths(&self, owner: &Owner) -> Vec<String> {
        let types = std::iter::successors(self.declaration(owner).1, |ty| match ty.kind(self.db) {
            &TypeKind::Array { element, .. } => Some(element),
            _ => None,
        });
        let lengths = types.filter_map(|ty| match ty.kind(self.db) {
            TypeKind::Array { len, .. } => Some(len.as_ref()?.to_string()),
            _ => None,
        });
        lengths.collect()
    }

    /// The variable that is stepped by the instruction with this trace.
    pub(super) fn counter(&self, trace: &Trace) -> Option<&'db str> {
        let (function, node) = trace.first()?;
        if let Some(shader) = shader_definition(self.db, self.kernel) {
            return shader.names.stepped.get(node).map(String::as_str);
        }
        let body = self.body(function)?;
        let place = body.exprs.values().find_map(|expr| match expr.kind {
            ExprKind::Update { place, .. } if body[place].node.0 == *node => Some(place),
            ExprKind::Assign { place, value } if body[value].node.0 == *node => Some(place),
            _ => None,
        })?;
        let PlaceKind::Local(local) = body[place].kind else { return None };
        Some(body[local].name?.text(self.db))
    }
}
