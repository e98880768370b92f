// A DLPack producer and consumer written in C, for tests.
#ifndef DLPACKGO_PEER_H
#define DLPACKGO_PEER_H

#include "../../pkg/dlpack/dlpack_abi.h"

// One (2, 3) float32 tensor of the values 0 to 5, offered under both ABIs. Its deleters only count and
// overwrite the values, so that a second delete or a late read is seen instead of crashing.
typedef struct {
    dlg_versioned versioned;
    dlg_legacy legacy;
    int64_t shape[2], strides[2];
    float values[6];
    int deletes;
} peer_producer;

peer_producer *peer_produce(void);

// Sums the elements of a float32 tensor.
double peer_sum(const dlg_tensor *tensor);

void peer_delete_on_new_thread(dlg_versioned *managed);
void peer_delete_null(dlg_versioned *managed);

// Runs the deleter in a forked child. Returns 1 if that changed *watched there, 0 if not, -1 on a fault.
int peer_delete_in_child(dlg_versioned *managed, const volatile int *watched);

#endif
