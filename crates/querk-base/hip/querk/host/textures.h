// Texture and surface objects, and binding references. An object is a descriptor in device memory.

typedef enum __API(ResourceType) {
    __API(ResourceTypeArray),
    __API(ResourceTypeMipmappedArray),
    __API(ResourceTypeLinear),
    __API(ResourceTypePitch2D)
} __API(ResourceType);

typedef struct __API(ResourceDesc) {
    __API(ResourceType) resType;
    union {
        struct { __API(Array_t) array; } array;
        struct { void *devPtr; hipChannelFormatDesc desc; size_t sizeInBytes; } linear;
        struct { void *devPtr; hipChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
    } res;
} __API(ResourceDesc);

typedef struct __API(TextureDesc) {
    hipTextureAddressMode addressMode[3];
    hipTextureFilterMode filterMode;
    hipTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
    hipTextureFilterMode mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
    int disableTrilinearOptimization, seamlessCubemap;
} __API(TextureDesc);

typedef struct __API(ResourceViewDesc) __API(ResourceViewDesc);

// Fills in where the texels are and how they are stored, and leaves the modes zero.
__API_CALL(DescribeRows_)(struct __hip_texture *texture, __API(PitchedPtr) rows, size_t depth, hipChannelFormatDesc format) {
    struct querk_pointer first, last;
    size_t texel_bytes = querk_texel_bytes(format), row_count = rows.ysize * depth;
    __API_REQUIRE(texel_bytes, ErrorInvalidChannelDescriptor);
    __API_REQUIRE(rows.xsize <= 1 << 30 && rows.ysize - 1 < 1 << 17 && (size_t)rows.ptr % 4 == 0, ErrorInvalidValue);
    __API_REQUIRE(rows.pitch >= rows.xsize * texel_bytes && rows.pitch % (format.x / 8) == 0, ErrorInvalidValue);
    size_t bytes = (row_count - 1) * rows.pitch + rows.xsize * texel_bytes;
    __API_TRY(querk_describe_pointer(&first, rows.ptr));
    __API_TRY(querk_describe_pointer(&last, (char *)rows.ptr + querk_at_least_one(bytes) - 1));
    __API_REQUIRE(first.on_device && last.on_device, ErrorInvalidValue);
    memset(texture, 0, sizeof *texture);
    texture->texels = (const unsigned *)first.on_device;
    texture->row_bytes = rows.pitch;
    texture->slice_bytes = rows.pitch * rows.ysize;
    texture->size[0] = (int)rows.xsize, texture->size[1] = (int)rows.ysize, texture->size[2] = (int)depth;
    texture->channel_bytes = format.x / 8;
    texture->channels = (unsigned)texel_bytes / texture->channel_bytes;
    texture->kind = format.f;
    return __API(Success);
}

__API_CALL(DescribeArray_)(struct __hip_texture *texture, __API(Array_const_t) array) {
    __API_REQUIRE(array, ErrorInvalidValue);
    return __API(DescribeRows_)(texture, array->rows, querk_at_least_one(array->extent.depth), array->format);
}

__API_CALL(DescribeLine_)(struct __hip_texture *texture, const void *start, size_t bytes, hipChannelFormatDesc format) {
    size_t width = bytes / querk_at_least_one(querk_texel_bytes(format));
    return __API(DescribeRows_)(texture, __API_MAKER(PitchedPtr)((void *)start, bytes / 4 * 4 + 4, width, 1), 1, format);
}

__API_CALL(DescribeResource_)(struct __hip_texture *texture, const __API(ResourceDesc) *resource) {
    __API_REQUIRE(resource, ErrorInvalidValue);
    switch (resource->resType) {
    case __API(ResourceTypeArray):
        return __API(DescribeArray_)(texture, resource->res.array.array);
    case __API(ResourceTypeLinear):
        return __API(DescribeLine_)(texture, resource->res.linear.devPtr, resource->res.linear.sizeInBytes,
                                    resource->res.linear.desc);
    case __API(ResourceTypePitch2D): {
        __API(PitchedPtr) rows = {resource->res.pitch2D.devPtr, resource->res.pitch2D.pitchInBytes,
                                  resource->res.pitch2D.width, resource->res.pitch2D.height};
        return __API(DescribeRows_)(texture, rows, 1, resource->res.pitch2D.desc);
    }
    default:
        return __API_REFUSE("there are no mipmaps");
    }
}

__API_CALL(UploadTexture_)(struct __hip_texture **object, const struct __hip_texture *texture) {
    __API_TRY(__API(Malloc)((void **)object, sizeof *texture));
    return __API(Memcpy)(*object, texture, sizeof *texture, __API(MemcpyHostToDevice));
}

__API_CALL(CreateTextureObject)(__API(TextureObject_t) *object, const __API(ResourceDesc) *resource,
                                const __API(TextureDesc) *modes, const __API(ResourceViewDesc) *view) {
    struct __hip_texture texture;
    __API_REQUIRE(modes, ErrorInvalidValue);
    __API_TRY(__API(DescribeResource_)(&texture, resource));
    if (view || modes->sRGB) return __API_REFUSE("a texture can have neither a resource view nor sRGB");
    for (int axis = 0; axis < 3; axis++) {
        const float *color = modes->borderColor;
        texture.address_mode[axis] = modes->addressMode[axis];
        if (modes->addressMode[axis] == hipAddressModeBorder && (color[0] || color[1] || color[2] || color[3]))
            return __API_REFUSE("a texture's border can only be zero");
    }
    texture.filter_mode = modes->filterMode;
    texture.read_mode = modes->readMode;
    texture.normalized_coords = modes->normalizedCoords != 0;
    return __API(UploadTexture_)(object, &texture);
}

__API_CALL(CreateSurfaceObject)(__API(SurfaceObject_t) *object, const __API(ResourceDesc) *resource) {
    struct __hip_texture texture;
    __API_REQUIRE(resource && resource->resType == __API(ResourceTypeArray), ErrorInvalidValue);
    __API_TRY(__API(DescribeResource_)(&texture, resource));
    return __API(UploadTexture_)(object, &texture);
}

__API_CALL(DestroyTextureObject)(__API(TextureObject_t) object) { return __API(Free)(object); }
__API_CALL(DestroySurfaceObject)(__API(SurfaceObject_t) object) { return __API(Free)(object); }

// To bind a reference only changes the host's object. The library copies that to the device at each
// launch, so modes that are set after the binding count too, as in CUDA.

__API_CALL(BindTexture)(size_t *offset, const struct textureReference *reference, const void *start,
                        const hipChannelFormatDesc *format, size_t bytes __API_DEFAULT(0xffffffff)) {
    __API_REQUIRE(reference && format, ErrorInvalidTexture);
    if (offset) *offset = 0;
    // Without a size it reaches as far as a texture can, and only its start must be device memory.
    int is_open = bytes == 0xffffffff;
    __API_TRY(__API(DescribeLine_)((struct __hip_texture *)&reference->bound, start, is_open ? 0 : bytes, *format));
    if (is_open) ((struct __hip_texture *)&reference->bound)->size[0] = 1 << 30;
    return __API(Success);
}

__API_CALL(BindTexture2D)(size_t *offset, const struct textureReference *reference, const void *start,
                          const hipChannelFormatDesc *format, size_t width, size_t height, size_t pitch) {
    __API_REQUIRE(reference && format, ErrorInvalidTexture);
    if (offset) *offset = 0;
    __API(PitchedPtr) rows = {(void *)start, pitch, width, height};
    return __API(DescribeRows_)((struct __hip_texture *)&reference->bound, rows, 1, *format);
}

__API_CALL(BindTextureToArray)(const struct textureReference *reference, __API(Array_const_t) array,
                               const hipChannelFormatDesc *format) {
    __API_REQUIRE(reference, ErrorInvalidTexture);
    return __API(DescribeArray_)((struct __hip_texture *)&reference->bound, array);
}

__API_CALL(UnbindTexture)(const struct textureReference *reference) {
    __API_REQUIRE(reference, ErrorInvalidTexture);
    memset((void *)&reference->bound, 0, sizeof reference->bound);
    return __API(Success);
}

#ifdef __cplusplus
__API_CALL(BindTexture)(size_t *offset, const textureReference &reference, const void *start,
                        const hipChannelFormatDesc &format, size_t bytes = 0xffffffff) {
    return __API(BindTexture)(offset, &reference, start, &format, bytes);
}
__API_CALL(BindTexture)(size_t *offset, const textureReference &reference, const void *start, size_t bytes = 0xffffffff) {
    return __API(BindTexture)(offset, &reference, start, &reference.channelDesc, bytes);
}
__API_CALL(BindTexture2D)(size_t *offset, const textureReference &reference, const void *start,
                          const hipChannelFormatDesc &format, size_t width, size_t height, size_t pitch) {
    return __API(BindTexture2D)(offset, &reference, start, &format, width, height, pitch);
}
__API_CALL(BindTexture2D)(size_t *offset, const textureReference &reference, const void *start, size_t width,
                          size_t height, size_t pitch) {
    return __API(BindTexture2D)(offset, &reference, start, &reference.channelDesc, width, height, pitch);
}
__API_CALL(BindTextureToArray)(const textureReference &reference, __API(Array_const_t) array,
                               const hipChannelFormatDesc &format = {}) {
    return __API(BindTextureToArray)(&reference, array, &format);
}
__API_CALL(UnbindTexture)(const textureReference &reference) { return __API(UnbindTexture)(&reference); }
__API_CALL(BindSurfaceToArray)(const surfaceReference &reference, __API(Array_const_t) array,
                               const hipChannelFormatDesc &format = {}) {
    return __API(DescribeArray_)((__hip_texture *)&reference.bound, array);
}
#endif
