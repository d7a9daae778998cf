//! Classes with bases, members, bit-fields and virtual functions: where each part is, and what it holds.

use fastrand::Rng;

use super::Section;
use crate::generate::choose;

const CLASSES: usize = 5;

/// With the width of each.
const INTEGERS: [(&str, u32); 9] = [
    ("bool", 1),
    ("char", 8),
    ("unsigned char", 8),
    ("short", 16),
    ("unsigned short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("long long", 64),
    ("unsigned long", 64),
];

#[derive(Default)]
struct Class {
    bases: Vec<usize>,
    /// Its bases, theirs and so on, as often as each occurs.
    ancestors: Vec<usize>,
    members: Vec<Member>,
    has_virtual_function: bool,
    /// One of its parts has virtual functions. Packing would give that part's constructor a misaligned `this`.
    has_dynamic_part: bool,
}

struct Member {
    name: String,
    kind: MemberKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum MemberKind {
    Integer,
    BitField,
    Other,
}

impl Class {
    fn holds_table(&self) -> bool {
        self.has_virtual_function || self.has_dynamic_part
    }

    fn has_once(&self, base: usize) -> bool {
        self.ancestors.iter().filter(|&&it| it == base).count() == 1
    }
}

pub(super) fn section(rng: &mut Rng) -> Section {
    let (mut section, mut classes) = (Section::default(), Vec::new());
    for _ in 0..CLASSES {
        let class = define(rng, &classes, &mut section.declarations);
        classes.push(class);
        section.statements += &exercise(rng, &classes);
    }
    section
}

fn define(rng: &mut Rng, earlier: &[Class], text: &mut String) -> Class {
    let (index, mut class) = (earlier.len(), Class::default());
    class.bases = (0..index).filter(|_| rng.u8(..3) == 0).collect();
    rng.shuffle(&mut class.bases);
    class.ancestors = class
        .bases
        .iter()
        .flat_map(|&it| earlier[it].ancestors.iter().copied().chain([it]))
        .collect();
    let mut body = match rng.u8(..6) {
        0 => format!("    __device__ C{index}() {{}}\n"),
        1 => format!("    __device__ ~C{index}() {{}}\n"),
        _ => String::new(),
    };
    class.has_virtual_function = rng.u8(..5) == 0;
    if class.has_virtual_function {
        body += &format!(
            "    __device__ virtual int at(void *whole) {{ return {index}000 + ((char *)this - (char *)whole); }}\n"
        );
    }
    for nth in 0..choose(rng, &[0, 0, 1, 2, 3, 5]) {
        let (name, (ty, width)) = (format!("m{index}_{nth}"), choose(rng, &INTEGERS));
        let (declaration, kind) = match rng.u8(..10) {
            0 if index > 0 => {
                let (len, member) = (choose(rng, &["", "", "[2]"]), rng.usize(..index));
                class.has_dynamic_part |= earlier[member].holds_table();
                (format!("C{member} {name}{len}"), MemberKind::Other)
            }
            1 => {
                body += &format!("    {ty} : {};\n", choose(rng, &[0, 1, width]));
                continue;
            }
            2..6 => (format!("{ty} {name} : {}", rng.u32(1..=width)), MemberKind::BitField),
            _ => (format!("{ty} {name}"), MemberKind::Integer),
        };
        let attribute = match rng.u8(..24) {
            0 => " __attribute__((aligned(4)))",
            1 if kind != MemberKind::Other => " __attribute__((packed))",
            _ => "",
        };
        body += &format!("    {declaration}{attribute};\n");
        class.members.push(Member { name, kind });
    }
    let bases: Vec<String> = class.bases.iter().map(|it| format!("C{it}")).collect();
    let bases = if bases.is_empty() { String::new() } else { format!(" : {}", bases.join(", ")) };
    class.has_dynamic_part |= class.bases.iter().any(|&it| earlier[it].holds_table());
    let attribute = match rng.u8(..8) {
        0 => "alignas(16) ",
        1 if !class.has_dynamic_part => "__attribute__((packed)) ",
        _ => "",
    };
    let definition = format!("struct {attribute}C{index}{bases} {{\n{body}}};\n");
    *text += &match rng.u8(..10) {
        0 if !class.has_dynamic_part => format!(
            "#pragma pack(push, {})\n{definition}#pragma pack(pop)\n",
            choose(rng, &[1, 2, 4])
        ),
        _ => definition,
    };
    class
}

/// The statements for the last class.
fn exercise(rng: &mut Rng, classes: &[Class]) -> String {
    let (index, class) = (classes.len() - 1, &classes[classes.len() - 1]);
    let mut lines = vec![
        format!("C{index} object;"),
        format!("note(sizeof object * 100 + alignof(C{index}));"),
    ];
    let bases: Vec<usize> = (0..index).filter(|&it| class.has_once(it)).collect();
    for base in &bases {
        lines.push(format!("note((char *)static_cast<C{base} *>(&object) - (char *)&object);"));
        lines.push(format!(
            "note(&static_cast<C{index} &>(static_cast<C{base} &>(object)) == &object);"
        ));
    }
    for base in bases.iter().filter(|&&it| classes[it].has_virtual_function) {
        lines.push(format!("note(static_cast<C{base} &>(object).at(&object));"));
    }
    let members: Vec<&Member> =
        bases.iter().chain([&index]).flat_map(|&it| &classes[it].members).collect();
    for Member { name, .. } in members.iter().filter(|it| it.kind != MemberKind::BitField) {
        lines.push(format!("note((char *)&object.{name} - (char *)&object);"));
    }
    // The bytes show where each bit-field is, and that a write leaves all others alone.
    lines.push(
        "for (unsigned at = 0; at < sizeof object; at++) ((unsigned char *)&object)[at] = 0;"
            .to_owned(),
    );
    let numbers: Vec<&str> =
        members.iter().filter(|it| it.kind != MemberKind::Other).map(|it| &it.name[..]).collect();
    for name in &numbers {
        lines.push(format!("note(object.{name} = {}ull * n);", rng.u64(..)));
        let change = choose(rng, &["^= n", "+= 77ull", "/= -3", ">>= 1", "|= 6", "%= n"]);
        lines.push(format!("note(object.{name} {change});"));
    }
    lines.push("unsigned hash = 0;".to_owned());
    lines.push("for (unsigned at = 0; at < sizeof object; at++) hash = hash * 31 + ((unsigned char *)&object)[at];".to_owned());
    lines.push(format!("note(hash);\n        const C{index} copy = object;"));
    for name in &numbers {
        lines.push(format!(
            "note(copy.{name} / 7 + (copy.{name} >> 1 > -1) + sizeof(+copy.{name}));"
        ));
    }
    format!("    {{\n        {}\n    }}\n", lines.join("\n        "))
}
