#include "install/install.h"

#include "formats/url.h"
#include "install/cache_prune.h"
#include "install/fetch.h"
#include "install/pip.h"
#include "install/venv.h"
#include "os/system.h"

typedef struct {
    Arena *arena;
    InstallJob *job;
    InstallResult *result;
    Findings *findings;
    Journal journal;
    Index index;
    Goal *goal;
    Error error;
} Install;

Strings installed_labels(Arena *arena, const Environment *environment, Strings names) {
    Strings labels = {0};
    EACH (package, environment->packages)
        if (strings_contain(names, package->metadata.name))
            LIST_PUSH(arena, &labels,
                      text_format(arena, "%s==%s", package->metadata.name,
                                  package->metadata.version.text));
    return labels;
}

static bool depends_on(const Metadata *metadata, const char *name) {
    EACH (requirement, metadata->requires)
        if (text_equal(requirement->name, name))
            return true;
    return false;
}

// The GPU libraries of a replaced torch must go with it: those for CUDA 12 and 13 share file names.
static bool is_orphan(const Install *install, const Package *package, Strings leaving) {
    const char *name = package->metadata.name;
    if (!catalog_is_runtime(install->job->catalog, name) || package->requested ||
        text_equal(package->installer, "conda") ||
        resolution_find(&install->result->selection.resolution, name))
        return false;
    bool brought = false;
    EACH (other, install->result->environment.packages) {
        if (other == package || !depends_on(&other->metadata, name))
            continue;
        bool goes = strings_contain(leaving, other->metadata.name);
        // What stays in the new set has had its say, through the resolver.
        if (!goes && !resolution_find(&install->result->selection.resolution, other->metadata.name))
            return false;
        brought = true;
    }
    return brought;
}

static Strings leaving_names(const Install *install) {
    Strings leaving = {0};
    EACH (chosen, install->result->selection.resolution.chosen)
        if (chosen->option.offer)
            LIST_PUSH(install->arena, &leaving, chosen->name);
    for (size_t before = 0; before != leaving.count && strings_contain(leaving, "torch");) {
        before = leaving.count;
        EACH (package, install->result->environment.packages)
            if (!strings_contain(leaving, package->metadata.name) &&
                is_orphan(install, package, leaving))
                LIST_PUSH(install->arena, &leaving, package->metadata.name);
    }
    return leaving;
}

// A new venv gets what ensurepip would give it: pip, and before Python 3.12 setuptools.
static Offers bundled_offers(const Install *install) {
    const Selection *selection = &install->result->selection;
    Strings projects = STRINGS(install->arena, "pip", "setuptools");
    Offers offers = {0};
    EACH (project, projects) {
        const char *path = resolution_find(&selection->resolution, *project)
                               ? NULL
                               : pip_bundled_wheel(install->arena, selection->python, *project);
        if (path &&
            (project == projects.items || dotted_compare(selection->python->series, "3.12") < 0))
            LIST_PUSH(
                install->arena, &offers,
                offer_from_url(install->arena, url_from_path(install->arena, path), FROM_LINKS));
        else if (project == projects.items && !resolution_find(&selection->resolution, *project))
            findings_add(install->arena, install->findings, SEVERITY_NOTE, "pip-missing",
                         "%s came without pip, so the new venv has none.", selection->python->path);
    }
    return offers;
}

