/* The I2C controller, with an MPU-6050 behind it that reads from the world. */
#include <math.h>
#include <string.h>

#include "emulator.h"

enum { TWBR = 0xB8, TWSR, TWDR = 0xBB, TWCR };
enum { TWEN = 1 << 2, TWSTO = 1 << 4, TWSTA = 1 << 5, TWEA = 1 << 6, TWINT = 1 << 7 };
enum { GYRO_RANGE = 0x1B, ACCEL_RANGE, DATA = 0x3B, POWER = 0x6B, WHO_AM_I = 0x75, ASLEEP = 0x40 };

static bool bus_stuck(const Chip *chip)
{
    return chip->wires->imu == IMU_BUS_STUCK || chip->wires->imu == IMU_BUS_DEAD;
}

static void put(uint8_t *at, double value)
{
    int16_t counts = (int16_t)lround(fmax(fmin(value, INT16_MAX), INT16_MIN));
    at[0] = (uint8_t)(counts >> 8);
    at[1] = (uint8_t)counts;
}

static void measure(Chip *chip)
{
    uint8_t *registers = chip->mpu.registers;
    for (int i = 0; i < 3 && !(registers[POWER] & ASLEEP); i++) {
        put(registers + DATA + 2 * i, chip->wires->accel_g[i] * (16384 >> (registers[ACCEL_RANGE] >> 3 & 3)));
        put(registers + DATA + 8 + 2 * i, chip->wires->gyro_dps[i] * 131 / (1 << (registers[GYRO_RANGE] >> 3 & 3)));
    }
    Meters *meters = chip->meters;
    int64_t period = (int64_t)(chip->avr->cycle - chip->mpu.read_at);
    if (chip->mpu.read_at && (period < meters->tick_cycles_min || !meters->tick_cycles_min))
        meters->tick_cycles_min = period;
    if (chip->mpu.read_at && period > meters->tick_cycles_max)
        meters->tick_cycles_max = period;
    chip->mpu.read_at = chip->avr->cycle;
}

/* Moves one byte, and returns the controller's status after it. */
static uint8_t transfer(Chip *chip, uint8_t control)
{
    uint8_t *data = &chip->avr->data[TWDR];
    switch (chip->mpu.phase) {
    case BUS_ADDRESS:
        if (*data >> 1 != chip->meters->imu_address || chip->wires->imu == IMU_ABSENT)
            return *data & 1 ? 0x48 : 0x20;
        chip->mpu.phase = *data & 1 ? BUS_READING : BUS_POINTER;
        return *data & 1 ? 0x40 : 0x18;
    case BUS_POINTER:
        chip->mpu.pointer = *data & 127;
        chip->mpu.phase = BUS_WRITING;
        if (chip->mpu.pointer == DATA)
            measure(chip);
        return 0x28;
    case BUS_WRITING:
        chip->mpu.registers[chip->mpu.pointer++ & 127] = *data;
        return 0x28;
    case BUS_READING:
        *data = chip->mpu.registers[chip->mpu.pointer++ & 127];
        return control & TWEA ? 0x50 : 0x58;
    default:
        return 0; /* a bus error */
    }
}

static avr_cycle_count_t finish(avr_t *avr, avr_cycle_count_t when, void *param)
{
    (void)when;
    avr->data[TWSR] = ((Chip *)param)->mpu.status;
    avr->data[TWCR] = avr->data[TWCR] & TWSTO ? avr->data[TWCR] & (uint8_t)~TWSTO : avr->data[TWCR] | TWINT;
    return 0;
}

static void write_control(avr_t *avr, avr_io_addr_t address, uint8_t control, void *param)
{
    Chip *chip = param;
    avr->data[address] = control & (uint8_t)~TWINT;
    avr_cycle_timer_cancel(avr, finish, chip);
    if (!(control & TWEN))
        chip->mpu.phase = BUS_IDLE;
    if (!(control & TWEN) || !(control & TWINT) || bus_stuck(chip))
        return;
    if (control & TWSTO) {
        chip->mpu.status = 0xF8;
        chip->mpu.phase = BUS_IDLE;
    } else if (control & TWSTA) {
        chip->mpu.status = chip->mpu.phase == BUS_IDLE ? 0x08 : 0x10;
        chip->mpu.phase = BUS_ADDRESS;
    } else {
        chip->mpu.status = transfer(chip, control);
    }
    unsigned clocks = control & (TWSTO | TWSTA) ? 1 : 9;
    avr_cycle_timer_register(avr, clocks * (16u + 2u * avr->data[TWBR]), finish, chip);
}

void mpu_attach(Chip *chip)
{
    hook_write(chip, TWCR, write_control);
    hook_write(chip, TWDR, NULL);
    hook_write(chip, TWSR, NULL);
    hook_read(chip, TWDR, NULL);
    mpu_power_up(chip);
}

void mpu_power_up(Chip *chip)
{
    memset(chip->mpu.registers, 0, sizeof chip->mpu.registers);
    chip->mpu.registers[POWER] = ASLEEP;
    chip->mpu.registers[WHO_AM_I] = 0x68;
}

void mpu_step(Chip *chip)
{
    if (chip->wires->imu == IMU_ABSENT)
        mpu_power_up(chip);
    pins_drive(chip, SDA, !bus_stuck(chip));
}

/* A device that holds SDA low in mid-byte lets go once the rest of the byte is clocked out. */
void mpu_watch_clock(Chip *chip)
{
    bool low = pins_is_output(chip, SCL);
    if (chip->mpu.scl_low && !low && ++chip->mpu.clocks == 7) {
        chip->mpu.clocks = 0;
        chip->wires->imu = IMU_WORKING;
        pins_drive(chip, SDA, true);
    }
    chip->mpu.scl_low = low;
}
