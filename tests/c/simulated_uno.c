/* Runs a compiled sketch in simavr, with its serial output on a port and readings on its ADC.
 *
 *     simulated_uno SKETCH.elf MCU PINS [I2C_SOCKET] < millivolts > port
 *
 * Each row of numbers is held on A0, A1 and so on for 50 conversions of each pin: one sample of
 * the sketch at 10 Hz. Each I2C transfer is put to the socket, as tests/chips.py expects. Changes
 * of the PWM on pin 9, and of pin 8, go to standard error with their times. */
#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_twi.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CONVERSIONS = 50, SECONDS_WITH_NO_PINS = 5 };
static int port, pins, bus;
static avr_t *avr;

static void on_byte(avr_irq_t *irq, uint32_t value, void *unused) {
    const char byte = (char)value;
    if (write(port, &byte, 1) != 1) exit(1);
}

static void on_conversion(avr_irq_t *irq, uint32_t value, void *unused) {
    static long count = -1; /* the sketch discards its first conversion */
    static int spare_samples = 2; /* time for the last line to leave the UART */
    if (count++ % (CONVERSIONS * pins) != 0 || count == 0) return;
    for (int pin = 0; pin < pins; pin++) {
        unsigned millivolts;
        if (scanf("%u", &millivolts) != 1) {
            if (!spare_samples--) exit(0);
            return;
        }
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + pin), millivolts);
    }
}

/* Says whether the chip answered, and gives its registers from `place` on. */
static int transfer(uint8_t address, uint8_t place, int value, uint8_t *registers) {
    uint8_t answer[33];
    dprintf(bus, "%f %d %d %d\n", avr->cycle / 16e6, address, place, value);
    if (read(bus, answer, sizeof answer) != sizeof answer) exit(0);
    for (int i = 0; i < 32; i++) registers[i] = answer[i + 1];
    return answer[0];
}

static void on_twi(avr_irq_t *irq, uint32_t value, void *input) {
    static uint8_t place, registers[32], next, has_place;
    const avr_twi_msg_irq_t message = {.u.v = value};
    const uint8_t kind = message.u.twi.msg, address = message.u.twi.addr, data = message.u.twi.data;
    if (kind & TWI_COND_START) {
        next = has_place = 0;
        if (transfer(address >> 1, address & 1 ? place : 0xD0, -1, registers))
            avr_raise_irq(input, avr_twi_irq_msg(TWI_COND_ACK, address, 1));
    }
    if (kind & TWI_COND_WRITE) {
        avr_raise_irq(input, avr_twi_irq_msg(TWI_COND_ACK, address, 1));
        if (has_place) transfer(address >> 1, place, data, registers);
        else place = data;
        has_place = !has_place;
    }
    if (kind & TWI_COND_READ)
        avr_raise_irq(input, avr_twi_irq_msg(TWI_COND_READ, address, registers[next++ % 32]));
}

static void on_switch(avr_irq_t *irq, uint32_t value, void *unused) {
    fprintf(stderr, "switch %.2f %u\n", avr->cycle / 16e6, value & 1);
}

static void watch_heater(void) {
    enum { PORTB = 0x25, TCCR1A = 0x80, OCR1A = 0x88, PIN_9 = 2, CONNECTED = 0x80 };
    static int last = -1;
    const uint8_t *data = avr->data;
    const int duty = data[TCCR1A] & CONNECTED ? data[OCR1A] : data[PORTB] & PIN_9 ? 255 : 0;
    if (duty != last) fprintf(stderr, "heater %.2f %d\n", avr->cycle / 16e6, last = duty);
}

int main(int argc, char **argv) {
    static elf_firmware_t firmware;
    port = dup(1);
    dup2(2, 1); /* simavr's own messages must not reach the port */
    if (argc < 4 || elf_read_firmware(argv[1], &firmware)) return 1;
    pins = atoi(argv[3]);
    avr = avr_make_mcu_by_name(argv[2]);
    avr_init(avr);
    avr_load_firmware(avr, &firmware);
    avr->frequency = 16000000;
    avr->vcc = avr->avcc = avr->aref = 5000;

    uint32_t flags = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_byte, NULL);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), on_conversion, NULL);
    if (argc > 4) {
        bus = atoi(argv[4]);
        avr_irq_t *twi = avr_io_getirq(avr, AVR_IOCTL_TWI_GETIRQ(0), 0);
        avr_irq_register_notify(twi + TWI_IRQ_OUTPUT, on_twi, twi + TWI_IRQ_INPUT);
    }
    const int is_mega = argv[2][6] == '2'; /* its pin 8 is on port H */
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(is_mega ? 'H' : 'B'), is_mega ? 5 : 0), on_switch, NULL);
    for (unsigned step = 0; avr_run(avr) != cpu_Crashed; step++) {
        if (step % 4096 == 0) watch_heater();
        if (!pins && avr->cycle > SECONDS_WITH_NO_PINS * avr->frequency) return 0;
    }
    return 1;
}
