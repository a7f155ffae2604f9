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
    float rolled;           /* m in this trial turn */
    float speed;            /* its mean in the last one */
    uint16_t turns_against; /* in a row, in which it went against its drive */
} WheelWatch;

typedef struct {
    uint8_t stage;
    uint8_t last_turn;       /* its TurnResult */
    uint8_t turn_ticks;      /* since this one began */
    uint8_t leans;           /* towards a home that it did not reach */
    uint16_t ticks;          /* spent held, or near home */
    uint16_t contrary_ticks; /* for which the body has gone one way and the encoders the other */
    uint16_t lean_ticks;     /* for which it has leaned towards this home */
    float stood_at;          /* m from home */
    float driven;            /* both motors' shares together, smoothed as their speed is */
    float wheels_turn, body_turn; /* rad lately, once it is free */
    WheelWatch wheels[2];
} Start;

void start_begin(Start *start, Turn *turn, Estimator *e);

/* Call each tick until the stage is ready. Returns CAUSE_NONE, or why the motors must stop. */
uint8_t start_update(Start *start, Turn *turn, const Config *config, Estimator *e, const Wheel wheels[2]);

/* While it is held: the most voltage, as a share, that keeps wheels in the air under 30% of their top speed. */
float start_share_max(const Start *start, const Config *config, const Estimator *e, const Wheel wheels[2]);

#endif
