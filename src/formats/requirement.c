#include "formats/requirement.h"

static size_t name_length(const char *text) {
    size_t length = 0;
    while (is_alnum(text[length]) || is_one_of(text[length], "-_."))
        length++;
    return length && is_alnum(text[0]) && is_alnum(text[length - 1]) ? length : 0;
}

static bool take_extras(Arena *arena, const char **cursor, Strings *extras) {
    if (**cursor != '[')
        return true;
    const char *end = strchr(*cursor, ']');
    if (!end)
        return false;
    Strings names = text_split(arena, text_until(arena, *cursor + 1, "]"), ",");
    EACH (name, names) {
        if (name_length(*name) != strlen(*name))
            return false;
        strings_add_unique(arena, extras, name_normalize(arena, *name));
    }
    *cursor = text_skip_space(end + 1);
    return true;
}

static bool take_url(Arena *arena, const char **cursor, const char **url) {
    const char *start = text_skip_space(*cursor + 1);
    *url = text_until(arena, start, " \t");
    *cursor = text_skip_space(start + strlen(*url));
    return **url && (!**cursor || **cursor == ';');
}

static bool take_specifier(Arena *arena, const char **cursor, Specifier *specifier) {
    const char *text = text_trim(arena, text_until(arena, *cursor, ";"));
    *cursor += strcspn(*cursor, ";");
    if (*text == '(' && text_ends(text, ")"))
        text = text_copy_n(arena, text + 1, strlen(text) - 2);
    return specifier_parse(arena, text, specifier);
}

// Returns the part that is wrong, or NULL.
static const char *parse(Arena *arena, const char *text, Requirement *requirement) {
    const char *cursor = text_skip_space(text);
    size_t length = name_length(cursor);
    if (!length)
        return "name";
    requirement->name = name_normalize(arena, text_copy_n(arena, cursor, length));
    cursor = text_skip_space(cursor + length);
    if (!take_extras(arena, &cursor, &requirement->extras))
        return "list of extras";
    if (*cursor == '@') {
        if (!take_url(arena, &cursor, &requirement->url))
            return "URL";
    } else if (!take_specifier(arena, &cursor, &requirement->specifier)) {
        return "version";
    }
    if (*cursor != ';')
        return NULL;
    bool holds;
    requirement->marker = text_trim(arena, cursor + 1);
    return marker_evaluate(requirement->marker, &(Map){0}, "", &holds) ? NULL : "marker";
}

bool requirement_parse(Arena *arena, const char *text, Requirement *requirement, Error *error) {
    *requirement = (Requirement){0};
    const char *wrong = parse(arena, text, requirement);
    return !wrong || FAIL(error, STATUS_USAGE,
                          "\"%.300s\" is not a requirement: its %s does not parse.", text, wrong);
}

bool requirement_applies(const Requirement *requirement, const Map *markers, const char *extra) {
    bool holds = true;
    return !requirement->marker ||
           (marker_evaluate(requirement->marker, markers, extra, &holds) && holds);
}

char *requirement_text(Arena *arena, const Requirement *requirement) {
    const char *extras =
        requirement->extras.count
            ? text_format(arena, "[%s]", strings_join(arena, requirement->extras, ","))
            : "";
    return text_format(arena, "%s%s%s", requirement->name, extras,
                       specifier_text(arena, requirement->specifier));
}
