// Raw DEFLATE and CRC-32, from ISA-L or zlib as the build chooses.
#pragma once

#include "base/text.h"

typedef struct Inflater Inflater;

typedef enum { INFLATE_MORE, INFLATE_END, INFLATE_BROKEN } InflateState;

Inflater *inflater_open(void);
// Consumes from the front of `input` and writes up to `room` bytes; sets `written`.
InflateState inflater_run(Inflater *inflater, Bytes *input, void *output, size_t room,
                          size_t *written);
void inflater_close(Inflater *inflater);

uint32_t crc32_add(uint32_t crc, Bytes bytes);
