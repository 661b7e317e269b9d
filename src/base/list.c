#include "base/list.h"

#include <stdlib.h>
#include <string.h>

void *list_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
    if (items && count < *capacity)
        return items;
    *capacity = count < 2 ? 4 : count * 2;
    void *larger = arena_alloc(arena, *capacity, size);
    if (items)
        memcpy(larger, items, count * size);
    return larger;
}

void list_sort_items(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(items, count, size, compare);
}
