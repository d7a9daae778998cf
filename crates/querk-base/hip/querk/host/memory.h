// Allocating and freeing, and what a pointer points into.

enum {
    __API(HostAllocDefault) = 0,
    __API(HostAllocPortable) = 1,
    __API(HostAllocMapped) = 2,
    __API(HostAllocWriteCombined) = 4,
    __API(HostRegisterDefault) = 0,
    __API(HostRegisterPortable) = 1,
    __API(HostRegisterMapped) = 2,
    __API(HostRegisterReadOnly) = 8,
    __API(MemAttachGlobal) = 1,
    __API(MemAttachHost) = 2,
    __API(MemAttachSingle) = 4
};

typedef struct __API(Extent) {
    size_t width, height, depth;
} __API(Extent);

typedef struct __API(Pos) {
    size_t x, y, z;
} __API(Pos);

typedef struct __API(PitchedPtr) {
    void *ptr;
    size_t pitch, xsize, ysize;
} __API(PitchedPtr);

#ifndef __API_MAKER
#define __API_JOINED(first, second) first##second
#define __API_MAKER_OF(type) __API_JOINED(make_, type)
#define __API_MAKER(name) __API_MAKER_OF(__API(name))
#endif

static inline __API(Extent) __API_MAKER(Extent)(size_t width, size_t height, size_t depth) {
    __API(Extent) extent = {width, height, depth};
    return extent;
}

static inline __API(Pos) __API_MAKER(Pos)(size_t x, size_t y, size_t z) {
    __API(Pos) position = {x, y, z};
    return position;
}

static inline __API(PitchedPtr) __API_MAKER(PitchedPtr)(void *start, size_t pitch, size_t width, size_t height) {
    __API(PitchedPtr) pointer = {start, pitch, width, height};
    return pointer;
}

__API_CALL(Malloc)(void **pointer, size_t bytes) {
    return __API_STATUS(querk_allocate(pointer, bytes, querk_on_device));
}
__API_CALL(MallocManaged)(void **pointer, size_t bytes, unsigned flags __API_DEFAULT(1)) {
    return __API_STATUS(querk_allocate(pointer, bytes, querk_managed));
}
__API_CALL(HostAlloc)(void **pointer, size_t bytes, unsigned flags) {
    return __API_STATUS(querk_allocate(pointer, bytes, querk_pinned));
}
__API_CALL(MallocHost)(void **pointer, size_t bytes) { return __API(HostAlloc)(pointer, bytes, 0); }
__API_CALL(Free)(void *pointer) { return __API_STATUS(querk_free(pointer, querk_on_device)); }
__API_CALL(FreeHost)(void *pointer) { return __API_STATUS(querk_free(pointer, querk_pinned)); }

// To allocate early and to free late is within the order of any stream.
__API_CALL(MallocAsync)(void **pointer, size_t bytes, __API(Stream_t) stream) { return __API(Malloc)(pointer, bytes); }
__API_CALL(FreeAsync)(void *pointer, __API(Stream_t) stream) { return __API(Free)(pointer); }

__API_CALL(MallocPitch)(void **pointer, size_t *pitch, size_t row_bytes, size_t rows) {
    size_t bytes;
    __API_REQUIRE(pitch, ErrorInvalidValue);
    *pitch = (row_bytes + 255) / 256 * 256;
    if (*pitch < row_bytes || __builtin_mul_overflow(*pitch, rows, &bytes)) bytes = (size_t)-1;
    return __API(Malloc)(pointer, bytes);
}

__API_CALL(Malloc3D)(__API(PitchedPtr) *pointer, __API(Extent) extent) {
    size_t rows;
    __API_REQUIRE(pointer && !__builtin_mul_overflow(extent.height, extent.depth, &rows), ErrorInvalidValue);
    *pointer = __API_MAKER(PitchedPtr)(0, 0, extent.width, extent.height);
    return __API(MallocPitch)(&pointer->ptr, &pointer->pitch, extent.width, rows);
}

__API_CALL(MemGetInfo)(size_t *free_bytes, size_t *total_bytes) {
    return __API_STATUS(querk_memory_left(free_bytes, total_bytes));
}

__API_CALL(HostRegister)(void *pointer, size_t bytes, unsigned flags) {
    return __API_STATUS(querk_register(pointer, bytes));
}
__API_CALL(HostUnregister)(void *pointer) { return __API_STATUS(querk_unregister(pointer)); }

__API_CALL(HostGetDevicePointer)(void **on_device, void *on_host, unsigned flags) {
    struct querk_pointer found;
    __API_TRY(querk_describe_pointer(&found, on_host));
    __API_REQUIRE(on_device && flags == 0 && found.memory != querk_unregistered && found.on_host, ErrorInvalidValue);
    if (!found.on_device) return __API_REFUSE("a kernel cannot reach registered memory; allocate it as pinned");
    *on_device = found.on_device;
    return __API(Success);
}

