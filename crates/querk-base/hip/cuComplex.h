// `cuFloatComplex` and `cuDoubleComplex`.
#pragma once

#include <querk/complex.h>

__HIP_COMPLEX(cu)
