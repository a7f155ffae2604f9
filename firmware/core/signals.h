/* The signals of sim/tasks/signals.py, in their counts. */
#ifndef SIGNALS_H
#define SIGNALS_H

#include "robot.h"

void signals_read(const Robot *robot, int16_t counts[SIGNAL_COUNT]);

#endif
