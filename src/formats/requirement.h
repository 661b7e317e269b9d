// Requirements (PEP 508), such as `torch[opt-einsum]>=2 ; sys_platform == "linux"`.
#pragma once

#include "base/error.h"
#include "formats/marker.h"
#include "formats/specifier.h"

typedef struct {
    const char *name; // normalized
    Strings extras;   // normalized
    Specifier specifier;
    const char *url;    // after an "@", or NULL
    const char *marker; // or NULL
} Requirement;

typedef LIST(Requirement) Requirements;

bool requirement_parse(Arena *arena, const char *text, Requirement *requirement, Error *error);
// Whether its marker holds. `extra` is "" for a package's plain dependencies.
bool requirement_applies(const Requirement *requirement, const Map *markers, const char *extra);
// Name, extras and specifier.
char *requirement_text(Arena *arena, const Requirement *requirement);
