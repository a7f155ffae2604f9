#include "turn.h"

#include <stdlib.h>

#define TICKS_MIN TICKS(0.07f) /* long enough for the least grip to turn the body */
#define TICKS_MAX TICKS(0.24f)
#define BREAKAWAY_EDGES 2      /* one edge may be a tremble */
#define BREAKAWAY_PER_S 3.0f   /* reaches the widest dead band within a turn */
#define JOLT_RAD_S 0.6f        /* more than a hand changes within one turn */
#define FOLLOWED_SHARE 0.4f    /* of the wheels' turn; backlash may take the rest */

void turn_begin(Turn *t, float share)
{
    *t = (Turn){.ticks = 1, .right = !t->right, .share = share};
}

TurnResult turn_update(Turn *t, const Config *c, const Estimator *e, const Wheel wheels[2])
{
    /* Dead band and friction are not known yet, so the drive grows until the rotors move, if only in their backlash. */
    for (uint8_t side = 0; side < 2; side++)
        if (t->edges[side] < BREAKAWAY_EDGES)
            t->edges[side] += (uint8_t)abs(clip_int(wheels[side].moved, BREAKAWAY_EDGES));
    if (t->edges[0] < BREAKAWAY_EDGES && t->edges[1] < BREAKAWAY_EDGES)
        t->share += BREAKAWAY_PER_S * TICK_S;
    t->wheels += t->right ? t->drift - e->turned : e->turned - t->drift;
    t->body += t->right ? -e->body_turned : e->body_turned;

    if (t->ticks == 1)
        t->body_before = e->body_turned;
    t->jolted |= beyond(e->body_turned - t->body_before, JOLT_RAD_S * TICK_S);

    TurnResult result = t->ticks++ < TICKS_MAX ? TURN_PENDING : TURN_UNCLEAR;
    bool felt = beyond(t->body, FOLLOWED_SHARE * c->trial_turn);
    if (beyond(t->body, 2 * c->trial_turn)) /* far enough, whatever the wheels say */
        result = TURN_UNCLEAR;
    if (felt && beyond(t->wheels, 0.5f * c->trial_turn) && beyond(t->body, FOLLOWED_SHARE * t->wheels)) {
        if (signbit(t->body) != signbit(t->wheels))
            result = signbit(t->body) ? TURN_BODY_WRONG : TURN_WHEELS_WRONG;
        else if (!signbit(t->body))
            result = TURN_FOLLOWED;
        else if (beyond(t->wheels, c->trial_turn))
            result = TURN_UNCLEAR;
    } else if (beyond(t->wheels, c->trial_turn) && !signbit(t->wheels) && t->ticks > TICKS_MIN) {
        result = felt || t->jolted ? TURN_UNCLEAR : TURN_SLIPPED;
    }
    if (result != TURN_PENDING)
        t->ticks = 0;
    return result;
}

float turn_steering(const Turn *t, const Config *c)
{
    float share = t->share + c->gentle_share;
    return t->right ? -share : share;
}
