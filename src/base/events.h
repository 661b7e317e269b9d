// How long work tells the front end what it is doing. Any thread may call these.
#pragma once

#include "base/text.h"

typedef enum { EVENT_STATUS, EVENT_DETAIL } EventLevel;

typedef struct {
    void (*say)(EventLevel level, const char *text);
    // Bytes fetched of those wanted, and bytes a second. A `total` of 0 ends the display.
    void (*progress)(int64_t done, int64_t total, double speed);
} Events;

void events_say(const Events *events, EventLevel level, const char *format, ...) PRINTF_LIKE(3, 4);
