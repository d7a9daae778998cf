//! Picks the device that the user names.

use crate::{Error, Result};

/// `wanted` is an index, or part of a name.
pub fn position_of_device(api: &str, names: &[String], wanted: &str) -> Result<usize> {
    let index = match wanted.parse::<usize>() {
        Ok(index) if index < names.len() => Some(index),
        // A single digit is an index that is out of range, not part of a model number.
        Ok(..10) => None,
        _ => names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase())),
    };
    index.ok_or_else(|| {
        let lines = names.iter().enumerate().map(|(index, name)| format!("\n  {index}: {name}"));
        let list: String = lines.collect();
        Error::Usage(format!("no {api} device matches `{wanted}`; there are:{list}"))
    })
}
