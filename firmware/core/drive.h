/* From force to duty. Twin: sim/drive.py. */
#ifndef DRIVE_H
#define DRIVE_H

#include "maths.h"

int16_t force_to_duty(const Config *config, float force, float speed, float tilt_rate, float battery_v);

/* A share is the part of the battery's voltage that really reaches a motor, from -1 to 1. */
int16_t share_to_duty(const Config *config, float share);
float duty_to_share(const Config *config, int16_t duty);

int16_t slew(int16_t wanted, int16_t before);

#endif