static bool fetch(Install *install, Offers offers) {
    const Selection *selection = &install->result->selection;
    const Chosen *torch =
        selection->has_pick ? resolution_find(&selection->resolution, "torch") : NULL;
    FetchJob job = {.destination = install->job->root};
    if (torch && torch->option.offer && selection->pick.build->vendor &&
        !selection->choice.situation.vendor)
        job.caution =
            text_format(install->arena, "Taking torch %s, a GPU build that also runs on the CPU",
                        build_title(install->arena, selection->pick.build));
    else if (torch && torch->option.offer)
        events_say(install->job->events, EVENT_STATUS, "Taking torch %s for Python %s",
                   build_title(install->arena, selection->pick.build), selection->python->series);
    if (!fetch_wheels(&install->index, offers, &job, &install->error))
        return false;
    install->result->downloaded = job.downloaded;
    if (job.unvouched.count) {
        Finding *finding = findings_add(install->arena, install->findings, SEVERITY_NOTE, "no-hash",
                                        "No hash is published for %d of the files, so they were "
                                        "checked only against their own RECORD.",
                                        (int)job.unvouched.count);
        finding->evidence = job.unvouched;
    }
    return true;
}

static bool stage(Install *install, Offers offers, const char *tree, StagedFiles *files) {
    Arena *arena = install->arena;
    const Request *request = &install->goal->request;
    StagedWheels wheels = {0};
    EACH (each, offers) {
        const Offer *offer = *each;
        const Package *before = environment_find(&install->result->environment, offer->name.name);
        bool requested = request_find(request, offer->name.name) || (before && before->requested);
        EACH (other, request->others)
            requested |= text_equal(other->name, offer->name.name);
        LIST_PUSH(arena, &wheels,
                  (StagedWheel){offer->entry, offer->name.name, requested,
                                offer->origin == FROM_USER ? offer->link.url : NULL});
    }
    return stage_plan(arena, &install->result->environment, wheels, files, &install->error) &&
           stage_write(arena, *files, tree, &install->error);
}

// Sets `keep` to whether the change may stay.
static bool verify(Install *install, bool *keep) {
    InstallResult *result = install->result;
    const InstallJob *job = install->job;
    const Selection *selection = &result->selection;
    *keep = true;
    if (!job->verify || !selection->has_pick)
        return true;
    VerifyJob check = {job->catalog, job->host, .left_out = selection->choice.left_out,
                       .cpu_wanted = !selection->choice.situation.vendor,
                       .seconds = job->verify_seconds};
    if (job->machine != job->host)
        check.described = selection->choice.situation.gpus;
    EACH (gpu,
          job->host->gpus) // This machine's own GPUs have no claim on a build picked for another's.
        if (job->machine != job->host && gpu->vendor == selection->pick.build->vendor &&
            fit_gpu(selection->pick.build, gpu))
            LIST_PUSH(install->arena, &check.left_out, *gpu);
    events_say(job->events, EVENT_STATUS, "Verifying");
    environment_list_packages(install->arena, &result->environment);
    if (!verify_run(install->arena, &result->environment, &check, &result->verification,
                    &install->error))
        return false;
    result->verified = true;
    findings_extend(install->arena, install->findings, result->verification.findings);
    *keep = !result->verification.build_at_fault || selection->pick.misfits;
    return true;
}

static bool swap_and_verify(Install *install, const Change *change, StagedFiles files) {
    InstallResult *result = install->result;
    bool keep = false;
    if (!journal_apply(&install->journal, change, files, &install->error))
        return false;
    bool ok = verify(install, &keep) && os_check_interrupt(&install->error) &&
              (!keep || journal_commit(&install->journal, &install->error));
    if (ok && keep) {
        result->added = change->added;
        result->removed = change->removed;
        result->created = change->creates;
        if (findings_have_error(result->verification.findings))
            findings_add(install->arena, install->findings, SEVERITY_NOTE, "install-kept",
                         "The install stays, since %s. \"torchup verify\" checks again; \"torchup "
                         "undo\" takes it back.",
                         result->verification.build_at_fault
                             ? "--force was given"
                             : "the fault lies with the machine and not with the packages");
        return true;
    }
    if (!journal_revert(&install->journal, change, &install->error))
        return false;
    if (ok)
        findings_add(install->arena, install->findings, SEVERITY_NOTE, "rolled-back",
                     "The build failed its check, so the environment is as it was before. "
                     "--no-verify installs it all the same.");
    return ok;
}

