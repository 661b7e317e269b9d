#include "install/resolve.h"

#include "os/system.h"

// A set of decisions, by their depth.
typedef struct {
    uint64_t bits[RESOLVE_PACKAGE_LIMIT / 64];
} Blame;

typedef struct {
    Need need;
    Blame blame; // the decisions that brought it in
    bool from_family;
} Edge;

typedef struct {
    Arena *arena;
    Supply *supply;
    Resolution *resolution;
    LIST(Edge) edges;
    int steps;
    bool aborted;   // by something other than a conflict
    bool explained; // the first dead end is the one to tell
    Error *error;
} Solver;

static void blame_merge(Blame *blame, Blame more) {
    for (size_t i = 0; i < COUNT_OF(blame->bits); i++)
        blame->bits[i] |= more.bits[i];
}

static Blame blame_with(Blame blame, size_t depth) {
    blame.bits[depth / 64] |= (uint64_t)1 << depth % 64;
    return blame;
}

static bool blame_has(Blame blame, size_t depth) {
    return blame.bits[depth / 64] >> depth % 64 & 1;
}

const Chosen *resolution_find(const Resolution *resolution, const char *name) {
    EACH (chosen, resolution->chosen)
        if (text_equal(chosen->name, name))
            return chosen;
    return NULL;
}

static bool abort_unless(Solver *solver, bool ok) {
    solver->aborted |= !ok;
    return ok;
}

static bool is_family(const Solver *solver, const char *name) {
    return catalog_is_family(solver->supply->catalog, name);
}

static void note_family_trouble(Solver *solver, const Edge *edge) {
    Resolution *resolution = solver->resolution;
    if (is_family(solver, edge->need.requirement.name) && edge->need.by && !edge->from_family &&
        !resolution->on_family.holder)
        resolution->on_family = (Hold){edge->need.requirement, edge->need.by};
}

static void explain_conflict(Solver *solver, const char *name, const char *having) {
    if (solver->explained)
        return;
    Strings wishes = {0};
    EACH (edge, solver->edges) {
        const Requirement *requirement = &edge->need.requirement;
        if (!text_equal(requirement->name, name) || !requirement->specifier.count)
            continue;
        const char *who =
            edge->need.by ? text_format(solver->arena, "%s needs", edge->need.by) : "you asked for";
        strings_add_unique(
            solver->arena, &wishes,
            text_format(solver->arena, "%s %s", who, requirement_text(solver->arena, requirement)));
        solver->resolution->family_at_fault |= edge->from_family;
    }
    error_set(solver->error, STATUS_NO_FIT, "No version of %s suits everything: %s%s.", name,
              strings_join(solver->arena, wishes, "; "), having);
    solver->error->id = "requirement-conflict";
    error_hint(solver->error, "Loosen or drop one of the versions that you asked for.");
}

// A requirement that nothing satisfies even alone is missing; otherwise the requirements conflict.
static void explain_dead_end(Solver *solver, const char *name) {
    EACH (edge, solver->edges) {
        bool found = true;
        if (solver->explained || !text_equal(edge->need.requirement.name, name))
            continue;
        if (!abort_unless(
                solver, supply_has(solver->supply, &edge->need.requirement, &found, solver->error)))
            return;
        if (!found) {
            supply_fail_missing(solver->supply, &edge->need.requirement, edge->need.by,
                                solver->error);
            solver->resolution->family_at_fault = edge->from_family;
            solver->explained = true;
        }
    }
    explain_conflict(solver, name,
                     text_format(solver->arena, "; and it must run on Python %s",
                                 solver->supply->python->series));
    solver->explained = true;
}

// Adds what the package at `depth` needs for one extra ("" for none), unless it is there already.
static bool add_dependencies(Solver *solver, size_t depth, const char *extra, Blame blame,
                             bool from_family) {
    const Chosen *chosen = &solver->resolution->chosen.items[depth];
    const Map *markers = &solver->supply->python->markers;
    const char *by =
        text_format(solver->arena, "%s %s", chosen->name, chosen->option.version->text);
    EACH (requirement, chosen->metadata->requires) {
        if (!requirement_applies(requirement, markers, extra) ||
            (*extra && requirement_applies(requirement, markers, "")))
            continue;
        bool known = false;
        EACH (edge, solver->edges)
            known |= edge->need.requirement.name == requirement->name;
        if (known)
            continue;
        if (!abort_unless(solver, supply_name_file(solver->supply, requirement, solver->error)))
            return false;
        LIST_PUSH(solver->arena, &solver->edges,
                  (Edge){{*requirement, by, false}, blame_with(blame, depth), from_family});
    }
    return true;
}

