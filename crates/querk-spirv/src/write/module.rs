//! Numbers a table of items, and writes it as a module's words.

use spirv::Op;

use super::body::{FunctionWords, Relocatable};
use super::items::{ItemId, ItemWord, Section};
use super::table::{Stored, Table};
use crate::binary::Version;

/// The id for generators that Khronos has not registered.
const GENERATOR: u32 = 0;

pub(super) struct OutputModule {
    words: Vec<u32>,
    items: Table,
    /// Each item's own id, which those within it follow.
    first_ids: Vec<u32>,
    id_bound: u32,
    pub(super) version: Version,
}

impl OutputModule {
    /// It has room for the items, and for about `other_words` more.
    pub(super) fn new(items: Table, other_words: usize, version: Version) -> OutputModule {
        let (mut size, mut id_bound) = (other_words, 1);
        let mut first_ids = Vec::with_capacity(items.len());
        for item in items.iter() {
            size +=
                item.body().map_or(item.words.len() + item.decorations.len(), FunctionWords::len);
            first_ids.push(id_bound);
            id_bound += item.body().map_or(1, |body| body.id_count);
        }
        let mut words = Vec::with_capacity(size * 9 / 8);
        words.extend([spirv::MAGIC_NUMBER, version.word(), GENERATOR, 0, 0]);
        OutputModule { words, items, first_ids, id_bound, version }
    }

    pub(super) fn finish(mut self) -> Vec<u32> {
        self.words[3] = self.id_bound;
        self.words
    }

    pub(super) fn reserve(&mut self, count: usize) -> u32 {
        self.id_bound += count as u32;
        self.id_bound - count as u32
    }

    pub(super) fn id(&self, item: ItemId) -> u32 {
        self.first_ids[item.0 as usize]
    }

    pub(super) fn inst(&mut self, op: Op, operands: &[u32]) {
        crate::binary::push(&mut self.words, op, operands);
    }

    pub(super) fn inst_with_text(&mut self, op: Op, before: &[u32], text: &str, after: &[u32]) {
        let (whole, rest) = text.as_bytes().as_chunks();
        // At least one zero ends the text.
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        let len = 1 + before.len() + whole.len() + 1 + after.len();
        self.words.push((len as u32) << 16 | op as u32);
        self.words.extend_from_slice(before);
        self.words.extend(whole.iter().chain([&last]).map(|&bytes| u32::from_le_bytes(bytes)));
        self.words.extend_from_slice(after);
    }

    /// Imports the instruction set by this name, if an item uses it.
    pub(super) fn import(&mut self, name: &str) {
        let import = self.items.sections().position(|section| section == Section::Import);
        if let Some(at) = import {
            self.inst_with_text(Op::ExtInstImport, &[self.first_ids[at]], name, &[]);
        }
    }

    /// Writes the names of the source files.
    pub(super) fn file_names(&mut self) {
        let files = self
            .items
            .iter()
            .zip(&self.first_ids)
            .filter(|(item, _)| item.section == Section::String);
        let files: Vec<_> =
            files.filter_map(|(item, &id)| Some((id, item.extra?.identity.clone()?))).collect();
        for (id, name) in files {
            self.inst_with_text(Op::String, &[id], &name, &[]);
        }
    }

    /// Writes the decorations, the declarations and the functions.
    pub(super) fn items(&mut self) {
        self.write_parts(|item| item.decorations, |body| Some(&body.decorations));
        let declaration: fn(Stored<'_>) -> &[ItemWord] = |item| match item.section {
            Section::Declaration | Section::Input | Section::Variable => item.words,
            Section::Import | Section::String | Section::Function => &[],
        };
        self.write_parts(declaration, |_| None);
        self.write_parts(|_| &[], |body| Some(&body.instructions));
    }

    fn write_parts(
        &mut self,
        of_item: impl Fn(Stored<'_>) -> &[ItemWord],
        of_body: impl Fn(&FunctionWords) -> Option<&Relocatable>,
    ) {
        for (item, &first_id) in self.items.iter().zip(&self.first_ids) {
            let number = |&word: &ItemWord| match word {
                ItemWord::Literal(value) => value,
                ItemWord::Item(other) => self.first_ids[other.0 as usize],
                ItemWord::Local(number) => first_id + number,
            };
            self.words.extend(of_item(item).iter().map(number));
            if let Some(part) = item.body().and_then(&of_body) {
                part.write(first_id, item.words.iter().map(number), &mut self.words);
            }
        }
    }
}
