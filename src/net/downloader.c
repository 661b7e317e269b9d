#include "net/engine.h"

#include "formats/url.h"
#include "os/system.h"

enum { WAIT_MS = 100, OPTIONAL_SECONDS = 5 };

Downloader *downloader_open(Arena *arena, const NetSettings *settings, const Events *events) {
    Downloader *downloader = NEW(arena, Downloader);
    *downloader =
        (Downloader){.settings = settings, .events = events, .monitor = monitor_open(arena)};
    return downloader;
}

void downloader_close(Downloader *downloader) {
    if (downloader->thread) {
        monitor_enter(downloader->monitor);
        downloader->stopping = true;
        downloader->curl.multi_wakeup(downloader->multi);
        monitor_leave(downloader->monitor);
        thread_join(downloader->thread);
    }
    if (downloader->multi)
        downloader->curl.multi_cleanup(downloader->multi);
    arena_free(&downloader->arena);
}

static bool start_engine(Downloader *downloader, Error *error) {
    if (downloader->thread)
        return true;
    if (!curl_api_load(&downloader->curl, error))
        return false;
    downloader->curl.global_init(CURL_GLOBAL_DEFAULT);
    downloader->multi = downloader->curl.multi_init();
    downloader->curl.multi_setopt(downloader->multi, CURLMOPT_MAX_HOST_CONNECTIONS,
                                  downloader->settings->connections + 0L);
    downloader->curl.multi_setopt(downloader->multi, CURLMOPT_MAXCONNECTS, CONNECTION_LIMIT * 4L);
    downloader->thread = thread_start(engine_run, downloader);
    return downloader->thread ||
           FAIL(error, STATUS_DOWNLOAD, "Cannot start a thread to download with.");
}

static Host *find_host(Downloader *downloader, const char *origin) {
    EACH (host, downloader->hosts)
        if (text_equal((*host)->origin, origin))
            return *host;
    int most = downloader->settings->connections;
    EACH (limit, downloader->settings->host_limits)
        if (text_equal(limit->origin, origin) && limit->connections < most)
            most = limit->connections;
    Host *host = NEW(&downloader->arena, Host);
    *host = host_new(text_copy(&downloader->arena, origin), most, os_clock());
    LIST_PUSH(&downloader->arena, &downloader->hosts, host);
    return host;
}

static bool add_source(Download *download, const char *url, Error *error) {
    Arena *arena = &download->arena;
    const NetSettings *settings = download->downloader->settings;
    if (settings->offline)
        return FAIL(error, STATUS_DOWNLOAD,
                    "%s is not in the cache, and --offline forbids fetching it.", url);
    const char *origin = url_origin(arena, url), *login = url_credentials(arena, url);
    EACH (known, settings->logins)
        if (!login && text_equal(url_origin(arena, *known), origin))
            login = url_credentials(arena, *known);
    Source source = {url_for_request(arena, url_without_credentials(arena, url)), login,
                     .host = find_host(download->downloader, origin)};
    LIST_PUSH(arena, &download->sources, source);
    return true;
}

static Download *download_new(Downloader *downloader) {
    Arena arena = {0};
    Download *download = NEW(&arena, Download);
    download->arena = arena;
    download->downloader = downloader;
    download->timeout = downloader->settings->timeout;
    download->retries = downloader->settings->retries;
    return download;
}

static void download_free(Download *download) {
    Arena arena = download->arena;
    arena_free(&arena);
}

// The rest of this file's helpers run inside the monitor.

static Download **place_of(Downloader *downloader, const Download *download) {
    Download **place = &downloader->downloads;
    while (*place != download)
        place = &(*place)->next;
    return place;
}

static bool enlist(Download *download, Strings urls, Error *error) {
    Downloader *downloader = download->downloader;
    EACH (url, urls)
        if (!add_source(download, *url, error))
            return false;
    if (!start_engine(downloader, error))
        return false;
    *place_of(downloader, NULL) = download;
    downloader->curl.multi_wakeup(downloader->multi);
    return true;
}

static void withdraw(Download *download) {
    Downloader *downloader = download->downloader;
    download->closing = true;
    downloader->curl.multi_wakeup(downloader->multi);
    while (download->transfers)
        monitor_wait(downloader->monitor, WAIT_MS);
    *place_of(downloader, download) = download->next;
}

