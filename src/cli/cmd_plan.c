#include "cli/shared.h"

static CommandSources sources_of(Cli *cli, const PlaceFlags *flags) {
    Strings indexes = places_torch_indexes(cli->arena, &cli->catalog, flags->torch_indexes);
    Mirrors mirrors = flags->fastest ? (Mirrors){0} : flags->mirrors;
    const char *general = text_or(flags->index_url, mirrors_url(mirrors, "general"));
    return (CommandSources){
        indexes.count ? text_or(mirrors_url(mirrors, "torch"), indexes.items[0]) : NULL,
        text_equal(general, "none") ? NULL : general, flags->find_links,
        text_lists(catalog_name(&cli->catalog, "flat-indexes"),
                   text_or(mirrors_url(mirrors, "torch"), indexes.count ? indexes.items[0] : "-"))};
}

static void show_commands(Cli *cli, const Machine *machine, const Choice *choice, const Pick *pick,
                          CommandSources sources) {
    Commands commands = pick_commands(cli->arena, choice, pick, cli_shell(cli, machine), &sources);
    const struct {
        const char *tool;
        Strings lines;
    } ways[] = {{"pip", commands.pip}, {"uv", commands.uv}, {"conda", commands.conda}};
    json_t *json = json_object();
    print("\n\"torchup install\" with the same options installs this and proves it. By hand:\n");
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        print("\n  with %s\n    %s\n", ways[i].tool,
              strings_join(cli->arena, ways[i].lines, "\n    "));
        json_object_set_new(json, ways[i].tool, json_texts(ways[i].lines));
    }
    json_object_set_new(cli->json, "commands", json);
}

static Status run(Cli *cli) {
    Machine machine;
    Goal goal;
    PlaceFlags flags;
    Error error;
    if (!cli_place_flags(cli, &flags, &error) || !cli_machine(cli, &machine, &error) ||
        !cli_planning_goal(cli, &machine, &goal, &error))
        return cli_fail(cli, &error);
    Choice choice = goal_choose(cli->arena, &cli->catalog, &machine, &goal, &cli->findings);
    if (!choice.candidates.count) {
        findings_extend(cli->arena, &cli->findings, choice_refusal(cli->arena, &choice));
        return STATUS_NO_FIT;
    }
    Pick pick = pick_of(cli->arena, &choice, choice.candidates.items);
    pick_explain(cli->arena, &choice, &pick);
    findings_extend(cli->arena, &cli->findings, pick.findings);
    show_pick(cli, &machine, &pick);
    print("%s\n", strings_join(cli->arena, pick.reasons, "\n"));
    output_findings(cli);
    show_commands(cli, &machine, &choice, &pick, sources_of(cli, &flags));
    return STATUS_OK;
}

const Command PLAN_COMMAND = {
    .name = "plan",
    .arguments = "[REQ...]",
    .summary = "Show the pick, its reasons, and the pip, uv and conda commands",
    .example = "torchup plan --gpu \"GTX 1080\" --driver 580.65.06 --python 3.12",
    .groups = GROUP_ENVIRONMENT | GROUP_PICK | GROUP_MACHINE | GROUP_SOURCES | GROUP_NETWORK |
              GROUP_INSTALL | GROUP_VERIFY,
    .run = run,
};
