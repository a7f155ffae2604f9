#include "start.h"

#include <stdlib.h>

/* Home is a little ahead of where the robot was stood up. It cannot get there while a hand holds it,
 * so arriving shows that the learned balance point is its own. */
#define HOME_AHEAD_M 0.07f
#define NEAR_HOME_M 0.035f
#define ROLLED_AWAY_M 0.03f /* farther than the lightest grip gives */
#define HOME_TICKS TICKS(1.0f)
#define HELD_TICKS_MAX TICKS(20.0f) /* twice the longest that a hand is expected to stay */
#define DRIVEN_SHARE 0.03f          /* below this, friction decides which way a wheel goes */
#define AGAINST_RAD 0.2f            /* of the wheel, beyond any backlash */
#define AGAINST_S 0.3f              /* older evidence fades, so that a tremble does not add up */
#define RESTED_AGE_S 4.0f /* a second at rest tells the tilt as well as this long among running gears */
#define CONTRARY_TICKS TICKS(0.15f) /* longer than a motor takes to reverse */
#define STILL_SHARE 0.6f            /* for a wheel at rest, which must overcome any dead band */
#define SLOW_SHARE 0.22f

void start_begin(Start *s, Turn *turn, Estimator *e)
{
    *s = (Start){0};
    turn_begin(turn, 0);
    e->balance_point = e->imu_tilt; /* a hand feels the balance better than an uncalibrated IMU shows it */
    e->pose.tilt = e->heading = 0;
    if (e->age < RESTED_AGE_S)
        e->age = RESTED_AGE_S;
    e->pose.x = -HOME_AHEAD_M;
}

/* A hand can roll a wheel against its drive, but not first one way and then the other in time with it. */
static bool runs_backward(Start *s, const Config *c, const Estimator *e, const Wheel *wheel, uint8_t side)
{
    low_pass(&s->expected[side], wheel->share, c->motor_response);
    bool backward = signbit(s->expected[side]);
    if (!beyond(s->expected[side], DRIVEN_SHARE) || backward != (bool)signbit(wheel->share))
        return false;
    float rolled = wheel->moved * c->metres_per_edge + e->pitch_rolled, *against = s->against[side];
    against[backward] += (backward ? rolled : -rolled) - against[backward] * (TICK_S / AGAINST_S);
    if (signbit(against[backward]))
        against[backward] = 0;
    float bound = AGAINST_RAD * c->radius;
    return beyond(against[0], bound) && beyond(against[1], bound);
}

/* With crossed plugs a turn may look right while rolling counts backward. A hand that drags it leaves no slip. */
static bool rolls_backward(Start *s, const Config *c, const Estimator *e)
{
    float driven = s->expected[0] + s->expected[1];
    bool contrary = beyond(driven, 4 * DRIVEN_SHARE) && beyond(e->slip, c->climb_max) &&
                    signbit(driven) != signbit(e->pose.speed) && signbit(driven) != signbit(e->slip);
    return debounce(&s->contrary_ticks, contrary, CONTRARY_TICKS);
}

/* Returns whether a turn each way has gone wrong in the same manner, which a hand that twists it cannot do. */
static bool wiggle(Start *s, Turn *turn, const Config *c, Estimator *e, const Wheel wheels[2])
{
    TurnResult result = turn_update(turn, c, e, wheels);
    if (result == TURN_PENDING)
        return false;
    bool wrong_again = result == s->last_turn && (result == TURN_BODY_WRONG || result == TURN_WHEELS_WRONG);
    s->last_turn = result;
    if (result == TURN_SLIPPED) {
        s->stage = STAGE_HELD;
        e->heading = 0;
    } else if (result == TURN_FOLLOWED) {
        s->stage = beyond(e->pose.x + HOME_AHEAD_M, ROLLED_AWAY_M) ? STAGE_FREE : STAGE_GROUNDED;
    }
    if (s->stage != STAGE_FREE)
        turn_begin(turn, 0);
    return wrong_again;
}

uint8_t start_update(Start *s, Turn *turn, const Config *c, Estimator *e, const Wheel wheels[2])
{
    if (beyond(e->pose.x, c->travel_max)) /* it is dragging itself along the floor, not standing */
        return CAUSE_FALL;
    if (s->stage == STAGE_FREE) {
        if (!beyond(e->pose.x, NEAR_HOME_M) && ++s->ticks >= HOME_TICKS)
            s->stage = STAGE_READY;
        return CAUSE_NONE;
    }
    bool miswired = wiggle(s, turn, c, e, wheels);
    for (uint8_t side = 0; side < 2; side++)
        miswired |= runs_backward(s, c, e, &wheels[side], side);
    if (miswired || rolls_backward(s, c, e))
        return CAUSE_WIRING;
    /* A shaking hand can imitate one trial turn, but not the body's keeping up with the wheels. */
    bool outrun = beyond(e->slip, c->climb_max) && signbit(e->slip) == signbit(e->pose.speed);
    if (outrun && s->stage == STAGE_GROUNDED && beyond(e->pose.speed, 0.5f * SLOW_SHARE * c->top_speed))
        s->stage = STAGE_HELD;
    if (s->stage == STAGE_HELD)
        e->pose.x = -HOME_AHEAD_M;
    return debounce(&s->ticks, s->stage == STAGE_HELD, HELD_TICKS_MAX) ? CAUSE_LIFT : CAUSE_NONE;
}

float start_share_max(const Config *c, const Wheel *wheel)
{
    float speed = abs(wheel->moved) * c->metres_per_edge * (1 / TICK_S) / c->top_speed;
    return STILL_SHARE - clip(speed, 1.5f * SLOW_SHARE) * ((STILL_SHARE - SLOW_SHARE) / SLOW_SHARE);
}
