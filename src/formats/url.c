#include "formats/url.h"

#include "base/buffer.h"
#include "os/path.h"

// Offsets into a URL: scheme://[credentials@]host/path?query#fragment
typedef struct {
    size_t authority, host, path, query;
} Parts;

static size_t scheme_length(const char *text) {
    size_t length = 0;
    while (is_alnum(text[length]) || is_one_of(text[length], "+-."))
        length++;
    return length > 1 && is_letter(*text) && text[length] == ':' ? length : 0;
}

static Parts split(const char *url) {
    size_t scheme = scheme_length(url);
    bool has_host = scheme && text_starts(url + scheme, "://");
    Parts parts = {.authority = has_host ? scheme + 3 : scheme + (scheme > 0)};
    parts.host = parts.authority;
    parts.path = parts.authority + (has_host ? strcspn(url + parts.authority, "/?#") : 0);
    parts.query = parts.path + strcspn(url + parts.path, "?#");
    for (size_t i = parts.authority; i < parts.path; i++)
        if (url[i] == '@')
            parts.host = i + 1;
    return parts;
}

bool url_is_file(const char *url) { return text_starts_nocase(url, "file:"); }

bool url_is(const char *text) {
    size_t scheme = scheme_length(text);
    return url_is_file(text) || (scheme && text_starts(text + scheme, "://"));
}

char *url_resolve(Arena *arena, const char *base, const char *link) {
    Parts parts = split(base);
    if (scheme_length(link))
        return text_copy(arena, link);
    if (text_starts(link, "//"))
        return text_format(arena, "%.*s:%s", (int)scheme_length(base), base, link);
    const char *path = text_until(arena, link, "?#"), *rest = link + strlen(path);
    const char *here = text_copy_n(arena, base + parts.path, parts.query - parts.path);
    if (*path != '/')
        path =
            *path ? text_format(arena, "/%.*s%s", (int)(path_name(here) - here), here, path) : here;
    bool folder = text_ends(path, "/") || text_ends(path, "/.") || text_ends(path, "/..");
    path = path_tidy(arena, text_format(arena, "/%s", path + strspn(path, "/")));
    return text_format(arena, "%.*s%s%s%s", (int)parts.path, base, path,
                       folder && path[1] ? "/" : "", rest);
}

char *url_append(Arena *arena, const char *url, const char *parts) {
    size_t end = split(url).query;
    return text_format(arena, "%s%s", path_join(arena, text_copy_n(arena, url, end), parts),
                       url + end);
}

char *url_decode(Arena *arena, const char *text) {
    Buffer plain = {.arena = arena};
    for (const char *c = text; *c; c++) {
        int code = *c == '%' && hex_value(c[1]) >= 0 && hex_value(c[2]) >= 0
                       ? hex_value(c[1]) * 16 + hex_value(c[2])
                       : 0;
        buffer_add_char(&plain, (char)(code ? code : *c));
        c += code ? 2 : 0;
    }
    return buffer_text(&plain);
}

static void add_escaped(Buffer *buffer, const char *text, const char *also) {
    for (const char *c = text; *c; c++) {
        if ((uint8_t)*c <= ' ' || (uint8_t)*c >= 0x7F || strchr(also, *c))
            buffer_format(buffer, "%%%02X", (uint8_t)*c);
        else
            buffer_add_char(buffer, *c);
    }
}

char *url_for_request(Arena *arena, const char *url) {
    Parts parts = split(url);
    Buffer request = {.arena = arena};
    buffer_add_n(&request, url, parts.path);
    add_escaped(&request, text_until(arena, url + parts.path, "?#"), "+");
    add_escaped(&request, text_until(arena, url + parts.query, "#"), "");
    return buffer_text(&request);
}

char *url_file_name(Arena *arena, const char *url) {
    return url_decode(arena, path_name(text_until(arena, url + split(url).path, "?#")));
}

char *url_origin(Arena *arena, const char *url) {
    return text_lower(arena,
                      url_without_credentials(arena, text_copy_n(arena, url, split(url).path)));
}

char *url_host(Arena *arena, const char *url) {
    const char *host = url + split(url).host;
    return text_lower(arena, *host == '[' ? text_until(arena, host + 1, "]")
                                          : text_until(arena, host, ":/?#"));
}

char *url_credentials(Arena *arena, const char *url) {
    Parts parts = split(url);
    return parts.host > parts.authority
               ? text_copy_n(arena, url + parts.authority, parts.host - parts.authority - 1)
               : NULL;
}

char *url_without_credentials(Arena *arena, const char *url) {
    Parts parts = split(url);
    return text_format(arena, "%.*s%s", (int)parts.authority, url, url + parts.host);
}

char *url_redact(Arena *arena, const char *text) {
    Buffer clean = {.arena = arena};
    for (const char *start; (start = text_following(text, "://"));) {
        buffer_add_n(&clean, text, (size_t)(start - text));
        // A password may hold any character, even a "/" or "#" that its owner did not escape.
        const char *word = text_until(arena, start, " \t\n\"");
        const char *at = strrchr(word, '@');
        bool secret = at && (strcspn(word, ":") < strcspn(word, "/") ||
                             strcspn(word, "@") < strcspn(word, "/"));
        const char *place = secret ? at : word;
        buffer_format(&clean, "%s%s%s", secret ? "****" : "", text_until(arena, place, "?"),
                      strchr(place, '?') ? "?****" : "");
        text = start + strlen(word);
    }
    buffer_add(&clean, text);
    return buffer_text(&clean);
}

char *url_from_path(Arena *arena, const char *absolute_path) {
    Buffer url = {.arena = arena};
    buffer_add(&url, *absolute_path == '/' ? "file://" : "file:///");
    add_escaped(&url, absolute_path, "%?#\"");
    return buffer_text(&url);
}

char *url_to_path(Arena *arena, const char *url) {
    char *path = url_decode(arena, text_until(arena, url + split(url).path, "?#"));
    bool has_drive = *path == '/' && is_letter(path[1]) && path_is_absolute(path + 1);
    return path + has_drive;
}
