/* Layered bodies in a world, at 60 frames a second. --scene chooses one part:
 *
 *   tyre      rolls on a road, beside full finite elements on the same tets
 *   snake     writhes on a floor under its motors
 *   runner    trots
 *   doubling  tubes that writhe, each with twice the bones, nodes and contacts of the last */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/bench.h"

#define FRAME (1.0 / 60)
#define TURN 6.283185307179586

#define TYRE_RADIUS 0.3
#define TYRE_SPEED 1.0
#define TYRE_DENT 0.0025 /* m: about what its weight gives */
#define TYRE_YOUNG 2e5
#define TYRE_GAP 5e-4

enum {
    TYRE_FRAMES = 12,
    SETTLING_FRAMES = 4, /* in which it comes down, and which are not timed */
    ANIMAL_FRAMES = 180,
    TUBE_FRAMES = 60,
    TUBE_AROUND = 20,
    TUBE_RINGS = 10 /* for each bone */
};

typedef struct scene {
    palpa_skin *skin;
    palpa_robot *skeleton;
    palpa_world *world;
    palpa_body *body, *floor;
} scene;

static void make_skin(scene *s, palpa_skin_shape shape)
{
    const palpa_skin_shape_def def = palpa_default_skin_shape_def(shape);
    palpa_error error;
    if (palpa_make_skin(&def, &s->skin, &s->skeleton, &error) != PALPA_OK)
        bench_fail("%s", error.message);
}

static void open_world(bench *b, scene *s, palpa_integrator integrator)
{
    palpa_world_def settings = palpa_default_world_def();
    settings.integrator = integrator;
    settings.max_substep = FRAME;
    palpa_destroy_world(s->world);
    bench_check(b, palpa_create_world(b->context, &settings, &s->world));
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.extent[0] = shape.extent[1] = 40, shape.extent[2] = 0.1;
    palpa_mesh mesh = bench_shape(&shape);
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.pose = palpa_pose_at(0, 0, -0.05);
    def.friction = 1;
    bench_check(b, palpa_add_rigid_body(s->world, &def, &s->floor));
    palpa_free_mesh(&mesh);
}

static void add_layered(bench *b, scene *s, palpa_layered_def def)
{
    open_world(b, s, PALPA_AUTOMATIC);
    def.skin = s->skin;
    def.skeleton = s->skeleton;
    bench_check(b, palpa_add_layered_body(s->world, &def, &s->body));
    bench_check(b, palpa_prepare_world(s->world));
}

static void close_scene(scene *s)
{
    palpa_destroy_world(s->world);
    palpa_destroy_skin(s->skin);
    palpa_destroy_robot(s->skeleton);
}

static double timed_step(bench *b, const scene *s)
{
    const double began = bench_now_ms();
    bench_check(b, palpa_step_world(s->world, FRAME));
    return bench_now_ms() - began;
}

/* It is pressed down as it starts to roll. */
static palpa_pose tyre_pose(int frame)
{
    const double way = TYRE_SPEED * FRAME * frame, half = way / TYRE_RADIUS / 2;
    const double height =
        TYRE_RADIUS + 2 * TYRE_GAP - (TYRE_GAP + TYRE_DENT) * fmin(frame / 2.0, 1);
    return (palpa_pose){{way, 0, height}, {cos(half), 0, sin(half), 0}};
}

static palpa_layered_def tyre_def(void)
{
    palpa_layered_def def = palpa_default_layered_def();
    def.pose = tyre_pose(0);
    def.velocity[0] = TYRE_SPEED;
    def.spin[1] = TYRE_SPEED / TYRE_RADIUS;
    def.young = TYRE_YOUNG;
    def.friction = 1;
    def.contact_thickness = TYRE_GAP;
    return def;
}

/* Over the frames that are timed. */
typedef struct roll {
    double frame_ms, force;
} roll;

static void add_frame(bench *b, const scene *s, int frame, roll *r)
{
    const double ms = timed_step(b, s);
    if (frame <= SETTLING_FRAMES)
        return;
    r->frame_ms += ms / (TYRE_FRAMES - SETTLING_FRAMES);
    r->force -= palpa_body_wrench(s->floor).force[2] / (TYRE_FRAMES - SETTLING_FRAMES);
}

/* The layer's tets as a soft body. Its inner vertices are pinned and go with the core, which is the
 * cheapest way to give it one. */
