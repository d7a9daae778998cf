// The index variables, barriers and fences.
#pragma once

#ifdef __QUERK_NATIVE__

// The front end knows the variables, and calls these where one is used as a whole.
#define __HIP_INDICES(name, query) \
    __HIP_DEVICE uint3 name() { return {(uint)query(0), (uint)query(1), (uint)query(2)}; }

__HIP_INDICES(__hip_threadIdx, __querk_get_local_id)
__HIP_INDICES(__hip_blockIdx, __querk_get_group_id)
__HIP_INDICES(__hip_blockDim, __querk_get_local_size)
__HIP_INDICES(__hip_gridDim, __querk_get_num_groups)

#else

// Objects and not macros, since host code often has a variable called `gridDim`.
#define __HIP_INDICES(name, query)                                            \
    struct __hip_##name {                                                     \
        __declspec(property(get = get_x)) uint x;                             \
        __declspec(property(get = get_y)) uint y;                             \
        __declspec(property(get = get_z)) uint z;                             \
        static __HIP_DEVICE uint get_x() { return query(0); }                 \
        static __HIP_DEVICE uint get_y() { return query(1); }                 \
        static __HIP_DEVICE uint get_z() { return query(2); }                 \
        __HIP_DEVICE operator uint3() const { return {x, y, z}; }             \
        __HIP_DEVICE operator dim3() const { return {x, y, z}; }              \
    };                                                                        \
    static constexpr __hip_##name name{};

__HIP_INDICES(threadIdx, __querk_get_local_id)
__HIP_INDICES(blockIdx, __querk_get_group_id)
__HIP_INDICES(blockDim, __querk_get_local_size)
__HIP_INDICES(gridDim, __querk_get_num_groups)

#endif

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

// OpenCL's flags for local and global memory.
#define __HIP_ALL_MEMORY 3

__HIP_DEVICE void __syncthreads() { __querk_barrier(__HIP_ALL_MEMORY); }

// Every thread clears the count, since any one of them may have ended.
__HIP_DEVICE int __syncthreads_count(int predicate) {
    __shared__ int count;
    __querk_atomic_xchg(&count, 0);
    __syncthreads();
    if (predicate) __querk_atomic_add(&count, 1);
    __syncthreads();
    int result = count;
    __syncthreads();
    return result;
}

__HIP_DEVICE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
__HIP_DEVICE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }

__HIP_DEVICE void __threadfence() { __querk_mem_fence(__HIP_ALL_MEMORY); }
__HIP_DEVICE void __threadfence_block() { __threadfence(); }
__HIP_DEVICE void __threadfence_system() { __threadfence(); }
