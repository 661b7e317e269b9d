#include "os/thread.h"

#include "os/win32/wide.h"

#include <stdlib.h>

typedef struct {
    void (*run)(void *context);
    void *context;
} Start;

static DWORD WINAPI begin(void *argument) {
    Start start = *(Start *)argument;
    free(argument);
    start.run(start.context);
    return 0;
}

Thread *thread_start(void (*run)(void *context), void *context) {
    Start *start = malloc(sizeof *start);
    if (!start)
        return NULL;
    *start = (Start){run, context};
    HANDLE thread = CreateThread(NULL, 0, begin, start, 0, NULL);
    if (!thread)
        free(start);
    return thread;
}

void thread_join(Thread *thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

void thread_abandon(Thread *thread) { CloseHandle(thread); }

// Zeroed memory is the initial state of both.
struct Monitor {
    SRWLOCK lock;
    CONDITION_VARIABLE condition;
};

Monitor *monitor_open(Arena *arena) { return NEW(arena, Monitor); }

void monitor_enter(Monitor *monitor) { AcquireSRWLockExclusive(&monitor->lock); }

void monitor_leave(Monitor *monitor) { ReleaseSRWLockExclusive(&monitor->lock); }

void monitor_wait(Monitor *monitor, int milliseconds) {
    SleepConditionVariableSRW(&monitor->condition, &monitor->lock, (DWORD)milliseconds, 0);
}

void monitor_wake_all(Monitor *monitor) { WakeAllConditionVariable(&monitor->condition); }
