//! spirv-opt's flags for passes, and what each means to querk.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use querk_opt::Pass;
use querk_spirv::Edit;

#[derive(Clone)]
pub(super) enum Request {
    Pass(Pass),
    Edit(Edit),
    Legalize,
    /// What may go depends on the `--preserve-` flags.
    RemoveUnusedVariables,
    Nothing,
    /// querk has nothing that does it, for this reason.
    Refused(&'static str),
}

#[derive(Clone)]
enum Meaning {
    Is(Request),
    /// It must have a value, of the form that the text shows.
    Parsed(&'static str, fn(&str) -> Result<Edit, String>),
}

/// Flags that have one meaning and one line of help.
struct Row(&'static [&'static str], Meaning, &'static str);

/// The flags that take a value, which querk has no use for.
const WITH_VALUE: &[&str] = &[
    "convert-to-sampled-image",
    "loop-fission",
    "loop-fusion",
    "loop-peeling-threshold",
    "loop-unroll-partial",
    "struct-packing",
];
const WITH_OPTIONAL_VALUE: &[&str] = &["reduce-load-size", "scalar-replacement"];

const fn pass(names: &'static [&'static str], pass: Pass, help: &'static str) -> Row {
    Row(names, Meaning::Is(Request::Pass(pass)), help)
}

const fn edit(names: &'static [&'static str], edit: Edit, help: &'static str) -> Row {
    Row(names, Meaning::Is(Request::Edit(edit)), help)
}

const fn refused(names: &'static [&'static str], reason: &'static str) -> Row {
    Row(names, Meaning::Is(Request::Refused(reason)), reason)
}

#[rustfmt::skip]
const ROWS: &[Row] = &[
    Row(&["legalize-hlsl", "fix-storage-class", "fix-func-call-param", "interpolate-fixup"],
        Meaning::Is(Request::Legalize), "Make an HLSL compiler's output legal for Vulkan"),
    edit(&["strip-debug"], Edit::StripDebug, "Drop names, source text and lines"),
    edit(&["strip-nonsemantic", "strip-reflect"], Edit::StripNonSemantic,
        "Drop the NonSemantic instruction sets, and HLSL's reflection"),
    Row(&["set-spec-const-default-value"], Meaning::Parsed("ID:VALUE ...", spec_constants),
        "Give specialization constants other defaults"),
    edit(&["freeze-spec-const"], Edit::FreezeSpecConstants,
        "Turn specialization constants into their defaults"),
    edit(&["fold-spec-const-op-composite"], Edit::FoldSpecConstants,
        "Compute the specialization constants that depend only on plain ones"),
    edit(&["compact-ids"], Edit::CompactIds, "Number the ids from 1, without gaps"),
    edit(&["trim-capabilities"], Edit::TrimCapabilities,
        "Remove the capabilities and extensions that are not needed"),
    edit(&["remove-unused-interface-variables"], Edit::TrimInterface,
        "List with each entry point only the variables that it uses"),
    Row(&["eliminate-dead-variables"], Meaning::Is(Request::RemoveUnusedVariables),
        "Remove the variables that nothing uses, bindings and inputs too"),
    edit(&["remove-duplicates", "unify-const"], Edit::RemoveDuplicates,
        "Merge equal types, constants, decorations, capabilities and extensions"),
    edit(&["flatten-decorations"], Edit::FlattenDecorations, "Replace decoration groups"),
    edit(&["legalize-multidim-array"], Edit::FlattenResourceArrays,
        "Make one array of an array of arrays of resources"),
    edit(&["remove-dont-inline"], Edit::RemoveDontInline, "Let every function be inlined"),
    Row(&["switch-descriptorset"], Meaning::Parsed("FROM:TO", descriptor_sets),
        "Move the bindings of one set to another"),
    Row(&["modify-maximal-reconvergence"], Meaning::Parsed("add|remove", reconvergence),
        "Add or remove that execution mode"),

    pass(&["inline-entry-points-exhaustive", "inline-entry-points-opaque"], Pass::InlineAll,
        "Run the pass inline-all"),
    pass(&["merge-return"], Pass::MergeReturns, "Run the pass merge-returns"),
    pass(&["scalar-replacement", "ssa-rewrite", "private-to-local", "convert-local-access-chains",
        "eliminate-local-single-block", "eliminate-local-single-store",
        "eliminate-local-multi-store"], Pass::ScalarReplacement, "Run the pass scalar-replacement"),
    pass(&["copy-propagate-arrays", "reduce-load-size"], Pass::ForwardCopies,
        "Run the pass forward-copies"),
    pass(&["ccp"], Pass::ConstantPropagation, "Run the pass sccp"),
    pass(&["loop-unroll", "loop-unroll-partial"], Pass::Unroll, "Run the pass unroll"),
    pass(&["loop-invariant-code-motion"], Pass::Hoist, "Run the pass licm"),
    pass(&["strength-reduction"], Pass::StrengthReduction, "Run the pass strength-reduction"),
    pass(&["simplify-instructions", "cfg-cleanup", "combine-access-chains",
        "eliminate-dead-branches", "eliminate-dead-code-aggressive", "eliminate-dead-const",
        "eliminate-dead-functions", "eliminate-dead-inserts", "eliminate-insert-extract",
        "if-conversion", "local-redundancy-elimination", "merge-blocks", "redundancy-elimination",
        "vector-dce", "wrap-opkill"], Pass::Simplify, "Run the pass simplify, which covers these"),

    Row(&["skip-validation", "before-hlsl-legalization", "relax-block-layout",
        "relax-logical-pointer", "relax-struct-store", "scalar-block-layout", "skip-block-layout",
        "workgroup-scalar-block-layout", "preserve-spec-constants", "fix-opextinst-opcodes"],
        Meaning::Is(Request::Nothing), "Accepted, since querk always behaves so"),

    refused(&["convert-relaxed-to-half", "relax-float-ops"],
        "querk never changes the precision of a result"),
    refused(&["convert-to-sampled-image", "descriptor-scalar-replacement",
        "descriptor-array-scalar-replacement", "descriptor-composite-scalar-replacement",
        "resolve-binding-conflicts", "split-combined-image-sampler"],
        "querk does not split, join or renumber bindings"),
    refused(&["eliminate-dead-input-components", "eliminate-dead-members", "struct-packing"],
        "querk keeps the types and layouts that a host or another stage can see"),
    refused(&["graphics-robust-access", "replace-desc-array-access-using-var-index"],
        "querk adds no checks or branches around an index"),
    refused(&["amd-ext-to-khr", "convert-to-untyped", "replace-invalid-opcode",
        "spread-volatile-semantics", "upgrade-memory-model", "workaround-1209"],
        "querk does not port a module to other extensions, stages, memory models or drivers"),
    refused(&["loop-fission", "loop-fusion", "loop-peeling", "loop-peeling-threshold",
        "loop-unswitch", "code-sink"],
        "querk does this to no SPIR-V input; its passes on loop nests need a kernel's source"),
    refused(&["canonicalize-ids"],
        "querk does not number ids for compression; `--compact-ids` numbers them in order"),
];

