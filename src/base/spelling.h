// "Did you mean": the known words closest to a mistyped one.
#pragma once

#include "base/text.h"

// Edits (insert, delete, change, swap neighbours) from one word to another, ignoring case.
// Only the first 64 bytes of each count.
int spelling_distance(const char *a, const char *b);
// Up to `most` of `known`, closest first; the earlier one wins a tie.
Strings spelling_nearest(Arena *arena, const char *word, Strings known, size_t most);
