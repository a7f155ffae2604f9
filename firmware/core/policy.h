/* The stored policy: a fixed-point network in one checksummed block. hil/policy/fixed_point.py writes it. */
#ifndef POLICY_H
#define POLICY_H

#include "board.h"
#include "maths.h"

/* The block's head. Its crc is 0 unless the block is whole and made for this firmware and these pins. */
void policy_open(const Robot *robot, uint32_t pin_hash, Stored *head);

void policy_read_config(const Robot *robot, void *config);

/* Newtons, within FORCE_MAX. */
float policy_force(const Robot *robot, const Probe *observation);

#endif
