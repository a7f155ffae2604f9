#include "start.h"

#include <stdlib.h>

/* Home is a little ahead of where the robot was stood up, or behind. It cannot get there while a hand holds it,
 * so arriving shows that the learned balance point is its own. */
#define HOME_AHEAD_M 0.07f
#define NEAR_HOME_M 0.035f
#define ROLLED_AWAY_M 0.03f /* farther than the lightest grip gives */
#define HOME_TICKS TICKS(1.0f)
#define HELD_TICKS_MAX TICKS(20.0f) /* twice the longest that a hand is expected to stay */
#define DRIVEN_SHARE 0.12f          /* more than hold ever sets against a hand that moves the robot */
#define AGAINST_RAD_S 0.75f         /* of the wheel: a quarter of what a reversal of the gentlest turn gives */
#define TURNS_AGAINST 3
#define STEERING_S 0.5f
#define RESTED_AGE_S 4.0f /* a second at rest tells the tilt as well as this long among running gears */
#define CONTRARY_TICKS TICKS(0.1f)
#define SLOW_SHARE 0.17f /* of the top speed; from here the drive fades, to nothing at */
#define FAST_SHARE 0.26f
#define FALLING_RAD 0.08f /* farther than a hand that holds still lets it tip */
#define LEAN_TICKS TICKS(2.0f) /* twice what a free robot needs to roll away */

void start_begin(Start *s, Turn *turn, Estimator *e)
{
    *s = (Start){0};
    turn_begin(turn, 0);
    e->balance_point = e->imu_tilt; /* a hand feels the balance better than an uncalibrated IMU shows it */
    e->pose.tilt = e->heading = 0;
    if (e->age < RESTED_AGE_S)
        e->age = RESTED_AGE_S;
    e->pose.x = s->stood_at = -HOME_AHEAD_M;
}

/* Each turn reverses the last one's drive, so each wheel's speed must change the same way, however the robot
 * rolls meanwhile. A hand can imitate that once, but cannot keep time with it. */
static bool runs_backward(Start *s, const Config *c, bool right_turn)
{
    bool backward = false;
    for (uint8_t side = 0; side < 2; side++) {
        WheelWatch *w = &s->wheels[side];
        float speed = w->rolled / (s->turn_ticks * TICK_S), gain = speed - w->speed;
        bool against = (bool)signbit(gain) != (right_turn == side) && beyond(gain, AGAINST_RAD_S * c->radius);
        backward |= debounce(&w->turns_against, against, TURNS_AGAINST);
        w->speed = speed;
        w->rolled = 0;
    }
    s->turn_ticks = 0;
    return backward;
}

/* With crossed plugs a turn may look right while rolling counts backward. */
static bool rolls_backward(Start *s, const Config *c, const Estimator *e, const Wheel wheels[2])
{
    low_pass(&s->driven, wheels[0].share + wheels[1].share, c->motor_response);
    bool contrary = beyond(s->driven, 2 * DRIVEN_SHARE) && beyond(e->pose.speed, 0.5f * DRIVEN_SHARE * c->top_speed) &&
                    signbit(s->driven) != signbit(e->pose.speed);
    return debounce(&s->contrary_ticks, contrary, CONTRARY_TICKS);
}

/* Crossed plugs with one channel each can pass the wiggle, where both wheels move alike, but not the steering. */
static bool steers_backward(Start *s, const Config *c, const Estimator *e)
{
    s->wheels_turn += e->turned - s->wheels_turn * (TICK_S / STEERING_S);
    s->body_turn += e->body_turned - s->body_turn * (TICK_S / STEERING_S);
    return beyond(s->wheels_turn, c->trial_turn) && beyond(s->body_turn, c->trial_turn) &&
           signbit(s->wheels_turn) != signbit(s->body_turn);
}

/* A hand that twists the robot can decide one trial turn, so only a turn each way with one result counts.
 * Returns whether the robot is miswired. */
static bool wiggle(Start *s, Turn *turn, const Config *c, Estimator *e, const Wheel wheels[2])
{
    s->turn_ticks++;
    for (uint8_t side = 0; side < 2; side++)
        s->wheels[side].rolled += wheels[side].moved * c->metres_per_edge + e->pitch_rolled;
    TurnResult result = turn_update(turn, c, e, wheels);
    if (result == TURN_PENDING)
        return false;
    bool wrong_again = result == s->last_turn && (result == TURN_BODY_WRONG || result == TURN_WHEELS_WRONG);
    bool backward = runs_backward(s, c, turn->right);
    if (result == TURN_SLIPPED) {
        s->stage = STAGE_HELD;
        e->heading = 0;
    } else if (result == TURN_FOLLOWED && (s->stage == STAGE_GROUNDED || s->last_turn == TURN_FOLLOWED)) {
        s->stage = beyond(e->pose.x - s->stood_at, ROLLED_AWAY_M) ? STAGE_FREE : STAGE_GROUNDED;
    }
    s->last_turn = result;
    if (s->stage != STAGE_FREE)
        turn_begin(turn, 0);
    return wrong_again || backward;
}

uint8_t start_update(Start *s, Turn *turn, const Config *c, Estimator *e, const Wheel wheels[2])
{
    if (beyond(e->pose.x, c->travel_max)) /* it is dragging itself along the floor, not standing */
        return CAUSE_FALL;
    if (s->stage == STAGE_FREE) {
        if (!beyond(e->pose.x, NEAR_HOME_M) && ++s->ticks >= HOME_TICKS)
            s->stage = STAGE_READY;
        return c->single_channel && steers_backward(s, c, e) ? CAUSE_WIRING : CAUSE_NONE;
    }
    if (wiggle(s, turn, c, e, wheels) || rolls_backward(s, c, e, wheels))
        return CAUSE_WIRING;
    if (s->stage == STAGE_HELD)
        e->pose.x = s->stood_at;
    /* While it gets nowhere it leans ever farther, as a carpet needs. Changing sides keeps that small in a hand. */
    if (debounce(&s->lean_ticks, s->stage == STAGE_GROUNDED, (s->leans + 1) * LEAN_TICKS)) {
        e->pose.x -= 2 * s->stood_at;
        s->stood_at = -s->stood_at;
        s->lean_ticks = 0;
        s->leans += s->leans < 10;
    }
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
