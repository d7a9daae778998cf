//! The man page of `querk-clspv`, whose options clap does not know.

use clap_mangen::roff::{Roff, bold, roman};
use querk::clspv::manual;

pub(super) fn render() -> String {
    let source = format!("querk {}", env!("CARGO_PKG_VERSION"));
    let mut page = Roff::new();
    // The date is left blank, as in the other pages.
    page.control("TH", ["querk-clspv", "1", " ", &source]);
    page.control("SH", ["NAME"]).text([roman(format!("querk-clspv - {}", manual::SUMMARY))]);
    page.control("SH", ["SYNOPSIS"]).text([bold("querk-clspv"), roman(" "), roman(manual::USAGE)]);
    page.control("SH", ["DESCRIPTION"]).text([roman(manual::DESCRIPTION.replace('\n', " "))]);
    page.control("SH", ["OPTIONS"]).control("nf", []).text([roman(manual::options())]);
    page.control("fi", []).control("SH", ["OPTIONS WITH NO EFFECT"]).control("nh", []);
    page.control("na", []).text([roman(manual::options_without_effect().join(", "))]);
    page.control("SH", ["EXIT STATUS"]);
    for (status, meaning) in manual::EXIT_STATUSES {
        page.control("TP", []).text([bold(status.to_string())]).text([roman(meaning)]);
    }
    let see_also = "(1), and share/doc/querk/docs/clspv.md in the installation";
    page.control("SH", ["SEE ALSO"]).text([bold("querk-compile"), roman(see_also)]);
    page.render()
}

#[cfg(test)]
mod tests {
    use xshell::Shell;

    use super::*;

    #[test]
    fn the_page_is_installed_with_every_option_of_the_help() {
        let (shell, prefix) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
        super::super::write_man_pages(&shell, prefix.path()).unwrap();
        let page = shell.read_file(prefix.path().join("share/man/man1/querk-clspv.1")).unwrap();
        let page = page.replace("\\-", "-").replace("\\*(Aq", "'");
        assert!(page.contains("\nquerk-clspv - Compiles") && page.contains("-spv-khr-fma"));
        let options = manual::options();
        for line in options.lines().chain(manual::options_without_effect()) {
            assert!(page.contains(line), "{line}");
        }
    }
}
