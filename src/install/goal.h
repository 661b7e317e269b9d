// From what the user typed and what the environment holds, to a request and the Pythons to try.
// `plan` and `install` share it, so that they pick alike.
#pragma once

#include "choose/choose.h"
#include "machine/environment.h"

typedef struct {
    Strings requirements; // none means torch and torchvision
    const char *python, *backend;
    bool upgrade, latest, force;
} Wishes;

typedef struct {
    Request request;
    Request plain; // the same without what the installed packages add to it
    Pythons pythons;
} Goal;

// With `for_real`, every Python is an interpreter on this machine; otherwise a version will do.
bool goal_make(Arena *arena, const Catalog *catalog, const Machine *machine, const Wishes *wishes,
               const Environment *environment, bool for_real, Goal *goal, Findings *findings,
               Error *error);
// Adds torch or a companion that another package turned out to need.
void goal_include(Arena *arena, const Catalog *catalog, const Environment *environment, Goal *goal,
                  const char *name);
// Chooses for the goal. What installed packages require gives way only to a version that the user
// named.
Choice goal_choose(Arena *arena, const Catalog *catalog, const Machine *machine, Goal *goal,
                   Findings *findings);
// One REQ: a requirement, or a wheel's path or URL.
bool goal_parse_requirement(Arena *arena, const char *text, Requirement *requirement,
                            Findings *findings, Error *error);
