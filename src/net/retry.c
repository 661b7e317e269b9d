#include "net/engine.h"

#include "os/system.h"

enum { RETRIES_FOR_A_SILENT_HOST = 1, LONGEST_RETRY_AFTER = 600 };

typedef enum {
    TROUBLE_PASSING,  // worth another try
    TROUBLE_PUSHBACK, // the server wants fewer requests
    TROUBLE_MISSING,
    TROUBLE_CHANGED,
    TROUBLE_FINAL,
} Trouble;

static bool is_certificate_trouble(CURLcode code) {
    return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
           code == CURLE_SSL_ISSUER_ERROR;
}

static Trouble classify(const Transfer *transfer, CURLcode code, int status) {
    if (is_certificate_trouble(code) || code == CURLE_TOO_MANY_REDIRECTS ||
        code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_URL_MALFORMAT)
        return TROUBLE_FINAL;
    switch (status) {
    case 403:
        // PyTorch's index answers so for a missing file, and mirrors to a greedy client. Only
        // asking again, with no other request beside it, tells which.
        return transfer->source->served || transfer->turn != transfer->source->host->requests
                   ? TROUBLE_PUSHBACK
                   : TROUBLE_MISSING;
    case 404:
    case 410:
        return TROUBLE_MISSING;
    case 416:
        return TROUBLE_CHANGED;
    case 429:
    case 503:
        return TROUBLE_PUSHBACK;
    default:
        return status >= 400 && status < 500 && status != 408 ? TROUBLE_FINAL : TROUBLE_PASSING;
    }
}

static void describe(const Transfer *transfer, CURLcode code, int status, Error *error) {
    const Downloader *downloader = transfer->download->downloader;
    const char *url = transfer->source->url;
    const char *reason = code == CURLE_OK
                             ? "the server sent nothing new"
                             : text_or(transfer->curl_error, downloader->curl.easy_strerror(code));
    if (status >= 400)
        error_set(error, STATUS_DOWNLOAD, "Cannot fetch %s: the server answered %d.", url, status);
    else
        error_set(error, STATUS_DOWNLOAD, "Cannot fetch %s: %s.", url,
                  text_or(transfer->trouble, reason));
    if (is_certificate_trouble(code))
        error_hint(error, "If a proxy or a private server has its own certificate authority, give "
                          "that file to --cert.");
    else if (status == 401 || status == 407)
        error_hint(error, "Give the user name and password in the URL, or in ~/.netrc.");
    else
        error_hint(error, "Check the network and any proxy, or use a mirror. What has arrived is "
                          "kept for the next run.");
}

static void give_up(Download *download, Source *source, const Error *error, bool missing) {
    source->given_up = true;
    EACH (other, download->sources)
        if (!other->given_up)
            return;
    download->missing = missing;
    download_fail(download, error);
}

void source_note_failure(Transfer *transfer, CURLcode code, int status, double retry_after) {
    Download *download = transfer->download;
    Source *source = transfer->source;
    Trouble trouble = classify(transfer, code, status);
    Error error;
    describe(transfer, code, status, &error);
    events_say(download->downloader->events, EVENT_DETAIL, "%s", error.message);
    if (trouble == TROUBLE_CHANGED && download->confirmed) {
        error_set(&error, STATUS_USAGE, "it changed on the server during the download.");
        download_fail(download, &error);
        return;
    }
    double now = os_clock();
    if (transfer->started >= source->failed_at) { // Requests that fail together count once.
        source->failures++;
        source->failed_at = now;
    }
    int retries = download->retries;
    if (!source->host->answered && retries > RETRIES_FOR_A_SILENT_HOST)
        retries = RETRIES_FOR_A_SILENT_HOST;
    if (trouble > TROUBLE_PUSHBACK || source->failures > retries) {
        give_up(download, source, &error, trouble == TROUBLE_MISSING);
        return;
    }
    retry_after = retry_after < LONGEST_RETRY_AFTER ? retry_after : LONGEST_RETRY_AFTER;
    source->next_try =
        now +
        (retry_after > retry_delay(source->failures) ? retry_after : retry_delay(source->failures));
    source->host->failing = true;
    if (trouble == TROUBLE_PUSHBACK && status == 403 && !source->served)
        host_go_singly(source->host, source->next_try);
    else if (trouble == TROUBLE_PUSHBACK)
        host_back_off(source->host, source->next_try);
}

Source *source_choose(Download *download, double now) {
    Source *best = NULL;
    EACH (source, download->sources)
        if (!source->given_up && (!best || source->failures + source->host->failing <
                                               best->failures + best->host->failing))
            best = source;
    return best && now >= best->next_try && host_admits(best->host, now) ? best : NULL;
}
