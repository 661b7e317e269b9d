// What torchup leaves to the user's pip: naming its default index, and building source packages.
#pragma once

#include "install/places.h"

// The wheel of `project` that came with the Python, or NULL.
const char *pip_bundled_wheel(Arena *arena, const Python *python, const char *project);
// NULL if no pip says.
const char *pip_default_index(Arena *arena, const Python *python);
// Builds the archive at `source` into `folder`, and gives the wheel's path.
bool pip_build_wheel(Arena *arena, const Python *python, const Places *places,
                     const NetSettings *net, const char *source, const char *folder,
                     const char **wheel, Error *error);
