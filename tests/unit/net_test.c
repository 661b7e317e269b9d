#include "unit.h"

#include "net/host.h"
#include "net/spool.h"

enum { SIZE = 200 };

TEST(a_spool_tracks_exactly_what_is_missing) {
    for (int round = 0; round < 200; round++) {
        Spool spool = {0};
        bool present[SIZE] = {0};
        spool_reset(arena, &spool);
        spool_set_size(arena, &spool, SIZE);
        for (int marks = 0; marks < 20; marks++) {
            int64_t start = random_below(SIZE), end = start + random_below(30), fresh = 0;
            for (int64_t at = start; at < end && at < SIZE; at++) {
                fresh += !present[at];
                present[at] = true;
            }
            assert_int_equal(spool_mark(arena, &spool, (Range){start, end}), fresh);
        }
        for (int64_t at = 0; at < SIZE; at++)
            assert_int_equal(spool_next_missing(&spool, at).start != at, present[at]);
    }
}

// Runs a host for ten seconds on a line with these limits, and returns its connections.
static int connections_on(double per_connection, double in_all, int most) {
    Host host = host_new("h", most, 0);
    for (int tick = 1; tick <= 100; tick++) {
        while (host_admits(&host, tick * 0.1))
            host.active++;
        double speed = host.active * per_connection;
        host.received += (int64_t)((speed < in_all ? speed : in_all) * 0.1);
        host_review(&host, tick * 0.1);
    }
    return host.allowed;
}

TEST(connections_grow_only_while_they_help) {
    assert_int_equal(connections_on(1e6, 1e9, 16), 16);
    assert_int_equal(connections_on(1e6, 1e9, 6), 6);
    assert_in_range(connections_on(1e9, 1e6, 16), 2, 8);
}

TEST(pushback_lowers_the_ceiling_and_pauses) {
    Host host = host_new("h", 16, 0);
    host.allowed = 8;
    host.active = 5;
    host_back_off(&host, 3);
    assert_int_equal(host.most, 5);
    host.active = 0;
    assert_false(host_admits(&host, 2.9));
    assert_true(host_admits(&host, 3));
}

TEST(the_default_retries_outlast_half_a_minute) {
    double total = 0;
    for (int failures = 1; failures <= 8; failures++)
        total += retry_delay(failures);
    assert_true(total > 30);
}

int run_net_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spool_tracks_exactly_what_is_missing),
        cmocka_unit_test(connections_grow_only_while_they_help),
        cmocka_unit_test(pushback_lowers_the_ceiling_and_pauses),
        cmocka_unit_test(the_default_retries_outlast_half_a_minute),
    };
    return cmocka_run_group_tests_name("net", tests, NULL, NULL);
}
