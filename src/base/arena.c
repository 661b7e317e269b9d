#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
enum { CHUNK_SIZE = 0 }; // One block per allocation, so that the sanitizer sees overruns.
#else
enum { CHUNK_SIZE = 64 * 1024 };
#endif

enum { ALIGNMENT = 16 };

struct ArenaChunk {
    ArenaChunk *next;
    size_t used, size;
    _Alignas(ALIGNMENT) char bytes[];
};

static _Noreturn void out_of_memory(void) {
    fputs("torchup: out of memory\n", stderr);
    abort();
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t wanted;
    if (__builtin_mul_overflow(count, size, &wanted) || wanted > SIZE_MAX / 2)
        out_of_memory();
    ArenaChunk *chunk = arena->chunks;
    size_t start = chunk ? (chunk->used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : 0;
    if (!chunk || start + wanted > chunk->size) {
        size_t capacity = wanted > CHUNK_SIZE ? wanted : CHUNK_SIZE;
        chunk = calloc(1, sizeof *chunk + capacity);
        if (!chunk)
            out_of_memory();
        chunk->size = capacity;
        chunk->next = arena->chunks;
        arena->chunks = chunk;
        start = 0;
    }
    chunk->used = start + wanted;
    return chunk->bytes + start;
}

void arena_adopt(Arena *parent, Arena *child) {
    ArenaChunk **end = &child->chunks;
    while (*end)
        end = &(*end)->next;
    *end = parent->chunks;
    parent->chunks = child->chunks;
    child->chunks = NULL;
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
}
