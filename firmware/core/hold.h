/* Balancing by the device itself, and keeping the heading whoever drives. */
#ifndef HOLD_H
#define HOLD_H

#include "estimator.h"

typedef struct {
    uint16_t ticks;      /* since the motors came on, up to a few seconds */
    uint16_t home_ticks; /* of those, spent near home */
    float shortfall;     /* N that the motors give less than asked */
    bool ready;          /* the balance point is learned */
} Hold;

void hold_begin(Hold *hold, Estimator *e, const Config *config);

/* Call each tick in hold mode. It also learns the balance point. */
float hold_force(Hold *hold, Estimator *e, const Config *config);

/* The share of the voltage to add on the right wheel and take from the left. */
float hold_steering(const Hold *hold, Estimator *e);

#endif
