/* The cut-offs that watch the robot's motion: fall, lift and stall. */
#ifndef GUARDS_H
#define GUARDS_H

#include "turn.h"

typedef struct {
    int16_t ahead, behind;  /* edges from its rearmost and its foremost place, since it was last seen to move */
    uint16_t resting_ticks; /* since then */
    uint16_t pressed_ticks; /* for which it has been driven hard without a single edge */
    uint8_t quiet_ticks;    /* since its last edge the way of the nudge */
    uint8_t other_moves;    /* times that the other wheel has been seen to move while this one rests */
    uint8_t nudge;          /* its size */
    bool backward;          /* the way of the nudge */
} StallWatch;

typedef struct {
    StallWatch stalls[2];
    uint8_t slips;          /* trial turns in a row that slipped */
    bool risen;             /* plainly, since the suspicion began */
    uint16_t racing_ticks;
    uint16_t trusted_ticks; /* since the last trial turn */
} Guards;

/* Call each tick while balancing. Each returns CAUSE_NONE, or why the motors must stop. */
uint8_t guards_check(Guards *guards, const Config *config, const Estimator *e, const Wheel wheels[2], bool steers);

/* Whatever looks like a lift only starts a trial turn, and that decides. */
uint8_t guards_check_floor(Guards *guards, Turn *turn, const Config *config, const Estimator *e, const Wheel wheels[2]);

/* A wheel that has not moved for a while may be resting or stuck. To find out, the steering is replaced
 * by this turn, which grows until the wheel moves. It is 0 while both wheels move. */
float guards_nudge(const Guards *guards);

#endif
