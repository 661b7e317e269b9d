// The proxy in Windows' Internet settings, which is where proxy programs put themselves.
#include "os/system.h"

#include "os/win32/wide.h"

static const char *setting(Arena *arena, const char *name) {
    return registry_text(arena, HKEY_CURRENT_USER, 0,
                         "Software\\Microsoft\\Windows\\CurrentVersion\\Internet Settings", name);
}

static bool matches(const char *pattern, const char *host) {
    const char *star = NULL, *resume = NULL;
    while (*host) {
        if (*pattern == '*') {
            star = ++pattern;
            resume = host;
        } else if (to_lower(*pattern) == *host) {
            pattern++;
            host++;
        } else if (star) {
            pattern = star;
            host = ++resume;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool is_exempt(Arena *arena, const char *host) {
    Strings patterns = text_split(arena, setting(arena, "ProxyOverride"), ";");
    EACH (pattern, patterns)
        if (text_equal(*pattern, "<local>") ? !strchr(host, '.') : matches(*pattern, host))
            return true;
    return false;
}

// "host:port" for everything, or "http=host:port;https=host:port;socks=host:port".
const char *os_proxy(Arena *arena, const char *scheme, const char *host) {
    if (os_variable(arena, text_format(arena, "%s_proxy", scheme)) ||
        os_variable(arena, "all_proxy") || !text_equal(setting(arena, "ProxyEnable"), "1") ||
        is_exempt(arena, host))
        return NULL;
    Strings entries = text_split(arena, setting(arena, "ProxyServer"), ";");
    const char *socks = NULL;
    EACH (entry, entries) {
        if (!strchr(*entry, '=') || text_starts_nocase(*entry, text_format(arena, "%s=", scheme)))
            return text_or(text_following(*entry, "="), *entry);
        if (text_starts_nocase(*entry, "socks="))
            socks = text_format(arena, "socks5h://%s", text_following(*entry, "="));
    }
    return socks;
}
