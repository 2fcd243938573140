/* The tick allocates nothing. This program counts each thread's allocations. */
#include <stdlib.h>

#include "haptics/stand.h"

static _Thread_local volatile size_t allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-*): the C library's own names */
#ifdef __SANITIZE_ADDRESS__
__attribute__((visibility("default"))) void __sanitizer_malloc_hook(const void *place, size_t size);

void __sanitizer_malloc_hook(const void *place, size_t size)
{
    (void)place, (void)size;
    allocations++;
}
#else
#define COUNT(name, own, parameters, arguments)                                                    \
    void *own parameters;                                                                          \
    __attribute__((visibility("default"))) void *name parameters                                   \
    {                                                                                              \
        allocations++;                                                                             \
        return own arguments;                                                                      \
    }
COUNT(malloc, __libc_malloc, (size_t size), (size))
COUNT(calloc, __libc_calloc, (size_t count, size_t size), (count, size))
COUNT(realloc, __libc_realloc, (void *place, size_t size), (place, size))
COUNT(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-*) */

/* Under each model, through touch, changes of model, a jump and a lost reading. */
START_TEST(the_tick_allocates_nothing)
{
    palpa_tool_def def = palpa_default_tool_def();
    def.model = (palpa_haptic_model)_i;
    const bool is_linear = def.model == PALPA_LINEAR_MODEL;
    stand s = stand_in(world_with_gravity(0, 0, 0), 20);
    if (is_linear)
        add_tissue(s.world, 0.3, false);
    else
        add_floor(s.world, 0.3);
    const palpa_body_type type = is_linear ? PALPA_RIGID : PALPA_KINEMATIC;
    hold_tool(&s, def, add_ball(s.world, type, 0.008, palpa_pose_at(0, 0, 0.009), 0.3), NULL);
    const size_t unprepared = allocations;
    OK(palpa_prepare_haptics(s.haptics));
    ck_assert_uint_gt(allocations, unprepared);
    palpa_feedback felt = {0};
    for (int i = 1; i <= 200; i++) {
        const double x = i == 150 ? NAN : i > 170 ? 0.005 : 0;
        const size_t before = allocations;
        felt = palpa_tick(s.tools[0], handle_at(x, 0, 0.009 - 2e-5 * i), TICK);
        const size_t after = allocations;
        ck_assert_uint_eq(after, before);
        if (i % 20 == 0)
            OK(palpa_step_haptics(s.haptics, 20 * TICK));
    }
    ck_assert_double_gt(felt.force[2], 0.05);
    leave_stand(&s);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_loop_test(add_group(suite, "heap"), the_tick_allocates_nothing, 0, 3);
}
