// rocPRIM's block algorithms, as a block of 64 threads with 4 items each.
#include <rocprim/block/block_radix_sort.hpp>
#include <rocprim/block/block_reduce.hpp>
#include <rocprim/block/block_scan.hpp>

constexpr int THREADS = 64, ITEMS = 4;

struct Items {
    int own[ITEMS];
    int *place;

    __device__ Items(int *data) : place(data + (blockIdx.x * THREADS + threadIdx.x) * ITEMS) {
        for (int i = 0; i < ITEMS; i++) own[i] = place[i];
    }
    __device__ ~Items() {
        for (int i = 0; i < ITEMS; i++) place[i] = own[i];
    }
};

// Leaves each block's sum in its first item.
template <rocprim::block_reduce_algorithm algorithm> __device__ void reduce(int *data) {
    Items items(data);
    int sum;
    rocprim::block_reduce<int, THREADS, algorithm>().reduce(items.own, sum);
    if (threadIdx.x == 0) items.own[0] = sum;
}

template <rocprim::block_scan_algorithm algorithm> __device__ void scan(int *data) {
    Items items(data);
    rocprim::block_scan<int, THREADS, algorithm>().inclusive_scan(items.own, items.own);
}

__global__ void reduce_by_warps(int *data) { reduce<rocprim::block_reduce_algorithm::using_warp_reduce>(data); }
__global__ void reduce_by_raking(int *data) { reduce<rocprim::block_reduce_algorithm::raking_reduce>(data); }
__global__ void scan_by_warps(int *data) { scan<rocprim::block_scan_algorithm::using_warp_scan>(data); }
__global__ void scan_after_reducing(int *data) { scan<rocprim::block_scan_algorithm::reduce_then_scan>(data); }

__global__ void sort(int *data) {
    Items items(data);
    rocprim::block_radix_sort<int, THREADS, ITEMS>().sort(items.own);
}
