/* Everything in libpalpa but palpa/opencl.h. */
#ifndef PALPA_H
#define PALPA_H

#include "palpa/array.h"
#include "palpa/batch.h"
#include "palpa/body.h"
#include "palpa/chromatic.h"
#include "palpa/collider.h"
#include "palpa/contact.h"
#include "palpa/context.h"
#include "palpa/display.h"
#include "palpa/field.h"
#include "palpa/hierarchy.h"
#include "palpa/impact.h"
#include "palpa/inside.h"
#include "palpa/intersection.h"
#include "palpa/mesh.h"
#include "palpa/meshing.h"
#include "palpa/overlap.h"
#include "palpa/pose.h"
#include "palpa/render.h"
#include "palpa/separation.h"
#include "palpa/shapes.h"
#include "palpa/snapshot.h"
#include "palpa/spherical.h"
#include "palpa/status.h"
#include "palpa/tet_field.h"
#include "palpa/tie.h"
#include "palpa/tune.h"
#include "palpa/visibility.h"
#include "palpa/world.h"

#endif
