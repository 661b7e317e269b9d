// Walks down the ranked builds to the first that the indexes really have, with all that it needs.
#pragma once

#include "install/goal.h"
#include "install/resolve.h"

typedef struct {
    bool has_pick; // false if nothing that was asked for needs torch
    Choice choice;
    Pick pick;
    const Python *python;
    Supply supply;
    Resolution resolution;
    Offers examined;
} Selection;

// Returns the exit status; every failure is among the findings.
Status select_packages(Index *index, const Catalog *catalog, const Machine *machine,
                       const Environment *environment, Goal *goal, Selection *selection,
                       Findings *findings);
