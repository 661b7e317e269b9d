// How hard one server may be pressed. Pure bookkeeping: the caller gives the time.
#pragma once

#include "base/text.h"

typedef struct {
    const char *origin;
    int active;       // connections in use
    int allowed;      // for now; it grows while that helps
    int most;         // what the settings allow, less after the server pushed back
    int64_t requests; // so far
    double paused_until, singly_until;
    bool answered;           // it has sent an HTTP response at some time
    bool failing;            // its last connection failed without any progress
    double connection_speed; // bytes a second that one connection has lately managed
    // The current measuring window.
    int64_t received;
    bool wanted_more;
    double window_start, speed_before, grown_at;
} Host;

Host host_new(const char *origin, int most, double now);
// Whether a request may start. A refusal for want of connections is remembered as a wish for more.
bool host_admits(Host *host, double now);
// Call often. Doubles the connections while each doubling brought more speed.
void host_review(Host *host, double now);
void host_note_speed(Host *host, double speed);
// The server said 403, 429 or 503: halve the connections and wait.
void host_back_off(Host *host, double until);
// One request at a time until shortly after `retry`, without lowering the ceiling.
void host_go_singly(Host *host, double retry);
// Seconds to wait after so many failures in a row.
double retry_delay(int failures);
