#include "estimator.h"

#define AGE_FIRST 0.05f
#define AGE_HANDLED 0.6f
#define AGE_MAX 8.0f
#define BIAS_MAX 0.5f /* rad/s; the datasheet allows 0.35 */

static void track_position(Estimator *e, const Config *c, const Wheel wheels[2])
{
    Pose *p = &e->pose;
    /* The encoders turn with the body, so pitching alone moves them. */
    float moved = (wheels[0].moved + wheels[1].moved) * 0.5f * c->metres_per_edge;
    moved = clip(moved + c->radius * p->tilt_rate * TICK_S, 1);
    p->x += moved;
    e->speed_change = (moved * (1 / TICK_S) - p->speed) * SPEED_SMOOTHING;
    p->speed += e->speed_change;
}

/* A line fitted to the gyro's drift from the accelerometer, by recursive least squares: its slope is
 * the bias. The gains start high and fall as evidence builds up. Handling takes evidence away again,
 * so no zero is ever stored, good or bad, and turning the robot does no harm. */
static void track_tilt(Estimator *e, const Imu *imu, bool rolling)
{
    float tilt = e->imu_tilt + e->pose.tilt_rate * TICK_S;
    float square = tilt * tilt;
    float sine = tilt * (1 + square * (-0.16605f + square * 0.00761f));
    float cosine = 1 + square * (-0.4967f + square * 0.03705f);

    /* What is left of the horizontal force after the wheels' own acceleration is tilt error. */
    float error = -(imu->forward * cosine + imu->up * sine);
    if (rolling)
        error += e->speed_change * (1 / (TICK_S * GRAVITY));
    follow(&e->slip, error * (GRAVITY * 0.25f), TICK_S / 0.25f);

    follow(&e->slow_rate, e->pose.tilt_rate, TICK_S / 0.2f);
    e->still = !beyond(e->slow_rate, 0.12f) && !beyond(e->slip, 0.1f);
    if (e->age < AGE_MAX)
        e->age += TICK_S;
    if (!rolling && !e->still && e->age > AGE_HANDLED)
        e->age = AGE_HANDLED;

    float per_age = 1 / (e->age + AGE_FIRST);
    error *= per_age;
    e->imu_tilt = clip(tilt + error * (4 * TICK_S), 1.8f);
    e->pitch_bias = clip(e->pitch_bias - error * per_age * (6 * TICK_S), BIAS_MAX);
    e->pose.tilt = e->imu_tilt - e->balance_point;
}

static void track_heading(Estimator *e, const Config *c, const Imu *imu, const Wheel wheels[2], bool rolling)
{
    float turned = clip((wheels[1].moved - wheels[0].moved) * c->metres_per_edge * c->per_track, 1);
    e->heading += turned;
    float wheel_rate = rolling ? turned * (1 / TICK_S) : 0;
    follow(&e->yaw_bias, imu->yaw_rate - wheel_rate, rolling ? TICK_S / 8 : TICK_S / 0.4f);
    follow(&e->wheel_turn, wheel_rate * 0.5f, TICK_S / 0.5f);
    follow(&e->gyro_turn, rolling ? (imu->yaw_rate - e->yaw_bias) * 0.5f : 0, TICK_S / 0.5f);
}

void estimator_update(Estimator *e, const Config *c, const Imu *imu, const Wheel wheels[2], bool rolling)
{
    float tilt_rate = imu->pitch_rate - e->pitch_bias;
    e->rate_change = tilt_rate - e->pose.tilt_rate;
    e->pose.tilt_rate = tilt_rate;
    track_position(e, c, wheels);
    track_tilt(e, imu, rolling);
    track_heading(e, c, imu, wheels, rolling);
    follow(&e->level, imu->up, TICK_S / 0.1f);
    follow(&e->sideways, imu->left, TICK_S / 0.1f);
}
