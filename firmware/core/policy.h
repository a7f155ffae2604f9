/* The stored policy: memory and a network in one checksummed block, which hil/policy/fixed_point writes. */
#ifndef POLICY_H
#define POLICY_H

#include "board.h"
#include "maths.h"

typedef struct {
    int16_t action[2]; /* the latest, within POLICY_ONE */
    bool started;
    uint32_t states[POLICY_TERMS]; /* signed, with 16 bits of fraction */
} Memory;

/* The block's head. Its crc is 0 unless the block is whole and made for this firmware and these pins. */
void policy_open(const Robot *robot, const BoardInfo *info, Stored *head);

void policy_read_config(const Robot *robot, void *config);

void policy_reset(Memory *memory);

/* Leaves its result in memory->action. */
void policy_step(const Robot *robot, const Stored *head, Memory *memory, const int16_t inputs[INPUT_COUNT]);

#endif
