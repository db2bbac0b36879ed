#include "relation/filter.h"

#include "relation/compute.h"

typedef struct {
    int flag;
    bool wanted;
} Keep;

static Batch *keep_apply(Relation *self, Batch *input, GError **error G_GNUC_UNUSED)
{
    const Keep *keep = self->state;
    g_autofree guint32 *rows = g_new(guint32, input->rows);
    guint32 count = 0;
    for (guint32 row = 0; row < input->rows; row++)
        if (vector_is_true(input->columns[keep->flag], row) == keep->wanted)
            rows[count++] = row;
    return relation_carry(self, input, count == input->rows ? NULL : rows, count);
}

Relation *relation_keep(Relation *input, int flag, bool wanted)
{
    static const RelationType type = {.apply = keep_apply};
    Relation *self = relation_derive(input, &type, sizeof(Keep));
    *(Keep *)self->state = (Keep){flag, wanted};
    relation_needs(self, input, flag);
    return self;
}

Relation *relation_reject_unless(Relation *input, int flag, int width)
{
    if (input->stage->rejects) {
        input->stage->rejected = relation_keep(input, flag, false);
        g_array_set_size(input->stage->rejected->columns, width);
    }
    return relation_keep(input, flag, true);
}

Relation *relation_where(Relation *input, const Node *condition, GError **error)
{
    Relation *rows = compute_new(input);
    int flag = compute_add_condition(&rows, condition, error);
    return flag < 0 ? NULL : relation_reject_unless(rows, flag, relation_width(input));
}