static bool add_extras(Solver *solver, Edge edge, size_t depth) {
    EACH (extra, edge.need.requirement.extras)
        if (!edge.need.constraint &&
            !add_dependencies(solver, depth, *extra, edge.blame, edge.from_family))
            return false;
    return true;
}

// Checks the edges from `first` on against what is decided, following their extras.
static bool propagate(Solver *solver, size_t first, Blame *conflict) {
    for (size_t i = first; i < solver->edges.count; i++) {
        Edge edge = solver->edges.items[i];
        const Requirement *requirement = &edge.need.requirement;
        const Chosen *chosen = resolution_find(solver->resolution, requirement->name);
        if (!chosen && !edge.need.constraint && is_family(solver, requirement->name) &&
            !request_find(solver->supply->request, requirement->name)) {
            // Only the picking rule may choose these, so the caller has to pick again.
            solver->resolution->on_family = (Hold){*requirement, edge.need.by};
            return abort_unless(solver, FAIL(solver->error, STATUS_NO_FIT, "%s needs %s.",
                                             edge.need.by, requirement->name));
        }
        if (!chosen)
            continue;
        size_t depth = (size_t)(chosen - solver->resolution->chosen.items);
        if (!specifier_allows(requirement->specifier, chosen->option.version)) {
            blame_merge(conflict, blame_with(edge.blame, depth));
            note_family_trouble(solver, &edge);
            explain_conflict(solver, chosen->name,
                             text_format(solver->arena, "; and %s %s was chosen", chosen->name,
                                         chosen->option.version->text));
            return false;
        }
        if (!add_extras(solver, edge, depth))
            return false;
    }
    return true;
}

// The family first, then what is pinned, as these have no alternatives.
static const Edge *next_undecided(const Solver *solver) {
    const Edge *next = NULL;
    int urgency = -1;
    EACH (edge, solver->edges) {
        const Requirement *requirement = &edge->need.requirement;
        if (edge->need.constraint || resolution_find(solver->resolution, requirement->name))
            continue;
        int own = request_find(solver->supply->request, requirement->name)
                      ? 2
                      : specifier_pin(requirement->specifier) || requirement->url;
        if (own > urgency) {
            next = edge;
            urgency = own;
        }
    }
    return next;
}

static bool prefetch(Solver *solver, size_t first) {
    Requirements fresh = {0};
    for (size_t i = first; i < solver->edges.count; i++) {
        Requirement requirement = solver->edges.items[i].need.requirement;
        if (solver->edges.items[i].need.constraint ||
            resolution_find(solver->resolution, requirement.name))
            continue;
        EACH (edge, solver->edges)
            if (text_equal(edge->need.requirement.name, requirement.name))
                requirement.specifier = specifier_merge(solver->arena, requirement.specifier,
                                                        edge->need.requirement.specifier);
        LIST_PUSH(solver->arena, &fresh, requirement);
    }
    return abort_unless(solver, supply_prefetch(solver->supply, fresh, solver->error));
}

static bool solve(Solver *solver, Blame *conflict);

// `metadata` stays NULL for a version that turns out to be for another Python.
static bool examine(Solver *solver, const Option *option, const Metadata **metadata) {
    if (++solver->steps > RESOLVE_STEP_LIMIT ||
        solver->resolution->chosen.count >= RESOLVE_PACKAGE_LIMIT) {
        error_set(solver->error, STATUS_NO_FIT,
                  "The dependencies are past the limit of %d packages or %d tries.",
                  RESOLVE_PACKAGE_LIMIT, RESOLVE_STEP_LIMIT);
        solver->error->id = "requirement-conflict";
        return abort_unless(
            solver,
            HINT(solver->error, "Install torch with torchup, and the rest with pip or uv."));
    }
    return abort_unless(solver,
                        os_check_interrupt(solver->error) &&
                            supply_metadata(solver->supply, option, metadata, solver->error));
}

