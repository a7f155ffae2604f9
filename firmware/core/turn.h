/* The trial turn, which tells whether the wheels are on the floor and wired as the profile says.
 *
 * The wheels are driven against each other, which does not disturb the balance. On the floor the gyro must
 * then feel the turn that the encoders count. No push or vibration can imitate that, or hide it. */
#ifndef TURN_H
#define TURN_H

#include "estimator.h"

typedef enum {
    TURN_PENDING,
    TURN_FOLLOWED, /* the body turned with the wheels */
    TURN_SLIPPED,  /* the wheels turned without it: in the air, or skidding in a firm hand */
    TURN_BODY_WRONG,   /* the wheels turned as asked, and the body the other way */
    TURN_WHEELS_WRONG, /* or the reverse */
    TURN_UNCLEAR,  /* nothing turned, or the body turned too little to tell */
} TurnResult;

typedef struct {
    uint8_t ticks; /* 0 while none runs */
    bool right;
    bool jolted;        /* the body's rate of turn has changed */
    uint8_t edges[2];   /* counted since it began, up to the few that show a motor to have broken away */
    float share;        /* of the voltage */
    float drift;        /* rad by which the wheels were already slipping in each tick */
    float body_before;  /* rad that the body was turning in each tick */
    float wheels, body; /* rad turned in the direction asked for */
} Turn;

/* Turns the other way than last time. Without `share`, it is as gentle as the motors allow. */
void turn_begin(Turn *turn, float share);

/* Call each tick while it runs. */
TurnResult turn_update(Turn *turn, const Config *config, const Estimator *e, const Wheel wheels[2]);

/* The share of the voltage to add on the right wheel and take from the left. */
float turn_steering(const Turn *turn, const Config *config);

#endif
