/* Turns the values of one leaf into a compressed data page. */
#pragma once

#include "sinks/parquet/schema.h"

/* A text that is longer gives no bounds, which would only swell the footer. */
enum { LONGEST_BOUND = 64 };

typedef struct {
    guint8 size;
    char bytes[LONGEST_BOUND];
} Bound;

/* What the footer says about a run of pages. */
typedef struct {
    guint64 values, nulls, raw_size;
    enum { BOUNDS_NONE_YET, BOUNDS_KNOWN, BOUNDS_UNKNOWN } bounds;
    Bound least, most;
} Summary;

void summary_merge(Summary *summary, const Summary *other, const Leaf *leaf);

/* Some rows of a batch. */
typedef struct {
    Batch *batch;
    guint32 start, end;
} Stretch;

/* Buffers and a compressor, for one thread at a time. */
typedef struct PageMaker PageMaker;

PageMaker *page_maker_new(void);
void page_maker_free(PageMaker *maker);

/* The page with its header, or NULL if it would pass the format's 2 GB. Fills in `summary`. */
GBytes *page_make(PageMaker *maker, const Leaf *leaf, const GArray *stretches, Summary *summary);
