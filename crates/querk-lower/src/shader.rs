//! Units that are SPIR-V, or that glslang turns into it. `querk-spirv` reads their compute shaders.

use std::path::Path;

use querk_base::{
    Code, Contents, Db, Diagnostic, Dialect, Location, Severity, SourceFile, Span, Unit, glslang,
};
use querk_ir::Symbol;
use querk_spirv::binary::{self, words_from_bytes};
use querk_spirv::compute::{self, ComputeShader, PassedOver, ShaderModule, SourceText};
use text_size::TextSize;

use crate::queries::{FunctionKey, Home};

/// None if the unit is in another language, or cannot be read.
pub(crate) fn shaders(db: &dyn Db, unit: Unit) -> &[ComputeShader] {
    module(db, unit).map_or(&[], |module| &module.shaders)
}

pub(crate) fn named<'db>(db: &'db dyn Db, unit: Unit, name: &Symbol) -> Option<&'db ComputeShader> {
    shaders(db, unit).iter().find(|shader| shader.kernel.name == *name)
}

/// The compute shader that this function is, if it is one.
pub fn definition<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Option<&'db ComputeShader> {
    let Home::Shader(unit, name) = function.home(db) else { return None };
    named(db, *unit, name)
}

fn module(db: &dyn Db, unit: Unit) -> Option<&ShaderModule> {
    (unit.is_shader(db) && !is_other_glsl(db, unit)).then(|| read(db, unit).ok()).flatten()
}

/// A header, or a shader of another stage.
fn is_other_glsl(db: &dyn Db, unit: Unit) -> bool {
    unit.dialect(db) == Dialect::Glsl
        && unit.language(db).dialect.is_none()
        && !querk_base::file_kinds::is_compute_shader(unit.root(db).path(db))
}

fn words(db: &dyn Db, unit: Unit) -> Result<Vec<u32>, binary::Error> {
    words_from_bytes(match unit.root(db).contents(db) {
        _ if unit.dialect(db) == Dialect::Glsl => &glslang::compiled(db, unit).module,
        Contents::Spirv(bytes) => bytes,
        _ => unit.root(db).text(db).as_bytes(),
    })
}

/// A query, so that a change to the other options of the checks leaves the shaders valid.
#[salsa::tracked(returns(copy))]
fn local_size(db: &dyn Db, unit: Unit) -> Option<[u32; 3]> {
    unit.checks(db).local_size.map(|size| size.0)
}

#[salsa::tracked(returns(as_ref))]
fn read(db: &dyn Db, unit: Unit) -> Result<ShaderModule, binary::Error> {
    compute::read(&words(db, unit)?, local_size(db, unit))
}

/// What is wrong with the file, and which of its entry points are not checked.
pub fn diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let root = unit.root(db);
    let at_start = |code, message| Diagnostic::new(code, message, Location::start_of(root));
    if let Some((code, message)) =
        root.problem(db).filter(|_| !matches!(root.contents(db), Contents::Spirv(_)))
    {
        return vec![at_start(code, message)];
    }
    if is_other_glsl(db, unit) {
        let message = "this file is not checked: querk checks compute shaders, whose names end in \
            `.comp` or `.comp.glsl`, or that are given with `-x glsl`";
        return vec![Diagnostic {
            severity: Severity::Note,
            ..at_start(Code::Unsupported, message.to_owned())
        }];
    }
    if unit.dialect(db) == Dialect::Glsl && !glslang::compiled(db, unit).diagnostics.is_empty() {
        return glslang::compiled(db, unit).diagnostics.clone();
    }
    let not_checked = |PassedOver { entry_point, reason, node }: &PassedOver| {
        let location = location(db, unit, *node).unwrap_or_else(|| Location::start_of(root));
        let message = format!("`{entry_point}` is not checked: {reason}");
        Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::new(Code::Unsupported, message, location)
        }
    };
    match read(db, unit) {
        Ok(module) => module.passed_over.iter().map(not_checked).collect(),
        Err(error) => vec![at_start(Code::Syntax, error.to_string())],
    }
}

