// The HIP device API. Every unit includes this file first.
//
// A call of `__querk_NAME` is the OpenCL C built-in NAME. The native front end preprocesses these
// headers on every cold compile, so they use templates where they can, and not lists of overloads.
#pragma once

// Without device code, there is only the host's API.
#ifndef __HIP__
#include <querk/host/runtime.h>
#else

#include <querk/attributes.h>
#include <querk/traits.h>
#ifndef __QUERK_NATIVE__
#include <querk/clang_builtins.h>
#endif

#include <querk/vectors.h>
#include <querk/threads.h>
#include <querk/maths.h>
#include <querk/intrinsics.h>
#include <querk/atomics.h>
#include <querk/warps.h>
#include <querk/textures.h>

#ifdef __QUERK_NATIVE__
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#else
#include <querk/clang_library.h>
#include <querk/host_maths.h>
#include <querk/rare_api.h>
#include <querk/host/runtime.h>
#endif

#endif
