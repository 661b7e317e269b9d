// Typed growable arrays in an arena. A zeroed list is empty. Pushing may move the items.
#pragma once

#include "base/arena.h"

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

void *list_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));
void list_sort_items(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *));

#define LIST_PUSH(arena, list, ...)                                                                \
    ((list)->items = list_grow(arena, (list)->items, (list)->count, &(list)->capacity,             \
                               sizeof(__typeof__(*(list)->items))),                                \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

// Gives an empty list room for `wanted` items.
#define LIST_RESERVE(arena, list, wanted)                                                          \
    ((list)->capacity = (wanted),                                                                  \
     (void)((list)->items =                                                                        \
                arena_alloc(arena, (list)->capacity, sizeof(__typeof__(*(list)->items)))))

#define LIST_SORT(list, compare)                                                                   \
    list_sort_items((list)->items, (list)->count, sizeof(__typeof__(*(list)->items)), compare)

// Visits a pointer to each item. The list must not grow meanwhile.
#define EACH(item, list)                                                                           \
    for (__typeof__(*(list).items) *(item) = (list).items;                                         \
         (list).count && (item) < (list).items + (list).count; (item)++)
