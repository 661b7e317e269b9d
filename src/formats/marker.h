// Environment markers (PEP 508), such as `python_version < "3.8" and extra == "gpu"`.
#pragma once

#include "base/map.h"

enum { MARKER_NESTING_LIMIT = 32 };

// `values` maps variables to strings; a missing one is empty. Fails if the marker does not parse.
bool marker_evaluate(const char *marker, const Map *values, const char *extra, bool *holds);
// A package's or extra's name in the form that compares equal (PEP 503).
char *name_normalize(Arena *arena, const char *name);