typedef enum __API(MemoryType) {
    __API(MemoryTypeUnregistered),
    __API(MemoryTypeHost),
    __API(MemoryTypeDevice),
    __API(MemoryTypeManaged)
} __API(MemoryType);

typedef struct __API_PICK(PointerAttributes, PointerAttribute_t) {
    __API(MemoryType) type, memoryType;
    int device, isManaged;
    void *devicePointer, *hostPointer;
} __API_PICK(PointerAttributes, PointerAttribute_t);

__API_CALL(PointerGetAttributes)(__API_PICK(PointerAttributes, PointerAttribute_t) *attributes, const void *pointer) {
    struct querk_pointer found;
    __API_REQUIRE(attributes, ErrorInvalidValue);
    __API_TRY(querk_describe_pointer(&found, pointer));
    attributes->type = attributes->memoryType = (__API(MemoryType))found.memory;
    attributes->device = found.memory == querk_unregistered ? __API(InvalidDeviceId) : 0;
    attributes->isManaged = found.memory == querk_managed;
    attributes->devicePointer = found.on_device;
    attributes->hostPointer = found.on_host;
    return __API(Success);
}

typedef enum __API(MemoryAdvise) {
    __API(MemAdviseSetReadMostly) = 1,
    __API(MemAdviseUnsetReadMostly),
    __API(MemAdviseSetPreferredLocation),
    __API(MemAdviseUnsetPreferredLocation),
    __API(MemAdviseSetAccessedBy),
    __API(MemAdviseUnsetAccessedBy)
} __API(MemoryAdvise);

typedef enum __API(MemLocationType) {
    __API(MemLocationTypeInvalid),
    __API(MemLocationTypeDevice),
    __API(MemLocationTypeHost)
} __API(MemLocationType);

typedef struct __API(MemLocation) {
    __API(MemLocationType) type;
    int id;
} __API(MemLocation);

// Managed memory is in one place that both sides reach, so there is nothing to move.
__API_CALL(MemPrefetchAsync)(const void *pointer, size_t bytes, int ordinal, __API(Stream_t) stream __API_DEFAULT(0)) {
    struct querk_pointer found;
    __API_TRY(querk_describe_pointer(&found, pointer));
    __API_REQUIRE(found.memory == querk_managed, ErrorInvalidValue);
    __API_REQUIRE(ordinal == 0 || ordinal == __API(CpuDeviceId), ErrorInvalidDevice);
    return __API(Success);
}
__API_CALL(MemAdvise)(const void *pointer, size_t bytes, __API(MemoryAdvise) advice, int ordinal) {
    return __API(MemPrefetchAsync)(pointer, bytes, 0, 0);
}
__API_CALL(StreamAttachMemAsync)(__API(Stream_t) stream, void *pointer, size_t bytes __API_DEFAULT(0),
                                 unsigned flags __API_DEFAULT(4)) {
    return __API(MemPrefetchAsync)(pointer, bytes, 0, stream);
}

#ifdef __cplusplus
__API_CALL(MemPrefetchAsync)(const void *pointer, size_t bytes, __API(MemLocation) place, unsigned flags,
                             __API(Stream_t) stream = 0) {
    return __API(MemPrefetchAsync)(pointer, bytes, 0, stream);
}
__API_CALL(MemAdvise)(const void *pointer, size_t bytes, __API(MemoryAdvise) advice, __API(MemLocation) place) {
    return __API(MemAdvise)(pointer, bytes, advice, 0);
}

template <class Element> __API_CALL(Malloc)(Element **pointer, size_t bytes) {
    return __API(Malloc)((void **)pointer, bytes);
}
template <class Element> __API_CALL(MallocAsync)(Element **pointer, size_t bytes, __API(Stream_t) stream) {
    return __API(Malloc)((void **)pointer, bytes);
}
template <class Element> __API_CALL(MallocManaged)(Element **pointer, size_t bytes, unsigned flags = 1) {
    return __API(MallocManaged)((void **)pointer, bytes, flags);
}
template <class Element> __API_CALL(MallocHost)(Element **pointer, size_t bytes, unsigned flags = 0) {
    return __API(HostAlloc)((void **)pointer, bytes, flags);
}
template <class Element> __API_CALL(HostAlloc)(Element **pointer, size_t bytes, unsigned flags) {
    return __API(HostAlloc)((void **)pointer, bytes, flags);
}
template <class Element> __API_CALL(MallocPitch)(Element **pointer, size_t *pitch, size_t row_bytes, size_t rows) {
    return __API(MallocPitch)((void **)pointer, pitch, row_bytes, rows);
}
template <class Element> __API_CALL(HostGetDevicePointer)(Element **on_device, void *on_host, unsigned flags) {
    return __API(HostGetDevicePointer)((void **)on_device, on_host, flags);
}

// A pointer that is itself `__restrict__` is not an `Element *`.
template <class Element> __API_CALL(Malloc)(Element *__restrict__ *pointer, size_t bytes) {
    return __API(Malloc)((void **)pointer, bytes);
}
#endif
