// Answers one tab-separated question a line about versions, specifiers, markers, requirements and
// tags, so that tests can compare torchup's answers with those of Python's `packaging`.
#include "formats/requirement.h"
#include "formats/tags.h"

#include <stdio.h>

static const char *yes_or_no(bool value) { return value ? "True" : "False"; }

static const char *compare(Arena *arena, const char **words) {
    Version a, b;
    if (!version_parse(arena, words[1], &a) || !version_parse(arena, words[2], &b))
        return "invalid";
    int order = version_compare(&a, &b);
    return text_format(arena, "%s %s %s", a.text, order < 0 ? "<" : order > 0 ? ">" : "=", b.text);
}

static const char *contains(Arena *arena, const char **words) {
    Specifier specifier = {0};
    Version version;
    if (!specifier_parse(arena, words[1], &specifier) || !version_parse(arena, words[2], &version))
        return "invalid";
    return yes_or_no(specifier_allows(specifier, &version));
}

static const char *require(Arena *arena, Strings words) {
    Map values = {0};
    for (size_t i = 2; i < words.count; i++)
        map_put(arena, &values, text_until(arena, words.items[i], "="),
                text_following(words.items[i], "="));
    Requirement requirement;
    Error error;
    if (!requirement_parse(arena, words.items[1], &requirement, &error))
        return "invalid";
    strings_sort(&requirement.extras);
    return text_format(
        arena, "%s [%s] %d %s", requirement.name, strings_join(arena, requirement.extras, ","),
        (int)requirement.specifier.count,
        yes_or_no(requirement_applies(&requirement, &values, map_get(&values, "extra"))));
}

static const char *rank(Arena *arena, const char **words) {
    TagTarget target = {(int)text_to_number(words[2]),
                        (int)text_to_number(words[3]),
                        words[4],
                        words[5],
                        words[6],
                        words[7],
                        words[8]};
    TagRanks ranks = tags_rank(arena, tags_supported(arena, &target));
    PackageName wheel;
    if (!wheel_name_parse(arena, words[1], &wheel))
        return "invalid";
    return text_format(arena, "%s %s %d of %d", wheel.name, wheel.version.text,
                       tags_best(&ranks, &wheel), (int)ranks.tags.count);
}

int main(void) {
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        Arena arena = {0};
        Strings words = text_split(&arena, line, "\t\n");
        if (text_equal(words.items[0], "compare"))
            puts(compare(&arena, words.items));
        else if (text_equal(words.items[0], "contains"))
            puts(contains(&arena, words.items));
        else
            puts(text_equal(words.items[0], "require") ? require(&arena, words)
                                                       : rank(&arena, words.items));
        arena_free(&arena);
    }
    return 0;
}
