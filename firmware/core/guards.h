/* The cut-offs that watch the robot's motion: fall, lift, stall and wrong wiring. */
#ifndef GUARDS_H
#define GUARDS_H

#include "estimator.h"

typedef struct {
    int16_t offset;       /* edges from where it was last seen to move */
    int16_t other_offset; /* how far the other wheel has gone since */
    float effort;         /* its smoothed share of the voltage since then */
} StallWatch;

typedef struct {
    StallWatch stalls[2];
    uint16_t slip_ticks, racing_ticks;
} Guards;

/* Call each tick while balancing. Returns CAUSE_NONE, or why the motors must stop. */
uint8_t guards_check(Guards *guards, const Config *config, const Estimator *e, const Wheel wheels[2], bool starting);

#endif
