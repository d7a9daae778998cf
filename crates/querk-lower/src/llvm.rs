//! Units that are LLVM IR, or that clang turns into it. `querk-llvm` reads them, with the built-ins of OpenCL C.

use querk_base::llvm_tools::clang;
use querk_base::{Code, Db, Diagnostic, Dialect, LanguageOptions, Location, Span, Standard, Unit};
use querk_ir::{Builder, Symbol, Type, Value, Values};
use querk_llvm::{
    BuiltinCall, DebugLines, Definition, Globals, Library, Linkage, LlvmError, LlvmModule, Loads,
    MangledParameter, ReadOptions,
};
use querk_sema::{self as sema, Name, TypeKind};
use text_size::{TextRange, TextSize};

use crate::arithmetic::Arithmetic;
use crate::builtins::{self, Call};
use crate::printf::{PrintfFault, PrintfLowering, UNKNOWN_FORMAT};
use crate::queries::{FunctionKey, Home, Lowered, LoweringRefusal};
use crate::settings::{LoweringSettings, flag_settings, native_builtins};
use crate::types;

/// The HIP headers call a built-in by its name after this.
const HIP_PREFIX: &str = "__querk_";

/// `None` if the unit is in another language, or cannot be read.
pub(crate) fn module(db: &dyn Db, unit: Unit) -> Option<&LlvmModule> {
    (unit.dialect(db) == Dialect::LlvmIr).then(|| read(db, unit).ok()).flatten()
}

/// Every function that the unit defines, if it is LLVM IR that can be read.
pub fn functions(db: &dyn Db, unit: Unit) -> Option<impl Iterator<Item = FunctionKey<'_>>> {
    Some(
        module(db, unit)?
            .functions
            .keys()
            .map(move |name| FunctionKey::new(db, Home::Llvm(unit, name.clone()), None)),
    )
}

/// The functions and variables that no other unit may define too, if this one is LLVM IR.
pub fn external_symbols(db: &dyn Db, unit: Unit) -> Option<impl Iterator<Item = &Symbol>> {
    let linkages = module(db, unit)?.linkages.iter();
    Some(linkages.filter(|&(_, &linkage)| linkage == Linkage::External).map(|(name, _)| name))
}

pub fn definition<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Option<&'db Definition> {
    let Home::Llvm(unit, name) = function.home(db) else { return None };
    module(db, *unit)?.functions.get(name)
}

fn text(db: &dyn Db, unit: Unit) -> &str {
    if unit.goes_through_clang(db) { &clang::compiled(db, unit).ir } else { unit.root(db).text(db) }
}

#[salsa::tracked(returns(as_ref))]
fn read(db: &dyn Db, unit: Unit) -> Result<LlvmModule, LlvmError> {
    let (settings, native) = (flag_settings(db, unit), native_builtins(db, unit));
    let builtins = Builtins { db, settings, native, is_hip: unit.is_hip(db) };
    let is_optimised = unit.codegen(db).opt_level != querk_base::OptLevel::None;
    let loads = if is_optimised { Loads::Needed } else { Loads::OfLiveBlocks };
    querk_llvm::read(
        text(db, unit),
        &builtins,
        ReadOptions { loads, contraction: settings.contraction },
    )
}

/// What is wrong with the file as a whole. A function's own fault is a refusal.
pub fn diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let root = unit.root(db);
    let mut from_clang = match unit.goes_through_clang(db) {
        true => clang::compiled(db, unit).diagnostics.clone(),
        false => Vec::new(),
    };
    unit.warnings(db).apply(&mut from_clang);
    if from_clang.iter().any(Diagnostic::is_error) {
        return from_clang;
    }
    let (code, message, offset) = match (root.problem(db), read(db, unit)) {
        (Some((code, message)), _) => (code, message, 0),
        (None, Err(error)) => (code_of(error), error.message.clone(), error.offset),
        (None, Ok(module))
            if module.pointer_bytes != 8 && unit.codegen(db).target.host.physical =>
        {
            (
                Code::Unsupported,
                "`-physical-storage-buffers` needs a module with 64-bit pointers".to_owned(),
                0,
            )
        }
        (None, Ok(_)) => return from_clang,
    };
    let location = location(db, unit, offset).unwrap_or_else(|| Location::start_of(root));
    vec![Diagnostic::new(code, message, location)]
}

fn code_of(error: &LlvmError) -> Code {
    if error.is_unsupported { Code::Unsupported } else { Code::Syntax }
}

pub(crate) fn lowered(db: &dyn Db, unit: Unit, name: &Symbol) -> Lowered {
    let Some(definition) = module(db, unit).and_then(|module| module.functions.get(name)) else {
        return Lowered::of_removed(name);
    };
    let refusal = |error: &LlvmError| LoweringRefusal {
        code: code_of(error),
        message: error.message.clone(),
        node: error.offset.saturating_sub(definition.offset),
    };
    Lowered {
        function: definition.function.clone(),
        refusals: definition.error.iter().map(refusal).collect(),
    }
}

#[salsa::tracked]
fn debug_lines(db: &dyn Db, unit: Unit) -> DebugLines {
    DebugLines::index(text(db, unit))
}