static roll roll_full_tyre(bench *b, scene *s, palpa_integrator integrator, double *positions)
{
    const palpa_skin_info *skin = palpa_describe_skin(s->skin);
    const size_t count = skin->node_count;
    const palpa_layered_def like = tyre_def();
    open_world(b, s, integrator);
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.vertices = palpa_doubles(skin->layer.vertices, 2 * count);
    def.tets = palpa_indices(skin->layer.tets, skin->layer.tet_count);
    def.pose = like.pose;
    def.young = like.young, def.poisson = like.poisson, def.density = like.density;
    def.viscosity = like.viscosity, def.friction = like.friction;
    def.contact_thickness = like.contact_thickness;
    def.self_contact = false;
    bench_check(b, palpa_add_soft_body(s->world, &def, &s->body));
    uint32_t *inner = bench_allocate(count, sizeof *inner);
    for (size_t i = 0; i < 2 * count; i++) {
        const double *at = skin->layer.vertices + 3 * i;
        positions[3 * i] = TYRE_SPEED + like.spin[1] * at[2];
        positions[3 * i + 1] = 0;
        positions[3 * i + 2] = -like.spin[1] * at[0];
        inner[i % count] = (uint32_t)i;
    }
    bench_check(b, palpa_set_velocities(s->body, palpa_doubles(positions, 2 * count)));
    bench_check(b, palpa_pin_vertices(s->body, palpa_indices(inner, count)));
    bench_check(b, palpa_prepare_world(s->world));
    roll r = {0};
    for (int frame = 1; frame <= TYRE_FRAMES; frame++) {
        for (size_t i = 0; i < count; i++)
            palpa_place_point(tyre_pose(frame), skin->layer.vertices + 3 * (count + i),
                              positions + 3 * i);
        bench_check(b, palpa_move_pins(s->body, palpa_indices(inner, count),
                                       palpa_doubles(positions, count)));
        add_frame(b, s, frame, &r);
    }
    bench_check(b, palpa_read_positions(s->body, palpa_doubles(positions, 2 * count)));
    free(inner);
    return r;
}

/* The mean speed along the road of the nodes that are on it, as a share of the tyre's. */
static double find_slip(bench *b, const scene *s, double *numbers)
{
    const size_t count = palpa_describe_skin(s->skin)->node_count;
    double *velocities = numbers + 3 * count, sum = 0, touching = 0;
    bench_check(b, palpa_read_positions(s->body, palpa_doubles(numbers, count)));
    bench_check(b, palpa_read_velocities(s->body, palpa_doubles(velocities, count)));
    for (size_t i = 0; i < count; i++)
        if (numbers[3 * i + 2] < 1.1 * TYRE_GAP) {
            sum += hypot(velocities[3 * i], velocities[3 * i + 1]);
            touching++;
        }
    bench_report(b, "tyre_contacts", touching);
    return sum / touching / TYRE_SPEED;
}

/* The layered tyre is timed as it rolls freely, and compared as it is driven like the full one. */
static void roll_tyres(bench *b)
{
    scene s = {0};
    make_skin(&s, PALPA_TYRE_SKIN);
    const size_t count = palpa_describe_skin(s.skin)->node_count;
    double *ours = bench_allocate(12 * count, sizeof *ours), *theirs = ours + 6 * count;
    palpa_layered_def def = tyre_def();
    def.pose.position[2] = tyre_pose(2).position[2];
    add_layered(b, &s, def);
    roll free_roll = {0}, driven = {0};
    for (int frame = 1; frame <= TYRE_FRAMES; frame++)
        add_frame(b, &s, frame, &free_roll);
    bench_report(b, "tyre_frame_ms", free_roll.frame_ms);
    bench_report(b, "tyre_slip", find_slip(b, &s, ours));

    def = tyre_def();
    def.is_driven = true;
    add_layered(b, &s, def);
    for (int frame = 1; frame <= TYRE_FRAMES; frame++) {
        bench_check(b, palpa_move_body(s.body, tyre_pose(frame)));
        add_frame(b, &s, frame, &driven);
    }
    bench_check(b, palpa_read_positions(s.body, palpa_doubles(ours, count)));
    bench_report(b, "driven_frame_ms", driven.frame_ms);

    roll full = {INFINITY, 0};
    for (int way = PALPA_EXPLICIT; way <= PALPA_IMPLICIT; way++) {
        if (b->integrator != PALPA_AUTOMATIC && b->integrator != way)
            continue;
        const roll r = roll_full_tyre(b, &s, (palpa_integrator)way, theirs);
        const char *part = way == PALPA_EXPLICIT ? "explicit" : "implicit";
        double furthest = 0;
        for (size_t i = 0; i < 3 * count; i++)
            furthest = fmax(furthest, fabs(ours[i] - theirs[i]));
        bench_report_part(b, part, "frame_ms", r.frame_ms);
        bench_report_part(b, part, "force", r.force);
        bench_report_part(b, part, "furthest_mm", 1000 * furthest);
        full = r.frame_ms < full.frame_ms ? r : full;
    }
    bench_report(b, "full_frame_ms", full.frame_ms);
    bench_report(b, "tyre_force", driven.force);
    bench_report(b, "tyre_force_error", fabs(driven.force / full.force - 1));
    free(ours);
    close_scene(&s);
}

