/* merge: appends the rows of a source. */
#include "relation/concat.h"
#include "steps/options.h"

typedef struct {
    const Node *source;
} Merge;

static const Option options[] = {SOURCE_OPTION(Merge, "The rows to append."), {0}};

static Relation *plan(const void *settings, Relation *input, GError **error)
{
    const Merge *self = settings;
    Relation *parts[] = {input, stage_table(input->stage, self->source, error)};
    return parts[1] ? relation_concat(parts, 2, error) : NULL;
}

const StepType step_merge = {
    .name = "merge",
    .summary = "Append the rows of another source.",
    .details = "Columns are matched by name, in any letter case, and are NULL on the side that "
               "lacks them. Where the types differ, the column gets one that holds both, or else "
               "becomes text. The new rows go through the later steps only.",
    .example = "type: merge\nsource: latecomers\n",
    .known_as = "Junction (FME), Merge vector layers (QGIS)",
    .group = "Rows",
    .traits = STEP_ADDS_ANY_COLUMNS,
    .options = options,
    .settings_size = sizeof(Merge),
    .plan = plan,
};
