// Each test program counts its checks, and prints the count only if all of them hold.
#pragma once

#include <stdio.h>
#include <stdlib.h>

inline int checks;

#define CHECK(...) \
    (checks++, (__VA_ARGS__) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1)))
#define OK(...) CHECK((int)(__VA_ARGS__) == 0)

inline int finish() { return printf("%d checks\n", checks) < 0; }
