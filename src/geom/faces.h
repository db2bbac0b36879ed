/* The faces into which the edges of a noded mesh divide the plane. */
#pragma once

#include "geom/mesh_index.h"
#include "geom/pieces.h"
#include "geom/sets.h"

/* The face that surrounds all others. */
enum { FACE_OUTSIDE = 0 };

/* How many polygons of a label lie over a face. Below 0 only for rings that cross themselves. */
typedef struct {
    guint32 label;
    gint32 depth;
} Cover;

typedef struct {
    guint32 first, count;
} CoverRange;

typedef struct {
    const Mesh *mesh;
    guint32 count;
    guint32 *left;   /* for each half-edge, the face on its left */
    guint32 *next;   /* for each half-edge, the one that follows it round that face */
    Buckets borders; /* for each face, its half-edges */
    CoverRange *ranges;
    GArray *covers;
} Faces;

/* Borrows `mesh`. */
Faces faces_new(const Mesh *mesh, const MeshIndex *index);
void faces_clear(Faces *faces);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Faces, faces_clear)

/* By label, and without those of depth 0. */
static inline const Cover *faces_covers(const Faces *faces, guint32 face, guint32 *count)
{
    *count = faces->ranges[face].count;
    return &g_array_index(faces->covers, Cover, faces->ranges[face].first);
}

/* How many labels lie over the face, and the first of them. A sliver that snapping has turned
 * inside out is not its label's. */
guint32 faces_count_claims(const Faces *faces, guint32 face, guint32 *label);

/* Gives each face to one of `owner_count` owners or to NO_ROW, as FACE_OUTSIDE must be, and adds a
 * piece for each owner: the union of its faces as a valid polygon or multipolygon in 2D, or POLYGON
 * EMPTY. False if the edges made no sense, which takes coordinates that underflow. */
MUST_CHECK bool faces_add_areas(const Faces *faces, const guint32 *owners, guint32 owner_count,
                                Pieces *out);

/* Appends such an area with the Z and M of the nearest edges of `sources`. */
void area_put_draped(GByteArray *out, Shape area, const Shape *sources, guint32 count);
