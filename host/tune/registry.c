/* Every kernel of the library, and every workload. */
#include "articulation/stages.h"
#include "articulation/sweep.h"
#include "collision/bins.h"
#include "collision/broad_phase.h"
#include "collision/chromatic.h"
#include "collision/hierarchy.h"
#include "depth/hausdorff_search.h"
#include "depth/probes.h"
#include "dynamics/contact/hashed.h"
#include "dynamics/display.h"
#include "dynamics/elements/kernels.h"
#include "dynamics/implicit/kernels.h"
#include "dynamics/kernels.h"
#include "dynamics/layered/kernels.h"
#include "dynamics/layered/touch_pool.h"
#include "field/field.h"
#include "field/tet_field.h"
#include "render/renderer.h"
#include "skin/baker.h"
#include "tune/workload.h"

const pal_kernel *const *const pal_kernel_tables[] = {
    pal_runtime_kernels, pal_parallel_kernels,    pal_collision_kernels,    pal_stage_kernels,
    pal_level_kernels,   pal_chromatic_kernels,   pal_separation_kernels,   pal_broad_kernels,
    pal_bin_kernels,     pal_spherical_kernels,   pal_brick_kernels,        pal_sampling_kernels,
    pal_march_kernels,   pal_marched_kernels,     pal_hashed_kernels,       pal_tet_field_kernels,
    pal_element_kernels, pal_dynamics_kernels,    pal_contact_kernels,      pal_touch_kernels,
    pal_layered_kernels, pal_display_kernels,     pal_render_kernels,       pal_baker_kernels,
    pal_patch_kernels,   pal_linear_kernels,      pal_newton_kernels,       pal_hausdorff_kernels,
    pal_escape_kernels,  pal_robot_sweep_kernels, pal_acceleration_kernels, NULL,
};

const pal_workload *const pal_workloads[] = {
    &pal_probe_workload,        &pal_parallel_workload,
    &pal_collision_workload,    &pal_inside_workload,
    &pal_spherical_workload,    &pal_collider_workload,
    &pal_levels_workload,       &pal_separation_workload,
    &pal_overlap_workload,      &pal_brick_workload,
    &pal_sampling_workload,     &pal_marching_workload,
    &pal_tet_field_workload,    &pal_dynamics_workload,
    &pal_implicit_workload,     &pal_touch_workload,
    &pal_layered_workload,      &pal_display_workload,
    &pal_render_workload,       &pal_baker_workload,
    &pal_adaptive_workload,     &pal_hausdorff_workload,
    &pal_depth_workload,        &pal_robot_sweep_workload,
    &pal_acceleration_workload, NULL,
};

const pal_kernel *pal_kernel_at(size_t index)
{
    for (const pal_kernel *const *const *table = pal_kernel_tables; *table; table++)
        for (const pal_kernel *const *row = *table; *row; row++)
            if (index-- == 0)
                return *row;
    return NULL;
}
