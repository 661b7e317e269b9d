#include "formats/version.h"

#include "base/buffer.h"

static bool is_separator(char c) { return is_one_of(c, ".-_"); }

static int sign(int64_t a, int64_t b) { return (a > b) - (a < b); }

// Reads "[sep]word[sep][number]" for the first of `words` that is there, and returns that word.
static const char *take_segment(const char **cursor, const char *const *words, int64_t *number) {
    const char *start = *cursor + is_separator(**cursor);
    for (; *words; words++) {
        const char *rest = text_after(start, *words);
        if (!rest)
            continue;
        *cursor = rest + is_separator(*rest);
        *number = 0;
        text_take_number(cursor, number);
        return *words;
    }
    return NULL;
}

static bool parse_local(Arena *arena, const char *text, Version *version) {
    Buffer local = {.arena = arena};
    for (;;) {
        size_t length = 0;
        while (is_alnum(text[length]))
            length++;
        if (length == 0)
            return false;
        const char *end = text + length;
        if (strspn(text, "0123456789") == length)
            while (*text == '0' && text + 1 < end)
                text++;
        buffer_add_n(&local, text, (size_t)(end - text));
        if (!is_separator(*end)) {
            version->local = buffer_text(&local);
            return *end == '\0';
        }
        buffer_add_char(&local, '.');
        text = end + 1;
    }
}

static void add_number(Buffer *text, const char *prefix, int64_t number) {
    buffer_add(text, prefix);
    if (number >= 10)
        add_number(text, "", number / 10);
    buffer_add_char(text, (char)('0' + number % 10));
}

static const char *normal_form(Arena *arena, const Version *version) {
    Buffer text = {.arena = arena};
    if (version->epoch) {
        add_number(&text, "", version->epoch);
        buffer_add_char(&text, '!');
    }
    EACH (part, version->release)
        add_number(&text, part == version->release.items ? "" : ".", *part);
    if (version->pre_kind)
        add_number(&text,
                   version->pre_kind == 'a'   ? "a"
                   : version->pre_kind == 'b' ? "b"
                                              : "rc",
                   version->pre);
    if (version->post >= 0)
        add_number(&text, ".post", version->post);
    if (version->dev >= 0)
        add_number(&text, ".dev", version->dev);
    if (version->local)
        buffer_format(&text, "+%s", version->local);
    return buffer_text(&text);
}

static bool parse_release(Arena *arena, const char **cursor, Version *version) {
    int64_t number;
    if (!text_take_number(cursor, &number))
        return false;
    if (**cursor == '!') {
        version->epoch = number;
        ++*cursor;
        if (!text_take_number(cursor, &number))
            return false;
    }
    LIST_PUSH(arena, &version->release, number);
    while (**cursor == '.' && is_digit((*cursor)[1])) {
        ++*cursor;
        if (!text_take_number(cursor, &number))
            return false;
        LIST_PUSH(arena, &version->release, number);
    }
    return true;
}

bool version_parse(Arena *arena, const char *text, Version *version) {
    static const char *const pre_words[] = {"alpha", "a", "beta", "b", "preview",
                                            "pre",   "c", "rc",   NULL};
    static const char *const post_words[] = {"post", "rev", "r", NULL};
    static const char *const dev_words[] = {"dev", NULL};
    *version = (Version){.pre = -1, .post = -1, .dev = -1};
    const char *cursor = text_lower(arena, text_trim(arena, text));
    cursor += *cursor == 'v';
    if (!parse_release(arena, &cursor, version))
        return false;
    const char *pre = take_segment(&cursor, pre_words, &version->pre);
    if (pre)
        version->pre_kind = (char)(*pre == 'a' || *pre == 'b' ? *pre : 'r');
    if (cursor[0] == '-' && is_digit(cursor[1])) {
        cursor++;
        text_take_number(&cursor, &version->post);
    } else {
        take_segment(&cursor, post_words, &version->post);
    }
    take_segment(&cursor, dev_words, &version->dev);
    if (*cursor && !(*cursor == '+' && parse_local(arena, cursor + 1, version)))
        return false;
    version->text = normal_form(arena, version);
    return true;
}

int version_compare_release(const Version *a, const Version *b, size_t parts) {
    int order = sign(a->epoch, b->epoch);
    for (size_t i = 0; !order && i < parts && (i < a->release.count || i < b->release.count); i++)
        order = sign(i < a->release.count ? a->release.items[i] : 0,
                     i < b->release.count ? b->release.items[i] : 0);
    return order;
}

// 1.0.dev0 < 1.0a0 < 1.0b0 < 1.0rc0 < 1.0
static int stage(const Version *version) {
    if (version->pre_kind)
        return version->pre_kind;
    return version->post < 0 && version->dev >= 0 ? 0 : 'z';
}

int version_compare_public(const Version *a, const Version *b) {
    int order = version_compare_release(a, b, SIZE_MAX);
    order = order ? order : sign(stage(a), stage(b));
    order = order ? order : sign(a->pre, b->pre);
    order = order ? order : sign(a->post, b->post);
    return order ? order : sign(a->dev < 0 ? INT64_MAX : a->dev, b->dev < 0 ? INT64_MAX : b->dev);
}

// Part by part: numbers sort above words, and a longer list above its own start.
static int compare_local(const char *a, const char *b) {
    while (*a && *b) {
        size_t left = strcspn(a, "."), right = strcspn(b, ".");
        bool left_number = strspn(a, "0123456789") == left,
             right_number = strspn(b, "0123456789") == right;
        int by_length = sign((int64_t)left, (int64_t)right);
        int order = sign(left_number, right_number);
        order = order || !left_number ? order : by_length;
        order = order ? order : sign(strncmp(a, b, left < right ? left : right), 0);
        if (order || by_length)
            return order ? order : by_length;
        a += left + (a[left] == '.');
        b += right + (b[right] == '.');
    }
    return sign(*a != '\0', *b != '\0');
}

int version_compare(const Version *a, const Version *b) {
    int order = version_compare_public(a, b);
    return order ? order : compare_local(text_or(a->local, ""), text_or(b->local, ""));
}

bool version_is_prerelease(const Version *version) {
    return version->pre_kind || version->dev >= 0;
}

char *version_public_text(Arena *arena, const Version *version) {
    return text_until(arena, version->text, "+");
}
