// Another type's C exchange table, as its consumer.
#pragma once

#include "state.h"

DLG_API int dlg_take_managed(void *managed, int versioned, PyObject *where, dlg_tensor_ref *ref,
                             int64_t *dims);
DLG_API int dlg_table_stream(const dlg_exchange_api *table, dlg_device device, PyObject *where,
                             void **stream);
DLG_API int dlg_table_import(const dlg_route *route, PyObject *object, PyObject *where, int lend,
                             dlg_tensor_ref *ref, int64_t *dims);
// dlg_table_export makes an object of the table's type, ready on its current stream.
DLG_API PyObject *dlg_table_export(const dlg_route *route, dlg_shared *shared, PyObject *where);
