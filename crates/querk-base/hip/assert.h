// A failed assertion prints, and the thread goes on: neither target can end a launch.
#undef assert

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) \
    ((void)((condition) || printf("%s:%d: assertion `%s` failed\n", __FILE__, __LINE__, #condition)))
#endif
