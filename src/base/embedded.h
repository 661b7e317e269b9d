// Files compiled into the program by cmake/embed.cmake: the tables and the Python scripts.
#pragma once

#include "base/text.h"

// By file name, such as "builds.tsv". NUL-terminated. An unknown name gives NULL data.
Bytes embedded_file(const char *name);
