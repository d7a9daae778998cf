//! The manual's commands work as they are typed.
//!
//! In a `console` block, a line that starts with `$ ` is a command, and what follows is all that it
//! prints. `$ cat NAME` shows a file, which is made first if it is not in the repository.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::support::{Folder, outcome};

fn repository() -> PathBuf {
    querk_testkit::test_data().parent().unwrap().to_owned()
}

/// A shell in a folder that has the repository's examples, with querk on its path.
struct Terminal {
    folder: Folder,
    exports: String,
}

impl Terminal {
    fn open() -> Terminal {
        let (folder, root) = (Folder::with(&[]), repository());
        for examples in ["examples", "test-data/examples"] {
            for entry in walkdir::WalkDir::new(root.join(examples)).into_iter().flatten() {
                // What someone has built among the examples is not text, and is not wanted.
                if let Ok(text) = fs::read_to_string(entry.path()) {
                    folder
                        .write(entry.path().strip_prefix(&root).unwrap().to_str().unwrap(), &text);
                }
            }
        }
        Terminal { folder, exports: String::new() }
    }

    /// The exit status, and both streams in the order in which they were written.
    fn run(&mut self, command: &str) -> (i32, String) {
        let programs = Path::new(env!("CARGO_BIN_EXE_querk")).parent().unwrap().to_owned();
        let path = env::var_os("PATH").unwrap();
        let path = env::join_paths([programs].into_iter().chain(env::split_paths(&path))).unwrap();
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("exec 2>&1\n{}{command}", self.exports));
        shell.current_dir(self.folder.path("")).env("PATH", path);
        shell.env("XDG_CACHE_HOME", self.folder.path(".cache"));
        let ran = outcome(shell.env("QUERK_DEVICE", querk_testkit::vulkan_device_name()));
        if command.starts_with("export ") {
            self.exports += &format!("{command}\n");
        }
        (ran.code, ran.stdout)
    }
}

/// Each command of the page's `console` blocks, with what it prints.
fn examples(page: &str) -> Vec<(String, String)> {
    let mut examples: Vec<(String, String)> = Vec::new();
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    for line in blocks.flat_map(str::lines) {
        match (line.strip_prefix("$ "), examples.last_mut()) {
            (Some(command), _) => examples.push((command.to_owned(), String::new())),
            (None, Some((command, _))) if command.ends_with('\\') => {
                *command += &format!("\n{line}")
            }
            (None, latest) => {
                latest.expect("a block starts with a command").1 += &format!("{line}\n")
            }
        }
    }
    examples
}

#[test]
fn each_console_block_prints_what_it_shows() {
    let mut count = 0;
    for page in fs::read_dir(repository().join("docs")).unwrap().map(|it| it.unwrap().path()) {
        let mut terminal = Terminal::open();
        for (command, shown) in examples(&fs::read_to_string(&page).unwrap()) {
            if let Some(name) = command.strip_prefix("cat ")
                && !terminal.folder.path(name).exists()
            {
                terminal.folder.write(name, &shown);
            }
            let (status, printed) = terminal.run(&command);
            assert_eq!(printed.trim_end(), shown.trim_end(), "{}: {command}", page.display());
            assert!(status == 0 || !shown.is_empty(), "{}: {command} fails", page.display());
            count += 1;
        }
    }
    assert!(count > 30, "only {count} commands were found");
}

#[test]
fn the_readmes_first_command_prints_what_it_says_even_without_a_driver() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let (before, rest) = readme.split_once("```sh\ncargo run -p querk -- ").unwrap();
    let arguments = rest.split_once("\ncargo xtask test").unwrap().0;
    let (status, printed) = Terminal::open()
        .run(&format!("unset QUERK_DEVICE; VK_ICD_FILENAMES=/dev/null querk {arguments}"));
    assert_eq!(status, 0, "{printed}");
    assert!(before.contains(&format!("prints `{}`", printed.lines().last().unwrap())), "{printed}");
}

#[test]
fn the_readmes_command_for_each_job_succeeds() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let first_screen = readme.split("\n## ").next().unwrap();
    let rows = first_screen.lines().filter(|line| line.starts_with("| ["));
    let quoted = rows.flat_map(|row| row.split('`').skip(1).step_by(2));
    // The server waits for an editor, and has tests of its own.
    let commands = quoted.filter(|text| text.starts_with("querk ") && *text != "querk lsp");
    let (mut terminal, mut count) = (Terminal::open(), 0);
    for command in commands {
        let (status, printed) = terminal.run(command);
        assert_eq!(status, 0, "{command}\n{printed}");
        count += 1;
    }
    assert_eq!(count, 5);
}
