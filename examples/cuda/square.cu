#include "norm.h"

__device__ float square(float number) { return number * number; }
