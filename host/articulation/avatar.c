/* A person, whose joints are each one to three hinges. */
#include "articulation/robot_kit.h"

/* For the left side. A row of hinges, and then the limb that they carry. */
typedef struct limb {
    const char *name;
    dvec at;
    const char *axes; /* one letter for each hinge */
    double limits[3][2];
    pal_piece piece;
} limb;

/* `side` is 1 for the left and the middle, and -1 for the right. */
static dvec mirror(dvec a, double side)
{
    return (dvec){a.x, a.y * side, a.z};
}

static uint32_t add_limb(pal_kit *kit, uint32_t link, const char *prefix, double side, limb part)
{
    for (size_t k = 0; part.axes[k]; k++) {
        const char letter = part.axes[k];
        const dvec axis = {side * (letter == 'x'), letter == 'y', side * (letter == 'z')};
        const pal_hinge hinge = {k ? (dvec){0, 0, 0} : mirror(part.at, side), axis,
                                 part.limits[k][0], part.limits[k][1]};
        link = pal_add_hinged(kit, link, hinge, "%s%s_%c", prefix, part.name, letter);
        if (!part.axes[k + 1])
            break;
        /* Between two hinges is a ball with no surface, of about the limb's thickness. */
        const double radius = part.piece.radius > 0 ? 0.8 * part.piece.radius : 0.02;
        palpa_link_def *ball = &kit->links[link];
        ball->mass = 4000 * radius * radius * radius;
        dvec_put(ball->inertia, 0, dvec_scale((dvec){1, 1, 1}, 0.4 * ball->mass * radius * radius));
    }
    pal_add_piece(kit, (pal_piece){mirror(part.piece.from, side), mirror(part.piece.to, side),
                                   part.piece.radius});
    return link;
}

static uint32_t add_limbs(pal_kit *kit, uint32_t link, const char *prefix, double side,
                          const limb *parts)
{
    for (; parts->name; parts++)
        link = add_limb(kit, link, prefix, side, *parts);
    return link;
}

static void add_fingers(pal_kit *kit, uint32_t palm, const char *prefix, double side)
{
    static const char *const names[5][3] = {{"thumb1", "thumb2", "thumb3"},
                                            {"index1", "index2", "index3"},
                                            {"middle1", "middle2", "middle3"},
                                            {"ring1", "ring2", "ring3"},
                                            {"little1", "little2", "little3"}};
    for (int finger = 0; finger < 5; finger++) {
        const dvec way = finger ? (dvec){0, 1, 0} : (dvec){0.7, 0.7, 0};
        dvec at = finger ? (dvec){0.05 - 0.02 * finger, 0.085, 0} : (dvec){0.045, 0.02, 0};
        uint32_t link = palm;
        for (int bone = 0; bone < 3; bone++) {
            const dvec end = dvec_scale(way, 0.03 - 0.005 * bone);
            const limb part = {names[finger][bone],
                               at,
                               bone ? "x" : "zx",
                               {{bone ? -1.4 : -0.3, bone ? 0.1 : 0.3}, {-1.4, 0.3}},
                               {.to = end, .radius = 0.008}};
            link = add_limb(kit, link, prefix, side, part);
            at = end;
        }
    }
}

/* clang-format off */
static const limb spine[] = {
    {"spine1", {0, 0, 0.11}, "zxy", {{-0.3, 0.3}, {-0.2, 0.2}, {-0.2, 0.3}},
     {{0, -0.05, 0}, {0, 0.05, 0}, 0.08}},
    {"spine2", {0, 0, 0.11}, "zxy", {{-0.3, 0.3}, {-0.2, 0.2}, {-0.2, 0.3}},
     {{0, -0.06, 0}, {0, 0.06, 0}, 0.08}},
    {"spine3", {0, 0, 0.11}, "zxy", {{-0.3, 0.3}, {-0.2, 0.2}, {-0.2, 0.3}},
     {{0, -0.07, 0}, {0, 0.07, 0}, 0.08}},
    {"spine4", {0, 0, 0.11}, "zxy", {{-0.3, 0.3}, {-0.2, 0.2}, {-0.2, 0.3}},
     {{0, -0.08, 0}, {0, 0.08, 0}, 0.08}},
    {0}};
static const limb head[] = {
    {"neck", {0, 0, 0.09}, "zxy", {{-1.2, 1.2}, {-0.5, 0.5}, {-0.5, 0.6}},
     {{0, 0, 0}, {0, 0, 0.04}, 0.04}},
    {"head", {0, 0, 0.06}, "y", {{-0.4, 0.4}}, {{0, 0, 0.06}, {0, 0, 0.1}, 0.085}},
    {0}};
static const limb arm[] = {
    {"collar", {0, 0.1, 0.03}, "zx", {{-0.3, 0.3}, {-0.1, 0.4}}, {{0, 0, 0}, {0, 0.07, 0}, 0.04}},
    {"shoulder", {0, 0.12, 0}, "zxy", {{-2, 0.8}, {-1.5, 1.5}, {-1.5, 1.5}},
     {{0, 0, 0}, {0, 0.26, 0}, 0.042}},
    {"elbow", {0, 0.28, 0}, "zy", {{-2.4, 0.05}, {-1.5, 1.5}}, {{0, 0, 0}, {0, 0.22, 0}, 0.033}},
    {"wrist", {0, 0.25, 0}, "zx", {{-0.4, 0.5}, {-1.2, 1.2}},
     {{-0.04, 0, -0.012}, {0.04, 0.08, 0.012}, 0}},
    {0}};
static const limb leg[] = {
    {"hip", {0, 0.09, -0.1}, "zxy", {{-0.7, 0.7}, {-0.4, 0.8}, {-2, 0.5}},
     {{0, 0, 0}, {0, 0, -0.38}, 0.065}},
    {"knee", {0, 0, -0.42}, "y", {{-0.05, 2.3}}, {{0, 0, 0}, {0, 0, -0.35}, 0.048}},
    {"ankle", {0, 0, -0.39}, "xy", {{-0.4, 0.4}, {-0.4, 0.8}},
     {{-0.05, -0.04, -0.05}, {0.13, 0.04, 0}, 0}},
    {"toes", {0.13, 0, -0.03}, "y", {{-0.9, 0.4}}, {{0, -0.04, -0.02}, {0.06, 0.04, 0.01}, 0}},
    {0}};
/* clang-format on */

void pal_add_avatar(pal_kit *kit)
{
    kit->max_effort = 300;
    kit->max_speed = 20;
    const uint32_t pelvis =
        pal_add_hinged(kit, PALPA_NO_LINK, (pal_hinge){.at = {0, 0, 0.96}}, "pelvis");
    pal_add_piece(kit, (pal_piece){{0, -0.07, 0}, {0, 0.07, 0}, 0.09});
    const uint32_t chest = add_limbs(kit, pelvis, "", 1, spine);
    add_limbs(kit, chest, "", 1, head);
    for (int side = 1; side >= -1; side -= 2) {
        const char *prefix = side > 0 ? "left_" : "right_";
        add_fingers(kit, add_limbs(kit, chest, prefix, side, arm), prefix, side);
        add_limbs(kit, pelvis, prefix, side, leg);
    }
}