static bool wait_a_while(Download *download, Error *error) {
    if (download->failed)
        *error = download->error;
    else if (os_check_interrupt(error))
        return monitor_wait(download->downloader->monitor, WAIT_MS), true;
    return false;
}

bool downloader_get(Downloader *downloader, Arena *arena, Get get, Response *response,
                    Error *error) {
    Download *download = download_new(downloader);
    download->in_memory = true;
    download->get = get;
    if (get.optional) {
        download->retries = 0;
        download->timeout =
            download->timeout < OPTIONAL_SECONDS ? download->timeout : OPTIONAL_SECONDS;
    }
    download->body.arena = &download->arena;
    monitor_enter(downloader->monitor);
    bool listed = enlist(download, STRINGS(arena, get.url), error), ok = listed;
    while (ok && !download->complete)
        ok = wait_a_while(download, error);
    if (listed)
        withdraw(download);
    monitor_leave(downloader->monitor);
    *response = (Response){.missing = download->missing};
    if (ok) {
        response->body = (Bytes){text_copy_n(arena, download->body.data, download->body.size),
                                 download->body.size};
        response->url = url_without_credentials(arena, text_or(download->final_url, get.url));
    }
    download_free(download);
    return ok || response->missing;
}

Download *download_open(Downloader *downloader, const char *path, Strings urls, bool pinned,
                        Error *error) {
    Download *download = download_new(downloader);
    if (!spool_open(&download->arena, &download->spool, text_copy(&download->arena, path), error)) {
        download_free(download);
        return NULL;
    }
    download->pinned = pinned;
    download->confirmed = pinned && download->spool.size >= 0;
    monitor_enter(downloader->monitor);
    bool listed = enlist(download, urls, error), ok = listed;
    while (ok && !download->confirmed)
        ok = wait_a_while(download, error);
    if (listed && !ok)
        withdraw(download);
    monitor_leave(downloader->monitor);
    if (ok)
        return download;
    file_close(&download->spool.file, NULL);
    if (download->spool.size < 0)
        file_remove(path);
    download_free(download);
    return NULL;
}

int64_t download_size(const Download *download) { return download->spool.size; }

const char *download_identity(const Download *download) {
    return text_or(download->spool.identity, NULL);
}

int64_t download_remaining(Download *download) {
    monitor_enter(download->downloader->monitor);
    int64_t bytes = spool_missing_bytes(&download->spool);
    monitor_leave(download->downloader->monitor);
    return bytes;
}

void download_want_all(Download *download) {
    Downloader *downloader = download->downloader;
    monitor_enter(downloader->monitor);
    download->wants_all = true;
    *place_of(downloader, download) = download->next;
    download->next = NULL;
    *place_of(downloader, NULL) = download;
    downloader->curl.multi_wakeup(downloader->multi);
    monitor_leave(downloader->monitor);
}

static bool has_arrived(const Download *download, Range range) {
    return spool_next_missing(&download->spool, range.start).start >= range.end;
}

static bool await_range(Download *download, Range range, Error *error) {
    Demand demand = {range, download->demands};
    download->demands = &demand;
    download->downloader->curl.multi_wakeup(download->downloader->multi);
    bool ok = true;
    while (ok && !has_arrived(download, range))
        ok = wait_a_while(download, error);
    Demand **place = &download->demands;
    while (*place != &demand)
        place = &(*place)->next;
    *place = demand.next;
    return ok;
}

bool download_read(void *context, int64_t offset, void *bytes, size_t size, Error *error) {
    Download *download = context;
    Range range = {offset, offset + (int64_t)size};
    monitor_enter(download->downloader->monitor);
    download->being_read = download->wants_all;
    bool ok = has_arrived(download, range) || await_range(download, range, error);
    monitor_leave(download->downloader->monitor);
    return ok && spool_read(&download->spool, offset, bytes, size, error);
}

void download_close(Download *download) {
    Downloader *downloader = download->downloader;
    monitor_enter(downloader->monitor);
    withdraw(download);
    bool others = false;
    for (const Download *other = downloader->downloads; other; other = other->next)
        others |= other->wants_all;
    if (download->wants_all)
        downloader->finished_bytes = others ? downloader->finished_bytes + download->spool.size : 0;
    if (download->wants_all && !others)
        downloader->events->progress(0, 0, 0);
    monitor_leave(downloader->monitor);
    file_close(&download->spool.file, NULL);
    download_free(download);
}
