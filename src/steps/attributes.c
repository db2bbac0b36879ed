/* attributes: sets and drops columns. */
#include "relation/rule.h"
#include "steps/step.h"

typedef struct {
    const GPtrArray *columns, *drop;
} Attributes;

static const Option options[] = {
    {"columns", OPTION_RECORD, offsetof(Attributes, columns), OPTION_LIST, .record = &rule_record,
     .mistaken = " fields mapping set ",
     .help = "The columns to set, in order, by the rules of a mapping."},
    {"drop", OPTION_COLUMN, offsetof(Attributes, drop), OPTION_LIST, .mistaken = " remove delete ",
     .help = "The columns to remove afterwards."},
    {0},
};

static Relation *plan(const void *settings, Relation *input, GError **error)
{
    const Attributes *self = settings;
    Relation *rows = relation_assign(input, self->columns);
    for (guint i = 0; i < self->drop->len; i++) {
        const Node *name = self->drop->pdata[i];
        int column = relation_find(rows, name->text);
        if (column >= 0 && column == relation_geometry(rows)) {
            fail_at(error, name->place, "'%s' is the geometry, which cannot be dropped",
                    name->text);
            error_add_hint(error, "to write a table, give the layer 'geometry: false'");
            return NULL;
        }
        if (column >= 0)
            relation_hide_column(rows, column);
    }
    return rows;
}

const StepType step_attributes = {
    .name = "attributes",
    .summary = "Add, change and drop columns.",
    .details = "Columns that you do not name stay. Each rule sees those before it, and a column "
               "that is set again moves to the end. Dropping a column that is not there does "
               "nothing.\n\n"
               "Setting `geom` replaces the geometry: `{to: geom, expr: ST_ConvexHull(geom)}`.",
    .example = "type: attributes\ncolumns:\n  - {to: name, expr: upper(name)}\n"
               "  - {to: m2, func: area}\ndrop: [note]\n",
    .known_as = "AttributeManager (FME), Field calculator (QGIS)",
    .group = "Attributes",
    .options = options,
    .settings_size = sizeof(Attributes),
    .plan = plan,
};
