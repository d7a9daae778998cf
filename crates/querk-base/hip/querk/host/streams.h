// Streams and events.

#ifndef cudaStreamLegacy
// Macros, since programs pass the first both as flags and as a stream.
#define cudaStreamDefault 0
#define hipStreamDefault 0
#define cudaStreamLegacy ((cudaStream_t)1)
#define hipStreamLegacy ((hipStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define hipStreamPerThread ((hipStream_t)2)
#endif

enum {
    __API(StreamNonBlocking) = 1,
    __API(EventDefault) = 0,
    __API(EventBlockingSync) = 1,
    __API(EventDisableTiming) = 2,
    __API(EventInterprocess) = 4,
    __API(EventRecordDefault) = 0,
    __API(EventWaitDefault) = 0
};

typedef void (*__API(HostFn_t))(void *data);
typedef void (*__API(StreamCallback_t))(__API(Stream_t) stream, __API(Error_t) status, void *data);

__API_CALL(StreamCreateWithFlags)(__API(Stream_t) *stream, unsigned flags) {
    return __API_STATUS(querk_stream_create(stream, flags));
}
__API_CALL(StreamCreate)(__API(Stream_t) *stream) { return __API(StreamCreateWithFlags)(stream, 0); }
__API_CALL(StreamDestroy)(__API(Stream_t) stream) { return __API_STATUS(querk_stream_destroy(stream)); }
__API_CALL(StreamSynchronize)(__API(Stream_t) stream) { return __API_STATUS(querk_stream_finish(stream, 1)); }
__API_CALL(StreamQuery)(__API(Stream_t) stream) { return __API_STATUS(querk_stream_finish(stream, 0)); }
__API_CALL(StreamGetFlags)(__API(Stream_t) stream, unsigned *flags) {
    return __API_STATUS(querk_stream_flags(stream, flags));
}

// There is one priority, to which CUDA's rules clamp any other.
__API_CALL(DeviceGetStreamPriorityRange)(int *least, int *greatest) {
    if (least) *least = 0;
    if (greatest) *greatest = 0;
    return __API(Success);
}
__API_CALL(StreamCreateWithPriority)(__API(Stream_t) *stream, unsigned flags, int priority) {
    return __API(StreamCreateWithFlags)(stream, flags);
}
__API_CALL(StreamGetPriority)(__API(Stream_t) stream, int *priority) {
    unsigned flags;
    __API_TRY(querk_stream_flags(stream, &flags));
    return __API(DeviceGetStreamPriorityRange)(priority, 0);
}

__API_CALL(StreamWaitEvent)(__API(Stream_t) stream, __API(Event_t) event, unsigned flags __API_DEFAULT(0)) {
    return __API_STATUS(querk_stream_follow(stream, event));
}
__API_CALL(LaunchHostFunc)(__API(Stream_t) stream, __API(HostFn_t) function, void *data) {
    return __API_STATUS(querk_stream_call(stream, function, data));
}
__API_CALL(StreamAddCallback)(__API(Stream_t) stream, __API(StreamCallback_t) function, void *data,
                              unsigned flags) {
    __API_REQUIRE(flags == 0, ErrorInvalidValue);
    return __API_STATUS(querk_stream_call_back(stream, (void (*)(void))function, data));
}

__API_CALL(EventCreateWithFlags)(__API(Event_t) *event, unsigned flags) {
    return __API_STATUS(querk_event_create(event, flags));
}
__API_CALL(EventCreate)(__API(Event_t) *event) { return __API(EventCreateWithFlags)(event, 0); }
__API_CALL(EventDestroy)(__API(Event_t) event) { return __API_STATUS(querk_event_destroy(event)); }
__API_CALL(EventSynchronize)(__API(Event_t) event) { return __API_STATUS(querk_event_finish(event, 1)); }
__API_CALL(EventQuery)(__API(Event_t) event) { return __API_STATUS(querk_event_finish(event, 0)); }
__API_CALL(EventRecord)(__API(Event_t) event, __API(Stream_t) stream __API_DEFAULT(0)) {
    return __API_STATUS(querk_event_record(event, stream));
}
__API_CALL(EventRecordWithFlags)(__API(Event_t) event, __API(Stream_t) stream __API_DEFAULT(0),
                                 unsigned flags __API_DEFAULT(0)) {
    return __API(EventRecord)(event, stream);
}
__API_CALL(EventElapsedTime)(float *milliseconds, __API(Event_t) start, __API(Event_t) end) {
    return __API_STATUS(querk_event_interval(milliseconds, start, end));
}

#ifdef __cplusplus
__API_CALL(EventCreate)(__API(Event_t) *event, unsigned flags) { return __API(EventCreateWithFlags)(event, flags); }
#endif
