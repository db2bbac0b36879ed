/* The segments of a layer, indexed for the steps that cut lines. */
#pragma once

#include "geom/shape.h"

typedef struct SegmentIndex SegmentIndex;

typedef enum {
    INDEX_LINES,      /* of the rows that hold nothing but lines */
    INDEX_EVERYTHING, /* lines, polygon edges and points, however they are nested */
} IndexContent;

/* Borrows the bytes of `shapes`; a row is a position in it. Threads may share the index. */
SegmentIndex *segment_index_new(const Shape *shapes, guint32 count, IndexContent content);
void segment_index_free(SegmentIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SegmentIndex, segment_index_free)
