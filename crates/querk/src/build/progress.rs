//! One line on a terminal, which names the file that was last started.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

const CLEAR_LINE: &str = "\r\x1b[K";
/// A line that wraps could not be cleared.
const MAX_NAME_LEN: usize = 60;

pub(super) struct Progress {
    total: usize,
    is_shown: bool,
}

impl Progress {
    pub(super) fn new(total: usize) -> Progress {
        Progress { total, is_shown: total > 1 && io::stderr().is_terminal() }
    }

    pub(super) fn show(&self, position: usize, file: &Path) {
        let (total, name) = (self.total, file.file_name().unwrap_or_default().to_string_lossy());
        self.draw(&format!("[{}/{total}] {name:.MAX_NAME_LEN$}", position + 1));
    }

    fn draw(&self, text: &str) {
        if self.is_shown {
            _ = io::stderr().write_all(format!("{CLEAR_LINE}{text}").as_bytes());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.draw("");
    }
}
