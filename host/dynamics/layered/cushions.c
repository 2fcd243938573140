/* The contacts of the condensed skeletons: their law, and Newton's method on it, as an augmented
 * Lagrangian. Each cushion gives a little as its push leaves an anchor, which also bounds its
 * friction, and anchors follow the pushes. The bones always move as the springs' pushes say, so the
 * line search needs nothing but the springs. */
#include "dynamics/layered/stage.h"

/* Stiffnesses, as h^2 times them in masses of the body: with which a core meets what has pressed
 * its skin flat; and the most that Newton's method sees. */
#define CORE_HARDNESS 1000
#define FELT_HARDNESS 10

/* The shares of the pushes that may be amiss: to end, and to move the anchors. */
#define CLOSE_ENOUGH 0.01
#define ROUGH 0.05
#define MOST_ANCHOR_AGE 4
#define SEARCH_STEPS 12

/* Of the weights of two sides, on the same bones. */
#define MOST_SHARED 0.1

static bool is_tie(const pal_bone_spring *spring)
{
    return spring->cushions[0].firmness == 0;
}

static vec3 across(const pal_bone_spring *spring, vec3 a)
{
    return along3(a, spring->normal, -dot3(a, spring->normal));
}

static double pressure_at(const pal_bone_spring *spring, const pal_cushion *c, vec3 move)
{
    return c->firmness *
           greater(c->squeeze + spring->give * c->pressure - dot3(move, spring->normal), 0);
}

static vec3 shear_at(const pal_bone_spring *spring, const pal_cushion *c, vec3 move)
{
    return along3(add3(c->shear, across(spring, move)), c->rub, -spring->give);
}

/* With friction bounded by the anchors, or as Coulomb has it. */
static vec3 push_at(const pal_bone_spring *spring, vec3 move, bool is_lagged)
{
    vec3 push = zero3();
    for (const pal_cushion *c = spring->cushions; c < spring->cushions + 2; c++) {
        const double pressure = pressure_at(spring, c, move);
        const double bound = spring->friction * (is_lagged ? c->pressure : pressure);
        push = along3(push, spring->normal, pressure);
        if (!(bound > 0))
            continue;
        const vec3 shear = shear_at(spring, c, move);
        const double length = norm3(shear);
        push = along3(push, shear, c->grip * length > bound ? -bound / length : -c->grip);
    }
    return push;
}

static void put_linear(const pal_stage *stage, pal_bone_spring *spring, vec3 push, mat3 stiffness)
{
    spring->force = scale3(push, pal_force_unit(stage));
    spring->stiffness = half33(scale33(stiffness, stage->mass_unit));
}

static void linearise(const pal_stage *stage, pal_bone_spring *spring, bool along_tangent)
{
    const mat3 normal = outer33(spring->normal, spring->normal);
    mat3 stiffness = diagonal33(0);
    spring->acts = false;
    for (const pal_cushion *c = spring->cushions; c < spring->cushions + 2; c++) {
        const double bound = spring->friction * c->pressure;
        const double firmness = pressure_at(spring, c, spring->move) > 0 ? c->firmness : 0;
        if (!(firmness > 0 || bound > 0))
            continue;
        spring->acts = true;
        const vec3 shear = shear_at(spring, c, spring->move);
        const double length = norm3(shear);
        const bool slips = c->grip * length > bound;
        const double grip = slips ? bound / length : bound > 0 ? c->grip : 0;
        stiffness = raise33(along33(stiffness, normal, firmness - grip), grip);
        if (slips && along_tangent)
            stiffness = along33(stiffness, outer33(shear, shear), -grip / (length * length));
    }
    put_linear(stage, spring,
               add3(push_at(spring, spring->move, true), apply33(stiffness, spring->move)),
               stiffness);
}

void pal_linearise_springs(pal_stage *stage, bool along_tangent)
{
    for (size_t s = 0; s < stage->springs.count; s++)
        if (!is_tie(stage->springs.items + s))
            linearise(stage, stage->springs.items + s, along_tangent);
}

