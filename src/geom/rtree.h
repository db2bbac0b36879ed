/* A packed R-tree over boxes: built once, then shared by threads. */
#pragma once

#include "geom/box.h"

typedef struct RTree RTree;

/* An item is its position in `boxes`, which is not kept. Empty boxes are left out. */
RTree *rtree_new(const Box *boxes, guint32 count);
void rtree_free(RTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RTree, rtree_free)

/* Appends the items whose boxes meet `box` to `found`, of guint32, in no particular order. */
void rtree_search(const RTree *tree, Box box, GArray *found);

/* The positions of the boxes that are not empty, along a Hilbert curve through their centres, so
 * that neighbours in the list are neighbours in the plane. Ties keep their order. */
guint32 *hilbert_order(const Box *boxes, guint32 count, guint32 *length);
