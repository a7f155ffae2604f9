#include "policy.h"

#include <string.h>

#define TABLE_AT (sizeof(Stored) + sizeof(Config))
#define LAYERS_AT (TABLE_AT + 2 * (TANH_STEPS + 1))

static void read_words(const Robot *robot, uint16_t at, void *to, uint8_t size)
{
    for (uint8_t i = 0; i < size; i += 2) {
        uint16_t word = board_stored(robot, at + i);
        memcpy((uint8_t *)to + i, &word, 2);
    }
}

static uint32_t crc32(const Robot *robot, uint16_t from, uint16_t to)
{
    uint32_t crc = UINT32_MAX;
    for (uint16_t at = from; at < to; at += 2) {
        crc ^= board_stored(robot, at);
        for (uint8_t bit = 0; bit < 16; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xEDB88320 : crc >> 1;
    }
    return ~crc;
}

void policy_open(const Robot *robot, uint32_t pin_hash, Stored *head)
{
    read_words(robot, 0, head, sizeof *head);
    if (head->version != PROTOCOL_VERSION || head->pin_hash != pin_hash || head->length > STORE_BYTES ||
        head->crc != crc32(robot, sizeof head->crc, head->length))
        head->crc = 0;
}

void policy_read_config(const Robot *robot, void *config)
{
    read_words(robot, sizeof(Stored), config, sizeof(Config));
}

/* The table covers 0 to 8, which is all that an int16_t holds with POLICY_ONE for 1. */
static int16_t hyperbolic_tangent(const Robot *robot, int16_t value)
{
    uint16_t size = (uint16_t)(value < 0 ? -value : value);
    uint16_t at = TABLE_AT + 2 * (size >> 8);
    uint16_t low = board_stored(robot, at);
    uint16_t rise = board_stored(robot, at + 2) - low;
    int16_t result = (int16_t)(low + (uint16_t)((uint32_t)rise * (uint8_t)size >> 8));
    return value < 0 ? (int16_t)-result : result;
}

static int16_t neuron(const Robot *robot, const Layer *layer, uint16_t at, const int16_t *inputs)
{
    uint32_t sum = board_stored(robot, at) | (uint32_t)board_stored(robot, at + 2) << 16;
    at += 4;
    for (uint8_t i = layer->inputs; i; i--, at += 2)
        sum += (uint32_t)((int32_t)(int16_t)board_stored(robot, at) * *inputs++);
    int32_t scaled = (int32_t)sum >> (layer->shift & 31);
    int16_t value = scaled > INT16_MAX ? INT16_MAX : scaled < -INT16_MAX ? -INT16_MAX : (int16_t)scaled;
    if (layer->activation == ACTIVATION_TANH)
        return hyperbolic_tangent(robot, value);
    return layer->activation == ACTIVATION_RELU && value < 0 ? 0 : value;
}

float policy_force(const Robot *robot, const Probe *o)
{
    int16_t buffers[2][POLICY_WIDTH] = {{o->x, o->speed, o->tilt, o->tilt_rate}};
    int16_t *inputs = buffers[0], *outputs = buffers[1];
    uint16_t end = board_stored(robot, sizeof(uint32_t));
    for (uint16_t at = LAYERS_AT; at < end;) {
        Layer layer;
        read_words(robot, at, &layer, sizeof layer);
        at += sizeof layer;
        if (layer.inputs > POLICY_WIDTH || layer.outputs > POLICY_WIDTH)
            return 0;
        for (uint8_t i = 0; i < layer.outputs && at + 4 + 2 * layer.inputs <= end; i++) {
            outputs[i] = neuron(robot, &layer, at, inputs);
            at += 4 + 2 * layer.inputs;
        }
        int16_t *used = inputs;
        inputs = outputs;
        outputs = used;
    }
    return clip_int(inputs[0], POLICY_ONE) * (FORCE_MAX / POLICY_ONE);
}
