// Everything that torchup fetches goes through here. One thread drives all connections; any number
// of others read what has arrived, and wait for what has not.
//
// A file comes in ranges, over as many connections as help, from the first of its URLs that works.
// It is retried for as long as there is progress, and what has arrived survives a restart.
#pragma once

#include "base/error.h"
#include "base/events.h"

enum { CONNECTION_LIMIT = 16, DEFAULT_TIMEOUT = 20, DEFAULT_RETRIES = 8 };

typedef struct {
    const char *origin;
    int connections;
} HostLimit;

typedef struct {
    int timeout;     // seconds without a byte before a connection is given up
    int retries;     // failures in a row, without progress, before a URL is
    int connections; // the most to one host
    int64_t rate;    // the most bytes a second, or 0
    bool offline;
    const char *ca_file, *proxy;
    Strings logins; // URLs whose credentials hold for their whole origin
    LIST(HostLimit) host_limits;
} NetSettings;

typedef struct Downloader Downloader;
typedef struct Download Download;

// Costs nothing until the first request. `settings` must outlive it.
Downloader *downloader_open(Arena *arena, const NetSettings *settings, const Events *events);
void downloader_close(Downloader *downloader);

typedef struct {
    Bytes body;
    const char *url; // after redirects
    bool missing;    // the server has no such thing; this is no failure
} Response;

typedef struct {
    const char *url;
    size_t limit;       // a larger file is STATUS_USAGE
    const char *accept; // may be NULL
    bool optional;      // worth only one short try
} Get;

// Fetches a small file whole.
bool downloader_get(Downloader *downloader, Arena *arena, Get get, Response *response,
                    Error *error);

// Opens or resumes the file at `path`, which the caller must have to itself, and learns its size.
// `pinned` says that a hash will tell if the file has changed, so the server need not be asked.
Download *download_open(Downloader *downloader, const char *path, Strings urls, bool pinned,
                        Error *error);
int64_t download_size(const Download *download);
int64_t download_remaining(Download *download);
// Changes when the server's file does; NULL if the server gives no way to tell.
const char *download_identity(const Download *download);
// Fetches the whole file in the background, after those that were wanted earlier.
void download_want_all(Download *download);
// Waits for the bytes, which go to the front of the queue. The context is the Download.
// If the server's file changes meanwhile, it fails with STATUS_USAGE, as damaged data would.
bool download_read(void *context, int64_t offset, void *bytes, size_t size, Error *error);
// The file at `path` stays, to be resumed or removed.
void download_close(Download *download);
