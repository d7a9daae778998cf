// The parts of one API. Like each of them, this file is included once for CUDA and once for HIP.

typedef struct CUstream_st *__API(Stream_t);
typedef struct CUevent_st *__API(Event_t);

#include <querk/host/errors.h>
#include <querk/host/devices.h>
#include <querk/host/streams.h>
#include <querk/host/memory.h>
#include <querk/host/copies.h>
#include <querk/host/arrays.h>
#include <querk/host/textures.h>
#include <querk/host/launches.h>
#include <querk/host/absent.h>
