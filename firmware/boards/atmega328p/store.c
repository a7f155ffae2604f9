/* The stored policy's flash. */
#include <avr/pgmspace.h>

#include "chip.h"

/* Linked at STORE_ADDRESS. Flashing overwrites the head of any stored policy with this. */
__attribute__((section(".store"), used)) const Stored no_policy = {0};

void board_read(const Robot *robot, uint16_t offset, void *to, uint16_t size)
{
    (void)robot;
    memcpy_P(to, (const void *)(STORE_ADDRESS + offset), size);
}

/* 37 cycles for each weight, which is half of what the compiler needs. A signed multiplication leaves
 * its sign in the carry, and `sbc` spreads that over a byte. */
int32_t board_weighted_sum(const Robot *robot, uint16_t offset, const int16_t *values, uint8_t count)
{
    (void)robot;
    uint16_t address = STORE_ADDRESS + offset;
    int32_t sum;
    int16_t weight, value;
    uint8_t sign, low;
    __asm__("lpm %A[sum], Z+ \n lpm %B[sum], Z+ \n lpm %C[sum], Z+ \n lpm %D[sum], Z+ \n"
            "rjmp 2f \n"
            "1: lpm %A[w], Z+ \n lpm %B[w], Z+ \n ld %A[v], X+ \n ld %B[v], X+ \n"
            "mul %A[w], %A[v] \n mov %[low], r1 \n"
            "muls %B[w], %B[v] \n sbc %[sign], %[sign] \n"
            "add %A[sum], %[low] \n adc %B[sum], r0 \n adc %C[sum], r1 \n adc %D[sum], %[sign] \n"
            "mulsu %B[w], %A[v] \n sbc %[sign], %[sign] \n"
            "add %A[sum], r0 \n adc %B[sum], r1 \n adc %C[sum], %[sign] \n adc %D[sum], %[sign] \n"
            "mulsu %B[v], %A[w] \n sbc %[sign], %[sign] \n"
            "add %A[sum], r0 \n adc %B[sum], r1 \n adc %C[sum], %[sign] \n adc %D[sum], %[sign] \n"
            "2: subi %[count], 1 \n brcc 1b \n"
            "clr r1"
            : [sum] "=&r"(sum), [w] "=&a"(weight), [v] "=&a"(value), [sign] "=&r"(sign), [low] "=&r"(low),
              [count] "+d"(count), "+z"(address), "+x"(values)
            :
            : "memory");
    return sum;
}
