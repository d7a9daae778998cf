//! Splits a string of build options into words.
//!
//! No shell has seen the string, and drivers do not treat it as a shell would: `-DC='a'` defines a
//! character, and `-I C:\kernels` keeps its backslash.

use crate::options::OptionError;

/// Double quotes group words and are dropped. A backslash is dropped only before a double quote or
/// a space, which then stands for itself.
pub(crate) fn split(options: &str) -> Result<Vec<String>, OptionError> {
    let mut words: Vec<String> = Vec::new();
    let mut rest = options.trim_start();
    while !rest.is_empty() {
        let is_folder = rest.starts_with("-I") || words.last().is_some_and(|it| it == "-I");
        let (word, after) = first_word(rest, is_folder)?;
        words.push(word);
        rest = after.trim_start();
    }
    Ok(words)
}

/// A folder may also be in single quotes, and may end in a backslash as on Windows.
fn first_word(text: &str, is_folder: bool) -> Result<(String, &str), OptionError> {
    let (mut word, mut quote, mut chars) = (String::new(), None, text.chars());
    while let Some(next) = chars.next() {
        let after = chars.as_str();
        let is_escape = || match after.strip_prefix(' ') {
            Some(later) => {
                let ends_folder = later.trim_start().chars().next().is_none_or(|it| it == '-');
                quote.is_none() && !(is_folder && ends_folder)
            }
            None => after.starts_with('"') && !is_folder,
        };
        match next {
            '\\' if is_escape() => word.extend(chars.next()),
            _ if quote == Some(next) => quote = None,
            _ if quote.is_some() => word.push(next),
            '"' => quote = Some(next),
            '\'' if is_folder && matches!(word.as_str(), "" | "-I") => quote = Some(next),
            _ if next.is_whitespace() => break,
            _ => word.push(next),
        }
    }
    match quote {
        Some(_) => Err(OptionError::OpenQuote(text.trim_end().to_owned())),
        None => Ok((word, chars.as_str())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_split_as_drivers_split_them() {
        let cases: &[(&str, &[&str])] = &[
            (" \t-w\r\n-g ", &["-w", "-g"]),
            (r#"-I "a b" -I"c d" -I 'e f'"#, &["-I", "a b", "-Ic d", "-I", "e f"]),
            (r#"-DX="a b" -D "Y=c d""#, &["-DX=a b", "-D", "Y=c d"]),
            (r#"-DS=\"a\" -DT="\"b c\n\"""#, &[r#"-DS="a""#, r#"-DT="b c\n""#]),
            ("-DC='a' -I/it's", &["-DC='a'", "-I/it's"]),
            (r"-I C:\new\kernels\ -w", &["-I", r"C:\new\kernels\", "-w"]),
            (r#"-I "\\host\a b\" -w"#, &["-I", r"\\host\a b\", "-w"]),
            (r"-I/a\ b -DX=1\ +\ -2", &["-I/a b", "-DX=1 + -2"]),
        ];
        for (options, words) in cases {
            assert_eq!(split(options).unwrap(), *words, "{options}");
        }
    }
}
