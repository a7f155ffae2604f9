/* The stored policy: memory and a network in one checksummed block, which hil/policy/fixed_point writes. */
#ifndef POLICY_H
#define POLICY_H

#include "board.h"
#include "maths.h"

typedef struct {
    bool started;          /* an earlier step has filled the memory */
    uint8_t terms, layers; /* still to come in this step */
    uint16_t at;           /* where the next one is stored */
    StoredLayer layer;     /* the one in hand, less the outputs that are done */
    int16_t values[POLICY_VALUES]; /* between steps, the first two are the action, within POLICY_ONE */
} Memory;

/* Fills in what the identity says of the policy, if the block is whole and made for this firmware and these pins. */
void policy_open(const Robot *robot, Identity *identity);

void policy_read_head(const Robot *robot, Stored *head);
void policy_read_config(const Robot *robot, void *config);

void policy_reset(Memory *memory);

/* A step takes longer than a small board has between ticks. So begin it, and advance it by a few terms or one unit
 * at a time until that returns false. */
void policy_begin(const Robot *robot, Memory *memory);
bool policy_advance(const Robot *robot, Memory *memory, const int16_t inputs[INPUT_COUNT]);

#endif
