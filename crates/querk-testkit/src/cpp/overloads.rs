//! Overloads, conversions and templates. Each question is asked within a substitution, so that any
//! call makes a valid program, and one that is ambiguous or suits nothing has an answer too.

use fastrand::Rng;

use super::Section;
use crate::generate::choose;

const SETS: usize = 3;
const CALLS_PER_SET: usize = 6;
const OPERATIONS: usize = 5;

/// `Code` gives a number that tells types apart.
const PRELUDE: &str = "\
enum Plain { PLAIN = 2 };
enum Narrow : short { NARROW = 3 };
enum class Scoped { SCOPED };
struct Base { int base = 1; };
struct Side { int side = 2; };
struct Middle : Side, Base {};
struct Leaf : Middle {};
struct FromInt { __device__ FromInt(int) {} };
struct FromBase { __device__ FromBase(const Base &) {} __device__ explicit FromBase(long) {} };
struct ToShort { __device__ operator short() const { return 4; } };
struct ToTwo { __device__ operator int() { return 5; } __device__ operator double() { return 6.5; } };
struct ToLeaf { Leaf leaf; __device__ operator Leaf &() { return leaf; } };
struct ToBool { __device__ explicit operator bool() const { return true; } };
template <class T> struct Box {};
struct Boxed : Box<int> {};
template <class A, class B> struct Two {};

template <class T> struct Code { static constexpr unsigned value = 1; };
#define CODE(number, ...) template <> struct Code<__VA_ARGS__> { static constexpr unsigned value = number; };
CODE(2, bool) CODE(3, char) CODE(4, short) CODE(5, int) CODE(6, unsigned) CODE(7, long) CODE(8, unsigned long)
CODE(9, long long) CODE(10, float) CODE(11, double) CODE(12, Base) CODE(13, Middle) CODE(14, Leaf) CODE(15, Plain)
CODE(16, Narrow) CODE(17, void) CODE(18, unsigned char) CODE(19, unsigned long long)
#define DERIVED(number, Pattern) template <class T> struct Code<Pattern> { static constexpr unsigned value = Code<T>::value * 10 + number; };
DERIVED(1, const T) DERIVED(2, T *) DERIVED(3, T &) DERIVED(4, T &&) DERIVED(5, Box<T>)
template <class T, int N> struct Code<T (&)[N]> { static constexpr unsigned value = Code<T>::value * 10 + 6; };
template <unsigned N> struct Answer { static constexpr unsigned value = N; };
";

const VARIABLES: &str = "\
    int number = n, row[2] = {};
    const int fixed = n;
    int *pointer = &number;
    short little = 3;
    Base base;
    Leaf leaf;
    const Middle middle{};
    ToTwo two;
    ToLeaf holder;
    Box<int> box;
";

const NUMBERS: &[&str] = &[
    "true",
    "'a'",
    "(unsigned char)200",
    "little",
    "number",
    "fixed",
    "std::move(number)",
    "7",
    "7u",
    "7l",
    "7ul",
    "7ll",
    "1.5f",
    "2.5",
    "PLAIN",
    "NARROW",
    "ToShort()",
    "two",
];

const OTHER_ARGUMENTS: &[&str] = &[
    "Scoped::SCOPED",
    "nullptr",
    "pointer",
    "&fixed",
    "&pointer",
    "row",
    "base",
    "leaf",
    "middle",
    "Leaf()",
    "&leaf",
    "&middle",
    "std::move(middle)",
    "holder",
    "ToBool()",
    "box",
    "Boxed()",
    "Box<int *>()",
    "Two<int, int>()",
    "Two<int, char *>()",
];

/// Parameters that compete for the same arguments are listed together. `T` and `U` are deduced.
const FAMILIES: &[&[&str]] = &[
    &[
        "bool",
        "char",
        "short",
        "int",
        "unsigned",
        "long",
        "long long",
        "float",
        "double",
        "Plain",
        "FromInt",
        "T",
    ],
    &[
        "int &",
        "const int &",
        "int &&",
        "const int &&",
        "const long &",
        "double &&",
        "T &",
        "const T &",
        "T &&",
        "int",
    ],
    &[
        "int *",
        "const int *",
        "void *",
        "const void *",
        "bool",
        "T *",
        "const T *",
        "T **",
        "T",
        "T &",
        "const int *const *",
    ],
    &[
        "Base",
        "Base &",
        "const Base &",
        "Base &&",
        "Middle",
        "const Middle &",
        "Middle &&",
        "Side &",
        "Leaf &",
        "FromBase",
        "const T &",
    ],
    &[
        "Base *",
        "const Base *",
        "Middle *",
        "const Side *",
        "const void *",
        "bool",
        "T *",
        "const Leaf *",
    ],
    &[
        "Box<T>",
        "const Box<T> &",
        "Box<T *>",
        "Box<int>",
        "Two<T, U>",
        "Two<T, T>",
        "Two<T, U *>",
        "T",
        "T &&",
        "const T &",
    ],
];

