//! Types as text, for messages and for the keys of overloaded functions.

use std::fmt::{self, Display};

use querk_base::Db;
use querk_syntax::ast::{AddressSpace, Reference};

use super::{QualType, Record, Type, TypeKind};
use crate::qualified::Qualified;

impl Type {
    /// Valid OpenCL C for scalars, vectors, opaque types and pointers to them.
    pub fn display(self, db: &dyn Db) -> impl Display {
        QualType::from(self).display(db)
    }
}

impl QualType {
    pub fn display(self, db: &dyn Db) -> impl Display {
        self.display_in(db, false)
    }

    /// As a message about the source shows it. The pointers of C++ reach every address space, so
    /// there a pointer type does not say which one it points into, unless that is `constant`.
    pub fn display_in(self, db: &dyn Db, is_cpp: bool) -> impl Display {
        let hides_spaces = is_cpp && self.ty.innermost(db).is_pointer();
        fmt::from_fn(move |f| TypeWriter { db, hides_spaces, f }.qualified(self))
    }
}

struct TypeWriter<'a, 'f> {
    db: &'a dyn Db,
    hides_spaces: bool,
    f: &'a mut fmt::Formatter<'f>,
}

impl TypeWriter<'_, '_> {
    fn qualified(&mut self, ty: QualType) -> fmt::Result {
        if let Some(referent) = ty.referent(self.db) {
            self.qualified(referent)?;
            return self.f.write_str(if ty.reference == Some(Reference::Lvalue) {
                "&"
            } else {
                "&&"
            });
        }
        // A pointer with qualifiers of its own is shown with all of them, its space included.
        let is_qualified_pointer = ty.ty.is_pointer() && (ty.is_const || ty.is_volatile);
        let shows_space = !self.hides_spaces || is_qualified_pointer;
        let space = ty.space.filter(|&space| shows_space || space == AddressSpace::Constant);
        let qualifiers = [
            ty.is_const.then_some("const"),
            ty.is_volatile.then_some("volatile"),
            space.map(AddressSpace::spelling),
        ];
        let mut qualifiers = qualifiers.into_iter().flatten();
        if ty.ty.is_pointer() {
            self.plain(ty.ty)?;
            qualifiers.try_for_each(|word| write!(self.f, " {word}"))
        } else {
            qualifiers.try_for_each(|word| write!(self.f, "{word} "))?;
            self.plain(ty.ty)
        }
    }

    fn plain(&mut self, ty: Type) -> fmt::Result {
        let (db, f) = (self.db, &mut *self.f);
        match ty.kind(db) {
            _ if let Some(pointer) = ty.as_member_pointer(db) => {
                self.qualified(pointer.member)?;
                write!(self.f, " {}::*", pointer.class.display(db))
            }
            TypeKind::Function(function) => {
                let params: Vec<_> =
                    function.params.iter().map(|it| it.display_in(db, true).to_string()).collect();
                let (result, qualifier) = (
                    function.result.display_in(db, true),
                    if function.is_const { " const" } else { "" },
                );
                write!(f, "{result}({}){qualifier}", params.join(", "))
            }
            _ if let Some(path) = Qualified::of_type(db, ty) => path.display(db).fmt(f),
            _ if let Some(name) = ty.twin_name() => f.write_str(name),
            _ if ty.is_nullptr(db) => f.write_str("nullptr_t"),
            TypeKind::Error => f.write_str("<error>"),
            TypeKind::Void => f.write_str("void"),
            TypeKind::Scalar(scalar) => f.write_str(scalar.name()),
            TypeKind::Vector(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            TypeKind::Atomic(scalar) => write!(f, "atomic_{}", scalar.name()),
            TypeKind::Pointer(pointer) => {
                self.qualified(pointer.pointee)?;
                self.f.write_str("*")
            }
            TypeKind::Array { .. } => {
                self.plain(ty.innermost(db))?;
                let mut rest = ty;
                while let TypeKind::Array { element, len } = rest.kind(db) {
                    write!(self.f, "[{}]", len.map(|len| len.to_string()).unwrap_or_default())?;
                    rest = *element;
                }
                Ok(())
            }
            TypeKind::Record(Record { id, .. }) | TypeKind::Incomplete(id) => {
                let keyword = if id.is_union { "union" } else { "struct" };
                // An untagged struct goes by its item's name, which is usually its typedef.
                let name = id.tag.or(id.site.map(|(item, _)| item.name));
                write!(f, "{keyword} {}", name.map_or("", |name| name.text(db)))
            }
            TypeKind::Image(dim, access) => write!(f, "{} {}", access.spelling(), dim.type_name()),
            TypeKind::Sampler => f.write_str("sampler_t"),
            TypeKind::Event => f.write_str("event_t"),
        }
    }
}
