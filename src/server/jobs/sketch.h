/* Shapes with no more detail than a map can show. */
#pragma once

#include "geom/shape.h"

/* Appends a GeoJSON geometry in two dimensions, for a shape that is not empty. Vertices within
 * `grain` of the one before are left out, and so are holes and further parts that are smaller than
 * that. With a grain of 0, all stay. */
void sketch_put(GString *out, Shape shape, double grain);
