#include "signals.h"

void signals_read(const Robot *r, int16_t counts[SIGNAL_COUNT])
{
    const Pose *p = &r->estimator.pose;
    counts[INPUT_X] = rounded(p->x * X_SCALE);
    counts[INPUT_X_DOT] = rounded(p->speed * X_DOT_SCALE);
    counts[INPUT_THETA] = rounded(p->tilt * THETA_SCALE);
    counts[INPUT_THETA_DOT] = rounded(p->tilt_rate * THETA_DOT_SCALE);
    counts[INPUT_Y] = rounded(p->y * Y_SCALE);
    counts[INPUT_HEADING] = rounded(p->heading * HEADING_SCALE);
    counts[INPUT_TURN_RATE] = rounded(p->turn_rate * TURN_RATE_SCALE);
    counts[INPUT_DUTY_LEFT] = r->duty[0];
    counts[INPUT_DUTY_RIGHT] = r->duty[1];
    counts[INPUT_BALANCE_POINT] = rounded(r->estimator.balance_point * BALANCE_POINT_SCALE);
    counts[INPUT_BATTERY_V] = rounded(r->battery.volts * BATTERY_V_SCALE);
}
