// Runs heater scans on a BME680, BME688 or BME690 on I2C, and prints them as ../PROTOCOL.md says.

#include "eg_wire.h"

// HP-354: the number of steps, each one's °C, and each one's length in ticks of 140 ms.
// Then comes the duty cycle: so many scans, and asleep for so many scans' time.
const eg_heater HEATER = {
    10, {320, 100, 100, 100, 200, 200, 200, 320, 320, 320}, {5, 2, 10, 30, 5, 5, 5, 5, 5, 5}, 1, 0};

const uint32_t BAUD = 115200;
const uint32_t POLL_MS = 20;
const uint32_t HELLO_EVERY_MS = 2000;  // a host may join between two scans

eg_bme68x sensor;
Lines lines;
uint32_t greeted_ms = -HELLO_EVERY_MS;

void setup() {
  Serial.begin(BAUD);
  begin_on_wire(sensor, HEATER);
}

void loop() {
  const eg_bme68x_news news = eg_bme68x_poll(&sensor, millis());
  if (news == EG_BME68X_SCAN) send_scan(lines, sensor);
  if (millis() - greeted_ms >= HELLO_EVERY_MS) {
    greeted_ms = millis();
    if (!send_problem(news)) send_hello(lines, HEATER);
  }
  delay(POLL_MS);
}
