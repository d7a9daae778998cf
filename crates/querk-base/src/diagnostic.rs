//! What every stage returns to say that something is wrong, and where.

use std::fmt;

use text_size::TextRange;

use crate::SourceFile;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: SourceFile,
    pub range: TextRange,
}

/// A span, with the macros and includes that led there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// For text that came from a macro, the outermost use of a macro.
    pub span: Span,
    /// Outermost first.
    pub expansions: Vec<Expansion>,
    /// The `#include` lines that brought in the span's file, innermost first.
    pub includes: Vec<Span>,
}

impl Location {
    /// For what concerns a file as a whole.
    pub fn start_of(file: SourceFile) -> Location {
        Span { file, range: TextRange::default() }.into()
    }
}

impl From<Span> for Location {
    fn from(span: Span) -> Location {
        Location { span, expansions: Vec::new(), includes: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expansion {
    pub macro_name: String,
    /// The place in the macro's definition; none for a predefined or command-line macro.
    pub span: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Related {
    pub span: Span,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
    /// Advice on speed, which a command shows only if it is asked to.
    Hint,
    /// Something that was asked for, and is no fault.
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "hint",
            Severity::Note => "note",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub location: Location,
    pub related: Vec<Related>,
    pub missing_barrier: Option<MissingBarrier>,
}

/// A barrier ahead of the statement that holds `before` would mend a race, if that is behind `after`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MissingBarrier {
    pub after: Span,
    pub before: Span,
    /// The flag that OpenCL C's `barrier` needs for the memory of the race.
    pub fence: &'static str,
}

impl Diagnostic {
    /// A diagnostic with the severity that its code is declared with.
    pub fn new(code: Code, message: impl Into<String>, location: impl Into<Location>) -> Self {
        Diagnostic {
            severity: code.severity(),
            code,
            message: message.into(),
            location: location.into(),
            related: Vec::new(),
            missing_barrier: None,
        }
    }

    pub fn with_related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push(Related { span, label: label.into() });
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $summary:literal;)*) => {
        /// The kind of a diagnostic. Its name is stable, since scripts and editors match on it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $(#[doc = $summary] $variant,)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity,)* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Code::$variant => $summary,)* }
            }
        }
    };
}

