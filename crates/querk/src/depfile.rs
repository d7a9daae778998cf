//! `-MD` and its kin: a rule that tells Make or Ninja which files an output was made from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use querk_base::{Flag, FlagGroup, FlagTable, Options, normalize};

use crate::Failure;
use crate::output::{Replaced, collide, write_output};

#[derive(Default, PartialEq)]
pub(crate) struct Depfile {
    is_wanted: bool,
    path: Option<PathBuf>,
    /// As the rule spells them.
    targets: Vec<Vec<u8>>,
    /// Without these, Make stops at a header that has been deleted.
    has_header_rules: bool,
}

impl Depfile {
    pub(crate) const FLAGS: FlagTable<Depfile> = FlagTable(&[FlagGroup {
        heading: "Flags for Make and Ninja",
        flags: &[
            Flag::plain(
                &["-MD", "-MMD"],
                "Also write a depfile, named as the output but with .d",
                |it| it.is_wanted = true,
            ),
            Flag::joined(&["-MF"], " FILE", "Where the depfile goes", |it, path, _| {
                it.path = Some(non_empty(path)?.into());
                Ok(())
            }),
            Flag::joined(
                &["-MT"],
                " TARGET",
                "The rule's target, if not the output",
                |it, name, _| {
                    it.targets.push(non_empty(name)?.into());
                    Ok(())
                },
            ),
            Flag::joined(&["-MQ"], " TARGET", "The same, escaped for Make", |it, name, _| {
                let target = escaped(Path::new(non_empty(name)?));
                it.targets.push(target.map_err(|_| "a name with no line break")?);
                Ok(())
            }),
            Flag::plain(&["-MP"], "Add an empty rule for each header", |it| {
                it.has_header_rules = true;
            }),
        ],
    }]);

    /// The depfile that these flags ask for, and the flags that are about something else.
    pub(crate) fn from_flags(flags: &[String]) -> Result<(Option<Depfile>, Vec<String>), Failure> {
        let (mut depfile, mut others) = (Depfile::default(), Vec::new());
        let mut words = flags.iter();
        while let Some(word) = words.next() {
            if Depfile::FLAGS.has(word) {
                Depfile::FLAGS.apply(&mut depfile, word, &mut words, Path::new(""))?;
            } else {
                let value = Options::FLAGS.takes_next_word(word).then(|| words.next()).flatten();
                others.extend([word].into_iter().chain(value).cloned());
            }
        }
        Ok((depfile.if_wanted()?, others))
    }

    /// Call it after the last flag.
    pub(crate) fn if_wanted(self) -> Result<Option<Depfile>, Failure> {
        if !self.is_wanted && self != Depfile::default() {
            return Err(Failure::Usage("`-MF`, `-MT`, `-MQ` and `-MP` need `-MD`".to_owned()));
        }
        Ok(self.is_wanted.then_some(self))
    }

    pub(crate) fn has_path(&self) -> bool {
        self.path.is_some()
    }

    pub(crate) fn path_for(&self, output: &Path) -> PathBuf {
        self.path.clone().unwrap_or_else(|| output.with_extension("d"))
    }

    /// Call it before writing `output`: a new output beside an old rule would pass for up to date
    /// when a header that only it includes is edited. `headers` may repeat any file.
    pub(crate) fn write(
        &self,
        output: &Path,
        roots: &[&PathBuf],
        headers: &[PathBuf],
    ) -> Result<(), Failure> {
        let mut files: Vec<PathBuf> = roots.iter().map(|root| normalize(root)).collect();
        let mut seen: HashSet<PathBuf> = files.iter().cloned().collect();
        files.extend(headers.iter().filter(|&header| seen.insert(header.clone())).cloned());

        let path = self.path_for(output);
        if collide(&path, output) || Replaced::new([&path]).spare(&files).is_err() {
            let path = path.display();
            return Err(Failure::Usage(format!("the depfile `{path}` is also an input or output")));
        }
        let names = files.iter().map(|file| escaped(file)).collect::<Result<Vec<_>, _>>()?;
        let mut text =
            if self.targets.is_empty() { escaped(output)? } else { self.targets.join(&b' ') };
        text.push(b':');
        for name in &names {
            text.extend([b" \\\n  ", &name[..]].concat());
        }
        text.push(b'\n');
        if self.has_header_rules {
            for name in &names[roots.len()..] {
                text.extend([name, &b":\n"[..]].concat());
            }
        }
        write_output(&path, &text)
    }
}

fn non_empty(name: &str) -> Result<&str, &'static str> {
    if name.is_empty() { Err("a name") } else { Ok(name) }
}

/// As gcc escapes a name, and colons too, which Make would take for the end of the targets.
fn escaped(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut text = Vec::new();
    let mut backslashes = 0;
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' => {
                return Err(Failure::Input(format!(
                    "a depfile cannot hold the line break in {path:?}"
                )));
            }
            // Backslashes stand for themselves, but for those just before a blank.
            b' ' | b'\t' => text.extend(std::iter::repeat_n(b'\\', backslashes + 1)),
            b'#' | b':' => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    Ok(text)
}
