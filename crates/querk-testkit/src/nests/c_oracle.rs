//! Runs generated nests as C, with a thread for each work-item of a group.

use std::process::Command;

use anyhow::{Result, ensure};
use querk_run::Arg;
use tempfile::TempDir;

use super::NestKernel;
use crate::tool;

const FLAGS: [&str; 6] =
    ["-std=gnu99", "-w", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-pthread"];

/// Enough of OpenCL C for these kernels.
const PRELUDE: &str = "\
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
typedef unsigned char uchar;
typedef unsigned int uint;
#define kernel static
#define global
#define local static
static __thread size_t global_id, local_id;
static pthread_barrier_t group;
#define get_global_id(dimension) global_id
#define get_local_id(dimension) local_id
#define barrier(flags) pthread_barrier_wait(&group)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define clamp(x, low, high) ((x) < (low) ? (low) : min(x, high))
#define atomic_add(p, x) __sync_fetch_and_add(p, x)
#define atomic_xor(p, x) __sync_fetch_and_xor(p, x)
#define atomic_or(p, x) __sync_fetch_and_or(p, x)
static void atomic_max(uint *p, uint x) {
    for (uint old = 0; old < x && !__atomic_compare_exchange_n(p, &old, x, 0, 0, 0);) {}
}
";

/// Its command line has the two launch sizes, and then for each argument its size in bytes, or 0
/// if it is the first again. It reads those bytes, and writes them back after the launch.
const MAIN: &str = "
static void *args[7];
static size_t local_size;

static void *work_item(void *id) {
    global_id = (size_t)id, local_id = global_id % local_size;
    k(args[0], args[1], args[2], args[3], *(int *)args[4], *(int *)args[5], *(uint *)args[6]);
    return 0;
}

int main(int count, char **words) {
    size_t global_size = atoi(words[1]), sizes[7];
    local_size = atoi(words[2]);
    for (int at = 0; at < 7; at++) {
        sizes[at] = atoi(words[3 + at]);
        args[at] = sizes[at] ? malloc(sizes[at]) : args[0];
        fread(args[at], 1, sizes[at], stdin);
    }
    pthread_barrier_init(&group, 0, local_size);
    for (size_t start = 0; start < global_size; start += local_size) {
        pthread_t threads[local_size];
        for (size_t id = 0; id < local_size; id++)
            pthread_create(&threads[id], 0, work_item, (void *)(start + id));
        for (size_t id = 0; id < local_size; id++) pthread_join(threads[id], 0);
    }
    for (int at = 0; at < 7; at++) fwrite(args[at], 1, sizes[at], stdout);
}
";

/// A kernel as a program of the host's.
pub(crate) struct CompiledAsC<'a> {
    kernel: &'a NestKernel,
    folder: TempDir,
}

impl<'a> CompiledAsC<'a> {
    pub(crate) fn new(kernel: &'a NestKernel) -> Result<Self> {
        let source =
            [PRELUDE, &kernel.element.definitions(false), &kernel.functions, MAIN].concat();
        let folder = tempfile::tempdir()?;
        let mut compile = Command::new("cc");
        compile.args(FLAGS).args(["-x", "c", "-", "-o"]).arg(folder.path().join("kernel"));
        tool::run(&mut compile, source.as_bytes())?;
        Ok(CompiledAsC { kernel, folder })
    }

    /// Leaves its results in the buffers.
    pub(crate) fn launch(&self, args: &mut [Arg]) -> Result<()> {
        let mut command = Command::new(self.folder.path().join("kernel"));
        command.args([self.kernel.global_size, self.kernel.local_size].map(|it| it.to_string()));
        let mut blocks: Vec<&mut [u8]> = (args.iter_mut())
            .map(|arg| match arg {
                Arg::Buffer(bytes) | Arg::Value(bytes) => &mut bytes[..],
                _ => &mut [],
            })
            .collect();
        command.args(blocks.iter().map(|block| block.len().to_string()));
        let input: Vec<u8> = blocks.iter().flat_map(|block| block.iter().copied()).collect();
        let output = tool::run(&mut command, &input)?;
        ensure!(output.len() == input.len(), "the program's output is cut short");
        let bytes = blocks.iter_mut().flat_map(|block| block.iter_mut());
        bytes.zip(output).for_each(|(byte, new)| *byte = new);
        Ok(())
    }
}
