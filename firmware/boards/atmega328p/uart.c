/* The serial port, with a ring buffer and an interrupt for each direction. */
#include "chip.h"

#define RING 128 /* a power of two */

typedef struct {
    volatile uint8_t head, tail;
    volatile uint8_t bytes[RING];
} Ring;

static Ring received, to_send;

INLINE void put(Ring *ring, uint8_t byte)
{
    uint8_t head = ring->head, next = (head + 1) & (RING - 1);
    if (next != ring->tail) { /* a dropped byte spoils its frame's CRC, and is counted there */
        ring->bytes[head] = byte;
        ring->head = next;
    }
}

INLINE uint8_t take(Ring *ring)
{
    uint8_t tail = ring->tail, byte = ring->bytes[tail];
    ring->tail = (tail + 1) & (RING - 1);
    return byte;
}

ISR(USART_RX_vect)
{
    put(&received, UDR0);
}

ISR(USART_UDRE_vect)
{
    if (to_send.head == to_send.tail)
        UCSR0B &= (uint8_t)~_BV(UDRIE0);
    else
        UDR0 = take(&to_send);
}

void uart_start(void)
{
    UCSR0A = _BV(U2X0);
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UBRR0 = (F_CPU / 8 + BAUD / 2) / BAUD - 1;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
}

bool uart_waiting(void)
{
    return received.head != received.tail;
}

uint8_t uart_take(void)
{
    return take(&received);
}

void board_send(Robot *robot, uint8_t byte)
{
    (void)robot;
    put(&to_send, byte);
    UCSR0B |= _BV(UDRIE0);
}
