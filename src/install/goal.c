#include "install/goal.h"

#include "formats/url.h"
#include "formats/zip.h"
#include "install/index.h"
#include "machine/probe.h"
#include "os/process.h"
#include "os/system.h"

enum { VERSION_FILE_LIMIT = 1 << 20 };

static bool parse_wheel(Arena *arena, const char *text, Requirement *requirement, Error *error) {
    const char *url = url_is(text) ? text : url_from_path(arena, file_absolute_path(arena, text));
    if (url_is_file(url) && file_info(url_to_path(arena, url)).kind != FILE_REGULAR)
        return FAIL(error, STATUS_USAGE, "There is no file %s.", url_to_path(arena, url));
    const Offer *offer = offer_from_url(arena, url, FROM_USER);
    if (!offer) {
        error_set(error, STATUS_USAGE,
                  "%s is not named like a wheel (NAME-VERSION-PYTHON-ABI-PLATFORM.whl).", text);
        return HINT(error, "If a browser renamed it, give it its name back. For source code, use "
                           "pip after torchup.");
    }
    requirement->name = text_or(requirement->name, offer->name.name);
    requirement->url = url;
    return specifier_parse(arena, text_format(arena, "==%s", offer->name.version.text),
                           &requirement->specifier);
}

bool goal_parse_requirement(Arena *arena, const char *text, Requirement *requirement,
                            Findings *findings, Error *error) {
    *requirement = (Requirement){0};
    if (url_is(text) || (text_ends_nocase(text, ".whl") && !strstr(text, "://")))
        return parse_wheel(arena, text, requirement, error);
    if (!requirement_parse(arena, text_replace(arena, text, "%2B", strchr(text, '@') ? "%2B" : "+"),
                           requirement, error)) {
        if (text_starts(text, "cudatoolkit") || text_starts(text, "pytorch-cuda"))
            return HINT(error, "That is conda's way to choose a CUDA. Leave it out, or use "
                               "--backend, as in --backend cu118.");
        bool conda_style = strchr(text, '=') && !strpbrk(text, "<>!~") && !strstr(text, "==");
        return HINT(error, "%s",
                    conda_style ? "Write a version with two equals signs, as in torch==1.12.1."
                                : "Write it as pip takes it, as in torch==1.12.1 or \"torch<2\".");
    }
    if (text_equal(requirement->name, "pytorch")) {
        requirement->name = "torch";
        findings_add(arena, findings, SEVERITY_NOTE, "wrong-package",
                     "Outside conda the package is called \"torch\", so \"pytorch\" was taken to "
                     "mean that.");
    }
    return !requirement->url || parse_wheel(arena, requirement->url, requirement, error);
}

static const char *backend_inside(Arena *arena, const char *path) {
    File file;
    ZipMembers members;
    Error ignored;
    const char *source = "";
    if (!file_open(&file, path, &ignored))
        return NULL;
    ZipSource zip = zip_file_source(&file);
    const ZipMember *member =
        zip_list(arena, &zip, &members, &ignored) ? zip_find(members, "torch/version.py") : NULL;
    if (member)
        zip_extract_text(arena, &zip, member, VERSION_FILE_LIMIT, &source, &ignored);
    file_close(&file, NULL);
    return torch_backend_in(arena, source);
}

// The catalog's name for the system that a wheel is for.
static const char *platform_of(Arena *arena, const PackageName *wheel, const Machine *machine) {
    const char *tag = wheel->platforms.items[0];
    if (text_equal(tag, "any") || text_starts(tag, "win"))
        return *tag == 'a' ? machine_platform(arena, machine) : tag;
    return text_format(arena, "%s_%s", text_starts(tag, "macosx") ? "macos" : "linux",
                       text_ends(tag, "x86_64") ? "x86_64"
                                                : path_name(text_replace(arena, tag, "_", "/")));
}

static const Build *identify_wheel(Arena *arena, const Catalog *catalog, const Machine *machine,
                                   const char *url) {
    const Offer *offer = offer_from_url(arena, url, FROM_USER);
    const char *backend = offer->name.version.local;
    if (!catalog_has_backend(catalog, backend))
        backend = url_is_file(url) ? backend_inside(arena, url_to_path(arena, url))
                  : catalog_has_backend(catalog, offer->folder) ? offer->folder
                                                                : NULL;
    Build *build = NEW(arena, Build);
    *build = *catalog_identify(arena, catalog, &offer->name.version, backend,
                               platform_of(arena, &offer->name, machine));
    const char *tag = text_after(offer->name.pythons.items[0], "cp");
    if (tag && *tag && !strings_contain(offer->name.abis, "abi3"))
        build->pythons = text_format(arena, "%c.%s%s", *tag, tag + 1,
                                     text_ends(offer->name.abis.items[0], "t") ? "t" : "");
    if (offer->name.version.local && !catalog_has_backend(catalog, offer->name.version.local)) {
        // Somebody's own build, such as NVIDIA's for Jetson: nothing is known of its kernels.
        build->suffix = text_format(arena, "+%s", offer->name.version.local);
        build->code = NULL;
        build->release = NULL;
        build->weak = true;
    }
    return build;
}

