#include "guards.h"

#define STALL_SHARE 0.65f
#define RESTING_TICKS TICKS(0.45f)
#define NUDGE_PER_S 3.0f

static bool stalled(StallWatch *s, const Config *c, const Wheel *wheel)
{
    s->offset += wheel->moved;
    if (s->offset != clip_int(s->offset, c->slack_edges)) { /* a blocked rotor still rattles in its backlash */
        *s = (StallWatch){0};
        return false;
    }
    lasted(&s->ticks, true, TICKS(2.0f));
    follow(&s->effort, wheel->share, TICK_S / 0.1f);
    return beyond(s->effort, STALL_SHARE) && s->ticks > TICKS(0.15f);
}

float guards_nudge(Guards *g, float steering)
{
    uint16_t ticks = g->stalls[0].ticks > g->stalls[1].ticks ? g->stalls[0].ticks : g->stalls[1].ticks;
    if (ticks <= RESTING_TICKS) {
        g->nudge_right = signbit(steering);
        return steering;
    }
    return (ticks - RESTING_TICKS) * (g->nudge_right ? -NUDGE_PER_S * TICK_S : NUDGE_PER_S * TICK_S);
}

static bool lifted(Guards *g, const Config *c, const Estimator *e)
{
    bool slipping = lasted(&g->slip_ticks, beyond(e->slip, 0.3f), TICKS(0.12f));
    bool racing = lasted(&g->racing_ticks, beyond(e->pose.speed, 0.7f * c->top_speed), TICKS(0.8f));
    bool rising = lasted(&g->climb_ticks, beyond(e->climb, 0.11f) && !signbit(e->climb), TICKS(0.1f));
    return slipping || racing || rising;
}

/* Each wheel, and then both together, since crossed encoders still agree with a turn. */
static bool runs_backward(Guards *g, const Config *c, const Wheel wheels[2])
{
    for (uint8_t side = 0; side < 2; side++) {
        follow(&g->expected[side], wheels[side].share, c->motor_response);
        g->agreement[side] += g->expected[side] * wheels[side].moved;
    }
    g->agreement[2] += (g->expected[0] + g->expected[1]) * (wheels[0].moved + wheels[1].moved) * 0.5f;
    for (uint8_t i = 0; i < 3; i++)
        if (g->agreement[i] * c->metres_per_edge < -0.0004f)
            return true;
    return false;
}

bool guards_miswired(Guards *g, const Config *c, const Estimator *e, const Wheel wheels[2], float yaw_rate)
{
    follow(&g->wheel_turn, e->turned * (0.5f / TICK_S), TICK_S / 0.5f);
    follow(&g->gyro_turn, (yaw_rate - e->yaw_bias) * 0.5f, TICK_S / 0.5f);
    bool opposed = beyond(g->gyro_turn, 0.04f) && beyond(g->wheel_turn, 0.04f) &&
                   (g->gyro_turn > 0) != (g->wheel_turn > 0);
    return opposed || beyond(g->gyro_turn - g->wheel_turn, 0.12f) || runs_backward(g, c, wheels);
}

uint8_t guards_check(Guards *g, const Config *c, const Estimator *e, const Wheel wheels[2])
{
    if (beyond(e->pose.tilt, c->fall_tilt) || beyond(e->sideways, 0.3f))
        return CAUSE_FALL;
    if (stalled(&g->stalls[0], c, &wheels[0]))
        return CAUSE_STALL_LEFT;
    if (stalled(&g->stalls[1], c, &wheels[1]))
        return CAUSE_STALL_RIGHT;
    return lifted(g, c, e) ? CAUSE_LIFT : CAUSE_NONE;
}
