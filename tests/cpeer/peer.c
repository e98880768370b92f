#include "peer.h"

#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void count_delete(peer_producer *p) {
    __atomic_add_fetch(&p->deletes, 1, __ATOMIC_SEQ_CST);
    for (int i = 0; i < 6; i++)
        p->values[i] = -1;
}

static void delete_versioned(dlg_versioned *self) {
    count_delete(self->manager_ctx);
}

static void delete_legacy(dlg_legacy *self) {
    count_delete(self->manager_ctx);
}

peer_producer *peer_produce(void) {
    peer_producer *p = malloc(sizeof *p);
    *p = (peer_producer){.shape = {2, 3}, .strides = {3, 1}, .values = {0, 1, 2, 3, 4, 5}};
    dlg_tensor tensor = {p->values, {DLG_CPU, 0}, 2, {2, 32, 1}, p->shape, p->strides, 0};
    p->versioned = (dlg_versioned){{DLG_MAJOR, DLG_MINOR}, p, delete_versioned, 0, tensor};
    p->legacy = (dlg_legacy){tensor, p, delete_legacy};
    return p;
}

static double sum_from(const dlg_tensor *t, int axis, const float *at) {
    if (axis == t->ndim)
        return *at;
    double sum = 0;
    for (int64_t i = 0; i < t->shape[axis]; i++)
        sum += sum_from(t, axis + 1, at + i * t->strides[axis]);
    return sum;
}

double peer_sum(const dlg_tensor *tensor) {
    return sum_from(tensor, 0, (const float *)((const char *)tensor->data + tensor->byte_offset));
}

static void *run_deleter(void *managed) {
    ((dlg_versioned *)managed)->deleter(managed);
    return NULL;
}

void peer_delete_on_new_thread(dlg_versioned *managed) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_deleter, managed) == 0)
        pthread_join(thread, NULL);
}

void peer_delete_null(dlg_versioned *managed) {
    managed->deleter(NULL);
}

int peer_delete_in_child(dlg_versioned *managed, const volatile int *watched) {
    pid_t child = fork();
    if (child == 0) {
        int before = *watched;
        run_deleter(managed);
        _exit(*watched != before);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status))
        return -1;
    return WEXITSTATUS(status);
}
