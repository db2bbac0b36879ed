/* Writes Thrift's compact protocol, in which Parquet keeps its headers. The numbers of the fields
 * are those of parquet.thrift in https://github.com/apache/parquet-format. */
#pragma once

#include "sql/vector.h"

typedef enum {
    THRIFT_TRUE = 1,
    THRIFT_FALSE = 2,
    THRIFT_BYTE = 3,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12
} ThriftType;

/* A struct that is being written. Its fields must come in rising order, at most 15 apart. */
typedef struct {
    GString *out;
    int last;
} Thrift;

static inline void thrift_varint(GString *out, guint64 value)
{
    for (; value >= 128; value >>= 7)
        g_string_append_c(out, (char)(value | 128));
    g_string_append_c(out, (char)value);
}

static inline void thrift_field(Thrift *self, int id, ThriftType type)
{
    g_string_append_c(self->out, (char)((id - self->last) << 4 | type));
    self->last = id;
}

/* Parquet's numbers are never negative. */
static inline void thrift_i32(Thrift *self, int id, guint32 value)
{
    thrift_field(self, id, THRIFT_I32);
    thrift_varint(self->out, (guint64)value << 1);
}

static inline void thrift_i64(Thrift *self, int id, guint64 value)
{
    thrift_field(self, id, THRIFT_I64);
    thrift_varint(self->out, value << 1);
}

static inline void thrift_bool(Thrift *self, int id, bool value)
{
    thrift_field(self, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

static inline void thrift_item_bytes(GString *out, Bytes bytes)
{
    thrift_varint(out, bytes.size);
    g_string_append_len(out, bytes.data, (gssize)bytes.size);
}

static inline void thrift_bytes(Thrift *self, int id, Bytes bytes)
{
    thrift_field(self, id, THRIFT_BINARY);
    thrift_item_bytes(self->out, bytes);
}

static inline void thrift_text(Thrift *self, int id, const char *text)
{
    thrift_bytes(self, id, (Bytes){text, strlen(text)});
}

/* The items follow without headers; a struct among them starts as (Thrift){out}. */
static inline void thrift_list(Thrift *self, int id, ThriftType type, gsize count)
{
    thrift_field(self, id, THRIFT_LIST);
    g_string_append_c(self->out, (char)(MIN(count, 15) << 4 | type));
    if (count >= 15)
        thrift_varint(self->out, count);
}

static inline Thrift thrift_struct(Thrift *self, int id)
{
    thrift_field(self, id, THRIFT_STRUCT);
    return (Thrift){self->out};
}

static inline void thrift_end(Thrift *self)
{
    g_string_append_c(self->out, '\0');
}

/* A struct without fields, as most members of a union are. */
static inline void thrift_mark(Thrift *self, int id)
{
    thrift_field(self, id, THRIFT_STRUCT);
    thrift_end(self);
}
