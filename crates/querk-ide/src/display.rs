//! Declarations as OpenCL C, and text as Markdown.

use querk_base::Db;
use querk_sema::editor::{
    Meaning, WrittenKind, builtin_forms, complete_type, constant_text, facts,
};
use querk_sema::{QualType, Signature, Type, TypeKind};
use querk_syntax::Name;

use crate::analysis::Analysis;
use crate::builtins;
use crate::resolve::Named;

/// `name` with its type, which has its typedefs resolved.
pub(crate) fn declaration(db: &dyn Db, ty: QualType, name: &str) -> String {
    if ty.ty.is_error() {
        return name.to_owned();
    }
    let element = QualType { ty: ty.ty.innermost(db), ..ty };
    let mut text = element.display(db).to_string();
    if let Some(scalar) = element.ty.as_scalar().filter(|_| ty.is_pointer_sized) {
        text = text.replace(scalar.name(), if scalar.is_signed() { "ptrdiff_t" } else { "size_t" });
    }
    if ty.is_restrict {
        text.push_str(" restrict");
    }
    if !name.is_empty() {
        text = format!("{text} {name}");
    }
    let mut rest = ty.ty;
    while let TypeKind::Array { element, len } = rest.kind(db) {
        text += &format!("[{}]", len.map(|len| len.to_string()).unwrap_or_default());
        rest = *element;
    }
    text
}

/// A function's head, in the pieces that signature help needs.
pub(crate) struct HeadText {
    /// Everything before the `(`.
    pub(crate) prefix: String,
    pub(crate) parameters: Vec<String>,
}

impl HeadText {
    pub(crate) fn of(db: &dyn Db, signature: &Signature) -> HeadText {
        let kernel = if signature.attributes.is_kernel { "kernel " } else { "" };
        let name = |name: Option<Name>| name.map_or("", |name| name.text(db));
        HeadText {
            prefix: kernel.to_owned()
                + &declaration(db, signature.result.into(), signature.name.text(db)),
            parameters: signature
                .params
                .iter()
                .map(|it| declaration(db, it.ty, name(it.name)))
                .collect(),
        }
    }

    pub(crate) fn line(&self) -> String {
        format!("{}({})", self.prefix, self.parameters.join(", "))
    }

    /// One parameter to a line, if they do not all fit in a hover.
    pub(crate) fn wrapped(&self) -> String {
        match self.line() {
            line if line.len() <= 80 => line,
            _ => format!("{}(\n    {})", self.prefix, self.parameters.join(",\n    ")),
        }
    }
}

impl<'db> Analysis<'db> {
    /// The signature of a function, which a block may declare as well as the file.
    pub(crate) fn signature_of(&self, named: &Named<'db>) -> Option<&'db Signature> {
        let Meaning::Function { key, .. } = named.meaning else { return None };
        let at_file_scope = self.signatures(named.name).into_iter().find(|it| it.key == key);
        at_file_scope.or_else(|| {
            let signatures = &facts(self.db, named.item?).signatures;
            signatures.iter().find(|signature| signature.key == key)
        })
    }

    /// In C++ it is as it is written, since a template has no one signature.
    pub(crate) fn head_of(&self, named: &Named<'db>) -> Option<HeadText> {
        let written = self.is_cpp().then(|| self.written(named)).flatten();
        written
            .map(|it| it.head())
            .or_else(|| Some(HeadText::of(self.db, self.signature_of(named)?)))
    }

    /// One line to show beside the name in a list.
    pub(crate) fn detail(&self, named: &Named<'db>) -> String {
        match named.meaning {
            Meaning::Variable { ty, .. } | Meaning::Parameter { ty, .. } | Meaning::Typedef(ty) => {
                declaration(self.db, ty, "")
            }
            Meaning::Field { field, .. } => declaration(self.db, field.ty, ""),
            Meaning::Enumerator { ty, value } => constant_text(value, ty),
            Meaning::Function { .. } | Meaning::Written(WrittenKind::Function) => {
                self.head_of(named).map(|head| head.line()).unwrap_or_default()
            }
            Meaning::Written(_) => self.written(named).map(|it| it.text()).unwrap_or_default(),
            Meaning::Builtin { .. } => {
                let forms = builtin_forms(self.db, named.name, self.options());
                forms
                    .first()
                    .map(|form| builtins::head(named.name.text(self.db), form).line())
                    .unwrap_or_default()
            }
            Meaning::Tag(kind, _) => kind.spelling().to_owned(),
            Meaning::Swizzle { ty, .. } => ty.display(self.db).to_string(),
            Meaning::Label => String::new(),
        }
    }

    pub(crate) fn complete(&self, ty: Type) -> Type {
        complete_type(self.db, self.unit, ty)
    }
}

/// Cuts text that would swamp a popup.
pub(crate) fn shorten(mut text: String, limit: usize) -> String {
    if text.len() > limit {
        text.truncate(text.floor_char_boundary(limit));
        text.push('…');
    }
    text
}

/// A fenced block that no backticks in `code` can close.
pub(crate) fn code_block(code: &str) -> String {
    let longest_run = code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}c\n{code}\n{fence}")
}