/// The flags that were given, in order, each with its name.
pub(super) struct Requests(pub(super) Vec<(&'static str, Request)>);

impl Args for Requests {
    fn augment_args(command: Command) -> Command {
        let names = ROWS.iter().flat_map(|row| row.0.iter().map(move |&name| (name, row)));
        command.args(names.map(|(name, Row(_, meaning, help))| {
            // clap notes the place of each value, but of only the last use of a plain flag.
            let flag = Arg::new(name).long(name).help(help).action(ArgAction::Append);
            let flag = match meaning {
                Meaning::Parsed(form, parse) => flag.value_name(form).value_parser(*parse),
                _ if WITH_VALUE.contains(&name) => flag.value_name("VALUE"),
                _ if WITH_OPTIONAL_VALUE.contains(&name) => flag
                    .value_name("N")
                    .num_args(0..=1)
                    .require_equals(true)
                    .default_missing_value(""),
                _ => flag.num_args(0).default_missing_value(""),
            };
            flag.help_heading(match meaning {
                Meaning::Is(Request::Refused(_)) => "Flags of spirv-opt that are refused",
                Meaning::Is(Request::Pass(_) | Request::Nothing) => "Single passes and validation",
                _ => "Changes to the module",
            })
            .hide_short_help(matches!(
                meaning,
                Meaning::Is(Request::Refused(_) | Request::Pass(_) | Request::Nothing)
            ))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Requests::augment_args(command)
    }
}

impl FromArgMatches for Requests {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Requests, clap::Error> {
        let mut given = Vec::new();
        for Row(names, meaning, _) in ROWS {
            for &name in *names {
                for (nth, place) in matches.indices_of(name).into_iter().flatten().enumerate() {
                    let request = match meaning {
                        Meaning::Is(request) => request.clone(),
                        Meaning::Parsed(..) => {
                            let edit =
                                matches.get_many::<Edit>(name).and_then(|mut all| all.nth(nth));
                            Request::Edit(edit.expect("each use has a value").clone())
                        }
                    };
                    given.push((place, (name, request)));
                }
            }
        }
        given.sort_by_key(|&(place, _)| place);
        Ok(Requests(given.into_iter().map(|(_, request)| request).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Requests::from_arg_matches(matches).map(|requests| *self = requests)
    }
}

fn spec_constants(text: &str) -> Result<Edit, String> {
    let pair = |pair: &str| {
        let (id, value) = pair.split_once(':').filter(|(_, value)| !value.is_empty())?;
        Some((id.parse().ok()?, value.to_owned()))
    };
    let pairs = text.split_whitespace().map(pair).collect::<Option<_>>();
    pairs.map(Edit::SetSpecConstants).ok_or_else(|| "expected pairs such as `1:100 2:true`".into())
}

fn descriptor_sets(text: &str) -> Result<Edit, String> {
    match text.split_once(':').map(|(from, to)| (from.parse(), to.parse())) {
        Some((Ok(from), Ok(to))) => Ok(Edit::SwitchDescriptorSet { from, to }),
        _ => Err("expected two numbers such as `0:2`".to_owned()),
    }
}

fn reconvergence(text: &str) -> Result<Edit, String> {
    match text {
        "add" | "remove" => Ok(Edit::MaximalReconvergence(text == "add")),
        _ => Err("expected `add` or `remove`".to_owned()),
    }
}
