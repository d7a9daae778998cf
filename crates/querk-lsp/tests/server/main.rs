//! Talks to a server over pipes, as an editor would.

mod client;
mod diagnostics;
mod features;
mod protocol;
