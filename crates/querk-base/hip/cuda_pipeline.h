// CUDA's asynchronous copies for one thread. Each is made at once, so there is nothing to wait for.
#pragma once

#ifdef __HIP__

// `bytes` is 4, 8 or 16, and both addresses are aligned to that. The last `zeros` bytes are not read.
__HIP_DEVICE void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
    size_t words = (bytes - zeros) / 4;
    for (size_t at = 0; at < words; at++) ((uint *)to)[at] = ((const uint *)from)[at];
    for (size_t at = 4 * words; at < bytes; at++) ((uchar *)to)[at] = at < bytes - zeros ? ((const uchar *)from)[at] : 0;
}

__HIP_DEVICE void __pipeline_commit() {}
__HIP_DEVICE void __pipeline_wait_prior(size_t) {}

#endif
