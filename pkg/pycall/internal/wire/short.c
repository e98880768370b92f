// The path of a function that has short calls, and no variadic parameter. It reads the commonest arguments
// itself, and keeps the GIL if all are small. pycall/short.go says what follows from that.
#include "wire.h"

#include "../../../exchange/consume.h"
#include "../../../exchange/ndarray.h"

enum { NEVER_SMALL = INT32_MAX };

// size_of_tensor counts an extent of 0 as 1, since a function may loop over the others all the same.
static inline uint64_t size_of_tensor(const dlg_tensor *tensor, uint64_t limit) {
    if (tensor->device.type != DLG_CPU || (uint32_t)tensor->ndim > DLG_MAX_RANK ||
        (tensor->ndim && !tensor->shape)) {
        return NEVER_SMALL;
    }
    uint64_t size = 1;
    for (int32_t axis = 0; axis < tensor->ndim && size <= limit; axis++) {
        uint64_t extent = (uint64_t)tensor->shape[axis];
        size *= extent > limit ? NEVER_SMALL : extent ? extent : 1;
    }
    return size;
}

// size_of returns how many elements, items and bytes an argument has. It returns more than the limit if it
// has more, or is of a kind that no short call takes.
static uint64_t size_of(const dlg_value *value, uint64_t limit);

static uint64_t size_of_items(const dlg_value *sequence, uint64_t limit) {
    const dlg_value *items = (const dlg_value *)sequence->word;
    uint64_t size = sequence->count;
    for (uint64_t i = 0; i < sequence->count && size <= limit; i++) {
        size += size_of(&items[i], limit - size);
    }
    return size;
}

static uint64_t size_of(const dlg_value *value, uint64_t limit) {
    switch (value->kind) {
    case DLG_NONE:
    case DLG_BOOL:
    case DLG_INT:
    case DLG_UINT:
    case DLG_FLOAT:
    case DLG_COMPLEX:
        return 0;
    case DLG_OBJECT:
        return value->flags & DLG_LOCKS_AROUND ? NEVER_SMALL : 0;
    case DLG_STR:
    case DLG_BYTES:
    case DLG_INTS:
    case DLG_FLOATS:
    case DLG_STRUCTS:
        return value->count;
    case DLG_TENSOR:
        return size_of_tensor(&((const dlg_tensor_ref *)value->word)->tensor, limit);
    case DLG_LIST:
    case DLG_TUPLE:
        return size_of_items(value, limit);
    }
    return NEVER_SMALL;
}

static inline int is_small(const dlg_parameter *p, const dlg_value *value, uint64_t limit) {
    if (p->is_count) {
        return value->kind == DLG_INT && value->word + limit <= 2 * limit;
    }
    return size_of(value, limit) <= limit;
}

// What reading an argument has found.
enum { FAILED = -1, UNREAD, LARGE, SMALL };

static inline int read_object(PyObject *object, dlg_value *value) {
    const dlg_reference *go = &((dlg_object *)object)->go;
    int is_live = go->handle.kind != DLG_OWNER_NONE && go->handle.generation == dlg_core->generation;
    *value = (dlg_value){.kind = DLG_OBJECT, .word = go->handle.ref, .source = object};
    return is_live && !go->locks_around ? SMALL : UNREAD;
}

static inline int read_int(const dlg_parameter *p, PyObject *object, dlg_value *value, uint64_t limit) {
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
    *value = (dlg_value){.kind = DLG_INT, .word = (uint64_t)number, .source = object};
    return overflow ? UNREAD : !p->is_count || is_small(p, value, limit) ? SMALL : LARGE;
}

// read_array takes a vector of NumPy's, or any tensor that torch lends.
static inline int read_array(dlg_frame *frame, const dlg_parameter *p, PyObject *array, dlg_value *value,
                             uint64_t limit) {
    dlg_route route = p->usual_route; // which another call may replace while Python runs
    int is_torchs = route.route == DLG_ROUTE_TORCH;
    if (!is_torchs && ((dlg_ndarray *)array)->rank != 1) {
        return UNREAD;
    }
    dlg_tensor_ref *ref = dlg_frame_take(frame, sizeof *ref + (is_torchs ? DLG_DIMS : 2) * sizeof(int64_t));
    if (!ref) {
        return FAILED;
    }
    int64_t *dims = (int64_t *)(ref + 1);
    dlg_tensor_ref_clear(ref);
    if (is_torchs && dlg_table_import(&route, array, p->where, 1, ref, dims) < 0) {
        return FAILED;
    }
    if (!is_torchs && !dlg_import_ndarray(array, ref, dims)) {
        return UNREAD;
    }
    frame->free = (char *)(dims + (ref->tensor.shape == dims ? 2 * ref->tensor.ndim : 0));
    dlg_frame_own(frame, &ref->owner);
    *value = (dlg_value){
        .kind = DLG_TENSOR, .word = (uintptr_t)ref, .count = (uint64_t)route.form, .source = array};
    return size_of_tensor(&ref->tensor, limit) <= limit ? SMALL : LARGE;
}

