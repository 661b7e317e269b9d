// Chooses one version of each needed package so that all requirements hold. It backtracks, and
// jumps straight back to a choice that had a part in the conflict.
#pragma once

#include "install/supply.h"

enum { RESOLVE_PACKAGE_LIMIT = 512, RESOLVE_STEP_LIMIT = 20000 };

typedef struct {
    Requirement requirement;
    const char *by;  // who asks, in words; NULL for the user
    bool constraint; // it limits the package only if something else needs it
} Need;

typedef LIST(Need) Needs;

typedef struct {
    const char *name;
    Option option;
    const Metadata *metadata;
} Chosen;

typedef struct {
    LIST(Chosen) chosen;
    // After a failure of status STATUS_NO_FIT:
    Hold on_family; // what another package asked of torch or a companion in vain; may be unset
    bool family_at_fault; // another torch might not have this trouble
} Resolution;

bool resolve(Supply *supply, Needs needs, Resolution *resolution, Error *error);
const Chosen *resolution_find(const Resolution *resolution, const char *name);
