#include "hold.h"

#define PULL_MAX_M 0.22f /* farther from home than this, it does not hurry more */
#define DISTURBANCE_PER_S 4.0f
#define DISTURBANCE_MAX 0.45f   /* of the stall force */
#define BALANCE_POINT_MAX 0.6f  /* rad from the profile's: a crooked IMU with a large offset, on a slope */
#define CRUISING_M_S 0.25f      /* faster than this it is recovering from a take-over or a push */
#define RECOVERING_RAD 0.2f     /* in a deeper lean its tyres are at their limit */
#define RECOVERING_FORCES 2.0f  /* times their grip, since spinning up the wheels also throws the body back */
#define WHEELS_TRUSTED_S 0.1f   /* longer than a rattle, and shorter than a push takes to tell */
#define SKID_M_S 0.25f          /* a larger difference between wheels and body is no matter of the balance point */
#define LEAN_HOME_RAD 0.015f    /* its lean towards home, at the start */
#define LEAN_PER_RAD 1.6f       /* how quickly a turn relearns the balance point. At 3, a heavy robot swings */
#define OFF_COURSE_MAX 0.3f     /* beyond this it gives way, as to a hand that turns it */

/* Each part of homing begins beyond the first figure, and ends within the second. */
#define ASIDE_M 0.1f
#define IN_LINE_M 0.03f
#define WOUND_RAD 2.0f
#define UNWOUND_RAD 0.3f
#define STOPPED_M_S 0.15f /* it brakes before it turns */
#define HOMING_RAD_S 1.8f
#define AIM_PER_S 3.0f /* under half of the steering's own bandwidth */

/* Times WHEELS_TRUSTED_S. */
static float tilt_error(const Hold *h, const Config *c)
{
    return clip(-h->surprise, SKID_M_S) / c->accel_per_tilt;
}

/* Whatever the motors do, gravity alone changes the angular momentum about the tyres' contact. So tilt and
 * tilt rate tell the body's acceleration, even while the tyres skid or the gears rattle. The wheels correct that
 * slowly, and a correction that is always needed shows a wrong balance point. A robot on a slope leans uphill,
 * so each turn changes that point, and hold must know the new one by the time that it takes over. */
void hold_observe(Hold *h, const Estimator *e, const Config *c, bool steered)
{
    h->speed += c->accel_per_tilt * ((e->pose.tilt - h->lean_shift) * TICK_S - c->tilt_per_pitch_accel * e->rate_change);
    float skid = e->slip - clip(e->slip, c->climb_max); /* what the accelerometer's noise cannot explain */
    h->surprise = e->pose.speed - skid - h->speed;
    h->speed += h->surprise * (TICK_S / WHEELS_TRUSTED_S);
    if (steered || h->homing != AT_HOME)
        h->lean_shift += tilt_error(h, c) * fabsf(e->body_turned) * (LEAN_PER_RAD / WHEELS_TRUSTED_S);
}

/* In a hand, this is simply the tilt at which it is held, so it does not fight. It is learned quickly while the
 * hand may go at any moment, and slowly once it is known. */
static void learn_balance_point(Hold *h, Stage stage, Estimator *e, const Config *c)
{
    float error = tilt_error(h, c);
    if (stage == STAGE_GROUNDED) /* its own lean into a light hand is learned only slowly */
        error -= 0.6f * clip(error, LEAN_HOME_RAD * WHEELS_TRUSTED_S);
    float per_s = stage == STAGE_READY ? 0.3f : stage == STAGE_FREE ? 1.2f : 3.0f;
    float step = error * per_s * (TICK_S / WHEELS_TRUSTED_S);
    if (stage == STAGE_READY)
        step = beyond(h->speed, CRUISING_M_S) ? h->lean_shift : h->lean_shift + step;
    h->lean_shift = 0;
    e->balance_point = c->balance_point + clip(e->balance_point + step - c->balance_point, BALANCE_POINT_MAX);
}

/* Returns how far ahead of home it should act as being. Rolling must wait until it faces home, or away from it. */
static float steer_home(Hold *h, Estimator *e)
{
    const Pose *p = &e->pose;
    if (h->stays)
        return p->x - h->stay_x;
    if (beyond(p->y, ASIDE_M) && !beyond(h->speed, STOPPED_M_S))
        h->homing = TURNING_HOME;
    else if (h->homing == TURNING_HOME ? !beyond(p->y, IN_LINE_M) : !beyond(p->heading, UNWOUND_RAD))
        h->homing = AT_HOME;
    if (h->homing == AT_HOME && beyond(p->heading, WOUND_RAD))
        h->homing = UNWINDING;
    if (h->homing == AT_HOME || (h->homing == UNWINDING && beyond(p->x, ASIDE_M))) /* it rolls home first */
        return p->x;
    float aim = h->homing == UNWINDING ? -p->heading : p->y / p->x;
    e->off_course -= clip(aim, HOMING_RAD_S / AIM_PER_S) * (AIM_PER_S * TICK_S);
    return h->homing == TURNING_HOME && beyond(aim, 0.5f) ? 0 : p->x;
}

float hold_force(Hold *h, Stage stage, Estimator *e, const Config *c)
{
    const Pose *p = &e->pose;
    learn_balance_point(h, stage, e, c);
    float wanted = c->gain_tilt * p->tilt + c->gain_rate * p->tilt_rate;
    if (stage < STAGE_FREE)
        h->disturbance = 0;
    if (stage == STAGE_HELD) /* where the wheels' speed may be no speed of the robot's, so it must not feed back */
        return clip(wanted, c->force_max) - c->back_emf * h->speed;
    bool recovering = beyond(p->tilt, RECOVERING_RAD);
    wanted += c->gain_x * clip(steer_home(h, e), PULL_MAX_M) + c->gain_speed * h->speed;
    wanted = clip(wanted, recovering ? RECOVERING_FORCES * c->force_max : c->force_max);
    if (stage == STAGE_GROUNDED)
        return wanted;

    /* Dead band or friction beyond the profile's would send the robot cruising off, so add what the
     * accelerations show to be missing. */
    float given = c->force_per_accel * e->speed_change + c->force_per_pitch_accel * e->rate_change;
    if (!beyond(e->slip, c->slip_max) && !recovering) /* what a skid takes is no dead band */
        h->disturbance += (wanted * TICK_S - given) * DISTURBANCE_PER_S;
    h->disturbance = clip(h->disturbance, DISTURBANCE_MAX * c->force_per_volt * c->nominal_v);
    return wanted + h->disturbance;
}

float hold_steering(const Config *c, Estimator *e)
{
    e->off_course = clip(e->off_course, OFF_COURSE_MAX);
    return -c->gain_heading * e->off_course;
}
