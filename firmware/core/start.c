#include "start.h"

#include <stdlib.h>

/* Home is a little ahead of where the robot was stood up, or behind. It cannot get there while a hand holds it,
 * so arriving shows that the learned balance point is its own. */
#define HOME_AHEAD_M 0.07f
#define NEAR_HOME_M 0.035f
#define ROLLED_AWAY_M 0.03f /* farther than the lightest grip gives */
#define HOME_TICKS TICKS(1.0f)
#define LEAN_TICKS TICKS(2.0f) /* twice what a free robot needs to roll away */
#define LEANS_MAX 10
#define SKID_TICKS TICKS(0.08f) /* longer than a rattle */
#define MISSTEERS_MAX 3

#define HELD_TICKS_MAX TICKS(20.0f) /* twice the longest that a hand is expected to stay */
#define RESTED_AGE_S 4.0f           /* a second at rest tells the tilt as well as this long among running gears */

/* Between these shares of the top speed, the drive of a held robot fades to nothing. */
#define SLOW_SHARE 0.17f
#define FAST_SHARE 0.26f
#define FALLING_RAD 0.08f /* farther than a hand that holds still lets it tip */

void start_begin(Start *s, Turn *turn, Estimator *e)
{
    *s = (Start){0};
    turn_begin(turn, 0);
    e->balance_point = s->held_tilt = e->imu_tilt; /* a hand feels the balance better than a new IMU shows it */
    s->held_sideways = e->sideways;
    e->pose.tilt = e->pose.y = e->pose.heading = e->off_course = 0;
    if (e->age < RESTED_AGE_S)
        e->age = RESTED_AGE_S;
    e->pose.x = s->stood_at = -HOME_AHEAD_M;
}

/* Two turns in a row must show the floor, since a swaying hand can imitate one. */
static void advance_stage(Start *s, Estimator *e, TurnResult result)
{
    if (result == TURN_SLIPPED) {
        s->stage = STAGE_HELD;
        e->off_course = 0;
    } else if (result == TURN_FOLLOWED && (s->stage == STAGE_GROUNDED || s->last_turn == TURN_FOLLOWED)) {
        s->stage = beyond(e->pose.x - s->stood_at, ROLLED_AWAY_M) ? STAGE_FREE : STAGE_GROUNDED;
    }
    s->last_turn = result;
}

/* While it gets nowhere it leans ever farther, as a carpet needs. Changing sides keeps that small in a hand. */
static void place_home(Start *s, Estimator *e)
{
    if (s->stage == STAGE_HELD)
        e->pose.x = s->stood_at;
    if (debounce(&s->lean_ticks, s->stage == STAGE_GROUNDED, (s->leans + 1) * LEAN_TICKS)) {
        e->pose.x -= 2 * s->stood_at;
        s->stood_at = -s->stood_at;
        s->lean_ticks = 0;
        s->leans += s->leans < LEANS_MAX;
    }
}

uint8_t start_update(Start *s, Turn *turn, const Config *c, Estimator *e, const Wheel wheels[2])
{
    /* The balance point is learned so quickly now that it would follow a slow fall to the floor. */
    bool fallen = beyond(e->imu_tilt - s->held_tilt, c->fall_tilt) || beyond(e->pose.x, c->travel_max);
    /* And an IMU that is mounted crosswise shows a fall as a lean to the side. */
    if (fallen || beyond(e->sideways - s->held_sideways, 0.7f * c->fall_tilt))
        return CAUSE_FALL;
    /* A hand that moves the robot passes for none, until it rises, the tyres skid, or the steering fails. */
    bool missteered = s->stage == STAGE_FREE && wiring_steers_backward(&s->wiring, c, e);
    if (missteered && ++s->missteers == MISSTEERS_MAX)
        return CAUSE_WIRING;
    bool unsure = s->stage != STAGE_HELD && (beyond(e->slip, c->slip_max) || estimator_rises(e, c));
    if (debounce(&s->skid_ticks, unsure, SKID_TICKS) || missteered) {
        s->stage = STAGE_HELD;
        s->last_turn = TURN_UNCLEAR;
        s->wiring = (Wiring){0};
        e->off_course = 0;
        turn_begin(turn, 0);
    }
    if (s->stage == STAGE_FREE) {
        if (!beyond(e->pose.x, NEAR_HOME_M) && ++s->ticks >= HOME_TICKS)
            s->stage = STAGE_READY;
        return CAUSE_NONE;
    }
    TurnResult result = turn_update(turn, c, e, wheels);
    if (wiring_wiggles_wrongly(&s->wiring, c, e, wheels, turn, result))
        return CAUSE_WIRING;
    if (result != TURN_PENDING) {
        advance_stage(s, e, result);
        if (s->stage != STAGE_FREE)
            turn_begin(turn, 0);
    }
    place_home(s, e);
    return debounce(&s->ticks, s->stage == STAGE_HELD, HELD_TICKS_MAX) ? CAUSE_LIFT : CAUSE_NONE;
}

float start_share_max(const Start *s, const Config *c, const Estimator *e, const Wheel wheels[2])
{
    /* One that was let go early needs its speed. Its body then keeps up with the wheels. */
    bool loose = s->last_turn == TURN_FOLLOWED || (s->last_turn != TURN_SLIPPED && beyond(e->pose.tilt, FALLING_RAD));
    if (loose && !beyond(e->slip, c->climb_max))
        return 1;
    int16_t left = abs(wheels[0].moved), right = abs(wheels[1].moved);
    float speed = (left > right ? left : right) * c->metres_per_edge * (1 / TICK_S) / c->top_speed;
    return clip((FAST_SHARE - clip(speed, FAST_SHARE)) * (1 / (FAST_SHARE - SLOW_SHARE)), 1);
}
