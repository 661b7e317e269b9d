// What nvidia-smi prints: its CSV queries, its tables of every era, and its complaints.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name; // a table may have cut it short, with "..."
    const char *uuid;
    const char *capability; // "8.6", or NULL
    int pci_device;         // or 0
    int64_t memory;         // bytes, or 0
} SmiGpu;

typedef struct {
    const char *driver, *cuda; // or NULL
    LIST(SmiGpu) gpus;
    bool mismatch; // the library and the kernel module differ
} Smi;

// Adds the rows of `--query-gpu=FIELDS --format=csv,noheader,nounits`.
void smi_parse_query(Arena *arena, const char *fields, const char *text, Smi *smi);
// Reads the plain table, `-q` or `-L`, wherever it stands in the text.
void smi_parse_report(Arena *arena, const char *text, Smi *smi);
