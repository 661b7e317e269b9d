#include "base/spelling.h"

enum { LONGEST = 64, SLACK = 1 };

static int smaller(int a, int b) { return a < b ? a : b; }

int spelling_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    int cost[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (int)(i + j);
                continue;
            }
            char x = to_lower(a[i - 1]), y = to_lower(b[j - 1]);
            cost[i][j] =
                smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + (x != y));
            if (i > 1 && j > 1 && x == to_lower(b[j - 2]) && y == to_lower(a[i - 2]))
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

Strings spelling_nearest(Arena *arena, const char *word, Strings known, size_t most) {
    int *distances = NEW_ARRAY(arena, int, known.count);
    int best = LONGEST;
    for (size_t i = 0; i < known.count; i++) {
        distances[i] = spelling_distance(word, known.items[i]);
        best = smaller(best, distances[i]);
    }
    Strings nearest = {0};
    for (int distance = best; distance <= best + SLACK; distance++)
        for (size_t i = 0; i < known.count && nearest.count < most; i++)
            if (distances[i] == distance)
                strings_add_unique(arena, &nearest, known.items[i]);
    return nearest;
}
