// The BME68x driver on Arduino's Wire, and its scans in edgegas's line protocol.
#pragma once

#include <Wire.h>

#include "eg_bme68x.h"
#include "eg_lines.h"

inline bool eg_wire_read(void *, uint8_t address, uint8_t first, uint8_t *values, size_t count) {
  Wire.beginTransmission(address);
  Wire.write(first);
  if (Wire.endTransmission(false)) return false;
  if (Wire.requestFrom(address, (uint8_t)count) != count) return false;
  for (size_t i = 0; i < count; i++) values[i] = Wire.read();
  return true;
}

inline bool eg_wire_write(void *, uint8_t address, uint8_t place, uint8_t value) {
  Wire.beginTransmission(address);
  Wire.write(place);
  Wire.write(value);
  return Wire.endTransmission() == 0;
}

inline void begin_on_wire(eg_bme68x &sensor, const eg_heater &heater) {
  Wire.begin();
#ifdef ARDUINO_ARCH_AVR
  Wire.setWireTimeout(25000, true);  // without it, a loose wire can hang the board
#endif
  sensor = eg_bme68x();
  sensor.bus = {eg_wire_read, eg_wire_write, nullptr};
  sensor.heater = heater;
}

// Says whether there is one.
inline bool send_problem(eg_bme68x_news news) {
  if (news == EG_BME68X_ABSENT) Serial.println(F("No BME68x answers; check its wires."));
  if (news == EG_BME68X_WRONG_CHIP) Serial.println(F("That chip is no BME68x."));
  return news >= EG_BME68X_ABSENT;
}

inline void send_hello(Lines &lines, const eg_heater &heater) {
  lines.print(F("EG1 board=bme68x unit=ohm rate_hz="));
  lines.print(1000.0 / eg_scan_ms(&heater) / (1 + heater.sleeps), 5);
  lines.print(F(" channels="));
  lines.steps(heater.steps);
  lines.print(F(" ambient=temperature,humidity,pressure_hPa heater="));
  for (uint8_t step = 0; step < heater.steps; step++) {
    lines.print(heater.celsius[step]);
    lines.print('x');
    lines.print(heater.ticks[step]);
    lines.print(',');
  }
  lines.print(F("RDC-"));
  lines.print(heater.scans);
  lines.print('-');
  lines.print(heater.sleeps);
  lines.end();
}

inline void send_scan(Lines &lines, const eg_bme68x &sensor) {
  lines.begin_sample(sensor.scan.time_ms);
  for (uint8_t step = 0; step < sensor.heater.steps; step++) lines.reading(sensor.scan.ohms[step]);
  lines.reading(sensor.scan.celsius);
  lines.reading(sensor.scan.percent_humidity);
  lines.reading(sensor.scan.pascals / 100);
  lines.end();
}
