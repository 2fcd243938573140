#include "yards.h"

#include "support/sweeps.h"

palpa_mesh yard_box(dvec low, dvec high)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_BOX);
    def.cells[0] = def.cells[1] = def.cells[2] = 1;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    for (size_t i = 0; i < mesh.vertex_count; i++) {
        const dvec side = dvec_at(mesh.vertices, i);
        dvec_put(mesh.vertices, i,
                 (dvec){(side.x < 0 ? low : high).x, (side.y < 0 ? low : high).y,
                        (side.z < 0 ? low : high).z});
    }
    return mesh;
}

void start_yard(yard *y)
{
    *y = (yard){.def = palpa_default_planner_def(), .plan = palpa_default_plan_def()};
    y->def.scene.objects = y->objects;
    y->plan.search.time_limit = INFINITY;
}

palpa_joint_def *add_yard_link(yard *y, palpa_joint_type type, palpa_mesh surface)
{
    static const char *const names[YARD_ROOM] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    palpa_link_def *link = y->links + y->link_count;
    *link = palpa_default_link_def();
    link->name = link->joint.name = names[y->link_count];
    link->parent = y->link_count ? (uint32_t)y->link_count - 1 : PALPA_NO_LINK;
    link->vertices = palpa_doubles(surface.vertices, surface.vertex_count);
    link->triangles = palpa_indices(surface.triangles, surface.triangle_count);
    link->joint.type = type;
    dvec_put(link->joint.axis, 0, (dvec){0, 0, 1});
    y->surfaces[y->link_count++] = surface;
    return &link->joint;
}

void add_yard_object(yard *y, palpa_mesh mesh)
{
    y->objects[y->def.scene.object_count].mesh = hierarchy_of_mesh(test_context(), &mesh);
    y->meshes[y->def.scene.object_count++] = mesh;
}

void open_yard(yard *y)
{
    palpa_robot_def robot = palpa_default_robot_def();
    robot.links = y->links;
    robot.link_count = y->link_count;
    palpa_error error;
    ck_assert_msg(y->robot || palpa_create_robot(&robot, &y->robot, &error) == PALPA_OK, "%s",
                  error.message);
    palpa_destroy_planner(y->planner);
    if (y->judge)
        close_judge(y->judge);
    y->def.scene.robot = y->robot;
    ASSERT_OK(test_context(), palpa_create_planner(test_context(), &y->def, &y->planner));
    y->judge = open_judge(&y->def.scene, y->meshes);
}

void close_yard(yard *y)
{
    palpa_free_path(&y->path);
    close_judge(y->judge);
    palpa_destroy_planner(y->planner);
    palpa_destroy_robot(y->robot);
    for (size_t i = 0; i < YARD_ROOM; i++) {
        palpa_destroy_hierarchy(y->objects[i].mesh);
        palpa_free_mesh(y->meshes + i);
        palpa_free_mesh(y->surfaces + i);
    }
}

palpa_plan_outcome plan_in_yard(yard *y, const double *start, const double *goal)
{
    y->plan.start = start;
    y->plan.goal = goal;
    palpa_free_path(&y->path);
    ASSERT_OK(test_context(), palpa_plan_path(y->planner, &y->plan, &y->path));
    if (y->path.outcome == PALPA_PATH_FOUND)
        assert_path_is_sound(y->judge, &y->plan, &y->path);
    else
        ck_assert(y->path.count == 0 && y->path.reason[0]);
    return y->path.outcome;
}
