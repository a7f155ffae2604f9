#include "guards.h"

#define ON_ITS_SIDE_G 0.65f /* about where a robot tips over sideways */
#define STALL_SHARE 0.65f   /* beyond any dead band and friction */
#define RESTING_TICKS TICKS(0.4f)
#define NUDGE_PER_S 3.5f

#define RACING_SHARE 0.7f      /* of the top speed, which the envelope never allows */
#define FLOOR_TEST_SHARE 0.12f /* on top of the gentlest turn, for a quick answer */
#define HOP_TICKS TICKS(0.14f) /* longer than a ridge keeps the wheels in the air */
#define TRUSTED_TICKS TICKS(0.08f)
#define DEEP_LEAN_RAD 0.25f
#define LEANING_SLIPS 3
#define SKID_RAD_S 1.2f /* more than a hand's tremble */

static bool stalled(StallWatch *s, const Config *c, const Wheel *wheel)
{
    s->offset += wheel->moved;
    if (s->offset != clip_int(s->offset, c->slack_edges)) { /* a blocked rotor still rattles in its backlash */
        *s = (StallWatch){0};
        return false;
    }
    debounce(&s->ticks, true, TICKS(2.0f));
    low_pass(&s->effort, wheel->share, TICK_S / 0.06f);
    return beyond(s->effort, STALL_SHARE) && s->ticks > TICKS(0.15f);
}

float guards_nudge(Guards *g, float steering)
{
    bool right = g->stalls[1].ticks > g->stalls[0].ticks;
    const StallWatch *s = &g->stalls[right];
    if (s->ticks <= RESTING_TICKS) {
        g->nudge_right = right == (bool)signbit(s->effort); /* the way that adds to that wheel's effort */
        return steering;
    }
    return (s->ticks - RESTING_TICKS) * (g->nudge_right ? -NUDGE_PER_S * TICK_S : NUDGE_PER_S * TICK_S);
}

static bool looks_lifted(const Config *c, const Estimator *e)
{
    bool rising = beyond(e->climb, c->climb_max) && !signbit(e->climb);
    return rising || beyond(e->slip, 2 * c->climb_max) || beyond(e->pose.speed, RACING_SHARE * c->top_speed);
}

uint8_t guards_check_floor(Guards *g, Turn *turn, const Config *c, const Estimator *e, const Wheel wheels[2])
{
    if (!turn->ticks) {
        if (debounce(&g->trusted_ticks, true, TRUSTED_TICKS) && looks_lifted(c, e) && !beyond(e->pose.tilt_rate, SKID_RAD_S)) {
            turn_begin(turn, FLOOR_TEST_SHARE);
            turn->drift = e->body_turned;
            g->turn_tilt_rate = e->pose.tilt_rate;
        }
        return CAUSE_NONE;
    }
    /* Tyres that skid on the floor also turn without the body, but the floor's friction then pitches it hard. */
    if (beyond(e->pose.tilt_rate - g->turn_tilt_rate, SKID_RAD_S)) {
        turn->ticks = 0;
        return CAUSE_NONE;
    }
    TurnResult result = turn_update(turn, c, e, wheels, HOP_TICKS);
    if (result == TURN_FOLLOWED)
        g->trusted_ticks = g->slips = 0;
    if (result != TURN_SLIPPED)
        return CAUSE_NONE;
    /* Only in a deep lean can that friction go on without pitching it, and then not for long. */
    return !beyond(e->pose.tilt, DEEP_LEAN_RAD) || ++g->slips == LEANING_SLIPS ? CAUSE_LIFT : CAUSE_NONE;
}

uint8_t guards_check(Guards *g, const Config *c, const Estimator *e, const Wheel wheels[2])
{
    if (beyond(e->pose.tilt, c->fall_tilt) || beyond(e->sideways, ON_ITS_SIDE_G))
        return CAUSE_FALL;
    if (stalled(&g->stalls[0], c, &wheels[0]))
        return CAUSE_STALL_LEFT;
    return stalled(&g->stalls[1], c, &wheels[1]) ? CAUSE_STALL_RIGHT : CAUSE_NONE;
}