/* A joint's angle, as its motion eases in. */
typedef double (*gait)(const char *joint, uint32_t link, double time);

static double writhe(const char *joint, uint32_t link, double time)
{
    (void)joint;
    return 0.4 * sin(TURN * (time / 1.6 - link / 8.0));
}

/* Legs swing in diagonal pairs. Each joint goes through eight angles in 0.4 s. */
static double trot(const char *joint, uint32_t link, double time)
{
    static const struct {
        const char *name;
        double angles[8];
    } waves[] = {{"hind_hip", {-0.12, -0.04, 0.08, -0.06, -0.31, -0.35, -0.2, -0.17}},
                 {"hind_knee", {0.26, 0.25, 0.18, 0.51, 0.72, 0.45, 0.1, 0.21}},
                 {"hind_ankle", {-0.14, -0.07, 0.01, -0.21, -0.44, -0.41, -0.21, -0.2}},
                 {"hind_toe", {0, -0.15, -0.27, -0.09, 0, 0.11, 0.31, 0.16}},
                 {"front_hip", {0.23, 0.28, 0.28, 0.23, 0.12, 0.01, 0, 0.14}},
                 {"front_knee", {-0.48, -0.4, -0.23, -0.47, -0.75, -0.73, -0.41, -0.48}},
                 {"front_ankle", {0.31, 0.32, 0.28, 0.93, 1.18, 0.86, 0.24, 0.28}},
                 {"front_toe", {-0.06, -0.2, -0.32, -0.25, 0, -0.05, 0.17, 0.06}}};
    const bool is_front = strstr(joint, "front"), is_left = strstr(joint, "left");
    const double place = 8 * time / 0.4 + (is_front == is_left ? 4 : 0),
                 past = place - floor(place);
    for (size_t w = 0; w < sizeof waves / sizeof *waves; w++)
        if (strstr(joint, waves[w].name))
            return (1 - past) * waves[w].angles[(size_t)place % 8] +
                   past * waves[w].angles[((size_t)place + 1) % 8];
    return strstr(joint, "tail") ? 0.25 * sin(TURN * time / 0.4 - link) : 0;
}

typedef struct outing {
    double mean_ms, worst_ms, contacts;
} outing;

static outing go_out(bench *b, scene *s, double young, gait angle, int frames)
{
    palpa_layered_def def = palpa_default_layered_def();
    def.young = young, def.viscosity = 0.005, def.friction = 1;
    def.pose.position[2] = 0.001;
    add_layered(b, s, def);
    const palpa_robot_def *robot = &palpa_describe_robot(s->skeleton)->def;
    palpa_body_contacts contacts = {0};
    outing o = {0};
    for (int frame = -SETTLING_FRAMES; frame < frames; frame++) {
        const double time = FRAME * (frame + SETTLING_FRAMES);
        for (uint32_t link = 1; link < robot->link_count; link++) {
            const double target =
                fmin(time / 0.8, 1) * angle(robot->links[link].joint.name, link, time);
            bench_check(
                b, palpa_set_layered_motor(
                       s->body, link, &(palpa_motor){PALPA_MOTOR_POSITION, .target = {target}}));
        }
        const double ms = timed_step(b, s);
        if (frame < 0)
            continue;
        bench_check(b, palpa_read_contacts(s->world, s->body, NULL, &contacts));
        o.mean_ms += ms / frames;
        o.worst_ms = fmax(o.worst_ms, ms);
        o.contacts += (double)contacts.count / frames;
    }
    palpa_free_body_contacts(&contacts);
    return o;
}

static void drive_animal(bench *b, const char *part, palpa_skin_shape shape, double young,
                         gait angle)
{
    scene s = {0};
    make_skin(&s, shape);
    const outing o = go_out(b, &s, young, angle, ANIMAL_FRAMES);
    palpa_body_state state = {.size = sizeof state};
    bench_check(b, palpa_read_body_state(s.body, &state));
    bench_report_part(b, part, "frames_a_second", 1000 / o.mean_ms);
    bench_report_part(b, part, "worst_ms", o.worst_ms);
    bench_report_part(b, part, "contacts", o.contacts);
    bench_report_part(b, part, "end_x", state.center[0]);
    bench_report_part(b, part, "end_z", state.center[2]);
    close_scene(&s);
}

