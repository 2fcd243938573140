/* A plan does not depend on how many threads check its motions. */
#include <stdio.h>
#include <stdlib.h>

#include "program.h"
#include "support/scenes.h"

START_TEST(every_thread_count_gives_the_same_path)
{
    static const char *const threads[] = {"POCL_MAX_PTHREAD_COUNT=1", "POCL_MAX_PTHREAD_COUNT=2",
                                          "POCL_MAX_PTHREAD_COUNT=5"};
    static char first[1 << 16];
    char scene[4096];
    snprintf(scene, sizeof scene, "%s/%s", getenv("PALPA_EXAMPLES"),
             _i ? "plan_gap.json" : "plan_room.json");
    for (int i = 0; i < 3; i++) {
        const outcome result = RUN_PALPA(threads[i], "plan", scene, "--time-limit", "500", "--out",
                                         scratch_path("threads"));
        ASSERT_EXIT(result, 0);
        ASSERT_CONTAINS(result.out, "a path was found");
        if (i == 0)
            snprintf(first, sizeof first, "%s", text_of("threads/path.csv"));
        ck_assert(strcmp(first, text_of("threads/path.csv")) == 0);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_loop_test(add_group(suite, "plans"), every_thread_count_gives_the_same_path, 0, 2);
}
