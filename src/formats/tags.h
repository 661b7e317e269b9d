// Names of package files, and which wheel tags a Python takes (PEP 425, 427, 600, 656).
#pragma once

#include "base/map.h"
#include "formats/version.h"

typedef struct {
    const char *name; // normalized
    Version version;
    bool is_wheel;
    int64_t build;                    // a wheel's build number, or -1
    Strings pythons, abis, platforms; // a wheel's tags are all their combinations
} PackageName;

// `file` must already be free of percent escapes.
bool wheel_name_parse(Arena *arena, const char *file, PackageName *name);
// Source archives' names are ambiguous, so the project must be known.
bool source_name_parse(Arena *arena, const char *file, const char *project, PackageName *name);

typedef struct {
    int major, minor;
    const char *abi;        // "cp311", "cp37m", "cp313t"
    const char *os, *arch;  // as in Machine
    const char *libc;       // "glibc", "musl" or NULL
    const char *os_version; // of the libc on Linux, of the system on macOS
} TagTarget;

// "python-abi-platform" tags, best first.
Strings tags_supported(Arena *arena, const TagTarget *target);

// Maps each tag to its place in the list.
typedef struct {
    Strings tags;
    Map places;
} TagRanks;

TagRanks tags_rank(Arena *arena, Strings tags);
// The place of the wheel's best tag, or -1 if it has none.
int tags_best(const TagRanks *ranks, const PackageName *wheel);
