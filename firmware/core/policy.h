/* The stored policy: a fixed-point network in one checksummed block. hil/policy/fixed_point.py writes it. */
#ifndef POLICY_H
#define POLICY_H

#include "board.h"
#include "maths.h"

typedef struct {
    int16_t action[2]; /* the latest, within POLICY_ONE */
} Memory;

/* The block's head. Its crc is 0 unless the block is whole and made for this firmware and these pins. */
void policy_open(const Robot *robot, uint32_t pin_hash, Stored *head);

void policy_read_config(const Robot *robot, void *config);

void policy_reset(Memory *memory);

/* Leaves its result in memory->action. */
void policy_step(const Robot *robot, Memory *memory, const int16_t inputs[INPUT_COUNT]);

#endif
