/* The first moments of hold. The robot may be in a hand, light or firm, in the air, or miswired.
 *
 * It wiggles by trial turns, and assumes nothing until they show the floor and it has rolled away from the hand. */
#ifndef START_H
#define START_H

#include "turn.h"

typedef enum {
    STAGE_HELD,     /* nothing shows a floor yet: it only resists tilting, and its wheels stay slow */
    STAGE_GROUNDED, /* it leans gently towards home, which no hand has to fight */
    STAGE_FREE,     /* it has rolled away, so the hand has gone */
    STAGE_READY,    /* it has stood at home for long enough to know its balance point */
} Stage;

typedef struct {
    uint8_t stage;
    uint8_t last_turn; /* its TurnResult */
    uint16_t ticks;       /* spent held, or near home */
    uint16_t contrary_ticks; /* for which the body has gone one way and the encoders the other */
    float expected[2];    /* each wheel's speed by a model, as a share of the top speed */
    float against[2][2];  /* m that each wheel has rolled against its drive, forward and backward */
} Start;

void start_begin(Start *start, Turn *turn, Estimator *e);

/* Call each tick until the stage is ready. Returns CAUSE_NONE, or why the motors must stop. */
uint8_t start_update(Start *start, Turn *turn, const Config *config, Estimator *e, const Wheel wheels[2]);

/* The most voltage, as a share, that keeps a wheel in the air under 30% of its top speed. */
float start_share_max(const Config *config, const Wheel *wheel);

#endif
