#include "net/curl_api.h"

bool curl_api_load(CurlApi *api, Error *error) {
    (void)error;
#define BIND(name) api->name = curl_##name;
    CURL_FUNCTIONS(BIND)
    return true;
}
