//! Spellings interned in the database, so that a token is one integer.
//!
//! Numbers are handed out in order of first use, which differs between runs: compare and hash
//! names, but never order output by them. Apart from those in [`sym`], a name means something only
//! to the database that made it.

mod table;

use std::fmt;

use querk_base::Db;

pub(crate) use self::table::{Interner, NameTable};

/// The spelling of an identifier, keyword, literal or punctuator.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Default for Name {
    fn default() -> Name {
        sym::EMPTY
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenClass {
    /// An identifier or keyword.
    Word,
    Punctuation,
    Number,
    Char,
    String,
    /// A character that starts no token.
    Stray,
    /// In the body of a macro, the parameter with this index. It has no spelling.
    Parameter,
}

const INDEX_BITS: u32 = 25;
pub(crate) const NAME_BITS: u32 = INDEX_BITS + 3;

macro_rules! predefined_names {
    ($($class:ident { $($constant:ident $text:literal,)* })*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Predefined { $($($constant,)*)* }

        /// The names that are known at compile time. The order within a group is free; the
        /// predicates on [`Name`] rely on the groups' bounds.
        pub mod sym {
            use super::{TokenClass, Name, Predefined};
            $($(pub const $constant: Name = Name::pack(TokenClass::$class, Predefined::$constant as u32);)*)*
        }

        const PREDEFINED: &[(&str, Name)] = &[$($(($text, sym::$constant),)*)*];
    };
}

predefined_names! {
    Punctuation {
        // Markers, with spellings that no token has.
        END "<end>", DIRECTIVE "<directive>", END_OF_DIRECTIVE "<end of directive>",
        END_OF_MACRO "<end of macro>", PLACEMARKER "<placemarker>", OPEN_COMMENT "<open comment>",
        PRAGMA_UNROLL "#pragma unroll", INSTANTIATE "--instantiate",
        // Punctuators.
        L_PAREN "(", R_PAREN ")", L_BRACKET "[", R_BRACKET "]", L_BRACE "{", R_BRACE "}", COMMA ",",
        SEMICOLON ";", COLON ":", QUESTION "?", DOT ".", ARROW "->", ELLIPSIS "...", HASH "#",
        HASH_HASH "##", PLUS "+", MINUS "-", STAR "*", SLASH "/", PERCENT "%", AMP "&", PIPE "|",
        CARET "^", TILDE "~", BANG "!", SHL "<<", SHR ">>", LT "<", GT ">", LE "<=", GE ">=",
        EQ_EQ "==", NE "!=", AMP_AMP "&&", PIPE_PIPE "||", PLUS_PLUS "++", MINUS_MINUS "--", EQ "=",
        PLUS_EQ "+=", MINUS_EQ "-=", STAR_EQ "*=", SLASH_EQ "/=", PERCENT_EQ "%=", AMP_EQ "&=",
        PIPE_EQ "|=", CARET_EQ "^=", SHL_EQ "<<=", SHR_EQ ">>=", COLON_COLON "::",
    }
    Word {
        // Keywords that name a type.
        VOID "void", BOOL "bool", BOOL_C "_Bool", CHAR "char", SHORT "short", INT "int",
        LONG "long", HALF "half", FLOAT "float", DOUBLE "double", SIGNED "signed",
        SIGNED_ALT "__signed", SIGNED_GNU "__signed__", UNSIGNED "unsigned",
        // The other keywords that can start a declaration.
        STRUCT "struct", UNION "union", ENUM "enum", TYPEOF "typeof", TYPEOF_ALT "__typeof",
        TYPEOF_GNU "__typeof__", CONST "const", CONST_ALT "__const", CONST_GNU "__const__",
        VOLATILE "volatile", VOLATILE_ALT "__volatile", VOLATILE_GNU "__volatile__",
        RESTRICT "restrict", RESTRICT_ALT "__restrict", RESTRICT_GNU "__restrict__",
        GLOBAL "global", GLOBAL_ALT "__global", LOCAL "local", LOCAL_ALT "__local",
        CONSTANT "constant", CONSTANT_ALT "__constant", PRIVATE "private", PRIVATE_ALT "__private",
        GENERIC "generic", GENERIC_ALT "__generic", READ_ONLY "read_only",
        READ_ONLY_ALT "__read_only", WRITE_ONLY "write_only", WRITE_ONLY_ALT "__write_only",
        READ_WRITE "read_write", READ_WRITE_ALT "__read_write", TYPEDEF "typedef", EXTERN "extern",
        STATIC "static", AUTO "auto", REGISTER "register", INLINE "inline", INLINE_ALT "__inline",
        INLINE_GNU "__inline__", NORETURN_C "_Noreturn", KERNEL "kernel", KERNEL_ALT "__kernel",
        ALIGNAS_C "_Alignas", ATTRIBUTE_ALT "__attribute", ATTRIBUTE_GNU "__attribute__",
        // The keywords of C++, which only `in_cpp` gives. Those to `virtual` start a declaration.
        CLASS "class", TYPENAME "typename", DECLTYPE "decltype", CONSTEXPR "constexpr",
        EXPLICIT "explicit", FRIEND "friend", MUTABLE "mutable", FLOAT16_C "_Float16",
        VIRTUAL "virtual", NAMESPACE "namespace", USING "using", TEMPLATE "template",
        OPERATOR "operator", THIS "this", NULLPTR "nullptr", PUBLIC "public",
        PROTECTED "protected", PRIVATE_CPP "private", STATIC_CAST "static_cast",
        REINTERPRET_CAST "reinterpret_cast", CONST_CAST "const_cast",
        DYNAMIC_CAST "dynamic_cast", BIT_CAST "__builtin_bit_cast", NOEXCEPT "noexcept", NEW "new",
        DELETE "delete", THROW "throw", TRY "try", TYPEID "typeid",
        // Keywords of statements.
        IF "if", ELSE "else", FOR "for", WHILE "while", DO "do", SWITCH "switch", CASE "case",
        DEFAULT "default", BREAK "break", CONTINUE "continue", GOTO "goto", RETURN "return",
        STATIC_ASSERT_C "_Static_assert", ASM_ALT "__asm", ASM_GNU "__asm__",
        // Keywords of expressions.
        SIZEOF "sizeof", ALIGNOF_C "_Alignof", ALIGNOF_ALT "__alignof", ALIGNOF_GNU "__alignof__",
        VEC_STEP "vec_step", TRUE "true", FALSE "false", EXTENSION_GNU "__extension__",
        GENERIC_C "_Generic", BUILTIN_ASTYPE "__builtin_astype",
        BUILTIN_CONVERTVECTOR "__builtin_convertvector", BUILTIN_OFFSETOF "__builtin_offsetof",
        // Built-in typedefs. They are identifiers, so a variable may hide one.
        UCHAR "uchar", USHORT "ushort", UINT "uint", ULONG "ulong", SIZE_T "size_t",
        PTRDIFF_T "ptrdiff_t", INTPTR_T "intptr_t", UINTPTR_T "uintptr_t",
        CL_MEM_FENCE_FLAGS "cl_mem_fence_flags", SAMPLER_T "sampler_t", EVENT_T "event_t",
        IMAGE1D_T "image1d_t", IMAGE1D_ARRAY_T "image1d_array_t",
        IMAGE1D_BUFFER_T "image1d_buffer_t", IMAGE2D_T "image2d_t",
        IMAGE2D_ARRAY_T "image2d_array_t", IMAGE3D_T "image3d_t",
        IMAGE2D_DEPTH_T "image2d_depth_t", IMAGE2D_ARRAY_DEPTH_T "image2d_array_depth_t",
        CHAR2 "char2", CHAR3 "char3",
        CHAR4 "char4", CHAR8 "char8", CHAR16 "char16", UCHAR2 "uchar2", UCHAR3 "uchar3",
        UCHAR4 "uchar4", UCHAR8 "uchar8", UCHAR16 "uchar16", SHORT2 "short2", SHORT3 "short3",
        SHORT4 "short4", SHORT8 "short8", SHORT16 "short16", USHORT2 "ushort2", USHORT3 "ushort3",
        USHORT4 "ushort4", USHORT8 "ushort8", USHORT16 "ushort16", INT2 "int2", INT3 "int3",
        INT4 "int4", INT8 "int8", INT16 "int16", UINT2 "uint2", UINT3 "uint3", UINT4 "uint4",
        UINT8 "uint8", UINT16 "uint16", LONG2 "long2", LONG3 "long3", LONG4 "long4", LONG8 "long8",
        LONG16 "long16", ULONG2 "ulong2", ULONG3 "ulong3", ULONG4 "ulong4", ULONG8 "ulong8",
        ULONG16 "ulong16", HALF2 "half2", HALF3 "half3", HALF4 "half4", HALF8 "half8",
        HALF16 "half16", FLOAT2 "float2", FLOAT3 "float3", FLOAT4 "float4", FLOAT8 "float8",
        FLOAT16 "float16", DOUBLE2 "double2", DOUBLE3 "double3", DOUBLE4 "double4",
        DOUBLE8 "double8", DOUBLE16 "double16",
        // The typedefs that OpenCL C 2.0 adds.
        ATOMIC_INT "atomic_int", ATOMIC_UINT "atomic_uint", ATOMIC_LONG "atomic_long",
        ATOMIC_ULONG "atomic_ulong", ATOMIC_FLOAT "atomic_float", ATOMIC_DOUBLE "atomic_double",
        ATOMIC_FLAG "atomic_flag", ATOMIC_SIZE_T "atomic_size_t",
        ATOMIC_PTRDIFF_T "atomic_ptrdiff_t", ATOMIC_INTPTR_T "atomic_intptr_t",
        ATOMIC_UINTPTR_T "atomic_uintptr_t", MEMORY_ORDER "memory_order",
        MEMORY_SCOPE "memory_scope",
        // Those of its features that querk lacks.
        RESERVE_ID_T "reserve_id_t", QUEUE_T "queue_t", CLK_EVENT_T "clk_event_t",
        NDRANGE_T "ndrange_t", KERNEL_ENQUEUE_FLAGS_T "kernel_enqueue_flags_t",
        CLK_PROFILING_INFO "clk_profiling_info",
        // Other identifiers.
        PIPE_KEYWORD "pipe", EMPTY "", DEFINED "defined", VA_ARGS "__VA_ARGS__", VA_OPT "__VA_OPT__",
        // The types that C++ tells apart from `long`, `ulong` and `char`. No token is spelled so.
        LONG_LONG "long long", ULONG_LONG "unsigned long long", SIGNED_CHAR "signed char",
        // The name of every destructor. No token is spelled so either.
        DESTRUCTOR "~destructor",
        // Keywords of OpenCL C as the identifiers that they are in C++. Only `in_cpp` gives them.
        HALF_WORD "half", RESTRICT_WORD "restrict", GLOBAL_WORD "global", LOCAL_WORD "local",
        CONSTANT_WORD "constant", GENERIC_WORD "generic", READ_ONLY_WORD "read_only",
        WRITE_ONLY_WORD "write_only", READ_WRITE_WORD "read_write", KERNEL_WORD "kernel",
        VEC_STEP_WORD "vec_step",
    }
}

/// The identifiers of OpenCL C that are keywords or operators in C++, with what they are there.
/// Every database numbers them in this order, right after the names in [`sym`].
const CPP_WORDS: &[(&str, Name)] = &[
    ("class", sym::CLASS),
    ("typename", sym::TYPENAME),
    ("decltype", sym::DECLTYPE),
    ("constexpr", sym::CONSTEXPR),
    ("explicit", sym::EXPLICIT),
    ("friend", sym::FRIEND),
    ("mutable", sym::MUTABLE),
    ("_Float16", sym::FLOAT16_C),
    ("virtual", sym::VIRTUAL),
    ("namespace", sym::NAMESPACE),
    ("using", sym::USING),
    ("template", sym::TEMPLATE),
    ("operator", sym::OPERATOR),
    ("this", sym::THIS),
    ("nullptr", sym::NULLPTR),
    ("public", sym::PUBLIC),
    ("protected", sym::PROTECTED),
    ("static_cast", sym::STATIC_CAST),
    ("reinterpret_cast", sym::REINTERPRET_CAST),
    ("const_cast", sym::CONST_CAST),
    ("dynamic_cast", sym::DYNAMIC_CAST),
    ("__builtin_bit_cast", sym::BIT_CAST),
    ("noexcept", sym::NOEXCEPT),
    ("new", sym::NEW),
    ("delete", sym::DELETE),
    ("throw", sym::THROW),
    ("try", sym::TRY),
    ("typeid", sym::TYPEID),
    ("static_assert", sym::STATIC_ASSERT_C),
    ("alignas", sym::ALIGNAS_C),
    ("alignof", sym::ALIGNOF_C),
    ("asm", sym::ASM_GNU),
    ("and", sym::AMP_AMP),
    ("or", sym::PIPE_PIPE),
    ("not", sym::BANG),
    ("xor", sym::CARET),
    ("not_eq", sym::NE),
    ("bitand", sym::AMP),
    ("bitor", sym::PIPE),
    ("compl", sym::TILDE),
    ("and_eq", sym::AMP_EQ),
    ("or_eq", sym::PIPE_EQ),
    ("xor_eq", sym::CARET_EQ),
];

impl Name {
    pub fn new(db: &dyn Db, text: &str) -> Name {
        NameTable::of(db).interner().intern(text)
    }

    pub fn text(self, db: &dyn Db) -> &str {
        NameTable::of(db).text(self)
    }

    /// The spelling of a name that is known at compile time.
    #[inline]
    pub(crate) fn predefined_text(self) -> Option<&'static str> {
        PREDEFINED.get(self.index()).or_else(|| self.cpp_word()).map(|&(text, _)| text)
    }

    #[inline]
    fn cpp_word(self) -> Option<&'static (&'static str, Name)> {
        CPP_WORDS.get(self.index().checked_sub(PREDEFINED.len())?)
    }

    /// What the token is in C++, which has other keywords than OpenCL C.
    pub fn in_cpp(self) -> Name {
        match self {
            sym::PRIVATE => sym::PRIVATE_CPP,
            sym::HALF => sym::HALF_WORD,
            sym::RESTRICT => sym::RESTRICT_WORD,
            sym::GLOBAL => sym::GLOBAL_WORD,
            sym::LOCAL => sym::LOCAL_WORD,
            sym::CONSTANT => sym::CONSTANT_WORD,
            sym::GENERIC => sym::GENERIC_WORD,
            sym::READ_ONLY => sym::READ_ONLY_WORD,
            sym::WRITE_ONLY => sym::WRITE_ONLY_WORD,
            sym::READ_WRITE => sym::READ_WRITE_WORD,
            sym::KERNEL => sym::KERNEL_WORD,
            sym::VEC_STEP => sym::VEC_STEP_WORD,
            _ if self.is_word() => self.cpp_word().map_or(self, |&(_, meaning)| meaning),
            _ => self,
        }
    }

    /// It is spelled like another name, which is the one that the lexer gives.
    fn is_cpp_twin(self) -> bool {
        self.is_between(sym::CLASS, sym::TYPEID)
            || self.is_between(sym::HALF_WORD, sym::VEC_STEP_WORD)
    }

    #[inline]
    pub fn class(self) -> TokenClass {
        match self.0 >> INDEX_BITS {
            0 => TokenClass::Word,
            1 => TokenClass::Punctuation,
            2 => TokenClass::Number,
            3 => TokenClass::Char,
            4 => TokenClass::String,
            5 => TokenClass::Stray,
            _ => TokenClass::Parameter,
        }
    }

    #[inline]
    pub(crate) fn is_word(self) -> bool {
        self.0 >> INDEX_BITS == TokenClass::Word as u32
    }

    /// One of the preprocessor's own, which has no spelling in a source.
    #[inline]
    pub(crate) fn is_marker(self) -> bool {
        self.is_between(sym::END, sym::OPEN_COMMENT)
    }

    /// A word that is not a keyword.
    #[inline]
    pub fn is_identifier(self) -> bool {
        (sym::UCHAR.0..1 << INDEX_BITS).contains(&self.0)
    }

    /// A typedef that the language provides, such as `uint` or `float4`.
    #[inline]
    pub fn is_builtin_type(self) -> bool {
        self.is_between(sym::UCHAR, sym::DOUBLE16)
    }

    /// A typedef from OpenCL C 2.0 on, such as `atomic_int`. Before that the name is free.
    #[inline]
    pub fn is_cl2_type(self) -> bool {
        self.is_between(sym::ATOMIC_INT, sym::CLK_PROFILING_INFO)
    }

    /// Every keyword, in all its spellings, and every built-in typedef that querk supports.
    pub fn reserved(is_cl2: bool) -> impl Iterator<Item = Name> {
        let last = if is_cl2 { sym::MEMORY_SCOPE } else { sym::DOUBLE16 };
        let names = PREDEFINED.iter().map(|&(_, name)| name);
        names.filter(move |name| name.is_between(sym::VOID, last) && !name.is_cpp_twin())
    }

    /// Those that are spelled without a leading underscore.
    pub fn cpp_keywords() -> impl Iterator<Item = Name> {
        let words =
            PREDEFINED.iter().filter(|(text, name)| name.is_word() && !text.starts_with('_'));
        words
            .map(|&(_, name)| name)
            .filter(|name| !name.is_identifier() && (name.is_cpp_twin() || name.in_cpp() == *name))
    }

    pub fn is_primitive_keyword(self) -> bool {
        self.is_between(sym::VOID, sym::UNSIGNED) || self == sym::FLOAT16_C
    }

    pub(crate) fn is_specifier_keyword(self) -> bool {
        self.is_between(sym::VOID, sym::VIRTUAL)
    }

    pub(crate) fn is_statement_keyword(self) -> bool {
        self.is_between(sym::IF, sym::ASM_GNU)
    }

    pub(crate) fn is_attribute_keyword(self) -> bool {
        matches!(self, sym::ATTRIBUTE_ALT | sym::ATTRIBUTE_GNU)
    }

    pub(crate) fn is_access_keyword(self) -> bool {
        matches!(self, sym::PUBLIC | sym::PROTECTED | sym::PRIVATE_CPP)
    }

    pub(crate) fn is_typeof_keyword(self) -> bool {
        matches!(self, sym::TYPEOF | sym::TYPEOF_ALT | sym::TYPEOF_GNU | sym::DECLTYPE)
    }

    pub(crate) fn is_tag_keyword(self) -> bool {
        matches!(self, sym::STRUCT | sym::UNION | sym::ENUM | sym::CLASS)
    }

    fn is_between(self, first: Name, last: Name) -> bool {
        (first.0..=last.0).contains(&self.0)
    }

    /// A dense number, for tables.
    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0 & ((1 << INDEX_BITS) - 1)) as usize
    }

    pub(crate) const fn pack(class: TokenClass, index: u32) -> Name {
        Name((class as u32) << INDEX_BITS | index)
    }

    pub(crate) const fn to_bits(self) -> u32 {
        self.0
    }

    pub(crate) const fn from_bits(bits: u32) -> Name {
        Name(bits)
    }
}

pub(crate) fn starts_word(first: char) -> bool {
    first.is_alphabetic() || first == '_' || first == '$'
}

/// Without the database, only a predefined name can show its spelling.
impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.class(), self.predefined_text()) {
            (TokenClass::Parameter, _) => write!(f, "<parameter {}>", self.index()),
            (_, Some(text)) => f.write_str(text),
            (_, None) => write!(f, "<name {}>", self.index()),
        }
    }
}
