//! FFmpeg's OpenCL filters, whose frames must match PoCL's.

use anyhow::Result;
use xshell::{Shell, cmd};

use super::numbers::{self, Tolerance};
use super::verdict::{Outcome, Outcomes, Rule};
use super::{Application, Session, rows};
use crate::requirements::{Requirement, install_missing};

pub(super) const APPLICATION: Application =
    Application { name: "ffmpeg", rule: Rule::Every, inputs: FILTERS, run };

const FILTERS: &str = include_str!("../../../test-data/applications/ffmpeg.tsv");

/// A driver may round a float either way when it writes an 8-bit image.
const TOLERANCE: Tolerance = Tolerance { difference: 1.0, outliers: 0.0 };

/// deshake resamples twice with linear filtering, whose precision OpenCL leaves to the device.
const FILTERED: Tolerance = Tolerance { difference: 6.0, outliers: 0.0 };

const FFMPEG: Requirement = Requirement {
    description: "FFmpeg",
    debian_packages: &["ffmpeg"],
    is_met: |shell| cmd!(shell, "ffmpeg -version").quiet().output().is_ok(),
};

fn run(session: &Session) -> Result<Outcomes> {
    install_missing(&Shell::new()?, &[FFMPEG])?;
    Ok(session.in_parallel(rows(FILTERS).map(|row| (row[0].to_owned(), row)), |name, row| {
        let (format, graph, frames) = (row[1], row[2], format!("{name}.raw"));
        let compared = row.get(3).unwrap_or(&"null");
        let mut graph = format!("{graph},hwdownload,format={format},{compared}");
        for (word, source) in [("IN", "testsrc2=s=322x242"), ("SMALL", "smptebars=s=100x60")] {
            graph = graph.replace(word, &format!("{source},format={format},hwupload"));
        }
        let mut command = session.command("ffmpeg");
        command.args(["-hide_banner", "-xerror", "-init_hw_device", "opencl=device:0.0"]);
        command.args(["-filter_hw_device", "device", "-filter_complex", &graph]);
        command.args(["-frames:v", "4", "-f", "rawvideo", &frames]);
        // The tone mapper reads a buffer that it never wrote. With this, glibc gives PoCL zeros.
        command.env("MALLOC_PERTURB_", "255");
        session.run(name, 3, &mut command)?.success()?;
        let [actual, expected] = session.both(&frames)?.map(|it| numbers::from_bytes(&it));
        let tolerance = if name == "deshake" { FILTERED } else { TOLERANCE };
        numbers::compare(&actual, &expected, tolerance).map(|()| Outcome::Pass)
    }))
}
