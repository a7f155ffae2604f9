/* The four modes and every change between them. docs/safety.md has the diagram. */
#include <string.h>

#include "robot.h"

#define UPRIGHT_RAD 0.2f
#define LYING_RAD 0.35f

bool balancing(const Robot *r)
{
    return r->mode == MODE_HOLD || (r->mode == MODE_HOST && r->driver != BY_TEST);
}

static void enter(Robot *r, uint8_t mode, uint8_t cause)
{
    r->mode = mode;
    r->cause = cause;
    r->delay_us = NO_DELAY;
    r->upright_ticks = r->calm_ticks = r->command_ticks = 0;
    r->waiting = false;
    if (mode == MODE_OFF || mode == MODE_FAULT) {
        r->duty = 0;
        r->hold.ready = false;
    }
}

void enter_off(Robot *r)
{
    enter(r, MODE_OFF, CAUSE_NONE);
}

void enter_hold(Robot *r, uint8_t cause)
{
    enter(r, MODE_HOLD, cause);
    r->hold.shortfall = 0;
}

static void enter_fault(Robot *r, uint8_t cause)
{
    r->must_lie |= balancing(r); /* so that a robot carried upright does not start in the air */
    enter(r, MODE_FAULT, cause);
    if (r->alone && (cause == CAUSE_FALL || cause == CAUSE_LIFT))
        r->waiting = true;
}

bool enter_host(Robot *r, Driver driver)
{
    bool allowed = driver == BY_TEST ? r->mode == MODE_OFF && !r->waiting && r->configured
                                     : r->mode == MODE_HOLD && r->hold.ready && !r->battery.level;
    if (allowed) {
        enter(r, MODE_HOST, CAUSE_NONE);
        r->driver = (uint8_t)driver;
        r->force = 0;
    }
    return allowed;
}

static void wait_to_be_stood_up(Robot *r)
{
    Estimator *e = &r->estimator;
    bool upright = !beyond(e->imu_tilt - r->config.balance_point, UPRIGHT_RAD) && e->level > 0.9f &&
                   !beyond(e->sideways, 0.2f) && e->still;
    bool too_soon = r->alone && r->boot_ticks < TICKS(3.0f);
    uint8_t unfit = r->imu.dead ? CAUSE_IMU : r->battery.level;
    if (unfit && !r->alone) {
        enter_fault(r, unfit);
    } else if (lasted(&r->upright_ticks, upright && !r->must_lie && !unfit, TICKS(1.0f)) && !too_soon) {
        memset(&r->guards, 0, sizeof r->guards);
        hold_begin(&r->hold, e, &r->config);
        enter_hold(r, CAUSE_NONE);
    }
}

static uint8_t cut_off(Robot *r, bool host_lost)
{
    if (r->imu.dead)
        return CAUSE_IMU;
    if (r->battery.level > CAUSE_BATTERY_LOW)
        return r->battery.level;
    if (host_lost)
        return CAUSE_HOST_LOST;
    uint8_t cause = guards_check(&r->guards, &r->config, &r->estimator, r->wheels);
    if (!cause && r->hold.ticks < TICKS(1.4f) &&
        guards_miswired(&r->guards, &r->config, &r->estimator, r->wheels, r->imu.yaw_rate))
        cause = CAUSE_WIRING;
    /* A robot whose battery is switched off falls or stalls first, but that is not the cause. */
    return cause && r->battery.off_ticks ? CAUSE_BATTERY_OFF : cause;
}

static uint8_t take_over(const Robot *r, bool late)
{
    uint8_t breach = envelope_breach(&r->config, &r->estimator.pose);
    return breach ? breach : late && r->driver == BY_HOST ? CAUSE_LATE : r->battery.level;
}

void modes_tick(Robot *r)
{
    const Estimator *e = &r->estimator;
    lasted(&r->boot_ticks, true, TICKS(3.0f));
    bool late = lasted(&r->command_ticks, true, COMMAND_TIMEOUT_US / TICK_US);
    bool host_lost = lasted(&r->host_ticks, !r->alone, r->config.host_timeout_ticks);

    uint8_t cause;
    if (!balancing(r)) {
        if (e->still && e->age > 0.5f && beyond(e->imu_tilt, LYING_RAD))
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
    } else if (r->alone) {
        bool calm = !beyond(e->pose.x, 0.15f) && !beyond(e->pose.speed, 0.25f);
        if (lasted(&r->calm_ticks, calm, TICKS(0.5f)))
            enter_host(r, BY_POLICY);
    }
}
