/* Small maps of the layers of a run, from an even sample of their shapes. */
#pragma once

#include "engine/plan.h"

typedef struct Sketches Sketches;

Sketches *sketches_new(void);
void sketches_free(Sketches *sketches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sketches, sketches_free)

/* PlanOptions.tap, with the Sketches as its listener. */
Relation *sketches_tap(void *sketches, const Part *part, Relation *rows);

/* Appends an HTML figure for each layer that got shapes. The plan must still be there. */
void sketches_draw(const Sketches *sketches, GString *out);
