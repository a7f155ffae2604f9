/* What the device reports in each period. */
#ifndef TELEMETRY_H
#define TELEMETRY_H

#include "robot.h"

void telemetry_send_raw(Robot *robot, const Sample *sample);
void telemetry_send(Robot *robot);

#endif
