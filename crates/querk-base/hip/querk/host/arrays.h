// Arrays for textures and surfaces. Kernels sample in software, so an array is just rows without gaps.

#ifndef __API_ARRAY_HELPERS
#define __API_ARRAY_HELPERS
// The bytes in a texel, or zero unless it has 1, 2 or 4 equal channels of a size that its kind allows.
static inline size_t querk_texel_bytes(hipChannelFormatDesc format) {
    int bits = format.x, is_float = format.f == hipChannelFormatKindFloat;
    int is_whole = bits == 32 || bits == 16 || (bits == 8 && !is_float);
    int is_even = format.z == format.w && (format.y == 0 ? format.z == 0 : format.y == bits && (format.z == 0 || format.z == bits));
    return is_whole && is_even && format.f != hipChannelFormatKindNone ? (bits + format.y + 2 * format.z) / 8 : 0;
}

// An axis that an array lacks has the size zero.
static inline size_t querk_at_least_one(size_t size) { return size ? size : 1; }
#endif

enum {
    __API(ArrayDefault) = 0,
    __API(ArrayLayered) = 1,
    __API(ArraySurfaceLoadStore) = 2,
    __API(ArrayCubemap) = 4,
    __API(ArrayTextureGather) = 8
};

// Its fields are not for programs.
typedef struct __API(Array) {
    __API(PitchedPtr) rows;
    __API(Extent) extent;
    hipChannelFormatDesc format;
    unsigned flags;
} __API(Array), *__API(Array_t);
typedef const __API(Array) *__API(Array_const_t);

static inline hipChannelFormatDesc __API(CreateChannelDesc)(int x, int y, int z, int w, hipChannelFormatKind kind) {
    hipChannelFormatDesc format = {x, y, z, w, kind};
    return format;
}

__API_CALL(Malloc3DArray)(__API(Array_t) *array, const hipChannelFormatDesc *format, __API(Extent) extent,
                          unsigned flags __API_DEFAULT(0)) {
    size_t height = querk_at_least_one(extent.height), depth = querk_at_least_one(extent.depth);
    __API_REQUIRE(array && format && extent.width > 0 && extent.width <= 1 << 30, ErrorInvalidValue);
    __API_REQUIRE(height <= 1 << 17 && depth <= 1 << 14, ErrorInvalidValue);
    __API_REQUIRE(querk_texel_bytes(*format), ErrorInvalidChannelDescriptor);
    if (flags & __API(ArrayCubemap)) return __API_REFUSE("there are no cube maps");
    size_t pitch = extent.width * querk_texel_bytes(*format), bytes;
    if (__builtin_mul_overflow(pitch, height * depth, &bytes)) bytes = (size_t)-1;
    __API(Array) made = {{0, pitch, extent.width, height}, extent, *format, flags};
    __API_TRY(__API(Malloc)(&made.rows.ptr, bytes));
    *array = (__API(Array_t))malloc(sizeof made);
    if (!*array) return __API(Free)(made.rows.ptr), __API_STATUS(querk_fail(2, 0));
    **array = made;
    return __API(Success);
}

__API_CALL(MallocArray)(__API(Array_t) *array, const hipChannelFormatDesc *format, size_t width,
                        size_t height __API_DEFAULT(0), unsigned flags __API_DEFAULT(0)) {
    return __API(Malloc3DArray)(array, format, __API_MAKER(Extent)(width, height, 0), flags);
}

__API_CALL(FreeArray)(__API(Array_t) array) {
    if (array) __API_TRY(__API(Free)(array->rows.ptr));
    free(array);
    return __API(Success);
}

__API_CALL(ArrayGetInfo)(hipChannelFormatDesc *format, __API(Extent) *extent, unsigned *flags,
                         __API(Array_const_t) array) {
    __API_REQUIRE(array, ErrorInvalidValue);
    if (format) *format = array->format;
    if (extent) *extent = array->extent;
    if (flags) *flags = array->flags;
    return __API(Success);
}

__API_CALL(GetChannelDesc)(hipChannelFormatDesc *format, __API(Array_const_t) array) {
    return __API(ArrayGetInfo)(format, 0, 0, array);
}

// The part of some rows that starts `x` bytes into row `y` of slice `z`.
static inline struct querk_block __API(RowsFrom_)(__API(PitchedPtr) rows, size_t x, size_t y, size_t z) {
    return querk_rows_at((char *)rows.ptr + x + (y + z * rows.ysize) * rows.pitch, rows.pitch, rows.ysize);
}

// The older calls treat an array as one run of bytes.
__API_COPY(MemcpyToArray, (__API(Array_t) to, size_t x, size_t y, const void *from, size_t bytes, __API(MemcpyKind) kind),
    __API_REQUIRE(to, ErrorInvalidValue);
    return __API_COPY_BYTES(__API(RowsFrom_)(to->rows, x, y, 0).start, from, bytes, kind);
)