/* In the stage's unit of mass. */
static double heavier_mass(const pal_stage *stage, uint32_t row)
{
    const uint32_t *surfaces = stage->sources.items[row].surfaces;
    double mass = 0;
    for (int side = 0; side < 2; side++)
        if (surfaces[side] < stage->actor_count)
            mass = greater(mass, stage->actors[surfaces[side]].layer->info.mass);
    return mass / stage->mass_unit;
}

static double in_series(double stiffness, double compliance)
{
    return stiffness / (1 + stiffness * compliance);
}

/* Under a stiff skin the push of a move that is a little off is huge, and no guess at the answer.
 * So the first anchor is only as much of it as can do no harm. */
static pal_cushion make_skin_cushion(const pal_bone_spring *spring, const skin_load *load,
                                     double harmless)
{
    const vec3 push = pal_float_point(load->push), rub = across(spring, push);
    const double pressure = dot3(push, spring->normal), used = norm3(rub);
    vec3 shear = pal_float_point(load->slip);
    if (used > 0)
        shear =
            scale3(rub, -1.0 / load->tangent_stiffness -
                            (used > 0.99 * spring->friction * pressure ? norm3(shear) / used : 0));
    const double felt = 1 / (1 + load->normal_stiffness * spring->give);
    const double share = pressure * spring->give > harmless
                             ? greater(felt * felt, harmless / (pressure * spring->give))
                             : 1;
    return (pal_cushion){felt * load->normal_stiffness,
                         in_series(load->tangent_stiffness, spring->give),
                         pressure / load->normal_stiffness - load->gap,
                         shear,
                         share * pressure,
                         scale3(rub, share)};
}

/* In the crease of a joint both sides lie on the same bones, whose cores are one. No turn of the
 * joint would part them, so there the skin bears all. */
static bool has_one_core(const pal_stage *stage, const pal_bone_spring *spring)
{
    const uint32_t *surfaces = stage->sources.items[spring->row].surfaces;
    const pal_lever *levers = stage->levers.items + spring->first_lever;
    double shared = 0;
    for (uint32_t k = 0; surfaces[0] == surfaces[1] && k < spring->lever_count; k++)
        for (uint32_t l = 0; l < k; l++)
            if (levers[k].bone == levers[l].bone)
                shared += lesser(fabs(levers[k].weight), fabs(levers[l].weight));
    return shared > MOST_SHARED;
}

void pal_shape_spring(const pal_stage *stage, pal_bone_spring *spring)
{
    const skin_row *row = stage->rows.items + spring->row;
    const skin_load *load = stage->loads.items + spring->row;
    const double mass = heavier_mass(stage, spring->row), hardness = CORE_HARDNESS * mass;
    spring->move = zero3();
    if (row->kind == SKIN_TIE) {
        const double own = (load->normal_stiffness + 2.0 * load->tangent_stiffness) / 3 +
                           (load->excess > 0 ? hardness : 0);
        spring->cushions[0].firmness = 0;
        spring->acts = true;
        put_linear(stage, spring, pal_float_point(load->push),
                   diagonal33(in_series(own, row->compliance)));
        return;
    }
    spring->normal = vec3_of(dvec_direction(dvec_of(pal_float_point(row->normal))));
    spring->friction = row->friction;
    spring->give = 1 / (FELT_HARDNESS * mass);
    const double felt = in_series(hardness, spring->give), harmless = pal_clearance(stage) / 4;
    spring->cushions[0] = make_skin_cushion(spring, load, harmless);
    const double excess = has_one_core(stage, spring) ? -PAL_LARGEST_INPUT : load->excess;
    spring->cushions[1] =
        (pal_cushion){felt,
                      felt,
                      excess,
                      across(spring, pal_float_point(load->slide)),
                      lesser(hardness * greater(excess, 0), harmless / spring->give),
                      zero3()};
    linearise(stage, spring, false);
}

/* Of the energy, a share of the way to the last solve. */
static double slope_at(const pal_stage *stage, double share)
{
    double slope = 0;
    for (size_t i = 0; i < stage->springs.count; i++) {
        const pal_bone_spring *s = stage->springs.items + i;
        if (!is_tie(s))
            slope += dot3(sub3(along3(s->push, s->more_push, share),
                               push_at(s, along3(s->move, s->more_move, share), true)),
                          s->more_move);
    }
    return slope;
}

