#include "envelope.h"

uint8_t envelope_breach(const Config *c, const Pose *p)
{
    if (beyond(p->tilt + TILT_BRAKING * p->tilt_rate * fabsf(p->tilt_rate), c->tilt_max))
        return CAUSE_TILT;
    if (beyond(p->speed, c->speed_max))
        return CAUSE_SPEED;
    float stop = p->x + STOPPING_S * p->speed;
    if (beyond(stop * stop + p->y * p->y, c->travel_max * c->travel_max))
        return CAUSE_TRAVEL;
    if (beyond(p->tilt + c->rate_weight * p->tilt_rate + c->speed_weight * p->speed, c->lean_max))
        return CAUSE_ENVELOPE;
    if (beyond(p->turn_rate, c->turn_max))
        return CAUSE_SPIN;
    return beyond(p->heading, TWIST_RAD) ? CAUSE_TWIST : CAUSE_NONE;
}
