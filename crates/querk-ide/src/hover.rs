//! What the name under the cursor is, in Markdown.

use querk_base::{Db, TextRange, Unit};
use querk_interface::Interface;
use querk_interface::reflection::{ArgumentKind, Binding, Block, DescriptorKind, Slot};
use querk_queries::Compiler;
use querk_sema::editor::{
    BuiltinForm, Meaning, Referent, builtin_forms, constant_text, declared_functions, members,
};
use querk_sema::{AddressSpace, QualType, Type, TypeKind, builtin_overloads};
use querk_syntax::editor::{MacroMention, MacroOrigin};
use querk_syntax::{ItemKind, Name};

use crate::analysis::{Analysis, first_token};
use crate::display::{HeadText, code_block, declaration, shorten};
use crate::macros::Define;
use crate::resolve::{CursorTarget, Named, Resolved};
use crate::{Position, builtins, loops};

const MAX_CODE_LEN: usize = 2000;
const MAX_FORMS: usize = 6;
const MAX_MEMBERS: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: TextRange,
    pub markdown: String,
}

pub fn hover(db: &Compiler, unit: Unit, position: Position) -> Option<Hover> {
    match (hover_name(db, unit, position), loops::hover(db, unit, position)) {
        (Some(name), Some(access)) => {
            Some(Hover { markdown: format!("{}\n\n{}", name.markdown, access.markdown), ..name })
        }
        (name, model) => name.or(model),
    }
}

fn hover_name(db: &Compiler, unit: Unit, position: Position) -> Option<Hover> {
    let analysis = Analysis::new(db, unit);
    let Resolved { range, target, .. } = analysis.resolve(position)?;
    let mut paragraphs = match target {
        CursorTarget::Named(named) => {
            let mut paragraphs = analysis.describe(&named[0]);
            if let Some((kernel, ordinal)) = analysis.kernel_parameter(&named[0]) {
                paragraphs.extend(argument_binding(db, unit, kernel.text(analysis.db), ordinal));
            }
            paragraphs
        }
        CursorTarget::Guess(named) => analysis.describe(&named),
        CursorTarget::Macro { name, origins, mention } => {
            analysis.describe_macro(name, origins[0], mention)
        }
        CursorTarget::MacroParameter { name, define } => {
            let owner = define.name.name(analysis.db);
            vec![
                code_block(name.text(analysis.db)),
                format!("A parameter of the macro `{}`.", owner.text(analysis.db)),
            ]
        }
        CursorTarget::Header(file) => {
            vec![code_block(&format!("\"{}\"", file.path(analysis.db).display()))]
        }
    };
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    Some(Hover { range, markdown: paragraphs.join("\n\n") })
}

impl<'db> Analysis<'db> {
    fn describe(&self, named: &Named<'db>) -> Vec<String> {
        let mut paragraphs = self.describe_meaning(named);
        paragraphs.insert(1, self.documentation(named));
        paragraphs
    }