static bool is_version(Arena *arena, const char *text, Python *python) {
    return python_describe(arena, text_or(text_after(text, "python"), text), python);
}

static bool matches(const Python *python, const Python *wanted) {
    return text_equal(python->series, wanted->series) &&
           (strlen(wanted->version) <= strlen(wanted->series) ||
            text_equal(python->version, wanted->version));
}

static bool named_python(Arena *arena, const char *text, Python *python, Error *error) {
    const char *path = strpbrk(text, "/\\") ? NULL : process_find(arena, text);
    path = path ? path : file_absolute_path(arena, text);
    path = folder_exists(path) ? text_or(python_in_folder(arena, path), path) : path;
    if (file_is_program(path))
        return python_ask(arena, path, python, error);
    error_set(error, STATUS_USAGE,
              "--python takes a version such as 3.11, or a Python's path; \"%s\" is neither.",
              text);
    return HINT(error, "\"torchup probe\" lists the Pythons on this machine.");
}

static bool python_of_environment(Arena *arena, const Environment *environment, const char *flag,
                                  Pythons *pythons, Error *error) {
    Python wanted;
    if (flag && !is_version(arena, flag, &wanted) && !named_python(arena, flag, &wanted, error))
        return false;
    LIST_PUSH(arena, pythons, environment->python);
    if (!flag || text_equal(wanted.series, environment->python.series))
        return true;
    error_set(error, STATUS_USAGE,
              "%s has Python %s, not %s, and torchup never swaps an environment's Python.",
              environment->root, environment->python.series, wanted.series);
    return HINT(error, "Name a new environment with --env.");
}

static bool fail_no_python(Arena *arena, const char *version, Pythons found, Error *error) {
    Strings present = {0};
    EACH (python, found)
        strings_add_unique(arena, &present,
                           python->portable
                               ? text_format(arena, "a portable %s (give %s to --env)",
                                             python->series, os_native_path(arena, python->prefix))
                               : python->series);
    if (python_store_stub(arena))
        LIST_PUSH(arena, &present, "a \"python\" that is only Windows' placeholder for the Store");
    error_set(error, STATUS_NO_FIT, "No Python%s%s is installed. Found: %s.", version ? " " : "",
              text_or(version, ""), text_or(strings_join(arena, present, ", "), "none"));
    error->id = "python-unsupported";
    return HINT(error,
                "Install it, for instance from python.org or with \"uv python install %s\", or "
                "give its path to --python.",
                text_or(version, "3.12"));
}

static bool find_pythons(Arena *arena, const Catalog *catalog, const Machine *machine,
                         const char *flag, bool for_real, Pythons *pythons, Error *error) {
    Python wanted;
    bool by_version = flag && is_version(arena, flag, &wanted);
    if (flag && !(by_version && for_real)) {
        if (!by_version && !named_python(arena, flag, &wanted, error))
            return false;
        LIST_PUSH(arena, pythons, wanted);
        return true;
    }
    Pythons found = for_real ? (Pythons){0} : machine->pythons;
    if (!found.count && text_equal(machine->os, probe_system(arena).os))
        found = pythons_find(arena, catalog);
    EACH (python, found) {
        if ((!flag || matches(python, &wanted)) && !(for_real && python->portable))
            LIST_PUSH(arena, pythons, *python);
    }
    if (!pythons->count && !for_real)
        *pythons = choose_any_python(arena, catalog);
    return pythons->count || fail_no_python(arena, flag, found, error);
}

static Map markers_for(Arena *arena, const Machine *machine, const Python *python) {
    Map markers = python->markers;
    bool windows = text_equal(machine->os, "windows"), macos = text_equal(machine->os, "macos");
    if (python->path && text_equal(machine->os, probe_system(arena).os))
        return markers;
    markers = (Map){0};
    map_put(arena, &markers, "os_name", windows ? "nt" : "posix");
    map_put(arena, &markers, "sys_platform", windows ? "win32" : macos ? "darwin" : "linux");
    map_put(arena, &markers, "platform_system", windows ? "Windows" : macos ? "Darwin" : "Linux");
    map_put(arena, &markers, "platform_machine",
            windows && text_equal(machine->arch, "x86_64") ? "AMD64" : machine->arch);
    map_put(arena, &markers, "python_version", text_until(arena, python->series, "t"));
    map_put(arena, &markers, "python_full_version", python->version);
    return markers;
}

