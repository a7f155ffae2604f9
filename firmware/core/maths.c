#include "maths.h"

float clip(float value, float bound)
{
    if (fabsf(value) <= bound)
        return value;
    return value > 0 ? bound : value < 0 ? -bound : 0;
}

bool beyond(float value, float bound)
{
    return fabsf(value) > bound;
}

int16_t rounded(float value)
{
    value = clip(value, INT16_MAX);
    return (int16_t)(value + (value < 0 ? -0.5f : 0.5f));
}

int16_t clip_int(int16_t value, int16_t bound)
{
    return value > bound ? bound : value < -bound ? (int16_t)-bound : value;
}

void follow(float *filtered, float input, float share)
{
    *filtered += (input - *filtered) * share;
}

bool lasted(uint16_t *count, bool condition, uint16_t ticks)
{
    if (!condition)
        *count = 0;
    else if (*count < ticks)
        ++*count;
    return condition && *count >= ticks;
}
