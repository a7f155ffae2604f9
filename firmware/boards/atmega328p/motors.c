/* Two H-bridges, with PWM above hearing: 20.9 kHz on Timer1, 31.4 kHz on Timer0 and Timer2. */
#include "chip.h"

#define TIMER1_STEP 3 /* counts for each step of duty */

INLINE void pwm_connect(uint8_t pin, bool on)
{
    volatile uint8_t *control = TIMER_OF(pin) == 0 ? &TCCR0A : TIMER_OF(pin) == 1 ? &TCCR1A : &TCCR2A;
    uint8_t bit = pin == 6 || pin == 9 || pin == 11 ? _BV(COM0A1) : _BV(COM0B1); /* alike on all timers */
    *control = on ? *control | bit : *control & (uint8_t)~bit;
}

INLINE void pwm_write(uint8_t pin, uint8_t duty)
{
    if (TIMER_OF(pin) == 1)
        *(pin == 9 ? &OCR1A : &OCR1B) = duty ? duty * TIMER1_STEP - 1 : 0;
    else
        *(pin == 6 ? &OCR0A : pin == 5 ? &OCR0B : pin == 11 ? &OCR2A : &OCR2B) = duty;
}

INLINE void hold_low(uint8_t pin)
{
    pin_write(pin, false);
    pin_output(pin, true);
}

INLINE void bridge_off(uint8_t pwm, uint8_t in1, uint8_t in2)
{
    pwm_connect(pwm, false);
    pwm_write(pwm, 0);
    hold_low(pwm);
    hold_low(in1);
    hold_low(in2);
}

INLINE void bridge_drive(uint8_t pwm, uint8_t in1, uint8_t in2, int16_t duty)
{
    pin_write(in1, duty >= 0);
    pin_write(in2, duty < 0);
    pwm_write(pwm, (uint8_t)(duty < 0 ? -duty : duty));
    pwm_connect(pwm, true);
}

__attribute__((noinline)) void motors_off(void)
{
    hold_low(PIN_STANDBY);
    bridge_off(PIN_LEFT_PWM, PIN_LEFT_IN1, PIN_LEFT_IN2);
    bridge_off(PIN_RIGHT_PWM, PIN_RIGHT_IN1, PIN_RIGHT_IN2);
}

void motors_start(void)
{
    if (PWM_USES(0)) { /* phase-correct */
        TCCR0A = _BV(WGM00);
        TCCR0B = _BV(CS00);
    }
    if (PWM_USES(1)) { /* fast, up to ICR1 */
        ICR1 = DUTY_MAX * TIMER1_STEP - 1;
        TCCR1A = _BV(WGM11);
        TCCR1B = _BV(WGM13) | _BV(WGM12) | _BV(CS10);
    }
    if (PWM_USES(2)) {
        TCCR2A = _BV(WGM20);
        TCCR2B = _BV(CS20);
    }
}

void motors_set(const Motors *motors)
{
    if (!motors->on) {
        motors_off();
        return;
    }
    bridge_drive(PIN_LEFT_PWM, PIN_LEFT_IN1, PIN_LEFT_IN2, motors->duty[0]);
    bridge_drive(PIN_RIGHT_PWM, PIN_RIGHT_IN1, PIN_RIGHT_IN2, motors->duty[1]);
    pin_write(PIN_STANDBY, true);
}
