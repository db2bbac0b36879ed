/* A cheap proof that a shape is valid, so that GEOS need only see the doubtful ones. */
#pragma once

#include "geom/shape.h"

/* True only if GEOS would say so too; NULL is valid. False leaves it open: rings that touch each
 * other, for one, are not looked into. */
bool shape_is_surely_valid(Shape shape);
