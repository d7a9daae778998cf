// What querk's runtime library exports. Each call gives zero or an error code, which it also keeps as
// the thread's last error. Built programs depend on these, so none may change its meaning.
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <querk/texture_types.h>
#include <querk/vectors.h>

#ifdef __cplusplus
#include <querk/texel_format.h>

extern "C" {
#endif

struct CUstream_st;
struct CUevent_st;

// Records an error. A reason, if there is one, goes to standard error.
int querk_fail(int code, const char *reason);
int querk_last_error(int clears);

struct querk_device {
    char name[256];
    size_t memory_bytes;
    int shared_bytes, block_threads, block_size[3], multiprocessors, resident_blocks;
    int is_integrated, has_managed_memory;
};

int querk_find_device(void);
int querk_describe_device(struct querk_device *device);
int querk_reset(void);

enum querk_memory { querk_unregistered, querk_pinned, querk_on_device, querk_managed };

struct querk_pointer {
    int memory;
    void *on_device, *on_host;
};

int querk_allocate(void **pointer, size_t bytes, int memory);
int querk_free(void *pointer, int memory);
int querk_register(void *pointer, size_t bytes);
int querk_unregister(void *pointer);
int querk_describe_pointer(struct querk_pointer *description, const void *pointer);
int querk_memory_left(size_t *free_bytes, size_t *total_bytes);
int querk_find_symbol(void **address, size_t *bytes, const void *symbol);

struct querk_block {
    const void *start;
    size_t row_pitch, slice_pitch;
};

struct querk_extent {
    size_t bytes, rows, slices;
};

int querk_copy(struct querk_block to, struct querk_block from, struct querk_extent extent, int direction,
               struct CUstream_st *stream, int is_async);
int querk_fill(struct querk_block to, unsigned value, unsigned value_bytes, struct querk_extent extent,
               struct CUstream_st *stream, int is_async);

int querk_stream_create(struct CUstream_st **stream, unsigned flags);
int querk_stream_destroy(struct CUstream_st *stream);
int querk_stream_flags(struct CUstream_st *stream, unsigned *flags);
int querk_stream_finish(struct CUstream_st *stream, int waits);
int querk_stream_follow(struct CUstream_st *stream, struct CUevent_st *event);
int querk_stream_call(struct CUstream_st *stream, void (*function)(void *), void *data);
// The function takes the stream, a status and the data.
int querk_stream_call_back(struct CUstream_st *stream, void (*function)(void), void *data);

int querk_event_create(struct CUevent_st **event, unsigned flags);
int querk_event_destroy(struct CUevent_st *event);
int querk_event_record(struct CUevent_st *event, struct CUstream_st *stream);
int querk_event_finish(struct CUevent_st *event, int waits);
int querk_event_interval(float *milliseconds, struct CUevent_st *start, struct CUevent_st *end);

int querk_describe_kernel(size_t *shared_bytes, size_t *private_bytes, const void *kernel);

#ifdef __cplusplus
}
#endif

// Rows that are `pitch` bytes apart, in slices of `rows` rows.
static inline struct querk_block querk_rows_at(const void *start, size_t pitch, size_t rows) {
    struct querk_block block = {start, pitch, pitch * rows};
    return block;
}

static inline struct querk_extent querk_extent_of(size_t bytes, size_t rows, size_t slices) {
    struct querk_extent extent = {bytes, rows, slices};
    return extent;
}
