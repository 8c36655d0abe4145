// Reads analog gas sensors at an even rate, and can cycle the heater of an MQ-7 or MQ-9.
#pragma once

#include "eg_lines.h"

struct Sensor {
  uint8_t pin;
  const char *name;  // letters, digits, - and _
};

#ifdef ESP32  // its counts are uncalibrated, and far from linear
const bool IS_IN_MILLIVOLTS = true;
inline uint16_t eg_convert(uint8_t pin) { return analogReadMilliVolts(pin); }
#else
const bool IS_IN_MILLIVOLTS = false;
inline uint16_t eg_convert(uint8_t pin) { return analogRead(pin); }
#endif

template <uint8_t COUNT, uint16_t RATE_HZ, int8_t HEATER_PIN>
class Analog {
  // The heater gets 5 V for 60 s, and then the power of 1.4 V for 90 s. Each cycle is one scan.
  static const bool SCANS = HEATER_PIN >= 0;
  static const uint8_t STEPS = SCANS ? 10 : 1, HOT_STEPS = 4;
  static const uint16_t STEP_S = 15;
  static const uint8_t HOT_DUTY = 255, COOL_DUTY = 20;  // 255 * (1.4 / 5)^2

  // Conversions are spread evenly over a sample's period. At 10 Hz that is a whole number of mains
  // cycles at both 50 and 60 Hz, so hum cancels.
  static const uint8_t CONVERSIONS = RATE_HZ <= 20 ? 50 : 10;
  static const uint32_t CONVERSION_US = 1000000UL / RATE_HZ / CONVERSIONS;
  static const uint8_t HELLO_EVERY = 20;

#ifdef ARDUINO_ARCH_AVR  // a conversion takes 112 µs, and as much again is kept for printing
  static_assert(COUNT * 224UL <= CONVERSION_US, "Lower RATE_HZ for this many sensors.");
#endif

 public:
  static const uint8_t CHANNELS = COUNT * STEPS;
  float frame[CHANNELS];  // each sensor's steps in turn

  explicit Analog(const Sensor *sensors) : sensors(sensors) {}

  void begin() {
    if (SCANS) analogWrite(HEATER_PIN, HOT_DUTY);
    eg_convert(sensors[0].pin);  // the first conversion is less accurate
    due_us = micros();
  }

  // Call it all the time. It says whether a sample has ended.
  bool poll() {
    if ((int32_t)(micros() - due_us) < 0) return false;
    due_us += CONVERSION_US;  // from the last due time and not from now, so no error builds up
    for (uint8_t i = 0; i < COUNT; i++) sums[i] += eg_convert(sensors[i].pin);
    if (++converted < CONVERSIONS) return false;

    for (uint8_t i = 0; i < COUNT; i++) frame[i * STEPS + step] = (float)sums[i] / CONVERSIONS;
    if (SCANS) advance_heater();
    samples++;
    converted = 0;
    memset(sums, 0, sizeof sums);
    return true;
  }

  // Whether that sample has ended a frame. Under a cycled heater, few do.
  bool has_frame() const { return !step && !samples_in_step; }

  // The schedule's time, which has none of millis()'s jitter, and wraps as millis() does.
  uint32_t time_ms() const { return (samples - 1) * (1000 / RATE_HZ); }

  // After each sample.
  void send(Lines &lines, const char *board) const {
    if (samples % HELLO_EVERY == 1) send_hello(lines, board);
    if (!has_frame()) return;
    lines.begin_sample(time_ms());
    for (const float reading : frame) lines.reading(reading);
    lines.end();
  }

 private:
  void send_hello(Lines &lines, const char *board) const {
    lines.print(F("EG1 board="));
    lines.print(board);
    lines.print(F(" rate_hz="));
    if (SCANS) lines.print(1.0 / STEPS / STEP_S, 5);
    else lines.print(RATE_HZ);
    // Ten bits are what analogRead gives, unless it is told otherwise.
    lines.print(IS_IN_MILLIVOLTS ? F(" unit=mV") : F(" unit=adc adc_bits=10"));
    // One sensor goes without a name, so that its model suits any board that has one.
    for (uint8_t i = 0; CHANNELS > 1 && i < COUNT; i++) {
      lines.print(i == 0 ? " channels=" : ",");
      if (SCANS) lines.steps(STEPS, COUNT > 1 ? sensors[i].name : "");
      else lines.print(sensors[i].name);
    }
    lines.end();
  }

  // A step's reading is its last sample.
  void advance_heater() {
    if (++samples_in_step < STEP_S * RATE_HZ) return;
    samples_in_step = 0;
    step = (step + 1) % STEPS;
    analogWrite(HEATER_PIN, step < HOT_STEPS ? HOT_DUTY : COOL_DUTY);
  }

  const Sensor *sensors;
  uint32_t samples = 0, due_us = 0, sums[COUNT] = {};
  uint8_t converted = 0, step = 0;
  uint16_t samples_in_step = 0;
};
