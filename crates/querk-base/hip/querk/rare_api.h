// The functions that few programs call. The native front end reads them only for a unit that does, which
// it tells with `querk_base::hip::is_rare_function`.
#pragma once

#include <querk/bessel.h>
#include <querk/clock.h>
#include <querk/directed_rounding.h>
#include <querk/scoped_memory.h>
#include <querk/simd.h>
#include <querk/special_maths.h>
#include <querk/warp_collectives.h>
#ifndef __QUERK_TEXTURE_IMAGES__
#include <querk/texture_references.h>
#endif
