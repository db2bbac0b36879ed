/* The shapes of a join source, indexed for the questions that steps ask about them. */
#pragma once

#include "geom/pieces.h"

typedef struct ShapeIndex ShapeIndex;

/* Read as "the given shape ... the indexed one". */
typedef enum {
    PREDICATE_INTERSECTS,
    PREDICATE_CONTAINS,
    PREDICATE_WITHIN,
    PREDICATE_TOUCHES,
    PREDICATE_CROSSES,
    PREDICATE_OVERLAPS,
    PREDICATE_COVERS,
    PREDICATE_COVERED_BY,
    PREDICATE_EQUALS,
} Predicate;

/* Borrows `shapes` and their bytes; a row is a position in it. Threads may share the index. NULL
 * and empty shapes match nothing, on either side. */
ShapeIndex *shape_index_new(const Shape *shapes, guint32 count);
void shape_index_free(ShapeIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShapeIndex, shape_index_free)

typedef enum { PICK_FIRST, PICK_LARGEST_OVERLAP, PICK_ALL } MatchPick;

typedef struct {
    Predicate predicate;
    double distance; /* above 0, PREDICATE_INTERSECTS means within this distance */
    MatchPick pick;  /* overlaps are compared by area only; a tie goes to the first row */
} MatchRule;

/* Adds a piece without a shape for each row picked, in row order. */
MUST_CHECK bool shape_index_match(ShapeIndex *index, Shape shape, const MatchRule *rule,
                                  Pieces *out, GError **error);

typedef struct {
    double max_distance; /* inclusive; INFINITY for none */
    guint32 count;
    bool skip_equal; /* pass over rows with the very same shape */
} NearestRule;

/* Adds a piece with its 2D distance for each of the nearest rows: nearest first, then by row. */
MUST_CHECK bool shape_index_nearest(ShapeIndex *index, Shape shape, const NearestRule *rule,
                                    Pieces *out, GError **error);
