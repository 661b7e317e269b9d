// Turns the flags that describe another machine into facts. What they leave out is this machine's.
#pragma once

#include "machine/machine.h"

typedef struct {
    Strings files, gpus;
    const char *driver, *os, *arch, *glibc;
} Description;

// Whether the GPUs come from the description and not from this machine.
bool description_has_gpus(const Description *description);
bool machine_describe(Arena *arena, const Catalog *catalog, const Description *description,
                      Machine *machine, Error *error);
