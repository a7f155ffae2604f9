#include "guards.h"

#define ON_ITS_SIDE_G 0.65f /* about where a robot tips over sideways */

#define STALL_SHARE 0.65f          /* beyond any dead band and friction */
#define PRESSED_TICKS TICKS(0.07f) /* longer than a reversing wheel goes without an edge */
#define RESTING_TICKS TICKS(0.4f)
#define STANDING_TICKS TICKS(2.0f)
#define OTHER_MOVES_MAX 2 /* once may be chance, when both have come nearly as far */
#define TURNING_TICKS 4 /* with an edge this recently, a wheel is turning */
#define NUDGE_MAX 240   /* stands for the whole voltage */
#define NUDGE_GROWTH 5  /* in each tick, which reaches STALL_SHARE in 0.16 s */

#define RACING_TICKS TICKS(0.6f)   /* beyond the envelope's speed, for longer than a recovery takes */
#define FLOOR_TEST_BOOST 1.3f      /* times the gentlest turn, and on top of it, for a quick answer */
#define TRUSTED_TICKS TICKS(0.08f) /* after a trial turn, before a rise may start the next */
#define SPARED_TICKS TICKS(0.4f)   /* and before anything else may */
#define DEEP_LEAN_RAD 0.25f        /* more than a hand tips a robot that it lifts */
#define SKID_RAD_S 1.8f            /* and faster */
#define SINKING_M_S 0.25f          /* faster than a hand lowers it */
#define PLAIN_TURN_RAD_S 0.7f      /* more than a hand's sway */
#define AGREEING_RAD 0.025f        /* what backlash and the gyro's scale leave between the two */
#define SLIPS_MAX 6

static bool stalled(StallWatch *s, StallWatch *other, const Config *c, const Wheel *wheel, uint16_t patience)
{
    s->ahead = s->ahead + wheel->moved > 0 ? s->ahead + wheel->moved : 0;
    s->behind = s->behind - wheel->moved > 0 ? s->behind - wheel->moved : 0;
    if (s->ahead > c->slack_edges || s->behind > c->slack_edges) { /* a blocked rotor still rattles in its backlash */
        s->ahead = s->behind = s->resting_ticks = s->nudge = s->other_moves = 0;
        other->other_moves += other->other_moves < OTHER_MOVES_MAX;
    }
    bool follows = s->backward ? wheel->moved < 0 : wheel->moved > 0;
    s->quiet_ticks = follows ? 0 : s->quiet_ticks + (s->quiet_ticks < TURNING_TICKS);
    if (!debounce(&s->resting_ticks, true, patience) && !s->nudge) {
        s->backward = signbit(wheel->share);
    } else if (!s->nudge) { /* what it moved before it was blocked must not count */
        s->ahead = s->behind = 0;
        s->nudge = NUDGE_GROWTH;
    } else if (s->nudge < NUDGE_MAX && s->quiet_ticks == TURNING_TICKS) { /* so a free robot barely twitches */
        s->nudge += NUDGE_GROWTH;
    }
    return debounce(&s->pressed_ticks, !wheel->moved && beyond(wheel->share, STALL_SHARE), PRESSED_TICKS);
}

float guards_nudge(const Guards *g)
{
    bool right = g->stalls[1].nudge > g->stalls[0].nudge;
    const StallWatch *s = &g->stalls[right];
    return s->nudge * (right == s->backward ? -1.0f / NUDGE_MAX : 1.0f / NUDGE_MAX);
}

/* A trial turn takes grip from a robot that is skidding, so it is spared unless the body rises or the wheels race. */
static bool wants_a_turn(Guards *g, const Config *c, const Estimator *e)
{
    bool racing = debounce(&g->racing_ticks, beyond(e->pose.speed, c->speed_max), RACING_TICKS);
    bool rising = beyond(e->climb, c->climb_max) && !signbit(e->climb);
    bool slipping = beyond(e->slip, c->slip_max) && !beyond(e->pose.tilt, DEEP_LEAN_RAD);
    bool long_ago = debounce(&g->trusted_ticks, true, SPARED_TICKS);
    if (beyond(e->pose.turn_rate, PLAIN_TURN_RAD_S) && !beyond(e->gyro_ahead, AGREEING_RAD))
        return false; /* a turn that the wheels and the gyro agree on shows the floor already */
    return rising ? g->trusted_ticks >= TRUSTED_TICKS : long_ago && (slipping || racing);
}

uint8_t guards_check_floor(Guards *g, Turn *turn, const Config *c, const Estimator *e, const Wheel wheels[2])
{
    bool begin = wants_a_turn(g, c, e);
    g->risen = estimator_rises(e, c) || (g->risen && turn->ticks);
    /* Tyres that skid on the floor also turn without the body, but then it pitches hard, or it sinks. */
    if (beyond(e->pose.tilt_rate, SKID_RAD_S) || (signbit(e->climb) && beyond(e->climb, SINKING_M_S))) {
        turn->ticks = g->slips = 0;
        return CAUSE_NONE;
    }
    if (turn->ticks) {
        TurnResult result = turn_update(turn, c, e, wheels);
        begin = result == TURN_SLIPPED;
        if (result != TURN_PENDING)
            g->slips = begin ? g->slips + 1 : 0;
        g->trusted_ticks = result == TURN_UNCLEAR ? TRUSTED_TICKS : 0;
    }
    if (begin) {
        turn_begin(turn, c->gentle_share * FLOOR_TEST_BOOST);
        turn->drift = g->slips ? e->turned : 0;
    }
    /* One turn each way outlasts a hop. Only against a ridge or in a deep lean can a skid last longer than that. */
    bool plain = g->risen && !beyond(e->pose.tilt, DEEP_LEAN_RAD);
    return g->slips >= (plain ? 2 : SLIPS_MAX) ? CAUSE_LIFT : CAUSE_NONE;
}

uint8_t guards_check(Guards *g, const Config *c, const Estimator *e, const Wheel wheels[2], bool steers)
{
    if (beyond(e->pose.tilt, c->fall_tilt) || beyond(e->sideways, ON_ITS_SIDE_G))
        return CAUSE_FALL;
    for (uint8_t side = 0; side < 2; side++) {
        /* A nudge spoils a policy's own steering. While the other wheel rests too, a stuck one does no harm. */
        bool standing = steers && g->stalls[side].other_moves < OTHER_MOVES_MAX;
        if (stalled(&g->stalls[side], &g->stalls[!side], c, &wheels[side], standing ? STANDING_TICKS : RESTING_TICKS))
            return CAUSE_STALL_LEFT + side;
    }
    return CAUSE_NONE;
}
