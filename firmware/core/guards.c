#include "guards.h"

#define ON_ITS_SIDE_G 0.65f /* about where a robot tips over sideways */
#define STALL_SHARE 0.65f   /* beyond any dead band and friction */
#define PRESSED_TICKS TICKS(0.07f) /* longer than a reversing wheel goes without an edge */
#define RESTING_TICKS TICKS(0.4f)
#define NUDGE_PER_S 3.5f

#define RACING_TICKS TICKS(0.6f) /* beyond the envelope's speed, for longer than a recovery takes */
#define FLOOR_TEST_SHARE 0.16f /* on top of the gentlest turn, for a quick answer */
#define TRUSTED_TICKS TICKS(0.08f)
#define DEEP_LEAN_RAD 0.25f
#define SKID_RAD_S 1.8f /* faster than a hand tips it */

static bool stalled(StallWatch *s, const Config *c, const Wheel *wheel)
{
    s->offset += wheel->moved;
    if (s->offset != clip_int(s->offset, c->slack_edges)) /* a blocked rotor still rattles in its backlash */
        s->offset = s->resting_ticks = 0;
    debounce(&s->resting_ticks, true, TICKS(2.0f));
    if (s->resting_ticks == RESTING_TICKS) { /* the nudge begins */
        s->offset = 0;
        s->backward = signbit(wheel->share);
    }
    return debounce(&s->pressed_ticks, !wheel->moved && beyond(wheel->share, STALL_SHARE), PRESSED_TICKS);
}

float guards_nudge(const Guards *g, float steering)
{
    bool right = g->stalls[1].resting_ticks > g->stalls[0].resting_ticks;
    const StallWatch *s = &g->stalls[right];
    if (s->resting_ticks <= RESTING_TICKS)
        return steering;
    return (s->resting_ticks - RESTING_TICKS) * (right == s->backward ? -NUDGE_PER_S * TICK_S : NUDGE_PER_S * TICK_S);
}

static bool looks_lifted(Guards *g, const Config *c, const Estimator *e)
{
    bool rising = beyond(e->climb, c->climb_max) && !signbit(e->climb);
    bool racing = debounce(&g->racing_ticks, beyond(e->pose.speed, c->speed_max), RACING_TICKS);
    return rising || beyond(e->slip, c->slip_max) || racing;
}

uint8_t guards_check_floor(Guards *g, Turn *turn, const Config *c, const Estimator *e, const Wheel wheels[2])
{
    bool suspect = looks_lifted(g, c, e), begin = false;
    /* Tyres that skid on the floor also turn without the body, but the floor's friction then pitches it hard. */
    if (beyond(e->pose.tilt_rate, SKID_RAD_S)) {
        turn->ticks = g->slips = 0;
    } else if (!turn->ticks) {
        begin = debounce(&g->trusted_ticks, true, TRUSTED_TICKS) && suspect;
    } else {
        TurnResult result = turn_update(turn, c, e, wheels);
        if (result == TURN_FOLLOWED)
            g->trusted_ticks = 0;
        begin = result == TURN_SLIPPED;
        if (result != TURN_PENDING)
            g->slips = begin ? g->slips + 1 : 0;
    }
    if (begin) {
        turn_begin(turn, FLOOR_TEST_SHARE);
        turn->drift = g->slips ? e->turned : 0;
    }
    /* One turn each way outlasts a hop over a ridge. Only in a deep lean can a skid last longer without pitching it. */
    return g->slips >= (beyond(e->pose.tilt, DEEP_LEAN_RAD) ? 4 : 2) ? CAUSE_LIFT : CAUSE_NONE;
}

uint8_t guards_check(Guards *g, const Config *c, const Estimator *e, const Wheel wheels[2])
{
    if (beyond(e->pose.tilt, c->fall_tilt) || beyond(e->sideways, ON_ITS_SIDE_G))
        return CAUSE_FALL;
    if (stalled(&g->stalls[0], c, &wheels[0]))
        return CAUSE_STALL_LEFT;
    return stalled(&g->stalls[1], c, &wheels[1]) ? CAUSE_STALL_RIGHT : CAUSE_NONE;
}