__API_COPY(MemcpyFromArray, (void *to, __API(Array_const_t) from, size_t x, size_t y, size_t bytes, __API(MemcpyKind) kind),
    __API_REQUIRE(from, ErrorInvalidValue);
    return __API_COPY_BYTES(to, __API(RowsFrom_)(from->rows, x, y, 0).start, bytes, kind);
)

__API_COPY(Memcpy2DToArray, (__API(Array_t) to, size_t x, size_t y, const void *from, size_t pitch, size_t row_bytes,
                             size_t rows, __API(MemcpyKind) kind),
    __API_REQUIRE(to && x + row_bytes <= to->rows.pitch, ErrorInvalidValue);
    return __API_COPY_BLOCK(__API(RowsFrom_)(to->rows, x, y, 0), querk_rows_at(from, pitch, rows),
                            querk_extent_of(row_bytes, rows, 1), kind);
)

__API_COPY(Memcpy2DFromArray, (void *to, size_t pitch, __API(Array_const_t) from, size_t x, size_t y, size_t row_bytes,
                               size_t rows, __API(MemcpyKind) kind),
    __API_REQUIRE(from && x + row_bytes <= from->rows.pitch, ErrorInvalidValue);
    return __API_COPY_BLOCK(querk_rows_at(to, pitch, rows), __API(RowsFrom_)(from->rows, x, y, 0),
                            querk_extent_of(row_bytes, rows, 1), kind);
)

__API_CALL(Memcpy2DArrayToArray)(__API(Array_t) to, size_t to_x, size_t to_y, __API(Array_const_t) from, size_t x,
                                 size_t y, size_t row_bytes, size_t rows,
                                 __API(MemcpyKind) kind __API_DEFAULT(__API(MemcpyDeviceToDevice))) {
    __API_REQUIRE(to && to_x + row_bytes <= to->rows.pitch, ErrorInvalidValue);
    struct querk_block target = __API(RowsFrom_)(to->rows, to_x, to_y, 0);
    return __API(Memcpy2DFromArray)((void *)target.start, target.row_pitch, from, x, y, row_bytes, rows, kind);
}

// Each side is an array or a pointer. An array's position counts texels, and so does the extent if
// either side is an array.
typedef struct __API(Memcpy3DParms) {
    __API(Array_t) srcArray;
    __API(Pos) srcPos;
    __API(PitchedPtr) srcPtr;
    __API(Array_t) dstArray;
    __API(Pos) dstPos;
    __API(PitchedPtr) dstPtr;
    __API(Extent) extent;
    __API(MemcpyKind) kind;
} __API(Memcpy3DParms);

__API_CALL(SideOfCopy_)(struct querk_block *side, __API(Array_t) array, __API(PitchedPtr) pointer, __API(Pos) at,
                        struct querk_extent extent) {
    __API_REQUIRE(!array != !pointer.ptr, ErrorInvalidValue);
    __API(PitchedPtr) rows = array ? array->rows : pointer;
    size_t x = array ? at.x * querk_texel_bytes(array->format) : at.x;
    __API_REQUIRE(x + extent.bytes <= rows.pitch, ErrorInvalidPitchValue);
    __API_REQUIRE(at.y + extent.rows <= rows.ysize || (!array && extent.slices <= 1), ErrorInvalidValue);
    *side = __API(RowsFrom_)(rows, x, at.y, at.z);
    return __API(Success);
}

__API_COPY(Memcpy3D, (const __API(Memcpy3DParms) *copy),
    __API_REQUIRE(copy, ErrorInvalidValue);
    __API(Array_t) array = copy->srcArray ? copy->srcArray : copy->dstArray;
    size_t row_bytes = copy->extent.width * (array ? querk_texel_bytes(array->format) : 1);
    struct querk_extent extent = querk_extent_of(row_bytes, copy->extent.height, copy->extent.depth);
    struct querk_block from, to;
    __API_TRY(__API(SideOfCopy_)(&from, copy->srcArray, copy->srcPtr, copy->srcPos, extent));
    __API_TRY(__API(SideOfCopy_)(&to, copy->dstArray, copy->dstPtr, copy->dstPos, extent));
    return __API_COPY_BLOCK(to, from, extent, copy->kind);
)

#ifdef __cplusplus
template <class Texel> static inline hipChannelFormatDesc __API(CreateChannelDesc)() {
    return __hip::format_of<Texel>();
}
static inline hipChannelFormatDesc __API(CreateChannelDescHalf)() { return {16, 0, 0, 0, hipChannelFormatKindFloat}; }
static inline hipChannelFormatDesc __API(CreateChannelDescHalf2)() { return {16, 16, 0, 0, hipChannelFormatKindFloat}; }
static inline hipChannelFormatDesc __API(CreateChannelDescHalf4)() { return {16, 16, 16, 16, hipChannelFormatKindFloat}; }
#endif
