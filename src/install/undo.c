#include "install/install.h"

#include "install/journal.h"

static Strings names_of(Arena *arena, Strings labels, Strings names) {
    EACH (label, labels)
        strings_add_unique(arena, &names, text_until(arena, *label, "="));
    return names;
}

// Undoing is a change like any other, whose incoming tree is what the last one moved out.
static bool undo_last(Journal *journal, const Change *last, InstallResult *result, Error *error) {
    Arena *arena = journal->arena;
    if (!environment_open(arena, journal->root, &result->environment, error))
        return false;
    Strings leaving = names_of(arena, last->added, names_of(arena, last->removed, (Strings){0}));
    Change change = {"undo", last->outgoing, journal_new_tree(journal, NULL), last->removed,
                     .removed = installed_labels(arena, &result->environment, leaving)};
    const char *tree = journal_path(journal, change.incoming);
    if (last->removed.count && !folder_exists(tree)) {
        error_set(error, STATUS_FAULT,
                  "The packages that the last change replaced are gone from %s.", tree);
        return HINT(error, "Install them again by name: %s",
                    strings_join(arena, last->removed, " "));
    }
    journal_settle(journal);
    if (!swap_plan(arena, &result->environment, leaving, tree, &change.steps, error) ||
        !journal_apply(journal, &change, (StagedFiles){0}, error))
        return false;
    if (!journal_commit(journal, error)) {
        journal_revert(journal, &change, error);
        return false;
    }
    result->added = change.added;
    result->removed = change.removed;
    return true;
}

Status undo_run(Arena *arena, const char *root, const Events *events, InstallResult *result,
                Findings *findings) {
    Journal journal = {0};
    Change last;
    Error error;
    bool found = false, ok = true;
    *result = (InstallResult){0};
    if (journal_exists(arena, root)) {
        ok = journal_open(arena, root, events, &journal, findings, &error);
        // Reverting an install that was cut short is already the undoing that was asked for.
        ok = ok &&
             (journal.reverted_install || (journal_last(&journal, &last, &found, &error) &&
                                           (!found || undo_last(&journal, &last, result, &error))));
        journal_close(&journal);
    }
    if (ok && !found && !journal.reverted_install) {
        error_set(&error, STATUS_USAGE,
                  "torchup has made no change to %s, so there is nothing to undo.", root);
        error.id = "nothing-to-undo";
        ok = HINT(&error, "If it was another environment, name it with --env.");
    }
    if (!ok)
        findings_add_error(arena, findings, SEVERITY_ERROR, &error);
    return ok ? STATUS_OK : error.status;
}
