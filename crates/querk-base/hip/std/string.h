#pragma once

__HIP_DEVICE void *memcpy(void *to, const void *from, size_t bytes) {
    __builtin_memcpy(to, from, bytes);
    return to;
}

__HIP_DEVICE void *memset(void *to, int byte, size_t bytes) {
    __builtin_memset(to, byte, bytes);
    return to;
}

namespace std {
using ::memcpy;
using ::memset;
}
