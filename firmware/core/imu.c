#include "imu.h"

#define ACCEL_JUMP (ACCEL_COUNTS_PER_G)
#define GYRO_JUMP (6 * GYRO_COUNTS_PER_RAD_S) /* twice what the lightest robot does in a tick */

/* An axis is 1, 2 or 3 for the IMU's x, y or z, and negative if it points the other way. */
static float along(const int16_t *counts, int8_t axis, int16_t offset, float scale)
{
    return (float)((axis > 0 ? (int32_t)counts[axis - 1] : -(int32_t)counts[-axis - 1]) - offset) * scale;
}

void imu_update(Imu *imu, const Config *c, const Sample *sample)
{
    bool changed = false;
    for (uint8_t i = 0; sample->imu_ok && i < 6; i++) {
        int16_t counts = i < 3 ? sample->accel[i] : sample->gyro[i - 3];
        changed |= counts != imu->raw[i];
        imu->raw[i] = counts;

        /* A jump is believed only when it has lasted for three samples. */
        int32_t jump = (int32_t)counts - imu->trusted[i];
        if ((jump < 0 ? -jump : jump) > (i < 3 ? ACCEL_JUMP : GYRO_JUMP) && imu->doubted[i] < 2) {
            imu->doubted[i]++;
        } else {
            imu->doubted[i] = 0;
            imu->trusted[i] = counts;
        }
    }
    /* A live sensor is never free of noise. A brown-out leaves it asleep, but still answering. */
    imu->dead = debounce(&imu->silent_ticks, !changed, TICKS(0.045f));

    imu->forward = along(imu->trusted, c->forward_axis, c->forward_offset, 1.0f / ACCEL_COUNTS_PER_G);
    imu->left = along(imu->trusted, c->left_axis, c->left_offset, 1.0f / ACCEL_COUNTS_PER_G);
    imu->up = along(imu->trusted, c->up_axis, c->up_offset, 1.0f / ACCEL_COUNTS_PER_G);
    imu->pitch_rate = along(imu->trusted + 3, c->left_axis, 0, 1.0f / GYRO_COUNTS_PER_RAD_S);
    imu->yaw_rate = along(imu->trusted + 3, c->up_axis, 0, 1.0f / GYRO_COUNTS_PER_RAD_S);
}
