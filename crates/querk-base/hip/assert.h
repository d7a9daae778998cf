// In a program from `querk cc`, a failed assertion prints and fails its launch. In a module that is
// compiled ahead of time, it prints and the thread goes on.
#ifdef __HIP__
#include <querk/failure.h>
#endif

#ifndef __HIP_DEVICE_COMPILE__

// The host's own macro is then also used in device functions, which the host's pass only checks.
#include_next <assert.h>
#ifdef __HIP__
extern "C" __device__ void __assert_fail(const char *, const char *, unsigned, const char *) noexcept;
#endif

#else

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#elif defined __QUERK_CC__
// The runtime sends a line that starts with `\036` to standard error.
#define assert(...)                                                                                       \
    ((void)((__VA_ARGS__) ||                                                                              \
            (printf("\036%s:%d: block [%u,%u,%u], thread [%u,%u,%u]: assertion `%s` failed\n", __FILE__,  \
                    __LINE__, __hip_block(0), __hip_block(1), __hip_block(2), __hip_thread(0),            \
                    __hip_thread(1), __hip_thread(2), #__VA_ARGS__),                                      \
             __hip_fail(__HIP_FAILED_ASSERTION), 0)))
#else
#define assert(...) \
    ((void)((__VA_ARGS__) || printf("%s:%d: assertion `%s` failed\n", __FILE__, __LINE__, #__VA_ARGS__)))
#endif

#endif