static bool try_option(Solver *solver, const Edge *cause, const Option *option,
                       const Metadata *metadata, Blame *conflict) {
    Resolution *resolution = solver->resolution;
    const char *name = cause->need.requirement.name;
    size_t depth = resolution->chosen.count, first = solver->edges.count;
    LIST_PUSH(solver->arena, &resolution->chosen, (Chosen){name, *option, metadata});
    bool ok = add_dependencies(solver, depth, "", (Blame){0},
                               cause->from_family || is_family(solver, name));
    for (size_t i = 0; ok && i < first; i++)
        if (text_equal(solver->edges.items[i].need.requirement.name, name))
            ok = add_extras(solver, solver->edges.items[i], depth);
    if (ok && propagate(solver, first, conflict) && prefetch(solver, first) &&
        solve(solver, conflict))
        return true;
    resolution->chosen.count = depth;
    solver->edges.count = first;
    return false;
}

// PEP 440: a pre-release counts only if it is named, or if nothing else will do. PEP 592: a yanked
// file counts only if it is pinned.
static bool is_eligible(const Solver *solver, const Option *option, Specifier specifier,
                        bool prereleases) {
    const Offer *offer = option->offer;
    if (!specifier_allows(specifier, option->version))
        return false;
    if (!offer || offer->origin == FROM_USER || is_family(solver, offer->name.name))
        return !prereleases && (!offer || !offer->link.yanked || specifier_pin(specifier));
    bool held_back =
        version_is_prerelease(option->version) && !specifier_names_prerelease(specifier);
    return held_back == prereleases && (!offer->link.yanked || specifier_pin(specifier));
}

static bool solve(Solver *solver, Blame *conflict) {
    const Edge *next = next_undecided(solver);
    if (!next)
        return true;
    Edge cause = *next;
    const char *name = cause.need.requirement.name;
    size_t depth = solver->resolution->chosen.count;
    Specifier specifier = {0};
    Blame causes = {0};
    EACH (edge, solver->edges) {
        if (text_equal(edge->need.requirement.name, name)) {
            specifier = specifier_merge(solver->arena, specifier, edge->need.requirement.specifier);
            blame_merge(&causes, edge->blame);
        }
    }
    bool tried = false;
    for (int pass = 0; pass < 2 * TIER_COUNT && !(tried && pass == TIER_COUNT); pass++) {
        Options options;
        if (!abort_unless(solver, supply_options(solver->supply, name, (Tier)(pass % TIER_COUNT),
                                                 &options, solver->error)))
            return false;
        // Building a source package is for when there is no wheel, not for searching old versions.
        if (tried && pass == TIER_LAST_RESORT && options.count && options.items[0].offer &&
            !options.items[0].offer->name.is_wheel)
            continue;
        EACH (option, options) {
            Blame failure = {0};
            const Metadata *metadata = NULL;
            if (is_eligible(solver, option, specifier, pass >= TIER_COUNT) &&
                !examine(solver, option, &metadata))
                return false;
            if (!metadata)
                continue;
            tried = true;
            if (try_option(solver, &cause, option, metadata, &failure))
                return true;
            if (solver->aborted || !blame_has(failure, depth)) {
                *conflict = failure;
                return false;
            }
            blame_merge(&causes, failure);
        }
    }
    if (!*solver->error->message || !tried) {
        EACH (edge, solver->edges)
            if (text_equal(edge->need.requirement.name, name))
                note_family_trouble(solver, edge);
        explain_dead_end(solver, name);
    }
    causes.bits[depth / 64] &= ~((uint64_t)1 << depth % 64);
    *conflict = causes;
    return false;
}

bool resolve(Supply *supply, Needs needs, Resolution *resolution, Error *error) {
    *resolution = (Resolution){0};
    *error = (Error){0};
    Solver solver = {
        .arena = supply->index->arena, .supply = supply, .resolution = resolution, .error = error};
    EACH (need, needs) {
        if (!supply_name_file(supply, &need->requirement, error))
            return false;
        LIST_PUSH(
            solver.arena, &solver.edges,
            (Edge){.need = *need, .from_family = need->by && text_starts(need->by, "torch ")});
    }
    Blame conflict = {0};
    return prefetch(&solver, 0) && solve(&solver, &conflict);
}