/// The word that starts at this offset. For what goes through clang it is the source's, and none in querk's headers.
pub(crate) fn location(db: &dyn Db, unit: Unit, offset: u32) -> Option<Location> {
    if unit.goes_through_clang(db) {
        let place = debug_lines(db, unit).place(text(db, unit), offset)?;
        let span = clang::span_at(db, &place.path, place.line, place.column)?;
        return (!span.file.is_embedded(db)).then(|| span.into());
    }
    let file = unit.root(db);
    let rest = file.text(db).get(offset as usize..).unwrap_or_default();
    let word = rest.split([' ', ',', '(', '\r', '\n']).next().unwrap_or_default();
    Some(Span { file, range: TextRange::at(offset.into(), TextSize::of(word)) }.into())
}

struct Builtins<'a> {
    db: &'a dyn Db,
    settings: LoweringSettings,
    native: &'a [String],
    is_hip: bool,
}

/// The type as a mangled name would give it.
fn mangled(db: &dyn Db, ty: sema::Type) -> MangledParameter {
    match *ty.kind(db) {
        TypeKind::Pointer(pointer) => MangledParameter {
            space: Some(types::space(pointer.space())),
            ..mangled(db, pointer.pointee.ty)
        },
        TypeKind::Atomic(element) => mangled(db, sema::Type::scalar(element)),
        TypeKind::Image(dim, _) => MangledParameter {
            is_depth: dim != dim.without_depth(),
            ..MangledParameter::value(types::value(db, ty), false)
        },
        _ => {
            let is_signed = types::is_signed(ty) && types::value(db, ty).is_int();
            MangledParameter::value(types::value(db, ty), is_signed)
        }
    }
}

impl Library for Builtins<'_> {
    fn call(&self, b: &mut Builder, call: &BuiltinCall<'_>) -> Option<Value> {
        if let ("to_global" | "to_local" | "to_private", &[pointer], Type::Ptr(_)) =
            (call.name, call.args, call.result)
        {
            let is_generic = b.ty(pointer) == Type::Ptr(querk_ir::Space::Generic);
            let call = Call::new(
                self.db,
                call.name,
                call.args,
                &[],
                call.result,
                self.settings,
                self.native,
            );
            return is_generic.then(|| builtins::expand(b, call)).flatten();
        }
        if call.name.contains("sub_group") && !self.settings.has_sub_groups {
            return None;
        }
        let options = LanguageOptions {
            standard: Standard::Cl20,
            pointer_bits: b.pointer_bytes() as u8 * 8,
            arm_dot_product: true,
            ..LanguageOptions::default()
        };
        // HIP's pointers are all generic, whatever spaces the built-in is declared for.
        let name = call.name.trim_start_matches(HIP_PREFIX);
        let is_generic = name != call.name;
        let key = |it: MangledParameter| match it.space {
            Some(_) if is_generic => {
                MangledParameter { space: Some(querk_ir::Space::Generic), ..it }
            }
            _ => it,
        };
        let overloads = sema::builtin_overloads(self.db, Name::new(self.db, name), &options);
        let callee = overloads.iter().find(|it| {
            it.params.iter().map(|&ty| key(mangled(self.db, ty))).eq(call
                .params
                .iter()
                .copied()
                .map(key))
        })?;
        // Some versions of clang spell images, samplers and events as plain pointers.
        let suits = |given: Type, own: sema::Type| match own.kind(self.db) {
            TypeKind::Image(..) | TypeKind::Sampler | TypeKind::Event if given.is_handle() => true,
            TypeKind::Pointer(_) if is_generic => matches!(given, Type::Ptr(_)),
            _ => given == types::value(self.db, own),
        };
        let given = call.args.iter().map(|&arg| b.ty(arg));
        if call.args.len() != callee.params.len()
            || !given.zip(&callee.params).all(|(given, &own)| suits(given, own))
            || !suits(call.result, callee.result)
        {
            return None;
        }
        let args: Values = call
            .args
            .iter()
            .zip(&callee.params)
            .map(
                |(&arg, &own)| {
                    if is_generic { arg } else { b.rehandle(arg, types::value(self.db, own)) }
                },
            )
            .collect();
        let result = types::result(self.db, callee.result);
        let value = builtins::expand(
            b,
            Call::new(self.db, name, &args, &callee.params, result, self.settings, self.native),
        )?;
        Some(if result == Type::Void { value } else { b.rehandle(value, call.result) })
    }

    /// The host's <cmath> calls these.
    fn c_call(&self, b: &mut Builder, call: &BuiltinCall<'_>) -> Option<Value> {
        let is_single =
            call.params.first().filter(|it| self.is_hip && it.ty.is_float())?.ty == Type::F32;
        let name = if is_single { call.name.strip_suffix('f')? } else { call.name };
        self.call(b, &BuiltinCall { name, ..*call })
    }

    fn nearest_half(&self, b: &mut Builder, value: Value, is_signed: bool) -> Value {
        b.convert_number(value, is_signed, b.ty(value).with_scalar(querk_ir::Scalar::F16), true)
    }

    fn printf(&self, b: &mut Builder, args: &[Value], globals: &Globals) -> Result<Value, String> {
        let values: Vec<Option<Value>> = args[1..].iter().copied().map(Some).collect();
        let mut printer = PrintfLowering {
            b,
            settings: self.settings,
            global_named: &|name| globals.get(name).cloned(),
        };
        printer.print(args[0], &values).map_err(|fault| match fault {
            PrintfFault::UnknownFormat => UNKNOWN_FORMAT.to_owned(),
            PrintfFault::Argument(position, letter) => {
                format!("`%{letter}` cannot print argument {}", position + 1)
            }
        })
    }
}
