/* The ATmega328P board. `hil flash` generates pins.h from the profile: D0 to D13 are 0 to 13, A0 to A7
 * are 14 to 21, and an absent pin is NO_PIN. With constant pins, each helper is one instruction. */
#ifndef CHIP_H
#define CHIP_H

#include <avr/interrupt.h>
#include <avr/io.h>

#include "board.h"
#include "messages.h"

#define NO_PIN 255
#include "pins.h"

#define INLINE static inline __attribute__((always_inline))
#define BY_PORT(pin, d, b, c) (*((pin) < 8 ? &d : (pin) < 14 ? &b : &c))
#define PIN_MASK(pin) ((uint8_t)(1 << (((pin) < 14 ? (pin) : (pin) - 14) & 7)))

INLINE void pin_write(uint8_t pin, bool high)
{
    if (pin == NO_PIN)
        return;
    if (high)
        BY_PORT(pin, PORTD, PORTB, PORTC) |= PIN_MASK(pin);
    else
        BY_PORT(pin, PORTD, PORTB, PORTC) &= (uint8_t)~PIN_MASK(pin);
}

INLINE void pin_output(uint8_t pin, bool output)
{
    if (pin == NO_PIN)
        return;
    if (output)
        BY_PORT(pin, DDRD, DDRB, DDRC) |= PIN_MASK(pin);
    else
        BY_PORT(pin, DDRD, DDRB, DDRC) &= (uint8_t)~PIN_MASK(pin);
}

INLINE bool pin_read(uint8_t pin)
{
    return BY_PORT(pin, PIND, PINB, PINC) & PIN_MASK(pin);
}

#define TIMER_OF(pin) ((pin) == 5 || (pin) == 6 ? 0 : (pin) == 9 || (pin) == 10 ? 1 : 2)
#define PWM_USES(timer) (TIMER_OF(PIN_LEFT_PWM) == (timer) || TIMER_OF(PIN_RIGHT_PWM) == (timer))

void motors_off(void);
void motors_start(void);
void motors_set(const Motors *motors);

void clock_start(void);
bool clock_tick_due(void); /* true once for each tick */
uint16_t clock_since_tick_us(void);

void uart_start(void);
bool uart_waiting(void);
uint8_t uart_take(void);

void encoders_start(void);
void encoders_read(Sample *sample);

#endif
