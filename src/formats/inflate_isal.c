#include "formats/inflate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

struct Inflater {
    struct inflate_state state;
};

Inflater *inflater_open(void) {
    Inflater *inflater = malloc(sizeof *inflater);
    if (!inflater)
        abort();
    isal_inflate_init(&inflater->state);
    return inflater;
}

InflateState inflater_run(Inflater *inflater, Bytes *input, void *output, size_t room,
                          size_t *written) {
    struct inflate_state *state = &inflater->state;
    state->next_in = (uint8_t *)input->data;
    state->avail_in = (uint32_t)input->size;
    state->next_out = output;
    state->avail_out = (uint32_t)room;
    int result = isal_inflate(state);
    *input = (Bytes){(const char *)state->next_in, state->avail_in};
    *written = room - state->avail_out;
    if (result < 0)
        return INFLATE_BROKEN;
    return state->block_state == ISAL_BLOCK_FINISH ? INFLATE_END : INFLATE_MORE;
}

void inflater_close(Inflater *inflater) { free(inflater); }

uint32_t crc32_add(uint32_t crc, Bytes bytes) {
    return crc32_gzip_refl(crc, (const uint8_t *)bytes.data, bytes.size);
}
