/* Whether motors, encoders and gyro are connected as the profile says, judged while the robot starts. */
#ifndef WIRING_H
#define WIRING_H

#include "turn.h"

typedef struct {
    float rolled;           /* m in this trial turn */
    float speed;            /* its mean in the last one */
    uint16_t turns_against; /* in a row, in which it went against its drive */
} WheelWatch;

typedef struct {
    uint8_t last_turn;            /* its TurnResult */
    uint8_t turn_ticks;           /* since this one began */
    uint16_t contrary_ticks;      /* for which the motors have driven one way and the encoders counted the other */
    float driven;                 /* both motors' shares together, smoothed as their speed is */
    float wheels_turn, body_turn; /* rad lately */
    WheelWatch wheels[2];
} Wiring;

/* Call each tick of the wiggle, with what turn_update has just returned. */
bool wiring_wiggles_wrongly(Wiring *wiring, const Config *config, const Estimator *e, const Wheel wheels[2],
                            const Turn *turn, TurnResult result);

/* Call each tick after it, until the robot is ready. */
bool wiring_steers_backward(Wiring *wiring, const Config *config, const Estimator *e);

#endif
