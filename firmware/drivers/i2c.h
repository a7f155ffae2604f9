/* The I2C bus, which a board provides for the drivers. No call may wait without bound. */
#ifndef I2C_H
#define I2C_H

#include <stdbool.h>
#include <stdint.h>

/* Each returns false if the device did not answer in time. */
bool i2c_write(uint8_t address, uint8_t reg, uint8_t value);
bool i2c_read(uint8_t address, uint8_t reg, uint8_t *bytes, uint8_t count);
void i2c_restart(void); /* also frees a stuck bus */

#endif
