//! Each feature over small fixtures, and all of them over broken source.

mod completion;
mod cpp;
mod fixes;
mod fixture;
mod hover;
mod loops;
mod navigation;
mod outline;
mod rename;
mod robustness;
mod signature_help;
