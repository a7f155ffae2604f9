/* Start-up, the watchdog, and the one loop that calls the core. */
#include <avr/sleep.h>
#include <avr/wdt.h>

#include "chip.h"
#include "i2c.h"
#include "motors.h"
#include "mpu.h"
#include "robot.h"

/* From these times until the tick, no frame and no piece of the policy's step begins, so that it stays on time. */
#define FRAMES_UNTIL_US 4500
#define THINKING_UNTIL_US 4620 /* the longest piece takes 510 us with the wheels racing */

static Robot robot;

/* Runs before even the variables are set up. GPIOR0 notes a watchdog restart. */
__attribute__((naked, used, section(".init3"))) static void first(void)
{
    motor_pins_start();
    if (MCUSR & _BV(WDRF))
        GPIOR0 = 1;
    MCUSR = 0;
    wdt_disable();
}

/* The old Nano bootloader never gets out of a watchdog reset, so the first time-out restarts the
 * program without one. The real reset follows only if even this cannot run. */
ISR(WDT_vect, ISR_NAKED)
{
    __asm__ volatile("ldi r16, 1\n\tout %0, r16\n\tjmp 0" ::"I"(_SFR_IO_ADDR(GPIOR0)));
}

static void watchdog_start(void)
{
    wdt_enable(WDTO_30MS);
    WDTCSR |= _BV(WDIE);
    wdt_reset();
}

/* Returns the millivolts of the conversion that the last call began. */
static uint16_t battery_read(void)
{
    if (PIN_BATTERY == NO_PIN)
        return 0;
    uint16_t counts = ADC;
    ADMUX = _BV(REFS0) | ((PIN_BATTERY - 14) & 7);
    ADCSRA = _BV(ADEN) | _BV(ADSC) | 7;
    return counts * 5 - counts * 15 / 128; /* 5000 / 1024, within 16 bits */
}

OUT_OF_LINE static void tick(void)
{
    Sample sample;
    encoders_read(&sample);
    mpu_read(&sample);
    sample.battery_mv = battery_read();
    robot_tick(&robot, &sample);
    if (RADIO_BAUD && links_tick(&robot))
        uart_start();
    wdt_reset();
}

OUT_OF_LINE static void start(void)
{
    robot_init(&robot, &(Identity){.pin_hash = PIN_HASH, .image_id = IMAGE_ID, .store_bytes = STORE_BYTES,
                                   .board = BOARD_NUMBER, .watchdog_reset = GPIOR0 != 0});
    if (RADIO_BAUD)
        links_start(&robot);
    battery_read();
    i2c_restart();
    pwm_start();
    encoders_start();
    uart_start();
    clock_start();
    watchdog_start();
    sleep_enable();
}

__attribute__((OS_main)) int main(void)
{
    start();
    for (bool thinking = false;;) {
        cli();
        uint16_t since_tick_us = clock_since_tick_us();
        if (clock_tick_due()) {
            sei();
            tick();
            thinking = true;
        } else if (uart_waiting() && since_tick_us < FRAMES_UNTIL_US) {
            sei();
            uint8_t byte = uart_take();
            if (robot_receive(&robot, byte, since_tick_us) && RADIO_BAUD)
                links_heard();
            if (byte) /* only the end of a frame changes anything */
                continue;
        } else if (thinking && since_tick_us < THINKING_UNTIL_US) {
            sei();
            if ((thinking = robot_think(&robot, since_tick_us)))
                continue;
        } else {
            sei(); /* takes effect after the next instruction, so no wake-up is missed */
            sleep_cpu();
            continue;
        }
        motors_set(&robot.motors);
    }
}
