//! The built-ins' signatures as people read them: one for each family, not for each overload.

use querk_base::{Db, LanguageOptions};
use querk_syntax::Name;

use super::table::{Family, NUMBERS};
use super::{Conversion, Profile, cast_space, images, lanes_for, overloads};
use crate::types::{LANE_COUNTS, Scalar, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuiltinForm {
    pub result: String,
    pub params: Vec<String>,
    /// What the letters in the types stand for, in sentences. Empty if there are none.
    pub legend: String,
}

const LETTERS: [(&str, &str); 7] = [
    ("A", "its atomic type"),
    ("S", "its element"),
    ("I", "as many `int`s"),
    ("U", "as many unsigned integers of that width"),
    ("G", "as many signed integers of that width"),
    ("W", "as many integers of twice that width"),
    ("R", "`int` for a scalar, and otherwise as many signed integers of that width"),
];

/// Every way to call `name`, and none if it is not a built-in.
pub fn forms(db: &dyn Db, name: Name, options: &LanguageOptions) -> Vec<BuiltinForm> {
    let (text, profile) = (name.text(db), Profile::new(options));
    let form = |result: &dyn ToString, params: &[&str], legend: &str| BuiltinForm {
        result: result.to_string(),
        params: params.iter().map(|&param| param.to_owned()).collect(),
        legend: legend.to_owned(),
    };
    if text == "printf" {
        return vec![form(&"int", &["constant char*", "..."], "")];
    }
    if let Some(target) = text.strip_prefix("as_").and_then(Type::from_name) {
        let legend =
            format!("`T` is any scalar or vector with the size of `{}`.", target.display(db));
        return vec![form(&target.display(db), &["T"], &legend)];
    }
    if let Some(space) = cast_space(text).filter(|_| profile.generic_space) {
        return vec![form(&format!("{} T*", space.spelling()), &["T*"], "`T` is any type.")];
    }
    if overloads(db, name, options).is_empty() {
        return Vec::new();
    }
    if let Some(Conversion { target, .. }) = Conversion::parse(text) {
        let lanes = target.numeric().map_or(1, |(_, lanes)| lanes);
        return vec![form(
            &target.display(db),
            &["T"],
            &format!("{}.", profile.legend(NUMBERS, &[lanes])),
        )];
    }

    let images =
        images::shapes(db, text, profile).into_iter().map(|(params, result)| BuiltinForm {
            params: params.iter().map(|param| param.display(db).to_string()).collect(),
            ..form(&result.display(db), &[], "")
        });
    let families =
        profile.families().flat_map(|family| profile.forms(db, family, lanes_for(family, text)));
    images.chain(families).collect()
}

/// "a", "a or b", "a, b or c".
fn alternatives(mut words: Vec<String>) -> String {
    let last = words.pop().unwrap_or_default();
    if words.is_empty() { last } else { format!("{} or {last}", words.join(", ")) }
}

impl Profile {
    fn forms(self, db: &dyn Db, family: &Family, lanes: &[u8]) -> Vec<BuiltinForm> {
        if lanes.is_empty() {
            return Vec::new();
        }
        let word = |word: &str| match (word, family.elements, lanes) {
            ("size", ..) => "size_t".to_owned(),
            ("order" | "scope", ..) => format!("memory_{word}"),
            ("event", ..) => "event_t".to_owned(),
            (_, &[element], &[lanes]) => {
                self.resolve(db, word, element, lanes).display(db).to_string()
            }
            ("T2" | "T4" | "T8" | "T16", ..) => word.replace('T', "S"),
            _ => word.to_owned(),
        };
        let param = |param: &str| match param.split_once('*') {
            Some((prefix, pointee)) => format!("{}{}*", qualifiers(prefix), word(pointee)),
            None => word(param),
        };

        let mut legend = String::new();
        if family.elements.len() > 1 || lanes.len() > 1 {
            legend = self.legend(family.elements, lanes);
            for (letter, meaning) in LETTERS {
                let is_sized_element = letter == "S" && family.signatures.contains("T2");
                if family.signatures.contains(letter) || is_sized_element {
                    legend += &format!("; `{letter}` is {meaning}");
                }
            }
            legend.push('.');
        }
        let signatures = family.signatures.split(' ').filter_map(|it| it.split_once('('));
        let forms = signatures.map(|(result, params)| BuiltinForm {
            result: word(result),
            params: params.trim_end_matches(')').split_terminator(',').map(param).collect(),
            legend: legend.clone(),
        });
        forms.collect()
    }

    fn legend(self, elements: &[Scalar], lanes: &[u8]) -> String {
        let elements = match elements {
            _ if elements == NUMBERS => "any integer or floating-point type".to_owned(),
            _ if elements == &NUMBERS[..8] => "any integer type".to_owned(),
            _ => {
                let offered = elements.iter().filter(|&&element| self.has(element));
                alternatives(offered.map(|element| format!("`{}`", element.name())).collect())
            }
        };
        let counts = |lanes: &[u8]| alternatives(lanes.iter().map(u8::to_string).collect());
        match lanes {
            [1] => format!("`T` is {elements}"),
            _ if lanes == LANE_COUNTS => format!("`T` is {elements}, or a vector of it"),
            [1, rest @ ..] => format!("`T` is {elements}, or a vector of {}", counts(rest)),
            _ => format!("`T` is a vector of {}, of {elements}", counts(lanes)),
        }
    }
}

/// A pointer that may be in any address space that suits it names none.
fn qualifiers(prefix: &str) -> String {
    let space = match prefix.trim_start_matches(['K', 'V']) {
        "g" => "global ",
        "l" => "local ",
        "gl" => "global|local ",
        _ => "",
    };
    let qualifier = match prefix.as_bytes()[0] {
        b'K' => "const ",
        b'V' => "volatile ",
        _ => "",
    };
    format!("{qualifier}{space}")
}
