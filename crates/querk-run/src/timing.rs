//! How long a kernel takes, over several launches.

use std::fmt;
use std::num::NonZeroU32;
use std::time::Duration;

use crate::Result;

/// How often to launch a kernel in order to time it. Each launch starts from the same inputs.
#[derive(Clone, Copy, Debug)]
pub struct Repeats {
    /// These come first and are not timed, since a driver may still compile during one.
    pub warm_up: NonZeroU32,
    pub timed: NonZeroU32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clock {
    Device,
    /// It also counts the time to submit the launch and to learn of its end.
    Host,
}

#[derive(Debug)]
pub struct Timing {
    device: String,
    clock: Clock,
    /// Sorted, and not empty.
    times: Vec<Duration>,
}

impl Repeats {
    /// Makes the launches that follow the first, which gave the outputs and began the warm-up.
    pub(crate) fn measure(
        self,
        device: &str,
        mut launch: impl FnMut() -> Result<(Duration, Clock)>,
    ) -> Result<Timing> {
        for _ in 1..self.warm_up.get() {
            launch()?;
        }
        let (first, clock) = launch()?;
        let mut times = vec![first];
        for _ in 1..self.timed.get() {
            times.push(launch()?.0);
        }
        times.sort_unstable();
        Ok(Timing { device: device.to_owned(), clock, times })
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (times, count) = (&self.times, self.times.len());
        let median = (times[(count - 1) / 2] + times[count / 2]) / 2;
        let [median, min, max] =
            [median, times[0], times[count - 1]].map(|it| it.as_secs_f64() * 1e3);
        let plural = if count == 1 { "" } else { "es" };
        let clock = if self.clock == Clock::Device { "its" } else { "the host's" };
        write!(
            f,
            "time: median {median:.4} ms, min {min:.4} ms, max {max:.4} ms \
             ({count} launch{plural} on `{}`, by {clock} clock)",
            self.device
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_warm_up_is_left_out() {
        let [warm_up, timed] = [3, 4].map(|it| NonZeroU32::new(it).unwrap());
        let mut micros = [9000, 8000, 40, 10, 1500, 20].into_iter();
        let launch = || Ok((Duration::from_micros(micros.next().unwrap()), Clock::Host));
        assert_eq!(
            Repeats { warm_up, timed }.measure("GPU", launch).unwrap().to_string(),
            "time: median 0.0300 ms, min 0.0100 ms, max 1.5000 ms \
             (4 launches on `GPU`, by the host's clock)"
        );
    }
}
