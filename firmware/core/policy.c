#include "policy.h"

#include <string.h>

#define TABLE_AT (sizeof(Stored) + sizeof(Config))
#define LAYERS_AT (TABLE_AT + 2 * (TANH_STEPS + 1))

/* Inlined into their caller with its large buffers, the inner loops run out of an AVR's registers. */
#ifdef __GNUC__
#define OUT_OF_LINE __attribute__((noinline))
#else
#define OUT_OF_LINE
#endif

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

OUT_OF_LINE static uint32_t weighted_sum(const Robot *robot, uint16_t at, const int16_t *inputs, uint8_t count)
{
    uint32_t sum = board_stored(robot, at) | (uint32_t)board_stored(robot, at + 2) << 16;
    for (at += 4; count; count--, at += 2)
        sum += (uint32_t)((int32_t)(int16_t)board_stored(robot, at) * *inputs++);
    return sum;
}

OUT_OF_LINE static int16_t neuron(const Robot *robot, const StoredLayer *layer, uint16_t at, const int16_t *inputs)
{
    int32_t scaled = (int32_t)weighted_sum(robot, at, inputs, layer->inputs);
    uint8_t shift = layer->shift & 31;
    for (; shift >= 8; shift -= 8) /* an AVR moves whole bytes at once, and bits one at a time */
        scaled >>= 8;
    scaled >>= shift;
    int16_t value = scaled > INT16_MAX ? INT16_MAX : scaled < -INT16_MAX ? -INT16_MAX : (int16_t)scaled;
    if (layer->activation == ACTIVATION_TANH)
        return hyperbolic_tangent(robot, value);
    return layer->activation == ACTIVATION_RELU && value < 0 ? 0 : value;
}

void policy_reset(Memory *memory)
{
    *memory = (Memory){0};
}

void policy_step(const Robot *robot, Memory *memory, const int16_t o[INPUT_COUNT])
{
    int16_t buffers[2][POLICY_WIDTH] = {{o[0], o[1], o[2], o[3]}};
    int16_t *inputs = buffers[0], *outputs = buffers[1];
    uint16_t end = board_stored(robot, sizeof(uint32_t));
    for (uint16_t at = LAYERS_AT; at < end;) {
        StoredLayer layer;
        read_words(robot, at, &layer, sizeof layer);
        at += sizeof layer;
        if (layer.inputs > POLICY_WIDTH || layer.outputs > POLICY_WIDTH)
            return;
        for (uint8_t i = 0; i < layer.outputs && at + 4 + 2 * layer.inputs <= end; i++) {
            outputs[i] = neuron(robot, &layer, at, inputs);
            at += 4 + 2 * layer.inputs;
        }
        int16_t *used = inputs;
        inputs = outputs;
        outputs = used;
    }
    memory->action[0] = clip_int(inputs[0], POLICY_ONE);
}
