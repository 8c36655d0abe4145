// Prints in edgegas's line protocol. Each sketch has a copy, as it sees only its own folder.
#pragma once

#include <Arduino.h>

// Whatever is printed to it goes to the serial port, and counts towards the line's checksum.
class Lines : public Print {
 public:
  size_t write(uint8_t byte) override {
    crc ^= (uint16_t)byte << 8;
    for (uint8_t bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1;
    return Serial.write(byte);
  }

  void begin_sample(uint32_t time_ms) {
    print(F("EG "));
    print(sequence++);
    print(' ');
    print(time_ms);
  }

  void reading(float value, uint8_t decimals = 2) {
    print(' ');
    print(value, decimals);
  }

  // A hello's channels for a scan: "step 0" and so on, after the sensor's name if it has one.
  void steps(uint8_t count, const char *sensor = "") {
    for (uint8_t step = 0; step < count; step++) {
      if (step) print(',');
      print(sensor);
      print(*sensor ? F("%20step%20") : F("step%20"));
      print(step);
    }
  }

  void end() {
    char ending[8];
    snprintf(ending, sizeof ending, "*%04X\r\n", crc);
    Serial.print(ending);
    crc = 0xFFFF;
  }

  uint32_t sequence = 0;

 private:
  uint16_t crc = 0xFFFF;
};