// read_simply reads an int, a float, or what has the type that note_type has noted for the parameter.
static inline int read_simply(dlg_frame *frame, const dlg_parameter *p, PyObject *object, dlg_value *value,
                              uint64_t limit) {
    PyTypeObject *type = Py_TYPE(object);
    if (type == p->usual_type) {
        return p->is_usually_array ? read_array(frame, p, object, value, limit) : read_object(object, value);
    }
    if (type == &PyLong_Type) {
        return read_int(p, object, value, limit);
    }
    if (type == &PyFloat_Type && !p->is_count) {
        *value = (dlg_value){
            .kind = DLG_FLOAT, .word = (dlg_bits){PyFloat_AsDouble(object)}.word, .source = object};
        return SMALL;
    }
    return UNREAD;
}

// is_lent_simply tells the routes that read_array knows. What those refer to is never dropped.
static int is_lent_simply(const dlg_route *route) {
    return route->route == DLG_ROUTE_NDARRAY || (route->route == DLG_ROUTE_TORCH && route->table->borrow);
}

// note_type notes an argument's type if it is a generated class, or that of such an array which is borrowed.
static void note_type(dlg_parameter *p, PyObject *object, const dlg_value *value) {
    if (p->is_count || value->flags || value->class || value->source != object) {
        return;
    }
    dlg_route route = {0};
    int borrows = p->mode == DLG_MODE_LEND || p->mode == DLG_MODE_VECTOR;
    int is_array = value->kind == DLG_TENSOR && borrows && dlg_known_route(Py_TYPE(object), &route) &&
                   is_lent_simply(&route);
    if (is_array || value->kind == DLG_OBJECT) {
        PyObject *earlier = (PyObject *)p->usual_type;
        p->usual_type = (PyTypeObject *)Py_NewRef((PyObject *)Py_TYPE(object));
        p->is_usually_array = is_array;
        p->usual_route = route;
        Py_XDECREF(earlier);
    }
}

static int read_generally(dlg_frame *frame, dlg_parameter *p, PyObject *object, dlg_value *value,
                          uint64_t limit) {
    if (dlg_collect_argument(frame, p, object, value) < 0) {
        return FAILED;
    }
    note_type(p, object, value);
    return !frame->has_axes && is_small(p, value, limit) ? SMALL : LARGE;
}

// read_all returns the least that it has found for any argument.
static inline int read_all(dlg_signature *s, dlg_frame *frame, PyObject *const *args) {
    int all = SMALL;
    for (int i = 0; i < s->fixed && all != FAILED; i++) {
        int found = read_simply(frame, &s->parameters[i], args[i], &frame->args[i], s->short_up_to);
        if (found == UNREAD) {
            found = read_generally(frame, &s->parameters[i], args[i], &frame->args[i], s->short_up_to);
        }
        all = found < all ? found : all;
    }
    return all;
}

PyObject *dlg_call_short(dlg_signature *s, PyObject *const *args, int *is_refused) {
    int no_copies = dlg_exchange->no_copies ? dlg_no_copies() : 0;
    if (no_copies < 0) {
        return NULL;
    }
    _Static_assert(DLG_MAX_PARAMETERS * sizeof(dlg_value) <= DLG_ARENA, "the values fit in the arena");
    uint64_t arena[DLG_ARENA / sizeof(uint64_t)];
    dlg_frame frame;
    dlg_frame_start(&frame, arena, sizeof arena, s->number);
    frame.form = s->form;
    frame.no_copies = (uint32_t)no_copies;
    frame.arity = (uint32_t)s->fixed;
    frame.args = (dlg_value *)arena;
    frame.free = (char *)(frame.args + s->fixed);

    PyObject *result = NULL;
    int found = read_all(s, &frame, args);
    if (found == SMALL) {
        dlg_cross_short(&frame);
        // Go releases the GIL before it reports a failure or an update.
        int is_bare = frame.has_gil && !s->writes && frame.result.kind == DLG_NONE && !frame.result.class;
        result = is_bare ? Py_NewRef(Py_None) : dlg_conclude(s, &frame);
    } else if (found == LARGE && dlg_cross_in_context(&frame) == 0) {
        result = dlg_conclude(s, &frame);
    }
    if (!result && is_refused) {
        *is_refused = !frame.started;
    }
    if (frame.owners || frame.chunks) {
        dlg_frame_end(&frame, 1);
    }
    return dlg_has_logs() ? dlg_after_logs(result) : result;
}
