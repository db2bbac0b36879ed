#include "sinks/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "sinks/sink.h"

/* The buffer stays in the processor's cache. */
enum { BUFFER_SIZE = 256 << 10, WRITE_BACK_SIZE = 8 << 20 };

struct Spool {
    int file, failure;
    const char *shown;
    guint64 offset, written_back;
    gsize held;
    char buffer[BUFFER_SIZE];
};

Spool *spool_open(const char *path, const char *shown, guint64 offset, GError **error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) {
        sink_fail_to_write(shown, errno, error);
        return NULL;
    }
    Spool *self = g_new(Spool, 1);
    memset(self, 0, offsetof(Spool, buffer));
    self->file = file;
    self->shown = shown;
    self->offset = self->written_back = offset;
    return self;
}

void spool_free(Spool *self)
{
    if (!self)
        return;
    sync_file_range(self->file, 0, 0, SYNC_FILE_RANGE_WRITE);
    close(self->file);
    g_free(self);
}

static void write_at(Spool *self, guint64 offset, const char *data, gsize size)
{
    for (gsize done = 0; done < size && !self->failure;) {
        gssize count = pwrite(self->file, data + done, size - done, (off_t)(offset + done));
        if (count >= 0)
            done += count;
        else if (errno != EINTR)
            self->failure = errno;
    }
}

static void write_through(Spool *self, const char *data, gsize size)
{
    write_at(self, self->offset, data, size);
    self->offset += size;
    if (self->offset - self->written_back >= WRITE_BACK_SIZE) {
        sync_file_range(self->file, (off_t)self->written_back,
                        (off_t)(self->offset - self->written_back), SYNC_FILE_RANGE_WRITE);
        self->written_back = self->offset;
    }
}

static void drain(Spool *self)
{
    write_through(self, self->buffer, self->held);
    self->held = 0;
}

void spool_write(Spool *self, const void *data, gsize size)
{
    if (size > BUFFER_SIZE - self->held)
        drain(self);
    if (size >= BUFFER_SIZE) {
        write_through(self, data, size);
    } else if (size > 0) {
        memcpy(self->buffer + self->held, data, size);
        self->held += size;
    }
}

void spool_patch(Spool *self, guint64 offset, const void *data, gsize size)
{
    drain(self);
    write_at(self, offset, data, size);
}

guint64 spool_offset(const Spool *self)
{
    return self->offset + self->held;
}

bool spool_check(const Spool *self, GError **error)
{
    return !self->failure || sink_fail_to_write(self->shown, self->failure, error);
}

bool spool_write_rows(Spool *self, Stream *rows, int column, gsize skipped, GError **error)
{
    g_autoptr(Batch) batch = NULL;
    while (spool_check(self, error) && stream_next(rows, &batch, error)) {
        if (!batch)
            return true;
        for (guint32 row = 0; row < batch->rows; row++, skipped = 0) {
            Bytes bytes = vector_bytes(batch->columns[column], row);
            spool_write(self, bytes.data + skipped, bytes.size - skipped);
        }
    }
    return false;
}

bool spool_flush(Spool *self, GError **error)
{
    drain(self);
    return spool_check(self, error);
}
