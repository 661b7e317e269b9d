// A stand-in for nvidia-smi. FAKE_SMI is what it prints when run plainly, or "hang".
// FAKE_SMI_FIELDS is the one query that it knows, and FAKE_SMI_ROWS the answer to that.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

int main(int argc, char **argv) {
    if (strcmp(variable("FAKE_SMI"), "hang") == 0)
        sleep(600);
    const char *fields = argc > 1 ? strchr(argv[1], '=') : NULL;
    if (fields && strcmp(fields + 1, variable("FAKE_SMI_FIELDS")) != 0) {
        puts("Field \"compute_cap\" is not a valid field to query.");
        return 2;
    }
    puts(variable(fields ? "FAKE_SMI_ROWS" : "FAKE_SMI"));
    return 0;
}
