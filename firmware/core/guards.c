#include "guards.h"

#define STALL_SHARE 0.5f
#define STALL_OTHER_M 0.03f

static bool stalled(StallWatch *s, const Config *c, const Wheel *wheel, const Wheel *other)
{
    s->offset += wheel->moved;
    if (s->offset != clip_int(s->offset, c->slack_edges)) { /* a blocked rotor still rattles in its backlash */
        *s = (StallWatch){0};
        return false;
    }
    s->other_offset = clip_int(s->other_offset + other->moved, 10000);
    follow(&s->effort, wheel->share, TICK_S / 0.15f);
    return beyond(s->effort, STALL_SHARE) || beyond(s->other_offset * c->metres_per_edge, STALL_OTHER_M);
}

static bool lifted(Guards *g, const Config *c, const Estimator *e)
{
    bool slipping = lasted(&g->slip_ticks, beyond(e->slip, 0.3f), TICKS(0.12f));
    bool racing = lasted(&g->racing_ticks, beyond(e->pose.speed, 0.7f * c->top_speed), TICKS(0.55f));
    return slipping || racing;
}

static bool miswired(const Estimator *e)
{
    bool opposed = beyond(e->gyro_turn, 0.04f) && beyond(e->wheel_turn, 0.04f) &&
                   (e->gyro_turn > 0) != (e->wheel_turn > 0);
    return opposed || beyond(e->gyro_turn - e->wheel_turn, 0.25f) || beyond(e->heading, 0.6f);
}

uint8_t guards_check(Guards *g, const Config *c, const Estimator *e, const Wheel wheels[2], bool starting)
{
    if (beyond(e->pose.tilt, c->fall_tilt) || beyond(e->sideways, 0.3f))
        return CAUSE_FALL;
    if (stalled(&g->stalls[0], c, &wheels[0], &wheels[1]))
        return CAUSE_STALL_LEFT;
    if (stalled(&g->stalls[1], c, &wheels[1], &wheels[0]))
        return CAUSE_STALL_RIGHT;
    if (starting && miswired(e))
        return CAUSE_WIRING;
    return lifted(g, c, e) ? CAUSE_LIFT : CAUSE_NONE;
}
