#include "support.h"

Shape shape_from_wkt(const char *wkt)
{
    static GStringChunk *kept;
    if (!wkt)
        return (Shape){0};
    GEOSWKTReader *reader = GEOSWKTReader_create_r(geos());
    g_autoptr(GEOSGeometry) geometry = GEOSWKTReader_read_r(geos(), reader, wkt);
    GEOSWKTReader_destroy_r(geos(), reader);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_assert_true(geos_write(geometry, bytes, NULL));
    kept = kept ? kept : g_string_chunk_new(4096);
    return (Shape){(guint8 *)g_string_chunk_insert_len(kept, (char *)bytes->data, bytes->len),
                   bytes->len};
}

char *shape_to_wkt(Shape shape)
{
    if (!shape.wkb)
        return NULL;
    g_autoptr(GEOSGeometry) geometry = geos_read(shape, NULL);
    g_assert_nonnull(geometry);
    GEOSWKTWriter *writer = GEOSWKTWriter_create_r(geos());
    char *text = GEOSWKTWriter_write_r(geos(), writer, geometry), *copy = g_strdup(text);
    GEOSFree_r(geos(), text);
    GEOSWKTWriter_destroy_r(geos(), writer);
    return copy;
}
