#include "os/thread.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { STACK_SIZE = 2 << 20 };

struct Thread {
    pthread_t id;
};

typedef struct {
    void (*run)(void *context);
    void *context;
} Start;

static void *begin(void *argument) {
    Start start = *(Start *)argument;
    free(argument);
    start.run(start.context);
    return NULL;
}

Thread *thread_start(void (*run)(void *context), void *context) {
    Thread *thread = malloc(sizeof *thread);
    Start *start = malloc(sizeof *start);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    if (start)
        *start = (Start){run, context};
    if (!thread || !start || pthread_create(&thread->id, &attributes, begin, start) != 0) {
        free(start);
        free(thread);
        thread = NULL;
    }
    pthread_attr_destroy(&attributes);
    return thread;
}

void thread_join(Thread *thread) {
    pthread_join(thread->id, NULL);
    free(thread);
}

void thread_abandon(Thread *thread) {
    pthread_detach(thread->id);
    free(thread);
}

struct Monitor {
    pthread_mutex_t mutex;
    pthread_cond_t condition;
};

Monitor *monitor_open(Arena *arena) {
    Monitor *monitor = NEW(arena, Monitor);
    pthread_mutex_init(&monitor->mutex, NULL);
    pthread_cond_init(&monitor->condition, NULL);
    return monitor;
}

void monitor_enter(Monitor *monitor) { pthread_mutex_lock(&monitor->mutex); }

void monitor_leave(Monitor *monitor) { pthread_mutex_unlock(&monitor->mutex); }

void monitor_wait(Monitor *monitor, int milliseconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t nanoseconds = until.tv_nsec + (int64_t)milliseconds * 1000000;
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_cond_timedwait(&monitor->condition, &monitor->mutex, &until);
}

void monitor_wake_all(Monitor *monitor) { pthread_cond_broadcast(&monitor->condition); }
