#include "modes.h"

#include <string.h>

#define UPRIGHT_RAD 0.2f
#define LYING_RAD 0.35f
#define NEAR_HOME_M 0.15f    /* a stored policy resumes within this, well inside any task's bounds */
#define CALM_M_S 0.25f
#define LEVEL_G 0.6f         /* the least that an upright accelerometer reads, with its offset */
#define SIDEWAYS_G 0.35f     /* and the most that it reads sideways */
#define TREMBLE_RAD_S 0.003f /* more than a gyro's noise, and less than any hand's tremble */

bool balancing(const Robot *r)
{
    return r->mode == MODE_HOLD || (r->mode == MODE_HOST && r->driver != BY_TEST);
}

bool policy_drives(const Robot *r)
{
    return r->mode == MODE_HOST && r->driver >= BY_POLICY;
}

OUT_OF_LINE static void enter(Robot *r, uint8_t mode, uint8_t cause)
{
    r->mode = mode;
    r->cause = cause;
    r->delay_us = NO_DELAY;
    r->upright_ticks = r->calm_ticks = r->command_ticks = 0;
    r->waiting = r->steers = r->hold.stays = false;
    r->hold.homing = AT_HOME;
    if (mode == MODE_OFF || mode == MODE_FAULT) {
        r->duty[0] = r->duty[1] = 0;
        r->start.stage = STAGE_HELD;
    }
}

void enter_off(Robot *r)
{
    enter(r, MODE_OFF, CAUSE_NONE);
}

void enter_hold(Robot *r, uint8_t cause)
{
    enter(r, MODE_HOLD, cause);
    r->hold.disturbance = 0;
}

static void enter_fault(Robot *r, uint8_t cause)
{
    r->must_lie |= balancing(r); /* so that a robot carried upright does not start in the air */
    enter(r, MODE_FAULT, cause);
    if (is_alone(r) && (cause == CAUSE_FALL || cause == CAUSE_LIFT))
        r->waiting = true;
}

bool enter_host(Robot *r, Driver driver)
{
    bool allowed = driver == BY_TEST ? r->mode == MODE_OFF && !r->waiting && r->configured
                                     : r->mode == MODE_HOLD && r->start.stage == STAGE_READY && !r->battery.level;
    if (allowed) {
        enter(r, MODE_HOST, CAUSE_NONE);
        r->driver = (uint8_t)driver;
        r->force[0] = r->force[1] = 0;
        policy_reset(&r->memory);
    }
    return allowed;
}

/* With an offset, a robot that lies at a shallow angle reads like one held upright. Only the held one trembles. */
static bool leans(const Robot *r, float held_rad)
{
    const Estimator *e = &r->estimator;
    return beyond(e->imu_tilt - r->config.balance_point, beyond(e->tremble, TREMBLE_RAD_S) ? held_rad : UPRIGHT_RAD);
}

static void wait_to_be_stood_up(Robot *r)
{
    Estimator *e = &r->estimator;
    bool upright = !leans(r, r->config.upright_max) && e->level > LEVEL_G &&
                   !beyond(e->sideways, SIDEWAYS_G) && e->still;
    bool too_soon = is_alone(r) && r->boot_ticks < TICKS(3.0f);
    uint8_t unfit = r->imu.dead ? CAUSE_IMU : r->battery.level;
    if (unfit && !is_alone(r)) {
        enter_fault(r, unfit);
    } else if (debounce(&r->upright_ticks, upright && !r->must_lie && !unfit, TICKS(1.0f)) && !too_soon) {
        memset(&r->guards, 0, sizeof r->guards);
        start_begin(&r->start, &r->turn, e);
        r->standing_s = 0;
        r->hold.speed = 0;
        enter_hold(r, CAUSE_NONE);
    }
}

OUT_OF_LINE static uint8_t cut_off(Robot *r, bool host_lost)
{
    if (r->imu.dead)
        return CAUSE_IMU;
    if (r->battery.level > CAUSE_BATTERY_LOW)
        return r->battery.level;
    if (host_lost)
        return CAUSE_HOST_LOST;
    uint8_t cause = guards_check(&r->guards, &r->config, &r->estimator, r->wheels, r->steers);
    if (!cause && r->start.stage == STAGE_READY)
        cause = guards_check_floor(&r->guards, &r->turn, &r->config, &r->estimator, r->wheels);
    else if (!cause)
        cause = start_update(&r->start, &r->turn, &r->config, &r->estimator, r->wheels);
    /* A robot whose battery is switched off falls or stalls first, but that is not the cause. */
    return cause && r->battery.off_ticks ? CAUSE_BATTERY_OFF : cause;
}

static uint8_t take_over(const Robot *r, bool late)
{
    uint8_t breach = envelope_breach(&r->config, &r->estimator.pose);
    return breach ? breach : late ? CAUSE_LATE : r->battery.level;
}

void modes_tick(Robot *r)
{
    const Estimator *e = &r->estimator;
    debounce(&r->boot_ticks, true, TICKS(3.0f));
    bool late = debounce(&r->command_ticks, true, COMMAND_TIMEOUT_US / TICK_US);
    bool unsteered = debounce(&r->steer_ticks, true, STEER_TIMEOUT_US / TICK_US);
    if (r->driver >= BY_POLICY) /* only the stored policy goes on without its host */
        late &= unsteered && r->driver != BY_POLICY;
    if (unsteered)
        r->inputs[INPUT_SPEED_COMMAND] = r->inputs[INPUT_TURN_COMMAND] = 0;
    if (debounce(&r->second_ticks, true, TICKS(1.0f))) {
        r->second_ticks = 0;
        r->standing_s += r->standing_s < UINT16_MAX;
        r->parked_s -= r->parked_s > 0;
    }
    if (r->battery.level || !balancing(r))
        r->parked_s = 0;
    bool host_lost = debounce(&r->host_ticks, !is_alone(r) && !r->parked_s, r->config.host_timeout_ticks);

    uint8_t cause;
    if (!balancing(r)) {
        if (e->still && e->age > 0.5f && leans(r, LYING_RAD + r->config.upright_max - UPRIGHT_RAD))
            r->must_lie = false;
        if (r->mode == MODE_HOST ? late : r->waiting && host_lost)
            enter_off(r);
        else if (r->waiting)
            wait_to_be_stood_up(r);
    } else if ((cause = cut_off(r, host_lost))) {
        enter_fault(r, cause);
    } else if (r->mode == MODE_HOST) {
        if ((cause = take_over(r, late)))
            enter_hold(r, cause);
    } else if (is_alone(r)) {
        bool calm = !beyond(e->pose.x, NEAR_HOME_M) && !beyond(e->pose.speed, CALM_M_S) && r->hold.homing == AT_HOME;
        r->inputs[INPUT_GOAL] = 0;
        if (debounce(&r->calm_ticks, calm, TICKS(0.5f)))
            enter_host(r, BY_POLICY);
    }
}
