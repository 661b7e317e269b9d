// Running other programs: without a shell, with no input, and with a time limit.
#pragma once

#include "base/error.h"

typedef struct {
    Strings arguments; // the first is the program's path
    Strings variables; // "NAME=value", set on top of our own
    double seconds;
} Process;

typedef struct {
    int exit_code;     // 0 only on success
    const char *crash; // such as "Segmentation fault"; NULL if it exited by itself
    bool timed_out;
    Bytes output; // standard output and error together, cut at PROCESS_OUTPUT_LIMIT
} ProcessResult;

enum { PROCESS_OUTPUT_LIMIT = 8 << 20 };

// Fails if the program cannot start or the user interrupts. Its children end with it.
bool process_run(Arena *arena, const Process *process, ProcessResult *result, Error *error);
// The program's path if it is on PATH, else NULL. `name` has no ".exe".
const char *process_find(Arena *arena, const char *name);
