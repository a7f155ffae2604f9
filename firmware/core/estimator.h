/* Tilt, position and heading from the IMU and the wheels. */
#ifndef ESTIMATOR_H
#define ESTIMATOR_H

#include "envelope.h"
#include "imu.h"
#include "wheel.h"

/* The most used fields come first, because an AVR reaches the first 64 bytes of a struct most cheaply. */
typedef struct {
    Pose pose;
    float balance_point; /* rad: the IMU's tilt at which the robot balances */
    float imu_tilt;
    float age;                       /* s of evidence behind the tilt and the bias */
    float off_course;                /* rad to the left of where hold steers, by the wheels */
    float turned, body_turned;       /* rad in the last tick, by the wheels and by the gyro */
    float slip;                      /* m/s that the wheels gained lately and the body did not */
    float climb;                     /* m/s that the body gained upwards lately */
    float speed_change, rate_change; /* in the last tick */
    float gyro_ahead;                /* rad by which the gyro has lately turned farther than the wheels */
    float pitch_rolled;              /* m that the last tick's pitching adds to each encoder's count */
    float weight;                    /* what the accelerometer takes for 1 g */
    float level, sideways;           /* smoothed specific force up and to the left, in g */
    float tremble;                   /* rad/s of quick pitching, while it waits */
    float pitch_bias, yaw_bias;
    float slow_rate, steady_rate;
    bool still;
} Estimator;

void estimator_update(Estimator *e, const Config *config, const Imu *imu, const Wheel wheels[2], bool rolling);

/* Call each tick once the robot stands by itself. Until then x is the distance rolled, and y and the heading are 0. */
void estimator_track_turns(Estimator *e, const Config *config);

/* Whether the body is going up faster than noise or a ridge can explain. */
bool estimator_rises(const Estimator *e, const Config *config);

#endif
