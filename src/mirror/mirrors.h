// The mirror presets, with the user's own additions and remembered choice from settings.json.
#pragma once

#include "catalog/catalog.h"

typedef LIST(Mirror) Mirrors;

typedef struct {
    const char *path;
    Strings chosen;  // names, or "auto"
    Strings removed; // built-in presets that the user does not want
    Mirrors own;
} MirrorSettings;

// A missing file is empty settings.
bool mirror_settings_load(Arena *arena, MirrorSettings *settings, Error *error);
// Keeps every other key in the file.
bool mirror_settings_save(Arena *arena, const MirrorSettings *settings, Error *error);

// The user's own first. One of theirs replaces a preset of the same name.
Mirrors mirrors_all(Arena *arena, const Catalog *catalog, const MirrorSettings *settings);
// The rows of these mirrors, in that order. No names, or "auto", means all. "none" means none.
bool mirrors_named(Arena *arena, Mirrors all, Strings names, Mirrors *found, Error *error);
// The first URL for a kind of content, or NULL.
const char *mirrors_url(Mirrors mirrors, const char *content);
// Checks what a user gives for a mirror of their own.
bool mirror_check(Arena *arena, const Mirror *mirror, Error *error);
