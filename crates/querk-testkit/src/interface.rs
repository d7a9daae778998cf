//! What a host or another stage sees of a module, read from `spirv-dis`'s text.

use std::collections::HashMap;
use std::process::Command;

use anyhow::{Result, ensure};
use querk_interface::binary;

use crate::tool;

/// The storage classes that nothing outside the module can see.
const INTERNAL_CLASSES: [&str; 3] = ["Function", "Private", "Workgroup"];

/// Checks that two modules have the same entry points, execution modes, capabilities, outside
/// variables and specialization constants, each with its types, decorations and names.
pub fn check_same_interface(before: &[u32], after: &[u32]) -> Result<()> {
    let (before, mut gained) = (interface(before)?, interface(after)?);
    let mut differences = Vec::new();
    for item in before {
        match gained.iter().position(|other| *other == item) {
            Some(position) => drop(gained.remove(position)),
            None => differences.push(format!("lost {item}")),
        }
    }
    differences.extend(gained.iter().map(|item| format!("gained {item}")));
    ensure!(differences.is_empty(), "{}", differences.join("\n"));
    Ok(())
}

/// One text for each item, in which every id is replaced with all that is said of it.
fn interface(words: &[u32]) -> Result<Vec<String>> {
    let mut command = Command::new("spirv-dis");
    command.args(["--raw-id", "--no-header", "--no-indent", "--no-color", "-"]);
    let text = tool::run(&mut command, &binary::bytes_from_words(words))?;
    let text = String::from_utf8_lossy(&text);
    let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(' ').collect()).collect();

    let mut ids = IdDescriptions::default();
    for line in &lines {
        match line[..] {
            [id, "=", ..] => drop(ids.definitions.insert(id, &line[2..])),
            [op, id, ..] if op.contains("Decorate") || op.ends_with("Name") => {
                ids.attachments.entry(id).or_default().push(line);
            }
            _ => {}
        }
    }
    let item = |line: &Vec<&str>| match line[..] {
        ["OpEntryPoint", ..] => {
            let visible = line.iter().copied().filter(|word| !ids.is_internal_variable(word));
            Some(ids.spell(&visible.collect::<Vec<_>>(), &mut Vec::new()))
        }
        ["OpExecutionMode" | "OpExecutionModeId" | "OpMemoryModel" | "OpCapability", ..] => {
            Some(ids.spell(line, &mut Vec::new()))
        }
        [id, "=", "OpVariable", ..] if !ids.is_internal_variable(id) => {
            Some(ids.spell(&[id], &mut Vec::new()))
        }
        ["OpDecorate", id, "SpecId" | "BuiltIn", ..] => Some(ids.spell(&[id], &mut Vec::new())),
        [_, "=", "OpExtInst", _, set, ..] if ids.is_reflection(set) => {
            Some(ids.spell(&line[2..], &mut Vec::new()))
        }
        _ => None,
    };
    Ok(lines.iter().filter_map(item).collect())
}

#[derive(Default)]
struct IdDescriptions<'a> {
    /// From the opcode on.
    definitions: HashMap<&'a str, &'a [&'a str]>,
    /// Names and decorations, as whole lines.
    attachments: HashMap<&'a str, Vec<&'a [&'a str]>>,
}

impl<'a> IdDescriptions<'a> {
    fn is_internal_variable(&self, id: &str) -> bool {
        matches!(self.definitions.get(id), Some(["OpVariable", _, class, ..]) if INTERNAL_CLASSES.contains(class))
    }

    fn is_reflection(&self, set: &str) -> bool {
        matches!(self.definitions.get(set), Some([_, name]) if name.contains("ClspvReflection"))
    }

    /// `open` holds the ids that are being spelled, since a type may point to itself.
    fn spell(&self, words: &[&'a str], open: &mut Vec<&'a str>) -> String {
        let word = |&word: &&'a str| {
            let Some(definition) = self.definitions.get(word) else { return word.to_owned() };
            if let Some(depth) = open.iter().position(|&id| id == word) {
                return format!("^{depth}");
            }
            open.push(word);
            let attachments = self.attachments.get(word).into_iter().flatten();
            let mut parts: Vec<String> = attachments.map(|line| self.spell(line, open)).collect();
            parts.sort();
            parts.insert(0, self.spell(definition, open));
            open.pop();
            format!("({})", parts.join("; "))
        };
        words.iter().map(word).collect::<Vec<_>>().join(" ")
    }
}
