//! `examples/cmake`, built with Ninja.

use std::fs;
use std::process::Command;
use std::time::SystemTime;

use querk_spirv::binary::words_from_bytes;

use crate::support::{Folder, outcome};

const SOURCES: &str = "my kernels";
const BUILD: &str = "my build";

struct Project(Folder);

impl Project {
    fn configure() -> Project {
        let example = querk_testkit::test_data().with_file_name("examples").join("cmake");
        let project = Project(Folder::with(&[]));
        for entry in walkdir::WalkDir::new(&example).into_iter().flatten() {
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(&example).unwrap().display();
                let text = fs::read_to_string(entry.path()).unwrap();
                project.0.write(&format!("{SOURCES}/{name}"), &text);
            }
        }
        let querk = concat!("-DQUERK=", env!("CARGO_BIN_EXE_querk"));
        project.cmake(&["-G", "Ninja", "-S", SOURCES, "-B", BUILD, querk]);
        project
    }

    fn cmake(&self, args: &[&str]) -> String {
        let ran = outcome(Command::new("cmake").args(args).current_dir(self.0.path("")));
        assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }

    fn append(&self, name: &str, text: &str) {
        let name = format!("{SOURCES}/{name}");
        let old = fs::read_to_string(self.0.path(&name)).unwrap_or_default();
        self.0.write(&name, &(old + text));
        // The file system's own clock may not have moved since the last module was written.
        fs::File::open(self.0.path(&name)).unwrap().set_modified(SystemTime::now()).unwrap();
    }

    #[track_caller]
    fn compiles(&self, modules: &[&str]) {
        let log = self.cmake(&["--build", BUILD]);
        let mut compiled: Vec<&str> =
            log.lines().filter_map(|line| Some(line.split_once("Compiling ")?.1)).collect();
        compiled.sort_unstable();
        assert_eq!(compiled, modules, "{log}");
        for module in modules {
            let words = words_from_bytes(&self.0.read(&format!("{BUILD}/{module}"))).unwrap();
            querk_testkit::validate(&words).unwrap();
        }
    }
}

#[test]
fn an_edit_rebuilds_exactly_what_it_touches() {
    let project = Project::configure();
    project.compiles(&["brighten.spv", "grey.spv", "threshold.spv"]);
    project.compiles(&[]);
    project.append("include/luma.h", "// An edit.\n");
    project.compiles(&["grey.spv", "threshold.spv"]);
    project.append("include/new.h", "");
    project.compiles(&[]);
    project.append("include/levels.h", "#include \"new.h\"\n");
    project.compiles(&["brighten.spv", "threshold.spv"]);
    project.append("include/new.h", "// An edit.\n");
    project.compiles(&["brighten.spv", "threshold.spv"]);
    project.append("kernels/grey.cl", "// An edit.\n");
    project.compiles(&["grey.spv"]);
    project.compiles(&[]);
}
