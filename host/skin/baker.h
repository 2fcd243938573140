#ifndef PAL_SKIN_BAKER_H
#define PAL_SKIN_BAKER_H

#include "runtime/kernel.h"

extern const pal_kernel *const pal_baker_kernels[];

#endif
