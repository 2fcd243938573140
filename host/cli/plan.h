/* What plan.c hands to plan_report.c. */
#ifndef PAL_CLI_PLAN_H
#define PAL_CLI_PLAN_H

#include "palpa/scene_plan.h"
#include "simulate.h"

void cli_report_plan(cli_call *call, const palpa_scene_plan_info *info, uint64_t seed);

#endif
