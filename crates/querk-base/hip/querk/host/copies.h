// Copies and fills of linear memory, and of `__device__` and `__constant__` variables.

typedef enum __API(MemcpyKind) {
    __API(MemcpyHostToHost),
    __API(MemcpyHostToDevice),
    __API(MemcpyDeviceToHost),
    __API(MemcpyDeviceToDevice),
    __API(MemcpyDefault)
} __API(MemcpyKind);

#ifndef __API_COPY
// Defines the call `name`, and `nameAsync`, which also takes a stream. `parameters` are in parentheses.
// The body is written once, and reads `stream` and `is_async`.
#define __API_LIST(...) __VA_ARGS__
#define __API_COPY(name, parameters, ...)                                                          \
    __API_CALL(name)(__API_LIST parameters) {                                                      \
        __API(Stream_t) const stream = 0;                                                          \
        const int is_async = 0;                                                                    \
        __VA_ARGS__                                                                                \
    }                                                                                              \
    __API_CALL(name##Async)(__API_LIST parameters, __API(Stream_t) stream __API_DEFAULT(0)) {      \
        const int is_async = 1;                                                                    \
        __VA_ARGS__                                                                                \
    }
#define __API_COPY_BLOCK(to, from, extent, kind) __API_STATUS(querk_copy(to, from, extent, kind, stream, is_async))
#define __API_COPY_BYTES(to, from, bytes, kind) \
    __API_COPY_BLOCK(querk_rows_at(to, bytes, 1), querk_rows_at(from, bytes, 1), querk_extent_of(bytes, 1, 1), kind)
#define __API_FILL(to, value, value_bytes, extent) \
    __API_STATUS(querk_fill(to, value, value_bytes, extent, stream, is_async))
#endif

__API_COPY(Memcpy, (void *to, const void *from, size_t bytes, __API(MemcpyKind) kind),
    return __API_COPY_BYTES(to, from, bytes, kind);
)

__API_COPY(MemcpyPeer, (void *to, int target, const void *from, int source, size_t bytes),
    __API_TRY(__API(SetDevice)(target | source));
    return __API_COPY_BYTES(to, from, bytes, __API(MemcpyDeviceToDevice));
)

__API_COPY(Memcpy2D, (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes, size_t rows,
                      __API(MemcpyKind) kind),
    return __API_COPY_BLOCK(querk_rows_at(to, to_pitch, rows), querk_rows_at(from, from_pitch, rows),
                            querk_extent_of(row_bytes, rows, 1), kind);
)

__API_COPY(Memset, (void *to, int byte, size_t bytes),
    return __API_FILL(querk_rows_at(to, bytes, 1), byte, 1, querk_extent_of(bytes, 1, 1));
)

__API_COPY(Memset2D, (void *to, size_t pitch, int byte, size_t row_bytes, size_t rows),
    return __API_FILL(querk_rows_at(to, pitch, rows), byte, 1, querk_extent_of(row_bytes, rows, 1));
)

__API_COPY(Memset3D, (__API(PitchedPtr) to, int byte, __API(Extent) extent),
    return __API_FILL(querk_rows_at(to.ptr, to.pitch, to.ysize), byte, 1,
                      querk_extent_of(extent.width, extent.height, extent.depth));
)

__API_CALL(GetSymbolAddress)(void **address, const void *symbol) {
    size_t bytes;
    return __API_STATUS(querk_find_symbol(address, &bytes, symbol));
}

__API_CALL(GetSymbolSize)(size_t *bytes, const void *symbol) {
    void *address;
    return __API_STATUS(querk_find_symbol(&address, bytes, symbol));
}

// The address of these bytes of a variable.
__API_CALL(SymbolPart_)(void **part, const void *symbol, size_t offset, size_t bytes) {
    size_t whole;
    __API_TRY(querk_find_symbol(part, &whole, symbol));
    __API_REQUIRE(offset <= whole && bytes <= whole - offset, ErrorInvalidValue);
    *part = (char *)*part + offset;
    return __API(Success);
}

__API_COPY(MemcpyToSymbol, (const void *symbol, const void *from, size_t bytes, size_t offset __API_DEFAULT(0),
                            __API(MemcpyKind) kind __API_DEFAULT(__API(MemcpyHostToDevice))),
    void *to;
    __API_TRY(__API(SymbolPart_)(&to, symbol, offset, bytes));
    return __API_COPY_BYTES(to, from, bytes, kind);
)

__API_COPY(MemcpyFromSymbol, (void *to, const void *symbol, size_t bytes, size_t offset __API_DEFAULT(0),
                              __API(MemcpyKind) kind __API_DEFAULT(__API(MemcpyDeviceToHost))),
    void *from;
    __API_TRY(__API(SymbolPart_)(&from, symbol, offset, bytes));
    return __API_COPY_BYTES(to, from, bytes, kind);
)

#ifdef __cplusplus
// In C++ a symbol is the variable itself.
template <class Symbol> __API_CALL(GetSymbolAddress)(void **address, const Symbol &symbol) {
    return __API(GetSymbolAddress)(address, (const void *)__builtin_addressof(symbol));
}
template <class Symbol> __API_CALL(GetSymbolSize)(size_t *bytes, const Symbol &symbol) {
    return __API(GetSymbolSize)(bytes, (const void *)__builtin_addressof(symbol));
}
template <class Symbol>
__API_CALL(MemcpyToSymbol)(const Symbol &symbol, const void *from, size_t bytes, size_t offset = 0,
                           __API(MemcpyKind) kind = __API(MemcpyHostToDevice)) {
    return __API(MemcpyToSymbol)((const void *)__builtin_addressof(symbol), from, bytes, offset, kind);
}
template <class Symbol>
__API_CALL(MemcpyToSymbolAsync)(const Symbol &symbol, const void *from, size_t bytes, size_t offset = 0,
                                __API(MemcpyKind) kind = __API(MemcpyHostToDevice), __API(Stream_t) stream = 0) {
    return __API(MemcpyToSymbolAsync)((const void *)__builtin_addressof(symbol), from, bytes, offset, kind, stream);
}
template <class Symbol>
__API_CALL(MemcpyFromSymbol)(void *to, const Symbol &symbol, size_t bytes, size_t offset = 0,
                             __API(MemcpyKind) kind = __API(MemcpyDeviceToHost)) {
    return __API(MemcpyFromSymbol)(to, (const void *)__builtin_addressof(symbol), bytes, offset, kind);
}
template <class Symbol>
__API_CALL(MemcpyFromSymbolAsync)(void *to, const Symbol &symbol, size_t bytes, size_t offset = 0,
                                  __API(MemcpyKind) kind = __API(MemcpyDeviceToHost), __API(Stream_t) stream = 0) {
    return __API(MemcpyFromSymbolAsync)(to, (const void *)__builtin_addressof(symbol), bytes, offset, kind, stream);
}
#endif
