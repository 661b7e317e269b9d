#include "formats/inflate.h"

#include <stdlib.h>
#include <zlib.h>

struct Inflater {
    z_stream stream;
};

Inflater *inflater_open(void) {
    Inflater *inflater = calloc(1, sizeof *inflater);
    if (!inflater || inflateInit2(&inflater->stream, -MAX_WBITS) != Z_OK)
        abort();
    return inflater;
}

InflateState inflater_run(Inflater *inflater, Bytes *input, void *output, size_t room,
                          size_t *written) {
    z_stream *stream = &inflater->stream;
    stream->next_in = (Bytef *)input->data;
    stream->avail_in = (uInt)input->size;
    stream->next_out = output;
    stream->avail_out = (uInt)room;
    int result = inflate(stream, Z_NO_FLUSH);
    *input = (Bytes){(const char *)stream->next_in, stream->avail_in};
    *written = room - stream->avail_out;
    if (result == Z_STREAM_END)
        return INFLATE_END;
    return result == Z_OK || result == Z_BUF_ERROR ? INFLATE_MORE : INFLATE_BROKEN;
}

void inflater_close(Inflater *inflater) {
    inflateEnd(&inflater->stream);
    free(inflater);
}

uint32_t crc32_add(uint32_t crc, Bytes bytes) {
    return bytes.size ? (uint32_t)crc32(crc, (const Bytef *)bytes.data, (uInt)bytes.size) : crc;
}
