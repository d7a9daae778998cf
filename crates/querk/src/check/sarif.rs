//! Diagnostics in OASIS's Static Analysis Results Interchange Format, version 2.1.0.

use std::collections::BTreeMap;
use std::path::Path;

use querk_base::{Code, Db, Diagnostic, Severity, Span};
use serde::Serialize;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// Stands for the folder that relative paths start at.
const BASE_ID: &str = "SRCROOT";

#[derive(Serialize)]
struct SarifLog {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [SarifRun; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifRun {
    tool: Tool,
    original_uri_base_ids: BTreeMap<&'static str, ArtifactLocation>,
    column_kind: &'static str,
    newline_sequences: [&'static str; 3],
    results: Vec<SarifResult>,
}

#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<Rule>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    id: &'static str,
    short_description: Message,
    help: Message,
    default_configuration: Configuration,
}

#[derive(Serialize)]
struct Configuration {
    level: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SarifResult {
    rule_id: &'static str,
    rule_index: usize,
    level: &'static str,
    message: Message,
    locations: [SarifLocation; 1],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related_locations: Vec<RelatedLocation>,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifLocation {
    /// None for text that no file holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    physical_location: Option<PhysicalLocation>,
}

#[derive(Serialize)]
struct RelatedLocation {
    /// Keeps apart two that are otherwise equal, which the schema forbids.
    id: usize,
    message: Message,
    #[serde(flatten)]
    location: SarifLocation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
    region: SarifRegion,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ArtifactLocation {
    uri: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    uri_base_id: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifRegion {
    start_line: u32,
    start_column: u32,
    end_line: u32,
    /// That of the first character after the region.
    end_column: u32,
}

/// `base` is the folder that the results' relative paths start at, or empty.
pub(super) fn log(results: Vec<SarifResult>, base: &Path) -> String {
    let rules = Code::ALL.iter().copied().map(Rule::new).collect();
    let base_id = base.is_absolute().then(|| (BASE_ID, ArtifactLocation::folder(base)));
    let run = SarifRun {
        tool: Tool { driver: Driver { name: "querk", version: env!("CARGO_PKG_VERSION"), rules } },
        original_uri_base_ids: base_id.into_iter().collect(),
        column_kind: "unicodeCodePoints",
        newline_sequences: ["\r\n", "\n", "\r"],
        results,
    };
    let log = SarifLog { schema: SCHEMA, version: "2.1.0", runs: [run] };
    serde_json::to_string_pretty(&log).expect("every key is a string") + "\n"
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Hint | Severity::Note => "note",
    }
}

impl Rule {
    fn new(code: Code) -> Rule {
        Rule {
            id: code.name(),
            short_description: Message::new(code.summary()),
            help: Message::new(&format!("`querk explain {code}` says more.")),
            default_configuration: Configuration { level: level(code.severity()) },
        }
    }
}

impl SarifResult {
    pub(super) fn new(db: &dyn Db, diagnostic: &Diagnostic, base: &Path) -> SarifResult {
        let Diagnostic { code, location, .. } = diagnostic;
        let includes =
            location.includes.iter().map(|&span| (Some(span), "included from here".to_owned()));
        let expansions = location.expansions.iter();
        let expansions =
            expansions.map(|it| (it.span, format!("in expansion of macro `{}`", it.macro_name)));
        let notes = diagnostic.related.iter().map(|it| (Some(it.span), it.label.clone()));
        let related = includes.chain(expansions).chain(notes).enumerate();
        let related = related.map(|(id, (span, text))| RelatedLocation {
            id,
            message: Message::new(&text),
            location: SarifLocation::new(db, span, base),
        });
        SarifResult {
            rule_id: code.name(),
            rule_index: Code::ALL.iter().position(|it| it == code).expect("it lists every code"),
            level: level(diagnostic.severity),
            message: Message::new(&diagnostic.message),
            locations: [SarifLocation::new(db, Some(location.span), base)],
            related_locations: related.collect(),
        }
    }
}

impl Message {
    /// A single brace would start or end a placeholder.
    fn new(text: &str) -> Message {
        Message { text: text.replace('{', "{{").replace('}', "}}") }
    }
}

impl SarifLocation {
    fn new(db: &dyn Db, span: Option<Span>, base: &Path) -> SarifLocation {
        let physical_location = span.filter(|span| !span.file.is_embedded(db)).map(|span| {
            let start = span.file.line_column(db, span.range.start());
            let end = span.file.line_column(db, span.range.end());
            PhysicalLocation {
                artifact_location: ArtifactLocation::new(span.path_within(db, base)),
                region: SarifRegion {
                    start_line: start.line,
                    start_column: start.column,
                    end_line: end.line,
                    end_column: end.column,
                },
            }
        });
        SarifLocation { physical_location }
    }
}

impl ArtifactLocation {
    fn new(path: &Path) -> ArtifactLocation {
        let uri_base_id = path.is_relative().then_some(BASE_ID);
        ArtifactLocation { uri: querk_project::uri::from_path(path), uri_base_id }
    }

    fn folder(path: &Path) -> ArtifactLocation {
        let mut location = ArtifactLocation::new(path);
        if !location.uri.ends_with('/') {
            location.uri.push('/');
        }
        location
    }
}
