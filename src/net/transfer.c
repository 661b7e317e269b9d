#include "net/engine.h"

#include "formats/url.h"
#include "os/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_REDIRECTS = 10, SLOW_BUFFER_SIZE = 4096, HTTP_OK = 200, HTTP_PARTIAL = 206 };

static const CurlApi *api_of(const Transfer *transfer) {
    return &transfer->download->downloader->curl;
}

static int status_of(const Transfer *transfer) {
    __typeof__(0L) status = 0; // libcurl's type for it
    api_of(transfer)->easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static int64_t info_of(const Transfer *transfer, CURLINFO info) {
    curl_off_t value = -1;
    api_of(transfer)->easy_getinfo(transfer->easy, info, &value);
    return value;
}

static void keep_header(char value[HEADER_VALUE_SIZE], const char *line, const char *name) {
    if (text_starts(line, "HTTP/")) // A redirect's headers do not count.
        value[0] = '\0';
    else if (text_starts_nocase(line, name))
        snprintf(value, HEADER_VALUE_SIZE, "%s", text_skip_space(line + strlen(name)));
}

static size_t on_header(const char *bytes, size_t size, size_t count, void *context) {
    Transfer *transfer = context;
    char line[2 * HEADER_VALUE_SIZE];
    snprintf(line, sizeof line, "%.*s", (int)(size * count), bytes);
    line[strcspn(line, "\r\n")] = '\0';
    keep_header(transfer->content_range, line, "content-range:");
    keep_header(transfer->etag, line, "etag:");
    keep_header(transfer->modified, line, "last-modified:");
    transfer->last_byte = os_clock();
    return size * count;
}

// "bytes 0-499/1234"
static bool parse_content_range(const char *text, Range *range, int64_t *size) {
    text += strcspn(text, "0123456789");
    bool ok = text_take_number(&text, &range->start) && *text++ == '-' &&
              text_take_number(&text, &range->end) && *text++ == '/' &&
              text_take_number(&text, size);
    range->end++;
    return ok && range->start < range->end && range->end <= *size;
}

// Whether this response is of the same file as the bytes that we have.
static bool check_identity(Transfer *transfer, int64_t size) {
    Download *download = transfer->download;
    Spool *spool = &download->spool;
    const char *origin = transfer->source->host->origin;
    char identity[IDENTITY_SIZE] = "";
    if (*transfer->etag || *transfer->modified)
        snprintf(identity, sizeof identity, "%.200s %" PRId64 " %s", origin, size,
                 text_or(transfer->etag, transfer->modified));
    bool comparable = !download->pinned && text_starts(spool->identity, origin);
    bool same =
        (size < 0 || size == spool->size) && (!comparable || text_equal(identity, spool->identity));
    if (download->confirmed && !same) {
        Error error;
        error_set(&error, STATUS_USAGE, "it changed on the server during the download.");
        download_fail(download, &error);
        return false;
    }
    if (!download->confirmed && (!same || size < 0 || !text_equal(identity, spool->identity))) {
        spool_reset(&download->arena, spool);
        memcpy(spool->identity, identity, sizeof identity);
        if (size >= 0)
            spool_set_size(&download->arena, spool, size);
    }
    download->confirmed = spool->size >= 0;
    monitor_wake_all(download->downloader->monitor);
    return true;
}

static bool accept_file(Transfer *transfer, int status) {
    Range sent = {0, INT64_MAX};
    int64_t size = info_of(transfer, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
    if (status == HTTP_PARTIAL && (!parse_content_range(transfer->content_range, &sent, &size) ||
                                   sent.start > transfer->claim.start)) {
        transfer->trouble = "the server sent another part of the file than was asked for";
        return false;
    }
    for (const Transfer *other = transfer->download->downloader->transfers; other;
         other = other->next)
        transfer->needless |= other->download == transfer->download && other->whole;
    if (transfer->needless || !check_identity(transfer, size))
        return false;
    transfer->whole = status == HTTP_OK;
    transfer->claim = sent;
    return true;
}

static bool accept_response(Transfer *transfer) {
    int status = status_of(transfer);
    Download *download = transfer->download;
    if (download->in_memory) {
        download->body.size = 0;
        transfer->accepted = status == HTTP_OK;
    } else {
        transfer->accepted =
            (status == HTTP_OK || status == HTTP_PARTIAL) && accept_file(transfer, status);
    }
    transfer->window_start = os_clock();
    return transfer->accepted;
}

static void record_arrival(Transfer *transfer, bool written, Error *error) {
    Download *download = transfer->download;
    Range arrived = {transfer->claim.start, transfer->claim.start + (int64_t)transfer->buffered};
    int64_t fresh = written ? spool_mark(&download->arena, &download->spool, arrived) : 0;
    transfer->claim.start = arrived.end;
    transfer->buffered = 0;
    transfer->fresh += download->confirmed ? fresh : 0;
    transfer->source->served = true;
    transfer->source->host->received += arrived.end - arrived.start;
    download->downloader->fresh_bytes += fresh;
    if (!written || !spool_save(&download->spool, error))
        download_fail(download, error);
    if (download->demands)
        monitor_wake_all(download->downloader->monitor);
}

static bool write_buffer(Transfer *transfer, Error *error) {
    return spool_write(&transfer->download->spool, transfer->claim.start,
                       (Bytes){transfer->buffer, transfer->buffered}, error);
}

void transfer_flush(Transfer *transfer) {
    Error error;
    if (transfer->buffered)
        record_arrival(transfer, write_buffer(transfer, &error), &error);
}

static bool take_file_bytes(Transfer *transfer, Bytes bytes) {
    Monitor *monitor = transfer->download->downloader->monitor;
    if ((int64_t)(transfer->buffered + bytes.size) > transfer->claim.end - transfer->claim.start) {
        transfer->trouble = "the server sent more than it announced";
        return false;
    }
    while (bytes.size) {
        // Flushing at multiples of the buffer's size lets the kernel use large pages.
        size_t room = TRANSFER_BUFFER_SIZE -
                      (size_t)(transfer->claim.start % TRANSFER_BUFFER_SIZE) - transfer->buffered;
        size_t size = bytes.size < room ? bytes.size : room;
        memcpy(transfer->buffer + transfer->buffered, bytes.data, size);
        transfer->buffered += size;
        bytes = (Bytes){bytes.data + size, bytes.size - size};
        if (size == room) {
            Error error;
            bool written = write_buffer(transfer, &error);
            monitor_enter(monitor);
            record_arrival(transfer, written, &error);
            monitor_leave(monitor);
        }
    }
    return true;
}

static bool take_memory_bytes(Transfer *transfer, Bytes bytes) {
    Download *download = transfer->download;
    monitor_enter(download->downloader->monitor);
    bool fits =
        download->body.size + bytes.size <= download->get.limit &&
        info_of(transfer, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T) <= (int64_t)download->get.limit;
    if (fits) {
        buffer_add_n(&download->body, bytes.data, bytes.size);
        transfer->source->host->received += (int64_t)bytes.size;
    } else {
        Error error;
        error_set(&error, STATUS_USAGE, "%s is larger than the limit of %d MiB.",
                  transfer->source->url, (int)(download->get.limit >> 20));
        download_fail(download, &error);
    }
    monitor_leave(download->downloader->monitor);
    return fits;
}

// Holding up the one network thread holds up every connection.
static void keep_to_rate(Downloader *downloader, size_t size, double now) {
    double earliest = now - 0.1;
    downloader->rate_clock =
        (downloader->rate_clock > earliest ? downloader->rate_clock : earliest) +
        (double)size / (double)downloader->settings->rate;
    if (downloader->rate_clock > now && !os_interrupted())
        os_sleep((int)((downloader->rate_clock - now) * 1000));
}

static size_t on_body(const char *data, size_t size, size_t count, void *context) {
    Transfer *transfer = context;
    Downloader *downloader = transfer->download->downloader;
    Bytes bytes = {data, size * count};
    if (!transfer->accepted) {
        monitor_enter(downloader->monitor);
        accept_response(transfer);
        monitor_leave(downloader->monitor);
    }
    if (!transfer->accepted ||
        !(transfer->download->in_memory ? take_memory_bytes : take_file_bytes)(transfer, bytes))
        return 0;
    transfer->received += (int64_t)bytes.size;
    if (downloader->settings->rate)
        keep_to_rate(downloader, bytes.size, os_clock());
    downloader->last_byte = transfer->last_byte = os_clock();
    return bytes.size;
}

#define SET(option, value) api_of(transfer)->easy_setopt(transfer->easy, CURLOPT_##option, value)

static void set_connection_options(Transfer *transfer, Arena *arena) {
    const NetSettings *settings = transfer->download->downloader->settings;
    const Source *source = transfer->source;
    SET(URL, source->url);
    SET(USERAGENT, "torchup/" TORCHUP_VERSION);
    SET(NOSIGNAL, 1L);
    SET(FOLLOWLOCATION, 1L);
    SET(MAXREDIRS, MOST_REDIRECTS + 0L);
#if LIBCURL_VERSION_NUM >= 0x075500
    SET(PROTOCOLS_STR, "http,https");
#else
    SET(PROTOCOLS, CURLPROTO_HTTP | CURLPROTO_HTTPS | 0L);
#endif
    // HTTP/2 would put all ranges on one connection, which is what gets throttled.
    SET(HTTP_VERSION, CURL_HTTP_VERSION_1_1 + 0L);
    SET(BUFFERSIZE, (settings->rate ? SLOW_BUFFER_SIZE : TRANSFER_BUFFER_SIZE) + 0L);
    // Revocation servers are often blocked where our users are, and pip does not ask them either.
    SET(SSL_OPTIONS, CURLSSLOPT_NO_REVOKE + 0L);
    SET(NETRC, CURL_NETRC_OPTIONAL + 0L);
    SET(NETRC_FILE, os_variable(arena, "NETRC"));
    const char *ca_file = text_or(settings->ca_file, os_certificate_bundle());
    const char *proxy =
        text_or(settings->proxy,
                os_proxy(arena, text_until(arena, source->url, ":"), url_host(arena, source->url)));
    if (ca_file)
        SET(CAINFO, ca_file);
    if (proxy)
        SET(PROXY, proxy);
    if (source->login) { // libcurl keeps these from any other host that it is redirected to.
        SET(USERNAME, url_decode(arena, text_until(arena, source->login, ":")));
        SET(PASSWORD, url_decode(arena, text_or(text_following(source->login, ":"), "")));
    }
}

void transfer_start(Download *download, Source *source, Range range) {
    Downloader *downloader = download->downloader;
    Transfer *transfer =
        malloc(sizeof *transfer + (download->in_memory ? 0 : TRANSFER_BUFFER_SIZE));
    if (!transfer)
        abort();
    double now = os_clock();
    *transfer = (Transfer){
        downloader->transfers, download,       source,          downloader->curl.easy_init(),
        .claim = range,        .started = now, .last_byte = now};
    Arena arena = {0};
    set_connection_options(transfer, &arena);
    SET(PRIVATE, transfer);
    SET(ERRORBUFFER, transfer->curl_error);
    SET(HEADERFUNCTION, on_header);
    SET(HEADERDATA, transfer);
    SET(WRITEFUNCTION, on_body);
    SET(WRITEDATA, transfer);
    if (download->in_memory) {
        transfer->headers = downloader->curl.slist_append(
            NULL, text_format(&arena, "Accept: %s", text_or(download->get.accept, "*/*")));
        SET(HTTPHEADER, transfer->headers);
        SET(ACCEPT_ENCODING, "");
    } else {
        SET(RANGE, text_format(&arena, "%" PRId64 "-%" PRId64, range.start, range.end - 1));
    }
    arena_free(&arena);
    downloader->transfers = transfer;
    download->transfers++;
    source->host->requests++;
    transfer->turn = source->host->active++ ? 0 : source->host->requests;
    downloader->curl.multi_add_handle(downloader->multi, transfer->easy);
}

static void note_success(Transfer *transfer) {
    Download *download = transfer->download;
    const char *url = NULL;
    Error error;
    if (download->in_memory) {
        api_of(transfer)->easy_getinfo(transfer->easy, CURLINFO_EFFECTIVE_URL, &url);
        download->final_url = text_copy(&download->arena, text_or(url, ""));
        download->complete = true;
    } else if (!download->confirmed) { // The server gave no length, so only the end tells it.
        spool_set_size(&download->arena, &download->spool, transfer->claim.start);
        download->confirmed = true;
        if (!spool_save(&download->spool, &error))
            download_fail(download, &error);
    } else if (transfer->received >= TRANSFER_BUFFER_SIZE / 2) {
        host_note_speed(transfer->source->host,
                        (double)transfer->received / (os_clock() - transfer->started + 1e-3));
    }
}

void transfer_finish(Transfer *transfer, CURLcode code) {
    Download *download = transfer->download;
    Downloader *downloader = download->downloader;
    Host *host = transfer->source->host;
    int status = status_of(transfer);
    if (code == CURLE_OK && !transfer->accepted)
        accept_response(transfer); // It had no body.
    transfer_flush(transfer);
    host->active--;
    host->answered |= status > 0;
    bool in_vain = !download->in_memory && download->confirmed && !transfer->fresh &&
                   (transfer->whole || !transfer->received);
    bool succeeded = code == CURLE_OK && transfer->accepted && !in_vain;
    if (succeeded)
        note_success(transfer);
    if (succeeded || transfer->fresh) {
        transfer->source->failures = 0;
        host->failing = false;
    } else if (!transfer->needless && !download->failed) {
        source_note_failure(transfer, code, status,
                            (double)info_of(transfer, CURLINFO_RETRY_AFTER));
    }

    Transfer **place = &downloader->transfers;
    while (*place != transfer)
        place = &(*place)->next;
    *place = transfer->next;
    download->transfers--;
    downloader->curl.multi_remove_handle(downloader->multi, transfer->easy);
    downloader->curl.easy_cleanup(transfer->easy);
    downloader->curl.slist_free_all(transfer->headers);
    free(transfer);
    monitor_wake_all(downloader->monitor);
}
