// The one error convention: a function returns false and fills an Error.
// An Error owns its text, so it can leave a worker thread.
#pragma once

#include "base/text.h"

// The values are the exit codes.
typedef enum {
    STATUS_OK = 0,
    STATUS_FAULT = 1,
    STATUS_USAGE = 2,
    STATUS_NO_FIT = 3,
    STATUS_DOWNLOAD = 4,
    STATUS_WRITE = 5,
    STATUS_INTERRUPTED = 130,
} Status;

typedef struct {
    Status status;
    const char *id; // the finding's id; a literal
    char message[2048];
    char hint[1024];
} Error;

// Fills the error, with the status's usual id and no hint.
void error_set(Error *error, Status status, const char *format, ...) PRINTF_LIKE(3, 4);
// Says what to do next.
void error_hint(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
// Puts "CONTEXT: " before the message.
void error_context(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

// For `return FAIL(...)`. Macros, so that static analysis sees the false.
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
#define HINT(error, ...) (error_hint(error, __VA_ARGS__), false)
#define CONTEXT(error, ...) (error_context(error, __VA_ARGS__), false)
