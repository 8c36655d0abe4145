// Reads one analog gas sensor (MQ or TGS), and prints it in the protocol of ../PROTOCOL.md.

const char BOARD[] = "arduino";  // any name without spaces or *
const uint8_t SENSOR_PIN = A0;
const uint16_t RATE_HZ = 10;  // from 1 to 100, and a divisor of 1000
const uint32_t BAUD = 115200;

// Conversions are spread evenly over a sample's period. At 10 Hz that is a whole number of mains
// cycles at both 50 and 60 Hz, so hum cancels.
const uint8_t CONVERSIONS = RATE_HZ <= 20 ? 50 : 10;
const uint32_t CONVERSION_US = 1000000UL / RATE_HZ / CONVERSIONS;
const uint8_t HELLO_EVERY = 20;

uint32_t sequence = 0;
uint32_t due_us = 0;
uint32_t sum = 0;
uint8_t converted = 0;

uint16_t checksum(const char *text) {
  uint16_t crc = 0xFFFF;
  for (; *text; text++) {
    crc ^= (uint16_t)(uint8_t)*text << 8;
    for (uint8_t bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1;
  }
  return crc;
}

void send(const char *body) {
  char ending[8];
  snprintf(ending, sizeof ending, "*%04X\r\n", checksum(body));
  Serial.print(body);
  Serial.print(ending);
}

void send_sample(uint32_t hundredths) {
  char line[80];
  if (sequence % HELLO_EVERY == 0) {
    snprintf(line, sizeof line, "EG1 board=%s rate_hz=%u unit=adc", BOARD, RATE_HZ);
    send(line);
  }
  // The schedule's time, which has none of millis()'s jitter, and wraps as millis() does.
  const uint32_t time_ms = sequence * (1000 / RATE_HZ);
  snprintf(line, sizeof line, "EG %lu %lu %lu.%02u", (unsigned long)sequence,
           (unsigned long)time_ms, (unsigned long)(hundredths / 100), (unsigned)(hundredths % 100));
  send(line);
  sequence++;
}

void setup() {
  Serial.begin(BAUD);
  analogRead(SENSOR_PIN);  // the first conversion is less accurate
  due_us = micros();
}

void loop() {
  if ((int32_t)(micros() - due_us) < 0) return;
  due_us += CONVERSION_US;  // from the last due time and not from now, so no error builds up
  sum += analogRead(SENSOR_PIN);
  if (++converted < CONVERSIONS) return;
  send_sample(sum * (100 / CONVERSIONS));
  sum = converted = 0;
}