    /// The first paragraph is the declaration.
    fn describe_meaning(&self, named: &Named<'db>) -> Vec<String> {
        let name = named.name.text(self.db);
        match named.meaning {
            Meaning::Variable { ty, value } => {
                let value = value.map(|bits| format!("Value: {}", constant_text(bits, ty.ty)));
                if let Referent::Declared(..) = named.referent
                    && let Some(written) = self.written(named)
                {
                    return vec![
                        code_block(&written.text()),
                        value.unwrap_or_default(),
                        layout(self.db, ty),
                    ];
                }
                vec![
                    code_block(&declaration(self.db, ty, name)),
                    value.unwrap_or_default(),
                    self.storage("Variable", ty),
                ]
            }
            Meaning::Parameter { ty, .. } => {
                vec![code_block(&declaration(self.db, ty, name)), self.storage("Parameter", ty)]
            }
            Meaning::Enumerator { ty, value } => {
                vec![
                    code_block(&format!("{} {name}", ty.display(self.db))),
                    format!("Enumerator. Value: {}", constant_text(value, ty)),
                ]
            }
            Meaning::Function { .. } | Meaning::Written(_)
                if self.is_cpp()
                    && let Some(written) = self.written(named) =>
            {
                vec![code_block(&shorten(written.text(), MAX_CODE_LEN))]
            }
            Meaning::Written(_) => match builtins::index_variable(name) {
                Some(description) => {
                    vec![code_block(&format!("const uint3 {name}")), description.to_owned()]
                }
                None => vec![code_block(name)],
            },
            Meaning::Function { .. } => {
                let head = self
                    .signature_of(named)
                    .map(|signature| HeadText::of(self.db, signature).wrapped());
                vec![code_block(head.as_deref().unwrap_or(name))]
            }
            Meaning::Builtin { overload } => self.describe_builtin(named.name, overload),
            Meaning::Typedef(ty) => {
                let ty = QualType { ty: self.complete(ty.ty), ..ty };
                let code = match named.referent {
                    Referent::Language(_) => name.to_owned(),
                    _ => format!("typedef {}", declaration(self.db, ty, name)),
                };
                vec![code_block(&(code + &fields(self.db, ty.ty))), layout(self.db, ty)]
            }
            Meaning::Tag(kind, ty) => {
                let ty = self.complete(ty);
                vec![
                    code_block(&format!("{} {name}{}", kind.spelling(), fields(self.db, ty))),
                    layout(self.db, ty.into()),
                ]
            }
            Meaning::Field { owner, field } => {
                let keyword = if owner.is_union { "union" } else { "struct" };
                let owner = owner.tag.map_or(format!("a {keyword}"), |tag| {
                    format!("`{keyword} {}`", tag.text(self.db))
                });
                let ty = QualType { align_log2: Some(field.align.ilog2() as u8), ..field.ty };
                let place = format!(
                    "Member of {owner}, at offset {}. {}",
                    field.offset,
                    layout(self.db, ty)
                );
                vec![code_block(&declaration(self.db, field.ty, name)), place.trim_end().to_owned()]
            }
            Meaning::Swizzle { vector, ty } => {
                vec![
                    code_block(&format!("{} {name}", ty.display(self.db))),
                    format!("Swizzle of `{}`.", vector.display(self.db)),
                ]
            }
            Meaning::Label => vec![code_block(&format!("{name}:")), "Label.".to_owned()],
        }
    }

    fn storage(&self, what: &str, ty: QualType) -> String {
        let space = ty.space.unwrap_or(AddressSpace::Private).spelling();
        let Some(pointer) = ty.ty.as_pointer(self.db) else {
            return match layout(self.db, ty) {
                layout if layout.is_empty() => format!("{what}."),
                layout => format!("{what} in `{space}` memory. {layout}"),
            };
        };
        let elements = match self.complete(pointer.pointee.ty).size(self.db) {
            0 => String::new(),
            size => format!(", in steps of {size}"),
        };
        format!(
            "{what} that points to `{}` memory{elements}. {}",
            pointer.space().spelling(),
            layout(self.db, ty)
        )
    }

    fn describe_builtin(&self, name: Name, overload: Option<usize>) -> Vec<String> {
        let forms = builtin_forms(self.db, name, self.options());
        let line = |form: &BuiltinForm| builtins::head(name.text(self.db), form).line();
        let called = overload.map(|index| &builtin_overloads(self.db, name, self.options())[index]);
        let called = called.map(|callee| BuiltinForm {
            result: callee.result.display(self.db).to_string(),
            params: callee.params.iter().map(|ty| ty.display(self.db).to_string()).collect(),
            legend: String::new(),
        });

        let mut paragraphs = Vec::new();
        let is_generic = forms.iter().any(|form| !form.legend.is_empty());
        if let Some(called) = called.filter(|_| is_generic || forms.len() > 1) {
            paragraphs.extend([
                code_block(&line(&called)),
                builtins::description(name.text(self.db)).to_owned(),
            ]);
            if !is_generic {
                paragraphs.push(format!("One of {} overloads.", forms.len()));
                return paragraphs;
            }
        }
        let mut lines: Vec<String> = forms.iter().take(MAX_FORMS).map(line).collect();
        if forms.len() > MAX_FORMS {
            lines.push(format!("// and {} more", forms.len() - MAX_FORMS));
        }
        let is_described = !paragraphs.is_empty();
        paragraphs.push(code_block(&lines.join("\n")));
        paragraphs.extend(forms.first().map(|form| form.legend.clone()));
        if !is_described {
            paragraphs.push(builtins::description(name.text(self.db)).to_owned());
        }
        paragraphs
    }

