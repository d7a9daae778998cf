// Failing a launch.
#pragma once

#include <querk/attributes.h>

// The error that the host then gets.
#define __HIP_ILLEGAL_ADDRESS 700
#define __HIP_FAILED_ASSERTION 710
#define __HIP_LAUNCH_FAILURE 719

#if defined __QUERK_CC__ && defined __HIP_DEVICE_COMPILE__

// Host functions have assertions too, and this pass must accept them.
__HIP_ANYWHERE unsigned __hip_block(unsigned axis) { return __querk_get_group_id(axis); }
__HIP_ANYWHERE unsigned __hip_thread(unsigned axis) { return __querk_get_local_id(axis); }

// querk replaces each call, so this body is never reached. The thread leaves the error where the runtime
// will find it, and returns from the kernel.
extern "C" __attribute__((host, device, noinline)) inline void __hip_fail(unsigned error) {}

#define __builtin_trap() __hip_fail(__HIP_LAUNCH_FAILURE)

#ifndef __QUERK_NATIVE__
// This keeps it in the module for inline PTX's `trap`, and for a call through a bad pointer.
__attribute__((device, used)) inline void __hip_keep_failure() { __hip_fail(0); }
#endif

#else

// A module that is compiled ahead of time has no runtime to tell, so the thread goes on.
__HIP_ANYWHERE void __hip_fail(unsigned) {}

#endif

__HIP_DEVICE void __trap() { __hip_fail(__HIP_LAUNCH_FAILURE); }
__HIP_DEVICE void __brkpt() { __trap(); }

#ifndef __QUERK_NATIVE__
__HIP_DEVICE void abort() { __trap(); }
#endif
