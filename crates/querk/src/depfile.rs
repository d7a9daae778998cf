//! `-MD` and its kin: a rule that tells Make or Ninja which files an output was made from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use querk_base::normalize;

use crate::Failure;
use crate::cli::takes_next_word;
use crate::output::{Replaced, collide, write_output};

/// The value is the next word, or the rest of the same one.
pub(crate) const FLAGS_WITH_VALUE: [&str; 3] = ["-MF", "-MT", "-MQ"];

#[derive(Default, PartialEq)]
pub(crate) struct Depfile {
    path: Option<PathBuf>,
    /// As the rule spells them.
    targets: Vec<Vec<u8>>,
    /// Without these, Make stops at a header that has been deleted.
    has_header_rules: bool,
}

impl Depfile {
    /// The depfile that these flags ask for, and the flags that are about something else.
    pub(crate) fn from_flags(flags: &[String]) -> Result<(Option<Depfile>, Vec<String>), Failure> {
        let (mut depfile, mut is_wanted, mut others) = (Depfile::default(), false, Vec::new());
        let mut words = flags.iter();
        while let Some(word) = words.next() {
            let next = takes_next_word(word).then(|| words.next()).flatten();
            let (name, joined) = word.split_at_checked("-MF".len()).unwrap_or_default();
            match (name, next.map_or(joined, String::as_str)) {
                ("-MD", "") | ("-MM", "D") => is_wanted = true,
                ("-MP", "") => depfile.has_header_rules = true,
                ("-MF" | "-MT" | "-MQ", "") => {
                    return Err(Failure::Usage(format!("`{name}` needs a value")));
                }
                ("-MF", path) => depfile.path = Some(path.into()),
                ("-MT", target) => depfile.targets.push(target.into()),
                ("-MQ", target) => depfile.targets.push(escaped(Path::new(target))?),
                _ => others.extend([word].into_iter().chain(next).cloned()),
            }
        }
        if !is_wanted && depfile != Depfile::default() {
            return Err(Failure::Usage("`-MF`, `-MT`, `-MQ` and `-MP` need `-MD`".to_owned()));
        }
        Ok((is_wanted.then_some(depfile), others))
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