    fn describe_macro(
        &self,
        name: Name,
        origin: MacroOrigin,
        mention: Option<&MacroMention>,
    ) -> Vec<String> {
        let text = self.macro_text(name, origin);
        let directive =
            text.as_ref().map_or(name.text(self.db).to_owned(), |text| text.directive(self.db));
        let source = match origin {
            MacroOrigin::File(_) => "",
            MacroOrigin::Undefined => "No macro of this name is defined here.",
            MacroOrigin::Outside if self.command_line_macro(name).is_some() => {
                "Defined on the command line."
            }
            MacroOrigin::Outside => "Predefined.",
        };
        let mut paragraphs = vec![code_block(&shorten(directive, MAX_CODE_LEN)), source.to_owned()];

        // A use in a macro's body has as many expansions as that macro has uses.
        let mention = mention.filter(|mention| {
            let tokens = self.tokens(mention.token.file);
            Define::around(&tokens, mention.token.index).is_none()
        });
        let expansion = mention.and_then(|mention| self.directives().expansion(mention));
        match expansion.filter(|expansion| text.is_none_or(|text| text.body != *expansion)) {
            Some(expansion) if expansion.is_empty() => {
                paragraphs.push("Expands to nothing.".to_owned())
            }
            Some(expansion) => {
                paragraphs.extend([
                    "Expands to:".to_owned(),
                    code_block(&shorten(expansion, MAX_CODE_LEN)),
                ]);
            }
            None => {}
        }
        paragraphs
    }

    fn kernel_parameter(&self, named: &Named<'db>) -> Option<(Name, usize)> {
        let (Referent::Local(key, token), Meaning::Parameter { ordinal, .. }) =
            (named.referent, named.meaning)
        else {
            return None;
        };
        let signature = declared_functions(self.db, named.item?).first()?;
        let is_kernel = signature.attributes.is_kernel && key.kind == ItemKind::Function;
        let is_own = first_token(signature.params.get(ordinal)?.node) == token;
        (is_kernel && is_own).then_some((signature.name, ordinal))
    }
}

/// Empty for a type whose size is unknown or means nothing.
fn layout(db: &dyn Db, ty: QualType) -> String {
    match ty.ty.kind(db) {
        TypeKind::Image(..) | TypeKind::Sampler | TypeKind::Event => String::new(),
        _ if ty.ty.size(db) == 0 => String::new(),
        _ => format!("Size {}, alignment {}.", ty.ty.size(db), ty.align(db)),
    }
}

/// A record's members as comments, each with its offset.
fn fields(db: &dyn Db, ty: Type) -> String {
    let TypeKind::Record(record) = ty.kind(db) else { return String::new() };
    let members = members(db, record);
    let lines = members.iter().take(MAX_MEMBERS).map(|field| {
        let name = field.name.map_or("", |name| name.text(db));
        format!("\n// {:>4}: {}", field.offset, declaration(db, field.ty, name))
    });
    let rest = members.len().saturating_sub(MAX_MEMBERS);
    lines.chain((rest > 0).then(|| format!("\n// and {rest} more"))).collect()
}

/// How the host passes an argument. None while the unit has errors.
fn argument_binding(db: &Compiler, unit: Unit, kernel: &str, ordinal: usize) -> Option<String> {
    let reflection = Interface::read(&db.compile(unit).output?).ok()?.reflection;
    let arguments = &reflection.kernel(kernel)?.arguments;
    let at = |Binding { set, binding }| format!("set {set}, binding {binding}");
    let slot = |Slot { block, offset, size }| {
        let block = match block {
            Block::PushConstants => "the push constants".to_owned(),
            Block::Uniform(binding) => format!("the uniform buffer at {}", at(binding)),
            Block::Storage(binding) => format!("the storage buffer at {}", at(binding)),
        };
        format!("{size} bytes at offset {offset} of {block}")
    };
    let argument = arguments.iter().find(|argument| argument.ordinal as usize == ordinal);
    let binding = match argument.map(|argument| argument.kind) {
        Some(ArgumentKind::Descriptor(kind, binding)) => {
            format!("{} at {}", descriptor(kind), at(binding))
        }
        Some(ArgumentKind::Pod(place)) => slot(place),
        Some(ArgumentKind::Pointer(place)) => format!("a device address, {}", slot(place)),
        Some(ArgumentKind::Workgroup { spec_id, element_size }) => format!(
            "work-group memory. Specialization constant {spec_id} counts its elements of {element_size} bytes"
        ),
        None => "unused, so it has no binding".to_owned(),
    };
    Some(format!("Kernel argument {ordinal}: {binding}."))
}

fn descriptor(kind: DescriptorKind) -> &'static str {
    match kind {
        DescriptorKind::StorageBuffer => "a storage buffer",
        DescriptorKind::UniformBuffer => "a uniform buffer",
        DescriptorKind::SampledImage => "a sampled image",
        DescriptorKind::StorageImage => "a storage image",
        DescriptorKind::Sampler => "a sampler",
        DescriptorKind::StorageTexelBuffer => "a storage texel buffer",
        DescriptorKind::UniformTexelBuffer => "a uniform texel buffer",
    }
}
