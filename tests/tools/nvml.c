// A stand-in for NVML. FAKE_NVML is "DRIVER;CUDA;NAME:MAJOR:MINOR;...", an error number, or "hang".
// A GPU with major 0 is one whose driver cannot tell the capability.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NOT_SUPPORTED = 3, MOST_FIELDS = 16 };

static char setting[1024];
static char *fields[MOST_FIELDS];
static unsigned field_count;

static int number_in(const char *text) { return (int)strtol(text, NULL, 10); }

int nvmlInit_v2(void) {
    const char *given = getenv("FAKE_NVML");
    snprintf(setting, sizeof setting, "%s", given ? given : "9");
    if (strcmp(setting, "hang") == 0)
        sleep(600);
    for (char *field = strtok(setting, ";"); field && field_count < MOST_FIELDS;
         field = strtok(NULL, ";"))
        fields[field_count++] = field;
    return field_count == 1 ? number_in(fields[0]) : 0;
}

int nvmlShutdown(void) { return 0; }

int nvmlSystemGetDriverVersion(char *version, unsigned size) {
    return snprintf(version, size, "%s", fields[0]) < 0;
}

int nvmlSystemGetCudaDriverVersion(int *version) {
    *version = number_in(fields[1]);
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = field_count - 2;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, char ***device) {
    *device = &fields[index + 2];
    return 0;
}

int nvmlDeviceGetName(char **device, char *name, unsigned size) {
    return snprintf(name, size, "%.*s", (int)strcspn(*device, ":"), *device) < 0;
}

int nvmlDeviceGetUUID(char **device, char *uuid, unsigned size) {
    return snprintf(uuid, size, "GPU-%d0a1b2c3", (int)(device - fields) - 2) < 0;
}

int nvmlDeviceGetCudaComputeCapability(char **device, int *major, int *minor) {
    *major = number_in(strchr(*device, ':') + 1);
    *minor = number_in(strrchr(*device, ':') + 1);
    return *major ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetMemoryInfo(char **device, uint64_t memory[3]) {
    (void)device;
    memory[0] = memory[1] = (uint64_t)8 << 30;
    memory[2] = 0;
    return 0;
}
