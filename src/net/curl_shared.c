#include "net/curl_api.h"

#include "os/system.h"

bool curl_api_load(CurlApi *api, Error *error) {
    static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4", "libcurl.4.dylib"};
    void *library = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !library; i++)
        library = os_library_open(names[i]);
    bool whole = library != NULL;
#define LOAD(name)                                                                                 \
    api->name = whole ? (__typeof__(api->name))os_library_function(library, "curl_" #name) : NULL; \
    whole = api->name != NULL;
    CURL_FUNCTIONS(LOAD)
    if (whole)
        return true;
    error_set(error, STATUS_DOWNLOAD,
              "This torchup needs libcurl 7.68 or newer to download, and the system has none.");
    return HINT(error, "Install libcurl, or use a release binary, which carries its own.");
}