const OPERATORS: &[&str] = &[
    "@ + @",
    "@ * @",
    "@ / @",
    "@ & @",
    "@ < @",
    "@ == @",
    "@ && @",
    "number ? @ : @",
    "-@, @",
    "@ << !@",
];

pub(super) fn section(rng: &mut Rng) -> Section {
    let mut section =
        Section { declarations: PRELUDE.to_owned(), statements: VARIABLES.to_owned() };
    for set in 0..SETS {
        overload_set(rng, &format!("f{set}"), &mut section);
    }
    for nth in 0..OPERATIONS {
        operation(rng, &format!("op{nth}"), &mut section);
    }
    section
}

fn argument(rng: &mut Rng) -> &'static str {
    let arguments = choose(rng, &[NUMBERS, OTHER_ARGUMENTS]);
    choose(rng, arguments)
}

/// Each overload's result says which it is, and what it has deduced.
fn overload_set(rng: &mut Rng, name: &str, section: &mut Section) {
    let families: Vec<&[&str]> =
        (0..choose(rng, &[1, 1, 2])).map(|_| choose(rng, FAMILIES)).collect();
    let mut signatures: Vec<String> = Vec::new();
    for nth in 1..=rng.usize(2..=5) {
        let parameters: Vec<&str> = families.iter().map(|family| choose(rng, family)).collect();
        let signature = parameters.join(", ");
        if signatures.contains(&signature) {
            continue;
        }
        let words: Vec<&str> = signature.split(|it: char| !it.is_alphabetic()).collect();
        let (head, deduced) = match (words.contains(&"T"), words.contains(&"U")) {
            (_, true) => {
                ("template <class T, class U> ", " + 10 * Code<T>::value + Code<U>::value")
            }
            (true, _) => ("template <class T> ", " + 10 * Code<T>::value"),
            _ => ("", ""),
        };
        section.declarations +=
            &format!("{head}__device__ Answer<{nth}{deduced}> {name}({signature});\n");
        signatures.push(signature);
    }
    section.declarations += &format!(
        "template <class... As> __device__ auto ask_{name}(int, As &&...as) -> decltype({name}(std::forward<As>(as)...)) {{ return {{}}; }}
template <class... As> __device__ Answer<0> ask_{name}(long, As &&...) {{ return {{}}; }}\n"
    );
    for _ in 0..CALLS_PER_SET {
        let arguments: Vec<&str> = families.iter().map(|_| argument(rng)).collect();
        section.statements += &format!(
            "    note(ask_{name}(0, {}).value); // {}\n",
            arguments.join(", "),
            signatures.join(" | ")
        );
    }
}

/// An operator of the language on any two operands: whether it is allowed, and its type.
fn operation(rng: &mut Rng, name: &str, section: &mut Section) {
    let form = choose(rng, OPERATORS);
    let expression =
        form.replacen('@', "std::forward<A>(a)", 1).replacen('@', "std::forward<B>(b)", 1);
    section.declarations += &format!(
        "template <class A, class B> __device__ auto {name}(int number, A &&a, B &&b) -> decltype((void)({expression}), 0) {{
    using Result = decltype(({expression}));
    if constexpr (std::is_arithmetic_v<std::decay_t<Result>>) note((long long)(({expression}) * 4.0));
    return Code<Result>::value;
}}
template <class A, class B> __device__ int {name}(long, A &&, B &&) {{ return 0; }}\n"
    );
    let [left, right] =
        [(); 2].map(|()| if rng.bool() { choose(rng, NUMBERS) } else { argument(rng) });
    // Compilers differ on an xvalue of a class that meets a `const` lvalue of its base.
    let [left, right] =
        [left, right].map(|it| if it == "middle" && form.contains('?') { "leaf" } else { it });
    // Unrelated objects have no order.
    let right = if form == "@ < @" && !NUMBERS.contains(&left) { left } else { right };
    section.statements += &format!("    note({name}(n, {left}, {right})); // {form}\n");
}
