// Reads analog gas sensors (MQ or TGS), and prints them in the protocol of ../PROTOCOL.md.

#include "eg_analog.h"

// For several sensors on an Uno: {{A0, "mq3"}, {A1, "mq135"}, {A2, "tgs2602"}}
// On a classic ESP32, give GPIO numbers from 32 to 39: {{34, "mq3"}, {35, "mq135"}}
const Sensor SENSORS[] = {{A0, "mq3"}};

// For an MQ-7 or MQ-9: the PWM pin of the transistor that switches its heater.
const int8_t HEATER_PIN = -1;

const char BOARD[] = "arduino";  // any name without spaces or *
const uint16_t RATE_HZ = 10;     // from 1 to 100, and a divisor of 1000
const uint32_t BAUD = 115200;

Analog<sizeof SENSORS / sizeof *SENSORS, RATE_HZ, HEATER_PIN> analog(SENSORS);
Lines lines;

void setup() {
  Serial.begin(BAUD);
  analog.begin();
}

void loop() {
  if (analog.poll()) analog.send(lines, BOARD);
}
