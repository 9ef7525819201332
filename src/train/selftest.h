/* The self-test's check of one optimizer. */
#ifndef PLX_TRAIN_SELFTEST_H
#define PLX_TRAIN_SELFTEST_H

#include "backend/devices.h"
#include "train/rule.h"

/* The device's learning rate is `rate_factor` times the reference's. Any factor but 1 plants an
 * error, which shows that the check can fail. A NULL rule checks inference. */
plx_status plx_selftest_rule(const plx_device *device, const plx_rule *rule, double rate_factor,
                             const plx_listener *listener, plx_error *err);

#endif
