//! Reads single-dash flags, as C compilers spell them, from a table that also gives their help.

use std::fmt::Write;
use std::path::Path;

/// Flags that change a `T`, under the headings that the help shows.
pub struct FlagTable<T: 'static>(pub &'static [FlagGroup<T>]);

pub struct FlagGroup<T: 'static> {
    pub heading: &'static str,
    pub flags: &'static [Flag<T>],
}

pub struct Flag<T> {
    /// Spellings that mean the same.
    names: &'static [&'static str],
    form: FlagForm<T>,
    /// How the help shows the value, with what separates it from the name.
    value: &'static str,
    /// The help leaves out a flag for which this is empty.
    help: &'static str,
}

enum FlagForm<T> {
    Plain(fn(&mut T)),
    Switch(fn(&mut T, bool)),
    Joined(Setter<T>),
    Valued(Setter<T>),
}

/// Takes a value, and the folder at which a relative path starts. A wrong value gives a description
/// of the right ones.
type Setter<T> = fn(&mut T, &str, &Path) -> Result<(), &'static str>;

type Names = &'static [&'static str];

impl<T> Flag<T> {
    /// A flag with no value, such as `-w`.
    pub const fn plain(names: Names, help: &'static str, set: fn(&mut T)) -> Self {
        Flag { names, form: FlagForm::Plain(set), value: "", help }
    }

    /// A flag that is on or off, such as `-fp64` and `-fp64=0`.
    pub const fn switch(names: Names, help: &'static str, set: fn(&mut T, bool)) -> Self {
        Flag { names, form: FlagForm::Switch(set), value: "[=0]", help }
    }

    /// A flag whose value is the rest of its word or else the next word: `-DN=4` or `-D N=4`.
    pub const fn joined(
        names: Names,
        value: &'static str,
        help: &'static str,
        set: Setter<T>,
    ) -> Self {
        Flag { names, form: FlagForm::Joined(set), value, help }
    }

    /// A flag whose value follows `=` or else is the next word: `-arch=spir` or `-arch spir`.
    pub const fn valued(
        names: Names,
        value: &'static str,
        help: &'static str,
        set: Setter<T>,
    ) -> Self {
        Flag { names, form: FlagForm::Valued(set), value, help }
    }

    /// If `word` is this flag, the name that it uses and the value that it holds.
    fn read<'a>(&self, word: &'a str) -> Option<(&'static str, Option<&'a str>)> {
        self.names.iter().find_map(|&name| match (word.strip_prefix(name)?, &self.form) {
            ("", _) => Some((name, None)),
            (_, FlagForm::Plain(_)) => None,
            (rest, FlagForm::Joined(_)) => Some((name, Some(rest))),
            (rest, FlagForm::Switch(_) | FlagForm::Valued(_)) => {
                Some((name, Some(rest.strip_prefix('=')?)))
            }
        })
    }
}

impl<T> FlagTable<T> {
    fn find<'a>(&self, word: &'a str) -> Option<(&Flag<T>, &'static str, Option<&'a str>)> {
        let mut flags = self.0.iter().flat_map(|group| group.flags);
        flags.find_map(|flag| flag.read(word).map(|(name, value)| (flag, name, value)))
    }

    /// Whether `word` is one of these flags, whatever its value.
    pub fn has(&self, word: &str) -> bool {
        self.find(word).is_some()
    }

    /// Whether `word` is one of these flags, and its value is the next word.
    pub fn takes_next_word(&self, word: &str) -> bool {
        self.find(word).is_some_and(|(flag, _, value)| {
            value.is_none() && matches!(flag.form, FlagForm::Joined(_) | FlagForm::Valued(_))
        })
    }

    /// Applies the flag `word`, whose value may be the first of the `later` words.
    pub fn apply(
        &self,
        target: &mut T,
        word: &str,
        later: &mut impl Iterator<Item = impl AsRef<str>>,
        base_dir: &Path,
    ) -> Result<(), FlagError> {
        let unknown = || FlagError::Unknown(word.to_owned());
        let (flag, name, value) = self.find(word).ok_or_else(unknown)?;
        match flag.form {
            FlagForm::Plain(set) => set(target),
            FlagForm::Switch(set) => set(target, boolean(word).ok_or_else(unknown)?.1),
            FlagForm::Joined(set) | FlagForm::Valued(set) => {
                let next = value.is_none().then(|| later.next()).flatten();
                let value = value.or(next.as_ref().map(AsRef::as_ref));
                let value = value.ok_or(FlagError::MissingValue(name))?;
                set(target, value, base_dir).map_err(|expected| FlagError::InvalidValue {
                    flag: name,
                    value: value.to_owned(),
                    expected,
                })?;
            }
        }
        Ok(())
    }

    /// A paragraph for each group, with a line for each flag.
    pub fn help(&self) -> String {
        self.help_without(&[])
    }

    /// The same, without the flags that have these names.
    pub fn help_without(&self, hidden: &[&str]) -> String {
        /// Most flags fit in this, which leaves room for a sentence within 100 columns.
        const WIDTH: usize = 28;
        let mut text = String::new();
        for FlagGroup { heading, flags } in self.0 {
            _ = writeln!(text, "{heading}:");
            let is_hidden = |flag: &Flag<T>| flag.names.iter().any(|name| hidden.contains(name));
            for flag in flags.iter().filter(|flag| !flag.help.is_empty() && !is_hidden(flag)) {
                let usage = flag.names.join(", ") + flag.value;
                _ = match usage.len() <= WIDTH {
                    true => writeln!(text, "  {usage:WIDTH$}  {}", flag.help),
                    false => writeln!(text, "  {usage}\n  {:WIDTH$}  {}", "", flag.help),
                };
            }
            text.push('\n');
        }
        text.trim_end().to_owned()
    }
}

/// A switch's name, and whether it is turned on: `-fp64`, `-fp64=0` or `-fp64=true`.
pub fn boolean(word: &str) -> Option<(&str, bool)> {
    match word.split_once('=') {
        None => Some((word, true)),
        Some((name, "1" | "true" | "True" | "TRUE")) => Some((name, true)),
        Some((name, "0" | "false" | "False" | "FALSE")) => Some((name, false)),
        Some(_) => None,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlagError {
    #[error("unknown flag `{0}`")]
    Unknown(String),
    #[error("`{0}` needs a value")]
    MissingValue(&'static str),
    #[error("`{value}` is not a value of `{flag}`; expected {expected}")]
    InvalidValue { flag: &'static str, value: String, expected: &'static str },
    #[error("`{flag}` {reason}")]
    Conflict { flag: &'static str, reason: &'static str },
}

impl FlagError {
    /// Whether `word`, one of those that were read, is at fault.
    pub fn is_about(&self, word: &str) -> bool {
        match self {
            FlagError::Unknown(flag) => word == flag,
            FlagError::MissingValue(flag) => word == *flag,
            FlagError::InvalidValue { flag, value, .. } => {
                word == value || word.starts_with(flag) && word.ends_with(value)
            }
            FlagError::Conflict { flag, .. } => word.starts_with(flag),
        }
    }
}
