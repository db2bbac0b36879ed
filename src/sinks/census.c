#include "sinks/census.h"

#include "base/words.h"

static guint all_types(const Census *census)
{
    return census->types[DIMS_XY] | census->types[DIMS_Z] | census->types[DIMS_M] |
           census->types[DIMS_ZM];
}

ShapeType census_type(const Census *census)
{
    guint types = all_types(census);
    for (ShapeType type = SHAPE_POINT; type <= SHAPE_COLLECTION; type++)
        if (types == 1U << type || (type >= SHAPE_MULTIPOINT && type <= SHAPE_MULTIPOLYGON &&
                                    types == (1U << type | 1U << (type - SHAPE_MULTI))))
            return type;
    return 0;
}

bool census_promotes(const Census *census)
{
    ShapeType type = census_type(census);
    return type && all_types(census) != 1U << type;
}

Dims census_dims(const Census *census)
{
    Dims all = DIMS_XY;
    for (Dims dims = DIMS_XY; dims <= DIMS_ZM; dims++)
        all |= census->types[dims] ? dims : 0;
    return all;
}

char *census_describe(const Census *census)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (ShapeType type = SHAPE_POINT; type <= SHAPE_COLLECTION; type++)
        if (all_types(census) >> type & 1)
            g_ptr_array_add(names, (void *)shape_type_name(type));
    return words_list(names, " and ");
}
