// `hipFloatComplex` and `hipDoubleComplex`.
#pragma once

#include <querk/complex.h>

__HIP_COMPLEX(hip)

__HIP_ANYWHERE float hipCsqabsf(hipFloatComplex __a) { return __a.x * __a.x + __a.y * __a.y; }
__HIP_ANYWHERE double hipCsqabs(hipDoubleComplex __a) { return __a.x * __a.x + __a.y * __a.y; }
