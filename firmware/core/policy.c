/* Sums are unsigned, so that even a senseless block does nothing undefined. A sound one never overflows. */
#include "policy.h"

#include <stdlib.h>
#include <string.h>

#define HALF 0x8000u /* in 16 bits of fraction */

static uint32_t crc32(const Robot *robot, uint16_t from, uint16_t to)
{
    uint32_t crc = UINT32_MAX;
    for (uint16_t at = from; at < to; at++) {
        uint8_t byte;
        board_read(robot, at, &byte, 1);
        crc ^= byte;
        for (uint8_t bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xEDB88320 : crc >> 1;
    }
    return ~crc;
}

void policy_open(const Robot *robot, const BoardInfo *info, Stored *head)
{
    board_read(robot, 0, head, sizeof *head);
    if (head->version != PROTOCOL_VERSION || head->pin_hash != info->pin_hash || head->length > info->store_bytes ||
        head->crc != crc32(robot, sizeof head->crc, head->length))
        head->crc = 0;
}

void policy_read_config(const Robot *robot, void *config)
{
    board_read(robot, sizeof(Stored), config, sizeof(Config));
}

void policy_reset(Memory *memory)
{
    memset(memory, 0, sizeof *memory);
}

static int16_t whole(uint32_t number)
{
    return (int16_t)(number >> 16);
}

static int16_t element(const int16_t *array, uint8_t index, uint8_t length)
{
    return index < length ? array[index] : 0;
}

/* Twin: _remember of hil/policy/memory.py. */
static int16_t feature(const StoredTerm *term, Memory *memory, const int16_t *inputs, const int16_t *values)
{
    uint8_t operation = term->operation;
    if (operation == OPERATION_OBSERVE)
        return clip_int(element(inputs, term->a, INPUT_COUNT), term->limit);
    if (operation == OPERATION_PAST_ACTION)
        return memory->action[term->a & 1];
    int16_t source = element(values, term->a, POLICY_VALUES);
    if (operation == OPERATION_MAGNITUDE)
        return (int16_t)abs(source);
    uint32_t *state = &memory->states[term->b < POLICY_TERMS ? term->b : 0];
    if (operation == OPERATION_EARLIER) {
        int16_t before = memory->started ? (int16_t)*state : term->weight_a ? source : term->limit;
        *state = (uint16_t)source;
        return before;
    }
    bool filters = operation == OPERATION_FILTER;
    uint32_t sum = filters ? *state : HALF;
    int16_t other = filters ? whole(sum) : element(values, term->b, POLICY_VALUES);
    sum += (uint32_t)term->weight_a * (uint32_t)source + (uint32_t)term->weight_b * (uint32_t)other;
    int16_t value = clip_int(whole(sum), term->limit);
    if (filters)
        *state = (uint32_t)value << 16 | (uint16_t)sum;
    return value;
}

#ifndef BOARD_HAS_WEIGHTED_SUM
int32_t board_weighted_sum(const Robot *robot, uint16_t offset, const int16_t *values, uint8_t count)
{
    uint32_t sum;
    int16_t weights[POLICY_VALUES];
    board_read(robot, offset, &sum, sizeof sum);
    board_read(robot, offset + sizeof sum, weights, 2 * count);
    for (uint8_t i = 0; i < count; i++)
        sum += (uint32_t)((int32_t)weights[i] * values[i] >> 8);
    return (int32_t)sum;
}
#endif

/* A float's bits grow as its logarithm does. So they index a table that is fine near zero and still reaches far. */
OUT_OF_LINE static int16_t activation(const Robot *robot, const StoredLayer *layer, float sum)
{
    uint32_t place = (bits_of(fabsf(sum) + layer->knee) - bits_of(layer->knee)) >> (TABLE_STEP_BITS - 16);
    uint16_t step = (uint16_t)(place >> 16), fraction = (uint16_t)place;
    if (step >= layer->steps) {
        step = layer->steps - 1;
        fraction = UINT16_MAX;
    }
    if (signbit(sum))
        step += layer->steps + 1;
    int16_t ends[2];
    board_read(robot, layer->table_at + 2 * step, ends, sizeof ends);
    return (int16_t)(ends[0] + whole((uint32_t)((int32_t)(int16_t)(ends[1] - ends[0]) * fraction) + HALF));
}

static bool within_values(uint8_t from, uint8_t count)
{
    return from + count <= POLICY_VALUES;
}

/* Returns where the next layer begins. */
OUT_OF_LINE static uint16_t run_layer(const Robot *robot, const StoredLayer *layer, uint16_t at, int16_t *values)
{
    if (!within_values(layer->inputs_at, layer->inputs) || !within_values(layer->gates_at, layer->gates) ||
        !within_values(layer->outputs_at, layer->outputs))
        return at;
    for (uint8_t i = 0; i < layer->outputs; i++) {
        float sum = (float)board_weighted_sum(robot, at, values + layer->inputs_at, layer->inputs);
        at += 4 + 2 * layer->inputs;
        if (layer->gates) {
            sum *= (float)board_weighted_sum(robot, at, values + layer->gates_at, layer->gates);
            at += 4 + 2 * layer->gates;
        }
        values[layer->outputs_at + i] = activation(robot, layer, sum);
    }
    return at;
}

OUT_OF_LINE void policy_step(const Robot *robot, const Stored *head, Memory *memory, const int16_t inputs[INPUT_COUNT])
{
    int16_t values[POLICY_VALUES];
    uint16_t at = sizeof(Stored) + sizeof(Config);
    for (uint8_t i = (uint8_t)head->terms; i; i--, at += sizeof(StoredTerm)) {
        StoredTerm term;
        board_read(robot, at, &term, sizeof term);
        if (term.to < POLICY_VALUES)
            values[term.to] = feature(&term, memory, inputs, values);
    }
    memory->started = true;
    for (uint8_t i = (uint8_t)head->layers; i; i--) {
        StoredLayer layer;
        board_read(robot, at, &layer, sizeof layer);
        at = run_layer(robot, &layer, at + sizeof layer, values);
    }
    memcpy(memory->action, values, sizeof memory->action);
}
