#include "hold.h"

/* Home is a little ahead of where the robot was stood up. It cannot get there while a hand holds it,
 * so arriving shows that the hand has gone and that the learned balance point is its own. */
#define HOME_AHEAD_M 0.07f
#define NEAR_HOME_M 0.035f
#define PULL_MAX_M 0.22f /* farther from home than this, it does not hurry more */

#define SHORTFALL_PER_S 4.0f
#define SHORTFALL_MAX 0.45f /* of the stall force */

/* At the start, a shiver shows whether each wheel counts the way that it is driven, and a brief turn
 * whether the gyro and the wheels agree on left and right. */
#define SHIVER_TICKS 80
#define SHIVER_SHARE 0.2f /* of the stall force */
#define TRIAL_TURN_RAD 0.15f
#define HEADING_GAIN 0.7f
#define HEADING_ERROR_MAX 0.3f

void hold_begin(Hold *h, Estimator *e, const Config *c)
{
    *h = (Hold){0};
    e->balance_point = c->balance_point;
    e->pose.tilt = e->imu_tilt - e->balance_point;
    e->pose.x = -HOME_AHEAD_M;
    e->heading = 0;
}

/* Whatever the motors do, gravity alone changes the angular momentum about the tyres' contact.
 * So the accelerations tell the true tilt, and the rest of the measured tilt is the balance point. */
static void learn_balance_point(const Hold *h, Estimator *e, const Config *c)
{
    if (h->ready && beyond(e->pose.speed, 0.25f))
        return; /* a take-over or a push */
    float explained = c->tilt_per_accel * e->speed_change + c->tilt_per_pitch_accel * e->rate_change;
    float step = (e->pose.tilt * TICK_S - explained) * (h->ready ? 0.3f : 1.2f);
    e->balance_point = c->balance_point + clip(e->balance_point + step - c->balance_point, 0.2f);
}

float hold_force(Hold *h, Estimator *e, const Config *c)
{
    const Pose *p = &e->pose;
    if (!h->ready) {
        if (lasted(&h->ticks, true, TICKS(1.5f)) && !beyond(p->x, NEAR_HOME_M))
            h->ready = ++h->home_ticks >= TICKS(1.0f);
    }
    learn_balance_point(h, e, c);
    float wanted = c->gain_x * clip(p->x, PULL_MAX_M) + c->gain_speed * p->speed + c->gain_tilt * p->tilt +
                   c->gain_rate * p->tilt_rate;

    /* Dead band or friction beyond the profile's would send the robot cruising off, so add what the
     * accelerations show to be missing. */
    float given = c->force_per_accel * e->speed_change + c->force_per_pitch_accel * e->rate_change;
    h->shortfall += (wanted * TICK_S - given) * SHORTFALL_PER_S;
    float stall_force = c->force_per_volt * c->nominal_v;
    h->shortfall = clip(h->shortfall, SHORTFALL_MAX * stall_force);
    if (h->ticks < SHIVER_TICKS)
        wanted += ((h->ticks + 8) & 16 ? SHIVER_SHARE : -SHIVER_SHARE) * stall_force;
    return wanted + h->shortfall;
}

float hold_steering(const Hold *h, Estimator *e)
{
    if (h->ready) /* give way to a hand that turns the robot */
        e->heading = clip(e->heading, HEADING_ERROR_MAX);
    float wanted = h->ticks > TICKS(0.15f) && h->ticks < TICKS(0.55f) ? TRIAL_TURN_RAD : 0;
    return HEADING_GAIN * clip(wanted - e->heading, HEADING_ERROR_MAX);
}
