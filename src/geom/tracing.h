/* Builds polygons from rings that cross each other: the caller says which stretches between the
 * crossings are wanted, and they are joined up. Each function gives false where rounding or a
 * touch leaves room for doubt, and the job must then go to GEOS. */
#pragma once

#include "geom/outline.h"

/* A ring, read so that the area it stands for lies to its left. */
typedef struct {
    const Path *path;
    guint32 number; /* tells the rings apart, and orders them */
    bool reversed;
} Course;

/* A crossing as one of its two courses passes it. */
typedef struct {
    Course course;
    guint32 edge; /* counted in the course's direction, as is `along` */
    double along;
    Point point;
    bool enters; /* goes to the left of the other course */
    bool wanted; /* the stretch that starts here; for the caller to set */
    bool traced;
    guint32 serial, next, twin;
} Cut;

typedef struct {
    double tolerance;
    GArray *cuts;
    GArray *points, *rings;
} Tracing;

/* `extent` holds every crossing. */
void tracing_init(Tracing *tracing, Box extent);
void tracing_clear(Tracing *tracing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tracing, tracing_clear)

/* Notes the crossing of two edges, if they have one. */
MUST_CHECK bool tracing_meet(Tracing *tracing, Course first, const Edge *a, Course second,
                             const Edge *b);

/* After the last meeting: puts the cuts in order, course by course. */
MUST_CHECK bool tracing_sort(Tracing *tracing);

static inline Cut *tracing_cut(const Tracing *tracing, guint index)
{
    return &g_array_index(tracing->cuts, Cut, index);
}

/* The position of the first cut on a course, or NO_ROW if nothing crosses it. */
guint32 tracing_first_cut(const Tracing *tracing, guint32 number);

/* Takes the whole of a course that nothing crosses. */
void tracing_add_whole(Tracing *tracing, Course course);

/* Joins the wanted stretches, and appends a polygon or multipolygon in X and Y that is
 * valid. On failure `out` stays as it was. */
MUST_CHECK bool tracing_finish(Tracing *tracing, GByteArray *out);
