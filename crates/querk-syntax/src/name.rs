//! Spellings interned for the whole process, so that a token is one integer.
//!
//! Numbers are handed out in order of first use, which differs between runs: compare and hash
//! names, but never order output by them.

use std::fmt;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

/// The spelling of an identifier, keyword, literal or punctuator.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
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
            use super::{Class, Name, Predefined};
            $($(pub const $constant: Name = Name::pack(Class::$class, Predefined::$constant as u32);)*)*
        }

        static PREDEFINED: &[(&str, Name)] = &[$($(($text, sym::$constant),)*)*];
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
        // Keywords of OpenCL C as the identifiers that they are in C++. Only `in_cpp` gives them.
        HALF_WORD "half", RESTRICT_WORD "restrict", GLOBAL_WORD "global", LOCAL_WORD "local",
        CONSTANT_WORD "constant", GENERIC_WORD "generic", READ_ONLY_WORD "read_only",
        WRITE_ONLY_WORD "write_only", READ_WRITE_WORD "read_write", KERNEL_WORD "kernel",
        VEC_STEP_WORD "vec_step",
    }
}

/// Spellings by index, in chunks that double in size, so that reading one takes no lock.
static SPELLINGS: [OnceLock<Box<[OnceLock<&str>]>>; INDEX_BITS as usize] =
    [const { OnceLock::new() }; INDEX_BITS as usize];

static INTERNER: LazyLock<Mutex<FxHashMap<&str, Name>>> = LazyLock::new(|| {
    let mut names = FxHashMap::with_capacity_and_hasher(2 * PREDEFINED.len(), Default::default());
    names.extend(PREDEFINED.iter().copied().filter(|(_, name)| !name.is_cpp_twin()));
    Mutex::new(names)
});

/// How many predefined names the interner leaves out.
const CPP_TWINS: usize =
    (sym::TYPEID.0 - sym::CLASS.0 + 1 + sym::VEC_STEP_WORD.0 - sym::HALF_WORD.0 + 1) as usize;

static CPP_MEANINGS: LazyLock<FxHashMap<Name, Name>> = LazyLock::new(|| {
    let twins = PREDEFINED.iter().copied().filter(|(_, name)| name.is_cpp_twin());
    let synonyms = [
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
    twins.chain(synonyms).map(|(text, meaning)| (Name::new(text), meaning)).collect()
});

fn spelling_slot(index: usize) -> &'static OnceLock<&'static str> {
    const FIRST_CHUNK: usize = 256;
    let position = index - PREDEFINED.len() + FIRST_CHUNK;
    let chunk_len = 1 << position.ilog2();
    let chunk = SPELLINGS[(position.ilog2() - FIRST_CHUNK.ilog2()) as usize]
        .get_or_init(|| (0..chunk_len).map(|_| OnceLock::new()).collect());
    &chunk[position - chunk_len]
}

impl Name {
    pub fn new(text: &str) -> Name {
        let mut names = INTERNER.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&name) = names.get(text) {
            return name;
        }
        let index = names.len() + CPP_TWINS;
        assert!(index < 1 << INDEX_BITS, "more distinct spellings than a token can number");
        let name = Name::pack(classify(text), index as u32);
        let spelling = *spelling_slot(index).get_or_init(|| Box::leak(text.into()));
        names.insert(spelling, name);
        name
    }

    pub fn as_str(self) -> &'static str {
        match PREDEFINED.get(self.index()) {
            Some(&(text, _)) => text,
            None => spelling_slot(self.index()).get().expect("a name is stored before it is used"),
        }
    }

    /// What the token is in C++, which has other keywords than OpenCL C.
    pub fn in_cpp(self) -> Name {
        match self.class() {
            Class::Word => CPP_MEANINGS.get(&self).copied().unwrap_or(self),
            _ => self,
        }
    }

    /// It is spelled like another name, which is the one that the lexer gives.
    fn is_cpp_twin(self) -> bool {
        self.is_between(sym::CLASS, sym::TYPEID)
            || self.is_between(sym::HALF_WORD, sym::VEC_STEP_WORD)
    }

    #[inline]
    pub fn class(self) -> Class {
        match self.0 >> INDEX_BITS {
            0 => Class::Word,
            1 => Class::Punctuation,
            2 => Class::Number,
            3 => Class::Char,
            4 => Class::String,
            5 => Class::Stray,
            _ => Class::Parameter,
        }
    }

    #[inline]
    pub(crate) fn is_word(self) -> bool {
        self.0 >> INDEX_BITS == Class::Word as u32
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

    pub(crate) const fn pack(class: Class, index: u32) -> Name {
        Name((class as u32) << INDEX_BITS | index)
    }

    pub(crate) const fn to_bits(self) -> u32 {
        self.0
    }

    pub(crate) const fn from_bits(bits: u32) -> Name {
        Name(bits)
    }
}

/// Every punctuator is predefined, so only the other classes get here.
fn classify(text: &str) -> Class {
    match text.as_bytes() {
        [b'0'..=b'9' | b'.', ..] => Class::Number,
        [b'\'', _, ..] => Class::Char,
        [b'"', _, ..] => Class::String,
        _ if text.starts_with(starts_word) => Class::Word,
        _ => Class::Stray,
    }
}

pub(crate) fn starts_word(first: char) -> bool {
    first.is_alphabetic() || first == '_' || first == '$'
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class() {
            Class::Parameter => write!(f, "<parameter {}>", self.index()),
            _ => f.write_str(self.as_str()),
        }
    }
}
