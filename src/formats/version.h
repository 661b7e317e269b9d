// Package versions (PEP 440). Each number may have up to 18 digits.
#pragma once

#include "base/text.h"

typedef struct {
    const char *text;  // the normal form, local part included
    const char *local; // what follows the "+", or NULL
    int64_t epoch;
    LIST(int64_t) release;
    char pre_kind;          // 'a', 'b', 'r' or 0
    int64_t pre, post, dev; // -1 where absent
} Version;

bool version_parse(Arena *arena, const char *text, Version *version);
int version_compare(const Version *a, const Version *b);
// The same, ignoring local parts.
int version_compare_public(const Version *a, const Version *b);
// Compares only the epoch and the first `parts` release numbers.
int version_compare_release(const Version *a, const Version *b, size_t parts);
bool version_is_prerelease(const Version *version);
// The normal form without the local part.
char *version_public_text(Arena *arena, const Version *version);
