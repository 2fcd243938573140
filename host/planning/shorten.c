#include "planning/query.h"

palpa_status pal_shorten_path(pal_query *query)
{
    return pal_report_search(&query->watch, 0, query->error);
}
