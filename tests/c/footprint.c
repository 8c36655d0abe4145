/* With -DUSES, it calls all that a device does with an export. The difference is their size. */
#include "edgegas_model.h"

int main(void) {
#ifdef USES
    static edgegas_device device;
    static eg_real readings[EDGEGAS_CHANNELS];
    uint8_t *volatile saved = NULL;
    edgegas_begin(&device, NULL, NULL);
    eg_nose_load(&device.nose, saved, 0);
    eg_nose_add(&device.nose, 0, readings);
    eg_nose_tick(&device.nose, 0);
    eg_nose_rezero(&device.nose, false);
    eg_nose_undo_rezero(&device.nose);
    eg_nose_save(&device.nose, saved);
#endif
    return 0;
}
