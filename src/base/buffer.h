// A growing run of bytes, always NUL-terminated. Start one with `{.arena = arena}`.
#pragma once

#include "base/text.h"

typedef struct {
    Arena *arena;
    char *data;
    size_t size, capacity;
} Buffer;

// Makes room for `size` more bytes, so that adding them moves nothing.
void buffer_reserve(Buffer *buffer, size_t size);
void buffer_add(Buffer *buffer, const char *text);
void buffer_add_n(Buffer *buffer, const void *bytes, size_t size);
void buffer_add_char(Buffer *buffer, char c);
// Appends the UTF-8 form of a code point; one that Unicode does not have becomes U+FFFD.
void buffer_add_code_point(Buffer *buffer, uint32_t code);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
char *buffer_text(Buffer *buffer);
Bytes buffer_bytes(Buffer *buffer);
