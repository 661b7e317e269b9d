// What several commands read from the options, or show, in the same way.
#pragma once

#include "cli/output.h"
#include "install/install.h"
#include "machine/describe.h"

Description cli_description(const Cli *cli);
// The described machine, or this one.
bool cli_machine(Cli *cli, Machine *machine, Error *error);
// This machine, which may be the one described.
const Machine *cli_host(Cli *cli, const Machine *machine);
Wishes cli_wishes(const Cli *cli);
// With the mirrors that --mirror names, else those that "mirror use" remembered.
bool cli_place_flags(const Cli *cli, PlaceFlags *flags, Error *error);
bool cli_net_settings(const Cli *cli, NetSettings *net, Error *error);
// The goal of `install` with the same options, without needing the Python or touching anything.
bool cli_planning_goal(Cli *cli, const Machine *machine, Goal *goal, Error *error);
// The shell that commands for `machine` are written for.
Shell cli_shell(const Cli *cli, const Machine *machine);

void show_pick(Cli *cli, const Machine *machine, const Pick *pick);
void show_changes(Cli *cli, const InstallResult *result);
void show_verification(Cli *cli, const Verification *verification);
