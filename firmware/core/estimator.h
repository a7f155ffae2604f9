/* Tilt, position and heading from the IMU and the wheels. */
#ifndef ESTIMATOR_H
#define ESTIMATOR_H

#include "envelope.h"
#include "imu.h"
#include "wheel.h"

typedef struct {
    Pose pose;
    float balance_point; /* rad: the IMU's tilt at which the robot balances */
    float imu_tilt;
    float speed_change, rate_change; /* in the last tick */
    float heading;                   /* rad to the left, by the wheels */
    float turned, body_turned;       /* its change in the last tick, and the gyro's */
    float pitch_rolled;              /* m that the last tick's pitching adds to each encoder's count */
    float slip;                      /* m/s that the wheels gained lately and the body did not */
    float climb;                     /* m/s that the body gained upwards lately */
    float weight;                    /* what the accelerometer takes for 1 g */
    float level, sideways;           /* smoothed specific force up and to the left, in g */
    float tremble;                   /* rad/s of quick pitching, while it waits */
    float pitch_bias, yaw_bias;
    float slow_rate, steady_rate;
    float age; /* s of evidence behind the tilt and the bias */
    bool still;
} Estimator;

void estimator_update(Estimator *e, const Config *config, const Imu *imu, const Wheel wheels[2], bool rolling);

/* Whether the body is going up faster than noise or a ridge can explain. */
bool estimator_rises(const Estimator *e, const Config *config);

#endif
