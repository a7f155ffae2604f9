/* The tick: sense, choose the mode, drive, report. */
#include "robot.h"

#include <string.h>

#include "drive.h"
#include "modes.h"
#include "output.h"
#include "regulator.h"
#include "settings.h"
#include "signals.h"
#include "telemetry.h"

void robot_init(Robot *r, const Identity *identity)
{
    memset(r, 0, sizeof *r);
    r->identity = *identity;
    r->identity.version = PROTOCOL_VERSION;
    r->delay_us = NO_DELAY;
    r->config.period_ticks = 4;
    robot_link(r, 0);
    policy_open(r, &r->identity);
    settings_take_stored(r);
    r->alone = r->waiting = r->must_lie = r->has_config;
}

void robot_link(Robot *r, uint16_t bytes_per_s)
{
    r->identity.bytes_per_s = bytes_per_s;
    r->pace = (Pace){BOOT_STRIDE, 1};
}

static void sense(Robot *r, const Sample *sample)
{
    const Config *c = &r->config;
    imu_update(&r->imu, c, sample);
    wheel_update(&r->wheels[0], c, sample, c->left_encoder);
    wheel_update(&r->wheels[1], c, sample, c->right_encoder);
    battery_update(&r->battery, c, sample, r->motors.on);
    if (r->imu.dead)
        r->estimator.age = 0;
    else
        estimator_update(&r->estimator, c, &r->imu, r->wheels, balancing(r));
    if (r->start.stage == STAGE_READY)
        estimator_track_turns(&r->estimator, c);
}

OUT_OF_LINE static int16_t duty_for(const Robot *r, int8_t side, float force, float speed, float tilt_rate)
{
    return force_to_duty(&r->config, side, force, speed, tilt_rate, r->battery.volts);
}

OUT_OF_LINE static float seen(const Robot *r, uint8_t input, float unit)
{
    return r->inputs[input] * unit;
}

/* Twins: the limits of sim/envs/stepping.py, and wheel_duties of sim/model/motors.py. Like them it takes the speeds
 * that the policy saw. Those of a later tick would raise the loop's gain above what the policy was trained with. */
OUT_OF_LINE static void apply_action(Robot *r, uint8_t i)
{
    Stored head;
    if (r->driver == BY_REGULATOR)
        regulator_act(&r->memory, r->inputs, i, &head);
    else
        policy_read_head(r, &head);
    r->steers = head.outputs == 2;
    if (i && !r->steers) {
        r->force[1] = r->force[0];
        r->duty[1] = r->duty[0];
        return;
    }
    float wanted = clip(r->memory.values[i] * head.force_scale, head.force_max);
    r->force[i] += clip(wanted - r->force[i], head.force_step);
    int8_t side = !r->steers ? SIDE_BOTH : i ? SIDE_RIGHT : SIDE_LEFT;
    float turning = side * r->config.half_track * seen(r, INPUT_TURN_RATE, 1.0f / TURN_RATE_SCALE);
    float speed = seen(r, INPUT_X_DOT, 1.0f / X_DOT_SCALE) - turning;
    r->duty[i] = duty_for(r, side, 2 * r->force[i], speed, seen(r, INPUT_THETA_DOT, 1.0f / THETA_DOT_SCALE));
}

bool robot_think(Robot *r, uint16_t since_tick_us)
{
    switch (policy_drives(r) ? r->thinking : THOUGHT_DONE) {
    case THOUGHT_POLICY:
        if (r->driver != BY_REGULATOR && policy_advance(r, &r->memory, r->inputs))
            return true;
        break;
    case THOUGHT_LEFT:
    case THOUGHT_RIGHT:
        apply_action(r, r->thinking == THOUGHT_RIGHT);
        break;
    case THOUGHT_OUTPUT:
        output_update(r);
        r->delay_us = (uint16_t)(r->phase * TICK_US + since_tick_us);
        break;
    default:
        r->thinking = THOUGHT_DONE;
        return false;
    }
    return --r->thinking;
}

/* A trial turn or a nudge comes before anybody's steering. */
static void steer(Robot *r)
{
    float steering = r->turn.ticks ? turn_steering(&r->turn, &r->config) : guards_nudge(&r->guards);
    r->testing_turn = steering != 0;
    r->steered &= !r->testing_turn;
    if (r->steers)
        r->estimator.off_course = 0;
    float held = hold_steering(&r->config, &r->estimator);
    r->steering = rounded((r->testing_turn ? steering : held) * (DUTY_MAX - r->dead_duty));
}

void robot_tick(Robot *r, const Sample *sample)
{
    memcpy(r->duty_before, r->motors.duty, sizeof r->duty_before);
    if (r->has_config) {
        sense(r, sample);
        if (r->host_ticks + 1 == r->config.host_timeout_ticks) /* or else the time-out would now drop it */
            settings_leave_alone(r);
        modes_tick(r);
    }
    bool step = ++r->phase >= r->config.period_ticks;
    if (step) {
        r->phase = 0;
        signals_read(r, r->inputs);
        telemetry_step(r, sample);
    }

    if (balancing(r))
        hold_observe(&r->hold, &r->estimator, &r->config, r->steers);
    if (r->mode == MODE_HOLD) {
        float force = hold_force(&r->hold, r->start.stage, &r->estimator, &r->config);
        r->duty[0] = r->duty[1] = duty_for(r, SIDE_BOTH, force, r->hold.speed, r->estimator.pose.tilt_rate);
    } else if (step && policy_drives(r)) {
        r->inputs[INPUT_X] = rounded(r->estimator.pose.x * X_SCALE - r->inputs[INPUT_GOAL]);
        if (r->thinking == THOUGHT_DONE) {
            policy_begin(r, &r->memory);
            r->thinking = THOUGHT_POLICY;
        }
    }
    steer(r);
    output_update(r);
}
