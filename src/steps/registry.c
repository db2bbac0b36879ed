/* Every step, in the order of the gallery. */
#include "steps/step.h"

/* clang-format off */
#define STEPS(X) \
    X(spatial_join) \
    X(attribute_join) \
    X(nearest_neighbor) \
    X(intersect_overlay) \
    X(line_overlay) \
    X(make_points) \
    X(buffer) \
    X(centroid) \
    X(clip) \
    X(erase) \
    X(dissolve) \
    X(combine_lines) \
    X(split_lines) \
    X(simplify) \
    X(snap_to_grid) \
    X(clean_coverage) \
    X(fill_holes) \
    X(eliminate_slivers) \
    X(explode) \
    X(filter) \
    X(remove_duplicates) \
    X(merge) \
    X(snapshot) \
    X(attributes)
/* clang-format on */

#define DECLARE(name) extern const StepType step_##name;
STEPS(DECLARE)

#define LIST(name) &step_##name,
const StepType *const step_types[] = {STEPS(LIST) NULL};
