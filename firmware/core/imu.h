/* Raw IMU counts to SI values in the robot's axes, with spikes removed and a dead sensor noticed. */
#ifndef IMU_H
#define IMU_H

#include "board.h"
#include "maths.h"

typedef struct {
    float forward, left, up; /* specific force in g */
    float pitch_rate;        /* rad/s, with the gyro's bias */
    float yaw_rate;          /* rad/s to the left, with the gyro's bias */
    bool dead;
    uint8_t doubted[6]; /* samples set aside in a row */
    uint16_t silent_ticks;
    int16_t raw[6];
    int16_t trusted[6];
} Imu;

void imu_update(Imu *imu, const Config *config, const Sample *sample);

#endif
