#include "base/map.h"

static MapSlot *find_slot(const Map *map, const char *key) {
    uint64_t hash = 0xCBF29CE484222325; // FNV-1a
    for (const char *c = key; *c; c++)
        hash = (hash ^ (uint8_t)*c) * 0x100000001B3;
    for (size_t i = (size_t)(hash ^ hash >> 32);; i++) {
        MapSlot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key || strcmp(slot->key, key) == 0)
            return slot;
    }
}

static void grow(Arena *arena, Map *map) {
    Map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 4 : 16};
    larger.slots = NEW_ARRAY(arena, MapSlot, larger.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key)
            *find_slot(&larger, map->slots[i].key) = map->slots[i];
    *map = larger;
}

void map_put(Arena *arena, Map *map, const char *key, const void *value) {
    if (map->count * 2 >= map->capacity)
        grow(arena, map);
    MapSlot *slot = find_slot(map, key);
    map->count += !slot->key;
    *slot = (MapSlot){key, (void *)value};
}

void *map_get(const Map *map, const char *key) {
    return map->count ? find_slot(map, key)->value : NULL;
}

bool map_add(Arena *arena, Map *map, const char *key) {
    if (map_get(map, key))
        return false;
    map_put(arena, map, key, key);
    return true;
}
