//! What may follow `.` and `->`.

use querk_base::Db;
use querk_sema::editor::{Meaning, facts, members};
use querk_sema::{Scalar, Type, TypeKind};
use querk_syntax::editor::FileTokens;
use querk_syntax::sym;

use super::{Collector, Completion};
use crate::analysis::Analysis;
use crate::display::declaration;
use crate::symbols::SourceSymbolKind;

impl<'db> Collector<'_, 'db> {
    pub(super) fn members(&mut self, tokens: &FileTokens<'db>, operator: usize) {
        match self.analysis.receiver(tokens, operator).map(|ty| ty.kind(self.analysis.db)) {
            Some(TypeKind::Record(record)) => {
                for field in members(self.analysis.db, record) {
                    let name = field.name.map_or("", |name| name.text(self.analysis.db));
                    self.add(name, SourceSymbolKind::Field, || {
                        declaration(self.analysis.db, field.ty, "")
                    });
                }
            }
            Some(&TypeKind::Vector(element, count)) => {
                let letters = &"xyzw"[..usize::from(count.min(4))];
                let lanes = letters.chars().map(|letter| (letter.to_string(), 1));
                let runs = (2..=letters.len()).map(|len| (letters[..len].to_owned(), len as u8));
                let halves =
                    ["lo", "hi", "even", "odd"].map(|it| (it.to_owned(), count.div_ceil(2)));
                let numbered = (0..count).map(|lane| (format!("s{lane:x}"), 1));
                let swizzles = lanes.chain(runs).chain(halves).chain(numbered);
                let swizzles = swizzles.filter(|(label, _)| (self.wanted)(label));
                self.found.extend(
                    swizzles.map(|(label, lanes)| swizzle(self.analysis.db, label, element, lanes)),
                );
            }
            _ => {}
        }
    }
}

impl<'db> Analysis<'db> {
    /// The type whose member the `.` or `->` at `operator` selects.
    fn receiver(&self, tokens: &FileTokens<'db>, operator: usize) -> Option<Type> {
        let checked = self.map.copies(tokens.token(operator)).into_iter().find_map(|copy| {
            let receivers = &facts(self.db, copy.item).receivers;
            receivers.iter().find(|&&(token, _)| token == copy.index).map(|&(_, ty)| ty)
        });
        checked.or_else(|| self.unchecked_receiver(tokens, operator))
    }

    /// Follows a path such as `a[i].b->` where the checker never gets: in the unclosed arguments
    /// of a macro, or in what the parser skips after an error.
    fn unchecked_receiver(&self, tokens: &FileTokens<'db>, operator: usize) -> Option<Type> {
        let mut steps = vec![operator];
        let mut index = operator.checked_sub(1)?;
        loop {
            if tokens.name(index) == sym::R_BRACKET {
                let mut depth = 0;
                index = (0..=index).rev().find(|&index| {
                    let name = tokens.name(index);
                    depth += i32::from(name == sym::R_BRACKET) - i32::from(name == sym::L_BRACKET);
                    depth == 0
                })?;
            } else if matches!(tokens.name_before(index), sym::DOT | sym::ARROW) {
                index -= 1;
            } else {
                break;
            }
            steps.push(index);
            index = index.checked_sub(1)?;
        }

        let (Meaning::Variable { ty, .. } | Meaning::Parameter { ty, .. }) =
            self.guess(tokens, index)?.meaning
        else {
            return None;
        };
        steps.into_iter().rev().try_fold(ty.ty, |ty, step| {
            let ty = match ty.kind(self.db) {
                _ if tokens.name(step) == sym::DOT => ty,
                TypeKind::Pointer(pointer) => self.complete(pointer.pointee.ty),
                TypeKind::Array { element, .. } => *element,
                _ => return None,
            };
            match ty.kind(self.db) {
                _ if step == operator || tokens.name(step) == sym::L_BRACKET => Some(ty),
                TypeKind::Record(record) => {
                    let mut fields = members(self.db, record).into_iter();
                    fields.find(|it| it.name == Some(tokens.name(step + 1))).map(|it| it.ty.ty)
                }
                _ => None,
            }
        })
    }

    /// Swizzles are too many to list, so the typed one is offered with each lane after it.
    pub(super) fn longer_swizzles(
        &self,
        tokens: &FileTokens<'db>,
        index: usize,
        prefix: &str,
    ) -> Vec<Completion> {
        let follows_operator = matches!(tokens.name_before(index), sym::DOT | sym::ARROW);
        let receiver = follows_operator.then(|| self.receiver(tokens, index - 1)).flatten();
        let Some(&TypeKind::Vector(element, count)) = receiver.map(|ty| ty.kind(self.db)) else {
            return Vec::new();
        };
        let (alphabet, typed) = match prefix.strip_prefix(['s', 'S']) {
            Some(digits) => ("0123456789abcdef", digits),
            None if prefix.starts_with(['r', 'g', 'b', 'a']) => ("rgba", prefix),
            None => ("xyzw", prefix),
        };
        let alphabet = &alphabet[..alphabet.len().min(count.into())];
        if typed.is_empty()
            || !typed.chars().all(|lane| alphabet.contains(lane.to_ascii_lowercase()))
        {
            return Vec::new();
        }
        let longer = alphabet.chars().map(|lane| (format!("{prefix}{lane}"), typed.len() + 1));
        let swizzles = [(prefix.to_owned(), typed.len())].into_iter().chain(longer);
        let swizzles = swizzles.filter(|(_, lanes)| matches!(lanes, 1..=4 | 8 | 16));
        swizzles.map(|(label, lanes)| swizzle(self.db, label, element, lanes as u8)).collect()
    }
}

fn swizzle(db: &dyn Db, label: String, element: Scalar, lanes: u8) -> Completion {
    let detail = Type::vector(element, lanes).display(db).to_string();
    Completion { label, kind: SourceSymbolKind::Swizzle, detail }
}