/// The node's line in the source. A module that has no lines is shown as assembly instead.
pub(crate) fn location(db: &dyn Db, unit: Unit, node: u32) -> Option<Location> {
    let map = &module(db, unit)?.source_map;
    let in_source =
        map.place(node).and_then(|it| sources(db, unit)[it.file].line_span(db, it.line));
    in_source.or_else(|| assembly(db, unit)?.span(db, map.offset(node)?)).map(Location::from)
}

/// One for each file of the source map.
#[salsa::tracked(returns(deref))]
fn sources(db: &dyn Db, unit: Unit) -> Vec<SourceFile> {
    let files = module(db, unit).into_iter().flat_map(|module| &module.source_map.files);
    let source = |recorded: &SourceText| match unit.dialect(db) {
        Dialect::Glsl => glslang::file_named(db, unit, &recorded.path),
        _ => source_of_module(db, unit.root(db).path(db), recorded),
    };
    files.map(source).collect()
}

/// The text in the module is what was compiled, so a file on disk stands for it only if they agree.
fn source_of_module(
    db: &dyn Db,
    module: &Path,
    SourceText { path, text }: &SourceText,
) -> SourceFile {
    // The compiler may have run in the module's folder, or in any above it.
    let candidates =
        module.ancestors().skip(1).map(|folder| folder.join(path)).chain([path.into()]);
    let is_source = |file: &SourceFile| match file.contents(db) {
        Contents::Text(on_disk) => {
            text.is_empty() || querk_base::without_byte_order_mark(on_disk) == text
        }
        _ => false,
    };
    // A module may name anything, such as a device that never ends.
    let found = candidates
        .filter(|path| path.is_file())
        .map(|path| SourceFile::open(db, &path))
        .find(is_source);
    found.unwrap_or_else(|| SourceFile::detached(db, path, text.clone()))
}

#[derive(PartialEq, Eq)]
struct Assembly {
    file: SourceFile,
    /// See [`querk_spirv::Listing::starts`].
    starts: Vec<(usize, usize)>,
}

impl Assembly {
    fn span(&self, db: &dyn Db, word: usize) -> Option<Span> {
        let &(_, start) = self.starts.get(self.starts.partition_point(|it| it.0 < word))?;
        let line = self.file.line_column(db, TextSize::try_from(start).ok()?).line;
        self.file.line_span(db, line)
    }
}

#[salsa::tracked(returns(as_ref))]
fn assembly(db: &dyn Db, unit: Unit) -> Option<Assembly> {
    let words = words(db, unit).ok().filter(|_| unit.dialect(db) == Dialect::Spirv)?;
    let querk_spirv::Listing { text, starts } = querk_spirv::listing(&words).ok()?;
    Some(Assembly {
        file: SourceFile::detached(db, &unit.root(db).path(db).to_string_lossy(), text),
        starts,
    })
}

/// Adds the function to a diagnostic that shows a line of assembly, which does not tell it.
pub fn name_function(db: &dyn Db, unit: Unit, diagnostic: Diagnostic) -> Diagnostic {
    let Span { file, range } = diagnostic.location.span;
    let function = || {
        let is_assembly = file != unit.root(db) && file.path(db) == unit.root(db).path(db);
        let (assembly, map) =
            (is_assembly.then(|| assembly(db, unit))??, &module(db, unit)?.source_map);
        let (word, _) = assembly.starts.iter().rfind(|it| it.1 <= range.start().into())?;
        let (node, name) = map.function_at(*word)?;
        Some((assembly.span(db, map.offset(node)?)?, name))
    };
    match function() {
        Some((span, name)) => {
            let label = format!(
                "in the function `{name}`; compile the shader with `-g` to see its source here"
            );
            diagnostic.with_related(span, label)
        }
        None => diagnostic,
    }
}
