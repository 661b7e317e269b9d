// Between torchup's UTF-8 and the UTF-16 of Windows' own functions.
#pragma once

#include "base/text.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

WCHAR *wide_from(Arena *arena, const char *text);
char *wide_to_text(Arena *arena, const WCHAR *wide);
// An absolute path gets the "\\?\" prefix, which lifts the limit of 260 characters on every
// Windows.
WCHAR *wide_path(Arena *arena, const char *path);
// Back to torchup's form, without that prefix.
const char *wide_to_path(Arena *arena, const WCHAR *wide);
// The system's words for an error code.
const char *windows_error_text(Arena *arena, DWORD code);

// `view` is 0, KEY_WOW64_64KEY or KEY_WOW64_32KEY. A number is given in decimal; NULL if absent.
const char *registry_text(Arena *arena, HKEY root, REGSAM view, const char *key, const char *name);
Strings registry_subkeys(Arena *arena, HKEY root, REGSAM view, const char *key);
const char *windows_system_folder(Arena *arena);
