// Vulkan promises no clock, so this one counts how often the module's threads have read it. It always moves
// forward, and a loop that waits for it ends. It measures neither time nor cycles.
#pragma once

__device__ inline long long clock64() {
    constexpr ulong ticks_per_reading = 1024;
    static __device__ ulong ticks;
    return atomicAdd(&ticks, ticks_per_reading) + ticks_per_reading;
}

__HIP_DEVICE long clock() { return clock64(); }
__HIP_DEVICE long long wall_clock64() { return clock64(); }

// CUDA allows any pause from none to twice the time.
__HIP_DEVICE void __nanosleep(uint) {}
