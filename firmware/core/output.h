/* From the duties in force to the motors: steering, the limits of a start, the wiring and the slew limit. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "robot.h"

void output_update(Robot *robot);

#endif
