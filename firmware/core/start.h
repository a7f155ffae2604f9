/* The first moments of hold. The robot may be in a hand, light or firm, in the air, or miswired.
 *
 * It wiggles by trial turns, and assumes nothing until they show the floor and it has rolled away from the hand. */
#ifndef START_H
#define START_H

#include "wiring.h"

typedef enum {
    STAGE_HELD,     /* nothing shows a floor yet: it only resists tilting, and its wheels stay slow */
    STAGE_GROUNDED, /* it leans gently towards home, which no hand has to fight */
    STAGE_FREE,     /* it has rolled away, so the hand has gone */
    STAGE_READY,    /* it has stood at home for long enough to know its balance point */
} Stage;

typedef struct {
    uint8_t stage;
    uint8_t last_turn;   /* its TurnResult */
    uint8_t leans;       /* towards a home that it did not reach */
    uint8_t missteers;   /* times that the wheels and the gyro have disagreed once it seemed free */
    uint16_t skid_ticks;
    uint16_t lean_ticks; /* of the latest lean */
    uint16_t ticks;      /* spent held, or near home */
    float stood_at;      /* m from home */
    float held_tilt, held_sideways; /* as the IMU read them when the motors came on */
    Wiring wiring;
} Start;

void start_begin(Start *start, Turn *turn, Estimator *e);

/* Call each tick until the stage is ready. Returns CAUSE_NONE, or why the motors must stop. */
uint8_t start_update(Start *start, Turn *turn, const Config *config, Estimator *e, const Wheel wheels[2]);

/* While it is held: the most voltage, as a share, that keeps wheels in the air under 30% of their top speed. */
float start_share_max(const Start *start, const Config *config, const Estimator *e, const Wheel wheels[2]);

#endif
