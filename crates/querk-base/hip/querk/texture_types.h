// What the host and the device both know of textures and surfaces. It also serves C.
#pragma once

typedef enum hipTextureAddressMode {
    hipAddressModeWrap,
    hipAddressModeClamp,
    hipAddressModeMirror,
    hipAddressModeBorder
} hipTextureAddressMode;
typedef enum hipTextureFilterMode { hipFilterModePoint, hipFilterModeLinear } hipTextureFilterMode;
typedef enum hipTextureReadMode { hipReadModeElementType, hipReadModeNormalizedFloat } hipTextureReadMode;
typedef enum hipSurfaceBoundaryMode { hipBoundaryModeZero, hipBoundaryModeClamp, hipBoundaryModeTrap } hipSurfaceBoundaryMode;
typedef enum hipChannelFormatKind {
    hipChannelFormatKindSigned,
    hipChannelFormatKindUnsigned,
    hipChannelFormatKindFloat,
    hipChannelFormatKindNone
} hipChannelFormatKind;

// The bits of each channel.
typedef struct hipChannelFormatDesc {
    int x, y, z, w;
    hipChannelFormatKind f;
} hipChannelFormatDesc;

// 72 bytes of device memory. This layout is part of the kernel ABI.
struct __hip_texture {
    const unsigned *texels;     // Aligned to 4 bytes, and read in whole words.
    unsigned long row_bytes;
    unsigned long slice_bytes;
    int size[3];                // In texels. An axis that the texture lacks has 1.
    unsigned channels;          // 1, 2 or 4.
    unsigned channel_bytes;     // 1, 2 or 4; floats have 2 or 4.
    unsigned kind;              // A hipChannelFormatKind.
    unsigned address_mode[3];   // A hipTextureAddressMode for each axis.
    unsigned filter_mode;       // A hipTextureFilterMode.
    unsigned read_mode;         // A hipTextureReadMode.
    unsigned normalized_coords; // 0 or 1.
};

typedef struct __hip_texture *hipTextureObject_t, *cudaTextureObject_t, *hipSurfaceObject_t, *cudaSurfaceObject_t;

// The modes are the program's to set, and a binding sets the rest.
struct textureReference {
    int normalized;
    hipTextureFilterMode filterMode;
    hipTextureAddressMode addressMode[3];
    hipChannelFormatDesc channelDesc;
    struct __hip_texture bound;
};

struct surfaceReference {
    struct __hip_texture bound;
};

#define hipTextureType1D 1
#define hipTextureType2D 2
#define hipTextureType3D 3
#define hipTextureType1DLayered 0xf1
#define hipTextureType2DLayered 0xf2

// One reference may be bound through either API, so these are the same types in both.
#define cudaTextureAddressMode hipTextureAddressMode
#define cudaAddressModeWrap hipAddressModeWrap
#define cudaAddressModeClamp hipAddressModeClamp
#define cudaAddressModeMirror hipAddressModeMirror
#define cudaAddressModeBorder hipAddressModeBorder
#define cudaTextureFilterMode hipTextureFilterMode
#define cudaFilterModePoint hipFilterModePoint
#define cudaFilterModeLinear hipFilterModeLinear
#define cudaTextureReadMode hipTextureReadMode
#define cudaReadModeElementType hipReadModeElementType
#define cudaReadModeNormalizedFloat hipReadModeNormalizedFloat
#define cudaSurfaceBoundaryMode hipSurfaceBoundaryMode
#define cudaBoundaryModeZero hipBoundaryModeZero
#define cudaBoundaryModeClamp hipBoundaryModeClamp
#define cudaBoundaryModeTrap hipBoundaryModeTrap
#define cudaChannelFormatKind hipChannelFormatKind
#define cudaChannelFormatKindSigned hipChannelFormatKindSigned
#define cudaChannelFormatKindUnsigned hipChannelFormatKindUnsigned
#define cudaChannelFormatKindFloat hipChannelFormatKindFloat
#define cudaChannelFormatKindNone hipChannelFormatKindNone
#define cudaChannelFormatDesc hipChannelFormatDesc
#define cudaTextureType1D 1
#define cudaTextureType2D 2
#define cudaTextureType3D 3
#define cudaTextureType1DLayered 0xf1
#define cudaTextureType2DLayered 0xf2
#define cudaSurfaceType1D 1
#define cudaSurfaceType2D 2
#define cudaSurfaceType3D 3
