/* The cut-offs that watch the robot's motion: fall, lift, stall and wrong wiring. */
#ifndef GUARDS_H
#define GUARDS_H

#include "estimator.h"

typedef struct {
    int16_t offset; /* edges from where the wheel was last seen to move */
    uint16_t ticks; /* since then */
    float effort;   /* its smoothed share of the voltage since then */
} StallWatch;

typedef struct {
    StallWatch stalls[2];
    bool nudge_right;
    float expected[2];  /* each wheel's speed by a model, as a share of the top speed */
    float agreement[3]; /* the sum of that times its edges */
    float wheel_turn, gyro_turn; /* the last half second's change of heading, by either */
    uint16_t slip_ticks, racing_ticks, climb_ticks;
} Guards;

/* Call each tick while balancing. Returns CAUSE_NONE, or why the motors must stop. */
uint8_t guards_check(Guards *guards, const Config *config, const Estimator *e, const Wheel wheels[2]);

/* Call each tick while the robot starts. */
bool guards_miswired(Guards *guards, const Config *config, const Estimator *e, const Wheel wheels[2], float yaw_rate);

/* A wheel that has not moved for a while may be resting or stuck. To find out, this replaces the steering
 * by a turn that grows until the wheel moves. Turning does not disturb the balance. */
float guards_nudge(Guards *guards, float steering);

#endif
