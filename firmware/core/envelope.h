/* The states in which the host may drive. Twin: sim/model/limits.py. */
#ifndef ENVELOPE_H
#define ENVELOPE_H

#include "maths.h"

typedef struct {
    float x;         /* m ahead of home, as the robot now faces */
    float speed;     /* m/s */
    float tilt;      /* rad from the balance point, positive leaning forward */
    float tilt_rate; /* rad/s */
    float y;         /* m to the left of home */
    float heading;   /* rad to the left */
    float turn_rate; /* rad/s */
} Pose;

/* CAUSE_NONE, or the bound that the pose is beyond. */
uint8_t envelope_breach(const Config *config, const Pose *pose);

#endif
