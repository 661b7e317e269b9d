// What the parts of the downloader share. The monitor guards all of it, except that a Transfer
// belongs to the network thread.
#pragma once

#include "base/buffer.h"
#include "net/curl_api.h"
#include "net/downloader.h"
#include "net/host.h"
#include "net/spool.h"
#include "os/thread.h"

enum { TRANSFER_BUFFER_SIZE = 256 * 1024, HEADER_VALUE_SIZE = 128 };

// One of the places that a file can come from.
typedef struct {
    const char *url, *login;
    Host *host;
    int failures; // in a row, without progress
    double failed_at, next_try;
    bool served; // it has given some of the file
    bool given_up;
} Source;

// A reader that waits for bytes.
typedef struct Demand {
    Range range;
    struct Demand *next;
} Demand;

struct Download {
    Arena arena;
    Downloader *downloader;
    Download *next;
    LIST(Source) sources;
    int timeout, retries, transfers;
    bool closing, failed, missing;
    Error error;
    // A small file, fetched whole into memory:
    bool in_memory, complete;
    Get get;
    const char *final_url;
    Buffer body;
    int crawls; // transfers dropped as too slow that could not have been resumed
    // A large one:
    Spool spool;
    bool pinned, confirmed; // confirmed: the size can be relied on
    bool wants_all;
    bool being_read; // since all of it was wanted
    Demand *demands;
};

typedef struct Transfer {
    struct Transfer *next;
    Download *download;
    Source *source;
    CURL *easy;
    struct curl_slist *headers;
    Range claim;         // the bytes still to come through it
    bool accepted;       // the response's headers were judged good
    bool whole;          // the server sends the whole file, whatever was asked
    bool needless;       // ended by us, through no fault of the server
    const char *trouble; // why we ended it otherwise
    int64_t turn;        // its number among the host's requests; 0 if it started beside another
    int64_t received, fresh;
    double started, last_byte, window_start;
    int64_t window_received;
    char content_range[HEADER_VALUE_SIZE], etag[HEADER_VALUE_SIZE], modified[HEADER_VALUE_SIZE];
    char curl_error[CURL_ERROR_SIZE];
    size_t buffered;
    char buffer[];
} Transfer;

struct Downloader {
    Arena arena;
    const NetSettings *settings;
    const Events *events;
    Monitor *monitor;
    CurlApi curl;
    CURLM *multi;
    Thread *thread;
    bool stopping;
    LIST(Host *) hosts;
    Download *downloads; // in the order of their priority
    Transfer *transfers;
    double rate_clock; // when the bytes so far are due, under a rate limit
    double last_byte;
    // The progress display:
    int64_t finished_bytes, fresh_bytes;
    double shown_at, speed;
};

// engine.c: the network thread.
void engine_run(void *context);
// Fails every reader of the download. The first error stands.
void download_fail(Download *download, const Error *error);

// transfer.c: one HTTP request.
void transfer_start(Download *download, Source *source, Range range);
// Writes out what is buffered. Call it inside the monitor.
void transfer_flush(Transfer *transfer);
// Frees it, and tells its source how it went.
void transfer_finish(Transfer *transfer, CURLcode code);

// retry.c: what a failed request means for its source.
void source_note_failure(Transfer *transfer, CURLcode code, int status, double retry_after);
// The best source that may be asked now, or NULL.
Source *source_choose(Download *download, double now);
