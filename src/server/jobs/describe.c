/* A draft's columns and counts as JSON, and the jobs that give nothing else. */
#include "base/cancel.h"
#include "engine/report.h"
#include "server/jobs/draft.h"

static const char *origin_of(const Draft *draft, const Column *column)
{
    const Task *task = column->maker ? draft_task(draft, column->maker) : NULL;
    return task ? draft_part_id(task->part) : NULL;
}

void draft_add_columns(const Draft *draft, json_object *object, const char *key,
                       const Relation *rows)
{
    json_object *columns = json_add_array(object, key);
    for (int i = 0; i < relation_width(rows); i++) {
        const Column *column = relation_column(rows, i);
        if (column->hidden)
            continue;
        json_object *item = json_append_object(columns);
        json_set_text(item, "name", column->name);
        json_set_text(item, "type", column->type->name);
        json_set_text(item, "origin", origin_of(draft, column));
        if (column->row_id)
            json_set_boolean(item, "row_id", true);
    }
}

static void add_count(json_object *counts, const Task *task)
{
    const Outcome *outcome = task->outcome;
    json_object *item = json_add_object(counts, draft_part_id(task->part));
    json_set_integer(item, "rows", outlet_batch(task->outlets->pdata[0])->rows);
    if (task->part->stage->input && task->inlets->len > 0 &&
        task_is_done(((Outlet *)task->inlets->pdata[0])->task))
        json_set_integer(item, "rows_in", outlet_batch(task->inlets->pdata[0])->rows);
    json_set_boolean(item, "sampled", outcome->sampled);
    report_add_problems(item, "warnings", outcome->warnings, "warning");
    json_object *tallies = json_add_object(item, "tallies");
    for (guint i = 0; i < outcome->counts->len; i++) {
        const Count *count = &g_array_index(outcome->counts, Count, i);
        json_set_integer(tallies, count->label,
                         json_object_get_int64(json_member(tallies, count->label)) + count->count);
    }
}

void draft_add_counts(const Draft *draft, json_object *result)
{
    const Plan *plan = draft_plan(draft);
    json_object *counts = json_add_object(result, "counts");
    for (guint i = 0; i < plan->parts->len; i++) {
        const Task *task = draft_task(draft, plan_part(plan, i)->stage);
        if (task && task_is_done(task))
            add_count(counts, task);
    }
}

static void add_part(json_object *pipeline, const Draft *draft, const Part *part)
{
    const Stage *stage = part->stage;
    const Crs *crs = part->kind >= PART_LAYER ? part->crs : stage->crs;
    json_object *item = json_add_object(pipeline, draft_part_id(part));
    json_set_text(item, "crs", crs ? crs_name(crs) : NULL);
    json_set_text(item, "crs_title", crs ? crs_title(crs) : NULL);
    if (stage->input)
        draft_add_columns(draft, item, "input", stage->input);
    if (stage->result)
        draft_add_columns(draft, item, "columns", stage->result);
}

static json_object *check(const json_object *job, GError **error)
{
    g_autoptr(Draft) draft = draft_new(job, false, error);
    if (!draft)
        return NULL;
    const Plan *plan = draft_plan(draft);
    gint64 described = job_integer(job, "pipeline", 0, G_MAXINT);
    json_object *result = json_object_new_object(), *parts = json_add_object(result, "parts");
    report_add_problems(result, "errors", plan->session.faults, "error");
    report_add_problems(result, "warnings", plan->warnings, "warning");
    for (guint i = 0; i < plan->parts->len; i++)
        if (plan_part(plan, i)->pipeline == described)
            add_part(parts, draft, plan_part(plan, i));
    return result;
}

const JobType job_check = {"check", LANE_CHECK, check};

/* Requests are sent only for a part that the user looks at. */
static bool would_send_requests(const Task *task, GHashTable *senders)
{
    const Part *part = task->part;
    const StepType *type = part->kind == PART_STEP ? step_type_find(part->name) : NULL;
    bool sends = type && options_find(type->options, "preview_limit");
    for (guint i = 0; i < task->inlets->len; i++)
        sends |= g_hash_table_contains(senders, ((Outlet *)task->inlets->pdata[i])->task);
    return sends && !task_is_done(task) && g_hash_table_add(senders, (void *)task);
}

static json_object *count(const json_object *job, GError **error)
{
    g_autoptr(Draft) draft = draft_new(job, true, error);
    if (!draft)
        return NULL;
    const Plan *plan = draft_plan(draft);
    g_autoptr(GHashTable) senders = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) failures = error_list_new();
    for (guint i = 0; i < plan->parts->len && !cancel_is_requested(); i++) {
        GError *failure = NULL;
        Task *task = draft_task(draft, plan_part(plan, i)->stage);
        if (task && !would_send_requests(task, senders) && !draft_compute(draft, task, &failure))
            g_ptr_array_add(failures, failure);
    }
    json_object *result = json_object_new_object();
    draft_add_counts(draft, result);
    report_add_problems(result, "errors", failures, "error");
    return result;
}

const JobType job_counts = {"counts", LANE_ROWS, count};
