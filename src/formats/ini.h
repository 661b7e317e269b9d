// INI text as Python's configparser reads it: pip's settings and entry_points.txt.
#pragma once

#include "base/error.h"

typedef struct {
    const char *section, *key;
    const char *value;            // continuation lines are joined with "\n"
    size_t first_line, last_line; // counted from 0
} IniEntry;

typedef LIST(IniEntry) Ini;

// `delimiters` part a key from its value: "=" or "=:".
bool ini_parse(Arena *arena, const char *text, const char *delimiters, Ini *ini, Error *error);
