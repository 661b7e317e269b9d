// Threads, and the ways torchup uses them.
#pragma once

#include "base/error.h"

typedef struct Thread Thread;

// Written for each system. NULL if no thread can be had.
Thread *thread_start(void (*run)(void *context), void *context);
void thread_join(Thread *thread);
// Lets the thread go on unwatched.
void thread_abandon(Thread *thread);

// A mutex with one condition to wait on.
typedef struct Monitor Monitor;

Monitor *monitor_open(Arena *arena);
void monitor_enter(Monitor *monitor);
void monitor_leave(Monitor *monitor);
// Leaves until woken, or for about `milliseconds`, then enters again.
void monitor_wait(Monitor *monitor, int milliseconds);
void monitor_wake_all(Monitor *monitor);

// One job of a parallel loop. What it takes from `arena` outlives the loop.
typedef bool (*Job)(void *context, size_t index, Arena *arena, Error *error);

// Runs jobs 0 to count - 1, in that order, on up to `threads` threads. The first failure, or an
// interrupt, stops further jobs from starting.
bool parallel_run(Arena *arena, size_t count, int threads, Job job, void *context, Error *error);

// Runs `run` on a copy of `data` and copies the result back, unless that takes over `seconds`.
// For calls into a driver, which may never return.
bool run_with_deadline(void (*run)(void *data), void *data, size_t size, double seconds);
