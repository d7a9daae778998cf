// Cooperative groups, in two blocks of 16 by 4 threads.
// targets: vulkan
// flags: -sub-group-sizes=8
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

// No thread leaves early, since the others would wait for it.
#define CHECK(...) if (!(__VA_ARGS__)) atomicMax(failed, __LINE__)

struct Triple { int a; double b; char c; };

__device__ int sum(cg::thread_group group, int *scratch, int value) {
    for (unsigned step = group.size() / 2; step > 0; step /= 2) {
        scratch[group.thread_rank()] = value;
        group.sync();
        if (group.thread_rank() < step) value += scratch[group.thread_rank() + step];
        group.sync();
    }
    return value;
}

// run: blocks 32,4 16,4 buffer:int:-1 buffer:int:5,6,7
// gives: failed: 0
__global__ void blocks(int *failed, const int *given) {
    __shared__ int scratch[64];
    cg::thread_block block = cg::this_thread_block();
    int rank = block.thread_rank();
    atomicMax(failed, 0);
    CHECK(rank == threadIdx.y * 16 + threadIdx.x && block.size() == 64 && block.group_dim().y == 4);
    CHECK(cg::this_grid().thread_rank() == blockIdx.x * 64 + rank && cg::this_grid().size() == 128);
    int total = sum(block, scratch, rank);
    CHECK(rank != 0 || total == 2016);
    cg::thread_group part = cg::tiled_partition(block, 4);
    total = sum(part, scratch + rank / 4 * 4, rank);
    CHECK(part.thread_rank() != 0 || total == 4 * rank + 6);
    cg::sync(block);
    cg::memcpy_async(block, scratch, given, 3 * sizeof(int));
    cg::wait(block);
    CHECK(scratch[rank % 3] == 5 + rank % 3);
}

// run: tiles 32,4 16,4 buffer:int:-1
// gives: failed: 0
__global__ void tiles(int *failed) {
    int rank = cg::this_thread_block().thread_rank(), place = rank % 4, first = rank - place;
    cg::thread_block_tile<warpSize> warp = cg::tiled_partition<warpSize>(cg::this_thread_block());
    auto tile = cg::tiled_partition<4>(warp);
    atomicMax(failed, 0);
    CHECK(warp.meta_group_rank() == rank / warpSize && tile.meta_group_size() == warpSize / 4);
    CHECK(tile.shfl(rank, 2) == first + 2);
    CHECK(tile.shfl_down(rank, 2) == (place < 2 ? rank + 2 : rank));
    CHECK(tile.shfl_up(0.5 * rank, 1) == 0.5 * (place > 0 ? rank - 1 : rank));
    Triple other = tile.shfl_xor(Triple{rank, 0.25 * rank, (char)rank}, 1);
    CHECK(other.a == (rank ^ 1) && other.b == 0.25 * other.a && other.c == other.a);
    CHECK(tile.ballot(place % 2) == 10);
    CHECK(tile.any(rank == 5) == (first == 4));
    CHECK(cg::reduce(tile, rank, cg::plus<int>()) == 4 * first + 6);
    CHECK(cg::reduce(warp, 1.5f * rank, cg::greater<float>()) == 1.5f * (rank | warpSize - 1));
    CHECK(cg::inclusive_scan(warp, 2) == 2 * (rank % warpSize + 1));
    CHECK(cg::exclusive_scan(tile, 1 << place, cg::bit_or<int>()) == (1 << place) - 1);
}

// run: scattered 32,4 16,4 buffer:int:-1
// gives: failed: 0
__global__ void scattered(int *failed) {
    auto warp = cg::tiled_partition<warpSize>(cg::this_thread_block());
    int lane = warp.thread_rank(), count = (warpSize + 1) / 3;
    atomicMax(failed, 0);
    cg::coalesced_group side = cg::binary_partition(warp, lane % 3 == 1);
    CHECK(cg::reduce(side, 1, cg::plus<int>()) == (lane % 3 == 1 ? count : warpSize - count));
    cg::coalesced_group third = cg::labeled_partition(warp, lane % 3);
    CHECK(third.thread_rank() == lane / 3 && third.meta_group_rank() == lane % 3 && third.meta_group_size() == 3);
    CHECK(third.match_any(lane < 6) % 8 == (lane < 6 ? 3 : 4));
    if (lane % 3 == 1) {
        cg::coalesced_group active = cg::coalesced_threads();
        CHECK(active.size() == count && active.thread_rank() == lane / 3);
        CHECK(active.shfl(lane, 1) == 4);
        CHECK(active.ballot(lane == 1 || lane == 7) == 5);
        CHECK(cg::exclusive_scan(active, 3) == lane - 1);
        CHECK(cg::tiled_partition(active, 2).shfl(lane, 0) == lane / 6 * 6 + 1);
    }
}
