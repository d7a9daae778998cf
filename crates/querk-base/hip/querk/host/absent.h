// What querk lacks. To use any of it is an error that says so, and not just an unknown name.

#ifndef __API_ABSENT
#define __API_LACKED(what) __attribute__((unavailable("querk has no " what)))
#define __API_ABSENT_TYPE(name, what) typedef struct querk_absent *__API(name) __API_LACKED(what);
#ifdef __cplusplus
#define __API_ABSENT(name, what) template <class... Arguments> __API_LACKED(what) __API(Error_t) __API(name)(Arguments &&...);
#else
#define __API_ABSENT(name, what) __API_LACKED(what) __API(Error_t) __API(name)();
#endif
#endif

__API_ABSENT_TYPE(Graph_t, "graphs")
__API_ABSENT_TYPE(GraphExec_t, "graphs")
__API_ABSENT_TYPE(GraphNode_t, "graphs")
__API_ABSENT(GraphCreate, "graphs")
__API_ABSENT(GraphInstantiate, "graphs")
__API_ABSENT(GraphLaunch, "graphs")
__API_ABSENT(StreamBeginCapture, "graphs")
__API_ABSENT(StreamEndCapture, "graphs")
__API_ABSENT(StreamIsCapturing, "graphs")

__API_ABSENT(LaunchCooperativeKernel, "cooperative launches")
__API_ABSENT(LaunchKernelEx, "launch attributes or clusters")

__API_ABSENT_TYPE(MemPool_t, "memory pools")
__API_ABSENT(DeviceGetDefaultMemPool, "memory pools")
__API_ABSENT(MemPoolCreate, "memory pools")

__API_ABSENT_TYPE(MipmappedArray_t, "mipmaps")
__API_ABSENT(MallocMipmappedArray, "mipmaps")

__API_ABSENT_TYPE(IpcMemHandle_t, "sharing between processes")
__API_ABSENT(IpcGetMemHandle, "sharing between processes")
__API_ABSENT(IpcOpenMemHandle, "sharing between processes")

__API_ABSENT_TYPE(GraphicsResource_t, "sharing with graphics APIs")
__API_ABSENT(GraphicsMapResources, "sharing with graphics APIs")
__API_ABSENT(ImportExternalMemory, "sharing with graphics APIs")

__API_ABSENT_TYPE(Module_t, "modules that are loaded at run time")
__API_ABSENT(ModuleLoad, "modules that are loaded at run time")
__API_ABSENT(ModuleLoadData, "modules that are loaded at run time")
