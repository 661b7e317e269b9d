#include "cli/shared.h"

#include "machine/probe.h"
#include "os/system.h"

static const char *activation_line(Cli *cli, const Machine *machine,
                                   const Environment *environment) {
    Arena *arena = cli->arena;
    Shell shell = cli_shell(cli, machine);
    if (folder_exists(path_join(arena, environment->root, "conda-meta")))
        return shell_command(
            arena, shell,
            STRINGS(arena, "conda", "activate", os_native_path(arena, environment->root)));
    static const char *const scripts[] = {[SHELL_POSIX] = "activate",
                                          [SHELL_FISH] = "activate.fish",
                                          [SHELL_CMD] = "activate.bat",
                                          [SHELL_POWERSHELL] = "Activate.ps1"};
    const char *script = path_join(arena, environment->python.scripts, scripts[shell]);
    if (!file_exists(script))
        return NULL;
    if (shell == SHELL_POSIX || shell == SHELL_FISH)
        return shell_command(arena, shell,
                             STRINGS(arena, shell == SHELL_FISH ? "source" : ".", script));
    return shell_command(arena, shell, STRINGS(arena, os_native_path(arena, script)));
}

static bool is_active(Arena *arena, const char *root) {
    return text_equal(
        root, file_absolute_path(arena, text_or(os_variable(arena, "VIRTUAL_ENV"),
                                                text_or(os_variable(arena, "CONDA_PREFIX"), "/"))));
}

static void show_result(Cli *cli, const Machine *machine, const InstallResult *result,
                        Status status) {
    Arena *arena = cli->arena;
    const Environment *environment = &result->environment;
    if (result->selection.has_pick) {
        show_pick(cli, machine, &result->selection.pick);
        print("%s\n\n", strings_join(arena, result->selection.pick.reasons, "\n"));
    }
    if (result->added.count)
        print("%s %s:\n", result->created ? "Created" : "Changed",
              os_native_path(arena, environment->root));
    else if (status == STATUS_OK)
        print("%s has all of this already.\n", os_native_path(arena, environment->root));
    show_changes(cli, result);
    if (result->verified)
        show_verification(cli, &result->verification);
    json_object_set_new(cli->json, "downloaded", json_integer(result->downloaded));
    output_findings(cli);
    if (status != STATUS_OK && !result->added.count)
        return;
    const char *activate = environment->exists ? activation_line(cli, machine, environment) : NULL;
    json_object_set_new(cli->json, "environment", json_path(environment->root));
    json_object_set_new(cli->json, "activate", json_text(activate));
    if (activate && !is_active(arena, environment->root))
        print("\nTo use it: %s\n", activate);
}

static bool check_system(Arena *arena, const Machine *machine, Error *error) {
    Machine here = probe_system(arena);
    if (text_equal(machine->os, here.os) && text_equal(machine->arch, here.arch))
        return true;
    error_set(error, STATUS_USAGE, "This machine is %s %s, so it cannot install for %s %s.",
              here.os, here.arch, machine->os, machine->arch);
    return HINT(error, "\"torchup plan\" with the same options gives the commands to run there.");
}

static Status run(Cli *cli) {
    Machine machine;
    Error error;
    InstallJob job = {
        .catalog = &cli->catalog,
        .machine = &machine,
        .host = &machine,
        .events = output_events(),
        .root = environment_locate(cli->arena, cli_value(cli, OPT_ENV)),
        .wishes = cli_wishes(cli),
        .verify = !cli_flag(cli, OPT_NO_VERIFY),
        .verify_seconds = DEFAULT_VERIFY_SECONDS,
    };
    if (!cli_place_flags(cli, &job.places, &error) || !cli_net_settings(cli, &job.net, &error) ||
        !cli_number(cli, OPT_VERIFY_TIMEOUT, 1, INT32_MAX, &job.verify_seconds, &error) ||
        !cli_machine(cli, &machine, &error) || !check_system(cli->arena, &machine, &error))
        return cli_fail(cli, &error);
    if (job.verify)
        job.host = cli_host(cli, &machine);
    if (!job.places.mirrors.count && !job.places.torch_indexes.count && !job.net.rate)
        output_suggest_mirror_if_slow();
    output_is_optional();
    InstallResult result;
    Status status = install_run(cli->arena, &job, &result, &cli->findings);
    show_result(cli, &machine, &result, status);
    return status;
}

const Command INSTALL_COMMAND = {
    .name = "install",
    .arguments = "[REQ...]",
    .summary = "Pick, download, install and verify (default: torch torchvision)",
    .example = "torchup install torch==1.12.1 torchvision --env old",
    .groups = GROUP_ENVIRONMENT | GROUP_PICK | GROUP_MACHINE | GROUP_SOURCES | GROUP_NETWORK |
              GROUP_INSTALL | GROUP_VERIFY,
    .run = run,
};