codes! {
    FileNotFound "file-not-found" Error "A source file or header does not exist.";
    UnreadableFile "unreadable-file" Error "A source file or header cannot be read.";
    InvalidDirective "invalid-directive" Error "A preprocessor directive is malformed.";
    InvalidMacro "invalid-macro" Error "A macro is defined or used wrongly.";
    MacroRedefined "macro-redefined" Warning "A macro is defined again, differently.";
    UserError "user-error" Error "An `#error` directive was reached.";
    UserWarning "user-warning" Warning "A `#warning` directive was reached.";
    IgnoredPragma "ignored-pragma" Warning "A pragma is malformed or names an unknown extension.";
    InvalidToken "invalid-token" Error "A comment or literal is malformed, or a character is stray.";
    Syntax "syntax" Error "The source does not follow the grammar.";
    UndeclaredName "undeclared-name" Error "A name or label is used without a declaration.";
    Redefinition "redefinition" Error "A name, label or case conflicts with an earlier one.";
    InvalidType "invalid-type" Error "A type is malformed, incomplete or not allowed here.";
    InvalidDeclaration "invalid-declaration" Error "A declaration breaks a rule of the language.";
    InvalidAttribute "invalid-attribute" Error "An attribute has the wrong arguments.";
    InvalidInitializer "invalid-initializer" Error "An initialiser does not fit its object.";
    ExcessInitializer "excess-initializer" Warning "An initialiser has more values than fit.";
    InvalidStatement "invalid-statement" Error "A statement is not allowed where it stands.";
    InvalidOperands "invalid-operands" Error "An operator does not apply to its operands.";
    InvalidSwizzle "invalid-swizzle" Error "A vector has no such components.";
    InvalidKernel "invalid-kernel" Error "A kernel has a parameter or result that is not allowed.";
    UnknownMember "unknown-member" Error "A struct or union has no such member.";
    TypeMismatch "type-mismatch" Error "A value cannot be converted to the type that is needed.";
    AddressSpace "address-space" Error "An address space is wrong for this pointer or variable.";
    IncompatiblePointer "incompatible-pointer" Warning "A pointer changes type without a cast.";
    NotAssignable "not-assignable" Error "The target of an assignment cannot be written.";
    NotConstant "not-constant" Error "A value must be known at compile time and is not.";
    InvalidCall "invalid-call" Error "No function of this name takes these arguments.";
    AmbiguousCall "ambiguous-call" Error "Several overloads fit a call equally well.";
    StaticAssertion "static-assertion" Error "A `_Static_assert` does not hold.";
    UnusedVariable "unused-variable" Warning "A variable is declared and never used.";
    UninitializedVariable "uninitialized-variable" Warning "A variable is read before it has a value.";
    MissingReturn "missing-return" Warning "A function with a result can end without one.";
    DoublePromotion "double-promotion" Warning "A `double` literal widens `float` arithmetic.";
    PointerTruncation "pointer-truncation" Warning "A pointer is cast to a narrower integer.";
    DataRace "data-race" Warning "Two work-items touch the same memory in no order, and one writes.";
    BarrierDivergence "barrier-divergence" Warning "Only part of a work-group reaches a barrier.";
    OutOfBounds "out-of-bounds" Warning "An access is outside its array, buffer or image.";
    UninitializedRead "uninitialized-read" Warning "Memory is read before it is written.";
    UseAfterFree "use-after-free" Warning "A checked run touches memory that no longer exists.";
    InvalidAccess "invalid-access" Warning "A checked run follows a null, wild or misaligned pointer.";
    UncoalescedAccess "uncoalesced-access" Hint "Neighbouring work-items touch global memory far apart.";
    BankConflict "bank-conflict" Hint "Work-items queue for one bank of local memory.";
    RedundantBarrier "redundant-barrier" Hint "A barrier orders no accesses.";
    LocalMemorySize "local-memory-size" Hint "A kernel has more local memory than the target.";
    RaceFree "race-free" Note "A kernel is proven to have no race.";
    Undecided "undecided" Note "A race can be neither shown nor ruled out.";
    Recursion "recursion" Error "A function that a kernel reaches calls itself.";
    UndefinedFunction "undefined-function" Error "A kernel reaches a function that has no body.";
    UndefinedVariable "undefined-variable" Error "A kernel reaches a variable that is only declared.";
    Unsupported "unsupported" Error "querk or the target lacks a feature.";
    UnsupportedPipe "unsupported-pipe" Error "The source uses pipes, which Vulkan lacks.";
    UnsupportedBlock "unsupported-block" Error "The source uses blocks, which querk lacks.";
    UnsupportedEnqueue "unsupported-enqueue" Error "A kernel enqueues kernels, which Vulkan lacks.";
    HostPointer "host-pointer" Error "A pointer needs a real address, which needs physical addressing.";
    UntracedTexture "untraced-texture" Error "A texture handle cannot become an image.";
    ClangError "clang-error" Error "clang refuses the source, or cannot be run.";
    ClangWarning "clang-warning" Warning "clang warns about the source.";
    GlslangError "glslang-error" Error "glslang refuses the shader, or cannot be run.";
    NoInstance "no-instance" Warning "A kernel template lacks an instance, and so is not in the module.";
    MissingKernel "missing-kernel" Warning "Host code launches a kernel that the file does not define.";
    HugeKernel "huge-kernel" Warning "With its calls inlined, a kernel is more than a driver can compile.";
    LimitExceeded "limit-exceeded" Error "The input is beyond one of querk's limits.";
    InvalidConfig "invalid-config" Error "A file that gives compiler flags is wrong.";
    InternalError "internal-error" Error "querk found a fault in itself.";
}

impl Code {
    /// Whether it is about code that works as written, which only `check` and the editor mention.
    pub fn is_advice(self) -> bool {
        matches!(self, Code::UnusedVariable | Code::DoublePromotion)
    }

    pub fn from_name(name: &str) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.name() == name)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
