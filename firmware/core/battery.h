/* The battery's voltage, and whether it has been too low for longer than a dip. */
#ifndef BATTERY_H
#define BATTERY_H

#include "board.h"
#include "maths.h"

typedef struct {
    float volts;
    uint8_t level; /* CAUSE_NONE, or CAUSE_BATTERY_LOW, _FLAT or _OFF */
    uint16_t low_ticks, flat_ticks, off_ticks;
} Battery;

void battery_update(Battery *battery, const Config *config, const Sample *sample, bool loaded);

#endif