static bool change_environment(Install *install) {
    Arena *arena = install->arena;
    Environment *environment = &install->result->environment;
    const Selection *selection = &install->result->selection;
    Change change = {.kind = "install", .creates = !environment->exists};
    Offers offers = change.creates ? bundled_offers(install) : (Offers){0};
    EACH (chosen, selection->resolution.chosen) {
        if (chosen->option.offer) {
            LIST_PUSH(arena, &offers, chosen->option.offer);
            LIST_PUSH(arena, &change.added,
                      text_format(arena, "%s==%s", chosen->name, chosen->metadata->version.text));
        }
    }
    bool keep;
    if (!offers.count)
        return verify(install, &keep);
    Strings leaving = leaving_names(install);
    strings_sort(&change.added);
    change.removed = installed_labels(arena, environment, leaving);
    change.incoming = journal_new_tree(&install->journal, NULL);
    change.outgoing = journal_new_tree(&install->journal, change.incoming);
    const char *tree = journal_path(&install->journal, change.incoming);
    StagedFiles files;
    journal_settle(&install->journal);
    // What would stop the swap is looked for before the download, too.
    return (change.creates || swap_check(arena, environment, leaving, &install->error)) &&
           fetch(install, offers) &&
           (!change.creates ||
            (venv_create(&install->journal, selection->python, &install->error) &&
             environment_open(arena, install->job->root, environment, &install->error))) &&
           stage(install, offers, tree, &files) &&
           swap_plan(arena, environment, leaving, tree, &change.steps, &install->error) &&
           swap_and_verify(install, &change, files);
}

static Status fail(Install *install) {
    findings_add_error(install->arena, install->findings, SEVERITY_ERROR, &install->error);
    return install->error.status;
}

static Status install_locked(Install *install) {
    Arena *arena = install->arena;
    InstallJob *job = install->job;
    InstallResult *result = install->result;
    if (!environment_open(arena, job->root, &result->environment, &install->error) ||
        !goal_make(arena, job->catalog, job->machine, &job->wishes, &result->environment, true,
                   install->goal, install->findings, &install->error))
        return fail(install);
    const Places *places = install->index.places;
    install->goal->request.general_only = install->goal->plain.general_only =
        places_lack_torch_index(arena, places);
    Status status =
        select_packages(&install->index, job->catalog, job->machine, &result->environment,
                        install->goal, &result->selection, install->findings);
    if (status == STATUS_OK && !change_environment(install))
        status = fail(install);
    if (status != STATUS_DOWNLOAD && status != STATUS_INTERRUPTED && status != STATUS_WRITE)
        fetch_forget(&install->index, result->selection.examined);
    return status == STATUS_OK && findings_have_error(result->verification.findings) ? STATUS_FAULT
                                                                                     : status;
}

Status install_run(Arena *arena, InstallJob *job, InstallResult *result, Findings *findings) {
    Install install = {arena, job, result, findings, .goal = NEW(arena, Goal)};
    Places *places = NEW(arena, Places);
    Cache *cache = NEW(arena, Cache);
    *cache = cache_locate(arena);
    *result = (InstallResult){0};
    if (!places_gather(arena, job->catalog, &job->places, job->root, places, &job->net, findings,
                       &install.error) ||
        (file_exists(job->root) && !folder_exists(job->root) &&
         !environment_open(arena, job->root, &result->environment, &install.error)) ||
        !journal_open(arena, job->root, job->events, &install.journal, findings, &install.error))
        return fail(&install);
    install.index = (Index){arena,     places,
                            &job->net, downloader_open(arena, &job->net, job->events),
                            cache,     .events = job->events};
    Lock cache_in_use;
    cache_enter(arena, cache, &cache_in_use);
    Status status = install_locked(&install);
    lock_release(&cache_in_use);
    downloader_close(install.index.downloader);
    journal_close(&install.journal);
    return status;
}
