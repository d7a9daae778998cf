// Named constants, in HIP's and CUDA's spellings.
#pragma once

#define HIP_INF_F __builtin_inff()
#define HIP_NAN_F __builtin_nanf("")
#define HIP_MAX_NORMAL_F 0x1.fffffep127f
#define HIP_PI_F 3.141592654f
#define HIP_INF __builtin_inf()
#define HIP_NAN __builtin_nan("")
#define HIP_PI 3.14159265358979323846

#define CUDART_INF_F HIP_INF_F
#define CUDART_NAN_F HIP_NAN_F
#define CUDART_MAX_NORMAL_F HIP_MAX_NORMAL_F
#define CUDART_PI_F HIP_PI_F
#define CUDART_INF HIP_INF
#define CUDART_NAN HIP_NAN
#define CUDART_PI HIP_PI