// Installed companions must move with torch, and other packages have a say in where to.
static bool add_installed(Arena *arena, const Catalog *catalog, const Environment *environment,
                          Request *request, Error *error) {
    EACH (package, environment->packages) {
        const char *name = package->metadata.name;
        bool replaced = false;
        EACH (other, request->others)
            replaced |=
                text_equal(other->name, name) && (other->specifier.count || request->upgrade);
        if (catalog_is_companion(catalog, name) &&
            !request_add(arena, catalog, request, (Requirement){.name = name}, error))
            return false;
        EACH (needed, package->metadata.requires)
            if (!replaced && !catalog_is_family(catalog, name) &&
                catalog_is_family(catalog, needed->name) && needed->specifier.count &&
                requirement_applies(needed, &environment->python.markers, ""))
                request_hold(arena, request,
                             (Hold){*needed, text_format(arena, "%s %s", name,
                                                         package->metadata.version.text)});
    }
    return true;
}

bool goal_make(Arena *arena, const Catalog *catalog, const Machine *machine, const Wishes *wishes,
               const Environment *environment, bool for_real, Goal *goal, Findings *findings,
               Error *error) {
    *goal = (Goal){.plain = {.upgrade = wishes->upgrade,
                             .latest = wishes->latest,
                             .force = wishes->force,
                             .today = os_days_since_1970()}};
    Request *request = &goal->plain;
    request->installed = environment->exists ? environment_torch(arena, catalog, environment,
                                                                 machine_platform(arena, machine))
                                             : NULL;
    if (!request_set_backend(arena, catalog, request, wishes->backend, error) ||
        !(environment->exists
              ? python_of_environment(arena, environment, wishes->python, &goal->pythons, error)
              : find_pythons(arena, catalog, machine, wishes->python, for_real, &goal->pythons,
                             error)))
        return false;
    Map markers = markers_for(arena, machine, goal->pythons.items);
    Strings texts =
        wishes->requirements.count ? wishes->requirements : STRINGS(arena, "torch", "torchvision");
    EACH (text, texts) {
        Requirement requirement;
        if (!goal_parse_requirement(arena, *text, &requirement, findings, error) ||
            (requirement_applies(&requirement, &markers, "") &&
             !request_add(arena, catalog, request, requirement, error)))
            return false;
    }
    if (!request->family.count && (!for_real || wishes->backend))
        request_add(arena, catalog, request, (Requirement){.name = "torch"}, error);
    if (request->family.count && request->family.items[0].url)
        request->given = identify_wheel(arena, catalog, machine, request->family.items[0].url);
    goal->request = request_copy(arena, request);
    return !request->family.count ||
           add_installed(arena, catalog, environment, &goal->request, error);
}

void goal_include(Arena *arena, const Catalog *catalog, const Environment *environment, Goal *goal,
                  const char *name) {
    Error ignored; // A bare name cannot be wrong.
    bool had_torch = goal->request.family.count > 0;
    request_add(arena, catalog, &goal->plain, (Requirement){.name = name}, &ignored);
    request_add(arena, catalog, &goal->request, (Requirement){.name = name}, &ignored);
    if (!had_torch)
        add_installed(arena, catalog, environment, &goal->request, &ignored);
}

Choice goal_choose(Arena *arena, const Catalog *catalog, const Machine *machine, Goal *goal,
                   Findings *findings) {
    Choice choice = choose(arena, catalog, machine, &goal->request, goal->pythons);
    if (choice.candidates.count || !request_is_pinned(&goal->plain))
        return choice;
    Request lenient = request_copy(arena, &goal->request);
    lenient.holds = goal->plain.holds;
    if (!choose(arena, catalog, machine, &lenient, goal->pythons).candidates.count)
        lenient = request_copy(arena, &goal->plain);
    if (!choose(arena, catalog, machine, &lenient, goal->pythons).candidates.count) {
        goal->request = lenient;
        return choose(arena, catalog, machine, &goal->request, goal->pythons);
    }
    Strings troubled = {0};
    EACH (hold, goal->request.holds)
        LIST_PUSH(arena, &troubled,
                  text_format(arena, "%s (needs %s)", hold->holder,
                              requirement_text(arena, &hold->requirement)));
    for (size_t i = lenient.family.count; i < goal->request.family.count; i++)
        LIST_PUSH(arena, &troubled, goal->request.family.items[i].name);
    findings_add(arena, findings, SEVERITY_WARNING, "requirement-conflict",
                 "The version that you asked for does not suit what is installed: %s.",
                 strings_join(arena, troubled, ", "));
    goal->request = lenient;
    return choose(arena, catalog, machine, &goal->request, goal->pythons);
}
