//! A translation unit: a root file and the options that it is compiled with.

use std::path::Path;

use querk_target::Api;
use salsa::{Durability, Setter};

use crate::{
    CheckOptions, CodegenOptions, Db, Dialect, Frontend, LanguageOptions, MacroOption, Options,
    SourceFile, Warnings, file_kinds,
};

/// The options are separate fields, so that a change to one kind leaves the others' readers valid.
#[salsa::input(debug)]
pub struct Unit {
    #[returns(copy)]
    pub root: SourceFile,
    pub language: LanguageOptions,
    pub codegen: CodegenOptions,
    #[returns(copy)]
    pub warnings: Warnings,
    #[default]
    pub checks: CheckOptions,
}

impl Unit {
    pub fn with_options(db: &dyn Db, root: SourceFile, options: Options) -> Unit {
        let options = with_implied(options, root.path(db));
        Unit::builder(root, options.language, options.codegen, options.warnings)
            .checks(options.checks)
            .durability(Durability::MEDIUM)
            .new(db)
    }

    /// The unit for a [`SourceFile::embedded`] root. Equal arguments give the same unit, which
    /// never changes, so this may be called inside a query and all callers share its results.
    pub fn embedded(
        db: &dyn Db,
        root: SourceFile,
        language: LanguageOptions,
        codegen: CodegenOptions,
    ) -> Unit {
        let entry = db.files().embedded_units.entry((root, language.clone(), codegen.clone()));
        *entry.or_insert_with(|| {
            Unit::builder(root, language, codegen, Warnings::default())
                .durability(Durability::NEVER_CHANGE)
                .new(db)
        })
    }

    /// From `-x`, or else from the extension. What goes through clang is LLVM IR.
    pub fn dialect(self, db: &dyn Db) -> Dialect {
        dialect(db, self)
    }

    /// Whether the root is HIP, whichever front end reads it.
    pub fn is_hip(self, db: &dyn Db) -> bool {
        is_hip(db, self)
    }

    /// Whether the root is SPIR-V or GLSL, whose compute shaders are checked but never compiled.
    pub fn is_shader(self, db: &dyn Db) -> bool {
        matches!(self.dialect(db), Dialect::Spirv | Dialect::Glsl)
    }

    /// Whether querk has clang turn the root into LLVM IR.
    pub fn goes_through_clang(self, db: &dyn Db) -> bool {
        goes_through_clang(db, self)
    }

    pub fn set_root_and_options(self, db: &mut dyn Db, root: SourceFile, options: Options) {
        self.set_root(db).to(root);
        self.set_options(db, options);
    }

    /// Sets those fields that differ from `options`.
    pub fn set_options(self, db: &mut dyn Db, options: Options) {
        let options = with_implied(options, self.root(db).path(db));
        if *self.language(db) != options.language {
            self.set_language(db).to(options.language);
        }
        if *self.codegen(db) != options.codegen {
            self.set_codegen(db).to(options.codegen);
        }
        if *self.checks(db) != options.checks {
            self.set_checks(db).to(options.checks);
        }
        if self.warnings(db) != options.warnings {
            self.set_warnings(db).to(options.warnings);
        }
    }
}

/// A query, so that its readers stay valid when another of the language options changes.
#[salsa::tracked(returns(copy))]
fn dialect(db: &dyn Db, unit: Unit) -> Dialect {
    match goes_through_clang(db, unit) {
        true => Dialect::LlvmIr,
        false => written_in(unit.language(db), unit.root(db).path(db)),
    }
}

#[salsa::tracked(returns(copy))]
fn goes_through_clang(db: &dyn Db, unit: Unit) -> bool {
    let language = unit.language(db);
    match written_in(language, unit.root(db).path(db)) {
        Dialect::Hip => language.frontend == Frontend::Clang,
        Dialect::OpenCl => language.is_cpp_for_opencl,
        Dialect::LlvmIr | Dialect::Spirv | Dialect::Glsl => false,
    }
}

#[salsa::tracked(returns(copy))]
fn is_hip(db: &dyn Db, unit: Unit) -> bool {
    written_in(unit.language(db), unit.root(db).path(db)) == Dialect::Hip
}

/// HIP's pointers are the device's 64-bit addresses.
fn with_implied(mut options: Options, root: &Path) -> Options {
    if written_in(&options.language, root) == Dialect::Hip {
        let target = &mut options.codegen.target;
        options.language.pointer_bits = 64;
        target.host.physical |= target.api == Api::Vulkan;
        target.host.constant_arguments_are_uniform = false;
        if file_kinds::is_cuda_source(root) {
            define_cuda_macros(&mut options.language.macros);
        }
    }
    options
}

/// CUDA code guards its device parts with these. Compute capability 6.0 has the shuffles, halves and
/// atomics that querk has, and no tensor cores. A `-D` or `-U` of the user's wins.
fn define_cuda_macros(macros: &mut Vec<MacroOption>) {
    for (wanted, value) in [("__CUDA_ARCH__", "600"), ("__CUDACC__", "1")] {
        let is_given = macros.iter().any(|option| {
            let (MacroOption::Define { name, .. } | MacroOption::Undefine { name }) = option;
            name == wanted
        });
        if !is_given {
            macros.insert(0, MacroOption::Define { name: wanted.into(), value: value.into() });
        }
    }
}

fn written_in(language: &LanguageOptions, root: &Path) -> Dialect {
    language.dialect.unwrap_or_else(|| file_kinds::dialect(root))
}
