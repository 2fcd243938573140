/* The kernels that move layered bodies. */
#ifndef PAL_DYNAMICS_LAYERED_KERNELS_H
#define PAL_DYNAMICS_LAYERED_KERNELS_H

#include "runtime/kernel.h"

extern const pal_kernel *const pal_layered_kernels[];

#endif
