/* Stands in for a vendor's SDK in vendor.c. Like most, it calls back from a thread of its own at
 * 1 kHz, in millimetres and with y up. Its hand comes down from 3 mm to -2 mm, and stays there. */
#ifndef MOCK_SDK_H
#define MOCK_SDK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

typedef struct sdk_device {
    void (*callback)(struct sdk_device *device, void *user);
    void *user;
    pthread_t thread;
    atomic_bool is_running;
    atomic_int frame;
    double force[3], torque[3];
} sdk_device;

static inline bool sdk_hand_is_still(const sdk_device *device)
{
    return device->frame >= 250;
}

static inline void sdk_get_pose(const sdk_device *device, double millimetres[3], double xyzw[4])
{
    const double height = sdk_hand_is_still(device) ? -2 : 3 - 0.02 * device->frame;
    memcpy(millimetres, (double[]){0, height, 0}, 3 * sizeof(double));
    memcpy(xyzw, (double[]){0, 0, 0, 1}, 4 * sizeof(double));
}

static inline double sdk_get_period(const sdk_device *device)
{
    (void)device;
    return 0.001;
}

static inline void sdk_set_wrench(sdk_device *device, const double force[3], const double torque[3])
{
    memcpy(device->force, force, sizeof device->force);
    memcpy(device->torque, torque, sizeof device->torque);
}

static inline void *sdk_serve(void *user)
{
    sdk_device *device = user;
    for (; device->is_running; device->frame++) {
        device->callback(device, device->user);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return NULL;
}

static inline bool sdk_start(sdk_device *device, void (*callback)(sdk_device *, void *), void *user)
{
    *device = (sdk_device){.callback = callback, .user = user, .is_running = true};
    return pthread_create(&device->thread, NULL, sdk_serve, device) == 0;
}

static inline void sdk_stop(sdk_device *device)
{
    device->is_running = false;
    pthread_join(device->thread, NULL);
}

#endif
