#include "cli/output.h"
#include "os/system.h"

static Status run(Cli *cli, Strings words) {
    const Command *command = NULL;
    Error error;
    if (words.count && text_lists("--version,-V", words.items[0])) {
        print("torchup %s\n", TORCHUP_VERSION);
        return STATUS_OK;
    }
    bool parsed = cli_parse(cli, words, &command, &error);
    if (!parsed && strings_contain(words, "--json")) // It may come after the word that is wrong.
        LIST_PUSH(cli->arena, &cli->options[OPT_JSON], "");
    output_configure(cli);
    if (command && (command->groups & GROUP_PICK)) {
        json_object_set_new(cli->json, "pick", json_null());
        json_object_set_new(cli->json, "reasons", json_array());
    }
    if (!parsed)
        return cli_fail(cli, &error);
    if (cli_flag(cli, OPT_HELP) || !command) {
        print("%s", help_text(cli->arena, command));
        return cli_flag(cli, OPT_HELP) ? STATUS_OK : STATUS_USAGE;
    }
    if (!catalog_load(cli->arena, &cli->catalog, &error))
        return cli_fail(cli, &error);
    Status status = command->run(cli);
    return status != STATUS_OK && os_interrupted() ? STATUS_INTERRUPTED : status;
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Cli cli = {.arena = &arena, .json = json_object()};
    Status status = run(&cli, os_start(&arena, argc, argv));
    output_finish(&cli);
    json_decref(cli.json);
    arena_free(&arena);
    return (int)status;
}
