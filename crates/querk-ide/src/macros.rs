//! Macro definitions, read back from their directives and from the options.

use std::ops::Range;

use querk_base::{Db, MacroOption};
use querk_syntax::editor::{FileToken, FileTokens, MacroOrigin, predefined_text};
use querk_syntax::{Name, TokenClass, sym};

use crate::analysis::Analysis;

/// A `#define`, in indices of its file's tokens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Define {
    pub(crate) name: FileToken,
    /// What stands between the parentheses of a function-like macro.
    pub(crate) parameters: Option<Range<usize>>,
    pub(crate) body: Range<usize>,
}

impl Define {
    /// The `#define` that holds the token, whether or not it was obeyed.
    pub(crate) fn around(tokens: &FileTokens<'_>, index: usize) -> Option<Define> {
        let Range { start: keyword, end } = tokens.directive_around(index)?;
        let name = keyword + 1;
        if tokens.spelling(keyword) != "define" || tokens.name(name).class() != TokenClass::Word {
            return None;
        }
        let is_function = tokens.name(name + 1) == sym::L_PAREN && !tokens.follows_space(name + 1);
        let close = (name + 2..end).find(|&it| tokens.name(it) == sym::R_PAREN).unwrap_or(end);
        let parameters = is_function.then_some(name + 2..close);
        let body = if is_function { (close + 1).min(end) } else { name + 1 }..end;
        Some(Define { name: tokens.token(name), parameters, body })
    }

    pub(crate) fn parameter(&self, tokens: &FileTokens<'_>, name: Name) -> Option<usize> {
        let mut parameters = self.parameters.clone()?;
        parameters.find(|&index| name.class() == TokenClass::Word && tokens.name(index) == name)
    }

    /// The tokens after the macro's name that are `name`.
    pub(crate) fn find(&self, tokens: &FileTokens<'_>, name: Name) -> impl Iterator<Item = usize> {
        (self.name.index + 1..self.body.end).filter(move |&index| tokens.name(index) == name)
    }
}

/// The last token of the use of a macro whose name is at `name`: the `)` of any arguments.
pub(crate) fn end_of_use(tokens: &FileTokens<'_>, name: usize) -> usize {
    if tokens.name(name + 1) != sym::L_PAREN {
        return name;
    }
    let mut depth = 0;
    let close = (name + 1..tokens.count()).find(|&index| {
        let name = tokens.name(index);
        depth += i32::from(name == sym::L_PAREN) - i32::from(name == sym::R_PAREN);
        depth == 0
    });
    close.unwrap_or(name)
}

/// A macro as text.
pub(crate) struct MacroText {
    pub(crate) name: Name,
    pub(crate) parameters: Option<Vec<String>>,
    pub(crate) body: String,
}

impl MacroText {
    pub(crate) fn head(&self, db: &dyn Db) -> String {
        match &self.parameters {
            Some(parameters) => format!("{}({})", self.name.text(db), parameters.join(", ")),
            None => self.name.text(db).to_owned(),
        }
    }

    pub(crate) fn directive(&self, db: &dyn Db) -> String {
        format!("#define {} {}", self.head(db), self.body).trim_end().to_owned()
    }
}

fn split_parameters(list: &str) -> Vec<String> {
    let parameters = list.split(',').map(str::trim).filter(|parameter| !parameter.is_empty());
    parameters.map(str::to_owned).collect()
}

impl Analysis<'_> {
    /// None for a macro that is undefined, or computed like `__LINE__`.
    pub(crate) fn macro_text(&self, name: Name, origin: MacroOrigin) -> Option<MacroText> {
        match origin {
            MacroOrigin::File(token) => {
                let tokens = self.tokens(token.file);
                let Define { parameters, body, .. } = Define::around(&tokens, token.index)?;
                let parameters = parameters.map(|list| split_parameters(&tokens.spell(list)));
                Some(MacroText { name, parameters, body: tokens.spell(body) })
            }
            MacroOrigin::Outside => self.command_line_macro(name).or_else(|| {
                let body = predefined_text(name.text(self.db), self.options())?.into_owned();
                Some(MacroText { name, parameters: None, body })
            }),
            MacroOrigin::Undefined => None,
        }
    }

    /// The last `-D` for each name comes first.
    pub(crate) fn command_line_macros(&self) -> impl Iterator<Item = MacroText> {
        self.options().macros.iter().rev().filter_map(|option| {
            let MacroOption::Define { name: head, value } = option else { return None };
            let (name, list) =
                head.split_once('(').map_or((&head[..], None), |it| (it.0, Some(it.1)));
            let parameters = list.map(|list| split_parameters(list.trim_end_matches(')')));
            Some(MacroText { name: Name::new(self.db, name), parameters, body: value.clone() })
        })
    }

    pub(crate) fn command_line_macro(&self, name: Name) -> Option<MacroText> {
        self.command_line_macros().find(|text| text.name == name)
    }

    /// For a name that the preprocessor did not look up where it stands, its last definition.
    pub(crate) fn macro_named(&self, name: Name) -> Option<MacroOrigin> {
        match self.directives().definitions().rfind(|&(defined, _)| defined == name) {
            Some((_, token)) => Some(MacroOrigin::File(token)),
            None => self.macro_text(name, MacroOrigin::Outside).map(|_| MacroOrigin::Outside),
        }
    }
}
