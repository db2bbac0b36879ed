/* The transverse Mercator projection by Krueger's series, many points at a time.
 *
 * It reaches to 85 degrees of latitude, and to 45 degrees of longitude or about 1500 km from the
 * central meridian. There it is within some nanometres of PROJ. A point beyond becomes NaN. A
 * point's result depends neither on its neighbours nor on the processor. */
#pragma once

#include "geom/box.h"

enum { MERCATOR_ORDER = 5 };

typedef struct {
    double semi_major, flattening;
    double longitude, latitude; /* of the origin, in degrees */
    double scale, false_easting, false_northing;
} MercatorParameters;

typedef struct {
    double longitude, radius;
    Point equator; /* where the central meridian meets it */
    double to_sphere[MERCATOR_ORDER], from_sphere[MERCATOR_ORDER];
    double to_plane[MERCATOR_ORDER], from_plane[MERCATOR_ORDER];
} Mercator;

Mercator mercator_new(MercatorParameters parameters);

/* In place, from longitude and latitude in degrees to easting and northing, and back. */
void mercator_forward(const Mercator *mercator, double *x, double *y, gsize count);
void mercator_inverse(const Mercator *mercator, double *x, double *y, gsize count);
