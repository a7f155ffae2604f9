#include "drive.h"

int16_t force_to_duty(const Config *c, float force, float speed, float tilt_rate, float battery_v)
{
    float rim_speed = speed - c->radius * tilt_rate;
    float volts = battery_v > 1 ? battery_v : 1;
    float friction = c->friction * clip(rim_speed * (1 / FRICTION_RAMP_M_S), 1);
    return share_to_duty(c, (force + c->back_emf * rim_speed + friction) / (c->force_per_volt * volts));
}

int16_t share_to_duty(const Config *c, float share)
{
    float size = fabsf(clip(share, 1));
    if (size < 0.5f / DUTY_MAX)
        return 0;
    int16_t duty = clip_int(rounded((c->dead_band + (1 - c->dead_band) * size) * DUTY_MAX), DUTY_MAX);
    return share > 0 ? duty : (int16_t)-duty;
}

float duty_to_share(const Config *c, int16_t duty)
{
    float size = (duty < 0 ? -duty : duty) * (1.0f / DUTY_MAX) - c->dead_band;
    if (size <= 0)
        return 0;
    return clip((duty < 0 ? -size : size) / (1 - c->dead_band), 1);
}

int16_t slew(int16_t wanted, int16_t before)
{
    return before + clip_int(wanted - before, DUTY_SLEW);
}
