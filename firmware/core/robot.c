/* The tick: sense, choose the mode, drive, report. */
#include "robot.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "drive.h"

#define FLOATS_END offsetof(Config, host_timeout_ticks)
#define WIRING_AT offsetof(Config, forward_axis)

void robot_init(Robot *r, const BoardInfo *info)
{
    memset(r, 0, sizeof *r);
    r->info = *info;
    r->delay_us = NO_DELAY;
    r->config.period_ticks = 4;
    policy_open(r, info, &r->stored);
    robot_configure_from_store(r);
    r->alone = r->waiting = r->must_lie = r->has_config;
}

/* Whether n signed numbers are 1 to n in some order. */
static bool is_arrangement(const uint8_t *numbers, uint8_t n)
{
    uint8_t seen = 0;
    for (uint8_t i = 0; i < n; i++) {
        uint8_t size = numbers[i] & 0x80 ? (uint8_t)-numbers[i] : numbers[i];
        seen |= size <= n ? 1 << size : 1;
    }
    return seen == (2 << n) - 2;
}

bool robot_configure(Robot *r, const uint8_t *config)
{
    for (uint8_t at = 3; at < FLOATS_END; at += 4)
        if ((config[at] & 0x7F) > 0x46) /* the exponent of 32768 or more, infinity or NaN */
            return false;
    uint8_t period = config[offsetof(Config, period_ticks)];
    if (period < 2 || period > 5 || !is_arrangement(config + WIRING_AT, 3) ||
        !is_arrangement(config + offsetof(Config, left_motor), 2) ||
        !is_arrangement(config + offsetof(Config, left_encoder), 2))
        return false;

    /* New gains may come while it stands. New wiring makes every estimate void, which would drop it. */
    if (memcmp(config + WIRING_AT, (uint8_t *)&r->config + WIRING_AT, sizeof(Config) - WIRING_AT)) {
        if (balancing(r))
            return false;
        enter_off(r);
        memset(&r->estimator, 0, sizeof r->estimator);
        memset(r->wheels, 0, sizeof r->wheels);
    }
    memcpy(&r->config, config, sizeof(Config));
    r->dead_duty = (uint8_t)abs(rounded(clip(r->config.dead_band, 0.9f) * DUTY_MAX));
    r->share_per_effort = 1.0f / (DUTY_MAX - r->dead_duty);
    r->wheels[0].moved_max = r->wheels[1].moved_max =
        rounded(fabsf(r->config.top_speed * (2.5f * TICK_S) / r->config.metres_per_edge) + 1);
    r->has_config = true;
    return true;
}

bool robot_configure_from_store(Robot *r)
{
    if (!r->stored.crc)
        return false;
    policy_read_config(r, r->decoder.bytes); /* the decoder is idle between frames, and its buffer spares the stack */
    return robot_configure(r, r->decoder.bytes);
}

static void set_motor(Robot *r, uint8_t channel, int16_t duty)
{
    r->motors.duty[channel] = r->motors.on ? slew(duty, r->duty_before[channel]) : 0;
}

/* A channel is 1 or 2 for the left or right pins, and negative if IN1 high drives backward. */
static void drive_wheel(Robot *r, Wheel *wheel, int8_t channel, int16_t effort)
{
    wheel->share = effort * r->share_per_effort;
    int16_t duty = effort_to_duty(effort, r->dead_duty);
    set_motor(r, (uint8_t)(channel < 0 ? -channel : channel) - 1, channel < 0 ? (int16_t)-duty : duty);
}

void robot_drive(Robot *r)
{
    r->motors.on = r->mode == MODE_HOLD || r->mode == MODE_HOST;
    if (balancing(r)) {
        int16_t left = duty_to_effort(r->duty[0], r->dead_duty), right = duty_to_effort(r->duty[1], r->dead_duty);
        int16_t effort = (left + right) / 2;
        /* Balance comes first, except in a trial turn, which is brief and must work at full duty too. */
        int16_t steering = r->turn.ticks ? r->steering : clip_int(r->steering, DUTY_MAX - r->dead_duty - abs(effort));
        if (r->start.stage == STAGE_HELD) {
            float share = start_share_max(&r->start, &r->config, &r->estimator, r->wheels);
            int16_t most = rounded(share / r->share_per_effort);
            steering = clip_int(steering, most);
            effort = clip_int(effort, most - abs(steering));
        }
        if (!r->steers || r->testing_turn) {
            left = effort - steering;
            right = effort + steering;
        }
        drive_wheel(r, &r->wheels[0], r->config.left_motor, left);
        drive_wheel(r, &r->wheels[1], r->config.right_motor, right);
    } else {
        for (uint8_t i = 0; i < 2; i++) {
            r->wheels[i].share = 0;
            set_motor(r, i, r->test_duty[i]);
        }
    }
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

static int16_t duty_for(const Robot *r, int8_t side, float force, float speed)
{
    return force_to_duty(&r->config, side, force, speed, r->estimator.pose.tilt_rate, r->battery.volts);
}

/* Twins: the limits of sim/envs/batch.py, and wheel_duties of sim/model/motors.py. */
static void run_policy(Robot *r)
{
    const Pose *p = &r->estimator.pose;
    r->inputs[INPUT_X] = rounded(p->x * X_SCALE - r->inputs[INPUT_GOAL]);
    policy_step(r, &r->stored, &r->memory, r->inputs);
    r->steers = r->stored.outputs == 2;
    for (uint8_t i = 0; i < 2; i++) {
        float wanted = clip(r->memory.action[r->steers && i] * r->stored.force_scale, r->stored.force_max);
        r->force[i] += clip(wanted - r->force[i], r->stored.force_step);
        int8_t side = !r->steers ? SIDE_BOTH : i ? SIDE_RIGHT : SIDE_LEFT;
        float speed = p->speed - side * r->config.half_track * p->turn_rate;
        r->duty[i] = i && !r->steers ? r->duty[0] : duty_for(r, side, 2 * r->force[i], speed);
    }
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
        modes_tick(r);
    }
    bool step = ++r->phase >= r->config.period_ticks;
    if (step) {
        signals_read(r, r->inputs);
        send_telemetry(r, sample);
    }

    if (balancing(r))
        hold_observe(&r->hold, &r->estimator, &r->config);
    if (r->mode == MODE_HOLD) {
        float force = hold_force(&r->hold, r->start.stage, &r->estimator, &r->config);
        r->duty[0] = r->duty[1] = duty_for(r, SIDE_BOTH, force, r->hold.speed);
    } else if (r->mode == MODE_HOST && r->driver == BY_POLICY && step) {
        run_policy(r);
    }
    steer(r);
    robot_drive(r);
}