/* Rings along x, and a point on the axis at each end. */
static palpa_mesh make_tube(uint32_t rings, double step, double radius)
{
    const uint32_t end = rings * TUBE_AROUND;
    palpa_mesh mesh = {.vertices = bench_allocate(end + 2, 3 * sizeof(double)),
                       .triangles = bench_allocate(end, 6 * sizeof(uint32_t)),
                       .vertex_count = end + 2,
                       .triangle_count = 2 * (size_t)end};
    for (uint32_t i = 0; i < end; i++) {
        const uint32_t ring = i / TUBE_AROUND, first = ring * TUBE_AROUND;
        const uint32_t next = first + (i + 1) % TUBE_AROUND;
        const double angle = TURN * (i - first) / TUBE_AROUND;
        const double at[] = {step * (ring + 0.5), radius * sin(angle), radius * (1 - cos(angle))};
        const uint32_t side[] = {
            i, next, i + TUBE_AROUND, next, next + TUBE_AROUND, i + TUBE_AROUND};
        const uint32_t caps[] = {i, next, end + 1, next - first, i - first, end};
        memcpy(mesh.vertices + 3 * (size_t)i, at, sizeof at);
        memcpy(mesh.triangles + 6 * (size_t)i, ring + 1 < rings ? side : caps, sizeof side);
    }
    const double tips[] = {0, 0, radius, step * rings, 0, radius};
    memcpy(mesh.vertices + 3 * (size_t)end, tips, sizeof tips);
    return mesh;
}

/* Each bone is 0.1 m long, and weighs 0.1 kg. */
static void make_worm(scene *s, uint32_t bone_count)
{
    palpa_link_def *links = bench_allocate(bone_count, sizeof *links);
    for (uint32_t l = 0; l < bone_count; l++) {
        palpa_link_def *link = links + l;
        *link = palpa_default_link_def();
        link->parent = l ? l - 1 : PALPA_NO_LINK;
        link->joint.type = l ? PALPA_REVOLUTE_JOINT : PALPA_FLOATING_JOINT;
        link->joint.origin = l ? palpa_pose_at(0.1, 0, 0) : palpa_pose_at(0, 0, 0.03);
        link->joint.axis[0] = 0, link->joint.axis[2] = 1;
        link->mass = 0.1, link->center[0] = 0.05;
        link->inertia[0] = 2e-5, link->inertia[1] = link->inertia[2] = 1e-4;
    }
    palpa_robot_def robot = palpa_default_robot_def();
    robot.links = links;
    robot.link_count = bone_count;
    palpa_error error;
    if (palpa_create_robot(&robot, &s->skeleton, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    palpa_mesh mesh = make_tube(TUBE_RINGS * bone_count, 0.1 / TUBE_RINGS, 0.03);
    palpa_skin_def def = palpa_default_skin_def();
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.thickness = 0.012;
    def.skeleton = s->skeleton;
    if (palpa_create_skin(&def, &s->skin, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    palpa_free_mesh(&mesh);
    free(links);
}

static void double_worms(bench *b)
{
    double before = 0;
    for (uint32_t bone_count = 16; bone_count <= 128; bone_count *= 2) {
        scene s = {0};
        make_worm(&s, bone_count);
        const outing o = go_out(b, &s, 1e5, writhe, TUBE_FRAMES);
        char part[32];
        snprintf(part, sizeof part, "%03u_bones", bone_count);
        bench_report_part(b, part, "frame_ms", o.mean_ms);
        bench_report_part(b, part, "contacts", o.contacts);
        if (before > 0)
            bench_report_part(b, part, "growth", o.mean_ms / before);
        before = o.mean_ms;
        close_scene(&s);
    }
}

static bool wants(const bench *b, const char *part)
{
    return !b->scene || strcmp(b->scene, part) == 0;
}

void run_benchmark(bench *b)
{
    if (!wants(b, "tyre") && !wants(b, "snake") && !wants(b, "runner") && !wants(b, "doubling"))
        bench_fail("the scene must be tyre, snake, runner or doubling");
    if (wants(b, "tyre"))
        roll_tyres(b);
    if (wants(b, "snake"))
        drive_animal(b, "snake", PALPA_SNAKE_SKIN, 1e5, writhe);
    if (wants(b, "runner"))
        drive_animal(b, "runner", PALPA_RUNNER_SKIN, 3e5, trot);
    if (wants(b, "doubling"))
        double_worms(b);
}
