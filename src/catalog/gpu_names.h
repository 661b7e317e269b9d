// Finds a GPU in the catalog by what a person or a driver calls it, or by its ids.
#pragma once

#include "catalog/catalog.h"

// Takes names in any spelling ("rtx3090", "NVIDIA A100 80GB", "GeForce GTX 108..."), and codes
// ("sm_61", "6.1", "gfx1100", "xpu"). The model has one code. An ambiguous or unknown name fails
// with the choices.
bool gpu_find(Arena *arena, const Catalog *catalog, const char *name, GpuModel *model,
              Error *error);
// Fails for a device that torch cannot use. The model's code may be NULL.
bool gpu_find_pci(Arena *arena, const Catalog *catalog, int vendor, int device, GpuModel *model);
// By a code or a Jetson's chip; NULL if no model has it.
const GpuModel *gpu_find_first(const Catalog *catalog, const char *code_or_id);
