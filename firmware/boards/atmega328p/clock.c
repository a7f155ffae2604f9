/* The tick, from a 1 kHz interrupt on whichever timer the motors leave free. */
#include "chip.h"

#define COUNTS_PER_MS 250 /* at 16 MHz / 64 */

static volatile uint8_t milliseconds; /* since the last tick */

#if !PWM_USES(2)
#define COUNTER TCNT2
#define MATCHED (TIFR2 & _BV(OCF2A))
#define CLOCK_VECTOR TIMER2_COMPA_vect
#define START() (TCCR2A = _BV(WGM21), TCCR2B = _BV(CS22), OCR2A = COUNTS_PER_MS - 1, TIMSK2 = _BV(OCIE2A))
#elif !PWM_USES(0)
#define COUNTER TCNT0
#define MATCHED (TIFR0 & _BV(OCF0A))
#define CLOCK_VECTOR TIMER0_COMPA_vect
#define START() (TCCR0A = _BV(WGM01), TCCR0B = 3, OCR0A = COUNTS_PER_MS - 1, TIMSK0 = _BV(OCIE0A))
#else
#define COUNTER TCNT1
#define MATCHED (TIFR1 & _BV(OCF1A))
#define CLOCK_VECTOR TIMER1_COMPA_vect
#define START() (TCCR1A = 0, TCCR1B = _BV(WGM12) | 3, OCR1A = COUNTS_PER_MS - 1, TIMSK1 = _BV(OCIE1A))
#endif

ISR(CLOCK_VECTOR)
{
    milliseconds++;
}

void clock_start(void)
{
    COUNTER = 0;
    START();
}

/* Call both with interrupts off. */

bool clock_tick_due(void)
{
    if (milliseconds < TICK_US / 1000)
        return false;
    milliseconds -= TICK_US / 1000;
    return true;
}

uint16_t clock_since_tick_us(void)
{
    uint8_t counts = (uint8_t)COUNTER;
    bool uncounted = MATCHED && counts < COUNTS_PER_MS / 2;
    return (milliseconds + uncounted) * 1000u + counts * (1000 / COUNTS_PER_MS);
}
