// Points pip, uv or conda at a mirror. Our lines go between two marker comments and the lines that
// they displace are commented out, so the file itself holds all that is needed to take it back.
#pragma once

#include "mirror/mirrors.h"

typedef struct {
    const char *tool, *path;
    const char *before, *after; // the file's bytes; they differ if there is something to do
    Strings lines;              // those that we add
} ToolEdit;

extern const char TOOL_NAMES[];

// Works out the edit. With `mirrors` NULL it is the one that takes ours back.
bool tool_edit_plan(Arena *arena, const char *tool, const Mirrors *mirrors, ToolEdit *edit,
                    Error *error);
bool tool_edit_apply(Arena *arena, const ToolEdit *edit, Error *error);
