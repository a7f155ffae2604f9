#include "maths.h"

#define SIGN 0x80000000

/* Floats of one sign order as their bits do, and without a floating-point unit that is far cheaper. */
bool beyond(float value, float bound)
{
    return (bits_of(value) & ~SIGN) > (bits_of(bound) & ~SIGN);
}

float clip(float value, float bound)
{
    return beyond(value, bound) ? copysignf(bound, value) : value;
}

int16_t rounded(float value)
{
    value = clip(value, INT16_MAX);
    return (int16_t)(value + copysignf(0.5f, value));
}

int16_t clip_int(int16_t value, int16_t bound)
{
    return value > bound ? bound : value < -bound ? (int16_t)-bound : value;
}

void low_pass(float *filtered, float input, float share)
{
    *filtered += (input - *filtered) * share;
}

bool debounce(uint16_t *count, bool condition, uint16_t ticks)
{
    if (!condition)
        *count = 0;
    else if (*count < ticks)
        ++*count;
    return condition && *count >= ticks;
}