/* The answer may be far below 1, so the first steps close in on 0 fast. */
static double search_line(const pal_stage *stage)
{
    const double first = slope_at(stage, 0);
    double low = 0, high = 1, share = 1;
    for (int i = 0; i < SEARCH_STEPS && first < 0; i++) {
        const double slope = slope_at(stage, share);
        if (slope <= -0.1 * first && (i == 0 || slope >= 0.1 * first))
            break;
        *(slope < 0 ? &low : &high) = share;
        share = low > 0 ? sqrt(low * high) : high / 8;
    }
    return share;
}

/* Shares the iterate's push between the cushions, as their laws would. */
static void drop_anchors(pal_bone_spring *spring)
{
    const double pressure = greater(dot3(spring->push, spring->normal), 0);
    const double skin = pressure_at(spring, spring->cushions, spring->move);
    const double core = pressure_at(spring, spring->cushions + 1, spring->move);
    const double shares[2] = {core > 0 ? skin / (skin + core) : 1,
                              core > 0 ? core / (skin + core) : 0};
    const vec3 rub = across(spring, spring->push);
    const double used = norm3(rub), bound = spring->friction * pressure;
    for (int k = 0; k < 2; k++) {
        spring->cushions[k].pressure = shares[k] * pressure;
        spring->cushions[k].rub = scale3(rub, shares[k] * (used > bound ? bound / used : 1));
    }
}

/* What the give takes from a push. */
static vec3 given_push(const pal_bone_spring *spring, vec3 push)
{
    const pal_cushion *skin = spring->cushions, *core = skin + 1;
    const vec3 anchor =
        along3(add3(skin->rub, core->rub), spring->normal, skin->pressure + core->pressure);
    const bool is_reached =
        core->pressure > 0 || pressure_at(spring, core, add3(spring->move, spring->more_move)) > 0;
    return scale3(sub3(push, anchor), spring->give * (is_reached ? core : skin)->firmness);
}

static double square_of(vec3 a)
{
    return dot3(a, a);
}

bool pal_follow_solve(pal_stage *stage, bool is_first)
{
    pal_bone_spring *springs = stage->springs.items, *end = springs + stage->springs.count;
    double amiss = 0, unsettled = 0, size = 0;
    stage->is_crushed = false;
    for (pal_bone_spring *s = springs; s < end; s++) {
        if (is_tie(s))
            continue;
        const vec3 change = pal_spring_change(stage, s);
        const vec3 move = scale3(change, stage->h * stage->h / stage->unit);
        const vec3 push =
            scale3(sub3(s->force, apply_sym3(s->stiffness, change)), 1 / pal_force_unit(stage));
        if (is_first) {
            s->move = move;
            s->push = push;
        }
        s->more_move = sub3(move, s->move);
        s->more_push = sub3(push, s->push);
        amiss += square_of(sub3(push, push_at(s, move, false))) + square_of(given_push(s, push));
        unsettled += square_of(sub3(push, push_at(s, move, true)));
        size += square_of(push);
        stage->is_crushed |=
            s->cushions[1].squeeze - dot3(move, s->normal) > stage->loads.items[s->row].room;
    }
    if (amiss <= CLOSE_ENOUGH * CLOSE_ENOUGH * size)
        return true;
    const double share = is_first ? 0 : search_line(stage);
    stage->anchor_age = is_first ? 1 : stage->anchor_age + 1;
    if (unsettled <= ROUGH * ROUGH * size || stage->anchor_age == MOST_ANCHOR_AGE)
        stage->anchor_age = 0;
    for (pal_bone_spring *s = springs; s < end; s++) {
        if (is_tie(s))
            continue;
        s->move = along3(s->move, s->more_move, share);
        s->push = along3(s->push, s->more_push, share);
        if (!stage->anchor_age)
            drop_anchors(s);
    }
    return false;
}
