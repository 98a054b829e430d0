// Assertions. A failure ends the program, with its place and the library's last error.
#ifndef CHECK_H
#define CHECK_H

#include <gltf_geom.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s\nThe last error: %s\n", file, line, text, gg_last_error()->message);
    _Exit(2);
}

static inline bool failed_with(gg_status status, gg_status code, const char *pointer) {
    const gg_error *error = gg_last_error();
    return status == code && error->code == code && *error->message && !strcmp(error->pointer, pointer);
}

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) check((call) == GG_OK, #call, __FILE__, __LINE__)
#define FAILS_AT(code, pointer, call) check(failed_with(call, code, pointer), #call, __FILE__, __LINE__)
#define FAILS(code, call) FAILS_AT(code, "", call)
#define NEAR(a, b, tolerance) CHECK(fabs((double)(a) - (double)(b)) <= (tolerance))
#define TEXT(a, b) CHECK((a) != NULL && !strcmp(a, b))

#endif
